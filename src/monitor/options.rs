//! How acts are to be judged.

use std::io::Read;
use std::sync::Arc;

use crate::collections::Map;
use crate::games::{Catalog, Environment, Level, Premise, Rule, SharedGame, Text};
use crate::notation::{Agent, Body, Dialect, InputError, Reader, Role};

/// The settings of a [`Monitor`](crate::Monitor). The default is that of the command with no options.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) catalog: Catalog,
    pub(crate) game: Option<SharedGame>,
    pub(super) levels: Map<Text, Level>,
    pub(crate) environment: Arc<Environment>,
    /// Go on judging a session after its first incoherent act.
    pub(crate) all: bool,
    /// Pass over `dialint: allow` comments, which the agents themselves could have written.
    pub(crate) distrust_comments: bool,
    /// Report every act with its verdict, and with what it changed.
    pub(crate) narrate: bool,
    pub(crate) chronicle: bool,
    /// An act that does not pass is hidden from whoever reads on, so it must not even choose its session's game.
    pub(crate) governs: bool,
    pub(crate) classify: bool,
    pub(crate) ban_after: Option<u64>,
}

impl Options {
    /// Plays every session as the game of this name, as `--game` does.
    ///
    /// # Errors
    /// If there is no such game.
    pub fn game(mut self, name: &str) -> Result<Options, InputError> {
        self.game = Some(self.catalog.game(name)?);
        Ok(self)
    }

    /// Plays every session as the game in a game file. `name` stands for the file in errors.
    ///
    /// # Errors
    /// If the text is no valid game file.
    pub fn game_file(mut self, name: &str, text: &str) -> Result<Options, InputError> {
        let game = self.catalog.load(name, text)?;
        self.game(&game)
    }

    /// Sets a rule's level, as `--allow`, `--warn` and `--deny` do.
    ///
    /// # Errors
    /// If there is no such rule.
    pub fn level(mut self, rule: &str, level: Level) -> Result<Options, InputError> {
        self.levels.insert(self.catalog.rule(rule)?.name.clone(), level);
        Ok(self)
    }

    /// Names a buyer in negotiations.
    pub fn buyer(self, name: &str) -> Options {
        self.role(Role::Buyer, name)
    }

    /// Names a seller in negotiations.
    pub fn seller(self, name: &str) -> Options {
        self.role(Role::Seller, name)
    }

    /// Sets how many steps the reasoner may take on one act, as `--budget` does.
    pub fn budget(self, steps: u64) -> Options {
        self.with_environment(Vec::new(), |environment| environment.budget = steps)
    }

    fn role(self, role: Role, name: &str) -> Options {
        self.with_environment(Vec::new(), |environment| environment.roles.push((role, Agent::new(name))))
    }

    fn with_environment(self, more: Vec<Premise>, change: impl FnOnce(&mut Environment)) -> Options {
        let mut environment = self.environment.extended(more);
        change(&mut environment);
        Options { environment: Arc::new(environment), ..self }
    }

    /// Adds the facts and rules of a knowledge file, as `--knowledge` does. `name` stands for it in findings.
    ///
    /// # Errors
    /// If the text cannot be read, or is not plain facts and rules.
    pub fn knowledge(self, name: &str, text: impl Read) -> Result<Options, InputError> {
        let (file, mut premises) = (Arc::new(name.to_owned()), Vec::new());
        for written in Reader::new(text, Dialect::Knowledge) {
            let written = written.map_err(|error| error.in_file(&file))?;
            let place = written.place.in_file(&file);
            if let Body::Givens(givens) = written.statement.body {
                premises.extend(Premise::all(givens, &place));
            }
        }
        Ok(self.with_environment(premises, |_| {}))
    }

    pub(crate) fn level_of(&self, rule: &Rule) -> Level {
        self.levels.get(&rule.name).copied().unwrap_or(rule.level)
    }
}
