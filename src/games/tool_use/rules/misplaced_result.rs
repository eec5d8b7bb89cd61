//! `misplaced-result`.

use crate::games::Findings;
use crate::games::rules::rule;
use crate::games::tool_use::calls::CallState;
use crate::games::tool_use::providers::ResultOrder;
use crate::games::tool_use::{Step, ToolState};
use crate::model::{Finding, MessageRole, Repair};

rule! {
    RULE = "misplaced-result", Deny;
    catches: "A result that is not where its provider wants it: something stands between it and its call, it is in the \
              model's own message, or the results of one turn are split over several messages.",
    why: "The provider refuses the request as if the call had no result.",
    bad: r#"{"model": "gpt-5", "messages": [
{"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "get_time"}}]},
{"role": "system", "content": "Be brief."},
{"role": "tool", "tool_call_id": "c1", "content": "noon"}]}"#,
    good: r#"{"model": "gpt-5", "messages": [
{"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "get_time"}}]},
{"role": "tool", "tool_call_id": "c1", "content": "noon"},
{"role": "system", "content": "Be brief."}]}"#,
}

pub fn check(state: &ToolState, step: &Step, findings: &mut Findings<'_>) {
    // A coding agent puts the results of its own file in order before it sends them.
    let Some(sent) = state.sent.as_ref().filter(|sent| sent.is_native && !state.info.is_session_file) else { return };
    let Some((_, call)) = step.answer().filter(|_| step.call_state == Some(CallState::Due)) else { return };
    let Some(message) = step.logged.sent_in else { return };
    let provider = sent.provider.title;
    let (fault, note, help) = match (sent.provider.results, &sent.interruption, &sent.first_result) {
        (ResultOrder::Anywhere, ..) => return,
        _ if message.role == MessageRole::Model && call.sent_in.is_some() => {
            ("is in the model's own message", None, format!("{provider} wants it in the user's next message"))
        }
        (ResultOrder::First, Some((_, interruption)), _) => (
            "does not follow its call directly",
            Some(interruption.note("this stands between them")),
            format!("{provider} wants all the results first, and anything else after them"),
        ),
        (ResultOrder::Together, _, Some((index, first))) if *index != message.index => (
            "is in another message than the first result of its turn",
            Some(first.note("the first result")),
            format!("{provider} wants the results of all the calls of a turn in one message"),
        ),
        (ResultOrder::Together, Some((index, interruption)), None) if *index != message.index => (
            "is not in the message that follows its call",
            Some(interruption.note("this stands between them")),
            format!("{provider} wants the results of a turn in the next message"),
        ),
        _ => return,
    };
    findings.report(&RULE, || {
        let finding = Finding::new(format!("the result of {} {fault}", call.title()))
            .label("is out of place")
            .related(note.into_iter().chain([call.at.note("its call")]))
            .with_help(help)
            .on_whole_act();
        state.repairable(finding, Repair::MoveResult { result: step.at.place.clone(), call: call.at.place.clone() })
    });
}

#[cfg(test)]
mod tests {
    use super::super::messages;
    use super::RULE;

    #[test]
    fn another_vendor_of_the_same_shape_is_not_held_to_it() {
        assert_eq!(messages(&RULE, RULE.bad), ["the result of get_time (id \"c1\") does not follow its call directly"]);
        assert!(messages(&RULE, &RULE.bad.replace("gpt-5", "llama-4")).is_empty());
    }

    #[test]
    fn anthropic_merges_the_users_messages() {
        let call = |id| format!(r#"{{"type": "tool_use", "id": "{id}", "name": "f", "input": {{}}}}"#);
        let result =
            |id| format!(r#"{{"role": "user", "content": [{{"type": "tool_result", "tool_use_id": "{id}"}}]}}"#);
        let calls = format!(r#"{{"role": "assistant", "content": [{}, {}]}}"#, call("a"), call("b"));
        let log = format!(r#"{{"model": "claude-opus-5", "messages": [{calls}, {}, {}]}}"#, result("a"), result("b"));
        assert!(messages(&RULE, &log).is_empty());
    }
}
