//! What the optimiser may assume about loops and memory accesses.

use terrace_ir::{Attr, AttrKind, Params, Type};

use super::record::Kind::{self, *};
use super::record::Presence::*;
use super::record::{Schema, Style, make, records, with_only};
use super::{DISTINCT, INTEGER, STRING};

const SWITCH: Kind = Full(|attr| attr.as_bool().is_some());
static FOLLOWUP: Kind = Nested(&LOOP_ANNOTATION);
const LOCATION: Kind = Full(|attr| attr.as_loc().is_some());
const SCOPE_ID: Kind = Full(|attr: Attr| matches!(attr.kind(), AttrKind::Distinct { .. } | AttrKind::String { .. }));

records! {
    /// Memory accesses that a loop can name together.
    ACCESS_GROUP("access_group", aliased = true) {
        id: Required(DISTINCT),
    }

    ALIAS_SCOPE_DOMAIN("alias_scope_domain", aliased = true) {
        id: Required(SCOPE_ID),
        description: Optional(STRING),
    }

    ALIAS_SCOPE("alias_scope", aliased = true) {
        id: Required(SCOPE_ID),
        domain: Required(Nested(&ALIAS_SCOPE_DOMAIN)),
        description: Optional(STRING),
    }

    /// The top of a tree of types for type-based alias analysis.
    TBAA_ROOT("tbaa_root", aliased = true, style = Style::NamedOrBare) {
        id: Optional(STRING),
    }

    TBAA_MEMBER("tbaa_member", style = Style::Positional(", ")) {
        typeDesc: Required(Full(|attr| attr.is(&TBAA_ROOT) || attr.is(&TBAA_TYPE))),
        offset: Required(Signed),
    }

    TBAA_TYPE("tbaa_type_desc", aliased = true) {
        id: Required(STRING),
        members: Required(List(&Nested(&TBAA_MEMBER), "{", "}")),
    }

    TBAA_TAG("tbaa_tag", aliased = true) {
        base_type: Required(Nested(&TBAA_TYPE)),
        access_type: Required(Nested(&TBAA_TYPE)),
        offset: Required(Signed),
        constant: Optional(Bool),
    }

    /// A tag that relaxes the memory model.
    MMRA_TAG("mmra_tag", aliased = true, style = Style::Positional(":")) {
        prefix: Required(Text),
        suffix: Required(Text),
    }

    DEREFERENCEABLE("dereferenceable") {
        bytes: Required(Unsigned),
        mayBeNull: Optional(Bool),
    }

    LOOP_ANNOTATION("loop_annotation", aliased = true) {
        disableNonforced: Optional(SWITCH),
        vectorize: Optional(Nested(&LOOP_VECTORIZE)),
        interleave: Optional(Nested(&LOOP_INTERLEAVE)),
        unroll: Optional(Nested(&LOOP_UNROLL)),
        unrollAndJam: Optional(Nested(&LOOP_UNROLL_AND_JAM)),
        licm: Optional(Nested(&LOOP_LICM)),
        distribute: Optional(Nested(&LOOP_DISTRIBUTE)),
        pipeline: Optional(Nested(&LOOP_PIPELINE)),
        peeled: Optional(Nested(&LOOP_PEELED)),
        unswitch: Optional(Nested(&LOOP_UNSWITCH)),
        mustProgress: Optional(SWITCH),
        isVectorized: Optional(SWITCH),
        startLoc: Optional(LOCATION),
        endLoc: Optional(LOCATION),
        parallelAccesses: Optional(List(&Nested(&ACCESS_GROUP), "", "")),
    }

    LOOP_VECTORIZE("loop_vectorize", aliased = true) {
        disable: Optional(SWITCH),
        predicateEnable: Optional(SWITCH),
        scalableEnable: Optional(SWITCH),
        width: Optional(INTEGER),
        followupVectorized: Optional(FOLLOWUP),
        followupEpilogue: Optional(FOLLOWUP),
        followupAll: Optional(FOLLOWUP),
    }

    LOOP_INTERLEAVE("loop_interleave", aliased = true) {
        count: Required(INTEGER),
    }

    LOOP_UNROLL("loop_unroll", aliased = true) {
        disable: Optional(SWITCH),
        count: Optional(INTEGER),
        runtimeDisable: Optional(SWITCH),
        full: Optional(SWITCH),
        followupUnrolled: Optional(FOLLOWUP),
        followupRemainder: Optional(FOLLOWUP),
        followupAll: Optional(FOLLOWUP),
    }

    LOOP_UNROLL_AND_JAM("loop_unroll_and_jam", aliased = true) {
        disable: Optional(SWITCH),
        count: Optional(INTEGER),
        followupOuter: Optional(FOLLOWUP),
        followupInner: Optional(FOLLOWUP),
        followupRemainderOuter: Optional(FOLLOWUP),
        followupRemainderInner: Optional(FOLLOWUP),
        followupAll: Optional(FOLLOWUP),
    }

    LOOP_LICM("loop_licm", aliased = true) {
        disable: Optional(SWITCH),
        versioningDisable: Optional(SWITCH),
    }

    LOOP_DISTRIBUTE("loop_distribute", aliased = true) {
        disable: Optional(SWITCH),
        followupCoincident: Optional(FOLLOWUP),
        followupSequential: Optional(FOLLOWUP),
        followupFallback: Optional(FOLLOWUP),
        followupAll: Optional(FOLLOWUP),
    }

    LOOP_PIPELINE("loop_pipeline", aliased = true) {
        disable: Optional(SWITCH),
        initiationinterval: Optional(INTEGER),
    }

    LOOP_PEELED("loop_peeled", aliased = true) {
        count: Optional(INTEGER),
    }

    LOOP_UNSWITCH("loop_unswitch", aliased = true) {
        partialDisable: Optional(SWITCH),
    }
}

/// The annotation that asks LLVM to vectorise a loop, and lets it reorder the loop's reductions.
pub fn vectorized_loop() -> Attr {
    with_only(&LOOP_ANNOTATION, "vectorize", with_only(&LOOP_VECTORIZE, "disable", Attr::bool(false)))
}

/// A new domain of alias scopes, equal to no other.
pub fn alias_domain(description: &str) -> Attr {
    make(&ALIAS_SCOPE_DOMAIN, [Attr::distinct(Attr::unit()), Attr::string(description)])
}

/// A new alias scope in `domain`, equal to no other.
pub fn alias_scope(domain: Attr, description: &str) -> Attr {
    make(&ALIAS_SCOPE, [Attr::distinct(Attr::unit()), domain, Attr::string(description)])
}

/// The TBAA tag for accesses of the type `name`, directly under `root`. Two names under one root never alias.
pub fn tbaa_tag(root: &str, name: &str) -> Attr {
    let (root, zero) = (make(&TBAA_ROOT, [Attr::string(root)]), Attr::int(Type::I64, 0));
    let ty = make(&TBAA_TYPE, [Attr::string(name), Attr::array(&[make(&TBAA_MEMBER, [root, zero])])]);
    Attr::dialect(&TBAA_TAG, Params { attrs: &[Some(ty), Some(ty), Some(zero), None], ..Params::NONE })
}
