//! One dialogue: its game, its context, and its verdict so far.

use std::sync::Arc;

use super::event::{Finding, SessionRecord, Verdict};
use super::options::Options;
use super::sanctions::Record;
use super::units::{Units, has_units};
use crate::games::rules::{BANNED, UNDECIDED, UNFINISHED, UNKNOWN_ACT};
use crate::games::{
    Call, Change, Chronicle, Dialogue, Environment, Level, Objection, Outcome, Outlook, Premise, Referee, Rule,
    Setting, SharedGame, Stop, Text, Turn,
};
use crate::logic::Name;
use crate::notation::{Act, InputError, Place, Position, Written};
use crate::words::{brief, misspelling_of, series};

/// What all the sessions of one input are judged by.
pub struct Frame<'a> {
    pub options: &'a Options,
    pub environment: &'a Arc<Environment>,
    /// Utilities for every session that came after the environment was fixed.
    pub late_utilities: &'a [Premise],
    pub game: Option<&'a SharedGame>,
    /// The rules that a comment allows for this act.
    pub allowed: &'a [Text],
    /// The speaker's record, if it is banned.
    pub ban: Option<&'a Record>,
}

impl Frame<'_> {
    pub fn level_of(&self, rule: &Rule) -> Level {
        if self.allowed.contains(&rule.name) { Level::Allow } else { self.options.level_of(rule) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Play,
    /// Judge the act, and leave everything as it was.
    Try,
}

/// What came of one act.
pub struct Ruling {
    pub number: u64,
    pub game: Option<SharedGame>,
    pub verdict: Verdict,
    pub stands: bool,
    pub calls: Vec<Call>,
    pub changes: Vec<Change>,
}

pub enum Heard {
    /// The act stands, and nobody wants a word on it. Nearly all do, so nothing is built for them.
    Quietly,
    /// The session's acts are only counted now.
    Unjudged,
    Ruled(Box<Ruling>),
}

enum Stage {
    Preparing(Vec<Premise>),
    Playing(Box<dyn Dialogue>),
    /// No more acts are judged, so the context is gone and only its outcome is left.
    Stopped(Outcome, Option<Box<str>>),
}

pub struct Session {
    /// Its rank among the sessions of the input, by first appearance.
    pub rank: u64,
    pub acts: u64,
    pub game: Option<SharedGame>,
    pub units: Units,
    verdict: Verdict,
    latest: Position,
    /// Kept here so that it can be asked without touching the game's context.
    is_costly: bool,
    stage: Stage,
}

impl Session {
    pub fn new(rank: u64, units: Units) -> Session {
        let stage = Stage::Preparing(Vec::new());
        Session {
            rank,
            acts: 0,
            game: None,
            units,
            verdict: Verdict::Coherent,
            latest: Position::START,
            is_costly: false,
            stage,
        }
    }

    pub fn is_closed(&self) -> bool {
        matches!(&self.stage, Stage::Playing(dialogue) if dialogue.is_closed())
    }

    pub fn is_costly(&self) -> bool {
        self.is_costly
    }

    /// Whether this act is sure to be no input error, whatever acts without units come before it.
    pub fn cannot_refuse(&self, written: &Written) -> bool {
        (self.is_costly || matches!(self.stage, Stage::Stopped(..))) && !has_units(written)
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn give(&mut self, premise: Premise) -> Result<(), InputError> {
        match &mut self.stage {
            Stage::Preparing(premises) => premises.push(premise),
            Stage::Playing(dialogue) => dialogue.declare(&premise)?,
            Stage::Stopped(..) => {}
        }
        Ok(())
    }

    /// Passes on a utility that holds for every session. One that has not started finds it in its frame.
    pub fn share(&mut self, utility: &Premise) -> Result<(), InputError> {
        if let Stage::Playing(dialogue) = &mut self.stage { dialogue.declare(utility) } else { Ok(()) }
    }

    #[inline]
    pub fn judge(&mut self, frame: &Frame<'_>, written: &Written, act: &Act, mode: Mode) -> Result<Heard, InputError> {
        let units = self.units.with(written)?;
        let turn = Turn { act, number: self.acts + 1, place: &written.place };
        let level_of = |rule: &Rule| frame.level_of(rule);
        let mut referee = Referee::new(&level_of);
        let mut chronicle = Chronicle(frame.options.chronicle.then(Vec::new));
        let chronicled = (mode == Mode::Play).then_some(&mut chronicle);
        let admitted = frame.ban.map_or(Ok(()), |record| referee.fires(&BANNED, || record.objection(&act.speaker)));
        let mut opened = None;
        let played = match &mut self.stage {
            Stage::Playing(dialogue) => admitted.and_then(|()| dialogue.play(turn, &mut referee, chronicled)),
            Stage::Preparing(own) => admitted.and_then(|()| {
                let named = frame.options.game.as_ref().or(self.game.as_ref()).or(frame.game);
                let Some(game) = named.or_else(|| frame.options.catalog.opened_by(&act.kind)) else {
                    return Err(referee.stops(&UNKNOWN_ACT, || opens_no_game(frame.options, act)));
                };
                let (_, slot) = opened.insert((Arc::clone(game), None));
                slot.insert(start(frame, game, own)?).play(turn, &mut referee, chronicled)
            }),
            Stage::Stopped(..) => {
                self.acts += u64::from(mode == Mode::Play);
                return Ok(if frame.options.narrate {
                    Heard::Ruled(Box::new(self.unjudged(mode)))
                } else {
                    Heard::Unjudged
                });
            }
        };
        if played.is_ok()
            && referee.calls.is_empty()
            && opened.is_none()
            && mode == Mode::Play
            && !frame.options.narrate
        {
            self.count(written, units, Verdict::Coherent, true);
            return Ok(Heard::Quietly);
        }
        let mut verdict = if referee.has_denied() { Verdict::Incoherent } else { Verdict::Coherent };
        let (stands, mut calls) = (played.is_ok(), referee.calls);
        match played {
            Err(Stop::Input(error)) => return Err(error),
            Err(Stop::Undecided(reason)) => {
                calls = vec![undecided(&format!("act {}", turn.number), &reason)];
                verdict = Verdict::Undecided;
            }
            _ => {}
        }
        let needs_game = !calls.is_empty() || frame.options.narrate || mode == Mode::Try;
        let game = needs_game.then(|| opened.as_ref().map(|(game, _)| game).or(self.game.as_ref()).cloned()).flatten();
        if mode == Mode::Play {
            if let Some((game, dialogue)) =
                opened.filter(|_| stands || verdict == Verdict::Coherent || !frame.options.governs)
            {
                self.is_costly = dialogue.as_ref().is_some_and(|dialogue| dialogue.is_costly());
                self.game = Some(game);
                self.stage = dialogue.map_or(Stage::Stopped(Outcome::Open, None), Stage::Playing);
            }
            self.count(written, units, verdict, frame.options.all);
        }
        Ok(Heard::Ruled(Box::new(Ruling {
            number: turn.number,
            game,
            verdict,
            stands,
            calls,
            changes: chronicle.0.unwrap_or_default(),
        })))
    }

    /// What is said of an act that comes after one that could not be decided.
    fn unjudged(&self, mode: Mode) -> Ruling {
        let number = self.acts + u64::from(mode == Mode::Try);
        let calls = vec![undecided(&format!("act {number}"), "an earlier act of its session could not")];
        Ruling {
            number,
            game: self.game.clone(),
            verdict: Verdict::Undecided,
            stands: false,
            calls,
            changes: Vec::new(),
        }
    }

    /// Counts an act that has been ruled on.
    #[inline]
    fn count(&mut self, written: &Written, units: Units, verdict: Verdict, all: bool) {
        (self.acts, self.units, self.latest) = (self.acts + 1, units, written.place.origin());
        self.verdict = self.verdict.max(verdict);
        if verdict == Verdict::Undecided {
            self.stage = Stage::Stopped(Outcome::Open, None);
        } else if verdict == Verdict::Incoherent && !all {
            let (outcome, remark) = self.ending().unwrap_or((Outcome::Open, None));
            self.stage = Stage::Stopped(outcome, remark.map(String::into_boxed_str));
        }
    }

    fn ending(&mut self) -> Result<(Outcome, Option<String>), Stop> {
        Ok(match &mut self.stage {
            Stage::Preparing(_) => (Outcome::Open, None),
            Stage::Playing(dialogue) => (dialogue.outcome()?, dialogue.remark()),
            Stage::Stopped(outcome, remark) => (*outcome, remark.as_deref().map(String::from)),
        })
    }

    pub fn outlook(&mut self) -> Result<(Outcome, Outlook), Stop> {
        match &mut self.stage {
            Stage::Playing(dialogue) => Ok((dialogue.outcome()?, dialogue.outlook()?)),
            _ => Ok((self.ending()?.0, Outlook::default())),
        }
    }

    /// Judges how the session ended.
    pub fn finish(&mut self, name: Option<Name>, options: &Options) -> (Option<Finding>, SessionRecord) {
        let level = options.level_of(&UNFINISHED);
        let judged = self.ending().and_then(|ending| {
            let unfinished = ending.0 == Outcome::Open && self.verdict == Verdict::Coherent && level != Level::Allow;
            Ok((ending, if unfinished { Some(self.outlook()?.1) } else { None }))
        });
        let mut place = Place::at(self.latest);
        let ((outcome, remark), call) = match judged {
            Ok((ending, outlook)) => (ending, outlook.map(|outlook| unfinished(outlook, level, &mut place))),
            Err(Stop::Undecided(reason)) => ((Outcome::Open, None), Some(undecided("how this session ends", &reason))),
            Err(_) => ((Outcome::Open, None), None),
        };
        let game = self.game.as_ref().map(|game| game.book().name.clone());
        let finding = call.map(|call| {
            self.verdict = self.verdict.max(match call.level {
                Level::Deny if call.rule == UNDECIDED => Verdict::Undecided,
                Level::Deny => Verdict::Incoherent,
                _ => Verdict::Coherent,
            });
            Finding {
                session: name.clone(),
                game: game.clone(),
                ..Finding::new(call.rule, call.level, &place, call.objection)
            }
        });
        (finding, SessionRecord { session: name, game, acts: self.acts, verdict: self.verdict, outcome, remark })
    }
}

fn start(frame: &Frame<'_>, game: &SharedGame, own: &[Premise]) -> Result<Box<dyn Dialogue>, Stop> {
    let mut dialogue = Arc::clone(game).start(Setting { shared: frame.environment, own })?;
    frame.late_utilities.iter().try_for_each(|utility| dialogue.declare(utility))?;
    Ok(dialogue)
}

fn opens_no_game(options: &Options, act: &Act) -> Objection {
    let games = options.catalog.built_in().iter().map(|game| game.book());
    let openers: Vec<&str> = games.flat_map(|book| book.act_names().filter(|name| book.opens_with(name))).collect();
    let help = match misspelling_of(&act.kind, openers.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("a session starts with {}; otherwise, name its game with `--game`", series(openers, "or")),
    };
    Objection::new(format!("no game opens with `{}`", brief(&act.kind))).help(help).on_whole_act()
}

fn undecided(subject: &str, reason: &str) -> Call {
    let objection = Objection::new(format!("{subject} cannot be decided: {reason}"))
        .help("nothing is claimed of the rest of this session; `dialint man logic` says what can be decided")
        .on_whole_act();
    Call { rule: UNDECIDED.into(), level: Level::Deny, objection }
}

/// Moves `place` to the latest matter that is outstanding.
fn unfinished(outlook: Outlook, level: Level, place: &mut Place) -> Call {
    const SHOWN: usize = 8;
    let mut notes = outlook.outstanding;
    let matters = series(notes.iter().map(|note| &note.text), "and");
    let mut objection =
        Objection::new(format!("the session stops unfinished{}{matters}", if notes.is_empty() { "" } else { ": " }));
    if let Some((agent, moves)) = outlook.moves.first() {
        objection = objection.help(format!("{agent} may {}", series(moves, "or")));
    }
    notes.truncate(SHOWN);
    if let Some(latest) = notes.iter().filter(|note| note.act.is_some()).max_by_key(|note| note.act) {
        *place = latest.place.clone();
    }
    Call { rule: UNFINISHED.name.clone(), level, objection: objection.related(notes) }
}
