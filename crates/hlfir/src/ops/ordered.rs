//! `FORALL`, `WHERE`, and the assignments whose sides are regions.
//!
//! These ops form trees. A *leaf* region computes an entity and yields it; a body holds more ops of the tree.

use terrace_fir::ops::End;
use terrace_fir::types::{self as fir, Extents, Integer};
use terrace_ir::class::StringAttr;
use terrace_ir::{
    Argument, Body, Directive, Draft, Field, Op, Parser, Point, Printer, Region, RegionStyle, Result, Traits, Type,
    Value, Verifier, bail, emit, ensure, ops,
};

use super::DIALECT;
use crate::types::{self, Entity, Polymorphic, Variable};

ops! {
    /// An assignment that is masked or repeated, has vector subscripts, or is defined by a procedure. A third region
    /// does a defined assignment. It takes the two sides, or an element of each.
    ///
    ///     hlfir.region_assign {
    ///       hlfir.yield %x : f32
    ///     } to {
    ///       hlfir.yield %p : !fir.ref<i32>
    ///     } user_defined_assign (%from: f32) to (%to: !fir.ref<i32>) {
    ///       fir.call @set(%to, %from) : (!fir.ref<i32>, f32) -> ()
    ///     }
    #[op("hlfir.region_assign", parse = parse_assign, print = print_assign, verify = verify_assign)]
    struct RegionAssign {
        #[blocks(1)]
        rhs: Region,
        #[blocks(1)]
        lhs: Region,
        #[blocks(..=1)]
        defined: Region,
    }

    /// Gives the entity of a leaf region. `cleanup` runs after its last use.
    ///
    ///     %once = hlfir.exactly_once : !hlfir.expr<?xf32> {
    ///       hlfir.yield %e : !hlfir.expr<?xf32> cleanup {
    ///         hlfir.destroy %e : !hlfir.expr<?xf32>
    ///       }
    ///     }
    #[op("hlfir.yield", traits(Terminator, RecursiveEffects), terminator = End)]
    #[op(parent(RegionAssign, ElementalAddress, Forall, ForallMask, Where, ElseWhere, ExactlyOnce))]
    #[format("$entity attr-dict `:` type($entity) custom<Cleanup>($cleanup)")]
    struct Yield {
        entity: Operand<Entity>,
        #[blocks(..=1)]
        cleanup: Region,
    }

    /// Gives a variable that has vector subscripts, by the address of each element.
    ///
    ///     hlfir.region_assign {
    ///       hlfir.yield %x : f32
    ///     } to {
    ///       hlfir.elemental_addr %shape : !fir.shape<1> {
    ///       ^bb0(%i: index):
    ///         %j = hlfir.apply %places, %i : (!hlfir.expr<?xi64>, index) -> i64
    ///         %p = hlfir.designate %a (%j) : (!fir.box<!fir.array<?xf32>>, i64) -> !fir.ref<f32>
    ///         hlfir.yield %p : !fir.ref<f32>
    ///       }
    ///     }
    #[op("hlfir.elemental_addr", traits(Terminator, RecursiveEffects), parent(RegionAssign), verify = verify_address)]
    #[format(
        "$shape (`mold` $mold^)? (`typeparams` $typeparams^)? (`unordered` $unordered^)?",
        "attr-dict `:` type(operands) $body custom<Cleanup>($cleanup)"
    )]
    struct ElementalAddress {
        shape: Operand<Extents>,
        mold: Option<Operand<Polymorphic>>,
        typeparams: Vec<Operand<Integer>>,
        unordered: Flag,
        #[blocks(1)]
        body: Region,
        #[blocks(..=1)]
        cleanup: Region,
    }

    /// `FORALL`, with one index. Each op of the body is done for all its values before the next.
    ///
    ///     hlfir.forall lb {
    ///       hlfir.yield %first : i32
    ///     } ub {
    ///       hlfir.yield %last : i32
    ///     } (%i: i32) {
    ///     }
    #[op("hlfir.forall", verify = verify_forall)]
    #[format("attr-dict `lb` $first `ub` $last (`step` $step^)? custom<IndexedBody>($body)")]
    struct Forall {
        #[blocks(1)]
        first: Region,
        #[blocks(1)]
        last: Region,
        #[blocks(..=1)]
        step: Region,
        #[blocks(1)]
        body: Region,
    }

    /// The index of a `FORALL` as a variable.
    ///
    ///     %p = hlfir.forall_index "i" %i : (i32) -> !fir.ref<i32>
    #[op("hlfir.forall_index", traits(Pure))]
    #[format("$name $index attr-dict `:` functional-type(operands, results)")]
    struct ForallIndex {
        index: Operand<Integer>,
        name: Prop<StringAttr>,
        result: Def<Variable>,
    }

    #[format("$mask attr-dict `do` custom<Tree>($body)")]
    struct Masking {
        #[blocks(1)]
        mask: Region,
        #[blocks(1)]
        body: Region,
    }

    /// The mask of the `FORALL` around it.
    ///
    ///     hlfir.forall lb {
    ///       hlfir.yield %first : i32
    ///     } ub {
    ///       hlfir.yield %last : i32
    ///     } (%i: i32) {
    ///       hlfir.forall_mask {
    ///         hlfir.yield %wanted : i1
    ///       } do {
    ///       }
    ///     }
    #[op("hlfir.forall_mask", verify = verify_forall_mask)]
    struct ForallMask(Masking);

    /// `WHERE`. The elemental operations of its body are done only where the mask holds.
    ///
    ///     hlfir.where {
    ///       hlfir.yield %mask : !hlfir.expr<?x!fir.logical<4>>
    ///     } do {
    ///     }
    #[op("hlfir.where", verify = |op, v| check_where(op.mask, op.body, v))]
    struct Where(Masking);

    /// `ELSEWHERE`, which ends the body of the op whose mask it negates.
    ///
    ///     hlfir.where {
    ///       hlfir.yield %mask : !hlfir.expr<?x!fir.logical<4>>
    ///     } do {
    ///       hlfir.elsewhere do {
    ///       }
    ///     }
    #[op("hlfir.elsewhere", traits(Terminator), parent(Where, ElseWhere))]
    #[op(verify = |op, v| check_where(op.mask, op.body, v))]
    #[format("(`mask` $mask^)? attr-dict `do` custom<Tree>($body)")]
    struct ElseWhere {
        #[blocks(..=1)]
        mask: Region,
        #[blocks(1)]
        body: Region,
    }

    /// An operand within a `WHERE` that is evaluated whole, whatever the mask.
    ///
    ///     %total = hlfir.exactly_once : f32 {
    ///       %sum = hlfir.sum %a : (!fir.box<!fir.array<?xf32>>) -> f32
    ///       hlfir.yield %sum : f32
    ///     }
    #[op("hlfir.exactly_once", traits(RecursiveEffects))]
    #[format("attr-dict `:` type($result) $body")]
    struct ExactlyOnce {
        result: Def<Entity>,
        #[blocks(1)]
        body: Region,
    }
}

/// The last op of the one block of `region`.
pub fn end_of(ir: &Body, region: Region) -> Option<Op> {
    ir.last_op(ir.entry(region)?)
}

/// The entity that the leaf `region` gives with `hlfir.yield`.
pub fn yielded(ir: &Body, region: Region) -> Option<Value> {
    Some(ir.view::<Yield>(end_of(ir, region)?)?.entity)
}

/// A region from whose text `fir.end` is left out.
fn parse_ended(p: &mut Parser<'_>, draft: &mut Draft, field: Field, arguments: &[Argument]) -> Result {
    let region = p.region(arguments)?;
    let mut b = p.builder(draft.loc);
    let block = b.last_block(region).unwrap_or_else(|| b.append_block(region, &[]));
    if !b.last_op(block).is_some_and(|last| b.kind(last).has(Traits::Terminator)) {
        b.at(Point::End(block), End::build);
    }
    draft.add_region(field, region);
    Ok(())
}

fn print_ended(p: &mut Printer<'_>, region: Region) {
    let is_implied = end_of(p.ir, region).is_some_and(|last| p.ir.is::<End>(last));
    p.region(region, RegionStyle::NO_ARGUMENTS.with_terminator(!is_implied));
}

fn parse_argument(p: &mut Parser<'_>) -> Result<Argument> {
    p.between("(", ")", |p| Ok(Argument::new(p.argument_name()?, p.colon_type()?)))
}

fn print_argument(p: &mut Printer<'_>, argument: Value) {
    emit!(p, " (", argument, ": ", p.ir.ty(argument), ") ");
}

const CLEANUP: Directive = Directive {
    parse: |p, draft, fields| if p.eat("cleanup") { parse_ended(p, draft, fields[0], &[]) } else { Ok(()) },
    print: |op, p, fields| {
        let region = p.ir.field_regions(op, fields[0])[0];
        if p.ir.entry(region).is_some() {
            p.put("cleanup ");
            print_ended(p, region);
        }
    },
};

const TREE: Directive = Directive {
    parse: |p, draft, fields| parse_ended(p, draft, fields[0], &[]),
    print: |op, p, fields| print_ended(p, p.ir.field_regions(op, fields[0])[0]),
};

const INDEXED_BODY: Directive = Directive {
    parse: |p, draft, fields| {
        let index = parse_argument(p)?;
        parse_ended(p, draft, fields[0], &[index])
    },
    print: |op, p, fields| {
        let body = p.ir.field_regions(op, fields[0])[0];
        print_argument(p, p.ir.entry_args(body)[0]);
        print_ended(p, body);
    },
};

fn parse_assign(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_region(RegionAssign::RHS, p.region(&[])?);
    p.expect("to")?;
    draft.add_region(RegionAssign::LHS, p.region(&[])?);
    if p.eat("user_defined_assign") {
        let from = parse_argument(p)?;
        p.expect("to")?;
        let to = parse_argument(p)?;
        parse_ended(p, draft, RegionAssign::DEFINED, &[from, to])?;
    }
    Ok(())
}

fn print_assign(op: RegionAssign, p: &mut Printer<'_>) {
    p.put(" ");
    p.region(op.rhs, RegionStyle::NO_ARGUMENTS);
    p.put(" to ");
    p.region(op.lhs, RegionStyle::NO_ARGUMENTS);
    if let [from, to] = *p.ir.entry_args(op.defined) {
        p.put(" user_defined_assign ");
        print_argument(p, from);
        p.put("to");
        print_argument(p, to);
        print_ended(p, op.defined);
    }
}

fn verify_assign(op: RegionAssign, v: &Verifier<'_>) -> Result {
    ensure!(yielded(v, op.rhs).is_some(), "its right side must end with an 'hlfir.yield'");
    ensure!(
        end_of(v, op.lhs).is_some_and(|end| v.is::<Yield>(end) || v.is::<ElementalAddress>(end)),
        "its left side must end with an 'hlfir.yield' or an 'hlfir.elemental_addr'"
    );
    ensure!(
        v.entry(op.defined).is_none() || v.entry_args(op.defined).len() == 2,
        "its third region must take both sides"
    );
    Ok(())
}

fn verify_address(op: ElementalAddress, v: &Verifier<'_>) -> Result {
    let Some(ty) = yielded(v, op.body).map(|element| v.ty(element)) else { bail!("must end with an 'hlfir.yield'") };
    ensure!(types::is_variable(ty) && !types::is_array(ty), "must yield a scalar variable");
    let rank = v.entry_args(op.body).len();
    ensure!(fir::bounds_rank(v.ty(op.shape)) == Some(rank), "its region must take an index for each dimension");
    Ok(())
}

fn check_tree(body: Region, v: &Verifier<'_>) -> Result {
    let is_node = |op| {
        let is_mask = v.is::<ForallMask>(op) || v.is::<Where>(op) || v.is::<ElseWhere>(op);
        is_mask || v.is::<RegionAssign>(op) || v.is::<Forall>(op) || v.is::<ForallIndex>(op) || v.is::<End>(op)
    };
    if let Some(other) = v.blocks(body).flat_map(|block| v.ops(block)).find(|&op| !is_node(op)) {
        bail!("cannot hold '{}' directly in its body", v.kind(other));
    }
    Ok(())
}

fn verify_forall(op: Forall, v: &Verifier<'_>) -> Result {
    for bound in [op.first, op.last, op.step].into_iter().filter(|&bound| v.entry(bound).is_some()) {
        ensure!(
            yielded(v, bound).is_some_and(|it| fir::is_integer(v.ty(it))),
            "its bounds and step must yield integers"
        );
    }
    ensure!(v.entry_args(op.body).len() == 1, "its body must take one index");
    check_tree(op.body, v)
}

fn verify_forall_mask(op: Masking, v: &Verifier<'_>) -> Result {
    check_tree(op.body, v)?;
    ensure!(yielded(v, op.mask).is_some_and(|mask| v.ty(mask) == Type::I1), "its mask must yield an i1");
    ensure!(v.parent(op.id).is_some_and(|parent| v.is::<Forall>(parent)), "must be directly in an 'hlfir.forall'");
    Ok(())
}

fn check_where(mask: Region, body: Region, v: &Verifier<'_>) -> Result {
    check_tree(body, v)?;
    let is_mask = |mask| types::is_array(v.ty(mask)) && types::is_logical(types::element(v.ty(mask)));
    ensure!(
        v.entry(mask).is_none() || yielded(v, mask).is_some_and(is_mask),
        "its mask must yield an array of logicals"
    );
    ensure!(
        !v.blocks(body).flat_map(|block| v.ops(block)).any(|op| v.is::<Forall>(op)),
        "cannot hold an 'hlfir.forall'"
    );
    Ok(())
}
