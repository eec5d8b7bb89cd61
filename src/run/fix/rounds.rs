//! Checks a whole log and repairs it, in rounds, until nothing that can be repaired is left.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::Arc;

use super::editor::Editor;
use super::edits::{Change, Edits, OffsetMap};
use super::history::History;
use super::offsets::Offsets;
use super::torn::torn_parts;
use super::tree::Redirects;
use crate::games::OnViolation;
use crate::input::{ReadOptions, Records};
use crate::model::{Body, Finding, Given, LogInfo, Repair, Statement};
use crate::monitor::{DriverOptions, Event, Monitor, Options};
use crate::run::Plan;
use crate::source::{InputError, Position, Source};

/// How many rounds in a row may leave as much to repair as there was. One repair may reveal another, as when the entries
/// before a lost parent turn out to end on a call.
const MOST_IDLE_ROUNDS: usize = 8;
const STAGES: usize = 4;

pub struct Repaired {
    /// `None` if nothing was changed.
    pub text: Option<String>,
    /// What was changed, each with its position in the original, in order.
    pub changes: Vec<(Position, String)>,
    /// What a check of the repaired log reports.
    pub events: Vec<Event>,
}

pub struct Fixer {
    plan: Plan,
    source: Source,
    /// Otherwise only errors are repaired.
    repairs_warnings: bool,
}

/// What the reader says of the session that this statement opens.
pub fn log_info(statement: &Statement) -> Option<&LogInfo> {
    let Body::Givens(givens) = &statement.body else { return None };
    givens.iter().find_map(|given| if let Given::Log(info) = given { Some(info.as_ref()) } else { None })
}

/// A round makes the repairs of one stage, the earliest that it can, because those change what the later ones find.
fn stage(repair: &Repair) -> usize {
    match repair {
        Repair::Reattach { .. } => 0,
        Repair::AddId { .. } => 1,
        Repair::RenameId { .. } => 2,
        _ => 3,
    }
}

/// How many repairs each stage has to make. Fewer in an earlier stage is progress, whatever that reveals for the later ones.
fn work_left(stages: &[Vec<&Finding>; STAGES]) -> [usize; STAGES] {
    let size = |finding: &&Finding| match &finding.repair {
        Some(Repair::AddResults { calls, .. }) => calls.len(),
        _ => 1,
    };
    stages.each_ref().map(|findings| findings.iter().map(size).sum())
}

/// Makes one round of repairs. `None` if no stage changes anything.
fn round(text: &str, stages: &[Vec<&Finding>], history: &History) -> Option<(String, OffsetMap, Vec<Change>)> {
    stages.iter().filter(|findings| !findings.is_empty()).find_map(|findings| {
        let mut editor = Editor::new(text);
        editor.cover(0..text.len(), Position::START);
        editor.repair(findings, history);
        Some(editor.finish(&mut Redirects::default())).filter(|(edited, ..)| edited != text)
    })
}

fn cannot_repair() -> InputError {
    InputError::new("`dialint fix` cannot repair a log in this format").with_help(
        "it repairs messages in the shapes of OpenAI, Anthropic, Bedrock, Gemini and LangChain, and the session files of \
         Claude Code and Codex",
    )
}

impl Fixer {
    /// It reads a log as a plain check does, and judges all of it, whatever driver `plan` was made for.
    pub fn new(plan: &Plan, source: Source, repairs_warnings: bool) -> Fixer {
        let mut options = Options::clone(&plan.options);
        options.driver = DriverOptions { on_violation: OnViolation::Continue, ..DriverOptions::default() };
        let reading = ReadOptions { is_live: false, by_lines: false, ..plan.reading.clone() };
        let plan = Plan { options: Arc::new(options), format: plan.format, mapping: plan.mapping.clone(), reading };
        Fixer { plan, source, repairs_warnings }
    }

    fn check(&self, text: &[u8]) -> Result<(Vec<Event>, History), InputError> {
        if self.plan.mapping.is_some() {
            return Err(cannot_repair());
        }
        let mut reader = self.plan.reader(&self.source, Box::new(Cursor::new(text.to_vec())));
        let mut monitor = Monitor::for_driver(Arc::clone(&self.plan.options));
        let (mut events, mut history) = (Vec::new(), History::default());
        let (mut has_acts, mut is_repairable) = (false, false);
        let mut records = Records::default();
        let mut has_more = true;
        while has_more {
            has_more = reader.read(&mut records);
            for record in records.items.drain(..) {
                let record = record?;
                for statement in record.statements.iter().filter(|_| !record.is_tried) {
                    is_repairable |= log_info(statement).is_some_and(|info| info.is_repairable);
                    has_acts |= statement.act().is_some();
                    match &statement.body {
                        Body::Act(act) if act.event.is_some() => history.add(&statement.session, statement),
                        Body::End => history.end_session(&statement.session),
                        _ => {}
                    }
                }
                monitor.feed(&record, &mut |event| events.push(event))?;
            }
        }
        if has_acts && !is_repairable {
            return Err(cannot_repair());
        }
        monitor.finish(&mut |event| events.push(event));
        Ok((events, history))
    }

    /// The findings that are to be repaired, by their stages.
    fn wanted<'a>(&self, events: &'a [Event]) -> [Vec<&'a Finding>; STAGES] {
        let mut stages: [Vec<&Finding>; STAGES] = Default::default();
        for event in events {
            if let Event::Finding(finding) = event
                && let Some(repair) = finding.repair.as_ref().filter(|_| self.repairs_warnings || finding.is_fault())
            {
                stages[stage(repair)].push(finding);
            }
        }
        stages
    }

    /// `original` is UTF-8, with no byte order mark.
    ///
    /// The outcome is the last text that made progress. What follows from a text depends on nothing else, so a second repair
    /// changes nothing.
    pub fn repair(&self, original: &[u8]) -> Result<Repaired, InputError> {
        let mut changes = Vec::new();
        let mut edits = Edits::default();
        // A torn line may end in the middle of a character, so it is blanked before the log is taken as text.
        let mut blanked = Cow::Borrowed(original);
        for range in torn_parts(original) {
            let change = match String::from_utf8_lossy(&original[range.clone()]).trim_matches(['\0', '\r', '\n']) {
                "" => "cut the zero bytes that a crash has left here".to_owned(),
                line => format!("cut this unfinished line: {line}"),
            };
            changes.push((range.start, change));
            for byte in blanked.to_mut()[range.clone()].iter_mut().filter(|byte| **byte != b'\n') {
                *byte = b' ';
            }
            edits.replace(range, String::new());
        }
        let Ok(blanked) = str::from_utf8(&blanked) else {
            return Err(self.check(&blanked).err().unwrap_or_else(|| InputError::new("this log is not valid UTF-8")));
        };
        let (mut text, origins) = edits.apply(blanked);
        let mut earlier_rounds = vec![origins];
        let (mut events, mut history) = self.check(text.as_bytes())?;
        let mut least_work = work_left(&self.wanted(&events));
        // While rounds make no progress: the text before the first of them, and how many changes had been made to that.
        let mut fallback: Option<(String, usize)> = None;
        let mut idle_rounds = 0;
        while idle_rounds < MOST_IDLE_ROUNDS
            && let Some((edited, origins, made)) = round(&text, &self.wanted(&events), &history)
        {
            drop((events, history));
            fallback.get_or_insert((std::mem::replace(&mut text, edited), changes.len()));
            let in_original = |offset| earlier_rounds.iter().rfold(offset, |offset, origins| origins.of(offset));
            changes.extend(made.into_iter().map(|(offset, change)| (in_original(offset), change)));
            earlier_rounds.push(origins);
            (events, history) = self.check(text.as_bytes())?;
            idle_rounds += 1;
            let work = work_left(&self.wanted(&events));
            if work < least_work {
                (least_work, fallback, idle_rounds) = (work, None, 0);
            }
        }
        if let Some((earlier, count)) = fallback {
            changes.truncate(count);
            text = earlier;
            (events, _) = self.check(text.as_bytes())?;
        }

        let offsets = Offsets::new(blanked, 0..blanked.len(), Position::START);
        changes.sort_by_key(|(offset, _)| *offset);
        let changes = changes.into_iter().map(|(offset, change)| (offsets.position(offset), change)).collect();
        Ok(Repaired { text: (text.as_bytes() != original).then_some(text), changes, events })
    }
}
