//! Comparing and selecting.

use std::cmp::Ordering;

use terrace_ir::class::{AnyType, BoolLike, FloatLike, IntLike, bool_like};
use terrace_ir::{Attr, Directive, Float, Folded, Folder, Int, Read, Result, Type, Value, Verifier, emit, ensure, ops};

use super::{DIALECT, ExtSI, ExtUI, FastMath, FloatPredicate, IntPredicate, is_int, number_like};
use crate::constant_fold::elementwise;
use crate::ub;

ops! {
    /// Compares integers.
    ///
    ///     %r = arith.cmpi slt, %a, %b : vector<4xi32>
    #[op("arith.cmpi", traits(Pure, Elementwise), fold = fold_cmpi)]
    #[format("$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)")]
    struct CmpI<T: IntLike> {
        predicate: Prop<IntPredicate>,
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[ty(bool_like(lhs))]
        result: Def<BoolLike>,
    }

    /// Compares floats.
    ///
    ///     %r = arith.cmpf olt, %a, %b : f32
    #[op("arith.cmpf", traits(Pure, Elementwise), fold = fold_cmpf)]
    #[format("$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)")]
    struct CmpF<T: FloatLike> {
        predicate: Prop<FloatPredicate>,
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[ty(bool_like(lhs))]
        result: Def<BoolLike>,
    }

    /// Picks `on_true` where `condition` holds, otherwise `on_false`.
    ///
    ///     %r = arith.select %c, %a, %b : i32
    ///     %v = arith.select %mask, %x, %y : vector<4xi1>, vector<4xf32>
    #[op("arith.select", traits(Pure, Elementwise), fold = fold_select, verify = verify_select)]
    #[format("$condition `,` $on_true `,` $on_false attr-dict `:` custom<SelectType>(type($condition), type($result))")]
    struct Select<T: AnyType> {
        condition: Operand<BoolLike>,
        on_true: Operand<T>,
        on_false: Operand<T>,
        result: Def<T>,
    }
}

/// The result's type, after the condition's unless that is `i1`.
const SELECT_TYPE: Directive = Directive {
    parse: |p, draft, _| {
        let first = p.ty()?;
        let (condition, result) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
        draft.add_type(Select::CONDITION, condition);
        draft.add_type(Select::RESULT, result);
        Ok(())
    },
    print: |op, p, _| {
        let (ir, op) = (p.ir, Select::read(p.ir, op));
        if ir.ty(op.condition) != Type::I1 {
            emit!(p, ir.ty(op.condition), ", ");
        }
        p.put(ir.ty(op.result));
    },
};

fn verify_select(op: Select, v: &Verifier<'_>) -> Result {
    let (condition, result) = (v.ty(op.condition), v.ty(op.result));
    ensure!(
        condition == Type::I1 || Some(condition) == bool_like(result),
        "condition must be i1 or have the shape of '{result}', but got '{condition}'"
    );
    Ok(())
}

impl IntPredicate {
    #[doc(hidden)]
    pub fn holds(self, a: &Int, b: &Int) -> bool {
        use IntPredicate::*;
        let order = a.compare(b, matches!(self, Slt | Sle | Sgt | Sge));
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        }
    }

    #[doc(hidden)]
    pub fn holds_for_equals(self) -> bool {
        self.holds(&Int::new(1, 0), &Int::new(1, 0))
    }

    /// The predicate that holds when this one does not.
    #[must_use]
    #[doc(hidden)]
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        self.partner(&[(Eq, Ne), (Slt, Sge), (Sle, Sgt), (Ult, Uge), (Ule, Ugt)])
    }

    /// The predicate that says the same with the operands exchanged.
    #[must_use]
    #[doc(hidden)]
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        self.partner(&[(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)])
    }

    fn partner(self, pairs: &[(IntPredicate, IntPredicate)]) -> IntPredicate {
        pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == self).map_or(self, |pair| pair.1)
    }
}

impl FloatPredicate {
    /// `order` is `None` where either side is NaN.
    #[doc(hidden)]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        use FloatPredicate::*;
        let Some(order) = order else { return self.value() >= Ueq.value() };
        match self {
            False | Uno => false,
            True | Ord => true,
            Oeq | Ueq => order.is_eq(),
            One | Une => order.is_ne(),
            Olt | Ult => order.is_lt(),
            Ole | Ule => order.is_le(),
            Ogt | Ugt => order.is_gt(),
            Oge | Uge => order.is_ge(),
        }
    }
}

fn fold_cmpi(op: CmpI, f: &mut Folder<'_>) -> Option<Folded> {
    if op.lhs == op.rhs {
        return number_like(f, op.result, op.predicate.holds_for_equals().into()).map(Folded::from);
    }
    // A bool that is compared with false, even after widening, or with true, is itself.
    let is_bool = |&value: &Value| f.ty(value).element_or_self() == Type::I1;
    let narrow = f
        .def_op(op.lhs)
        .filter(|&ext| f.is::<ExtSI>(ext) || f.is::<ExtUI>(ext))
        .map_or(op.lhs, |ext| f.operands(ext)[0]);
    match op.predicate {
        IntPredicate::Ne if is_bool(&narrow) && is_int(f, op.rhs, 0) => return Some(narrow.into()),
        IntPredicate::Eq if is_bool(&op.lhs) && is_int(f, op.rhs, 1) => return Some(op.lhs.into()),
        _ => {}
    }
    if f.constant(op.lhs).is_some() && f.constant(op.rhs).is_none() {
        f.set(op, CmpI::PREDICATE, op.predicate.swapped());
        f.set_operands(op.id, &[op.rhs, op.lhs]);
        return Some(Folded::InPlace);
    }
    f.constant(op.lhs)?.ty()?;
    elementwise(f, [op.lhs, op.rhs], op.result, |[a, b]| Some(op.predicate.holds(&a, &b)))
}

fn fold_cmpf(op: CmpF, f: &mut Folder<'_>) -> Option<Folded> {
    let [lhs, rhs] = [op.lhs, op.rhs].map(|operand| f.constant(operand).and_then(Attr::as_float));
    // One NaN decides it, whatever the other side is.
    let order = if [lhs, rhs].into_iter().flatten().any(Float::is_nan) { None } else { lhs?.compare(rhs?) };
    Some(Attr::bool(op.predicate.holds(order)).into())
}

fn fold_select(op: Select, f: &mut Folder<'_>) -> Option<Folded> {
    let is_poison = |value| f.constant(value).is_some_and(ub::is_poison);
    if op.on_true == op.on_false || is_int(f, op.condition, 1) {
        return Some(op.on_true.into());
    }
    if is_int(f, op.condition, 0) || is_poison(op.on_true) {
        return Some(op.on_false.into());
    }
    if is_poison(op.on_false) {
        return Some(op.on_true.into());
    }
    if f.ty(op.result) == Type::I1 && is_int(f, op.on_true, 1) && is_int(f, op.on_false, 0) {
        return Some(op.condition.into());
    }
    // Where the arms are what was compared for equality, one of them does for both cases.
    let compares_arms = |cmp: &CmpI| [(cmp.lhs, cmp.rhs), (cmp.rhs, cmp.lhs)].contains(&(op.on_true, op.on_false));
    match f.producer::<CmpI>(op.condition).filter(compares_arms).map(|cmp| cmp.predicate) {
        Some(IntPredicate::Ne) => return Some(op.on_true.into()),
        Some(IntPredicate::Eq) => return Some(op.on_false.into()),
        _ => {}
    }
    let dense = |value| f.constant(value)?.as_dense();
    let (mask, on_true, on_false) = (dense(op.condition)?, dense(op.on_true)?, dense(op.on_false)?);
    let pick = |(index, bit): (usize, Int)| if bit.is_one() { &on_true } else { &on_false }.element_bytes(index);
    let bytes: Vec<u8> = mask.bit_patterns().enumerate().flat_map(pick).copied().collect();
    Some(Attr::dense_from_bytes(f.ty(op.result), &bytes).into())
}
