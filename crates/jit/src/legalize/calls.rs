//! Both sides of a call: moving arguments and results to and from where the [`Convention`] has them.

use terrace_dialects::llvm;
use terrace_ir::{Block, Result, Type, Value, Values, ensure};

use super::convention::{Argument, Convention, Piece, Place, Prototype};
use super::{Legalizer, Scalar};

/// The functions that return a second time. By then Cranelift may have reused the slots of the values that were live.
const RETURN_TWICE: [&str; 6] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork"];

fn array_of_words(bytes: u64) -> Type {
    llvm::array_type(bytes.div_ceil(8), Type::I64)
}

impl Legalizer<'_> {
    /// Each value that carries some of `parts`, with its place.
    fn send(&mut self, pieces: &[Piece], mut parts: &[Value]) -> Result<Vec<(Place, Value)>> {
        let mut sent = Vec::new();
        for piece in pieces {
            let own;
            (own, parts) = parts.split_at(piece.parts.len());
            let carried = match piece.parts[..] {
                [part] if piece.is_signed && part.ty.is_int() => {
                    let wide = Type::int(piece.carriers.iter().map(|carrier| carrier.bits).sum());
                    let narrow = self.narrow(own[0], Type::int(part.bits), false);
                    let (extended, parts) = (self.convert_integer(&narrow, wide, true)?, self.shapes.of(wide)?);
                    self.redivide(&parts, &extended.parts, &piece.carriers)
                }
                _ => self.redivide(&piece.parts, own, &piece.carriers),
            };
            sent.extend(piece.places.iter().copied().zip(carried));
        }
        Ok(sent)
    }

    /// The parts that `pieces` make up, given the value at each place. The padding may hold anything.
    fn receive(&mut self, pieces: &[Piece], at: impl Fn(&mut Self, Place, Type) -> Value) -> Values {
        let mut parts = Values::new();
        for piece in pieces {
            let places = piece.places.iter().zip(&piece.carriers);
            let carried: Values = places.map(|(&place, carrier)| at(self, place, carrier.ty)).collect();
            parts.extend(self.redivide(&piece.carriers, &carried, &piece.parts));
        }
        parts
    }

    /// Defines the arguments of the old entry block from `params`, the legal parameters.
    pub(super) fn receive_arguments(&mut self, convention: &Convention, entry: Block, params: &[Value]) -> Result {
        let old = self.old;
        for (argument, &value) in convention.arguments.iter().zip(old.args(entry)) {
            let parts = match *argument {
                Argument::Direct(ref pieces) => self.receive(pieces, |_, place, _| params[convention.position(place)]),
                Argument::Copied { bytes, first_word } => {
                    let copy = self.slot(bytes.next_multiple_of(8));
                    let words = &params[convention.position(Place::Stack(first_word))..];
                    self.store(array_of_words(bytes), &words[..bytes.div_ceil(8) as usize], copy)?;
                    Values::from_slice(&[copy])
                }
            };
            self.define(value, &parts);
        }
        self.result_address = match convention.returned_argument {
            Some(index) => Some(self.scalar(old.args(entry)[index]).value()),
            None => convention.result.is_none().then(|| params[0]),
        };
        Ok(())
    }

    /// The legal arguments of a call. `slot` is for a result that goes through memory.
    fn send_arguments(&mut self, convention: &Convention, given: &[Value], slot: Option<Value>) -> Result<Values> {
        let types = convention.params();
        let mut passed = vec![None; types.len()];
        if slot.is_some() {
            passed[0] = slot;
        }
        for (argument, &value) in convention.arguments.iter().zip(given) {
            let parts = self.parts(value);
            let sent = match *argument {
                Argument::Direct(ref pieces) => self.send(pieces, &parts)?,
                Argument::Copied { bytes, first_word } => {
                    // The last word may reach past the end of the original.
                    let (copy, len) = (self.scratch(bytes.next_multiple_of(8)), self.number(Type::I64, bytes.into()));
                    self.call_support("memcpy", &[copy, parts[0], len], llvm::ptr());
                    (first_word..).map(Place::Stack).zip(self.load(array_of_words(bytes), copy)?).collect()
                }
            };
            for (place, value) in sent {
                passed[convention.position(place)] = Some(value);
            }
        }
        Ok(passed.into_iter().zip(types).map(|(value, ty)| value.unwrap_or_else(|| self.number(ty, 0))).collect())
    }

    pub(super) fn call(&mut self, op: &llvm::Call) -> Result<Values> {
        let (old, is_variadic) = (self.old, op.var_callee_type.is_some());
        let returns_twice = op.callee.is_some_and(|name| RETURN_TWICE.contains(&name.as_str()));
        ensure!(!returns_twice, "it has no functions that return twice");
        let result = op.result.map_or_else(llvm::void, |result| old.ty(result));
        let declared = op.callee.and_then(|name| self.neighbours.prototypes.get(&name));
        let prototype = Prototype {
            params: &old.types(op.arguments()),
            result,
            arg_attrs: [old.attr(op.id, "arg_attrs"), declared.and_then(|callee| callee.arg_attrs[0])],
            res_attrs: None,
            cconv: op.cconv,
        };
        let convention = Convention::new(&mut self.shapes, &prototype)?;
        if is_variadic || (op.callee.is_none() && self.neighbours.has_foreign_code) {
            convention.ensure_as_in_c()?;
        }
        let slot = match convention.result {
            Some(_) => None,
            None => Some(self.shapes.size_of(result).map(|size| self.scratch(size))?),
        };
        let arguments = self.send_arguments(&convention, op.arguments(), slot)?;
        let ty = convention.function_type(is_variadic);
        let returned = match op.callee {
            Some(name) => llvm::call_direct(self, name, ty, &arguments).result,
            None => {
                let callee = self.scalar(op.callee_operands[0]).value();
                llvm::call_indirect(self, callee, ty, &arguments).result
            }
        };
        if let Some(slot) = slot {
            return self.load(result, slot);
        }
        let at = |this: &mut Self, place, ty| match (place, returned) {
            (Place::Register(_), Some(only)) if convention.results.len() == 1 => only,
            (Place::Register(position), Some(all)) => llvm::extractvalue(this, all, &[position as i64]),
            _ => {
                let double = this.value_from_support("terrace.x87_pop", &[], Type::F64);
                if ty == Type::F64 { double } else { llvm::fptrunc(this, double, ty) }
            }
        };
        Ok(self.receive(convention.result.as_deref().unwrap_or_default(), at))
    }

    /// `llvm.return`. In the region of a global, it sets that global.
    pub(super) fn leave(&mut self, value: Option<Scalar>) -> Result {
        let convention = std::rc::Rc::clone(&self.convention);
        let (mut returned, mut on_x87) = (Values::new(), Values::new());
        match (value, self.result_address) {
            (Some(value), Some(address)) if convention.result.is_none() => {
                self.store(value.ty, &value.parts, address)?;
            }
            (Some(value), _) => {
                for (place, value) in self.send(convention.result.as_deref().unwrap_or_default(), &value.parts)? {
                    if place == Place::X87 { on_x87.push(value) } else { returned.push(value) }
                }
            }
            (None, _) => {}
        }
        if returned.len() < convention.results.len() {
            returned.extend(self.result_address);
        }
        if let Some(top) = self.side_stack {
            self.call_support("terrace.stack_restore", &[top], llvm::void());
        }
        for &float in on_x87.iter().rev() {
            let double = if self.ty(float) == Type::F64 { float } else { llvm::fpext(self, float, Type::F64) };
            self.call_support("terrace.x87_push", &[double], llvm::void());
        }
        let mut all = returned.first().copied();
        if returned.len() > 1 {
            let empty = llvm::mlir_poison(self, convention.result_type());
            all = Some((0..).zip(returned).fold(empty, |all, (at, part)| llvm::insertvalue(self, all, part, &[at])));
        }
        llvm::return_(self, all);
        Ok(())
    }
}
