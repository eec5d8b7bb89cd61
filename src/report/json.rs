//! One JSON object a line. Fields may be added to these records, but never changed or removed.

use std::io;
use std::ops::Not;

use serde::{Serialize, Serializer, ser};
use serde_json::value::RawValue;

use super::{Comparison, Out, Reporter, secrets};
use crate::logic::{Name, Term};
use crate::model::{Finding, Repair, Text};
use crate::monitor::{Counts, JudgedAct, SessionSummary};
use crate::source::json::is_escaped;
use crate::source::{InputError, Note, Place};

pub struct JsonReport;

/// A term as JSON, with all the digits of its numbers.
pub struct AsJson<'a>(pub &'a Term);

impl Serialize for AsJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.0.as_json().to_string()).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

fn by_name<S: Serializer>(labels: &[(Name, Term)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().map(|(name, value)| (name.as_str(), AsJson(value))))
}

/// A session's errors or its warnings, by rule.
pub struct ByRule<'a>(&'a [(Text, Counts)], fn(&Counts) -> u64);

impl Serialize for ByRule<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let ByRule(findings, count) = self;
        serializer.collect_map(findings.iter().map(|(rule, counts)| (rule, count(counts))).filter(|&(_, n)| n > 0))
    }
}

#[derive(Serialize)]
pub struct Location<'a> {
    file: &'a str,
    line: Option<u64>,
    column: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pointer: Option<String>,
}

impl<'a> Location<'a> {
    pub fn of(input: &'a str, place: Option<&'a Place>) -> Self {
        let position = place.map(Place::position);
        Location {
            file: place.and_then(Place::file).unwrap_or(input),
            line: position.map(|position| position.line),
            column: position.map(|position| position.column),
            pointer: place.and_then(Place::pointer).map(|pointer| secrets::mask(&pointer)),
        }
    }
}

#[derive(Serialize)]
pub struct Related<'a> {
    act: Option<u64>,
    #[serde(flatten)]
    location: Location<'a>,
    message: &'a str,
}

pub fn related<'a>(input: &'a str, notes: &'a [Note]) -> Vec<Related<'a>> {
    let related = |note: &'a Note| Related {
        act: note.act,
        location: Location::of(input, Some(&note.place)),
        message: &note.text,
    };
    notes.iter().map(related).collect()
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Line<'a> {
    Finding {
        level: &'a str,
        rule: &'a str,
        #[serde(flatten)]
        location: Location<'a>,
        session: Option<&'a str>,
        game: Option<&'a str>,
        act: Option<u64>,
        agent: Option<&'a str>,
        message: &'a str,
        help: Option<&'a str>,
        related: Vec<Related<'a>>,
        #[serde(skip_serializing_if = "Not::not")]
        fixable: bool,
        #[serde(skip_serializing_if = "Not::not")]
        undecided: bool,
    },
    Verdict {
        #[serde(flatten)]
        location: Location<'a>,
        session: Option<&'a str>,
        game: Option<&'a str>,
        act: u64,
        speaker: &'a str,
        verdict: &'a str,
        stands: bool,
        /// These three are from the first error, for a program that wants no more.
        rule: Option<&'a str>,
        message: Option<&'a str>,
        help: Option<&'a str>,
        findings: Vec<Line<'a>>,
    },
    Session {
        file: &'a str,
        session: Option<&'a str>,
        game: Option<&'a str>,
        acts: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        calls: Option<u64>,
        verdict: &'a str,
        end: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        agreed: Option<AsJson<'a>>,
        #[serde(serialize_with = "by_name")]
        labels: &'a [(Name, Term)],
        errors: ByRule<'a>,
        warnings: ByRule<'a>,
    },
    Error {
        #[serde(flatten)]
        location: Location<'a>,
        message: &'a str,
        help: Option<&'a str>,
        related: Vec<Related<'a>>,
    },
}

impl<'a> Line<'a> {
    pub fn finding(input: &'a str, finding: &'a Finding) -> Self {
        Line::Finding {
            level: finding.severity(),
            rule: &finding.rule,
            location: Location::of(input, Some(&finding.place)),
            session: finding.session(),
            game: finding.game.as_deref(),
            act: finding.act,
            agent: finding.agent.as_ref().map(|agent| agent.as_str()),
            message: &finding.message,
            help: finding.help(),
            related: related(input, &finding.related),
            fixable: finding.repair.as_ref().is_some_and(Repair::is_sure),
            undecided: finding.is_undecided,
        }
    }

    pub fn verdict(input: &'a str, judged: &'a JudgedAct) -> Self {
        let fault = judged.faults().next();
        Line::Verdict {
            location: Location::of(input, Some(&judged.place)),
            session: judged.session.as_deref(),
            game: judged.game.as_deref(),
            act: judged.number,
            speaker: judged.act.speaker.as_str(),
            verdict: judged.verdict.name(),
            stands: judged.stands,
            rule: fault.map(Finding::rule),
            message: fault.map(Finding::message),
            help: fault.and_then(Finding::help),
            findings: judged.findings.iter().map(|finding| Line::finding(input, finding)).collect(),
        }
    }

    pub fn session(input: &'a str, summary: &'a SessionSummary) -> Self {
        Line::Session {
            file: input,
            session: summary.session.as_deref(),
            game: summary.game.as_deref(),
            acts: summary.acts,
            calls: summary.calls,
            verdict: summary.verdict.name(),
            end: summary.outcome.name(),
            message: summary.remark.as_deref(),
            agreed: summary.agreed.as_ref().map(AsJson),
            labels: &summary.labels,
            errors: ByRule(&summary.findings, |counts| counts.errors),
            warnings: ByRule(&summary.findings, |counts| counts.warnings),
        }
    }

    pub fn error(input: &'a str, error: &'a InputError) -> Self {
        Line::Error {
            location: Location::of(input, error.place()),
            message: error.message(),
            help: error.help(),
            related: related(input, error.notes()),
        }
    }
}

/// JSON on one line. It is often read in a terminal, so all that a terminal would obey is escaped.
pub fn text(record: &impl Serialize) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(512);
    serde_json::to_writer(&mut bytes, record)?;
    let text = String::from_utf8(bytes).map_err(io::Error::other)?;
    if text.is_ascii() && !text.contains('\x7f') {
        return Ok(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_escaped(c) { safe += &format!("\\u{:04x}", u32::from(c)) } else { safe.push(c) }
    }
    Ok(safe)
}

pub fn line(out: Out<'_>, record: &impl Serialize) -> io::Result<()> {
    out.write_all((text(record)? + "\n").as_bytes())
}

impl Reporter for JsonReport {
    fn finding(&mut self, out: Out<'_>, input: &str, finding: &Finding) -> io::Result<()> {
        line(out, &Line::finding(input, finding))
    }

    fn session(&mut self, out: Out<'_>, input: &str, summary: &SessionSummary) -> io::Result<()> {
        line(out, &Line::session(input, summary))
    }

    fn comparison(&mut self, out: Out<'_>, comparison: &Comparison) -> io::Result<()> {
        line(out, comparison)
    }

    fn error(&mut self, out: Out<'_>, input: &str, error: &InputError) -> io::Result<()> {
        line(out, &Line::error(input, error))
    }
}
