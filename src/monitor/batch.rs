//! Judges many statements at once, with the same result as one by one.
//!
//! A session that reasons has kilobytes of state, and a log that interleaves a thousand of them would miss the
//! processor's caches at every act. So acts are put off, and then judged session by session. Only an act that cannot be
//! an input error is put off: after an error, nothing that follows it has been judged.

use super::{Event, Judge, Sink};
use crate::notation::{Body, InputError, Written};

enum Urgency {
    /// It may wait, with the others of the session of this rank.
    Later(u64),
    /// It opens a session, and so depends on nothing that waits.
    Opening,
    InOrder,
}

#[derive(Default)]
struct Backlog<'a> {
    /// Each act with its session's rank and its place in the batch.
    acts: Vec<(u64, usize, &'a Written)>,
    events: Vec<(usize, Event)>,
}

impl Judge {
    /// Whether a long batch would be judged faster than several short ones.
    pub fn gains_by_long_batches(&self) -> bool {
        self.census.reasoning_sessions > 1 && self.options.ban_after.is_none()
    }

    fn urgency(&self, written: &Written) -> Urgency {
        let (Some(key), Body::Act(act), true) =
            (&written.statement.session, &written.statement.body, self.allowed.is_empty())
        else {
            return Urgency::InOrder;
        };
        match self.sessions.get(key) {
            None => Urgency::Opening,
            Some(session) if session.cannot_refuse(written, act) => Urgency::Later(session.rank),
            Some(_) => Urgency::InOrder,
        }
    }

    fn catch_up(&mut self, backlog: &mut Backlog<'_>, sink: Sink<'_>) -> Result<(), InputError> {
        let Backlog { acts, events } = backlog;
        acts.sort_unstable_by_key(|&(rank, position, _)| (rank, position));
        let judged = acts
            .drain(..)
            .try_for_each(|(_, position, written)| self.feed(written, &mut |event| events.push((position, event))));
        events.sort_by_key(|(position, _)| *position);
        events.drain(..).for_each(|(_, event)| sink(event));
        judged
    }

    /// Stops at the first error.
    pub fn feed_all<'a>(
        &mut self,
        mut batch: impl Iterator<Item = &'a Result<Written, InputError>>,
        sink: Sink<'_>,
    ) -> Result<(), InputError> {
        let read = |item: &'a Result<Written, InputError>| item.as_ref().map_err(InputError::clone);
        if !self.gains_by_long_batches() {
            return batch.try_for_each(|item| self.feed(read(item)?, sink));
        }
        let mut backlog = Backlog::default();
        let fed = batch.enumerate().try_for_each(|(position, item)| {
            match read(item).map(|written| (written, self.urgency(written)))? {
                (written, Urgency::Later(rank)) => {
                    backlog.acts.push((rank, position, written));
                    Ok(())
                }
                (written, Urgency::Opening) => self.feed(written, &mut |event| backlog.events.push((position, event))),
                (written, Urgency::InOrder) => {
                    self.catch_up(&mut backlog, sink).and_then(|()| self.feed(written, sink))
                }
            }
        });
        self.catch_up(&mut backlog, sink).and(fed)
    }
}
