//! Turns the repairs that findings ask for into edits of a log's text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::edits::{Beside, Change, Edits, OffsetMap};
use super::history::{History, LoggedCall};
use super::offsets::Offsets;
use super::shapes::{Shape, is_same, item_of, message_of};
use super::tree::{self, NewEntry, Redirects, TreeEdits};
use crate::collections::Set;
use crate::games::tool_use::surrogates::half_surrogates;
use crate::logic::Term;
use crate::model::{Finding, Repair};
use crate::source::json::{Kind, Quoted};
use crate::source::{Data, Focus, Json, Place, Position};
use crate::words::{brief, count};

/// How the results of Claude Code start that quote the user, each with what stands before the user's words. The same phrases
/// further on in a result are a tool's, and must not pass for the user's.
const QUOTING_RESULTS: [(&str, &str); 3] = [
    ("The user doesn't want to ", "the user said:"),
    ("Permission for this tool use was denied", "the user said:"),
    ("User has answered your question", ""),
];
/// It has six bytes, like the escape that it replaces, so offsets stay valid.
const REPLACEMENT_CHARACTER: &str = r"\ufffd";
const ID_KEYS: [&str; 6] = ["tool_use_id", "toolUseId", "tool_call_id", "call_id", "callId", "id"];

/// A call that needs a result at its side.
struct NeededResult<'a> {
    call: &'a LoggedCall,
    /// Its real result, if the log has one elsewhere.
    result: Option<&'a Place>,
    /// The act that went on without the result. `None` if the log ends first.
    before: Option<&'a Place>,
}

pub struct Editor<'a> {
    text: &'a str,
    offsets: Offsets<'a>,
    /// The part of the text that `offsets` covers.
    part: Range<usize>,
    edits: Edits,
    tree: TreeEdits,
    /// Where each half of a surrogate pair starts that is to be replaced.
    halves: BTreeSet<usize>,
    /// The lists that lose a block, by their offset.
    shortened: BTreeMap<usize, Data>,
    changes: Vec<Change>,
}

fn title(call: &LoggedCall) -> String {
    let id = call.id.as_ref().map(|id| format!(" (id {})", brief(id.as_json())));
    format!("{}{}", brief(&call.tool), id.unwrap_or_default())
}

fn whole(place: &Place) -> Option<Data> {
    Some(place.focused(Focus::Statement).json()?.to_data())
}

/// The member of a call or a result that holds this id.
fn id_member<'a>(json: Json<'a>, id: &Term) -> Option<Json<'a>> {
    ID_KEYS.iter().filter_map(|key| json.get(key)).find(|member| Term::from(*member) == *id)
}

/// LangChain repeats a call among the message's content, and among what the provider sent.
fn copies_of_id<'a>(call: Json<'a>, id: &Term) -> Vec<Json<'a>> {
    let Some(list) = call.parent().filter(|list| list.key().is_some_and(|key| key.ends_with("tool_calls"))) else {
        return Vec::new();
    };
    let id_in = |item: Json<'a>| id_member(item.get("toolUse").unwrap_or(item), id);
    let content = list.parent().and_then(|fields| fields.get("content")).filter(|content| content.is(Kind::List));
    let sent = list.parent().and_then(|fields| fields.get("additional_kwargs")?.get("tool_calls"));
    let chunks = list.parent().and_then(|fields| fields.get("tool_call_chunks"));
    let rank = || list.items().take_while(|item| !is_same(*item, call)).filter_map(id_in).count();
    content
        .into_iter()
        .chain(sent)
        .chain(chunks)
        .filter_map(|copies| copies.items().filter_map(id_in).nth(rank()))
        .collect()
}

/// An id like `old` that every provider takes, and that is not in use.
fn new_id(old: &Term, longest: usize, used: &mut Set<Term>) -> String {
    let old = if let Term::Constant(text) = old { text.to_string() } else { old.to_string() };
    let plain = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = if old.is_empty() { "call".to_owned() } else { old.chars().map(plain).take(longest).collect() };
    let mut id = stem.clone();
    let mut number = used.len();
    while !used.insert(Term::Constant(id.as_str().into())) {
        number += 1;
        let suffix = format!("_{number}");
        id = format!("{}{suffix}", &stem[..stem.len().min(longest.saturating_sub(suffix.len()))]);
    }
    id
}

impl<'a> Editor<'a> {
    /// Call `cover` before making any edit.
    pub fn new(text: &'a str) -> Editor<'a> {
        Editor {
            text,
            offsets: Offsets::new(text, 0..0, Position::START),
            part: 0..text.len(),
            edits: Edits::default(),
            tree: TreeEdits::default(),
            halves: BTreeSet::new(),
            shortened: BTreeMap::new(),
            changes: Vec::new(),
        }
    }

    /// From now on, edits apply to this part of the text, which stands at `origin` in the input.
    pub fn cover(&mut self, part: Range<usize>, origin: Position) {
        self.remove_emptied();
        self.offsets = Offsets::new(self.text, part.clone(), origin);
        self.part = part;
    }

    /// Makes the repairs of these findings. Those that rename or reattach must not be in one batch with any other.
    pub fn repair(&mut self, findings: &[&Finding], history: &History) {
        let mut answers: BTreeMap<Position, NeededResult<'_>> = BTreeMap::new();
        let mut renamed = BTreeMap::new();
        let mut removed = Vec::new();
        for finding in findings {
            match &finding.repair {
                Some(Repair::AddResults { calls, .. }) => {
                    let is_open = |call: &&LoggedCall| !call.is_closed && !history.may_be_answered(call);
                    for call in calls.iter().filter_map(|call| history.call(call)).filter(is_open) {
                        let result = call.results.first().or(call.early_result.as_ref());
                        let before = (!finding.is_at_end).then_some(&finding.place);
                        answers.insert(call.place.position(), NeededResult { call, result, before });
                    }
                }
                Some(Repair::MoveResult { result, call }) => {
                    if let Some(call) = history.call(call) {
                        answers.entry(call.place.position()).or_insert(NeededResult {
                            call,
                            result: Some(result),
                            before: None,
                        });
                    }
                }
                Some(Repair::RenameId { call, longest }) => {
                    let (_, shortest) = renamed.entry(call.position()).or_insert((call, *longest));
                    *shortest = (*shortest).min(*longest);
                }
                Some(Repair::AddId { call, .. }) if history.mismatched.contains(&call.position()) => {}
                Some(Repair::Remove { part })
                    if history.mismatched.contains(&part.focused(Focus::Statement).position()) => {}
                Some(Repair::AddId { result, call }) => {
                    history.call(call).and_then(|call| self.add_id(result, call));
                }
                Some(Repair::Remove { part }) => removed.push((part.focused(Focus::Statement), finding.message())),
                Some(Repair::ReplaceSurrogates { part }) => drop(self.replace_surrogates(part)),
                Some(Repair::Reattach { entry }) => {
                    let entry = entry.json().and_then(|entry| self.offsets.range(entry));
                    self.tree.reattached.extend(entry.map(|entry| entry.start));
                }
                None => {}
            }
        }
        if !renamed.is_empty() {
            let mut used = history.calls().filter_map(|call| call.id.clone()).collect();
            for (call, longest) in renamed.into_values() {
                let Some(call) = history.call(call) else { continue };
                if !history.is_copy(call) || self.remove_copy(call).is_none() {
                    self.rename(call, longest, &mut used);
                }
            }
        }
        if !removed.is_empty() {
            self.remove_unless_needed(removed, &mut answers, history);
        }
        let answers: Vec<NeededResult<'_>> = answers.into_values().collect();
        let turn_of = |answer: &NeededResult<'_>| history.turn_of(answer.call).map(std::ptr::from_ref);
        for answers in answers.chunk_by(|one, other| turn_of(one) == turn_of(other)) {
            self.add_results(answers, history);
        }
    }

    /// A result that only stands before its call is no orphan to remove. It joins the answers, and is moved.
    fn remove_unless_needed<'h>(
        &mut self,
        parts: Vec<(Place, &str)>,
        answers: &mut BTreeMap<Position, NeededResult<'h>>,
        history: &'h History,
    ) {
        let unanswered = history.calls().filter(|call| call.results.is_empty());
        let early: BTreeMap<_, _> =
            unanswered.filter_map(|call| Some((call.early_result.as_ref()?.position(), call))).collect();
        for (part, reason) in parts {
            if let Some(call) = early.get(&part.position()) {
                let answer = NeededResult { call, result: call.early_result.as_ref(), before: None };
                answers.entry(call.place.position()).or_insert(answer);
            } else if let Some(placeholder) = history.placeholders.get(&part.position()) {
                // The next round moves the real result to its call.
                let offset = placeholder.json().and_then(|placeholder| self.remove(placeholder));
                self.changes.extend(
                    offset.map(|offset| (offset, "removed this error, because the real result has come".to_owned())),
                );
            } else if let Some(part) = part.json().filter(|part| !answers_several(*part))
                && let Some(offset) = self.discard(part)
            {
                let change = if users_words(part).is_some() { "turned into text" } else { "removed" };
                self.changes.push((offset, format!("{change}, because {reason}")));
            }
        }
    }

    /// Removes a part for good, and returns its offset. If it is a result that quotes the user, its text stays.
    pub fn discard(&mut self, part: Json<'_>) -> Option<usize> {
        if let Some(words) = users_words(part) {
            // The message's results must come before any text.
            let item = item_of(part);
            let last = self.offsets.range(item.parent().and_then(|list| list.items().last()).unwrap_or(item))?;
            for block in words {
                self.edits.insert(Beside::After, &last, block);
            }
        }
        self.remove(part)
    }

    /// Removes the block or the message that this is, and returns its offset.
    pub fn remove(&mut self, part: Json<'_>) -> Option<usize> {
        let item = item_of(part);
        let range = self.offsets.range(item)?;
        self.edits.remove(&range);
        if let Some(list) = item.parent().filter(|_| !is_same(item, message_of(item))) {
            let start = range.start - (item.span().start - list.span().start);
            self.shortened.insert(start, list.to_data());
        } else if tree::is_entry(item) {
            self.tree.removed.insert(range.start);
        }
        Some(range.start)
    }

    /// Removes the messages that have lost all their blocks.
    fn remove_emptied(&mut self) {
        for (start, list) in std::mem::take(&mut self.shortened) {
            let list = list.json();
            let is_gone = |item: Json<'_>| self.edits.leaves_nothing(start + (item.span().start - list.span().start));
            let calls = list.parent().and_then(|message| message.get("tool_calls")?.items().next());
            if list.items().all(is_gone)
                && calls.is_none()
                && let Some(offset) = self.remove(list)
            {
                self.changes.push((offset, "removed this message, which had nothing left in it".to_owned()));
            }
        }
    }

    fn add_id(&mut self, result: &Place, call: &LoggedCall) -> Option<()> {
        let key = match call.shape()? {
            Shape::Anthropic => "tool_use_id",
            Shape::Bedrock => "toolUseId",
            Shape::Responses => "call_id",
            _ => "tool_call_id",
        };
        let (result, id) = (whole(result)?, call.id.as_ref()?.as_json().to_string());
        let start = self.offsets.range(result.json())?.start;
        match result.json().member(key) {
            Some(null) => self.edits.replace(self.offsets.range(null)?, id),
            None => self.edits.replace(start..start + 1, format!(r#"{{"{key}":{id},"#)),
        }
        self.changes.push((start, format!("gave this result the id of the call of {}", title(call))));
        Some(())
    }

    fn replace_surrogates(&mut self, part: &Place) -> Option<()> {
        let part = part.json()?;
        let start = self.offsets.range(part)?.start;
        let earlier = self.halves.len();
        self.halves.extend(half_surrogates(part.raw()).map(|offset| start + offset));
        let replaced = self.halves.len() - earlier;
        if replaced > 0 {
            let halves = count(replaced as u64, "unpaired surrogate");
            self.changes.push((start, format!("replaced {halves} with U+FFFD")));
        }
        Some(())
    }

    /// A piece of the text that is to be moved, with its unpaired surrogates replaced.
    fn copy(&self, range: &Range<usize>) -> String {
        let mut text = self.text[range.clone()].to_owned();
        for start in self.halves.range(range.clone()).map(|start| start - range.start) {
            text.replace_range(start..start + REPLACEMENT_CHARACTER.len(), REPLACEMENT_CHARACTER);
        }
        text
    }

    /// Removes a call that only repeats another. If its result was repeated too, the next round removes that. In Claude Code's
    /// tree, only an entry with the same `uuid` is a copy, and that is not read.
    fn remove_copy(&mut self, call: &LoggedCall) -> Option<()> {
        let json = call.place.json().filter(|json| !tree::is_entry(message_of(*json)))?;
        let offset = self.remove(json)?;
        self.changes.push((offset, format!("removed this exact copy of the call of {}", title(call))));
        Some(())
    }

    fn rename(&mut self, call: &LoggedCall, longest: usize, used: &mut Set<Term>) -> Option<()> {
        let (json, old) = (call.place.json()?, call.id.as_ref()?);
        let mut members = vec![id_member(json, old)?];
        members.extend(copies_of_id(json, old));
        let results = call.results.iter().chain(&call.early_result).chain(&call.abandoned_result);
        let has_result = results.clone().next().is_some();
        members.extend(results.filter_map(|result| id_member(result.json()?, old)));
        let new = Quoted(&new_id(old, longest, used)).to_string();
        for member in members {
            self.edits.replace(self.offsets.range(member)?, new.clone());
        }
        let results = if has_result { ", and its result," } else { "" };
        let change = format!("gave the call of {}{results} the id {new}", title(call));
        self.changes.push((self.offsets.range(json)?.start, change));
        Some(())
    }

    /// Puts the results of calls of one turn where their provider wants them.
    fn add_results(&mut self, answers: &[NeededResult<'_>], history: &History) -> Option<()> {
        let (answers, of_provider): (Vec<_>, Vec<_>) = answers.iter().partition(|answer| answer.call.shape().is_some());
        for answer in of_provider {
            self.move_behind_call(answer);
        }
        let first = answers.first()?;
        let (call, shape) = (first.call.place.json()?, first.call.shape()?);
        if tree::is_entry(message_of(call)) {
            for answer in answers {
                self.add_entry(answer, shape);
            }
            return Some(());
        }
        let turn = history.turn_of(first.call)?;
        let block_at = |place: &'_ Option<Place>| {
            let block = item_of(place.as_ref()?.json()?);
            let is_block = shape.has_result_blocks() && !is_same(block, message_of(block));
            is_block.then(|| block.to_data())
        };
        let message_at = |place: &Place| self.offsets.range(message_of(place.json()?));
        let after_result = || Some((Beside::After, self.offsets.range(block_at(&turn.last_result)?.json())?));
        // Gemini wants its results in a message that has nothing else.
        let in_next_message = || {
            let block =
                block_at(&turn.interruption).filter(|_| shape != Shape::Gemini && turn.last_result.is_none())?;
            let is_users = message_of(block.json()).get_str("role")? == "user";
            let first_block = block.json().parent()?.items().next().filter(|_| is_users)?;
            Some((Beside::Before, self.offsets.range(first_block)?))
        };
        let among_blocks = after_result().or_else(in_next_message);
        // In a stream the model's message has been passed on already, so the results go beside the present one.
        let among_messages = match message_at(turn.last_result.as_ref().unwrap_or(&turn.last_of_model)) {
            Some(message) => (Beside::After, message),
            None => (if first.before.is_some() { Beside::Before } else { Beside::After }, self.part.clone()),
        };

        let mut results: Vec<String> = answers.iter().filter_map(|answer| self.take_result(answer, shape)).collect();
        if among_blocks.is_none() && shape.has_result_blocks() && !results.is_empty() {
            results = vec![shape.message_with(&results, call)];
        }
        let (side, neighbour) = among_blocks.unwrap_or(among_messages);
        for result in results {
            self.edits.insert(side, &neighbour, result);
        }
        Some(())
    }

    /// The result of a provider's own tool stands beside its call, in the model's message.
    fn move_behind_call(&mut self, answer: &NeededResult<'_>) -> Option<()> {
        let call = item_of(answer.call.place.json()?);
        let result = whole(answer.result?).filter(|result| is_same(message_of(result.json()), message_of(call)))?;
        let call = self.offsets.range(call)?;
        let text = self.take_real_result(result.json(), answer.call)?;
        self.edits.insert(Beside::After, &call, text);
        Some(())
    }

    /// Removes a result from where it stands, and returns its text.
    fn take_real_result(&mut self, result: Json<'_>, call: &LoggedCall) -> Option<String> {
        let Some(range) = self.offsets.range(item_of(result)) else {
            // In a stream it may stand on a line that has been passed on already.
            return Some(item_of(result).raw().to_owned());
        };
        let text = self.copy(&range);
        let offset = self.remove(result)?;
        self.changes.push((offset, format!("moved the result of {} to follow its call", title(call))));
        Some(text)
    }

    /// The text of the result for a call. A real one is removed from where it stands.
    fn take_result(&mut self, answer: &NeededResult<'_>, shape: Shape) -> Option<String> {
        let call = answer.call.place.json()?;
        let offset = self.offsets.range(call).map_or(self.part.start, |call| call.start);
        if let Some(result) = answer.result {
            let result = whole(result).filter(|result| !answers_several(result.json()))?;
            return self.take_real_result(result.json(), answer.call);
        }
        if let Some(result) = &answer.call.abandoned_result {
            let text = self.copy(&self.offsets.range(item_of(result.json()?))?);
            self.changes.push((offset, format!("copied the result of {} from a dead branch", title(answer.call))));
            return Some(text);
        }
        let text = shape.unknown_result(call, &answer.call.tool)?;
        let change =
            format!("added an error result for {}, which says that its outcome is unknown", title(answer.call));
        self.changes.push((offset, change));
        Some(text)
    }

    /// Adds a result to Claude Code's tree. An entry that holds nothing but the result is moved whole.
    fn add_entry(&mut self, answer: &NeededResult<'_>, shape: Shape) -> Option<()> {
        let before = match answer.before {
            Some(act) => Some(self.offsets.range(message_of(act.json()?))?.start),
            None => None,
        };
        let block = self.take_result(answer, shape)?;
        let result = answer.result.and_then(whole).filter(|_| before.is_some());
        let list = result.as_ref().and_then(|result| result.json().parent()).filter(|list| list.items().count() == 1);
        let entry = match list.and_then(|list| Some((list, self.offsets.range(message_of(list))?))) {
            Some((list, entry)) => {
                self.shortened.remove(&self.offsets.range(list)?.start);
                self.remove(list);
                NewEntry::Moved(self.copy(&entry))
            }
            None => NewEntry::WithBlock(block),
        };
        match before {
            Some(offset) => self.tree.inserted.entry(offset).or_default().push(entry),
            None => self.tree.append(message_of(answer.call.place.json()?), entry),
        }
        Some(())
    }

    pub fn finish(mut self, redirects: &mut Redirects) -> (String, OffsetMap, Vec<Change>) {
        self.remove_emptied();
        for start in self.halves {
            self.edits.replace(start..start + REPLACEMENT_CHARACTER.len(), REPLACEMENT_CHARACTER.to_owned());
        }
        self.changes.extend(self.tree.apply(self.text, redirects, &mut self.edits));
        let (text, origins) = self.edits.apply(self.text);
        (text, origins, self.changes)
    }
}

/// The content of a result that quotes the user, as blocks of a message.
fn users_words(result: Json<'_>) -> Option<Vec<String>> {
    let block = item_of(result);
    let content = block.get("content").filter(|_| block.get_str("type").is_some_and(|kind| kind == "tool_result"))?;
    let text = content.as_str().or_else(|| content.items().next()?.get_str("text"))?;
    let is_quoting = QUOTING_RESULTS.iter().any(|(start, before)| text.starts_with(start) && text.contains(before));
    is_quoting.then(|| match content.kind() {
        Kind::String => vec![format!(r#"{{"type":"text","text":{}}}"#, content.raw())],
        _ => content.items().map(|block| block.raw().to_owned()).collect(),
    })
}

/// Such a message can be neither moved nor removed for the sake of one of its calls.
fn answers_several(result: Json<'_>) -> bool {
    result.get("tool_call_ids").is_some_and(|ids| ids.items().nth(1).is_some())
}
