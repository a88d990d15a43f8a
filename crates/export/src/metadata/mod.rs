//! Metadata. Its nodes are shared by the whole module, so one thread adds it after the code is built.

mod debug;
mod hints;
mod location;

use foldhash::HashMap;
use terrace_dialects::llvm::{self, Record, subprogram};
use terrace_ir::{Attr, Body, Name, Op, OpKind, OpRef, Result, SmallVec, Target};
use terrace_ll::{self as ll, Attachment, Metadata, Node, NodeId, Operation};

use super::body::Annotated;
use super::{Shared, blame, name};

struct MetadataBuilder<'a> {
    shared: &'a Shared<'a>,
    module: &'a mut ll::Module,
    /// The node for each attribute.
    nodes: HashMap<Attr, NodeId>,
    /// Tuples and locations, which are equal if their contents are.
    uniqued: HashMap<Node, NodeId>,
}

/// The positions of the properties of an op that become metadata.
pub type Props = SmallVec<[u8; 8]>;

pub fn props_of(kind: OpKind) -> Props {
    let becomes_metadata = |name| {
        matches!(
            name,
            "access_groups"
                | "alias_scopes"
                | "noalias_scopes"
                | "tbaa"
                | "branch_weights"
                | "loop_annotation"
                | "dereferenceable"
                | "nontemporal"
                | "invariant"
                | "invariantGroup"
                | "scope"
                | "varInfo"
                | "label"
        )
    };
    (0..).zip(kind.props).filter(|(_, info)| becomes_metadata(info.name)).map(|(index, _)| index).collect()
}

/// Whether the instruction for `op` has metadata other than a source location. `props` is [`props_of`] its kind.
#[inline]
pub fn is_needed(ir: &Body, op: Op, props: &[u8]) -> bool {
    props.iter().any(|&index| ir.props(op)[usize::from(index)].is_some())
        || (!ir.attrs(op).is_empty() && ir.attrs(op).get(hints::MMRA).is_some())
}

/// `functions` and `annotated` match the module's functions. The order here is that in which upstream names its lists.
pub fn add(
    functions: &[OpRef<'_>],
    annotated: Vec<Vec<Annotated>>,
    others: &[OpRef<'_>],
    shared: &Shared<'_>,
    module: &mut ll::Module,
) -> Result {
    let mut builder = MetadataBuilder { shared, module, nodes: HashMap::default(), uniqued: HashMap::default() };
    for (index, &OpRef { ir, op }) in functions.iter().enumerate() {
        builder.module.functions[index].symbol.attachments =
            builder.of_function(ir, op).map_err(|error| blame(ir, op, error))?;
    }
    builder.describe_globals(others.iter().filter_map(|item| item.view::<llvm::Global>()));
    builder.module_attributes();
    let mut has_version = false;
    for item in others {
        if let Some(op) = item.view::<llvm::LinkerOptions>() {
            let options = builder.tuple(op.options.iter().filter_map(|option| option.as_string()).map(string));
            builder.module.add_named_metadata("llvm.linker.options", options);
        }
        for flag in
            item.view::<llvm::ModuleFlags>().into_iter().flat_map(|op| op.flags).filter_map(|&flag| Record::of(flag))
        {
            has_version |= flag.text("key").is_some_and(|key| key == DEBUG_VERSION);
            builder.module_flag(flag);
        }
    }
    for (index, (item, annotated)) in functions.iter().zip(annotated).enumerate() {
        builder.annotate(index, *item, &annotated);
    }
    if !has_version {
        builder.add_flag(WARN_IF_DIFFERENT, Name::new(DEBUG_VERSION), int32(3));
    }
    let triple =
        builder.module.triple.as_ref().map(|triple| Attr::string(&*String::from_utf8_lossy(triple.as_bytes())));
    if Target::of_attr(triple).is_msvc() {
        builder.add_flag(WARN_IF_DIFFERENT, Name::new("CodeView"), int32(1));
    }
    Ok(())
}

const DEBUG_VERSION: &str = "Debug Info Version";
const WARN_IF_DIFFERENT: i64 = 2;

fn int32(value: i64) -> Metadata {
    Metadata::Constant(ll::Constant::int(ll::Type::i32(), value))
}

fn int64(value: i64) -> Metadata {
    Metadata::Constant(ll::Constant::int(ll::Type::i64(), value))
}

fn string(text: Name) -> Metadata {
    Metadata::String(name(text))
}

fn label(text: &str) -> Metadata {
    Metadata::String(text.into())
}

fn attach(kind: &str, node: NodeId) -> Attachment {
    Attachment { kind: kind.into(), node }
}

impl MetadataBuilder<'_> {
    fn unique(&mut self, node: Node) -> NodeId {
        *self.uniqued.entry(node).or_insert_with_key(|node| self.module.add_node(node.clone()))
    }

    fn tuple(&mut self, items: impl IntoIterator<Item = Metadata>) -> NodeId {
        self.unique(Node::Tuple { distinct: false, items: items.into_iter().collect() })
    }

    fn inner_tuple(&mut self, items: impl IntoIterator<Item = Metadata>) -> Metadata {
        Metadata::Node(self.tuple(items))
    }

    /// The node for `key`. `build` gets its id, so that what is inside can refer back to it.
    fn cached(&mut self, key: Attr, build: impl FnOnce(&mut Self, NodeId) -> Node) -> NodeId {
        if let Some(&known) = self.nodes.get(&key) {
            return known;
        }
        let id = self.module.add_node(Node::Tuple { distinct: true, items: Vec::new() });
        self.nodes.insert(key, id);
        self.module.nodes[id.0 as usize] = build(self, id);
        id
    }

    fn of_function(&mut self, ir: &Body, op: Op) -> Result<Vec<Attachment>> {
        let op: llvm::Func = ir.view(op).expect("the op is a function");
        let mut attachments = Vec::from_iter(
            subprogram(ir.loc(op.id)).and_then(|scope| self.debug_node(scope)).map(|node| attach("dbg", node)),
        );
        if let Some(count) = op.function_entry_count {
            attachments.push(attach("prof", self.tuple([label("function_entry_count"), int64(count)])));
        }
        if let Some((hint, ty)) =
            op.vec_type_hint.and_then(Record::of).and_then(|hint| Some((hint, hint.get("hint")?.as_type()?)))
        {
            let example = Metadata::Constant(ll::Constant::new(self.shared.types.get(ty)?, ll::ConstantKind::Undef));
            attachments
                .push(attach("vec_type_hint", self.tuple([example, int32(hint.flag("is_signed").is_some().into())])));
        }
        let sizes = [
            ("work_group_size_hint", op.work_group_size_hint),
            ("reqd_work_group_size", op.reqd_work_group_size),
            ("intel_reqd_sub_group_size", op.intel_reqd_sub_group_size.as_ref().map(std::slice::from_ref)),
        ];
        for (kind, sizes) in sizes {
            attachments.extend(sizes.map(|sizes| attach(kind, self.tuple(sizes.iter().copied().map(int32)))));
        }
        Ok(attachments)
    }

    fn module_attributes(&mut self) {
        let attrs = self.shared.module.attrs(self.shared.module.root());
        let texts = ["llvm.ident", "llvm.commandline"].into_iter().filter_map(|key| Some((key, attrs.get(key)?)));
        let libraries = attrs.get("llvm.dependent_libraries").and_then(Attr::as_array).unwrap_or_default();
        for (list, text) in texts.chain(libraries.iter().map(|&library| ("llvm.dependent-libraries", library))) {
            let node = self.tuple(text.as_string().map(string));
            self.module.add_named_metadata(list, node);
        }
    }

    fn add_flag(&mut self, behavior: i64, key: Name, value: Metadata) {
        let node = self.tuple([int32(behavior), string(key), value]);
        self.module.add_named_metadata("llvm.module.flags", node);
    }

    fn module_flag(&mut self, flag: Record) -> Option<()> {
        let (behavior, value) = (flag.text("behavior")?, flag.get("value")?);
        let value = match (value.as_string(), value.as_array(), Record::of(value)) {
            (Some(text), ..) => string(text),
            (_, Some(calls), _) => {
                let items = calls.iter().filter_map(|&call| Some(self.call_count(Record::of(call)?))).collect();
                Metadata::Node(self.module.add_node(Node::Tuple { distinct: true, items }))
            }
            (.., Some(summary)) => self.profile_summary(summary),
            _ => int32(value.as_i64()?),
        };
        self.add_flag(
            llvm::FLAG_BEHAVIORS.iter().position(|&word| behavior == word)? as i64 + 1,
            flag.text("key")?,
            value,
        );
        Some(())
    }

    fn call_count(&mut self, call: Record) -> Metadata {
        let function = |end| Some(self.shared.symbols.get(call.get(end)?.as_flat_symbol()?).ok()?.address.clone());
        let [from, to] = ["from", "to"].map(|end| function(end).map_or(Metadata::Null, Metadata::Constant));
        self.inner_tuple([from, to, int64(call.int("count").unwrap_or(0))])
    }

    fn profile_summary(&mut self, summary: Record) -> Metadata {
        let mut entries = Vec::new();
        for (field, value) in summary.fields() {
            let capitalized: String =
                field.split('_').flat_map(|word| [word[..1].to_uppercase(), word[1..].to_owned()]).collect();
            let value = match (value.as_string(), value.as_array(), value.ty()) {
                (Some(text), ..) => string(text),
                (_, Some(cutoffs), _) => {
                    let numbers = |cutoff: Record| cutoff.fields().filter_map(|(_, number)| number.as_i64()).map(int64);
                    let rows: Vec<_> = cutoffs
                        .iter()
                        .filter_map(|&cutoff| Some(self.inner_tuple(numbers(Record::of(cutoff)?))))
                        .collect();
                    self.inner_tuple(rows)
                }
                (.., ty) => {
                    ty.and_then(|ty| self.shared.constant(value, ty).ok()).map_or(Metadata::Null, Metadata::Constant)
                }
            };
            entries
                .push(self.inner_tuple([label(if field == "format" { "ProfileFormat" } else { &capitalized }), value]));
        }
        self.inner_tuple(entries)
    }

    /// Gives the instructions of function `index` their metadata.
    fn annotate(&mut self, index: usize, function: OpRef<'_>, annotated: &[Annotated]) {
        let (ir, scope) = (function.ir, subprogram(function.ir.loc(function.op)));
        for &Annotated { op, block, index: position } in annotated {
            let location = self.location(ir.loc(op), scope);
            let mut attachments = self.hints(ir, op);
            attachments.extend(location.map(|node| attach("dbg", node)));
            let described = location.map(|location| self.record_items(ir, op, location));
            let declared = ir.view::<llvm::NoAliasScopeDecl>(op).map(|op| self.list(&[op.scope]));

            let function = &mut self.module.functions[index];
            let instruction = &mut function.blocks[block as usize].instructions[position as usize];
            match &mut instruction.operation {
                Operation::Debug(_, items) => {
                    *items = described.map(|rest| [&items[..], &rest].concat().into()).unwrap_or_default()
                }
                _ => instruction.attachments = attachments.into(),
            }
            if let Some((scopes, &operand)) = declared.zip(instruction.operands.last()) {
                *function.kind_mut(operand) = ll::ValueKind::Metadata(Box::new(Metadata::Node(scopes)));
            }
        }
        // A debug record with no location says nothing.
        for block in self.module.functions[index].blocks.iter_mut().filter(|_| !annotated.is_empty()) {
            block.instructions.retain(
                |instruction| !matches!(&instruction.operation, Operation::Debug(_, items) if items.is_empty()),
            );
        }
    }
}
