//! Where an op or a block argument came from.

use crate::{Attr, AttrKind, Name};

/// Where an op came from: a place in a source, or a location attribute.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Loc(u32);

/// Lines and columns count from 1. A single point ends where it starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct FileRange {
    pub file: Name,
    pub start: (u32, u32),
    pub end: (u32, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum LocKind<'a> {
    Unknown,
    /// Has no line yet; [`crate::Context::resolve`] finds it.
    Offset(u32),
    File(FileRange),
    Named {
        name: Name,
        child: Loc,
    },
    CallSite {
        callee: Loc,
        caller: Loc,
    },
    Fused {
        parts: &'a [Loc],
        metadata: Option<Attr>,
    },
}

const IS_ATTR: u32 = 1 << 31;

impl Loc {
    /// No place in any source.
    pub const UNKNOWN: Loc = Loc(IS_ATTR);

    #[doc(hidden)]
    #[inline]
    pub fn new(kind: LocKind<'_>) -> Loc {
        match kind {
            LocKind::Unknown => Loc::UNKNOWN,
            LocKind::Offset(offset) => Loc(offset),
            kind => Loc(IS_ATTR | Attr::new(AttrKind::Location(kind)).id()),
        }
    }

    /// As [`Loc::new`], where `attr` holds `kind` already.
    pub(crate) fn of_attr(attr: Attr, kind: LocKind<'_>) -> Loc {
        match kind {
            LocKind::Unknown | LocKind::Offset(_) => Loc::new(kind),
            _ => Loc(IS_ATTR | attr.id()),
        }
    }

    #[inline]
    pub(crate) fn at_offset(offset: u32) -> Loc {
        Loc(offset)
    }

    #[doc(hidden)]
    pub fn kind(self) -> LocKind<'static> {
        match self.stored().map(Attr::kind) {
            Some(&AttrKind::Location(kind)) => kind,
            _ if self == Loc::UNKNOWN => LocKind::Unknown,
            _ => LocKind::Offset(self.0),
        }
    }

    /// The attribute behind this location, if it needs one.
    pub(crate) fn stored(self) -> Option<Attr> {
        self.0.checked_sub(IS_ATTR).and_then(Attr::from_id)
    }

    #[doc(hidden)]
    pub fn to_attr(self) -> Attr {
        Attr::new(AttrKind::Location(self.kind()))
    }

    /// Several locations as one, without repeats, unknowns or needless nesting.
    #[doc(hidden)]
    pub fn fused(locs: &[Loc], metadata: Option<Attr>) -> Loc {
        let mut seen = foldhash::HashSet::default();
        let mut parts = Vec::new();
        for loc in locs {
            let flattened = match loc.kind() {
                LocKind::Fused { parts, metadata: inner } if inner == metadata => parts,
                LocKind::Unknown => &[],
                _ => std::slice::from_ref(loc),
            };
            parts.extend(flattened.iter().filter(|&&part| seen.insert(part)));
        }
        match (&parts[..], metadata) {
            ([], None) => Loc::UNKNOWN,
            ([], Some(_)) => Loc::new(LocKind::Fused { parts: &[Loc::UNKNOWN], metadata }),
            (&[only], None) => only,
            (parts, _) => Loc::new(LocKind::Fused { parts, metadata }),
        }
    }
}

impl LocKind<'_> {
    /// The locations directly inside this one.
    pub fn children(self) -> Vec<Loc> {
        match self {
            LocKind::Named { child, .. } => vec![child],
            LocKind::CallSite { callee, caller } => vec![callee, caller],
            LocKind::Fused { parts, .. } => parts.to_vec(),
            LocKind::Unknown | LocKind::Offset(_) | LocKind::File(_) => Vec::new(),
        }
    }
}
