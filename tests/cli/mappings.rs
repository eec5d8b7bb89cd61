//! Mappings and presets.

use serde_json::{Value, json as value};

use crate::support::{Folder, json, project, run};

const MOVES: &str = r#"{"model": "m1", "moves": [
{"who": "s", "ask": 40},
{"chat": "hi"},
{"who": "b", "ask": 45},
{"who": "s", "ask": {}}
]}"#;
const OFFER: &str = r#"{act: "propose", speaker: .who, content: .ask}"#;

/// The line, column and pointer of the first finding, and of its first related item.
fn places(program: &str, log: &str) -> Value {
    let finding = &json(&["--map", program], log).of_type("finding")[0];
    [finding, &finding["related"][0]].map(|at| value!([at["line"], at["column"], at["pointer"]])).into()
}

/// All that a filter gives for this input, as JSON.
fn outputs(filter: &str, input: &str) -> String {
    let program = format!(r#"error({{message: ([{filter}] | tojson), help: ""}})"#);
    json(&["--from", "json", "--map", &program], input).of_type("error")[0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn an_unchanged_content_keeps_its_place_however_it_travels() {
    for program in [
        format!(".moves[:3][] | select(.ask) | {OFFER}"),
        format!(".moves[:3] | map(select(.ask) | {OFFER})"),
        format!("[.moves[:3][] | select(.ask)] | sort_by(.ask) | .[] | {OFFER}"),
        format!("(0, 2) as $i | .moves[$i] | {OFFER}"),
        r#".moves[0, 2] | .act = "propose" | .speaker = .who | .content = (.ask | tonumber) | del(.ask)"#.to_owned(),
    ] {
        assert_eq!(places(&program, MOVES), value!([[4, 21, "/moves/2/ask"], [2, 21, "/moves/0/ask"]]), "{program}");
    }
}

#[test]
fn a_computed_content_points_at_what_it_was_made_from() {
    let offer = r#"{act: "propose", speaker: (.who + ""), content: "price(\(.ask))"}"#;
    for program in [
        format!(".moves[:3][] | select(.ask) | {offer}"),
        format!(".moves[:3] | map(select(.ask) | {offer})[]"),
        format!(
            "{{game: \"negotiation\"}} as $head | .moves[:3] | to_entries[].value | select(.ask) | $head + {offer}"
        ),
    ] {
        assert_eq!(places(&program, MOVES), value!([[4, 1, "/moves/2"], [2, 1, "/moves/0"]]), "{program}");
    }
}

#[test]
fn a_long_item_of_a_list_is_pointed_into_like_a_short_one() {
    for pad in [String::new(), "x".repeat(5000)] {
        let item = |who, ask| format!("{{\"pad\": \"{pad}\",\n\"move\": {{\"who\": \"{who}\", \"ask\": {ask}}}}}");
        let log = format!("[{},\n{}]", item("s", 40), item("b", 45));
        assert_eq!(
            places(&format!(".[].move | {OFFER}"), &log),
            value!([[4, 29, "/1/move/ask"], [2, 29, "/0/move/ask"]])
        );
        let late = format!(r#".[].move | {OFFER} | if .speaker == "s" then .act = "withdraw" | del(.content) end"#);
        assert_eq!(places(&format!("{late} | .game = \"negotiation\""), &log)[0], value!([4, 9, "/1/move"]));
    }
}

#[test]
fn json_in_a_string_is_pointed_into() {
    let log = "{\"body\": \"{\\\"who\\\": \\\"s\\\", \\\"ask\\\": 40}\"}\n{\"body\": \"{\\\"who\\\": \\\"b\\\", \\\"ask\\\": 45}\"}";
    assert_eq!(places(&format!(".body | fromjson | {OFFER}"), log), value!([[2, 37, "/body"], [1, 37, "/body"]]));
}

#[test]
fn a_list_is_streamed_only_where_the_program_takes_its_items_apart() {
    let cut_off = r#"[{"who": "s", "ask": 40}, {"who": "b", "ask": 45}, {"who"#;
    for start in [".[] | ", "def f: .; .[] | f | ", "# items\n(.[]? | .) | ", ".[] | . as $x | "] {
        assert_eq!(json(&["--map", &format!("{start}{OFFER}")], cut_off).faults(), ["2:overshoot"], "{start}");
    }
    let list = r#"[{"who": "s", "ask": 40}, {"who": "b", "ask": 45}]"#;
    assert_eq!(places(&format!(".[] | {OFFER}"), list)[0], value!([1, 47, "/1/ask"]));
    for (start, acts) in [
        (".[] as $x | select(length == 2) | $x | ", 2),
        ("(.[] | empty), .[1] | ", 1),
        (r#".[][if length == 2 then "who" else "no" end] | {who: ., ask: 40} | "#, 2),
    ] {
        let program = format!("{start}{OFFER} + {{to: \"x\"}}");
        let converted = run(&["convert", "--map", &program], list);
        assert_eq!(converted.out.lines().count(), acts, "{start}: {}", converted.err);
    }
}

#[test]
fn a_line_or_an_item_is_refused_whole_but_a_document_keeps_its_findings() {
    let program = format!(".moves[] | select(.ask) | .ask += 0 | {OFFER}");
    let document = json(&["--map", &program], MOVES);
    assert_eq!((document.faults(), &document.of_type("error")[0]["line"]), (vec!["2:overshoot".into()], &5.into()));
    let line = json(&["--from", "jsonl", "--map", &program], MOVES.replace('\n', ""));
    let item = json(&["--map", &format!(".[] | {program}")], format!("[{MOVES}]"));
    for refused in [line, item] {
        assert_eq!((refused.status, refused.faults()), (2, Vec::new()));
    }
}

#[test]
fn a_runaway_mapping_is_an_input_error_and_earlier_findings_stay() {
    let log = "{\"who\": \"s\", \"ask\": 40}\n{\"who\": \"b\", \"ask\": 45}\n{\"list\": [1]}\n";
    for (runaway, limit) in [
        ("def f: 1 + f; f", "recursed"),
        ("def f: try f catch f; f", "recursed"),
        ("def f(g): f(g); f(1)", "recursed"),
        ("path(def f: .next | f; f)", "recursed"),
        ("def f: .a |= f; f", "recursed"),
        ("last(range(infinite))", "steps"),
        (r#"last(range("b"; "a"; null))"#, "steps"),
        (&format!("{}empty", "(1, 2) | ".repeat(60)), "steps"),
        ("reduce range(99) as $x (0; [., .]) | [., .] | sort", "steps"),
        (r#""x" * 99999999999999"#, "256 MiB"),
        (r#""x" * 1000000 | [repeat(. + "y")]"#, "256 MiB"),
        (".list | path(def f: .[0:] | f; f)", "256 MiB"),
        ("until(false; [.])", "500 levels"),
        ("2 | until(false; . * .)", "1000 digits"),
    ] {
        let checked = json(&["--map", &format!("if .list then {runaway} else {OFFER} end")], log);
        assert_eq!(checked.says(2, &[limit]).faults(), ["2:overshoot"], "{runaway}");
        assert_eq!(checked.of_type("error")[0]["line"], 3, "{runaway}");
    }
}

#[test]
fn a_deep_or_long_program_does_not_overflow_the_stack() {
    let deep = format!("{}empty{}", "(".repeat(5000), ")".repeat(5000));
    let folder = Folder::new().with("deep.jq", deep).with("long.jq", ". | ".repeat(70_000)).with("a.json", "{}");
    folder.run(&["--map-file", "deep.jq", "a.json"]).says(0, &["1 record"]);
    for runaway in [
        format!("{}1{}", "[".repeat(30_000), "]".repeat(30_000)),
        format!("{{{}a}} | length", "a, ".repeat(30_000)),
        format!("if . then 1 {} end", "elif . then 1 ".repeat(10_000)).replace("if .", "if not"),
        format!("\"{}\"", r"\(1)".repeat(30_000)),
    ] {
        let refused = Folder::new().with("a.jq", runaway).with("a.json", "{}").run(&["--map-file", "a.jq", "a.json"]);
        refused.says(2, &["the mapping"]);
    }
    folder.run(&["--map-file", "long.jq", "a.json"]).says(2, &["limit of 256 KiB"]);
}

#[test]
fn long_work_that_ends_is_within_the_limits() {
    assert_eq!(outputs("0 | def f: if . < 20000 then . + 1 | f else . end; f", "{}"), "[20000]");
    assert_eq!(outputs("reduce range(600) as $x ({}; {before: ., $x} | del(.before))", "{}"), r#"[{"x":599}]"#);
    assert_eq!(outputs("reduce range(20000) as $x ([]; . + [$x]) | length", "{}"), "[20000]");
    let numbers = value!({"all": Vec::from_iter(0..10_000)}).to_string();
    assert_eq!(outputs("[range(.all | length) as $i | .all[$i]] | add", &numbers), "[49995000]");
}

#[test]
fn what_a_mapping_drops_is_counted_or_reported() {
    let log = "{\"who\": \"s\", \"ask\": 40}\n{\"chat\": 1}\n{\"chat\": 2}\n{\"who\": \"b\", \"ask\": 30}\n";
    let selected = format!("select(.ask) | {OFFER}");
    run(&["--map", &selected], log).says(0, &["2 acts", "2 records not selected"]);
    run(&["--map", &format!(".moves[:3][] | {selected}")], MOVES).says(1, &["1 record not selected"]);
    run(&["--map", &format!("if .ask then {OFFER} else null end")], log).says(0, &["gives null", "1 more place"]);
    run(&["--map", &format!("select(.ask) | {OFFER} + {{session: .sesion}}")], log).says(0, &["takes `session` from"]);
    run(&["--map", &format!("{selected} | .content /= 0")], log).says(2, &["Infinity as `content`"]);
    run(&["--map", &format!("{selected} + {{sesion: 1}}")], log).says(0, &["call it `session`"]);
    run(&["--map", "{remember: 1}"], log).says(2, &["to remember"]);
    run(&["--from", "csv", "--map", &format!(".ask |= tonumber | {OFFER}")], "who,ask\ns,\n").says(2, &["as a number"]);
}

#[test]
fn a_lookup_is_not_counted_as_left_out() {
    let log = r#"{"users": [{"id": 1, "name": "s"}, {"id": 2, "name": "b"}], "moves": [{"by": 1, "ask": 9}, {"by": 2, "ask": 5}]}"#;
    let program = r#".users as $users | .moves[] | .by as $by
        | {act: "propose", speaker: ($users[] | select(.id == $by).name), content: .ask}"#;
    assert!(!run(&["--map", program], log).says(0, &["2 acts"]).err.contains("left out"));
}

#[test]
fn a_mapping_knows_its_arguments_its_file_and_what_it_remembered() {
    let folder = Folder::new().with("a.jsonl", "{\"ask\": 40}\n{\"ask\": 30}\n");
    let program = r#"{remember: {turn: (($memory.turn // 0) + 1)}},
        {session: input_filename, act: "propose", speaker: [$first, "b"][$memory.turn // 0], content: .ask}"#;
    let converted = folder.run(&["convert", "--arg", "first", "ann", "--map", program, "a.jsonl"]);
    converted.says(0, &["session a.jsonl: propose(ann, b, 40)", "propose(b, ann, 30)"]);
}

#[test]
fn a_label_comes_from_the_output_or_else_from_the_input() {
    let labels = |arguments: &[&str], log: &str| {
        json(&[&["--label", "model", "--label", "who"], arguments].concat(), log).of_type("session")[0]["labels"]
            .clone()
    };
    let program = format!(".moves[0] | {OFFER} + {{to: \"b\"}}");
    assert_eq!(labels(&["--map", &program], MOVES), value!({"model": "m1", "who": "s"}));
    assert_eq!(labels(&["--map", &format!("{program} + {{model: 2}}")], MOVES), value!({"model": 2, "who": "s"}));
    let trace = "negotiator,offer,model\nseller,\"(9,)\",m3\nbuyer,\"(5,)\",m3\n";
    assert_eq!(labels(&["--from", "negmas"], trace), value!({"model": "m3"}));
}

#[test]
fn a_mistake_in_a_mapping_is_placed_and_explained() {
    for (program, parts) in [
        (".moves[] | {act: lenght}", ["--map:1:18", "`length`"]),
        ("{act: $kind}", ["--map:1:7", "--arg kind"]),
        ("[inputs]", ["no filter `inputs`", "$memory"]),
        ("sub(\"a\")", ["no filter `sub`", "arguments"]),
        ("{act: ", ["--map:1:7", "not valid jq"]),
        (".moves[] | .who", ["<stdin>:2:9", "no record"]),
        (".moves[] | .ask + \"x\"", ["<stdin>:2:1", "cannot calculate 40 + \"x\""]),
    ] {
        run(&["--map", program], MOVES).says(2, &parts);
    }
    run(&["--map", ".", "shoes.lc"], "").says(2, &["needs JSON or CSV"]);
}

#[test]
fn filters_mean_what_they_do_in_jq() {
    let input = r#"{"n": 1, "list": [3, 1.50, 2], "text": "a\u00e9,b", "in": {"x": null, "x": {"y": true}}}"#;
    for (filter, expected) in [
        (".list[-1], .list[9], .in.x.y, .no.such, .list[.n]", "[2,null,true,null,1.50]"),
        (
            r#".no // .n, (.n > 0 and .no), if .no then 1 elif .n then 2 end, "\(.n)\t\(.in)""#,
            r#"[1,false,2,"1\t{\"x\":{\"y\":true}}"]"#,
        ),
        (".n as $n | {$n, text, (.text): [.n + 1, null]}", r#"[{"n":1,"text":"aé,b","aé,b":[2,null]}]"#),
        ("def length: 7; {a: length}", r#"[{"a":7}]"#),
        (".list | sort, add, .[1:], index(2), contains([3]), . - [2]", "[[1.50,2,3],6.5,[1.50,2],2,true,[3,1.50]]"),
        (
            ".list | (.[1:] = [0]), del(.[0]), (.[0] += 1), group_by(. > 2)",
            "[[3,0],[1.50,2],[4,1.50,2],[[1.50,2],[3]]]",
        ),
        (r#".text | length, .[1:2], . / ",", index(","), . * 2"#, r#"[4,"é",["aé","b"],2,"aé,baé,b"]"#),
        (r#".text | test("A"; "i"), gsub("(?<c>\\w)"; .c + "."), match("b").offset"#, r#"[true,"a.é.,b.",3]"#),
        (r#""ba" | [match("(?:(a)|(b))+").captures[].offset]"#, "[[1,0]]"),
        (
            ".in * {x: {z: 1}}, (.in | [paths]), (null | .a.b = 1)",
            r#"[{"x":{"y":true,"z":1}},[["x"],["x","y"]],{"a":{"b":1}}]"#,
        ),
        (".list | del(.[0, 1]), del(.[-1, 0]), del(.[1:], .[9]), .[4 / 2]", "[[2],[1.50],[3],2]"),
        ("del(.n, .no.such) | keys_unsorted", r#"[["list","text","in"]]"#),
        (r#"([1, null, "a"], [] | join("-")), last(empty), 7 / 2"#, r#"["1--a","",null,3.5]"#),
        (r#"[{name: "a", Value: 1}, {key: 2, value: false}] | from_entries"#, r#"[{"a":1,"2":false}]"#),
        (r#""b" | [match("(a)?(b)").captures[].string], capture("(?<x>a)?b")"#, r#"[[null,"b"],{"x":null}]"#),
        ("[{}, [], \"\", 0, true, false, null] | sort", r#"[[null,false,true,0,"",[],{}]]"#),
        ("[range(40) | {id: .}] | INDEX(.id) | del(.[\"3\"]) | length, .[\"39\"].id", "[39,39]"),
        (r#"(.n | IN(1, 2)), ("007" | tonumber), ({"a b": [1, "C"]} | term)"#, r#"[true,7,"'a b'(1, 'C')"]"#),
    ] {
        assert_eq!(outputs(filter, input), expected, "{filter}");
    }
}

#[test]
fn a_preset_can_be_adapted() {
    let trace = std::fs::read(project("tests/faults/presets/gw-lowercase.json")).unwrap();
    let own = run(&["explain", "--mapping", "geniusweb"], "").out;
    let folder =
        Folder::new().with("trace.json", trace).with("summary.json", r#"{"result": "deal"}"#).with("own.jq", own);
    let checked = folder.json(&["--from", "geniusweb", "."]);
    assert_eq!(checked.of_type("session")[0]["end"], "success");
    assert_eq!(checked, folder.json(&["--map-file", "own.jq", "."]));
}

#[test]
fn negotiation_arena_labels_the_models_and_points_at_the_price() {
    let turn = |turn, price| value!({"turn": turn, "player_public_info_dict": {"player answer": "PROPOSAL", "newly proposed trade": {"ZUP": price}}});
    let state = value!({"players": [{"model": "a"}, {"model": "b"}], "game_state": [{}, turn(0, 40), turn(1, 50)]});
    let folder = Folder::new().with("1/game_state.json", state.to_string()).with("1/other.json", "[");
    let checked = folder.json(&["--from", "negotiation-arena", "--label", "buyer_model", "."]);
    let pointer = "/game_state/2/player_public_info_dict/newly proposed trade/ZUP";
    assert_eq!(checked.of_type("finding")[0]["pointer"], pointer);
    assert_eq!(checked.of_type("session")[0]["labels"], value!({"buyer_model": "b"}));
}

const TURNS: &str = r#"{"runs": [{"name": "a", "turns": [
{"said": "Count the newts."},
{"tool": "count", "with": {"pond": "north", "id": "P7731204"}, "got": "3"},
{"text": "{\"id\": \"P9912877\"}", "got": "4"}
]}]}"#;

#[test]
fn a_finding_in_mapped_messages_points_into_the_input() {
    let program = r#".runs[] | {session_id: .name, messages: [.turns[]
        | if .said then {role: "user", content: .said}
          else {role: "assistant", tool_calls: [{name: (.tool // "find"), arguments: ARGUMENTS}]},
               {role: "tool", content: .got} end]}"#;
    let found = |arguments: &str| -> Value {
        let findings = json(&["--map", &program.replace("ARGUMENTS", arguments)], TURNS).of_type("finding");
        findings.iter().map(|at| value!([at["line"], at["column"], at["pointer"]])).collect()
    };
    assert_eq!(
        found("(.with // .text)"),
        value!([[3, 51, "/runs/0/turns/1/with/id"], [4, 20, "/runs/0/turns/2/text"]])
    );
    // A value that the mapping computed is not in the input, so its turn stands for it.
    let computed = r#"{id: "Q\(.got)551937"}"#;
    assert_eq!(found(computed), value!([[3, 1, "/runs/0/turns/1"], [4, 1, "/runs/0/turns/2"]]));
    let shown = run(&["--map", &program.replace("ARGUMENTS", computed)], TURNS).out;
    let excerpts: Vec<_> = shown.lines().filter(|line| line.starts_with(['2', '3', '4'])).collect();
    assert!(!excerpts.is_empty() && excerpts.iter().all(|line| !line.contains("551937")), "{shown}");
}

#[test]
fn a_mapping_may_give_single_messages_or_lists_of_sessions() {
    let log = r#"{"runs": [{"log": [{"role": "user", "content": "a"}]}, {"log": [{"role": "user", "content": "b"}]}]}"#;
    for (program, sessions) in
        [(".runs[].log[]", 1), (".runs[].log", 2), ("[.runs[].log]", 2), (".runs | map({messages: .log})", 2)]
    {
        assert_eq!(json(&["--map", program], log).of_type("session").len(), sessions, "{program}");
    }
}

#[test]
fn the_messages_in_a_cell_are_placed_at_their_row() {
    let table = "run,log\n1,\"[{\"\"role\"\": \"\"tool\"\", \"\"tool_call_id\"\": \"\"c\"\", \"\"content\"\": 1}]\"\n";
    let finding = &json(&["--from", "csv", "--map", ".log | fromjson"], table).of_type("finding")[0];
    assert_eq!((&finding["rule"], &finding["line"]), (&"orphan-result".into(), &2.into()));
}

#[test]
fn a_line_of_several_values_is_blocked_whole() {
    let log = "{\"who\": \"s\", \"ask\": 40}\n{\"who\": \"b\", \"ask\": 30} {\"who\": \"s\", \"ask\": 45}\n";
    let flags = ["--lines", "--buyer", "b", "--seller", "s", "--map", OFFER];
    assert_eq!(run(&[&["filter"], &flags[..]].concat(), log).out, "{\"who\": \"s\", \"ask\": 40}\n");
    assert_eq!(json(&[&["mediate"], &flags[..]].concat(), log).records().len(), 2);
}

#[test]
fn a_frameworks_messages_are_judged_one_by_one_on_a_pipe() {
    let tools = project("tests/faults/formats/tools.json");
    for name in [
        "pydantic-ai",
        "autogen",
        "agent-framework",
        "semantic-kernel",
        "agent-framework-dotnet",
        "semantic-kernel-dotnet",
        "haystack",
        "llamaindex",
        "vercel-ui",
    ] {
        let log = std::fs::read_to_string(project(&format!("tests/faults/formats/{name}.jsonl"))).unwrap();
        let passed = run(&["filter", "--lines", "--tools", tools.to_str().unwrap()], &log).out;
        let before_the_bad_call: Vec<_> = log.lines().take_while(|line| !line.contains("lake")).collect();
        assert_eq!(passed.lines().collect::<Vec<_>>(), before_the_bad_call, "{name}");
    }
}

#[test]
fn the_library_tries_a_frameworks_message_without_effect() {
    let log = std::fs::read_to_string(project("tests/faults/formats/pydantic-ai.jsonl")).unwrap();
    let [prompt, call, result, ..] = log.lines().collect::<Vec<_>>()[..] else { panic!("too few lines") };
    let mut monitor = dialint::Monitor::new(dialint::Options::default());
    assert!(monitor.try_message(prompt).unwrap().stands());
    assert!(monitor.play_message(prompt).unwrap().stands());
    assert!(monitor.try_message(call).unwrap().stands());
    assert!(!monitor.try_message(result).unwrap().stands());
    assert!(monitor.play_message(call).unwrap().stands());
    assert!(monitor.play_message(result).unwrap().stands());
}

#[test]
fn a_shipped_mapping_of_sessions_can_be_adapted() {
    let own = run(&["explain", "--mapping", "pi"], "").out;
    let log = std::fs::read(project("tests/faults/formats/pi-bad.jsonl")).unwrap();
    let folder = Folder::new().with("own.jq", own).with("log.jsonl", log);
    let adapted = folder.json(&["--from", "pi", "--map-file", "own.jq", "log.jsonl"]);
    assert_eq!((adapted.status, &adapted), (1, &folder.json(&["log.jsonl"])));
}
