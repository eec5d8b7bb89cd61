//! `dialint hook`: guards a coding agent, one hook event at a time.
//!
//! Only a call or a stop is ever blocked. Whatever goes wrong, a call is stopped and everything else goes on.

mod event;
mod hosts;
mod judge;
mod record;

use std::io::{self, Read, Write};

pub use hosts::Host;
use serde_json::json;

use self::event::{EventName, HookEvent, HookPoint, SENT_BACK, unreadable};
use self::record::{EventKind, RecordedEvent, SessionRecord};
use super::console::say;
use crate::model::Finding;
use crate::monitor::Options;
use crate::report::reason;
use crate::report::secrets::mask_error;
use crate::source::InputError;

/// All three hosts take this status as a denial, with its reason on standard error.
const DENIED: u8 = 2;

/// Loads the policies and the settings. Only an event that can be blocked needs them.
pub type LoadOptions<'a> = &'a dyn Fn() -> Result<Options, InputError>;

/// Answers the event on standard input, and gives the exit status. Unless `is_guard`, nothing is stopped.
pub fn run(load: LoadOptions<'_>, is_guard: bool) -> u8 {
    let mut bytes = Vec::new();
    // An event that breaks off is no JSON, and is reported as such.
    let _ = io::stdin().read_to_end(&mut bytes);
    answer(&String::from_utf8_lossy(&bytes), load, is_guard, &mut io::stdout())
}

/// Writes the answer to an event, if it needs one, and gives the exit status.
pub fn answer(event: &str, load: LoadOptions<'_>, is_guard: bool, out: &mut dyn Write) -> u8 {
    let (name, outcome) = match serde_json::from_str::<HookEvent<'_>>(event) {
        Ok(event) => (Some(event.name), handle(&event, load, is_guard)),
        Err(cause) => (EventName::salvage(event), load().and(Err(unreadable(cause)))),
    };
    // An event that has no name may be a call.
    let point = name.map_or(HookPoint::Call, EventName::point);
    let (is_denied, text) = match outcome {
        Ok(faults) if faults.is_empty() => return 0,
        Err(_) if point == HookPoint::Other => return 0,
        Ok(faults) => {
            let lead = match (point, is_guard) {
                (HookPoint::Call, true) => "dialint stopped this call",
                (HookPoint::Call, false) => "dialint would have stopped this call",
                (_, true) => SENT_BACK,
                (_, false) => "dialint would have sent the agent back",
            };
            (is_guard, format!("{lead}: {}", reason(&faults)))
        }
        Err(error) if point == HookPoint::Call && is_guard => {
            (true, format!("dialint stopped this call, since it cannot judge it. Tell the user: {}", remedy(&error)))
        }
        Err(error) => (false, format!("dialint could not check this event: {}", remedy(&error))),
    };
    let answer = match name {
        _ if !is_denied => json!({"systemMessage": text}),
        Some(name) => name.denial(&text),
        None => {
            say(&text);
            return DENIED;
        }
    };
    match writeln!(out, "{answer}") {
        Err(_) if is_denied && point == HookPoint::Call => DENIED,
        _ => 0,
    }
}

fn remedy(error: &InputError) -> String {
    let error = mask_error(error);
    format!("{error}\nhelp: {}", error.help().unwrap_or("correct that, or remove the hook from the agent's settings"))
}

/// Records an event, and gives the findings for which it is denied.
fn handle(event: &HookEvent<'_>, load: LoadOptions<'_>, is_guard: bool) -> Result<Vec<Finding>, InputError> {
    match event.name.point() {
        HookPoint::Call => return handle_call(event, load()?, is_guard),
        HookPoint::Stop => return handle_stop(event, load, is_guard),
        HookPoint::Result => record_result(event)?,
        HookPoint::Prompt => {
            let mut record = SessionRecord::open(event.session()?)?;
            let (kind, text) = event.prompt(record.was_sent_back());
            record.append(RecordedEvent::now(kind, event.agent_id.clone()), text.as_ref())?;
        }
        HookPoint::Other => {}
    }
    Ok(Vec::new())
}

fn call_entry(event: &HookEvent<'_>) -> Result<RecordedEvent, InputError> {
    let (tool, key) = (event.tool()?.to_owned(), Some(event.call_key()));
    Ok(RecordedEvent { tool, key, ..RecordedEvent::now(EventKind::Call, event.agent_id.clone()) })
}

fn handle_call(event: &HookEvent<'_>, options: Options, is_guard: bool) -> Result<Vec<Finding>, InputError> {
    let arguments = event.arguments()?;
    let mut record = SessionRecord::open(event.session()?)?;
    let mut call = call_entry(event)?;
    let faults = judge::faults(options, &record, &call, arguments.clone())?;
    if is_guard && !faults.is_empty() {
        call.kind = EventKind::StoppedCall;
    }
    if event.review_only != Some(true) {
        record.append(call, arguments.as_ref())?;
    }
    Ok(faults)
}

fn record_result(event: &HookEvent<'_>) -> Result<(), InputError> {
    let (kind, content) = event.result();
    let mut record = SessionRecord::open(event.session()?)?;
    let call = match record.waiting_call(event.tool()?, &event.call_key()) {
        Some(call) => call,
        // The hook was added while the call ran, or the host ran it in spite of a denial. Either way it has happened.
        None => {
            record.append(call_entry(event)?, event.arguments().unwrap_or_default().as_ref())?;
            record.entries.len() - 1
        }
    };
    let result = RecordedEvent {
        tool: event.tool()?.to_owned(),
        call: Some(call),
        ..RecordedEvent::now(kind, event.agent_id.clone())
    };
    record.append(result, content.as_ref())
}

fn handle_stop(event: &HookEvent<'_>, load: LoadOptions<'_>, is_guard: bool) -> Result<Vec<Finding>, InputError> {
    let words = event.last_words();
    let mut record = SessionRecord::open(event.session()?)?;
    let mut stop = RecordedEvent::now(EventKind::Stop, event.agent_id.clone());
    // The agent goes back once in a turn. Gemini CLI forgets its flag once the agent has made another call.
    let may_be_own_flag = event.stop_hook_active == Some(true) && !record.has_let_turn_end();
    let faults = match may_be_own_flag || record.was_sent_back() {
        true => Ok(Vec::new()),
        false => load().and_then(|options| judge::faults(options, &record, &stop, words.clone())),
    };
    if is_guard && faults.as_ref().is_ok_and(|faults| !faults.is_empty()) {
        stop.kind = EventKind::SentBack;
    }
    record.append(stop, words.as_ref())?;
    faults
}
