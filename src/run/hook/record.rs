//! The hook's own record of a session.
//!
//! A record is two files. `NAME.events` has one short line of JSON for each event. `NAME.contents` has the prompts,
//! arguments and results, which are large and seldom needed, so that each is read only when a rule can look at it.
//! A content is written before its line, and a line counts only once it ends. A kill therefore loses one event at most.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::collections::Set;
use crate::source::{Data, InputError};

/// A record is removed when its session has had no event for this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const EVENTS: &str = "events";
const CONTENTS: &str = "contents";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EventKind {
    Prompt,
    /// A prompt that the host or a parent agent wrote.
    Notice,
    Call,
    /// It is no part of the history, but it counts towards a ban.
    StoppedCall,
    Result,
    Error,
    /// The agent ended its turn. The content is its last message.
    Stop,
    /// The agent wanted to end its turn, and the hook did not let it.
    SentBack,
}

/// One event of a session.
#[derive(Serialize, Deserialize)]
pub struct RecordedEvent {
    pub kind: EventKind,
    /// In milliseconds since 1970.
    pub time: i64,
    /// The sub-agent, if it was one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub tool: String,
    /// For a call, what its result will be recognised by.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// For a result, the index of its call's entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<usize>,
    /// Where its content starts and ends in the file of contents.
    pub span: (u64, u64),
}

impl RecordedEvent {
    pub fn now(kind: EventKind, agent: Option<String>) -> RecordedEvent {
        let time = Timestamp::now().as_millisecond();
        RecordedEvent { kind, time, agent, tool: String::new(), key: None, call: None, span: (0, 0) }
    }
}

/// It is locked for as long as it is open, so the hooks of parallel calls take turns.
pub struct SessionRecord {
    pub entries: Vec<RecordedEvent>,
    path: PathBuf,
    events: File,
    /// The length of the complete lines in `events`.
    events_length: u64,
    contents: File,
}

fn records_folder() -> Result<PathBuf, InputError> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    match named.or_else(|| Some(env::home_dir()?.join(".local/state"))) {
        Some(state) => Ok(state.join("dialint/hook")),
        None => Err(InputError::new("there is no folder for the session's record").with_help("set `XDG_STATE_HOME`")),
    }
}

/// A short name for a text of any length.
pub fn digest(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A session's id names its files only if it is a plain word, so that it can never be a path.
fn file_stem(session: &str) -> String {
    let is_plain = session.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if is_plain && (1..=100).contains(&session.len()) { session.to_owned() } else { format!("_{}", digest(session)) }
}

fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn cannot_keep(path: &Path, failure: &io::Error) -> InputError {
    InputError::new(format!("the session's record cannot be kept in {}: {failure}", path.display()))
        .with_help("make that folder writable, or name another with `XDG_STATE_HOME`")
}

fn damaged(path: &Path, cause: impl fmt::Display) -> InputError {
    InputError::new(format!("the session's record is damaged: {cause}"))
        .with_help(format!("start a new session, or delete {} to forget this one's history", path.display()))
}

/// A record that cannot be removed does no harm, so failures are ignored.
fn remove_old_records(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = file.path();
        let age = file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        // Contents go with their events, which may be newer.
        let is_in_use = path.extension().is_some_and(|own| own == CONTENTS) && path.with_extension(EVENTS).exists();
        if age.is_some_and(|age| age > KEPT_FOR) && !is_in_use {
            let _ = fs::remove_file(path.with_extension(EVENTS));
            let _ = fs::remove_file(path.with_extension(CONTENTS));
        }
    }
}

impl SessionRecord {
    pub fn open(session: &str) -> Result<SessionRecord, InputError> {
        let folder = records_folder()?;
        let path = folder.join(file_stem(session)).with_extension(EVENTS);
        let mut text = Vec::new();
        let mut open = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let mut events = open_private(&path)?;
            events.lock()?;
            events.read_to_end(&mut text)?;
            Ok((events, open_private(&path.with_extension(CONTENTS))?))
        };
        let (events, contents) = open().map_err(|failure| cannot_keep(&folder, &failure))?;
        if text.is_empty() {
            remove_old_records(&folder);
        }
        text.truncate(memchr::memrchr(b'\n', &text).map_or(0, |end| end + 1));
        let text = str::from_utf8(&text).map_err(|cause| damaged(&path, cause))?;
        let entries: Result<Vec<RecordedEvent>, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
        let entries = entries.map_err(|cause| damaged(&path, cause))?;
        Ok(SessionRecord { entries, path, events, events_length: text.len() as u64, contents })
    }

    pub fn content(&self, entry: &RecordedEvent) -> Result<Option<Data>, InputError> {
        let (start, end) = entry.span;
        if start >= end {
            return Ok(None);
        }
        let read = || {
            let mut bytes = Vec::new();
            let length = usize::try_from(end - start).ok()?;
            bytes.try_reserve_exact(length).ok()?;
            bytes.resize(length, 0);
            self.contents.read_exact_at(&mut bytes, start).ok()?;
            Data::parse(String::from_utf8(bytes).ok()?).ok()
        };
        read().map(Some).ok_or_else(|| damaged(&self.path, "the content of an event is lost"))
    }

    /// Adds an entry, over whatever a killed hook has left half written.
    pub fn append(&mut self, mut entry: RecordedEvent, content: Option<&Data>) -> Result<(), InputError> {
        let content = content.map_or("", |content| content.json().raw());
        let start = self.entries.last().map_or(0, |last| last.span.1);
        entry.span = (start, start.saturating_add(content.len() as u64));
        let write = || {
            let line = serde_json::to_string(&entry)? + "\n";
            self.contents.write_all_at(content.as_bytes(), start)?;
            self.events.write_all_at(line.as_bytes(), self.events_length)?;
            Ok(line.len() as u64)
        };
        self.events_length += write().map_err(|failure| cannot_keep(&self.path, &failure))?;
        self.entries.push(entry);
        Ok(())
    }

    /// The index of the latest call of this tool and key that has no result yet.
    pub fn waiting_call(&self, tool: &str, key: &str) -> Option<usize> {
        let mut answered = Set::default();
        for (index, entry) in self.entries.iter().enumerate().rev() {
            answered.extend(entry.call);
            let is_it = entry.kind == EventKind::Call && entry.tool == tool && entry.key.as_deref() == Some(key);
            if is_it && !answered.contains(&index) {
                return Some(index);
            }
        }
        None
    }

    /// Whether the hook has already sent the agent back in this turn.
    pub fn was_sent_back(&self) -> bool {
        let mut kinds = self.entries.iter().map(|entry| entry.kind);
        kinds.rfind(|kind| matches!(kind, EventKind::Prompt | EventKind::Stop | EventKind::SentBack))
            == Some(EventKind::SentBack)
    }

    /// Whether the agent has tried to stop in this turn, and has never been sent back by this hook.
    pub fn has_let_turn_end(&self) -> bool {
        let turn = || self.entries.iter().rev().map(|entry| entry.kind).take_while(|kind| *kind != EventKind::Prompt);
        turn().any(|kind| kind == EventKind::Stop) && turn().all(|kind| kind != EventKind::SentBack)
    }
}
