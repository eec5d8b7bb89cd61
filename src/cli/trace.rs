//! `dialint trace`: the replay.

use std::cell::Cell;
use std::io;

use anyhow::Result;

use super::arguments::Trace;
use super::console::{Console, Stream, Voice};
use super::pipeline::Message;
use super::progress::Progress;
use super::settings::{Manner, Planner};
use super::{jobs, parallel};
use crate::monitor::Event;
use crate::notation::{InputError, Named};
use crate::report::Format;
use crate::report::trace::Medium;
use crate::words::brief;

pub fn no_such_session(name: &str) -> InputError {
    InputError::new(format!("there is no session {}", brief(Named(name))))
        .with_help("leave out `--session` to see them all")
}

pub fn run(Trace { paths, session, format, common }: &Trace) -> Result<u8> {
    let jobs = jobs::gather(paths, &mut Planner::new(common, Manner::Trace)?, |remark| common.remark(remark))?;
    let voice = Voice {
        stream: Stream::Product,
        format: if *format == Medium::Json { Format::Json } else { Format::Human },
        violations: false,
        statistics: false,
    };
    let console =
        Console::open(format.reporter(common.color.palette(&io::stdout())), common, voice, Progress::default());
    let found = Cell::new(false);
    let mut written =
        parallel::judge_all(&jobs, Some(std::num::NonZeroUsize::MIN), &Progress::default(), |input, message| {
            if let (Some(wanted), Message::Event(event)) = (session, message) {
                let name = match event {
                    Event::Finding(finding) => finding.session(),
                    Event::Act(record) => record.session.as_deref(),
                    Event::Session(record) => record.session.as_deref(),
                };
                if name != Some(wanted) {
                    return Ok(());
                }
                found.set(true);
            }
            console.deliver(input, message)
        });
    if let Some(wanted) = session.as_ref().filter(|_| !found.get()) {
        written = written.and_then(|()| console.deliver("", &Message::Error(no_such_session(wanted))));
    }
    Ok(console.finish(written))
}
