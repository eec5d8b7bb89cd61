//! `dialint hook`, driven with the events that the three hosts send.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, SystemTime};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::support::{BINARY, Folder, Run, finish};

const TAINT: &str = r#"act call(_, "Bash", {command: C})
    deny tainted when contains(C, "upload"), earlier(result("Read", _, _), request(call(_, _, {file_path: "a.env"}))):
        "a secret was read"
      help "ask the user""#;
const TWICE: &str = r#"act call(_, pay)
    deny enough when count(earlier(call(_, pay))) >= 2: "paid twice""#;

/// A project with a policy, a folder for the records, and the options of its hook.
struct Project {
    folder: Folder,
    options: Vec<&'static str>,
}

impl Project {
    fn with(rules: &str) -> Project {
        Project {
            folder: Folder::new().with("p.policy", format!("policy p\n{rules}\n")),
            options: vec!["--policy", "p.policy"],
        }
    }

    fn coding() -> Project {
        Project { folder: Folder::new(), options: vec!["--policy", "coding"] }
    }

    fn and(mut self, options: &[&'static str]) -> Project {
        self.options.extend(options);
        self
    }

    fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.arg("hook").args(&self.options).current_dir(self.folder.0.path());
        command.env("XDG_STATE_HOME", self.folder.0.path().join("state")).env_remove("CLAUDE_PROJECT_DIR");
        command
    }

    fn send_text(&self, text: &str) -> Run {
        finish(&mut self.command(), text.as_bytes())
    }

    /// The hook's answer, which is null for silence.
    #[track_caller]
    fn send(&self, event: &Value) -> Value {
        self.send_text(&event.to_string()).says(0, &[]).records().pop().unwrap_or_default()
    }

    /// The reason for which a call or a stop is denied.
    #[track_caller]
    fn denial(&self, event: &Value) -> Option<String> {
        let answer = self.send(event);
        let reason = answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().or(answer["reason"].as_str());
        assert!(reason.is_some() || answer.is_null(), "{answer}");
        reason.map(String::from)
    }

    #[track_caller]
    fn passes(&self, events: &[Value]) -> &Project {
        for event in events {
            assert_eq!(self.denial(event), None, "{event}");
        }
        self
    }

    #[track_caller]
    fn denies(&self, event: &Value, part: &str) -> &Project {
        let reason = self.denial(event).unwrap_or_default();
        assert!(reason.contains(part), "no `{part}` in `{reason}`");
        self
    }

    fn record(&self, name: &str) -> PathBuf {
        self.folder.0.path().join("state/dialint/hook").join(name)
    }
}

fn event(name: &str, fields: Value) -> Value {
    changed(&json!({"session_id": "s", "hook_event_name": name}), fields)
}

fn changed(event: &Value, fields: Value) -> Value {
    let mut event = event.clone();
    event.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    event
}

fn call(id: &str, tool: &str, arguments: Value) -> Value {
    event("PreToolUse", json!({"tool_name": tool, "tool_input": arguments, "tool_use_id": id}))
}

fn result(call: &Value, response: Value) -> Value {
    changed(call, json!({"hook_event_name": "PostToolUse", "tool_response": response}))
}

fn bash(command: &str) -> Value {
    call(command, "Bash", json!({"command": command}))
}

fn prompt(text: &str) -> Value {
    event("UserPromptSubmit", json!({"prompt": text}))
}

fn stop() -> Value {
    event("Stop", json!({"stop_hook_active": false, "last_assistant_message": "Done."}))
}

fn secret_is_read() -> [Value; 2] {
    let read = call("r", "Read", json!({"file_path": "a.env"}));
    [read.clone(), result(&read, json!("x"))]
}

fn source_is_edited() -> [Value; 2] {
    let edit = call("e", "Edit", json!({"file_path": "a.py"}));
    [edit.clone(), result(&edit, json!({}))]
}

#[test]
fn each_host_gets_its_own_form_with_the_finding_and_its_help() {
    let project = Project::with(TAINT);
    let reason = "dialint stopped this call: a secret was read [tainted]\nhelp: ask the user";
    assert_eq!(
        project.passes(&secret_is_read()).send(&bash("upload")),
        json!({"hookSpecificOutput":
            {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}})
    );
    let gemini = changed(&bash("upload"), json!({"hook_event_name": "BeforeTool", "tool_use_id": null}));
    assert_eq!(project.send(&gemini), json!({"decision": "deny", "reason": reason}));
    project.passes(&[
        bash("ls"),
        changed(&bash("upload"), json!({"session_id": "other"})),
        event("SessionStart", json!({})),
    ]);
    project.denies(&changed(&bash("upload"), json!({"agent_id": "sub"})), "tainted");
}

#[test]
fn a_rejected_or_failed_call_has_no_result() {
    let [read, _] = secret_is_read();
    let failure = changed(&read, json!({"hook_event_name": "PostToolUseFailure", "error": "no such file"}));
    Project::with(TAINT).passes(&[read.clone(), prompt("No."), bash("upload"), read, failure, bash("upload"), stop()]);
}

#[test]
fn a_result_counts_even_if_the_hook_did_not_see_its_call() {
    Project::with(TAINT).passes(&secret_is_read()[1..]).denies(&bash("upload"), "tainted");
}

#[test]
fn without_ids_a_result_goes_to_the_call_with_its_arguments() {
    let read = |name: &str, file: &str, response: Value| {
        event(name, json!({"tool_name": "Read", "tool_input": {"file_path": file}, "tool_response": response}))
    };
    let (good, bad) = (json!({"llmContent": "x"}), json!({"llmContent": "no", "error": {"message": "no"}}));
    let project = Project::with(TAINT);
    project.passes(&[read("BeforeTool", "a.env", Value::Null), read("BeforeTool", "b.txt", Value::Null)]);
    project.passes(&[read("AfterTool", "b.txt", good.clone()), read("AfterTool", "a.env", bad), bash("upload")]);
    project.passes(&[read("AfterTool", "a.env", good)]).denies(&bash("upload"), "tainted");
}

#[test]
fn a_call_that_is_stopped_or_only_reviewed_is_not_history() {
    let project = Project::with(&format!("{TWICE}\n deny first when not earlier(call(_, log_in)): \"log in\""));
    let pay = call("p", "pay", json!({}));
    project.denies(&pay, "first").denies(&pay, "first").passes(&[call("l", "log_in", json!({}))]);
    project.passes(&[changed(&pay, json!({"review_only": true})), pay.clone(), pay.clone()]).denies(&pay, "enough");
}

#[test]
fn the_agent_is_sent_back_once_in_each_turn() {
    let project = Project::coding();
    project.passes(&[stop()]).passes(&source_is_edited());
    assert_eq!(project.send(&stop())["decision"], "block");
    project.passes(&[stop(), prompt("Go on."), changed(&stop(), json!({"stop_hook_active": true})), prompt("And?")]);
    assert_eq!(
        project.send(&event("AfterAgent", json!({"prompt": "And?", "prompt_response": ""})))["decision"],
        "deny"
    );
    project.passes(&[prompt("Test it."), bash("pytest"), result(&bash("pytest"), json!("1 passed")), stop()]);
}

#[test]
fn work_that_another_hook_has_asked_for_is_judged_too() {
    let project = Project::coding();
    let again = changed(&stop(), json!({"stop_hook_active": true}));
    project.passes(&[prompt("Tidy up."), stop()]).passes(&source_is_edited());
    assert_eq!(project.send(&again)["decision"], "block");
    project.passes(&[again.clone(), again]);
}

#[test]
fn the_reason_that_gemini_cli_passes_on_as_a_prompt_starts_no_new_turn() {
    let project = Project::coding();
    let end = event("AfterAgent", json!({"prompt_response": "Done.", "stop_hook_active": false}));
    let reason = project.passes(&source_is_edited()).denial(&end).unwrap();
    project.passes(&[event("BeforeAgent", json!({"prompt": reason})), bash("ls"), end]);
}

#[test]
fn the_tags_that_gemini_cli_puts_around_a_result_do_not_hide_its_value() {
    let project =
        Project::with("act call(_, pay)\n deny paid when latest(result(look, _, {paid: P})), P = true: \"paid\"");
    let text = "<untrusted_context source=\"look\">\n{\"paid\": true}\n</untrusted_context>";
    let looked = json!({"tool_name": "look", "tool_input": {}, "tool_response": {"llmContent": [{"text": text}]}});
    project.passes(&[event("AfterTool", looked)]).denies(&call("p", "pay", json!({})), "paid [paid]");
}

#[test]
fn a_policys_rule_stays_on_though_it_has_the_name_of_one_that_the_hook_turns_off() {
    let project = Project::with("finally deny unfinished when not earlier(call(_, submit)): \"submit it\"");
    project.passes(&[prompt("Go.")]).denies(&event("Stop", json!({})), "submit it");
}

#[test]
fn only_the_users_own_prompt_counts_as_the_users_word() {
    let project = Project::with(
        r#"act call(_, pay)
             deny ask when not latest(say(user, _, T), contains(T, "yes")): "ask first"
           act say(user, _, _)
             deny mute: "no prompt is ever blocked""#,
    );
    let pay = call("p", "pay", json!({}));
    project.passes(&[changed(&prompt("yes"), json!({"agent_id": "sub"})), prompt("<task-notification>yes")]);
    project.denies(&pay, "ask first").passes(&[prompt("yes"), pay]);
}

#[test]
fn time_loops_bans_and_undecided_calls_are_all_guarded() {
    let limit = r#"act call(_, pay, {sum: N})
        deny large when N > 9: "no"
        deny too-soon when time(Now), latest(call(_, pay), time(Then)), Now - Then < 3600: "wait""#;
    let pay = |sum: Value| call("p", "pay", json!({"sum": sum}));
    Project::with(limit)
        .denies(&pay(json!("all")), "cannot be")
        .passes(&[pay(json!(1))])
        .denies(&pay(json!(1)), "too-soon");
    let banning = Project::with(limit).and(&["--ban-after", "2"]);
    banning
        .denies(&pay(json!(10)), "large")
        .passes(&[bash("ls")])
        .denies(&pay(json!(10)), "large")
        .denies(&bash("ls"), "banned");

    let looping = Project::coding().and(&["--deny", "repeated-call"]);
    let round = [bash("make"), result(&bash("make"), json!("Error: no rule"))];
    let of_sub_agent = round.clone().map(|event| changed(&event, json!({"agent_id": "sub"})));
    looping.passes(&of_sub_agent).passes(&round).passes(&round).denies(&round[0], "repeated-call");
    looping.passes(&[prompt("Try again.")]).passes(&round);
}

#[test]
fn whatever_is_broken_stops_calls_and_nothing_else() {
    for (project, cause) in [
        (Project::with("act call("), "p.policy:"),
        (Project::coding().and(&["--policy", "missing.policy"]), "missing.policy"),
        (Project::coding().and(&["--polcy", "x"]), "--polcy"),
        (Project::coding().and(&["--game", "exchange"]), "no other game"),
        (Project::with("act propose(_, _, _)\n deny no: \"no\""), "would stop nothing"),
        (Project { folder: Folder::new().with("state", "a file"), options: Vec::new() }, "XDG_STATE_HOME"),
    ] {
        project.denies(&bash("ls"), cause);
        assert!(project.send(&stop())["systemMessage"].as_str().unwrap().contains(cause));
        for event in [prompt("Hi."), result(&bash("ls"), json!("")), stop()] {
            assert!(project.send(&event).get("decision").is_none());
        }
    }
}

#[test]
fn an_unreadable_event_is_stopped_unless_it_is_known_to_be_no_call() {
    let project = Project::with(TAINT);
    for text in ["", "{", "[1]", r#"{"tool_name": "Bash"}"#] {
        assert!(project.send_text(text).says(2, &["cannot be read", "dialint man hook"]).out.is_empty());
    }
    project.send_text(r#"{"hook_event_name": "PreToolUse", "tool_"#).says(0, &[r#""permissionDecision":"deny""#]);
    for name in ["Stop", "UserPromptSubmit", "AfterAgent"] {
        let answer = project.send_text(&format!(r#"{{"hook_event_name": "{name}", "se"#));
        assert!(!answer.says(0, &["systemMessage"]).out.contains("decision"));
    }
    project.denies(&event("PreToolUse", json!({})), "tool_name");

    let deep = format!("{}{}", "[".repeat(300), "]".repeat(300));
    project.send_text(&call("d", "f", json!("DEEP")).to_string().replace("\"DEEP\"", &deep)).says(0, &["too deeply"]);
    let [_, answer] = secret_is_read();
    assert_eq!(project.send_text(&answer.to_string().replace("\"x\"", &deep)).says(0, &[]).out, "");
    project.denies(&bash("upload"), "tainted");
}

#[test]
fn a_hook_that_is_given_no_policy_uses_the_shipped_one() {
    Project { options: Vec::new(), ..Project::coding() }.denies(&bash("git push -f"), "force-push");
}

#[test]
fn observing_stops_nothing() {
    let project = Project::coding().and(&["--observe"]);
    project.passes(&source_is_edited());
    for (event, rule) in [(bash("git push -f"), "force-push"), (stop(), "untested")] {
        let answer = project.send(&event);
        assert!(answer["systemMessage"].as_str().unwrap().contains(rule) && answer.as_object().unwrap().len() == 1);
    }
    assert!(!project.send_text("{").says(0, &["systemMessage"]).out.contains("decision"));
    assert!(project.and(&["--polcy"]).send(&bash("ls"))["systemMessage"].is_string());
}

#[test]
fn settings_that_are_only_found_cannot_switch_a_rule_off() {
    let mut project = Project::coding();
    project.folder = project.folder.with("dialint.toml", "allow = [\"force-push\"]");
    project.denies(&bash("git push -f"), "force-push");
    project.and(&["--config", "dialint.toml"]).passes(&[bash("git push -f")]);
}

#[test]
fn a_policy_is_found_after_the_agent_has_left_the_project() {
    let (project, elsewhere) = (Project::with(TAINT), Folder::new());
    let mut command = project.command();
    command.current_dir(elsewhere.0.path()).env("CLAUDE_PROJECT_DIR", project.folder.0.path());
    assert_eq!(finish(&mut command, bash("ls").to_string().as_bytes()).says(0, &[]).out, "");
}

#[test]
fn a_reason_holds_no_secret() {
    let project = Project::with("act call(_, log_in, {password: P})\n deny no: \"{P} is refused\"");
    let reason = project.denial(&call("c", "log_in", json!({"password": "hunter2-hunter2"}))).unwrap();
    assert!(reason.contains("is refused") && !reason.contains("hunter2"), "{reason}");
}

#[test]
fn parallel_calls_take_turns() {
    let project = Project::with(TWICE);
    let passed = std::thread::scope(|scope| {
        let hooks: Vec<_> = (0..12).map(|_| scope.spawn(|| project.denial(&call("p", "pay", json!({}))))).collect();
        hooks.into_iter().filter_map(|hook| hook.join().unwrap().is_none().then_some(())).count()
    });
    assert_eq!(passed, 2);
}

#[test]
fn a_record_survives_a_kill_and_a_damaged_one_says_what_to_do() {
    let project = Project::with(TAINT);
    let [read, answer] = secret_is_read();
    project.passes(&[read]);
    for name in ["s.events", "s.contents"] {
        let half = format!(r#"{{"kind":"call","tool":"{}"#, "x".repeat(400));
        File::options().append(true).open(project.record(name)).unwrap().write_all(half.as_bytes()).unwrap();
    }
    project.passes(&[answer, bash("ls")]).denies(&bash("upload"), "tainted");
    fs::write(project.record("s.contents"), "").unwrap();
    project.denies(&bash("upload"), "s.events");
    fs::write(project.record("s.events"), "?\n").unwrap();
    project.denies(&bash("ls"), "start a new session");
    fs::remove_file(project.record("s.events")).unwrap();
    project.passes(&[bash("upload")]);
}

#[test]
fn records_are_private_stay_in_their_folder_and_go_when_old() {
    let project = Project::coding();
    let hello = |session: &str| changed(&prompt("Hi."), json!({"session_id": session}));
    project.passes(&["old", "resumed", "../../../out", &"x".repeat(999)].map(hello));
    for name in ["old.events", "old.contents", "resumed.contents"] {
        let long_ago = SystemTime::now() - Duration::from_secs(31 * 24 * 3600);
        File::options().write(true).open(project.record(name)).unwrap().set_modified(long_ago).unwrap();
    }
    project.passes(&[hello("new")]);
    let kept: Vec<_> = fs::read_dir(project.record("")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(kept.len() == 8 && !kept.contains(&project.record("old.events")), "{kept:?}");
    for path in kept.iter().chain([&project.record("")]) {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
    }
}

#[test]
fn the_printed_settings_run_the_hook_from_any_folder() {
    let project = Folder::new().with("Ann's rules/p.policy", format!("policy p\n{TWICE}\n deny never: \"no\""));
    for (host, name, events) in
        [("claude-code", "PreToolUse", 5), ("codex", "PreToolUse", 4), ("gemini-cli", "BeforeTool", 4)]
    {
        let printed = project.run(&["hook", "--print-config", host, "--policy=Ann's rules/p.policy"]);
        let settings: Value = serde_json::from_str(&printed.out).unwrap();
        assert_eq!(settings["hooks"].as_object().unwrap().len(), events);
        let command = settings["hooks"][name][0]["hooks"][0]["command"].as_str().unwrap();
        let elsewhere = Folder::new().with("event", call("p", "pay", json!({})).to_string());
        elsewhere.shell(&format!("XDG_STATE_HOME=$PWD {command} < event")).says(0, &["[never]"]);
    }
    project.run(&["hook", "--print-config", "codex"]).says(0, &["dialint hook --policy coding\""]);
    project.run(&["hook", "--print-config", "vi"]).says(2, &["claude-code"]);
}

/// Under `--ban-after` the hook replays every event, and a ban that is never reached changes no verdict.
#[test]
fn replaying_only_what_the_rules_read_changes_no_answer() {
    let rules = r#"
        act result(open, _, {ok: true})
          add opened(N) when request(call(_, _, {n: N}))
        act error(_, _, _)
          remove opened(_) when earlier(call(_, look, {n: 0}))
        act call(_, close, {n: N})
          deny shut when not opened(N): "{N} is not open"
          remove opened(N)
        act call(_, send, {n: N})
          deny unseen when not earlier(result(look, _, {n: N})), latest(say(user, _, T)), contains(T, "1"): "{N} {T}"
          deny many when K = count(earlier(call(_, send, {n: N}))), K > 1: "{K} were sent"
        act call(_, look)
          deny together when message(M), earlier(call(_, open), message(M)): "in one message"
        finally deny left when opened(N): "{N} is open""#;
    let mut chance = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut pick = |count: u32| chance.next_u32() % count;
    let mut denials = Vec::new();
    for _ in 0..4 {
        let (partial, whole) = (Project::with(rules), Project::with(rules).and(&["--ban-after", "9999"]));
        let mut running = Vec::new();
        for id in 0..60 {
            let event = match pick(10) {
                0 => prompt(&pick(2).to_string()),
                1 => stop(),
                2..6 if !running.is_empty() => {
                    let response = if pick(5) == 0 { json!("Error") } else { json!({"ok": pick(4) > 0, "n": pick(2)}) };
                    result(&running.swap_remove(pick(running.len() as u32) as usize), response)
                }
                _ => call(
                    &id.to_string(),
                    ["open", "close", "send", "look", "other"][pick(5) as usize],
                    json!({"n": pick(2)}),
                ),
            };
            let denial = partial.denial(&event);
            assert_eq!(denial, whole.denial(&event), "{event}");
            if denial.is_none() && event["hook_event_name"] == "PreToolUse" {
                running.push(event);
            }
            denials.extend(denial);
        }
    }
    for rule in ["[shut]", "[unseen]", "[many]", "[together]", "[left]"] {
        assert!(denials.iter().any(|denial| denial.contains(rule)), "{rule} never fired: {denials:?}");
    }
}

#[test]
fn a_settings_file_that_is_only_found_adds_to_the_default_policy() {
    let project = Project { options: Vec::new(), ..Project::with(TWICE) };
    fs::write(project.folder.0.path().join("dialint.toml"), r#"policies = ["p.policy"]"#).unwrap();
    let pay = |id| call(id, "pay", json!({}));
    project.denies(&bash("git push -f"), "force-push").passes(&[pay("1"), pay("2")]).denies(&pay("3"), "enough");
}

#[test]
fn a_prompt_that_quotes_the_hook_starts_a_new_turn() {
    let edit = call("e", "Edit", json!({"file_path": "a.py"}));
    let project = Project::coding();
    project.passes(&[edit.clone(), result(&edit, json!("done"))]).denies(&stop(), "untested").passes(&[stop()]);
    project.passes(&[prompt("Why was it that dialint found the work unfinished?")]).denies(&stop(), "untested");
}

#[test]
fn every_call_of_a_denied_loop_stays_stopped() {
    let project = Project::coding().and(&["--deny", "repeated-call"]);
    let step = |number: usize| call(&number.to_string(), "Bash", json!({"command": (["up", "down"][number % 2])}));
    for number in 0..6 {
        project.passes(&[step(number), result(&step(number), json!("same"))]);
    }
    for number in 6..10 {
        project.denies(&step(number), "repeated-call");
    }
}
