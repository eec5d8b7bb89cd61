//! A short cut for the plainest acts, which are nearly all of any large log: `session n1: type(a, b, f(x, 1.5))`.
//!
//! It reads a statement in one pass and never reports an error. For anything else it gives way to the full parser, with
//! which a property test holds it to agree.

use std::ops::Range;

use smallvec::SmallVec;

use super::formulas::is_asked;
use super::quantities::short_decimal;
use super::statement::{Act, Agent, Body, Statement};
use super::statements::asks;
use crate::logic::{Formula, Name, Term, Variable};

/// It looks no further than this, which also bounds the nesting.
const LONGEST: usize = 128;

pub struct Plain {
    pub statement: Statement,
    pub length: usize,
    pub mark: Range<usize>,
    /// Whether a `;` or a `.` follows.
    pub terminator: bool,
}

const IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.text.as_bytes().get(self.offset).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        self.offset += usize::from(found);
        found
    }

    /// A sign, and the one space that may follow it.
    #[inline(always)]
    fn separator(&mut self, sign: u8) -> Option<()> {
        self.eat(sign).then(|| _ = self.eat(b' '))
    }

    #[inline(always)]
    fn word(&mut self) -> Option<&'a str> {
        let (bytes, start) = (self.text.as_bytes(), self.offset);
        let mut end = start;
        while end < bytes.len() && IN_WORD[usize::from(bytes[end])] {
            end += 1;
        }
        self.offset = end;
        (end > start).then(|| &self.text[start..end])
    }

    /// A number, a constant or a variable; or else the name of a compound, with its bracket passed.
    #[inline(always)]
    fn leaf(&mut self, asking: bool) -> Option<Result<Term, &'a str>> {
        let first = self.peek();
        if first.is_ascii_digit() {
            let (rest, value) = short_decimal(self.text.get(self.offset..)?)?;
            self.offset = self.text.len() - rest.len();
            return Some(Ok(Term::number(value)));
        }
        let word = self.word()?;
        Some(match self.eat(b'(') {
            true => Err(word),
            false if first.is_ascii_lowercase() && !(asking && is_asked(word)) => Ok(Term::Constant(Name::new(word))),
            false => Ok(Term::Variable(Variable::named(word))),
        })
    }

    fn arguments(&mut self, asking: bool) -> Option<Box<[Term]>> {
        let first = self.term(asking)?;
        if self.eat(b')') {
            return Some(Box::new([first]));
        }
        let mut terms = Vec::with_capacity(2);
        terms.push(first);
        while !self.eat(b')') {
            self.separator(b',')?;
            terms.push(self.term(asking)?);
        }
        Some(terms.into_boxed_slice())
    }

    #[inline(always)]
    fn term(&mut self, asking: bool) -> Option<Term> {
        match self.leaf(asking)? {
            Ok(term) => Some(term),
            Err(name) => Some(Term::Compound(Name::new(name), self.arguments(asking)?)),
        }
    }

    /// A content that starts with one of the words of logic is left to the full parser.
    #[inline(always)]
    fn content(&mut self, asking: bool) -> Option<Term> {
        let start = Cursor { ..*self }.word()?;
        let is_logical =
            || ["not", "true", "false", "forall", "exists"].iter().any(|keyword| keyword.eq_ignore_ascii_case(start));
        if is_asked(start) || (matches!(self.peek() | 0x20, b'n' | b't' | b'f' | b'e') && is_logical()) {
            None
        } else {
            self.term(asking)
        }
    }
}

/// The act at the front of `bytes`, if it is plain and has arrived whole.
#[inline(always)]
pub fn act(bytes: &[u8]) -> Option<Plain> {
    let bytes = &bytes[..bytes.len().min(LONGEST)];
    let line = &bytes[..memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1)];
    let mut cursor = Cursor { text: str::from_utf8(line).ok()?, offset: 0 };
    let (mut session, mut start, mut kind) = (None, 0, cursor.word()?);
    if kind == "session" && cursor.eat(b' ') {
        session = Some(Name::new(cursor.word()?));
        cursor.separator(b':')?;
        (start, kind) = (cursor.offset, cursor.word()?);
    }
    if matches!(kind, "m" | "given")
        || !kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
        || !cursor.eat(b'(')
    {
        return None;
    }
    let speaker = cursor.word()?;
    cursor.separator(b',')?;
    let (addressee, has_content) = (cursor.word()?, cursor.separator(b',').is_some());
    let content_start = cursor.offset;
    let content = if has_content { Some(Formula::Atom(cursor.content(asks(kind))?)) } else { None };
    let length = cursor.eat(b')').then_some(cursor.offset)?;
    let terminator = match line[length..] {
        [b';', ..] | [b'.', b'\n' | b'\r' | b' ', ..] => true,
        [b'\n' | b'\r', ..] => false,
        _ => return None,
    };
    let (speaker, addressee) =
        (Agent::from_normalized(Name::new(speaker)), Agent::from_normalized(Name::new(addressee)));
    let act = Act {
        kind: Name::new(kind),
        speaker,
        addressees: SmallVec::from_buf([addressee]),
        content,
        riders: None,
        time: None,
    };
    let mark = if has_content { content_start..length - 1 } else { start..length };
    Some(Plain { statement: Statement { session, body: Body::Act(act) }, length, mark, terminator })
}

/// The content that is the whole of `text`, if it is plain.
#[inline]
pub fn content(text: &str, kind: &str) -> Option<Formula> {
    let mut cursor = Cursor { text: Some(text).filter(|text| text.len() <= LONGEST)?, offset: 0 };
    cursor.content(asks(kind)).filter(|_| cursor.offset == text.len()).map(Formula::Atom)
}
