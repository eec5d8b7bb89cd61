//! `dialint fix`, and `dialint filter` on the logs of tools.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::{BINARY, Folder, gzip, run};

const UNKNOWN: &str = "its outcome is unknown";

/// A history in no particular shape. Each text is unique, so that a test can count it in the output.
#[derive(Clone, Debug)]
enum Message {
    User(String),
    System,
    Model { text: String, calls: Vec<String>, has_empty_block: bool },
    Results { results: Vec<(String, String)>, text: Option<String> },
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Shape {
    Chat,
    Responses,
    Anthropic,
    Bedrock,
    Gemini,
    GeminiWithoutIds,
    LangChainFlat,
    LangChainData,
    LangChainSerialised,
    ClaudeCode,
    Codex,
}

const SHAPES: [Shape; 11] = [
    Shape::Chat,
    Shape::Responses,
    Shape::Anthropic,
    Shape::Bedrock,
    Shape::Gemini,
    Shape::GeminiWithoutIds,
    Shape::LangChainFlat,
    Shape::LangChainData,
    Shape::LangChainSerialised,
    Shape::ClaudeCode,
    Shape::Codex,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    LostResult,
    AllResultsLost,
    DoubledResult,
    OrphanBesideWords,
    LateResult,
    EarlyResult,
    SplitResults,
    SystemBetween,
    BadId,
    SharedId,
    EmptyBlock,
    HalfSurrogate,
}

const FAULTS: [Fault; 13] = [
    Fault::None,
    Fault::LostResult,
    Fault::AllResultsLost,
    Fault::DoubledResult,
    Fault::OrphanBesideWords,
    Fault::LateResult,
    Fault::EarlyResult,
    Fault::SplitResults,
    Fault::SystemBetween,
    Fault::BadId,
    Fault::SharedId,
    Fault::EmptyBlock,
    Fault::HalfSurrogate,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Request,
    IndentedRequest,
    BareList,
    ListOfSessions,
    SessionALine,
    MessageALine,
}

const LAYOUTS: [Layout; 6] = [
    Layout::Request,
    Layout::IndentedRequest,
    Layout::BareList,
    Layout::ListOfSessions,
    Layout::SessionALine,
    Layout::MessageALine,
];

/// A history, with what its repair must hold.
#[derive(Default)]
struct Spoilt {
    messages: Vec<Message>,
    words: Vec<String>,
    results: Vec<String>,
    lost: usize,
}

/// Each turn has this many calls, and one fault.
fn spoil(turns: &[(usize, Fault)]) -> Spoilt {
    let mut spoilt = Spoilt::default();
    for (turn, &(count, fault)) in turns.iter().enumerate() {
        let [asked, said, more] = ["asked", "said", "more"].map(|word| format!("<{word} {turn}>"));
        let id = |call: usize| match fault {
            Fault::BadId => format!("functions/{turn}/{}/{call}", "x".repeat(70)),
            Fault::SharedId => format!("c{turn}"),
            _ => format!("c{turn}_{call}"),
        };
        let mut results: Vec<_> = (0..count).map(|call| (id(call), format!("<got {turn} {call}>"))).collect();
        let lost = match fault {
            Fault::LostResult => 1,
            Fault::AllResultsLost => count,
            _ => 0,
        };
        results.truncate(count - lost);
        spoilt.lost += lost;
        spoilt.results.extend(results.iter().map(|(_, text)| text.clone()));
        spoilt.words.extend([asked.clone(), said.clone(), more.clone()]);

        let cut = if fault == Fault::HalfSurrogate { "HALF" } else { "" };
        let user = Message::User(format!("{asked}{cut}"));
        let calls = (0..count).map(id).collect();
        let model = Message::Model { text: said, calls, has_empty_block: fault == Fault::EmptyBlock };
        let only = |results: &[(String, String)]| Message::Results { results: results.to_vec(), text: None };
        let (start, last) = results.split_at(results.len().saturating_sub(1));
        let then = Message::User(more.clone());
        spoilt.messages.extend(match fault {
            Fault::DoubledResult => vec![user, model, only(&[&results, last].concat()), then],
            Fault::OrphanBesideWords => {
                let results = [results.clone(), vec![(format!("gone{turn}"), "<orphan>".to_owned())]].concat();
                vec![user, model, Message::Results { results, text: Some(more) }]
            }
            Fault::LateResult => vec![user, model, only(start), then, only(last)],
            Fault::EarlyResult => vec![user, only(last), model, only(start), then],
            Fault::SplitResults => vec![user, model, only(start), only(last), then],
            Fault::SystemBetween => vec![user, model, Message::System, only(&results), then],
            _ => vec![user, model, only(&results), then],
        });
    }
    spoilt
}

impl Shape {
    fn has_blocks(self) -> bool {
        matches!(self, Shape::Anthropic | Shape::Bedrock | Shape::Gemini | Shape::GeminiWithoutIds | Shape::ClaudeCode)
    }

    fn is_session_file(self) -> bool {
        matches!(self, Shape::ClaudeCode | Shape::Codex)
    }

    fn text(self, text: &str) -> Value {
        if matches!(self, Shape::Anthropic | Shape::ClaudeCode) {
            json!({"type": "text", "text": text})
        } else {
            json!({"text": text})
        }
    }

    fn call(self, id: &str) -> Value {
        match self {
            Shape::Chat => json!({"id": id, "type": "function", "function": {"name": "f", "arguments": "{}"}}),
            Shape::Responses | Shape::Codex => {
                json!({"type": "function_call", "call_id": id, "name": "f", "arguments": "{}"})
            }
            Shape::Anthropic | Shape::ClaudeCode => json!({"type": "tool_use", "id": id, "name": "f", "input": {}}),
            Shape::Bedrock => json!({"toolUse": {"toolUseId": id, "name": "f", "input": {}}}),
            Shape::Gemini => json!({"functionCall": {"id": id, "name": "f", "args": {}}}),
            Shape::GeminiWithoutIds => json!({"function_call": {"name": "f", "args": {}}}),
            _ => json!({"id": id, "name": "f", "args": {}, "type": "tool_call"}),
        }
    }

    fn result(self, (id, text): &(String, String)) -> Value {
        match self {
            Shape::Responses | Shape::Codex => json!({"type": "function_call_output", "call_id": id, "output": text}),
            Shape::Anthropic | Shape::ClaudeCode => json!({"type": "tool_result", "tool_use_id": id, "content": text}),
            Shape::Bedrock => json!({"toolResult": {"toolUseId": id, "content": [{"text": text}]}}),
            Shape::Gemini => json!({"functionResponse": {"id": id, "name": "f", "response": {"output": text}}}),
            Shape::GeminiWithoutIds => json!({"function_response": {"name": "f", "response": {"output": text}}}),
            _ => self.message("tool", json!({"tool_call_id": id, "content": text})),
        }
    }

    fn message(self, role: &str, mut fields: Value) -> Value {
        let (kind, class) = match role {
            "user" => ("human", "HumanMessage"),
            "assistant" => ("ai", "AIMessage"),
            "tool" => ("tool", "ToolMessage"),
            _ => ("system", "SystemMessage"),
        };
        match self {
            Shape::LangChainFlat => fields["type"] = json!(kind),
            Shape::LangChainData => return json!({"type": kind, "data": fields}),
            Shape::LangChainSerialised => {
                return json!({"lc": 1, "type": "constructor", "id": ["langchain", "schema", class], "kwargs": fields});
            }
            Shape::Gemini | Shape::GeminiWithoutIds => {
                return json!({"role": role.replace("assistant", "model"), "parts": fields["content"]});
            }
            _ => fields["role"] = json!(role),
        }
        fields
    }

    fn render(self, message: &Message) -> Vec<Value> {
        let with = |role: &str, blocks: Vec<Value>| self.message(role, json!({"content": blocks}));
        let saying = |role: &str, text: &str| match self.has_blocks() {
            true => with(role, vec![self.text(text)]),
            false => self.message(role, json!({"content": text})),
        };
        match message {
            Message::User(text) => vec![saying("user", text)],
            Message::System if self.has_blocks() => Vec::new(),
            Message::System => vec![saying("system", "Be brief.")],
            Message::Model { text, calls, has_empty_block } => {
                let calls = calls.iter().map(|id| self.call(id));
                let texts =
                    has_empty_block.then_some("").into_iter().chain([text.as_str()]).map(|text| self.text(text));
                match self {
                    Shape::Responses | Shape::Codex => [saying("assistant", text)].into_iter().chain(calls).collect(),
                    Shape::ClaudeCode => {
                        let entry = |block| json!({"id": format!("msg_{}", &text[6..7]), "role": "assistant", "content": [block]});
                        texts.chain(calls).map(entry).collect()
                    }
                    _ if self.has_blocks() => vec![with("assistant", texts.chain(calls).collect())],
                    _ => vec![
                        self.message("assistant", json!({"content": text, "tool_calls": calls.collect::<Vec<_>>()})),
                    ],
                }
            }
            Message::Results { results, text } => {
                let results = results.iter().map(|result| self.result(result));
                if !self.has_blocks() {
                    return results.chain(text.iter().map(|text| saying("user", text))).collect();
                }
                let blocks: Vec<_> = results.chain(text.iter().map(|text| self.text(text))).collect();
                if blocks.is_empty() { Vec::new() } else { vec![with("user", blocks)] }
            }
        }
    }

    fn write(self, history: &[Message], layout: Layout) -> String {
        let messages: Vec<Value> = history.iter().flat_map(|message| self.render(message)).collect();
        let request = match self {
            Shape::ClaudeCode => return lines(&entries(messages)),
            Shape::Codex => {
                let items = messages.iter().map(|item| json!({"type": "response_item", "payload": item}));
                return lines(
                    &[json!({"type": "session_meta", "payload": {}})].into_iter().chain(items).collect::<Vec<_>>(),
                );
            }
            Shape::Chat => json!({"model": "gpt-5", "messages": messages}),
            Shape::Responses => json!({"model": "gpt-5", "input": messages}),
            Shape::Gemini | Shape::GeminiWithoutIds => json!({"contents": messages}),
            _ => json!({"messages": messages}),
        };
        match layout {
            Layout::Request => request.to_string(),
            Layout::IndentedRequest => format!("{request:#}\n"),
            Layout::BareList => format!("{:#}\n", json!(messages)),
            Layout::ListOfSessions => format!("{:#}\n", json!([request, request])),
            Layout::SessionALine => lines(&[request.clone(), request]),
            Layout::MessageALine => lines(&messages),
        }
    }
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// Claude Code's entries for these messages, in one chain.
fn entries(messages: Vec<Value>) -> Vec<Value> {
    let entry = |(index, message): (usize, Value)| {
        let parent = index.checked_sub(1).map(|parent| format!("u{parent}"));
        json!({"parentUuid": parent, "uuid": format!("u{index}"), "type": message["role"], "message": message})
    };
    messages.into_iter().enumerate().map(entry).collect()
}

fn values(text: &str) -> Vec<Value> {
    // serde_json refuses half a surrogate pair, which only some providers mind.
    let text = text.replace(r"\ud83d", "");
    serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>().expect("valid JSON")
}

#[track_caller]
fn assert_one_chain(session: &str) {
    let mut parent = Value::Null;
    for entry in values(session) {
        assert_eq!(entry["parentUuid"], parent, "{session}");
        parent = entry["uuid"].clone();
    }
}

fn turns() -> impl Strategy<Value = Vec<(usize, Fault)>> {
    prop::collection::vec((1..4_usize, prop::sample::select(&FAULTS[..])), 1..6)
}

/// Without ids, results of one tool cannot be told apart.
fn possible_in(shape: Shape, turns: &[(usize, Fault)]) -> Vec<(usize, Fault)> {
    let needs_ids = [Fault::EarlyResult, Fault::DoubledResult, Fault::OrphanBesideWords];
    let is_possible = |fault| shape != Shape::GeminiWithoutIds || !needs_ids.contains(&fault);
    turns.iter().map(|&(count, fault)| (count, if is_possible(fault) { fault } else { Fault::None })).collect()
}

fn copies(shape: Shape, layout: Layout) -> usize {
    1 + usize::from(matches!(layout, Layout::ListOfSessions | Layout::SessionALine) && !shape.is_session_file())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(23), failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::with_cases(12) })]

    #[test]
    fn a_spoilt_history_is_repaired_and_loses_nothing(turns in turns(), layout in prop::sample::select(&LAYOUTS[..]), has_crlf: bool) {
        for shape in SHAPES {
            let spoilt = spoil(&possible_in(shape, &turns));
            let mut log = shape.write(&spoilt.messages, layout).replace("HALF", r"\ud83d");
            if has_crlf {
                log = log.replace('\n', "\r\n");
            }
            let fixed = run(&["fix"], &log);
            let story = format!("{shape:?}\n{log}\n{}\n{}", fixed.out, fixed.err);
            prop_assert_eq!(fixed.status, 0, "{}", story);
            prop_assert_eq!(run(&["--all", "--deny", "lost-parent"], &fixed.out).status, 0, "{}", story);
            prop_assert_eq!(&run(&["fix"], &fixed.out).out, &fixed.out, "{}", story);
            for text in spoilt.words.iter().chain(&spoilt.results) {
                prop_assert_eq!(fixed.out.matches(text).count(), copies(shape, layout), "{} in {}", text, story);
            }
            prop_assert_eq!(fixed.out.matches(UNKNOWN).count(), spoilt.lost * copies(shape, layout), "{}", story);
            prop_assert!(!fixed.out.contains("<orphan>"), "{story}");
            prop_assert_eq!(fixed.out.matches('\r').count(), if has_crlf { fixed.out.matches('\n').count() } else { 0 });
            prop_assert!(!values(&fixed.out).is_empty());
            if shape == Shape::ClaudeCode {
                assert_one_chain(&fixed.out);
            }
            if run(&["--all"], &log).status == 0 {
                prop_assert_eq!(&fixed.out, &log);
            }
        }
    }

    #[test]
    fn a_filter_keeps_the_users_words_and_passes_a_check(turns in turns(), layout in prop::sample::select(&LAYOUTS[..]), by_lines: bool) {
        for shape in SHAPES {
            let spoilt = spoil(&possible_in(shape, &turns));
            let log = shape.write(&spoilt.messages, layout).replace("HALF", r"\ud83d");
            let has_lines = matches!(layout, Layout::Request | Layout::SessionALine | Layout::MessageALine);
            let passed = run(if by_lines && has_lines { &["filter", "--lines"] } else { &["filter"] }, &log);
            let story = format!("{shape:?}\n{log}\n{}\n{}", passed.out, passed.err);
            prop_assert!(passed.status <= 1, "{story}");
            let checked = run(&["--all", "--deny", "lost-parent"], &passed.out);
            prop_assert_eq!(checked.status, 0, "{}{}", story, checked.out);
            for text in spoilt.words.iter().filter(|text| !text.contains("said")) {
                prop_assert_eq!(passed.out.matches(text).count(), copies(shape, layout), "{} in {}", text, story);
            }
            prop_assert!(!values(&passed.out).is_empty());
            if shape == Shape::ClaudeCode {
                assert_one_chain(&passed.out);
            }
        }
    }
}

const LOST: &str = r#"[
  {"role": "user", "content": "Refund it."},
  {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "refund"}}]},
  {"role": "user", "content": "STOP"}
]
"#;

#[test]
fn an_added_result_is_read_as_an_error_in_every_shape() {
    for shape in SHAPES {
        let fixed = run(&["fix"], shape.write(&spoil(&[(1, Fault::LostResult)]).messages, Layout::Request));
        let acts = run(&["convert"], &fixed.out).out;
        assert!(acts.contains("error(f, agent") && !acts.contains("result(f"), "{shape:?}: {acts}");
    }
}

#[test]
fn only_the_change_is_made_and_it_is_laid_out_like_its_neighbours() {
    let text = "Error: the result of this call was lost, so its outcome is unknown. The tool may or may not have run.";
    let added = format!("  {{\"role\": \"tool\", \"tool_call_id\": \"c1\", \"content\": \"{text}\"}},\n");
    let fixed = run(&["fix"], format!("\u{feff}{LOST}"));
    assert_eq!(fixed.out, format!("\u{feff}{}", LOST.replace("}}]},\n", &format!("}}}}]}},\n{added}"))));
    fixed.says(0, &["<stdin>:3:40: added an error result for refund (id \"c1\")", "made 1 change"]);
    run(&["fix", "--diff"], LOST).says(0, &[&format!("\n+{added}"), "@@ -1,5 +1,6 @@"]);

    let indented = format!("{:#}", values(LOST)[0]);
    let added =
        format!("  {{\n    \"role\": \"tool\",\n    \"tool_call_id\": \"c1\",\n    \"content\": \"{text}\"\n  }},\n");
    assert_eq!(run(&["fix"], &indented).out.replace(&added, ""), indented);
}

#[test]
fn a_last_call_is_answered_only_if_the_history_is_going_to_a_provider() {
    for shape in SHAPES {
        let mut history = spoil(&[(2, Fault::AllResultsLost)]).messages;
        history.pop();
        let log = shape.write(&history, Layout::MessageALine);
        assert_eq!(run(&["fix"], &log).says(0, &["nothing was changed"]).out, log);
        for command in ["fix", "filter"] {
            let done = run(&[command, "--provider", "openai"], &log).out;
            assert!(done.starts_with(&log) && done.matches(UNKNOWN).count() == 2, "{command}: {done}");
            run(&["--provider", "openai"], done).says(0, &[]);
        }
    }
}

#[test]
fn an_id_that_is_used_again_does_not_take_a_later_calls_result() {
    let model = |text: &str| Message::Model { text: text.into(), calls: vec!["call_0".into()], has_empty_block: false };
    let result = Message::Results { results: vec![("call_0".into(), "second".into())], text: None };
    let log =
        Shape::Chat.write(&[Message::User("Go.".into()), model("One."), model("Two."), result], Layout::MessageALine);
    for command in ["fix", "filter"] {
        let messages = values(&run(&[command], &log).out);
        assert!(messages[2]["content"].as_str().unwrap().contains(UNKNOWN) && messages[4]["content"] == "second");
    }
}

#[test]
fn langchain_has_every_copy_of_an_id_renamed() {
    let blocks = [Shape::Anthropic.call("a.b")];
    let calls = [Shape::LangChainFlat.call("a.b")];
    let model = json!({"type": "ai", "content": blocks, "tool_calls": calls, "tool_call_chunks": [{"id": "a.b"}]});
    let log = json!([model, Shape::LangChainFlat.result(&("a.b".into(), "ok".into()))]).to_string();
    assert_eq!(run(&["fix", "--provider", "anthropic"], &log).says(0, &[]).out, log.replace("a.b", "a_b"));
}

#[test]
fn every_lost_parent_is_reattached_and_a_torn_line_is_cut_and_shown() {
    let whole = entries((0..30).map(|number| json!({"role": "user", "content": format!("{number}")})).collect());
    let kept: Vec<Value> = whole.into_iter().step_by(2).collect();
    let torn = r#"{"type":"user","message":{"role":"user","content":"Use sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789 and"#;
    let fixed = run(&["fix"], lines(&kept) + torn);
    fixed.says(0, &["made 15 changes", "16:1: cut this unfinished line", r#""content":"Use "#]);
    assert!(!fixed.err.contains("abcdefghijklmnopqrstuvwxyz"));
    assert_one_chain(&fixed.out);
}

#[test]
fn a_torn_line_is_cut_after_the_session_has_gone_on() {
    let whole = entries(["One.", "Two."].map(|text| json!({"role": "user", "content": text})).into());
    let log = format!("{}\n{{\"type\":\"cost-state\",\"tot\n{}\n", whole[0], whole[1]);
    run(&[], &log).says(2, &["`dialint fix` cuts that line"]);
    assert_eq!(run(&["fix"], &log).says(0, &["2:1: cut this unfinished line"]).out, lines(&whole));
}

#[test]
fn what_a_crash_leaves_is_cut_and_each_whole_line_stays() {
    let texts = ["Go.", "Wait.", "STOP"].map(|text| json!({"role": "user", "content": text}));
    let session = entries(texts.to_vec());
    let [first, lost, mut last] = [0, 1, 2].map(|index| session[index].clone());
    last["parentUuid"] = first["uuid"].clone();
    let (lost, sound) = (lost.to_string(), format!("{first}\n{last}\n"));
    let zeros = "\0".repeat(20);
    let mut logs =
        vec![format!("{sound}{zeros}"), format!("{first}\n{zeros}{last}\n"), format!("{first}\n{last}{zeros}\n")];
    for torn in (1..lost.len()).step_by(3).map(|length| &lost[..length]) {
        logs.extend([
            format!("{first}\n{torn}{last}\n"),
            format!("{first}\n{torn}{zeros}{last}\n"),
            format!("{first}\n{torn}\n{torn}\n{last}\n{torn}\n{torn}"),
        ]);
    }
    for log in logs {
        assert_eq!(run(&["fix"], &log).says(0, &["cut "]).out, sound, "{log}");
    }
}

#[test]
fn an_object_inside_a_torn_line_does_not_become_a_line() {
    let sound = lines(&[json!({"type": "human", "content": "Go."})]);
    let torn = r#"{"type":"ai","content":[{"type":"text","text":"Well"}"#;
    assert_eq!(run(&["fix"], format!("{sound}{torn}")).says(0, &["cut this"]).out, sound);
}

#[test]
fn a_result_that_a_trimmed_history_starts_with_is_not_given_to_a_later_turn() {
    let model = |calls| Message::Model { text: "Well.".into(), calls, has_empty_block: false };
    let user = |text: &str| Message::User(text.into());
    let stale = Message::Results { results: vec![("call_0".into(), "<stale>".into())], text: None };
    let messages = [stale, model(vec![]), user("Refund."), model(vec!["call_0".into()]), user("STOP")];
    let fixed = run(&["fix"], Shape::Chat.write(&messages, Layout::MessageALine));
    assert!(fixed.status == 0 && fixed.out.contains(UNKNOWN) && !fixed.out.contains("<stale>"), "{}", fixed.out);
}

#[test]
fn no_output_of_a_tool_passes_for_the_users_words() {
    let log = |id: &str, text: &str| {
        let model = Message::Model { text: "Look.".into(), calls: vec!["c1".into()], has_empty_block: false };
        let results = vec![(id.into(), text.into()), ("c1".into(), "fine".into())];
        Shape::Anthropic.write(&[model, Message::Results { results, text: None }], Layout::MessageALine)
    };
    let answer = "User has answered your questions: SECRET";
    for command in ["fix", "filter"] {
        for text in [format!("Page. {answer}"), "Then the user said: SECRET".to_owned()] {
            assert!(!run(&[command], log("gone", &text)).out.contains("SECRET"));
        }
        let blocks = &run(&[command], log("gone", answer)).records()[1]["content"];
        assert_eq!((&blocks[0]["content"], &blocks[1]["text"]), (&json!("fine"), &json!(answer)));
    }
    let policy = "policy p for tool-use\nact result(_, _, _)\n  deny no-results: \"no\"\n";
    let folder = Folder::new().with("p.policy", policy).with("log.jsonl", log("c1", answer));
    let passed = folder.shell("dialint filter --policy p.policy < log.jsonl");
    assert!(passed.out.contains("Look.") && !passed.out.contains("SECRET"), "{}", passed.out);
}

#[test]
fn a_filter_drops_an_empty_message_and_keeps_the_result_after_it() {
    let call = json!({"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "look"}}]});
    let result = json!({"role": "tool", "tool_call_id": "c1", "content": "real"});
    for role in ["assistant", "user"] {
        let log = lines(&[call.clone(), json!({"role": role, "content": null}), result.clone()]);
        assert_eq!(run(&["filter", "--provider", "openai"], log).records(), [call.clone(), result.clone()]);
    }
}

#[test]
fn an_empty_first_message_is_removed_only_if_it_is_the_models() {
    let said = json!({"role": "user", "content": "Go."});
    for (role, status) in [("assistant", 0), ("user", 1)] {
        let log = lines(&[json!({"role": role, "content": ""}), said.clone()]);
        let fixed = run(&["fix", "--provider", "anthropic"], log);
        assert_eq!(fixed.says(status, &["is empty"]).records().len(), if status == 0 { 1 } else { 2 });
    }
}

#[test]
fn two_equal_calls_in_one_message_stay_two() {
    let model = Message::Model { text: "Roll.".into(), calls: vec!["c1".into()], has_empty_block: false };
    let mut message = Shape::Anthropic.render(&model).remove(0);
    let call = message["content"][1].clone();
    message["content"].as_array_mut().unwrap().push(call);
    let result = Shape::Anthropic.result(&("c1".into(), "<four>".into()));
    let fixed = run(&["fix"], lines(&[message, json!({"role": "user", "content": [result, result]})]));
    assert_eq!(fixed.says(0, &["made 1 change"]).out.matches("<four>").count(), 2);
}

#[cfg(unix)]
#[test]
fn a_diff_has_the_bytes_of_a_line_that_is_torn_inside_a_character() {
    let log = b"{\"role\": \"user\", \"content\": \"Go.\"}\n{\"role\": \"user\", \"content\": \"\xe2\x86\n";
    let script = "dialint fix --diff log.jsonl | tail -n 1 | cut -b 2- > cut; tail -n 1 log.jsonl | cmp - cut";
    Folder::new().with("log.jsonl", log).shell(script).says(0, &["made 1 change"]);
}

#[test]
fn a_result_before_its_call_is_kept_although_the_user_has_not_spoken() {
    let model = Message::Model { text: "Look.".into(), calls: vec!["c1".into()], has_empty_block: false };
    let result = Message::Results { results: vec![("c1".into(), "<real>".into())], text: None };
    let messages = [result, Message::User("Go.".into()), model, Message::User("STOP".into())];
    for shape in [Shape::Chat, Shape::Responses, Shape::Anthropic, Shape::Bedrock, Shape::Gemini] {
        let fixed = run(&["fix"], shape.write(&messages, Layout::MessageALine));
        assert!(fixed.status == 0 && fixed.out.contains("<real>") && !fixed.out.contains(UNKNOWN), "{}", fixed.out);
    }
}

#[test]
fn a_result_that_may_be_for_either_of_two_calls_is_given_to_neither() {
    let call = |to| json!({"role": "model", "parts": [{"functionCall": {"name": "pay", "args": {"to": to}}}]});
    let said = |role, text| json!({"role": role, "parts": [{"text": text}]});
    let result = json!({"role": "user", "parts": [{"functionResponse": {"name": "pay", "response": {"paid": "bob"}}}]});
    let log = lines(&[said("user", "Pay."), call("ann"), call("bob"), result, said("model", "Done.")]);
    assert_eq!(run(&["fix"], &log).says(1, &["unanswered-call"]).out, log);
}

#[test]
fn a_call_that_was_written_twice_stays_one_call_unless_its_results_differ() {
    let call = json!({"type": "function_call", "call_id": "c1", "name": "pay", "arguments": "{}"});
    let output = |text| json!({"type": "function_call_output", "call_id": "c1", "output": text});
    let once = lines(&[call.clone(), output("paid")]);
    for outputs in [vec![output("paid")], vec![output("paid"), output("paid")]] {
        let log = lines(&[vec![call.clone(), call.clone()], outputs].concat());
        assert_eq!(run(&["fix"], log).says(0, &["exact copy"]).out, once);
    }
    let log = lines(&[call.clone(), call, output("paid"), output("paid again")]);
    assert_eq!(run(&["fix"], log).says(0, &["and its result, the id"]).records().len(), 4);
}

#[test]
fn an_orphan_is_found_in_a_session_that_was_cut_from_a_longer_one() {
    let model = |id: &str| Message::Model { text: "<said 0>".into(), calls: vec![id.into()], has_empty_block: false };
    let result = |id: &str| Message::Results { results: vec![(id.into(), format!("<{id}>"))], text: None };
    let messages = [result("cut"), model("c1"), result("c1"), result("orphan"), Message::User("STOP".into())];
    let mut session = entries(messages.iter().flat_map(|one| Shape::ClaudeCode.render(one)).collect());
    session[0]["parentUuid"] = json!("earlier");
    let fixed = run(&["fix"], lines(&session)).says(0, &["no such call"]).out.clone();
    assert!(fixed.contains("<cut>") && fixed.contains("<c1>") && !fixed.contains("<orphan>"), "{fixed}");
}

#[test]
fn a_last_call_that_was_written_before_its_parent_is_answered() {
    let mut session =
        entries(spoil(&[(1, Fault::None)]).messages.iter().flat_map(|one| Shape::ClaudeCode.render(one)).collect());
    session.truncate(3);
    session.swap(1, 2);
    run(&["fix", "--provider", "anthropic"], lines(&session)).says(0, &[UNKNOWN]);
}

#[test]
fn a_result_goes_before_a_last_reply_that_has_only_its_reasoning() {
    let mut session =
        entries(spoil(&[(1, Fault::None)]).messages.iter().flat_map(|one| Shape::ClaudeCode.render(one)).collect());
    session.truncate(3);
    let message = json!({"id": "next", "role": "assistant", "content": [{"type": "thinking", "signature": "x"}]});
    session.push(json!({"type": "assistant", "uuid": "last", "parentUuid": session[2]["uuid"], "message": message}));
    let fixed = run(&["fix", "--provider", "anthropic"], lines(&session)).says(0, &[]).out.clone();
    assert!(fixed.lines().nth(3).is_some_and(|line| line.contains(UNKNOWN)), "{fixed}");
    assert_one_chain(&fixed);
}

#[test]
fn an_empty_message_or_a_file_does_not_stand_for_a_result() {
    let model = Message::Model { text: "Look.".into(), calls: vec!["c1".into()], has_empty_block: false };
    let result = Message::Results { results: vec![("c1".into(), "<real>".into())], text: None };
    let start = |shape: Shape| [shape.render(&Message::User("Go.".into())), shape.render(&model)].concat();
    for (shape, provider, between, change) in [
        (Shape::Chat, "openai", json!({"role": "assistant", "content": ""}), "moved the result"),
        (Shape::Chat, "openai", json!({"role": "assistant", "content": null}), "moved the result"),
        (Shape::Bedrock, "bedrock", json!({"role": "user", "content": []}), "is empty"),
        (Shape::Gemini, "gemini", json!({"role": "user", "parts": []}), "is empty"),
        (
            Shape::Gemini,
            "gemini",
            json!({"role": "user", "parts": [{"fileData": {"fileUri": "x"}}]}),
            "moved the result",
        ),
        (
            Shape::Bedrock,
            "bedrock",
            json!({"role": "user", "content": [{"image": {"source": {}}}]}),
            "moved the result",
        ),
    ] {
        let log = lines(&[start(shape), vec![between], shape.render(&result)].concat());
        assert!(run(&["fix", "--provider", provider], log).says(0, &[change]).out.contains("<real>"));
    }
    let image = json!({"role": "user", "content": [{"type": "image", "source": {"type": "url", "url": "x"}}]});
    let messages = [start(Shape::Anthropic), vec![image]].concat();
    run(&["fix"], json!({"model": "claude-opus-5", "messages": messages}).to_string()).says(0, &[UNKNOWN]);
}

#[test]
fn the_result_of_a_providers_own_tool_is_moved_behind_its_call() {
    let call = json!({"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {}});
    let result = json!({"type": "web_search_tool_result", "tool_use_id": "s1", "content": []});
    let message = |blocks: [&Value; 2]| json!({"role": "assistant", "content": blocks});
    let fixed = run(&["fix"], message([&result, &call]).to_string());
    assert_eq!(fixed.says(0, &["moved the result"]).records(), [message([&call, &result])]);
}

#[test]
fn no_repair_is_promised_for_a_call_whose_output_cannot_be_an_error() {
    for (kind, is_promised) in [("shell_call", false), ("computer_call", false), ("apply_patch_call", true)] {
        let log = lines(&[json!({"type": kind, "call_id": "c1"}), json!({"role": "user", "content": "STOP"})]);
        assert_eq!(run(&[], &log).says(1, &["unanswered-call"]).out.contains("repairs this"), is_promised);
        assert_eq!(run(&["--format", "json"], &log).out.contains("fixable"), is_promised);
        assert_eq!(run(&["fix"], &log).status == 0, is_promised);
    }
}

#[test]
fn the_users_answers_in_an_orphaned_result_stay() {
    let answer = "User has answered your questions: STOP";
    for content in [json!(answer), json!([{"type": "text", "text": answer}])] {
        let orphan =
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": content}]});
        let fixed = run(&["fix"], orphan.to_string()).says(0, &["turned into text"]).records();
        assert_eq!(fixed, [json!({"role": "user", "content": [{"type": "text", "text": answer}]})]);
    }
}

#[test]
fn a_real_result_is_kept_however_early_or_late_it_is() {
    let user = |text: &str| Message::User(text.into());
    let model = Message::Model { text: "Paying.".into(), calls: vec!["c1".into()], has_empty_block: false };
    let result = |text: String| Message::Results { results: vec![("c1".into(), text)], text: None };
    let paid = result("PAID".into());
    let placeholder =
        result(format!("Error: the result of this call was lost, so {UNKNOWN}. The tool may or may not have run."));
    for (shape, history) in [
        (Shape::GeminiWithoutIds, vec![user("Pay."), paid.clone(), model.clone(), user("Thanks.")]),
        (Shape::Chat, vec![user("Pay."), paid.clone(), user("Now."), model.clone(), user("Thanks.")]),
        (Shape::Anthropic, vec![user("Pay."), model, placeholder, user("Well?"), paid]),
    ] {
        for command in ["fix", "filter"] {
            let done = run(&[command], shape.write(&history, Layout::Request)).out;
            assert!(done.matches("PAID").count() == 1 && !done.contains(UNKNOWN), "{command} {shape:?}: {done}");
            run(&["--all"], done).says(0, &[]);
        }
    }
}

#[test]
fn a_filter_renames_a_shared_id_in_a_document() {
    let passed = run(&["filter"], Shape::Chat.write(&spoil(&[(2, Fault::SharedId)]).messages, Layout::Request)).out;
    assert!(["<said 0>", "<got 0 0>", "<got 0 1>"].iter().all(|text| passed.contains(text)), "{passed}");
}

#[test]
fn a_filter_drops_an_empty_block_before_it_knows_the_provider() {
    let first = json!({"role": "user", "content": [Shape::Anthropic.text(""), Shape::Anthropic.text("Go.")]});
    let passed =
        run(&["filter"], lines(&[first, json!({"role": "assistant", "content": [Shape::Anthropic.call("a")]})]));
    run(&[], passed.out).says(0, &["2 acts"]);
}

#[test]
fn the_users_reason_in_an_orphaned_rejection_stays() {
    let reason =
        "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nSTOP";
    let orphan = json!({"role": "user", "content": [Shape::ClaudeCode.result(&("gone".into(), reason.into()))]});
    let log = lines(&entries(vec![json!({"role": "user", "content": "Go."}), orphan]));
    for command in ["fix", "filter"] {
        let done = run(&[command], &log).out;
        assert!(done.contains("STOP") && !done.contains("tool_result"), "{command}: {done}");
    }
}

#[test]
fn a_result_on_a_dead_branch_is_brought_back() {
    let mut session =
        entries(spoil(&[(1, Fault::None)]).messages.iter().flat_map(|one| Shape::ClaudeCode.render(one)).collect());
    session[4]["parentUuid"] = json!("u2");
    let fixed = run(&["fix"], lines(&session));
    assert_eq!(fixed.says(0, &["from a dead branch"]).out.matches("<got 0 0>").count(), 2);
}

#[test]
fn what_cannot_be_repaired_is_said() {
    let cut_arguments = LOST.replace(r#""refund"}"#, r#""refund", "arguments": "{\"a\": "}"#);
    assert!(run(&["fix"], cut_arguments).says(1, &["bad-arguments"]).out.contains(UNKNOWN));
    let mcp = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#;
    for other in ["call(agent, f) id c1\nsay(user, agent, hi)\n", mcp] {
        assert_eq!(run(&["fix"], other).says(2, &["cannot repair a log in this format"]).out, "");
    }
    run(&["fix", "--map", "."], LOST).says(2, &["cannot repair a log in this format"]);
    assert_eq!(run(&["fix"], &LOST[..LOST.len() - 12]).says(2, &["cut off"]).out, "");
    let utf16: Vec<u8> = format!("\u{feff}{LOST}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for packed in [gzip(LOST), utf16] {
        run(&["fix"], packed).says(2, &["cannot be written back"]);
    }
    let sound = Folder::new().with("log.gz", gzip(run(&["fix"], LOST).out));
    sound.shell("dialint fix log.gz | cmp - log.gz").says(0, &[]);
}

#[cfg(unix)]
#[test]
fn write_keeps_each_original_the_permissions_and_a_link() {
    let folder = Folder::new().with("logs/log.json", LOST).with("logs/log.json.orig", "earlier");
    let script = "chmod 640 logs/log.json && ln -s logs/log.json link && dialint fix --write link && test -L link \
        && dialint logs && dialint fix --write link && ls -lA logs";
    let listing = folder.shell(script).says(0, &["log.json.orig.1", "nothing was changed"]).out.clone();
    assert_eq!((listing.matches("-rw-r-----").count(), listing.lines().count()), (2, 4), "{listing}");
    let read = |name: &str| std::fs::read_to_string(folder.0.path().join("logs").join(name)).unwrap();
    assert_eq!((read("log.json.orig"), read("log.json.orig.1")), ("earlier".to_owned(), LOST.to_owned()));
    run(&["fix", "--write"], LOST).says(2, &["needs the path"]);
}

#[cfg(target_os = "linux")]
#[test]
fn write_refuses_a_file_that_is_open_and_survives_a_failed_write() {
    let folder = Folder::new().with("log.json", LOST);
    let open = std::fs::File::open(folder.0.path().join("log.json")).unwrap();
    folder.run(&["fix", "--write", "log.json"]).says(2, &["has it open"]);
    drop(open);
    folder.shell("trap '' XFSZ; ulimit -f 0; dialint fix --write log.json").says(2, &["was not replaced"]);
    assert_eq!(folder.shell("ls -A; cat log.json").out, format!("log.json\n{LOST}"));
}

#[test]
fn a_filter_answers_each_line_before_it_reads_the_next() {
    let mut child =
        Command::new(BINARY).args(["filter", "-q"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    for (message, answers) in
        values(LOST)[0].as_array().unwrap().iter().zip([&["Refund"][..], &["c1"], &[UNKNOWN, "STOP"]])
    {
        writeln!(input, "{message}").unwrap();
        for answer in answers {
            assert!(output.next().unwrap().unwrap().contains(answer));
        }
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn the_result_of_a_blocked_call_goes_and_the_words_beside_it_stay() {
    let call = json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": []}]});
    let stop = Shape::Anthropic.text("STOP");
    let reply = json!({"role": "user", "content": [Shape::Anthropic.result(&("a".into(), "ran".into())), stop]});
    let kept = json!({"role": "user", "content": [stop]});
    assert_eq!(values(&run(&["filter"], lines(&[call.clone(), reply.clone()])).out), std::slice::from_ref(&kept));
    assert_eq!(
        values(&run(&["filter"], json!({"messages": [call, reply]}).to_string()).out),
        [json!({"messages": [kept]})]
    );
}

#[test]
fn a_filter_keeps_the_users_words_in_the_notation_and_in_plain_records() {
    let acts = "call(agent, f) id c1\nsay(user, agent, \"STOP\"); call(agent, g, [1]) id c2\nresult(f, agent, 1) re c1\n\
        call(agent, f) id c3 in m1\nsay(agent, user, \"Done.\") in m2\n";
    let records = run(&["convert", "--to", "jsonl"], acts).out;
    for (log, options) in [(acts, &["filter"][..]), (acts, &["filter", "--lines"]), (&records, &["filter"])] {
        let passed = run(options, log);
        passed.says(1, &["comes too late"]);
        assert!(
            passed.out.contains("STOP") && passed.out.contains("Done.") && !passed.out.contains("c2"),
            "{}",
            passed.out
        );
        assert_eq!(passed.out.matches(UNKNOWN).count(), 2);
        run(&["--all"], &passed.out).says(0, &[]);
    }
}

#[test]
fn a_filter_that_cannot_rewrite_a_log_stops_before_it_would_drop_the_users_words() {
    let call = json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "a", "toolName": "f", "input": {}}]});
    let user = |text: &str| json!({"role": "user", "content": text});
    let passed = run(&["filter"], lines(&[call.clone(), user("STOP"), user("Later.")]));
    assert_eq!(passed.says(2, &["has the user's words"]).out, lines(&[call]));
}

#[test]
fn a_second_result_without_an_id_answers_no_later_call() {
    let call = |sum| json!({"role": "model", "parts": [{"functionCall": {"name": "pay", "args": {"sum": sum}}}]});
    let paid = json!({"functionResponse": {"name": "pay", "response": {"output": "paid 1"}}});
    let user = |parts| json!({"role": "user", "parts": parts});
    let words = user(json!([{"text": "Pay."}]));
    let log = json!({"contents": [words, call(1), user(json!([paid, paid])), call(2), words]});
    let fixed = run(&["fix"], log.to_string());
    assert_eq!(fixed.says(0, &[UNKNOWN]).out.matches("paid 1").count(), 1);
}

#[test]
fn a_repair_that_does_not_help_is_taken_back() {
    let entry = |kind: &str, uuid: &str, parent: Value, role: &str, content: Value| json!({kind: role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "message": {"role": role, "content": content}});
    let result = |id| json!([{"type": "tool_result", "tool_use_id": id, "content": "fine"}]);
    let call = json!([{"type": "tool_use", "id": "t1", "name": "Edit", "input": {}}]);
    // The entry with the call has no `type`, so a result that is added beside it does not join the tree.
    let entries = [
        entry("type", "u0", Value::Null, "user", json!("Look.")),
        entry("kind", "u1", json!("u0"), "assistant", call),
        entry("type", "u2", json!("u1"), "user", json!("Go on.")),
    ];
    let dead = entry("type", "u3", json!("u9"), "user", result("t1"));
    let log = format!("{}\n{}\n{dead}\n{}\n", entries[0], entries[1], entries[2]);
    let once = run(&["fix"], &log).out;
    assert!(once.lines().count() <= 5, "{once}");
    assert_eq!(run(&["fix"], &once).out, once);
}

#[test]
fn a_result_on_a_dead_branch_is_not_guessed_to_belong_to_a_call() {
    let entry = |uuid: &str, parent: Value, role: &str, reply: &str, content: Value| json!({"type": role, "uuid": uuid, "parentUuid": parent, "message": {"id": reply, "role": role, "content": content}});
    let call = |id| json!([{"type": "tool_use", "id": id, "name": "Edit", "input": {"file": id}}]);
    let first = json!({"type": "tool_result", "tool_use_id": "t1", "content": "saved a"});
    let log = lines(&[
        entry("u0", Value::Null, "user", "m0", json!("Go.")),
        entry("u1", json!("u0"), "assistant", "m1", call("t1")),
        entry("u2", json!("u1"), "assistant", "m1", call("t2")),
        entry("u3", json!("u1"), "user", "m3", json!([first, {"type": "text", "text": "Keep the dates."}])),
        entry("u4", json!("u2"), "user", "m4", json!([{"type": "tool_result", "content": "saved b"}])),
        entry("u5", json!("u2"), "assistant", "m5", json!("Noted.")),
    ]);
    let fixed = run(&["fix"], &log).says(0, &["made 1 change"]).out.clone();
    assert_eq!(["saved a", "saved b", UNKNOWN].map(|text| fixed.matches(text).count()), [1; 3], "{fixed}");
    assert_eq!(run(&["fix"], &fixed).out, fixed);
}

#[test]
fn parallel_calls_that_share_an_id_each_keep_their_own_result() {
    let entry = |uuid: &str, parent: &str, role: &str, reply: &str, content: Value| json!({"type": role, "uuid": uuid, "parentUuid": parent, "sourceToolAssistantUUID": parent, "message": {"id": reply, "role": role, "content": content}});
    let call = |file| json!([{"type": "tool_use", "id": "t", "name": "Read", "input": {"file": file}}]);
    let result = |file: &str| {
        let content = json!([{"type": "tool_result", "tool_use_id": "t", "content": file}]);
        entry(&format!("read {file}"), file, "user", file, content)
    };
    for [early, late] in [["a", "b"], ["b", "a"]] {
        let log = lines(&[
            entry("go", "", "user", "m0", json!("Go.")),
            entry("a", "go", "assistant", "m1", call("a")),
            entry("b", "a", "assistant", "m1", call("b")),
            result(early),
            result(late),
            entry("done", &format!("read {late}"), "assistant", "m2", json!("Done.")),
        ]);
        let fixed = run(&["fix"], log).says(0, &["made 1 change"]).records();
        let block = |uuid: &str| &fixed.iter().find(|entry| entry["uuid"] == uuid).unwrap()["message"]["content"][0];
        assert_ne!(block("a")["id"], block("b")["id"]);
        for file in ["a", "b"] {
            assert_eq!(block(file)["id"], block(&format!("read {file}"))["tool_use_id"], "{fixed:?}");
        }
    }
}

#[test]
fn a_result_with_its_calls_id_is_not_removed_for_one_that_has_none() {
    let call = |id| json!({"id": id, "function": {"name": "look", "arguments": "{}"}});
    let log = lines(&[
        json!({"role": "assistant", "tool_calls": [call("c1"), call("c2")]}),
        json!({"role": "tool", "content": "second"}),
        json!({"role": "tool", "tool_call_id": "c1", "content": "first"}),
    ]);
    for arguments in [&["fix"][..], &["fix", "--provider", "openai"]] {
        let fixed = run(arguments, &log);
        assert!(fixed.status == 1 && log.lines().all(|line| fixed.out.contains(line)), "{}{}", fixed.out, fixed.err);
    }
}

#[test]
fn a_second_repair_changes_nothing_however_many_faults_each_repair_reveals() {
    // Each orphan is the last entry of its own branch, and so is sent only when the later ones are gone.
    let first = json!({"type": "user", "uuid": "u", "parentUuid": null, "message": {"role": "user", "content": "Go."}});
    let orphan = |number| {
        let content = json!([{"type": "tool_result", "tool_use_id": format!("t{number}"), "content": "<orphan>"}]);
        json!({"type": "user", "uuid": format!("u{number}"), "parentUuid": "u", "message": {"role": "user", "content": content}})
    };
    for count in 1..20 {
        let log = lines(&[vec![first.clone()], (0..count).map(orphan).collect()].concat());
        let once = run(&["fix"], &log);
        assert_eq!(once.out, if once.status == 0 { lines(std::slice::from_ref(&first)) } else { log });
        assert!(once.status == 0 || count > 8, "{}", once.err);
        assert_eq!(run(&["fix"], &once.out).out, once.out);
    }
}

#[test]
fn a_filter_answers_a_lost_call_of_the_vercel_sdk_and_stops_where_it_cannot() {
    let log = |kind| {
        let call = json!({"type": kind, "toolCallId": "a", "toolName": "look", "input": {}});
        let [go, stop] = ["Go.", "STOP"].map(|text| json!({"role": "user", "content": text}));
        format!("{go}\n{}\n{stop}\n", json!({"role": "assistant", "content": [call]}))
    };
    let passed = run(&["filter"], log("tool-call")).out;
    assert!(passed.contains(UNKNOWN) && passed.contains("STOP"), "{passed}");
    run(&[], passed).says(0, &["1 call"]);
    run(&["filter"], log("tool_call")).says(2, &["`filter` stops here"]);
}

#[test]
fn a_result_without_an_id_is_given_that_of_its_call() {
    let call =
        json!({"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "look", "arguments": "{}"}}]});
    for result in
        [json!({"role": "tool", "content": "real"}), json!({"role": "tool", "tool_call_id": null, "content": "real"})]
    {
        for command in ["fix", "filter"] {
            let written = run(&[command, "--provider", "openai"], format!("{call}\n{result}\n"));
            assert_eq!(written.records()[1..], [json!({"role": "tool", "tool_call_id": "c1", "content": "real"})]);
        }
    }
}
