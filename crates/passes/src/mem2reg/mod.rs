//! `mem2reg`: stack slots that are only loaded and stored become values and block arguments.

pub mod llvm;
pub mod memref;
mod merges;

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{DataLayout, module_layout};
use terrace_ir::{Block, Body, Builder, Op, Point, Region, Scope, Type, Use, Value, Values};
use terrace_rewrite::{PassInfo, PassOption, on_each_body};

use merges::Graph;

pub static PASS: PassInfo = PassInfo {
    options: &[PassOption::new("region-simplify", "true", "Has no effect, as upstream")],
    ..PassInfo::new("mem2reg", "Turn stack slots into values", |_, _| {
        Ok(on_each_body(|ir, scope| {
            promote_all(ir, scope);
            Ok(())
        }))
    })
};

/// Memory for one value of the type `ty`.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pointer: Value,
    ty: Type,
    layout: &'a Layout,
}

pub struct Layout {
    types: Option<DataLayout>,
    is_big_endian: bool,
}

/// What an op does with a pointer to a slot.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It needs the slot's value.
    Load,
    /// It changes the slot's value.
    Store,
    /// It changes a part of the slot's value, and so needs the rest.
    Update,
    /// It says something of the pointer, and can go.
    Marker,
    /// Its result is the same pointer, which only markers may use.
    Forward,
}

/// Attached to a dialect that has slots.
pub struct Promotion {
    /// The type of the slot that the op allocates, if it does.
    slot_type: fn(&Body, Op) -> Option<Type>,
    /// What a slot of this type holds before the first store.
    initial: fn(&mut Builder<'_>, Type) -> Value,
    /// `None` if the op needs the memory. `Value` is the slot's pointer, or one that was forwarded from it.
    role: fn(&Body, Op, Value, Slot<'_>) -> Option<Role>,
    /// Builds what takes the place of a load or store, given the slot's value. Returns the value that it has afterwards.
    rewrite: fn(&mut Builder<'_>, Op, Slot<'_>, Value) -> Value,
    /// Tells a marker that the slot holds this value from here on.
    describe: fn(&mut Builder<'_>, Op, Value),
}

/// The users of a slot that can be promoted.
#[derive(Default)]
struct Users {
    accesses: HashMap<Block, Vec<(Op, Role)>>,
    /// The markers and forwarding ops, each before its own users.
    others: Vec<Op>,
}

fn users(ir: &Body, promotion: &Promotion, slot: Slot<'_>, region: Region) -> Option<Users> {
    let (mut users, mut pointers, mut seen) = (Users::default(), vec![slot.pointer], HashSet::default());
    while let Some(pointer) = pointers.pop() {
        for op in ir.users(pointer) {
            let role = (promotion.role)(ir, op, pointer, slot).filter(|_| ir.region_of(op) == Some(region))?;
            match role {
                Role::Load | Role::Store | Role::Update if pointer != slot.pointer => return None,
                _ if !seen.insert(op) => {}
                Role::Load | Role::Store | Role::Update => {
                    users.accesses.entry(ir.block_of(op)?).or_default().push((op, role))
                }
                Role::Marker | Role::Forward => {
                    users.others.push(op);
                    pointers.extend(ir.results(op));
                }
            }
        }
    }
    for accesses in users.accesses.values_mut() {
        accesses.sort_by(|a, b| ir.comes_before(b.0, a.0).cmp(&ir.comes_before(a.0, b.0)));
    }
    Some(users)
}

fn promote(
    b: &mut Builder<'_>,
    promotion: &Promotion,
    slot: Slot<'_>,
    graphs: &mut HashMap<Region, Graph>,
) -> Option<()> {
    let allocation = b.def_op(slot.pointer)?;
    let (home, region) = (b.block_of(allocation)?, b.region_of(allocation).filter(|&it| b.has_ssa_dominance(it))?);
    let (mut users, graph) =
        (users(b, promotion, slot, region)?, graphs.entry(region).or_insert_with(|| Graph::of(b, region)));
    let merges = graph.merge_points(b, home, &users.accesses);
    merges.iter().all(|&block| b.edges_into(block).all(|edge| b.edge_operands(edge).is_some())).then_some(())?;

    // In the entry block, the initial value dominates every edge that may have to pass it.
    let first = if merges.is_empty() && graph.is_reachable(home) { home } else { b.entry(region)? };
    (b.loc, b.point) = (b.loc(allocation), b.start_of(first));
    let initial = (promotion.initial)(b, slot.ty);
    let (mut at_end, loc) = (HashMap::<Block, Value>::default(), b.loc);
    let mut unreachable: Vec<Block> = b.blocks(region).filter(|&block| !graph.is_reachable(block)).collect();
    unreachable.retain(|block| users.accesses.contains_key(block));
    let order = if users.accesses.keys().all(|&it| it == home) && merges.is_empty() {
        vec![home]
    } else {
        [graph.order(), &unreachable].concat()
    };
    for block in order {
        let mut current =
            graph.dominator(block).filter(|_| block != home).and_then(|it| at_end.get(&it).copied()).unwrap_or(initial);
        let describe =
            |b: &mut Builder<'_>, value| users.others.iter().for_each(|&op| (promotion.describe)(b, op, value));
        if merges.contains(&block) {
            current = b.add_arg(block, slot.ty, loc);
            b.point = b.start_of(block);
            describe(b, current);
        }
        for (op, role) in users.accesses.remove(&block).unwrap_or_default() {
            b.go_before(op);
            current = (promotion.rewrite)(b, op, slot, current);
            if role != Role::Load {
                describe(b, current);
            }
            b.erase_op(op);
        }
        at_end.insert(block, current);
    }
    for &block in &merges {
        for edge in b.edges_into(block).collect::<Vec<Use>>() {
            let mut passed = Values::from_slice(b.edge_operands(edge).unwrap_or_default());
            passed.push(b.block_of(edge.op).and_then(|from| at_end.get(&from).copied()).unwrap_or(initial));
            b.set_edge_operands(edge, &passed);
        }
    }
    users.others.into_iter().rev().chain([allocation]).for_each(|op| b.erase_op(op));
    if let Some(unused) = b.def_op(initial).filter(|&op| b.is_unused(op)) {
        b.erase_op(unused);
    }
    Some(())
}

fn promote_all(ir: &mut Body, scope: Scope<'_>) {
    let promotion_of = |ir: &Body, op| scope.context.interfaces::<Promotion>(ir.kind(op).dialect()).next();
    let slot_of = |op| promotion_of(ir, op).and_then(|it| Some((op, it, (it.slot_type)(ir, op)?)));
    let mut slots: Vec<_> = ir.post_order(ir.root()).into_iter().filter_map(slot_of).collect();
    if slots.is_empty() {
        return;
    }
    let module = scope.ancestors(ir, ir.root()).last().map_or((&*ir, ir.root()), |outer| (outer.ir, outer.op));
    let given = module.0.attr(module.1, "llvm.data_layout").and_then(|it| it.as_string()).map(|it| it.to_string());
    let text = given.or_else(|| module_layout(module.0, module.1).ok()).unwrap_or_default();
    let layout =
        Layout { types: DataLayout::parse(&text).ok(), is_big_endian: text.split('-').any(|part| part == "E") };
    let (root, loc, mut graphs) = (ir.root(), ir.loc(ir.root()), HashMap::default());
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    // A slot whose address was stored in another may be promoted once that one is.
    loop {
        let count = slots.len();
        slots.retain(|&(op, promotion, ty)| {
            let slot = Slot { pointer: b.result(op), ty, layout: &layout };
            promote(b, promotion, slot, &mut graphs).is_none()
        });
        if slots.len() == count {
            return;
        }
    }
}
