//! Computing an index with a map.

use terrace_ir::class::AffineMapAttr;
use terrace_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOp, Attr, Body, Builder, Draft, Folded, Folder, Operand, Parser, Printer,
    Result, Type, Value, Verifier, View, emit, ensure, ops,
};

use super::roles::{Role, check_count, role};
use super::syntax::{parse_attr, parse_inputs, parse_inputs_of, print_inputs};
use super::{Application, DIALECT};
use crate::mixed::Mixed;
use crate::ub;

ops! {
    /// `inputs` are the map's dimensions, and then its symbols.
    #[op(traits(Pure), parse = parse_computation, print = print_computation)]
    struct Computation {
        map: Prop<AffineMapAttr>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        result: Def<{ Type::INDEX }>,
    }

    /// The one result of a map.
    ///
    ///     %r = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 8 + s0)>(%i)[%n]
    #[op("affine.apply", verify = verify_apply, fold = fold_apply)]
    struct Apply(Computation);

    /// The least result of a map.
    ///
    ///     %r = affine.min affine_map<(d0)[s0] -> (32, s0 - d0)>(%i)[%n]
    #[op("affine.min", verify = verify_extremum, fold = |op, f| fold_extremum(op.0, f, Extremum::Min))]
    struct Min(Computation);

    /// The greatest result of a map.
    ///
    ///     %r = affine.max affine_map<(d0) -> (0, d0 - 4)>(%i)
    #[op("affine.max", verify = verify_extremum, fold = |op, f| fold_extremum(op.0, f, Extremum::Max))]
    struct Max(Computation);
}

/// Which of a map's results counts.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Extremum {
    Min,
    Max,
}

impl Extremum {
    pub(super) fn keyword(self) -> &'static str {
        if self == Extremum::Min { "min" } else { "max" }
    }

    pub(super) fn of(self, numbers: Vec<i64>) -> Option<i64> {
        numbers.into_iter().reduce(if self == Extremum::Min { i64::min } else { i64::max })
    }
}

/// The result of `map`: a number or an existing value if possible, and otherwise an `affine.apply`
/// that has absorbed those behind its operands. Upstream's `makeComposedFoldedAffineApply`.
pub fn composed_apply(b: &mut Builder<'_>, map: AffineMap, operands: &[Mixed]) -> Mixed {
    let Application { map, operands } = Application::with_mixed(map, operands).composed(b);
    let result = apply(b, map, &operands);
    folded(b, result)
}

/// As [`composed_apply`], for an expression in which symbol `i` stands for `symbols[i]`.
pub fn composed_expr(b: &mut Builder<'_>, expr: AffineExpr, symbols: &[Mixed]) -> Mixed {
    composed_apply(b, AffineMap::new(0, symbols.len(), &[expr]), symbols)
}

/// What the op just built for `result` folds to. A number stays static, rather than become a constant op.
fn folded(b: &mut Builder<'_>, result: Value) -> Mixed {
    let op = b.def_op(result).expect("the value is a result");
    let simpler = match b.fold(op) {
        Some(Folded::To(results)) => match results[0] {
            Operand::Value(value) => Some(Mixed::Dynamic(value)),
            Operand::Constant(attr) => attr.as_i64().map(Mixed::Static),
        },
        _ => None,
    };
    simpler.inspect(|_| b.erase_op(op)).unwrap_or(Mixed::Dynamic(result))
}

fn parse_computation(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let map = parse_attr::<AffineMapAttr>(p)?;
    draft.set(Computation::MAP, map);
    // Upstream lets `affine.min` and `affine.max` divide their operands between the brackets in any way.
    if draft.kind == Apply::KIND {
        parse_inputs_of(p, draft, Computation::INPUTS, map)?;
    } else {
        parse_inputs(p, draft, Computation::INPUTS)?;
    }
    p.attr_dict(draft)
}

fn print_computation(op: Computation, p: &mut Printer<'_>) {
    emit!(p, " ", Attr::affine_map(op.map));
    print_inputs(p, op.map, &op.inputs);
    p.attr_dict(op.id, &[Computation::MAP.into()]);
}

/// The operands need have no role at all, so that the op can serve outside affine loops.
fn verify_apply(op: Computation, v: &Verifier<'_>) -> Result {
    check_count(op.map, &op.inputs)?;
    ensure!(op.map.results().len() == 1, "needs a map with one result");
    let symbols = &op.inputs[op.map.dims()..];
    ensure!(symbols.iter().all(|&symbol| role(v, symbol) != Role::Dim), "has a symbol that varies with an affine loop");
    Ok(())
}

fn verify_extremum(op: Computation, _: &Verifier<'_>) -> Result {
    ensure!(!op.map.results().is_empty(), "needs a map with at least one result");
    check_count(op.map, &op.inputs)
}

fn fold_apply(op: Computation, f: &mut Folder) -> Option<Folded> {
    let application = Application::new(op.map, &op.inputs);
    if let Some(operand) = application.operand(op.map.results()[0]) {
        return Some(operand.into());
    }
    match application.numbers(f) {
        Some(numbers) => Some(Attr::index(numbers[0]).into()),
        None => divides_by_zero(&application, f).then(|| ub::poison_attr().into()),
    }
}

/// Whether it divides a constant by zero, or takes it modulo less than one.
fn divides_by_zero(application: &Application, ir: &Body) -> bool {
    let constants = application.constants(ir);
    let (dims, symbols) = constants.split_at(application.map.dims());
    application.map.results()[0].any(&mut |expr| match expr.kind() {
        AffineKind::Binary(op @ (AffineOp::Mod | AffineOp::FloorDiv | AffineOp::CeilDiv), lhs, rhs) => {
            rhs.evaluate(dims, symbols).is_some_and(|divisor| op.apply(0, divisor).is_none())
                && lhs.evaluate(dims, symbols).is_some()
        }
        _ => false,
    })
}

fn fold_extremum(op: Computation, f: &mut Folder, extremum: Extremum) -> Option<Folded> {
    let application = Application::new(op.map, &op.inputs);
    let map = application.evaluated(f);
    if map.symbols() == 1 && map.results() == [AffineExpr::symbol(0)] {
        return Some(application.symbols()[0].into());
    }
    if let Some(numbers) = application.numbers(f) {
        return Some(Attr::index(extremum.of(numbers)?).into());
    }
    (map != op.map).then(|| {
        f.set(op.id, Computation::MAP, map);
        Folded::InPlace
    })
}
