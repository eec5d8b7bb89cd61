//! Keeps the tree of a Claude Code session whole when its entries are added, moved or removed.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use super::edits::{Beside, Change, Edits};
use super::shapes::copy_members;
use crate::collections::{Map, Set};
use crate::source::json::Scanner;
use crate::source::{Data, Json};

const PARENT: &str = "parentUuid";
/// The members that name another entry.
const LINKS: [&str; 3] = [PARENT, "logicalParentUuid", "leafUuid"];
/// A new entry takes these members from its neighbour.
const SHARED: [&str; 12] = [
    "isSidechain",
    "agentId",
    "parent_tool_use_id",
    "userType",
    "entrypoint",
    "cwd",
    "sessionId",
    "session_id",
    "version",
    "gitBranch",
    "slug",
    "timestamp",
];

pub fn is_entry(json: Json<'_>) -> bool {
    // Other lines hold copies of what was sent, also under `message`.
    matches!(json.get_str("type").as_deref(), Some("user" | "assistant")) && json.get("message").is_some()
}

/// Text that is the same for the entries of one conversation, and differs for those of a sub-agent.
fn thread_of(entry: Json<'_>) -> String {
    let is_side_chain = entry.get("isSidechain").and_then(Json::as_bool) == Some(true);
    let agent = entry.get("agentId").or_else(|| entry.get("parent_tool_use_id"));
    format!("{is_side_chain} {}", agent.map_or("", Json::raw))
}

pub enum NewEntry {
    /// The text of an entry that was removed elsewhere.
    Moved(String),
    /// A message of the user's that holds this result.
    WithBlock(String),
}

/// For each entry that is gone, the one that its children get as their parent. Both are `uuid`s as JSON text.
#[derive(Default)]
pub struct Redirects(Map<String, String>);

impl Redirects {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn resolve<'a>(&'a self, uuid: &'a str) -> &'a str {
        // The count ends a cycle of parents.
        let chain = std::iter::successors(Some(uuid), |uuid| self.0.get(*uuid).map(String::as_str));
        chain.take(self.0.len() + 1).last().unwrap_or(uuid)
    }
}

/// The changes to a tree. An entry is known by the offset at which it starts.
#[derive(Default)]
pub struct TreeEdits {
    pub removed: Set<usize>,
    pub reattached: Vec<usize>,
    /// What is to stand between an entry and its parent.
    pub inserted: BTreeMap<usize, Vec<NewEntry>>,
    /// What is to come at the end of a thread, by the thread and the reply that it answers.
    appended: BTreeMap<(String, Option<String>), Vec<NewEntry>>,
}

/// The id of the model's reply, which has one entry for each of its blocks.
fn reply_of(entry: Json<'_>) -> Option<&str> {
    entry.get("message")?.get("id").map(Json::raw)
}

struct TreeEntry {
    range: Range<usize>,
    data: Data,
}

impl TreeEntry {
    fn raw(&self, key: &str) -> Option<&str> {
        self.data.json().member(key).map(Json::raw)
    }

    fn reply(&self) -> Option<&str> {
        reply_of(self.data.json())
    }

    fn set(&self, key: &str, value: &str, edits: &mut Edits) {
        if let Some(old) = self.data.json().member(key).filter(|old| old.raw() != value) {
            edits.replace(self.range.start + old.span().start..self.range.start + old.span().end, value.to_owned());
        }
    }
}

struct Entries {
    all: Vec<TreeEntry>,
    by_uuid: Map<String, usize>,
}

impl Entries {
    /// The outermost objects of a text.
    fn read(text: &str) -> Entries {
        let mut entries = Entries { all: Vec::new(), by_uuid: Map::default() };
        let mut scanner = Scanner::default();
        let mut end = 0;
        while let Some(start) = text[end..].find('{').map(|distance| end + distance) {
            scanner.reset();
            let length = scanner.scan(&text.as_bytes()[start..], true).ok().flatten();
            end = start + length.or_else(|| text[start..].find('\n')).unwrap_or(text.len() - start);
            let Ok(data) = Data::parse(&text[start..end]) else { continue };
            let entry = TreeEntry { range: start..end, data };
            if let Some(uuid) = entry.raw("uuid") {
                entries.by_uuid.entry(uuid.to_owned()).or_insert(entries.all.len());
            }
            entries.all.push(entry);
        }
        entries
    }

    fn index_at(&self, offset: usize) -> Option<usize> {
        self.all.binary_search_by_key(&offset, |entry| entry.range.start).ok()
    }

    fn parent_of(&self, index: usize) -> Option<usize> {
        self.by_uuid.get(self.all[index].raw(PARENT)?).copied()
    }

    /// The first entry of the reply that this one belongs to. A result must not come between its reasoning and its text.
    fn start_of_reply(&self, mut index: usize) -> usize {
        let reply = self.all[index].reply();
        while let Some(previous) = self.parent_of(index).or(index.checked_sub(1)).filter(|&previous| previous < index)
            && reply.is_some()
            && self.all[previous].reply() == reply
        {
            index = previous;
        }
        index
    }

    /// Gives an entry the one before it as its parent, and then does the same for each ancestor whose parent is lost.
    fn reattach(&self, mut lost: usize, parents: &mut Map<usize, String>) -> Vec<Change> {
        let thread = thread_of(self.all[lost].data.json());
        let mut changes = Vec::new();
        let mut descendants = Set::from_iter([lost]);
        for index in (0..lost).rev() {
            let entry = &self.all[index];
            let can_be_parent = index < lost
                && entry.raw(PARENT).is_some()
                && entry.raw("type") != Some("\"progress\"")
                && thread_of(entry.data.json()) == thread;
            let Some(uuid) = entry.raw("uuid").filter(|uuid| can_be_parent && self.by_uuid[*uuid] == index) else {
                continue;
            };
            let mut root = Some(index).filter(|&index| descendants.insert(index));
            while let Some(parent) = root.and_then(|index| self.parent_of(index)) {
                root = descendants.insert(parent).then_some(parent);
            }
            // With no root, the entry descends from the lost one, although it was written before it.
            let Some(root) = root else { continue };
            parents.insert(lost, uuid.to_owned());
            changes.push((
                self.all[lost].range.start,
                format!("gave this entry, whose parent is lost, the parent {uuid}"),
            ));
            if matches!(self.all[root].raw(PARENT), None | Some("null")) {
                break;
            }
            lost = root;
        }
        changes
    }
}

impl TreeEdits {
    /// Adds the answer to the call in this entry at the end of its thread.
    pub fn append(&mut self, call: Json<'_>, answer: NewEntry) {
        self.appended.entry((thread_of(call), reply_of(call).map(str::to_owned))).or_default().push(answer);
    }

    pub fn apply(self, text: &str, redirects: &mut Redirects, edits: &mut Edits) -> Vec<Change> {
        let TreeEdits { removed, reattached, mut inserted, appended } = self;
        if removed.is_empty()
            && reattached.is_empty()
            && inserted.is_empty()
            && appended.is_empty()
            && redirects.is_empty()
        {
            return Vec::new();
        }
        let entries = Entries::read(text);
        let is_removed = |entry: &TreeEntry| removed.contains(&entry.range.start);
        for entry in entries.all.iter().filter(|entry| is_removed(entry)) {
            if let Some((uuid, parent)) = entry.raw("uuid").zip(entry.raw(PARENT)) {
                redirects.0.insert(uuid.to_owned(), redirects.resolve(parent).to_owned());
            }
        }

        let mut parents = Map::default();
        let mut changes = Vec::new();
        for index in reattached.into_iter().filter_map(|offset| entries.index_at(offset)) {
            changes.extend(entries.reattach(index, &mut parents));
        }
        // A parent may have been written after its child.
        let messages = || entries.all.iter().filter(|entry| is_entry(entry.data.json()) && !is_removed(entry));
        let with_children: Set<&str> = messages().filter_map(|entry| entry.raw(PARENT)).collect();
        let leaves = messages().filter(|entry| entry.raw("uuid").is_none_or(|uuid| !with_children.contains(uuid)));
        let last_messages: Map<_, _> = leaves.map(|entry| (thread_of(entry.data.json()), entry)).collect();
        for ((thread, reply), new) in appended {
            let Some(last) = last_messages.get(&thread) else { continue };
            // The next reply may have got no further than its reasoning.
            if last.raw("type") == Some("\"assistant\"") && last.reply() != reply.as_deref() {
                inserted.entry(last.range.start).or_default().extend(new);
                continue;
            }
            let uuid = last.raw("uuid").unwrap_or("null").to_owned();
            let leaf = add_chain(new, uuid.clone(), Beside::After, last, edits);
            redirects.0.insert(uuid, leaf);
        }
        for (offset, new) in inserted {
            let Some(index) = entries.index_at(offset).map(|index| entries.start_of_reply(index)) else { continue };
            let child = &entries.all[index];
            let own_parent = || redirects.resolve(child.raw(PARENT).unwrap_or("null")).to_owned();
            let parent =
                add_chain(new, parents.remove(&index).unwrap_or_else(own_parent), Beside::Before, child, edits);
            if let Some(uuid) = child.raw("uuid").filter(|_| is_removed(child)) {
                redirects.0.insert(uuid.to_owned(), parent.clone());
            }
            parents.insert(index, parent);
        }

        for (index, entry) in entries.all.iter().enumerate() {
            for key in LINKS {
                let chosen = parents.get(&index).filter(|_| key == PARENT).map(String::as_str);
                if let Some(uuid) =
                    chosen.or_else(|| Some(redirects.resolve(entry.raw(key).filter(|uuid| *uuid != "null")?)))
                {
                    entry.set(key, uuid, edits);
                }
            }
        }
        changes
    }
}

/// Inserts entries beside `neighbour`, each as the child of the one before. Returns the `uuid` of the last.
fn add_chain(
    entries: Vec<NewEntry>,
    mut parent: String,
    side: Beside,
    neighbour: &TreeEntry,
    edits: &mut Edits,
) -> String {
    for entry in entries {
        let mut text = match entry {
            NewEntry::Moved(text) => text,
            NewEntry::WithBlock(block) => {
                // The entries that Claude Code prints as a stream have no parents.
                let link = if neighbour.raw(PARENT).is_some() { r#""parentUuid":null,"# } else { "" };
                let shared = copy_members(neighbour.data.json(), &SHARED);
                let uuid = derived_uuid((&block, &parent, neighbour.raw("uuid"), neighbour.range.start));
                format!(
                    r#"{{{link}{shared}"type":"user","message":{{"role":"user","content":[{block}]}},"uuid":"{uuid}"}}"#
                )
            }
        };
        let Ok(data) = Data::parse(text.as_str()) else { continue };
        if let Some(old) = data.json().member(PARENT) {
            text.replace_range(old.span(), &parent);
        }
        if let Some(uuid) = data.json().get("uuid") {
            uuid.raw().clone_into(&mut parent);
        }
        edits.insert(side, &neighbour.range, text);
    }
    parent
}

/// It is made from a hash, so that `--diff` shows just what `--write` will write.
fn derived_uuid(seed: impl Hash) -> String {
    let [high, low] = [0, 1].map(|half: u8| {
        let mut hasher = DefaultHasher::new();
        (half, &seed).hash(&mut hasher);
        hasher.finish()
    });
    let hex = format!("{high:016x}{low:016x}");
    format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
}
