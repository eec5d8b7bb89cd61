//! `unanswered-call`.

use std::sync::Arc;

use crate::games::Findings;
use crate::games::rules::rule;
use crate::games::tool_use::calls::MadeCall;
use crate::games::tool_use::{Step, ToolState};
use crate::model::{Finding, Repair};
use crate::words::series;

rule! {
    RULE = "unanswered-call", Deny;
    catches: "The user speaks, or the model's next message begins, while a call waits for its result. Or a request ends with \
              only some of a message's calls answered, or with something else in place of the results.",
    why: "Providers refuse such a history, with an error like \"tool_use ids were found without tool_result\". A log may \
          end on a call, and the session is then open. Under `--provider` the history is about to be sent, so it may not.",
    bad: "call(agent, get_time, {}) id c1\nsay(user, agent, \"Never mind.\")",
    good: "call(agent, get_time, {}) id c1\nerror(get_time, agent, \"cancelled\") re c1\nsay(user, agent, \"Never mind.\")",
}

const MOST_NOTES: usize = 4;

pub fn check(state: &ToolState, step: &Step, findings: &mut Findings<'_>) {
    if !step.left_behind.is_empty() {
        let event = if step.is_by_model() { "the model goes on" } else { "the user speaks" };
        findings.report(&RULE, || {
            let notes = step.left_behind.iter().take(MOST_NOTES).map(|call| call.at.note("this call waits"));
            finding(state, event, &step.left_behind).label("comes before the result").related(notes)
        });
    }
}

pub fn check_end(state: &ToolState, findings: &mut Findings<'_>) {
    let due: Vec<_> = state.calls.due().cloned().collect();
    let Some(first) = due.first().filter(|_| !state.has_unreadable) else { return };
    let is_interrupted = state.sent.as_ref().is_some_and(|sent| sent.interruption.is_some());
    let has_gone_on = state.info.is_request && (is_interrupted || state.calls.has_result_after(first));
    if has_gone_on || state.sent.as_ref().is_some_and(|sent| sent.is_outgoing) {
        findings.report(&RULE, || finding(state, "the request ends", &due).label("waits").at(first.at.cite()));
    }
}

fn finding(state: &ToolState, event: &str, calls: &[Arc<MadeCall>]) -> Finding {
    let titles = series(calls.iter().map(|call| call.title()), "and");
    let (noun, verb) = if calls.len() == 1 { ("call", "has") } else { ("calls", "have") };
    let finding = Finding::new(format!("{event}, but the {noun} of {titles} {verb} no result"))
        .with_help("put a result for each call before this; if the tool never ran, let that be an error which says so")
        .on_whole_act();
    let is_sure = calls.iter().all(|call| takes_error(call));
    let calls = calls.iter().map(|call| call.at.place.clone()).collect();
    state.repairable(finding, Repair::AddResults { calls, is_sure })
}

/// In the Responses API, the output of these calls must be an exit code, a screenshot or a list of tools.
fn takes_error(call: &MadeCall) -> bool {
    let kind = call.at.place.json().and_then(|call| call.get_str("type"));
    !matches!(kind.as_deref(), Some("shell_call" | "computer_call" | "tool_search_call"))
}

#[cfg(test)]
mod tests {
    use super::super::messages;
    use super::RULE;

    #[test]
    fn each_call_is_reported_once() {
        let fired = messages(&RULE, "call(agent, f) id c1; say(user, agent, hi); say(user, agent, hello)");
        assert_eq!(fired, ["the user speaks, but the call of f (id \"c1\") has no result"]);
    }

    #[test]
    fn some_calls_need_not_be_waited_for() {
        for call in [" in background", " in provider", " in abandoned", "; running(f, agent) re c1"] {
            assert!(messages(&RULE, &format!("call(agent, f) id c1{call}; say(user, agent, hi)")).is_empty(), "{call}");
        }
    }

    #[test]
    fn a_result_on_a_dead_branch_answers_nothing_that_is_sent() {
        let log = "call(agent, f) id c1; result(f, agent) re c1 in abandoned; say(user, agent, hi)";
        assert_eq!(messages(&RULE, log).len(), 1);
    }
}
