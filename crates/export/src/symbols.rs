//! Globals and functions: their exported names, and everything about them but code.

use foldhash::HashMap;
use terrace_dialects::llvm::{self, Linkage, UnnamedAddr, Visibility};
use terrace_ir::{Attr, AttrKind, Body, Name, Op, OpRef, Result, Type, bail, ensure};
use terrace_ll as ll;

use super::body::{Exported, FunctionExporter};
use super::enums;
use terrace_dialects::llvm::LINK_NAME;

use super::{Layouts, Shared, Types, attributes, blame, name};

/// What code and constants need to know about a symbol.
pub struct SymbolInfo {
    pub name: ll::Ident,
    pub address: ll::Constant,
    /// The type of a variable's contents.
    pub contents: Option<Type>,
    /// The type of a function.
    pub signature: Option<Type>,
    pub may_be_null: bool,
    /// The MLIR name of the op that is exported under `name`.
    owner: Name,
    is_definition: bool,
}

#[derive(Default)]
pub struct Symbols {
    infos: Vec<SymbolInfo>,
    by_own_name: HashMap<Name, usize>,
    by_exported_name: HashMap<ll::Ident, usize>,
}

impl Symbols {
    pub fn list(items: &[OpRef<'_>], types: &Types, target: &Layouts) -> Result<Symbols> {
        let mut symbols = Symbols::default();
        for &item in items {
            symbols.add(item, types, target).map_err(|error| blame(item.ir, item.op, error))?;
        }
        Ok(symbols)
    }

    fn add(&mut self, item: OpRef<'_>, types: &Types, target: &Layouts) -> Result {
        let Some((owner, linkage)) =
            item.ir.symbol_name(item.op).zip(item.attr("linkage").and_then(Linkage::from_attr))
        else {
            return Ok(());
        };
        let exported = item.attr(LINK_NAME).and_then(Attr::as_string).unwrap_or(owner);
        ensure!(!exported.as_bytes().contains(&0), "the name of a symbol cannot hold a zero byte");
        let ident = if exported.as_bytes().is_empty() { ll::Ident::Numbered(0) } else { name(exported).into() };
        let global = item.view::<llvm::Global>();
        let own_space =
            global.map(|global| global.addr_space).or(item.view::<llvm::IFunc>().map(|ifunc| ifunc.address_space));
        let space = own_space
            .map(|space| space as u32)
            .or(llvm::alias_address_space(item))
            .unwrap_or(target.layout.program_space);
        let info = SymbolInfo {
            address: ll::Constant::new(types.get(llvm::ptr_type(space))?, ll::ConstantKind::Symbol(ident.clone())),
            name: ident.clone(),
            contents: global.map(|global| global.global_type),
            signature: item
                .ir
                .is::<llvm::Func>(item.op)
                .then(|| item.ir.get(item.op, llvm::Func::FUNCTION_TYPE))
                .flatten(),
            may_be_null: linkage == Linkage::ExternWeak || space != 0 || item.ir.is::<llvm::Alias>(item.op),
            owner,
            is_definition: item.ir.has_contents(item.op) || global.is_some_and(|global| global.value.is_some()),
        };
        // Link names may coincide, and then one definition serves any number of declarations.
        let index = *self.by_exported_name.entry(ident).or_insert(self.infos.len());
        match self.infos.get_mut(index) {
            None => self.infos.push(info),
            Some(earlier) if info.is_definition => {
                ensure!(!earlier.is_definition, "'{}' is already defined as '{exported}'", earlier.owner);
                *earlier = info;
            }
            Some(_) => {}
        }
        self.by_own_name.insert(owner, index);
        Ok(())
    }

    pub fn get(&self, name: Name) -> Result<&SymbolInfo> {
        let Some(&index) = self.by_own_name.get(&name) else { bail!("'{name}' is not an LLVM global or function") };
        Ok(&self.infos[index])
    }

    /// The symbol whose address `constant` is.
    pub fn at(&self, constant: &ll::Constant) -> Option<&SymbolInfo> {
        let ll::ConstantKind::Symbol(name) = constant.kind() else { return None };
        Some(&self.infos[*self.by_exported_name.get(name)?])
    }

    /// Whether another op is exported under the name of `item`.
    pub fn is_shadowed(&self, item: OpRef<'_>) -> bool {
        item.ir
            .symbol_name(item.op)
            .is_some_and(|name| self.by_own_name.get(&name).is_some_and(|&index| self.infos[index].owner != name))
    }
}

pub fn alignment(bytes: Option<i64>) -> Result<Option<u64>> {
    let Some(bytes) = bytes.filter(|&bytes| bytes != 0) else { return Ok(None) };
    ensure!(
        (1..=1 << 32).contains(&bytes) && bytes.count_ones() == 1,
        "the alignment {bytes} is not a power of two up to 2^32"
    );
    Ok(Some(bytes as u64))
}

/// The properties that all sorts of symbol spell alike.
fn symbol(ir: &Body, op: Op, shared: &Shared<'_>) -> Result<ll::Symbol> {
    let prop = |name| ir.kind(op).prop_named(name).and_then(|field| ir.prop(op, field));
    let info = shared.symbols.get(ir.symbol_name(op).expect("the op is a symbol"))?;
    let comdat = prop("comdat").and_then(|reference| match *reference.kind() {
        AttrKind::Symbol { nested: [.., selector], .. } => Some(name(*selector)),
        _ => None,
    });
    Ok(ll::Symbol {
        linkage: prop("linkage").and_then(Linkage::from_attr).map(enums::linkage).unwrap_or_default(),
        dso_local: prop("dso_local").is_some(),
        visibility: prop("visibility_").and_then(Visibility::from_attr).and_then(enums::visibility),
        thread_local: prop("thread_local_").map(|_| ll::ThreadLocal::General),
        unnamed_addr: prop("unnamed_addr").and_then(UnnamedAddr::from_attr).and_then(enums::unnamed_addr),
        address_space: if let ll::TypeKind::Pointer(space) = *info.address.ty().kind() { space } else { 0 },
        section: prop("section").and_then(Attr::as_string).map(name),
        align: alignment(prop("alignment").and_then(Attr::as_i64))?,
        comdat,
        ..ll::Symbol::new(info.name.clone())
    })
}

/// The variable `op`, with no initializer.
pub fn declaration(op: &llvm::Global, ir: &Body, shared: &Shared<'_>) -> Result<ll::Variable> {
    let ty = shared.types.get(op.global_type)?;
    Ok(ll::Variable {
        constant: op.constant,
        externally_initialized: op.externally_initialized,
        attributes: attributes::passthrough(op.target_specific_attrs)?,
        ..ll::Variable::new(symbol(ir, op.id, shared)?, ty, None)
    })
}

pub fn initializer(op: &llvm::Global, ir: &Body, shared: &Shared<'_>) -> Result<Option<ll::Constant>> {
    let ty = shared.types.get(op.global_type)?;
    let given = match op.value {
        Some(value) => Some(shared.constant(value, op.global_type)?),
        None => FunctionExporter::initializer(ir, op.initializer, shared)?,
    };
    Ok(match op.linkage {
        Linkage::External => given,
        Linkage::ExternWeak => None,
        _ => given.or_else(|| Some(ll::Constant::new(ty, ll::ConstantKind::Undef))),
    })
}

pub fn alias(op: llvm::Alias, ir: &Body, shared: &Shared<'_>) -> Result<ll::Alias> {
    let Some(target) = FunctionExporter::initializer(ir, op.initializer, shared)? else {
        bail!("its region gives no address")
    };
    Ok(ll::Alias { symbol: symbol(ir, op.id, shared)?, ty: shared.types.get(op.alias_type)?, target })
}

pub fn ifunc(op: llvm::IFunc, ir: &Body, shared: &Shared<'_>) -> Result<ll::Alias> {
    let target = shared.symbols.get(op.resolver)?.address.clone();
    Ok(ll::Alias { symbol: symbol(ir, op.id, shared)?, ty: shared.types.get(op.i_func_type)?, target })
}

pub fn comdats(op: llvm::Comdat, ir: &Body) -> impl Iterator<Item = ll::Comdat> {
    let selectors =
        ir.blocks(op.body).flat_map(|block| ir.ops(block)).filter_map(|inner| ir.view::<llvm::ComdatSelector>(inner));
    selectors.map(|op| ll::Comdat { name: name(op.sym_name), selection: enums::selection(op.comdat) })
}

/// Gathers the constructors among `items` into one array, and the destructors into another.
pub fn add_hooks(items: &[OpRef<'_>], shared: &Shared<'_>, module: &mut ll::Module) -> Result {
    let entry_type = llvm::struct_type(&[Type::I32, llvm::ptr(), llvm::ptr()]);
    let mut lists: Vec<(&str, Vec<Attr>)> = Vec::new();
    for item in items {
        let (name, functions, priorities, data) =
            match (item.view::<llvm::GlobalCtors>(), item.view::<llvm::GlobalDtors>()) {
                (Some(op), _) => ("llvm.global_ctors", op.ctors, op.priorities, op.data),
                (_, Some(op)) => ("llvm.global_dtors", op.dtors, op.priorities, op.data),
                _ => continue,
            };
        let entries = priorities
            .iter()
            .zip(functions)
            .zip(data)
            .map(|((&priority, &function), &data)| Attr::array(&[priority, function, data]));
        match lists.iter_mut().find(|list| list.0 == name) {
            Some(list) => list.1.extend(entries),
            None => lists.push((name, entries.collect())),
        }
    }
    for (name, entries) in lists {
        let table = shared.constant(Attr::array(&entries), llvm::array_type(entries.len() as u64, entry_type))?;
        let symbol = ll::Symbol { linkage: ll::Linkage::Appending, ..ll::Symbol::new(name.into()) };
        module.variables.push(ll::Variable::new(symbol, table.ty(), Some(table)));
    }
    Ok(())
}

pub fn function(item: OpRef<'_>, shared: &Shared<'_>) -> Result<Exported> {
    let op: llvm::Func = item.view().expect("the op is a function");
    let mut function = ll::Function::new(symbol(item.ir, op.id, shared)?, shared.types.get(op.function_type)?);
    function.convention = enums::calling_convention(op.cconv);
    function.attributes =
        ll::Attributes { function: attributes::of_function(&op)?, ..attributes::of_signature(item.ir, op.id, shared)? };
    function.garbage_collector = op.garbage_collector.map(name);
    function.personality =
        op.personality.and_then(|name| shared.symbols.get(name).ok()).map(|info| info.address.clone());
    FunctionExporter::function(item.ir, op.body, function, llvm::subprogram(item.ir.loc(op.id)).is_some(), shared)
}
