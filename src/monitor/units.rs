//! Keeps one session to one currency and one kind of time, since neither is ever converted.

use crate::logic::Kind;
use crate::notation::{InputError, Written, mixed_currencies};

#[derive(Clone, Copy, Default)]
pub struct Units {
    currency: Option<char>,
    /// The kind of the `@` stamps, and of the deadlines that are not dates.
    time: Option<Kind>,
    /// A date as a deadline goes with dates and timestamps alike.
    date_deadline: bool,
}

#[inline]
pub fn has_units(written: &Written) -> bool {
    written.currency.is_some() || written.statement.act().is_some_and(|act| act.time.is_some() || act.by().is_some())
}

impl Units {
    /// The units once `written` is taken in.
    #[inline]
    pub fn with(self, written: &Written) -> Result<Units, InputError> {
        if has_units(written) { self.with_those_of(written) } else { Ok(self) }
    }

    fn with_those_of(mut self, written: &Written) -> Result<Units, InputError> {
        if let Some(currency) = written.currency
            && let Some(earlier) = self.currency.replace(currency).filter(|&earlier| earlier != currency)
        {
            return Err(mixed_currencies(earlier, currency).placed(written.place.clone()));
        }
        let Some(act) = written.statement.act() else { return Ok(self) };
        let times = [act.by().map(|deadline| (deadline.kind, true)), act.time.map(|stamp| (stamp.kind, false))];
        for (kind, is_deadline) in times.into_iter().flatten() {
            let on_calendar = |kind| matches!(kind, Kind::Date | Kind::Timestamp);
            let clash = if is_deadline && kind == Kind::Date {
                self.date_deadline = true;
                self.time.filter(|&earlier| !on_calendar(earlier))
            } else {
                let earlier = self.time.replace(kind).filter(|&earlier| earlier != kind);
                earlier.or((self.date_deadline && !on_calendar(kind)).then_some(Kind::Date))
            };
            if let Some(earlier) = clash {
                let message =
                    format!("this act has {} as a time, but its session already has {}", kind.noun(), earlier.noun());
                return Err(InputError::at(written.place.focused(crate::notation::Focus::Statement), message)
                    .with_help(
                        "write every `@` and `by` of a session in one way; only `by DATE` also goes with timestamps",
                    ));
            }
        }
        Ok(self)
    }
}
