//! Finds what a crash leaves in JSON Lines: a line that stops in its middle, and zero bytes in place of lost data.

use std::cell::OnceCell;
use std::ops::Range;

use memchr::memmem;

use crate::collections::Set;
use crate::source::Data;
use crate::source::json::{Problem, Scanner};

/// With more ways to start a line than this, a file is no log of one program's.
const MOST_OPENINGS: usize = 16;

enum Damage {
    None,
    /// These parts of the line are to be cut.
    Torn(Vec<Range<usize>>),
    /// It is no line of JSON, whole or torn.
    Other,
}

fn is_filler(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0
}

/// The range of `line` that is left without the filler at its ends.
fn core_of(line: &[u8]) -> Range<usize> {
    let end = line.iter().rposition(|byte| !is_filler(byte)).map_or(0, |last| last + 1);
    line[..end].iter().take_while(|byte| is_filler(byte)).count()..end
}

fn is_whole(json: &[u8]) -> bool {
    matches!(json, [b'{' | b'[', ..]) && Scanner::default().scan(json, true).is_ok_and(|end| end == Some(json.len()))
}

fn is_cut_off(json: &[u8]) -> bool {
    let json = &json[core_of(json)];
    matches!(json, [b'{' | b'[', ..])
        && Scanner::default().scan(json, true).is_err_and(|fault| fault.problem == Problem::CutOff)
}

/// How a whole line starts, up to the end of its first key.
fn opening(json: &[u8]) -> Option<&[u8]> {
    json.starts_with(b"{").then(|| memchr::memchr(b':', json).map(|colon| &json[..=colon]))?
}

/// The first keys of an object, which tell the lines of a log from the objects inside them.
fn first_keys(json: &[u8]) -> Option<Vec<String>> {
    let data = Data::parse(str::from_utf8(json).ok()?).ok()?;
    Some(data.json().members().take(3).map(|(key, _)| key.into_owned()).collect())
}

/// How the whole lines of a log start.
struct LineStarts<'a> {
    lines: Vec<&'a [u8]>,
    openings: Set<&'a [u8]>,
    keys: OnceCell<Set<Vec<String>>>,
}

impl<'a> LineStarts<'a> {
    fn new(lines: Vec<&'a [u8]>) -> LineStarts<'a> {
        let mut openings = Set::default();
        for json in &lines {
            if let Some(opening) = opening(json).filter(|opening| !openings.contains(opening))
                && openings.len() < MOST_OPENINGS
                && is_whole(json)
            {
                openings.insert(opening);
            }
        }
        LineStarts { lines, openings, keys: OnceCell::new() }
    }

    /// Where a whole line starts that a program wrote directly after a torn one, when it was started again.
    fn appended_line(&self, json: &[u8]) -> Option<usize> {
        let starts = self.openings.iter().flat_map(|opening| memmem::find_iter(json, opening));
        let start =
            starts.filter(|&start| is_whole(&json[start..])).min().filter(|&start| is_cut_off(&json[..start]))?;
        let may_be_nested = is_cut_off(json);
        let keys = || self.keys.get_or_init(|| self.lines.iter().filter_map(|line| first_keys(line)).collect());
        (!may_be_nested || keys().contains(&first_keys(&json[start..])?)).then_some(start)
    }
}

fn damage(line: &[u8], starts: &LineStarts<'_>) -> Damage {
    let core = core_of(line);
    let json = &line[core.clone()];
    let kept = match is_whole(json).then_some(0).or_else(|| starts.appended_line(json)) {
        Some(start) => core.start + start..core.end,
        None if json.is_empty() || is_cut_off(json) => return Damage::Torn(std::iter::once(0..line.len()).collect()),
        None => return Damage::Other,
    };
    let around = [0..kept.start, kept.end..line.trim_ascii_end().len()];
    let cut: Vec<_> = around.into_iter().filter(|part| !line[part.clone()].trim_ascii().is_empty()).collect();
    if cut.is_empty() { Damage::None } else { Damage::Torn(cut) }
}

/// The parts to cut, in order. The first line must be whole, and so must the lines around each run of torn ones, since the
/// lines of a longer document look torn too.
pub fn torn_parts(text: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        if !line.trim_ascii().is_empty() {
            lines.push((start, line));
        }
        start += line.len();
    }
    if !lines.first().is_some_and(|(_, line)| is_whole(line.trim_ascii())) {
        return Vec::new();
    }
    let starts = LineStarts::new(lines.iter().map(|(_, line)| &line[core_of(line)]).collect());

    let mut parts = Vec::new();
    // The parts since the last whole line. It is `None` after a line that is neither whole nor torn.
    let mut run = Some(Vec::new());
    for (start, line) in lines {
        match (damage(line, &starts), &mut run) {
            (Damage::None, _) => parts.extend(run.replace(Vec::new()).into_iter().flatten()),
            (Damage::Torn(cut), Some(run)) => run.extend(cut.iter().map(|part| start + part.start..start + part.end)),
            _ => run = None,
        }
    }
    parts.extend(run.into_iter().flatten());
    parts
}
