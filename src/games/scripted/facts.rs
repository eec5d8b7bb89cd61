//! The facts that a session has recorded. Past a handful, they are indexed in each way that the game looks for them.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

use super::program::{Mask, Predicate};
use crate::collections::{Bag, Map};
use crate::games::turn::Cite;
use crate::logic::Term;

const FEW: usize = 12;

pub type Arguments = SmallVec<[Term; 2]>;

pub struct Fact {
    pub predicate: usize,
    pub arguments: Arguments,
    /// The act that added it. One that holds from the start has none.
    pub cite: Option<Arc<Cite>>,
}

#[derive(Default)]
pub struct Facts {
    pub all: Vec<Fact>,
    index: Option<Box<Map<u64, Bag<usize>>>>,
}

fn key<T: std::borrow::Borrow<Term>>(
    index: &Map<u64, Bag<usize>>,
    predicate: usize,
    mask: Mask,
    known: impl Iterator<Item = T>,
) -> u64 {
    let mut hasher = index.hasher().build_hasher();
    (predicate, mask).hash(&mut hasher);
    known.for_each(|term| term.borrow().hash(&mut hasher));
    hasher.finish()
}

/// The items that a mask picks.
pub fn masked<T>(items: &[T], mask: Mask) -> impl Iterator<Item = &T> {
    items
        .iter()
        .take(Mask::BITS as usize)
        .enumerate()
        .filter(move |(position, _)| mask >> position & 1 == 1)
        .map(|(_, item)| item)
}

impl Facts {
    pub fn is_indexed(&self) -> bool {
        self.index.is_some()
    }

    /// The positions of the facts that may have these `known` arguments. Without an index, they need not be given.
    #[inline]
    pub fn candidates(&self, predicate: usize, mask: Mask, known: &[Term]) -> impl Iterator<Item = usize> + use<'_> {
        let bag = self.index.as_ref().map(|index| index.get(&key(index, predicate, mask, known.iter())));
        let count = bag.map_or(self.all.len(), |bag| bag.map_or(0, Bag::len));
        (0..count)
            .map(move |n| bag.flatten().map_or(n, |bag| bag.at(n)))
            .filter(move |&position| self.all[position].predicate == predicate)
    }

    fn file(&mut self, predicates: &[Predicate], position: usize, entering: bool) {
        let (Some(index), Some(Fact { predicate, arguments, .. })) = (&mut self.index, self.all.get(position)) else {
            return;
        };
        for &mask in &predicates[*predicate].masks {
            let key = key(index, *predicate, mask, masked(arguments, mask));
            let bag = index.entry(key).or_default();
            if entering {
                bag.push(position)
            } else {
                bag.remove(position)
            }
            if bag.is_empty() {
                index.remove(&key);
            }
        }
    }

    /// Says whether the fact is new. `mask` is one that it is indexed by.
    pub fn add(&mut self, predicates: &[Predicate], mask: Mask, fact: Fact) -> bool {
        if self
            .candidates(fact.predicate, mask, &fact.arguments[..fact.arguments.len().min(Mask::BITS as usize)])
            .any(|position| self.all[position].arguments == fact.arguments)
        {
            return false;
        }
        self.all.push(fact);
        if self.all.len() > FEW && self.index.is_none() {
            self.index = Some(Box::default());
            (0..self.all.len()).for_each(|position| self.file(predicates, position, true));
        } else {
            self.file(predicates, self.all.len() - 1, true);
        }
        true
    }

    /// The last fact takes the place of the one removed.
    pub fn remove(&mut self, predicates: &[Predicate], position: usize) -> Fact {
        self.file(predicates, position, false);
        if position + 1 < self.all.len() {
            self.file(predicates, self.all.len() - 1, false);
        }
        let fact = self.all.swap_remove(position);
        self.file(predicates, position, true);
        fact
    }
}
