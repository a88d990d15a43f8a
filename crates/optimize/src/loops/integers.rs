//! Recovering the integers of a nest as linear sums.

use foldhash::HashMap;
use terrace_dialects::{affine, arith, memref};
use terrace_ir::{AffineExpr, AffineMap, Body, Op, Type, Value};

use super::linear::{Linear, MOST_VALUE, Variable};
use super::nest::{Nest, Symbol};

/// How many ops are followed from one use.
const MOST_DEPTH: usize = 24;

pub struct Integers<'a> {
    pub ir: &'a Body,
    pub root: Op,
    /// A sum equals its value only modulo the range of the value's type.
    pub known: HashMap<Value, Option<Linear>>,
}

fn width(ty: Type) -> Option<u32> {
    if ty == Type::INDEX { Some(64) } else { ty.int_width().filter(|width| (8..=64).contains(width)) }
}

pub fn constant(ir: &Body, value: Value) -> Option<i64> {
    width(ir.ty(value))?;
    ir.constant_int(value)?.to_i64()
}

/// The operand of `op`, if that truncates it or extends it with its sign.
pub fn resized(ir: &Body, op: Op) -> Option<Value> {
    (ir.is::<arith::IndexCast>(op) || ir.is::<arith::ExtSI>(op) || ir.is::<arith::TruncI>(op))
        .then(|| ir.operands(op)[0])
}

impl Nest {
    pub fn symbol(&mut self, symbol: Symbol) -> Linear {
        let position = self.symbols.iter().position(|known| *known == symbol).unwrap_or(self.symbols.len());
        if position == self.symbols.len() {
            self.symbols.push(symbol);
        }
        Variable::Symbol(position).into()
    }

    /// Records that `linear` lies in a signed integer of `bits`. `None` if it is known not to.
    pub fn assume_fits(&mut self, linear: &Linear, bits: u32) -> Option<()> {
        let (least, most) = (self.least(linear), self.most(linear));
        if !least.is_small() || !most.is_small() {
            return None;
        }
        if bits < 64 {
            let limit = 1_i64 << (bits - 1);
            self.assumptions.extend([least + limit, Linear::from(limit - 1) - most]);
        }
        Some(())
    }
}

impl Integers<'_> {
    /// The signed number that `value` is.
    pub fn exact(&mut self, nest: &mut Nest, value: Value) -> Option<Linear> {
        self.extended(nest, value, 0)
    }

    fn extended(&mut self, nest: &mut Nest, value: Value, depth: usize) -> Option<Linear> {
        let linear = self.modular(nest, value, depth)?;
        let is_itself = matches!(linear.terms[..], [(Variable::Symbol(id), 1)]
            if linear.constant == 0 && nest.symbols[id] == Symbol::Value(value));
        if !is_itself {
            nest.assume_fits(&linear, width(self.ir.ty(value))?)?;
        }
        Some(linear)
    }

    /// A sum that gives `value` when it is truncated to that type.
    pub fn modular(&mut self, nest: &mut Nest, value: Value, depth: usize) -> Option<Linear> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        width(self.ir.ty(value))?;
        let linear = match constant(self.ir, value) {
            Some(number) => Some(Linear::from(number)).filter(|_| (-MOST_VALUE..=MOST_VALUE).contains(&number)),
            None => (self.computed(nest, value, depth + 1).filter(Linear::is_small))
                .or_else(|| self.is_invariant(value, 0).then(|| nest.symbol(Symbol::Value(value)))),
        };
        self.known.insert(value, linear.clone());
        linear
    }

    fn computed(&mut self, nest: &mut Nest, value: Value, depth: usize) -> Option<Linear> {
        let (ir, op) = (self.ir, self.ir.def_op(value).filter(|_| depth < MOST_DEPTH)?);
        if let Some(source) = resized(ir, op) {
            let widens = width(ir.ty(source))? < width(ir.ty(value))?;
            return if widens { self.extended(nest, source, depth) } else { self.modular(nest, source, depth) };
        }
        if ir.is::<affine::Apply>(op) {
            let application = affine::Application::of(ir, op);
            return self.applied(nest, application.map, application.map.results()[0], ir.operands(op), depth);
        }
        if !ir.is::<arith::AddI>(op) && !ir.is::<arith::SubI>(op) && !ir.is::<arith::MulI>(op) {
            return None;
        }
        let x = self.modular(nest, ir.operands(op)[0], depth)?;
        let y = self.modular(nest, ir.operands(op)[1], depth)?;
        match (x.as_constant(), y.as_constant()) {
            _ if ir.is::<arith::AddI>(op) => Some(x + y),
            _ if ir.is::<arith::SubI>(op) => Some(x - y),
            (Some(factor), _) => Some(y * factor),
            (_, factor) => Some(x * factor?),
        }
    }

    /// The result `expr` of `map`, on `inputs`.
    pub fn applied(
        &mut self,
        nest: &mut Nest,
        map: AffineMap,
        expr: AffineExpr,
        inputs: &[Value],
        depth: usize,
    ) -> Option<Linear> {
        let factors = expr.coefficients(map.dims(), map.symbols()).filter(|all| all.len() == inputs.len() + 1)?;
        let mut sum = Some(Linear::from(factors[inputs.len()])).filter(Linear::is_small)?;
        for (&input, &factor) in inputs.iter().zip(&factors).filter(|term| *term.1 != 0) {
            sum = Some(sum + self.modular(nest, input, depth)? * factor).filter(Linear::is_small)?;
        }
        nest.assume_fits(&sum, 64)?;
        Some(sum)
    }

    /// Whether `value` can be computed before the nest, even if that has no iterations.
    fn is_invariant(&self, value: Value, depth: usize) -> bool {
        let ir = self.ir;
        if ir.is_defined_outside(value, self.root) {
            return true;
        }
        let Some(op) = ir.def_op(value).filter(|_| depth < 6) else { return false };
        (is_total(ir, op) || ir.is::<memref::Dim>(op) && constant(ir, ir.operands(op)[1]).is_some())
            && ir.operands(op).iter().all(|&operand| self.is_invariant(operand, depth + 1))
    }
}

/// Whether `op` is integer arithmetic that has a result for all operands, once it has lost its promises about overflow.
pub fn is_total(ir: &Body, op: Op) -> bool {
    match ir.kind(op).name.strip_prefix("arith.") {
        Some("divsi" | "remsi") => constant(ir, ir.operands(op)[1]).is_some_and(|divisor| divisor > 0),
        Some("constant" | "addi" | "subi" | "muli" | "minsi" | "maxsi" | "cmpi" | "select") => true,
        _ => resized(ir, op).is_some(),
    }
}

/// Takes the promises about overflow off a copy that may run where its original would not.
pub fn drop_promises(ir: &mut Body, op: Op) {
    if ir.is::<arith::AddI>(op) || ir.is::<arith::SubI>(op) || ir.is::<arith::MulI>(op) {
        ir.set(op, arith::AddI::OVERFLOW, arith::Overflow::NONE);
    } else if ir.is::<arith::TruncI>(op) {
        ir.set(op, arith::TruncI::OVERFLOW, arith::Overflow::NONE);
    }
}
