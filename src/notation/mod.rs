//! The notation: text to statements, with their places, and statements to text.

mod formulas;
mod givens;
mod place;
mod print;
mod quantities;
mod reader;
mod slips;
mod split;
mod statement;
mod statements;
mod tokens;
mod window;

pub use place::{Focus, InputError, Note, Place, Position};
pub use print::Named;
pub use reader::{Reader, one_act};
pub use slips::{has_separators, mixed_currencies};
pub use split::Dialect;
pub use statement::{Act, Agent, Body, Given, Riders, Role, Statement, Written, distinct, folded};
pub use window::read_failure;

#[cfg(test)]
mod tests;
