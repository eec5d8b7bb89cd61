//! Statements written out again, in the notation or as the records that the JSON Lines reader takes.

use std::io;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{Out, json};
use crate::collections::Map;
use crate::logic::Name;
use crate::notation::{Act, Agent, Body, InputError, Statement, Written, givens_text, mixed_currencies};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// dialint's own notation
    #[default]
    Lc,
    /// JSON Lines
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
}

#[derive(Default, Serialize)]
struct Record<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<&'a str>,
    #[serde(flatten)]
    act: Option<ActFields<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Box<RawValue>>,
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

#[derive(Serialize)]
struct ActFields<'a> {
    act: &'a str,
    speaker: &'a str,
    addressees: Vec<&'a str>,
}

/// Records have no blocks and no comments, so each is given what those mean for it.
#[derive(Default)]
pub struct Converter {
    block: Option<Name>,
    allowed: Vec<Name>,
    /// That of the givens outside any session.
    shared_currency: Option<char>,
    currencies: Map<Option<Name>, char>,
}

/// A number keeps all its digits.
fn content(act: &Act) -> serde_json::Result<Option<Box<RawValue>>> {
    let number =
        act.content.as_ref().and_then(|content| content.as_term()?.as_number()).filter(|_| act.riders.is_none());
    match number {
        Some(number) => RawValue::from_string(number.to_string()).map(Some),
        None => act.content_text().map(|text| serde_json::value::to_raw_value(&text.to_string())).transpose(),
    }
}

impl Converter {
    fn scope(&self, statement: &Statement) -> Option<Name> {
        statement.session_within(self.block.as_ref()).cloned()
    }

    /// Amounts are written without their signs, after which a check could no longer see that they are mixed.
    pub fn refuse_mixed_currencies(&mut self, written: &Written) -> Result<(), InputError> {
        let Some(currency) = written.currency else { return Ok(()) };
        let earlier = match self.scope(&written.statement) {
            None if written.statement.act().is_none() => self.shared_currency.replace(currency),
            scope => self.currencies.insert(scope, currency).or(self.shared_currency),
        };
        match earlier.filter(|&earlier| earlier != currency) {
            Some(earlier) => Err(mixed_currencies(earlier, currency).placed(written.place.clone())),
            None => Ok(()),
        }
    }

    pub fn write(&mut self, out: Out<'_>, target: Target, statement: &Statement) -> io::Result<()> {
        if matches!(&statement.body, Body::Givens(givens) if givens.is_empty()) {
            return Ok(());
        }
        let scope = self.scope(statement);
        match &statement.body {
            Body::Block(name) => self.block = Some(name.clone()),
            Body::End => {
                self.block.take_if(|block| Some(&*block) == scope.as_ref());
                self.currencies.remove(&scope);
            }
            _ => {}
        }
        if target == Target::Lc {
            let is_comment = matches!(statement.body, Body::Allow(_));
            return if is_comment {
                writeln!(out, "{}", Statement { session: None, ..statement.clone() })
            } else {
                writeln!(out, "{statement}")
            };
        }
        let mut record = Record { session: scope.as_deref(), ..Record::default() };
        let mut set = |field: &str, value: serde_json::Value| _ = record.others.insert(field.to_owned(), value);
        match &statement.body {
            Body::Allow(rules) => self.allowed.extend(rules.iter().cloned()),
            Body::Game(name) => set("game", name.as_str().into()),
            Body::Givens(givens) => set("given", givens_text(givens).to_string().into()),
            Body::End => set("end", true.into()),
            Body::Act(_) | Body::Message(..) | Body::Block(_) => {}
        }
        if let Some(act) = statement.act() {
            record.act = Some(ActFields {
                act: &act.kind,
                speaker: act.speaker.as_str(),
                addressees: act.addressees.iter().map(Agent::as_str).collect(),
            });
            record.content = content(act)?;
            record.others.extend(act.time.map(|time| ("time".to_owned(), time.to_string().into())));
            record.others.extend(
                (!self.allowed.is_empty())
                    .then(|| ("allow".to_owned(), self.allowed.drain(..).map(String::from).collect())),
            );
        }
        if record.act.is_none() && record.others.is_empty() { Ok(()) } else { json::line(out, &record) }
    }
}
