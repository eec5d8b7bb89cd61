//! `dialint [check]`.

use std::io;
use std::num::NonZeroUsize;
use std::thread::available_parallelism;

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
    // Asking for the number of cores reads several files, which is much for one small input.
    let threads = common
        .jobs
        .map(NonZeroUsize::get)
        .unwrap_or_else(|| if jobs.len() == 1 { 2 } else { available_parallelism().map_or(1, NonZeroUsize::get) });
    let written = parallel::judge_all(&jobs, threads, &progress, |input, message| console.deliver(input, message));
    Ok(console.finish(written))
}
