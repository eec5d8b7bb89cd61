//! `dialint [check]`.

use std::io;

use anyhow::Result;

use super::arguments::Check;
use super::console::{Console, Stream, Voice};
use super::progress::Progress;
use super::settings::{Manner, Planner};
use super::{jobs, parallel};

pub fn run(arguments: &Check) -> Result<u8> {
    let Check { paths, format, common, .. } = arguments;
    let mut planner = Planner::new(common, Manner::Check)?;
    let jobs = jobs::gather(paths, &mut planner, |remark| common.remark(remark))?;
    let reporter = format.reporter(common.color.palette(&io::stdout()), &planner.general().options.catalog);
    let progress = if common.quiet { Progress::default() } else { Progress::of(&jobs) };
    let console = Console::open(
        reporter,
        common,
        Voice {
            format: *format,
            violations: planner.general().options.ban_after.is_some(),
            stream: Stream::Findings,
            statistics: arguments.statistics,
        },
        progress.clone(),
    );
    let written = parallel::judge_all(&jobs, common.jobs, &progress, |input, message| console.deliver(input, message));
    Ok(console.finish(written))
}
