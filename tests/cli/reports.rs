//! The output formats: for people, for programs and for CI services.

use serde_json::{Value, json};

use crate::support::{Folder, SHOES, json, run};

const ODD_NAME: &str = "a b,c:%.lc";

fn odd() -> Folder {
    let transcript = "session '<&\"\\n::error::\\u{1b}[2J'\nquestion(ann, bob, p('{0}'))\ninform(bob, ann, p(['100%']))\nsession ok: propose(s, b, 4)\n";
    Folder::new().with(ODD_NAME, transcript).with("bad.lc", "propose(")
}

fn document(folder: &Folder, format: &str) -> Value {
    serde_json::from_str(&folder.run(&["--format", format, "."]).out).unwrap()
}

#[test]
fn json_has_the_promised_fields() {
    let expected = r#"{"type":"finding","level":"error","rule":"no-concession","file":"<stdin>","line":1,"column":85,"session":null,"game":"negotiation","act":4,"agent":"b","message":"buyer b lowered its offer from 30 to 20","help":"b may offer more than 30, up to 35, or accept 35","related":[{"act":2,"file":"<stdin>","line":1,"column":37,"message":"b's standing offer"}]}
{"type":"session","file":"<stdin>","session":null,"game":"negotiation","acts":4,"verdict":"incoherent","end":"open","labels":{},"errors":{"no-concession":1},"warnings":{}}
"#;
    assert_eq!(json(&[], SHOES).out, expected);
}

#[test]
fn a_terminal_gets_no_escape_code_from_a_transcript() {
    let hostile = "given buyer('\x1b[2J')\npropose(s, '\x1b[2J', 4); propose('\x1b[2J', s, 5) % \x07\n";
    for arguments in
        [&["--statistics"][..], &["--format", "short"], &[], &["trace"], &["next"], &["mediate"], &["--ban-after", "1"]]
    {
        let shown = run(arguments, hostile);
        assert!(shown.out.contains("[2J") && !(shown.out + &shown.err).contains(['\x1b', '\x07']), "{arguments:?}");
    }
}

#[test]
fn a_github_annotation_is_one_escaped_line() {
    let out = odd().run(&["--format", "github", "."]).out;
    let lines: Vec<&str> = out.lines().collect();
    assert!(lines[0].starts_with("::error file=a b%2Cc%3A%25.lc,line=3,endLine=3,col=18,endColumn=28,title=dialint (irrelevant)::bob says p(['100%25'])"), "{out}");
    assert!(lines[0].contains("%0Ahelp: ") && lines[1].starts_with("::error file=bad.lc,line=1") && lines.len() == 2);
}

#[test]
fn sarif_has_rule_help_related_locations_and_escaped_text() {
    let run = &document(&odd(), "sarif")["runs"][0];
    let result = &run["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b%2Cc%3A%25.lc");
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("bob says p(\\['100%'\\]), which does not answer p('{{0}}')")
    );
    assert!(run["tool"]["driver"]["rules"][0]["help"]["text"].as_str().unwrap().contains("This breaks it"));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(
        document(&Folder::new().with("a.lc", "propose(s, b, 4)"), "sarif")["runs"][0]["results"],
        Value::Array(Vec::new())
    );
}

#[test]
fn junit_is_well_formed_with_a_case_for_each_session() {
    let script = "dialint --format junit . | python3 -c 'import sys, xml.etree.ElementTree as x; r = x.parse(sys.stdin).getroot(); \
        print(r.attrib, [(c.get(\"name\")[:3], [e.tag for e in c]) for c in r.iter(\"testcase\")])'";
    let expected = "{'name': 'dialint', 'tests': '3', 'skipped': '0', 'failures': '1', 'errors': '1'} [('<&\"', ['failure']), ('ok', []), ('inp', ['error'])]\n";
    assert_eq!(odd().shell(script).out, expected);
}

#[test]
fn a_gitlab_fingerprint_survives_a_moved_line_and_tells_twins_apart() {
    let fingerprints = |text: String| {
        let issues = document(&Folder::new().with("a.lc", text), "gitlab");
        issues
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["fingerprint"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let twins = fingerprints(format!("{SHOES}end\n{SHOES}"));
    assert_ne!(twins[0], twins[1]);
    assert_eq!(twins, fingerprints(format!("% a title\n\n{SHOES}end\n\n{SHOES}")));
    assert_eq!(fingerprints("propose(s, b, 4)".into()), [""; 0]);
}

#[test]
fn statistics_count_by_rule_agent_and_ending() {
    let counted =
        json(&["--statistics", "shoes-bad.lc", "shoes-bad.lc", "chores.lc"], "").of_type("statistics").remove(0);
    assert_eq!(
        [&counted["rules"]["no-concession"]["errors"], &counted["agents"]["b"]["errors"], &counted["endings"]["open"]],
        [2, 2, 2]
    );
    assert_eq!(counted["verdicts"]["coherent"], 1);
}

/// Records on one line, with padding before the one at fault and inside it.
fn one_line(padding: &str) -> String {
    let offer = |speaker, to, price| {
        format!(
            r#"{{"act":"propose","speaker":"{speaker}","to":"{to}","log":"caf\u00e9 {padding}","content":{price}}}"#
        )
    };
    format!("[{}]", [offer("s", "b", 40), offer("b", "s", 30), offer("s", "b", 35), offer("b", "s", 20)].join(","))
}

/// What stands above the first `^^^`.
fn underlined(report: &str) -> String {
    let lines: Vec<&str> = report.lines().collect();
    let below = lines.iter().position(|line| line.contains('^')).unwrap();
    lines[below - 1].chars().zip(lines[below].chars()).filter(|&(_, mark)| mark == '^').map(|(c, _)| c).collect()
}

#[test]
fn a_record_in_a_long_line_is_shown_decoded_and_cut_with_its_pointer() {
    let log = one_line(&"x".repeat(100_000));
    let shown = run(&[], &log);
    shown.says(1, &[r#""log": "café xx"#, "= note: at /3/content", "(act 2), at /1/content"]);
    shown.says(1, &[&format!("<stdin>:1:{}\n", log.len() - 3)]);
    assert_eq!(underlined(&shown.out), "20");
    assert!(shown.out.lines().all(|line| line.chars().count() < 140), "{}", shown.out);
}

#[test]
fn a_short_record_on_its_own_line_is_shown_as_written() {
    let record = r#"{"act":"accept","speaker":"b","to":"s","content":3,"game":"negotiation"}"#;
    let shown = run(&[], record);
    assert!(shown.out.contains(&format!("1 | {record}\n")) && !shown.out.contains("note"), "{}", shown.out);
}

#[test]
fn sarif_tells_the_findings_of_one_line_apart_for_github() {
    let folder = Folder::new().with("a.json", one_line("").replace("35", "45"));
    let report: Value = serde_json::from_str(&folder.run(&["--all", "--format", "sarif", "a.json"]).out).unwrap();
    let [first, second] = [0, 1].map(|index| &report["runs"][0]["results"][index]);
    let hash = |result: &Value| result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().to_owned();
    assert_ne!(hash(first), hash(second));
    assert_eq!(first["locations"][0]["logicalLocations"][0]["fullyQualifiedName"], "/2/content");
}

#[test]
fn ci_formats_give_paths_from_the_root_of_the_repository() {
    let folder = Folder::new().with("repo/.git/HEAD", "").with("repo/logs/a.lc", SHOES).with("repo/ci/job", "");
    let reference = folder.shell("cd repo && dialint --format gitlab logs").out;
    assert!(reference.contains(r#""path":"logs/a.lc""#), "{reference}");
    for script in [
        "cd repo/logs && dialint --format gitlab a.lc",
        "cd repo/ci && dialint --format gitlab ../logs/./a.lc",
        "dialint --format gitlab \"$PWD/repo/logs\"",
        "rm -r repo/.git && cd repo/logs && CI_PROJECT_DIR=\"$PWD/..\" dialint --format gitlab .",
    ] {
        assert_eq!(folder.shell(script).out, reference, "{script}");
    }
    let from_below =
        |format| folder.shell(&format!("mkdir -p repo/.git; cd repo/logs; dialint --format {format} a.lc"));
    from_below("github").says(1, &["file=logs/a.lc,"]);
    from_below("sarif").says(1, &[r#""uri":"logs/a.lc""#]);
    from_below("junit").says(1, &[r#"file="logs/a.lc""#]);
}

#[test]
fn json_escapes_all_that_a_terminal_would_obey() {
    let odd = ['\u{7f}', '\u{9b}', '\u{2028}', '\u{202e}', '\u{2066}', '\u{200f}', '\u{61c}'];
    let name = format!("é{}!", String::from_iter(odd));
    let transcript = format!("session '{name}'\nlabel {{note: \"{name}\"}}\n{SHOES}");
    for command in ["--format json", "--format sarif", "trace --format json", "--statistics --by note --format json"] {
        let out = run(&command.split(' ').collect::<Vec<_>>(), &transcript).out;
        assert!(out.contains("é\\u007f\\u009b\\u2028") && !out.contains(odd), "{command}: {out}");
    }
    assert_eq!(json(&[], &transcript).of_type("session")[0]["labels"]["note"], name);
}

#[test]
fn every_format_shows_a_finding_about_no_session() {
    let transcript = "propose(s, b, 4)\nunchecked \"a part is lost\"\n";
    for format in ["human", "short", "json", "github", "sarif", "junit", "gitlab"] {
        assert!(run(&["--format", format], transcript).out.contains("a part is lost"), "{format}");
    }
    for format in ["json", "html"] {
        assert_eq!(run(&["trace", "--format", format], transcript).out.matches("a part is lost").count(), 1);
    }
    let junit = run(&["--format", "junit", "--deny", "unchecked"], transcript);
    junit.says(1, &[r#"tests="2" skipped="0" failures="1""#, r#"<testcase name="input""#]);
}

#[test]
fn a_diagram_stays_within_mermaids_limit_and_says_what_it_leaves_out() {
    let diagram = |transcript: String| {
        let shown = run(&["trace", "--format", "mermaid"], transcript);
        assert!(shown.out.encode_utf16().count() <= 50_000);
        shown
    };
    let many = diagram((0..1000).map(|n| format!("session n{n}\n{SHOES}")).collect());
    let left_out = 1000 - many.out.matches("still open after").count();
    many.says(1, &[&format!("the rest of {left_out} sessions ({left_out} not coherent)")]);
    let haggling = (1..2000).map(|n| format!("propose(s, b, {}); propose(b, s, {n})\n", 9000 - n));
    diagram(haggling.chain(["propose(s, b, 9999)".to_owned()]).collect())
        .says(1, &["3959 acts left out", "3999. propose 9999", "(no-concession)", "still open after 3999 acts"]);
}

/// A request on one line, in which the call of `book` has these arguments, and two tools are declared.
fn request(arguments: &Value) -> String {
    let tool = |name| json!({"name": name, "parameters": {"properties": {"seats": {"items": {"type": "integer"}}}}});
    let call = json!({"id": "c1", "function": {"name": "book", "arguments": arguments.to_string()}});
    let messages = json!([
        {"role": "user", "content": format!("<b>Hello</b>\n{}the end", "and so on ".repeat(50))},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "done"},
        {"role": "assistant", "content": "Booked."},
    ]);
    json!({"tools": [tool("book"), tool("cancel")], "messages": messages}).to_string()
}

#[test]
fn an_argument_deep_in_a_string_is_shown_with_its_call() {
    let mut seats = vec![json!(1); 5000];
    seats[4000] = json!("窓\u{1b}");
    let shown = run(&[], request(&json!({"note": "é".repeat(5000), "seats": seats})));
    shown.says(1, &[r#"{"name": "book", "arguments": '{"note": "éé"#, r#"1, …, "窓\u{1b}", …]}'}"#]);
    shown.says(1, &[" ^^^^^^^^^^", "= note: at /messages/1/tool_calls/0/function/arguments"]);
    assert!(shown.out.len() < 1000 && !shown.out.contains("^^^^^^^^^^^"), "{}", shown.out);
}

#[test]
fn a_replay_of_tool_use_has_three_parties_and_cuts_or_folds_long_texts() {
    let log = request(&json!({"note": "x".repeat(500)}));
    let replay = |format| run(&["trace", "--format", format], &log);
    replay("human").says(0, &["xxx…) id c1"]);
    replay("mermaid")
        .says(0, &["p2 as tools", "declare 2 tools", "p1->>p2: 4. call book", "p2->>p1: 5.", "p1->>p0: 6."]);
    replay("html").says(
        0,
        &["<b>user</b><b>model</b><b>tools</b>", "<details><summary><span>&lt;b&gt;Hello", "the end</div></details>"],
    );
}

#[test]
fn a_replay_shows_a_finding_that_comes_when_the_session_ends() {
    let log = r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"}
{"jsonrpc": "2.0", "id": 2, "method": "ping"}
{"jsonrpc": "2.0", "id": 2, "result": {}}"#;
    for format in ["human", "json", "mermaid", "html"] {
        assert!(run(&["trace", "--format", format], log).out.contains("unanswered-request"), "{format}");
    }
}

#[test]
fn several_fields_of_one_statement_show_it_once() {
    let policy = "policy order\nact result(book, _, _)\n  \
        deny backwards when request(call(_, _, {from: A, to: B})), A > B: \"from {A} to {B}\"\n";
    let note = "x".repeat(200);
    let log = request(&json!({"from": 9, "a": note, "b": note, "c": note, "d": note, "to": 4}));
    let shown = Folder::new().with("a.policy", policy).with("a.json", log).run(&[
        "--allow",
        "unknown-argument",
        "--policy",
        "a.policy",
        "a.json",
    ]);
    shown.says(1, &["1 | … \"to\": 4 …\n  |         - "]);
    assert_eq!(shown.out.matches(r#""name": "book""#).count(), 1, "{}", shown.out);
}

const PASSWORD: &str = "hunter2-\"größe\"";
const WEAK: &str = "policy strong\nact call(_, login, {password: P})\n  deny weak: \"{P} is a weak one\"\n";

/// A run in which the user gives a password, and the model passes it on in JSON inside a string.
fn login() -> Folder {
    let arguments = json!({"password": PASSWORD, "user": "ann"}).to_string();
    let messages = json!([
        {"role": "user", "content": format!("Log in as ann, with {PASSWORD}.")},
        {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "login", "arguments": arguments}}]},
    ]);
    let log = json!({"max_tokens": 777, "api_key": "0123456789", "note": "sk-test-abcdefghijkl", "messages": messages});
    Folder::new().with("a.json", log.to_string()).with("a.policy", WEAK)
}

#[test]
fn no_report_shows_a_secret() {
    let folder = login();
    let checks =
        ["human", "short", "json", "github", "sarif", "junit", "gitlab", "csv"].map(|name| format!("--format {name}"));
    let others = [
        "trace --format html",
        "trace --format mermaid",
        "mediate",
        "mediate --format json",
        "--statistics --by api_key",
    ];
    for command in checks.iter().map(String::as_str).chain(others) {
        let shown = folder.shell(&format!("dialint {command} --policy a.policy a.json 2>&1"));
        shown.says(1, &["weak"]);
        assert!(
            ["hunter2", "0123456789", "abcdefghijkl"].iter().all(|it| !shown.out.contains(it)),
            "{command}: {}",
            shown.out
        );
    }
    folder.json(&["a.json"]).says(0, &[r#""max_tokens":777"#, r#""api_key":"***""#]);
    folder.run(&["--show-secrets", "--policy", "a.policy", "a.json"]).says(1, &["hunter2"]);
}

#[test]
fn data_that_is_passed_on_keeps_its_secrets() {
    for command in ["convert", "filter"] {
        assert_eq!(login().run(&[command, "a.json"]).out.matches("hunter2").count(), 2, "{command}");
    }
}

#[test]
fn a_secret_in_the_notation_is_masked_and_the_underline_stays_aligned() {
    let transcript = "question(a, b, login({credentials: {word: \"größe-1\"}}, R)); inform(b, a, rain)";
    assert_eq!(underlined(&run(&[], transcript).out.replace("---", "   ").replacen("\n  |  ", "", 1)), "rain");
    for command in
        [&[][..], &["trace"], &["trace", "--format", "json"], &["next"], &["next", "--try", "inform(b, a, sun)"]]
    {
        let shown = run(command, transcript).out;
        assert!(shown.contains("***") && !shown.contains("größe"), "{command:?}: {shown}");
    }
}

#[test]
fn an_input_error_shows_no_secret() {
    for format in ["human", "json"] {
        let shown = run(&["--format", format], r#"{"api_key": "hunter2-hunter2", "messages": [{"role": "user",, }]}"#);
        assert!(shown.status == 2 && !(shown.out + &shown.err).contains("hunter2"), "{format}");
    }
}

#[test]
fn a_syntax_error_shows_no_secret_whose_key_is_on_an_earlier_line() {
    for (member, line) in [
        ("\"password\":\n \"hunter2\" 1", 3),
        ("\"api_keys\": [\n \"first\",\n \"hunter2\" 1]", 4),
        ("\"credentials\": {\r\n \"word\": \"hunter2\" 1}", 3),
    ] {
        let shown = run(&["--from", "json"], format!("{{\"messages\": [],\n{member}}}\n")).err;
        assert!(shown.contains(&format!("<stdin>:{line}:")) && shown.contains("\"*******\" 1"), "{shown}");
    }
}

#[test]
fn what_was_not_judged_shows_in_every_format() {
    let undecided = "say(user, agent, hi)\ngap(system, agent, \"a call is in no known shape\")\n";
    let folder = Folder::new()
        .with("good/a.lc", "propose(s, b, 4)")
        .with("good/odd.json", r#"{"run": {"turns": [{"who": "bot", "tool_calls": [{"fn": "f"}]}]}}"#)
        .with("gap.lc", undecided);
    let signs = [
        ("human", "undecided"),
        ("short", "(undecided)"),
        ("json", r#""undecided":true"#),
        ("github", "::error "),
        ("sarif", r#""level":"error""#),
        ("junit", "<error "),
        ("gitlab", r#""severity":"major""#),
        ("csv", ",undecided,"),
    ];
    for (format, sign) in signs {
        let gap = folder.run(&["--format", format, "gap.lc"]);
        assert!(gap.status == 3 && gap.out.contains(sign), "{format}: {gap:?}");
        let unread = folder.run(&["--format", format, "good"]);
        let report = if ["human", "short"].contains(&format) { &unread.err } else { &unread.out };
        assert!(unread.status == 2 && report.contains("odd.json"), "{format}: {unread:?}");
    }
    folder.run(&["--allow", "unchecked", "gap.lc"]).says(0, &[]);
}

#[test]
fn a_tool_log_counts_its_calls_and_is_never_called_a_success() {
    let log = request(&json!({}));
    run(&[], &log).says(0, &["1 call: 1 coherent"]);
    assert_eq!(json(&[], &log).of_type("session")[0]["calls"], 1);
    for command in ["check", "--statistics", "--statistics --by game", "next", "trace", "trace --format html"] {
        let shown = run(&command.split(' ').collect::<Vec<_>>(), &log);
        assert!(shown.status == 0 && !(shown.out + &shown.err).contains("success"), "{command}");
    }
}

#[test]
fn a_page_marks_a_failed_result_and_lists_each_sessions_file_and_labels() {
    let log = "label {model: small}\ncall(agent, pay, {}) id c1\nrunning(pay, agent, wait) re c1\n\
        error(pay, agent, declined) re c1\ngap(system, agent, lost)\n";
    let folder = Folder::new().with("runs/a.lc", log);
    let page = folder.run(&["trace", "--format", "html", "runs"]);
    page.says(3, &["pay is still running", "not read", "<small>runs/a.lc<br>model: small</small>"]);
    assert_eq!(page.out.matches("class='step failed'").count(), 1);
    folder.run(&["trace", "--format", "mermaid", "runs"]).says(3, &["p2-->>p1: 3. error of pay", "p1-xp1: 4."]);
}

/// One line of a log of runs. In a faulty run, the model goes on without the result of its call.
fn task(id: u32, tool: &str, is_faulty: bool) -> String {
    let mut messages =
        vec![json!({"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": tool, "arguments": "{}"}}]})];
    if !is_faulty {
        messages.push(json!({"role": "tool", "tool_call_id": "c1", "content": "ok"}));
    }
    messages.push(json!({"role": "assistant", "content": "Done."}));
    format!("{}\n", json!({"task": id, "messages": messages}))
}

/// A folder in which `old.json` is the report on `before`, and `runs` now holds `after`.
fn with_baseline(before: &str, after: &str) -> Folder {
    let folder = Folder::new().with("runs", before);
    let report = folder.json(&["--no-baseline", "./runs"]).out;
    folder.with("old.json", report).with("runs", after)
}

#[test]
fn a_baseline_knows_a_finding_that_has_moved_but_not_its_twin() {
    let compare = |after: &[String]| {
        with_baseline(&[task(1, "f", true), task(2, "f", false)].concat(), &after.concat()).json(&[
            "--baseline",
            "old.json",
            "runs",
        ])
    };
    compare(&[task(0, "f", false), task(2, "f", false), task(1, "f", true)])
        .says(0, &["0 new findings, 1 known, 0 gone"]);
    let twice = compare(&[task(1, "f", true), task(1, "f", true)]);
    assert_eq!(twice.says(1, &["1 new finding, 1 known, 0 gone"]).of_type("finding").len(), 1);
    compare(&[task(1, "f", false), task(2, "f", true)]).says(1, &[r#"{"type":"baseline","new":1,"known":0,"gone":1}"#]);
}

#[test]
fn an_old_finding_hides_no_later_one() {
    let later = format!("session a\n{SHOES}propose(b, s, price(10))\n");
    let compared = with_baseline(&format!("session a\n{SHOES}"), &later).json(&["--baseline", "old.json", "runs"]);
    assert_eq!(compared.faults(), ["a/5:no-concession"]);
}

#[test]
fn every_format_shows_only_the_new_findings() {
    let old = task(1, "older", true);
    let folder = with_baseline(&old, &[&*old, &task(2, "newer", true)].concat());
    for format in ["human", "short", "json", "github", "sarif", "junit", "gitlab"] {
        let shown = folder.run(&["--baseline", "old.json", "--format", format, "runs"]);
        assert!(shown.status == 1 && shown.out.contains("newer") && !shown.out.contains("older"), "{format}");
    }
    folder
        .run(&["--baseline", "old.json", "--format", "csv", "runs"])
        .says(1, &["warnings,new,task", "1,0,0,1,1\n", "1,0,1,2,1\n"]);
}

#[test]
fn two_runs_are_paired_by_a_label() {
    let before = [task(1, "f", true), task(2, "f", false), task(3, "f", true), task(4, "f", true)].concat();
    let after = [task(3, "g", true), task(2, "g", true), task(1, "g", false), task(5, "g", false)].concat();
    let folder =
        with_baseline(&before, "").with("other", after).with("dialint.toml", "baseline = 'old.json'\nby = 'task'");
    let compared = folder.json(&["other"]);
    compared.says(1, &["worse, by task: 2\n", "better, by task: 1\n"]);
    let expected = json!({"type": "baseline", "new": 1, "known": 1, "gone": 1, "by": "task", "worse": ["2"],
        "better": ["1"], "added": ["5"], "missing": ["4"]});
    assert_eq!(compared.of_type("baseline"), [expected]);
    assert_eq!(folder.json(&["--no-baseline", "other"]).faults().len(), 2);
}

#[test]
fn a_session_that_has_newly_become_undecided_is_worse() {
    let runs = |undecided: u32| {
        let role = |id| if id == undecided { "unreadable" } else { "user" };
        [1, 2].map(|id| format!("{}\n", json!({"task": id, "messages": [{"role": role(id), "content": "?"}]}))).concat()
    };
    let old = Folder::new().with("runs.jsonl", runs(1)).run(&["--no-baseline", "--format", "json", "runs.jsonl"]).out;
    let compare = |undecided| {
        let folder = Folder::new().with("runs.jsonl", runs(undecided)).with("old", &old);
        folder.run(&["--baseline", "old", "--by", "task", "runs.jsonl"])
    };
    compare(1).says(0, &["0 new findings"]);
    compare(2).says(3, &["worse, by task: 2", "better, by task: 1"]);
}

#[test]
fn a_file_that_is_no_baseline_is_refused() {
    let log = task(1, "f", true);
    let folder = with_baseline(&log, &log);
    folder.run(&["--baseline", "runs", "runs"]).says(2, &["runs:1:1", "no line of a report"]);
    folder.run(&["--baseline", "gone.json", "runs"]).says(2, &["gone.json: cannot open"]);
    folder.run(&["--baseline", "old.json", "--by", "tusk", "runs"]).says(2, &["has the label `tusk`"]);
    folder
        .shell("dialint --baseline old.json --format json runs > new.json; dialint --baseline new.json runs")
        .says(2, &["lacks the known findings"]);
}

#[test]
fn an_excerpt_of_a_table_masks_the_cells_of_a_secret_column() {
    let table = "speaker;to;act;content;note;api_key\ns;b;propose;40;\"a;b\";hunter2\ns;b;propose;45;plain;hunter3\n";
    let report = run(&["--from", "csv"], table);
    assert!(!report.says(1, &["s;b;propose;45;plain;*******"]).out.contains("hunter"), "{}", report.out);
}

#[test]
fn a_secret_column_is_masked_in_a_row_with_a_stray_quote_or_separator() {
    for (row, status) in [("5\" disk;hunter3;x", 1), ("one;two;hunter3;x", 2), ("plain;hunter3;\"open", 2)] {
        let table = format!("speaker;to;act;content;note;api_key;more\ns;b;propose;40;;;\ns;b;propose;45;{row}\n");
        let report = run(&["--from", "csv"], table);
        let shown = report.out + &report.err;
        assert!(report.status == status && shown.contains(";*******;") && !shown.contains("hunter"), "{shown}");
    }
}

#[test]
fn a_secret_column_is_masked_in_a_row_that_cannot_be_split_or_read() {
    let many: String = (0..1000).map(|number| format!("b,s,propose,30,,hunter{number}\n")).collect();
    let too_many = many.repeat(50);
    let rows: [(&[&[u8]], &str); 9] = [
        (&[b"45,\"oops,hunterA\n"], "never closed"),
        (&[b"45,\"oops, and more,hunterA\n", many.as_bytes()], "never closed"),
        (&[b"45,\"oops,hunterA\n", too_many.as_bytes()], "over the limit"),
        (&[b"45,\"oops,hunterA\nb,s,propose,30,\"x\",hunterB\n"], "never closed"),
        (&[b"45,\"oops,hunterA\n", many.as_bytes(), b"b,s,propose,30,5\",hunterB\n"], "look like rows"),
        (&[b"\"45,,hunterA\nb,s,propose,30,,hunterB\nb,s,propose,30\",,hunterC\n"], "is not a content"),
        (&[b"45,\"oops,hunterA\n", many.as_bytes(), b"b,s,propose,30,x\",hunterC,extra\n"], "more cells"),
        (&[b"\"45,,hunterA,\"x,y\"\n"], "error"),
        (&[b"\xff,,hunterA\n"], "not UTF-8"),
    ];
    for (row, reason) in rows {
        let start = b"speaker,to,act,content,note,password\ns,b,propose,40,,\ns,b,propose,";
        let report = run(&["--from", "csv", "--all"], [start, &row.concat()[..]].concat());
        let shown = report.out + &report.err;
        assert!(shown.contains(reason) && !shown.contains("hunter"), "{shown}");
    }
}

#[test]
fn a_baseline_serves_from_another_folder_of_its_project() {
    let project = Folder::new().with("logs/a.lc", "propose(s, b, 4); propose(s, b, 5)");
    let script = "dialint --no-baseline --format json logs > old.jsonl; cd logs; dialint --baseline ../old.jsonl .";
    project.shell(script).says(0, &["0 new findings, 1 known, 0 gone"]);
}
