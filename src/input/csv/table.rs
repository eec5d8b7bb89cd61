//! The rows below a header, as records.

use smallvec::SmallVec;

use super::header::Header;
use super::rows::{CsvRow, RowSplitter};
use crate::input::fields::advice::{RecordAccess, missing};
use crate::input::fields::{Field, Fields, Key, is_common_act, plain_value};
use crate::input::interpreter::{Conventions, Interpreter, Plain, PlainLines};
use crate::input::pieces::lines;
use crate::input::records::Records;
use crate::model::Statement;
use crate::source::{InputError, MAX_STATEMENT_BYTES, Place, Position, is_line_end, not_text};
use crate::words::brief;

pub struct CsvTable {
    pub header: Header,
    separator: u8,
    names_sessions: bool,
    /// Whether some agent is really called `NA` or the like. It is `None` until that has been looked up.
    has_blank_name: Option<bool>,
}

/// How R, pandas, databases and spreadsheets write a blank.
fn is_blank_mark(text: &str) -> bool {
    matches!(
        text,
        "NA" | "N/A"
            | "n/a"
            | "#N/A"
            | "<NA>"
            | "NaN"
            | "nan"
            | "NaT"
            | "None"
            | "NULL"
            | "null"
            | "\\N"
            | "-"
            | "–"
            | "—"
    )
}

impl CsvTable {
    pub fn new(header: Header, separator: u8) -> CsvTable {
        CsvTable { header, separator, names_sessions: false, has_blank_name: None }
    }

    /// The fast path, for a row that holds one act and nothing else. It gives `None` if the row needs the interpreter.
    #[inline(always)]
    fn plain(
        &self,
        row: &CsvRow<'_>,
        place: impl FnOnce() -> Place,
        conventions: &mut Conventions,
    ) -> Option<Statement> {
        let columns = Some(&self.header.columns).filter(|columns| row.width() <= columns.len())?;
        let mut plain = Plain::default();
        let mut content = 0..row.written.len();
        for (index, column) in columns.iter().enumerate().filter(|(_, column)| column.key != Key::Other) {
            match (column.key, row.text(index)?) {
                (_, "") => {}
                (Key::Field(field), text) if !is_blank_mark(text) && !text.starts_with('#') => {
                    plain.set(field, text, false)?;
                    if field == Field::Content {
                        content = row.span(index);
                    }
                }
                _ => return None,
            }
        }
        // A row with an unusual act type may be a second header.
        plain.get(Field::Act).filter(|act| is_common_act(act))?;
        // `take` records the first row that names its session, and refuses a later one that does not.
        (plain.get(Field::Session).is_some() == self.names_sessions).then_some(())?;
        plain.statement(conventions, || self.header.row_place(row, place()).marking(content))
    }

    pub fn take_plain(
        &self,
        row: &CsvRow<'_>,
        place: impl FnOnce() -> Place,
        interpreter: &mut Interpreter,
        out: &mut Records,
    ) -> Option<()> {
        let statement = (!interpreter.has_labels()).then(|| self.plain(row, place, &mut interpreter.conventions))??;
        interpreter.take_plain(statement, out);
        Some(())
    }

    /// `below` is what has arrived of the later rows.
    pub fn take(
        &mut self,
        row: &CsvRow<'_>,
        below: &[u8],
        place: Place,
        interpreter: &mut Interpreter,
        out: &mut Records,
    ) -> Result<(), InputError> {
        let is_marked = |&column: &usize| row.text(column).is_some_and(is_blank_mark);
        let marked = (0..self.header.columns.len()).filter(is_marked);
        let blanks: SmallVec<[usize; 8]> = marked.filter(|&column| self.is_blank(row, column, below)).collect();
        let mut fields = Fields::default();
        for (index, column) in self.header.columns.iter().enumerate() {
            let text = match row.text(index) {
                Some("") => continue,
                Some(text) => text,
                None if matches!(column.key, Key::Field(_)) || column.label.is_some() => {
                    return Err(not_text(place.marking(row.span(index))));
                }
                None => continue,
            };
            if blanks.binary_search(&index).is_ok() {
                continue;
            }
            if matches!(column.key, Key::Field(_)) && is_spreadsheet_error(text) {
                let message = format!("`{}` holds the spreadsheet's error `{text}`", brief(&column.name));
                return Err(InputError::at(place.marking(row.span(index)), message)
                    .with_help("mend the cell's formula, and save the table again"));
            }
            if column.key == Key::Field(Field::Session) && is_blank_mark(text) && !row.is_quoted(index) {
                out.push(blank_session(text, place.clone().marking(row.span(index))));
            }
            fields.add_text(column.key, &column.name, text, row.span(index));
            fields.labels.extend(column.label.iter().map(|label| (label.clone(), plain_value(text))));
        }
        // Merged cells are saved as one name and then blanks, which would split a dialogue in two.
        let is_act = fields.has(Field::Speaker);
        self.names_sessions |= is_act && fields.has(Field::Session);
        if self.names_sessions && is_act && !fields.has(Field::Session) {
            return Err(missing(Field::Session, &self.header.names(), None, &RecordAccess::Rows).placed(place));
        }
        interpreter.take(&fields, place, &|| self.header.names(), out);
        Ok(())
    }

    /// Whether a cell such as `NA` means a blank here, and is not the name of an agent or a session.
    fn is_blank(&mut self, row: &CsvRow<'_>, column: usize, below: &[u8]) -> bool {
        let key = self.header.columns.get(column).map(|column| column.key);
        let Some(Key::Field(field @ (Field::Speaker | Field::Addressees | Field::Session))) = key else { return true };
        // R puts all text in quotes, and never a blank.
        if row.is_quoted(column) {
            return false;
        }
        let is_name = match field {
            Field::Addressees => self.has_blank_name.unwrap_or_else(|| self.has_blank_speaker(below)),
            _ => self.is_act(row),
        };
        if field == Field::Addressees || (field == Field::Speaker && is_name) {
            self.has_blank_name = Some(is_name);
        }
        !is_name
    }

    fn is_act(&self, row: &CsvRow<'_>) -> bool {
        self.header.act.and_then(|column| row.text(column)).is_some_and(|act| !act.is_empty() && !is_blank_mark(act))
    }

    fn has_blank_speaker(&self, lines: &[u8]) -> bool {
        let mut splitter = RowSplitter::new(self.separator);
        lines.split(|&byte| is_line_end(byte)).any(|line| {
            splitter.cut_line(line);
            let row = splitter.row(line);
            self.is_act(&row) && self.header.speaker.and_then(|column| row.text(column)).is_some_and(is_blank_mark)
        })
    }
}

impl PlainLines for CsvTable {
    fn read(&self, text: &str, start: Position, conventions: &mut Conventions, out: &mut Records) -> Option<()> {
        // A quote may open a cell of several lines.
        (!text.contains('"')).then_some(())?;
        let mut splitter = RowSplitter::new(self.separator);
        for (range, position) in lines(text.as_bytes(), start)? {
            let line = &text.as_bytes()[range];
            if matches!(line, [b' ' | 0x1a, ..]) || line.len() > MAX_STATEMENT_BYTES {
                return None;
            }
            splitter.split(line);
            out.add(Ok(self.plain(&splitter.row(line), || Place::new(position, line, 0..line.len()), conventions)?));
        }
        Some(())
    }
}

fn is_spreadsheet_error(text: &str) -> bool {
    matches!(text, "#DIV/0!" | "#VALUE!" | "#REF!" | "#NAME?" | "#NUM!" | "#NULL!")
}

fn blank_session(name: &str, place: Place) -> Statement {
    let message = format!("`{}` may be a blank, but is read as the name of a session", brief(name));
    Statement::unchecked(place, message, "fill it in; or if it is a name, put it in double quotes")
}
