//! `bad-message`.

use crate::games::Findings;
use crate::games::rules::rule;
use crate::games::tool_use::providers::SentHistory;
use crate::games::tool_use::surrogates::half_surrogates;
use crate::games::tool_use::{Step, ToolState};
use crate::model::{Api, Author, CallKind, Cite, Finding, LogDetail, MessageRole, Repair, ToolEvent};

rule! {
    RULE = "bad-message", Deny;
    catches: "A message that the provider refuses: it is empty, or has an empty text block, half a surrogate pair, a call with no name, or \
              reasoning that lacks its signature or the item that must follow it. For Gemini, also a call in the first turn, \
              and from Gemini 3 a call of the current turn without its signature.",
    why: "The message is sent again with every later request, so the session can never be resumed.",
    bad: r#"{"model": "claude-opus-5", "messages": [{"role": "assistant", "content": [{"type": "text", "text": ""},
{"type": "tool_use", "id": "t1", "name": "get_time", "input": {}}]}]}"#,
    good: r#"{"model": "claude-opus-5", "messages": [{"role": "assistant", "content": [
{"type": "tool_use", "id": "t1", "name": "get_time", "input": {}}]}]}"#,
}

pub fn check(state: &ToolState, step: &Step, findings: &mut Findings<'_>) {
    if step.made_call().is_some_and(|call| call.tool.is_empty()) {
        let help = "when joining the pieces of a stream, start a call only at a piece that has a name";
        findings.report(&RULE, || Finding::new("this call names no tool").with_help(help).on_whole_act());
    }
    let Some(sent) = &state.sent else { return };
    let found = [empty_message(state, sent, step), half_surrogate(state, sent, step), fault_of_form(state, sent, step)];
    for finding in found.into_iter().flatten() {
        findings.report(&RULE, || finding);
    }
}

/// Only the model's last message may be empty. A run's log may keep empty messages that were never sent.
fn empty_message(state: &ToolState, sent: &SentHistory, step: &Step) -> Option<Finding> {
    let is_sent = (sent.is_native || state.info.api.is_none()) && (sent.is_outgoing || state.info.is_request);
    let is_users = step.logged.event == ToolEvent::Detail(LogDetail::EmptyMessage)
        && step.logged.sent_in.is_some_and(|message| message.role == MessageRole::User);
    if !is_sent || !sent.provider.refuses_empty_message {
        return None;
    }
    let message = sent.empty_reply.clone().or_else(|| is_users.then(|| step.at.cite()))?;
    let finding = Finding::new(format!("this message is empty, which {} refuses", sent.provider.title))
        .with_help("leave the message out");
    let repair = Repair::Remove { part: message.place.clone() };
    // Without the user's first message, the history would start with the model's.
    let can_go = state.has_user_turn || sent.empty_reply.is_some();
    let finding = if can_go { state.repairable(finding, repair) } else { finding };
    Some(finding.label("is refused").at(message))
}

fn half_surrogate(state: &ToolState, sent: &SentHistory, step: &Step) -> Option<Finding> {
    let part = step.at.place.json().filter(|_| sent.provider.refuses_half_surrogate)?;
    let start = half_surrogates(part.raw()).next().filter(|_| !matches!(step.logged.event, ToolEvent::Detail(_)))?;
    let escape = part.raw().get(start..start + 6)?;
    let finding =
        Finding::new(format!("this has `{escape}`, half of a surrogate pair, which {} refuses", sent.provider.title))
            .label("is not valid Unicode")
            .with_help("the text was cut in the middle of an emoji; cut it between characters");
    Some(state.repairable(finding, Repair::ReplaceSurrogates { part: step.at.place.clone() }))
}

fn fault_of_form(state: &ToolState, sent: &SentHistory, step: &Step) -> Option<Finding> {
    let (api, provider) = (sent.provider.api, sent.provider.title);
    let finding = match &step.logged.event {
        ToolEvent::Detail(LogDetail::EmptyText) if sent.provider.refuses_empty_text => state.repairable(
            Finding::new(format!("this text block is empty, which {provider} refuses"))
                .with_help("leave the block out"),
            Repair::Remove { part: step.at.place.clone() },
        ),
        // Messages with no calls look alike for all providers.
        _ if !sent.is_native && (state.info.api.is_some() || step.logged.sent_in.is_none()) => return None,
        ToolEvent::Detail(LogDetail::Reasoning { is_signed: false, .. }) if api == Api::Anthropic => Finding::new(
            "this thinking block has no signature, which Anthropic refuses",
        )
        .with_help("send the block back as it came; if another model wrote it, or its stream broke off, leave it out"),
        ToolEvent::Detail(LogDetail::ArgumentsAsText) => {
            Finding::new(format!("the arguments of this call are in a string, but {provider} wants an object"))
                .with_help("parse them before you add the call to the history")
        }
        ToolEvent::Call(_) if api == Api::Gemini && !state.has_user_turn && state.call_count == 0 => {
            Finding::new("this call is in the first turn, but Gemini wants a user's turn or a result before it")
                .with_help("where a history is trimmed, let it start with a message of the user's")
        }
        ToolEvent::Text { author: Author::User, .. } => lone_reasoning(state, sent)?,
        ToolEvent::Result(_) if step.call.as_ref().is_some_and(|call| call.kind != CallKind::Provider) => {
            lone_reasoning(state, sent)?
        }
        _ => return None,
    };
    Some(finding.label("is refused").on_whole_act())
}

/// Codex drops the ids of the items in its own file before it sends them.
fn lone_reasoning(state: &ToolState, sent: &SentHistory) -> Option<Finding> {
    let applies = sent.provider.api == Api::Responses && !state.info.is_session_file;
    let reasoning = sent.last_reasoning.clone().filter(|_| applies)?;
    let finding = Finding::new("this reasoning item has an id, but lacks the message or call that must follow it")
        .with_help("keep it together with what the model wrote next, or leave it out");
    Some(finding.at(reasoning))
}

fn unsigned_call(state: &ToolState, call: &Cite) -> Option<Finding> {
    let version = state.info.model.as_ref()?.split("gemini-").nth(1)?;
    let major: u32 = version.split(['.', '-']).next()?.parse().ok()?;
    let finding =
        Finding::new("this call of the current turn lacks its thought signature, which Gemini 3 and later require")
            .with_help("send the model's parts back as they came, with their `thoughtSignature`");
    (major >= 3).then(|| finding.at(call.clone()))
}

pub fn check_end(state: &ToolState, findings: &mut Findings<'_>) {
    let is_sent = |sent: &&SentHistory| sent.is_native && (sent.is_outgoing || state.info.is_request);
    let Some(sent) = state.sent.as_ref().filter(is_sent) else { return };
    let unsigned = sent.unsigned_call.as_ref().and_then(|call| unsigned_call(state, call));
    for finding in unsigned.into_iter().chain(lone_reasoning(state, sent)) {
        findings.report(&RULE, || finding.label("is refused").on_whole_act());
    }
}

#[cfg(test)]
mod tests {
    use super::super::messages;
    use super::RULE;

    fn with_text(text: &str) -> Vec<String> {
        messages(&RULE, &RULE.bad.replace(r#""text": """#, &format!(r#""text": "{text}""#)))
    }

    #[test]
    fn blank_text_and_whole_pairs_are_accepted() {
        assert_eq!(with_text(""), ["this text block is empty, which Anthropic refuses"]);
        assert_eq!(with_text(r"cut \ud83d"), [r"this has `\ud83d`, half of a surrogate pair, which Anthropic refuses"]);
        for text in [r"\n\n", r"a \ud83d\ude00", r"the escape \\ud83d"] {
            assert!(with_text(text).is_empty(), "{text}");
        }
    }

    #[test]
    fn only_the_current_turn_of_gemini_3_needs_a_signature() {
        let log = |model: &str, more: &str| {
            format!(
                r#"{{"model": "{model}", "contents": [{{"role": "user", "parts": [{{"text": "Go."}}]}},
                {{"role": "model", "parts": [{{"functionCall": {{"name": "f"}}}}]}},
                {{"role": "user", "parts": [{{"functionResponse": {{"name": "f", "response": {{}}}}}}]}}{more}]}}"#
            )
        };
        assert_eq!(messages(&RULE, &log("gemini-3-pro", "")).len(), 1);
        assert!(messages(&RULE, &log("gemini-2.5-pro", "")).is_empty());
        assert!(messages(&RULE, &log("gemini-3-pro", r#", {"role": "user", "parts": [{"text": "On."}]}"#)).is_empty());
    }
}
