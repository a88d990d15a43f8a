//! What instructions tell the optimiser about memory, branches and loops.

use terrace_dialects::llvm::{self, Record};
use terrace_ir::{Attr, Body, LocKind, Op, Type};
use terrace_ll::{self as ll, Attachment, Metadata, Node, NodeId};

use super::{MetadataBuilder, attach, int32, int64, label, string};

/// The attribute that holds an op's `#llvm.mmra_tag`, or an array of them.
pub const MMRA: &str = "llvm.mmra";

/// How a field of a loop annotation shows in its node.
#[derive(Clone, Copy)]
enum Shown {
    /// The field's label alone, and only if the field is true.
    Mark,
    Bool,
    Negated,
    /// A number, or another annotation.
    Value,
}

/// LLVM's label for a field of the loop attribute `#llvm.loop_GROUP`.
fn loop_label(group: &str, field: &str) -> (String, Shown) {
    let (suffix, shown) = match (group, field) {
        ("annotation", "disableNonforced") => return ("llvm.loop.disable_nonforced".into(), Shown::Mark),
        ("annotation", "mustProgress") => return ("llvm.loop.mustprogress".into(), Shown::Mark),
        ("annotation", _) => return ("llvm.loop.isvectorized".into(), Shown::Value),
        ("licm", "disable") => return ("llvm.licm.disable".into(), Shown::Mark),
        ("licm", _) => return ("llvm.loop.licm_versioning.disable".into(), Shown::Mark),
        ("vectorize" | "distribute", "disable") => ("enable".into(), Shown::Negated),
        ("pipeline", "disable") => (field.into(), Shown::Bool),
        (_, "predicateEnable" | "scalableEnable" | "runtimeDisable") => (separate_words(field, '.'), Shown::Bool),
        (_, "disable" | "full" | "partialDisable") => (separate_words(field, '.'), Shown::Mark),
        _ => (separate_words(field, '_'), Shown::Value),
    };
    (format!("llvm.loop.{group}.{suffix}"), shown)
}

/// `followupAll` becomes `followup_all`.
fn separate_words(camel_case: &str, separator: char) -> String {
    camel_case
        .chars()
        .flat_map(|letter| letter.is_uppercase().then_some(separator).into_iter().chain([letter.to_ascii_lowercase()]))
        .collect()
}

impl MetadataBuilder<'_> {
    pub(super) fn hints(&mut self, ir: &Body, op: Op) -> Vec<Attachment> {
        let props = ir.kind(op).props.iter().zip(ir.props(op)).filter_map(|(info, &value)| Some((info.name, value?)));
        props
            .chain(ir.attrs(op).get(MMRA).map(|tags| (MMRA, tags)))
            .filter_map(|(name, value)| self.hint(name, value))
            .collect()
    }

    fn hint(&mut self, name: &str, value: Attr) -> Option<Attachment> {
        Some(match (name, value.as_array()) {
            (_, Some([])) => return None,
            ("access_groups", Some(&[group])) => attach("llvm.access.group", self.hint_node(group)?),
            ("access_groups", Some(groups)) => attach("llvm.access.group", self.list(groups)),
            ("alias_scopes", Some(scopes)) => attach("alias.scope", self.list(scopes)),
            ("noalias_scopes", Some(scopes)) => attach("noalias", self.list(scopes)),
            // LLVM takes one tag. Leaving all out is safe.
            ("tbaa", Some(&[tag])) => attach("tbaa", self.hint_node(tag)?),
            (MMRA, Some(&[tag])) => attach("mmra", self.hint_node(tag)?),
            (MMRA, Some(tags)) => attach("mmra", self.list(tags)),
            (MMRA, None) => attach("mmra", self.hint_node(value)?),
            ("loop_annotation", _) => attach("llvm.loop", self.hint_node(value)?),
            ("nontemporal", _) => attach("nontemporal", self.tuple([int32(1)])),
            ("invariant", _) => attach("invariant.load", self.tuple([])),
            ("invariantGroup", _) => attach("invariant.group", self.tuple([])),
            ("branch_weights", _) => {
                let weights = value.as_dense_array(Type::I32).filter(|weights| !weights.is_empty())?;
                attach(
                    "prof",
                    self.tuple([label("branch_weights")].into_iter().chain(weights.iter().copied().map(int32))),
                )
            }
            ("dereferenceable", _) => {
                let promise = Record::of(value)?;
                let kind =
                    if promise.flag("mayBeNull").is_some() { "dereferenceable_or_null" } else { "dereferenceable" };
                attach(kind, self.tuple(promise.int("bytes").map(int64)))
            }
            _ => return None,
        })
    }

    pub(super) fn list(&mut self, attrs: &[Attr]) -> NodeId {
        let items: Vec<_> = attrs.iter().filter_map(|&attr| self.hint_node(attr)).map(Metadata::Node).collect();
        self.tuple(items)
    }

    fn hint_node(&mut self, attr: Attr) -> Option<NodeId> {
        let record = Record::of(attr)?;
        Some(self.cached(attr, |builder, own| {
            let mut items = Vec::new();
            if record.def == &llvm::LOOP_ANNOTATION {
                builder.loop_items(record, &mut items);
            } else {
                builder.plain_items(record, &mut items);
            }
            // A node that has no name is told from others by referring to itself.
            let is_nameless =
                record.def != &llvm::TBAA_TAG && record.def != &llvm::MMRA_TAG && record.text("id").is_none();
            if is_nameless && record.def != &llvm::ACCESS_GROUP {
                items.insert(0, Metadata::Node(own));
            }
            Node::Tuple { distinct: is_nameless, items }
        }))
    }

    /// The fields of an alias scope or a TBAA node, in order.
    fn plain_items(&mut self, record: Record, items: &mut Vec<Metadata>) {
        for (_, value) in record.fields() {
            for member in value.as_array().unwrap_or_default().iter().filter_map(|&member| Record::of(member)) {
                self.plain_items(member, items);
            }
            items.extend(value.as_string().map(string));
            items.extend(value.as_bool().map(i64::from).or(value.as_i64()).map(int64));
            items.extend(self.hint_node(value).map(Metadata::Node));
        }
    }

    fn loop_items(&mut self, annotation: Record, items: &mut Vec<Metadata>) {
        for loc in ["startLoc", "endLoc"].into_iter().filter_map(|field| annotation.get(field)?.as_loc()) {
            if matches!(loc.kind(), LocKind::Fused { metadata: Some(scope), .. } if llvm::is_local_scope(scope)) {
                items.extend(self.location(loc, None).map(Metadata::Node));
            }
        }
        let own = annotation.fields().filter(|field| field.1.as_bool().is_some()).map(|field| (annotation, field));
        let groups = annotation.fields().filter_map(|(_, group)| Record::of(group));
        for (group, (field, value)) in
            own.chain(groups.flat_map(|group| group.fields().map(move |field| (group, field))))
        {
            let (text, shown) = loop_label(group.def.mnemonic.trim_start_matches("loop_"), field);
            let truth = |holds: bool| Metadata::Constant(ll::Constant::int(ll::Type::i1(), holds.into()));
            let argument = match (shown, value.as_bool()) {
                (Shown::Mark, Some(false)) => continue,
                (Shown::Mark, _) => None,
                (Shown::Bool, holds) => holds.map(truth),
                (Shown::Negated, holds) => holds.map(|holds| truth(!holds)),
                (Shown::Value, holds) => holds
                    .map(i64::from)
                    .or(value.as_i64())
                    .map(int32)
                    .or_else(|| self.hint_node(value).map(Metadata::Node)),
            };
            items.push(self.inner_tuple([label(&text)].into_iter().chain(argument)));
        }
        let groups: Vec<_> = annotation
            .list("parallelAccesses")
            .iter()
            .filter_map(|&group| self.hint_node(group))
            .map(Metadata::Node)
            .collect();
        if !groups.is_empty() {
            items.push(self.inner_tuple([label("llvm.loop.parallel_accesses")].into_iter().chain(groups)));
        }
    }
}
