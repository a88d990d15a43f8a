//! Stack slots, addresses, loads, stores and atomic updates.

use terrace_ir::class::{DenseI32Array, I64Attr, SignlessInt, StringAttr, TypeAttr};
use terrace_ir::{
    Builder, Directive, Draft, Effects, Folded, Folder, Parser, Printer, Read, Result, SmallVec, Type, Value, Values,
    Verifier, bail, emit, ensure, ops,
};

use super::{
    AccessGroups, Aggregate, AliasScopes, AnyLlvm, AtomicBinOp, AtomicOrdering, DIALECT, Dereferenceable, GepFlags,
    Ints, Loadable, Pointer, Pointers, TARGET, TbaaTags, as_array, as_struct, is_float, is_loadable, is_pointer,
    struct_type, vector_element,
};

ops! {
    /// Reserves `count` elements on the stack until the function returns.
    ///
    ///     %p = llvm.alloca %n x f64 {alignment = 16 : i64} : (i64) -> !llvm.ptr
    #[op("llvm.alloca", parse = parse_alloca, print = print_alloca, verify = verify_alloca)]
    struct Alloca {
        count: Operand<SignlessInt>,
        elem_type: Prop<TypeAttr>,
        alignment: Option<Prop<I64Attr>>,
        inalloca: Flag,
        #[allocate]
        result: Def<Pointer>,
    }

    /// The address of an element. The first index steps over whole `elem_type`s, and the rest go inside one.
    ///
    ///     %q = llvm.getelementptr inbounds %p[%i, 1] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i32, f32)>
    #[op("llvm.getelementptr", traits(Pure), verify = verify_gep, fold = fold_gep)]
    #[format(
        "($flags^)? $base `[` custom<GepIndices>($dynamic_indices, $raw_indices) `]` attr-dict",
        "`:` functional-type(operands, results) `,` $elem_type"
    )]
    struct Gep {
        base: Operand<Pointers>,
        dynamic_indices: Vec<Operand<Ints>>,
        /// Read these through [`Gep::indices`].
        #[name("rawConstantIndices")]
        raw_indices: Prop<DenseI32Array>,
        elem_type: Prop<TypeAttr>,
        #[name("noWrapFlags")]
        #[default(GepFlags::NONE)]
        flags: Prop<GepFlags>,
        result: Def<Pointers>,
    }

    /// Reads memory.
    ///
    ///     %a = llvm.load %p : !llvm.ptr -> f32
    ///     %b = llvm.load volatile %p atomic acquire {alignment = 4 : i64} : !llvm.ptr -> i32
    #[op("llvm.load", verify = verify_load, effects = |op, _| access_effects(Effects::READ, op.volatile, op.ordering))]
    #[format(
        "(`volatile` $volatile^)? $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?",
        "(`invariant` $invariant^)? (`invariant_group` $invariant_group^)? (`dereferenceable` `` $dereferenceable^)?",
        "attr-dict `:` type($address) `->` type($result)"
    )]
    struct Load {
        #[read]
        address: Operand<Pointer>,
        alignment: Option<Prop<I64Attr>>,
        #[name("volatile_")]
        volatile: Flag,
        nontemporal: Flag,
        invariant: Flag,
        #[name("invariantGroup")]
        invariant_group: Flag,
        #[default(AtomicOrdering::NotAtomic)]
        ordering: Prop<AtomicOrdering>,
        syncscope: Option<Prop<StringAttr>>,
        dereferenceable: Option<Prop<Dereferenceable>>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        result: Def<Loadable>,
    }

    /// Writes memory.
    ///
    ///     llvm.store %a, %p : f32, !llvm.ptr
    #[op("llvm.store", verify = verify_store, effects = |op, _| access_effects(Effects::WRITE, op.volatile, op.ordering))]
    #[format(
        "(`volatile` $volatile^)? $value `,` $address (`atomic` (`syncscope` `(` $syncscope^ `)`)? $ordering^)?",
        "(`invariant_group` $invariant_group^)? attr-dict `:` type($value) `,` type($address)"
    )]
    struct Store {
        value: Operand<Loadable>,
        #[write]
        address: Operand<Pointer>,
        alignment: Option<Prop<I64Attr>>,
        #[name("volatile_")]
        volatile: Flag,
        nontemporal: Flag,
        #[name("invariantGroup")]
        invariant_group: Flag,
        #[default(AtomicOrdering::NotAtomic)]
        ordering: Prop<AtomicOrdering>,
        syncscope: Option<Prop<StringAttr>>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
    }

    /// Combines a value with memory in one step, and gives what was there before.
    ///
    ///     %old = llvm.atomicrmw add %p, %a acq_rel : !llvm.ptr, i32
    #[op("llvm.atomicrmw", verify = verify_atomic_rmw)]
    #[format(
        "(`volatile` $volatile^)? $bin_op $address `,` $value (`syncscope` `(` $syncscope^ `)`)? $ordering",
        "attr-dict `:` type($address) `,` type($value)"
    )]
    struct AtomicRmw<T: AnyLlvm> {
        bin_op: Prop<AtomicBinOp>,
        address: Operand<Pointer>,
        value: Operand<T>,
        ordering: Prop<AtomicOrdering>,
        syncscope: Option<Prop<StringAttr>>,
        alignment: Option<Prop<I64Attr>>,
        #[name("volatile_")]
        volatile: Flag,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        result: Def<T>,
    }

    /// Writes `value` if memory holds `expected`. Gives what was there, and whether it wrote.
    ///
    ///     %r = llvm.cmpxchg %p, %old, %new acq_rel monotonic : !llvm.ptr, i32
    #[op("llvm.cmpxchg", verify = verify_cmpxchg)]
    #[format(
        "(`weak` $weak^)? (`volatile` $volatile^)? $address `,` $expected `,` $value (`syncscope` `(` $syncscope^ `)`)?",
        "$success_ordering $failure_ordering attr-dict `:` type($address) `,` type($value)"
    )]
    struct CmpXchg<T: AnyLlvm> {
        address: Operand<Pointer>,
        expected: Operand<T>,
        value: Operand<T>,
        success_ordering: Prop<AtomicOrdering>,
        failure_ordering: Prop<AtomicOrdering>,
        syncscope: Option<Prop<StringAttr>>,
        alignment: Option<Prop<I64Attr>>,
        weak: Flag,
        #[name("volatile_")]
        volatile: Flag,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        #[ty(with_flag(value))]
        result: Def<Aggregate>,
    }

    /// Takes the next variadic argument from a list.
    ///
    ///     %r = llvm.va_arg %list : (!llvm.ptr) -> i32
    #[op("llvm.va_arg")]
    #[format("$list attr-dict `:` functional-type($list, $result)")]
    struct VaArg {
        list: Operand<Pointer>,
        result: Def<AnyLlvm>,
    }

    /// Orders the memory accesses around it.
    ///
    ///     llvm.fence syncscope("agent") seq_cst
    #[op("llvm.fence", verify = verify_fence)]
    #[format("(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict")]
    struct Fence {
        ordering: Prop<AtomicOrdering>,
        syncscope: Option<Prop<StringAttr>>,
    }
}

/// A struct of `ty` and an `i1` for each of its elements.
pub(super) fn with_flag(ty: Type) -> Option<Type> {
    Some(struct_type(&[ty, ty.with_element(Type::I1)]))
}

/// An access that is volatile or synchronises may affect any memory.
fn access_effects(own: Effects, volatile: bool, ordering: AtomicOrdering) -> Effects {
    if volatile || ordering.value() > AtomicOrdering::Unordered.value() { Effects::READ | Effects::WRITE } else { own }
}

fn parse_alloca(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.eat("inalloca") {
        draft.set(Alloca::INALLOCA, ());
    }
    draft.add_operand(Alloca::COUNT, p.operand()?);
    p.expect("x")?;
    draft.set(Alloca::ELEM_TYPE, p.ty()?);
    // An alignment of zero means none.
    for &(name, value) in p.optional_dictionary()?.entries() {
        if name != "alignment" || value.as_i64() != Some(0) {
            draft.set_attr(name.as_str(), value);
        }
    }
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    draft.add_types(Alloca::COUNT, &inputs);
    draft.add_types(Alloca::RESULT, &results);
    Ok(())
}

fn print_alloca(op: Alloca, p: &mut Printer<'_>) {
    emit!(p, if op.inalloca { " inalloca " } else { " " }, op.count, " x ", op.elem_type);
    let hidden = [Alloca::ELEM_TYPE.into(), Alloca::INALLOCA.into(), Alloca::ALIGNMENT.into()];
    p.attr_dict(op.id, &hidden[..if op.alignment == Some(0) { 3 } else { 2 }]);
    p.put(" : ");
    p.functional_type(&[op.count], &[op.result]);
}

fn verify_alloca(op: Alloca, _: &Verifier<'_>) -> Result {
    ensure!(!op.elem_type.is(&TARGET) || is_loadable(op.elem_type), "cannot put '{}' in memory", op.elem_type);
    Ok(())
}

/// An index of [`gep`]. One into a struct must be constant.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum GepIndex {
    Constant(i32),
    Value(Value),
}

impl From<i32> for GepIndex {
    fn from(index: i32) -> GepIndex {
        GepIndex::Constant(index)
    }
}

impl From<Value> for GepIndex {
    fn from(index: Value) -> GepIndex {
        GepIndex::Value(index)
    }
}

/// Stands for an operand among the constant indices.
const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// Upstream holds constant indices in 29 bits, and leaves larger ones as operands.
const FOLDED_INDICES: std::ops::Range<i64> = -(1 << 28)..1 << 28;

impl Gep {
    pub fn indices(&self) -> impl Iterator<Item = GepIndex> {
        let mut dynamic = self.dynamic_indices.iter();
        self.raw_indices.iter().filter_map(move |&raw| match raw {
            DYNAMIC_INDEX => dynamic.next().map(|&value| value.into()),
            _ => Some((raw as i32).into()),
        })
    }
}

fn split_indices(indices: impl Iterator<Item = GepIndex>) -> (Values, SmallVec<[i64; 4]>) {
    let (mut values, mut raw) = (Values::new(), SmallVec::new());
    for index in indices {
        raw.push(match index {
            GepIndex::Constant(index) => index.into(),
            GepIndex::Value(value) => {
                values.push(value);
                DYNAMIC_INDEX
            }
        });
    }
    (values, raw)
}

/// The type that `index` reaches in `ty`.
fn step_into(ty: Type, index: GepIndex) -> Option<Type> {
    match (as_struct(ty), index) {
        (Some(parts), GepIndex::Constant(index)) => parts.fields.get(usize::try_from(index).ok()?).copied(),
        (Some(_), GepIndex::Value(_)) => None,
        (None, _) => as_array(ty).map(|array| array.element).or(ty.as_vector().map(|vector| vector.element)),
    }
}

/// `llvm.getelementptr base[indices]` over `element`, with the type of `base`: `gep(b, ty, p, &[i.into(), 1.into()])`.
pub fn gep(b: &mut Builder<'_>, element: Type, base: Value, indices: &[GepIndex]) -> Value {
    gep_with_flags(b, element, base, indices, GepFlags::NONE)
}

/// As [`gep`]. In both, a constant value that indexes a struct becomes a constant index.
pub fn gep_with_flags(b: &mut Builder<'_>, element: Type, base: Value, indices: &[GepIndex], flags: GepFlags) -> Value {
    let mut inside = None;
    let (values, raw) = split_indices(indices.iter().enumerate().map(|(position, &index)| {
        let index = match index {
            GepIndex::Value(value) if inside.and_then(as_struct).is_some() => constant_index(b, value),
            _ => index,
        };
        inside = if position == 0 { Some(element) } else { inside.and_then(|ty| step_into(ty, index)) };
        index
    }));
    let ty = b.ty(base);
    let result = getelementptr(b, base, &values, &raw, element, ty);
    if let Some(op) = b.def_op(result).filter(|_| flags != GepFlags::NONE) {
        b.set(op, Gep::FLAGS, flags);
    }
    result
}

/// `value` as a constant index, if it can be one.
fn constant_index(ir: &Folder<'_>, value: Value) -> GepIndex {
    let constant = super::arithmetic::scalar_int(ir, value).and_then(|int| int.to_i64());
    constant.filter(|index| FOLDED_INDICES.contains(index)).map_or(value.into(), |index| (index as i32).into())
}

const GEP_INDICES: Directive = Directive {
    parse: |p, draft, _| {
        let raw = p.separated(|p| {
            if p.at_operand() {
                draft.add_operand(Gep::DYNAMIC_INDICES, p.operand()?);
                return Ok(DYNAMIC_INDEX);
            }
            p.integer::<i32>().map(i64::from)
        })?;
        draft.set(Gep::RAW_INDICES, &raw);
        Ok(())
    },
    print: |op, p, _| {
        p.separated(Gep::read(p.ir, op).indices(), |p, index| match index {
            GepIndex::Constant(index) => p.put(index),
            GepIndex::Value(value) => p.put(value),
        })
    },
};

fn verify_gep(op: Gep, _: &Verifier<'_>) -> Result {
    let wanted = op.raw_indices.iter().filter(|&&raw| raw == DYNAMIC_INDEX).count();
    ensure!(wanted == op.dynamic_indices.len(), "expected {wanted} index operands, as 'rawConstantIndices' says");
    ensure!(
        op.flags.contains(GepFlags::NUSW) || !op.flags.contains(GepFlags::INBOUNDS_FLAG),
        "'inbounds_flag' cannot be used alone; write 'inbounds'"
    );
    let mut ty = op.elem_type;
    for (position, index) in op.indices().enumerate().skip(1) {
        ty = match (step_into(ty, index), as_struct(ty), index) {
            (Some(inner), ..) => inner,
            (_, Some(_), GepIndex::Value(_)) => bail!("index {position} goes into a struct, so it must be constant"),
            (_, Some(_), _) => bail!("index {position} is out of bounds for '{ty}'"),
            _ => bail!("index {position} goes into '{ty}', which has no members"),
        };
    }
    Ok(())
}

fn fold_gep(op: Gep, ir: &mut Folder<'_>) -> Option<Folded> {
    let (values, raw) = split_indices(op.indices().map(|index| match index {
        GepIndex::Value(value) => constant_index(ir, value),
        constant => constant,
    }));
    if raw[..] == [0] && ir.ty(op.base) == ir.ty(op.result) {
        return Some(op.base.into());
    }
    (values.len() < op.dynamic_indices.len()).then(|| {
        ir.set_field(op.id, Gep::DYNAMIC_INDICES, &values);
        ir.set(op.id, Gep::RAW_INDICES, &raw);
        Folded::InPlace
    })
}

/// Whether the hardware can access a `ty` in one step.
fn is_atomic_type(ty: Type) -> bool {
    let whole_bytes = ty.bit_width().is_none_or(|width| width >= 8 && width.is_power_of_two());
    (ty.is_int() || is_float(ty) || is_pointer(ty)) && whole_bytes
}

fn verify_access(ty: Type, ordering: AtomicOrdering, banned: AtomicOrdering, aligned: bool, scoped: bool) -> Result {
    if ordering == AtomicOrdering::NotAtomic {
        ensure!(!scoped, "has a syncscope, but is not atomic");
        return Ok(());
    }
    ensure!(is_atomic_type(ty), "cannot access '{ty}' atomically");
    ensure!(
        ordering != banned && ordering != AtomicOrdering::AcqRel,
        "cannot have the ordering '{}'",
        ordering.keyword()
    );
    ensure!(aligned, "is atomic, so it needs an alignment");
    Ok(())
}

fn verify_load(op: Load, v: &Verifier<'_>) -> Result {
    ensure!(op.dereferenceable.is_none() || is_pointer(v.ty(op.result)), "only a pointer can be dereferenceable");
    verify_access(v.ty(op.result), op.ordering, AtomicOrdering::Release, op.alignment.is_some(), op.syncscope.is_some())
}

fn verify_store(op: Store, v: &Verifier<'_>) -> Result {
    verify_access(v.ty(op.value), op.ordering, AtomicOrdering::Acquire, op.alignment.is_some(), op.syncscope.is_some())
}

fn at_least(ordering: AtomicOrdering, least: AtomicOrdering) -> Result {
    ensure!(ordering.value() >= least.value(), "needs an ordering of at least '{}'", least.keyword());
    Ok(())
}

fn verify_atomic_rmw(op: AtomicRmw, v: &Verifier<'_>) -> Result {
    use AtomicBinOp::*;
    let ty = v.ty(op.value);
    let fits = match op.bin_op {
        FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
            is_float(vector_element(ty).unwrap_or(ty)) && !ty.as_vector().is_some_and(|vector| vector.is_scalable())
        }
        Xchg => is_atomic_type(ty),
        _ => matches!(ty.int_width(), Some(8 | 16 | 32 | 64)),
    };
    ensure!(fits, "cannot apply '{}' to '{ty}'", op.bin_op.keyword());
    at_least(op.ordering, AtomicOrdering::Monotonic)
}

fn verify_cmpxchg(op: CmpXchg, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.value);
    ensure!(is_atomic_type(ty) && !is_float(ty), "cannot compare and exchange '{ty}'");
    ensure!(
        !matches!(op.failure_ordering, AtomicOrdering::Release | AtomicOrdering::AcqRel),
        "writes nothing on failure, so that ordering cannot be '{}'",
        op.failure_ordering.keyword()
    );
    at_least(op.success_ordering, AtomicOrdering::Monotonic)
        .and(at_least(op.failure_ordering, AtomicOrdering::Monotonic))
}

fn verify_fence(op: Fence, _: &Verifier<'_>) -> Result {
    at_least(op.ordering, AtomicOrdering::Acquire)
}
