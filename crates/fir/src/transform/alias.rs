//! Telling LLVM what Fortran promises about aliasing.
//!
//! Accesses are sorted into regions of memory that cannot overlap, and each region becomes an alias scope. LLVM
//! copies scopes when it inlines, so the promises made within one call do not leak into the next, as those of
//! Flang's TBAA trees do.

use std::iter::successors;

use foldhash::{HashMap, HashSet};
use terrace_dialects::func::Func;
use terrace_dialects::llvm;
use terrace_ir::function::{attr_list, attrs_at};
use terrace_ir::{Attr, Body, Builder, Dictionary, IdMap, Name, Op, Scope, Type, Value};
use terrace_lower::stack::own_copy;
use terrace_rewrite::analysis::views;
use terrace_rewrite::{LoopLike, ViewLike};

use crate::attrs::VariableFlags;
use crate::attrs::is_bind_c;
use crate::codegen::{access_tag, layout_of};
use crate::ops::{self as fir, Declare, Step};
use crate::types;

/// Each scope lists all the others, so past this many, regions share one.
const MOST_SCOPES: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Region {
    /// Locals and globals, which LLVM tells apart by itself.
    Identified,
    /// All that a POINTER may point to.
    Targets,
    /// A dummy argument, or a variable of the host.
    Variable(Name),
    /// What an ALLOCATABLE holds: the variable, and the number of the component if it is one.
    Allocation(Name, Option<i64>),
    /// Members of a COMMON block that overlap one another, by where the first starts.
    Common(Attr, u64),
}

/// What is known of an address or a descriptor.
#[derive(Clone, Copy, Default)]
struct Place {
    region: Option<Region>,
    /// The variable of the program through which it was reached.
    variable: Option<Name>,
    /// The last component on the way.
    component: Option<i64>,
}

fn flags(declare: &Declare) -> VariableFlags {
    declare.fortran_attrs.unwrap_or_default()
}

fn may_be_pointed_to(declare: &Declare) -> bool {
    flags(declare) & (VariableFlags::TARGET | VariableFlags::VOLATILE | VariableFlags::ASYNCHRONOUS)
        != VariableFlags::NONE
}

/// The region of each variable that is in a COMMON block, or in another global that variables share.
fn shared_storage(ir: &Body, declarations: &[Declare]) -> HashMap<Value, Region> {
    let mut blocks = HashMap::<Attr, Vec<(u64, u64, &Declare)>>::default();
    for declare in declarations {
        let Some(block) = declare.storage.and_then(|storage| ir.producer::<fir::AddressOf>(storage)) else { continue };
        let size = layout_of(types::referent(ir.ty(declare.result))).map_or(u64::MAX, |layout| layout.size());
        let start = declare.storage_offset as u64;
        blocks.entry(block.symbol).or_default().push((start, start.saturating_add(size), declare));
    }
    let mut regions = HashMap::default();
    for (symbol, mut members) in blocks {
        members.sort_by_key(|member| member.0);
        let mut rest = &members[..];
        while let Some(&(start, mut end, _)) = rest.first() {
            let mut count = 1;
            while count < rest.len() && rest[count].0 < end {
                end = end.max(rest[count].1);
                count += 1;
            }
            let group;
            (group, rest) = rest.split_at(count);
            let is_target = group.iter().any(|member| may_be_pointed_to(member.2));
            let region = if is_target { Region::Targets } else { Region::Common(symbol, start) };
            regions.extend(group.iter().map(|member| (member.2.result, region)));
        }
    }
    regions
}

/// The variables in the module `ir` that an internal procedure may see under several names: those that EQUIVALENCE
/// or ENTRY lays over others, and those that a Cray pointer may point to. Its own declarations do not tell.
pub fn overlaid_host_variables(ir: &Body) -> HashSet<Name> {
    let mut overlaid = HashSet::default();
    for host in ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)) {
        let declarations: Vec<Declare> = host.unordered_ops().filter_map(|op| host.view(op)).collect();
        if !declarations.iter().any(|declare| flags(declare).contains(VariableFlags::INTERNAL_ASSOC)) {
            continue;
        }
        let has_cray_pointer = declarations.iter().any(|declare| flags(declare).contains(VariableFlags::CRAY_POINTEE));
        let mut names_at = HashMap::<Value, usize>::default();
        for declare in &declarations {
            *names_at.entry(views::base(host, declare.memref)).or_default() += 1;
        }
        for declare in &declarations {
            let memory = views::base(host, declare.memref);
            if has_cray_pointer || declare.storage.is_some() || names_at[&memory] > 1 {
                overlaid.insert(declare.uniq_name);
            }
            // The result of an ENTRY is declared on that of the function.
            let is_hosts = flags(declare).contains(VariableFlags::INTERNAL_ASSOC);
            if let Some(earlier) = host.producer::<Declare>(memory).filter(|_| is_hosts) {
                overlaid.extend([declare.uniq_name, earlier.uniq_name]);
            }
        }
    }
    overlaid
}

struct Analysis<'a> {
    ir: &'a Body,
    /// What [`overlaid_host_variables`] found.
    overlaid: &'a HashSet<Name>,
    shared: HashMap<Value, Region>,
    /// A value that is used before the walk reaches its definition stays unknown.
    places: IdMap<Value, Place>,
}

impl Analysis<'_> {
    fn of_declaration(&self, declare: &Declare) -> Place {
        let (ir, name, below) = (self.ir, declare.uniq_name, self.places.get(declare.memref));
        // An associate name is another name for what it selects, and a temporary may become part of a variable.
        if below.variable.is_some() || !name.as_str().starts_with("_Q") {
            return below;
        }
        let parameters = ir.entry_args(ir.regions(ir.root())[0]);
        let is_dummy = declare.dummy_scope.is_some() && parameters.contains(&views::base(ir, declare.memref));
        let is_hosts = flags(declare).contains(VariableFlags::HOST_ASSOC);
        let is_equivalenced = ir.ty(declare.memref).is(&types::POINTER) || (is_hosts && self.overlaid.contains(&name));
        let region = match self.shared.get(&declare.result) {
            Some(&region) => Some(region),
            None if may_be_pointed_to(declare) => Some(Region::Targets).filter(|_| !is_equivalenced),
            None if is_equivalenced => None,
            None if is_dummy || (is_hosts && below.region.is_none()) => Some(Region::Variable(name)),
            None if self.is_shared_local(declare) || own_copy(ir, declare.memref).is_some() => {
                Some(Region::Variable(name))
            }
            None => below.region,
        };
        Place { region, variable: region.map(|_| name), component: None }
    }

    /// Whether `declare` is the only name of a stack slot that an outlined region may know only as some pointer.
    fn is_shared_local(&self, declare: &Declare) -> bool {
        let ir = self.ir;
        ir.may_use("omp") && ir.producer::<fir::Alloca>(declare.memref).is_some() && ir.has_one_use(declare.memref)
    }

    /// The data that a descriptor leads to, where the descriptor is stored at `holder`.
    fn behind(holder: Place, descriptor: Type) -> Place {
        let (Some(variable), Some(contents)) = (holder.variable, types::box_contents(descriptor)) else {
            return Place::default();
        };
        let region = match holder.region {
            _ if contents.is(&types::POINTER) => Region::Targets,
            Some(Region::Targets) => Region::Targets,
            _ if contents.is(&types::HEAP) => Region::Allocation(variable, holder.component),
            _ => return Place::default(),
        };
        Place { region: Some(region), ..holder }
    }

    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        let place = if let Some(source) = ViewLike::source_of(ir, op) {
            let source = self.places.get(source);
            let field = |step| match step {
                Step::Field(index) => Some(index),
                Step::Value(value) => {
                    let field = ir.producer::<fir::FieldIndex>(value)?;
                    Some(types::as_record(field.on_type)?.fields.position(field.field_id)? as i64)
                }
            };
            let last = ir.view::<fir::CoordinateOf>(op).and_then(|path| path.steps().into_iter().rev().find_map(field));
            Place { component: last.or(source.component), ..source }
        } else if let Some(declare) = ir.view::<Declare>(op) {
            self.of_declaration(&declare)
        } else if ir.is::<fir::Load>(op) {
            Analysis::behind(self.places.get(ir.operands(op)[0]), ir.result_types(op)[0])
        } else if ir.is::<fir::Alloca>(op) || ir.is::<fir::AddressOf>(op) {
            Place { region: Some(Region::Identified), ..Place::default() }
        } else {
            return;
        };
        self.places.set(ir.result(op), place);
    }
}

/// What is known of each address in a function.
pub struct Places(IdMap<Value, Place>);

impl Places {
    /// `overlaid` is what [`overlaid_host_variables`] found.
    pub fn of(ir: &Body, overlaid: &HashSet<Name>) -> Places {
        let ops = ir.pre_order(ir.root());
        let declarations: Vec<Declare> = ops.iter().filter_map(|&op| ir.view(op)).collect();
        let mut analysis =
            Analysis { ir, overlaid, shared: shared_storage(ir, &declarations), places: IdMap::default() };
        // A Cray pointer may point to anything.
        if !declarations.iter().any(|declare| flags(declare).contains(VariableFlags::CRAY_POINTEE)) {
            for &op in &ops {
                analysis.visit(op);
            }
        }
        Places(analysis.places)
    }

    /// Whether the scalar at `scalar` is known to share no memory with what is at `other`.
    pub fn are_apart(&self, ir: &Body, scalar: Value, other: Value) -> bool {
        let [own, others] = [scalar, other].map(|address| {
            let declared = |base| ir.producer::<Declare>(base).map(|declare| views::base(ir, declare.memref));
            successors(Some(views::base(ir, address)), |&base| declared(base)).take(16).last().unwrap_or(address)
        });
        let symbol = |base| ir.producer::<fir::AddressOf>(base).map(|global| global.symbol);
        let is_fresh = |base| {
            ir.producer::<fir::Alloca>(base).is_some()
                || ir.producer::<fir::AllocMem>(base).is_some()
                || own_copy(ir, base).is_some()
        };
        let is_object = |base| is_fresh(base) || symbol(base).is_some();
        if is_object(own) && is_object(others) && own != others && (is_fresh(own) || symbol(own) != symbol(others)) {
            return true;
        }
        // As for alias scopes, only a place that was reached through a variable counts.
        let region = |address| self.0.get(address).variable.and(self.0.get(address).region);
        let is_temporary = is_fresh(own) && self.0.get(scalar).variable.is_none() && !is_object(others);
        region(other).is_some_and(|others| {
            is_temporary && others != Region::Targets || region(scalar).is_some_and(|own| own != others)
        })
    }
}

/// The address that `op` loads a number from or stores one to.
fn accessed(ir: &Body, op: Op) -> Option<Value> {
    let address = *ir.operands(op).last().filter(|_| ir.is::<fir::Load>(op) || ir.is::<fir::Store>(op))?;
    let ty = types::pointee(ir.ty(address))?;
    let is_number = ty.is_scalar() || types::is_complex(ty) || ty.is(&types::LOGICAL) || ty.is(&types::CHARACTER);
    (is_number && ir.attr(op, "tbaa").is_none()).then_some(address)
}

/// Marks the loads and stores of the function that is the root of `ir`.
pub fn mark_accesses(ir: &mut Body, scope: Scope<'_>, overlaid: &HashSet<Name>) {
    let Some((function, entry)) = ir.view::<Func>(ir.root()).and_then(|op| Some((op, ir.entry(op.body)?))) else {
        return;
    };
    let ops = ir.pre_order(function.id);
    // Without a loop there is little to gain.
    let has_loop = !ir.has_one_block(function.body)
        || ops.iter().any(|&op| LoopLike::of(ir, op).is_some() || ir.kind(op).name() == "omp.loop_nest");
    let places = if has_loop { Places::of(ir, overlaid) } else { Places(IdMap::default()) };

    let mut numbers = HashMap::default();
    let mut access = |&op: &Op| {
        let place = places.0.get(accessed(ir, op)?);
        let next = numbers.len();
        Some((op, place.variable.and(place.region).map(|region| *numbers.entry(region).or_insert(next) % MOST_SCOPES)))
    };
    let accesses: Vec<(Op, Option<usize>)> = ops.iter().filter_map(&mut access).collect();
    let count = if numbers.len() > 1 { numbers.len().min(MOST_SCOPES) } else { 0 };
    let hints =
        declare_scopes(&mut Builder::new(ir, scope, ir.start_of(entry), ir.loc(function.id)), function.sym_name, count);
    for (op, number) in accesses {
        ir.set_attr(op, "tbaa", Some(access_tag(false)));
        if let Some(&hints) = number.and_then(|number| hints.get(number)).filter(|_| ir.attrs(op).is_empty()) {
            ir.set_attrs(op, hints);
        }
    }
}

/// Starts `count` scopes, and returns the attributes for an access in each.
fn declare_scopes(b: &mut Builder<'_>, function: Name, count: usize) -> Vec<Dictionary> {
    let domain = llvm::alias_domain(function.as_str());
    let scopes: Vec<Attr> = (0..count).map(|number| llvm::alias_scope(domain, &number.to_string())).collect();
    let hints = |&own: &Attr| {
        llvm::NoAliasScopeDecl::build(b, own);
        let others: Vec<Attr> = scopes.iter().copied().filter(|&other| other != own).collect();
        Dictionary::EMPTY
            .with("alias_scopes", Some(Attr::array(&[own])))
            .with("noalias_scopes", Some(Attr::array(&others)))
    };
    scopes.iter().map(hints).collect()
}

/// Marks the arguments that nothing else may reach during a call, or after it. Only procedures written in Fortran
/// promise that: those defined here, and those of modules.
///
/// Under OpenMP, other threads reach the arguments of a procedure that may meet a barrier or start a task.
pub fn mark_arguments(ir: &mut Body, has_openmp: bool) {
    let Some(function) = ir.view::<Func>(ir.root()) else { return };
    let is_threaded = |op| ir.kind(op).dialect().name == "omp";
    let calls_program = |op| {
        let is_library = |callee: Name| ["_Fortran", "llvm."].iter().any(|prefix| callee.as_str().starts_with(prefix));
        ir.is::<fir::Call>(op) && !ir.attr(op, "callee").and_then(Attr::as_flat_symbol).is_some_and(is_library)
    };
    let may_synchronise = || !ir.has_contents(function.id) || ir.unordered_ops().any(calls_program);
    if (has_openmp && may_synchronise()) || (ir.may_use("omp") && ir.unordered_ops().any(is_threaded)) {
        return;
    }
    let name = function.sym_name.as_str();
    if !(name.starts_with("_QM") || (name.starts_with("_Q") && ir.has_contents(function.id)))
        || is_bind_c(ir, function.id)
    {
        return;
    }
    let returns_argument = function.function_type.results.iter().any(|ty| ty.is(&types::BOX_CHAR));
    let listed = ir.prop(function.id, Func::ARG_ATTRS);
    let marked = |(index, &ty): (usize, &Type)| {
        let attrs = attrs_at(listed, index);
        let is_shared = ["fir.target", "fir.asynchronous", "fir.volatile"].iter().any(|name| attrs.get(name).is_some());
        if !types::is_box(ty) && (is_shared || !ty.is(&types::REFERENCE)) {
            return attrs;
        }
        let contents = types::pointee(ty).map(|held| types::box_contents(held).unwrap_or(held));
        let is_pointer = contents.is_some_and(|contents| contents.is(&types::POINTER) || contents.is(&types::BOX_PROC));
        let unless = |excluded: bool| (!excluded).then(Attr::unit);
        attrs.with("llvm.noalias", unless(is_pointer)).with("llvm.nocapture", unless(returns_argument))
    };
    let attrs: Vec<Dictionary> = function.function_type.inputs.iter().enumerate().map(marked).collect();
    ir.set_prop(function.id, Func::ARG_ATTRS, attr_list(attrs.iter().copied()));
}
