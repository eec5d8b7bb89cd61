//! Each file format to the same statements.

mod search;
mod source;

pub use search::search;
pub use source::{Source, decoded, extension};

use std::io::Read;

use crate::notation::{Dialect, InputError, Reader, Written};

/// The statements of one input. After an error, a stream goes on with the next statement where it can.
pub trait Statements: Iterator<Item = Result<Written, InputError>> {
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

/// How an input is to be read.
#[derive(Clone, Default)]
pub struct Reading {
    /// The writer waits for an answer to each act, so nothing may be held back.
    pub live: bool,
}

impl Reading {
    pub fn statements(&self, _source: &Source, text: Box<dyn Read + Send>) -> Box<dyn Statements> {
        Box::new(Reader::new(text, if self.live { Dialect::Live } else { Dialect::Transcript }))
    }
}
