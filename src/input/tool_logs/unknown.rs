//! Detects calls in shapes that are not read, so that a log which has them is never passed as plain chat.

use super::members::{first, unquoted};
use crate::source::Json;
use crate::source::json::Kind;
use crate::words::brief;

/// Whether a key or a type speaks of a call or its result, in any style: `toolInvocations`, `tool-call`.
pub fn names_call(name: &str) -> bool {
    const NOUNS: [&str; 8] = ["call", "use", "invocation", "request", "result", "response", "return", "execution"];
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
    let after = |subject| letters.split_once(subject).map(|(_, rest)| rest.strip_suffix('s').unwrap_or(rest));
    ["tool", "function"].into_iter().filter_map(after).any(|noun| NOUNS.contains(&noun))
}

/// Whether it is an object, or a list of them, that could describe a call. A count of calls has only numbers.
pub fn is_filled(json: Json<'_>) -> bool {
    json.items()
        .next()
        .unwrap_or(json)
        .members()
        .any(|(_, member)| matches!(member.kind(), Kind::String | Kind::Object))
}

/// What makes a part look like a call or a result, as a noun.
pub fn call_in_part(part: Json<'_>) -> Option<String> {
    let kind = first(part, &["type", "part_kind", "kind", "block_type"]).and_then(Json::as_str);
    if let Some(kind) = kind.filter(|kind| names_call(kind)) {
        return Some(format!("a part of the type `{}`", brief(kind)));
    }
    let is_telling = |key: &str, member: Json<'_>| {
        matches!(key, "toolCallId" | "tool_call_id" | "toolName" | "tool_name" | "arguments" | "args")
            || (names_call(key) && is_filled(member))
            || (key == "function" && member.get("name").is_some())
            || (matches!(key, "tool" | "name") && first(part, &["input", "parameters"]).is_some())
    };
    let (key, _) = part.members().find(|(key, member)| !member.is(Kind::Null) && is_telling(key, *member))?;
    Some(format!("a part with `{}`", brief(key)))
}

/// Whether there is a call or a result anywhere in it.
pub fn holds_call(json: Json<'_>) -> bool {
    json.items().any(holds_call)
        || json.members().any(|(key, member)| match member.as_str().filter(|_| key == "type" || key == "$type") {
            // Semantic Kernel's classes have names such as `FunctionCallContent`.
            Some(kind) => names_call(kind.trim_end_matches("Content")),
            None => (is_filled(member) && names_call(&key)) || holds_call(member),
        })
}

/// Whether it is a string that holds a list of parts with a call among them, as a database column may.
pub fn has_parts_as_text(text: Json<'_>) -> bool {
    let is_call = |part: Json<'_>| part.get_str("type").is_some_and(|kind| names_call(&kind)) || holds_call(part);
    text.raw().starts_with("\"[{")
        && text.parse_inside().is_some_and(|list| list.is_ok_and(|list| list.json().items().any(is_call)))
}

/// Whether it is text that starts or ends with the tag of a call in some chat template, or is `[tool(..)]`.
pub fn has_call_tag(text: Json<'_>) -> bool {
    let text = unquoted(text).trim_end_matches("\\n");
    ["[TOOL_CALLS]", "<|python_tag|>", "<functioncall>"].iter().any(|tag| text.starts_with(tag))
        || ["</tool_call>", "</function_calls>", "</function>"].iter().any(|tag| text.ends_with(tag))
        || (text.starts_with('[') && text.ends_with(")]"))
}

/// Whether it is text such as `ToolUseBlock(id='t1', ..)`.
pub fn is_printed_object(json: Json<'_>) -> bool {
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let call = json.raw().strip_prefix('"').and_then(|text| text.strip_suffix(")\"")?.split_once('('));
    call.is_some_and(|(class, fields)| {
        class.starts_with(char::is_uppercase)
            && is_word(class)
            && fields.split_once('=').is_some_and(|(field, _)| is_word(field))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Data;

    #[test]
    fn a_call_is_found_by_the_name_of_its_dotnet_class() {
        for (class, is_call) in [("FunctionCallContent", true), ("functionResult", true), ("TextContent", false)] {
            let saved = Data::parse(format!(r#"{{"Chat": [{{"Items": [{{"$type": "{class}"}}]}}]}}"#)).unwrap();
            assert_eq!(holds_call(saved.json()), is_call, "{class}");
        }
    }
}
