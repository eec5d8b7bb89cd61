//! The session files of Claude Code, and the stream that it prints. Each line is an entry, and some hold a message.
//!
//! A file is a tree: each entry names its parent. What the model is sent next is the chain from the last leaf back to a
//! root. A rewind leaves a dead branch, a compaction starts a new root, and parallel results may hang beside the chain.

use std::borrow::Cow;

use super::dialect::LogDialect;
use super::members::{has_text, id_of, id_under, name_under, time_of, unquoted};
use super::writer::EventWriter;
use super::{chat, message, parts};
use crate::collections::{Map, Set};
use crate::logic::{Name, Term};
use crate::model::{Author, Layout, LogDetail, LogInfo, MessageRole, Status};
use crate::source::json::Kind;
use crate::source::{Data, Json};

/// How the notices start that Claude Code writes in the user's role.
const NOTICES: [&str; 4] = ["<task-notification>", "<local-command-stdout>", "<bash-stdout>", "<bash-stderr>"];
/// How the result of a call starts that was rejected or cancelled before it ran.
const NEVER_RAN: [&str; 6] = [
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission to use ",
    "Permission for this ",
    "<tool_use_error>Sibling tool call errored",
    "<tool_use_error>Cancelled: parallel tool call",
];
/// The model that is named on the messages that Claude Code writes in the model's role, such as an API's error.
const SYNTHETIC: &str = "<synthetic>";

pub fn is_entry(line: Json<'_>) -> bool {
    let has = |key| line.member(key).is_some();
    match &*line.get_str("type").unwrap_or_default() {
        "user" | "assistant" => line.get("message").is_some_and(chat::is_message),
        "summary" => has("leafUuid"),
        "file-history-snapshot" | "queue-operation" => true,
        "ai-title" | "custom-title" | "last-prompt" | "permission-mode" => has("sessionId"),
        "system" => has("uuid") && has("subtype"),
        _ => has("uuid") && has("isSidechain"),
    }
}

/// The members of an entry, found in one pass.
#[derive(Default)]
pub struct ClaudeEntry<'a> {
    uuid: Option<Cow<'a, str>>,
    /// Null at a root. The entries of a stream have none, and each follows the one before.
    parent: Option<Json<'a>>,
    is_side_chain: bool,
    /// The sub-agent, or in a stream the call that started it.
    agent: Option<Cow<'a, str>>,
    session_id: Option<Json<'a>>,
    pub message: Option<Json<'a>>,
    /// The role that its type gives, for a message that names none.
    role: Option<&'a str>,
    /// A message of a sub-agent, in a report of its progress. The main agent is never sent it.
    sub_agent_message: Option<Json<'a>>,
    /// What the user typed while the model was at work. No entry of the type `user` repeats it.
    queued_prompt: Option<Json<'a>>,
    is_notice: bool,
    is_compaction: bool,
    /// The list of the `uuid`s of the entries that it takes back.
    retracts: Option<Json<'a>>,
    time: Option<Json<'a>>,
    is_tried: bool,
}

impl<'a> ClaudeEntry<'a> {
    pub fn of(line: Json<'a>) -> ClaudeEntry<'a> {
        let mut entry = ClaudeEntry::default();
        let mut kind = None;
        let text = |member: Json<'a>| member.as_str().filter(|text| !text.is_empty());
        for (key, member) in line.members() {
            match &*key {
                "uuid" => entry.uuid = text(member),
                "parentUuid" => entry.parent = Some(member),
                "isSidechain" => entry.is_side_chain |= member.raw() == "true",
                "agentId" => entry.agent = text(member),
                "parent_tool_use_id" if text(member).is_some() => {
                    (entry.agent, entry.is_side_chain) = (text(member), true)
                }
                "sessionId" => entry.session_id = Some(member),
                "type" => kind = Some(unquoted(member)),
                "message" if member.is(Kind::Object) => entry.message = Some(member),
                "data" if has_text(member, "type", "agent_progress") => {
                    entry.sub_agent_message = member.get("message").and_then(|inner| inner.get("message"));
                }
                "role" if message::is_message(line) => entry.message = Some(line),
                "attachment"
                    if has_text(member, "type", "queued_command") && has_text(member, "commandMode", "prompt") =>
                {
                    entry.queued_prompt = member.get("prompt");
                }
                "isMeta" | "isSynthetic" | "isCompactSummary" => entry.is_notice |= member.raw() == "true",
                "subtype" => entry.is_compaction = unquoted(member) == "compact_boundary",
                "supersedes" | "retracted_message_uuids" if member.items().next().is_some() => {
                    entry.retracts = Some(member)
                }
                "timestamp" => entry.time = Some(member),
                "dialint" => entry.is_tried = unquoted(member) == "try",
                _ => {}
            }
        }
        // Other types of entry may hold a copy of a message, as it was sent.
        entry.role = kind.filter(|kind| matches!(*kind, "user" | "assistant"));
        let is_own = |message: &Json<'_>| {
            entry.role.is_some() || (matches!(kind, None | Some("system" | "message")) && message.get("role").is_some())
        };
        entry.message = entry.message.filter(is_own);
        entry
    }

    pub fn has_events(&self) -> bool {
        self.message.is_some() || self.queued_prompt.is_some() || self.sub_agent_message.is_some()
    }

    /// Titles, snapshots and the like have no place in the tree.
    pub fn is_in_tree(&self) -> bool {
        self.uuid.is_some() || self.has_events() || self.drops_calls()
    }

    /// Whether this entry abandons the calls that are still running.
    pub fn drops_calls(&self) -> bool {
        self.is_compaction || self.retracts.is_some()
    }

    /// The ids of its calls and of its results.
    fn call_ids(&self) -> (Vec<Term>, Vec<Term>) {
        let (mut calls, mut results) = (Vec::new(), Vec::new());
        for block in self.message.and_then(|message| message.get("content")).into_iter().flat_map(Json::items) {
            match block.get_str("type").as_deref() {
                Some("tool_use") => calls.extend(id_under(block, &["id"])),
                Some("tool_result") => results.extend(id_under(block, &["tool_use_id"])),
                _ => {}
            }
        }
        (calls, results)
    }

    fn model(&self) -> Option<Name> {
        name_under(self.message?, "model")
    }
}

/// What the tree needs to know of an entry.
#[derive(Default)]
struct EntryNode {
    /// The entry itself, until it is read. Most entries that hold no message are not kept.
    line: Option<Data>,
    thread: usize,
    parent: Option<usize>,
    /// The `uuid` of its parent, if that has not been seen.
    missing_parent: Option<Name>,
    is_message: bool,
    /// The id of the model's reply. A reply has one line for each of its blocks.
    reply: Option<Term>,
    calls: Vec<Term>,
    results: Vec<Term>,
    is_retracted: bool,
}

/// The main conversation, that of a sub-agent, or that of another file in the same input. Each is a session.
pub struct ClaudeThread {
    pub name: Option<Name>,
    pub info: LogInfo,
    is_side_chain: bool,
    nodes: Vec<usize>,
}

/// An entry that is ready to be read.
pub struct OrderedEntry {
    pub line: Data,
    pub thread: usize,
    pub is_abandoned: bool,
    pub has_lost_parent: bool,
}

#[derive(Default)]
pub struct EntryTree {
    nodes: Vec<EntryNode>,
    by_uuid: Map<Name, usize>,
    pub threads: Vec<ClaudeThread>,
    side_chains: Map<Name, usize>,
    /// The latest main thread, and the `sessionId` that it started with.
    main: Option<(usize, Option<Term>)>,
}

impl EntryTree {
    /// Whether the entry was seen before: a resumed session starts with a copy of its history.
    pub fn has(&self, entry: &ClaudeEntry<'_>) -> bool {
        entry.uuid.as_deref().is_some_and(|uuid| self.by_uuid.contains_key(uuid))
    }

    /// Adds an entry, and gives the index of its thread. If `is_held`, [`EntryTree::release`] gives the entry back, and then this
    /// also says whether it was kept for that.
    pub fn add(&mut self, line: Json<'_>, entry: &ClaudeEntry<'_>, is_held: bool) -> (usize, bool) {
        let parent_uuid = entry.parent.and_then(Json::as_str).filter(|uuid| !uuid.is_empty());
        let parent = parent_uuid.as_deref().and_then(|uuid| self.by_uuid.get(uuid).copied());
        let thread = self.thread_of(entry, parent);
        if entry.is_tried {
            return (thread, false);
        }
        let mut node = EntryNode { thread, parent, is_message: entry.message.is_some(), ..EntryNode::default() };
        if is_held {
            if entry.parent.is_none() {
                node.parent = self.threads[thread].nodes.last().copied();
            }
            node.missing_parent = parent_uuid.filter(|_| parent.is_none()).map(Name::from);
            node.line = (entry.has_events() || node.missing_parent.is_some()).then(|| line.to_data());
            node.reply = entry.message.and_then(|message| id_under(message, &["id"]));
            (node.calls, node.results) = entry.call_ids();
            for uuid in entry.retracts.into_iter().flat_map(Json::items).filter_map(Json::as_str) {
                if let Some(&retracted) = self.by_uuid.get(&*uuid) {
                    self.nodes[retracted].is_retracted = true;
                }
            }
            self.threads[thread].nodes.push(self.nodes.len());
        }
        if let Some(model) = entry.model().filter(|model| model != SYNTHETIC) {
            self.threads[thread].info.model = Some(model);
        }
        if let Some(uuid) = &entry.uuid {
            self.by_uuid.insert(Name::new(uuid), self.nodes.len());
        }
        let is_kept = node.line.is_some();
        self.nodes.push(node);
        (thread, is_kept)
    }

    fn thread_of(&mut self, entry: &ClaudeEntry<'_>, parent: Option<usize>) -> usize {
        let inherited = parent.map(|parent| self.nodes[parent].thread);
        let inherited = inherited.filter(|&thread| self.threads[thread].is_side_chain == entry.is_side_chain);
        let is_root = entry.parent.is_some_and(|parent| parent.is(Kind::Null));
        let next = self.threads.len();
        let name = if entry.is_side_chain {
            if let (None, Some(thread)) = (&entry.agent, inherited) {
                return thread;
            }
            let name = Name::new(entry.agent.as_deref().or(entry.uuid.as_deref()).unwrap_or("side"));
            let thread = *self.side_chains.entry(name.clone()).or_insert(next);
            if thread != next {
                return thread;
            }
            Some(name)
        } else {
            if let Some(thread) = inherited {
                return thread;
            }
            // A root with another `sessionId` starts another file, as after `cat *.jsonl`.
            let id = entry.session_id.and_then(id_of);
            if let Some((main, main_id)) = &self.main
                && (!is_root || entry.is_compaction || id.is_none() || main_id.is_none() || id == *main_id)
            {
                return *main;
            }
            self.main = Some((next, id));
            None
        };
        let info = LogInfo { starts_late: !is_root, ..LogDialect::ClaudeCode.log_info() };
        self.threads.push(ClaudeThread { name, info, is_side_chain: entry.is_side_chain, nodes: Vec::new() });
        next
    }

    /// Gives the held entries in the order of the file, except that a parent comes before its children.
    pub fn release(&mut self) -> Vec<OrderedEntry> {
        for node in &mut self.nodes {
            if let Some(&parent) = node.missing_parent.as_ref().and_then(|uuid| self.by_uuid.get(uuid)) {
                (node.parent, node.missing_parent) = (Some(parent), None);
            }
        }
        let mut is_sent = vec![false; self.nodes.len()];
        let lost: Set<usize> = self.threads.iter().filter_map(|thread| self.mark_sent(thread, &mut is_sent)).collect();
        let mut placed = Vec::new();
        let mut is_placed = vec![false; self.nodes.len()];
        let mut lineage = Vec::new();
        for index in 0..self.nodes.len() {
            let mut next = Some(index);
            while let Some(index) = next.filter(|&index| !is_placed[index]) {
                is_placed[index] = true;
                lineage.push(index);
                next = self.nodes[index].parent;
            }
            while let Some(index) = lineage.pop() {
                let EntryNode { line, thread, .. } = &mut self.nodes[index];
                if let Some(line) = line.take() {
                    let (is_abandoned, has_lost_parent) = (!is_sent[index], lost.contains(&index));
                    placed.push(OrderedEntry { line, thread: *thread, is_abandoned, has_lost_parent });
                }
            }
        }
        placed
    }

    /// Marks the entries of a thread that the model would be sent. Gives the root of their chain if its parent is lost.
    fn mark_sent(&self, thread: &ClaudeThread, is_sent: &mut [bool]) -> Option<usize> {
        let messages =
            || thread.nodes.iter().map(|&index| (index, &self.nodes[index])).filter(|(_, node)| node.is_message);
        let parents: Set<usize> = messages().filter_map(|(_, node)| node.parent).collect();
        let leaf = messages().rfind(|(index, _)| !parents.contains(index)).or_else(|| messages().next_back())?.0;
        let mut root = leaf;
        is_sent[leaf] = true;
        while let Some(parent) = self.nodes[root].parent.filter(|&parent| !is_sent[parent]) {
            is_sent[parent] = true;
            root = parent;
        }

        // The other lines of a reply, and the results of its parallel calls, may hang beside the chain.
        let replies: Set<&Term> =
            messages().filter(|(index, _)| is_sent[*index]).filter_map(|(_, node)| node.reply.as_ref()).collect();
        let mut calls: Map<&Term, &EntryNode> = Map::default();
        let mut calls_in_reply: Map<Option<&Term>, Vec<&Term>> = Map::default();
        // Calls less results, for each id. A model behind a gateway may give several calls the same one.
        let mut waiting: Map<&Term, isize> = Map::default();
        for (index, node) in messages() {
            is_sent[index] |= node.reply.as_ref().is_some_and(|reply| replies.contains(reply));
            if is_sent[index] {
                calls.extend(node.calls.iter().map(|id| (id, node)));
                calls_in_reply.entry(node.reply.as_ref()).or_default().extend(&node.calls);
                for (ids, change) in [(&node.calls, 1), (&node.results, -1)] {
                    for id in ids {
                        *waiting.entry(id).or_default() += change;
                    }
                }
            }
        }
        let parallel: Set<&Term> = calls_in_reply.into_values().filter(|ids| ids.len() > 1).flatten().collect();
        let has_lost_parent = self.nodes[root].missing_parent.is_some();
        // Only the results of the reply that was cut in two can have lost their calls with that parent.
        let mut sent = messages().filter(|(index, _)| is_sent[*index]).map(|(index, node)| (index, &node.reply));
        let cut_reply = sent.next().and_then(|(_, reply)| reply.as_ref());
        let next_reply = sent.find(|(_, reply)| reply.is_some() && reply.as_ref() != cut_reply).map(|(index, _)| index);
        for (index, node) in messages() {
            let is_awaited = |id| parallel.contains(id) && waiting[id] > 0;
            let follows_dead_call =
                node.parent.is_some_and(|call| !is_sent[call] && !self.nodes[call].calls.is_empty());
            if !is_sent[index] && !follows_dead_call && node.results.iter().any(is_awaited) {
                is_sent[index] = true;
                for id in &node.results {
                    *waiting.entry(id).or_default() -= 1;
                }
            }
            // A result goes where its call went: it was taken back, or was lost with the parent.
            let is_at_cut = has_lost_parent && next_reply.is_none_or(|next| index < next);
            let is_gone = |id| calls.get(id).map_or(is_at_cut, |call| call.is_retracted);
            if node.is_retracted || (!node.results.is_empty() && node.results.iter().all(is_gone)) {
                is_sent[index] = false;
            }
        }
        // A prompt that was queued after the last message will be sent too.
        for &index in thread.nodes.iter().filter(|&&index| index > leaf && !self.nodes[index].is_message) {
            is_sent[index] = true;
        }
        // A file that starts with such an entry was only cut from a longer one.
        (has_lost_parent && messages().any(|(index, _)| index < root)).then_some(root)
    }
}

pub fn read(line: Json<'_>, entry: &ClaudeEntry<'_>, has_lost_parent: bool, writer: &mut EventWriter<'_>) {
    writer.time = entry.time.and_then(time_of);
    writer.status_in_text = status_in_text;
    if has_lost_parent {
        let was_abandoned = std::mem::take(&mut writer.is_abandoned);
        writer.detail(line, LogDetail::LostParent);
        writer.is_abandoned = was_abandoned;
    }
    if let Some(message) = entry.sub_agent_message {
        return read_sub_agent(message, writer);
    }
    let content = entry.message.and_then(|message| message.get("content")).or(entry.queued_prompt);
    if entry.is_notice || content.is_some_and(|text| NOTICES.iter().any(|start| unquoted(text).starts_with(start))) {
        writer.user = Author::System;
    }
    if !writer.is_abandoned {
        let (calls, results) = entry.call_ids();
        // Claude Code sends the user's words after all the results, whether they were queued or ride on one of them.
        writer.queues_user_text = !results.is_empty() || entry.queued_prompt.is_some();
        let is_users_turn = entry.message.is_some_and(|message| has_text(message, "role", "user")) && !entry.is_notice;
        if is_users_turn && results.is_empty() {
            writer.session.running.clear();
            release_queue(writer);
        }
        writer.session.running.extend(calls);
        for id in &results {
            writer.session.running.remove(id);
        }
    }
    match (entry.message, content) {
        (Some(_), Some(content))
            if entry.model().is_some_and(|model| model == SYNTHETIC) && entry.call_ids().0.is_empty() =>
        {
            parts::read(content, Author::System, writer);
        }
        (Some(message), _) => {
            writer.message = id_under(message, &["id"]);
            chat::read(message, entry.role, writer);
        }
        (None, Some(prompt)) => {
            writer.role = MessageRole::User;
            parts::read(prompt, Author::User, writer);
        }
        (None, None) => {}
    }
    if writer.session.running.is_empty() {
        release_queue(writer);
    }
}

/// Reads a sub-agent's calls and results. They ran within this session, so its policies see them.
fn read_sub_agent(message: Json<'_>, writer: &mut EventWriter<'_>) {
    (writer.is_sub_agent, writer.is_abandoned) = (true, true);
    writer.message = id_under(message, &["id"]);
    let blocks = message.get("content").into_iter().flat_map(Json::items);
    for block in blocks.filter(|block| block.get_str("type").is_some_and(|kind| kind.contains("tool_"))) {
        parts::read_part(block, Author::System, writer);
    }
}

fn release_queue(writer: &mut EventWriter<'_>) {
    for statement in std::mem::take(&mut writer.session.queued) {
        writer.out.push(statement);
    }
}

/// Stops waiting for the calls that run. On a pipe they have been judged already, and can no longer be marked abandoned.
pub fn drop_calls(at: Json<'_>, writer: &mut EventWriter<'_>) {
    writer.role = MessageRole::Tool;
    let mut ids: Vec<Term> = writer.session.running.drain().collect();
    ids.sort_by_cached_key(Term::to_string);
    for id in ids {
        writer.outcome_unknown(at, Some(id));
    }
    release_queue(writer);
}

/// The input is over. The user's last words count even if the results that they were queued behind never came.
pub fn finish(writer: &mut EventWriter<'_>) {
    if let Some(place) = writer.session.queued.first().map(|statement| statement.place.clone())
        && let Some(at) = place.json()
    {
        drop_calls(at, writer);
        writer.out.end(Layout::Line, b"");
    }
}

fn status_in_text(content: Json<'_>) -> Option<Status> {
    NEVER_RAN.iter().any(|start| unquoted(content).starts_with(start)).then_some(Status::NeverRan)
}
