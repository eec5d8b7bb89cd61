//! The givens that a session starts from. What the sessions of an input share is compiled once, when first needed.

use std::sync::{Arc, OnceLock};

use super::backdrop::Knowledge;
use super::negotiation::Preferences;
use super::turn::{Cite, Stop};
use crate::logic::DEFAULT_BUDGET;
use crate::notation::{Agent, Given, InputError, Place, Role};

#[derive(Clone, Debug)]
pub struct Premise {
    pub given: Given,
    pub place: Place,
}

impl Premise {
    /// The givens of one statement.
    pub fn all(givens: Vec<Given>, place: &Place) -> impl Iterator<Item = Premise> {
        givens.into_iter().map(move |given| Premise { given, place: place.clone() })
    }

    pub fn cite(&self) -> Cite {
        Cite { act: None, place: self.place.clone() }
    }
}

/// The knowledge files and the givens that stand outside any session.
pub struct Environment {
    pub premises: Vec<Premise>,
    /// Roles from the command line, which outrank those that are given.
    pub roles: Vec<(Role, Agent)>,
    /// The steps that the reasoner may take on one act or given.
    pub budget: u64,
    preferences: OnceLock<Preferences>,
    knowledge: OnceLock<Result<Arc<Knowledge>, Stop>>,
}

impl Default for Environment {
    fn default() -> Self {
        let (preferences, knowledge) = (OnceLock::new(), OnceLock::new());
        Environment { premises: Vec::new(), roles: Vec::new(), budget: DEFAULT_BUDGET, preferences, knowledge }
    }
}

impl Environment {
    pub fn extended(&self, more: Vec<Premise>) -> Environment {
        let premises = self.premises.iter().cloned().chain(more).collect();
        Environment { premises, roles: self.roles.clone(), budget: self.budget, ..Environment::default() }
    }

    /// Refuses givens that are shown to be inconsistent.
    pub fn check(&self) -> Result<(), InputError> {
        self.knowledge().map(drop).or_else(Stop::refusal)
    }

    pub(super) fn knowledge(&self) -> Result<&Arc<Knowledge>, Stop> {
        self.knowledge.get_or_init(|| Knowledge::of(self).map(Arc::new)).as_ref().map_err(Stop::clone)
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
