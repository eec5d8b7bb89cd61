//! Where a statement stands. A place carries its own text, because a pipe cannot be read again.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::json::{Document, Json};
use super::position::{Position, is_line_end, starts_character};

/// The part of a statement that a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Statement,
    Content,
}

const SHORT_TEXT: usize = 62;

/// Bytes that are cheap to copy, whether few or many.
#[derive(Clone, Debug)]
enum PlaceText {
    Short(u8, [u8; SHORT_TEXT]),
    Long(Arc<[u8]>),
    /// `is_stand_in` says that the marked part is only what a mapping computed the real value from, so that an offset
    /// into that value means nothing here.
    Json {
        document: Arc<Document>,
        is_stand_in: bool,
    },
    Excerpt(Arc<Excerpt>),
    Row(Arc<TableRow>),
}

/// Where a cell lies in its row, and the columns that it may belong to.
#[derive(Debug)]
pub struct Cell {
    pub span: Range<usize>,
    pub columns: Range<usize>,
}

/// A row of a table, with the names of its columns.
#[derive(Debug)]
struct TableRow {
    text: Box<[u8]>,
    names: Arc<[String]>,
    cells: Box<[Cell]>,
}

/// An excerpt of a document.
#[derive(Debug)]
struct Excerpt {
    text: Box<[u8]>,
    /// The JSON pointer of the marked part.
    pointer: String,
    /// The place of the whole statement, where only a part is marked.
    whole: Option<Place>,
}

impl From<&[u8]> for PlaceText {
    #[inline(always)]
    fn from(bytes: &[u8]) -> PlaceText {
        let mut short = [0; SHORT_TEXT];
        match short.get_mut(..bytes.len()) {
            Some(used) => used.copy_from_slice(bytes),
            None => return PlaceText::Long(bytes.into()),
        }
        PlaceText::Short(bytes.len() as u8, short)
    }
}

impl std::ops::Deref for PlaceText {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            PlaceText::Short(length, bytes) => &bytes[..usize::from(*length)],
            PlaceText::Long(bytes) => bytes,
            PlaceText::Row(row) => &row.text,
            PlaceText::Json { document, .. } => document.text().as_bytes(),
            PlaceText::Excerpt(excerpt) => &excerpt.text,
        }
    }
}

impl PartialEq for PlaceText {
    fn eq(&self, other: &PlaceText) -> bool {
        match (self, other) {
            (PlaceText::Json { document: one, .. }, PlaceText::Json { document: other, .. }) => Arc::ptr_eq(one, other),
            _ => **self == **other,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// Set for a knowledge or game file. Otherwise the place is in the input being checked.
    file: Option<Arc<String>>,
    /// Where `text` starts.
    origin: Position,
    /// The statement, with what precedes it on its line if that is short. Most fit without an allocation.
    text: PlaceText,
    statement: Range<u32>,
    /// The part of the statement that gets underlined.
    mark: Range<u32>,
}

fn narrow(range: Range<usize>) -> Range<u32> {
    let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
    narrow(range.start)..narrow(range.end)
}

impl Place {
    /// `statement` is a range of bytes in `text`, which starts at `origin`.
    #[inline(always)]
    pub fn new(origin: Position, text: &[u8], statement: Range<usize>) -> Place {
        let statement = narrow(statement);
        Place { file: None, origin, text: text.into(), mark: statement.clone(), statement }
    }

    /// The place of a part of a JSON document. For what a mapping has built, it is the place in the mapping's input.
    pub fn of(json: Json<'_>) -> Place {
        let (json, is_copy) = json.in_input();
        let statement = narrow(json.span());
        let text = PlaceText::Json { document: Arc::clone(json.document()), is_stand_in: !is_copy };
        Place { file: None, origin: json.document().start(), text, mark: statement.clone(), statement }
    }

    /// Marks a part of the statement's JSON. A part of another document, as of JSON in a string, takes its place.
    pub fn marking_json(self, part: Json<'_>) -> Place {
        let (original, is_copy) = part.in_input();
        let mark = narrow(original.span());
        let is_inside = self.statement.start <= mark.start && mark.end <= self.statement.end;
        match self.text {
            PlaceText::Json { document, .. } if is_inside && Arc::ptr_eq(&document, original.document()) => {
                Place { text: PlaceText::Json { document, is_stand_in: !is_copy }, mark, ..self }
            }
            _ => Place { file: self.file, ..Place::of(part) },
        }
    }

    /// Says that its statement is a row of a table, with columns of these names.
    pub fn in_table(self, names: &Arc<[String]>, cells: impl Iterator<Item = Cell>) -> Place {
        let row = TableRow { text: (*self.text).into(), names: Arc::clone(names), cells: cells.collect() };
        Place { text: PlaceText::Row(Arc::new(row)), ..self }
    }

    /// The cells of its row that may belong to a wanted column, as they are written, from the line of the mark on.
    pub fn cells_under(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Cow<'_, str>> {
        let PlaceText::Row(row) = &self.text else { return Vec::new() };
        let wanted: Vec<usize> = (0..row.names.len()).filter(|&column| is_wanted(&row.names[column])).collect();
        let wanted_before = |end: usize| wanted.partition_point(|&column| column < end);
        let before_mark = self.bytes(self.statement.start..self.mark.start);
        let line_start = before_mark.iter().rposition(|&byte| is_line_end(byte)).unwrap_or(0);
        let cells = row.cells.iter().filter(|Cell { span, columns }| {
            span.end > line_start && wanted_before(columns.start) < wanted_before(columns.end)
        });
        cells.filter_map(|cell| self.statement().get(cell.span.clone())).map(String::from_utf8_lossy).collect()
    }

    pub fn is_in_json(&self) -> bool {
        matches!(self.text, PlaceText::Json { .. })
    }

    /// The marked part, if the place is in JSON.
    pub fn json(&self) -> Option<Json<'_>> {
        let PlaceText::Json { document, .. } = &self.text else { return None };
        Some(Json::at(document, self.mark.start as usize))
    }

    pub fn pointer(&self) -> Option<String> {
        if let PlaceText::Excerpt(excerpt) = &self.text {
            Some(excerpt.pointer.clone())
        } else {
            self.json().map(Json::pointer)
        }
    }

    /// The bytes of text that it keeps in memory.
    pub fn weight(&self) -> usize {
        if let PlaceText::Json { document, .. } = &self.text {
            document.outermost().text().len()
        } else {
            self.text.len()
        }
    }

    /// The same line, column and pointer, with only an excerpt of its document kept in memory.
    pub fn detached(&self) -> Place {
        let Some(pointer) = self.json().map(Json::pointer) else { return self.clone() };
        let whole = (self.mark != self.statement).then(|| self.focused(Focus::Statement).detached());
        let excerpt = self.excerpt();
        Place {
            text: PlaceText::Excerpt(Arc::new(Excerpt { text: (*excerpt.text).into(), pointer, whole })),
            ..excerpt
        }
    }

    /// Whether `part` lies in this place's document, or in a string of it. JSON that a reader has made does not.
    pub fn holds(&self, part: Json<'_>) -> bool {
        let (part, _) = part.in_input();
        matches!(&self.text, PlaceText::Json { document: own, .. } if std::ptr::eq(own.outermost(), part.document().outermost()))
    }

    /// The part to show in a finding. JSON may be of any length, so of that only the mark and its surroundings.
    pub fn excerpt(&self) -> Place {
        if self.is_in_json() { self.clone().narrowed() } else { self.clone() }
    }

    /// A place with no text to show.
    pub fn at(position: Position) -> Place {
        Place::new(position, b"", 0..0)
    }

    /// A part of a longer `text`, which starts at `position`. Only a screenful of it is kept.
    pub fn within(text: &[u8], range: Range<usize>, position: Position) -> Place {
        const LEAD_BYTES: usize = 160;
        const KEPT_BYTES: usize = 400;
        let before = &text[range.start.saturating_sub(LEAD_BYTES)..range.start];
        let lead = before.rsplit(|&byte| is_line_end(byte)).next().unwrap_or_default();
        let lead = &lead[lead.iter().position(|&byte| starts_character(byte)).unwrap_or(lead.len())..];
        let origin = Position {
            column: position.column.saturating_sub(Position::START.after(lead).column - 1).max(1),
            ..position
        };
        let length = range.len().min(KEPT_BYTES);
        let mut end = range.start + length;
        end += text[end..].iter().take(LEAD_BYTES).take_while(|&&byte| !is_line_end(byte)).count();
        end += text[end..].iter().take(3).take_while(|&&byte| !starts_character(byte)).count();
        Place::new(origin, &text[range.start - lead.len()..end], lead.len()..lead.len() + length)
    }

    /// The same as `within`, with a few of the lines above. They are not shown, but may have the key of a secret that is.
    pub fn within_lines(text: &[u8], range: Range<usize>, position: Position) -> Place {
        const EARLIER_BYTES: usize = 1000;
        let place = Place::within(text, range.clone(), position);
        let own_start = range.start - place.statement.start as usize;
        let start = own_start.saturating_sub(EARLIER_BYTES);
        let earlier = &text[start..own_start];
        if place.origin.column != 1 {
            return place;
        }
        let origin = Position { line: place.origin.line + 1 - Position::START.after(earlier).line, column: 1 };
        let statement = place.marked().start + earlier.len()..place.marked().end + earlier.len();
        Place::new(origin, &text[start..own_start + place.text.len()], statement)
    }

    /// A part of a file that is held whole.
    pub fn in_text(text: &str, range: Range<usize>) -> Place {
        Place::within(text.as_bytes(), range.clone(), Position::START.after(&text.as_bytes()[..range.start]))
    }

    /// Just the mark and its surroundings, for a statement that may be very long.
    pub fn narrowed(self) -> Place {
        let length = self.text.len();
        let mark = (self.mark.start as usize).min(length)..(self.mark.end as usize).min(length);
        Place { file: self.file.clone(), ..Place::within(&self.text, mark, self.position()) }
    }

    /// Marks a range of bytes, counted from the start of the statement.
    pub fn mark(&mut self, range: Range<usize>) {
        if matches!(self.text, PlaceText::Json { is_stand_in: true, .. }) {
            return;
        }
        let range = narrow(range);
        let start = self.statement.start;
        self.mark = start.saturating_add(range.start)..start.saturating_add(range.end);
    }

    /// The mark, as a range of bytes in its text.
    pub fn marked(&self) -> Range<usize> {
        self.mark.start as usize..self.mark.end as usize
    }

    pub fn marking(mut self, range: Range<usize>) -> Place {
        self.mark(range);
        self
    }

    /// A reader marks an act's content; this widens the mark again where a finding is about the whole act.
    pub fn focused(&self, focus: Focus) -> Place {
        match (focus, &self.text) {
            (Focus::Content, _) => self.clone(),
            (Focus::Statement, PlaceText::Excerpt(excerpt)) => excerpt.whole.as_ref().unwrap_or(self).clone(),
            (Focus::Statement, _) => Place { mark: self.statement.clone(), ..self.clone() },
        }
    }

    pub fn in_file(self, file: &Arc<String>) -> Place {
        Place { file: Some(Arc::clone(file)), ..self }
    }

    pub fn file(&self) -> Option<&str> {
        self.file.as_deref().map(String::as_str)
    }

    pub fn origin(&self) -> Position {
        self.origin
    }

    fn bytes(&self, range: Range<u32>) -> &[u8] {
        let end = self.text.len().min(range.end as usize);
        self.text.get(range.start as usize..end).unwrap_or_default()
    }

    fn position_at(&self, offset: u32) -> Position {
        match &self.text {
            PlaceText::Json { document, .. } => document.position_at(offset as usize),
            _ => self.origin.after(self.bytes(0..offset)),
        }
    }

    /// Where the mark starts.
    pub fn position(&self) -> Position {
        self.position_at(self.mark.start)
    }

    /// Just after the mark.
    pub fn end(&self) -> Position {
        self.position_at(self.mark.end)
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.text)
    }

    /// The statement, with the `;` or `.` that directly follows it.
    pub fn terminated(&self) -> &[u8] {
        let terminator = matches!(self.text.get(self.statement.end as usize), Some(b';' | b'.'));
        self.bytes(self.statement.start..self.statement.end + u32::from(terminator))
    }

    /// The statement as it was written.
    pub fn statement(&self) -> &[u8] {
        self.bytes(self.statement.clone())
    }
}
