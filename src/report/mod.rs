//! Events to each output format.

mod human;
mod json;
mod palette;
mod short;
mod snippet;
mod tally;

use std::io::{self, Write};

pub use palette::Palette;
pub use tally::Tally;

use crate::games::Catalog;
use crate::monitor::{Finding, SessionRecord};
use crate::notation::InputError;

pub type Out<'a> = &'a mut dyn Write;

/// Writes the events of a run as they come. `input` is the name of the file that is being checked.
pub trait Reporter: Send {
    fn finding(&mut self, out: Out<'_>, input: &str, finding: &Finding) -> io::Result<()>;

    fn session(&mut self, _: Out<'_>, _input: &str, _: &SessionRecord) -> io::Result<()> {
        Ok(())
    }

    /// The error's record, in a format that has one.
    fn error(&mut self, _: Out<'_>, _input: &str, _: &InputError) -> io::Result<()> {
        Ok(())
    }

    /// Completes the document. It is called once, also when the run is cut short.
    fn finish(&mut self, _: Out<'_>) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with the acts that it rests on
    #[default]
    Human,
    /// One line a finding: FILE:LINE:COLUMN: error[RULE]: message
    Short,
    /// One JSON object a line
    Json,
}

impl Format {
    pub fn reporter(self, palette: Palette, _catalog: &Catalog) -> Box<dyn Reporter> {
        match self {
            Format::Human => Box::new(human::Human(palette)),
            Format::Short => Box::new(short::Short(palette)),
            Format::Json => Box::new(json::Json),
        }
    }

    /// An input error as standard error shows it, beside a report in this format.
    pub fn error_text(self, palette: Palette, input: &str, error: &InputError) -> String {
        match self {
            Format::Human => human::error(palette, input, error),
            _ => short::error(palette, input, error),
        }
    }
}
