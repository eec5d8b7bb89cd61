//! One session as a sequence diagram in SVG.

use std::collections::BTreeSet;
use std::io;

use super::story::{Step, Story, changes};
use crate::games::Level;
use crate::report::Out;
use crate::report::markup::escaped;
use crate::words::{clipped, count};

pub const ROW: usize = 38;
const TOP: usize = 34;
/// Room on the left for the act numbers, and for the arcs between conflicting acts.
const MARGIN: usize = 140;
const CHANGES_WIDTH: usize = 330;
const CHARACTER_WIDTH: usize = 8;
/// Any further parties share the last lifeline.
const MOST_LIFELINES: usize = 10;
/// A longer session shows its ends, and the surroundings of its first findings.
const MOST_ROWS: usize = 300;
pub const MOST_FINDINGS: usize = 50;

/// The positions of the steps to draw.
pub fn shown(story: &Story) -> Vec<usize> {
    let length = story.steps.len();
    if length <= MOST_ROWS {
        return (0..length).collect();
    }
    let mut positions: BTreeSet<usize> = (0..20).chain(length - 20..length).collect();
    for (position, step) in
        story.steps.iter().enumerate().filter(|(_, step)| !step.findings.is_empty()).take(MOST_FINDINGS)
    {
        let related =
            step.findings.iter().flat_map(|finding| finding.related_acts()).take(20).map(|act| act as usize - 1);
        positions.extend(related.chain(position.saturating_sub(2)..=position).filter(|&position| position < length));
    }
    positions.into_iter().collect()
}

struct Layout {
    lifelines: usize,
    spacing: usize,
}

impl Layout {
    fn x(&self, party: usize) -> usize {
        MARGIN + party.min(self.lifelines - 1) * self.spacing
    }

    fn right(&self) -> usize {
        self.x(usize::MAX) + 70
    }
}

/// `id` is the session's, which its acts' ids extend.
pub fn draw(out: Out<'_>, id: &str, story: &Story) -> io::Result<()> {
    let lifelines = story.parties.len().clamp(2, MOST_LIFELINES);
    let layout = Layout { lifelines, spacing: (420 / (lifelines - 1)).max(190) };
    let positions = shown(story);
    // A row is left free wherever steps are left out.
    let mut rows = Vec::new();
    for (&position, before) in positions.iter().zip([None].into_iter().chain(positions.iter().map(Some))) {
        rows.extend(before.map(|before| position - before - 1).filter(|&hidden| hidden > 0).map(Err));
        rows.push(Ok(&story.steps[position]));
    }
    let (width, height) = (layout.right() + CHANGES_WIDTH, TOP + rows.len() * ROW + 6);
    write!(
        out,
        "<div class=scroll><svg class=diagram role=img aria-label='Sequence diagram' width={width} height={height}>"
    )?;
    for (number, party) in story.parties.iter().enumerate().take(lifelines) {
        let others = story.parties.len() - number;
        let name =
            if number == lifelines - 1 && others > 1 { count(others as u64, "other") } else { party.to_string() };
        let (x, short) = (layout.x(number), escaped(&clipped(&name, 20)));
        write!(
            out,
            "<text class=party x={x} y=18><title>{}</title>{short}</text><path class=life d='M{x} 26V{height}'/>",
            escaped(&name)
        )?;
    }
    let y_of =
        |act: u64| rows.iter().position(|row| row.is_ok_and(|step| step.number == act)).map(|row| TOP + row * ROW + 26);
    for (row, step) in rows.iter().enumerate() {
        let top = TOP + row * ROW;
        match step {
            Ok(step) => {
                draw_step(out, id, &layout, step, top)?;
                for from in step.findings.iter().flat_map(|finding| finding.related_acts()).filter_map(y_of) {
                    let (x, to) = (MARGIN - 52, top + 26);
                    let bend = x - (14 + to.abs_diff(from) / 4).min(84);
                    write!(
                        out,
                        "<path class=link d='M{x} {to}C{bend} {to} {bend} {from} {x} {from}'/><circle class=end cx={x} cy={from} r='3'/>"
                    )?;
                }
            }
            Err(hidden) => write!(
                out,
                "<text class=quiet x={} y={}>… {} …</text>",
                MARGIN + 12,
                top + 24,
                count(*hidden as u64, "act")
            )?,
        }
    }
    writeln!(out, "</svg></div>")
}

fn draw_step(out: Out<'_>, id: &str, layout: &Layout, step: &Step, top: usize) -> io::Result<()> {
    let class = match step.findings.iter().map(|finding| finding.level).max() {
        Some(Level::Deny) => "error",
        Some(_) => "warning",
        None if step.stands => "plain",
        None => "skipped",
    };
    let (number, from, y, changes) = (step.number, layout.x(step.speaker), top + 26, changes(&step.changes));
    write!(
        out,
        "<g id={id}-{number} class={class}><title>{}</title>",
        escaped(&format!("{number}. {}  {}", step.words, changes.join("; ")))
    )?;
    write!(
        out,
        "<rect x={} y={top} width='100%' height='{ROW}'/><text class=number x={} y={}>{number}</text>",
        MARGIN - 48,
        MARGIN - 10,
        y + 4
    )?;
    let targets: BTreeSet<usize> = step.addressees.iter().map(|&addressee| layout.x(addressee)).collect();
    for &to in &targets {
        let barb = if to < from { to + 9 } else { to - 9 };
        write!(out, "<path d='M{from} {y}H{to}M{barb} {}L{to} {y}L{barb} {}'/>", y - 4, y + 4)?;
    }
    let left = targets.first().map_or(from, |&first| first.min(from)) + 10;
    write!(
        out,
        "<text x={left} y={}>{}</text>",
        y - 8,
        escaped(&clipped(&step.words, (layout.right() - left) / CHARACTER_WIDTH))
    )?;
    let remarks: Vec<String> = step.findings.iter().map(|finding| finding.rule.to_string()).chain(changes).collect();
    for (line, remark) in remarks.iter().take(2).enumerate() {
        let (x, y) = (layout.right() + 8, top + if remarks.len() == 1 { 24 } else { 16 + 14 * line });
        write!(out, "<text class=quiet x={x} y={y}>{}</text>", escaped(&clipped(remark, CHANGES_WIDTH / 7)))?;
    }
    write!(out, "</g>")
}
