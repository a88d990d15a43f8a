//! A list on the heap that grows, and is read back in the order in which it was written.

use terrace_dialects::arith;
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Builder, DYNAMIC, Type, Value};
use terrace_lower::support::require;

use crate::lower::build::{control, entity, temporary};

/// The addresses of the scalars that describe it.
#[derive(Clone, Copy)]
pub struct Tape {
    memory: Value,
    capacity: Value,
    position: Value,
}

/// The type in which a `ty` is kept. An address is kept as a number.
fn kept_as(ty: Type) -> Type {
    match () {
        () if ty == Type::I1 => Type::I8,
        () if fir_types::pointee(ty).is_some() => Type::INDEX,
        () => ty,
    }
}

fn read(b: &mut Builder<'_>, slot: Value) -> Mixed {
    Mixed::Dynamic(fir::load(b, slot))
}

impl Tape {
    pub fn new(b: &mut Builder<'_>) -> Tape {
        let (null, zero) = (fir::zero_bits(b, fir_types::wrap(&fir_types::HEAP, Type::I8)), arith::index(b, 0));
        let [memory, capacity, position] = [null, zero, zero].map(|first| temporary::spill(b, first));
        Tape { memory, capacity, position }
    }

    /// The address of the next item, past which it then moves.
    fn advance(self, b: &mut Builder<'_>, ty: Type) -> Value {
        let (memory, position) = (fir::load(b, self.memory), fir::load(b, self.position));
        let next = (Mixed::Dynamic(position) + 1).to_value(b);
        fir::store(b, next, self.position);
        let items = fir::cast(b, memory, fir_types::reference(fir_types::array(&[DYNAMIC], ty)));
        fir::address_of_part(b, items, &[position], ty)
    }

    /// All items of one tape have one type.
    pub fn push(self, b: &mut Builder<'_>, item: Value) {
        let ty = kept_as(b.ty(item));
        let (position, capacity) = (read(b, self.position), read(b, self.capacity));
        let is_full = Flag::equal(b, position, capacity);
        control::when(b, is_full, |b| {
            let capacity = (capacity * 2 + 64).to_value(b);
            fir::store(b, capacity, self.capacity);
            let size = terrace_fir::layout_of(ty).map_or(0, |layout| layout.size()) as i64;
            let (old, bytes) = (fir::load(b, self.memory), (Mixed::Dynamic(capacity) * size).to_value(b));
            let address = b.ty(old);
            let new = fir::call(b, Some(Attr::symbol("realloc")), &[old, bytes], &[address]).results[0];
            if b.scope.options.checks {
                let number = entity::number(b, new);
                let has_memory = Flag::equal(b, number, 0).negated(b).to_value(b);
                require(b, has_memory, "out of memory: cannot allocate {} bytes".into(), &[bytes]);
            }
            fir::store(b, new, self.memory);
        });
        let (address, item) = (self.advance(b, ty), fir::cast(b, item, ty));
        fir::store(b, item, address);
    }

    /// Goes back to the first item. Returns how many it has passed.
    pub fn rewind(self, b: &mut Builder<'_>) -> Mixed {
        let (count, zero) = (read(b, self.position), arith::index(b, 0));
        fir::store(b, zero, self.position);
        count
    }

    pub fn next(self, b: &mut Builder<'_>, ty: Type) -> Value {
        let address = self.advance(b, kept_as(ty));
        let item = fir::load(b, address);
        fir::cast(b, item, ty)
    }

    pub fn free(self, b: &mut Builder<'_>) {
        let memory = fir::load(b, self.memory);
        fir::freemem(b, memory);
    }
}
