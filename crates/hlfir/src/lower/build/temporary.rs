//! Memory for the values of expressions.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types::{self as fir_types, CharType};
use terrace_ir::{Builder, DYNAMIC, Name, Type, Value, Values};
use terrace_lower::stack::frame_of;

use super::runtime::{self, Argument, described};
use super::{control, entity};
use crate::ops::{self as hlfir, Assign};
use crate::types;

/// A larger array goes on the heap.
const MOST_BYTES_ON_STACK: u64 = 256;

/// A contiguous variable that the compiler made, whose lower bounds are 1.
#[derive(Clone, Copy)]
pub struct Temporary {
    pub variable: Value,
    pub is_on_heap: Flag,
}

/// What a temporary must hold.
pub struct Layout {
    pub element: Type,
    pub extents: MixedList,
    pub length: Option<Mixed>,
    /// A polymorphic variable, which gives the dynamic type.
    pub mold: Option<Value>,
}

impl Layout {
    pub fn plain(element: Type, extents: &[Mixed]) -> Layout {
        Layout { element, extents: extents.into(), length: None, mold: None }
    }

    pub fn string(kind: i64, length: Mixed) -> Layout {
        Layout { length: Some(length), ..Layout::plain(fir_types::character(CharType { kind, len: None }), &[]) }
    }

    /// The layout of a copy of `variable`.
    pub fn of(b: &mut Builder<'_>, variable: Value) -> Layout {
        let ty = b.ty(variable);
        let (extents, length) = (entity::extents(b, variable), entity::length(b, variable));
        Layout { element: types::element(ty), extents, length, mold: types::is_polymorphic(ty).then_some(variable) }
    }

    fn data(&self) -> Type {
        let len = self.length.and_then(Mixed::as_static).map(|len| len.max(0));
        let string = fir_types::as_char(self.element).map(|char| fir_types::character(CharType { len, ..char }));
        let extent = |extent: &Mixed| extent.as_static().map_or(DYNAMIC, |extent| extent.max(0));
        types::array_or_scalar(&self.extents.iter().map(extent).collect::<Vec<_>>(), string.unwrap_or(self.element))
    }

    /// The length and the extents that [`Layout::data`] leaves open.
    fn open_sizes(&self) -> [Values; 2] {
        let dynamic = |size: &Mixed| if let Mixed::Dynamic(size) = *size { Some(size) } else { None };
        [self.length.iter().filter_map(dynamic).collect(), self.extents.iter().filter_map(dynamic).collect()]
    }

    /// Allocates on the stack what is a scalar or small, and otherwise on the heap.
    pub fn allocate(&self, b: &mut Builder<'_>) -> Temporary {
        let data = self.data();
        let is_small = !fir_types::has_dynamic_size(data)
            && terrace_fir::layout_of(data).is_ok_and(|layout| layout.size() <= MOST_BYTES_ON_STACK);
        if self.mold.is_some() || !(is_small || self.extents.is_empty()) {
            return self.allocate_on_heap(b);
        }
        let [length, _] = self.open_sizes();
        let address = if length.is_empty() { slot(b, data) } else { fir::alloca(b, data, &length, &[]) };
        Temporary { variable: self.view(b, address), is_on_heap: Flag::FALSE }
    }

    pub fn allocate_on_heap(&self, b: &mut Builder<'_>) -> Temporary {
        let variable = if let Some(mold) = self.mold {
            self.allocate_like(b, mold)
        } else {
            let [length, extents] = self.open_sizes();
            let address = fir::allocmem(b, self.data(), &length, &extents);
            self.view(b, address)
        };
        Temporary { variable, is_on_heap: Flag::TRUE }
    }

    fn allocate_like(&self, b: &mut Builder<'_>, mold: Value) -> Value {
        let heap = fir_types::wrap(&fir_types::HEAP, self.data());
        let (null, shape, mold) =
            (fir::zero_bits(b, heap), entity::shape(b, &self.extents), entity::descriptor(b, mold));
        let empty = fir::embox(b, null, shape, None, &[], Some(mold), fir_types::wrap(&fir_types::CLASS, heap));
        let (holder, none) = (spill(b, empty), Argument::Described(None));
        let has_status = Argument::Plain(Flag::FALSE.to_value(b));
        let arguments = [Argument::Plain(holder), none, has_status, none, Argument::Source, none];
        runtime::call_for(b, "AllocatableAllocate", &arguments, Type::I32);
        let allocated = fir::load(b, holder);
        declare(b, allocated, None, None)
    }

    /// The variable with this layout at `address`.
    pub fn view(&self, b: &mut Builder<'_>, address: Value) -> Value {
        let address = fir::cast(b, address, fir_types::reference(self.data()));
        let (shape, length) = (entity::shape(b, &self.extents), self.length.map(|length| length.to_value(b)));
        declare(b, address, shape, length)
    }
}

fn declare(b: &mut Builder<'_>, memory: Value, shape: Option<Value>, length: Option<Value>) -> Value {
    let (base, name) = (b.ty(memory), Name::new(".tmp"));
    hlfir::declare(b, memory, shape, length.as_slice(), None, None, name, types::variable_type(base, false), base)
        .variable
}

impl Temporary {
    /// Takes over the memory of `variable`, which is contiguous.
    pub fn adopt(b: &mut Builder<'_>, variable: Value, is_on_heap: Flag) -> Temporary {
        let mut variable = entity::dereference(b, variable);
        if entity::declared_origins(b, variable).is_none_or(|origins| !origins.is_empty()) {
            variable = if types::is_polymorphic(b.ty(variable)) {
                declare(b, variable, None, None)
            } else {
                let address = entity::address(b, variable);
                Layout::of(b, variable).view(b, address)
            };
        }
        Temporary { variable, is_on_heap }
    }

    /// Gives the new temporary the value of `entity`.
    pub fn initialize(self, b: &mut Builder<'_>, entity: Value) -> Temporary {
        Assign::build(b, entity, self.variable, false, false, true);
        self
    }

    /// The expression of type `ty` that takes over its memory.
    pub fn into_expr(self, b: &mut Builder<'_>, ty: Type) -> Value {
        let is_on_heap = self.is_on_heap.to_value(b);
        hlfir::as_expr(b, self.variable, Some(is_on_heap), ty)
    }

    pub fn finalize(self, b: &mut Builder<'_>) {
        runtime::call(b, "Finalize", &[described(self.variable), Argument::Source]);
    }

    /// Deallocates its components, and then frees it.
    pub fn release(self, b: &mut Builder<'_>) {
        if types::may_have_allocatable_component(b.ty(self.variable)) {
            runtime::call(b, "DestroyWithoutFinalization", &[described(self.variable)]);
        }
        self.free(b);
    }

    pub fn free(self, b: &mut Builder<'_>) {
        control::when(b, self.is_on_heap, |b| {
            let address = entity::address(b, self.variable);
            free(b, address);
        });
    }
}

pub fn free(b: &mut Builder<'_>, address: Value) {
    let ty = fir_types::wrap(&fir_types::HEAP, types::data(b.ty(address)));
    let memory = fir::cast(b, address, ty);
    fir::freemem(b, memory);
}

/// A temporary with the value that `variable` has now.
pub fn copy_of(b: &mut Builder<'_>, variable: Value) -> Temporary {
    let variable = entity::dereference(b, variable);
    Layout::of(b, variable).allocate(b).initialize(b, variable)
}

/// Stack for a `ty` of constant size. It is reserved outside all loops, which can then be optimised.
pub fn slot(b: &mut Builder<'_>, ty: Type) -> Value {
    let point = frame_of(b, b.block()).map_or(b.point, |(_, entry)| b.start_of(entry));
    b.at(point, |b| fir::alloca(b, ty, &[], &[]))
}

/// The address of a slot that holds `value`. A truth value becomes a default logical.
pub fn spill(b: &mut Builder<'_>, value: Value) -> Value {
    let ty = if b.ty(value) == Type::I1 { fir_types::with_number(&fir_types::LOGICAL, 4) } else { b.ty(value) };
    let (address, value) = (slot(b, ty), fir::cast(b, value, ty));
    fir::store(b, value, address);
    address
}
