//! Runs conditions against a session's facts, by backtracking.

use smallvec::SmallVec;

use super::beliefs::{Beliefs, Reason};
use super::facts::{Arguments, Facts, masked};
use super::program::{BuiltIn, Goal, Lookup, Pattern, Program};
use crate::games::Stop;
use crate::logic::{Budget, Fraction, GiveUp, Relation, Term};
use crate::notation::Act;
use crate::words::brief;

/// No fact grows beyond this many parts, however often a game builds on its own facts.
const LARGEST_VALUE: usize = 100_000;
const DEEPEST_VALUE: usize = 1000;

pub type Slots = SmallVec<[Term; 6]>;

pub fn blank_slots(program: &Program) -> Slots {
    std::iter::repeat_with(|| Term::number(0)).take(program.slots).collect()
}

/// What a match has rested on so far.
#[derive(Clone)]
pub enum Evidence {
    Fact(usize),
    Reason(Reason),
}

pub struct Query<'a> {
    pub program: &'a Program,
    pub facts: &'a Facts,
    pub beliefs: Option<&'a mut Beliefs>,
    pub act: Option<&'a Act>,
    pub slots: &'a mut Slots,
    pub evidence: SmallVec<[Evidence; 2]>,
    pub budget: &'a mut Budget,
}

/// Hears of each match, and says whether that is enough.
type Then<'t, 'a> = &'t mut dyn FnMut(&mut Query<'a>) -> Result<bool, Stop>;

fn not_a_number(term: &Term) -> Stop {
    Stop::bad_content(
        format!("`{}` is no number, but the game calculates with it", brief(term.to_formula())),
        "write a number here",
    )
}

fn fraction(pattern: &Pattern, slots: &Slots) -> Result<Fraction, Stop> {
    match pattern {
        Pattern::Sum(operator, operands) => Ok(fraction(&operands[0], slots)?
            .apply(*operator, fraction(&operands[1], slots)?)
            .map_err(GiveUp::Arithmetic)?),
        other => {
            value(other, slots).and_then(|term| term.as_number().map(Fraction::from).ok_or_else(|| not_a_number(&term)))
        }
    }
}

/// The size of a term, unless it is too deep.
fn size(term: &Term, depth: usize) -> Option<usize> {
    term.children().iter().try_fold(1, |all, child| Some(all + size(child, depth.checked_sub(1)?)?))
}

/// For a pattern whose variables all have values.
pub fn value(pattern: &Pattern, slots: &Slots) -> Result<Term, Stop> {
    Ok(match pattern {
        Pattern::Value(term) => term.clone(),
        Pattern::Slot(slot) | Pattern::Bind(slot) => slots[*slot].clone(),
        Pattern::Any => Term::Constant("_".into()),
        Pattern::Sum(..) => match shifted_time(pattern, slots) {
            Some(time) => time,
            None => Term::number(fraction(pattern, slots)?.to_decimal().map_err(GiveUp::Arithmetic)?),
        },
        Pattern::Compound(name, parts) => {
            let parts: Box<[Term]> = parts.iter().map(|part| value(part, slots)).collect::<Result<_, _>>()?;
            let term = if let Some(name) = name { Term::apply(name.clone(), parts) } else { Term::List(parts) };
            let growth = || {
                Stop::Undecided(
                    "the game builds ever larger facts, past the limit of 1000 levels or 100000 parts".into(),
                )
            };
            size(&term, DEEPEST_VALUE).filter(|&size| size <= LARGEST_VALUE).map(|_| term).ok_or_else(growth)?
        }
    })
}

/// `T + 30` is a time thirty seconds later, and `T - U` is the seconds between two times.
fn shifted_time(sum: &Pattern, slots: &Slots) -> Option<Term> {
    let Pattern::Sum(operator, operands) = sum else { return None };
    match operands.each_ref().map(|operand| value(operand, slots).ok()) {
        [Some(Term::Quantity(left)), Some(Term::Quantity(right))] => left.shifted(*operator, right).map(Term::Quantity),
        _ => None,
    }
}

#[inline]
pub fn matches(pattern: &Pattern, term: &Term, slots: &mut Slots) -> Result<bool, Stop> {
    Ok(match pattern {
        Pattern::Any => true,
        Pattern::Bind(slot) => {
            slots[*slot].clone_from(term);
            true
        }
        Pattern::Slot(slot) => slots[*slot] == *term,
        Pattern::Value(value) => value == term,
        Pattern::Sum(..) => value(pattern, slots)? == *term,
        Pattern::Compound(name, parts) => match term {
            Term::Compound(other, terms) if name.as_ref() == Some(other) => all_match(parts, terms, slots)?,
            Term::List(terms) if name.is_none() => all_match(parts, terms, slots)?,
            _ => false,
        },
    })
}

#[inline]
pub fn all_match(patterns: &[Pattern], terms: &[Term], slots: &mut Slots) -> Result<bool, Stop> {
    patterns
        .iter()
        .zip(terms)
        .try_fold(patterns.len() == terms.len(), |all, (pattern, term)| Ok(all && matches(pattern, term, slots)?))
}

/// The positions of the facts that a lookup may match.
pub fn candidates<'f>(
    facts: &'f Facts,
    lookup: &Lookup,
    slots: &Slots,
) -> Result<impl Iterator<Item = usize> + use<'f>, Stop> {
    let known = masked(&lookup.arguments, if facts.is_indexed() { lookup.known } else { 0 })
        .map(|pattern| value(pattern, slots));
    Ok(facts.candidates(lookup.predicate, lookup.known, &known.collect::<Result<Arguments, _>>()?))
}

/// Comparing what has no order is an error, never a silent "no": that would let a faulty act pass.
fn compare(relation: Relation, [left, right]: &[Pattern; 2], slots: &Slots) -> Result<bool, Stop> {
    let is_sum = |side: &Pattern| matches!(side, Pattern::Sum(..));
    if (is_sum(left) || is_sum(right))
        && let (Ok(left), Ok(right)) = (fraction(left, slots), fraction(right, slots))
    {
        return Ok(relation.holds_for(left.cmp(&right)));
    }
    let (left, right) = (value(left, slots)?, value(right, slots)?);
    let order = match (&left, &right) {
        _ if !relation.is_order() => return Ok((left == right) == (relation == Relation::Equal)),
        (Term::Quantity(left), Term::Quantity(right)) => left.order(*right)?,
        _ => None,
    };
    order.map(|order| relation.holds_for(order)).ok_or_else(|| {
        let message = format!(
            "the game compares `{}` with `{}`, which have no order",
            brief(left.to_formula()),
            brief(right.to_formula())
        );
        Stop::bad_content(message, "both must be numbers, or times of one kind")
    })
}

impl<'a> Query<'a> {
    /// Whether the goals hold. If so, the slots and the evidence are those of the first match.
    #[inline]
    pub fn holds(&mut self, goals: &[Goal]) -> Result<bool, Stop> {
        self.solve(goals, &mut |_| Ok(true))
    }

    pub fn solve(&mut self, goals: &[Goal], then: Then<'_, 'a>) -> Result<bool, Stop> {
        let Some((goal, rest)) = goals.split_first() else { return then(self) };
        self.budget.spend(1)?;
        let known = self.evidence.len();
        let passes = match goal {
            Goal::Fact(lookup) => return self.fact(lookup, rest, then),
            Goal::BuiltIn(kind, arguments) => return self.built_in(*kind, arguments, rest, then),
            Goal::Compare(relation, sides) => compare(*relation, sides, self.slots)?,
            Goal::Match([from, to]) => matches(to, &value(from, self.slots)?, self.slots)?,
            Goal::Not(inner) => !self.holds(inner)?,
            Goal::Either(branches) => {
                for branch in branches {
                    if self.solve(branch, &mut |query| query.solve(rest, then))? {
                        return Ok(true);
                    }
                    self.evidence.truncate(known);
                }
                return Ok(false);
            }
        };
        let is_enough = passes && self.solve(rest, then)?;
        if !is_enough {
            self.evidence.truncate(known);
        }
        Ok(is_enough)
    }

    fn given_that(&mut self, evidence: Evidence, rest: &[Goal], then: Then<'_, 'a>) -> Result<bool, Stop> {
        let known = self.evidence.len();
        self.evidence.push(evidence);
        let is_enough = self.solve(rest, then)?;
        if !is_enough {
            self.evidence.truncate(known);
        }
        Ok(is_enough)
    }

    #[inline]
    fn fact(&mut self, lookup: &Lookup, rest: &[Goal], then: Then<'_, 'a>) -> Result<bool, Stop> {
        let (facts, predicate) = (self.facts, &self.program.predicates[lookup.predicate]);
        for position in candidates(facts, lookup, self.slots)? {
            self.budget.spend(1)?;
            if all_match(&lookup.arguments, &facts.all[position].arguments, self.slots)?
                && self.given_that(Evidence::Fact(position), rest, then)?
            {
                return Ok(true);
            }
        }
        let Some(beliefs) = self.beliefs.as_mut().filter(|_| predicate.is_given) else { return Ok(false) };
        let known = |(position, pattern)| {
            (lookup.known.checked_shr(position as u32).is_some_and(|bits| bits & 1 == 1))
                .then(|| value(pattern, self.slots))
                .transpose()
        };
        for (arguments, reason) in
            beliefs.given(&predicate.name, lookup.arguments.iter().enumerate().map(known).collect::<Result<_, _>>()?)?
        {
            if all_match(&lookup.arguments, &arguments, self.slots)?
                && self.given_that(Evidence::Reason(reason), rest, then)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn built_in(
        &mut self,
        kind: BuiltIn,
        arguments: &[Pattern],
        rest: &[Goal],
        then: Then<'_, 'a>,
    ) -> Result<bool, Stop> {
        let act = self.act;
        let options: SmallVec<[Term; 1]> = match kind {
            BuiltIn::Time => act.and_then(|act| act.time).map(Term::Quantity).into_iter().collect(),
            BuiltIn::Deadline => act.and_then(Act::by).map(Term::Quantity).into_iter().collect(),
            BuiltIn::Addressee => {
                act.into_iter().flat_map(|act| &act.addressees).map(|agent| agent.to_term()).collect()
            }
            BuiltIn::Number => {
                Some(value(&arguments[0], self.slots)?).filter(|term| term.as_number().is_some()).into_iter().collect()
            }
            _ => {
                let values =
                    arguments.iter().map(|argument| value(argument, self.slots)).collect::<Result<Vec<_>, _>>()?;
                let Some(beliefs) = &mut self.beliefs else { return Ok(false) };
                // The reason why something is not consistent stays, for the `not` around it.
                let (holds, reason) = beliefs.ask(kind, &values)?;
                self.evidence.extend(reason.map(Evidence::Reason));
                return Ok(holds && self.solve(rest, then)?);
            }
        };
        self.budget.spend(options.len())?;
        options.iter().try_fold(false, |is_enough, option| {
            Ok(is_enough || (matches(&arguments[0], option, self.slots)? && self.solve(rest, then)?))
        })
    }
}
