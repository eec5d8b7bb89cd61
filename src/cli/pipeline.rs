//! Takes one input from its bytes to its events. A large file is read and parsed on one thread while another judges.

use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::{Arc, mpsc};
use std::thread;

use super::jobs::Job;
use super::progress::Progress;
use super::settings::Plan;
use crate::input::Item;
use crate::monitor::{Event, Judge};
use crate::notation::{InputError, STACK_BYTES};

/// Below this size a second thread costs more than it saves.
const LARGE_FILE_BYTES: u64 = 256 << 10;
const BATCHES: usize = 4;
/// How much a judge is given at once, when it gains by that.
const BATCHES_AT_ONCE: usize = 12;
const BYTES_AT_ONCE: usize = 2 << 20;

/// The reader, and the statements that cannot wait, keep more threads than this from being of use on one input.
const MOST_JUDGES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    One,
    Two,
    /// For the only input of the run: as many as were asked for, or else one for each core.
    AllItsOwn(Option<NonZeroUsize>),
}

impl Threads {
    /// Asking for the number of cores reads several files, so it is left until an input proves large.
    pub fn count(self) -> usize {
        match self {
            Threads::One => 1,
            Threads::Two => 2,
            Threads::AllItsOwn(asked) => {
                asked.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
            }
        }
    }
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

    fn goes_on(&mut self, fed: Result<(), InputError>) -> bool {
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
    let count = if opened.size.is_some_and(|size| size >= LARGE_FILE_BYTES) { threads.count() } else { 1 };
    let left_out = if count > 1 {
        read_ahead(job, &plan, text, &mut judge, count.min(MOST_JUDGES), &mut relay)?
    } else {
        let mut statements = plan.reading.statements(&job.source, text);
        let complete = statements.all(|statement| {
            let fed =
                statement.and_then(|written| judge.feed(&written, &mut |event| relay.send(Message::Event(event))));
            let goes_on = relay.goes_on(fed);
            if opened.size.is_none() {
                relay.flush();
            }
            goes_on
        });
        complete.then(|| statements.left_out())
    };
    match left_out.filter(|_| plan.reading.live || relay.goes_on(judge.check_unused_givens())) {
        Some(left_out) => {
            judge.finish(&mut |event| relay.send(Message::Event(event)));
            if left_out > 0 {
                relay.send(Message::LeftOut(left_out));
            }
        }
        None => judge.abandon(&mut |event| relay.send(Message::Event(event))),
    }
    // Freeing a great many sessions takes a while, and the process is about to end.
    if matches!(threads, Threads::AllItsOwn(_)) {
        std::mem::forget(judge);
    }
    relay.delivered
}

/// Gives how many messages the reader left out, unless judging stopped early.
fn read_ahead(
    job: &Job,
    plan: &Plan,
    text: Box<dyn Read + Send>,
    judge: &mut Judge,
    judges: usize,
    relay: &mut Relay<'_>,
) -> io::Result<Option<u64>> {
    // The reader fills only the batches that it is sent. That bounds the memory, and frees each statement on the thread
    // that allocated it, which is far cheaper.
    let ((to_judge, full), (to_reader, used)) = (mpsc::channel::<Vec<Item>>(), mpsc::channel::<Vec<Item>>());
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
            let mut statements = plan.reading.statements(&job.source, text);
            let _ = used.into_iter().all(|mut batch| {
                let goes_on = statements.refill(&mut batch);
                to_judge.send(batch).is_ok() && goes_on
            });
            statements.left_out()
        })?;
        let (mut batches, mut held) = (0, Vec::new());
        let complete = loop {
            let wanted = if judge.gains_by_long_batches() { BATCHES_AT_ONCE } else { 1 };
            while batches < (2 * wanted).max(BATCHES) {
                batches += 1;
                held.push(Vec::new());
            }
            held.drain(..).for_each(|batch| _ = to_reader.send(batch));
            let mut bytes = 0;
            while held.len() < wanted
                && bytes < BYTES_AT_ONCE
                && let Ok(batch) = full.recv()
            {
                bytes += if wanted == 1 {
                    0
                } else {
                    batch.iter().flatten().map(|written| written.place.statement().len()).sum()
                };
                held.push(batch);
            }
            let fed = judge.feed_all(held.iter().flatten(), judges, &mut |event| relay.send(Message::Event(event)));
            if !relay.goes_on(fed) || held.is_empty() {
                break held.is_empty();
            }
        };
        drop(to_reader);
        Ok(reader.join().ok().filter(|_| complete))
    })
}
