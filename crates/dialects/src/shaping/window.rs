use terrace_ir::{Body, DYNAMIC, Result, ensure};

use super::Sizes;
use crate::mixed::{Mixed, MixedList};

/// The part of a memref or tensor that starts at `offsets` and takes `sizes` steps of `strides`.
#[derive(Clone, PartialEq, Eq)]
pub struct Window {
    pub offsets: MixedList,
    pub sizes: MixedList,
    pub strides: MixedList,
}

impl Window {
    /// Checks that no static offset or size is negative.
    pub fn verify_signs(&self) -> Result {
        for (what, list) in [("offset", &self.offsets), ("size", &self.sizes)] {
            for number in list.iter().map(|item| item.to_static()) {
                ensure!(number >= 0 || number == DYNAMIC, "expected {what}s to be non-negative, but got {number}");
            }
        }
        Ok(())
    }

    /// The offsets, sizes and strides, with [`DYNAMIC`] for each value.
    pub fn statics(&self) -> [Sizes; 3] {
        [&self.offsets, &self.sizes, &self.strides].map(|list| list.iter().map(|item| item.to_static()).collect())
    }

    /// Checks that the window lies within `shape`, as far as static numbers tell.
    pub fn verify_bounds(&self, shape: &[i64]) -> Result {
        for (dim, &bound) in shape.iter().enumerate().filter(|&(_, &bound)| bound != DYNAMIC) {
            let Mixed::Static(offset) = self.offsets[dim] else { continue };
            ensure!(offset < bound, "starts at {offset} in dimension {dim}, which has only {bound} elements");
            if let (Mixed::Static(size), Mixed::Static(stride)) = (self.sizes[dim], self.strides[dim]) {
                let last = i128::from(offset) + (i128::from(size) - 1) * i128::from(stride);
                ensure!(last < bound.into(), "reaches {last} in dimension {dim}, which has only {bound} elements");
            }
        }
        Ok(())
    }

    /// Makes constant operands static, and returns whether there were any.
    ///
    /// As upstream, it stops at the first list that changes; the order of later ops depends on that.
    pub fn absorb_constants(&mut self, ir: &Body) -> bool {
        let absorb = |list: &mut MixedList, is_wanted: fn(&i64) -> bool| {
            let before = list.clone();
            for item in list.iter_mut() {
                *item = item.constant(ir).filter(is_wanted).map_or(*item, Mixed::Static);
            }
            *list != before
        };
        absorb(&mut self.offsets, |&offset| offset >= 0)
            || absorb(&mut self.sizes, |&size| size >= 0)
            || absorb(&mut self.strides, |&stride| stride != 0 && stride != DYNAMIC)
    }

    /// Whether the two windows are known to be one, be their constants static or operands.
    pub fn is_same_as(&self, ir: &Body, other: &Window) -> bool {
        let agree = |a: &MixedList, b: &MixedList| a.iter().map(|a| a.folded(ir)).eq(b.iter().map(|b| b.folded(ir)));
        agree(&self.offsets, &other.offsets) && agree(&self.sizes, &other.sizes) && agree(&self.strides, &other.strides)
    }

    /// Whether every offset is 0 and every stride is 1.
    pub fn is_corner(&self, ir: &Body) -> bool {
        let all = |list: &MixedList, value| list.iter().all(|item| item.constant(ir) == Some(value));
        all(&self.offsets, 0) && all(&self.strides, 1)
    }

    /// Whether the window is known to be all of `shape`.
    pub fn is_whole(&self, ir: &Body, shape: &[i64]) -> bool {
        self.is_corner(ir) && self.sizes.iter().map(|size| size.constant(ir)).eq(shape.iter().copied().map(Some))
    }
}

/// Conversions between [`Window`] and the six fields in which an op holds one.
///
/// Each op comes with the names of its operands before the window and, after `;`, of its result's type.
macro_rules! holds_window {
    ($($op:ident($($operand:ident),* $(; $ty:ident)?) $(.$result:ident)? -> $built:ty),* $(,)?) => {$(
        impl $op {
            pub fn with_window(b: &mut Builder<'_>, $($operand: Value,)* window: &Window $(, $ty: Type)?) -> $built {
                let [offsets, sizes, strides] = [&window.offsets, &window.sizes, &window.strides].map(|list| mixed::split(list));
                $op::build(b, $($operand,)* &offsets.1, &sizes.1, &strides.1, &offsets.0, &sizes.0, &strides.0 $(, $ty)?)$(.$result)?
            }

            pub fn window(&self) -> Window {
                Window {
                    offsets: mixed::join(self.static_offsets, &self.offsets),
                    sizes: mixed::join(self.static_sizes, &self.sizes),
                    strides: mixed::join(self.static_strides, &self.strides),
                }
            }

            /// Checks that the window has so many offsets, and `rank` sizes and strides.
            fn verify_window(&self, offsets: usize, rank: usize) -> Result {
                mixed::verify("offset", offsets, self.static_offsets, &self.offsets)?;
                mixed::verify("size", rank, self.static_sizes, &self.sizes)?;
                mixed::verify("stride", rank, self.static_strides, &self.strides)?;
                self.window().verify_signs()
            }
        }
    )*};
}

pub(crate) use holds_window;
