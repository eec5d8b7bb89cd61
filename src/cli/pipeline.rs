//! Takes one input from its bytes to its events. A large file is read and parsed on one thread while another judges.

use std::io::{self, Read};
use std::sync::{Arc, mpsc};
use std::thread;

use super::jobs::Job;
use super::progress::Progress;
use super::settings::Plan;
use crate::monitor::{Event, Judge};
use crate::notation::{InputError, Written};

/// Below this size a second thread costs more than it saves.
const LARGE_FILE_BYTES: u64 = 256 << 10;
const BATCHES_AHEAD: usize = 4;

/// Enough for the deepest nesting that the notation admits, also in a debug build.
pub const STACK_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    One,
    Two,
    /// Two, for the only input of the run.
    AllItsOwn,
}

pub enum Message {
    Event(Event),
    Error(InputError),
    LeftOut(u64),
    /// The next message may be a long time coming.
    Flush,
}

pub type Deliver<'a> = &'a mut dyn FnMut(Message) -> io::Result<()>;

/// Gives statements to a judge, and passes on what it says.
struct Relay<'a> {
    deliver: Deliver<'a>,
    /// The first failure to deliver, after which nothing more is tried.
    delivered: io::Result<()>,
    unflushed: bool,
    skips_errors: bool,
}

impl Relay<'_> {
    fn send(&mut self, message: Message) {
        self.unflushed = true;
        if self.delivered.is_ok() {
            self.delivered = (self.deliver)(message);
        }
    }

    /// Whether to go on.
    #[inline]
    fn feed(&mut self, judge: &mut Judge, statement: &Result<Written, InputError>) -> bool {
        let fed = match statement {
            Ok(written) => judge.feed(written, &mut |event| self.send(Message::Event(event))),
            Err(error) => Err(error.clone()),
        };
        (fed.map_err(|error| self.send(Message::Error(error))).is_ok() || self.skips_errors) && self.delivered.is_ok()
    }

    fn flush(&mut self) {
        if self.unflushed {
            self.send(Message::Flush);
            self.unflushed = false;
        }
    }
}

/// Fails only if `deliver` does. The output is the same on any number of threads.
pub fn judge(job: &Job, progress: &Progress, threads: Threads, deliver: Deliver<'_>) -> io::Result<()> {
    let (plan, opened) = match job.plan.clone().and_then(|plan| Ok((plan, job.source.open()?))) {
        Ok(ready) => ready,
        Err(error) => return deliver(Message::Error(error)),
    };
    let text = job.source.text(progress.counting(opened.bytes));
    let mut judge = Judge::new(Arc::clone(&plan.options));
    let mut relay =
        Relay { deliver, delivered: Ok(()), unflushed: opened.size.is_none(), skips_errors: plan.reading.live };
    let left_out = if threads != Threads::One && opened.size.is_some_and(|size| size >= LARGE_FILE_BYTES) {
        read_ahead(job, &plan, text, |statement| relay.feed(&mut judge, statement))?
    } else {
        let mut statements = plan.reading.statements(&job.source, text);
        let complete = statements.all(|statement| {
            let goes_on = relay.feed(&mut judge, &statement);
            if opened.size.is_none() {
                relay.flush();
            }
            goes_on
        });
        complete.then(|| statements.left_out())
    };
    match left_out {
        Some(left_out) => {
            judge.finish(&mut |event| relay.send(Message::Event(event)));
            if left_out > 0 {
                relay.send(Message::LeftOut(left_out));
            }
        }
        None => judge.abandon(&mut |event| relay.send(Message::Event(event))),
    }
    // Freeing a great many sessions takes a while, and the process is about to end.
    if threads == Threads::AllItsOwn {
        std::mem::forget(judge);
    }
    relay.delivered
}

/// Gives how many messages the reader left out, unless `take` stopped it early.
fn read_ahead(
    job: &Job,
    plan: &Plan,
    text: Box<dyn Read + Send>,
    mut take: impl FnMut(&Result<Written, InputError>) -> bool,
) -> io::Result<Option<u64>> {
    type Batch = Vec<Result<Written, InputError>>;
    let (full_sender, full) = mpsc::sync_channel::<Batch>(BATCHES_AHEAD);
    // Batches go back to be emptied, because freeing memory on the thread that allocated it is far cheaper.
    let (used_sender, used) = mpsc::channel::<Batch>();
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
            let mut statements = plan.reading.statements(&job.source, text);
            loop {
                let mut batch = used.try_recv().unwrap_or_default();
                let goes_on = statements.refill(&mut batch);
                if full_sender.send(batch).is_err() || !goes_on {
                    return statements.left_out();
                }
            }
        })?;
        let complete = full.into_iter().all(|batch| {
            let goes_on = batch.iter().all(&mut take);
            let _ = used_sender.send(batch);
            goes_on
        });
        Ok(reader.join().ok().filter(|_| complete))
    })
}
