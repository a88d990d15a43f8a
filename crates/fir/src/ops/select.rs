//! Branches with many ways. Each way has a tag, and `unit` tags the one that is taken if no other is.

use terrace_ir::class::AnyType;
use terrace_ir::{
    Attr, Block, Body, Draft, Parser, Printer, Result, Type, Value, Verifier, View, bail, emit, ensure, ops,
};

use super::DIALECT;
use crate::attrs::{INTERVAL, LOWER, POINT, UPPER, guarded_type};
use crate::types;

ops! {
    #[op(traits(Terminator), parse = parse_select, print = print_select, verify = verify_select)]
    struct Multiway {
        selector: Operand<AnyType>,
        compared: Vec<Operand<AnyType>>,
        passed: Vec<Operand<AnyType>>,
        targets: Vec<Successor>,
    }

    /// Branches on an integer, as a computed `GO TO` does.
    ///
    ///     func.func @jump(%n: i32) {
    ///       fir.select %n : i32 [1, ^one(%n : i32), unit, ^other]
    ///     ^one(%m: i32):
    ///       return
    ///     ^other:
    ///       return
    ///     }
    #[op("fir.select")]
    struct Select(Multiway);

    /// Branches on the rank of an array.
    ///
    ///     func.func @jump(%rank: i8) {
    ///       fir.select_rank %rank : i8 [0, ^done, unit, ^done]
    ///     ^done:
    ///       return
    ///     }
    #[op("fir.select_rank")]
    struct SelectRank(Multiway);

    /// Branches on the first range that holds the selector.
    ///
    ///     func.func @jump(%n: i32, %a: i32, %b: i32) {
    ///       fir.select_case %n : i32 [#fir.interval, %a, %b, ^done, #fir.point, %a, ^done, unit, ^done]
    ///     ^done:
    ///       return
    ///     }
    #[op("fir.select_case")]
    struct SelectCase(Multiway);

    /// Branches on the dynamic type. An exact match is preferred, and then the nearest ancestor.
    ///
    ///     func.func @jump(%x: !fir.class<none>) {
    ///       fir.select_type %x : !fir.class<none> [#fir.type_is<i32>, ^done, unit, ^done]
    ///     ^done:
    ///       return
    ///     }
    #[op("fir.select_type")]
    struct SelectType(Multiway);
}

// Upstream keeps these among the other attributes, rather than as properties.
const TAGS: &str = "case_tags";
const COMPARED_COUNTS: &str = "compare_operand_offsets";
const PASSED_COUNTS: &str = "target_operand_offsets";

pub struct Way<'a> {
    pub tag: Attr,
    pub compared: &'a [Value],
    pub target: Block,
    pub passed: &'a [Value],
}

impl Way<'_> {
    pub fn is_default(&self) -> bool {
        self.tag == Attr::unit()
    }
}

impl Multiway {
    /// Empty if the attributes disagree with the operands, which the verifier refuses.
    pub fn ways(&self, ir: &Body) -> Vec<Way<'_>> {
        let counts =
            |name| ir.attr(self.id, name).and_then(|counts| counts.as_dense_array(Type::I32)).unwrap_or_default();
        let tags = ir.attr(self.id, TAGS).and_then(Attr::as_array).unwrap_or_default();
        let (compared_counts, passed_counts) = (counts(COMPARED_COUNTS), counts(PASSED_COUNTS));
        let (mut compared, mut passed) = (&self.compared[..], &self.passed[..]);
        let count = |counts: &[i64], index| counts.get(index).map_or(0, |&count| count as usize);
        let way = |(index, (&tag, &target))| {
            let compared = compared.split_off(..count(compared_counts, index))?;
            Some(Way { tag, compared, target, passed: passed.split_off(..count(passed_counts, index))? })
        };
        let ways: Option<Vec<_>> = tags.iter().zip(&self.targets).enumerate().map(way).collect();
        ways.filter(|_| tags.len() == self.targets.len() && compared.is_empty() && passed.is_empty())
            .unwrap_or_default()
    }
}

/// How many values a tag of `fir.select_case` is compared with.
fn bound_count(tag: Attr) -> usize {
    if tag.is(&INTERVAL) { 2 } else { [&POINT, &LOWER, &UPPER].into_iter().any(|def| tag.is(def)).into() }
}

fn parse_select(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Multiway::SELECTOR, p.operand()?);
    let ty = p.colon_type()?;
    draft.add_type(Multiway::SELECTOR, ty);
    let (mut tags, mut compared, mut passed) = (Vec::new(), Vec::new(), Vec::new());
    p.list("[", "]", |p| {
        let tag = p.attr()?;
        p.expect(",")?;
        for _ in 0..bound_count(tag) {
            draft.add_operand(Multiway::COMPARED, p.operand()?);
            draft.add_type(Multiway::COMPARED, ty);
            p.expect(",")?;
        }
        tags.push(tag);
        compared.push(bound_count(tag) as i64);
        passed.push(p.successor_with_operands(draft, Multiway::TARGETS, Multiway::PASSED)? as i64);
        Ok(())
    })?;
    draft.set_attr(TAGS, Attr::array(&tags));
    draft.set_attr(PASSED_COUNTS, Attr::dense_array(Type::I32, &passed));
    if draft.kind == SelectCase::KIND {
        draft.set_attr(COMPARED_COUNTS, Attr::dense_array(Type::I32, &compared));
    }
    p.attr_dict(draft)
}

fn print_select(op: Multiway, p: &mut Printer<'_>) {
    emit!(p, " ", op.selector, " : ", p.ir.ty(op.selector), " [");
    p.separated(op.ways(p.ir), |p, way| {
        match way.tag.as_int() {
            Some(number) => p.put(number.to_decimal(true)),
            None => p.put(way.tag),
        }
        way.compared.iter().for_each(|bound| emit!(p, ", ", bound));
        p.put(", ");
        p.successor_with_operands(way.target, way.passed);
    });
    p.put("]");
    let others = p.ir.attrs(op.id).entries().iter().copied();
    p.optional_dictionary(
        others.filter(|(name, _)| ![TAGS, COMPARED_COUNTS, PASSED_COUNTS].contains(&name.as_str())).collect(),
    );
}

fn verify_select(op: Multiway, v: &Verifier<'_>) -> Result {
    let (ty, ways) = (v.ty(op.selector), op.ways(v));
    let (selects, is_tag): (bool, fn(Attr) -> bool) = if v.is::<SelectType>(op.id) {
        (types::is_polymorphic(ty), |tag| guarded_type(tag).is_some())
    } else if v.is::<SelectCase>(op.id) {
        (types::is_integer(ty) || ty.is(&types::LOGICAL) || ty.is(&types::CHARACTER), |tag| bound_count(tag) > 0)
    } else {
        (types::is_integer(ty), |tag| tag.as_int().is_some())
    };
    ensure!(selects, "cannot select on '{ty}'");
    ensure!(!ways.is_empty(), "needs at least one successor, and a tag and a count of operands for each");
    for way in ways {
        if !(way.is_default() || is_tag(way.tag)) || way.compared.len() != bound_count(way.tag) {
            bail!("cannot have the tag {} with {} values to compare", way.tag, way.compared.len());
        }
        ensure!(way.compared.iter().all(|&bound| v.ty(bound) == ty), "must compare values of the selector's type");
        ensure!(v.types(way.passed) == v.types(v.args(way.target)), "passes other types than a successor takes");
    }
    Ok(())
}
