//! Terms and formulas, and what follows from them. Nothing here knows of dialogue.

mod pattern;
mod quantity;
mod syntax;

pub use pattern::Bindings;
pub use quantity::{ArithmeticFault, Fraction, Kind, MAX_DIGITS, Operator, Quantity, SECONDS_A_DAY};
pub use syntax::{Formula, Name, Quantifier, Relation, Term, Variable};
