//! Input that cannot be judged, and what is said about it.

use std::sync::Arc;
use std::{fmt, io};

use super::json::{Fault, Problem};
use super::place::Place;
use super::position::Position;

/// Why input cannot be judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Its bytes could not be read.
    Io,
    /// It is not well formed in its notation or format.
    Syntax,
    /// It is beyond a stated limit of size or depth.
    Limit,
    /// It names a game, a rule or a format that does not exist.
    UnknownName,
    /// It is well formed, but lacks something or cannot stand where it does.
    Invalid,
}

/// Something said about a place, to support a finding or an error.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// The number of the act at that place, or `None` for a given.
    pub act: Option<u64>,
    pub place: Place,
    pub text: String,
}

impl Note {
    /// The text, with the act's number.
    pub fn label(&self) -> String {
        self.act.map_or_else(|| self.text.clone(), |act| format!("{} (act {act})", self.text))
    }
}

/// Input that cannot be judged: a syntax error, a limit, or a statement that cannot stand where it does.
#[derive(Clone, Debug, PartialEq)]
pub struct InputError(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    help: Option<String>,
    place: Option<Place>,
    notes: Vec<Note>,
}

impl InputError {
    /// An error about a whole input.
    pub(crate) fn new(message: impl Into<String>) -> InputError {
        InputError(Box::new(Details {
            kind: ErrorKind::Invalid,
            message: message.into(),
            help: None,
            place: None,
            notes: Vec::new(),
        }))
    }

    pub(crate) fn at(place: Place, message: impl Into<String>) -> InputError {
        InputError::new(message).placed(place)
    }

    /// Sets the kind, unless a more specific one was set closer to the cause.
    pub(crate) fn of_kind(mut self, kind: ErrorKind) -> InputError {
        if self.0.kind == ErrorKind::Invalid {
            self.0.kind = kind;
        }
        self
    }

    pub(crate) fn placed(mut self, place: Place) -> InputError {
        self.0.place = Some(place);
        self
    }

    /// Sets the place, unless it already has one.
    pub(crate) fn or_placed(mut self, place: Option<Place>) -> InputError {
        self.0.place = self.0.place.or(place);
        self
    }

    pub(crate) fn in_file(mut self, file: &Arc<String>) -> InputError {
        self.0.place = Some(self.0.place.take().unwrap_or_else(|| Place::at(Position::START)).in_file(file));
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> InputError {
        self.0.help = Some(help.into());
        self
    }

    pub(crate) fn with_note(mut self, note: Note) -> InputError {
        self.0.notes.push(note);
        self
    }

    /// Rewrites its message, its help and its notes.
    pub(crate) fn map_texts(mut self, rewrite: impl Fn(&str) -> String) -> InputError {
        self.0.message = rewrite(&self.0.message);
        self.0.help = self.0.help.as_deref().map(&rewrite);
        for note in &mut self.0.notes {
            note.text = rewrite(&note.text);
        }
        self
    }

    pub(crate) fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    pub(crate) fn notes(&self) -> &[Note] {
        &self.0.notes
    }

    /// The message and the help, on one line.
    pub(crate) fn full_message(&self) -> String {
        self.help().map_or_else(|| self.message().to_owned(), |help| format!("{}; {help}", self.message()))
    }

    /// What sort of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How to put it right, where that is known.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The line, counted from 1, unless the error is about a whole input.
    pub fn line(&self) -> Option<u64> {
        self.place().map(|place| place.position().line)
    }

    /// The column, in characters and counted from 1, unless the error is about a whole input.
    pub fn column(&self) -> Option<u64> {
        self.place().map(|place| place.position().column)
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            let Position { line, column } = place.position();
            if let Some(file) = place.file() {
                write!(f, "{file}:")?;
            }
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for InputError {}

pub fn read_failure(failure: &io::Error) -> InputError {
    let error = match failure.kind() {
        io::ErrorKind::UnexpectedEof => InputError::new("the compressed data is cut off")
            .with_help("the file is incomplete: fetch it again, or wait until its writer has finished"),
        _ => InputError::new(format!("cannot read this input: {failure}")),
    };
    error.of_kind(ErrorKind::Io)
}

pub fn too_deep() -> InputError {
    InputError::new("this is nested deeper than the limit of 200 levels").of_kind(ErrorKind::Limit)
}

pub fn not_text(place: Place) -> InputError {
    InputError::at(place, "these bytes are not UTF-8 text")
        .with_help("save the file as UTF-8; if it is compressed with anything but gzip, unpack it first")
        .of_kind(ErrorKind::Syntax)
}

impl Fault {
    /// `text` is what was scanned, and starts at `start`.
    pub fn error(self, text: &[u8], start: Position) -> InputError {
        let invalid = |reason: &str| InputError::new(format!("this is not valid JSON: {reason}"));
        let error = match self.problem {
            Problem::CutOff => InputError::new("this JSON is cut off")
                .with_help("the file is incomplete, or a bracket or a quote is never closed"),
            Problem::TooDeep => too_deep(),
            Problem::Expected(wanted) => invalid(&format!("expected {wanted}")),
            Problem::BadEscape => invalid("no such escape").with_help("write a backslash in a string twice"),
            Problem::ControlCharacter => invalid("a string holds a line break or another control character")
                .with_help("close the quote, or write a line break in it as `\\n`"),
        };
        let offset = self.offset.min(text.trim_ascii_end().len().saturating_sub(1));
        let place = Place::within_lines(text, offset..text.len().min(offset + 1), start.after(&text[..offset]));
        error.of_kind(ErrorKind::Syntax).placed(place)
    }
}
