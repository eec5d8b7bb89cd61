//! `dialint next`: what an agent may say now, for one that checks for itself.

use std::io;
use std::sync::Arc;

use anyhow::Result;

use super::arguments::Next;
use super::jobs::{self, Job};
use super::settings::{Manner, Planner};
use super::trace::no_such_session;
use super::{BAD_USAGE, console, print};
use crate::monitor::{Judge, Mode, Verdict};
use crate::notation::{Body, InputError, one_act};
use crate::report::{Audience, Format, next};

pub fn run(arguments: &Next) -> Result<u8> {
    let Next { path, format, common, .. } = arguments;
    let mut planner = Planner::new(common, Manner::Next)?;
    if path.is_none() {
        jobs::require_input()?;
    }
    let job = jobs::single(path.as_deref(), &mut planner)?;
    let mut text = Vec::new();
    let status = answer(arguments, &job, &mut text).or_else(|error| {
        let palette = common.color.palette(&io::stderr());
        Format::from(*format)
            .reporter(palette, &planner.general().options.catalog)
            .error(&mut text, &job.name, &error)?;
        if *format == Audience::Human && !common.quiet {
            console::say(Format::Human.error_text(palette, &job.name, &error).trim_end());
        }
        io::Result::Ok(BAD_USAGE)
    })?;
    print(if common.quiet { "" } else { str::from_utf8(&text)? }).map(|_| status)
}

/// Faults in the transcript so far are history: the status is about the act that is tried.
fn answer(Next { act, session, format, common, .. }: &Next, job: &Job, text: &mut Vec<u8>) -> Result<u8, InputError> {
    let (plan, mut statements) = job.open()?;
    let mut judge = Judge::new(Arc::clone(&plan.options));
    statements.try_for_each(|written| judge.feed(&written?, &mut drop))?;
    let (palette, failed) = (common.color.palette(&io::stdout()), |failure| console::write_failure(&failure));
    let Some(act) = act else {
        let prospects = judge.prospects(session.as_deref());
        if let Some(name) = session.as_ref().filter(|_| prospects.is_empty()) {
            return Err(no_such_session(name));
        }
        next::prospects(text, *format, palette, &job.name, &prospects).map_err(failed)?;
        return Ok(if prospects.iter().any(|prospect| prospect.verdict == Verdict::Undecided) { 3 } else { 0 });
    };
    let file = Arc::new("--try".to_owned());
    let mut written = one_act(act).map_err(|error| error.in_file(&file))?;
    written.place = written.place.in_file(&file);
    if written.statement.session.is_none() && matches!(written.statement.body, Body::Act(_)) {
        written.statement.session =
            session.as_ref().map_or_else(|| judge.implied_session(), |name| Ok(Some(name.into())))?;
    }
    let record = judge.hear(&written, Mode::Try)?;
    next::tried(text, *format, palette, &job.name, &record).map_err(failed)?;
    Ok(match record.verdict {
        Verdict::Coherent => 0,
        Verdict::Incoherent => 1,
        Verdict::Undecided => 3,
    })
}
