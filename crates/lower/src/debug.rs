//! Debug information for functions and lines, and the parts from which a front end's dialect describes its variables.
//!
//! Steps move code into new functions until the end. So a variable has an [`open_scope`] until [`describe_lines`] runs.

use foldhash::HashMap;
use terrace_dialects::llvm::{self, DbgDeclare, Record};
use terrace_ir::{Attr, Body, Context, FileRange, Loc, LocKind, Name, Op, Result, Scope, Type};

/// How many parts of one location are looked at.
const MOST_PARTS: usize = 256;

pub fn number(value: i64) -> Attr {
    Attr::int(Type::I64, value)
}

/// The first place in a file that `loc` names. That of inlined code is the call.
pub fn place(context: &Context, loc: Loc) -> Option<FileRange> {
    let mut pending = vec![loc];
    for _ in 0..MOST_PARTS {
        match context.resolve(pending.pop()?) {
            LocKind::File(range) => return Some(range),
            LocKind::CallSite { caller, .. } => pending.push(caller),
            kind => pending.extend(kind.children().into_iter().rev()),
        }
    }
    None
}

/// A compile unit: what one module describes.
#[derive(Clone, Copy)]
pub struct Unit {
    pub attr: Attr,
    file: Name,
    folder: Attr,
}

impl Unit {
    /// A new one for the module `ir`, in a language that DWARF names, such as `DW_LANG_C`.
    pub fn new(ir: &Body, scope: Scope<'_>, language: &str) -> Unit {
        // Flang may give a module the name of an earlier source of its run.
        let definitions = ir.items().filter(|&op| ir.has_contents(op));
        let mut places = definitions.chain([ir.root()]).filter_map(|op| place(scope.context, ir.loc(op)));
        let file = places.next().map_or(Name::new("<unknown>"), |place| place.file);
        let folder = Attr::string(&*std::env::current_dir().unwrap_or_default().to_string_lossy());
        let mut unit = Unit { attr: Attr::unit(), file, folder };
        let fields = [
            ("id", Attr::distinct(Attr::unit())),
            ("sourceLanguage", Attr::string(language)),
            ("file", unit.file(file)),
            ("producer", Attr::string(concat!("terrace ", env!("CARGO_PKG_VERSION")))),
            ("isOptimized", Attr::bool(scope.options.level > 0)),
            ("emissionKind", Attr::string("Full")),
        ];
        unit.attr = Record::build(&llvm::DI_COMPILE_UNIT, &fields);
        unit
    }

    pub fn file(self, name: Name) -> Attr {
        Record::build(&llvm::DI_FILE, &[("name", Attr::string(name)), ("directory", self.folder)])
    }

    /// As [`place`], or else line 0 of the unit's file, which a debugger takes for no line.
    pub fn place(self, context: &Context, loc: Loc) -> FileRange {
        place(context, loc).unwrap_or(FileRange { file: self.file, start: (0, 0), end: (0, 0) })
    }

    /// The fields `file` and `line` of what is at `loc`.
    pub fn position(self, context: &Context, loc: Loc) -> [(&'static str, Attr); 2] {
        let place = self.place(context, loc);
        [("file", self.file(place.file)), ("line", number(place.start.0.into()))]
    }

    /// Gives the function `ir` a subprogram. `fields` has at least its name, and overrides the defaults.
    pub fn describe_function(self, ir: &mut Body, context: &Context, fields: &[(&str, Attr)]) -> Attr {
        let (root, loc) = (ir.root(), ir.loc(ir.root()));
        let [file, line] = self.position(context, loc);
        let signature = [("types", Attr::array(&[Record::build(&llvm::DI_NULL_TYPE, &[])]))];
        let defaults = [
            ("id", Attr::distinct(Attr::unit())),
            ("compileUnit", self.attr),
            ("scope", file.1),
            file,
            line,
            ("scopeLine", line.1),
            ("subprogramFlags", number(llvm::IS_DEFINITION)),
            ("type", Record::build(&llvm::DI_SUBROUTINE_TYPE, &signature)),
        ];
        let subprogram = Record::build(&llvm::DI_SUBPROGRAM, &[fields, &defaults].concat());
        ir.set_loc(root, Loc::fused(&[loc], Some(subprogram)));
        subprogram
    }
}

/// Stands for the function in which a variable will end up.
pub fn open_scope() -> Attr {
    Record::build(&llvm::DI_SUBPROGRAM, &[("name", Attr::string("<open>"))])
}

pub(crate) fn describe_lines(ir: &mut Body, scope: Scope<'_>) -> Result {
    let functions: Vec<Op> =
        ir.stubs().into_iter().filter(|&op| ir.is::<llvm::Func>(op) && ir.has_contents(op)).collect();
    let mut unit = Unit::new(ir, scope, "DW_LANG_C");
    // What was outlined from a function shares its language.
    let known = functions.iter().find_map(|&op| Record::of(llvm::subprogram(ir.loc(op))?)?.get("compileUnit"));
    unit.attr = known.unwrap_or(unit.attr);
    ir.edit_bodies(scope, &functions, |ir, scope| {
        let own = llvm::subprogram(ir.loc(ir.root()));
        let name = Attr::string(ir.symbol_name(ir.root()).expect("a function has a name"));
        let subprogram = own.unwrap_or_else(|| unit.describe_function(ir, scope.context, &[("name", name)]));
        place_ops(ir, scope.context, unit, subprogram);
        settle_variables(ir, subprogram, own.is_some());
        Ok(())
    })
}

/// Whether `loc` says itself in which scope it is.
fn has_scope(loc: Loc) -> bool {
    match loc.kind() {
        LocKind::Fused { metadata, .. } => metadata.is_some_and(llvm::is_local_scope),
        LocKind::CallSite { callee, .. } => matches!(callee.kind(), LocKind::Fused { .. }) && has_scope(callee),
        _ => false,
    }
}

/// LLVM takes the file of a line from its scope, and wants a line for each call.
fn place_ops(ir: &mut Body, context: &Context, unit: Unit, subprogram: Attr) {
    let own_file = unit.place(context, ir.loc(ir.root())).file;
    let mut blocks = HashMap::default();
    for op in ir.pre_order(ir.root()) {
        let loc = ir.loc(op);
        let needs_place = ir.is::<llvm::Call>(op) || ir.is::<llvm::Invoke>(op) || ir.is::<DbgDeclare>(op);
        let nowhere = needs_place.then_some(FileRange { file: own_file, start: (0, 0), end: (0, 0) });
        let Some(range) = place(context, loc).or(nowhere).filter(|_| op != ir.root() && !has_scope(loc)) else {
            continue;
        };
        let mut loc = Loc::new(LocKind::File(range));
        if range.file != own_file {
            let block = *blocks.entry(range.file).or_insert_with(|| {
                let fields = [("scope", subprogram), ("file", unit.file(range.file)), ("discriminator", number(0))];
                Record::build(&llvm::DI_LEXICAL_BLOCK_FILE, &fields)
            });
            loc = Loc::fused(&[loc], Some(block));
        }
        ir.set_loc(op, loc);
    }
}

/// Puts the variables with an open scope into `subprogram`. A second one with the name `x` becomes `x_2`.
fn settle_variables(ir: &mut Body, subprogram: Attr, has_arguments: bool) {
    let (open, mut counts) = (open_scope(), HashMap::<Name, u32>::default());
    let mut settled = HashMap::default();
    let declarations: Vec<DbgDeclare> = ir.walk(ir.root()).filter_map(|op| ir.view(op)).collect();
    for declaration in declarations {
        let variable = Record::of(declaration.variable).filter(|variable| variable.get("scope") == Some(open));
        let Some((variable, name)) = variable.and_then(|variable| Some((variable, variable.text("name")?))) else {
            continue;
        };
        let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let mut fields = vec![("scope", subprogram)];
        if *count > 1 {
            fields.push(("name", Attr::string(format!("{name}_{count}").as_str())));
        }
        fields.extend(variable.record("type").and_then(|ty| with_bounds(ty, &settled)).map(|ty| ("type", ty)));
        fields.extend(variable.fields().filter(|field| field.0 != "arg" || (has_arguments && *count == 1)));
        let new = Record::build(&llvm::DI_LOCAL_VARIABLE, &fields);
        settled.insert(declaration.variable, new);
        ir.set_attr(declaration.id, "varInfo", Some(new));
    }
}

/// The array type `ty`, with the `settled` variables in place of those that its bounds name.
fn with_bounds(ty: Record, settled: &HashMap<Attr, Attr>) -> Option<Attr> {
    let update = |&range: &Attr| {
        let bounds = Record::of(range).filter(|range| range.def == &llvm::DI_SUBRANGE)?.fields();
        let bounds: Vec<_> = bounds.map(|(label, old)| (label, settled.get(&old).copied().unwrap_or(old))).collect();
        Some(Record::build(&llvm::DI_SUBRANGE, &bounds))
    };
    let ranges: Vec<Attr> = ty.get("elements")?.as_array()?.iter().map(update).collect::<Option<_>>()?;
    Some(ty.with("elements", Some(Attr::array(&ranges))))
}
