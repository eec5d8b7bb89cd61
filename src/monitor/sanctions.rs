//! Counts each agent's violations, in all sessions together, and bans those that have made too many.

use super::session::Ruling;
use crate::collections::Map;
use crate::games::rules::{BANNED, UNDECIDED};
use crate::games::{Level, Objection};
use crate::notation::{Agent, Note, Place};
use crate::words::count;

pub struct Record {
    violations: u64,
    latest: Note,
}

impl Record {
    pub fn objection(&self, agent: &Agent) -> Objection {
        Objection::new(format!("{agent} is banned after {}", count(self.violations, "violation")))
            .help("`--ban-after` sets how many an agent may make")
            .label("is refused")
            .background([self.latest.clone()])
            .on_whole_act()
    }
}

#[derive(Default)]
pub struct Sanctions(Map<Agent, Record>);

impl Sanctions {
    pub fn ban(&self, agent: &Agent, limit: u64) -> Option<&Record> {
        self.0.get(agent).filter(|record| record.violations >= limit)
    }

    pub fn count(&mut self, ruling: &Ruling, speaker: &Agent, place: &Place) {
        for call in ruling
            .calls
            .iter()
            .filter(|call| call.level == Level::Deny && call.rule != BANNED.name && call.rule != UNDECIDED)
        {
            let culprit = call.objection.culprit.as_ref().unwrap_or(speaker);
            let violations = self.0.get(culprit).map_or(0, |record| record.violations) + 1;
            let latest =
                Note { act: None, place: place.clone(), text: format!("{culprit}'s latest violation, {}", call.rule) };
            self.0.insert(culprit.clone(), Record { violations, latest });
        }
    }
}
