//! Variables, their parts, and assignments to them.

use terrace_fir::attrs::{U32Attr, U64Attr, VariableAttrs};
use terrace_fir::ops::{check_declaration, check_storage};
use terrace_fir::types::{self as fir, Address, AnyBounds, AnyShape, Descriptor, Integer, ScopeMark};
use terrace_ir::class::{AnyAttr, BoolAttr, DenseBoolArray, StringAttr};
use terrace_ir::{Directive, Effects, Read, Result, SmallVec, Type, Value, Verifier, bail, emit, ensure, ops};

use super::{DIALECT, may_agree};
use crate::types::{self, Entity, Storage, Variable};

ops! {
    /// Names a variable. The type of the first result leads to its bounds and length; the second is `memref` again.
    ///
    ///     %x:2 = hlfir.declare %p(%shape) {uniq_name = "_QFEx"} : (!fir.ref<!fir.array<?xf32>>, !fir.shape<1>)
    ///         -> (!fir.box<!fir.array<?xf32>>, !fir.ref<!fir.array<?xf32>>)
    #[op("hlfir.declare", effects = |_, _| Effects::ALLOCATE, verify = verify_declare)]
    #[format(
        "$memref (`(` $shape^ `)`)? (`typeparams` $typeparams^)?",
        "(`dummy_scope` $dummy_scope^ (`arg` $dummy_arg_no^)?)?",
        "(`storage` `(` $storage^ `[` $storage_offset `]` `)`)? (`skip_rebox` $skip_rebox^)?",
        "attr-dict `:` functional-type(operands, results)"
    )]
    struct Declare {
        memref: Operand<fir::Variable>,
        shape: Option<Operand<AnyBounds>>,
        typeparams: Vec<Operand<Integer>>,
        dummy_scope: Option<Operand<ScopeMark>>,
        /// The COMMON block or the EQUIVALENCE group that holds it.
        storage: Option<Operand<Address>>,
        #[default(0)]
        storage_offset: Prop<U64Attr>,
        uniq_name: Prop<StringAttr>,
        fortran_attrs: Option<Prop<VariableAttrs>>,
        data_attr: Option<Prop<AnyAttr>>,
        /// The descriptor `memref` has the right bounds already.
        skip_rebox: Flag,
        dummy_arg_no: Option<Prop<U32Attr>>,
        variable: Def<Variable>,
        base: Def<Storage>,
    }

    /// A part of a variable: a component, then an element or a section, then a substring or a part of a complex number.
    /// `shape` and `typeparams` describe the result.
    ///
    ///     %q = hlfir.designate %a (%i, %first:%last:%step) shape %shape
    ///         : (!fir.ref<!fir.array<4x4xf32>>, index, index, index, index, !fir.shape<1>)
    ///         -> !fir.box<!fir.array<?xf32>>
    #[op("hlfir.designate", traits(NoEffect), verify = verify_designate)]
    #[format(
        "$memref (`{` $component^ `}`)? (`<` $component_shape^ `>`)? custom<Subscripts>($indices, $is_triplet)",
        "(`substr` $substring^)? custom<ComplexPart>($complex_part) (`shape` $shape^)? (`typeparams` $typeparams^)?",
        "attr-dict `:` functional-type(operands, results)"
    )]
    struct Designate {
        memref: Operand<Variable>,
        component: Option<Prop<StringAttr>>,
        component_shape: Option<Operand<AnyBounds>>,
        /// Read these through [`Designate::subscripts`].
        indices: Vec<Operand<Integer>>,
        is_triplet: Prop<DenseBoolArray>,
        substring: Vec<Operand<Integer>>,
        /// True for the imaginary part.
        complex_part: Option<Prop<BoolAttr>>,
        shape: Option<Operand<AnyBounds>>,
        typeparams: Vec<Operand<Integer>>,
        fortran_attrs: Option<Prop<VariableAttrs>>,
        result: Def<Variable>,
    }

    /// The part of a variable that it has from the type that its own extends.
    ///
    ///     %q = hlfir.parent_comp %p : (!fir.ref<!fir.type<child{i:i32,j:i32}>>) -> !fir.ref<!fir.type<base{i:i32}>>
    #[op("hlfir.parent_comp", verify = verify_parent)]
    #[format("$memref (`shape` $shape^)? (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct ParentComponent {
        memref: Operand<Variable>,
        shape: Option<Operand<AnyShape>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Variable>,
    }

    /// `NULL()`.
    ///
    ///     %p = hlfir.null !fir.ref<none>
    #[op("hlfir.null", traits(NoEffect))]
    #[format("type($result) attr-dict")]
    struct Null {
        result: Def<Variable>,
    }

    /// Fortran's intrinsic assignment. The sides may overlap.
    ///
    ///     hlfir.assign %x to %a : f32, !fir.box<!fir.array<?xf32>>
    #[op("hlfir.assign", verify = verify_assign)]
    #[format(
        "$rhs `to` $lhs (`realloc` $realloc^)? (`keep_lhs_len` $keeps_length^)? (`temporary_lhs` $temporary_lhs^)?",
        "attr-dict `:` type(operands)"
    )]
    struct Assign {
        rhs: Operand<Entity>,
        lhs: Operand<Variable>,
        /// `lhs` is an ALLOCATABLE, which takes the shape, the length and the type of `rhs`.
        realloc: Flag,
        #[name("keep_lhs_length_if_realloc")]
        keeps_length: Flag,
        /// `lhs` is new memory: it is initialised first, and not finalised.
        temporary_lhs: Flag,
    }

    /// The array itself if it is contiguous or absent, and otherwise a contiguous copy, which `temp_box` then describes.
    ///
    ///     %c:2 = hlfir.copy_in %a to %t : (!fir.box<!fir.array<?xf32>>, !fir.ref<!fir.box<!fir.heap<!fir.array<?xf32>>>>)
    ///         -> (!fir.box<!fir.array<?xf32>>, i1)
    #[op("hlfir.copy_in")]
    #[format("$var `to` $temp_box (`handle_optional` $is_present^)? attr-dict `:` functional-type(operands, results)")]
    struct CopyIn {
        var: Operand<Descriptor>,
        temp_box: Operand<Address>,
        is_present: Option<Operand<{ Type::I1 }>>,
        contiguous: Def<Descriptor>,
        was_copied: Def<{ Type::I1 }>,
    }

    /// If `hlfir.copy_in` made a copy, writes that back to any `var`, and frees it.
    ///
    ///     hlfir.copy_out %t, %was_copied to %a
    ///         : (!fir.ref<!fir.box<!fir.heap<!fir.array<?xf32>>>>, i1, !fir.box<!fir.array<?xf32>>) -> ()
    #[op("hlfir.copy_out")]
    #[format("$temp_box `,` $was_copied (`to` $var^)? attr-dict `:` functional-type(operands, results)")]
    struct CopyOut {
        temp_box: Operand<Address>,
        was_copied: Operand<{ Type::I1 }>,
        var: Option<Operand<Descriptor>>,
    }
}

/// What a designator picks in one dimension.
#[derive(Clone, Copy)]
pub enum Subscript {
    Index(Value),
    /// The first index, the last, and the step.
    Triplet([Value; 3]),
}

impl Subscript {
    pub fn first(self) -> Value {
        let (Subscript::Index(first) | Subscript::Triplet([first, ..])) = self;
        first
    }
}

impl Designate {
    pub fn subscripts(&self) -> SmallVec<[Subscript; 4]> {
        let mut rest = self.indices.iter().copied();
        let next = |&is_triplet: &i64| {
            let first = rest.next()?;
            Some(if is_triplet == 0 {
                Subscript::Index(first)
            } else {
                Subscript::Triplet([first, rest.next()?, rest.next()?])
            })
        };
        self.is_triplet.iter().map_while(next).collect()
    }

    pub fn has_triplet(&self) -> bool {
        self.is_triplet.iter().any(|&flag| flag != 0)
    }

    /// Whether it has subscripts, and nothing else.
    pub fn only_subscripts(&self) -> bool {
        self.component.is_none() && self.substring.is_empty() && self.complex_part.is_none() && !self.indices.is_empty()
    }

    /// The position and the type of the component, in a `memref` of type `ty`.
    pub fn field(&self, ty: Type) -> Option<(usize, Type)> {
        let fields = fir::as_record(types::element(ty))?.fields;
        let position = fields.position(self.component?)?;
        Some((position, fields.types[position]))
    }
}

const SUBSCRIPTS: Directive = Directive {
    parse: |p, draft, _| {
        let mut is_triplet = Vec::new();
        if p.at("(") {
            is_triplet = p.list("(", ")", |p| {
                draft.add_operand(Designate::INDICES, p.operand()?);
                if !p.eat(":") {
                    return Ok(0);
                }
                draft.add_operand(Designate::INDICES, p.operand()?);
                p.expect(":")?;
                draft.add_operand(Designate::INDICES, p.operand()?);
                Ok(-1)
            })?;
        }
        draft.set(Designate::IS_TRIPLET, &is_triplet);
        Ok(())
    },
    print: |op, p, _| {
        let subscripts = Designate::read(p.ir, op).subscripts();
        if !subscripts.is_empty() {
            p.put("(");
            p.separated(subscripts, |p, subscript| match subscript {
                Subscript::Index(index) => emit!(p, index),
                Subscript::Triplet([first, last, step]) => emit!(p, first, ":", last, ":", step),
            });
            p.put(")");
        }
    },
};

const COMPLEX_PART: Directive = Directive {
    parse: |p, draft, _| {
        for (word, is_imaginary) in [("imag", true), ("real", false)] {
            if p.eat(word) {
                draft.set(Designate::COMPLEX_PART, is_imaginary);
                break;
            }
        }
        Ok(())
    },
    print: |op, p, _| {
        if let Some(is_imaginary) = Designate::read(p.ir, op).complex_part {
            p.put(if is_imaginary { "imag" } else { "real" });
        }
    },
};

fn verify_declare(op: Declare, v: &Verifier<'_>) -> Result {
    let base = v.ty(op.memref);
    let is_reboxed = fir::is_box(base) && v.ty(op.base) == v.ty(op.variable);
    ensure!(v.ty(op.base) == base || is_reboxed, "its second result must have the type of its operand, '{base}'");
    let has_lower_bounds = op.shape.is_some_and(|shape| !v.ty(shape).is(&fir::SHAPE));
    let expected = fir::without_volatility(types::variable_type(base, has_lower_bounds));
    ensure!(fir::without_volatility(v.ty(op.variable)) == expected, "its first result must be a '{expected}'");
    ensure!(!op.skip_rebox || fir::is_box(base), "has 'skip_rebox', but no descriptor");
    check_declaration(base, op.shape.map(|shape| v.ty(shape)), op.typeparams.len())?;
    check_storage(op.storage.map(|storage| v.ty(storage)), op.storage_offset)
}

/// The element type and the rank of the component of `op`, with its subscripts applied.
fn designated_component(op: &Designate, v: &Verifier<'_>, triplets: usize) -> Result<(Type, usize)> {
    let base = v.ty(op.memref);
    let (record, rank) = (types::element(base), types::shape(base).len());
    ensure!(record.is(&fir::RECORD), "names a component of '{record}', which is no derived type");
    let Some((_, field)) = op.field(base) else { bail!("names a component that '{record}' does not have") };
    let own_rank = types::shape(field).len();
    if !types::is_array(field) {
        ensure!(op.indices.is_empty(), "has subscripts for a component that is no array");
        return Ok((types::element(field), rank));
    }
    ensure!(rank == 0 || !op.indices.is_empty() && triplets == 0, "must pick one element of the component of an array");
    if op.indices.is_empty() {
        return Ok((types::element(field), own_rank));
    }
    let Some(shape) = op.component_shape.map(|shape| v.ty(shape)) else {
        bail!("needs the shape of the component that it indexes")
    };
    ensure!(op.is_triplet.len() == own_rank, "has {} subscripts for {own_rank} dimensions", op.is_triplet.len());
    ensure!(
        !shape.is(&fir::SHIFT) && fir::bounds_rank(shape) == Some(own_rank),
        "needs the extents of the {own_rank} dimensions of its component"
    );
    Ok((types::element(field), rank + triplets))
}

fn verify_designate(op: Designate, v: &Verifier<'_>) -> Result {
    let (base, result) = (v.ty(op.memref), v.ty(op.result));
    let triplets = op.is_triplet.iter().filter(|&&flag| flag != 0).count();
    ensure!(op.indices.len() == op.is_triplet.len() + 2 * triplets, "has other subscripts than 'is_triplet' says");
    let own_rank = types::shape(base).len();
    let (mut element, rank) = if op.component.is_some() {
        designated_component(&op, v, triplets)?
    } else if op.indices.is_empty() {
        (types::element(base), own_rank)
    } else {
        ensure!(op.is_triplet.len() == own_rank, "has {} subscripts for {own_rank} dimensions", op.is_triplet.len());
        (types::element(base), triplets)
    };
    if !op.substring.is_empty() {
        ensure!(element.is(&fir::CHARACTER), "takes a substring of '{element}', which is no string");
        ensure!(op.substring.len() == 2, "needs both bounds of a substring");
    }
    if op.complex_part.is_some() {
        let Some(part) = element.as_complex() else { bail!("takes a part of '{element}', which is not complex") };
        element = part;
    }
    let given = types::element(result);
    let are_strings = [given, element].iter().all(|ty| ty.is(&fir::CHARACTER));
    ensure!(given == element || are_strings, "gives elements of '{element}', not of '{given}'");
    if types::stored_box(result).is_some() {
        ensure!(
            op.component.is_some() && op.indices.is_empty() && op.substring.is_empty() && op.complex_part.is_none(),
            "can give the address of a descriptor only for a whole component"
        );
        return Ok(());
    }
    ensure!(types::shape(result).len() == rank, "gives a variable of rank {rank}");
    ensure!(op.shape.is_some() == (rank > 0), "needs a shape if it gives an array, and for nothing else");
    let has_extents = |shape: Type| !shape.is(&fir::SHIFT) && fir::bounds_rank(shape) == Some(rank);
    ensure!(op.shape.is_none_or(|shape| has_extents(v.ty(shape))), "needs the extents of its {rank} dimensions");
    check_lengths(given, op.typeparams.len())
}

/// Checks that `count` is the number of length parameters that `element` has.
pub(super) fn check_lengths(element: Type, count: usize) -> Result {
    let wanted = if element.is(&fir::CHARACTER) { 1 } else { fir::len_param_count(element) };
    ensure!(count == wanted, "has {count} length parameters, but '{element}' takes {wanted}");
    Ok(())
}

fn verify_parent(op: ParentComponent, v: &Verifier<'_>) -> Result {
    let (base, result) = (v.ty(op.memref), v.ty(op.result));
    let (shape, given) = (types::shape(base), types::shape(result));
    let rank = op.shape.and_then(|shape| fir::bounds_rank(v.ty(shape))).unwrap_or(0);
    ensure!(rank == shape.len(), "needs a shape for an array, of the same rank, and for nothing else");
    ensure!(given.len() == rank, "gives a variable of rank {rank}");
    ensure!(shape.iter().zip(given).all(|(&x, &y)| may_agree(x, y)), "cannot change the extents");
    ensure!([base, result].iter().all(|&ty| types::element(ty).is(&fir::RECORD)), "takes and gives derived types");
    ensure!(!types::is_polymorphic(result), "cannot give a polymorphic variable");
    check_lengths(types::element(result), op.typeparams.len())?;
    ensure!(
        result.is(&fir::BOX) || rank == 0 && op.typeparams.is_empty(),
        "must give a descriptor for an array, or for a type with length parameters"
    );
    Ok(())
}

fn verify_assign(op: Assign, v: &Verifier<'_>) -> Result {
    let lhs = v.ty(op.lhs);
    let contents = fir::box_contents(fir::pointee(lhs).unwrap_or(lhs));
    ensure!(!op.realloc || contents.is_some_and(|it| it.is(&fir::HEAP)), "can reallocate only an ALLOCATABLE");
    ensure!(
        !op.keeps_length || op.realloc && types::is_string(lhs),
        "can keep the length only of an ALLOCATABLE string"
    );
    Ok(())
}
