//! Both parties' offers in a negotiation, as an SVG chart.

use std::io;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::story::Story;
use crate::report::Out;
use crate::report::markup::escaped;
use crate::words::clipped;

pub const HEIGHT: usize = 200;
const LEFT: f64 = 140.0;
const WIDTH: f64 = 420.0;
/// Of a party's offers, no more are drawn than can be told apart.
const MOST_POINTS: usize = 200;

struct Point {
    act: u64,
    value: Decimal,
    stands: bool,
}

fn offers(story: &Story, party: usize) -> Vec<Point> {
    let own = story.steps.iter().filter(|step| step.speaker == party);
    let offers: Vec<Point> =
        own.filter_map(|step| Some(Point { act: step.number, value: step.offer?, stands: step.stands })).collect();
    let (stride, last) = (offers.len().div_ceil(MOST_POINTS), offers.len().saturating_sub(1));
    let mut refused = 0;
    let is_drawn = |(position, point): &(usize, Point)| {
        refused += usize::from(!point.stands);
        position % stride == 0 || *position == last || (!point.stands && refused <= MOST_POINTS)
    };
    offers.into_iter().enumerate().filter(is_drawn).map(|(_, point)| point).collect()
}

/// Draws nothing if no offer has a price or a worth.
pub fn draw(out: Out<'_>, story: &Story) -> io::Result<()> {
    let series: Vec<Vec<Point>> = (0..story.parties.len().min(2)).map(|party| offers(story, party)).collect();
    let values = || series.iter().flatten().map(|point| point.value);
    let (Some(low), Some(high)) = (values().min(), values().max()) else { return Ok(()) };
    let (float, acts) = (|value: Decimal| value.to_f64().unwrap_or_default(), story.steps.len().max(2));
    let x = |act: u64| LEFT + WIDTH * (act - 1) as f64 / (acts - 1) as f64;
    let y = |value| {
        if float(high) > float(low) {
            170.0 - 150.0 * (float(value) - float(low)) / (float(high) - float(low))
        } else {
            95.0
        }
    };
    write!(out, "<div class=scroll><svg class=plot role=img aria-label='Offers, by act' width=860 height={HEIGHT}>")?;
    for value in [low, high] {
        let (y, label) = (y(value), value.round_sf(8).unwrap_or(value).normalize());
        write!(
            out,
            "<path class=life d='M{LEFT} {y:.1}h{WIDTH}'/><text class=number x={} y={:.1}>{label}</text>",
            LEFT - 10.0,
            y + 4.0
        )?;
    }
    write!(
        out,
        "<text class=quiet x={LEFT} y=194>act 1</text><text class=number x={} y=194>act {acts}</text>",
        LEFT + WIDTH
    )?;
    for (party, points) in series.iter().enumerate() {
        let line: Vec<String> = points
            .iter()
            .filter(|point| point.stands)
            .map(|point| format!("{:.1},{:.1}", x(point.act), y(point.value)))
            .collect();
        let name = escaped(&clipped(&story.parties[party], 24));
        write!(
            out,
            "<g class=side{party}><polyline points='{}'/><text x={} y={}>{name}'s offers</text>",
            line.join(" "),
            LEFT + WIDTH + 78.0,
            40 + 22 * party
        )?;
        for &Point { act, value, stands } in points {
            let (class, radius) = if stands { ("made", 3.5) } else { ("refused", 5.5) };
            write!(
                out,
                "<circle class={class} cx={:.1} cy={:.1} r={radius}><title>act {act}: {value}</title></circle>",
                x(act),
                y(value)
            )?;
        }
        write!(out, "</g>")?;
    }
    writeln!(out, "</svg></div>")
}
