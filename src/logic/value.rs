//! A formula as a term, so that it can be the value of a variable or an argument of a fact.
//!
//! The names of the connectives start with a zero byte, which no transcript may hold.

use super::syntax::{Formula, Quantifier, Relation, Term};

const RELATIONS: [(Relation, &str); 6] = [
    (Relation::Equal, "\0="),
    (Relation::NotEqual, "\0!="),
    (Relation::Less, "\0<"),
    (Relation::AtMost, "\0<="),
    (Relation::Greater, "\0>"),
    (Relation::AtLeast, "\0>="),
];

impl Formula {
    pub fn to_value(&self) -> Term {
        let mut parts: Vec<Term> = self.parts().iter().map(Formula::to_value).collect();
        let name = match self {
            Formula::Atom(term) => return term.clone(),
            Formula::Truth(truth) => return Term::Constant(truth.to_string().into()),
            Formula::Comparison(relation, sides) => {
                return Term::apply(RELATIONS[*relation as usize].1, sides.to_vec());
            }
            Formula::Not(_) => "\0not",
            Formula::And(_) => "\0and",
            Formula::Or(_) => "\0or",
            Formula::Implies(_) => "\0->",
            Formula::Iff(_) => "\0<->",
            Formula::Quantified(quantifier, variables, _) => {
                parts.extend(variables.iter().cloned().map(Term::Variable));
                if *quantifier == Quantifier::ForAll { "\0forall" } else { "\0exists" }
            }
        };
        Term::apply(name, parts)
    }
}

impl Term {
    pub fn to_formula(&self) -> Formula {
        let Some((name, parts)) = self.as_call() else { return Formula::Atom(self.clone()) };
        let formulas = || parts.iter().map(Term::to_formula);
        match (name.as_str(), parts) {
            ("true" | "false", []) => Formula::Truth(name == "true"),
            ("\0not", [inner]) => inner.to_formula().negated(),
            ("\0and", _) => formulas().reduce(Formula::and).unwrap_or(Formula::Truth(true)),
            ("\0or", _) => formulas().reduce(Formula::or).unwrap_or(Formula::Truth(false)),
            ("\0->", [condition, consequence]) => condition.to_formula().implies(consequence.to_formula()),
            ("\0<->", [left, right]) => Formula::Iff(Box::new([left.to_formula(), right.to_formula()])),
            ("\0forall" | "\0exists", [scope, variables @ ..]) => {
                let variables = variables
                    .iter()
                    .filter_map(|term| if let Term::Variable(variable) = term { Some(variable.clone()) } else { None });
                Formula::Quantified(
                    if name == "\0forall" { Quantifier::ForAll } else { Quantifier::Exists },
                    variables.collect(),
                    Box::new(scope.to_formula()),
                )
            }
            (_, [left, right]) if let Some((relation, _)) = RELATIONS.iter().find(|(_, sign)| name == sign) => {
                Formula::Comparison(*relation, Box::new([left.clone(), right.clone()]))
            }
            _ => Formula::Atom(self.clone()),
        }
    }
}
