//! Sessions, the choice of game, levels and sanctions. Statements go in and events come out; there is no I/O here.

mod batch;
mod classify;
mod event;
mod library;
mod options;
mod prospects;
mod sanctions;
mod session;
mod units;

use std::sync::Arc;

use classify::Classes;
pub use event::{ActRecord, Event, Finding, SessionRecord, Verdict};
pub use library::{Ending, Judgement, Monitor};
pub use options::Options;
pub use prospects::Prospect;
use sanctions::Sanctions;
pub use session::Mode;
use session::{Frame, Heard, Ruling, Session};
use units::Units;

use crate::collections::IndexMap;
use crate::games::rules::{EMPTY_TRANSCRIPT, LONE_ACTS};
use crate::games::{Environment, Level, Objection, Premise, Rule, SharedGame, Text};
use crate::logic::Name;
use crate::notation::{Act, Body, Focus, Given, InputError, Place, Position, Written};

pub type Sink<'a> = &'a mut dyn FnMut(Event);

/// The key of the session that has no name. No name is empty.
const UNNAMED: &str = "";

fn name_of(key: &str) -> Option<Name> {
    (key != UNNAMED).then(|| Name::new(key))
}

/// Judges the statements of one input.
pub struct Judge {
    options: Arc<Options>,
    preamble: Preamble,
    /// Those under way at one time mostly began at one time, and so lie together in memory.
    sessions: IndexMap<Name, Session>,
    /// The `session NAME` that is in force.
    block: Option<Name>,
    /// The rules that a comment has allowed for the next act.
    allowed: Vec<Text>,
    census: Census,
    sanctions: Sanctions,
    classes: Classes,
}

/// What stands outside any session, and so holds for all of them.
struct Preamble {
    game: Option<SharedGame>,
    units: Units,
    /// Givens that are not in `environment` yet; the first act moves them there.
    givens: Vec<Premise>,
    environment: Arc<Environment>,
    late_utilities: Vec<Premise>,
}

impl Preamble {
    #[inline]
    fn settle(&mut self) {
        if !self.givens.is_empty() {
            self.environment = Arc::new(self.environment.extended(std::mem::take(&mut self.givens)));
        }
    }

    #[inline]
    fn frame<'a>(&'a self, options: &'a Options) -> Frame<'a> {
        let Preamble { environment, late_utilities, game, .. } = self;
        Frame { options, environment, late_utilities, game: game.as_ref(), allowed: &[], ban: None }
    }
}

#[derive(Default)]
struct Census {
    first_act: Option<Place>,
    sessions_seen: u64,
    sessions_with_acts: u64,
    costly_sessions: u64,
    acts: u64,
}

impl Judge {
    pub fn new(options: Arc<Options>) -> Judge {
        let environment = Arc::clone(&options.environment);
        let preamble = Preamble {
            game: None,
            units: Units::default(),
            givens: Vec::new(),
            environment,
            late_utilities: Vec::new(),
        };
        Judge {
            options,
            preamble,
            sessions: IndexMap::default(),
            block: None,
            allowed: Vec::new(),
            census: Census::default(),
            sanctions: Sanctions::default(),
            classes: Classes::default(),
        }
    }

    #[inline]
    pub fn feed(&mut self, written: &Written, sink: Sink<'_>) -> Result<(), InputError> {
        match &written.statement.body {
            Body::Act(act) => self.act(written, act, Mode::Play, sink),
            Body::Message(_, act) => self.act(written, act, Mode::Play, sink),
            _ => self.declaration(written, sink).map_err(|error| error.or_placed(Some(written.place.clone()))),
        }
    }

    fn declaration(&mut self, written: &Written, sink: Sink<'_>) -> Result<(), InputError> {
        let scope = written.statement.session.clone().or_else(|| self.block.clone());
        match &written.statement.body {
            Body::Block(name) => self.block = Some(name.clone()),
            Body::End => {
                if self.block == scope {
                    self.block = None;
                }
                self.end(scope.or_else(|| self.classes.latest()).as_deref().unwrap_or(UNNAMED), sink);
            }
            Body::Allow(_) if self.options.distrust_comments => {}
            Body::Allow(rules) => {
                for rule in rules {
                    self.allowed.push(self.options.catalog.rule(rule)?.name.clone());
                }
            }
            Body::Game(name) if self.options.game.is_none() => self.choose_game(scope, name)?,
            Body::Givens(givens) => self.give(scope, givens, written)?,
            _ => {}
        }
        Ok(())
    }

    fn session(&mut self, key: Name) -> &mut Session {
        self.sessions.entry(key).or_insert_with(|| {
            self.census.sessions_seen += 1;
            Session::new(self.census.sessions_seen, self.preamble.units)
        })
    }

    fn has_started(&self, scope: Option<&Name>) -> bool {
        scope.map_or(self.census.acts > 0, |name| self.sessions.get(name).is_some_and(|session| session.acts > 0))
    }

    fn choose_game(&mut self, scope: Option<Name>, name: &str) -> Result<(), InputError> {
        let game = self.options.catalog.game(name)?;
        if self.has_started(scope.as_ref()) {
            return Err(too_late("game", scope.is_some()));
        }
        let chosen = match scope {
            Some(name) => &mut self.session(name).game,
            None => &mut self.preamble.game,
        };
        let earlier = &chosen.get_or_insert_with(|| Arc::clone(&game)).book().name;
        if *earlier != game.book().name {
            return Err(InputError::new(format!("the game here is already {earlier}"))
                .with_help("give each game a session of its own"));
        }
        Ok(())
    }

    fn give(&mut self, scope: Option<Name>, givens: &[Given], written: &Written) -> Result<(), InputError> {
        let started = self.has_started(scope.as_ref());
        if started && !givens.iter().all(|given| matches!(given, Given::Utility { .. })) {
            return Err(too_late("given", scope.is_some()));
        }
        let mut premises = Premise::all(givens.to_vec(), &written.place);
        if let Some(name) = scope {
            let session = self.session(name);
            session.units = session.units.with(written)?;
            return premises.try_for_each(|premise| session.give(premise));
        }
        self.preamble.units = self.preamble.units.with(written)?;
        if !started {
            self.preamble.givens.extend(premises);
            return Ok(());
        }
        premises.try_for_each(|utility| {
            self.sessions.values_mut().try_for_each(|session| session.share(&utility))?;
            self.preamble.late_utilities.push(utility);
            Ok(())
        })
    }

    #[inline]
    fn act(&mut self, written: &Written, act: &Act, mode: Mode, sink: Sink<'_>) -> Result<(), InputError> {
        self.preamble.settle();
        let block = written.statement.session.is_none().then(|| self.block.clone()).flatten();
        match written.statement.session_within(block.as_ref()) {
            None if self.options.classify => self.act_unsorted(written, act, mode, sink),
            name => self.act_in(name.map_or(UNNAMED, Name::as_str), written, act, mode, sink).map(drop),
        }
    }

    /// Says whether the act stands.
    #[inline]
    fn act_in(
        &mut self,
        key: &str,
        written: &Written,
        act: &Act,
        mode: Mode,
        sink: Sink<'_>,
    ) -> Result<bool, InputError> {
        let heard = self.rule(key, written, act, mode)?;
        if mode == Mode::Play {
            self.census.acts += 1;
            self.census.first_act.get_or_insert_with(|| written.place.clone());
            self.allowed.clear();
        }
        let ruling = match heard {
            Heard::Quietly => return Ok(true),
            Heard::Unjudged => return Ok(false),
            Heard::Ruled(ruling) => *ruling,
        };
        if mode == Mode::Play && self.options.ban_after.is_some() {
            self.sanctions.count(&ruling, &act.speaker, &written.place);
        }
        let stands = ruling.stands;
        announce(ruling, key, written, act, self.options.narrate, sink);
        Ok(stands)
    }

    /// The ruling on an act in the session of this key, which a played act opens if need be.
    #[inline]
    fn rule(&mut self, key: &str, written: &Written, act: &Act, mode: Mode) -> Result<Heard, InputError> {
        let Judge { options, preamble, sessions, allowed, census, sanctions, .. } = self;
        let ban = options.ban_after.and_then(|limit| sanctions.ban(&act.speaker, limit));
        let frame = Frame { allowed, ban, ..preamble.frame(options) };
        let mut fresh = None;
        let session = match sessions.get_mut(key) {
            Some(session) => session,
            None => fresh.insert(Session::new(census.sessions_seen + 1, preamble.units)),
        };
        let ruling = session.judge(&frame, written, act, mode)?;
        if mode == Mode::Play {
            if session.acts == 1 {
                census.sessions_with_acts += 1;
                census.costly_sessions += u64::from(session.is_costly());
            }
            if let Some(session) = fresh {
                census.sessions_seen += 1;
                sessions.insert(Name::new(key), session);
            }
        }
        Ok(ruling)
    }

    fn end(&mut self, key: &str, sink: Sink<'_>) {
        self.classes.forget(key);
        if let Some(mut session) = self.sessions.swap_remove(key) {
            report_end(key, &mut session, &self.options, sink);
        }
    }

    fn report_ends(&mut self, wanted: impl Fn(&Session) -> bool, sink: Sink<'_>) {
        let mut sessions: Vec<_> = self
            .sessions
            .iter_mut()
            .filter(|(_, session)| wanted(session))
            .map(|(key, session)| (session.rank, key, session))
            .collect();
        sessions.sort_unstable_by_key(|(rank, ..)| *rank);
        sessions.into_iter().for_each(|(_, key, session)| report_end(key, session, &self.options, sink));
    }

    /// Givens are examined at the first act that rests on them. This is for an input that has none.
    pub fn check_unused_givens(&mut self) -> Result<(), InputError> {
        self.preamble.settle();
        if self.census.acts == 0 { self.preamble.environment.check() } else { Ok(()) }
    }

    /// The input is over: reports every session that is left. Nothing may be fed after this.
    pub fn finish(&mut self, sink: Sink<'_>) {
        self.report_ends(|_| true, sink);
        let Census { first_act, sessions_with_acts, acts, .. } = std::mem::take(&mut self.census);
        let mut warn = |rule: &Rule, place: &Place, objection| match self.options.level_of(rule) {
            Level::Allow => {}
            level => sink(Event::Finding(Box::new(Finding::new(rule.name.clone(), level, place, objection)))),
        };
        match first_act {
            None => {
                let objection = Objection::new("this input has no act to judge")
                    .help("check that the right file was given, and that its writer ran");
                warn(&EMPTY_TRANSCRIPT, &Place::at(Position::START), objection);
            }
            Some(place) if acts >= 3 && acts == sessions_with_acts => {
                let objection = Objection::new(format!(
                    "each of the {acts} sessions has one act, so no act was compared with another"
                ))
                .help("if the ids name messages, give all the acts of one dialogue the same id");
                warn(&LONE_ACTS, &place, objection.on_whole_act());
            }
            Some(_) => {}
        }
    }

    /// The input broke off. Sessions already at fault are reported; the others cannot be called coherent.
    pub fn abandon(&mut self, sink: Sink<'_>) {
        self.report_ends(|session| session.verdict() != Verdict::Coherent, sink);
    }
}

#[inline]
fn announce(ruling: Ruling, key: &str, written: &Written, act: &Act, narrate: bool, sink: Sink<'_>) {
    let Ruling { number, game, verdict, stands, calls, changes } = ruling;
    let game = || game.as_ref().map(|game| game.book().name.clone());
    let mut findings = Vec::new();
    for call in calls {
        let mut finding = Finding::new(call.rule, call.level, &written.place, call.objection);
        (finding.session, finding.game, finding.act) = (name_of(key), game(), Some(number));
        finding.agent.get_or_insert_with(|| act.speaker.clone());
        findings.extend(narrate.then(|| finding.clone()));
        sink(Event::Finding(Box::new(finding)));
    }
    if narrate {
        let (session, act, place) = (name_of(key), act.clone(), written.place.focused(Focus::Statement));
        sink(Event::Act(Box::new(ActRecord {
            session,
            game: game(),
            number,
            act,
            place,
            verdict,
            stands,
            findings,
            changes,
        })));
    }
}

fn report_end(key: &str, session: &mut Session, options: &Options, sink: Sink<'_>) {
    if session.acts > 0 {
        let (finding, record) = session.finish(name_of(key), options);
        finding.into_iter().for_each(|finding| sink(Event::Finding(Box::new(finding))));
        sink(Event::Session(record));
    }
}

fn too_late(keyword: &str, in_session: bool) -> InputError {
    let help = match in_session {
        true => "move it above the session's first act".to_owned(),
        false => format!(
            "outside a session it holds for the whole input: move it above the first act, or write `session NAME: {keyword} ..`"
        ),
    };
    InputError::new(format!("this `{keyword}` comes after acts that it would affect")).with_help(help)
}
