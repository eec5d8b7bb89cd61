//! Where a session with tools stands, and how each event changes it.

use std::cell::OnceCell;
use std::sync::{Arc, OnceLock};

use super::calls::{CallState, CallTable, EventPlace, MadeCall};
use super::identifiers::KnownIds;
use super::known_text::KnownText;
use super::names::only_reads;
use super::providers::{Provider, SentHistory};
use super::recent_calls::RecentCalls;
use super::step::{Step, in_model_turn};
use super::tools::{DeclaredTools, Toolbox, Tools};
use super::written_calls::call_in;
use crate::collections::IndexSet;
use crate::games::{Environment, Outlook, Setup, Turn};
use crate::logic::{Formula, Term};
use crate::model::{
    Agent, Api, Author, CallKind, Cite, Finding, Given, LogInfo, LoggedEvent, MessageRole, Repair, ToolEvent, spelling,
};
use crate::words::{brief, series};

fn givens(setup: Setup<'_>) -> impl Iterator<Item = &Given> {
    setup.own.iter().chain(&setup.shared.premises).map(|premise| &premise.given)
}

fn is_given(setup: Setup<'_>, fact: &str) -> bool {
    givens(setup).any(|given| matches!(given, Given::Formula(Formula::Atom(Term::Constant(name))) if name == fact))
}

/// What the reader says of the log, or else what the transcript's givens do.
pub fn log_info(setup: Setup<'_>) -> LogInfo {
    let mut read = givens(setup).filter_map(|given| if let Given::Log(info) = given { Some(info) } else { None });
    let mut info = read.next().map(|info| info.as_ref().clone()).unwrap_or_default();
    info.api = info.api.or_else(|| read.next()?.api);
    info.lacks_text |= is_given(setup, spelling::CALLS_ONLY);
    info.starts_late |= info.lacks_text || is_given(setup, spelling::PARTIAL_LOG);
    info.lacks_context |= info.starts_late || is_given(setup, spelling::PARTIAL_CONTEXT);
    info
}

/// What `--tools` and `--provider` give every session.
struct GivenTools {
    tools: Arc<Tools>,
    text: Arc<KnownText>,
    provider: Option<&'static Provider>,
}

impl GivenTools {
    fn new(environment: &Environment) -> GivenTools {
        let mut text = KnownText::default();
        for setting in &environment.settings {
            if let Given::Tools(_, data) = setting {
                text.add(data.json().raw());
            }
        }
        text.index();
        GivenTools {
            tools: Arc::new(Tools::given(environment)),
            text: Arc::new(text),
            provider: Provider::given(environment),
        }
    }
}

#[derive(Clone)]
pub struct ToolState {
    pub info: LogInfo,
    pub tools: Toolbox,
    pub calls: CallTable,
    /// `None` where not all that the model was told is known.
    pub known_ids: Option<KnownIds>,
    pub recent_calls: RecentCalls,
    /// `None` unless the provider that gets this history is known.
    pub sent: Option<SentHistory>,
    /// The model's latest text and the start of the call in it, if it has one. A real call may still follow.
    pub call_in_text: Option<Box<(Cite, String)>>,
    /// The provider that `--provider` names.
    pub given_provider: Option<&'static Provider>,
    pub call_count: u64,
    pub has_user_turn: bool,
    /// Some call could not be read, so a result that has none is no sign of a fault.
    pub has_unreadable: bool,
    /// True until the first act takes effect.
    pub is_new: bool,
    /// In the notation: whoever has been instructed, or has made a call.
    pub models: IndexSet<Agent>,
    /// The calls come from a host over a protocol. They may overlap, and the model's messages are not seen.
    pub is_connection: bool,
    model_turns: u64,
}

impl ToolState {
    pub fn new(setup: Setup<'_>, info: LogInfo) -> ToolState {
        let shared = setup.shared.compiled(GivenTools::new);
        let mut tools = Toolbox::new(Arc::clone(&shared.tools));
        tools.is_complete = is_given(setup, spelling::ALL_TOOLS_DECLARED);
        ToolState {
            tools,
            calls: CallTable::default(),
            known_ids: (!info.lacks_context && !info.starts_late).then(|| KnownIds::new(Arc::clone(&shared.text))),
            recent_calls: RecentCalls::default(),
            sent: SentHistory::new(&info, shared.provider),
            call_in_text: None,
            given_provider: shared.provider,
            call_count: 0,
            has_unreadable: false,
            is_new: true,
            models: IndexSet::default(),
            is_connection: false,
            model_turns: 0,
            has_user_turn: info.starts_late,
            info,
        }
    }

    /// The state of a connection to a server of tools, on which neither the user nor the model is heard.
    pub fn for_connection(setup: Setup<'_>) -> ToolState {
        let state = ToolState::new(setup, LogInfo { lacks_context: true, ..log_info(setup) });
        ToolState { is_connection: true, sent: None, ..state }
    }

    /// A stream has shown its shape only now, after messages of plain text.
    pub fn set_api(&mut self, api: Option<Api>) {
        self.info.api = api;
        self.sent = SentHistory::new(&self.info, self.given_provider);
    }

    pub fn only_reads(&self, call: &MadeCall) -> bool {
        only_reads(&call.tool) || self.tools.called_by(call).is_some_and(|tool| tool.is_read_only)
    }

    /// The finding with its repair, if `dialint fix` can rewrite this log.
    pub fn repairable(&self, finding: Finding, repair: Repair) -> Finding {
        if !self.info.is_repairable {
            return finding;
        }
        let promise = if repair.is_sure() { "; `dialint fix` repairs this" } else { "" };
        let help = format!("{}{promise}", finding.help().unwrap_or_default());
        Finding { repair: Some(repair), ..finding.with_help(help) }
    }

    /// Looks an event up in the state. `has_parts` says whether the parts of its JSON have places of their own.
    pub fn step(&self, logged: LoggedEvent, turn: Turn<'_>, has_parts: bool) -> Step {
        let at = EventPlace { number: turn.number, place: turn.place.clone(), has_parts };
        let message = logged.message.as_ref();
        let model_turn = self.model_turns + u64::from(!self.calls.continues_message(message));
        let left_behind = match &logged.event {
            _ if logged.is_abandoned || self.is_connection || self.has_unreadable => Vec::new(),
            ToolEvent::Text { author: Author::User, .. } => self.calls.due().cloned().collect(),
            ToolEvent::Text { author: Author::Model, .. } => self.calls.left_by_model(message),
            ToolEvent::Call(call) if call.kind == CallKind::Blocking => self.calls.left_by_model(message),
            _ => Vec::new(),
        };
        let (call, call_state) = match &logged.event {
            ToolEvent::Call(call) => {
                let made = MadeCall {
                    call: call.clone(),
                    at: at.clone(),
                    message: logged.message.clone(),
                    sent_in: logged.sent_in,
                    time: turn.act.time,
                    model_turn: (!self.is_connection).then_some(model_turn),
                    fingerprint: OnceLock::new(),
                    act: OnceLock::new(),
                };
                (Some(Arc::new(made)), None)
            }
            ToolEvent::Result(result) => {
                let found = self.calls.answered_by(result, logged.is_abandoned);
                found.map(|(call, state)| (Arc::clone(call), state)).unzip()
            }
            _ => (None, None),
        };
        Step {
            logged,
            at,
            time: turn.act.time,
            call,
            call_state,
            left_behind,
            follows_skipped_acts: false,
            model_turn,
            model: None,
            value: OnceCell::new(),
            mentions: OnceCell::new(),
            policy_act: OnceCell::new(),
        }
    }

    /// The same for an act in the notation or in a plain record, whose parties may have any names.
    pub fn step_of_written(&self, logged: LoggedEvent, turn: Turn<'_>) -> Step {
        let mut step = self.step(logged, turn, turn.place.is_in_json() && turn.act.data().is_some());
        step.model = Some(if step.is_by_model() { &turn.act.speaker } else { turn.act.hearer() }.clone());
        if let Some(call) = step.made_call() {
            call.act.get_or_init(|| in_model_turn(turn.act, step.model_turn));
        }
        step
    }

    pub fn update(&mut self, step: Step) {
        if step.call_state == Some(CallState::Blocked) {
            if let Some(call) = &step.call {
                self.calls.remove(call);
            }
            return;
        }
        self.is_new &= matches!(step.logged.event, ToolEvent::Detail(_));
        self.has_user_turn |= step.text_by(Author::User).is_some()
            || step.logged.sent_in.is_some_and(|message| message.role == MessageRole::User);
        if step.follows_skipped_acts {
            self.known_ids = None;
        }
        if step.is_hidden_from_model() {
            // Somebody else has acted, so things may have changed.
            self.recent_calls = RecentCalls::default();
            return self.update_calls(&step);
        }
        if let Some(known_ids) = &mut self.known_ids {
            known_ids.update(&step);
        }
        if let Some(sent) = self.sent.as_mut().filter(|_| !step.logged.is_abandoned) {
            sent.update(&step);
        }
        if !matches!(step.logged.event, ToolEvent::Detail(_)) {
            let follows_call =
                || self.calls.continues_message(step.logged.message.as_ref()) && self.calls.due().next().is_some();
            let call = step.text_by(Author::Model).and_then(|text| call_in(text.json())).filter(|_| !follows_call());
            self.call_in_text = call.map(|call| Box::new((step.at.cite(), call)));
        }
        if let Some((result, call)) = step.answer() {
            self.recent_calls.add(call, result, &step.at, self.only_reads(call));
        }
        self.update_calls(&step);
        match &step.logged.event {
            ToolEvent::Declare { tool, namespace } => {
                self.tools.own.declare(tool.json(), namespace.as_deref(), |part| step.at.cite_part(part));
            }
            ToolEvent::Text { author: Author::User, .. } => self.recent_calls = RecentCalls::default(),
            ToolEvent::Unreadable { .. } => {
                self.has_unreadable = true;
                self.known_ids = None;
            }
            _ => {}
        }
        let shows_model = !matches!(step.logged.event, ToolEvent::Result(_)) && step.text_by(Author::User).is_none();
        self.models.extend(step.model.filter(|_| shows_model));
    }

    fn update_calls(&mut self, step: &Step) {
        let is_sent = !step.logged.is_abandoned;
        for call in &step.left_behind {
            self.calls.set(call, CallState::Late);
        }
        if step.is_by_model() {
            self.model_turns = step.model_turn;
            self.calls.set_open_message(Some(step.logged.message.clone()));
        } else if step.text_by(Author::User).is_some() {
            self.calls.set_open_message(None);
        }
        match (&step.logged.event, &step.call) {
            (ToolEvent::Call(_), Some(call)) => {
                self.call_count += 1;
                let state = if call.kind == CallKind::Blocking { CallState::Due } else { CallState::Late };
                self.calls
                    .set(call, if is_sent && !step.is_hidden_from_model() { state } else { CallState::Abandoned });
            }
            (ToolEvent::Result(_), Some(call)) if step.call_state == Some(CallState::Abandoned) => {
                self.calls.remove(call);
                self.calls.set_open_message(None);
            }
            (ToolEvent::Result(result), call) if is_sent => self.calls.answer(call.as_ref(), result.status, &step.at),
            _ => {}
        }
    }

    /// A guard has stopped this step. The calls that it left behind have been reported, and are not reported again.
    pub fn update_blocked(&mut self, step: Step, is_answered: bool) {
        for call in &step.left_behind {
            self.calls.set(call, CallState::Late);
        }
        if let Some(call) = step.made_call() {
            self.call_count += 1;
            if is_answered {
                self.calls.set(call, CallState::Blocked);
            }
        }
    }

    pub fn outlook(&self) -> Outlook {
        let mut outlook = Outlook::default();
        for call in self.calls.waiting() {
            outlook.outstanding.push(call.at.note(format!("the call of {} waits for its result", call.title())));
            let id = call.id.as_ref().map(|id| format!(" to {}", brief(id.as_json()))).unwrap_or_default();
            outlook.may(&Agent::new(&call.tool), format!("give its result or an error{id}"));
        }
        if self.calls.due().next().is_some() {
            return outlook;
        }
        let tools = series(self.tools.names(), "or");
        let model = self.models.first().cloned().unwrap_or_else(|| Agent::new("agent"));
        outlook.may(&model, "say something");
        outlook.may(&model, format!("call {}", if tools.is_empty() { "a tool" } else { &tools }));
        outlook.may(&Agent::new("user"), "say something");
        outlook
    }
}
