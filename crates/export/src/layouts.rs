//! What a module's attributes say about the machine.

use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{Attr, Body, Op, Result};
use terrace_ll as ll;

use super::name;

pub struct Layouts {
    pub layout: DataLayout,
    /// The layout that the module will probably be compiled with, if it states none.
    likely_layout: Option<DataLayout>,
}

impl Layouts {
    /// Reads the attributes of the module `op`, and copies them to `module`.
    pub fn of(ir: &Body, op: Op, module: &mut ll::Module) -> Result<Layouts> {
        let string = |key| ir.attr(op, key).and_then(Attr::as_string);
        module.triple = string(terrace_ir::Target::TRIPLE).map(name);
        let asm = ir.attr(op, "llvm.module_asm").and_then(Attr::as_array).unwrap_or_default();
        module.asm = asm.iter().filter_map(|line| line.as_string()).map(name).collect();
        let text = llvm::module_layout(ir, op)?;
        let target = Layouts {
            layout: DataLayout::parse(&text)?,
            likely_layout: text.is_empty().then(|| DataLayout::parse(terrace_ir::Target::USUAL_LAYOUT)).transpose()?,
        };
        module.data_layout = (!text.is_empty()).then(|| text.into());
        Ok(target)
    }

    /// What `compute` finds, unless the module states no layout and the answer depends on one.
    ///
    /// Upstream always trusts LLVM's defaults, and so finds that `{ i32, i64 }` has 12 bytes where it will have 16.
    pub fn certain<T: PartialEq>(&self, compute: impl Fn(&DataLayout) -> Option<T>) -> Option<T> {
        compute(&self.layout)
            .filter(|found| self.likely_layout.as_ref().is_none_or(|likely| compute(likely).as_ref() == Some(found)))
    }
}
