//! `dialint filter`: passes a stream on without its incoherent acts.

use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Result;

use super::arguments::Live;
use super::console::{Console, Stream, Voice};
use super::jobs::{self, Job};
use super::pipeline::Message;
use super::progress::Progress;
use super::settings::{Manner, Planner};
use crate::monitor::{Event, Judge};
use crate::notation::Body;
use crate::report::Format;

pub fn run(Live { path, format, statistics, common }: &Live<Format>) -> Result<u8> {
    let mut planner = Planner::new(common, Manner::Filter)?;
    let (job, format) = (jobs::single(path.as_deref(), &mut planner)?, *format);
    let reporter = format.reporter(common.color.palette(&io::stderr()), &planner.general().options.catalog);
    let console = Console::open(
        reporter,
        common,
        Voice { stream: Stream::Explanations, format, violations: true, statistics: *statistics },
        Progress::default(),
    );
    let written = govern(&job, &console);
    Ok(console.finish(written))
}

fn govern(job: &Job, console: &Console) -> io::Result<()> {
    let tell = |messages: &mut Vec<Message>| {
        messages.drain(..).chain([Message::Flush]).try_for_each(|message| console.deliver(&job.name, &message))
    };
    let (plan, mut statements) = match job.open() {
        Ok(opened) => opened,
        Err(error) => return tell(&mut vec![Message::Error(error)]),
    };
    let (mut judge, mut messages, mut blocked) = (Judge::new(Arc::clone(&plan.options)), Vec::new(), false);
    while let Some(statement) = statements.next() {
        let mut passed: Vec<Vec<u8>> = statements.take_heading().into_iter().collect();
        match statement {
            Ok(written) => {
                // The rest of a blocked record is never passed on, so it must have no effect here either.
                let fed = if blocked {
                    Ok(())
                } else {
                    judge.feed(&written, &mut |event| {
                        blocked |= matches!(&event, Event::Act(record) if !record.passes());
                        messages.push(Message::Event(event));
                    })
                };
                // A comment that allows a rule was not obeyed here, and must not be obeyed further on.
                blocked |= fed.is_err() || matches!(written.statement.body, Body::Allow(_));
                messages.extend(fed.err().map(Message::Error));
                passed.extend(statements.verbatim(&written).filter(|_| !std::mem::take(&mut blocked)));
            }
            Err(error) => {
                messages.push(Message::Error(error));
                blocked = false;
            }
        }
        tell(&mut messages)?;
        for mut line in passed {
            line.push(b'\n');
            io::stdout().write_all(&line).and_then(|()| io::stdout().flush())?;
        }
    }
    judge.finish(&mut |event| messages.push(Message::Event(event)));
    messages.push(Message::LeftOut(statements.left_out()));
    tell(&mut messages)
}
