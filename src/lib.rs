//! A linter for dialogues between software agents.

mod collections;
mod logic;
mod notation;
mod words;
