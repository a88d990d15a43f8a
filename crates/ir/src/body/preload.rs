//! Bringing a body into the cache.

use super::Body;
use super::ids::Id;

const CACHE_LINE: usize = 64;

/// A larger body would not stay in the cache, and its arenas are long enough for the processor to read ahead.
const MOST_OPS: usize = 1 << 11;

/// Reads a little of each cache line of `items`.
#[inline(always)]
fn touch<T>(items: &[T], read: impl Fn(&T) -> bool) -> bool {
    items.iter().step_by((CACHE_LINE / size_of::<T>()).max(1)).fold(false, |any, item| any ^ read(item))
}

impl Body {
    /// A walk waits for one cache miss after another, as it follows links. These reads all wait at once.
    pub(crate) fn preload(&self) {
        if self.ops_made() <= MOST_OPS {
            std::hint::black_box(
                touch(self.ops.items(), |op| op.erased)
                    ^ touch(self.values.items(), |value| value.op.is_some())
                    ^ touch(&self.value_types, |ty| ty.is_contextual())
                    ^ touch(&self.operands.targets, |&operand| operand.index() == 0)
                    ^ touch(&self.props, Option::is_some)
                    ^ touch(self.blocks.items(), |block| block.first.is_some())
                    ^ touch(self.regions.items(), |region| region.op.is_some())
                    ^ touch(&self.rare, |rare| rare.stub.is_some()),
            );
        }
    }
}
