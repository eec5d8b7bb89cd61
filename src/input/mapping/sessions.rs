//! Runs the mapping of an agent's or a framework's log, which takes one whole session at a time.

use super::mapper::Mapper;
use super::value::{Object, Value};
use crate::collections::IndexMap;
use crate::input::json::{Shape, UnparsedLine};
use crate::input::reading::ReadOptions;
use crate::input::records::Records;
use crate::model::Layout;
use crate::source::json::Kind;
use crate::source::{Data, Json};

/// The members under which an object may have its list of entries.
const LISTS: [&str; 7] = ["messages", "Messages", "history", "chat_history", "events", "steps", "llm_context"];
/// The members with which a line may name its session.
const SESSION_KEYS: [&str; 4] = ["session_id", "sessionId", "conversation_id", "thread_id"];
/// How many entries of a list are looked at to recognise its format.
const FIRST_ENTRIES: usize = 8;

/// What a format's log is made of, with the test that recognises one such value.
#[derive(Clone, Copy)]
pub enum LogUnit {
    /// Each value holds whole sessions, and the mapping gets it as it is.
    Session(fn(Json<'_>) -> bool),
    /// Messages or events, in a list or one a line. The mapping gets those of a session as `{messages: [..]}`.
    Entry(fn(Json<'_>) -> bool),
}

impl LogUnit {
    pub fn recognises(self, value: Json<'_>) -> bool {
        match self {
            LogUnit::Session(is_session) => is_session(value),
            LogUnit::Entry(is_entry) => {
                is_entry(value) || entries(value).is_some_and(|list| list.items().take(FIRST_ENTRIES).any(is_entry))
            }
        }
    }
}

/// The list of entries that a value is, or has in it.
fn entries(value: Json<'_>) -> Option<Json<'_>> {
    if value.is(Kind::List) { Some(value) } else { LISTS.iter().find_map(|key| entries(value.get(key)?)) }
}

/// A session with the members that stand beside its list, such as its tools and its labels.
fn session(messages: Json<'_>, wrapper: Json<'_>) -> Value {
    let others = wrapper.members().filter(|(key, _)| !LISTS.contains(&&**key));
    let members = others.map(|(key, member)| (Value::from(&*key), member.into()));
    Object::of(members.chain([("messages".into(), messages.into())]), Some(wrapper.to_data())).into()
}

fn session_of_entries(entries: &[Data], members: &[(&str, Option<Json<'_>>)]) -> Value {
    let messages = entries.iter().map(|entry| Value::from(entry.json())).collect();
    let members = members.iter().filter_map(|(key, member)| Some((Value::from(*key), Value::from((*member)?))));
    Object::of(members.chain([("messages".into(), messages)]), None).into()
}

fn session_name(entry: Json<'_>) -> Option<Json<'_>> {
    SESSION_KEYS.iter().find_map(|key| entry.get(key)).filter(|_| entry.top_level_index().is_none())
}

pub struct SessionMapper {
    mapper: Mapper,
    unit: LogUnit,
    is_live: bool,
    /// The entries that wait for the end of their list or of the input, by the session that their lines name.
    held: IndexMap<Option<String>, Vec<Data>>,
    /// The session that was named last. A line that names none belongs to it.
    latest: Option<String>,
}

impl SessionMapper {
    pub fn new(mapper: Mapper, unit: LogUnit, reading: &ReadOptions) -> SessionMapper {
        SessionMapper { mapper, unit, is_live: reading.is_live, held: IndexMap::default(), latest: None }
    }

    fn hold(&mut self, entry: Json<'_>) {
        if let Some(name) = session_name(entry) {
            // Lines that came before the first name belong to its session.
            if let Some(earlier) = self.held.shift_remove(&None) {
                self.held.insert(Some(name.raw().to_owned()), earlier);
            }
            self.latest = Some(name.raw().to_owned());
        }
        self.held.entry(self.latest.clone()).or_default().push(entry.to_data());
    }

    fn release(&mut self, out: &mut Records) {
        for entries in std::mem::take(&mut self.held).into_values() {
            let Some(first) = entries.first() else { continue };
            let name = entries.iter().find_map(|entry| session_name(entry.json()));
            let texts: Vec<_> = entries.iter().map(|entry| entry.json().raw()).collect();
            let bytes = texts.iter().map(|text| text.len()).sum();
            let input = || session_of_entries(&entries, &[("session_id", name)]);
            self.mapper.map_session(input, first.json(), bytes, out);
            let text = if out.keeps_text() { format!("[{}]", texts.join(",")) } else { String::new() };
            out.end(Layout::Line, text.as_bytes());
        }
    }
}

impl Shape for SessionMapper {
    fn value(&mut self, value: Json<'_>, _: &str, out: &mut Records) {
        if value.get_str("dialint").as_deref() == Some("next") {
            return self.mapper.pass_on(value, out);
        }
        let bytes = value.raw().len();
        match (self.unit, entries(value)) {
            (LogUnit::Session(_), _) => self.mapper.map_session(|| value.into(), value, bytes, out),
            (LogUnit::Entry(_), Some(list)) => self.mapper.map_session(|| session(list, value), value, bytes, out),
            (LogUnit::Entry(_), None) if self.is_live && value.top_level_index().is_none() => {
                let members = [("session_id", session_name(value)), ("dialint", value.get("dialint"))];
                self.mapper.map_message(|| session_of_entries(&[value.to_data()], &members), value, out);
            }
            (LogUnit::Entry(_), None) => return self.hold(value),
        }
        out.end(Layout::Line, value.raw().as_bytes());
    }

    fn list_end(&mut self, out: &mut Records) {
        self.release(out);
    }

    fn stray(&mut self, line: UnparsedLine, out: &mut Records) {
        if !line.is_comment {
            // A check stops at this line, so what came before it is judged first.
            self.release(out);
            self.mapper.release_log(out);
            let help = "if the log is still being written, check it again later";
            out.refuse(if line.is_unfinished { line.error.with_help(help) } else { line.error });
        }
        out.end(Layout::Line, b"");
    }

    fn finish(&mut self, out: &mut Records) {
        self.release(out);
        self.mapper.finish(out);
    }
}
