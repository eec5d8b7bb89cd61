//! What the monitor has to say.

use crate::games::{Change, Level, Objection, Outcome, Text};
use crate::logic::Name;
use crate::notation::{Act, Agent, Note, Place};
use crate::words::clipped;

/// No message or help is longer, whatever it quotes.
const MESSAGE_CHARS: usize = 1000;

pub enum Event {
    Finding(Box<Finding>),
    /// Comes after the act's findings, and only when acts are narrated.
    Act(Box<ActRecord>),
    Session(SessionRecord),
}

/// Whether an act, or all the acts of a session, kept to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Verdict {
    /// No denied rule fired.
    Coherent,
    /// The reasoner gave up, and nothing is claimed either way.
    Undecided,
    /// A denied rule fired.
    Incoherent,
}

impl Verdict {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Verdict::Coherent => "coherent",
            Verdict::Undecided => "undecided",
            Verdict::Incoherent => "incoherent",
        }
    }
}

/// A rule that fired, with its explanation.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) level: Level,
    pub(crate) rule: Text,
    pub(crate) session: Option<Name>,
    pub(crate) game: Option<Text>,
    pub(crate) act: Option<u64>,
    pub(crate) agent: Option<Agent>,
    pub(crate) place: Place,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) label: String,
    pub(crate) related: Vec<Note>,
    pub(crate) background: Vec<Note>,
}

impl Finding {
    /// A finding about no session yet.
    pub(super) fn new(rule: Text, level: Level, place: &Place, objection: Objection) -> Finding {
        let Objection { message, help, focus, label, mut related, background, culprit } = objection;
        related.sort_by_key(|note| note.act);
        related.dedup_by(|later, earlier| later.place == earlier.place);
        let short = |text: String| if text.len() > MESSAGE_CHARS { clipped(text, MESSAGE_CHARS) } else { text };
        let (message, help, place) = (short(message), help.map(short), place.focused(focus));
        Finding {
            level,
            rule,
            session: None,
            game: None,
            act: None,
            agent: culprit,
            place,
            message,
            help,
            label,
            related,
            background,
        }
    }

    /// The rule's name, such as `no-concession`.
    pub fn rule(&self) -> &str {
        &self.rule
    }

    /// [`Level::Deny`] for an error, and [`Level::Warn`] for a warning.
    pub fn level(&self) -> Level {
        self.level
    }

    /// What went wrong, in the dialogue's own names and values.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What could have been said instead.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The session's name, unless it has none.
    pub fn session(&self) -> Option<&str> {
        self.session.as_deref()
    }

    /// The act's number in its session, from 1, unless the finding is about no one act.
    pub fn act(&self) -> Option<u64> {
        self.act
    }

    /// The numbers of the earlier acts that the finding rests on, in order.
    pub fn related_acts(&self) -> impl Iterator<Item = u64> {
        self.related.iter().filter_map(|note| note.act)
    }

    pub(crate) fn severity(&self) -> &'static str {
        if self.level == Level::Deny { "error" } else { "warning" }
    }
}

pub struct ActRecord {
    pub session: Option<Name>,
    pub game: Option<Text>,
    pub number: u64,
    pub act: Act,
    pub place: Place,
    pub verdict: Verdict,
    /// Whether it took effect. A skipped act is coherent and does not; one that reveals a breach is not, and does.
    pub stands: bool,
    /// Each has also been an event of its own.
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
}

impl ActRecord {
    /// Whether a governor lets it through.
    pub fn passes(&self) -> bool {
        self.stands || self.verdict == Verdict::Coherent
    }

    /// The findings that make it incoherent or undecided.
    pub fn faults(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.level == Level::Deny)
    }
}

pub struct SessionRecord {
    pub session: Option<Name>,
    pub game: Option<Text>,
    pub acts: u64,
    pub verdict: Verdict,
    pub outcome: Outcome,
    pub remark: Option<String>,
}
