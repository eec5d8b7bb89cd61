//! Repairs a history that a provider would refuse, for `dialint fix` and for `dialint filter`.
//!
//! A rule says what to do, in the `Repair` of its finding. `editor` turns those into `edits` of the log's text, with
//! `history` to say which result belongs to which call, and `shapes` and `tree` to write in the log's own format.
//! `rounds` repeats that on a whole log until nothing is left to repair, and `filter` does it for one record at a time.

mod editor;
mod edits;
mod file;
mod filter;
mod history;
mod offsets;
mod rounds;
mod shapes;
mod torn;
mod tree;

pub use file::replace_file;
pub use filter::Filter;
pub use rounds::Fixer;
