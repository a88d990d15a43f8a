//! Private copies of variables, and reductions.

use terrace_dialects::llvm;
use terrace_ir::{Attr, Body, Mapping, Op, Region, Result, Type, Value, Values, View, bail, ensure};

use super::emit::{Emitter, Site, Stack};
use crate::fields::{arguments, is_by_reference, list, prop, values};
use crate::ops::{self, DeclareReduction, Private, Threadprivate};

/// A variable of a clause, and the recipe for its copies.
pub struct Variable<'a, R> {
    pub recipe: R,
    /// What holds the recipe's regions.
    source: &'a Body,
    original: Value,
    /// What stands for the copy in the construct's region.
    argument: Value,
    by_reference: bool,
}

impl Variable<'_, Private> {
    /// Whether making its copy may read the original.
    pub fn needs_original(&self) -> bool {
        self.source.entry(self.recipe.init).or(self.source.entry(self.recipe.copy)).is_some()
    }
}

/// The copies that a thread has made for a construct.
pub struct Copies<'a> {
    private: Vec<(Variable<'a, Private>, Value)>,
    reduced: Vec<(Variable<'a, DeclareReduction>, Value)>,
}

impl Copies<'_> {
    /// In the order of the arguments of the construct's region.
    pub fn values(&self) -> Values {
        self.private.iter().map(|it| it.1).chain(self.reduced.iter().map(|it| it.1)).collect()
    }
}

impl<'a> Emitter<'a> {
    /// The variables of the `clause` of `op`.
    pub fn variables<R: View>(&self, op: Op, clause: &str) -> Result<Vec<Variable<'a, R>>> {
        let (name, mut variables) = (format!("{clause}_vars"), Vec::new());
        let pairs = values(self, op, &name).iter().zip(arguments(self, op, &name));
        for (index, ((&original, argument), symbol)) in pairs.zip(list(self, op, &format!("{clause}_syms"))).enumerate()
        {
            let found = symbol.as_flat_symbol().and_then(|name| self.scope.beside(name)).map(|found| found.opened());
            let Some((source, recipe)) = found.and_then(|found| Some((found.ir, found.view()?))) else {
                bail!("the recipe {symbol} must be in the same module")
            };
            let by_reference = is_by_reference(self, op, clause, index);
            variables.push(Variable { recipe, source, original, argument, by_reference });
        }
        Ok(variables)
    }

    /// Inlines a copy of a region of a recipe. Returns what it yields, if it is there.
    fn follow(&mut self, source: &Body, region: Region, arguments: &[Value]) -> Result<Option<Value>> {
        if source.entry(region).is_none() {
            return Ok(None);
        }
        let copy = self.create_region();
        self.clone_region_from(source, region, copy, None, &mut Mapping::default());
        Ok(self.inline(copy, arguments, Stack::Keep)?.first().copied())
    }

    /// Makes a private copy in `memory`, and has the construct's region use it.
    pub fn make_private(&mut self, variable: &Variable<'_, Private>, memory: Value) -> Result<Value> {
        let Variable { ref recipe, source, original, argument, .. } = *variable;
        // A string is an address and a length, and its recipe finds the memory.
        let is_address = self.ty(original) == llvm::ptr();
        ensure!(
            is_address || source.entry(recipe.init).is_some(),
            "a private variable must be a pointer, or have an 'init' region"
        );
        let blank = if is_address { memory } else { original };
        let own = self.follow(source, recipe.init, &[original, blank])?.unwrap_or(blank);
        self.follow(source, recipe.copy, &[original, own])?;
        self.replace_all_uses(argument, own);
        Ok(own)
    }

    pub fn dispose(&mut self, variable: &Variable<'_, Private>, own: Value) -> Result {
        self.follow(variable.source, variable.recipe.dealloc, &[own]).map(drop)
    }

    fn start_reduction(&mut self, variable: &Variable<'_, DeclareReduction>) -> Result<Value> {
        let Variable { ref recipe, source, original, argument, by_reference } = *variable;
        ensure!(self.ty(original) == llvm::ptr(), "a reduced variable must be a pointer, not a memref");
        let mold = if by_reference { original } else { llvm::load(self, original, recipe.ty) };
        let blank = self.follow(source, recipe.alloc, &[mold])?.unwrap_or(mold);
        let Some(mut own) = self.follow(source, recipe.init, &[mold, blank])? else {
            bail!("its reduction yields no first value")
        };
        if !by_reference {
            let first = std::mem::replace(&mut own, self.slot(recipe.ty));
            llvm::store(self, first, own);
        }
        self.replace_all_uses(argument, own);
        Ok(own)
    }

    /// What a reduction's regions take for the variable at `address`.
    fn operand_for(&mut self, variable: &Variable<'_, DeclareReduction>, address: Value) -> Value {
        if variable.by_reference { address } else { llvm::load(self, address, variable.recipe.ty) }
    }

    /// Makes this thread's copies of the private and the reduced variables of `op`.
    pub fn make_copies(&mut self, op: Op) -> Result<Copies<'a>> {
        let mut copies = Copies { private: Vec::new(), reduced: Vec::new() };
        for variable in self.variables::<Private>(op, "private")? {
            let memory = self.slot(variable.recipe.ty);
            let own = self.make_private(&variable, memory)?;
            copies.private.push((variable, own));
        }
        if prop(self, op, "private_needs_barrier").is_some() && !self.is::<ops::Simd>(op) {
            ops::barrier(self);
        }
        for variable in self.variables(op, "reduction")? {
            let own = self.start_reduction(&variable)?;
            copies.reduced.push((variable, own));
        }
        Ok(copies)
    }

    /// Adds this thread's partial results to the originals, and disposes of its `copies` for `op`.
    pub fn finish_copies(&mut self, op: Op, copies: &Copies<'_>) -> Result {
        let combine = |e: &mut Self| {
            for (variable, own) in &copies.reduced {
                let operands = [variable.original, *own].map(|address| e.operand_for(variable, address));
                let combined = e.follow(variable.source, variable.recipe.combiner, &operands)?;
                if let Some(combined) = combined.filter(|_| !variable.by_reference) {
                    llvm::store(e, combined, variable.original);
                }
            }
            Ok(())
        };
        if copies.reduced.is_empty() || self.is::<ops::Simd>(op) {
            combine(self)?;
        } else {
            self.exclusively(".reduction", 0, combine)?;
        }
        for (variable, own) in copies.reduced.iter().filter(|it| it.0.source.entry(it.0.recipe.cleanup).is_some()) {
            let operand = self.operand_for(variable, *own);
            self.follow(variable.source, variable.recipe.cleanup, &[operand])?;
        }
        copies.private.iter().try_for_each(|(variable, own)| self.dispose(variable, *own))
    }

    pub fn threadprivate(&mut self, op: Threadprivate) -> Result {
        let symbol = self.producer::<llvm::AddressOf>(op.global).and_then(|it| self.scope.beside(it.global_name));
        let Some((symbol, ty)) = symbol.and_then(|it| Some((it, it.attr("global_type").and_then(Attr::as_type)?)))
        else {
            bail!("a 'threadprivate' variable must be a whole global")
        };
        let name = llvm::link_name(symbol.ir, symbol.op).expect("a global has a name");
        let cache = self.common_state(&format!("{name}.cache"), 1);
        let ([place, thread], size) = (self.caller(Site::Plain), self.size_of(ty));
        let own = self.call("__kmpc_threadprivate_cached", &[place, thread, op.global, size, cache], llvm::ptr());
        self.replace_all_uses(op.result, own.expect("it has a result"));
        Ok(())
    }

    /// Sends the values of the thread for which `did_it` holds to the rest of the team, which waits for them.
    pub fn copy_private(&mut self, op: &ops::Single, caller: [Value; 2], did_it: Value) -> Result {
        let did_it = llvm::zext(self, did_it, Type::I32);
        for (&variable, symbol) in op.copyprivate_vars.iter().zip(op.copyprivate_syms.unwrap_or_default()) {
            let Some(name) = symbol.as_flat_symbol() else { bail!("the function {symbol} must be in the same module") };
            ensure!(self.ty(variable) == llvm::ptr(), "a 'copyprivate' variable must be a pointer, not a memref");
            let (size, function) = (self.i64(0), llvm::mlir_addressof(self, name, llvm::ptr()));
            self.tell("__kmpc_copyprivate", caller, &[size, variable, function, did_it]);
        }
        Ok(())
    }
}
