//! Bytes to text, and the places in it: lines, columns, JSON pointers, and the excerpt that outlives a pipe.

mod error;
#[cfg(feature = "cli")]
mod file;
pub mod json;
mod place;
mod position;
#[cfg(feature = "cli")]
mod search;
mod window;

pub use error::{ErrorKind, InputError, Note, not_text, too_deep};
#[cfg(feature = "cli")]
pub use file::{Source, extension};
pub use json::{Data, Json};
pub use place::{Cell, Focus, Place};
pub use position::{Position, is_line_end};
#[cfg(feature = "cli")]
pub use search::{FoundFile, search};
pub use window::{Text, Window};

pub const MAX_STATEMENT_BYTES: usize = 1 << 20;
pub const MAX_DEPTH: usize = 200;

/// Enough for a thread to handle the deepest nesting that is admitted, also in a debug build.
pub const STACK_BYTES: usize = 8 << 20;
