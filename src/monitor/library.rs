//! The monitor as a program that embeds it sees it.

use std::sync::Arc;

use super::{ActRecord, Event, Finding, Judge, Mode, Options, SessionRecord, UNNAMED, Verdict};
use crate::games::Outcome;
use crate::notation::{Body, Dialect, InputError, Reader, one_act};

/// Judges acts one at a time, in any number of sessions.
///
/// It judges on after an incoherent act, which changes nothing, and does not obey `dialint: allow` comments.
pub struct Monitor(Judge);

/// What came of one act.
pub struct Judgement(ActRecord);

/// How a session ended.
pub struct Ending {
    record: SessionRecord,
    finding: Option<Finding>,
}

impl Monitor {
    /// A monitor that has heard nothing yet.
    pub fn new(options: Options) -> Monitor {
        Monitor(Judge::new(Arc::new(Options { all: true, narrate: true, distrust_comments: true, ..options })))
    }

    /// Takes in `game`, `given` and `session` statements, such as `"game exchange; given functional gate/2"`.
    ///
    /// # Errors
    /// If a statement is malformed, comes too late, or is an act or `end`. Those before it stay in force.
    pub fn declare(&mut self, statements: &str) -> Result<(), InputError> {
        Reader::new(statements.as_bytes(), Dialect::Transcript).try_for_each(|written| match written? {
            written if written.statement.act().is_none() && written.statement.body != Body::End => {
                self.0.feed(&written, &mut drop)
            }
            written => Err(InputError::at(written.place, "this is no declaration")
                .with_help("use `play` for an act, and `end` for an end")),
        })
    }

    /// Judges one act, such as `"session n1: propose(s, b, 40)"`, and lets it take effect if it stands.
    ///
    /// # Errors
    /// If the text is not one act, or its session cannot be judged, as when a negotiation has no roles.
    pub fn play(&mut self, act: &str) -> Result<Judgement, InputError> {
        self.0.hear(&one_act(act)?, Mode::Play).map(Judgement)
    }

    /// Judges one act as [`play`](Monitor::play) would, but without effect.
    ///
    /// # Errors
    /// As for [`play`](Monitor::play).
    pub fn try_act(&mut self, act: &str) -> Result<Judgement, InputError> {
        self.0.hear(&one_act(act)?, Mode::Try).map(Judgement)
    }

    /// Ends the session of this name, or the unnamed one, and forgets it. Gives `None` if it has had no act.
    pub fn end(&mut self, session: Option<&str>) -> Option<Ending> {
        let (mut finding, mut ending) = (None, None);
        self.0.end(session.unwrap_or(UNNAMED), &mut |event| match event {
            Event::Finding(found) => finding = Some(*found),
            Event::Session(record) => ending = Some(Ending { record, finding: finding.take() }),
            Event::Act(_) => {}
        });
        ending
    }
}

impl Judgement {
    /// Whether the act kept to the rules.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// Whether the act takes effect. A skipped act is coherent and does not; one that reveals a broken promise is
    /// incoherent and does.
    pub fn stands(&self) -> bool {
        self.0.stands
    }

    /// The errors and warnings about the act, in the order of the rules.
    pub fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

impl Ending {
    /// The worst verdict on any act of the session, or on its ending.
    pub fn verdict(&self) -> Verdict {
        self.record.verdict
    }

    /// Where the dialogue got to.
    pub fn outcome(&self) -> Outcome {
        self.record.outcome
    }

    /// What there is to say against the ending: that it is `unfinished`, or `undecided`.
    pub fn finding(&self) -> Option<&Finding> {
        self.finding.as_ref()
    }
}
