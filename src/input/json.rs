//! JSON and JSON Lines: a stream of values, each a record, a list of records, or a document for a mapping.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use jaq_json::Val;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use smallvec::SmallVec;

use super::flat;
use super::interpreter::Interpreter;
use super::mapping::Mapper;
use super::outline::{Nesting, Outline};
use super::record::{Cell, Field, Record, Value, path};
use super::{Reading, Records};
use crate::notation::{
    InputError, MAX_STATEMENT_BYTES, Place, Window, is_line_end, normalized, not_text, range_in, too_deep,
};
use crate::words::brief;

/// A document for a mapping, or one that wraps its records, is held in memory whole.
const MAX_DOCUMENT_BYTES: usize = 64 << 20;

pub struct Json<R> {
    window: Window<R>,
    mapper: Option<Mapper>,
    /// Whether a value ends with its line, unless it plainly goes on.
    by_lines: bool,
    live: bool,
    /// Inside a list of records: how many bytes follow it in the object that wraps it.
    list: Option<usize>,
    /// Reading is to go on at the next line.
    lost: bool,
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Calls its function on each member of an object.
struct Members<F>(F);

impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a record in `{..}`")
    }

    #[inline]
    fn visit_map<A: MapAccess<'a>>(mut self, mut members: A) -> Result<(), A::Error> {
        while let Some((Key(name), value)) = members.next_entry::<Key<'a>, &'a RawValue>()? {
            (self.0)(name, value.get());
        }
        Ok(())
    }
}

#[inline]
fn members<'a>(text: &'a str, mut each: impl FnMut(Cow<'a, str>, &'a str)) -> serde_json::Result<()> {
    let mut spans = SmallVec::new();
    if flat::members(text.as_bytes(), &mut spans).is_some() {
        spans.into_iter().for_each(|[name, value]| each(text[name].into(), &text[value]));
        return Ok(());
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.deserialize_map(Members(each)).and_then(|()| reader.end())
}

/// `raw` is valid JSON. `None` for null.
#[inline]
fn value(raw: &str) -> Result<Option<Value<'_>>, InputError> {
    let invalid = |failure: &dyn fmt::Display| InputError::new(format!("this is not valid JSON: {failure}"));
    Ok(Some(match raw.as_bytes() {
        [b'n', ..] => return Ok(None),
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => Value::Text(raw[1..raw.len() - 1].into()),
        [b'"', ..] => Value::Text(serde_json::from_str::<String>(raw).map_err(|failure| invalid(&failure))?.into()),
        [b'-' | b'0'..=b'9', ..] => Value::Number(raw.into()),
        bytes => Value::Other(jaq_json::read::parse_single(bytes).map_err(|failure| invalid(&failure))?),
    }))
}

fn holds_act(value: &Val) -> bool {
    match value {
        Val::Arr(items) => items.iter().any(holds_act),
        Val::Obj(members) => {
            let has = |field| {
                members.keys().any(|key| Value::of(key).and_then(|key| Field::named(key.text()?)) == Some(field))
            };
            (has(Field::Act) && has(Field::Speaker)) || members.values().any(holds_act)
        }
        _ => false,
    }
}

/// A record that names a game would otherwise pass for a mere declaration, and its acts would go unjudged.
#[cold]
fn refuse_nested_acts(text: &str, place: &Place) -> Result<(), InputError> {
    let mut nest = None;
    let _ = members(text, |name, raw| {
        if nest.is_none() && matches!(value(raw), Ok(Some(Value::Other(inner))) if holds_act(&inner)) {
            nest = Some((brief(name), raw));
        }
    });
    let Some((name, raw)) = nest else { return Ok(()) };
    let inner = format!("{}{}", path(&name), if raw.starts_with('[') { "[]" } else { "" });
    Err(InputError::at(
        place.clone().marking(range_in(text, raw)).narrowed(),
        format!("the acts inside `{name}` are not read"),
    )
    .with_help(format!("bring them out with a mapping, as in `--map '(arrays[], objects) | . + {inner}'`")))
}

fn syntax_error(failure: &serde_json::Error, place: Place) -> InputError {
    let text = place.statement();
    let line_start: usize =
        text.split_inclusive(|&byte| byte == b'\n').take(failure.line().saturating_sub(1)).map(<[u8]>::len).sum();
    let offset = (line_start + failure.column()).min(text.len()).saturating_sub(1);
    let message = failure.to_string();
    let message = brief(message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason));
    let error = match failure.classify() {
        serde_json::error::Category::Eof => InputError::new("this JSON is cut off")
            .with_help("the file is incomplete, or a bracket or a quote is never closed"),
        serde_json::error::Category::Data => {
            InputError::new(message).with_help("for JSON of another shape, use `--map`")
        }
        _ => InputError::new(format!("this is not valid JSON: {message}")),
    };
    error.placed(place.marking(offset..offset + 1).narrowed())
}

impl<R: Read> Json<R> {
    pub fn new(source: R, reading: &Reading, by_lines: bool) -> Self {
        let mapper = reading.mapping.clone().map(Mapper::new);
        Json { window: Window::new(source), mapper, by_lines, live: reading.live, list: None, lost: false }
    }

    /// Moves to the next value, and gives its first byte.
    fn advance(&mut self, interpreter: &mut Interpreter) -> Option<u8> {
        loop {
            match self.window.byte(0)? {
                b' ' | b'\t' | b'\n' | b'\r' | b',' | 0x1a | 0x1e => self.window.consume(1),
                b'[' if self.list.is_none() && self.mapper.is_none() => {
                    self.list = Some(0);
                    self.window.consume(1);
                }
                b']' if let Some(after) = self.list.take() => {
                    self.window.consume(1 + after);
                    interpreter.default_session = None;
                }
                b'#' | b'/' | b':' if self.window.byte(0) != Some(b'/') || self.window.byte(1) == Some(b'/') => {
                    _ = self.window.skip_until(is_line_end)
                }
                // A captured stream of server-sent events has its JSON after `data:`.
                b'a'..=b'z'
                    if let Some(label) = ["data:", "event:", "id:", "retry:"]
                        .into_iter()
                        .find(|label| self.window.starts_with(label)) =>
                {
                    match label {
                        "data:" => self.window.consume(label.len()),
                        _ => _ = self.window.skip_until(is_line_end),
                    }
                }
                0xef if self.window.character(0) == Some('\u{feff}') => self.window.consume(3),
                byte => return Some(byte),
            }
        }
    }

    /// The length of the value at the front, which starts with `first`.
    fn measure(&mut self, first: u8) -> Result<usize, InputError> {
        self.window.limit = if self.mapper.is_none() && (self.by_lines || self.list.is_some()) {
            MAX_STATEMENT_BYTES
        } else {
            MAX_DOCUMENT_BYTES
        };
        if (self.by_lines && self.list.is_none()) || !matches!(first, b'{' | b'[') {
            let end = self.window.find_line_end().ok_or_else(|| self.window.too_long("record"))?;
            let line = self.window.bytes()[..end].trim_ascii_end();
            if self.live || !matches!(line, b"{" | b"[") {
                return Ok(line.strip_suffix(b",").unwrap_or(line).len());
            }
        }
        let (mut nesting, mut offset) = (Nesting::default(), 0);
        loop {
            offset = self.window.find(offset, Nesting::matters).ok_or_else(|| self.window.too_long("JSON value"))?;
            let Some(&byte) = self.window.bytes().get(offset) else { return Ok(self.window.bytes().len()) };
            offset += nesting.take(byte).ok_or_else(|| {
                too_deep().placed(self.window.place(offset + 1, 0).marking(offset..offset + 1).narrowed())
            })?;
            if nesting.is_complete() {
                return Ok(offset);
            }
        }
    }

    /// Gives how many bytes are done with.
    #[inline]
    fn interpret(&mut self, length: usize, interpreter: &mut Interpreter) -> Result<usize, InputError> {
        let place = self.window.place(length, 0);
        let text = str::from_utf8(&self.window.bytes()[..length])
            .map_err(|bad| not_text(place.clone().marking(bad.valid_up_to()..bad.valid_up_to() + 1).narrowed()))?;
        if let Some(mapper) = &mut self.mapper {
            serde_json::from_str::<IgnoredAny>(text).map_err(|failure| syntax_error(&failure, place.clone()))?;
            let (document, outline) = Outline::of(&place)?;
            mapper.run(document, &outline, interpreter);
            return Ok(length);
        }
        if Nesting::is_too_deep(text.as_bytes()) {
            return Err(too_deep().placed(place.narrowed()));
        }
        let (mut record, mut fault, mut lists) = (Record::default(), None, (0, ""));
        let parsed = members(text, |name, raw| match Field::named(&name) {
            Some(field) => match value(if field == Field::Addressees { flat::sole_item(raw) } else { raw }) {
                Ok(Some(value)) => record.set(field, Cell { name, value, span: Some(range_in(text, raw)) }),
                Ok(None) => {}
                Err(error) => fault = Some((error, range_in(text, raw))),
            },
            None if raw.strip_prefix('[').is_some_and(|items| items.trim_start().starts_with('{')) => {
                lists = (lists.0 + 1, raw)
            }
            None => {}
        });
        parsed.map_err(|failure| syntax_error(&failure, place.clone()))?;
        if let Some((error, span)) = fault {
            return Err(error.placed(place.marking(span).narrowed()));
        }
        let names = || {
            let mut names = Vec::new();
            members(text, |name, _| names.push(name.into_owned())).map(|()| names).unwrap_or_default()
        };
        let is_wrapper = lists.0 == 1 && self.list.is_none() && record.get(Field::Speaker).is_none();
        if !is_wrapper {
            if record.get(Field::Speaker).is_none() {
                refuse_nested_acts(text, &place)?;
            }
            interpreter.take(&record, place, &names);
            return Ok(length);
        }
        // An object whose one list of objects is the log. Its session, game and givens hold for those records.
        if interpreter.echo.is_some() && !record.is_empty() {
            let error =
                InputError::at(place.narrowed(), "these records cannot be passed on apart from the object around them");
            return Err(error.with_help("pipe the file through `dialint convert --to jsonl` first"));
        }
        interpreter.note_text(b"");
        interpreter.default_session = record.get(Field::Session).and_then(|cell| cell.value.text()).map(normalized);
        if record.get(Field::Act).is_none() && (record.get(Field::Game).is_some() || record.get(Field::Given).is_some())
        {
            interpreter.take(&record, place.narrowed(), &names);
        }
        let list = range_in(text, lists.1);
        self.list = Some(length - list.end);
        Ok(list.start + 1)
    }
}

impl<R: Read> Records for Json<R> {
    #[inline]
    fn read(&mut self, interpreter: &mut Interpreter) -> bool {
        if std::mem::take(&mut self.lost) {
            self.window.skip_until(is_line_end);
        }
        let measured = self.advance(interpreter).map(|first| self.measure(first));
        if let Some(failure) = self.window.take_failure() {
            self.list = None;
            interpreter.fail(failure);
            return true;
        }
        match measured {
            Some(Ok(length)) => {
                interpreter.note_text(&self.window.bytes()[..length]);
                let done = self.interpret(length, interpreter).map_err(|error| interpreter.fail(error));
                self.window.consume(done.unwrap_or(length).max(1));
            }
            Some(Err(error)) => {
                interpreter.fail(error);
                self.lost = true;
            }
            None if self.list.take().is_some() => {
                interpreter
                    .fail(InputError::at(self.window.place(0, 0), "this JSON is cut off: its list is never closed"));
            }
            None => return false,
        }
        true
    }
}
