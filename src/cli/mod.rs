//! The command line: arguments and settings, one file for each subcommand, and the exit status.

mod arguments;
mod check;
mod config;
mod console;
mod convert;
mod document;
mod explain;
mod filter;
#[cfg(test)]
mod generated;
mod jobs;
mod levels;
mod manual;
mod mediate;
mod next;
mod parallel;
mod pipeline;
mod progress;
mod settings;
mod trace;

use std::io::{self, Write};

use anyhow::Result;
use arguments::{Cli, ColourChoice, Command};
use clap::CommandFactory;

use crate::notation::InputError;
use crate::report::Format;

const BAD_USAGE: u8 = 2;

/// Runs the command with the arguments of this process, and gives its exit status.
pub fn run() -> u8 {
    let command = Cli::command_given();
    let (colour, quiet) = (command.colour(), command.is_quiet());
    dispatch(command).unwrap_or_else(|error| complain(&error, colour, quiet))
}

fn dispatch(command: Command) -> Result<u8> {
    match command {
        Command::Check(arguments) => check::run(&arguments),
        Command::Mediate(arguments) => mediate::run(&arguments),
        Command::Filter(arguments) => filter::run(&arguments),
        Command::Next(arguments) => next::run(&arguments),
        Command::Trace(arguments) => trace::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Explain(arguments) => print(&explain::text(&arguments)?),
        Command::Man(arguments) => manual::run(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "dialint", &mut script);
            print(&String::from_utf8(script)?)
        }
    }
}

fn print(text: &str) -> Result<u8> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(failure) if failure.kind() != io::ErrorKind::BrokenPipe => Err(console::write_failure(&failure).into()),
        _ => Ok(0),
    }
}

fn complain(error: &anyhow::Error, colour: ColourChoice, quiet: bool) -> u8 {
    let error = error.downcast_ref::<InputError>().cloned().unwrap_or_else(|| InputError::new(format!("{error:#}")));
    // Bad usage is said even under `--quiet`; a fault in a file is not.
    if !quiet || error.place().is_none() {
        console::say(Format::Human.error_text(colour.palette(&io::stderr()), "", &error).trim_end());
    }
    BAD_USAGE
}
