//! A rule that fired, with its explanation.

use std::borrow::Cow;

use super::agent::Agent;
use crate::logic::Name;
use crate::source::{Focus, Note, Place, Position};
use crate::words::clipped;

/// No message or help is longer than this, whatever it quotes.
const MESSAGE_CHARS: usize = 1000;

/// Text that is either built in or read from a user's file.
pub type Text = Cow<'static, str>;

/// What happens when a rule fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Nothing is reported.
    Allow,
    /// It is reported, and the dialogue stays coherent.
    Warn,
    /// It is reported, and the act is incoherent.
    Deny,
}

impl Level {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Level::Allow => "allow",
            Level::Warn => "warn",
            Level::Deny => "deny",
        }
    }
}

/// The place of an earlier act or a given, kept so that a later finding can point at it.
#[derive(Clone, Debug)]
pub struct Cite {
    pub act: Option<u64>,
    pub place: Place,
}

impl Cite {
    pub fn note(&self, text: impl Into<String>) -> Note {
        Note { act: self.act, place: self.place.clone(), text: text.into() }
    }
}

/// The change that `dialint fix` makes for a finding. Each place is that of a part of the log's JSON.
#[derive(Clone, Debug)]
pub enum Repair {
    /// Give a result the id of its call.
    AddId { result: Place, call: Place },
    /// Give each of these calls its result, or else an error which says that its outcome is unknown. It is not sure to
    /// work if one of them has a kind of result that cannot say so.
    AddResults { calls: Vec<Place>, is_sure: bool },
    /// Remove this result, or this empty block.
    Remove { part: Place },
    /// Move this result to where its provider wants the results of this call.
    MoveResult { result: Place, call: Place },
    /// Give this call and its result another id, of at most so many letters, digits, `_` and `-`.
    RenameId { call: Place, longest: usize },
    /// Replace each half of a surrogate pair in this part.
    ReplaceSurrogates { part: Place },
    /// Give this entry, whose parent is lost, the entry before it as its parent.
    Reattach { entry: Place },
}

impl Repair {
    /// Whether a report may say that `dialint fix` repairs the finding.
    pub fn is_sure(&self) -> bool {
        !matches!(self, Repair::AddResults { is_sure: false, .. })
    }
}

/// A rule that fired, with its explanation.
// A rule writes the message, the help and the notes. The rule's name and level are added when the finding is reported,
// and the monitor then adds the session and the act.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) rule: Text,
    pub(crate) level: Level,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// What the act does. It follows "act 4" under the excerpt.
    pub(crate) label: String,
    /// The acts and givens that the rule rests on.
    pub(crate) related: Vec<Note>,
    /// Notes that only support the help.
    pub(crate) background: Vec<Note>,
    /// Who is at fault. Unless the rule says otherwise, it is the speaker.
    pub(crate) agent: Option<Agent>,
    pub(crate) session: Option<Name>,
    pub(crate) game: Option<Text>,
    pub(crate) act: Option<u64>,
    pub(crate) place: Place,
    /// The rule has chosen the place. Otherwise it is that of the act that is being judged.
    pub(crate) has_place: bool,
    pub(crate) focus: Focus,
    /// Something could not be judged, so the session is undecided and a guard stops the act.
    pub(crate) is_undecided: bool,
    /// Set only where the format is one that `dialint fix` can rewrite.
    pub(crate) repair: Option<Repair>,
    /// It was found when its session ended, so it is in no act's verdict.
    pub(crate) is_at_end: bool,
}

impl Finding {
    pub(crate) fn new(message: impl Into<String>) -> Finding {
        Finding {
            rule: Text::default(),
            level: Level::Warn,
            message: message.into(),
            help: None,
            label: String::new(),
            related: Vec::new(),
            background: Vec::new(),
            agent: None,
            session: None,
            game: None,
            act: None,
            place: Place::at(Position::START),
            has_place: false,
            focus: Focus::Content,
            is_undecided: false,
            repair: None,
            is_at_end: false,
        }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Finding {
        Finding { help: Some(help.into()), ..self }
    }

    pub(crate) fn label(self, label: impl Into<String>) -> Finding {
        Finding { label: label.into(), ..self }
    }

    /// Places it at another act than the one that is being judged, or at one part of an act.
    pub(crate) fn at(self, cite: Cite) -> Finding {
        Finding { act: cite.act, place: cite.place, has_place: true, ..self }
    }

    /// Underlines the whole act, and not only its content.
    pub(crate) fn on_whole_act(self) -> Finding {
        Finding { focus: Focus::Statement, ..self }
    }

    pub(crate) fn related(mut self, notes: impl IntoIterator<Item = Note>) -> Finding {
        self.related.extend(notes);
        self
    }

    pub(crate) fn background(mut self, notes: impl IntoIterator<Item = Note>) -> Finding {
        self.background.extend(notes);
        self
    }

    pub(crate) fn under_rule(self, rule: Text, level: Level) -> Finding {
        Finding { rule, level, ..self }
    }

    /// Makes it ready to be shown. It stands at `place` unless the rule has chosen another.
    pub(crate) fn completed(mut self, place: &Place) -> Finding {
        let short = |text: String| if text.len() > MESSAGE_CHARS { clipped(text, MESSAGE_CHARS) } else { text };
        self.related.sort_by_key(|note| note.act);
        self.related.dedup_by(|later, earlier| later.place == earlier.place);
        let place = if self.has_place { &self.place } else { place }.focused(self.focus);
        Finding { place, message: short(self.message), help: self.help.map(short), ..self }
    }

    /// Whether it keeps the act from being coherent: it is an error, or something could not be judged.
    pub(crate) fn is_fault(&self) -> bool {
        self.level == Level::Deny || self.is_undecided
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
