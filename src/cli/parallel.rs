//! Judges several inputs at once, and delivers their messages in the order of a run on one thread.
//!
//! The inputs are dealt out in runs, in turn, so the order is known without sorting. A worker that gets far ahead
//! waits, which bounds the memory.

use std::io;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use super::jobs::Job;
use super::pipeline::{self, Message, Threads};
use super::progress::Progress;
use crate::monitor::Event;
use crate::notation::STACK_BYTES;

const LONGEST_RUN: usize = 64;
const PARCEL_MESSAGES: usize = 256;
const PARCELS_AHEAD: usize = 256;

#[derive(Default)]
struct Parcel<'a> {
    messages: Vec<(&'a str, Message)>,
    ends_run: bool,
}

pub fn judge_all(
    jobs: &[Job],
    asked: Option<NonZeroUsize>,
    progress: &Progress,
    deliver: impl Fn(&str, &Message) -> io::Result<()>,
) -> io::Result<()> {
    let in_turn = |each| {
        jobs.iter()
            .try_for_each(|job| pipeline::judge(job, progress, each, &mut |message| deliver(&job.name, &message)))
    };
    if jobs.len() == 1 {
        return in_turn(Threads::AllItsOwn(asked));
    }
    let threads = Threads::AllItsOwn(asked).count();
    // Standard input can be read only once, and somebody may be waiting on what it brings.
    if threads == 1 || jobs.iter().any(|job| job.source.path().is_none()) {
        return in_turn(if threads == 1 { Threads::One } else { Threads::Two });
    }
    let workers = threads.min(jobs.len());
    let runs = || jobs.chunks((jobs.len() / (workers * 16)).clamp(1, LONGEST_RUN));
    thread::scope(|scope| {
        let mut inboxes = Vec::new();
        for worker in 0..workers {
            let (outbox, inbox) = mpsc::sync_channel(PARCELS_AHEAD);
            let work =
                move || runs().skip(worker).step_by(workers).try_for_each(|run| judge_run(run, progress, &outbox));
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
            inboxes.push(inbox);
        }
        for inbox in inboxes.iter().cycle().take(runs().count()) {
            loop {
                let parcel = inbox.recv().map_err(io::Error::other)?;
                parcel.messages.iter().try_for_each(|(input, message)| deliver(input, message))?;
                if parcel.ends_run {
                    break;
                }
            }
        }
        Ok(())
    })
}

fn judge_run<'a>(run: &'a [Job], progress: &Progress, outbox: &SyncSender<Parcel<'a>>) -> io::Result<()> {
    let send = |parcel| outbox.send(parcel).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe));
    let mut parcel = Parcel::default();
    for job in run {
        pipeline::judge(job, progress, Threads::One, &mut |message| {
            // In a long input, a finding is not kept waiting for company: an interrupt would lose it.
            let urgent = matches!(message, Message::Flush)
                || (run.len() == 1 && matches!(message, Message::Event(Event::Finding(_))));
            parcel.messages.push((&job.name, message));
            if urgent || parcel.messages.len() >= PARCEL_MESSAGES { send(std::mem::take(&mut parcel)) } else { Ok(()) }
        })?;
    }
    send(Parcel { ends_run: true, ..parcel })
}
