//! Building ops from their text.

use crate::{Builder, Diagnostic, Mapping, Op, Result, Source, Value, bail, parse};

impl Builder<'_> {
    /// Builds the ops that `text` spells, in which `%0`, `%1` and so on are `inputs`. Returns the last.
    ///
    /// This reaches every op of every dialect, but is much slower than a builder function.
    ///
    /// # Errors
    ///
    /// If `text` is not one or more ops. Nothing is built then. The ops are verified later, with all others.
    pub fn parse_ops(&mut self, text: &str, inputs: &[Value]) -> Result<Op> {
        let names: Vec<String> = (0..inputs.len()).map(|index| format!("%{index}")).collect();
        let types: Vec<String> = inputs.iter().map(|&input| self.ty(input).to_string()).collect();
        let binding = if inputs.is_empty() { String::new() } else { names.join(", ") + " = " };
        let whole = format!("{binding}\"builtin.unrealized_conversion_cast\"() : () -> ({})\n{text}", types.join(", "));
        let mut parsed = parse(self.scope.context, &Source::new("<ops>", whole))?;
        let block = parsed.entry(parsed.regions(parsed.root())[0]).expect("a module has a block");
        let ops: Vec<Op> = parsed.ops(block).collect();
        for &op in &ops {
            let used = parsed.walk(op).flat_map(|inner| parsed.operands(inner));
            let mut sources = used.filter_map(|&value| parsed.def_op(value));
            if sources.any(|source| parsed.block_of(source) == Some(block) && !parsed.comes_before(source, op)) {
                return Err(Diagnostic::error(parsed.loc(op), "this op uses a value before its definition"));
            }
        }
        parsed.map_locs(&|_| self.loc);
        let (mut mapping, point) = (Mapping::default(), self.point);
        mapping.map_all(parsed.results(ops[0]), inputs);
        let built: Vec<Op> = ops[1..].iter().map(|&op| self.clone_op_from(&parsed, op, point, &mut mapping)).collect();
        let Some(&last) = built.last() else { bail!("the text has no op") };
        Ok(last)
    }
}
