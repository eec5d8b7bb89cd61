//! Splits rows into cells.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::input::fields::trimmed;
use crate::source::{Cell, MAX_STATEMENT_BYTES, Window, is_line_end};

#[derive(Clone)]
struct CellRange {
    /// Where the cell is without its quotes.
    bare: Range<usize>,
    /// Where it is in the row as that was written.
    span: Range<usize>,
}

pub struct RowSplitter {
    pub separator: u8,
    /// Made for the first row that has a quote.
    reader: Option<Box<csv_core::Reader>>,
    /// If the latest row has a quote, its cells without their quotes, one after the other. Else empty.
    unquoted: Vec<u8>,
    cuts: Vec<CellRange>,
}

/// A row, split into cells.
pub struct CsvRow<'a> {
    pub written: &'a [u8],
    bare: &'a [u8],
    /// `bare` as text, if it is all UTF-8.
    text: Option<&'a str>,
    cuts: &'a [CellRange],
    separator: u8,
}

fn has_quote(line: &[u8]) -> bool {
    memchr::memchr(b'"', line).is_some()
}

impl RowSplitter {
    pub fn new(separator: u8) -> RowSplitter {
        RowSplitter { separator, reader: None, unquoted: Vec::new(), cuts: Vec::new() }
    }

    /// Cuts the row at the front of the window, and gives its length. `None` if it is over the limit.
    pub fn cut<R: Read>(&mut self, window: &mut Window<R>, is_one_line: bool) -> Option<usize> {
        let length = window.find_line_end()?;
        let line = &window.bytes()[..length];
        match (has_quote(line), is_one_line) {
            (false, _) => self.split(line),
            (true, true) => self.cut_line(line),
            (true, false) => return self.cut_quoted(window),
        }
        Some(length)
    }

    pub fn cut_line(&mut self, line: &[u8]) {
        if has_quote(line) {
            self.cut_quoted(&mut Window::new(line));
        } else {
            self.split(line);
        }
    }

    /// For a line that has no quote.
    pub fn split(&mut self, line: &[u8]) {
        self.cuts.clear();
        self.unquoted.clear();
        let mut start = 0;
        for cell in line.split(|&byte| byte == self.separator) {
            let span = start + cell.iter().take_while(|&&byte| byte == b' ').count()..start + cell.len();
            self.cuts.push(CellRange { bare: span.clone(), span });
            start += cell.len() + 1;
        }
    }

    fn cut_quoted<R: Read>(&mut self, window: &mut Window<R>) -> Option<usize> {
        let reader =
            self.reader.get_or_insert_with(|| Box::new(ReaderBuilder::new().delimiter(self.separator).build()));
        reader.reset();
        self.cuts.clear();
        self.unquoted.clear();
        self.unquoted.resize(256, 0);
        let mut end = CellRange { bare: 0..0, span: 0..0 };
        loop {
            while window.byte(end.span.end) == Some(b' ') && end.span.end <= MAX_STATEMENT_BYTES {
                end.span.end += 1;
            }
            let mut cut = CellRange { bare: end.bare.end..end.bare.end, span: end.span.end..end.span.end };
            let (ends_row, has_separator) = loop {
                let has_more = window.byte(cut.span.end).is_some();
                let (result, read, wrote) =
                    reader.read_field(&window.bytes()[cut.span.end..], &mut self.unquoted[cut.bare.end..]);
                cut.span.end += read;
                cut.bare.end += wrote;
                match result {
                    _ if cut.span.end > MAX_STATEMENT_BYTES => return None,
                    ReadFieldResult::InputEmpty => {}
                    ReadFieldResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                    ReadFieldResult::Field { record_end } => break (record_end, has_more),
                    ReadFieldResult::End => break (true, false),
                }
            };
            end = cut.clone();
            cut.span.end -= usize::from(has_separator);
            let length = cut.span.end;
            self.cuts.push(cut);
            if ends_row {
                return Some(length);
            }
        }
    }

    /// `written` is the row that was cut last.
    pub fn row<'a>(&'a self, written: &'a [u8]) -> CsvRow<'a> {
        let bare = if self.unquoted.is_empty() { written } else { &self.unquoted };
        let bare = bare.get(..self.cuts.last().map_or(0, |cut| cut.bare.end)).unwrap_or_default();
        CsvRow { written, bare, text: str::from_utf8(bare).ok(), cuts: &self.cuts, separator: self.separator }
    }
}

impl<'a> CsvRow<'a> {
    pub fn width(&self) -> usize {
        self.cuts.len()
    }

    pub fn span(&self, column: usize) -> Range<usize> {
        self.cuts.get(column).map_or(self.written.len()..self.written.len(), |cut| cut.span.clone())
    }

    pub fn written_cell(&self, column: usize) -> &'a [u8] {
        self.written.get(self.span(column)).unwrap_or_default()
    }

    pub fn bytes(&self, column: usize) -> &'a [u8] {
        self.cuts.get(column).and_then(|cut| self.bare.get(cut.bare.clone())).unwrap_or_default()
    }

    /// `None` if it is not UTF-8. A cell beyond the end of the row is blank.
    pub fn text(&self, column: usize) -> Option<&'a str> {
        let Some(cut) = self.cuts.get(column) else { return Some("") };
        let checked = self.text.and_then(|text| text.get(cut.bare.clone()));
        checked.or_else(|| str::from_utf8(self.bytes(column)).ok()).map(trimmed)
    }

    /// Its cells as text, with bytes that are not UTF-8 replaced. This is for recognising headers.
    pub fn words(&self) -> impl Iterator<Item = Cow<'a, str>> {
        (0..self.width()).map(|column| match self.text(column) {
            // Files that are joined each bring their byte order mark.
            Some(text) => text.trim_start_matches('\u{feff}').into(),
            None => String::from_utf8_lossy(self.bytes(column).trim_ascii()),
        })
    }

    pub fn is_blank(&self, column: usize) -> bool {
        self.text(column) == Some("")
    }

    pub fn is_quoted(&self, column: usize) -> bool {
        self.written_cell(column).starts_with(b"\"")
    }

    /// Whether the cell starts with a quote that is never closed.
    pub fn is_unclosed(&self, column: usize) -> bool {
        self.is_quoted(column) && memchr::memchr_iter(b'"', self.written_cell(column)).count() % 2 == 1
    }

    pub fn has_quotes(&self) -> bool {
        !std::ptr::eq(self.bare.as_ptr(), self.written.as_ptr())
    }

    /// Each part of the row that may have been meant as a cell of a table of this width. A stray separator moves the later
    /// cells to the right, and a stray quote hides them.
    pub fn possible_cells(&self, width: usize) -> impl Iterator<Item = Cell> {
        let excess = self.width().saturating_sub(width);
        let cell =
            move |index: usize| Cell { span: self.span(index), columns: index.saturating_sub(excess)..index + 1 };
        let may_hide_cells = |&column: &usize| {
            let cell = self.written_cell(column).trim_ascii_end();
            let is_closed_early = self.is_quoted(column) && !cell.ends_with(b"\"");
            self.is_unclosed(column) || is_closed_early || cell.iter().any(|&byte| is_line_end(byte))
        };
        let stray = self.has_quotes().then(|| (0..self.width()).find(may_hide_cells)).flatten();
        let hidden = stray.map(|column| self.cells_without_quoting(cell(column)));
        (0..self.width()).map(cell).chain(hidden.into_iter().flatten())
    }

    /// The cells from `first` on, if quotes meant nothing. Any separator may then be a stray one.
    fn cells_without_quoting(&self, first: Cell) -> Vec<Cell> {
        let mut cells = Vec::new();
        let (mut start, mut columns) = (first.span.start, first.columns);
        for line in self.written[start..].split(|&byte| is_line_end(byte)) {
            // A line with no separator is no row, but part of a text.
            let is_row = line.contains(&self.separator);
            for cell in line.split(|&byte| byte == self.separator) {
                if is_row {
                    cells.push(Cell { span: start..start + cell.len(), columns: columns.clone() });
                }
                start += cell.len() + 1;
                columns.end += 1;
            }
            columns = 0..1;
        }
        cells
    }
}
