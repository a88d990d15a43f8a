//! The dialect's attributes, and the classes by which ops declare them.

mod debug;
mod hints;
mod record;
mod symbols;
mod verify;

use terrace_ir::class::array_of;
use terrace_ir::{Attr, AttrDef, AttrKind, AttrSyntax, Params, Type, attr_classes, emit};

use super::{CConv, FastMath, FramePointer, Linkage, Overflow, POISON, Selection, TailCall, UNDEF, UnwindTable, ZERO};
pub use debug::*;
pub use hints::*;
use record::Kind;
pub use record::Record;
pub use symbols::*;
pub(super) use verify::{verify_attr, verify_signature_attr};

const STRING: Kind = Kind::Full(|attr| attr.as_string().is_some());
const INTEGER: Kind = Kind::Full(|attr| attr.as_int().is_some());
const DISTINCT: Kind = Kind::Full(|attr| matches!(attr.kind(), AttrKind::Distinct { .. }));

/// `#llvm.constant_range<i32, 0, 12>`. Its attributes are the least value and the one after the greatest.
pub static CONSTANT_RANGE: AttrDef = AttrDef {
    print: |attr, p| {
        let Some(&[Some(lower), Some(upper)]) = attr.params(&CONSTANT_RANGE).map(|params| params.attrs) else { return };
        let decimal = |bound: Attr| bound.as_int().map(|int| int.to_decimal(true)).unwrap_or_default();
        emit!(p, "<", lower.ty().as_slice(), ", ", decimal(lower), ", ", decimal(upper), ">");
    },
    ..AttrDef::new("llvm", "constant_range", |p| {
        p.angled(|p| {
            let Some(width) = p.ty()?.int_width() else { return Err(p.error("a range must have an integer type")) };
            let mut bound = || {
                p.expect(",")
                    .and_then(|()| p.wrapping_int(width))
                    .map(|int| Some(Attr::from_int(Type::int(width), &int)))
            };
            Ok(Attr::dialect(&CONSTANT_RANGE, Params { attrs: &[bound()?, bound()?], ..Params::NONE }))
        })
    })
};

/// `#llvm.overflow<nsw>`. An op holds these flags as an integer instead.
static OVERFLOW: AttrDef = AttrDef {
    print: |attr, p| emit!(p, "<", number_in(attr).and_then(Overflow::from_value).as_slice(), ">"),
    ..AttrDef::new("llvm", "overflow", |p| p.angled(Overflow::parse).map(|flags| holding(&OVERFLOW, flags.value())))
};

/// `#llvm<comdat any>`, likewise.
static COMDAT: AttrDef = AttrDef {
    print: |attr, p| emit!(p, " ", number_in(attr).and_then(Selection::from_value).as_slice()),
    ..AttrDef::new("llvm", "comdat", |p| Selection::parse(p).map(|selection| holding(&COMDAT, selection.value())))
};

fn holding(def: &'static AttrDef, number: i64) -> Attr {
    Attr::dialect(def, Params { ints: &[number], ..Params::NONE })
}

fn number_in(attr: Attr) -> Option<i64> {
    attr.params(attr.def()?)?.ints.first().copied()
}

const OTHERS: &[&AttrDef] = &[
    &POISON,
    &UNDEF,
    &ZERO,
    &CONSTANT_RANGE,
    &COMDAT,
    &OVERFLOW,
    &super::DSO_LOCAL_EQUIVALENT,
    CConv::DEF,
    FastMath::DEF,
    FramePointer::DEF,
    Linkage::DEF,
    TailCall::DEF,
    UnwindTable::DEF,
];
const GROUPS: [&[&AttrDef]; 4] = [OTHERS, hints::DEFS, symbols::DEFS, debug::DEFS];

/// Every group, as one list.
pub(super) const ALL: [&AttrDef; OTHERS.len() + hints::DEFS.len() + symbols::DEFS.len() + debug::DEFS.len()] = {
    let mut all = [&POISON; _];
    let (mut group, mut index, mut next) = (0, 0, 0);
    while group < GROUPS.len() {
        all[next] = GROUPS[group][index];
        (next, index) = (next + 1, index + 1);
        if index == GROUPS[group].len() {
            (group, index) = (group + 1, 0);
        }
    }
    all
};

macro_rules! record_classes {
    ($($name:ident($summary:literal) = $def:ident;)*) => {
        attr_classes! {$(
            pub $name($summary) -> Attr {
                read: |attr| attr.is(&$def).then_some(attr),
                make: |attr| attr,
                syntax: AttrSyntax::stripped(|p| p.stripped_attr(&$def)),
            }
        )*}
    };
}

record_classes! {
    AliasScope("an alias scope") = ALIAS_SCOPE;
    BlockAddressAttr("a block address") = BLOCK_ADDRESS;
    BlockTagAttr("a block tag") = BLOCK_TAG;
    DebugExpression("a debug expression") = DI_EXPRESSION;
    DebugLabel("a debug label") = DI_LABEL;
    DebugVariable("a local debug variable") = DI_LOCAL_VARIABLE;
    Dereferenceable("a #llvm.dereferenceable") = DEREFERENCEABLE;
    LoopAnnotation("a loop annotation") = LOOP_ANNOTATION;
    MemoryEffects("a #llvm.memory_effects") = MEMORY_EFFECTS;
    TargetFeatures("a #llvm.target_features") = TARGET_FEATURES;
    VecTypeHint("a #llvm.vec_type_hint") = VEC_TYPE_HINT;
    VScaleRange("a #llvm.vscale_range") = VSCALE_RANGE;
}

macro_rules! array_classes {
    ($($name:ident($summary:literal) = $accepts:expr;)*) => {
        attr_classes! {$(
            pub $name($summary) -> &'a [Attr] { read: |attr| array_of(attr, $accepts), make: Attr::array }
        )*}
    };
}

array_classes! {
    AccessGroups("an array of access groups") = |item| item.is(&ACCESS_GROUP);
    AliasScopes("an array of alias scopes") = |item| item.is(&ALIAS_SCOPE);
    TbaaTags("an array of TBAA tags") = |item| item.is(&TBAA_TAG);
    DebugGlobals("an array of debug expressions for a global") = |item| item.is(&DI_GLOBAL_VARIABLE_EXPRESSION);
    ModuleFlagArray("an array of module flags") = |item| item.is(&MODULE_FLAG);
    SymbolArray("an array of flat symbol references") = |item| item.as_flat_symbol().is_some();
    StringArray("an array of strings") = |item| item.as_string().is_some();
    I32Array("an array of 32-bit integers") = |item| item.ty() == Some(Type::I32) && item.as_int().is_some();
}
