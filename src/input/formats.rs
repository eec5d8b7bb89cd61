//! The table of input formats. A preset is a format with a mapping of its own.

use std::io::Read;
use std::path::Path;

use super::acl::Acl;
use super::csv::Csv;
use super::json::Json;
use super::source::extension;
use super::{Reading, Statements, records};
use crate::notation::{Dialect, InputError, Reader, folded};
use crate::words::{brief, nearest};

type Open = fn(Box<dyn Read + Send>, &Reading) -> Box<dyn Statements>;

pub struct Format {
    pub name: &'static str,
    pub summary: &'static str,
    extensions: &'static [&'static str],
    /// In a folder, only files with this name before the extension are logs.
    stem: Option<&'static str>,
    pub mapping: Option<&'static str>,
    /// Whether it has records for a mapping to work on.
    pub has_records: bool,
    pub(super) open: Open,
}

pub static LC: Format = Format {
    name: "lc",
    summary: "dialint's own notation",
    extensions: &["lc"],
    stem: None,
    mapping: None,
    has_records: false,
    open: |text, reading| Box::new(Reader::new(text, if reading.live { Dialect::Live } else { Dialect::Transcript })),
};

const JSON: Format = Format {
    name: "json",
    summary: "a list of records, or one document for a mapping",
    extensions: &["json"],
    stem: None,
    mapping: None,
    has_records: true,
    open: |text, reading| records(Json::new(text, reading, false), reading),
};

const CSV: Format = Format {
    name: "csv",
    summary: "a table with a header, as spreadsheets save it",
    extensions: &["csv", "tsv"],
    open: |text, reading| records(Csv::new(text, reading), reading),
    ..JSON
};

pub static FORMATS: [&Format; 9] = [
    &LC,
    &Format {
        name: "jsonl",
        summary: "JSON Lines: one record a line",
        extensions: &["jsonl", "ndjson"],
        open: |text, reading| records(Json::new(text, reading, true), reading),
        ..JSON
    },
    &JSON,
    &CSV,
    &Format {
        name: "acl",
        summary: "FIPA ACL messages, as JADE writes them",
        extensions: &["acl"],
        has_records: false,
        open: |text, reading| records(Acl::new(text, reading), reading),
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
    &Format {
        name: "a2a",
        summary: "the JSON-RPC messages of the Agent2Agent protocol",
        extensions: &["jsonl", "ndjson", "json"],
        mapping: Some(include_str!("presets/a2a.jq")),
        ..JSON
    },
];

impl Format {
    pub fn named(name: &str) -> Result<&'static Format, InputError> {
        let wanted = folded(name);
        let found =
            FORMATS.into_iter().find(|format| folded(format.name) == wanted).or_else(|| Format::of_extension(&wanted));
        found.ok_or_else(|| {
            let nearest = nearest(name, FORMATS.map(|format| format.name)).unwrap_or_default();
            InputError::new(format!("there is no input format named `{}`", brief(name)))
                .with_help(format!("the nearest is `{nearest}`"))
        })
    }

    fn of_extension(extension: &str) -> Option<&'static Format> {
        FORMATS.into_iter().find(|format| format.extensions.contains(&extension))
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
}
