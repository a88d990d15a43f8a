//! The order and form in which an op's properties are stored. The format has no names for them.

use terrace_ir::OpKind;
use terrace_ir::decl::Presence;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Attr,
    OptionalAttr,
    /// Flags that upstream holds as a plain number, and Terrace as an `i32` attribute.
    Number,
    /// A plain byte upstream, and a unit attribute or `false` here.
    Flag,
    /// The sizes of this many lists of operands or results.
    Segments(usize),
}

/// The position of a property among those of its op, and its form.
pub type Slot = (usize, Form);

/// Properties whose form does not follow from their declaration.
const IRREGULAR: &[(&str, &str, Form)] = &[
    ("affine.linearize_index", "disjoint", Form::Flag),
    ("gpu.spmm_buffer_size", "resultSegmentSizes", Form::Segments(2)),
    ("linalg.contract", "indexing_maps", Form::Attr),
    ("llvm.add", "overflowFlags", Form::Number),
    ("llvm.getelementptr", "noWrapFlags", Form::Number),
    ("llvm.mul", "overflowFlags", Form::Number),
    ("llvm.shl", "overflowFlags", Form::Number),
    ("llvm.sub", "overflowFlags", Form::Number),
    ("llvm.trunc", "overflowFlags", Form::Number),
];

/// Attributes come first, by name, then plain values, then segment sizes. Version 5 has the sizes as an attribute.
pub fn layout(kind: OpKind, has_sparse_segments: bool) -> Vec<Slot> {
    let mut slots = Vec::new();
    for (index, prop) in kind.props.iter().enumerate() {
        let irregular = IRREGULAR.iter().find(|it| it.0 == kind.name && it.1 == prop.name);
        let form = match (irregular, prop.presence) {
            (Some((_, _, Form::Segments(_))), _) if !has_sparse_segments => Form::Attr,
            (Some(irregular), _) => irregular.2,
            _ if kind.segments == Some(index as u8) && has_sparse_segments => Form::Segments(kind.operands.len()),
            _ if kind.segments == Some(index as u8) || !kind.is_registered() => Form::Attr,
            (_, Presence::Required) => Form::Attr,
            _ => Form::OptionalAttr,
        };
        slots.push((index, form));
    }
    slots.sort_by_key(|slot| slot.1.max(Form::OptionalAttr));
    slots
}

/// A property that an op gained after LLVM 22.
#[derive(Clone, Copy)]
pub struct Newer {
    pub name: &'static str,
    /// How many of the op's slots come before it.
    pub position: usize,
    /// Whether it only allows or promises something, so that the op is still right without it.
    pub is_hint: bool,
}

/// Each property with whether it is a hint, and its ops.
const NEWER: [(&str, bool, &[&str]); 9] = [
    ("alignment", true, &["affine.load", "affine.store", "affine.vector_load", "affine.vector_store"]),
    ("dlti", false, &["builtin.module", "func.func"]),
    ("fastmath", true, &["vector.contract", "vector.multi_reduction"]),
    ("input_unsigned", false, &["tosa.cast"]),
    ("invariant", true, &["memref.load"]),
    ("nonNeg", true, &["arith.extui", "arith.index_castui", "arith.uitofp"]),
    ("roundingmode", false, &["arith.addf", "arith.divf", "arith.mulf", "arith.subf", "math.fma"]),
    ("sym_visibility", true, &["tosa.variable"]),
    ("unsignedCmp", false, &["scf.parallel"]),
];

/// The property that later releases may store for `kind`. Only the length of the data tells whether one did.
pub fn newer(kind: OpKind, layout: &[Slot]) -> Option<Newer> {
    let &(name, is_hint, _) = NEWER.iter().find(|newer| newer.2.contains(&kind.name))?;
    // `dlti` is not sorted among the attributes, but follows them.
    let is_before = |slot: &&Slot| slot.1 <= Form::OptionalAttr && (name == "dlti" || kind.props[slot.0].name < name);
    Some(Newer { name, position: layout.iter().filter(is_before).count(), is_hint })
}
