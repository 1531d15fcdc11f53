//! Small ids for values that repeat millions of times.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

use indexmap::{Equivalent, IndexSet};

/// Numbers distinct values from 0, in the order in which they are first met.
#[derive(Clone, Debug)]
pub struct Interner<T, Id = u32>(IndexSet<T, foldhash::fast::RandomState>, PhantomData<Id>);

impl<T, Id> Default for Interner<T, Id> {
    fn default() -> Self {
        Self(IndexSet::default(), PhantomData)
    }
}

impl<T: Eq + Hash, Id: From<u32>> Interner<T, Id> {
    pub fn id(&mut self, value: T) -> Id {
        Id::from(self.0.insert_full(value).0 as u32)
    }

    pub fn find<Q: Hash + Equivalent<T> + ?Sized>(&self, value: &Q) -> Option<Id> {
        self.0.get_index_of(value).map(|index| Id::from(index as u32))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The values in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }

    pub fn sorted<'a, K: Ord>(&'a self, key: impl Fn(&'a T) -> K) -> Sorted<'a, T> {
        Sorted::of(&self.0, key)
    }
}

pub struct Sorted<'a, T> {
    pub values: Vec<&'a T>,
    /// For each id, its index among those.
    pub ranks: Vec<u32>,
}

impl<'a, T> Sorted<'a, T> {
    /// `values` are in the order of their ids.
    pub(crate) fn of<K: Ord>(values: impl IntoIterator<Item = &'a T>, key: impl Fn(&'a T) -> K) -> Self {
        let mut values: Vec<(usize, &T)> = values.into_iter().enumerate().collect();
        values.sort_by_key(|(_, value)| key(value));
        let mut ranks = vec![0; values.len()];
        for (rank, (id, _)) in values.iter().enumerate() {
            ranks[*id] = rank as u32;
        }
        Self { values: values.into_iter().map(|(_, value)| value).collect(), ranks }
    }
}

impl<T, Id: Into<u32>> Index<Id> for Interner<T, Id> {
    type Output = T;

    fn index(&self, id: Id) -> &T {
        &self.0[id.into() as usize]
    }
}
