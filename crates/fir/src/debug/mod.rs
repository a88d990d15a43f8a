//! Debug information for Fortran's procedures and variables.
//!
//! A module's variables are described once, as globals. Every other is described where it is declared, by its address.
//! One whose shape or length is known only at run time gets a descriptor, from which the debugger reads those.

mod types;

use foldhash::HashMap;
use terrace_dialects::func::Func;
use terrace_dialects::llvm::{self, Record};
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Attr, Body, Builder, Effects, Loc, Name, Op, Point, Result, Scope, Type, Value};
use terrace_lower::debug::{Unit, number, open_scope};
use terrace_lower::stack::frame_of;

use crate::ops::{self as fir, Bounds, Declare};
use crate::{names, types as fir_types};
use types::{Describer, LowerBounds, expression};

/// The module's attribute that holds the lower bounds of components, by `type%component`, once its recipes are gone.
const COMPONENT_BOUNDS: &str = "fir.component_bounds";

/// The flag of a variable that the source does not have.
const ARTIFICIAL: i64 = 1 << 6;

pub fn remember_bounds(ir: &mut Body, scope: Scope<'_>) {
    if !scope.options.debug_info {
        return;
    }
    let mut entries = Vec::new();
    for stub in ir.stubs() {
        let Some((body, name)) = ir.inner(stub).filter(|_| ir.is::<fir::TypeInfo>(stub)).zip(ir.symbol_name(stub))
        else {
            continue;
        };
        for component in body.walk(body.root()).filter_map(|op| body.view::<fir::DtComponent>(op)) {
            let key = Attr::string(format!("{name}%{}", component.name).as_str());
            let bounds = component.lower_bounds.unwrap_or_default().iter().map(|&bound| number(bound));
            entries.push(Attr::array(&[key].into_iter().chain(bounds).collect::<Vec<_>>()));
        }
    }
    ir.set_attr(ir.root(), COMPONENT_BOUNDS, Some(Attr::array(&entries)));
}

fn take_bounds(ir: &mut Body) -> HashMap<Name, Vec<i64>> {
    let entries = ir.attr(ir.root(), COMPONENT_BOUNDS).and_then(Attr::as_array).unwrap_or_default();
    ir.set_attr(ir.root(), COMPONENT_BOUNDS, None);
    let read = |entry: &Attr| {
        let (key, bounds) = entry.as_array()?.split_first()?;
        Some((key.as_string()?, bounds.iter().filter_map(|bound| bound.as_i64()).collect()))
    };
    entries.iter().filter_map(read).collect()
}

/// What the procedures of one source share.
struct Source {
    unit: Unit,
    types: Describer,
    /// The modules whose variables it defines.
    modules: HashMap<&'static str, Attr>,
}

impl Source {
    fn module(&self, name: &str) -> Attr {
        let declaration =
            || Record::build(&llvm::DI_MODULE, &[("name", Attr::string(name)), ("isDecl", Attr::bool(true))]);
        self.modules.get(name).copied().unwrap_or_else(declaration)
    }
}

pub fn describe(ir: &mut Body, scope: Scope<'_>) -> Result {
    let unit = Unit::new(ir, scope, "DW_LANG_Fortran95");
    let mut source = Source { unit, types: Describer::new(take_bounds(ir)), modules: HashMap::default() };
    let definitions: Vec<Op> = ir.stubs().into_iter().filter(|&stub| is_defined(ir, stub)).collect();
    for &op in &definitions {
        let Some(parts) = ir.symbol_name(op).and_then(names::parts) else { continue };
        let Some(name) = parts.module.filter(|name| !name.starts_with("__")) else { continue };
        let fields = [("name", Attr::string(name)), ("scope", unit.attr)];
        let module = *source.modules.entry(name).or_insert_with(|| Record::build(&llvm::DI_MODULE, &fields));
        let is_shown =
            |global: &fir::Global| parts.kind == 'E' || parts.kind == 'C' && fir_types::as_array(global.ty).is_none();
        if let Some(global) = ir.view::<fir::Global>(op).filter(is_shown).filter(|_| !parts.is_local) {
            let Some(ty) = source.types.of(global.ty, LowerBounds::Natural) else { continue };
            let [file, line] = unit.position(scope.context, ir.loc(op));
            let names = [("name", Attr::string(parts.name)), ("linkageName", Attr::string(global.sym_name))];
            let others = [("scope", module), file, line, ("type", ty), ("isDefined", Attr::bool(true))];
            let variable = Record::build(&llvm::DI_GLOBAL_VARIABLE, &[&names[..], &others].concat());
            let fields = [("var", variable), ("expr", expression(""))];
            let described = Record::build(&llvm::DI_GLOBAL_VARIABLE_EXPRESSION, &fields);
            ir.set_attr(op, "dbg_exprs", Some(Attr::array(&[described])));
        }
    }
    let functions: Vec<Op> = definitions.into_iter().filter(|&op| ir.is::<Func>(op)).collect();
    ir.edit_bodies(scope, &functions, |ir, scope| describe_procedure(ir, scope, &source))
}

fn is_defined(ir: &Body, stub: Op) -> bool {
    ir.has_contents(stub) || ir.view::<fir::Global>(stub).is_some_and(|global| global.value.is_some())
}

/// Whether the global's own description is right for `declare`, which names a module's variable.
fn is_plain_global(ir: &Body, declare: &Declare, bounds: &Bounds) -> bool {
    let address = ir.producer::<fir::AddressOf>(declare.memref);
    bounds.origins.is_empty() && address.is_some_and(|it| it.symbol.as_flat_symbol() == Some(declare.uniq_name))
}

fn describe_procedure(ir: &mut Body, scope: Scope<'_>, source: &Source) -> Result {
    let (root, context) = (ir.root(), scope.context);
    let declarations: Vec<Declare> = ir.walk(root).filter_map(|op| ir.view(op)).collect();
    let prologue_end = prologue_end(ir, &declarations);
    let mut imported = Vec::new();
    for declare in &declarations {
        let Some(parts) = names::parts(declare.uniq_name).filter(|parts| "EC".contains(parts.kind)) else { continue };
        let bounds = Bounds::of(ir, declare.shape, None)?;
        match parts.module.filter(|_| !parts.is_local) {
            Some(module) if module.starts_with("__") => {}
            // An intrinsic module has no object, so code must not refer to a constant only for the debugger's sake.
            Some(module) if parts.kind == 'C' || is_plain_global(ir, declare, &bounds) => imported.push(module),
            _ => {
                let loc = ir.loc(declare.id);
                let b = &mut Builder::new(ir, scope, Point::Before(declare.id), loc);
                describe_variable(b, declare, parts.name, &bounds, source);
            }
        }
    }
    if let Some(end) = prologue_end {
        hide_prologue(ir, end);
    }

    let symbol = ir.symbol_name(root).expect("a function has a name");
    let (parts, is_main) = (names::parts(symbol), symbol == "_QQmain");
    let program = ir.attr(root, "fir.bindc_name").and_then(Attr::as_string).filter(|_| is_main);
    let name = program.map_or(parts.as_ref().map_or(symbol.as_str(), |parts| parts.name), Name::as_str);
    let name = if is_main { name.to_lowercase() } else { name.to_owned() };
    let (own_id, flags) = (Attr::distinct(Attr::unit()), if is_main { llvm::IS_MAIN_PROGRAM } else { 0 });
    let itself = Record::build(&llvm::DI_SUBPROGRAM, &[("recId", own_id), ("isRecSelf", Attr::bool(true))]);
    imported.sort_unstable();
    imported.dedup();
    let import = |module: &&str| {
        let tag = Attr::string("DW_TAG_imported_module");
        Record::build(&llvm::DI_IMPORTED_ENTITY, &[("tag", tag), ("scope", itself), ("entity", source.module(module))])
    };
    let mut fields = vec![
        ("recId", own_id),
        ("name", Attr::string(name.as_str())),
        ("subprogramFlags", number(llvm::IS_DEFINITION | flags)),
        ("retainedNodes", Attr::array(&imported.iter().map(import).collect::<Vec<_>>())),
    ];
    fields.extend(parts.and_then(|parts| parts.module).map(|module| ("scope", source.module(module))));
    source.unit.describe_function(ir, context, &fields);
    Ok(())
}

/// The last declaration before the first statement of the function `ir`.
fn prologue_end(ir: &Body, declarations: &[Declare]) -> Option<Op> {
    let declared_at: foldhash::HashSet<Loc> = declarations.iter().map(|declare| ir.loc(declare.id)).collect();
    let is_preparation = |&op: &Op| {
        let is_plain = ir.regions(op).is_empty() && !ir.own_effects(op).intersects(Effects::WRITE);
        is_plain || ir.loc(op) == ir.loc(ir.root()) || declared_at.contains(&ir.loc(op))
    };
    let entry = ir.entry(ir.regions(ir.root())[0])?;
    ir.ops(entry).take_while(is_preparation).filter(|&op| ir.is::<Declare>(op)).last()
}

/// Takes the lines from the code before `end`, so that a breakpoint on the procedure finds its variables in place.
fn hide_prologue(ir: &mut Body, end: Op) {
    let block = ir.block_of(end).expect("the op is in a block");
    for op in ir.ops(block).take_while(|&op| op != end).collect::<Vec<_>>() {
        if !ir.is::<llvm::DbgDeclare>(op) && !ir.is::<fir::Call>(op) {
            ir.set_loc(op, Loc::UNKNOWN);
        }
    }
}

fn describe_variable(b: &mut Builder<'_>, declare: &Declare, name: &str, bounds: &Bounds, source: &Source) {
    let Some((address, ty)) = locate(b, declare, bounds, &source.types) else { return };
    let is_slot =
        b.producer::<fir::Alloca>(address).is_some_and(|slot| slot.shape.is_empty() && slot.typeparams.is_empty());
    // A descriptor of a scalar dummy starts with the address of the variable.
    let is_indirect = fir_types::box_contents(b.ty(address)).is_some_and(types::is_plain_scalar);
    let mut pointer = UnrealizedCast::build(b, &[address], &[llvm::ptr()]).outputs[0];
    if !is_slot {
        pointer = keep_on_stack(b, pointer, declare.id);
    }
    let [file, line] = source.unit.position(b.scope.context, b.loc(declare.id));
    let argument = ("arg", number(declare.dummy_arg_no.map_or(0, i64::from)));
    let fields = [("scope", open_scope()), ("name", Attr::string(name)), file, line, argument, ("type", ty)];
    let loads = vec!["deref"; usize::from(!is_slot) + usize::from(is_indirect)];
    llvm::DbgDeclare::build(
        b,
        pointer,
        Record::build(&llvm::DI_LOCAL_VARIABLE, &fields),
        expression(&loads.join(", ")),
    );
}

/// A slot that holds `value`. Without optimisation, LLVM loses track of what is only in a register.
fn keep_on_stack(b: &mut Builder<'_>, value: Value, near: Op) -> Value {
    let (_, entry) = b.block_of(near).and_then(|block| frame_of(b, block)).expect("the op is in a function");
    let first = b.ops(entry).next().expect("a block has an op");
    let slot = b.at(Point::Before(first), |b| {
        let one = llvm::int(b, Type::I32, 1);
        llvm::alloca(b, one, b.ty(value), llvm::ptr())
    });
    llvm::store(b, value, slot);
    slot
}

/// The address or the descriptor by which a debugger finds the variable, and the description of what is there.
fn locate(b: &mut Builder<'_>, declare: &Declare, bounds: &Bounds, types: &Describer) -> Option<(Value, Attr)> {
    let (memref, ty) = (declare.memref, b.ty(declare.memref));
    let constant = |&origin: &Value| fir::constant_through_conversions(b, origin);
    let fixed: Option<Vec<i64>> = bounds.origins.iter().map(constant).collect();
    if let Some(data) = fir_types::box_contents(ty) {
        if types::is_plain_scalar(data) {
            return Some((memref, types.of(data, LowerBounds::Natural)?));
        }
        if let Some(fixed) = fixed {
            return Some((memref, types.of(ty, LowerBounds::Fixed(&fixed))?));
        }
        // An absent argument has no descriptor to copy.
        let is_optional =
            declare.fortran_attrs.is_some_and(|flags| flags.contains(crate::attrs::VariableFlags::OPTIONAL));
        let described = types.of(ty, LowerBounds::Natural).filter(|_| !is_optional)?;
        return Some((fir::rebox(b, memref, declare.shape, None, ty), described));
    }
    let data = fir_types::pointee(ty)?;
    if fir_types::is_box(data) {
        return Some((memref, types.of(data, LowerBounds::Natural)?));
    }
    if let Some(fixed) = fixed.filter(|_| !fir_types::has_dynamic_size(data)) {
        return Some((memref, types.of(data, LowerBounds::Fixed(&fixed))?));
    }
    let is_open = |last: &Value| b.producer::<fir::AssumedSizeExtent>(*last).is_some() || constant(last) == Some(-1);
    if bounds.extents.last().is_some_and(is_open) {
        return Some((memref, describe_assumed_size(b, declare, bounds, types)?));
    }
    let boxed = fir_types::wrap(&fir_types::BOX, data);
    let described = types.of(boxed, LowerBounds::Natural)?;
    let has_open_length = fir_types::as_char(fir_types::scalar(data)).is_some_and(|char| char.len.is_none());
    let lengths = if has_open_length { &declare.typeparams[..] } else { &[] };
    Some((fir::embox(b, memref, declare.shape, None, lengths, None, boxed), described))
}

/// gdb cannot combine a descriptor with an open extent, so each bound that is not constant becomes a hidden variable.
fn describe_assumed_size(b: &mut Builder<'_>, declare: &Declare, bounds: &Bounds, types: &Describer) -> Option<Attr> {
    let integer = types.of(Type::I64, LowerBounds::Natural)?;
    let mut describe = |label: &'static str, at: usize, &value: &Value| {
        if let Some(constant) = fir::constant_through_conversions(b, value) {
            return (label, number(constant));
        }
        let name = Attr::string(format!(".{}.{label}.{at}", declare.uniq_name).as_str());
        let fields = [("scope", open_scope()), ("name", name), ("type", integer), ("flags", number(ARTIFICIAL))];
        let variable = Record::build(&llvm::DI_LOCAL_VARIABLE, &fields);
        let wide = fir::cast(b, value, Type::I64);
        let slot = keep_on_stack(b, wide, declare.id);
        llvm::DbgDeclare::build(b, slot, variable, expression(""));
        (label, variable)
    };
    let mut ranges = Vec::new();
    for (at, extent) in bounds.extents.iter().enumerate() {
        let mut fields = Vec::from_iter(bounds.origins.get(at).map(|origin| describe("lowerBound", at, origin)));
        if at + 1 < bounds.extents.len() {
            fields.push(describe("count", at, extent));
        }
        ranges.push(Record::build(&llvm::DI_SUBRANGE, &fields));
    }
    types.array(fir_types::element_behind(b.ty(declare.memref)), &ranges)
}
