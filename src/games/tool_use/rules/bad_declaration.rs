//! `bad-declaration`.

use crate::games::Findings;
use crate::games::rules::rule;
use crate::games::tool_use::providers::{Provider, SentHistory};
use crate::games::tool_use::{Step, ToolState};
use crate::input::declaration::Declaration;
use crate::model::{Api, Cite, Finding, LogDetail, ToolEvent};
use crate::source::Json;
use crate::words::brief;

rule! {
    RULE = "bad-declaration", Deny;
    catches: "A tool's name or schema that the provider refuses, or a request to Bedrock that has calls and no `toolConfig`.",
    why: "One such tool makes the provider refuse every request that lists it, whether or not the model would call it.",
    bad: r#"{"model": "gpt-5", "messages": [{"role": "user", "content": "Hi."}],
"tools": [{"type": "function", "function": {"name": "clock.now"}}]}"#,
    good: r#"{"model": "gpt-5", "messages": [{"role": "user", "content": "Hi."}],
"tools": [{"type": "function", "function": {"name": "clock_now"}}]}"#,
}

pub fn check(state: &ToolState, step: &Step, findings: &mut Findings<'_>) {
    let Some(sent) = &state.sent else { return };
    match &step.logged.event {
        ToolEvent::Declare { tool, .. } => {
            for declaration in Declaration::all(tool.json()) {
                let untyped = || untyped_schema(sent, declaration, step);
                if let Some(finding) =
                    refusal(sent.provider, declaration, |part| step.at.cite_part(part)).or_else(untyped)
                {
                    findings.report(&RULE, || finding);
                }
            }
        }
        ToolEvent::Detail(LogDetail::RepeatedTool(name)) if sent.provider.refuses_repeated_tool => {
            findings.report(&RULE, || {
                Finding::new(format!("{} refuses a second tool named `{}`", sent.provider.title, brief(name)))
                    .label("declares it again")
                    .with_help("list each tool once, under a name of its own")
            });
        }
        ToolEvent::Call(_)
            if state.call_count == 0
                && state.info.api == Some(Api::Bedrock)
                && state.info.is_request
                && state.tools.own.is_empty() =>
        {
            findings.report(&RULE, || {
                Finding::new("this request has a call, but no `toolConfig`, which Bedrock then requires")
                    .with_help("list the tools in every request whose history has a call")
                    .on_whole_act()
            });
        }
        _ => {}
    }
}

/// A log may shorten its schemas, so this counts only in a history that is about to be sent.
fn untyped_schema(sent: &SentHistory, tool: Declaration<'_>, step: &Step) -> Option<Finding> {
    let applies = sent.is_outgoing && sent.provider.refuses_untyped_schema;
    let schema = tool.json.get("input_schema").filter(|schema| applies && schema.get("type").is_none())?;
    let message =
        format!("{} refuses the tool `{}` for a schema without a `type`", sent.provider.title, brief(tool.name()));
    Some(
        Finding::new(message)
            .label("declares it")
            .with_help(r#"give it "type": "object""#)
            .at(step.at.cite_part(schema)),
    )
}

/// The first thing in a declaration that a provider refuses. `cite` says where a part of it stands.
pub fn refusal(provider: &Provider, tool: Declaration<'_>, cite: impl Fn(Json<'_>) -> Cite) -> Option<Finding> {
    let (name, spelling) = (tool.name(), &provider.tool_name);
    let schema = tool.input_schema();
    let union = |schema| ["oneOf", "anyOf", "allOf"].into_iter().find_map(|key| Some((key, Json::get(schema, key)?)));
    let is_object = |kind: Json<'_>| kind.as_str().is_none_or(|kind| kind.eq_ignore_ascii_case("object"));
    let (part, fault, help) = if name.len() > spelling.longest || spelling.first_refused(&name).is_some() {
        let help = format!("a name has at most {} {}", spelling.longest, spelling.characters());
        (tool.json.get("name")?, "its name".to_owned(), help)
    } else if let Some(kind) = schema?.get("type").filter(|kind| !is_object(*kind)) {
        (
            kind,
            format!("the type {} at the root of its schema", brief(kind)),
            "the arguments are an `object`".to_owned(),
        )
    } else if let Some((key, part)) = union(schema?).filter(|_| provider.refuses_union_at_root) {
        let help = "list all the properties at the root, and say in the description which go together";
        (part, format!("`{key}` at the root of its schema"), help.to_owned())
    } else if provider.refuses_array_without_items {
        let help = "give it `items`; `{}` stands for anything".to_owned();
        (array_without_items(schema?)?, "an array without `items` in its schema".to_owned(), help)
    } else {
        return None;
    };
    let message = format!("{} refuses the tool `{}` for {fault}", provider.title, brief(&name));
    Some(Finding::new(message).label("declares it").with_help(help).at(cite(part)))
}

fn array_without_items(schema: Json<'_>) -> Option<Json<'_>> {
    let mut is_array = false;
    let mut has_items = false;
    for (keyword, value) in schema.members() {
        let inner = match &*keyword {
            "type" => {
                is_array = value.raw() == "\"array\"";
                None
            }
            "items" | "prefixItems" => {
                has_items = true;
                array_without_items(value)
            }
            "properties" | "$defs" => value.members().find_map(|(_, inner)| array_without_items(inner)),
            "anyOf" | "oneOf" | "allOf" => value.items().find_map(array_without_items),
            _ => None,
        };
        if inner.is_some() {
            return inner;
        }
    }
    (is_array && !has_items).then_some(schema)
}

#[cfg(test)]
mod tests {
    use super::super::messages;
    use super::RULE;

    #[test]
    fn an_array_needs_its_items_at_any_depth() {
        let with =
            |schema: &str| messages(&RULE, &RULE.good.replace("now\"", &format!("now\", \"parameters\": {schema}")));
        let fired = with(r#"{"properties": {"a": {"anyOf": [{"type": "array"}]}}}"#);
        assert_eq!(fired, ["OpenAI refuses the tool `clock_now` for an array without `items` in its schema"]);
        assert!(
            with(r#"{"properties": {"a": {"type": "array", "items": {}}}, "default": {"type": "array"}}"#).is_empty()
        );
    }
}
