//! `--gpu-kernel-outlining`: the body of each launch becomes a kernel in a module of its own.

use foldhash::HashSet;
use terrace_dialects::dlti;
use terrace_ir::{
    Attr, AttrKind, Body, Builder, Diagnostic, Mapping, Name, NewOp, Op, Point, Region, Result, Scope, Source, Type,
    Value, Values, View, builtin, ensure,
};
use terrace_rewrite::{Pass, PassInfo, PassOption};

use crate::attrs::Dimension;
use crate::ops::{Func, Launch, LaunchFunc, Module, Terminator, return_};
use crate::{CONTAINER, KERNEL, WORKGROUP_COUNT, token};

pub(crate) static PASS: PassInfo = PassInfo {
    options: &[PassOption::new("data-layout-str", "", "The '#dlti.dl_spec' that each new module gets")],
    ..PassInfo::new("gpu-kernel-outlining", "Move the body of each gpu.launch to a kernel", |options, context| {
        let mut layout = None;
        if let text @ [_, ..] = options.text("data-layout-str").as_bytes() {
            let module = [b"module attributes {dlti.dl_spec = ", text, b"} {}"].concat();
            let module = terrace_ir::parse(context, &Source::new("<data-layout-str>", module));
            layout = module.ok().and_then(|module| module.attr(module.root(), "dlti.dl_spec"));
            ensure!(
                layout.is_some_and(|it| it.is(&dlti::LAYOUT)),
                "the option 'data-layout-str' needs a '#dlti.dl_spec'"
            );
        }
        Ok(Pass::new(move |ir, scope| outline_kernels(ir, scope, layout)))
    })
};

/// The values from outside that the ops in `region` use, in upstream's order: an op comes after those inside it.
pub fn captured(ir: &Body, region: Region) -> Vec<Value> {
    let Some(owner) = ir.region_owner(region) else { return Vec::new() };
    let users = ir.blocks(region).flat_map(|block| ir.ops(block)).flat_map(|op| ir.post_order(op));
    let mut seen = HashSet::default();
    let used = users.flat_map(|user| ir.operands(user)).copied();
    used.filter(|&value| ir.is_defined_outside(value, owner) && seen.insert(value)).collect()
}

/// Outlines the launches in the functions of the module `ir`. Each new module gets `layout`, and each `gpu.launch_func`
/// the attributes of the `terrace` dialect that its launch had.
pub fn outline_kernels(ir: &mut Body, scope: Scope<'_>, layout: Option<Attr>) -> Result {
    let has_launch = |ir: &Body| ir.may_use("gpu") && ir.unordered_ops().any(|op| ir.is::<Launch>(op));
    let hosts: Vec<Op> = ir.items().filter(|&op| ir.inner(op).is_some_and(has_launch)).collect();
    if hosts.is_empty() {
        return Ok(());
    }
    ensure!(ir.is::<builtin::Module>(ir.root()), "kernels can be outlined only in a 'builtin.module'");
    let mut names = Names { taken: ir.items().filter_map(|op| ir.symbol_name(op)).collect(), next_suffix: 0 };
    for stub in hosts {
        let (after, stem) = (ir.after(stub), ir.symbol_name(stub).map_or("", Name::as_str));
        let mut host = ir.extract(stub);
        for op in host.post_order(host.root()) {
            let Some(launch) = host.view::<Launch>(op) else { continue };
            let function = launch.function.unwrap_or_else(|| Name::new(format!("{stem}_kernel")));
            let module = names.unused(launch.module.unwrap_or(function));
            let arguments = captured(&host, launch.body);
            let kernel = build_kernel(&mut host, scope, &launch, function, &arguments);
            let new = build_module(ir, scope, module, kernel, layout)?;
            ir.insert_body(new, after);
            replace_launch(&mut host, scope, &launch, [module, function], &arguments);
        }
        ir.insert_body(host, Point::Before(stub));
        ir.erase_op(stub);
    }
    ir.set_attr(ir.root(), CONTAINER, Some(Attr::unit()));
    Ok(())
}

/// The symbols of a module. As upstream, one counter numbers all that clash.
struct Names {
    taken: HashSet<Name>,
    next_suffix: usize,
}

impl Names {
    fn unused(&mut self, stem: Name) -> Name {
        let mut name = stem;
        while !self.taken.insert(name) {
            name = Name::new(format!("{stem}_{}", self.next_suffix));
            self.next_suffix += 1;
        }
        name
    }
}

fn constant_sizes(ir: &Body, sizes: [Value; 3]) -> Option<Attr> {
    let known = sizes.map(|size| ir.constant_i64(size).and_then(|size| u32::try_from(size).ok()));
    let [x, y, z] = known.map(|size| size.map(|size| size.cast_signed().into()));
    Some(Attr::dense_array(Type::I32, &[x?, y?, z?]))
}

fn build_kernel(ir: &mut Body, scope: Scope<'_>, launch: &Launch, name: Name, arguments: &[Value]) -> Body {
    let loc = ir.loc(launch.id);
    let b = &mut Builder::new(ir, scope, Point::Before(launch.id), loc);
    let (inputs, inside) = (b.types(arguments), Values::from_slice(b.entry_args(launch.body)));
    let attributions = &inside[3 * launch.queries().len()..];
    let shared = launch.attributions(b).0.len() as i64;
    let kernel = crate::ops::func(b, terrace_ir::FunctionType { inputs: &inputs, results: &[] });
    for (key, value) in
        [("sym_name", Attr::string(name)), (KERNEL, Attr::unit()), (WORKGROUP_COUNT, Attr::int(Type::I64, shared))]
    {
        b.set_attr(kernel.id, key, Some(value));
    }
    let registers = b.attr(launch.id, crate::MOST_REGISTERS);
    b.set_attr(kernel.id, crate::MOST_REGISTERS, registers);
    for (field, sizes) in [(Func::KNOWN_BLOCK_SIZE, launch.block()), (Func::KNOWN_GRID_SIZE, launch.grid())] {
        let sizes = constant_sizes(b, sizes);
        b.set_prop(kernel.id, field, sizes);
    }
    let types = [inputs, b.types(attributions)].concat();
    b.fill(kernel.body, &types, |b, parameters| {
        let (passed, buffers) = parameters.split_at(arguments.len());
        let mut values = Values::new();
        for &kind in launch.queries() {
            for dimension in Dimension::ALL {
                let props = &[Some(dimension.to_attr()), None];
                let query = b.create(&NewOp { props, result_types: &[Type::INDEX], ..NewOp::of(kind) });
                values.push(b.result(query));
            }
        }
        values.extend_from_slice(buffers);
        let (entry, mut mapping) = (b.block(), Mapping::default());
        mapping.map_all(arguments, passed);
        b.clone_region(launch.body, kernel.body, None, &mut mapping);
        let first = b.next_block(entry).expect("a launch has a body");
        b.inline_block(first, Point::End(entry), &values);
    });
    for last in b.blocks(kernel.body).filter_map(|block| b.view(b.last_op(block)?)).collect::<Vec<Terminator>>() {
        b.go_before(last.id);
        return_(b, &[]);
        b.erase_op(last.id);
    }
    let body = b.extract(kernel.id);
    b.erase_op(kernel.id);
    body
}

/// The flat symbols that the ops of `ir` name, with the place of each use.
pub fn symbols_used(ir: &Body) -> Vec<(Name, terrace_ir::Loc)> {
    let mut found = Vec::new();
    for op in ir.walk(ir.root()).skip(1) {
        let mut attrs: Vec<Attr> = ir.props(op).iter().flatten().copied().chain([ir.attrs(op).to_attr()]).collect();
        let mut seen = HashSet::default();
        while let Some(attr) = attrs.pop() {
            match *attr.kind() {
                _ if !seen.insert(attr) => {}
                AttrKind::Symbol { root, .. } => found.push((root, ir.loc(op))),
                kind => kind.for_each_child(|child| attrs.push(child)),
            }
        }
    }
    found
}

/// A module with `kernel`, and with a copy of each symbol of `host` that it needs.
fn build_module(host: &mut Body, scope: Scope<'_>, name: Name, kernel: Body, layout: Option<Attr>) -> Result<Body> {
    let (loc, start) = (
        kernel.loc(kernel.root()),
        host.start_of(host.entry(host.regions(host.root())[0]).expect("a module has a block")),
    );
    let b = &mut Builder::new(host, scope, start, loc);
    let empty = crate::ops::module(b, name);
    b.append_block(empty.body, &[]);
    b.set_attr(empty.id, "dlti.dl_spec", layout);
    let mut module = b.extract(empty.id);
    b.erase_op(empty.id);

    let end = Point::End(module.entry(module.regions(module.root())[0]).expect("a module has a block"));
    let (mut pending, mut copied) = (vec![symbols_used(&kernel)], HashSet::default());
    copied.extend(kernel.symbol_name(kernel.root()));
    module.insert_body(kernel, end);
    while let Some(uses) = pending.pop() {
        for (symbol, loc) in uses {
            let Some(found) = host.symbol_in(host.root(), symbol).map(|found| found.op) else { continue };
            if host.kind(found) == Module::KIND {
                return Err(Diagnostic::error(loc, format!("a kernel cannot use the module '@{symbol}'")));
            }
            if copied.insert(symbol) {
                pending.push(symbols_used(&host.extract(found)));
                module.adopt(host, found, end);
            }
        }
    }
    Ok(module)
}

fn replace_launch(ir: &mut Body, scope: Scope<'_>, launch: &Launch, [root, function]: [Name; 2], arguments: &[Value]) {
    let loc = ir.loc(launch.id);
    let b = &mut Builder::new(ir, scope, Point::Before(launch.id), loc);
    let kernel = Attr::new(AttrKind::Symbol { root, nested: &[function] });
    let ([gx, gy, gz], [bx, by, bz]) = (launch.grid(), launch.block());
    let Launch { cluster_x: cx, cluster_y: cy, cluster_z: cz, shared_bytes, .. } = *launch;
    let (after, result) = (&launch.dependencies, launch.token.map(|_| token()));
    let new =
        LaunchFunc::build(b, after, kernel, gx, gy, gz, bx, by, bz, cx, cy, cz, shared_bytes, arguments, None, result);
    for &(name, value) in b.attrs(launch.id).entries() {
        if name.as_str().starts_with("terrace.") {
            b.set_attr(new.id, name.as_str(), Some(value));
        }
    }
    b.replace_op(launch.id, new.token.as_slice());
}
