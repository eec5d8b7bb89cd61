//! A linter for dialogues between software agents.

mod cli;
mod collections;
mod games;
mod input;
mod logic;
mod monitor;
mod notation;
mod report;
mod words;

/// The whole of the `dialint` binary, which gives its exit status. It is no part of the library's interface.
#[doc(hidden)]
pub use cli::run as run_command_line;
