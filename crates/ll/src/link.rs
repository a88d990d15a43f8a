//! Joining modules into one, with the meaning that a linker gives their objects.
//!
//! It takes only the plain cases. A module that it refuses can be compiled apart, and the system's linker decides.

use foldhash::HashMap;

use crate::numbering::each_id;
use crate::{
    Attribute, Constant, ConstantKind, Function, Ident, Linkage, Metadata, Module, Name, NodeId, Operation, Renames,
    Symbol, Type, ValueKind,
};

const FLAGS: &[u8] = b"llvm.module.flags";

#[derive(Default)]
pub struct Linker {
    module: Module,
    entries: HashMap<Ident, Entry>,
    structs: HashMap<Ident, Option<Type>>,
    /// How many modules it holds.
    count: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    is_function: bool,
    /// Among the functions or the variables.
    position: usize,
    ty: Type,
    strength: Strength,
}

/// Of two symbols with one name, the stronger stays.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Strength {
    Declared,
    Common,
    /// Any of the definitions may stand for all.
    Shared,
    Defined,
    /// It serves only its own module.
    Local,
}

fn strength(symbol: &Symbol, is_defined: bool) -> Strength {
    match symbol.linkage {
        _ if !is_defined => Strength::Declared,
        Linkage::Private | Linkage::Internal => Strength::Local,
        Linkage::Common => Strength::Common,
        Linkage::Linkonce | Linkage::LinkonceOdr | Linkage::Weak | Linkage::WeakOdr => Strength::Shared,
        _ => Strength::Defined,
    }
}

fn entries(module: &Module) -> impl Iterator<Item = (&Symbol, Entry)> {
    let entry = |is_function, position, ty, strength| Entry { is_function, position, ty, strength };
    let variables = (module.variables.iter().enumerate())
        .map(move |(at, it)| (&it.symbol, entry(false, at, it.ty, strength(&it.symbol, it.initializer.is_some()))));
    let functions = (module.functions.iter().enumerate())
        .map(move |(at, it)| (&it.symbol, entry(true, at, it.ty, strength(&it.symbol, !it.blocks.is_empty()))));
    variables.chain(functions)
}

impl Linker {
    /// Whether `module` can be joined with any other.
    pub fn takes(module: &Module) -> bool {
        let is_plain = |symbol: &Symbol| {
            let is_special = [Linkage::Appending, Linkage::AvailableExternally, Linkage::ExternWeak];
            matches!(symbol.name, Ident::Named(_)) && !is_special.contains(&symbol.linkage) && symbol.comdat.is_none()
        };
        // Assembly may name a local symbol, or define a label.
        let has_assembly = |function: &Function| {
            let mut operands = function.blocks.iter().flat_map(|block| &block.instructions).flat_map(|it| &it.operands);
            operands.any(|&operand| matches!(function.kind(operand), ValueKind::InlineAsm(_)))
        };
        let flags = module.named_metadata.iter().filter(|list| list.0.as_bytes() == FLAGS).flat_map(|list| &list.1);
        module.asm.is_empty()
            && module.aliases.is_empty()
            && module.ifuncs.is_empty()
            && flags.count() <= 1
            && entries(module).all(|(symbol, _)| is_plain(symbol))
            && !module.functions.iter().any(|function| function.sealed.is_some() || has_assembly(function))
    }

    pub fn new(first: Module) -> Linker {
        let module = Module {
            source_filename: first.source_filename.clone(),
            data_layout: first.data_layout.clone(),
            program_address_space: first.program_address_space,
            triple: first.triple.clone(),
            ..Module::default()
        };
        let mut linker = Linker { module, ..Linker::default() };
        linker.add(first);
        linker
    }

    /// Whether `other` is for the same machine, and means the same by each name that is known already.
    pub fn agrees_with(&self, other: &Module) -> bool {
        let fits = |(symbol, new): (&Symbol, Entry)| {
            let Some(&old) = self.entries.get(&symbol.name).filter(|_| new.strength != Strength::Local) else {
                return true;
            };
            let strengths = [old.strength, new.strength];
            let is_only_address = !new.is_function && strengths.contains(&Strength::Declared);
            old.strength != Strength::Local
                && old.is_function == new.is_function
                && (old.ty == new.ty || is_only_address)
                && strengths != [Strength::Defined; 2]
                && !(strengths.contains(&Strength::Common) && strengths.contains(&Strength::Shared))
                && (!new.is_function || self.passes_alike(old.position, &other.functions[new.position]))
                && (new.is_function || self.lies_alike(old.position, symbol, is_only_address))
        };
        (&self.module.data_layout, &self.module.triple) == (&other.data_layout, &other.triple)
            && other.structs.iter().all(|def| self.structs.get(&def.name).is_none_or(|&body| body == def.body))
            && entries(other).all(fits)
    }

    /// A call takes the attributes of its callee's parameters that it lacks itself.
    fn passes_alike(&self, position: usize, other: &Function) -> bool {
        let of_convention = |function: &Function| -> Vec<(usize, Attribute)> {
            let lists = [&function.attributes.result].into_iter().chain(&function.attributes.params).enumerate();
            let all = lists.flat_map(|(at, list)| list.iter().map(move |attribute| (at, attribute.clone())));
            let is_hint =
                |name: &Name| [&b"noalias"[..], b"nocapture", b"noundef", b"captures"].contains(&name.as_bytes());
            all.filter(|(_, it)| !matches!(it, Attribute::Flag(name) | Attribute::Arguments(name, _) if is_hint(name)))
                .collect()
        };
        let known = &self.module.functions[position];
        known.convention == other.convention && of_convention(known) == of_convention(other)
    }

    fn lies_alike(&self, position: usize, other: &Symbol, is_only_address: bool) -> bool {
        let known = &self.module.variables[position].symbol;
        (known.thread_local, known.address_space) == (other.thread_local, other.address_space)
            && (is_only_address || known.align == other.align)
    }

    /// Adds `other`, which it [takes](Linker::takes) and [agrees with](Linker::agrees_with).
    pub fn add(&mut self, mut other: Module) {
        let clashes = |(symbol, entry): &(&Symbol, Entry)| {
            entry.strength == Strength::Local && self.entries.contains_key(&symbol.name)
        };
        let renamed = |symbol: &Symbol| {
            let Ident::Named(name) = &symbol.name else { unreachable!("a module with numbered symbols is not taken") };
            Name::from(&*[name.as_bytes(), format!(".of.module.{}", self.count).as_bytes()].concat())
        };
        let renames =
            entries(&other).filter(clashes).map(|(symbol, _)| (symbol.name.clone(), renamed(symbol))).collect();
        Relocation { renames, first_node: self.module.nodes.len() as u32 }.apply(&mut other);
        self.count += 1;
        let new: Vec<Entry> = entries(&other).map(|(_, entry)| entry).collect();
        let (of_variables, of_functions) = new.split_at(other.variables.len());
        for (variable, &entry) in other.variables.into_iter().zip(of_variables) {
            place(&mut self.entries, &mut self.module.variables, variable.symbol.name.clone(), entry, variable);
        }
        for (function, &entry) in other.functions.into_iter().zip(of_functions) {
            place(&mut self.entries, &mut self.module.functions, function.symbol.name.clone(), entry, function);
        }
        for def in other.structs {
            if self.structs.insert(def.name.clone(), def.body).is_none() {
                self.module.structs.push(def);
            }
        }
        self.module.nodes.extend(other.nodes);
        for (name, nodes) in other.named_metadata {
            match self.module.named_metadata.iter_mut().find(|list| list.0 == name) {
                // The one flag is the version of the debug information.
                Some(_) if name.as_bytes() == FLAGS => {}
                Some(list) => list.1.extend(nodes),
                None => self.module.named_metadata.push((name, nodes)),
            }
        }
    }

    pub fn finish(self) -> Module {
        self.module
    }
}

/// Puts `item` among `items`, unless one of that name is as strong.
fn place<T>(entries: &mut HashMap<Ident, Entry>, items: &mut Vec<T>, name: Ident, entry: Entry, item: T) {
    match entries.get_mut(&name) {
        None => {
            entries.insert(name, Entry { position: items.len(), ..entry });
            items.push(item);
        }
        Some(known) if known.strength < entry.strength => {
            *known = Entry { position: known.position, ..entry };
            items[known.position] = item;
        }
        Some(_) => {}
    }
}

/// What changes in a module as it joins others.
struct Relocation {
    renames: Renames,
    first_node: u32,
}

impl Relocation {
    fn apply(&self, module: &mut Module) {
        for variable in &mut module.variables {
            self.symbol(&mut variable.symbol);
            variable.initializer.iter_mut().for_each(|constant| self.constant(constant));
        }
        for function in &mut module.functions {
            self.symbol(&mut function.symbol);
            for constant in
                [&mut function.prefix, &mut function.prologue, &mut function.personality].into_iter().flatten()
            {
                self.constant(constant);
            }
            for (_, kind) in function.values_mut() {
                match kind {
                    ValueKind::Constant(constant) => self.constant(constant),
                    ValueKind::Metadata(metadata) => self.metadata(metadata),
                    ValueKind::Local(_) | ValueKind::InlineAsm(_) => {}
                }
            }
            for instruction in function.blocks.iter_mut().flat_map(|block| &mut block.instructions) {
                if let Operation::Debug(_, items) = &mut instruction.operation {
                    items.iter_mut().for_each(|item| self.metadata(item));
                }
                instruction.attachments.iter_mut().for_each(|attachment| self.node(&mut attachment.node));
            }
        }
        module.nodes.iter_mut().flat_map(|node| node.operands_mut()).for_each(|operand| self.metadata(operand));
        module.named_metadata.iter_mut().flat_map(|list| &mut list.1).for_each(|id| self.node(id));
    }

    fn name(&self, name: &mut Ident) {
        if let Some(new) = self.renames.get(name) {
            *name = Ident::Named(new.clone());
        }
    }

    fn node(&self, id: &mut NodeId) {
        id.0 += self.first_node;
    }

    fn symbol(&self, symbol: &mut Symbol) {
        self.name(&mut symbol.name);
        symbol.attachments.iter_mut().for_each(|attachment| self.node(&mut attachment.node));
    }

    fn metadata(&self, metadata: &mut Metadata) {
        match metadata {
            Metadata::Constant(constant) => self.constant(constant),
            _ => each_id(metadata, &mut |id| self.node(id)),
        }
    }

    fn constant(&self, constant: &mut Constant) {
        use ConstantKind::*;
        if matches!(constant.kind(), Undef | Poison | Zero | Number(_) | Data(_)) {
            return;
        }
        match constant.kind_mut() {
            Undef | Poison | Zero | Number(_) | Data(_) => {}
            Symbol(name) | BlockAddress(name, _) | DsoLocalEquivalent(name) | NoCfi(name) => self.name(name),
            Splat(part) | InRange(_, part) => self.constant(part),
            Aggregate(parts) | PtrAuth(parts) | Expression(_, _, parts) => {
                parts.iter_mut().for_each(|part| self.constant(part));
            }
        }
    }
}
