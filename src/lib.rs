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

/// The settings of every property test: the same cases on each run, and no files written.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(2004);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
