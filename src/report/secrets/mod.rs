//! Masks passwords, keys and tokens. Every report gets its masking from here.
//!
//! A secret is found by its key or by its form. A message may quote one without its key, so the secrets around a
//! finding's places are collected first, and then masked wherever they occur.

mod events;
mod patterns;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

pub use events::{mask_error, mask_event, mask_outlook, mask_text, mask_verdict};
use patterns::{is_header, is_secret_key};

use crate::collections::IndexSet;
use crate::model::Act;
use crate::source::json::{Kind, Quoted, decoded};
use crate::source::{Data, Json, Place};

/// What stands in place of a secret.
const MASK: &str = "***";
/// In a list of settings or headers, the key of a `value` stands beside it under one of these.
const NAME_KEYS: [&str; 4] = ["name", "key", "Name", "Key"];
/// How much JSON around a place is searched. A finding must stay cheap, however large its document is.
const SEARCHED_BYTES: usize = 32 << 10;
/// A secret in free text has a key and a separator, as in `pin=123`, or else a longer form.
const SHORTEST_TEXT_WITH_SECRET: usize = 7;
/// How many secrets are remembered. Each text is searched for all of them.
const MOST_REMEMBERED: usize = 256;
/// For how many JSON values the secrets in them are kept.
const MOST_CACHED: usize = 8;
/// A secret that was cut short is recognised by this many of its bytes.
const FRAGMENT_BYTES: usize = 4;
/// A longer match is masked however it ends. That also keeps the search linear.
const LONG_FRAGMENT_BYTES: usize = 64;
/// A word of this length that follows a cut may be the end of a credential whose start cannot be seen.
const LONG_WORD_BYTES: usize = 24;

/// It is one switch for the whole process, so that no command can forget to mask.
static IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Turns all masking off, as `--show-secrets` asks.
pub fn show() {
    IS_SHOWN.store(true, Ordering::Relaxed);
}

fn is_shown() -> bool {
    IS_SHOWN.load(Ordering::Relaxed)
}

/// Masks the secrets that `text` itself shows to be secrets.
pub fn mask(text: &str) -> String {
    Secrets::default().mask(text)
}

/// Values that are known to be secret.
pub struct Secrets {
    values: IndexSet<String>,
    /// A shorter value is masked only beside its key, since it would match ordinary words.
    shortest: usize,
}

impl Default for Secrets {
    /// For all the text of a session.
    fn default() -> Secrets {
        Secrets { values: IndexSet::default(), shortest: 6 }
    }
}

/// Whether this is a secret's member, or lies inside one. The properties of a schema only describe secrets.
fn is_under_secret_key(json: Json<'_>) -> bool {
    let is_property = |json: Json<'_>| json.parent().and_then(Json::key).is_some_and(|key| key == "properties");
    let mut ancestors = std::iter::successors(Some(json), |part| part.parent().or_else(|| part.holder()));
    ancestors.any(|part| part.key().is_some_and(|key| is_secret_key(&key)) && !is_property(part))
}

/// The JSON that is searched for a marked part: up to the first object that is larger than its statement.
fn surroundings<'a>(marked: Json<'a>, place: &Place) -> Json<'a> {
    let ancestors = std::iter::successors(Some(marked), |part| part.parent().or_else(|| part.holder()));
    let mut outermost = marked;
    for part in ancestors.take_while(|part| part.raw().len() <= SEARCHED_BYTES) {
        outermost = part;
        if part.raw().len() > place.statement().len() && part.holder().is_none() && part.is(Kind::Object) {
            break;
        }
    }
    outermost
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '+' | '=')
}

impl Secrets {
    /// The secrets in and around the places of one finding or error.
    pub fn around<'a>(places: impl IntoIterator<Item = &'a Place>) -> Secrets {
        let mut secrets = Secrets { shortest: 2, ..Secrets::default() };
        if !is_shown() {
            for place in places.into_iter().take(MOST_REMEMBERED) {
                match place.json() {
                    Some(marked) => secrets.collect_around(surroundings(marked, place)),
                    None => secrets.collect_in_excerpt(place),
                }
            }
        }
        secrets
    }

    /// The places of a finding, and those of the next, mostly lie in the same few values. Searching those anew for each
    /// took a tenth of the time on tau-bench's runs under a policy.
    fn collect_around(&mut self, json: Json<'_>) {
        thread_local! {
            static SEARCHED: RefCell<VecDeque<(Data, Secrets)>> = RefCell::default();
        }
        SEARCHED.with_borrow_mut(|searched| {
            let is_it = |(data, _): &(Data, Secrets)| std::ptr::eq(data.json().raw(), json.raw());
            if !searched.iter().any(is_it) {
                let mut found = Secrets { shortest: self.shortest, ..Secrets::default() };
                found.collect_in_json(json, is_under_secret_key(json), &mut { SEARCHED_BYTES });
                searched.truncate(MOST_CACHED - 1);
                searched.push_front((json.to_data(), found));
            }
            for value in searched.iter().filter(|entry| is_it(entry)).flat_map(|(_, found)| &found.values) {
                self.insert(value.clone());
            }
        });
    }

    fn insert(&mut self, spelling: String) {
        if self.values.insert(spelling) && self.values.len() > MOST_REMEMBERED {
            self.values.shift_remove_index(0);
        }
    }

    fn collect_in_excerpt(&mut self, place: &Place) {
        let text = place.text();
        self.collect_in_text(&text);
        // A stray quote may put a whole table into one row, of which only a few lines are shown.
        for cell in place.cells_under(is_secret_key).into_iter().take(MOST_REMEMBERED / 4) {
            self.remember(cell.trim().trim_matches('"'));
        }
        // If only an excerpt of its JSON is left, the key may lie outside that.
        let keys = place.pointer().filter(|pointer| !pointer.contains("/properties/")).unwrap_or_default();
        if keys.split('/').any(is_secret_key) {
            self.remember(text.get(place.marked()).unwrap_or_default().trim_matches('"'));
        }
    }

    /// Collects the secrets in an act's content.
    pub fn collect_in_act(&mut self, act: &Act) {
        if is_shown() {
            return;
        }
        if let Some(data) = act.data() {
            self.collect_in_json(data, false, &mut { SEARCHED_BYTES });
        } else if let Some(content) = act.content_text() {
            self.collect_in_text(&content.to_string());
        }
    }

    /// `budget` is how many more bytes may be searched.
    fn collect_in_json(&mut self, json: Json<'_>, is_secret: bool, budget: &mut usize) {
        *budget = budget.saturating_sub(1);
        if json.is(Kind::List) || json.is(Kind::Object) {
            let is_schema = is_secret && json.get("type").is_some() && json.get("value").is_none();
            let first = json.items().next().filter(|_| json.items().nth(2).is_none()).and_then(Json::as_str);
            let header = first.filter(|name| is_header(name) && is_secret_key(name));
            let children =
                json.members().map(|(key, value)| (Some(key), value)).chain(json.items().map(|item| (None, item)));
            for (key, child) in children {
                if *budget == 0 {
                    return;
                }
                let is_named = match key.as_deref() {
                    Some("value" | "Value") => {
                        NAME_KEYS.iter().filter_map(|key| json.get_str(key)).any(|name| is_secret_key(&name))
                    }
                    Some(key) => is_secret_key(key),
                    None => header.as_ref().is_some_and(|header| child.as_str().as_ref() != Some(header)),
                };
                self.collect_in_json(child, is_named || (is_secret && !is_schema), budget);
            }
        } else if json.is(Kind::Number) && is_secret {
            self.remember(json.raw());
        } else if json.is(Kind::String) {
            let raw = &json.raw()[1..json.raw().len() - 1];
            let start = &raw[..raw.floor_char_boundary(SEARCHED_BYTES)];
            let may_be_json = start.starts_with(['{', '[']) && start.len() == raw.len();
            match may_be_json.then(|| json.parse_inside()).flatten() {
                Some(Ok(inside)) => return self.collect_in_json(inside.json(), is_secret, budget),
                _ if is_secret => self.remember(&decoded(start)),
                _ if start.len() < SHORTEST_TEXT_WITH_SECRET => {}
                _ => self.collect_in_text(&decoded(start)),
            }
            // One long text must not use up the budget of the members that follow it.
            *budget = budget.saturating_sub(start.len() / 8);
        }
    }

    fn collect_in_text(&mut self, text: &str) {
        for span in patterns::find(text) {
            self.remember(&text[span]);
        }
    }

    /// Remembers a value in each spelling that a report may give it.
    fn remember(&mut self, value: &str) {
        let value = value.trim();
        if value.len() < self.shortest || is_secret_key(value) && value.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return;
        }
        let escape = |text: &str| {
            let quoted = Quoted(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let in_json = escape(value);
        let in_notation = value.replace('\\', "\\\\").replace('\'', "\\'");
        let without_scheme = value.strip_prefix("Bearer ").unwrap_or(value).to_owned();
        for spelling in [escape(&in_json), in_json, in_notation, without_scheme, value.to_owned()] {
            self.insert(spelling);
        }
    }

    /// Adds where a remembered value stands in `text`, whole or with its end cut off.
    fn push_occurrences(value: &str, text: &str, spans: &mut Vec<Range<usize>>) {
        let mut searched = 0;
        for (start, _) in text.match_indices(&value[..value.ceil_char_boundary(FRAGMENT_BYTES)]) {
            if start < searched {
                continue;
            }
            let common = text[start..].bytes().zip(value.bytes()).take_while(|(one, other)| one == other).count();
            let end = text.floor_char_boundary(start + common);
            let is_cut = text[end..].starts_with('…')
                || common >= LONG_FRAGMENT_BYTES
                || (end == text.len() && common >= 2 * FRAGMENT_BYTES);
            // A short value such as a PIN must not match inside a longer word.
            let is_in_word =
                text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
            if is_cut || (common == value.len() && (common >= 2 * FRAGMENT_BYTES || !is_in_word)) {
                spans.push(start..end);
                searched = end;
            }
        }
    }

    /// Adds the ends of secrets whose start is cut off.
    fn push_endings(&self, text: &str, spans: &mut Vec<Range<usize>>) {
        for (cut, ellipsis) in text.match_indices('…') {
            let start = cut + ellipsis.len();
            let rest = &text[start..];
            let word = rest.split(|c| !is_word_character(c)).next().unwrap_or_default();
            if word.len() >= LONG_WORD_BYTES {
                spans.push(start..start + word.len());
            }
            let Some(fragment) =
                rest.get(..rest.ceil_char_boundary(FRAGMENT_BYTES)).filter(|it| it.len() >= FRAGMENT_BYTES)
            else {
                continue;
            };
            for value in &self.values {
                let mut endings = value.match_indices(fragment).map(|(offset, _)| &value[offset..]);
                if let Some(ending) = endings.find(|ending| rest.starts_with(ending)) {
                    spans.push(start..start + ending.len());
                }
            }
        }
    }

    /// The byte ranges of all secrets in `text`, in order and apart from each other.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        if is_shown() {
            return Vec::new();
        }
        let mut spans = patterns::find(text);
        for value in &self.values {
            Secrets::push_occurrences(value, text, &mut spans);
        }
        self.push_endings(text, &mut spans);
        spans.sort_by_key(|span| span.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for span in spans {
            match merged.last_mut() {
                Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        merged
    }

    fn replace(&self, text: &str, replacement: impl Fn(&str) -> String) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for span in self.find(text) {
            masked += &text[copied..span.start];
            masked += &replacement(&text[span.clone()]);
            copied = span.end;
        }
        masked + &text[copied..]
    }

    /// Replaces each secret in `text` by `***`.
    pub fn mask(&self, text: &str) -> String {
        self.replace(text, |_| MASK.to_owned())
    }

    /// Replaces each character of a secret by `*`, so that lines and columns stay as they are.
    pub fn mask_in_place(&self, text: &str) -> String {
        self.replace(text, |secret| secret.replace(|c| !matches!(c, '\n' | '\r'), "*"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets_of(json: &str) -> Secrets {
        Secrets::around([&Place::of(Data::parse(json).unwrap().json())])
    }

    #[test]
    fn a_value_is_masked_without_its_key_and_where_it_is_cut() {
        let secrets =
            secrets_of(r#"{"arguments": "{\"credentials\": {\"word\": \"correct \\\"horse\"}, \"pin\": 123}"}"#);
        for (text, masked) in [
            (r#"correct "horse is weak"#, "*** is weak"),
            (r#""correct \"horse" is weak"#, r#""***" is weak"#),
            ("it is correct…", "it is ***…"),
            (r#"…ct "horse, and so on"#, "…***, and so on"),
            ("123 is not 1234, and that is correct.", "*** is not 1234, and that is correct."),
        ] {
            assert_eq!(secrets.mask(text), masked);
        }
    }

    #[test]
    fn a_schema_holds_no_secret() {
        let secrets = secrets_of(r#"{"properties": {"password": {"type": "string", "minLength": 20}}}"#);
        assert_eq!(secrets.mask("a string of 20 characters"), "a string of 20 characters");
    }

    #[test]
    fn masking_in_place_keeps_each_column() {
        assert_eq!(Secrets::default().mask_in_place("{pin: \"größe\", n: 1}"), "{pin: \"*****\", n: 1}");
    }
}
