//! Allocating, reading and writing memory.

use terrace_dialects::llvm::{AccessGroups, TbaaTags};
use terrace_ir::class::{AnyType, I32Attr, StringAttr, TypeAttr};
use terrace_ir::{
    DYNAMIC, Draft, Effects, Op, Parser, Printer, Read, Result, Type, Value, Verifier, bail, emit, ensure, ops,
};

use super::DIALECT;
use crate::types::{self, Address, FixedAggregateAddress, Heap, Integer, Reference, pointee};

ops! {
    /// Reserves a variable on the stack. Lengths in parentheses and then extents give what its type leaves open.
    ///
    ///     %p = fir.alloca !fir.array<?x!fir.char<1,?>>(%len : i32), %n {bindc_name = "words"}
    #[op("fir.alloca", parse = parse_allocation, print = print_allocation, verify = verify_allocation)]
    struct Alloca {
        in_type: Prop<TypeAttr>,
        uniq_name: Option<Prop<StringAttr>>,
        bindc_name: Option<Prop<StringAttr>>,
        /// It must stay in its region.
        pinned: Flag,
        typeparams: Vec<Operand<Integer>>,
        shape: Vec<Operand<Integer>>,
        #[allocate]
        #[ty(stack_address(in_type))]
        result: Def<Reference>,
    }

    /// Reserves a variable on the heap.
    ///
    ///     %p = fir.allocmem !fir.array<?xf32>, %n
    #[op("fir.allocmem", parse = parse_allocation, print = print_allocation, verify = verify_allocation)]
    struct AllocMem {
        in_type: Prop<TypeAttr>,
        uniq_name: Option<Prop<StringAttr>>,
        bindc_name: Option<Prop<StringAttr>>,
        typeparams: Vec<Operand<Integer>>,
        shape: Vec<Operand<Integer>>,
        #[allocate]
        #[ty(heap_address(in_type))]
        result: Def<Heap>,
    }

    /// Releases what `fir.allocmem` reserved.
    ///
    ///     fir.freemem %p : !fir.heap<!fir.array<?xf32>>
    #[op("fir.freemem")]
    #[format("$address attr-dict `:` type($address)")]
    struct FreeMem {
        #[free]
        address: Operand<Heap>,
    }

    /// Reads memory. Loading a descriptor takes a copy of it.
    ///
    ///     %x = fir.load %p : !fir.ref<f32>
    #[op("fir.load", effects = |op, ir| access_effects(Effects::READ, ir.ty(op.address)))]
    #[format("$address attr-dict `:` type($address)")]
    struct Load {
        #[read]
        address: Operand<Address>,
        tbaa: Option<Prop<TbaaTags>>,
        nontemporal: Flag,
        #[name("accessGroups")]
        access_groups: Option<Prop<AccessGroups>>,
        #[ty(pointee(address))]
        result: Def<AnyType>,
    }

    /// Writes memory.
    ///
    ///     fir.store %x to %p : !fir.ref<f32>
    #[op("fir.store", effects = |op, ir| access_effects(Effects::WRITE, ir.ty(op.address)))]
    #[format("$value `to` $address attr-dict `:` type($address)")]
    struct Store {
        #[ty(pointee(address))]
        value: Operand<AnyType>,
        #[write]
        address: Operand<Address>,
        tbaa: Option<Prop<TbaaTags>>,
        nontemporal: Flag,
        #[name("accessGroups")]
        access_groups: Option<Prop<AccessGroups>>,
    }

    /// Copies a variable whose size is constant.
    ///
    ///     fir.copy %a to %b no_overlap : !fir.ref<!fir.array<4xi32>>, !fir.ref<!fir.array<4xi32>>
    #[op("fir.copy", verify = verify_copy)]
    #[format("$source `to` $destination (`no_overlap` $no_overlap^)? attr-dict `:` type(operands)")]
    struct CopyMemory {
        #[read]
        source: Operand<FixedAggregateAddress>,
        #[write]
        destination: Operand<FixedAggregateAddress>,
        no_overlap: Flag,
    }

    /// Copies `count` characters to a string of another kind.
    ///
    ///     fir.char_convert %a for %n to %b : !fir.ref<!fir.char<1,?>>, i32, !fir.ref<!fir.char<4,?>>
    #[op("fir.char_convert", verify = verify_char_convert)]
    #[format("$from `for` $count `to` $to attr-dict `:` type(operands)")]
    struct CharConvert {
        #[read]
        from: Operand<Address>,
        count: Operand<Integer>,
        #[write]
        to: Operand<Address>,
    }

    /// Says that memory will soon be needed.
    ///
    ///     fir.prefetch %p {read, data, localityHint = 3 : i32} : !fir.ref<f32>
    #[op("fir.prefetch", parse = parse_prefetch, print = print_prefetch, verify = verify_prefetch)]
    struct Prefetch {
        address: Operand<Address>,
        #[name("rw")]
        is_write: Flag,
        #[name("localityHint")]
        locality: Prop<I32Attr>,
        #[name("cacheType")]
        is_data: Flag,
    }
}

fn stack_address(ty: Type) -> Option<Type> {
    (!ty.is(&types::REFERENCE)).then(|| types::wrap(&types::REFERENCE, ty))
}

fn heap_address(ty: Type) -> Option<Type> {
    let is_address = (pointee(ty).is_some() && !ty.is(&types::LLVM_POINTER)) || ty.as_function().is_some();
    (!is_address).then(|| types::wrap(&types::HEAP, ty))
}

/// A volatile access may affect any memory.
fn access_effects(own: Effects, address: Type) -> Effects {
    if types::is_volatile(address) { Effects::READ | Effects::WRITE } else { own }
}

/// What `fir.alloca` and `fir.allocmem` share.
pub struct Allocation {
    pub ty: Type,
    pub typeparams: terrace_ir::Values,
    pub shape: terrace_ir::Values,
}

impl Read for Allocation {
    fn read_with(ir: &terrace_ir::Body, op: Op, operands: &[Value]) -> Allocation {
        if ir.is::<Alloca>(op) {
            let op = Alloca::read_with(ir, op, operands);
            Allocation { ty: op.in_type, typeparams: op.typeparams, shape: op.shape }
        } else {
            let op = AllocMem::read_with(ir, op, operands);
            Allocation { ty: op.in_type, typeparams: op.typeparams, shape: op.shape }
        }
    }
}

fn parse_allocation(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set_attr("in_type", terrace_ir::Attr::of_type(p.ty()?));
    if p.eat("(") {
        draft.add_operands(Alloca::TYPEPARAMS, p.operands()?);
        p.expect(":")?;
        draft.add_types(Alloca::TYPEPARAMS, &p.types()?);
        p.expect(")")?;
    }
    while p.eat(",") {
        draft.add_operand(Alloca::SHAPE, p.operand()?);
        draft.add_type(Alloca::SHAPE, Type::INDEX);
    }
    p.attr_dict(draft)
}

fn print_allocation(op: Op, p: &mut Printer<'_>) {
    let Allocation { ty, typeparams, shape } = Allocation::read(p.ir, op);
    emit!(p, " ", ty);
    if !typeparams.is_empty() {
        emit!(p, "(", typeparams, " : ", p.ir.types(&typeparams), ")");
    }
    shape.iter().for_each(|extent| emit!(p, ", ", extent));
    p.attr_dict(op, p.ir.kind(op).prop_named("in_type").as_slice());
}

fn verify_allocation(op: Allocation, _: &Verifier<'_>) -> Result {
    let (ty, element, lengths) = (op.ty, types::scalar(op.ty), op.typeparams.len());
    let has_extents = |ty, given| {
        let open = |shape: &[i64]| shape.iter().filter(|&&extent| extent == DYNAMIC).count();
        types::as_array(ty).is_none_or(|array| !array.shape.is_empty() && open(array.shape) <= given)
    };
    ensure!(has_extents(ty, op.shape.len()), "needs an extent for each '?' in '{ty}'");
    let fields = types::as_record(ty).map_or(&[][..], |record| record.fields.types);
    ensure!(fields.iter().all(|&field| has_extents(field, 0)), "cannot allocate a field of unknown shape");
    let wanted = match types::as_char(element) {
        Some(char) => usize::from(char.len.is_none()),
        None if lengths == 0 => 0,
        None => types::len_param_count(element),
    };
    ensure!(lengths == wanted, "has {lengths} length parameters, but '{element}' takes {wanted}");
    Ok(())
}

fn verify_copy(op: CopyMemory, v: &Verifier<'_>) -> Result {
    ensure!(pointee(v.ty(op.source)) == pointee(v.ty(op.destination)), "must copy between variables of one type");
    Ok(())
}

fn verify_char_convert(op: CharConvert, v: &Verifier<'_>) -> Result {
    let [Some(from), Some(to)] = [op.from, op.to].map(|string| types::as_char(types::element_behind(v.ty(string))))
    else {
        bail!("must convert between the addresses of characters")
    };
    ensure!(from.kind != to.kind, "must convert between different kinds");
    Ok(())
}

fn parse_prefetch(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Prefetch::ADDRESS, p.operand()?);
    p.expect("{")?;
    for (flag, set, clear) in [(Prefetch::IS_WRITE, "write", "read"), (Prefetch::IS_DATA, "data", "instruction")] {
        if p.eat(set) {
            draft.set(flag, ());
        } else if !p.eat(clear) {
            return Err(p.error(format!("expected '{set}' or '{clear}'")));
        }
        p.expect(",")?;
    }
    p.expect_all(&["localityHint", "="])?;
    draft.set_prop(Prefetch::LOCALITY, p.attr()?);
    p.expect("}")?;
    draft.add_type(Prefetch::ADDRESS, p.colon_type()?);
    Ok(())
}

fn print_prefetch(op: Prefetch, p: &mut Printer<'_>) {
    emit!(p, " ", op.address, if op.is_write { " {write, " } else { " {read, " });
    emit!(p, if op.is_data { "data" } else { "instruction" }, ", localityHint = ", op.locality, " : i32} : ");
    p.put(p.ir.ty(op.address));
}

fn verify_prefetch(op: Prefetch, _: &Verifier<'_>) -> Result {
    ensure!((0..=3).contains(&op.locality), "its 'localityHint' must be from 0 to 3");
    Ok(())
}
