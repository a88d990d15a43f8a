//! Functions and branches.

use std::rc::Rc;

use terrace_dialects::llvm;
use terrace_ir::{Attr, Block, Int, Op, OpRef, Point, Region, Result, Type, Use, Value, Values, ensure};

use super::Legalizer;
use super::convention::{Convention, Prototype};
use crate::opcode::Opcode;

impl Legalizer<'_> {
    pub(super) fn function(&mut self, op: Op) -> Result {
        let old = self.old;
        let (name, region) = (old.symbol_name(op).expect("it is a symbol"), old.regions(op)[0]);
        let Some((function, prototype)) = old.view::<llvm::Func>(op).zip(Prototype::of(OpRef { ir: old, op })) else {
            let new = llvm::declare(self, name, llvm::func_type(llvm::void(), &[], false));
            self.add_blocks(region, new.body, &[])?;
            self.result_address = Some(llvm::mlir_addressof(self, name, llvm::ptr()));
            return self.region(region);
        };
        let convention = Rc::new(Convention::new(&mut self.shapes, &prototype)?);
        let is_variadic = llvm::as_func(function.function_type).is_some_and(|ty| ty.variadic);
        let new = llvm::declare(self, name, convention.function_type(is_variadic && old.entry(region).is_none()));
        self.set(new, llvm::Func::LINKAGE, function.linkage);
        let Some(entry) = old.entry(region) else { return Ok(()) };
        let params = self.add_blocks(region, new.body, &convention.params())?;
        self.receive_arguments(&convention, entry, &params)?;
        self.convention = convention;
        if old.walk_region(region).filter_map(|op| old.view(op)).any(|slot| self.slot_size(slot).is_none()) {
            self.side_stack = self.call_support("terrace.stack_top", &[], llvm::ptr());
        }
        self.region(region)
    }

    /// Makes the counterpart of each block that can be reached, and goes to the first, whose arguments it returns.
    fn add_blocks(&mut self, from: Region, to: Region, params: &[Type]) -> Result<Values> {
        let (old, entry) = (self.old, self.append_block(to, params));
        (self.entry, self.point) = (Some(entry), Point::End(entry));
        for block in old.reverse_post_order(from) {
            if old.is_entry(block) {
                self.blocks.insert(block, entry);
                continue;
            }
            let (new, loc) = (self.append_block(to, &[]), self.loc);
            for &argument in old.args(block) {
                let parts = self.shapes.of(old.ty(argument))?;
                let parts: Values = parts.iter().map(|part| self.add_arg(new, part.ty, loc)).collect();
                self.define(argument, &parts);
            }
            self.blocks.insert(block, new);
        }
        Ok(self.args(entry).into())
    }

    fn edge(&self, op: Op, index: usize) -> (Block, Values) {
        let passed = self.old.edge_operands(Use { op, index }).unwrap_or_default();
        (self.blocks[&self.old.successors(op)[index]], self.all_parts(passed))
    }

    pub(super) fn control(&mut self, op: Op, opcode: &Opcode) -> Result {
        let old = self.old;
        let edges: Vec<_> = (0..old.successors(op).len()).map(|index| self.edge(op, index)).collect();
        let first = old.operands(op).first().map(|&operand| self.scalar(operand));
        match (opcode, first) {
            (Opcode::Br, _) => _ = llvm::br(self, edges[0].0, &edges[0].1),
            (Opcode::CondBr, Some(condition)) => {
                _ = llvm::cond_br(self, condition.value(), edges[0].0, &edges[0].1, edges[1].0, &edges[1].1)
            }
            (Opcode::Switch, Some(selector)) => {
                ensure!(selector.parts.len() == 1, "it cannot switch on '{}'", selector.ty);
                let bits = self.ty(selector.value()).int_width().unwrap_or(1);
                let values = old
                    .attr(op, "case_values")
                    .and_then(Attr::as_dense)
                    .into_iter()
                    .flat_map(|values| values.bit_patterns());
                let cases: Vec<(Int, Block, &[Value])> = values
                    .zip(&edges[1..])
                    .map(|(value, edge)| (value.resize(bits, false), edge.0, &edge.1[..]))
                    .collect();
                llvm::switch_cases(self, selector.value(), (edges[0].0, &edges[0].1), &cases);
            }
            (Opcode::Return, value) => self.leave(value)?,
            (Opcode::Unreachable, _) => _ = llvm::unreachable(self),
            _ => _ = self.call_support("terrace.trap", &[], llvm::void()),
        }
        Ok(())
    }
}
