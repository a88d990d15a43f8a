//! Source locations. LLVM has one for an instruction only if it lies in a subprogram.

use terrace_dialects::llvm::{self, Record};
use terrace_ir::{Attr, Context, Loc, LocKind, SmallVec};
use terrace_ll::{Metadata, Node, NodeId};

use super::MetadataBuilder;
use super::debug::word;

/// How many parts of one location are looked at. Shared parts can make it exponentially large.
const MOST_PARTS: u32 = 4096;

#[derive(Clone, Copy, PartialEq)]
struct Frame {
    line: u32,
    column: u32,
    scope: Attr,
}

/// A place and the calls through which it was inlined, outermost first.
type Frames = SmallVec<[Frame; 2]>;

/// `scope` and the blocks around it, up to their subprogram.
fn enclosing(scope: Attr) -> impl Iterator<Item = Attr> {
    std::iter::successors(Some(scope), |&inner| {
        Record::of(inner).filter(|record| record.def != &llvm::DI_SUBPROGRAM)?.get("scope")
    })
}

/// What two places have in common.
fn merge(a: Frames, b: Frames) -> Frames {
    let mut common = Frames::new();
    for (a, b) in a.iter().zip(&b) {
        let Some(scope) = enclosing(a.scope).find(|&outer| enclosing(b.scope).any(|other| other == outer)) else {
            break;
        };
        let same_line = a.line == b.line;
        common.push(Frame {
            line: if same_line { a.line } else { 0 },
            column: if same_line && a.column == b.column { a.column } else { 0 },
            scope,
        });
    }
    if common.is_empty() {
        common.extend(a.last().map(|frame| Frame { line: 0, column: 0, ..*frame }));
    }
    common
}

struct Resolver<'a> {
    context: &'a Context,
    parts_left: u32,
}

impl Resolver<'_> {
    fn frames(&mut self, loc: Loc, scope: Option<Attr>, callers: &[Frame]) -> Option<Frames> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        match self.context.resolve(loc) {
            LocKind::Unknown | LocKind::Offset(_) => None,
            LocKind::File(range) => Some(
                callers
                    .iter()
                    .copied()
                    .chain([Frame { line: range.start.0, column: range.start.1, scope: scope? }])
                    .collect(),
            ),
            LocKind::Named { child, .. } => self.frames(child, scope, callers),
            LocKind::CallSite { callee, caller } => {
                let callers =
                    self.frames(caller, scope, callers).or_else(|| (!callers.is_empty()).then(|| callers.into()))?;
                self.frames(callee, None, &callers).or(Some(callers))
            }
            LocKind::Fused { parts, metadata } => {
                let scope = metadata.filter(|&own| llvm::is_local_scope(own)).or(scope);
                parts.iter().map(|&part| self.frames(part, scope, callers)).reduce(|a, b| Some(merge(a?, b?)))?
            }
        }
    }
}

impl MetadataBuilder<'_> {
    /// The node for `loc`, where `scope` applies to any part that has none of its own.
    pub(super) fn location(&mut self, loc: Loc, scope: Option<Attr>) -> Option<NodeId> {
        if scope.is_none() && matches!(loc.kind(), LocKind::Offset(_)) {
            return None;
        }
        let mut inlined_at = None;
        for frame in (Resolver { context: self.shared.context, parts_left: MOST_PARTS }).frames(loc, scope, &[])? {
            // LLVM holds a column in 16 bits.
            let column = u16::try_from(frame.column).unwrap_or(0);
            let fields = [
                ("line", word(frame.line)),
                ("column", word(column)),
                ("scope", Metadata::Node(self.debug_node(frame.scope)?)),
            ];
            let fields = fields.into_iter().chain(inlined_at.map(|caller| ("inlinedAt", Metadata::Node(caller))));
            let fields = fields.map(|(label, value)| (label.into(), value)).collect();
            inlined_at = Some(self.unique(Node::Specialized { distinct: false, kind: "DILocation".into(), fields }));
        }
        inlined_at
    }
}
