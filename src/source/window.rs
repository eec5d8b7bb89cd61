//! A sliding window on a stream of bytes, which knows the line and column that it has reached.
//!
//! It holds the statement being read and a little of the line before it, never the file or a whole long line.

use std::io::{self, Read};

use super::MAX_STATEMENT_BYTES;
use super::error::{ErrorKind, InputError, read_failure};
use super::place::Place;
use super::position::Position;

/// How much of its line may precede a statement and still be shown with it.
const LEAD_BYTES: usize = 160;
const FIRST_READ_BYTES: usize = 4 << 10;
const READ_BYTES: usize = 128 << 10;

/// A stream of bytes that is read as text.
pub type Text = Box<dyn Read + Send>;

pub struct Window<R> {
    /// The most bytes that one statement or record may have.
    pub limit: usize,
    source: R,
    buffer: Vec<u8>,
    /// Offsets in `buffer`: `lead <= start <= filled`.
    lead: usize,
    start: usize,
    filled: usize,
    /// Where `lead` and `start` stand in the input.
    lead_position: Position,
    position: Position,
    /// A copy of `buffer` from the offset beside it, as far as that is UTF-8. Checking in bulk is far quicker.
    checked: (usize, String),
    after_carriage_return: bool,
    exhausted: bool,
    failure: Option<io::Error>,
    /// A failure met while reading ahead, which counts only once the bytes before it are used up.
    later_failure: Option<io::Error>,
}

impl<R: Read> Window<R> {
    pub fn new(source: R) -> Self {
        Window {
            limit: MAX_STATEMENT_BYTES,
            source,
            buffer: Vec::new(),
            lead: 0,
            start: 0,
            filled: 0,
            lead_position: Position::START,
            position: Position::START,
            checked: (0, String::new()),
            after_carriage_return: false,
            exhausted: false,
            failure: None,
            later_failure: None,
        }
    }

    /// The bytes that have arrived and are not yet consumed.
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..self.filled]
    }

    /// The start of `bytes`, as far as it is known to be UTF-8.
    #[inline(always)]
    pub fn text(&mut self) -> &str {
        if self.start >= self.checked.0 + self.checked.1.len() {
            self.check_text();
        }
        self.checked.1.split_at_checked(self.start - self.checked.0).map_or("", |(_, rest)| rest)
    }

    #[cold]
    fn check_text(&mut self) {
        let bytes = &self.buffer[self.start..self.filled];
        let valid = simdutf8::compat::from_utf8(bytes).or_else(|bad| str::from_utf8(&bytes[..bad.valid_up_to()]));
        self.checked.0 = self.start;
        valid.unwrap_or_default().clone_into(&mut self.checked.1);
    }

    /// The byte at `offset`. It waits for input only if that byte has not arrived, which keeps pipes live.
    pub fn byte(&mut self, offset: usize) -> Option<u8> {
        while self.start + offset >= self.filled {
            if !self.fill() {
                return None;
            }
        }
        Some(self.buffer[self.start + offset])
    }

    /// The character at `offset`, or U+FFFD if the bytes there are not one.
    pub fn character(&mut self, offset: usize) -> Option<char> {
        let length = self.byte(offset)?.leading_ones().clamp(1, 4) as usize;
        self.byte(offset + length - 1);
        let encoded = self.bytes().get(offset..offset + length).and_then(|bytes| str::from_utf8(bytes).ok());
        Some(encoded.and_then(|text| text.chars().next()).unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    /// The offset of the first byte from `offset` on that `stops`, or of the end of the input.
    /// `None` if that is beyond the size of a statement.
    pub fn find(&mut self, offset: usize, stops: impl Fn(u8) -> bool) -> Option<usize> {
        self.search(offset, |bytes| bytes.iter().position(|&byte| stops(byte)))
    }

    pub fn find_line_end(&mut self) -> Option<usize> {
        self.search(0, |bytes| memchr::memchr2(b'\n', b'\r', bytes))
    }

    pub fn starts_with(&mut self, text: &str) -> bool {
        text.bytes().enumerate().all(|(offset, byte)| self.byte(offset) == Some(byte))
    }

    fn search(&mut self, mut offset: usize, position: impl Fn(&[u8]) -> Option<usize>) -> Option<usize> {
        loop {
            let rest = self.bytes().get(offset..).unwrap_or_default();
            if let Some(distance) = position(rest) {
                return Some(offset + distance).filter(|&found| found <= self.limit);
            }
            offset = offset.max(self.bytes().len());
            if offset > self.limit {
                return None;
            }
            if !self.fill() {
                return Some(self.bytes().len());
            }
        }
    }

    /// Consumes bytes up to the first that `stops`, however many, and returns that byte.
    pub fn skip_until(&mut self, stops: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            self.byte(0)?;
            let found = self.bytes().iter().position(|&byte| stops(byte));
            self.consume(found.unwrap_or(self.bytes().len()));
            if found.is_some() {
                return self.byte(0);
            }
        }
    }

    /// Reads on until this many bytes are there, or the input is over.
    pub fn read_ahead(&mut self, bytes: usize) {
        self.byte(bytes);
        self.later_failure = self.later_failure.take().or(self.failure.take());
    }

    /// Waits for more input, and says whether any came.
    #[cold]
    pub fn fill(&mut self) -> bool {
        if self.exhausted {
            self.failure = self.failure.take().or(self.later_failure.take());
            return false;
        }
        self.checked.0 = 0;
        self.checked.1.clear();
        // Only an input that has filled the small buffer gets a large one.
        let usual = if self.filled >= FIRST_READ_BYTES { READ_BYTES } else { FIRST_READ_BYTES };
        if self.lead > 0 {
            self.buffer.copy_within(self.lead..self.filled, 0);
            self.start -= self.lead;
            self.filled -= self.lead;
            self.lead = 0;
        }
        let wanted = usual.max(self.filled * 2);
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        loop {
            match self.source.read(&mut self.buffer[self.filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => self.failure = Some(error),
                Ok(0) => {}
                Ok(count) => {
                    self.filled += count;
                    return true;
                }
            }
            self.exhausted = true;
            return false;
        }
    }

    pub fn consume(&mut self, count: usize) {
        let end = (self.start + count).min(self.filled);
        let consumed = &self.buffer[self.start..end];
        let Some(&last) = consumed.last() else { return };
        if consumed == b"\n" && !self.after_carriage_return {
            return self.consume_plain(1);
        }
        // Written without early exits, so that it compiles to vector instructions.
        let is_plain = || consumed.iter().fold(true, |plain, &byte| plain & (b' '..0x80).contains(&byte));
        if consumed.len() <= LEAD_BYTES && is_plain() {
            self.position.column += consumed.len() as u64;
        } else {
            let completes_line_end = self.after_carriage_return && consumed[0] == b'\n';
            self.position = self.position.after(&consumed[usize::from(completes_line_end)..]);
            let tail = consumed.len().saturating_sub(LEAD_BYTES + 1);
            if let Some(line_end) = memchr::memrchr2(b'\n', b'\r', &consumed[tail..]) {
                self.lead = self.start + tail + line_end + 1;
                self.lead_position = Position { line: self.position.line, column: 1 };
            }
        }
        self.after_carriage_return = last == b'\r';
        self.start = end;
        if self.start - self.lead > LEAD_BYTES {
            self.lead = self.start;
            self.lead_position = self.position;
        }
    }

    /// The same as `consume`, for bytes that are known to be printable ASCII and perhaps then a line feed.
    #[inline(always)]
    pub fn consume_plain(&mut self, count: usize) {
        self.start += count;
        self.after_carriage_return = false;
        let ends_line = self.buffer[self.start - 1] == b'\n';
        self.position = if ends_line {
            Position { line: self.position.line + 1, column: 1 }
        } else {
            Position { column: self.position.column + count as u64, ..self.position }
        };
        if ends_line || self.start - self.lead > LEAD_BYTES {
            self.lead = self.start;
            self.lead_position = self.position;
        }
    }

    /// The same as `consume`, for whole lines whose end is known to stand at `position`.
    pub fn consume_lines(&mut self, count: usize, position: Position) {
        if count > 0 {
            self.start += count;
            self.lead = self.start;
            self.position = position;
            self.lead_position = position;
            self.after_carriage_return = false;
        }
    }

    /// The place of the next `length` bytes. Up to `trail` more are kept to be shown.
    #[inline(always)]
    pub fn place(&self, length: usize, trail: usize) -> Place {
        let end = (self.start + length + trail).min(self.filled);
        let lead = self.start - self.lead;
        Place::new(self.lead_position, &self.buffer[self.lead..end], lead..lead + length)
    }

    /// Where `bytes` starts.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The next `length` bytes with what stands shortly before them on their line, and where that starts.
    pub fn with_lead(&self, length: usize) -> (&[u8], Position) {
        let text = &self.buffer[self.lead..self.start + length];
        let is_plain = self.buffer[self.lead..self.start].is_ascii();
        if is_plain { (text, self.lead_position) } else { (&self.bytes()[..length], self.position) }
    }

    /// The error for a statement that starts here and passes the limit on size.
    pub fn too_long(&self, noun: &str) -> InputError {
        InputError::at(self.place(1, 60), format!("this {noun} is over the limit of {} MiB", self.limit >> 20))
            .of_kind(ErrorKind::Limit)
    }

    /// The error that ended the input early, if one did. What was cut off by it is not worth reporting.
    pub fn take_failure(&mut self) -> Option<InputError> {
        let failure = self.failure.take()?;
        self.consume(self.bytes().len());
        Some(read_failure(&failure).placed(Place::at(self.position)))
    }
}

impl Window<io::Empty> {
    /// A window on a part of an input, which starts at `position`.
    pub fn over(text: &[u8], position: Position) -> Self {
        Window {
            buffer: text.to_vec(),
            filled: text.len(),
            lead_position: position,
            position,
            exhausted: true,
            ..Window::new(io::empty())
        }
    }
}
