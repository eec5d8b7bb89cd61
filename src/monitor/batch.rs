//! Judges many statements at once, with the same result as one by one.
//!
//! A session of a costly game has kilobytes of state, and a log that interleaves a thousand of them would miss the
//! processor's caches at every act. So acts are put off, and then judged session by session, on several threads. Only
//! an act that cannot be an input error is put off: after an error, nothing that follows it has been judged.

use std::thread;

use super::session::{Frame, Heard, Mode, Session};
use super::{Event, Judge, Sink, announce};
use crate::logic::Name;
use crate::notation::{Act, Body, InputError, STACK_BYTES, Written};

/// Fewer acts than this are not worth starting a thread for.
const SMALLEST_SHARE: usize = 256;

enum Urgency<'a> {
    /// It may wait, with the others of the session at this index.
    Later(usize, &'a Act),
    /// It opens a session, and so depends on nothing that waits.
    Opening,
    InOrder,
}

struct Waiting<'a> {
    session: usize,
    /// Its place in the batch.
    position: usize,
    written: &'a Written,
    act: &'a Act,
}

/// Each with the place in the batch of its statement.
type Events = Vec<(usize, Event)>;

#[derive(Default)]
struct Backlog<'a> {
    acts: Vec<Waiting<'a>>,
    events: Events,
}

/// A run of sessions, and the acts that wait for them, in the order of the sessions.
struct Share<'a> {
    first: usize,
    sessions: &'a mut indexmap::map::Slice<Name, Session>,
    acts: &'a [Waiting<'a>],
}

impl Share<'_> {
    fn judge(self, frame: &Frame<'_>, threads: usize) -> Result<Events, InputError> {
        let Some(middle) = self.acts.get(self.acts.len() * (threads / 2) / threads) else { return Ok(Vec::new()) };
        let (early, late) = self.acts.split_at(self.acts.partition_point(|act| act.session < middle.session));
        if early.len() < SMALLEST_SHARE {
            return self.judge_alone(frame);
        }
        let (low, high) = self.sessions.split_at_mut(middle.session - self.first);
        let helped = Share { first: self.first, sessions: low, acts: early };
        let kept = Share { first: middle.session, sessions: high, acts: late };
        thread::scope(|scope| {
            let helper = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, || helped.judge(frame, threads / 2))
                .map_err(|failure| {
                    InputError::new(format!("cannot start a thread: {failure}")).with_help("try `--jobs 1`")
                })?;
            let mut events = kept.judge(frame, threads - threads / 2)?;
            events.append(&mut helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            Ok(events)
        })
    }

    fn judge_alone(self, frame: &Frame<'_>) -> Result<Events, InputError> {
        let mut events = Vec::new();
        for &Waiting { session, position, written, act } in self.acts {
            if let Some((key, session)) = self.sessions.get_index_mut(session - self.first)
                && let Heard::Ruled(ruling) = session.judge(frame, written, act, Mode::Play)?
            {
                announce(*ruling, key, written, act, frame.options.narrate, &mut |event| {
                    events.push((position, event))
                });
            }
        }
        Ok(events)
    }
}

impl Judge {
    /// Whether a long batch would be judged faster than several short ones.
    pub fn gains_by_long_batches(&self) -> bool {
        self.census.costly_sessions > 1 && self.options.ban_after.is_none()
    }

    fn urgency<'a>(&self, written: &'a Written) -> Urgency<'a> {
        let (Some(key), Body::Act(act), true) =
            (&written.statement.session, &written.statement.body, self.allowed.is_empty())
        else {
            return Urgency::InOrder;
        };
        match self.sessions.get_full(key) {
            None => Urgency::Opening,
            Some((index, _, session)) if session.cannot_refuse(written) => Urgency::Later(index, act),
            Some(_) => Urgency::InOrder,
        }
    }

    fn catch_up(&mut self, backlog: &mut Backlog<'_>, threads: usize, sink: Sink<'_>) -> Result<(), InputError> {
        let Backlog { acts, events } = backlog;
        acts.sort_unstable_by_key(|act| (act.session, act.position));
        let share = Share { first: 0, sessions: self.sessions.as_mut_slice(), acts };
        let judged = share.judge(&self.preamble.frame(&self.options), threads).map(|more| events.extend(more));
        self.census.acts += acts.drain(..).len() as u64;
        events.sort_by_key(|(position, _)| *position);
        events.drain(..).for_each(|(_, event)| sink(event));
        judged
    }

    /// Stops at the first error.
    pub fn feed_all<'a>(
        &mut self,
        mut batch: impl Iterator<Item = &'a Result<Written, InputError>>,
        threads: usize,
        sink: Sink<'_>,
    ) -> Result<(), InputError> {
        let read = |item: &'a Result<Written, InputError>| item.as_ref().map_err(InputError::clone);
        if !self.gains_by_long_batches() {
            return batch.try_for_each(|item| self.feed(read(item)?, sink));
        }
        let mut backlog = Backlog::default();
        let fed = batch.enumerate().try_for_each(|(position, item)| {
            match read(item).map(|written| (written, self.urgency(written)))? {
                (written, Urgency::Later(session, act)) => {
                    backlog.acts.push(Waiting { session, position, written, act });
                    Ok(())
                }
                (written, Urgency::Opening) => self.feed(written, &mut |event| backlog.events.push((position, event))),
                (written, Urgency::InOrder) => {
                    self.catch_up(&mut backlog, threads, sink).and_then(|()| self.feed(written, sink))
                }
            }
        });
        self.catch_up(&mut backlog, threads, sink).and(fed)
    }
}
