//! Remembers where each call and its results stand. The game's own table says which result answers which call.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::shapes::{Shape, UNKNOWN_OUTCOME, message_of};
use crate::collections::{Map, Set};
use crate::games::tool_use::{Step, ToolState};
use crate::games::{Environment, Game, Setup, ToolUse, Turn};
use crate::logic::{Name, Term};
use crate::model::{
    Author, CallKind, LogDetail, LogInfo, MessageRole, SentMessage, Statement, Status, ToolEvent, ToolResult,
};
use crate::source::{Focus, Place, Position};

/// More results than this without calls are not kept past the user's turn.
const MOST_ORPHANS: usize = 256;
/// A call is compared with this many before it.
const MOST_COMPARED: usize = 64;

pub struct LoggedCall {
    pub id: Option<Term>,
    pub tool: Name,
    pub place: Place,
    pub results: Vec<Place>,
    /// A result that was logged before the call.
    pub early_result: Option<Place>,
    /// A result on a branch that is not sent.
    pub abandoned_result: Option<Place>,
    /// A filter has passed on an error in place of its result.
    pub is_closed: bool,
    is_settled: bool,
    sent_in: Option<SentMessage>,
    turn: u64,
}

impl LoggedCall {
    pub fn shape(&self) -> Option<Shape> {
        Shape::of(self.place.json()?)
    }
}

/// One message of the model's that has calls, and what directly follows it.
pub struct CallingTurn {
    pub last_of_model: Place,
    /// The last of the results that stand where they should.
    pub last_result: Option<Place>,
    /// The first thing after the model's message that is no such result.
    pub interruption: Option<Place>,
    pub message: Option<Term>,
    results_in: Option<SentMessage>,
}

/// What shows that a result belongs to a later call.
#[derive(PartialEq, Eq, Hash)]
enum OrphanKey {
    Id(Term),
    /// It has no id. It then counts only until the user speaks.
    Tool(Name),
}

impl OrphanKey {
    fn new(id: Option<&Term>, tool: Option<&Name>) -> Option<OrphanKey> {
        id.cloned().map(OrphanKey::Id).or_else(|| tool.cloned().map(OrphanKey::Tool))
    }
}

/// What a call with an id was answered by.
enum AnsweredBy {
    Real,
    /// An error that an earlier repair added.
    Placeholder(Place),
    /// A result with no id, which was taken to be for the call at this position.
    Guessed(Position),
}

struct SessionHistory {
    state: ToolState,
    turn: Option<u64>,
    /// The results that have no call so far.
    orphans: Map<OrphanKey, Place>,
    /// The same from before the user spoke. A history that was trimmed starts with results whose calls are gone, and whose
    /// ids may come again, so these count only by their ids, and only for the model's next turn.
    leading_orphans: Map<OrphanKey, Place>,
    has_user_spoken: bool,
    is_models_turn: bool,
    answered: Map<Term, AnsweredBy>,
    /// The tools that have been called. A further result of one, with no id, may be a copy and so belongs to no later call.
    called: Set<Name>,
}

#[derive(Default)]
pub struct History {
    game: ToolUse,
    environment: Arc<Environment>,
    sessions: Map<Option<Name>, SessionHistory>,
    calls: BTreeMap<Position, LoggedCall>,
    /// Where the call of each entry of Claude Code stands, by the entry's `uuid`.
    entries: Map<Name, Position>,
    turns: Map<u64, CallingTurn>,
    act_count: u64,
    /// By the position of each real result that came after all, the error that an earlier repair had added in its place.
    pub placeholders: BTreeMap<Position, Place>,
    /// The positions of each call that a result with no id was wrongly taken for, and of its own result. Both stay as they are.
    pub mismatched: BTreeSet<Position>,
}

impl History {
    pub fn calls(&self) -> impl Iterator<Item = &LoggedCall> {
        self.calls.values()
    }

    pub fn call(&self, place: &Place) -> Option<&LoggedCall> {
        self.calls.get(&place.position())
    }

    /// The earlier calls of the same turn.
    fn before(&self, call: &LoggedCall) -> impl Iterator<Item = &LoggedCall> {
        let turn = call.turn;
        let earlier = self.calls.range(..call.place.position()).rev().take(MOST_COMPARED);
        earlier.map(|(_, call)| call).filter(move |earlier| earlier.turn == turn)
    }

    /// Whether a call, and its result if it has one, only repeat those of an earlier message, as when a line was written twice.
    pub fn is_copy(&self, call: &LoggedCall) -> bool {
        let is_same = |one: &Place, other: &Place| {
            one.focused(Focus::Statement).statement() == other.focused(Focus::Statement).statement()
        };
        let has_id = call.id.as_ref().is_some_and(|id| *id != Term::Constant(Name::default()));
        self.before(call).any(|earlier| {
            has_id
                && earlier.sent_in != call.sent_in
                && is_same(&earlier.place, &call.place)
                && call.results.iter().all(|result| earlier.results.iter().any(|own| is_same(own, result)))
        })
    }

    /// Whether the result that an earlier message's call was given, by its tool's name alone, may as well be this call's.
    pub fn may_be_answered(&self, call: &LoggedCall) -> bool {
        let has_no_id = |call: &LoggedCall| call.id.is_none() && call.sent_in.is_some();
        has_no_id(call)
            && self.before(call).any(|earlier| {
                has_no_id(earlier)
                    && earlier.tool == call.tool
                    && earlier.sent_in != call.sent_in
                    && !earlier.results.is_empty()
            })
    }

    pub fn turn_of(&self, call: &LoggedCall) -> Option<&CallingTurn> {
        self.turns.get(&call.turn)
    }

    /// The calls of a session whose results must come before the dialogue goes on.
    pub fn due(&self, session: &Option<Name>) -> impl Iterator<Item = &LoggedCall> {
        let due = self.sessions.get(session).into_iter().flat_map(|session| session.state.calls.due());
        due.filter_map(|call| self.call(&call.at.place)).filter(|call| !call.is_closed)
    }

    pub fn has_due_calls(&self) -> bool {
        self.sessions.keys().any(|session| self.due(session).next().is_some())
    }

    pub fn close(&mut self, call: &Place) {
        if let Some(call) = self.calls.get_mut(&call.position()) {
            call.is_closed = true;
        }
    }

    /// What an act would be if it came next.
    pub fn step(&mut self, session: &Option<Name>, statement: &Statement) -> Option<Step> {
        let act = statement.act()?;
        let session = self.sessions.entry(session.clone()).or_insert_with(|| {
            let setup = Setup { shared: &self.environment, own: &[] };
            let state = ToolState::new(setup, LogInfo { lacks_context: true, ..LogInfo::default() });
            SessionHistory {
                state,
                turn: None,
                orphans: Map::default(),
                leading_orphans: Map::default(),
                has_user_spoken: false,
                is_models_turn: false,
                answered: Map::default(),
                called: Set::default(),
            }
        });
        let turn = Turn { act, number: self.act_count + 1, place: &statement.place };
        self.game.read(&mut session.state, turn, self.game.kind(&act.kind)?).ok()
    }

    pub fn add(&mut self, name: &Option<Name>, statement: &Statement) {
        let Some(step) = self.step(name, statement) else { return };
        let Some(mut session) = self.sessions.remove(name) else { return };
        self.act_count += 1;
        let place = statement.place.focused(Focus::Statement);
        if !step.logged.is_abandoned {
            self.extend_turn(&mut session, &step, &place);
        }
        if !matches!(step.logged.event, ToolEvent::Detail(_)) {
            if session.is_models_turn && !step.is_by_model() {
                session.leading_orphans.clear();
            }
            session.is_models_turn = step.is_by_model();
        }
        match &step.logged.event {
            ToolEvent::Result(result) => self.add_result(&mut session, &step, result, place),
            _ if step.logged.is_abandoned => {}
            ToolEvent::Call(call) => {
                session.called.insert(call.tool.clone());
                let call = LoggedCall {
                    id: call.id.clone(),
                    tool: call.tool.clone(),
                    place: statement.place.clone(),
                    results: Vec::new(),
                    early_result: OrphanKey::new(call.id.as_ref(), Some(&call.tool))
                        .and_then(|key| session.orphans.remove(&key).or_else(|| session.leading_orphans.remove(&key))),
                    abandoned_result: None,
                    is_closed: false,
                    is_settled: call.kind != CallKind::Blocking,
                    sent_in: step.logged.sent_in,
                    turn: session.turn.unwrap_or_default(),
                };
                self.entries.extend(entry_member(&call.place, "uuid").map(|uuid| (uuid, call.place.position())));
                self.calls.insert(call.place.position(), call);
            }
            ToolEvent::Text { author: Author::User, .. } => {
                session.has_user_spoken = true;
                let orphans = &mut session.orphans;
                orphans.retain(|key, _| matches!(key, OrphanKey::Id(_)));
                if orphans.len() > MOST_ORPHANS {
                    *orphans = Map::default();
                }
            }
            _ => {}
        }
        session.state.update(step);
        self.sessions.insert(name.clone(), session);
    }

    /// Where calls share an id, the game takes the oldest, but an entry of Claude Code may say which one it answers.
    fn call_of(&self, step: &Step, result: &ToolResult, place: &Place) -> Option<Position> {
        let oldest = step.call.as_ref()?.at.place.position();
        let named = entry_member(place, "sourceToolAssistantUUID").and_then(|uuid| self.entries.get(&uuid));
        let fits = |call: &LoggedCall| call.id.is_some() && call.id == result.id && !call.is_settled;
        Some(named.copied().filter(|named| self.calls.get(named).is_some_and(fits)).unwrap_or(oldest))
    }

    fn add_result(&mut self, session: &mut SessionHistory, step: &Step, result: &ToolResult, place: Place) {
        let call = self.call_of(step, result, &place).and_then(|call| self.calls.get_mut(&call));
        let is_placeholder = result.content.as_ref().is_some_and(|content| {
            content.json().raw().len() < 2 * UNKNOWN_OUTCOME.len() && content.json().raw().contains(UNKNOWN_OUTCOME)
        });
        match (call, result.id.as_ref().and_then(|id| session.answered.get(id))) {
            // Without the call's own id, a result on a dead branch may as well be that of another call.
            (Some(call), _) if step.logged.is_abandoned && result.id == call.id => call.abandoned_result = Some(place),
            _ if step.logged.is_abandoned => {}
            (Some(call), _) => {
                call.is_settled = true;
                let answer = match result.id {
                    None => AnsweredBy::Guessed(call.place.position()),
                    Some(_) if is_placeholder => AnsweredBy::Placeholder(place.clone()),
                    Some(_) => AnsweredBy::Real,
                };
                session.answered.extend(result.id.clone().or_else(|| call.id.clone()).map(|id| (id, answer)));
                if !is_implied(result) {
                    call.results.push(place);
                }
            }
            (None, Some(AnsweredBy::Placeholder(placeholder))) if !is_placeholder => {
                self.placeholders.insert(place.position(), placeholder.clone());
            }
            (None, Some(AnsweredBy::Guessed(call))) => self.mismatched.extend([*call, place.position()]),
            (None, Some(_)) => {}
            (None, None)
                if result.id.is_none() && result.tool.as_ref().is_some_and(|tool| session.called.contains(tool)) => {}
            (None, None) => {
                let (orphans, tool) = match session.has_user_spoken {
                    true => (&mut session.orphans, result.tool.as_ref()),
                    false => (&mut session.leading_orphans, None),
                };
                orphans.extend(OrphanKey::new(result.id.as_ref(), tool).map(|key| (key, place)));
            }
        }
    }

    fn extend_turn(&mut self, session: &mut SessionHistory, step: &Step, place: &Place) {
        let sent_in = step.logged.sent_in;
        let turn = session.turn.and_then(|number| self.turns.get_mut(&number));
        let turn = turn.filter(|turn| turn.interruption.is_none());
        if step.is_by_model() {
            match turn {
                Some(turn) if turn.last_result.is_none() && turn.message == step.logged.message => {
                    turn.last_of_model = place.clone();
                }
                _ if step.made_call().is_some() => {
                    let turn = CallingTurn {
                        last_of_model: place.clone(),
                        last_result: None,
                        interruption: None,
                        message: step.logged.message.clone(),
                        results_in: None,
                    };
                    session.turn = Some(self.act_count);
                    self.turns.insert(self.act_count, turn);
                }
                _ => session.turn = None,
            }
            return;
        }
        let is_ignored = match &step.logged.event {
            ToolEvent::Detail(LogDetail::EmptyMessage) => false,
            ToolEvent::Detail(detail) if !detail.is_content() => true,
            _ => sent_in.is_some_and(|message| message.role == MessageRole::Model),
        };
        let Some(turn) = turn.filter(|_| !is_ignored) else { return };
        let call = step.answer().and_then(|(_, call)| self.calls.get(&call.at.place.position()));
        let is_split = |call: &LoggedCall| {
            turn.results_in.is_some_and(|first| Some(first) != sent_in)
                && call.shape().is_some_and(Shape::wants_results_together)
        };
        if call.is_some_and(|call| Some(call.turn) == session.turn && !is_split(call)) {
            turn.last_result = Some(place.clone());
            turn.results_in = sent_in;
        } else {
            turn.interruption = Some(place.clone());
        }
    }

    pub fn end_session(&mut self, name: &Option<Name>) {
        self.sessions.remove(name);
    }

    /// Keeps only the calls that still wait. A stream has no use for the others.
    pub fn forget_settled(&mut self) {
        self.calls.retain(|_, call| !call.is_settled);
        let needed: Set<u64> = self.calls.values().map(|call| call.turn).collect();
        self.turns.retain(|number, _| needed.contains(number));
        self.entries.clear();
        self.placeholders.clear();
        self.mismatched.clear();
        for session in self.sessions.values_mut().filter(|session| session.answered.len() > MOST_ORPHANS) {
            session.answered = Map::default();
        }
    }

    pub fn size(&self) -> usize {
        self.calls.len()
    }
}

/// The text under this key in the line that holds a call or a result.
fn entry_member(place: &Place, key: &str) -> Option<Name> {
    message_of(place.json()?).get_str(key).map(Name::new)
}

/// Whether a reader has made this result up, to say that the agent went on without one. It is not in the log.
pub fn is_implied(result: &ToolResult) -> bool {
    result.status == Status::Running && result.content.is_none()
}
