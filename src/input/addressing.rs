//! Supplies the addressee that a record leaves out: in a session of two, it is the other party.
//!
//! Until that party is known, the session's statements wait. Other sessions go on.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use smallvec::SmallVec;

use super::interpreter::Names;
use super::record::{Field, missing};
use super::{Item, Reading};
use crate::collections::Map;
use crate::logic::Name;
use crate::notation::{Act, Agent, Body, Focus, Given, InputError, Role, Statement, Written};
use crate::words::series;

#[derive(Default)]
struct Session {
    /// The first three, which is enough to know that there are not two.
    parties: SmallVec<[Agent; 2]>,
    extras: Option<Box<Extras>>,
}

/// What few sessions need.
#[derive(Default)]
struct Extras {
    waiting: Vec<Written>,
    /// The fields of the first record that had to wait.
    fields: Vec<String>,
    game: Option<Name>,
    roles: Vec<(Role, Agent)>,
}

pub struct Addressing {
    sessions: Map<Option<Name>, Session>,
    /// The game and the roles that hold for every session.
    game: Option<Name>,
    roles: Vec<(Role, Agent)>,
    live: bool,
    /// Hashes of a session with two of its parties, for acts that have lately passed at once. Such an act tells
    /// nothing new, and this small table saves a trip to the large one.
    familiar: Vec<u64>,
    /// It is part of each hash, so that an `end` makes every act unfamiliar again.
    ends: u64,
}

/// The one agent whose role is opposite to the speaker's.
fn counterpart<'a>(speaker: &Agent, roles: impl Iterator<Item = &'a (Role, Agent)> + Clone) -> Option<&'a Agent> {
    let (role, _) = roles.clone().find(|(_, agent)| agent == speaker)?;
    let mut others = roles.filter(|(other, _)| other != role).map(|(_, agent)| agent);
    others.next().filter(|first| others.all(|other| other == *first))
}

impl Session {
    #[inline]
    fn meet(&mut self, act: &Act) {
        for party in act.parties() {
            if self.parties.len() < 3 && !self.parties.contains(party) {
                self.parties.push(party.clone());
            }
        }
    }

    fn is_waiting(&self) -> bool {
        self.extras.as_ref().is_some_and(|extras| !extras.waiting.is_empty())
    }

    fn addressed(&self, mut written: Written, roles: &[(Role, Agent)], fields: Names<'_>) -> Item {
        let Body::Act(act) = &mut written.statement.body else { return Ok(written) };
        if !act.addressees.is_empty() {
            return Ok(written);
        }
        let other = match &self.parties[..] {
            [one, other] => Some(if *one == act.speaker { other } else { one }),
            [_] => counterpart(&act.speaker, roles.iter().chain(self.extras.iter().flat_map(|extras| &extras.roles))),
            _ => None,
        };
        if let Some(other) = other {
            act.addressees.push(other.clone());
            return Ok(written);
        }
        let reason = match &self.parties[..] {
            [only] => {
                format!("nobody but {only} is known to be in its session: name the two with `--buyer` and `--seller`")
            }
            several => format!("its session has more than two parties ({})", series(several, "and")),
        };
        let error = missing(Field::Addressees, &fields());
        let help = format!("{reason}; {}", error.help().unwrap_or_default());
        Err(InputError::with_help(error, help).placed(written.place.focused(Focus::Statement)))
    }

    fn release(&mut self, roles: &[(Role, Agent)], queue: &mut VecDeque<Item>) {
        let Some((waiting, fields)) = self
            .extras
            .as_mut()
            .map(|extras| (std::mem::take(&mut extras.waiting), std::mem::take(&mut extras.fields)))
        else {
            return;
        };
        queue.extend(waiting.into_iter().map(|written| self.addressed(written, roles, &|| fields.clone())));
    }
}

impl Addressing {
    pub fn new(reading: &Reading) -> Addressing {
        Addressing {
            sessions: Map::default(),
            game: None,
            roles: reading.roles.clone(),
            live: reading.live,
            familiar: Vec::new(),
            ends: 0,
        }
    }

    #[inline]
    pub fn pass(&mut self, written: Written, fields: Names<'_>, queue: &mut VecDeque<Item>) {
        const FAMILIAR: usize = 1 << 13;
        let Statement { session, body } = &written.statement;
        self.ends += u64::from(matches!(body, Body::End));
        if let Body::Act(Act { speaker, addressees, .. }) = body
            && let [hearer] = &addressees[..]
            && self.sessions.len() > FAMILIAR / 16
        {
            // The same for either direction, and never zero.
            let hash = |party: &Agent| self.sessions.hasher().hash_one((self.ends, session.as_deref(), party.as_str()));
            let hash = hash(speaker).wrapping_add(hash(hearer)) | 1 << 63;
            self.familiar.resize(FAMILIAR, 0);
            if std::mem::replace(&mut self.familiar[hash as usize % FAMILIAR], hash) == hash && speaker != hearer {
                return queue.push_back(Ok(written));
            }
        }
        self.pass_unfamiliar(written, fields, queue);
    }

    fn pass_unfamiliar(&mut self, written: Written, fields: Names<'_>, queue: &mut VecDeque<Item>) {
        let key = &written.statement.session;
        let session = match self.sessions.get_mut(key) {
            Some(session) => session,
            None => self.sessions.entry(key.clone()).or_default(),
        };
        let mut must_wait = session.is_waiting();
        match &written.statement.body {
            Body::Act(act) => {
                session.meet(act);
                must_wait = (must_wait || act.addressees.is_empty()) && session.parties.len() == 1 && !self.live;
            }
            // A log may name its game on every record.
            Body::Game(name) => {
                let game =
                    if key.is_some() { &mut session.extras.get_or_insert_default().game } else { &mut self.game };
                if game.replace(name.clone()).as_ref() == Some(name) {
                    return;
                }
            }
            Body::Givens(givens) => {
                for given in givens {
                    if let Given::Role(role, agent) = given {
                        if key.is_some() { &mut session.extras.get_or_insert_default().roles } else { &mut self.roles }
                            .push((*role, agent.clone()));
                    }
                }
            }
            Body::Allow(_) => must_wait = !self.live && session.parties.len() < 2,
            _ => must_wait = false,
        }
        if must_wait {
            let extras = session.extras.get_or_insert_default();
            if extras.waiting.is_empty() {
                extras.fields = fields();
                // This holds the session's place in the order of the input.
                queue.extend(key.is_some().then(|| Ok(Written::idle(key.clone(), written.place.clone()))));
            }
            return extras.waiting.push(written);
        }
        if session.is_waiting() {
            session.release(&self.roles, queue);
        }
        let ended = (written.statement.body == Body::End).then(|| key.clone());
        queue.push_back(session.addressed(written, &self.roles, fields));
        ended.map(|key| self.sessions.remove(&key));
    }

    pub fn finish(&mut self, queue: &mut VecDeque<Item>) {
        let mut waiting: Vec<Session> =
            std::mem::take(&mut self.sessions).into_values().filter(Session::is_waiting).collect();
        waiting.sort_by_key(|session| session.extras.as_ref().map(|extras| extras.waiting[0].place.position()));
        waiting.iter_mut().for_each(|session| session.release(&self.roles, queue));
    }
}
