//! Terms and formulas as numbers: each is stored once, so two are the same just when their ids are.
//!
//! A session's store lies over that of its environment, which it shares and never changes.

use std::hash::BuildHasher;
use std::sync::Arc;

use indexmap::map::RawEntryApiV1;
use indexmap::map::raw_entry_v1::RawEntryMut;
use rust_decimal::Decimal;
use smallvec::SmallVec;

use super::quantity::{Fraction, Kind, Operator, Quantity};
use super::syntax::{Name, Relation};
use crate::collections::IndexMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

pub type Ids = SmallVec<[Id; 4]>;

const VARIABLE: u32 = 1 << 31;
const BOUND: u32 = 1 << 30;
const STAND_IN: u32 = 1 << 29;

/// The signs come first in every store.
impl Id {
    pub(super) const TRUE: Id = Id(0);
    pub(super) const FALSE: Id = Id(1);
    pub(super) const NOT: Id = Id(2);
    pub(super) const AND: Id = Id(3);
    pub(super) const OR: Id = Id(4);
    pub(super) const IMPLIES: Id = Id(5);
    pub(super) const IFF: Id = Id(6);
    /// The quantifiers take their variables, and then their scope.
    pub(super) const FOR_ALL: Id = Id(7);
    pub(super) const EXISTS: Id = Id(8);
    pub(super) const LIST: Id = Id(19);
    /// `THING(t)`: variables that no condition binds range over `t`.
    pub(super) const THING: Id = Id(20);
    /// `IS(w, t)`: the witness `w` of an existential statement is `t`.
    pub(super) const IS: Id = Id(21);

    const RELATIONS: [Relation; 6] =
        [Relation::Equal, Relation::NotEqual, Relation::Less, Relation::AtMost, Relation::Greater, Relation::AtLeast];
    const FIRST_RELATION: u32 = 9;
    const OPERATORS: [Operator; 4] = [Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Divide];
    const FIRST_OPERATOR: u32 = 15;
    const SIGNS: u32 = 22;

    pub(super) fn of_relation(relation: Relation) -> Id {
        Id(Id::FIRST_RELATION + relation as u32)
    }

    pub(super) fn of_operator(operator: Operator) -> Id {
        Id(Id::FIRST_OPERATOR + operator as u32)
    }

    pub(super) fn relation(self) -> Option<Relation> {
        Id::RELATIONS.get(self.0.wrapping_sub(Id::FIRST_RELATION) as usize).copied()
    }

    pub(super) fn operator(self) -> Option<Operator> {
        Id::OPERATORS.get(self.0.wrapping_sub(Id::FIRST_OPERATOR) as usize).copied()
    }

    /// Whether a formula with this head is anything but an atom.
    pub(super) fn is_logical(self) -> bool {
        self.0 < Id::FIRST_OPERATOR
    }

    /// Free and bound variables are numbered apart, each in the order of their first appearance.
    pub(super) fn free_variable(number: usize) -> Id {
        Id(VARIABLE | number as u32)
    }

    pub(super) fn bound_variable(number: usize) -> Id {
        Id(VARIABLE | BOUND | number as u32)
    }

    /// A variable that stands for the value of this sum.
    pub(super) fn stand_in(self) -> Id {
        Id(VARIABLE | BOUND | STAND_IN | self.0)
    }

    pub(super) fn is_stand_in(self) -> bool {
        self.is_variable() && self.0 & STAND_IN != 0
    }

    pub(super) fn is_variable(self) -> bool {
        self.0 & VARIABLE != 0
    }

    pub(super) fn is_free_variable(self) -> bool {
        self.0 & (VARIABLE | BOUND) == VARIABLE
    }

    pub(super) fn variable_number(self) -> usize {
        (self.0 & (STAND_IN - 1)) as usize
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Sign(u32),
    Constant(Name),
    Quantity(Quantity),
    /// A name, with its number of arguments.
    Functor(Name, u32),
    /// A thing that differs from every other, and that nobody has named.
    Unnamed(u32),
    /// What one existential variable of one statement stands for. It may turn out to be any thing.
    Witness(Id, Id),
    /// A predicate of our own, which names a part of a statement.
    Auxiliary(Id, u32),
    Apply(Id, Ids),
}

/// What a term holds, at any depth.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub depth: u16,
    /// Its size written out, as far as this can count.
    pub size: u16,
    pub variables: bool,
    pub witnesses: bool,
    pub sums: bool,
    /// It stands in a given or in an act that stood, and is not something only tried or worked out.
    pub known: bool,
}

pub struct Store {
    base: Option<Arc<Store>>,
    offset: usize,
    nodes: IndexMap<Node, Traits>,
}

impl Default for Store {
    fn default() -> Self {
        let nodes = (0..Id::SIGNS).map(|sign| (Node::Sign(sign), Traits::default())).collect();
        Store { base: None, offset: 0, nodes }
    }
}

impl Store {
    /// `base` must lie over no other.
    pub fn over(base: &Arc<Store>) -> Store {
        let nodes = IndexMap::with_hasher(base.nodes.hasher().clone());
        Store { base: Some(Arc::clone(base)), offset: base.nodes.len(), nodes }
    }

    #[inline]
    fn entry(&self, id: Id) -> Option<(&Node, &Traits)> {
        match (id.0 as usize).checked_sub(self.offset) {
            Some(own) => self.nodes.get_index(own),
            None => self.base.as_ref()?.nodes.get_index(id.0 as usize),
        }
    }

    /// `None` for a variable.
    #[inline]
    pub(super) fn node(&self, id: Id) -> Option<&Node> {
        self.entry(id).map(|(node, _)| node)
    }

    #[inline]
    pub(super) fn traits(&self, id: Id) -> Traits {
        self.entry(id).map_or(Traits { variables: true, ..Traits::default() }, |(_, traits)| *traits)
    }

    #[inline]
    pub fn is_ground(&self, id: Id) -> bool {
        !self.traits(id).variables
    }

    /// The head and the arguments. What has no arguments is its own head.
    #[inline]
    pub fn parts(&self, id: Id) -> (Id, &[Id]) {
        match self.node(id) {
            Some(Node::Apply(head, arguments)) => (*head, arguments),
            _ => (id, &[]),
        }
    }

    /// The same, for when the store is to change meanwhile.
    #[inline]
    pub(super) fn owned_parts(&self, id: Id) -> (Id, Ids) {
        let (head, arguments) = self.parts(id);
        (head, Ids::from_slice(arguments))
    }

    pub(super) fn quantity(&self, id: Id) -> Option<Quantity> {
        if let Node::Quantity(quantity) = self.node(id)? { Some(*quantity) } else { None }
    }

    fn number(&self, id: Id) -> Option<Decimal> {
        self.quantity(id).filter(|quantity| quantity.kind == Kind::Number).map(|quantity| quantity.value)
    }

    pub(super) fn is_witness(&self, id: Id) -> bool {
        matches!(self.node(self.parts(id).0), Some(Node::Witness(..)))
    }

    #[inline]
    fn find_in_base(&self, hash: u64, node: &Node) -> Option<Id> {
        let is_own = |id: &Id| !id.is_variable() && id.0 as usize >= self.offset;
        if matches!(node, Node::Apply(head, arguments) if is_own(head) || arguments.iter().any(is_own)) {
            return None;
        }
        let index = self.base.as_ref()?.nodes.raw_entry_v1().index_from_hash(hash, |other| other == node)?;
        Some(Id(index as u32))
    }

    pub(super) fn find(&self, node: &Node) -> Option<Id> {
        let hash = self.nodes.hasher().hash_one(node);
        let own = || self.nodes.raw_entry_v1().index_from_hash(hash, |other| other == node);
        self.find_in_base(hash, node).or_else(|| Some(Id((self.offset + own()?) as u32)))
    }

    pub(super) fn add(&mut self, node: Node) -> Id {
        let hash = self.nodes.hasher().hash_one(&node);
        if let Some(id) = self.find_in_base(hash, &node) {
            return id;
        }
        let traits = self.traits_of(&node);
        let index = match self.nodes.raw_entry_mut_v1().from_hash(hash, |other| *other == node) {
            RawEntryMut::Occupied(entry) => entry.index(),
            RawEntryMut::Vacant(entry) => {
                let index = entry.index();
                entry.insert_hashed_nocheck(hash, node, traits);
                index
            }
        };
        Id((self.offset + index) as u32)
    }

    #[inline]
    fn traits_of(&self, node: &Node) -> Traits {
        let Node::Apply(head, arguments) = node else {
            return Traits { witnesses: matches!(node, Node::Witness(..)), ..Traits::default() };
        };
        let start = Traits { sums: head.operator().is_some(), known: false, ..self.traits(*head) };
        arguments.iter().map(|&argument| self.traits(argument)).fold(start, |all, part| Traits {
            depth: all.depth.max(part.depth.saturating_add(1)),
            size: all.size.saturating_add(part.size).saturating_add(1),
            variables: all.variables || part.variables,
            witnesses: all.witnesses || part.witnesses,
            sums: all.sums || part.sums,
            known: false,
        })
    }

    /// A sum of two numbers is worked out, where its result can be written.
    pub(super) fn apply(&mut self, head: Id, arguments: Ids) -> Id {
        if let (Some(operator), &[left, right]) = (head.operator(), &arguments[..])
            && let Some((left, right)) = self.number(left).zip(self.number(right))
            && let Ok(value) = Fraction::from(left).apply(operator, right.into()).and_then(Fraction::to_decimal)
        {
            return self.add(Node::Quantity(Quantity::number(value)));
        }
        if arguments.is_empty() { head } else { self.add(Node::Apply(head, arguments)) }
    }

    pub(super) fn make(&mut self, head: Id, arguments: &[Id]) -> Id {
        self.apply(head, Ids::from_slice(arguments))
    }

    /// Notes that the names in this formula have been used.
    pub fn make_known(&mut self, id: Id) {
        let own = (id.0 as usize).checked_sub(self.offset).and_then(|own| self.nodes.get_index_mut(own));
        if let Some((node, traits)) = own
            && !std::mem::replace(&mut traits.known, true)
            && let Node::Apply(_, arguments) = node
        {
            Ids::from_slice(arguments).into_iter().for_each(|argument| self.make_known(argument));
        }
    }

    pub fn knows_constant(&self, name: Name) -> bool {
        self.find(&Node::Constant(name)).is_some_and(|id| self.traits(id).known)
    }
}
