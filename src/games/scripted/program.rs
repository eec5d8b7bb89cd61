//! A game file as it is run. Variables are numbered slots, and at each point it is known which of them have values.

use crate::games::Outcome;
use crate::logic::{Name, Operator, Relation, Term};

pub enum Pattern {
    Any,
    /// Gives the slot its value.
    Bind(usize),
    Slot(usize),
    Value(Term),
    /// With no name, a list.
    Compound(Option<Name>, Vec<Pattern>),
    Sum(Operator, Box<[Pattern; 2]>),
}

/// The arguments that are known before a fact is looked up, one bit each.
pub type Mask = u64;

pub struct Lookup {
    pub predicate: usize,
    pub arguments: Vec<Pattern>,
    pub known: Mask,
}

/// The predicates that the act or the reasoner answers, unless a game adds facts of the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltIn {
    Time,
    Deadline,
    Addressee,
    Number,
    Consistent,
    Entails,
    Settled,
    Answers,
}

impl BuiltIn {
    pub const ALL: [(&str, usize, BuiltIn); 8] = [
        ("time", 1, BuiltIn::Time),
        ("deadline", 1, BuiltIn::Deadline),
        ("addressee", 1, BuiltIn::Addressee),
        ("number", 1, BuiltIn::Number),
        ("consistent", 2, BuiltIn::Consistent),
        ("entails", 2, BuiltIn::Entails),
        ("settled", 2, BuiltIn::Settled),
        ("answers", 3, BuiltIn::Answers),
    ];

    pub fn is_about_the_act(self) -> bool {
        matches!(self, BuiltIn::Time | BuiltIn::Deadline | BuiltIn::Addressee)
    }
}

pub enum Goal {
    Fact(Lookup),
    BuiltIn(BuiltIn, Vec<Pattern>),
    Compare(Relation, [Pattern; 2]),
    /// The first side has a value, which the second must match.
    Match([Pattern; 2]),
    Not(Vec<Goal>),
    /// With no branch, it never holds.
    Either(Vec<Vec<Goal>>),
}

pub enum Piece {
    Text(String),
    Slot(usize),
}

pub type Template = Vec<Piece>;

pub struct Check {
    /// Its place among the rulebook's rules.
    pub rule: usize,
    pub condition: Vec<Goal>,
    pub message: Template,
    pub help: Option<Template>,
    pub preview: Preview,
}

/// What a check comes to before any content is known, for saying what may come next.
#[derive(Default)]
pub struct Preview {
    /// If this holds, the rule fires whatever the content.
    pub certain: Option<Vec<Goal>>,
    /// If this holds, it fires for some contents.
    pub possible: Option<Vec<Goal>>,
    /// The help, if it can be worded from a match of `possible`.
    pub advice: Option<Template>,
}

pub enum Effect {
    Add(Lookup),
    Remove(Lookup),
    /// The agent and the formula, and whether it is taken on or given up.
    Commit([Pattern; 2], bool),
    Close(Outcome),
}

pub struct Update {
    pub condition: Vec<Goal>,
    pub effects: Vec<Effect>,
}

pub enum Expected {
    Absent,
    Ignored,
    Content(Pattern),
}

pub struct Form {
    /// Its place among the rulebook's acts.
    pub kind: usize,
    pub parties: [Pattern; 2],
    pub content: Expected,
    /// The content's pattern as it was written.
    pub content_text: String,
}

pub struct Block {
    pub forms: Vec<Form>,
    pub checks: Vec<Check>,
    pub updates: Vec<Update>,
}

pub struct Ending {
    pub outcome: Outcome,
    pub condition: Vec<Goal>,
    pub message: Option<Template>,
}

pub struct Predicate {
    pub name: Name,
    pub arity: usize,
    /// Whether the environment may hold such facts too.
    pub is_given: bool,
    /// Each way in which it is looked up.
    pub masks: Vec<Mask>,
}

#[derive(Default)]
pub struct Program {
    pub predicates: Vec<Predicate>,
    pub start: Vec<Update>,
    pub blocks: Vec<Block>,
    pub endings: Vec<Ending>,
    /// The most slots that any line needs.
    pub slots: usize,
    pub reasons: bool,
}
