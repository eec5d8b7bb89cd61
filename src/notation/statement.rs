//! What a transcript is made of. Every input format is read into these.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;
use unicode_normalization::UnicodeNormalization;

use super::place::Place;
use crate::logic::{Formula, Name, Quantity, Term};

/// `word` in the form in which words are compared.
#[inline]
pub fn normalized(word: &str) -> Name {
    if word.is_ascii() { Name::new(word) } else { word.nfc().collect() }
}

/// An act type or a game's name in the form in which they are compared: lower case, with `_` for `-`.
#[inline]
pub fn folded(word: &str) -> Name {
    if word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
        return Name::new(word);
    }
    normalized(&word.to_lowercase().replace('-', "_"))
}

#[inline]
pub fn lowercase(name: &Name) -> Name {
    let mut small = name.clone();
    small.make_ascii_lowercase();
    if small.is_ascii() { small } else { name.to_lowercase() }
}

/// A party to a dialogue. It keeps its spelling for messages, and compares without regard to case.
#[derive(Clone, Debug, Eq)]
pub struct Agent {
    name: Name,
    /// Its first letters, made small, and its length. Every act compares agents many times, and this mostly decides.
    initials: u64,
}

/// How many bytes of a name its initials hold.
const INITIALS: usize = 7;

#[inline]
fn initials(name: &str) -> u64 {
    let start = name.bytes().take(INITIALS);
    start.fold(0, |packed, byte| packed << 8 | u64::from(byte.to_ascii_lowercase())) << 8 | name.len().min(255) as u64
}

impl Agent {
    #[inline]
    pub fn new(name: &str) -> Agent {
        if name.is_ascii() { Agent::from_ascii(name) } else { Agent::from_normalized(normalized(name)) }
    }

    #[inline]
    pub(super) fn from_ascii(name: &str) -> Agent {
        Agent { initials: initials(name), name: Name::new(name) }
    }

    pub(super) fn from_normalized(name: Name) -> Agent {
        Agent { initials: initials(&lowercase(&name)), name }
    }

    #[inline]
    fn is_short(&self) -> bool {
        usize::from(self.initials as u8) <= INITIALS
    }

    pub fn as_str(&self) -> &str {
        &self.name
    }

    pub fn lowercase(&self) -> Name {
        lowercase(&self.name)
    }

    /// The constant that stands for this agent in a formula.
    pub fn to_term(&self) -> Term {
        Term::Constant(self.lowercase())
    }
}

/// Whether two names differ at most in letter case.
#[inline]
pub fn same_name(one: &str, other: &str) -> bool {
    #[cold]
    fn same_in_small_letters(one: &str, other: &str) -> bool {
        one.to_lowercase() == other.to_lowercase()
    }
    let (this, that) = (one.as_bytes(), other.as_bytes());
    for position in 0..this.len().min(that.len()) {
        let (a, b) = (this[position], that[position]);
        if a != b {
            return (a ^ b == b'a' ^ b'A' || !(a | b).is_ascii()) && same_in_small_letters(one, other);
        }
    }
    this.len() == that.len()
}

impl PartialEq for Agent {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.initials == other.initials && (self.is_short() || same_name(&self.name, &other.name))
    }
}

impl Hash for Agent {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.is_short() {
            self.initials.hash(state);
        } else {
            self.lowercase().hash(state);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Act {
    /// The act type, [`folded`].
    pub kind: Name,
    pub speaker: Agent,
    /// At least one, and none twice.
    pub addressees: SmallVec<[Agent; 1]>,
    pub content: Option<Formula>,
    /// Only with a content.
    pub riders: Option<Box<Riders>>,
    pub time: Option<Quantity>,
}

/// What may follow a content.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Riders {
    pub because: Option<Formula>,
    pub when: Option<Formula>,
    pub by: Option<Quantity>,
}

impl Act {
    /// The first addressee, who in a two-party game is the only one.
    pub fn hearer(&self) -> &Agent {
        self.addressees.first().unwrap_or(&self.speaker)
    }

    pub fn parties(&self) -> impl Iterator<Item = &Agent> + Clone {
        std::iter::once(&self.speaker).chain(&self.addressees)
    }

    pub fn because(&self) -> Option<&Formula> {
        self.riders.as_ref()?.because.as_ref()
    }

    pub fn when(&self) -> Option<&Formula> {
        self.riders.as_ref()?.when.as_ref()
    }

    pub fn by(&self) -> Option<Quantity> {
        self.riders.as_ref()?.by
    }
}

/// Drops the repeats from a list of addressees.
pub fn distinct(mut agents: SmallVec<[Agent; 1]>) -> SmallVec<[Agent; 1]> {
    if agents.len() > 1 {
        let mut seen = crate::collections::Set::default();
        agents.retain(|agent| seen.insert(agent.clone()));
    }
    agents
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Buyer,
    Seller,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Buyer => "buyer",
            Role::Seller => "seller",
        }
    }

    pub fn opposite(self) -> Role {
        match self {
            Role::Buyer => Role::Seller,
            Role::Seller => Role::Buyer,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Given {
    /// Its free variables are universal. A rule is an implication.
    Formula(Formula),
    Functional {
        name: Name,
        arity: usize,
    },
    Holds(Agent, Formula),
    Role(Role, Agent),
    /// With no agent, it is everybody's.
    Utility {
        agent: Option<Agent>,
        pattern: Term,
        worth: Term,
    },
    Prefers {
        agent: Option<Agent>,
        better: Term,
        worse: Term,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Act(Act),
    /// An act in the mediator's form, whose id names its session unless a `session` statement does.
    Message(Name, Box<Act>),
    Game(Name),
    Givens(Vec<Given>),
    /// `session NAME`, which opens a block.
    Block(Name),
    End,
    /// A `dialint: allow RULE` comment.
    Allow(Vec<Name>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// The `session NAME:` in front of it.
    pub session: Option<Name>,
    pub body: Body,
}

impl Statement {
    pub fn act(&self) -> Option<&Act> {
        match &self.body {
            Body::Act(act) => Some(act),
            Body::Message(_, act) => Some(act),
            _ => None,
        }
    }

    /// The session that it belongs to, when `block` is the one that is open.
    #[inline]
    pub fn session_within<'a>(&'a self, block: Option<&'a Name>) -> Option<&'a Name> {
        let id = if let Body::Message(id, _) = &self.body { Some(id) } else { None };
        self.session.as_ref().or(block).or(id)
    }
}

/// A statement, with what only its written form shows.
#[derive(Clone, Debug)]
pub struct Written {
    pub statement: Statement,
    pub place: Place,
    pub currency: Option<char>,
}

impl Written {
    /// A statement that does nothing, except that it makes its session known.
    pub fn idle(session: Option<Name>, place: Place) -> Written {
        Written { statement: Statement { session, body: Body::Givens(Vec::new()) }, place, currency: None }
    }
}
