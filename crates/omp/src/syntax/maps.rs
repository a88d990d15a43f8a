//! The text of the ops that describe and allocate a device's data.

use terrace_ir::{Draft, Parser, Printer, Result, Type, emit};

use super::{clauses, parse_typed};
use crate::attrs::{Capture, MapFlags};
use crate::ops::{MapInfo, TargetAllocMem};

/// The word for each set of flags, in the order in which they print.
const MAP_WORDS: [(&str, &[MapFlags]); 21] = [
    ("always", &[MapFlags::ALWAYS]),
    ("implicit", &[MapFlags::IMPLICIT]),
    ("ompx_hold", &[MapFlags::HOLD]),
    ("close", &[MapFlags::CLOSE]),
    ("present", &[MapFlags::PRESENT]),
    ("tofrom", &[MapFlags::TO, MapFlags::FROM]),
    ("from", &[MapFlags::FROM]),
    ("to", &[MapFlags::TO]),
    ("delete", &[MapFlags::DELETE]),
    ("return_param", &[MapFlags::RETURN_PARAM]),
    ("storage", &[MapFlags::STORAGE]),
    ("private", &[MapFlags::PRIVATE]),
    ("literal", &[MapFlags::LITERAL]),
    ("attach", &[MapFlags::ATTACH]),
    ("attach_always", &[MapFlags::ATTACH_ALWAYS]),
    ("attach_none", &[MapFlags::ATTACH_NONE]),
    ("attach_auto", &[MapFlags::ATTACH_AUTO]),
    ("ref_ptr", &[MapFlags::REF_PTR]),
    ("ref_ptee", &[MapFlags::REF_PTEE]),
    ("ref_ptr_ptee", &[MapFlags::REF_PTR_PTEE]),
    ("is_device_ptr", &[MapFlags::IS_DEVICE_PTR]),
];

fn union(flags: &[MapFlags]) -> MapFlags {
    flags.iter().fold(MapFlags::NONE, |all, &flag| all | flag)
}

pub fn parse_map_info(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.expect_all(&["var_ptr", "("])?;
    draft.add_operand(MapInfo::VAR_PTR, p.operand()?);
    draft.add_type(MapInfo::VAR_PTR, p.colon_type()?);
    p.expect(",")?;
    draft.set(MapInfo::VAR_TYPE, p.ty()?);
    p.expect_all(&[")", "map_clauses"])?;
    // Like upstream, it takes any other word for no flag.
    let flags = |word| MAP_WORDS.iter().find(|it| it.0 == word).map_or(MapFlags::NONE, |it| union(it.1));
    draft.set(MapInfo::MAP_TYPE, union(&p.list("(", ")", |p| p.keyword().map(flags))?));
    p.expect("capture")?;
    draft.set(MapInfo::MAP_CAPTURE_TYPE, p.between("(", ")", Capture::parse)?);
    clauses::parse(p, draft)?;
    p.expect("->")?;
    draft.add_type(MapInfo::RESULT, p.ty()?);
    p.attr_dict(draft)
}

pub fn print_map_info(op: MapInfo, p: &mut Printer<'_>) {
    let (mut words, mut covered) = (Vec::new(), MapFlags::NONE);
    for (word, flags) in MAP_WORDS {
        if op.map_type.contains(union(flags)) && !covered.contains(union(flags)) {
            words.push(word);
            covered = covered | union(flags);
        }
    }
    emit!(p, " var_ptr(", op.var_ptr, " : ", p.ir.ty(op.var_ptr), ", ", op.var_type, ") map_clauses(");
    emit!(p, if words.is_empty() { "none" } else { "" }, words, ") capture(", op.map_capture_type, ")");
    let mut shown = clauses::print(op.id, p);
    shown.extend([MapInfo::VAR_TYPE.field(), MapInfo::MAP_TYPE.field(), MapInfo::MAP_CAPTURE_TYPE.field()]);
    emit!(p, " -> ", p.ir.ty(op.result));
    p.attr_dict(op.id, &shown);
}

pub fn parse_target_allocmem(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(TargetAllocMem::DEVICE, p.operand()?);
    draft.add_type(TargetAllocMem::DEVICE, p.colon_type()?);
    p.expect(",")?;
    draft.set(TargetAllocMem::IN_TYPE, p.ty()?);
    if p.at("(") {
        p.between("(", ")", |p| parse_typed(p, draft, TargetAllocMem::TYPEPARAMS))?;
    }
    while p.eat(",") {
        draft.add_operand(TargetAllocMem::SHAPE, p.operand()?);
        draft.add_type(TargetAllocMem::SHAPE, Type::INDEX);
    }
    p.attr_dict(draft)
}

pub fn print_target_allocmem(op: TargetAllocMem, p: &mut Printer<'_>) {
    emit!(p, " ", op.device, " : ", p.ir.ty(op.device), ", ", op.in_type);
    if !op.typeparams.is_empty() {
        emit!(p, "(", op.typeparams, " : ", p.ir.types(&op.typeparams), ")");
    }
    for extent in &op.shape {
        emit!(p, ", ", extent);
    }
    p.attr_dict(op.id, &[TargetAllocMem::IN_TYPE.into()]);
}
