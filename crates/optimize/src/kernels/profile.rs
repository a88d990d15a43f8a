//! `--profile`: timing each group of ops, whether it becomes a kernel or stays as loops.

use terrace_dialects::build::{Arithmetic, Formula};
use terrace_dialects::linalg::{operand_shape, size_of};
use terrace_dialects::memref::{self, Global, descriptor};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::CombiningKind;
use terrace_dialects::{arith, llvm};
use terrace_ir::{Attr, Body, Builder, Name, Placement, Point, Scope, Type};
use terrace_lower::support;

use super::combiner::Combiner;
use super::group::{Access, Group, Stage};
use crate::settings::source_name;

/// The bytes of a record before its name, and where among them it says that it counts FLOPs rather than bytes.
const HEADER: usize = 40;
const COUNTS_FLOPS: usize = 32;

/// Has the program add the time of `group` to a record of its own.
pub fn time(b: &mut Builder<'_>, group: &Group) {
    let (ops, anchor) = (group.ops_in_order(b), &group.anchor.op);
    (b.point, b.loc) = (Point::Before(ops[0]), b.loc(anchor.id));
    let start = support::call(b, "terrace_profile_start".into(), &[], Type::I64);
    b.point = b.after(ops[ops.len() - 1]);

    let sources = (0..anchor.iterators.len()).filter_map(|along| anchor.extent_source(along));
    let extents: Vec<Mixed> = sources.map(|(operand, dim)| size_of(b, operand, dim)).collect();
    let counts_flops = sums_products(b, group);
    let work = if counts_flops { Formula::product(extents) * 2 } else { bytes_moved(b, group, &extents) }.to_value(b);

    let mut bytes = vec![0; HEADER];
    bytes[COUNTS_FLOPS] = counts_flops.into();
    bytes.extend(format!("{}{}\0", b.scope.context.place(b.loc), source_name(b, anchor.id)).bytes());
    let shape = [bytes.len() as i64];
    let (ty, initial) =
        (Type::memref(&shape, Type::I8), Attr::dense_from_bytes(Type::tensor(&shape, Type::I8), &bytes));
    let name = b.request_new_symbol("profile_record", Placement::Front, |b, name| {
        Global::build(b, name, Some(Name::new("private")), ty, Some(initial), false, Some(8));
    });
    let record = memref::get_global(b, name, ty);
    let [address, work] =
        [memref::extract_aligned_pointer_as_index(b, record), work].map(|index| arith::index_cast(b, index, Type::I64));
    support::call(b, "terrace_profile_stop".into(), &[address, start, work], Type::I64);
}

fn sums_products(ir: &Body, group: &Group) -> bool {
    let combiners = Combiner::all_of(ir, &group.anchor.op).unwrap_or_default();
    let is_product = |term| ir.producer::<arith::MulF>(term).is_some() || ir.producer::<arith::MulI>(term).is_some();
    group.anchor.inputs().count() > 1
        && matches!(combiners[..], [Combiner { kind: CombiningKind::Add, term }] if is_product(term))
}

/// The bytes of the arrays that `group` reads or writes, each counted once.
fn bytes_moved(b: &mut Builder<'_>, group: &Group, extents: &[Mixed]) -> Formula {
    let (mut seen, mut total): (Vec<Access>, Formula) = (Vec::new(), 0.into());
    for access in group.stages().flat_map(Stage::all) {
        if !seen.contains(&access) && !group.is_temporary(b, access.memref) {
            let ty = b.ty(access.memref);
            let visited = extents.iter().zip(access.map.used_inputs()).filter(|each| each.1).map(|each| *each.0);
            let sizes: Vec<Mixed> = (0..operand_shape(ty).len()).map(|dim| size_of(b, access.memref, dim)).collect();
            let element = descriptor::element_bytes(ty.element_or_self()).unwrap_or(0);
            total = total + Formula::product(visited).min(Formula::product(sizes)) * element;
        }
        seen.push(access);
    }
    total
}

/// Has the module `ir` print its profile when the program ends, or when it is unloaded.
pub fn report_at_exit(ir: &mut Body, scope: Scope<'_>) {
    let Some(block) = ir.entry(ir.regions(ir.root())[0]) else { return };
    let (name, loc) = (Name::new("terrace.profile.report"), ir.loc(ir.root()));
    if ir.symbol_in(ir.root(), name).is_some() {
        return;
    }
    let b = &mut Builder::new(ir, scope, Point::End(block), loc);
    let function = llvm::declare(b, name, llvm::func_type(llvm::void(), &[], false));
    b.set(function, llvm::Func::LINKAGE, llvm::Linkage::Internal);
    b.fill(function.body, &[], |b, _| {
        support::call(b, "terrace_profile_report".into(), &[], Type::I1);
        llvm::return_(b, None);
    });
    b.outline(function.id);
    llvm::GlobalDtors::build(
        b,
        &[Attr::symbol(name)],
        &[Attr::int(Type::I32, 65535)],
        &[Attr::dialect(&llvm::ZERO, Default::default())],
    );
}
