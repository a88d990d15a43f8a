//! Removing private symbols that nothing live refers to.

use foldhash::HashSet;
use terrace_ir::{Attr, AttrKind, Body, Name, Op, OpRef, Result, Scope, Traits, Visibility, ensure};

use crate::{Pass, PassInfo};

pub(super) static PASS: PassInfo = PassInfo::new("symbol-dce", "Remove private symbols that are never used", |_, _| {
    Ok(Pass::new(|ir, scope| {
        let root = ir.root();
        ensure!(
            ir.kind(root).has(Traits::SymbolTable),
            "symbol-dce runs on a symbol table, which '{}' is not",
            ir.kind(root)
        );
        let mut liveness = Liveness::default();
        let is_hidden = scope.parent(ir, root).is_none() || hides_its_symbols(ir, root);
        liveness.keep_visible(OpRef { ir, op: root }, Vec::new(), is_hidden);
        liveness.propagate();
        let live = liveness.live;
        erase_dead(ir, scope, &[], &live)
    }))
});

/// An op, by the stubs that lead to its body and then its own id.
type Path = Vec<Op>;

#[derive(Default)]
struct Liveness<'a> {
    live: HashSet<Path>,
    /// Live ops still to be searched for references, each with its symbol table and that table's body.
    pending: Vec<(OpRef<'a>, OpRef<'a>, Path)>,
}

pub(super) fn members<'a>(table: OpRef<'a>) -> impl Iterator<Item = Op> + 'a {
    let ir = table.ir;
    ir.regions(table.op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.ops(block))
}

/// Whether no reference from outside can lead into the symbol table `table`.
fn hides_its_symbols(ir: &Body, table: Op) -> bool {
    ir.symbol_name(table).is_none() || ir.visibility(table) == Visibility::Private
}

fn extended(path: &[Op], op: Op) -> Path {
    [path, &[op]].concat()
}

impl<'a> Liveness<'a> {
    /// `is_hidden`: nothing outside the pass's root can name this table's symbols.
    fn keep_visible(&mut self, table: OpRef<'a>, path: Path, is_hidden: bool) {
        let ir = table.ir;
        for op in members(table) {
            let can_go = match ir.visibility(op) {
                Visibility::Private => true,
                Visibility::Nested => is_hidden,
                Visibility::Public => false,
            };
            if !(can_go && ir.kind(op).is_registered() && ir.symbol_name(op).is_some()) {
                self.keep(table, &path, op, is_hidden);
            }
        }
    }

    fn keep(&mut self, table: OpRef<'a>, path: &[Op], op: Op, is_hidden: bool) {
        let ir = table.ir;
        if !self.live.insert(extended(path, op)) {
            return;
        }
        self.pending.push((OpRef { ir, op }, table, path.to_vec()));
        if ir.kind(op).has(Traits::SymbolTable) {
            let is_hidden = is_hidden || hides_its_symbols(ir, op);
            self.keep_visible(OpRef { ir, op }.opened(), inside(ir, path, op), is_hidden);
        }
    }

    fn propagate(&mut self) {
        while let Some((user, table, path)) = self.pending.pop() {
            for (root, nested) in references(user) {
                let (mut table, mut path) = (table, path.clone());
                for &name in [root].iter().chain(nested) {
                    let Some(symbol) = table.ir.symbol_in(table.op, name) else { break };
                    self.keep(table, &path, symbol.op, true);
                    (table, path) = (symbol.opened(), inside(symbol.ir, &path, symbol.op));
                }
            }
        }
    }
}

/// The path of the body that holds the regions of `op`.
fn inside(ir: &Body, path: &[Op], op: Op) -> Path {
    if ir.is_stub(op) { extended(path, op) } else { path.to_vec() }
}

/// The references on `user` and inside it, short of nested symbol tables. Each op gives a reference once.
pub(super) fn references(user: OpRef<'_>) -> Vec<(Name, &'static [Name])> {
    let (mut found, mut users) = (Vec::new(), vec![user]);
    let (mut attrs, mut seen) = (Vec::new(), HashSet::default());
    while let Some(user @ OpRef { ir, op }) = users.pop().map(OpRef::opened) {
        attrs.extend(ir.props(op).iter().flatten().chain(ir.attrs(op).entries().iter().map(|entry| &entry.1)));
        seen.clear();
        while let Some(attr) = attrs.pop() {
            match *Attr::kind(attr) {
                _ if !seen.insert(attr) => {}
                AttrKind::Symbol { root, nested } => found.push((root, nested)),
                kind => kind.for_each_child(|child| attrs.push(child)),
            }
        }
        if !ir.kind(op).has(Traits::SymbolTable) {
            users.extend(members(user).map(|op| OpRef { ir, op }));
        }
    }
    found
}

fn erase_dead(ir: &mut Body, scope: Scope<'_>, path: &[Op], live: &HashSet<Path>) -> Result {
    let (kept, dead): (Vec<Op>, Vec<Op>) =
        members(OpRef { ir, op: ir.root() }).partition(|&op| live.contains(&extended(path, op)));
    dead.into_iter().for_each(|op| ir.erase_op(op));
    for table in kept {
        if ir.kind(table).has(Traits::SymbolTable) && ir.is_stub(table) {
            ir.edit_bodies(scope, &[table], |inner, scope| erase_dead(inner, scope, &extended(path, table), live))?;
        }
    }
    Ok(())
}
