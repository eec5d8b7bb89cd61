//! Resolves the flags into a plan for each input.

use std::sync::Arc;

use anyhow::Result;

use super::arguments::Judging;
use crate::input::{Reading, Source};
use crate::monitor::Options;

/// All that is needed to read and judge an input.
pub struct Plan {
    pub options: Arc<Options>,
    pub reading: Reading,
}

/// What a subcommand asks for, whatever the flags say.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Check,
    Next,
    Trace,
    Mediate,
    Filter,
}

pub struct Planner(Arc<Plan>);

impl Planner {
    pub fn new(judging: &Judging, manner: Manner) -> Result<Planner> {
        let mut options = Options::default();
        if let Some(game) = &judging.game {
            options = options.game(game)?;
        }
        options = judging.buyer.iter().fold(options, |options, name| options.buyer(name));
        options = judging.seller.iter().fold(options, |options, name| options.seller(name));
        options = judging.budget.into_iter().fold(options, Options::budget);
        for path in &judging.knowledge {
            let source = Source::File(path.clone());
            options = options.knowledge(&source.name(), source.text(source.open()?.bytes))?;
        }
        options = judging.levels.0.iter().try_fold(options, |options, (rule, level)| options.level(rule, *level))?;
        let live = matches!(manner, Manner::Mediate | Manner::Filter);
        options.narrate = manner != Manner::Check;
        options.all = judging.all || options.narrate;
        (options.chronicle, options.governs, options.distrust_comments) =
            (manner == Manner::Trace, manner == Manner::Filter, live);
        (options.classify, options.ban_after) = (judging.classify, judging.ban_after.map(u64::from));
        Ok(Planner(Arc::new(Plan { options: Arc::new(options), reading: Reading { live } })))
    }

    pub fn general(&self) -> &Arc<Plan> {
        &self.0
    }
}
