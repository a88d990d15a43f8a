//! Conversions, and arithmetic on complex numbers.

use terrace_dialects::arith::{FastMath, FloatPredicate};
use terrace_dialects::llvm;
use terrace_ir::class::AnyType;
use terrace_ir::{
    Body, Builder, Draft, Folded, Folder, Op, Parser, Printer, Result, Type, Value, Verifier, emit, ensure, ops,
};
use terrace_rewrite::ViewLike;

use super::DIALECT;
use crate::types::{self, Complex, Logical, Variable};

ops! {
    /// Converts between numbers, between logicals and integers, between addresses, or between descriptors.
    ///
    /// It also views an array's descriptor as a strided memref, or the reverse, without copying the elements.
    ///
    ///     %r = fir.convert %n : (i32) -> f64
    ///     %m = fir.convert %b : (!fir.box<!fir.array<?x?xf64>>) -> memref<?x?xf64, strided<[?, ?]>>
    #[op("fir.convert", traits(NoEffect), verify = verify_convert, fold = fold_convert)]
    #[op(implements(ViewLike { source: converted_address }))]
    #[format("$value attr-dict `:` functional-type($value, results)")]
    struct Convert {
        value: Operand<AnyType>,
        result: Def<AnyType>,
    }

    /// Adds or removes `volatile`.
    ///
    ///     %q = fir.volatile_cast %p : (!fir.ref<i32>) -> !fir.ref<i32, volatile>
    #[op("fir.volatile_cast", traits(Pure, Cast), verify = verify_volatile_cast)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$value attr-dict `:` functional-type($value, results)")]
    struct VolatileCast {
        value: Operand<Variable>,
        result: Def<Variable>,
    }

    /// Parentheses, across which arithmetic must not be regrouped.
    ///
    ///     %r = fir.no_reassoc %x : f32
    #[op("fir.no_reassoc", traits(NoEffect))]
    #[format("$value attr-dict `:` type($value)")]
    struct NoReassoc<T: AnyType> {
        value: Operand<T>,
        result: Def<T>,
    }

    #[op(traits(NoEffect))]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct ComplexBinary<T: Complex> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<T>,
    }

    /// Adds complex numbers.
    ///
    ///     %r = fir.addc %a, %b : complex<f32>
    #[op("fir.addc", traits(Commutative))]
    struct AddC(ComplexBinary);

    /// Subtracts complex numbers.
    ///
    ///     %r = fir.subc %a, %b : complex<f32>
    #[op("fir.subc")]
    struct SubC(ComplexBinary);

    /// Multiplies complex numbers.
    ///
    ///     %r = fir.mulc %a, %b : complex<f32>
    #[op("fir.mulc", traits(Commutative))]
    struct MulC(ComplexBinary);

    /// Divides complex numbers by the plain formula.
    ///
    ///     %r = fir.divc %a, %b : complex<f32>
    #[op("fir.divc")]
    struct DivC(ComplexBinary);

    /// Negates a complex number.
    ///
    ///     %r = fir.negc %a : complex<f32>
    #[op("fir.negc", traits(NoEffect))]
    #[format("$operand attr-dict `:` type($result)")]
    struct NegC<T: Complex> {
        operand: Operand<T>,
        result: Def<T>,
    }

    /// Compares complex numbers. Any predicate but `oeq` and `une` looks at the real parts alone.
    ///
    ///     %r = fir.cmpc "oeq", %a, %b : complex<f32>
    #[op("fir.cmpc", traits(NoEffect), parse = parse_cmpc, print = print_cmpc, verify = verify_cmpc)]
    struct CmpC<T: Complex> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        result: Def<Logical>,
    }
}

/// `value` as a `ty`, with no op if it is one already.
pub fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { convert(b, value, ty) }
}

/// The integer constant behind `value` and any conversions between integers that can hold it.
pub fn constant_through_conversions(ir: &Body, mut value: Value) -> Option<i64> {
    const MOST_CONVERSIONS: usize = 8;
    let mut narrowest = 64;
    for _ in 0..MOST_CONVERSIONS {
        let ty = ir.ty(value);
        narrowest = ty.storage_width().filter(|_| ty.is_signless_int_or_index())?.min(narrowest);
        match ir.producer::<Convert>(value) {
            Some(conversion) => value = conversion.value,
            None => {
                let unused = 64 - narrowest;
                return ir.constant_i64(value).filter(|&number| narrowest > 1 && number << unused >> unused == number);
            }
        }
    }
    None
}

fn is_integer_like(ty: Type) -> bool {
    types::is_integer(ty) || ty.is(&types::LOGICAL)
}

fn is_pointer_like(ty: Type) -> bool {
    types::pointee(ty).is_some()
        || ty.as_function().is_some()
        || ty.as_memref().is_some()
        || ty.is(&types::TYPE_DESC)
        || llvm::is_pointer(ty)
}

/// Whether a descriptor and a memref can view the same array.
fn is_view_of(descriptor: Type, memref: Type) -> bool {
    let data = types::referent(descriptor);
    let shape = types::as_array(data).map_or(&[][..], |array| array.shape);
    descriptor.is(&types::BOX)
        && types::rank(descriptor).is_some()
        && memref.as_memref().is_some_and(|memref| {
            memref.element == types::scalar(data)
                && memref.space.is_none()
                && memref.strided().is_some()
                && terrace_ir::shapes_compatible(shape, memref.shape)
        })
}

fn can_convert(from: Type, to: Type) -> bool {
    let both = |test: &dyn Fn(Type) -> bool| test(from) && test(to);
    let vector_bits = |ty: Type| match (ty.params(&types::VECTOR), ty.as_vector()) {
        (Some(params), _) => Some((params.ints[0], params.types[0].bit_width()?)),
        (_, Some(vector)) => Some((ty.element_count()?, vector.element.bit_width()?)),
        _ => None,
    };
    from == to
        || both(&is_integer_like)
        || both(&|ty| is_pointer_like(ty) || types::is_integer(ty))
        || both(&|ty| types::is_integer(ty) || ty.is_float())
        || both(&types::is_complex)
        || both(&|ty| ty.is(&types::BOX_PROC))
        || can_convert_descriptor(from, to)
        || vector_bits(from).is_some_and(|bits| vector_bits(to) == Some(bits))
        || (both(&|ty| ty.is(&types::RECORD)) && types::members(from) == types::members(to))
        || is_view_of(from, to)
        || is_view_of(to, from)
}

/// Where a type is polymorphic, the address of a descriptor may stand for the descriptor.
fn can_convert_descriptor(from: Type, to: Type) -> bool {
    let [source, target] = [from, to].map(|ty| types::pointee(ty).unwrap_or(ty));
    let is_record = types::is_box(source) && types::element_behind(source).is(&types::RECORD);
    (to.is(&types::BOX) && (from.is(&types::BOX) || types::is_polymorphic(source)))
        || (types::is_polymorphic(target) && (is_record || types::is_polymorphic(source)))
}

fn verify_convert(op: Convert, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.value), v.ty(op.result));
    ensure!(can_convert(from, to), "cannot convert '{from}' to '{to}'");
    Ok(())
}

fn fold_convert(op: Convert, ir: &mut Folder<'_>) -> Option<Folded> {
    let (from, to) = (ir.ty(op.value), ir.ty(op.result));
    if from == to {
        return Some(op.value.into());
    }
    // A truth value survives a round trip through a logical.
    let origin = ir.producer::<Convert>(op.value)?.value;
    (to == Type::I1 && from.is(&types::LOGICAL) && ir.ty(origin) == to).then(|| origin.into())
}

fn verify_volatile_cast(op: VolatileCast, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.value), v.ty(op.result));
    ensure!(types::without_volatility(from) == types::without_volatility(to), "can change nothing but 'volatile'");
    Ok(())
}

impl CmpC {
    pub fn predicate(&self, ir: &Body) -> Option<FloatPredicate> {
        FloatPredicate::from_attr(ir.attr(self.id, "predicate")?)
    }
}

fn parse_cmpc(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set_attr("predicate", FloatPredicate::parse(p)?.to_attr());
    for field in [CmpC::LHS, CmpC::RHS] {
        p.expect(",")?;
        draft.add_operand(field, p.operand()?);
    }
    p.attr_dict(draft)?;
    draft.add_type(CmpC::LHS, p.colon_type()?);
    draft.add_type(CmpC::RESULT, Type::I1);
    Ok(())
}

fn print_cmpc(op: CmpC, p: &mut Printer<'_>) {
    emit!(p, " \"", op.predicate(p.ir).map_or("", FloatPredicate::keyword), "\", ", op.lhs, ", ", op.rhs);
    p.optional_dictionary(p.all_attrs(op.id).with("predicate", None));
    emit!(p, " : ", p.ir.ty(op.lhs));
}

fn verify_cmpc(op: CmpC, v: &Verifier<'_>) -> Result {
    ensure!(op.predicate(v).is_some(), "needs a 'predicate'");
    Ok(())
}

/// The operand of a `fir.convert`, unless the result is a number, or only one of the two is a descriptor.
fn converted_address(ir: &Body, op: Op) -> Option<Value> {
    let (source, ty) = (ir.operands(op)[0], ir.result_types(op)[0]);
    let changes_level = types::is_box(ty) != types::is_box(ir.ty(source));
    (!changes_level && !types::is_integer(ty) && !ty.is_float()).then_some(source)
}
