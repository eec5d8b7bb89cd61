//! Each file format to the same statements.

mod acl;
mod addressing;
mod csv;
mod flat;
mod formats;
mod interpreter;
mod json;
mod mapping;
mod numbers;
mod outline;
mod record;
mod search;
mod source;
mod times;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use formats::{FORMATS, Format};
use interpreter::Interpreter;
pub use mapping::Mapping;
pub use search::search;
pub use source::Source;

use crate::games::Catalog;
use crate::notation::{Agent, InputError, Place, Position, Reader, Role, Written};

pub type Item = Result<Written, InputError>;

/// The statements of one input. After an error, a stream goes on with the next statement where it can.
pub trait Statements: Iterator<Item = Item> {
    /// Replaces a batch with the next statements, up to the first error, and says whether there may be more.
    /// Each old statement is freed just as a new one needs its memory, which is the allocator's fastest case.
    fn refill(&mut self, batch: &mut Vec<Item>) -> bool {
        const BATCH_STATEMENTS: usize = 1024;
        const BATCH_BYTES: usize = 64 << 10;
        let (mut count, mut bytes, mut goes_on) = (0, 0, true);
        while goes_on && count < BATCH_STATEMENTS && bytes < BATCH_BYTES {
            let Some(item) = self.next() else {
                goes_on = false;
                break;
            };
            (goes_on, bytes) =
                (item.is_ok(), bytes + item.as_ref().map_or(0, |written| written.place.statement().len()));
            match batch.get_mut(count) {
                Some(old) => *old = item,
                None => batch.push(item),
            }
            count += 1;
        }
        batch.truncate(count);
        goes_on
    }

    /// How many messages were passed over as no part of any dialogue.
    fn left_out(&self) -> u64 {
        0
    }

    /// The text to pass on for the statement just read, if that is the last from its record.
    fn verbatim(&mut self, written: &Written) -> Option<Vec<u8>> {
        Some(written.place.terminated().to_vec())
    }

    /// What must come before any record that is passed on. It is given once.
    fn take_heading(&mut self) -> Option<Vec<u8>> {
        None
    }
}

impl<R: Read> Statements for Reader<R> {}

/// A format in which one record makes any number of statements.
trait Records {
    /// Reads on by one record, and says whether there may be more.
    fn read(&mut self, interpreter: &mut Interpreter) -> bool;

    fn take_heading(&mut self) -> Option<Vec<u8>> {
        None
    }

    fn left_out(&self) -> u64 {
        0
    }
}

struct RecordStream<T> {
    records: T,
    interpreter: Interpreter,
    finished: bool,
}

fn records(records: impl Records + 'static, reading: &Reading) -> Box<dyn Statements> {
    Box::new(RecordStream { records, interpreter: Interpreter::new(reading), finished: false })
}

impl<T: Records> Iterator for RecordStream<T> {
    type Item = Item;

    fn next(&mut self) -> Option<Item> {
        while self.interpreter.queue.is_empty() && !self.finished {
            self.interpreter.echo.iter_mut().for_each(Vec::clear);
            if !self.records.read(&mut self.interpreter) {
                self.finished = true;
                self.interpreter.finish();
            }
            // A record that says nothing to the game is still to be passed on, so it gets a statement that does nothing.
            if self.interpreter.queue.is_empty() && self.interpreter.echo.as_ref().is_some_and(|text| !text.is_empty())
            {
                return Some(Ok(Written::idle(None, Place::at(Position::START))));
            }
        }
        self.interpreter.queue.pop_front()
    }
}

impl<T: Records> Statements for RecordStream<T> {
    fn left_out(&self) -> u64 {
        self.records.left_out()
    }

    fn verbatim(&mut self, _: &Written) -> Option<Vec<u8>> {
        self.interpreter.echo.clone().filter(|_| self.interpreter.queue.is_empty())
    }

    fn take_heading(&mut self) -> Option<Vec<u8>> {
        self.records.take_heading()
    }
}

/// How an input is to be read.
#[derive(Clone, Default)]
pub struct Reading {
    /// If there is none, the file's name tells.
    pub format: Option<&'static Format>,
    pub mapping: Option<Arc<Mapping>>,
    /// The writer waits for an answer to each act, so nothing may be held back.
    pub live: bool,
    /// Records are to be passed on as they were written.
    pub echoes: bool,
    pub roles: Vec<(Role, Agent)>,
    /// For the records that name a game or a rule.
    pub catalog: Catalog,
}

impl Reading {
    /// Whether a search of a folder takes this file.
    pub fn wants(&self, path: &Path) -> bool {
        match self.format {
            Some(format) => format.claims(path),
            None if self.mapping.is_some() => Format::of_path(path).is_some_and(|format| format.has_records),
            None => formats::LC.claims(path),
        }
    }

    /// With a mapping, an input of no known format is taken as JSON.
    pub fn format_of(&self, source: &Source) -> &'static Format {
        let unknown = || self.mapping.as_ref().and_then(|_| Format::named("json").ok()).unwrap_or(&formats::LC);
        self.format.or_else(|| Format::of_path(source.path()?)).unwrap_or_else(unknown)
    }

    pub fn statements(&self, source: &Source, text: Box<dyn Read + Send>) -> Box<dyn Statements> {
        (self.format_of(source).open)(text, self)
    }
}
