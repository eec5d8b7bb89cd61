//! Tables, as programs and spreadsheets save them.

mod header;
mod quotes;
mod rows;
mod table;

use std::io::Read;

use header::{Header, HeaderSearch, MOST_TITLES};
use rows::{CsvRow, RowSplitter};
use table::CsvTable;

use super::fields::advice::RecordAccess;
use super::interpreter::Interpreter;
use super::mapping::Mapper;
use super::numbers::DecimalMark;
use super::reading::ReadOptions;
use super::records::{Batch, RecordReader, Records};
use crate::model::{Layout, Statement};
use crate::source::{InputError, Place, Window, is_line_end, not_text};
use crate::words::{brief, count};
use crate::workers::Workers;

enum CsvStage {
    Titles { search: Box<HeaderSearch>, passed: usize, first: Option<Place> },
    Rows(RowSplitter, CsvTable),
    Over,
}

pub struct Csv<R> {
    window: Window<R>,
    stage: CsvStage,
    mapper: Option<Mapper>,
    /// For the rows of a table that has no mapping.
    interpreter: Interpreter,
    by_lines: bool,
}

fn no_header(first: Place) -> InputError {
    InputError::at(first, "this table has no header")
        .with_help("a table starts with a row of names, such as `act,speaker,addressees,content`")
}

/// Whether the row is blank, a comment, or the fence that a language model puts around a table.
fn is_skipped(row: &CsvRow<'_>, header: &Header) -> bool {
    if row.written.starts_with(b"# ") && row.width() < header.columns.len() {
        return true;
    }
    let is_remark = row.written.starts_with(b"#") || row.written.starts_with(b"```");
    (usize::from(is_remark)..row.width()).all(|column| row.is_blank(column))
}

fn check_width(row: &CsvRow<'_>, header: &Header, place: &Place) -> Result<(), InputError> {
    let columns = header.columns.len();
    let Some(extra) = (columns..row.width()).find(|&column| !row.is_blank(column)) else { return Ok(()) };
    let message = format!("this row has more cells than the header's {}", count(columns as u64, "column"));
    Err(InputError::at(place.clone().marking(row.span(extra)), message)
        .with_help("put a cell that holds the separator in double quotes"))
}

/// A mapping may read any cell, so each must be text.
fn map(
    row: &CsvRow<'_>,
    header: &Header,
    place: Place,
    mapper: &mut Mapper,
    out: &mut Records,
) -> Result<(), InputError> {
    if let Some(column) = (0..row.width()).find(|&column| row.text(column).is_none()) {
        return Err(not_text(place.marking(row.span(column))));
    }
    if let Some(&(hidden, _)) = header.duplicates.iter().find(|&&(hidden, last)| row.text(hidden) != row.text(last)) {
        let message = format!(
            "two columns are named `{}`, and the mapping sees only the last",
            brief(&header.columns[hidden].name)
        );
        out.push(Statement::unchecked(
            place.clone().marking(row.span(hidden)),
            message,
            "give each column a name of its own",
        ));
    }
    let cells = header.columns.iter().enumerate();
    mapper.row(cells.map(|(index, column)| (column.name.as_str(), row.text(index).unwrap_or_default())), &place, out);
    Ok(())
}

impl<R: Read> Csv<R> {
    pub fn new(window: Window<R>, mapper: Option<Mapper>, reading: &ReadOptions) -> Self {
        let mut interpreter = Interpreter::new(reading);
        interpreter.route = RecordAccess::Rows;
        let stage = CsvStage::Titles { search: Box::new(HeaderSearch::new(mapper.is_some())), passed: 0, first: None };
        Csv { window, stage, mapper, interpreter, by_lines: reading.by_lines }
    }

    fn interpreter(&mut self) -> &mut Interpreter {
        self.mapper.as_mut().map_or(&mut self.interpreter, Mapper::interpreter)
    }

    /// Reads a title or the header.
    fn read_top(&mut self, out: &mut Records) -> Result<(), InputError> {
        let length = self.window.find_line_end().ok_or_else(|| self.window.too_long("row"))?;
        let CsvStage::Titles { search, passed, first } = &mut self.stage else { return Ok(()) };
        let place = self.window.place(length, 0);
        let (line, below) = self.window.bytes().split_at(length);
        if let Some(separator) = search.separator_if_header(line, below) {
            return self.read_header(separator, place, out);
        }
        *passed += 1;
        if *passed > MOST_TITLES {
            return Err(no_header(first.take().unwrap_or(place)));
        }
        if search.looks_like_act(line) {
            let message = "this row stands above the header, and is not read";
            out.push(Statement::undecided(place.clone(), message, "move the row of names above it"));
        }
        first.get_or_insert(place);
        out.end(Layout::Line, b"");
        self.window.consume(length);
        Ok(())
    }

    fn read_header(&mut self, separator: u8, place: Place, out: &mut Records) -> Result<(), InputError> {
        let mut splitter = RowSplitter::new(separator);
        let length = splitter.cut(&mut self.window, self.by_lines).ok_or_else(|| self.window.too_long("row"))?;
        let row = splitter.row(&self.window.bytes()[..length]);
        let header = Header::new(&row, &self.interpreter);
        quotes::check(&row, &header, separator, &self.window.place(length, 0), out)?;
        if self.mapper.is_none() {
            header.check().map_err(|error| error.placed(place))?;
        }
        out.end(Layout::Line, row.written);
        self.window.consume(length);
        self.stage = CsvStage::Rows(splitter, CsvTable::new(header, separator));
        let conventions = &mut self.interpreter().conventions;
        conventions.splits_lists = true;
        conventions.decimal_mark = if separator == b';' { DecimalMark::Unknown } else { DecimalMark::default() };
        Ok(())
    }

    fn read_row(&mut self, out: &mut Records) -> Result<(), InputError> {
        let CsvStage::Rows(splitter, _) = &mut self.stage else { return Ok(()) };
        let Some(length) = splitter.cut(&mut self.window, self.by_lines) else {
            // Its cells are not known, so its text might show a secret.
            let error = self.window.too_long("row").placed(Place::at(self.window.position()));
            if !self.by_lines {
                return Err(error);
            }
            out.fail(error);
            self.window.skip_until(is_line_end);
            return Ok(());
        };
        self.window.take_failure().map_or(Ok(()), Err)?;
        self.interpret(length, out).unwrap_or_else(|error| out.refuse(error));
        out.end(Layout::Line, &self.window.bytes()[..length]);
        self.window.consume(length.max(1));
        Ok(())
    }

    fn interpret(&mut self, length: usize, out: &mut Records) -> Result<(), InputError> {
        let CsvStage::Rows(splitter, table) = &mut self.stage else { return Ok(()) };
        let place = || self.window.place(length, 0);
        let (written, below) = self.window.bytes().split_at(length);
        let row = splitter.row(written);
        if row.has_quotes() {
            quotes::check(&row, &table.header, splitter.separator, &table.header.row_place(&row, place()), out)?;
        }
        if self.mapper.is_none() && table.take_plain(&row, place, &mut self.interpreter, out).is_some() {
            return Ok(());
        }
        if is_skipped(&row, &table.header) {
            return Ok(());
        }
        if table.header.is_replaced_by(&row) {
            table.header = Header::new(&row, &self.interpreter);
            return Ok(());
        }
        if table.header.act.and(table.header.speaker).is_none() && table.header.is_repeated_by(&row) {
            return Ok(());
        }
        let place = table.header.row_place(&row, place());
        check_width(&row, &table.header, &place)?;
        match &mut self.mapper {
            Some(mapper) => map(&row, &table.header, place, mapper, out),
            None => table.take(&row, below, place, &mut self.interpreter, out),
        }
    }

    fn read_end(&mut self) -> Result<(), InputError> {
        match std::mem::replace(&mut self.stage, CsvStage::Over) {
            CsvStage::Titles { first: Some(first), .. } => Err(no_header(first)),
            _ => Ok(()),
        }
    }
}

impl<R: Read + Send> RecordReader for Csv<R> {
    fn read(&mut self, out: &mut Records) -> bool {
        if matches!(self.stage, CsvStage::Over) {
            match &mut self.mapper {
                Some(mapper) => mapper.finish(out),
                None => self.interpreter.finish(out),
            }
            return false;
        }
        let has_line = self.window.skip_until(|byte| !is_line_end(byte) && !matches!(byte, b' ' | 0x1a)).is_some();
        let read = match self.stage {
            _ if !has_line => self.read_end(),
            CsvStage::Rows(..) => self.read_row(out),
            _ => self.read_top(out),
        };
        if let Some(error) = self.window.take_failure().or(read.err()) {
            out.fail(error);
            self.stage = CsvStage::Over;
        }
        true
    }

    fn read_pieces(&mut self, batch: &mut Batch, bytes: usize, workers: &dyn Workers) -> bool {
        let (CsvStage::Rows(_, table), None) = (&self.stage, &self.mapper) else { return false };
        self.interpreter.read_pieces(table, &mut self.window, batch, bytes, workers)
    }
}
