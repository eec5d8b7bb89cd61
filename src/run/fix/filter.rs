//! Decides what `dialint filter` passes on.
//!
//! A record is passed or blocked whole, unless it is in a session with tools. There the user's words always pass, a
//! blocked result is cut out of its message, and a call that has lost its result is given an error.

use std::ops::Range;

use super::editor::Editor;
use super::history::{History, LoggedCall, is_implied};
use super::rounds::{Fixer, log_info};
use super::shapes::{Shape, UNKNOWN_OUTCOME, is_same, item_of, message_of};
use super::tree::{self, Redirects};
use crate::collections::{Map, Set};
use crate::games::tool_use::providers::Provider;
use crate::logic::{Name, Term};
use crate::model::{
    Act, Author, Body, Finding, Layout, Level, LogDetail, MessageRole, Record, Repair, Statement, Status, ToolEvent,
    ToolResult, Verbatim,
};
use crate::monitor::{Event, JudgedAct, Monitor};
use crate::report::Reporter;
use crate::report::convert::{Converter, Target};
use crate::run::Plan;
use crate::source::json::Quoted;
use crate::source::{Data, Focus, InputError, Json, Place, Position, Source};

const ORPHAN_RESULT: &str = "orphan-result";
const UNANSWERED_CALL: &str = "unanswered-call";
/// The acts of the notation that make, answer or go on without a call.
const PAIRED_ACTS: [&str; 6] = ["say", "call", "result", "error", "running", "instruct"];

/// The monitor, and where its events go.
struct Judge<'a> {
    monitor: &'a mut Monitor,
    send: &'a mut dyn FnMut(Event),
    /// The errors that have been reported since this was last emptied.
    faults: Vec<Finding>,
}

impl Judge<'_> {
    /// Says whether the record passes. If it `is_forced`, it takes effect whatever is reported.
    fn play(&mut self, record: &Record, is_forced: bool) -> Result<bool, InputError> {
        let mut sink = |event: Event| {
            if let Event::Finding(finding) = &event
                && finding.is_fault()
            {
                self.faults.push(Finding::clone(finding));
            }
            (self.send)(event);
        };
        if is_forced {
            self.monitor.observe(record, &mut sink).map(|_| true)
        } else {
            self.monitor.feed(record, &mut sink)
        }
    }

    /// The same, but a record also passes if it has only faults that will be repaired.
    fn play_to_repair(&mut self, record: &Record, will_repair: impl Fn(&Finding) -> bool) -> Result<bool, InputError> {
        // A trial of one act copies nothing, so the whole record is tried only where that promises something.
        let has_repair = |act: JudgedAct| act.faults().any(&will_repair);
        let mut ids = Set::default();
        let is_promising = record.statements.iter().filter_map(|one| one.act()?.id()).any(|id| !ids.insert(id))
            || record.statements.iter().any(|one| self.monitor.try_statement(one).is_ok_and(has_repair));
        let is_forced =
            is_promising && self.monitor.try_record(record)?.iter().all(|act| act.faults().all(&will_repair));
        self.play(record, is_forced)
    }

    fn report_late_result(&mut self, result: &Statement) {
        let finding = Finding::new("this result comes too late: an error has been passed on in its place")
            .with_help("`dialint fix` reads the whole log, and moves such a result to its call")
            .label("is left out")
            .on_whole_act()
            .under_rule(ORPHAN_RESULT.into(), Level::Deny)
            .completed(&result.place);
        (self.send)(Event::Finding(Box::new(Finding { session: result.session.clone(), ..finding })));
    }

    fn pass_on(&mut self, layout: Layout, bytes: Vec<u8>) {
        if !bytes.trim_ascii().is_empty() {
            (self.send)(Event::Passed(Box::new(Verbatim { layout, bytes })));
        }
    }
}

/// A JSON document with a list of messages. It is held until it is complete, so that its results can be moved.
struct HeldDocument {
    text: Vec<u8>,
    /// How many of its first bytes are a bracket or a comma of the list around it.
    lead: usize,
    /// How many of its first bytes have been passed on already.
    passed: usize,
    has_items: bool,
}

pub struct Filter {
    fixer: Fixer,
    by_lines: bool,
    has_provider: bool,
    has_policies: bool,
    repairs_unanswered: bool,
    /// Its records are the user's own text, and not what a mapping or a table has made of it.
    is_verbatim: bool,
    /// The sessions whose messages can be rewritten, each with whether it has had a message on a line of its own.
    rewritable: Map<Option<Name>, bool>,
    /// The sessions that have had only plain text, so that their provider is not known yet.
    shapeless: Set<Option<Name>>,
    history: History,
    /// The size of the history when it was last pruned.
    pruned_size: usize,
    document: Option<HeldDocument>,
    redirects: Redirects,
    /// The `uuid`s of Claude Code's entries since no call was waiting.
    recent_entries: Set<String>,
    /// The latest message that was passed on as a line.
    last_line: String,
    /// It could go on only by dropping the user's words.
    pub has_refused: bool,
}

fn event_of(statement: &Statement) -> Option<&ToolEvent> {
    statement.act()?.tool_event()
}

fn is_users_text(statement: &Statement) -> bool {
    matches!(event_of(statement), Some(ToolEvent::Text { author: Author::User, .. }))
}

fn is_result(statement: &Statement) -> bool {
    matches!(event_of(statement), Some(ToolEvent::Result(_)))
}

fn role_of(statement: &Statement) -> Option<MessageRole> {
    Some(statement.act()?.event.as_ref()?.sent_in?.role)
}

fn is_by_model(statement: &Statement) -> bool {
    role_of(statement) == Some(MessageRole::Model)
        || matches!(event_of(statement), Some(ToolEvent::Call(_) | ToolEvent::Text { author: Author::Model, .. }))
}

fn message_in(statement: &Statement) -> Option<Json<'_>> {
    statement.place.json().map(message_of)
}

fn root_of(json: Json<'_>) -> Json<'_> {
    std::iter::successors(Some(json), |json| json.parent()).last().unwrap_or(json)
}

/// Where a message lies in the text of its record, from `start` on.
fn find_message(message: Json<'_>, text: &str, start: usize) -> Option<Range<usize>> {
    let root = root_of(message);
    let offset = if root.raw().len() == text.len() && root.raw() == text {
        message.span().start - root.span().start
    } else {
        start + text.get(start..)?.find(message.raw())?
    };
    Some(offset..offset + message.raw().len())
}

fn record_of(statements: &[&Statement]) -> Record {
    Record { statements: statements.iter().map(|&statement| statement.clone()).collect(), ..Record::default() }
}

impl Filter {
    pub fn new(plan: &Plan, source: &Source) -> Filter {
        let options = &plan.options;
        let is_table = plan.format_of(source).is_some_and(|format| format.name == "csv");
        Filter {
            fixer: Fixer::new(plan, source.clone(), false),
            by_lines: plan.reading.by_lines,
            has_provider: Provider::given(&options.environment).is_some(),
            has_policies: options.catalog.policies().next().is_some(),
            repairs_unanswered: options
                .catalog
                .rule(UNANSWERED_CALL)
                .is_ok_and(|rule| options.level_of(rule) == Level::Deny),
            is_verbatim: plan.mapping.is_none() && !is_table,
            rewritable: Map::default(),
            shapeless: Set::default(),
            history: History::default(),
            pruned_size: 0,
            document: None,
            redirects: Redirects::default(),
            recent_entries: Set::default(),
            last_line: String::new(),
            has_refused: false,
        }
    }

    /// Judges a record, and sends on its findings and whatever passes of its text.
    pub fn take(
        &mut self,
        mut record: Record,
        monitor: &mut Monitor,
        send: &mut dyn FnMut(Event),
    ) -> Result<(), InputError> {
        let judge = &mut Judge { monitor, send, faults: Vec::new() };
        let is_framing = record.text.as_ref().is_some_and(|text| text.is_framing());
        let Verbatim { layout, bytes } =
            record.text.take().map_or(Verbatim { layout: Layout::Line, bytes: Vec::new() }, |text| *text);
        self.open_sessions(&record, layout, &bytes);
        let is_rewritable = |one: &Statement| event_of(one).is_some() && self.rewritable.contains_key(&one.session);
        let is_paired = |act: &Act| act.event.is_none() && PAIRED_ACTS.contains(&act.kind.as_str());
        let kept = if is_framing || record.is_tried {
            judge.play(&record, false)?;
            bytes
        } else if record.statements.iter().any(is_rewritable) {
            self.take_messages(&record, &String::from_utf8_lossy(&bytes), judge)?
        } else if record.statements.iter().filter_map(Statement::act).any(is_paired) {
            self.take_acts(&record, layout, bytes, judge)?
        } else if judge.play(&record, false)? {
            self.relinked(bytes)
        } else if let Some(words) = record.statements.iter().find(|statement| is_users_text(statement)) {
            return Err(self.refuse(words));
        } else {
            Vec::new()
        };
        for ending in record.statements.iter().filter(|statement| matches!(statement.body, Body::End)) {
            self.rewritable.remove(&ending.session);
            self.shapeless.remove(&ending.session);
            self.history.end_session(&ending.session);
        }
        if self.history.size() > 2 * self.pruned_size {
            self.history.forget_settled();
            self.pruned_size = self.history.size();
        }
        self.hold_or_pass_on(layout, kept, judge);
        Ok(())
    }

    fn refuse(&mut self, words: &Statement) -> InputError {
        self.has_refused = true;
        InputError::at(words.place.clone(), "`filter` stops here: this has the user's words, but cannot pass as it is")
            .with_help("a log in this format cannot be rewritten; `dialint man fix` lists those that can")
    }

    fn open_sessions(&mut self, record: &Record, layout: Layout, text: &[u8]) {
        for statement in &record.statements {
            if !log_info(statement).is_some_and(|info| info.is_repairable && self.is_verbatim) {
                continue;
            }
            self.rewritable.entry(statement.session.clone()).or_default();
            match log_info(statement).and_then(|info| info.api) {
                Some(_) => self.shapeless.remove(&statement.session),
                None => self.shapeless.insert(statement.session.clone()),
            };
            let is_in_list = statement.place.json().is_some_and(|json| root_of(json).top_level_index().is_some());
            if layout == Layout::Opening && !text.is_empty() {
                let lead = usize::from(is_in_list);
                self.document = Some(HeldDocument { text: Vec::new(), lead, passed: 0, has_items: false });
            } else if is_in_list && self.document.is_none() && !self.by_lines {
                // The messages are the items of a top-level list, whose bracket was a record of its own.
                self.document = Some(HeldDocument { text: b"[".to_vec(), lead: 0, passed: 1, has_items: false });
            }
        }
    }

    fn hold_or_pass_on(&mut self, layout: Layout, bytes: Vec<u8>, judge: &mut Judge<'_>) {
        let Some(document) = &mut self.document else { return judge.pass_on(layout, bytes) };
        let is_item = matches!(layout, Layout::Item | Layout::Line);
        if is_item && bytes.trim_ascii().is_empty() {
            return;
        }
        if is_item && std::mem::replace(&mut document.has_items, true) {
            document.text.push(b',');
        }
        document.text.extend(bytes);
        if layout == Layout::Closing
            && let Some(HeldDocument { mut text, lead, passed, .. }) = self.document.take()
        {
            let repaired = self.repaired(text.split_off(lead));
            judge.pass_on(layout, [&text, &repaired[passed..]].concat());
        }
    }

    fn repaired(&self, document: Vec<u8>) -> Vec<u8> {
        self.fixer.repair(&document).ok().and_then(|repaired| repaired.text).map_or(document, String::into_bytes)
    }

    /// An entry of Claude Code's that has no message may still name one that was blocked.
    fn relinked(&mut self, bytes: Vec<u8>) -> Vec<u8> {
        if self.redirects.is_empty() && self.recent_entries.is_empty() {
            return bytes;
        }
        let text = String::from_utf8_lossy(&bytes);
        if let Ok(entry) = Data::parse(text.as_ref()) {
            self.recent_entries.extend(entry.json().get("uuid").map(|uuid| uuid.raw().to_owned()));
        }
        Editor::new(&text).finish(&mut self.redirects).0.into_bytes()
    }

    /// Judges the messages of a record one by one, and returns its text with their edits.
    fn take_messages(&mut self, record: &Record, text: &str, judge: &mut Judge<'_>) -> Result<Vec<u8>, InputError> {
        let (acts, others): (Vec<_>, Vec<_>) = record.statements.iter().partition(|one| event_of(one).is_some());
        let (endings, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|one| matches!(one.body, Body::End));
        judge.play(&record_of(&others), false)?;
        // Under `--lines` a record may be a whole session, or a list that adds to the single messages before it.
        let is_list =
            text.starts_with('[') || acts.iter().filter_map(|act| message_in(act)).any(|one| one.parent().is_some());
        let has_lines = self.rewritable.get_mut(&acts[0].session).is_some_and(|has_lines| {
            *has_lines |= !is_list;
            *has_lines
        });
        let is_document = self.document.is_some() || !has_lines;

        let mut editor = Editor::new(text);
        let mut searched = 0;
        for message in
            acts.chunk_by(|one, other| message_in(one).zip(message_in(other)).is_some_and(|(a, b)| is_same(a, b)))
        {
            let Some(json) = message_in(message[0]) else { continue };
            let is_declaration =
                matches!(event_of(message[0]), Some(ToolEvent::Declare { .. })) && json.get("role").is_none();
            let range = if is_declaration { None } else { find_message(json, text, searched) };
            let is_left_out = !is_document && range.is_some() && self.is_empty_among_results(message);
            let blocked = match is_left_out {
                true => vec![json.to_data()],
                false => self.judge_message(message, json, range.is_some(), is_document, judge)?,
            };
            let faults = std::mem::take(&mut judge.faults);
            let Some(range) = range else { continue };
            searched = range.end;
            editor.cover(range, Place::of(json).position());
            // Nothing passes of a result that a policy denies, whoever it claims to quote.
            let is_denied = self.has_policies && faults.iter().any(|fault| fault.repair.is_none());
            for part in &blocked {
                if is_denied {
                    editor.remove(part.json());
                } else {
                    editor.discard(part.json());
                }
            }
            let has_no_shape = |call| self.history.call(call).is_some_and(|call| call.shape().is_none());
            if !is_document && faults.iter().flat_map(lost_calls).any(has_no_shape) {
                return Err(self.refuse(message[0]));
            }
            if !is_document && !is_left_out {
                self.repair_line(message, json, faults, &mut editor, judge);
            }
        }
        judge.play(&record_of(&endings), false)?;
        let (text, ..) = editor.finish(&mut self.redirects);
        if !is_document && !text.is_empty() {
            text.lines().last().filter(|line| line.starts_with('{')).unwrap_or(&text).clone_into(&mut self.last_line);
        }
        Ok(if is_document && self.document.is_none() { self.repaired(text.into_bytes()) } else { text.into_bytes() })
    }

    /// Judges the acts of one message, and returns the parts of it that are blocked.
    fn judge_message(
        &mut self,
        acts: &[&Statement],
        message: Json<'_>,
        is_in_text: bool,
        is_document: bool,
        judge: &mut Judge<'_>,
    ) -> Result<Vec<Data>, InputError> {
        // An orphan may turn out to belong to a later call. It would then have got past the policies unjudged.
        let keeps_orphans = is_document && !self.has_policies;
        let will_repair = |finding: &Finding| {
            can_repair(finding, is_document)
                || (keeps_orphans && finding.rule() == ORPHAN_RESULT && finding.repair.is_some())
        };
        let is_users = |act: &&Statement| is_users_text(act) || role_of(act) == Some(MessageRole::User);
        let is_message = is_in_text && message.get("role").or_else(|| message.get("type")).is_some();
        let is_whole =
            acts.iter().any(|act| is_by_model(act)) || !acts.iter().any(|act| is_users(act) || is_result(act));
        if is_message && is_whole && !acts.iter().any(|act| is_users_text(act)) {
            if !judge.play_to_repair(&record_of(acts), will_repair)? {
                return Ok(vec![message.to_data()]);
            }
            for act in acts.iter().filter(|_| !is_document) {
                self.history.add(&act.session, act);
            }
            return Ok(Vec::new());
        }

        let mut blocked = Vec::new();
        for act in acts {
            let whole = act.place.focused(Focus::Statement);
            let Some(part) = whole.json().map(item_of) else { continue };
            let is_alone = acts.len() == 1 || !is_same(part, message) || acts.iter().all(|act| is_result(act));
            let can_be_blocked = match event_of(act) {
                Some(ToolEvent::Result(result)) => !is_implied(result),
                Some(ToolEvent::Call(_)) => true,
                Some(ToolEvent::Unreadable { .. }) => !is_same(part, message),
                _ => false,
            };
            let record = record_of(&[act]);
            let is_late = !is_document && can_be_blocked && self.answers_closed_call(&act.session, act);
            let passes = if can_be_blocked && is_alone && is_in_text && !is_late {
                judge.play_to_repair(&record, will_repair)?
            } else {
                judge.play(&record, true)?
            };
            if is_late {
                judge.report_late_result(act);
            }
            if passes && !is_document {
                self.history.add(&act.session, act);
            }
            if !passes || is_late {
                blocked.push(part.to_data());
            }
        }
        Ok(blocked)
    }

    /// The results that are due could not be put before an empty message once that has been passed on.
    fn is_empty_among_results(&self, message: &[&Statement]) -> bool {
        matches!(message, [act] if event_of(act) == Some(&ToolEvent::Detail(LogDetail::EmptyMessage))
            && self.history.due(&act.session).next().is_some())
    }

    fn answers_closed_call(&mut self, session: &Option<Name>, act: &Statement) -> bool {
        let step = self.history.step(session, act);
        let call = step.as_ref().and_then(|step| self.history.call(&step.answer()?.1.at.place));
        call.is_some_and(|call| call.is_closed)
    }

    /// Whether the provider would refuse a result for this call that came after these acts.
    fn is_last_chance(&self, call: &LoggedCall, acts: &[&Statement], message: Json<'_>) -> bool {
        let Some((shape, turn)) = call.shape().zip(self.history.turn_of(call)) else { return false };
        // The model's next message may start with reasoning, which must stay next to the text that follows it.
        let is_reasoning =
            |act: &&Statement| matches!(event_of(act), Some(ToolEvent::Detail(LogDetail::Reasoning { .. })));
        if acts.iter().all(is_reasoning) {
            let reply = message.get("message").and_then(|reply| reply.get("id")).map(Term::from);
            return if reply.is_some() { reply != turn.message } else { turn.last_result.is_some() };
        }
        match shape {
            Shape::Bedrock | Shape::Gemini => turn.last_result.is_some(),
            Shape::Anthropic => {
                turn.interruption.is_some() && !tree::is_entry(message) && !acts.iter().all(|act| is_result(act))
            }
            Shape::Chat => self.has_provider && !acts.iter().any(|act| is_result(act) || is_by_model(act)),
            Shape::Responses | Shape::LangChain | Shape::Vercel => false,
        }
    }

    /// Repairs a message that is passed on at once.
    fn repair_line(
        &mut self,
        acts: &[&Statement],
        message: Json<'_>,
        mut faults: Vec<Finding>,
        editor: &mut Editor<'_>,
        judge: &mut Judge<'_>,
    ) {
        let session = &acts[0].session;
        let first_due = self.history.due(session).next().filter(|_| self.repairs_unanswered);
        if first_due.is_some_and(|call| self.is_last_chance(call, acts, message)) {
            let calls = self.history.due(session).map(|call| call.place.clone()).collect();
            let finding = Finding::new("a call has no result, and its provider takes none after this message")
                .with_help("put all the results of a turn directly after its calls")
                .label("leaves a call waiting")
                .under_rule(UNANSWERED_CALL.into(), Level::Deny)
                .completed(&Place::of(message));
            let finding = Finding {
                session: session.clone(),
                repair: Some(Repair::AddResults { calls, is_sure: true }),
                ..finding
            };
            (judge.send)(Event::Finding(Box::new(finding.clone())));
            faults.push(finding);
        }
        if self.shapeless.contains(session) {
            faults.extend(acts.iter().map(|act| precaution(act)));
        }
        let lost: Vec<Place> = faults.iter().flat_map(lost_calls).cloned().collect();
        // After a rewind the calls lie on a dead branch, where they need no results.
        let parent = message.get("parentUuid").filter(|_| tree::is_entry(message));
        if parent.is_some_and(|parent| !self.recent_entries.contains(parent.raw())) {
            faults.retain(|finding| lost_calls(finding).is_empty());
        }
        faults.retain(|finding| can_repair(finding, false));
        editor.repair(&faults.iter().collect::<Vec<_>>(), &self.history);
        for call in &lost {
            self.history.close(call);
        }
        if let Some(uuid) = message.get("uuid") {
            if !self.history.has_due_calls() {
                self.recent_entries = Set::default();
            } else {
                self.recent_entries.insert(uuid.raw().to_owned());
            }
        }
    }

    /// Judges a record of acts that are written in the notation, or as plain JSON.
    fn take_acts(
        &mut self,
        record: &Record,
        layout: Layout,
        text: Vec<u8>,
        judge: &mut Judge<'_>,
    ) -> Result<Vec<u8>, InputError> {
        let is_users = |filter: &mut Filter, judge: &mut Judge<'_>, statement: &Statement| {
            let session = tool_session(judge, statement);
            let step = session.and_then(|session| filter.history.step(&session, statement));
            step.is_some_and(|step| step.text_by(Author::User).is_some())
        };
        let words = record.statements.iter().find(|statement| is_users(self, judge, statement));
        let statements: Vec<&Statement> = record.statements.iter().collect();
        // A record with the user's words cannot be blocked whole, so its acts are taken one by one.
        let size = if words.is_some() { 1 } else { statements.len() };
        let mut pieces: Vec<Vec<u8>> = Vec::new();
        let mut is_changed = false;
        for group in statements.chunks(size) {
            let sessions: Vec<_> = group.iter().map(|statement| tool_session(judge, statement)).collect();
            let first = group.iter().zip(&sessions).find_map(|(act, session)| Some((*act, session.as_ref()?)));
            let step = first.and_then(|(act, session)| self.history.step(session, act));
            let is_late =
                group.len() == 1 && first.is_some_and(|(act, session)| self.answers_closed_call(session, act));
            let is_forced = is_late || step.as_ref().is_some_and(|step| step.text_by(Author::User).is_some());
            let will_repair =
                |finding: &Finding| finding.rule() == UNANSWERED_CALL && self.is_verbatim && group.len() == 1;
            let passes = match is_forced {
                true => judge.play(&record_of(group), true)?,
                false => judge.play_to_repair(&record_of(group), will_repair)?,
            };
            if let Some(((act, session), step)) = first.zip(step).filter(|_| self.repairs_unanswered) {
                for call in &step.left_behind {
                    if let Some(error) = self.close_with_error(&call.at.place, session, act) {
                        pieces.push(error);
                        is_changed = true;
                    }
                }
            }
            for (statement, session) in group.iter().zip(&sessions).filter(|_| passes) {
                if let Some(session) = session {
                    self.history.add(session, statement);
                }
            }
            if is_late {
                judge.report_late_result(group[0]);
            }
            if passes && !is_late {
                pieces.push(if size == statements.len() { text.clone() } else { group[0].place.statement().to_vec() });
            } else {
                is_changed = true;
            }
        }
        match words {
            _ if !is_changed => Ok(text),
            Some(words) if !self.is_verbatim => Err(self.refuse(words)),
            None if !self.is_verbatim => Ok(Vec::new()),
            _ => Ok(pieces.join(if layout == Layout::Item { &b',' } else { &b'\n' })),
        }
    }

    /// An act that answers a call with an error, written as `neighbour` is. `None` if the call has had one.
    fn close_with_error(&mut self, call: &Place, session: &Option<Name>, neighbour: &Statement) -> Option<Vec<u8>> {
        let LoggedCall { id, tool, .. } = self.history.call(call).filter(|call| !call.is_closed)?;
        let content = Data::parse(Quoted(UNKNOWN_OUTCOME).to_string()).ok();
        let result = ToolResult { id: id.clone(), tool: Some(tool.clone()), status: Status::Failed, content };
        let act = Act::of_event(ToolEvent::Result(result).into(), None);
        let statement = Statement::new(session.clone(), Body::Act(act), Place::at(Position::START));
        let target = if neighbour.place.statement().starts_with(b"{") { Target::Jsonl } else { Target::Lc };
        let mut text = Vec::new();
        Converter::new(target).statement(&mut text, &statement).ok()?.ok()?;
        self.history.close(call);
        Some(text.trim_ascii_end().to_vec())
    }

    /// The input is over. Under `--provider`, this event may say that the last lines leave calls waiting.
    pub fn answer_at_end(&mut self, event: &Event) -> Option<Event> {
        let Event::Finding(finding) = event else { return None };
        if !finding.is_fault() || lost_calls(finding).is_empty() || self.last_line.is_empty() {
            return None;
        }
        let mut editor = Editor::new(&self.last_line);
        editor.repair(&[finding], &self.history);
        let (text, ..) = editor.finish(&mut Redirects::default());
        let added = text.strip_prefix(&self.last_line)?.trim_start();
        (!added.is_empty()).then(|| Event::Passed(Box::new(Verbatim { layout: Layout::Line, bytes: added.into() })))
    }
}

/// Whether a fault is repaired, in place of blocking what has it. An orphan is blocked, so that no policy sees it.
fn can_repair(finding: &Finding, is_document: bool) -> bool {
    match &finding.repair {
        // A line that has been passed on cannot be changed, and one that is still to come cannot be seen.
        Some(Repair::RenameId { .. } | Repair::MoveResult { .. }) => is_document,
        Some(Repair::Remove { .. }) => finding.rule() != ORPHAN_RESULT,
        repair => repair.is_some(),
    }
}

/// The repair of what some providers refuse and none needs, for a line that must pass before its provider is known.
fn precaution(act: &Statement) -> Finding {
    let part = act.place.clone();
    let repair = match event_of(act) {
        Some(ToolEvent::Detail(LogDetail::EmptyText)) => Repair::Remove { part },
        _ => Repair::ReplaceSurrogates { part },
    };
    Finding { repair: Some(repair), ..Finding::new("some providers refuse this") }
}

fn lost_calls(finding: &Finding) -> &[Place] {
    if let Some(Repair::AddResults { calls, .. }) = &finding.repair { calls } else { &[] }
}

/// The session of an act, if that session plays `tool-use`.
fn tool_session(judge: &mut Judge<'_>, statement: &Statement) -> Option<Option<Name>> {
    let judged = judge.monitor.try_statement(statement).ok()?;
    (judged.game.as_deref() == Some("tool-use")).then_some(judged.session)
}
