//! The givens that a session starts from. What the sessions of an input share is compiled once, when first needed.

use std::sync::{Arc, OnceLock};

use super::negotiation::Preferences;
use super::turn::Cite;
use crate::notation::{Agent, Given, Place, Role};

#[derive(Clone, Debug)]
pub struct Premise {
    pub given: Given,
    pub place: Place,
}

impl Premise {
    /// The givens of one statement. Where there are several, each keeps a copy of the place, so a long one is cut.
    pub fn all(givens: Vec<Given>, place: &Place) -> impl Iterator<Item = Premise> {
        let place = if givens.len() > 1 { place.abridged() } else { place.clone() };
        givens.into_iter().map(move |given| Premise { given, place: place.clone() })
    }

    pub fn cite(&self) -> Cite {
        Cite { act: None, place: self.place.clone() }
    }
}

/// The knowledge files and the givens that stand outside any session.
#[derive(Default)]
pub struct Environment {
    pub premises: Vec<Premise>,
    /// Roles from the command line, which outrank those that are given.
    pub roles: Vec<(Role, Agent)>,
    preferences: OnceLock<Preferences>,
}

impl Environment {
    pub fn new(premises: Vec<Premise>, roles: Vec<(Role, Agent)>) -> Environment {
        Environment { premises, roles, ..Environment::default() }
    }

    pub fn extended(&self, more: Vec<Premise>) -> Environment {
        Environment::new(self.premises.iter().cloned().chain(more).collect(), self.roles.clone())
    }

    pub(super) fn preferences(&self) -> &Preferences {
        self.preferences.get_or_init(|| Preferences::of(&self.premises))
    }
}

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub shared: &'a Arc<Environment>,
    /// The givens of this session alone.
    pub own: &'a [Premise],
}
