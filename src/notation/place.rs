//! Where a statement stands. A place carries its own text, because a pipe cannot be read again.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u64,
    pub column: u64,
}

impl Position {
    pub const START: Position = Position { line: 1, column: 1 };

    /// The position just after `text`, when `text` starts here.
    pub fn after(mut self, text: &[u8]) -> Position {
        let mut previous = 0;
        for &byte in text {
            match byte {
                b'\n' if previous == b'\r' => {}
                b'\n' | b'\r' => self = Position { line: self.line + 1, column: 1 },
                _ => self.column += u64::from(starts_character(byte)),
            }
            previous = byte;
        }
        self
    }
}

pub fn starts_character(byte: u8) -> bool {
    byte & 0xc0 != 0x80
}

/// The part of a statement that a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Statement,
    Content,
}

const SHORT_TEXT: usize = 62;

/// Bytes that are cheap to copy, whether few or many.
#[derive(Clone, Debug)]
enum Text {
    Short(u8, [u8; SHORT_TEXT]),
    Long(Arc<[u8]>),
}

impl From<&[u8]> for Text {
    #[inline]
    fn from(bytes: &[u8]) -> Text {
        let mut short = [0; SHORT_TEXT];
        match short.get_mut(..bytes.len()) {
            Some(used) => used.copy_from_slice(bytes),
            None => return Text::Long(bytes.into()),
        }
        Text::Short(bytes.len() as u8, short)
    }
}

impl std::ops::Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Text::Short(length, bytes) => &bytes[..usize::from(*length)],
            Text::Long(bytes) => bytes,
        }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        **self == **other
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// Set for a knowledge or game file. Otherwise the place is in the input being checked.
    file: Option<Arc<String>>,
    /// Where `text` starts.
    origin: Position,
    /// The statement, with what precedes it on its line if that is short. Most fit without an allocation.
    text: Text,
    statement: Range<u32>,
    /// The part of the statement that gets underlined.
    mark: Range<u32>,
}

fn narrow(range: Range<usize>) -> Range<u32> {
    let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
    narrow(range.start)..narrow(range.end)
}

impl Place {
    /// `statement` is a range of bytes in `text`, which starts at `origin`.
    #[inline]
    pub fn new(origin: Position, text: &[u8], statement: Range<usize>) -> Place {
        let statement = narrow(statement);
        Place { file: None, origin, text: text.into(), mark: statement.clone(), statement }
    }

    /// A place with no text to show.
    pub fn at(position: Position) -> Place {
        Place::new(position, b"", 0..0)
    }

    /// A part of a longer `text`, which starts at `position`. Only a screenful of it is kept.
    pub fn within(text: &[u8], range: Range<usize>, position: Position) -> Place {
        const LEAD_BYTES: usize = 160;
        const KEPT_BYTES: usize = 400;
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let before = &text[range.start.saturating_sub(LEAD_BYTES)..range.start];
        let lead = before.rsplit(is_line_end).next().unwrap_or_default();
        let lead = &lead[lead.iter().position(|&byte| starts_character(byte)).unwrap_or(lead.len())..];
        let origin = Position {
            column: position.column.saturating_sub(Position::START.after(lead).column - 1).max(1),
            ..position
        };
        let length = range.len().min(KEPT_BYTES);
        let mut end = range.start + length;
        end += text[end..].iter().take(LEAD_BYTES).take_while(|byte| !is_line_end(byte)).count();
        end += text[end..].iter().take(3).take_while(|&&byte| !starts_character(byte)).count();
        Place::new(origin, &text[range.start - lead.len()..end], lead.len()..lead.len() + length)
    }

    /// A part of a file that is held whole.
    pub fn in_text(text: &str, range: Range<usize>) -> Place {
        Place::within(text.as_bytes(), range.clone(), Position::START.after(&text.as_bytes()[..range.start]))
    }

    /// Just the mark and its surroundings, for a statement that may be very long.
    pub fn narrowed(self) -> Place {
        let (length, position) = (self.text.len(), self.position());
        let mark = (self.mark.start as usize).min(length)..(self.mark.end as usize).min(length);
        Place { file: self.file.clone(), ..Place::within(&self.text, mark, position) }
    }

    /// Marks a range of bytes, counted from the start of the statement.
    pub fn mark(&mut self, range: Range<usize>) {
        let (range, start) = (narrow(range), self.statement.start);
        self.mark = start.saturating_add(range.start)..start.saturating_add(range.end);
    }

    pub fn marking(mut self, range: Range<usize>) -> Place {
        self.mark(range);
        self
    }

    /// A reader marks an act's content; this widens the mark again where a finding is about the whole act.
    pub fn focused(&self, focus: Focus) -> Place {
        match focus {
            Focus::Content => self.clone(),
            Focus::Statement => Place { mark: self.statement.clone(), ..self.clone() },
        }
    }

    pub fn in_file(self, file: &Arc<String>) -> Place {
        Place { file: Some(Arc::clone(file)), ..self }
    }

    pub fn file(&self) -> Option<&str> {
        self.file.as_deref().map(String::as_str)
    }

    pub fn origin(&self) -> Position {
        self.origin
    }

    fn bytes(&self, range: Range<u32>) -> &[u8] {
        let end = self.text.len().min(range.end as usize);
        self.text.get(range.start as usize..end).unwrap_or_default()
    }

    /// Where the mark starts.
    pub fn position(&self) -> Position {
        self.origin.after(self.bytes(0..self.mark.start))
    }

    /// Just after the mark.
    pub fn end(&self) -> Position {
        self.origin.after(self.bytes(0..self.mark.end))
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text)
    }

    /// The statement, with the `;` or `.` that directly follows it.
    pub fn terminated(&self) -> &[u8] {
        let terminator = matches!(self.text.get(self.statement.end as usize), Some(b';' | b'.'));
        self.bytes(self.statement.start..self.statement.end + u32::from(terminator))
    }

    /// The statement as it was written.
    pub fn statement(&self) -> &[u8] {
        self.bytes(self.statement.clone())
    }
}

/// Something said about a place, to support a finding or an error.
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// None for a given.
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
    message: String,
    help: Option<String>,
    place: Option<Place>,
    notes: Vec<Note>,
}

impl InputError {
    /// An error about a whole input.
    pub(crate) fn new(message: impl Into<String>) -> InputError {
        InputError(Box::new(Details { message: message.into(), help: None, place: None, notes: Vec::new() }))
    }

    pub(crate) fn at(place: Place, message: impl Into<String>) -> InputError {
        InputError::new(message).placed(place)
    }

    pub(crate) fn placed(mut self, place: Place) -> InputError {
        self.0.place = Some(place);
        self
    }

    /// Keeps a place that it already has.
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
            place.file().map_or(Ok(()), |file| write!(f, "{file}:"))?;
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for InputError {}
