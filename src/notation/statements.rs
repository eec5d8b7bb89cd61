//! Parses one statement: an act, a given, or one of the few keywords.

use smallvec::{SmallVec, smallvec};

use super::formulas::Grammar;
use super::slips;
use super::statement::{Act, Agent, Body, Riders, Statement, distinct, folded};
use super::tokens::{Parsed, between, expected, fail, fail_with, joined_word, keyword, name, quotation, sign, space};
use crate::logic::{Formula, Name, Quantity, Term};

const ACT_HELP: &str = "an act is `type(speaker, addressee, content)`, as in `propose(s, b, price(40))`";
const MESSAGE_HELP: &str = "the mediator's form is `m(session, speaker, [addressee], type, content)`";

/// A content, its riders, and the text that they were read from.
pub struct Content<'a> {
    pub formula: Formula,
    pub riders: Option<Box<Riders>>,
    pub text: &'a str,
}

impl Grammar {
    /// A whole statement, and the part of it to underline.
    pub fn statement<'a>(&mut self, input: &'a str) -> Parsed<'a, (Statement, &'a str)> {
        let (mut start, mut session) = (input, None);
        let (mut rest, mut head) = joined_word(input);
        if is_keyword(head, "session", rest) {
            let (after, name) = name(rest, "the session's name")?;
            let Some(after) = sign(after, ":").filter(|after| !space(after).is_empty()) else {
                let after = sign(after, ":").unwrap_or(after);
                if !space(after).is_empty() {
                    return expected(after, "`:` or the end of the statement", "put a name with spaces in quotes");
                }
                return Ok((after, (Statement { session: None, body: Body::Block(name) }, input)));
            };
            (start, session) = (space(after), Some(name));
            (rest, head) = joined_word(start);
        }
        let (rest, (body, mark)) = if is_keyword(head, "given", "") {
            let (after, givens) = self.givens(rest)?;
            (after, (Body::Givens(givens), space(between(rest, after))))
        } else if is_keyword(head, "game", rest) {
            let (after, game) = name(rest, "a game's name")?;
            (after, (Body::Game(game), space(between(rest, after))))
        } else if is_keyword(head, "end", rest) {
            (rest, (Body::End, head))
        } else if let Some(inside) = sign(rest, "(").filter(|_| !head.is_empty()) {
            self.act(start, head, head.eq_ignore_ascii_case("m"), inside)?
        } else if let Some(Ok((after, kind))) = quotation(start)
            && let Some(inside) = after.strip_prefix('(')
        {
            self.act(start, &kind, false, inside)?
        } else {
            return slips::not_a_statement(start, head, rest);
        };
        match space(rest) {
            "" => Ok((rest, (Statement { session, body }, mark))),
            extra => slips::after_statement(extra),
        }
    }

    #[inline]
    fn act<'a>(&mut self, start: &'a str, head: &str, mediated: bool, inside: &'a str) -> Parsed<'a, (Body, &'a str)> {
        let help = if mediated { MESSAGE_HELP } else { ACT_HELP };
        let comma = |input: &'a str, wanted| match sign(input, ",") {
            Some(rest) => Ok((rest, ())),
            None => expected(input, wanted, help),
        };
        let (mut rest, mut id) = (inside, None);
        if mediated {
            let (after, session) = name(rest, "the session's name")?;
            (rest, id) = (comma(after, "`,` and then the speaker")?.0, Some(session));
        }
        let (rest, speaker) = agent(rest, "the speaker")?;
        let (rest, ()) = comma(rest, "`,` and then the addressee")?;
        let (mut rest, addressees) = addressees(rest)?;
        let mut kind = folded(head);
        if mediated {
            let (after, written) = name(comma(rest, "`,` and then the act type")?.0, "the act type")?;
            (rest, kind) = (after, folded(&written));
        }
        let mut act = Act { kind, speaker, addressees, content: None, riders: None, time: None };
        let mut mark = None;
        if let Some(after) = sign(rest, ",") {
            let (after, content) = self.act_content(after, &act.kind)?;
            (rest, act.content, act.riders, mark) = (after, Some(content.formula), content.riders, Some(content.text));
        }
        let Some(mut rest) = sign(rest, ")") else {
            return match mark {
                Some(content) => slips::after_content(content, rest),
                None => expected(rest, "`,` or `)`", help),
            };
        };
        if let Some(after) = sign(rest, "@") {
            let (after, time) = self.time(after)?;
            (rest, act.time) = (after, Some(time));
        }
        let body = match id {
            Some(id) => Body::Message(id, Box::new(act)),
            None => Body::Act(act),
        };
        Ok((rest, (body, mark.unwrap_or(between(start, rest)))))
    }

    /// The content of an act of this type.
    #[inline]
    pub fn act_content<'a>(&mut self, input: &'a str, kind: &str) -> Parsed<'a, Content<'a>> {
        self.asking = asks(kind);
        let input = space(input);
        let (mut rest, formula) = self.content(input)?;
        let mut riders: Option<Box<Riders>> = None;
        while !rest.starts_with(')') {
            let next = space(rest);
            let repeated;
            if let Some(after) = keyword(next, "because") {
                let (after, premises) = self.formula_with_commas(after)?;
                (rest, repeated) = (after, riders.get_or_insert_default().because.replace(premises).is_some());
            } else if let Some(after) = keyword(next, "when") {
                let (after, condition) = self.formula_with_commas(after)?;
                (rest, repeated) = (after, riders.get_or_insert_default().when.replace(condition).is_some());
            } else if let Some(after) = keyword(next, "by") {
                let (after, deadline) = self.time(after)?;
                (rest, repeated) = (after, riders.get_or_insert_default().by.replace(deadline).is_some());
            } else {
                break;
            }
            if repeated {
                let word = joined_word(next).1;
                return fail_with(word, format!("this content already has a `{word}`"), "say it once");
            }
        }
        Ok((rest, Content { formula, riders, text: between(input, rest) }))
    }

    pub fn time<'a>(&mut self, input: &'a str) -> Parsed<'a, Quantity> {
        let input = space(input);
        if let Some(quoted) = quotation(input) {
            let (rest, text) = quoted?;
            if let Ok(("", Term::Quantity(time))) = Grammar::default().term(&text) {
                return Ok((rest, time));
            }
        } else if input.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            && let (rest, Term::Quantity(time)) = self.term(input)?
        {
            return Ok((rest, time));
        }
        expected(input, "a time", "a time is a number, `9:34`, `2026-03-01` or `2026-03-01T09:34:00Z`")
    }
}

/// Whether an act of this type asks something, so that `x`, `y` and `z` are variables in it.
pub fn asks(kind: &str) -> bool {
    matches!(kind, "question" | "cfp")
}

/// A keyword before `(` is an act type: a game may have an act named `end`.
#[inline]
fn is_keyword(word: &str, keyword: &str, rest: &str) -> bool {
    word.eq_ignore_ascii_case(keyword) && !rest.starts_with('(')
}

#[inline]
pub fn agent<'a>(input: &'a str, wanted: &str) -> Parsed<'a, Agent> {
    let (rest, written): (_, Name) = name(input, wanted)?;
    if rest.starts_with('@') {
        let address = space(input).split([',', ')', ']', '}']).next().unwrap_or(input);
        return fail(address, slips::needs_quotes(address));
    }
    Ok((rest, Agent::from_normalized(written)))
}

#[inline]
pub fn addressees(input: &str) -> Parsed<'_, SmallVec<[Agent; 1]>> {
    let input = space(input);
    let closer = match input.as_bytes().first() {
        Some(b'[') => "]",
        Some(b'{') => "}",
        _ => return agent(input, "the addressee").map(|(rest, agent)| (rest, smallvec![agent])),
    };
    let (mut rest, mut agents) = (&input[1..], SmallVec::new());
    loop {
        let (after, next) = agent(rest, "an addressee")?;
        agents.push(next);
        match (sign(after, ","), sign(after, closer)) {
            (Some(after), _) => rest = after,
            (_, Some(after)) => return Ok((after, distinct(agents))),
            _ => return expected(after, &format!("`,` or `{closer}`"), "several addressees are written `[ann, bob]`"),
        }
    }
}
