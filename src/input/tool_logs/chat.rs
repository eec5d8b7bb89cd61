//! A message with a role, as in OpenAI's Chat Completions and the many formats that follow it, LangChain's among them.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::dialect::LogDialect;
use super::members::{
    arguments, error_flag, first, has_text, id_of, id_under, is_true, single_argument, time_of, unquoted,
};
use super::parts;
use super::unknown::{call_in_part, has_call_tag, has_parts_as_text, holds_call, is_filled, names_call};
use super::writer::{EventWriter, FORMATS_HELP, LoggedResult, flagged, status_named};
use crate::collections::Set;
use crate::input::python_literal;
use crate::input::tool_result::is_empty;
use crate::logic::Name;
use crate::model::{Api, Author, CallKind, LogDetail, MessageRole, Status, ToolCall};
use crate::source::json::Kind;
use crate::source::{Data, Json};
use crate::words::brief;

pub fn role_named(role: &str) -> Option<MessageRole> {
    match role {
        "user" | "human" => Some(MessageRole::User),
        "assistant" | "model" | "ai" => Some(MessageRole::Model),
        "system" | "developer" => Some(MessageRole::System),
        "tool" | "function" | "ipython" => Some(MessageRole::Tool),
        _ if role.contains(char::is_uppercase) && role.is_ascii() => role_named(&role.to_lowercase()),
        _ => None,
    }
}

pub fn is_message(json: Json<'_>) -> bool {
    let has_role = json.get_str("role").is_some_and(|role| role_named(&role).is_some() || role == "unreadable");
    let has_content =
        || ["content", "parts", "tool_calls", "function_call"].iter().any(|key| json.member(key).is_some());
    // A message of the A2A protocol has a role and parts too.
    has_role && has_content() && json.get("messageId").is_none()
}

/// The object that has the fields of a LangChain message, and the role that its class stands for. The fields are flat,
/// under `data`, or serialised under `kwargs`.
pub fn langchain_fields(json: Json<'_>) -> Option<(Json<'_>, String)> {
    let (fields, class) = match json.get("lc").and(json.get("kwargs")) {
        Some(fields) => (fields, json.get("id")?.items().last()?.as_str()?),
        None => (json.get("data").filter(|data| data.is(Kind::Object)).unwrap_or(json), json.get_str("type")?),
    };
    let role = class.split("Message").next().unwrap_or_default().to_lowercase();
    // A `ChatMessage` names its own role.
    let has_role = role_named(&role).is_some() || (role == "chat" && fields.get("role").is_some());
    (has_role && (fields.member("content").is_some() || fields.get("tool_calls").is_some())).then_some((fields, role))
}

/// The members of a message, found in one pass.
#[derive(Default)]
struct MessageMembers<'a> {
    role: Option<Json<'a>>,
    content: Option<Json<'a>>,
    null_content: Option<Json<'a>>,
    has_parts: bool,
    calls: Vec<Json<'a>>,
    /// The id of the call that it answers, or a list of them.
    call_id: Option<Json<'a>>,
    name: Option<Json<'a>>,
    is_error: Option<bool>,
    status: Option<Status>,
    time: Option<Json<'a>>,
    is_abandoned: bool,
    /// The other lists and objects.
    others: SmallVec<[(Cow<'a, str>, Json<'a>); 4]>,
}

impl<'a> MessageMembers<'a> {
    fn of(json: Json<'a>) -> MessageMembers<'a> {
        let mut members = MessageMembers::default();
        let mut older_call = None;
        for (key, member) in json.members() {
            match (&*key, member.kind()) {
                ("content", Kind::Null) => members.null_content = Some(member),
                (_, Kind::Null) => {}
                ("role", _) => members.role = Some(member),
                ("content", _) if !members.has_parts => members.content = Some(member),
                ("parts", Kind::List | Kind::Object) => {
                    members.content = Some(member);
                    members.has_parts = true;
                }
                ("tool_calls" | "invalid_tool_calls", Kind::List) => members.calls.extend(member.items()),
                ("function_call", Kind::Object) => older_call = Some(member).filter(|call| !is_empty(*call)),
                ("tool_call_id", _) => members.call_id = Some(member),
                ("tool_call_ids", _) if !is_empty(member) => members.call_id = Some(member),
                ("name" | "tool_name", _) => members.name = Some(member),
                ("status", _) => members.status = status_named(unquoted(member)),
                ("is_error" | "error", _) => members.is_error = members.is_error.max(error_flag(member)),
                ("timestamp" | "created_at", _) => members.time = Some(member),
                ("abandoned", Kind::Bool) => members.is_abandoned = member.raw() == "true",
                (_, Kind::List | Kind::Object) | ("tool_calls" | "function_call" | "recipient", Kind::String) => {
                    members.others.push((key, member));
                }
                _ => {}
            }
        }
        // Some gateways repeat a call in the older form.
        let name_of = |call: &Json<'a>| call.get("function").unwrap_or(*call).get("name");
        let is_repeat =
            older_call.is_some_and(|older| members.calls.iter().any(|call| name_of(call) == name_of(&older)));
        members.calls.extend(older_call.filter(|_| !is_repeat));
        members
    }

    fn other(&self, wanted: &str) -> Option<Json<'a>> {
        self.others.iter().find(|(key, _)| key == wanted).map(|(_, member)| *member)
    }
}

/// `default_role` is the role of a message that names none.
pub fn read(json: Json<'_>, default_role: Option<&str>, writer: &mut EventWriter<'_>) {
    let mut members = MessageMembers::of(json);
    if members.calls.is_empty() {
        // LangChain keeps here what the provider sent, and its older versions have the calls nowhere else.
        members.calls =
            members.other("additional_kwargs").map(|sent| MessageMembers::of(sent).calls).unwrap_or_default();
    }
    writer.time = members.time.and_then(time_of).or(writer.time);
    writer.is_abandoned |= members.is_abandoned;
    let name = members.role.and_then(Json::as_str).filter(|role| !role.is_empty());
    let name = name.as_deref().or(default_role).unwrap_or("user");
    let role = role_named(name);
    let answers_call = members.call_id.is_some_and(|id| !is_empty(id));
    let is_result = role == Some(MessageRole::Tool)
        || members.content.is_some_and(|text| unquoted(text).starts_with("<tool_response>"));
    writer.role = role.unwrap_or(MessageRole::System);
    match role {
        Some(MessageRole::Model) => {
            writer.session.has_tagged_calls = members.calls.is_empty() && members.content.is_some_and(has_call_tag);
            read_speech(&members, Author::Model, writer);
        }
        // The harness took such a call from the text and ran it, so its result is no orphan.
        _ if is_result && writer.session.has_tagged_calls => {
            writer.unreadable(
                json,
                "this is the result of a call in the model's text, which is not read",
                FORMATS_HELP,
            );
            writer.context(json);
        }
        Some(MessageRole::Tool) if members.has_parts => read_speech(&members, Author::System, writer),
        _ if answers_call => read_result(json, &members, writer),
        Some(MessageRole::Tool) => read_result(json, &members, writer),
        Some(MessageRole::User) => read_speech(&members, Author::User, writer),
        Some(MessageRole::System) => read_speech(&members, Author::System, writer),
        None if name == "unreadable" => {
            let reason = members.content.and_then(Json::as_str).unwrap_or("a call could not be read".into());
            writer.unreadable(json, reason, "check the log of the model's messages instead");
        }
        None if names_call(name) || name == "observation" => {
            writer.unknown_call(json, &format!("a message with the role `{}`", brief(name)));
            writer.context(json);
        }
        None => {
            let message = format!("the role `{}` is not known, so its messages count as instructions", brief(name));
            writer.warn(json, message, FORMATS_HELP);
            read_speech(&members, Author::System, writer);
        }
    }
}

/// For a message that has no call in a member that is read.
fn report_unknown_calls(members: &MessageMembers<'_>, writer: &mut EventWriter<'_>) {
    let is_call = |(key, member): &&(Cow<'_, str>, Json<'_>)| {
        let has_calls = is_filled(*member) || member.raw().starts_with("\"[{");
        let is_made =
            |item: Json<'_>| item.get("name").and(item.get("arguments")).is_some() && item.get("description").is_none();
        let lists_call = writer.role == MessageRole::Model && member.items().any(is_made);
        (has_calls && names_call(key)) || lists_call || holds_call(*member)
    };
    if let Some((key, member)) = members.others.iter().find(is_call)
        && !members.content.is_some_and(holds_call)
    {
        writer.unknown_call(*member, &format!("the field `{}`", brief(key)));
    }
}

/// Whether the content is empty, and its message has nothing else but a role.
fn is_all_of_empty_message(content: Json<'_>) -> bool {
    let is_bare = |message: Json<'_>| message.members().all(|(key, member)| key == "role" || is_empty(member));
    matches!(content.raw(), "\"\"" | "[]" | "null") && content.parent().is_some_and(is_bare)
}

fn is_tool_address(recipient: Json<'_>) -> bool {
    let name = unquoted(recipient);
    name == "python" || ["functions.", "browser.", "container."].iter().any(|start| name.starts_with(start))
}

fn read_speech(members: &MessageMembers<'_>, author: Author, writer: &mut EventWriter<'_>) {
    let dialect = writer.session.dialect;
    if author == Author::System
        && let Some(tools) = members.other("tools")
    {
        writer.declare(tools);
    }
    // In Chat Completions each message stands alone: it is not merged with the model's message before or after it.
    let stands_alone = !members.calls.is_empty() || dialect == LogDialect::Provider(Api::ChatCompletions);
    if stands_alone && author == Author::Model {
        writer.session.is_turn_open = false;
    }
    // The members of these formats are known, and those beside the content repeat the provider's response.
    let is_known = matches!(dialect, LogDialect::ClaudeCode | LogDialect::Tau2 | LogDialect::MiniSweAgent);
    if members.calls.is_empty() && !is_known {
        report_unknown_calls(members, writer);
    }
    match members.content.or(members.null_content) {
        // LangChain has each call twice, and only `tool_calls` is sure to have all its arguments.
        Some(list) if list.is(Kind::List) && !members.calls.is_empty() => {
            let ids: Set<_> = members.calls.iter().filter_map(|call| id_under(*call, &["id"])).collect();
            let id = |part: Json<'_>| id_under(part.get("toolUse").unwrap_or(part), &["call_id", "id", "toolUseId"]);
            let is_copy = |part: &Json<'_>| id(*part).is_some_and(|id| ids.contains(&id));
            parts::read_all(list, list.items().filter(|part| !is_copy(part)), author, writer);
        }
        Some(text) if author == Author::Model && has_parts_as_text(text) => {
            let message = "this content is a list of parts inside a string, so its call is not read";
            writer.unreadable(
                text,
                message,
                "parse it first, as with `--map '.messages[].content |= (fromjson? // .)'`",
            );
        }
        // In OpenAI's Harmony format, a call is a message that is addressed to the tool.
        Some(text) if author == Author::Model && members.other("recipient").is_some_and(is_tool_address) => {
            writer.unknown_call(text, "a message with a `recipient`");
        }
        Some(empty) if !is_known && is_all_of_empty_message(empty) => {
            writer.detail(empty, LogDetail::EmptyMessage);
        }
        Some(content) => parts::read(content, author, writer),
        None => {}
    }
    // In tau2-bench the simulated user has tools of its own. The agent is never sent those calls or their results.
    let is_by_user = dialect == LogDialect::Tau2 && author == Author::User;
    writer.is_abandoned |= is_by_user;
    for call in &members.calls {
        read_call(*call, is_by_user, writer);
    }
    if !members.calls.is_empty() {
        writer.session.is_turn_open = false;
    }
}

fn read_call(json: Json<'_>, is_by_user: bool, writer: &mut EventWriter<'_>) {
    if !json.is(Kind::Object) {
        return writer.unknown_call(json, "this item of `tool_calls`");
    }
    let inner = |key| json.get(key).filter(|inner| inner.is(Kind::Object));
    let is_mapped = writer.session.dialect == LogDialect::Mapped;
    let (named, arguments) = match inner("custom") {
        Some(custom) => (custom, single_argument(custom.get("input"))),
        None => {
            let function = inner("function").unwrap_or(json);
            let given = first(function, &["arguments", "args", "parameters", "input"]);
            let is_recorded = !is_mapped || given.is_some();
            (function, if is_recorded { read_arguments(given, writer) } else { None })
        }
    };
    let tool = first(named, &["name", "function"]).and_then(Json::as_str);
    if tool.is_none() && first(json, &["function", "custom"]).is_none() {
        return writer.unknown_call(json, "a call with no `name`");
    }
    let kind = if is_by_user {
        CallKind::User
    } else if is_true(json, "async") {
        CallKind::Background
    } else if is_mapped && is_true(json, "provider") {
        CallKind::Provider
    } else {
        CallKind::Blocking
    };
    let id = id_under(json, &["id", "tool_call_id"]);
    writer.call(json, ToolCall { id, tool: tool.unwrap_or_default().into(), namespace: None, arguments, kind });
}

/// A harness may log the arguments of every call with Python's `str`. Where others are JSON, the model is at fault.
fn read_arguments(given: Option<Json<'_>>, writer: &mut EventWriter<'_>) -> Option<Data> {
    if given.is_some_and(is_json_in_string) {
        writer.session.prints_python.get_or_insert(false);
    }
    if let Some(text) = given.filter(|text| text.raw().starts_with("\"{'"))
        && let Some(literal) = text.as_str().and_then(|text| python_literal::parse(&text))
    {
        if writer.session.prints_python.is_none() {
            let root = std::iter::successors(Some(text), |json| json.parent()).last().unwrap_or(text);
            let prints_python = !has_json_arguments(root);
            writer.session.prints_python = Some(prints_python);
            if prints_python {
                let message =
                    "arguments are logged as Python prints them, so whether the model wrote valid JSON is not checked";
                writer.warn(text, message, "log them with `json.dumps`, or as the model wrote them");
            }
        }
        if writer.session.prints_python == Some(true) {
            return Some(literal);
        }
    }
    arguments(given)
}

fn is_json_in_string(text: Json<'_>) -> bool {
    text.raw().starts_with("\"{\\\"")
}

fn has_json_arguments(json: Json<'_>) -> bool {
    json.items().any(has_json_arguments)
        || json
            .members()
            .any(|(key, member)| (key == "arguments" && is_json_in_string(member)) || has_json_arguments(member))
}

fn read_result(json: Json<'_>, members: &MessageMembers<'_>, writer: &mut EventWriter<'_>) {
    // AutoGen and tau2-bench may gather the results of one turn in one message.
    if let Some(results) = members.other("tool_responses").or_else(|| members.other("tool_messages")) {
        for result in results.items() {
            read(result, Some("tool"), writer);
        }
        return;
    }
    let mut call_id = members.call_id;
    if writer.session.dialect == LogDialect::Tau2 {
        call_id = call_id.or_else(|| json.get("id"));
        writer.is_abandoned |= has_text(json, "requestor", "user");
    }
    let status = match members.status {
        Some(Status::Running | Status::NeverRan) => members.status,
        status => flagged(members.is_error.max(status.map(|status| status == Status::Failed))),
    };
    let tool = members.name.and_then(Json::as_str).filter(|name| !name.is_empty()).map(Name::from);
    let content = members.content.or_else(|| json.member("content"));
    let is_about_call = |part: Json<'_>| {
        call_in_part(part).is_some() || holds_call(part) || has_text(part, "type", "tool-approval-response")
    };
    let has_own_results = |list: &Json<'_>| list.items().next().is_some_and(is_about_call);
    if let Some(list) = content.filter(|list| call_id.is_none() && has_own_results(list)) {
        return parts::read(list, Author::System, writer);
    }
    match call_id.filter(|ids| ids.is(Kind::List)) {
        Some(ids) => {
            for id in ids.items() {
                writer.result(json, LoggedResult { id: id_of(id), tool: tool.clone(), content, status });
            }
        }
        None => writer.result(json, LoggedResult { id: call_id.and_then(id_of), tool, content, status }),
    }
}
