//! The table of input formats. Each row has a name, a way to recognise the format, and its reader or its mapping.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use super::acl::Acl;
use super::csv::Csv;
use super::json::{self, Found, JsonReader, LineLimit, Recogniser, Shape, looks_like_json};
use super::mapping::{LogUnit, Mapper, Mapping, SessionMapper};
use super::reading::ReadOptions;
use super::records::RecordReader;
use super::unsupported::{self, FailingReader};
use super::{inspect_archive, notation, presets, rpc, tool_logs};
use crate::collections::Map;
use crate::model::folded;
use crate::source::{ErrorKind, InputError, Json, Text, Window, extension};
use crate::words::{brief, nearest};

#[derive(Clone, Copy)]
enum Syntax {
    Notation,
    Acl,
    Csv,
    Json(LineLimit),
    /// JSON of a shape that has a reader of its own.
    Shaped {
        reader: fn(&ReadOptions) -> Box<dyn Shape>,
        /// Returns a reader if a value, with the text before it on its line, shows the input to be of this shape.
        recognise: fn(Json<'_>, &str, &ReadOptions) -> Option<Box<dyn Shape>>,
    },
    /// JSON that the format's mapping turns into a model's messages.
    Mapped(LogUnit),
}

pub struct Format {
    pub name: &'static str,
    pub summary: &'static str,
    extensions: &'static [&'static str],
    /// In a folder, only files with this name before the extension are logs.
    stem: Option<&'static str>,
    pub mapping: Option<&'static str>,
    /// Other names for it, in lower case and with `_` for `-`.
    aliases: &'static [&'static str],
    syntax: Syntax,
}

static LC: Format = Format {
    name: "lc",
    summary: "dialint's own notation",
    extensions: &["lc"],
    stem: None,
    mapping: None,
    aliases: &[],
    syntax: Syntax::Notation,
};

const JSON: Format = Format {
    name: "json",
    summary: "a list of records, or one document for a mapping",
    extensions: &["json"],
    stem: None,
    mapping: None,
    aliases: &[],
    syntax: Syntax::Json(LineLimit::Free),
};

const CSV: Format = Format {
    name: "csv",
    summary: "a table with a header, as spreadsheets save it",
    extensions: &["csv", "tsv"],
    syntax: Syntax::Csv,
    ..JSON
};

/// The row of an agent's or a framework's log that is read through a mapping.
const fn agent_log(name: &'static str, summary: &'static str, mapping: &'static str, unit: LogUnit) -> Format {
    let extensions = &["json", "jsonl", "ndjson"];
    Format { name, summary, extensions, mapping: Some(mapping), syntax: Syntax::Mapped(unit), ..JSON }
}

static INSPECT: Format = Format {
    extensions: &["json", "eval"],
    ..agent_log(
        "inspect",
        "an evaluation log of Inspect, as .json or .eval",
        include_str!("presets/inspect.jq"),
        LogUnit::Session(presets::is_inspect),
    )
};

/// Formats are recognised in this order. `tool-use` takes any message with a role, so it follows the frameworks.
pub static FORMATS: [&Format; 33] = [
    &LC,
    &Format {
        name: "jsonl",
        summary: "JSON Lines: one record a line",
        extensions: &["jsonl", "ndjson"],
        syntax: Syntax::Json(LineLimit::Lines),
        ..JSON
    },
    &JSON,
    &CSV,
    &Format {
        name: "acl",
        summary: "FIPA ACL messages, as JADE writes them",
        extensions: &["acl"],
        syntax: Syntax::Acl,
        ..JSON
    },
    &agent_log(
        "vercel-ui",
        "the UI messages of the Vercel AI SDK",
        include_str!("presets/vercel-ui.jq"),
        LogUnit::Entry(presets::is_vercel_ui),
    ),
    &agent_log(
        "vercel-steps",
        "the steps of a run of the Vercel AI SDK",
        include_str!("presets/vercel-steps.jq"),
        LogUnit::Entry(presets::is_vercel_step),
    ),
    &agent_log(
        "pydantic-ai",
        "the messages of Pydantic AI",
        include_str!("presets/pydantic-ai.jq"),
        LogUnit::Entry(presets::is_pydantic_ai),
    ),
    &agent_log(
        "autogen",
        "the messages of AutoGen AgentChat",
        include_str!("presets/autogen.jq"),
        LogUnit::Entry(presets::is_autogen),
    ),
    &agent_log(
        "agent-framework",
        "the messages of Microsoft Agent Framework",
        include_str!("presets/agent-framework.jq"),
        LogUnit::Entry(presets::is_agent_framework),
    ),
    &agent_log(
        "agent-framework-dotnet",
        "the chat messages of Agent Framework for .NET",
        include_str!("presets/agent-framework-dotnet.jq"),
        LogUnit::Entry(presets::is_agent_framework_dotnet),
    ),
    &agent_log(
        "semantic-kernel",
        "a chat history of Semantic Kernel",
        include_str!("presets/semantic-kernel.jq"),
        LogUnit::Entry(presets::is_semantic_kernel),
    ),
    &agent_log(
        "semantic-kernel-dotnet",
        "a chat history of Semantic Kernel for .NET",
        include_str!("presets/semantic-kernel-dotnet.jq"),
        LogUnit::Entry(presets::is_semantic_kernel_dotnet),
    ),
    &agent_log(
        "haystack",
        "the chat messages of Haystack",
        include_str!("presets/haystack.jq"),
        LogUnit::Entry(presets::is_haystack),
    ),
    &agent_log(
        "llamaindex",
        "the chat messages of LlamaIndex",
        include_str!("presets/llamaindex.jq"),
        LogUnit::Entry(presets::is_llamaindex),
    ),
    &agent_log(
        "smolagents",
        "the steps of a run of smolagents",
        include_str!("presets/smolagents.jq"),
        LogUnit::Entry(presets::is_smolagents),
    ),
    &agent_log(
        "gemini-cli",
        "a session of Gemini CLI",
        include_str!("presets/gemini-cli.jq"),
        LogUnit::Entry(presets::is_gemini_cli),
    ),
    &agent_log(
        "opencode",
        "an exported session of opencode",
        include_str!("presets/opencode.jq"),
        LogUnit::Entry(presets::is_opencode),
    ),
    &agent_log("pi", "a session of the pi coding agent", include_str!("presets/pi.jq"), LogUnit::Entry(presets::is_pi)),
    &agent_log(
        "openhands",
        "the events of OpenHands",
        include_str!("presets/openhands.jq"),
        LogUnit::Entry(presets::is_openhands),
    ),
    &agent_log(
        "openhands-sdk",
        "the events of the OpenHands SDK",
        include_str!("presets/openhands-sdk.jq"),
        LogUnit::Entry(presets::is_openhands_sdk),
    ),
    &agent_log(
        "codex-exec",
        "the output of `codex exec --json`",
        include_str!("presets/codex-exec.jq"),
        LogUnit::Entry(presets::is_codex_exec),
    ),
    &INSPECT,
    &agent_log(
        "atif",
        "a trajectory in Harbor's ATIF",
        include_str!("presets/atif.jq"),
        LogUnit::Session(presets::is_atif),
    ),
    &agent_log(
        "sharegpt",
        "a data set in ShareGPT's format",
        include_str!("presets/sharegpt.jq"),
        LogUnit::Session(presets::is_sharegpt),
    ),
    &agent_log(
        "llama-factory",
        "a data set with LLaMA-Factory's typed parts",
        include_str!("presets/llama-factory.jq"),
        LogUnit::Entry(presets::is_llama_factory),
    ),
    &agent_log(
        "batch",
        "the input or output file of OpenAI's Batch API",
        include_str!("presets/batch.jq"),
        LogUnit::Session(presets::is_batch),
    ),
    &Format {
        name: "mcp",
        summary: "the JSON-RPC messages of the Model Context Protocol",
        extensions: &["jsonl", "ndjson", "json", "log"],
        syntax: Syntax::Shaped { reader: rpc::mcp_reader, recognise: rpc::recognise },
        ..JSON
    },
    &Format {
        name: "a2a",
        summary: "the messages of the Agent2Agent protocol, as JSON-RPC or REST bodies",
        extensions: &["jsonl", "ndjson", "json"],
        syntax: Syntax::Shaped { reader: rpc::a2a_reader, recognise: rpc::recognise },
        ..JSON
    },
    &Format {
        name: "tool-use",
        summary: "the log of a language model that calls tools, in any provider's shape",
        aliases: &[
            "openai",
            "responses",
            "anthropic",
            "bedrock",
            "gemini",
            "adk",
            "langchain",
            "claude_code",
            "codex",
            "cline",
            "swe_agent",
            "mini_swe_agent",
            "tau2",
            "otlp",
            "openinference",
            "openllmetry",
            "langfuse",
        ],
        extensions: &["json", "jsonl", "ndjson"],
        syntax: Syntax::Shaped {
            reader: tool_logs::reader,
            recognise: |value, _, reading| tool_logs::recognise(value, reading),
        },
        ..JSON
    },
    &Format {
        name: "negmas",
        summary: "a NegMAS trace, as CSV",
        mapping: Some(include_str!("presets/negmas.jq")),
        ..CSV
    },
    &Format {
        name: "geniusweb",
        summary: "a GeniusWeb session trace",
        mapping: Some(include_str!("presets/geniusweb.jq")),
        ..JSON
    },
    &Format {
        name: "negotiation-arena",
        summary: "a NegotiationArena game_state.json",
        stem: Some("game_state"),
        mapping: Some(include_str!("presets/negotiation-arena.jq")),
        ..JSON
    },
];

impl Format {
    pub fn named(name: &str) -> Result<&'static Format, InputError> {
        let wanted = folded(name);
        let found = FORMATS
            .into_iter()
            .find(|format| folded(format.name) == wanted || format.aliases.contains(&&*wanted))
            .or_else(|| Format::of_extension(&wanted));
        found.ok_or_else(|| {
            let nearest = nearest(name, FORMATS.map(|format| format.name)).unwrap_or_default();
            InputError::new(format!("there is no input format named `{}`", brief(name)))
                .with_help(format!("the nearest is `{nearest}`"))
                .of_kind(ErrorKind::UnknownName)
        })
    }

    fn of_extension(extension: &str) -> Option<&'static Format> {
        FORMATS.into_iter().filter(|format| !format.is_shaped()).find(|format| format.extensions.contains(&extension))
    }

    /// The format that a file's name tells.
    pub fn of_path(path: &Path) -> Option<&'static Format> {
        Format::of_extension(&extension(path)?)
    }

    /// Whether a search for logs in this format takes the file.
    pub fn claims(&self, path: &Path) -> bool {
        let has_stem =
            |stem| path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().starts_with(stem));
        extension(path).is_some_and(|extension| self.extensions.contains(&&*extension))
            && self.stem.is_none_or(has_stem)
    }

    pub fn notation() -> &'static Format {
        &LC
    }

    /// Whether it has records for a mapping to work on.
    pub fn has_records(&self) -> bool {
        !matches!(self.syntax, Syntax::Notation | Syntax::Acl)
    }

    /// Whether it is recognised by its content, and sets up its own reader or mapping when it is opened.
    pub fn is_shaped(&self) -> bool {
        matches!(self.syntax, Syntax::Shaped { .. } | Syntax::Mapped(_))
    }

    /// The format's own mapping. It is compiled when it is first used, and then shared by all inputs.
    fn compiled_mapping(&self) -> Arc<Mapping> {
        static COMPILED: LazyLock<Mutex<Map<&str, Arc<Mapping>>>> = LazyLock::new(Mutex::default);
        let compile = || Mapping::new(self.name, self.mapping.unwrap_or("."), &[]).expect("a shipped mapping compiles");
        let mut compiled = COMPILED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        Arc::clone(compiled.entry(self.name).or_insert_with(compile))
    }

    /// The reader of a format that has a mapping. The user's `mapping` takes the place of the format's own.
    fn session_mapper(&self, unit: LogUnit, mapping: Option<&Arc<Mapping>>, reading: &ReadOptions) -> Box<dyn Shape> {
        let mapping = mapping.map_or_else(|| self.compiled_mapping(), Arc::clone);
        let mapper = Mapper::new(mapping, |_, reading| Some(tool_logs::mapped_reader(reading)), reading);
        Box::new(SessionMapper::new(mapper, unit, reading))
    }

    /// The reader of an input. With no format, the content decides.
    pub fn open(
        format: Option<&Format>,
        mapping: Option<&Arc<Mapping>>,
        text: Text,
        reading: &ReadOptions,
    ) -> Box<dyn RecordReader> {
        let mut window = Window::new(text);
        let mut format = format;
        if let Some(error) = unsupported::binary_file(&mut window) {
            return FailingReader::reader(error);
        }
        if window.starts_with(inspect_archive::MAGIC) {
            match inspect_archive::samples(window) {
                Ok(samples) => window = Window::new(samples),
                Err(error) => return FailingReader::reader(error),
            }
            format = format.filter(|format| format.name == INSPECT.name).or(mapping.is_none().then_some(&INSPECT));
        }
        let mapper = || mapping.map(|mapping| Mapper::new(Arc::clone(mapping), reader_of_outputs, reading));
        let mapped = |has_lines| mapper().map(|mapper| Box::new(mapper.with_lines(has_lines)) as Box<dyn Shape>);
        let (spread, shape) = match format {
            None if mapping.is_some() || looks_like_json(&mut window, rpc::is_hosts) => {
                (LineLimit::Unknown, mapped(false))
            }
            None => return notation::records(window, reading),
            Some(format) => match format.syntax {
                Syntax::Notation => return notation::records(window, reading),
                Syntax::Acl => return Box::new(Acl::new(window, reading)),
                Syntax::Csv => return Box::new(Csv::new(window, mapper(), reading)),
                Syntax::Json(spread) => (spread, mapped(spread == LineLimit::Lines)),
                Syntax::Shaped { reader, .. } => (LineLimit::Unknown, mapped(false).or_else(|| Some(reader(reading)))),
                Syntax::Mapped(unit) => (LineLimit::Unknown, Some(format.session_mapper(unit, mapping, reading))),
            },
        };
        let last_resort =
            |value: Json<'_>, reading: &ReadOptions| tool_logs::is_unread(value).then(|| tool_logs::reader(reading));
        Box::new(JsonReader::new(window, spread, shape, Recogniser { reader_for, last_resort }, reading))
    }
}

/// The reader of the first format that recognises a value. `prefix` is the text before the value on its line.
pub fn recognise(value: Json<'_>, prefix: &str, reading: &ReadOptions) -> Option<Box<dyn Shape>> {
    FORMATS.into_iter().find_map(|format| match format.syntax {
        Syntax::Mapped(unit) if unit.recognises(value) => Some(format.session_mapper(unit, None, reading)),
        Syntax::Shaped { recognise, .. } if !json::holds_acts(value) => recognise(value, prefix, reading),
        _ => None,
    })
}

/// The reader of a log, if one of the first values or lines of an input shows that it is one.
pub fn known_log(found: &Found, reading: &ReadOptions) -> Option<Box<dyn Shape>> {
    match found {
        Found::Value(data, prefix) => recognise(data.json(), prefix, reading),
        Found::UnparsedLine(line) if rpc::is_hosts(&String::from_utf8_lossy(line.place.statement())) => {
            Some(rpc::mcp_reader(reading))
        }
        Found::UnparsedLine(line) => tool_logs::recognise_broken(line, reading),
        _ => None,
    }
}

fn reader_for(found: &Found, reading: &ReadOptions) -> Option<Box<dyn Shape>> {
    match found {
        Found::Value(data, _) if let Some(refusal) = unsupported::stream_of_chunks(data.json()) => Some(refusal),
        _ => known_log(found, reading),
    }
}

/// The reader for what a user's mapping gives, if that is a message or a session in any format.
fn reader_of_outputs(output: Json<'_>, reading: &ReadOptions) -> Option<Box<dyn Shape>> {
    let is_mapped =
        FORMATS.iter().any(|format| matches!(format.syntax, Syntax::Mapped(unit) if unit.recognises(output)));
    if !is_mapped && !json::holds_acts(output) && tool_logs::is_session_or_message(output) {
        return Some(tool_logs::mapped_reader(reading));
    }
    recognise(output, "", reading)
}
