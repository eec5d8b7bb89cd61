//! What passes between a game and whoever runs it: the act, objections to it, and its effects.

use std::fmt::Display;

use rust_decimal::Decimal;

use super::rulebook::{Level, Rule, Text};
use crate::logic::{Formula, GiveUp, Term, Variable};
use crate::notation::{Act, Agent, Focus, InputError, Note, Place};
use crate::words::brief;

/// An act, as a game sees it.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub act: &'a Act,
    pub number: u64,
    pub place: &'a Place,
}

/// The riders that an act type takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    NoRider,
    Because,
    By,
    WhenAndBy,
}

impl<'a> Turn<'a> {
    pub fn cite(&self) -> Cite {
        Cite { act: Some(self.number), place: self.place.clone() }
    }

    /// The content, if there is one. A rider that the act does not take is bad content, never ignored.
    #[inline]
    pub fn content(&self, takes: Takes) -> Result<Option<&'a Formula>, Stop> {
        if self.act.riders.is_some() {
            self.check_riders(takes)?;
        }
        Ok(self.act.content.as_ref())
    }

    fn check_riders(&self, takes: Takes) -> Result<(), Stop> {
        let act = self.act;
        let riders = [
            ("because", act.because().is_some() && takes != Takes::Because),
            ("when", act.when().is_some() && takes != Takes::WhenAndBy),
            ("by", act.by().is_some() && !matches!(takes, Takes::By | Takes::WhenAndBy)),
        ];
        riders.into_iter().find(|(_, unwanted)| *unwanted).map_or(Ok(()), |(word, _)| {
            Err(Stop::bad_content(format!("`{}` takes no `{word}` in this game", act.kind), "leave it out"))
        })
    }

    pub fn no_content(&self) -> Result<(), Stop> {
        let refusal = || Stop::bad_content(format!("`{}` takes no content", self.act.kind), "leave it out");
        self.act.content.as_ref().map_or(Ok(()), |_| Err(refusal()))
    }

    #[inline]
    pub fn required_content(&self, takes: Takes, example: &str) -> Result<&'a Formula, Stop> {
        self.content(takes)?.ok_or_else(|| self.lacks_content(example))
    }

    #[cold]
    fn lacks_content(&self, example: &str) -> Stop {
        let Act { kind, speaker, .. } = self.act;
        let help = format!("write `{kind}({speaker}, {}, {example})`", self.act.hearer());
        Stop::bad_content(format!("{speaker}'s `{kind}` has no content"), help)
    }
}

/// Makes sure that `formula` is something true or false.
pub fn proposition(formula: &Formula) -> Result<&Formula, Stop> {
    match formula.first_non_proposition() {
        None => Ok(formula),
        Some(Term::Variable(variable)) => Err(stray_variable(formula, variable)),
        Some(term) => Err(Stop::bad_content(
            format!("`{}` is neither true nor false", brief(term)),
            format!("say what it is the value of, as in `price(shoes, {})`", brief(term)),
        )),
    }
}

/// Makes sure that `formula` is something that can be stated: a proposition with no free variable.
#[inline]
pub fn statement(formula: &Formula) -> Result<&Formula, Stop> {
    if formula.as_term().is_some_and(|fact| fact.as_call().is_some() && fact.is_value()) {
        return Ok(formula);
    }
    formula
        .first_free_variable()
        .map_or_else(|| proposition(formula), |variable| Err(stray_variable(formula, variable)))
}

fn stray_variable(formula: &Formula, variable: &Variable) -> Stop {
    let name = brief(&variable.name);
    Stop::bad_content(
        format!("`{name}` is a variable, so `{}` states nothing", brief(formula)),
        format!("if it is a name, put it in quotes: '{name}'; otherwise bind it with `forall` or `exists`"),
    )
}

/// An earlier act or a given, kept so that a finding can point at it.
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

/// What a game has against an act.
#[derive(Clone, Debug)]
pub struct Objection {
    pub message: String,
    pub help: Option<String>,
    pub focus: Focus,
    /// What the act does, to follow "act 4" under it.
    pub label: String,
    /// The acts and givens that the rule rests on.
    pub related: Vec<Note>,
    /// Those that only support the help.
    pub background: Vec<Note>,
    /// Who is at fault, if not the speaker.
    pub culprit: Option<Agent>,
}

impl Objection {
    pub fn new(message: impl Into<String>) -> Objection {
        let (related, background) = (Vec::new(), Vec::new());
        Objection {
            message: message.into(),
            help: None,
            focus: Focus::Content,
            label: String::new(),
            related,
            background,
            culprit: None,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Objection {
        Objection { help: Some(help.into()), ..self }
    }

    pub fn label(self, label: impl Into<String>) -> Objection {
        Objection { label: label.into(), ..self }
    }

    pub fn on_whole_act(self) -> Objection {
        Objection { focus: Focus::Statement, ..self }
    }

    pub fn related(mut self, notes: impl IntoIterator<Item = Note>) -> Objection {
        self.related.extend(notes);
        self
    }

    pub fn background(mut self, notes: impl IntoIterator<Item = Note>) -> Objection {
        self.background.extend(notes);
        self
    }
}

/// Why an act goes no further.
#[derive(Clone, Debug)]
pub enum Stop {
    /// A rule has stopped it; the referee has the details.
    Ruled,
    BadContent(Box<Objection>),
    /// The reason, as a clause.
    Undecided(String),
    Input(InputError),
}

impl Stop {
    pub fn bad_content(message: impl Into<String>, help: impl Into<String>) -> Stop {
        Stop::BadContent(Box::new(Objection::new(message).help(help)))
    }

    /// Keeps only a fault of the input: givens that merely cannot be decided are not refused.
    pub fn refusal(self) -> Result<(), InputError> {
        if let Stop::Input(error) = self { Err(error) } else { Ok(()) }
    }
}

impl From<GiveUp> for Stop {
    fn from(reason: GiveUp) -> Stop {
        Stop::Undecided(reason.to_string())
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Stop {
        Stop::Input(error)
    }
}

/// A rule that fired and is to be reported.
pub struct Call {
    pub rule: Text,
    pub level: Level,
    pub objection: Objection,
}

/// Hears the rules that an act breaks, and decides what follows. This keeps levels out of the games.
pub struct Referee<'a> {
    level_of: &'a dyn Fn(&Rule) -> Level,
    pub calls: Vec<Call>,
}

impl<'a> Referee<'a> {
    pub fn new(level_of: &'a dyn Fn(&Rule) -> Level) -> Self {
        Referee { level_of, calls: Vec::new() }
    }

    /// Whether it makes any difference if `rule` fires. If not, a game may spare itself the test.
    pub fn heeds(&self, rule: &Rule) -> bool {
        rule.skips || (self.level_of)(rule) != Level::Allow
    }

    /// The act breaks `rule`. The objection is worked out only if somebody will read it.
    pub fn fires(&mut self, rule: &Rule, objection: impl FnOnce() -> Objection) -> Result<(), Stop> {
        if self.observes(rule, objection) == Level::Deny || rule.skips { Err(Stop::Ruled) } else { Ok(()) }
    }

    /// The act cannot be played, because of a rule that skips.
    pub fn stops(&mut self, rule: &Rule, objection: impl FnOnce() -> Objection) -> Stop {
        self.observes(rule, objection);
        Stop::Ruled
    }

    /// The act brings to light that `rule` is broken, but takes effect all the same.
    pub fn observes(&mut self, rule: &Rule, objection: impl FnOnce() -> Objection) -> Level {
        let level = (self.level_of)(rule);
        if level != Level::Allow {
            self.calls.push(Call { rule: rule.name.clone(), level, objection: objection() });
        }
        level
    }

    pub fn has_denied(&self) -> bool {
        self.calls.iter().any(|call| call.level == Level::Deny)
    }
}

/// How a session stands when its acts run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Outcome {
    /// The dialogue reached its aim.
    Success,
    /// It was given up, or lost.
    Failure,
    /// Something is outstanding.
    Open,
}

impl Outcome {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Outcome::Success => "success",
            Outcome::Failure => "failure",
            Outcome::Open => "open",
        }
    }
}

/// One thing that an act gave to an agent, or took from it.
#[derive(Clone, Debug)]
pub struct Change {
    /// None for what belongs to the whole session.
    pub agent: Option<Agent>,
    pub gained: bool,
    /// "offer", "commitment", "issue" and so on.
    pub aspect: &'static str,
    pub text: String,
    /// For an offer: its price, or its worth to the speaker.
    pub value: Option<Decimal>,
}

/// Collects changes for `trace`, and costs nothing when nobody asked for them.
pub struct Chronicle(pub Option<Vec<Change>>);

impl Chronicle {
    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    pub fn gain(&mut self, agent: Option<&Agent>, aspect: &'static str, what: impl Display) -> Option<&mut Change> {
        let changes = self.0.as_mut()?;
        changes.push(Change { agent: agent.cloned(), gained: true, aspect, text: brief(what), value: None });
        changes.last_mut()
    }

    pub fn loss(&mut self, agent: Option<&Agent>, aspect: &'static str, what: impl Display) {
        if let Some(change) = self.gain(agent, aspect, what) {
            change.gained = false;
        }
    }
}

/// Where a dialogue can go from here.
#[derive(Default)]
pub struct Outlook {
    /// Each is a sentence, at the act that raised the matter.
    pub outstanding: Vec<Note>,
    /// What each agent may say, in phrases that follow "b may".
    pub moves: crate::collections::IndexMap<Agent, Vec<String>>,
}

impl Outlook {
    pub fn may(&mut self, agent: &Agent, phrase: impl Into<String>) {
        self.moves.entry(agent.clone()).or_default().push(phrase.into());
    }
}
