//! `dialint mediate`: reports each violation as it happens.

use anyhow::Result;

use super::arguments::{Live, Mediate};
use super::inputs;
use super::settings::Planner;
use crate::monitor::DriverOptions;
use crate::report::Tally;
use crate::report::mediator::Mediator;
use crate::run::{Console, Presentation, Progress, Stream};

pub fn run(Mediate { distrust_config, live: Live { path, format, statistics, common } }: &Mediate) -> Result<u8> {
    let driver = DriverOptions { answers_questions: true, ..DriverOptions::guard() };
    let mut planner =
        if *distrust_config { Planner::for_guard(common, driver, None)? } else { Planner::new(common, driver)? };
    let input = inputs::single(path.as_deref(), &mut planner)?;
    let tally = Tally::new(&planner.general().options, None);
    let mediator = Mediator::new(*format, planner.general().reading.by_lines);
    let presentation = Presentation {
        has_violations: true,
        has_statistics: *statistics,
        ..common.presentation(Stream::Product, (*format).into())
    };
    let console = Console::open(Box::new(mediator), tally, presentation, Progress::default()).closing_on_signal();
    Ok(common.run(Progress::default()).report(&[input], &console))
}
