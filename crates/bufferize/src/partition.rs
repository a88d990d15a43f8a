//! Disjoint sets of values.

use terrace_ir::{IdMap, Value};

/// A union-find structure over values, each of which starts in a set of its own.
#[derive(Default)]
pub struct Partition {
    parents: IdMap<Value, Option<Value>>,
    heights: IdMap<Value, u8>,
}

impl Partition {
    /// The value that stands for the set of `value`.
    pub fn find(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents.get(value) {
            value = parent;
        }
        value
    }

    /// Joins two sets, and returns the value that stands for both.
    pub fn unite(&mut self, a: Value, b: Value) -> Value {
        let mut roots = [self.find(a), self.find(b)];
        roots.sort_by_key(|&root| self.heights.get(root));
        let [low, high] = roots;
        if low != high {
            self.parents.set(low, Some(high));
            self.heights.set(high, self.heights.get(high).max(self.heights.get(low) + 1));
        }
        high
    }
}
