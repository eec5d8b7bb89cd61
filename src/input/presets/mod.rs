//! The tests that recognise the formats whose mappings are in this folder. They look at one message, event or session,
//! and at no more of it than they need.

use crate::source::Json;
use crate::source::json::Kind;

fn has(object: Json<'_>, keys: &[&str]) -> bool {
    keys.iter().all(|key| object.member(key).is_some())
}

/// Whether the member under `key` is one of these strings.
fn is_one_of(object: Json<'_>, key: &str, texts: &[&str]) -> bool {
    object.get_str(key).is_some_and(|text| texts.contains(&&*text))
}

/// Whether an item of the list under `key` passes the test.
fn any_item(object: Json<'_>, key: &str, test: impl Fn(Json<'_>) -> bool) -> bool {
    object.get(key).is_some_and(|list| list.items().any(test))
}

pub fn is_vercel_ui(message: Json<'_>) -> bool {
    let is_part = |part: Json<'_>| {
        has(part, &["type", "text"])
            || has(part, &["toolCallId", "state"])
            || is_one_of(part, "type", &["step-start", "tool-invocation"])
    };
    // A2A's messages have such parts too, but their model's role is `agent` and they have a `messageId`.
    is_one_of(message, "role", &["system", "user", "assistant"])
        && !has(message, &["messageId"])
        && (any_item(message, "parts", is_part) || any_item(message, "toolInvocations", is_part))
}

pub fn is_vercel_step(step: Json<'_>) -> bool {
    has(step, &["finishReason", "response"]) && (has(step, &["content"]) || has(step, &["toolCalls"]))
}

pub fn is_pydantic_ai(message: Json<'_>) -> bool {
    any_item(message, "parts", |part| has(part, &["part_kind"]))
}

pub fn is_autogen(message: Json<'_>) -> bool {
    let is_message = |kind: &str| kind.ends_with("Message") || kind.starts_with("ToolCall");
    // Other frameworks have classes with such names too, but no `source`.
    message.get_str("type").is_some_and(|kind| is_message(&kind)) && has(message, &["source", "content"])
}

pub fn is_agent_framework(message: Json<'_>) -> bool {
    has(message, &["role"]) && any_item(message, "contents", |part| has(part, &["type"]))
}

pub fn is_semantic_kernel(message: Json<'_>) -> bool {
    has(message, &["role"]) && any_item(message, "items", |item| has(item, &["content_type"]))
}

/// .NET names the class of a part in `$type`, whatever it does to the letter case of the other keys.
fn has_dotnet_parts(message: Json<'_>, keys: [&str; 2]) -> bool {
    (has(message, &["role"]) || has(message, &["Role"]))
        && keys.iter().any(|key| any_item(message, key, |part| has(part, &["$type"])))
}

pub fn is_agent_framework_dotnet(message: Json<'_>) -> bool {
    has_dotnet_parts(message, ["contents", "Contents"])
}

pub fn is_semantic_kernel_dotnet(message: Json<'_>) -> bool {
    has_dotnet_parts(message, ["items", "Items"])
}

pub fn is_haystack(message: Json<'_>) -> bool {
    has(message, &["_role", "_content"])
        || (has(message, &["role", "meta", "name"]) && message.get("content").is_some_and(|parts| parts.is(Kind::List)))
}

pub fn is_llamaindex(message: Json<'_>) -> bool {
    has(message, &["role"]) && any_item(message, "blocks", |block| has(block, &["block_type"]))
}

pub fn is_smolagents(step: Json<'_>) -> bool {
    has(step, &["task", "task_images"]) || has(step, &["step_number", "model_output_message"])
}

pub fn is_gemini_cli(entry: Json<'_>) -> bool {
    has(entry, &["sessionId", "projectHash"])
        || (is_one_of(entry, "type", &["gemini"]) && has(entry, &["id", "content"]))
}

pub fn is_opencode(message: Json<'_>) -> bool {
    has(message, &["parts"]) && message.get("info").is_some_and(|info| has(info, &["role"]))
}

pub fn is_pi(entry: Json<'_>) -> bool {
    (is_one_of(entry, "type", &["session"]) && has(entry, &["id", "cwd"]))
        || (is_one_of(entry, "type", &["message"]) && has(entry, &["parentId", "message"]))
}

pub fn is_openhands(event: Json<'_>) -> bool {
    is_one_of(event, "source", &["user", "agent", "environment"])
        && (has(event, &["id", "action", "args"]) || has(event, &["id", "observation", "extras"]))
}

pub fn is_openhands_sdk(event: Json<'_>) -> bool {
    is_one_of(event, "source", &["user", "agent", "environment"])
        && event.get_str("kind").is_some_and(|kind| kind.ends_with("Event"))
}

pub fn is_codex_exec(event: Json<'_>) -> bool {
    is_one_of(event, "type", &["thread.started", "item.started", "item.completed"])
}

pub fn is_inspect(log: Json<'_>) -> bool {
    let is_sample = has(log, &["id", "epoch", "messages", "target"]);
    is_sample || (has(log, &["version"]) && log.get("eval").is_some_and(|eval| has(eval, &["task"])))
}

pub fn is_atif(trajectory: Json<'_>) -> bool {
    trajectory.get_str("schema_version").is_some_and(|version| version.starts_with("ATIF"))
}

pub fn is_sharegpt(row: Json<'_>) -> bool {
    let is_call = |turn: Json<'_>| {
        is_one_of(turn, "role", &["function_call"]) && turn.get("content").is_some_and(|text| text.is(Kind::String))
    };
    any_item(row, "conversations", |turn| has(turn, &["from", "value"]) || is_call(turn))
        || any_item(row, "messages", is_call)
}

pub fn is_llama_factory(message: Json<'_>) -> bool {
    has(message, &["role"])
        && any_item(message, "content", |part| is_one_of(part, "type", &["text", "tool_call"]) && has(part, &["value"]))
}

pub fn is_batch(line: Json<'_>) -> bool {
    has(line, &["custom_id", "body"])
        || has(line, &["custom_id", "params"])
        || has(line, &["custom_id", "response", "error"])
}
