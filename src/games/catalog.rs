//! The games that can be played, and finding them and their rules by name.

use std::sync::Arc;

use super::commitment::Commitment;
use super::contract_net::ContractNet;
use super::dispute::Dispute;
use super::exchange::Exchange;
use super::game::AnyGame;
use super::negotiation::Negotiation;
use super::rulebook::Rule;
use super::rules::GENERAL;
use crate::notation::{InputError, folded};
use crate::words::{brief, nearest};

pub type SharedGame = Arc<dyn AnyGame>;

#[derive(Clone)]
pub struct Catalog {
    built_in: Vec<SharedGame>,
}

impl Default for Catalog {
    fn default() -> Self {
        Catalog {
            built_in: vec![
                Arc::new(Negotiation::default()),
                Arc::new(Exchange::default()),
                Arc::new(ContractNet::default()),
                Arc::new(Dispute::default()),
                Arc::new(Commitment::default()),
            ],
        }
    }
}

impl Catalog {
    pub fn games(&self) -> impl Iterator<Item = &SharedGame> {
        self.built_in.iter()
    }

    pub fn built_in(&self) -> &[SharedGame] {
        &self.built_in
    }

    pub fn game(&self, name: &str) -> Result<SharedGame, InputError> {
        let wanted = folded(name);
        let is_it = |game: &&SharedGame| folded(&game.book().name) == wanted || game.book().aliases.contains(&&*wanted);
        self.games()
            .find(is_it)
            .cloned()
            .ok_or_else(|| unknown("game", name, nearest(name, self.games().map(|game| &*game.book().name))))
    }

    /// The game that a session plays when it starts with this act and names none.
    pub fn opened_by(&self, kind: &str) -> Option<&SharedGame> {
        self.built_in.iter().find(|game| game.book().opens_with(kind))
    }

    /// Every rule; one that belongs to several games comes once for each.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        GENERAL.iter().copied().chain(self.games().flat_map(|game| &game.book().rules))
    }

    pub fn rule(&self, name: &str) -> Result<&Rule, InputError> {
        let wanted = folded(name).replace('_', "-");
        let found = self.rules().find(|rule| rule.name == wanted);
        found.ok_or_else(|| unknown("rule", name, nearest(name, self.rules().map(|rule| &*rule.name))))
    }
}

pub fn unknown(noun: &str, name: &str, nearest: Option<&str>) -> InputError {
    InputError::new(format!("there is no {noun} named `{}`", brief(name)))
        .with_help(format!("the nearest is `{}`; `dialint explain` lists them all", nearest.unwrap_or_default()))
}
