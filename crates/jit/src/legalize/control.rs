//! Functions, calls and branches. A result of more than two parts goes through memory that the caller gives.

use terrace_dialects::llvm::{self, FuncType};
use terrace_ir::{Attr, Block, Int, Op, Point, Region, Result, Type, Types, Use, Value, Values, ensure};

use super::Legalizer;

/// How many parts every machine returns in registers.
const RETURNED_PARTS: usize = 2;

impl Legalizer<'_> {
    fn part_types(&mut self, types: &[Type]) -> Result<Types> {
        let mut parts = Types::new();
        for &ty in types {
            parts.extend(self.shapes.of(ty)?.iter().map(|part| part.ty));
        }
        Ok(parts)
    }

    /// The legal type of a function, and whether its first parameter is the address for its result.
    fn signature(&mut self, ty: FuncType) -> Result<(Type, bool)> {
        let (mut params, results) = (self.part_types(ty.params)?, self.part_types(&[ty.result])?);
        let result = match results[..] {
            [only] => only,
            [_, _] => llvm::struct_type(&results),
            _ => llvm::void(),
        };
        let is_indirect = results.len() > RETURNED_PARTS;
        params.insert_many(0, is_indirect.then(llvm::ptr));
        Ok((llvm::func_type(result, &params, ty.variadic), is_indirect))
    }

    pub(super) fn function(&mut self, op: Op) -> Result {
        let old = self.old;
        let (name, region) = (old.symbol_name(op).expect("it is a symbol"), old.regions(op)[0]);
        let Some(function) = old.view::<llvm::Func>(op) else {
            let new = llvm::declare(self, name, llvm::func_type(llvm::void(), &[], false));
            self.add_blocks(region, new.body, false)?;
            self.result_address = Some(llvm::mlir_addressof(self, name, llvm::ptr()));
            return self.region(region);
        };
        ensure_plain_arguments(old.attr(op, "arg_attrs"))?;
        let (ty, is_indirect) = self.signature(llvm::as_func(function.function_type).expect("it was verified"))?;
        let new = llvm::declare(self, name, ty);
        self.set(new, llvm::Func::LINKAGE, function.linkage);
        if old.entry(region).is_none() {
            return Ok(());
        }
        self.add_blocks(region, new.body, is_indirect)?;
        if old.walk_region(region).filter_map(|op| old.view(op)).any(|slot| self.slot_size(slot).is_none()) {
            self.side_stack = self.call_support("terrace.stack_top", &[], llvm::ptr());
        }
        self.region(region)
    }

    /// Makes the counterpart of each block that can be reached, and goes to the first.
    fn add_blocks(&mut self, from: Region, to: Region, has_result_address: bool) -> Result {
        let old = self.old;
        for block in old.reverse_post_order(from) {
            let (new, loc) = (self.append_block(to, &[]), self.loc);
            if self.entry.is_none() {
                (self.entry, self.point) = (Some(new), Point::End(new));
                self.result_address = has_result_address.then(|| self.add_arg(new, llvm::ptr(), loc));
            }
            for &argument in old.args(block) {
                let parts: Values =
                    self.part_types(&[old.ty(argument)])?.iter().map(|&ty| self.add_arg(new, ty, loc)).collect();
                self.define(argument, &parts);
            }
            self.blocks.insert(block, new);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, op: llvm::Call) -> Result<Values> {
        let (old, mut arguments) = (self.old, self.all_parts(op.arguments()));
        ensure_plain_arguments(old.attr(op.id, "arg_attrs"))?;
        let result = op.result.map_or_else(llvm::void, |result| old.ty(result));
        let ty = op.var_callee_type.unwrap_or_else(|| llvm::func_type(result, &old.types(op.arguments()), false));
        let (ty, is_indirect) = self.signature(llvm::as_func(ty).expect("it was verified"))?;
        let slot = is_indirect.then(|| self.shapes.size_of(result)).transpose()?.map(|size| self.scratch(size));
        arguments.insert_many(0, slot);
        let returned = match op.callee {
            Some(name) => llvm::call_direct(self, name, ty, &arguments),
            None => {
                let callee = self.scalar(op.callee_operands[0]).value();
                llvm::call_indirect(self, callee, ty, &arguments)
            }
        };
        Ok(match (slot, returned.result) {
            (Some(slot), _) => self.load(result, slot)?,
            (_, Some(pair)) if llvm::is_aggregate(self.ty(pair)) => {
                [0, 1].iter().map(|&at| llvm::extractvalue(self, pair, &[at])).collect()
            }
            (_, only) => only.into_iter().collect(),
        })
    }

    fn edge(&self, op: Op, index: usize) -> (Block, Values) {
        let passed = self.old.edge_operands(Use { op, index }).unwrap_or_default();
        (self.blocks[&self.old.successors(op)[index]], self.all_parts(passed))
    }

    pub(super) fn control(&mut self, op: Op, name: &str) -> Result {
        let old = self.old;
        let edges: Vec<_> = (0..old.successors(op).len()).map(|index| self.edge(op, index)).collect();
        let first = old.operands(op).first().map(|&operand| self.scalar(operand));
        match (name, first) {
            ("br", _) => _ = llvm::br(self, edges[0].0, &edges[0].1),
            ("cond_br", Some(condition)) => {
                _ = llvm::cond_br(self, condition.value(), edges[0].0, &edges[0].1, edges[1].0, &edges[1].1)
            }
            ("switch", Some(selector)) => {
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
            ("return", value) => self.leave(value.as_ref().map(|value| (value.ty, &value.parts[..])))?,
            ("unreachable", _) => _ = llvm::unreachable(self),
            _ => _ = self.call_support("terrace.trap", &[], llvm::void()),
        }
        Ok(())
    }

    fn leave(&mut self, value: Option<(Type, &[Value])>) -> Result {
        let returned = match (value, self.result_address) {
            (Some((ty, parts)), Some(address)) => self.store(ty, parts, address).map(|()| None)?,
            (Some((_, pair @ [_, _])), None) => {
                let ty = llvm::struct_type(&self.types(pair));
                let empty = llvm::mlir_poison(self, ty);
                Some((0..).zip(pair).fold(empty, |both, (at, &part)| llvm::insertvalue(self, both, part, &[at])))
            }
            _ => value.and_then(|(_, parts)| parts.first().copied()),
        };
        if let Some(top) = self.side_stack {
            self.call_support("terrace.stack_restore", &[top], llvm::void());
        }
        llvm::return_(self, returned);
        Ok(())
    }
}

/// Refuses the attributes that change where an argument is passed.
fn ensure_plain_arguments(lists: Option<Attr>) -> Result {
    let elsewhere = ["llvm.byval", "llvm.inalloca", "llvm.nest"];
    let on_this_machine = elsewhere.into_iter().chain(cfg!(target_arch = "aarch64").then_some("llvm.sret"));
    for name in on_this_machine {
        let count = lists.and_then(Attr::as_array).map_or(0, <[_]>::len);
        let has_it = (0..count).any(|index| terrace_ir::function::attrs_at(lists, index).get(name).is_some());
        ensure!(!has_it, "it cannot pass an argument that is '{name}'");
    }
    Ok(())
}
