//! Finds stray quotes, which would hide the rows after them.

use super::header::Header;
use super::rows::CsvRow;
use crate::input::fields::is_common_act;
use crate::input::records::Records;
use crate::model::Statement;
use crate::source::{ErrorKind, InputError, Place, is_line_end};

const HELP: &str = "put a cell that starts with a quote in quotes of its own, and write each quote inside it twice";

pub fn check(
    row: &CsvRow<'_>,
    header: &Header,
    separator: u8,
    place: &Place,
    out: &mut Records,
) -> Result<(), InputError> {
    for column in (0..row.width()).filter(|&column| row.is_quoted(column)) {
        let cell = row.written_cell(column);
        let start = row.span(column).start;
        let quote = || place.clone().marking(start..start + 1);
        let refusal = |message| Err(InputError::at(quote(), message).with_help(HELP).of_kind(ErrorKind::Syntax));
        if row.is_unclosed(column) {
            return refusal("this quote is never closed");
        }
        let mut later_lines = cell.split(|&byte| is_line_end(byte)).skip(1).peekable();
        if later_lines.peek().is_some() && !cell.trim_ascii_end().ends_with(b"\"") {
            return refusal("this quote runs on into a later line, where it is closed in the middle of a cell");
        }
        if later_lines.any(|line| looks_like_row(line, row, header, separator)) {
            let message = "this quoted cell runs on over lines that look like rows, and those are not read";
            out.push(Statement::undecided(quote(), message, HELP));
        }
    }
    Ok(())
}

fn looks_like_row(line: &[u8], row: &CsvRow<'_>, header: &Header, separator: u8) -> bool {
    let cells: Vec<&[u8]> = line.split(|&byte| byte == separator).map(<[u8]>::trim_ascii).collect();
    let is_act = |cell: &[u8]| str::from_utf8(cell).is_ok_and(is_common_act);
    match header.act {
        Some(act) => cells.len() > 1 && cells.get(act).is_some_and(|cell| is_act(cell) || *cell == row.bytes(act)),
        // Prose has a space after each comma.
        None => {
            cells.len() == header.columns.len()
                && cells.len() > 2
                && !line.windows(2).any(|pair| pair == [separator, b' '])
        }
    }
}
