//! The dialogue games. A game returns its findings as data: it prints nothing, and knows no levels.

mod backdrop;
mod catalog;
mod commitment;
mod contract_net;
mod dispute;
mod environment;
mod exchange;
mod game;
mod negotiation;
mod questions;
mod rulebook;
pub mod rules;
mod scripted;
mod turn;

pub use catalog::{Catalog, SharedGame, unknown};
pub use environment::{Environment, Premise, Setting};
pub use game::Dialogue;
pub use negotiation::Offer;
pub use rulebook::{Level, Rule, Rulebook, Text};
pub use turn::{Call, Change, Chronicle, Objection, Outcome, Outlook, Referee, Stop, Takes, Turn};
