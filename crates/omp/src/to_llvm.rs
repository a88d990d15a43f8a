//! Giving the ops llvm types. They stay, with their regions, until [`crate::lower`] replaces them.

use terrace_dialects::llvm;
use terrace_ir::{Attr, Body, NewOp, Op, Region, Result, Type, Values, ensure};
use terrace_lower::llvm::{Cx, LlvmTypes, MemberToLlvm};
use terrace_lower::to_llvm::partial_pass;
use terrace_lower::{arith, cf, func, memref};
use terrace_rewrite::{Conversion, PassInfo, Rewritten, conversions};

use crate::DIALECT;
use crate::ops::*;

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![convert_types => [
    AllocateDir, AtomicCapture, AtomicRead, AtomicUpdate, AtomicWrite, CanonicalLoop, Critical, DeclareMapper,
    DeclareMapperInfo, DeclareReduction, Distribute, Flush, Loop, LoopNest, MapBounds, MapInfo, Masked, Ordered, Parallel,
    Private, Scan, Section, Sections, Simd, Single, Target, TargetAllocMem, TargetData, TargetEnterData, TargetExitData,
    TargetUpdate, Task, Taskgroup, Taskloop, Taskwait, Teams, Threadprivate, Tile, Wsloop, Yield,
]];

pub static PASS: PassInfo = PassInfo::new(
    "convert-openmp-to-llvm",
    "Give omp ops llvm types, and convert arith, cf, func and memref",
    |_, _| {
        partial_pass(
            &[TO_LLVM, arith::TO_LLVM, cf::TO_LLVM, func::TO_LLVM, memref::TO_LLVM],
            LlvmTypes::default(),
            None,
        )
    },
);

pub fn has_llvm_types(ir: &Body, op: Op) -> bool {
    let is_final = |ty: Type| llvm::is_compatible(ty) || ty.def().is_some_and(|def| def.dialect == DIALECT.name);
    let arguments = ir.regions(op).iter().flat_map(|&region| ir.entry_args(region));
    ir.operands(op).iter().chain(ir.results(op)).chain(arguments).all(|&value| is_final(ir.ty(value)))
        && ir.props(op).iter().filter_map(|prop| prop.and_then(Attr::as_type)).all(is_final)
}

fn convert_types(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(!has_llvm_types(cx, op), "it has llvm types already");
    let (mut props, results) = (cx.props(op).to_vec(), Values::from_slice(cx.results(op)));
    for prop in props.iter_mut().flatten() {
        let Some(ty) = prop.as_type() else { continue };
        // The type of a reduction is that of values. Any other is that of memory, as for a descriptor of Fortran's.
        let in_memory =
            ty.def().and_then(|def| def.interface::<MemberToLlvm>()).filter(|_| !cx.is::<DeclareReduction>(op));
        *prop = Attr::of_type(in_memory.and_then(|stored| stored.0(ty)).map_or_else(|| cx.convert_type(ty), Ok)?);
    }
    let (result_types, old_regions) = (cx.converted_types(&results)?, cx.regions(op).to_vec());
    for &region in &old_regions {
        let arguments = Values::from_slice(cx.entry_args(region));
        cx.converted_types(&arguments)?;
    }
    let regions: Vec<Region> = old_regions.iter().map(|_| cx.create_region()).collect();
    let (kind, attrs) = (cx.kind(op), cx.attrs(op));
    let new = NewOp {
        operands: &operands,
        result_types: &result_types,
        props: &props,
        attrs,
        regions: &regions,
        ..NewOp::of(kind)
    };
    let new = cx.create(&new);
    for (from, to) in old_regions.into_iter().zip(regions) {
        cx.move_blocks(from, to, None);
        if let Some(entry) = cx.entry(to) {
            cx.convert_block(entry)?;
        }
    }
    let results = Values::from_slice(cx.results(new));
    Ok(cx.replace(op, results))
}
