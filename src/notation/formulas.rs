//! Parses terms and formulas, by precedence climbing.

use smallvec::SmallVec;

use super::quantities::quantity;
use super::slips;
use super::statement::normalized;
use super::tokens::{
    MAX_DEPTH, Parsed, between, expected, fail, fail_with, keyword, quotation, sign, space, token, word,
};
use crate::logic::{Formula, Kind, Name, Operator, Quantifier, Quantity, Relation, Term, Variable};
use crate::words::brief;

/// What a parser must remember while it reads one statement.
#[derive(Default)]
pub struct Grammar {
    /// A knowledge file, which is read as Prolog reads it.
    pub prolog: bool,
    /// In a question or a call, `x`, `y` and `z` are variables.
    pub asking: bool,
    pub currency: Option<char>,
    /// The words that quantifiers bind here, which are variables whatever their case.
    bound: Vec<Name>,
    depth: usize,
}

/// Binding strength, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Iff,
    Implies,
    Or,
    And,
    Not,
}

const FORMULA_HELP: &str =
    "a formula is an atom such as `gate(kl108, d7)`, a comparison, or those joined by `and`, `or`, `not` and `->`";

impl Grammar {
    pub fn new(prolog: bool) -> Grammar {
        Grammar { prolog, ..Grammar::default() }
    }

    fn descend<'a>(&mut self, input: &'a str) -> Parsed<'a, ()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { fail(token(space(input)), slips::too_deep()) } else { Ok((input, ())) }
    }

    fn nested<'a, T>(&mut self, input: &'a str, parse: impl FnOnce(&mut Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        self.descend(input)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// A formula in which a comma means `and`: a rule's body, or the inside of grouping brackets.
    pub fn body<'a>(&mut self, input: &'a str) -> Parsed<'a, Formula> {
        let (mut rest, mut formula) = self.connected(input, Strength::Iff, true)?;
        while let Some(after) = sign(rest, ";").filter(|_| self.prolog) {
            let (after, next) = self.formula_with_commas(after)?;
            (rest, formula) = (after, formula.or(next));
        }
        Ok((rest, formula))
    }

    /// A formula in a place where no comma could separate it from anything else.
    pub fn formula_with_commas<'a>(&mut self, input: &'a str) -> Parsed<'a, Formula> {
        self.operand(input, Strength::Iff, true)
    }

    /// A formula, or a lone term of any kind.
    #[inline]
    pub fn content<'a>(&mut self, input: &'a str) -> Parsed<'a, Formula> {
        self.connected(input, Strength::Iff, false)
    }

    pub fn formula<'a>(&mut self, input: &'a str) -> Parsed<'a, Formula> {
        self.operand(input, Strength::Iff, false)
    }

    fn operand<'a>(&mut self, input: &'a str, weakest: Strength, commas: bool) -> Parsed<'a, Formula> {
        let (rest, formula) = self.connected(input, weakest, commas)?;
        proposition(between(input, rest), &formula)?;
        Ok((rest, formula))
    }

    fn connected<'a>(&mut self, input: &'a str, weakest: Strength, commas: bool) -> Parsed<'a, Formula> {
        let (mut rest, mut left) = self.prefixed(space(input), commas)?;
        let comma = |rest| sign(rest, ",").filter(|_| commas).map(|after| (after, Strength::And));
        while let Some((after, strength)) =
            connective(rest).or_else(|| comma(rest)).filter(|(_, strength)| *strength >= weakest)
        {
            proposition(between(input, rest), &left)?;
            if self.prolog && commas && strength == Strength::Implies && sign(rest, "->").is_some() {
                return fail(&space(rest)[..2], slips::non_logical("`->` in a body is Prolog's if-then-else"));
            }
            let (after, right) = match strength {
                Strength::And => self.operand(after, Strength::Not, commas)?,
                Strength::Or => self.operand(after, Strength::And, commas)?,
                _ => self.nested(after, |grammar| grammar.operand(after, strength, commas))?,
            };
            rest = after;
            left = match strength {
                Strength::And => left.and(right),
                Strength::Or => left.or(right),
                Strength::Implies => left.implies(right),
                _ => Formula::Iff(Box::new([left, right])),
            };
        }
        Ok((rest, left))
    }

    fn prefixed<'a>(&mut self, input: &'a str, commas: bool) -> Parsed<'a, Formula> {
        // Most formulas start with a letter that no keyword does.
        if matches!(input.as_bytes().first(), Some(b'a'..=b'd' | b'g'..=b'm' | b'o'..=b's' | b'0'..=b'9')) {
            return self.comparison(input, None);
        }
        let starts = |word, signs: &[char]| keyword(input, word).or_else(|| input.strip_prefix(signs));
        if let Some(rest) = starts("not", &['~', '¬']) {
            if self.prolog && rest.starts_with('(') && keyword(input, "not").is_some() {
                return fail(token(input), slips::negation_as_failure("not(..)"));
            }
            let (rest, inner) = self.nested(input, |grammar| grammar.operand(rest, Strength::Not, commas))?;
            return Ok((rest, inner.negated()));
        }
        for (word, symbol, quantifier) in [("forall", '∀', Quantifier::ForAll), ("exists", '∃', Quantifier::Exists)]
        {
            if let Some(rest) = starts(word, &[symbol]).filter(|rest| !rest.starts_with('(')) {
                return self.nested(input, |grammar| grammar.quantified(rest, quantifier, commas));
            }
        }
        for (word, truth) in [("true", true), ("false", false)] {
            if let Some(rest) = keyword(input, word).filter(|rest| !rest.starts_with('(') && relation(rest).is_none()) {
                return Ok((rest, Formula::Truth(truth)));
            }
        }
        let Some(inside) = input.strip_prefix('(') else { return self.comparison(input, None) };
        let (rest, group) = self.nested(input, |grammar| grammar.body(inside))?;
        let Some(rest) = sign(rest, ")") else { return expected(rest, "`)` or a connective", FORMULA_HELP) };
        match group {
            Formula::Atom(term) => self.comparison(input, Some((rest, term))),
            formula => Ok((rest, formula)),
        }
    }

    fn quantified<'a>(&mut self, input: &'a str, quantifier: Quantifier, commas: bool) -> Parsed<'a, Formula> {
        let (mut rest, mut variables) = (input, Vec::new());
        let scope = loop {
            rest = space(rest);
            let unmarked = rest.strip_prefix('?');
            match word(unmarked.unwrap_or(rest)) {
                (after, name) if name.starts_with(|c: char| !c.is_ascii_digit()) && name != "_" => {
                    variables.push(Variable { name: normalized(name), marked: unmarked.is_some() });
                    rest = sign(after, ",").unwrap_or(after);
                }
                _ => match rest.strip_prefix(':').filter(|_| !variables.is_empty()) {
                    Some(scope) => break scope,
                    None => return expected(rest, "variables and then `:`", "write `forall X Y: route(X, Y)`"),
                },
            }
            if self.bound.len() + variables.len() > MAX_DEPTH {
                return fail(token(space(input)), slips::too_deep());
            }
        };
        let outer = self.bound.len();
        self.bound.extend(variables.iter().map(|variable| variable.name.clone()));
        let (rest, inner) = self.operand(scope, Strength::Iff, commas)?;
        self.bound.truncate(outer);
        Ok((rest, Formula::Quantified(quantifier, variables.into(), Box::new(inner))))
    }

    /// An atom or a comparison. `first` is its first operand, if that stood in brackets and is already read.
    #[inline]
    fn comparison<'a>(&mut self, input: &'a str, first: Option<(&'a str, Term)>) -> Parsed<'a, Formula> {
        let (rest, left) = self.sum(input, first)?;
        let Some((after, relation)) = relation(rest).or_else(|| self.prolog_is(rest)) else {
            return self.atom(input, rest, left);
        };
        let evaluates = self.prolog && ["is", "=:=", "=\\="].iter().any(|sign| space(rest).starts_with(sign));
        let (rest, right) = self.term(after)?;
        let function = || [&left, &right].into_iter().filter(|_| evaluates).find_map(slips::prolog_function);
        if let Some(error) = function().or_else(|| slips::name_against_number(relation, &left, &right)) {
            return fail(between(input, rest), error);
        }
        Ok((rest, Formula::Comparison(relation, Box::new([left, right]))))
    }

    fn prolog_is<'a>(&self, input: &'a str) -> Option<(&'a str, Relation)> {
        self.prolog.then(|| keyword(space(input), "is"))?.map(|rest| (rest, Relation::Equal))
    }

    #[inline]
    fn atom<'a>(&mut self, input: &'a str, rest: &'a str, term: Term) -> Parsed<'a, Formula> {
        if self.prolog
            && let Some(error) = slips::prolog_built_in(&term)
        {
            return fail(token(input), error);
        }
        // In `X mod 2 =:= 0` the fault is the operator, and not that `X` is no proposition.
        if term.as_call().is_none()
            && let Some((at, error)) = unless_closing(rest).and_then(slips::stray_sign)
        {
            return fail(at, error);
        }
        Ok((
            rest,
            Formula::Atom(match term {
                // A lone `x` is a proposition, even in a question; only arguments are asked for.
                Term::Variable(Variable { name, marked: false })
                    if self.asking && is_asked(&name) && !self.bound.contains(&name) =>
                {
                    Term::Constant(name)
                }
                term => term,
            }),
        ))
    }

    #[inline]
    pub fn term<'a>(&mut self, input: &'a str) -> Parsed<'a, Term> {
        self.sum(space(input), None)
    }

    #[inline]
    fn sum<'a>(&mut self, input: &'a str, first: Option<(&'a str, Term)>) -> Parsed<'a, Term> {
        let (rest, term) = match first {
            Some(first) => first,
            None => self.primary(input)?,
        };
        if operator(rest).is_none() {
            return Ok((rest, term));
        }
        let depth = self.depth;
        let sum = self.calculation(input, rest, term, false);
        self.depth = depth;
        sum
    }

    /// Continues a sum after its first operand. Each operator nests what came before one level deeper.
    fn calculation<'a>(
        &mut self,
        input: &'a str,
        mut rest: &'a str,
        mut left: Term,
        products_only: bool,
    ) -> Parsed<'a, Term> {
        let is_product = |operator| matches!(operator, Operator::Multiply | Operator::Divide);
        while let Some((after, operator)) = operator(rest).filter(|(_, next)| !products_only || is_product(*next)) {
            self.descend(rest)?;
            let after = space(after);
            let (mut end, mut right) = self.primary(after)?;
            if !is_product(operator) {
                (end, right) = self.calculation(after, end, right, true)?;
            }
            if let Some(error) = slips::bad_operands(input, between(input, end), operator, [&left, &right]) {
                return fail(between(input, end), error);
            }
            (rest, left) = (end, Term::Arithmetic(operator, Box::new([left, right])));
        }
        Ok((rest, left))
    }

    fn primary<'a>(&mut self, input: &'a str) -> Parsed<'a, Term> {
        match input.as_bytes().first() {
            Some(b'0'..=b'9') => return self.numeric(input),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'_') => {}
            _ if word(input).1.is_empty() => return self.signed_or_bracketed(input),
            _ => {}
        }
        let (rest, name) = word(input);
        let name = normalized(name);
        if let Some(inside) = sign(rest, "(").filter(|_| rest.starts_with('(') || !is_variable(&name)) {
            return self.compound(name, inside);
        }
        let variable = is_variable(&name) || (self.asking && is_asked(&name)) || self.bound.contains(&name);
        Ok((rest, if variable { Term::Variable(Variable::named(name)) } else { Term::Constant(name) }))
    }

    #[inline]
    fn numeric<'a>(&mut self, input: &'a str) -> Parsed<'a, Term> {
        let (rest, value) = quantity(input)?;
        if matches!(rest.as_bytes().first(), None | Some(b')' | b',')) {
            return Ok((rest, Term::Quantity(value)));
        }
        if let Some((at, error)) = slips::after_number(between(input, rest), rest, input) {
            return fail(at, error);
        }
        match word(rest) {
            (_, "") => Ok((rest, Term::Quantity(value))),
            (rest, _) => Ok((rest, Term::Constant(normalized(between(input, rest))))),
        }
    }

    fn signed_or_bracketed<'a>(&mut self, input: &'a str) -> Parsed<'a, Term> {
        if let Some(quoted) = quotation(input) {
            let (rest, name) = quoted?;
            return match rest.strip_prefix('(') {
                Some(inside) => self.compound(name, inside),
                None => Ok((rest, Term::Constant(name))),
            };
        }
        let mut characters = input.chars();
        let (first, rest) = (characters.next(), characters.as_str());
        match first {
            Some('?') if !word(rest).1.is_empty() => {
                let (rest, name) = word(rest);
                Ok((rest, Term::Variable(Variable { name: normalized(name), marked: true })))
            }
            Some('-' | '−') if !rest.starts_with('>') => {
                self.nested(input, |grammar| grammar.negative(input, space(rest)))
            }
            Some('+') if rest.starts_with(|c: char| c.is_ascii_digit()) => self.numeric(rest),
            Some(currency @ ('$' | '€' | '£')) if space(rest).starts_with(|c: char| c.is_ascii_digit() || c == '-') =>
            {
                if let Some(earlier) = self.currency.replace(currency).filter(|&earlier| earlier != currency) {
                    return fail(token(input), slips::mixed_currencies(earlier, currency));
                }
                self.nested(input, |grammar| grammar.primary(space(rest)))
            }
            Some('[') => self.arguments(rest, "]").map(|(rest, items)| (rest, Term::List(items))),
            Some('(') => {
                let (rest, term) = self.nested(input, |grammar| grammar.term(rest))?;
                sign(rest, ")").map_or_else(|| expected(rest, "`)`", slips::ARGUMENT_HELP), |rest| Ok((rest, term)))
            }
            _ => expected(input, "a name, a number or a formula", FORMULA_HELP),
        }
    }

    fn negative<'a>(&mut self, input: &'a str, operand: &'a str) -> Parsed<'a, Term> {
        match self.primary(operand)? {
            (rest, Term::Quantity(Quantity { kind: Kind::Number, value })) => {
                Ok((rest, Term::number(if value.is_zero() { value } else { -value })))
            }
            (rest, term) => {
                let (text, operands) = (between(input, rest), [Term::number(0), term]);
                match slips::bad_operands(input, text, Operator::Subtract, operands.each_ref()) {
                    Some(error) => fail(text, error),
                    None => Ok((rest, Term::Arithmetic(Operator::Subtract, Box::new(operands)))),
                }
            }
        }
    }

    #[inline]
    fn compound<'a>(&mut self, name: Name, inside: &'a str) -> Parsed<'a, Term> {
        let depth = self.depth;
        match self.arguments(inside, ")") {
            Ok((rest, arguments)) => Ok((rest, Term::apply(name, arguments))),
            // A price with separators is a fault of the act, for the game to explain, and no reason to stop reading.
            Err(failure) => match slips::separated_digits(inside).filter(|_| name.eq_ignore_ascii_case("price")) {
                Some((rest, digits)) => {
                    self.depth = depth;
                    Ok((rest, Term::apply(name, [Term::Constant(digits.into())])))
                }
                None => Err(failure),
            },
        }
    }

    fn arguments<'a>(&mut self, input: &'a str, closer: &str) -> Parsed<'a, Box<[Term]>> {
        if let Some(rest) = sign(input, closer) {
            return Ok((rest, Box::default()));
        }
        self.descend(input)?;
        let (mut rest, mut terms) = (input, SmallVec::<[Term; 3]>::new());
        loop {
            let (after, term) = self.term(rest)?;
            terms.push(term);
            if let Some(rest) = sign(after, closer) {
                self.depth -= 1;
                return Ok((rest, terms.into_boxed_slice()));
            }
            match sign(after, ",") {
                Some(next) => rest = next,
                None => return slips::after_argument(space(rest), after, closer),
            }
        }
    }
}

/// Refuses a number or a list where something true or false must stand.
fn proposition<'a>(text: &'a str, formula: &Formula) -> Parsed<'a, ()> {
    match formula {
        Formula::Atom(Term::Quantity(_) | Term::List(_) | Term::Arithmetic(..)) => {
            let text = space(text);
            fail_with(text, format!("`{}` is neither true nor false", brief(text)), FORMULA_HELP)
        }
        _ => Ok((text, ())),
    }
}

pub fn is_variable(word: &str) -> bool {
    word.starts_with(|c: char| c == '_' || c.is_uppercase())
}

pub fn is_asked(word: &str) -> bool {
    matches!(word, "x" | "y" | "z")
}

/// `input` from its next token on, unless that only closes or separates. This is the usual case, and ends every search.
#[inline]
fn unless_closing(input: &str) -> Option<&str> {
    if matches!(input.as_bytes().first(), None | Some(b')' | b',')) { None } else { Some(space(input)) }
}

fn first_of<'a, T: Copy>(input: &'a str, signs: &[(&str, T)]) -> Option<(&'a str, T)> {
    signs.iter().find_map(|&(sign, meaning)| Some((input.strip_prefix(sign)?, meaning)))
}

#[inline]
fn connective(input: &str) -> Option<(&str, Strength)> {
    use Strength::{And, Iff, Implies, Or};
    let input = unless_closing(input)?;
    let signs = [
        ("&&", And),
        ("&", And),
        ("∧", And),
        ("||", Or),
        ("|", Or),
        ("∨", Or),
        ("->", Implies),
        ("→", Implies),
        ("<->", Iff),
        ("↔", Iff),
    ];
    first_of(input, &signs)
        .or_else(|| keyword(input, "and").map(|rest| (rest, And)))
        .or_else(|| keyword(input, "or").map(|rest| (rest, Or)))
}

#[inline]
fn relation(input: &str) -> Option<(&str, Relation)> {
    use Relation::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
    let input =
        unless_closing(input).filter(|input| !["<->", "=>", "=.."].iter().any(|sign| input.starts_with(sign)))?;
    let signs = [
        ("=:=", Equal),
        ("=\\=", NotEqual),
        ("\\==", NotEqual),
        ("==", Equal),
        ("=<", AtMost),
        ("=", Equal),
        ("!=", NotEqual),
        ("\\=", NotEqual),
        ("≠", NotEqual),
        ("<=", AtMost),
        ("≤", AtMost),
        ("<", Less),
        (">=", AtLeast),
        ("≥", AtLeast),
        (">", Greater),
    ];
    first_of(input, &signs)
}

#[inline]
fn operator(input: &str) -> Option<(&str, Operator)> {
    use Operator::{Add, Divide, Multiply, Subtract};
    let input = unless_closing(input).filter(|input| !input.starts_with("->"))?;
    first_of(input, &[("+", Add), ("-", Subtract), ("−", Subtract), ("*", Multiply), ("/", Divide)])
}
