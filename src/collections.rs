//! The hash tables used throughout. Their seed is random, so that no input can be built to collide; whatever is
//! iterated for output uses the `Index` kinds, which keep the order of insertion.

use foldhash::fast::RandomState;

pub type Map<K, V> = std::collections::HashMap<K, V, RandomState>;
pub type Set<T> = std::collections::HashSet<T, RandomState>;
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;
pub type IndexSet<T> = indexmap::IndexSet<T, RandomState>;
