//! The row of names: finding it among the titles above it, and what it says of each column.

use std::sync::Arc;

use super::rows::{CsvRow, RowSplitter};
use crate::collections::Map;
use crate::input::fields::advice::{RecordAccess, guess, missing};
use crate::input::fields::{Field, Key, is_common_act};
use crate::input::interpreter::Interpreter;
use crate::input::numbers::without_currency_code;
use crate::logic::Name;
use crate::source::{InputError, Place, is_line_end};

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of title may stand above the header.
pub const MOST_TITLES: usize = 30;

pub struct Column {
    pub name: String,
    pub key: Key,
    pub label: Option<Name>,
}

pub struct Header {
    pub columns: Vec<Column>,
    /// Where the act and its speaker stand.
    pub act: Option<usize>,
    pub speaker: Option<usize>,
    /// Each column whose name a later one has too, with that one.
    pub duplicates: Vec<(usize, usize)>,
    /// The columns' names, if some column is no part of an act. A report needs them to tell which cells are secrets.
    names: Option<Arc<[String]>>,
}

/// The field of a name such as `Price (EUR)` or `Time (UTC)`. Another unit, as in `Time (ms)`, may make it another thing.
fn field_with_unit(name: &str) -> Option<Field> {
    let (bare, unit) = name.strip_suffix([')', ']'])?.split_once(['(', '['])?;
    let field = Field::named(bare)?;
    let fits = match field {
        Field::Time | Field::Deadline => ["utc", "gmt", "local"].iter().any(|zone| zone.eq_ignore_ascii_case(unit)),
        Field::Content => ["$", "€", "£"].contains(&unit) || without_currency_code(unit).is_some(),
        _ => false,
    };
    fits.then_some(field)
}

impl Header {
    /// The place of one of its rows.
    pub fn row_place(&self, row: &CsvRow<'_>, place: Place) -> Place {
        match &self.names {
            Some(names) => place.in_table(names, row.possible_cells(names.len())),
            None => place,
        }
    }

    pub fn new(row: &CsvRow<'_>, interpreter: &Interpreter) -> Header {
        let column =
            |name: String| Column { key: Key::of(&name), label: interpreter.label_named(&name).cloned(), name };
        let mut columns: Vec<Column> = row.words().map(String::from).map(column).collect();
        for field in [Field::Content, Field::Time, Field::Deadline] {
            let is_named = columns.iter().any(|column| column.key == Key::Field(field));
            let mut with_unit = columns.iter_mut().filter(|column| field_with_unit(&column.name) == Some(field));
            if let (Some(only), None, false) = (with_unit.next(), with_unit.next(), is_named) {
                only.key = Key::Field(field);
            }
        }
        let position = |field| columns.iter().position(|column| column.key == Key::Field(field));
        let mut latest = Map::default();
        let named = columns.iter().enumerate().filter(|(_, column)| !column.name.is_empty());
        let duplicates =
            named.filter_map(|(index, column)| Some((latest.insert(column.name.as_str(), index)?, index))).collect();
        let has_others = columns.iter().any(|column| !matches!(column.key, Key::Field(_)));
        let names = has_others.then(|| columns.iter().map(|column| column.name.clone()).collect());
        Header { names, act: position(Field::Act), speaker: position(Field::Speaker), duplicates, columns }
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// Makes sure that its rows can be read without a mapping.
    pub fn check(&self) -> Result<(), InputError> {
        let declares = |column: &Column| matches!(column.key, Key::Field(Field::Given | Field::Game));
        let lacking = match (self.act, self.speaker) {
            _ if self.columns.iter().any(declares) => return Ok(()),
            (None, _) => Field::Act,
            (_, None) => Field::Speaker,
            _ => return Ok(()),
        };
        let names = self.names();
        Err(missing(lacking, &names, guess(lacking, &names), &RecordAccess::Rows))
    }

    pub fn is_repeated_by(&self, row: &CsvRow<'_>) -> bool {
        row.width() == self.columns.len() && row.words().zip(&self.columns).all(|(cell, column)| cell == column.name)
    }

    /// Whether the row starts a table of its own, as where files with other columns were joined.
    pub fn is_replaced_by(&self, row: &CsvRow<'_>) -> bool {
        let is_shown = |column: Option<usize>| {
            let name = column.and_then(|column| self.columns.get(column)).map(|column| column.name.as_bytes());
            name.is_some_and(|name| (0..row.width()).any(|column| row.bytes(column).eq_ignore_ascii_case(name)))
        };
        let names = |field| row.words().any(|cell| Field::named(&cell) == Some(field));
        (is_shown(self.act) || is_shown(self.speaker)) && names(Field::Act) && names(Field::Speaker)
    }
}

/// How well a line would serve as the header, with the separator that serves it best.
struct HeaderScore {
    /// How many fields it names. An act and a speaker together outweigh all the others.
    named: (usize, u8),
    filled: (usize, u8),
}

/// Tells the header from the titles above it.
pub struct HeaderSearch {
    splitters: [RowSplitter; 4],
    is_mapped: bool,
}

impl HeaderSearch {
    pub fn new(is_mapped: bool) -> HeaderSearch {
        HeaderSearch { splitters: SEPARATORS.map(RowSplitter::new), is_mapped }
    }

    fn score(&mut self, line: &[u8]) -> HeaderScore {
        let mut score = HeaderScore { named: (0, b','), filled: (0, b',') };
        for splitter in &mut self.splitters {
            splitter.cut_line(line);
            let row = splitter.row(line);
            let fields: Vec<Field> = row.words().filter_map(|cell| Field::named(&cell)).collect();
            let is_enough = fields.contains(&Field::Act) && fields.contains(&Field::Speaker);
            let named = fields.len() + if is_enough { Field::COUNT } else { 0 };
            let filled = row.words().filter(|cell| !cell.is_empty()).count();
            for (best, count) in [(&mut score.named, named), (&mut score.filled, filled)] {
                if count > best.0 {
                    *best = (count, splitter.separator);
                }
            }
        }
        score
    }

    /// Whether a line is the header, and with which separator. A title may have a comma in it too, and even a `From`
    /// and a `To`, but a line below it names more fields, or is wider.
    pub fn separator_if_header(&mut self, line: &[u8], below: &[u8]) -> Option<u8> {
        let HeaderScore { named: (named, by_names), filled: (filled, by_cells) } = self.score(line);
        let is_mapped = self.is_mapped;
        let reach = if is_mapped && named < 2 { 5 } else { MOST_TITLES };
        let lines = below.split(|&byte| is_line_end(byte)).filter(|line| !line.is_empty());
        let mut below = lines.take(reach).map(|line| self.score(line));
        if named >= 2 {
            return (named >= Field::COUNT + 4 || !below.any(|other| other.named.0 > named)).then_some(by_names);
        }
        let outdoes = |other: HeaderScore| {
            (!is_mapped && other.named.0 >= 2) || other.filled.0 > filled + usize::from(filled > 2)
        };
        (filled >= 2 && !below.any(outdoes)).then_some(by_cells)
    }

    /// Whether a line that is taken for a title has a cell that names an act.
    pub fn looks_like_act(&mut self, line: &[u8]) -> bool {
        self.splitters.iter_mut().any(|splitter| {
            splitter.cut_line(line);
            let row = splitter.row(line);
            row.words().filter(|cell| !cell.is_empty()).count() >= 3 && row.words().any(|cell| is_common_act(&cell))
        })
    }
}
