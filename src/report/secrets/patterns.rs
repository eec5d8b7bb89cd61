//! Finds secrets in text, by the key that they stand under or by their form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// A key names a secret if it ends in one of these, in any case and with any separators.
const SECRET_ENDINGS: [&str; 23] = [
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "accountkey",
    "authkey",
    "encryptionkey",
    "masterkey",
    "privatekey",
    "secretkey",
    "signingkey",
    "subscriptionkey",
    "authorization",
    "cookie",
    "credential",
    "cardnumber",
    "cardno",
    "ccnumber",
    "securitycode",
];
/// These count only as a whole last word, since other words end in the same letters.
const SECRET_WORDS: [&str; 8] = ["auth", "cvc", "cvv", "jwt", "otp", "pin", "pwd", "ssn"];
/// Last words that do not change what a key names, as in `password_confirmation`.
const NEUTRAL_WORDS: [&str; 6] = ["confirm", "confirmation", "hash", "header", "string", "value"];
/// Before `token`, these name a cursor or a piece of a model's text, and no credential.
const ORDINARY_TOKENS: [&str; 18] = [
    "bos",
    "cancellation",
    "continuation",
    "eos",
    "first",
    "idempotency",
    "input",
    "last",
    "max",
    "next",
    "output",
    "pad",
    "page",
    "pagination",
    "per",
    "progress",
    "stop",
    "sync",
];

/// A shorter text is first given a quick look, to see whether it could hold a secret at all.
const SHORT_TEXT_BYTES: usize = 128;
/// How far an object under a secret's key is searched.
const OBJECT_CHARS: usize = 4096;
/// Every key that names a secret has one of these in it.
const KEY_HINTS: [&str; 16] = [
    "pass",
    "secret",
    "token",
    "key",
    "auth",
    "cookie",
    "credential",
    "card",
    "cc",
    "code",
    "cv",
    "jwt",
    "otp",
    "pin",
    "pwd",
    "ssn",
];

/// For each letter, a bit for each letter that follows it at the start of a hint. Searching every text for each hint
/// in turn took a quarter of the time on runs with many findings.
const HINT_STARTS: [u32; 32] = {
    let mut starts = [0; 32];
    let mut index = 0;
    while index < KEY_HINTS.len() {
        let hint = KEY_HINTS[index].as_bytes();
        starts[hint[0] as usize % 32] |= 1 << (hint[1] % 32);
        index += 1;
    }
    starts
};

fn has_key_hint(text: &str) -> bool {
    let text = text.as_bytes();
    let may_start = |pair: &[u8]| {
        HINT_STARTS[usize::from(pair[0] % 32)] & (1 << (pair[1] % 32)) != 0 && pair.iter().all(u8::is_ascii_alphabetic)
    };
    text.windows(2).enumerate().filter(|(_, pair)| may_start(pair)).any(|(start, _)| {
        let is_there = |hint: &str| {
            text.get(start..start + hint.len()).is_some_and(|word| word.eq_ignore_ascii_case(hint.as_bytes()))
        };
        KEY_HINTS.iter().any(|hint| hint.as_bytes()[0] == text[start].to_ascii_lowercase() && is_there(hint))
    })
}

/// The lower-case words of a key in snake case, kebab case or camel case. Digits only separate them.
fn words_of(key: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in key.chars() {
        if previous.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether the value under this key is a secret.
pub fn is_secret_key(key: &str) -> bool {
    if !has_key_hint(key) {
        return false;
    }
    let mut words = words_of(key);
    while words.last().is_some_and(|last| NEUTRAL_WORDS.contains(&&**last)) {
        words.pop();
    }
    match &words[..] {
        [] => false,
        [.., before, last] if last == "tokens" => ["access", "api", "auth", "bearer", "refresh"].contains(&&**before),
        // A shell keeps its working folder in `PWD`, and `tokens` is a count.
        [.., last] if key == "PWD" || last.ends_with("tokens") => false,
        [.., before, last] if last == "token" => !ORDINARY_TOKENS.contains(&&**before),
        [.., last] => {
            let joined = words.concat();
            let singular = joined.strip_suffix('s').unwrap_or(&joined);
            SECRET_WORDS.contains(&&**last) || SECRET_ENDINGS.iter().any(|ending| singular.ends_with(ending))
        }
    }
}

/// Whether a key is spelt as the name of an HTTP header.
pub fn is_header(key: &str) -> bool {
    key.trim_start_matches('-').contains('-')
        || ["authorization", "cookie"].iter().any(|name| key.eq_ignore_ascii_case(name))
}

/// A word, and what may lead from a key to its value: `key": `, `key=`, `key(`, `key is `, `--key `, `<key>`,
/// `key", "value": ` or `key", `.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let key = format!(r"[\w-]*(?i:{})[\w-]*", KEY_HINTS.join("|"));
    let separator =
        r#"\\*["'],\s*(?:\\*["']?[Vv]alue\\*["']?:\s*)?|>|"\s*:\s*|(?:\\*["'])?[ \t]*(?:=>|:|=)[ \t]*|\(|["'`]? is | "#;
    Regex::new(&format!("(?-u)({key})({separator})")).expect("the pattern is valid")
});

/// Credentials that can be told by their form. In each, the secret is the only group.
static FORM: LazyLock<Regex> = LazyLock::new(|| {
    let after_boundary = [
        r"((?:sk|xai|glpat|xapp|xox[abeprs])-[\w-]{12,})",
        r"((?:[rs]k_(?:live|test)|gh[oprsu]|github_pat|whsec)_\w{12,})",
        r"((?:hf|npm|gsk)_[A-Za-z0-9]{30,})",
        r"((?:AKIA|ASIA)[A-Z0-9]{16})",
        r"((?:AIza|ya29\.|pypi-Ag|SG\.)[\w.-]{30,})",
        r"(eyJ[\w-]{8,}\.[\w-]+\.?[\w-]*)",
        r"[Bb]earer +([\w.~+/=-]{16,}|[\w.~+/=-]{4,}[0-9][\w.~+/=-]*)",
        r"hooks\.slack\.com/services/([\w/]+)",
        r"((?:4[0-9]{3}|5[1-5][0-9]{2}|6011)(?:[ -]?[0-9]{4}){3}|3[47][0-9]{2}[ -]?[0-9]{6}[ -]?[0-9]{5})\b",
    ];
    let anywhere = r#"://[^\s/:@"']*:([^\s/"']+)@|\b(?:mysql\w*(?: [^\s"'|;&]+)*? -p|sshpass -p ?)(?:\\*["'])?([^\s"'\\$][^\s"'\\]*)| (?:-u|--user)[ =](?:\\*["'])?[\w.@-]+:([0-9]*[^\s0-9"'\\$][^\s"'\\]*)|PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[nr])+([A-Za-z0-9+/=\s\\]{16,})"#;
    // In JSON, a word may follow an escaped line break.
    Regex::new(&format!(r"(?-u)(?:\b|\\[nrt])(?:{})|{anywhere}", after_boundary.join("|")))
        .expect("the pattern is valid")
});

/// Whether the digits pass Luhn's check, as those of a payment card do.
fn has_check_digit(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    let weighted =
        digits.enumerate().map(|(place, digit)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 });
    weighted.sum::<u32>().is_multiple_of(10)
}

/// The value in the quotes that open at `start`, if any do. In JSON inside a string, each quote has backslashes before it.
fn quoted_value(text: &str, start: usize) -> Option<Range<usize>> {
    let backslashes = text[start..].bytes().take_while(|&byte| byte == b'\\').count();
    let quote = text[start + backslashes..].chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let start = start + backslashes + 1;
    let mut before = 0;
    for (offset, c) in text[start..].char_indices() {
        if c == '\n' {
            return Some(start..start + offset);
        }
        if c == quote && before % (2 * backslashes + 2) == backslashes {
            return Some(start..start + offset - backslashes);
        }
        before = if c == '\\' { before + 1 } else { 0 };
    }
    Some(start..text.len())
}

/// The value without quotes at `start`, unless it is plainly a name, as in source code or in a policy.
fn bare_value(text: &str, start: usize) -> Option<Range<usize>> {
    let scheme = ["Bearer ", "Basic ", "Token "].into_iter().find(|scheme| text[start..].starts_with(scheme));
    let start = start + scheme.map_or(0, str::len);
    let rest = &text[start..];
    let length = rest.find(|c: char| c.is_whitespace() || "\"'`\\,;()[]{}<…".contains(c)).unwrap_or(rest.len());
    let (value, after) = rest.split_at(length);
    let is_word = value.bytes().all(|byte| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'.' | b'$'));
    let is_variable = value.starts_with(char::is_uppercase) && after.starts_with([',', ')', '}']);
    let is_keyword = ["true", "false", "null", "none", "str", "string"].contains(&&*value.to_ascii_lowercase());
    let is_name = is_word && (is_variable || is_keyword || is_secret_key(value) || after.starts_with('('));
    (value.len() >= 3 && !is_name).then_some(start..start + length)
}

/// The values in the object that opens at `start`. There are none if it is a schema, which has a `type` and no `value`.
fn values_in_object(text: &str, start: usize) -> Vec<Range<usize>> {
    let mut values = Vec::new();
    let mut keys = Vec::new();
    let mut depth = 0;
    let mut searched = start;
    for (offset, c) in text[start..].char_indices().take(OBJECT_CHARS) {
        let offset = start + offset;
        match c {
            _ if offset < searched => {}
            '{' => depth += 1,
            '}' if depth == 1 => break,
            '}' => depth -= 1,
            ':' => {
                let key = text[searched..offset].trim_end_matches(['"', '\'', '\\']);
                keys.extend(key.rsplit(|c: char| !c.is_alphanumeric()).next());
                let after = text.len() - text[offset + 1..].trim_start().len();
                if let Some(value) = quoted_value(text, after).or_else(|| bare_value(text, after)) {
                    searched = value.end;
                    values.push(value);
                }
            }
            _ => {}
        }
    }
    if keys.contains(&"type") && !keys.contains(&"value") { Vec::new() } else { values }
}

/// Adds the values that follow a key and its separator, which ends at `start`.
fn push_values(text: &str, key: &str, separator: &str, mut start: usize, spans: &mut Vec<Range<usize>>) {
    let is_prose = separator.ends_with(" is ");
    if (separator == " " && !key.starts_with("--")) || text[start..].starts_with("--") {
        return;
    }
    // A header and its value may be a list of two, but other words are listed too.
    if separator.trim_end().ends_with(',') && !is_header(key) {
        return;
    }
    if text[start..].starts_with('{') {
        return spans.extend(values_in_object(text, start));
    }
    // A header holds several cookies, with `;` between them.
    if key.to_ascii_lowercase().ends_with("cookie") && separator.contains(':') && quoted_value(text, start).is_none() {
        let length = text[start..].find(['"', '\'', '\\', '\n', '…']).unwrap_or(text.len() - start);
        if text[start..start + length].contains('=') {
            return spans.push(start..start + length);
        }
    }
    // A list holds several secrets, and a term such as `password(bob, hunter2)` may have its secret in any place.
    let is_list = separator == "(" || text[start..].starts_with('[');
    if let Some(items) = text[start..].strip_prefix('[') {
        start = text.len() - items.trim_start().len();
    }
    loop {
        let quoted = quoted_value(text, start);
        let is_likely = |bare: &Range<usize>| !is_prose || text[bare.clone()].contains(|c: char| c.is_ascii_digit());
        let Some(value) = quoted.or_else(|| bare_value(text, start).filter(is_likely)) else { return };
        let rest = text[value.end..].trim_start_matches(['\\', '"', '\'']);
        spans.push(value);
        let Some(next) = rest.strip_prefix(',').filter(|_| is_list) else { return };
        start = text.len() - next.trim_start().len();
    }
}

/// The byte ranges of the secrets in `text`, in no order. They may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    // Most labels and names are too plain to hold a secret. A run with no finding then never compiles the patterns.
    let is_short = text.len() < SHORT_TEXT_BYTES;
    let has_long_word = || text.split(' ').any(|word| word.len() >= 15);
    let has_many_digits = || text.bytes().filter(u8::is_ascii_digit).count() >= 15;
    let mut spans = Vec::new();
    if has_key_hint(text) {
        push_keyed(text, &mut spans);
    }
    if !is_short
        || has_long_word()
        || has_many_digits()
        || ["earer ", "://", " -u", " --user", " -p"].iter().any(|sign| text.contains(sign))
    {
        push_forms(text, &mut spans);
    }
    spans.retain(|span| !span.is_empty());
    spans
}

fn push_keyed(text: &str, spans: &mut Vec<Range<usize>>) {
    for found in KEY.captures_iter(text.as_bytes()) {
        let (Some(key), Some(separator)) = (found.get(1), found.get(2)) else { continue };
        let is_inside_value = spans.last().is_some_and(|last: &Range<usize>| key.start() < last.end);
        // After a backslash, the first letter belongs to an escape such as `\n`.
        let key = &text[key.start() + usize::from(text[..key.start()].ends_with('\\'))..key.end()];
        if !is_inside_value && is_secret_key(key) {
            push_values(text, key, &text[separator.range()], separator.end(), spans);
        }
    }
}

fn push_forms(text: &str, spans: &mut Vec<Range<usize>>) {
    for found in FORM.captures_iter(text.as_bytes()) {
        let Some(secret) = found.iter().skip(1).flatten().next() else { continue };
        let (before, value) = (&text[..secret.start()], &text[secret.range()]);
        let is_card = value.len() >= 15 && value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b' ' | b'-'));
        if !is_card || (has_check_digit(value) && !before.ends_with(['.', '-'])) {
            spans.push(secret.range());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        find(text).into_iter().map(|span| &text[span]).collect()
    }

    #[test]
    fn a_key_is_known_in_any_spelling() {
        let secret = "password PGPASSWORD newPassword2 password_confirmation token accessToken X-Api-Key api_keys APIKey \
                      aws_secret_access_key client_secret Authorization card_number cardNumber cvv Set-Cookie";
        for key in secret.split(' ') {
            assert!(is_secret_key(key), "{key}");
        }
        let ordinary = "max_tokens progressToken nextPageToken input_tokens token_count token_type time_to_first_token \
                        key public_key author spin PWD password_policy credit_card_7815826 value";
        for key in ordinary.split(' ') {
            assert!(!is_secret_key(key), "{key}");
        }
    }

    #[test]
    fn a_value_is_found_after_its_key() {
        for (text, secret) in [
            (r#"{"password": "a \"b\" c", "user": "ann"}"#, r#"a \"b\" c"#),
            (r#""{\"password\": \"a\\\"b\", \"user\": \"ann\"}""#, r#"a\\\"b"#),
            ("{'api_key': 'abc', 'n': 1}", "abc"),
            ("login({password: swordfish})", "swordfish"),
            ("inform(a, b, password(swordfish))", "swordfish"),
            (r"HOME=/root\nDB_PASSWORD=hunter2\nTERM=dumb", "hunter2"),
            ("curl -H 'Authorization: Basic YTpi' x", "YTpi"),
            ("mysql --password hunter2 db", "hunter2"),
            ("{credentials: {word: 'a}b'}, user: ann}", "a}b"),
            ("my password is hunter2", "hunter2"),
            ("{\"cvv\": 123}", "123"),
            (r#"{"name": "DB_PASSWORD", "value": "hunter2"}"#, "hunter2"),
            (r#"[["x-api-key", "hunter2"]]"#, "hunter2"),
            ("<password>hunter2</password>", "hunter2"),
            ("curl -u admin:hunter2 x", "hunter2"),
            ("curl -H 'Cookie: a=1; b=2' x", "a=1; b=2"),
            (r#"{"access_tokens": ["hunter2"]}"#, "hunter2"),
            ("mysql -uroot -phunter2 db", "hunter2"),
            ("sshpass -p hunter2 ssh", "hunter2"),
            ("{\"token\": \"cut sho", "cut sho"),
        ] {
            assert_eq!(found(text), [secret], "{text}");
        }
    }

    #[test]
    fn a_credential_is_found_by_its_form() {
        for (text, secret) in [
            (r"key:\nsk-ant-0123456789abcdef.", "sk-ant-0123456789abcdef"),
            ("postgres://ann:pa55@db/x", "pa55"),
            ("postgres://ann:p@55@db/x", "p@55"),
            ("pay with 4111 1111 1111 1111 please", "4111 1111 1111 1111"),
            ("eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln"),
            ("-----BEGIN PRIVATE KEY-----\nAAAABBBBCCCCDDDD\n-----END", "AAAABBBBCCCCDDDD\n"),
        ] {
            assert_eq!(found(text), [secret], "{text}");
        }
    }

    #[test]
    fn ordinary_text_has_no_secret() {
        for text in [
            r#"{"max_tokens": 777, "progressToken": "abc123", "has_password": true, "token": null, "secret": ""}"#,
            r#""password": {"type": "string"}"#,
            r#""required": ["password", "user"], docker run -u 1000:1000 x"#,
            "`password` is missing, and the token is not valid",
            "act call(_, login, {password: Given})",
            "connect(token=token, password=read_it())",
            "mysql -u root -p db; mkdir -p x",
            "task-0123456789abcdef, order 4111111111111112, 0.4111111111111111",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }
}
