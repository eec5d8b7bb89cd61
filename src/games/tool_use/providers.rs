//! What each provider refuses, in one table, and what a history has had so far as its provider sees it.
//!
//! A limit is in the table only if no request that a provider is known to have accepted contradicts it.

use super::step::Step;
use crate::games::Environment;
use crate::model::{Api, Author, CallKind, Cite, Given, LogDetail, LogInfo, MessageRole, ToolEvent};
use crate::source::{ErrorKind, InputError};
use crate::words::{brief, series};

/// The names or ids that a provider takes: ASCII letters, digits and these signs.
pub struct NameLimits {
    pub longest: usize,
    pub signs: &'static str,
}

impl NameLimits {
    pub fn first_refused(&self, text: &str) -> Option<char> {
        text.chars().find(|c| !c.is_ascii_alphanumeric() && !self.signs.contains(*c))
    }

    pub fn characters(&self) -> String {
        let signs = self.signs.chars().map(|sign| format!("`{sign}`"));
        series(["letters".to_owned(), "digits".to_owned()].into_iter().chain(signs), "and")
    }
}

/// Where the results of a message's calls must stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResultOrder {
    Anywhere,
    /// Next, with nothing else before or between them.
    First,
    /// All in the next message.
    Together,
}

pub struct Provider {
    /// As `--provider` takes it.
    pub name: &'static str,
    pub title: &'static str,
    pub api: Api,
    /// How the names of its models start. Other vendors take some shapes too, with other limits.
    models: &'static [&'static str],
    /// Whether its shape tells it, in a log that names no model.
    owns_shape: bool,
    /// `None` if it may have any characters. The length is given apart.
    pub id_signs: Option<&'static str>,
    pub longest_id: usize,
    pub needs_id: bool,
    pub tool_name: NameLimits,
    pub results: ResultOrder,
    pub refuses_empty_text: bool,
    pub refuses_empty_message: bool,
    pub refuses_half_surrogate: bool,
    pub refuses_array_without_items: bool,
    pub refuses_union_at_root: bool,
    pub refuses_untyped_schema: bool,
    pub refuses_repeated_tool: bool,
    source: &'static str,
}

const OPENAI: Provider = Provider {
    name: "openai",
    title: "OpenAI",
    api: Api::ChatCompletions,
    models: &["gpt-3", "gpt-4", "gpt-5", "gpt-6", "chatgpt-", "ft:gpt-", "o1", "o3", "o4"],
    owns_shape: false,
    id_signs: None,
    longest_id: 40,
    needs_id: true,
    tool_name: NameLimits { longest: 128, signs: "_-" },
    results: ResultOrder::First,
    refuses_empty_text: false,
    refuses_empty_message: false,
    refuses_half_surrogate: false,
    refuses_array_without_items: true,
    refuses_union_at_root: true,
    refuses_untyped_schema: false,
    refuses_repeated_tool: false,
    source: "its Chat Completions reference, and the errors reported in vercel/ai#5171, bug-ops/zeph#3235 and \
        apify/apify-mcp-server#36",
};

pub static PROVIDERS: [Provider; 5] = [
    OPENAI,
    Provider {
        title: "OpenAI's Responses API",
        api: Api::Responses,
        longest_id: 64,
        results: ResultOrder::Anywhere,
        source: "its Responses reference, and the error reported in openai/codex#10722",
        ..OPENAI
    },
    Provider {
        name: "anthropic",
        title: "Anthropic",
        api: Api::Anthropic,
        models: &["claude"],
        owns_shape: true,
        id_signs: Some("_-"),
        longest_id: usize::MAX,
        refuses_empty_text: true,
        refuses_empty_message: true,
        refuses_half_surrogate: true,
        refuses_untyped_schema: true,
        refuses_repeated_tool: true,
        refuses_array_without_items: false,
        source: "its guide to tool use, and the errors reported in maximhq/bifrost#5097, danny-avila/LibreChat#13162, \
            tidyverse/ellmer#709 and anthropics/claude-code#8210, #21726, #41992 and #56064",
        ..OPENAI
    },
    Provider {
        name: "bedrock",
        title: "Bedrock",
        api: Api::Bedrock,
        models: &[""],
        owns_shape: true,
        id_signs: Some("_-.:"),
        longest_id: 64,
        tool_name: NameLimits { longest: 64, signs: "_-" },
        results: ResultOrder::Together,
        refuses_empty_text: true,
        refuses_empty_message: true,
        refuses_array_without_items: false,
        refuses_union_at_root: false,
        source: "its Converse reference, and the errors reported in anomalyco/opencode#41780, vxcontrol/pentagi#196 and \
            archestra-ai/archestra#4220",
        ..OPENAI
    },
    Provider {
        name: "gemini",
        title: "Gemini",
        api: Api::Gemini,
        models: &["gemini"],
        owns_shape: true,
        longest_id: usize::MAX,
        needs_id: false,
        tool_name: NameLimits { longest: 128, signs: "_-.:" },
        results: ResultOrder::Together,
        refuses_empty_message: true,
        refuses_array_without_items: false,
        refuses_union_at_root: false,
        source: "its guides to function calling and thought signatures, and the errors reported in \
            docker/docker-agent#2959, crewAIInc/crewAI#4693 and vercel/ai#3775",
        ..OPENAI
    },
];

impl Provider {
    pub fn named(name: &str) -> Result<&'static Provider, InputError> {
        PROVIDERS.iter().find(|provider| provider.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            InputError::new(format!("there is no provider named `{}`", brief(name)))
                .with_help("the providers are openai, anthropic, bedrock and gemini")
                .of_kind(ErrorKind::UnknownName)
        })
    }

    /// The provider that `--provider` names.
    pub fn given(environment: &Environment) -> Option<&'static Provider> {
        environment.settings.iter().rev().find_map(|setting| match setting {
            Given::Provider(name) => Provider::named(name).ok(),
            _ => None,
        })
    }

    /// Its limits and their source, for `explain`.
    pub fn description(&self) -> String {
        let mut limits = Vec::new();
        limits.extend((self.longest_id < usize::MAX).then(|| format!("ids of at most {} characters", self.longest_id)));
        limits.extend(self.id_signs.map(|signs| format!("ids of {}", NameLimits { longest: 0, signs }.characters())));
        limits.push(format!("tool names of at most {} {}", self.tool_name.longest, self.tool_name.characters()));
        limits.extend(match self.results {
            ResultOrder::Anywhere => None,
            ResultOrder::First => Some("results directly after their calls".to_owned()),
            ResultOrder::Together => Some("the results of one turn in the next message".to_owned()),
        });
        format!("{} takes {}. This rests on {}.", self.title, limits.join("; "), self.source)
    }
}

/// What the rules on providers remember of a history.
#[derive(Clone)]
pub struct SentHistory {
    pub provider: &'static Provider,
    /// `--provider` says that it is about to be sent.
    pub is_outgoing: bool,
    /// The log has the messages in the provider's own shape. Otherwise only ids and declarations reach it unchanged.
    pub is_native: bool,
    /// The message and the place of the first thing since the model's latest call that is neither in its turn nor a result.
    pub interruption: Option<(u32, Cite)>,
    /// The message and the place of the first result since the model's latest call.
    pub first_result: Option<(u32, Cite)>,
    /// A reasoning item with an id, which nothing has followed yet.
    pub last_reasoning: Option<Cite>,
    /// An empty message of the model's, which nothing has followed yet.
    pub empty_reply: Option<Cite>,
    /// The first call since the user last spoke that should have a signature, and has none.
    pub unsigned_call: Option<Cite>,
    /// The model has made a call since the latest result or user's text. Only the first of them has a signature.
    is_among_calls: bool,
}

impl SentHistory {
    /// `None` if neither `--provider` nor the log's shape and model tell the provider.
    pub fn new(info: &LogInfo, given: Option<&'static Provider>) -> Option<SentHistory> {
        let of_shape = PROVIDERS.iter().find(|provider| Some(provider.api) == info.api);
        let serves_model = |provider: &&Provider| match &info.model {
            // A cloud puts its own words before the name, as in `us.anthropic.claude-opus-5`.
            Some(model) if provider.owns_shape => {
                model.split(['.', '/']).any(|name| provider.models.iter().any(|start| name.starts_with(start)))
            }
            Some(model) => provider.models.iter().any(|start| model.starts_with(start)),
            None => provider.owns_shape,
        };
        let provider = match given {
            Some(given) => of_shape.filter(|provider| provider.name == given.name).unwrap_or(given),
            None => of_shape.filter(serves_model)?,
        };
        Some(SentHistory {
            provider,
            is_outgoing: given.is_some(),
            is_native: info.api == Some(provider.api),
            interruption: None,
            first_result: None,
            last_reasoning: None,
            empty_reply: None,
            unsigned_call: None,
            is_among_calls: false,
        })
    }

    fn interrupt(&mut self, step: &Step) {
        if self.interruption.is_none() {
            self.interruption = step.logged.sent_in.map(|message| (message.index, step.at.cite()));
        }
    }

    pub fn update(&mut self, step: &Step) {
        let has_id = matches!(step.logged.event, ToolEvent::Detail(LogDetail::Reasoning { has_id: true, .. }));
        self.last_reasoning = has_id.then(|| step.at.cite());
        let role = step.logged.sent_in.map(|message| message.role);
        let is_empty = step.logged.event == ToolEvent::Detail(LogDetail::EmptyMessage);
        self.empty_reply = (is_empty && role == Some(MessageRole::Model)).then(|| step.at.cite());
        match &step.logged.event {
            ToolEvent::Call(call) if call.kind != CallKind::Provider => {
                self.interruption = None;
                self.first_result = None;
                self.is_among_calls = true;
            }
            ToolEvent::Result(_) if step.call.as_ref().is_some_and(|call| call.kind != CallKind::Provider) => {
                self.is_among_calls = false;
                if self.first_result.is_none() {
                    self.first_result = step.logged.sent_in.map(|message| (message.index, step.at.cite()));
                }
            }
            ToolEvent::Text { author: Author::User, .. } => {
                self.is_among_calls = false;
                self.unsigned_call = None;
            }
            ToolEvent::Text { author: Author::System, .. }
            | ToolEvent::Detail(LogDetail::Attachment | LogDetail::EmptyMessage)
                if role.is_some_and(|role| role != MessageRole::Model) =>
            {
                self.interrupt(step);
            }
            // The other providers merge consecutive messages of the model's.
            ToolEvent::Detail(LogDetail::EmptyMessage) if self.provider.api == Api::ChatCompletions => {
                self.interrupt(step)
            }
            ToolEvent::Detail(LogDetail::UnsignedCall) if !self.is_among_calls => {
                self.unsigned_call.get_or_insert_with(|| step.at.cite());
            }
            _ => {}
        }
    }
}
