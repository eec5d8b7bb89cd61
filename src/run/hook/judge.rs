//! Judges a call or a stop, after replaying the part of the session that the verdict can depend on.
//!
//! Each event starts a new process, and replaying a whole long session would take longer than all the rest of it.

use std::sync::Arc;

use jiff::Timestamp;

use super::record::{EventKind, RecordedEvent, SessionRecord};
use crate::collections::Set;
use crate::games::Rule;
use crate::games::rules::UNFINISHED;
use crate::games::tool_use::rules::{self, Subject, repeated_call};
use crate::input::rpc::timestamp;
use crate::logic::Term;
use crate::model::{
    Act, Author, Body, Envelope, Finding, Given, Level, LogInfo, LoggedEvent, Record, Statement, Status, ToolCall,
    ToolEvent, ToolResult,
};
use crate::monitor::{Event, Monitor, Options};
use crate::policy::{Dependencies, Need};
use crate::source::{Data, InputError, Place, Position};

/// The findings for which this call or stop is denied, or cannot be decided.
pub fn faults(
    options: Options,
    record: &SessionRecord,
    new: &RecordedEvent,
    content: Option<Data>,
) -> Result<Vec<Finding>, InputError> {
    let is_call = new.kind == EventKind::Call;
    let options = Arc::new(without_log_rules(options, is_call)?);
    let mut monitor = Monitor::for_driver(Arc::clone(&options));
    // No event shows the system prompt, or the files that the host adds to it.
    let info = Given::Log(Box::new(LogInfo { lacks_context: true, ..LogInfo::default() }));
    monitor.feed(&Statement::new(None, Body::Givens(vec![info]), Place::at(Position::START)).into(), &mut drop)?;

    let mut history = Vec::new();
    let mut message = 0;
    for (index, (entry, need)) in record.entries.iter().zip(needs(&options, &record.entries, new)).enumerate() {
        if need != Need::Nothing {
            let content = if need == Need::Content { record.content(entry)? } else { None };
            history.extend(act(entry, index, message, content));
        }
        message += u64::from(!matches!(entry.kind, EventKind::Call | EventKind::StoppedCall));
    }
    if options.ban_after.is_none() {
        monitor.restore(&history)?;
    } else {
        for earlier in &history {
            monitor.observe(earlier, &mut drop)?;
        }
    }

    let mut findings = Vec::new();
    let mut sink = |event: Event| findings.extend(event.into_act().into_iter().flat_map(|act| act.findings));
    match act(new, record.entries.len(), message, content) {
        Some(call) if is_call => monitor.feed(&call, &mut sink)?,
        // The user has seen the model's last message, whatever the rules say of it.
        Some(last_words) => monitor.observe(&last_words, &mut sink)?,
        None => true,
    };
    if !is_call && let Some(ending) = monitor.end(None) {
        findings.extend_from_slice(ending.findings());
    }
    findings.retain(Finding::is_fault);
    Ok(findings)
}

/// Switches off the rules that are about a log. The hook sees no history as it is sent, and a call that the user
/// rejects has no result. What the model has said is no reason to stop a later call.
fn without_log_rules(mut options: Options, is_call: bool) -> Result<Options, InputError> {
    let of_history = rules::about(Subject::Pairing).chain(rules::about(Subject::Provider));
    let of_text = rules::about(Subject::Text).filter(|_| is_call);
    for rule in of_history.chain(of_text).chain([&UNFINISHED]) {
        // A level is set by name, and a policy's own rule of this name must stay on.
        if !options.catalog.policies().flat_map(|policy| &policy.rules).any(|own| own.name == rule.name) {
            options = options.level(&rule.name, Level::Allow)?;
        }
    }
    options.classify = false;
    options.game("tool-use")
}

/// How much of each earlier entry the verdict on the new one can depend on.
fn needs(options: &Options, entries: &[RecordedEvent], new: &RecordedEvent) -> Vec<Need> {
    // A ban counts the violations of the whole session.
    if options.ban_after.is_some() {
        return vec![Need::Content; entries.len()];
    }
    let is_call = new.kind == EventKind::Call;
    let is_denied = |rule: &Rule| options.level_of(rule) == Level::Deny;
    let mut dependencies = Dependencies::default();
    for policy in options.catalog.loaded_policies() {
        dependencies.add_act(policy, act_type(new.kind), &new.tool, &is_denied);
        if !is_call {
            dependencies.add_ending(policy, &is_denied);
        }
    }
    // Loops are looked for since the user last spoke.
    let loops_from = match is_call && is_denied(&repeated_call::RULE) {
        true => entries.iter().rposition(|entry| entry.kind == EventKind::Prompt).unwrap_or(0),
        false => entries.len(),
    };

    let mut needs = Vec::with_capacity(entries.len());
    let mut tools = Set::default();
    for (index, entry) in entries.iter().enumerate() {
        let mut need = dependencies.on(act_type(entry.kind), &entry.tool);
        if index >= loops_from {
            // Another agent's call may change things, but its result is nothing that this one has seen.
            need = need.max(if entry.agent == new.agent { Need::Content } else { Need::Act });
        }
        match entry.kind {
            EventKind::StoppedCall => need = Need::Nothing,
            EventKind::Result | EventKind::Error => {
                if let Some(call) = entry.call.and_then(|call| needs.get_mut(call)).filter(|_| need != Need::Nothing) {
                    *call = Need::Content;
                }
            }
            // The first call of each tool shows whether a policy has misspelt a name. The first text starts the session.
            _ if tools.insert(entry.tool.as_str()) || need != Need::Nothing => need = Need::Content,
            _ => {}
        }
        needs.push(need);
    }
    needs
}

/// The type of an entry's act, as policies name it.
fn act_type(kind: EventKind) -> &'static str {
    match kind {
        EventKind::Prompt | EventKind::Stop | EventKind::SentBack => "say",
        EventKind::Notice => "instruct",
        EventKind::Call | EventKind::StoppedCall => "call",
        EventKind::Result => "result",
        EventKind::Error => "error",
    }
}

/// The act of the entry at this index, or `None` for a text that has no words. No event names the model's message, so
/// calls count as one `message` until something else happens.
fn act(entry: &RecordedEvent, index: usize, message: u64, content: Option<Data>) -> Option<Record> {
    let place = content.as_ref().map_or_else(|| Place::at(Position::START), |content| Place::of(content.json()));
    let result = |status, content| {
        ToolEvent::Result(ToolResult {
            id: entry.call.map(Term::number),
            tool: Some(entry.tool.as_str().into()),
            status,
            content,
        })
    };
    let event = match entry.kind {
        EventKind::Prompt => ToolEvent::Text { author: Author::User, text: content? },
        EventKind::Notice => ToolEvent::Text { author: Author::System, text: content? },
        EventKind::Stop | EventKind::SentBack => ToolEvent::Text { author: Author::Model, text: content? },
        EventKind::Call | EventKind::StoppedCall => ToolEvent::Call(ToolCall {
            id: Some(Term::number(index)),
            tool: entry.tool.as_str().into(),
            arguments: content,
            ..ToolCall::default()
        }),
        EventKind::Result => result(Status::Succeeded, content),
        EventKind::Error => result(Status::Failed, content),
    };
    let is_by_model = matches!(event, ToolEvent::Call(_) | ToolEvent::Text { author: Author::Model, .. });
    let logged = LoggedEvent { message: is_by_model.then(|| Term::number(message)), ..event.into() };
    let time = Timestamp::from_millisecond(entry.time).ok().and_then(timestamp);
    let envelope = Envelope { was_stopped: entry.kind == EventKind::StoppedCall, ..Envelope::default() };
    Some(Statement::new(None, Body::Act(Act::of_event(logged, time).with_envelope(envelope)), place).into())
}
