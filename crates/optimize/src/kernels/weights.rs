//! Operands that are constants, and the globals that hold them in a kernel's own order.

use foldhash::HashMap;
use terrace_dialects::memref::{self, GetGlobal, Global, ViewOp};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Name, Placement, Type, Value};
use terrace_rewrite::analysis::views;

use super::array::{Array, CACHE_LINE};
use super::panels::PanelLayout;
use crate::constants::{Elements, element_size};

/// An operand whose elements are known.
pub struct Constant {
    global: Name,
    pub elements: Elements,
    /// The bytes of an element, at most 8.
    pub size: usize,
    /// The position of the element at which all induction variables are 0.
    pub origin: i64,
    pub strides: Vec<i64>,
}

impl Constant {
    /// The constant that `array` is a view of, if all the elements that it uses are there.
    pub fn of(b: &Builder<'_>, array: &Array, origin: Mixed) -> Option<Constant> {
        if array.is_written || views::chain(b, array.access.memref).any(|view| b.producer::<ViewOp>(view).is_some()) {
            return None;
        }
        let name = b.producer::<GetGlobal>(views::base(b, array.access.memref))?.name;
        let global = b.scope.lookup(b, b.root(), name)?.view::<Global>().filter(|global| global.constant)?;
        let elements = Elements::of(b.scope.context, global.initial_value?)?;
        let size = element_size(array.element).filter(|&size| size as i64 == array.bytes && size <= 8)?;
        let (first, length) = (array.offset.as_static()?, array.length.as_static()?);
        let is_inside = first >= 0 && first.checked_add(length)? <= (elements.len() / size) as i64;
        let strides = array.strides.iter().map(|stride| stride.as_static()).collect::<Option<_>>()?;
        let origin = first + origin.as_static()?;
        (is_inside && global.ty.element() == Some(array.element)).then_some(Constant {
            global: name,
            elements,
            size,
            origin,
            strides,
        })
    }
}

/// How a constant is rearranged.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Arrangement {
    Panels(PanelLayout),
    /// Filters transformed for output tiles of this side, in panels.
    Winograd(i64, PanelLayout),
}

/// What a packed global is made from.
#[derive(PartialEq, Eq, Hash)]
struct Source {
    global: Name,
    origin: i64,
    strides: Vec<i64>,
    arrangement: Arrangement,
}

/// The globals that one function has asked for, so that kernels with the same weights share one.
#[derive(Default)]
pub struct Packed(HashMap<Source, (Name, Type)>);

impl Packed {
    /// A memref of what `pack` makes of `array`, if that is a constant.
    pub fn get(
        &mut self,
        b: &mut Builder<'_>,
        array: &Array,
        arrangement: Arrangement,
        pack: impl FnOnce(&Constant) -> Vec<u8>,
    ) -> Option<Value> {
        let constant = array.constant.as_ref()?;
        let key =
            Source { global: constant.global, origin: constant.origin, strides: constant.strides.clone(), arrangement };
        let &mut (name, ty) = self.0.entry(key).or_insert_with(|| {
            let bytes = pack(constant);
            let shape = [(bytes.len() / constant.size) as i64];
            let (ty, value) = (
                Type::memref(&shape, array.element),
                Elements::from(bytes).to_attr(Type::tensor(&shape, array.element)),
            );
            let name = b.request_new_symbol("packed", Placement::Front, |b, name| {
                Global::build(b, name, Some(Name::new("private")), ty, Some(value), true, Some(CACHE_LINE));
            });
            (name, ty)
        });
        Some(memref::get_global(b, name, ty))
    }

    pub fn panels(&mut self, b: &mut Builder<'_>, array: &Array, layout: &PanelLayout) -> Option<Value> {
        self.get(b, array, Arrangement::Panels(layout.clone()), |constant| layout.pack_constant(constant))
    }
}
