//! A linter for dialogues between software agents.

mod collections;
mod games;
mod logic;
mod monitor;
mod notation;
mod words;
