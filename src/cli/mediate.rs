//! `dialint mediate`: reports each violation as it happens.

use anyhow::Result;

use super::arguments::Live;
use super::console::{Console, Stream, Voice};
use super::progress::Progress;
use super::settings::{Manner, Planner};
use super::{jobs, pipeline};
use crate::report::Audience;
use crate::report::mediator::Mediator;

pub fn run(Live { path, format, statistics, common }: &Live<Audience>) -> Result<u8> {
    let job = jobs::single(path.as_deref(), &mut Planner::new(common, Manner::Mediate)?)?;
    let voice = Voice { stream: Stream::Product, format: (*format).into(), violations: true, statistics: *statistics };
    let console = Console::open(Box::new(Mediator(*format)), common, voice, Progress::default());
    let written = pipeline::judge(&job, &Progress::default(), pipeline::Threads::One, &mut |message| {
        console.deliver(&job.name, &message)
    });
    Ok(console.finish(written))
}
