//! `dialint fix`: repairs a history that a provider would refuse.

use std::io::{self, Cursor, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use similar::TextDiff;

use super::common::Common;
use super::inputs;
use super::settings::Planner;
use crate::monitor::{DriverOptions, Event};
use crate::report::{Format, Tally};
use crate::run::fix::{Fixer, replace_file};
use crate::run::{Console, Input, Progress, Stream, write_failure};
use crate::source::{ErrorKind, InputError};
use crate::words::count;

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// After this time the search for the shortest diff ends, and a longer one is printed.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Fix {
    /// The log; by default, standard input
    pub path: Option<PathBuf>,
    /// Print the changes as a unified diff, in place of the repaired log
    #[arg(long)]
    pub diff: bool,
    /// Replace the file, and keep the original beside it as NAME.orig; quit the agent that writes it first
    #[arg(long)]
    pub write: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(arguments: &Fix) -> Result<u8> {
    let Fix { path, write, common, .. } = arguments;
    let mut planner = Planner::new(common, DriverOptions::default())?;
    if path.is_none() {
        inputs::require_input()?;
    }
    let input = inputs::single(path.as_deref(), &mut planner)?;
    let is_file = input.source.path().is_some_and(|path| path.is_file() || !path.exists());
    ensure!(is_file || !write, "`--write` needs the path of a regular file");
    let events = fix(&input, arguments).unwrap_or_else(|error| vec![Event::Error(error)]);

    let options = &input.plan.as_ref().unwrap_or(planner.general()).options;
    let reporter = Format::Human.reporter(common.color.palette(&io::stderr()), &options.catalog);
    let presentation = common.presentation(Stream::Explanations, Format::Human);
    let console = Console::open(reporter, Tally::new(options, None), presentation, Progress::default());
    Ok(console.finish(events.into_iter().try_for_each(|event| console.deliver(&input.name, &without_promise(event)))))
}

/// Repairs the input and writes the outcome. Returns what a check of the repaired log reports.
fn fix(input: &Input, Fix { diff, write, common, .. }: &Fix) -> Result<Vec<Event>, InputError> {
    let original = read_all(input.source.open()?)?;
    let text = read_all(input.source.text(Box::new(Cursor::new(original.clone()))))?;
    let repaired = Fixer::new(&*input.plan.clone()?, input.source.clone(), true).repair(&text)?;
    let Some(new_text) = repaired.text else {
        if !diff && !write {
            print(&original)?;
        }
        common.remark("nothing was changed");
        return Ok(repaired.events);
    };
    let new_text = match original.strip_suffix(&text[..]) {
        Some(b"") => new_text,
        Some(mark) if mark == BYTE_ORDER_MARK.as_bytes() => format!("{BYTE_ORDER_MARK}{new_text}"),
        _ => {
            return Err(InputError::new("this log needs repairs, but one in gzip or UTF-16 cannot be written back")
                .with_help("unpack it with `gunzip`, or convert it with `iconv -f UTF-16 -t UTF-8`, and repair that"));
        }
    };

    let mut summary = format!("made {}", count(repaired.changes.len() as u64, "change"));
    if let Some(path) = input.source.path().filter(|_| *write) {
        let kept = replace_file(path, &original, new_text.as_bytes())
            .map_err(|failure| io_error(format!("this file was not replaced: {failure}")))?;
        summary = format!("{summary}; the original is kept as {}", kept.display());
    }
    if *diff {
        // A torn line may end in the middle of a character, and `patch` must find it byte for byte.
        let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&original[..], new_text.as_bytes());
        // The tab tells `patch` where a name with spaces ends.
        let mut patch = format!("--- {0}\t\n+++ {0}\t\n", input.name).into_bytes();
        for hunk in lines.unified_diff().iter_hunks() {
            hunk.to_writer(&mut patch).map_err(|failure| write_failure(&failure))?;
        }
        print(&patch)?;
    } else if !write {
        print(new_text.as_bytes())?;
    }
    for (position, change) in &repaired.changes {
        common.remark(&format!("{}:{}:{}: {change}", input.name, position.line, position.column));
    }
    common.remark(&summary);
    Ok(repaired.events)
}

fn io_error(message: String) -> InputError {
    InputError::new(message).of_kind(ErrorKind::Io)
}

fn read_all(mut source: impl Read) -> Result<Vec<u8>, InputError> {
    let mut bytes = Vec::new();
    source.read_to_end(&mut bytes).map_err(|failure| io_error(format!("cannot read this: {failure}")))?;
    Ok(bytes)
}

fn print(bytes: &[u8]) -> Result<(), InputError> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(failure) if failure.kind() != io::ErrorKind::BrokenPipe => Err(write_failure(&failure)),
        _ => Ok(()),
    }
}

/// A finding that is left after all must not go on saying that this command repairs it.
fn without_promise(mut event: Event) -> Event {
    if let Event::Finding(finding) = &mut event
        && finding.repair.take().is_some()
    {
        finding.help = finding.help().map(|help| help.replace("; `dialint fix` repairs this", ""));
    }
    event
}
