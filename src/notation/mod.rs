//! The notation: text to statements, with their places, and statements to text.

mod formulas;
pub mod fragments;
pub mod game_file;
mod givens;
mod place;
mod plain;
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
pub use print::{Named, givens_text};
pub use quantities::{short_decimal, too_many_digits};
pub use reader::{Reader, one_act};
pub use slips::{has_separators, mixed_currencies, not_text, too_deep};
pub use split::Dialect;
pub use statement::{
    Act, Agent, Body, Given, Role, Statement, Written, distinct, folded, lowercase, normalized, same_name,
};
pub use tokens::{MAX_DEPTH, range_in};
pub use window::{MAX_STATEMENT_BYTES, STACK_BYTES, Window, is_line_end, read_failure};

#[cfg(test)]
mod tests;
