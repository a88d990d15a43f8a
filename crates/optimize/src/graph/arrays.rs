//! The arrays that nodes read and write.

use terrace_ir::{Type, Value};

use super::linear::Linear;
use crate::constants::Elements;

pub struct Array {
    /// The length of each axis. A tensor's dimension may be several axes of a temporary array, or none.
    pub shape: Vec<i64>,
    pub element: Type,
    /// The axes from the outermost in memory to the innermost.
    pub layout: Vec<usize>,
    /// The tensor that the array is, if it comes from outside the graph.
    pub input: Option<Value>,
    /// The tensor that the array replaces, for the ops outside the graph.
    pub output: Option<Value>,
    /// The elements in row-major order, if they are known.
    pub elements: Option<Elements>,
    pub readers: Vec<usize>,
    /// Nodes that write parts that do not overlap.
    pub writers: Vec<usize>,
}

impl Array {
    pub fn temporary(shape: &[i64], element: Type) -> Array {
        Array {
            shape: shape.to_vec(),
            element,
            layout: (0..shape.len()).collect(),
            input: None,
            output: None,
            elements: None,
            readers: Vec::new(),
            writers: Vec::new(),
        }
    }

    /// Whether the graph is free to drop the array, or to choose its layout.
    pub fn is_temporary(&self) -> bool {
        self.input.is_none() && self.output.is_none() && self.elements.is_none()
    }

    pub fn len(&self) -> i64 {
        self.shape.iter().product()
    }

    /// The position in memory of the element at `indices`.
    pub fn position(&self, indices: &[Linear]) -> Linear {
        self.layout.iter().fold(Linear::default(), |outer, &axis| outer * self.shape[axis] + indices[axis].clone())
    }
}

/// The element of an array that an iteration uses.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Access {
    pub array: usize,
    /// One for each axis.
    pub indices: Vec<Linear>,
}

impl Access {
    pub fn substitute(&self, loops: &[Linear]) -> Access {
        Access { array: self.array, indices: self.indices.iter().map(|index| index.substitute(loops)).collect() }
    }

    pub fn uses(&self, position: usize) -> bool {
        self.indices.iter().any(|index| index.factor(position) != 0)
    }

    /// Whether the iterations of the loops that it uses visit each element of an array of `shape` exactly once.
    pub fn covers_once(&self, shape: &[i64], extents: &[i64]) -> bool {
        let mut is_used = vec![false; extents.len()];
        self.indices.iter().zip(shape).all(|(index, &length)| {
            let mut terms = index.terms().to_vec();
            terms.sort_by_key(|term| term.1);
            let mut weight = 1;
            for (position, factor) in terms {
                if factor != weight || std::mem::replace(&mut is_used[position], true) {
                    return false;
                }
                weight *= extents[position];
            }
            index.constant == 0 && weight == length
        })
    }

    /// If each axis of `shape` is one whole loop: what each loop is where the array is indexed by `indices`. A loop that
    /// the access does not use becomes 0.
    pub fn loops_at(&self, indices: &[Linear], shape: &[i64], extents: &[i64]) -> Option<Vec<Linear>> {
        if !self.covers_once(shape, extents) {
            return None;
        }
        let mut loops = vec![Linear::default(); extents.len()];
        for (own, index) in self.indices.iter().zip(indices) {
            if !own.terms().is_empty() {
                loops[own.as_loop()?] = index.clone();
            }
        }
        Some(loops)
    }

    /// Whether each axis of `shape` is one whole loop.
    pub fn is_permutation(&self, shape: &[i64], extents: &[i64]) -> bool {
        self.covers_once(shape, extents) && self.indices.iter().all(|index| index.terms().len() <= 1)
    }

    /// Whether an index slides a window: it adds a loop of a reduction to another loop.
    pub fn has_window(&self, reduces: &[bool]) -> bool {
        self.indices.iter().any(|index| is_window(index, reduces))
    }
}

pub fn is_window(index: &Linear, reduces: &[bool]) -> bool {
    let has_loop = |is_reduction| index.terms().iter().any(|term| reduces[term.0] == is_reduction);
    has_loop(true) && has_loop(false)
}
