//! Parallel loops with reductions.

use terrace_ir::class::{AffineMapAttr, AnyType, I64Array, array_of};
use terrace_ir::{
    AffineExpr, AffineMap, Attr, AttrClass, Diagnostic, Draft, Folded, Folder, Parser, Printer, Read, Result,
    Signedness, Type, Unresolved, Verifier, attr_classes, bail, emit, ensure, ops,
};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike};

use super::application::input;
use super::roles::{check_count, check_operands};
use super::syntax::{parse_body, parse_counter, print_body, print_result_types};
use super::{Application, DIALECT, Extremum, Yield};
use crate::arith::AtomicKind;

attr_classes! {
    pub Reductions("an array of reduction kinds") -> &'a [Attr] {
        read: |attr| array_of(attr, |kind| AtomicKind::read(kind).is_some()),
        make: Attr::array,
    }
    pub GroupSizes("dense elements of 'i32'") -> Attr {
        read: |attr| (attr.as_dense()?.ty().element()? == Type::I32).then_some(attr),
        make: |attr| attr,
    }
}

ops! {
    /// Runs its body once for each point of a grid, in any order. Each result reduces a value from
    /// every iteration. The results of each map fall into one group for each dimension.
    ///
    ///     %sum = affine.parallel (%i, %j) = (0, 0) to (8, min(symbol(%n), 32)) step (1, 2) reduce ("addf") -> (f32) {
    ///       %x = affine.load %m[%i, %j] : memref<8x32xf32>
    ///       affine.yield %x : f32
    ///     }
    #[op("affine.parallel", traits(RecursiveEffects, AllocationScope), terminator = Yield)]
    #[op(parse = parse_parallel, print = print_parallel, verify = verify_parallel, fold = fold_parallel)]
    #[op(implements(PARALLEL_LOOP))]
    struct Parallel {
        reductions: Prop<Reductions>,
        #[name("lowerBoundsMap")]
        lower_map: Prop<AffineMapAttr>,
        #[name("lowerBoundsGroups")]
        lower_groups: Prop<GroupSizes>,
        #[name("upperBoundsMap")]
        upper_map: Prop<AffineMapAttr>,
        #[name("upperBoundsGroups")]
        upper_groups: Prop<GroupSizes>,
        steps: Prop<I64Array>,
        /// Those of the lower map, and then those of the upper.
        inputs: Vec<Operand<{ Type::INDEX }>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }
}

const PARALLEL_LOOP: LoopLike = LoopLike {
    rank: |ir, op| Parallel::read(ir, op).steps.len(),
    bounds: |ir, op, dim| {
        let op = Parallel::read(ir, op);
        let [lower, upper] = op.bounds().map(|bounds| Bound::Map(bounds[dim].map, bounds[dim].operands.clone()));
        let step = Bound::Constant(op.steps[dim].as_i64()?);
        Some(LoopBounds { lower, upper, step, comparison: Comparison::Signed })
    },
    is_parallel: |_, _| true,
    ..LoopLike::OPAQUE
};

impl Parallel {
    fn whole_bounds(&self) -> [Application; 2] {
        let (lower, upper) = self.inputs.split_at(self.lower_map.inputs());
        [Application::new(self.lower_map, lower), Application::new(self.upper_map, upper)]
    }

    /// The lower bound of each dimension, and the upper bound of each.
    pub fn bounds(&self) -> [Vec<Application>; 2] {
        let [lower, upper] = self.whole_bounds();
        [(lower, self.lower_groups), (upper, self.upper_groups)].map(|(Application { map, operands }, groups)| {
            let mut results = map.results();
            let groups = group_sizes(groups).filter_map(|size| results.split_off(..size as usize));
            groups.map(|group| Application::new(map.with_results(group), &operands)).collect()
        })
    }

    pub fn step_sizes(&self) -> Vec<i64> {
        self.steps.iter().filter_map(|step| step.as_i64()).collect()
    }

    pub fn reduction_kinds(&self) -> Vec<AtomicKind> {
        self.reductions.iter().filter_map(|&kind| AtomicKind::read(kind)).collect()
    }
}

fn group_sizes(groups: Attr) -> impl Iterator<Item = i64> {
    groups.as_dense().into_iter().flat_map(|dense| dense.iter()).filter_map(Attr::as_i64)
}

fn can_reduce(kind: AtomicKind, ty: Type) -> bool {
    use AtomicKind::*;
    match kind {
        AddF | MulF | MaximumF | MinimumF => ty.is_float(),
        AddI | MulI | AndI | OrI => ty.is_int(),
        MaxS | MinS => ty.signedness() == Some(Signedness::Signed),
        MaxU | MinU => ty.is_unsigned(),
        Assign => true,
        MaxNumF | MinNumF | XOrI => false,
    }
}

fn verify_parallel(op: Parallel, v: &Verifier<'_>) -> Result {
    let (counters, steps) = (v.entry_args(op.body), op.steps.len());
    let rank = counters.len();
    ensure!(counters.iter().all(|&counter| v.ty(counter) == Type::INDEX), "needs induction variables of type 'index'");
    ensure!(steps == rank, "has {steps} steps for {rank} induction variables");
    for (what, map, groups) in [("lower", op.lower_map, op.lower_groups), ("upper", op.upper_map, op.upper_groups)] {
        let count = groups.as_dense().map_or(0, |dense| dense.len());
        ensure!(count == rank, "has {count} {what} bounds for {rank} induction variables");
        ensure!(group_sizes(groups).all(|size| size > 0), "needs at least one expression in each {what} bound");
        let total: i64 = group_sizes(groups).sum();
        ensure!(total == map.results().len() as i64, "needs {total} results in the map of its {what} bounds");
    }
    ensure!(op.reductions.len() == op.results.len(), "needs one reduction for each result");
    for (kind, &ty) in op.reduction_kinds().into_iter().zip(v.result_types(op.id)) {
        ensure!(can_reduce(kind, ty), "cannot reduce '{ty}' with \"{}\"", kind.keyword());
    }
    let Some((lower, upper)) = op.inputs.split_at_checked(op.lower_map.inputs()) else {
        return check_count(op.lower_map, &op.inputs);
    };
    check_operands(v, op.lower_map, lower)?;
    check_operands(v, op.upper_map, upper)
}

fn fold_parallel(op: Parallel, f: &mut Folder) -> Option<Folded> {
    let [lower, upper] =
        Some(op.whole_bounds().map(|bound| bound.composed(f))).filter(|new| *new != op.whole_bounds())?;
    f.set(op.id, Parallel::LOWER_MAP, lower.map);
    f.set(op.id, Parallel::UPPER_MAP, upper.map);
    f.set_operands(op.id, &[lower.operands, upper.operands].concat());
    Some(Folded::InPlace)
}

/// `(0, max(%i, 4))`. Returns one map of all the expressions, and the size of each group.
fn parse_bounds(p: &mut Parser<'_>, draft: &mut Draft, extremum: Extremum) -> Result<(AffineMap, Attr)> {
    let (mut known, mut results): ([Vec<Unresolved>; 2], Vec<AffineExpr>) = Default::default();
    let sizes = p.list("(", ")", |p| {
        let (group, operands) =
            if p.eat(extremum.keyword()) { p.affine_map_of_values("(", ")")? } else { p.affine_expr_of_values()? };
        let bind = |(position, operand)| {
            let is_symbol = position >= group.dims();
            let list = &mut known[usize::from(is_symbol)];
            let found = list.iter().position(|&other| p.same_value(other, operand));
            list.extend(found.is_none().then_some(operand));
            input(found.unwrap_or(list.len() - 1), is_symbol)
        };
        let inputs: Vec<_> = operands.into_iter().enumerate().map(bind).collect();
        results.extend(group.substitute(&inputs, known[0].len(), known[1].len()).results());
        Ok(Attr::int(Type::I32, group.results().len() as i64))
    })?;
    draft.add_operands(Parallel::INPUTS, known.concat());
    let groups = Attr::dense(Type::tensor(&[sizes.len() as i64], Type::I32), &sizes);
    Ok((AffineMap::new(known[0].len(), known[1].len(), &results), groups))
}

fn print_bounds(p: &mut Printer<'_>, bounds: &[Application], extremum: Extremum) {
    p.separated(bounds, |p, Application { map, operands }| {
        let is_group = map.results().len() != 1;
        if is_group {
            emit!(p, extremum.keyword(), "(");
        }
        p.affine_map_of_values(*map, operands);
        p.put(if is_group { ")" } else { "" });
    });
}

fn parse_steps(p: &mut Parser<'_>) -> Result<Vec<i64>> {
    let (map, _) = p.affine_map_of_values("(", ")")?;
    let steps: Option<_> = map.results().iter().map(|step| step.as_constant()).collect();
    let Some(steps) = steps else { bail!("needs steps that are constants") };
    Ok(steps)
}

fn parse_reduction(p: &mut Parser<'_>) -> Result<Attr> {
    let (loc, name) = (p.loc(), p.string()?);
    let case = AtomicKind::CASES.cases.iter().find(|case| name == case.0);
    case.map(|case| Attr::int(Type::I64, case.1))
        .ok_or_else(|| Diagnostic::error(loc, format!("\"{name}\" is not a kind of reduction")))
}

fn parse_parallel(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let counters = p.list("(", ")", parse_counter)?;
    for (word, extremum, map_field, groups_field) in [
        ("=", Extremum::Max, Parallel::LOWER_MAP, Parallel::LOWER_GROUPS),
        ("to", Extremum::Min, Parallel::UPPER_MAP, Parallel::UPPER_GROUPS),
    ] {
        p.expect(word)?;
        let (map, groups) = parse_bounds(p, draft, extremum)?;
        draft.set(map_field, map);
        draft.set(groups_field, groups);
    }
    let steps = if p.eat("step") { parse_steps(p)? } else { vec![1; counters.len()] };
    draft.set(Parallel::STEPS, &steps.into_iter().map(|step| Attr::int(Type::I64, step)).collect::<Vec<_>>());
    let reductions = if p.eat("reduce") { p.between("(", ")", |p| p.separated(parse_reduction))? } else { Vec::new() };
    draft.set(Parallel::REDUCTIONS, &reductions);
    draft.add_types(Parallel::RESULTS, &p.optional_arrow_types()?);
    parse_body(p, draft, Parallel::BODY, &counters)?;
    p.attr_dict(draft)
}

fn print_parallel(op: Parallel, p: &mut Printer<'_>) {
    let ([lower, upper], steps) = (op.bounds(), op.step_sizes());
    emit!(p, " (", p.ir.entry_args(op.body), ") = (");
    print_bounds(p, &lower, Extremum::Max);
    p.put(") to (");
    print_bounds(p, &upper, Extremum::Min);
    p.put(")");
    if steps.iter().any(|&step| step != 1) {
        emit!(p, " step (", steps, ")");
    }
    if !op.results.is_empty() {
        p.put(" reduce (");
        p.separated(op.reduction_kinds(), |p, kind| p.string(kind.keyword().as_bytes()));
        p.put(")");
        print_result_types(p, &op.results);
    }
    print_body(p, op.id, op.body);
    let shown = [
        Parallel::REDUCTIONS.into(),
        Parallel::LOWER_MAP.into(),
        Parallel::LOWER_GROUPS.into(),
        Parallel::UPPER_MAP.into(),
        Parallel::UPPER_GROUPS.into(),
        Parallel::STEPS.into(),
    ];
    p.attr_dict(op.id, &shown);
}
