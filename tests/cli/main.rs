//! Tests of the binary and of the library's interface, as their users meet them.

mod cases;
mod command;
mod formats;
mod game_files;
mod library;
mod limits;
mod live;
mod manual;
mod properties;
mod reports;
mod settings;
mod support;
