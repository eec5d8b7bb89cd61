//! A short cut for the plainest JSON objects: strings with no escapes, numbers with no exponent, and lists of one string.
//!
//! For anything else it gives way to the real parser, with which a property test holds it to agree.

use std::ops::Range;

use smallvec::SmallVec;

/// The name, without its quotes, and the value of each member.
pub type Spans = SmallVec<[[Range<usize>; 2]; 8]>;

/// Where the string that starts here ends.
#[inline(always)]
fn string(text: &[u8], start: usize) -> Option<usize> {
    let inside = text.get(start..)?.strip_prefix(b"\"")?;
    let length = inside.iter().position(|&byte| byte == b'"' || byte == b'\\' || byte < b' ')?;
    (inside[length] == b'"').then_some(start + length + 2)
}

#[inline(always)]
fn number(text: &[u8], start: usize) -> Option<usize> {
    let digits = |from: usize| {
        Some(from + text[from..].iter().take_while(|byte| byte.is_ascii_digit()).count()).filter(|&end| end > from)
    };
    let whole = digits(start).filter(|&end| end == start + 1 || text[start] != b'0')?;
    if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { Some(whole) }
}

/// Just after a sign at `offset`, and the one space that may follow it.
#[inline(always)]
fn after(text: &[u8], offset: usize, sign: u8) -> Option<usize> {
    (*text.get(offset)? == sign).then(|| offset + 1 + usize::from(text.get(offset + 1) == Some(&b' ')))
}

#[inline]
pub fn members(text: &[u8], spans: &mut Spans) -> Option<()> {
    let mut offset = after(text, 0, b'{')?;
    loop {
        let name_end = string(text, offset)?;
        let start = after(text, name_end, b':')?;
        let end = match text.get(start)? {
            b'"' => string(text, start)?,
            b'[' => string(text, start + 1).filter(|&end| text.get(end) == Some(&b']'))? + 1,
            _ => number(text, start)?,
        };
        spans.push([offset + 1..name_end - 1, start..end]);
        if &text[end..] == b"}" {
            return Some(());
        }
        offset = after(text, end, b',')?;
    }
}

/// The string in a list of one plain name; any other value as it is.
#[inline]
pub fn sole_item(value: &str) -> &str {
    let is_sole = value.starts_with("[\"")
        && !value[2..].trim_start().starts_with('[')
        && string(value.as_bytes(), 1) == Some(value.len() - 1);
    if is_sole { &value[1..value.len() - 1] } else { value }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn what_the_short_cut_reads_is_what_the_parser_reads(text in r#"\{ ?"[ab\\]": ?("[é,\\"]{0,2}"|[01]{0,2}\.?[01e]?|\["a"(,"b")?\]?)(, ?"c":[01"]{1,2})?[},]\}?"#) {
            let mut spans = Spans::new();
            if members(text.as_bytes(), &mut spans).is_some() {
                let member = |[name, value]: [Range<usize>; 2]| (text[name].to_owned(), serde_json::from_str(&text[value]).unwrap());
                prop_assert_eq!(serde_json::from_str::<Value>(&text)?, Value::Object(spans.into_iter().map(member).collect()));
            }
        }
    }
}
