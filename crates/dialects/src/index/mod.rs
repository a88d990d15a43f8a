//! The `index` dialect: arithmetic on `index`, folded only where 32 and 64 bits agree.

mod fold;

use terrace_ir::class::{BoolAttr, IndexAttr};
use terrace_ir::{Attr, Builder, Dialect, Int, Result, Type, Value, Verifier, ensure, enums, ops, type_classes};
use terrace_rewrite::{Canonicalize, Inlining};

use crate::arith::IntPredicate;

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS],
    attrs: &[Predicate::DEF],
    materialize,
    interfaces: &[&Canonicalize(&[fold::PATTERNS]), &Inlining::OPS],
    ..Dialect::named("index")
};

enums! {
    pub enum Predicate: bare_attr("index", "cmp_predicate") {
        Eq = (0, "eq"),
        Ne = (1, "ne"),
        Slt = (2, "slt"),
        Sle = (3, "sle"),
        Sgt = (4, "sgt"),
        Sge = (5, "sge"),
        Ult = (6, "ult"),
        Ule = (7, "ule"),
        Ugt = (8, "ugt"),
        Uge = (9, "uge"),
    }
}

impl From<Predicate> for IntPredicate {
    fn from(predicate: Predicate) -> IntPredicate {
        IntPredicate::from_value(predicate.value()).expect("the two are numbered alike")
    }
}

type_classes! {
    pub AnyIntOrIndex("an integer or index") = Type::is_int_or_index;
}

ops! {
    #[format("$lhs `,` $rhs attr-dict")]
    struct Binary {
        lhs: Operand<{ Type::INDEX }>,
        rhs: Operand<{ Type::INDEX }>,
        result: Def<{ Type::INDEX }>,
    }

    #[op(traits(Pure), verify = verify_cast)]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct Cast {
        input: Operand<AnyIntOrIndex>,
        result: Def<AnyIntOrIndex>,
    }

    /// Adds.
    ///
    ///     %r = index.add %a, %b
    #[op("index.add", traits(Pure, Commutative), fold = fold::add)]
    struct Add(Binary);

    /// Subtracts.
    ///
    ///     %r = index.sub %a, %b
    #[op("index.sub", traits(Pure), fold = fold::subtract)]
    struct Sub(Binary);

    /// Multiplies.
    ///
    ///     %r = index.mul %a, %b
    #[op("index.mul", traits(Pure, Commutative), fold = fold::multiply)]
    struct Mul(Binary);

    /// Divides signed values, rounding toward zero.
    ///
    ///     %r = index.divs %a, %b
    #[op("index.divs", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.div(b, true)))]
    struct DivS(Binary);

    /// Divides unsigned values.
    ///
    ///     %r = index.divu %a, %b
    #[op("index.divu", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.div(b, false)))]
    struct DivU(Binary);

    /// Divides signed values, rounding up.
    ///
    ///     %r = index.ceildivs %a, %b
    #[op("index.ceildivs", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.ceil_div(b, true)))]
    struct CeilDivS(Binary);

    /// Divides unsigned values, rounding up.
    ///
    ///     %r = index.ceildivu %a, %b
    #[op("index.ceildivu", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.ceil_div(b, false)))]
    struct CeilDivU(Binary);

    /// Divides signed values, rounding down.
    ///
    ///     %r = index.floordivs %a, %b
    #[op("index.floordivs", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, Int::floor_div))]
    struct FloorDivS(Binary);

    /// The remainder of signed division.
    ///
    ///     %r = index.rems %a, %b
    #[op("index.rems", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.rem(b, true)))]
    struct RemS(Binary);

    /// The remainder of unsigned division.
    ///
    ///     %r = index.remu %a, %b
    #[op("index.remu", traits(NoEffect), fold = |op, f| fold::binary(op.0, f, |a, b| a.rem(b, false)))]
    struct RemU(Binary);

    /// The greater of two signed values.
    ///
    ///     %r = index.maxs %a, %b
    #[op("index.maxs", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.max(b, true))))]
    struct MaxS(Binary);

    /// The greater of two unsigned values.
    ///
    ///     %r = index.maxu %a, %b
    #[op("index.maxu", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.max(b, false))))]
    struct MaxU(Binary);

    /// The lesser of two signed values.
    ///
    ///     %r = index.mins %a, %b
    #[op("index.mins", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.min(b, true))))]
    struct MinS(Binary);

    /// The lesser of two unsigned values.
    ///
    ///     %r = index.minu %a, %b
    #[op("index.minu", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.min(b, false))))]
    struct MinU(Binary);

    /// Shifts left.
    ///
    ///     %r = index.shl %a, %b
    #[op("index.shl", traits(Pure), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.shl(b.shift_amount()?))))]
    struct Shl(Binary);

    /// Shifts right, bringing in copies of the sign.
    ///
    ///     %r = index.shrs %a, %b
    #[op("index.shrs", traits(Pure), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.shr(b.shift_amount()?, true))))]
    struct ShrS(Binary);

    /// Shifts right, bringing in zeros.
    ///
    ///     %r = index.shru %a, %b
    #[op("index.shru", traits(Pure))]
    #[op(fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.shr(b.shift_amount()?, false))))]
    struct ShrU(Binary);

    /// Bitwise and.
    ///
    ///     %r = index.and %a, %b
    #[op("index.and", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.and(b))))]
    struct And(Binary);

    /// Bitwise or.
    ///
    ///     %r = index.or %a, %b
    #[op("index.or", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.or(b))))]
    struct Or(Binary);

    /// Bitwise exclusive or.
    ///
    ///     %r = index.xor %a, %b
    #[op("index.xor", traits(Pure, Commutative), fold = |op, f| fold::binary(op.0, f, |a, b| Some(a.xor(b))))]
    struct XOr(Binary);

    /// Converts between `index` and an integer, extending with the sign.
    ///
    ///     %r = index.casts %a : index to i32
    #[op("index.casts", fold = |op, f| fold::cast(op.0, f, true))]
    struct CastS(Cast);

    /// Converts between `index` and an integer, extending with zeros.
    ///
    ///     %r = index.castu %a : ui16 to index
    #[op("index.castu", fold = |op, f| fold::cast(op.0, f, false))]
    struct CastU(Cast);

    /// Compares.
    ///
    ///     %r = index.cmp slt(%a, %b)
    #[op("index.cmp", traits(Pure), fold = fold::compare)]
    #[format("` ` `` $predicate `(` $lhs `,` $rhs `)` attr-dict")]
    struct Cmp {
        #[name("pred")]
        predicate: Prop<Predicate>,
        lhs: Operand<{ Type::INDEX }>,
        rhs: Operand<{ Type::INDEX }>,
        result: Def<{ Type::I1 }>,
    }

    /// The width of `index` in bits.
    ///
    ///     %r = index.sizeof
    #[op("index.sizeof", traits(Pure))]
    #[format("attr-dict")]
    struct SizeOf {
        result: Def<{ Type::INDEX }>,
    }

    /// A constant `index`.
    ///
    ///     %r = index.constant 42
    #[op("index.constant", traits(Pure), constant = |op, _| Attr::index(op.value))]
    #[op(names = |op, namer| namer.set(op.result, format_args!("idx{}", op.value)))]
    #[format("attr-dict $value")]
    struct Constant {
        value: Prop<IndexAttr>,
        result: Def<{ Type::INDEX }>,
    }

    /// The result of a comparison that was folded.
    ///
    ///     %r = index.bool.constant true
    #[op("index.bool.constant", traits(Pure), constant = |op, _| Attr::bool(op.value))]
    #[op(names = |op, namer| namer.set(op.result, op.value))]
    #[format("attr-dict $value")]
    struct BoolConstant {
        value: Prop<BoolAttr>,
        result: Def<{ Type::I1 }>,
    }
}

fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    match ty {
        Type::I1 => Some(bool_constant(b, attr.as_bool()?)),
        Type::INDEX => Some(constant(b, attr.as_i64()?)),
        _ => None,
    }
}

fn verify_cast(op: Cast, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.input), v.ty(op.result));
    ensure!((from == Type::INDEX) != (to == Type::INDEX), "must convert to or from index, but got '{from}' and '{to}'");
    Ok(())
}
