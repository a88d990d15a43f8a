//! Calls of all sorts.

use std::collections::hash_map::Entry;

use terrace_dialects::llvm::{self, FastMath};
use terrace_ir::{Dictionary, Field, Name, Op, Result, Type, Value};
use terrace_ll::{self as ll, Flags, Operands, Operation};

use super::body::FunctionExporter;
use super::instructions::{fast_math, holds_floats};
use super::{attributes, enums, name};

/// A call that is being put together.
pub struct CallSite {
    pub call: ll::Call,
    /// The callee, and then the arguments.
    pub operands: Operands,
}

impl CallSite {
    pub fn add_to_argument(&mut self, index: usize, attribute: ll::Attribute) {
        let params = &mut self.call.attributes.get_or_insert_default().params;
        params.resize(params.len().max(index + 1), Vec::new());
        params[index].push(attribute);
    }
}

impl FunctionExporter<'_> {
    /// The type of a function that takes `arguments` and gives the result of `op`.
    fn callee_type(&mut self, op: Op, arguments: &[Value]) -> Result<ll::Type> {
        let result = self.ir.result_types(op).first().copied().unwrap_or_else(llvm::void);
        self.ty(llvm::func_type(result, &self.ir.types(arguments), false))
    }

    /// A call of `callee`, or else of the first of `operands`.
    fn call_site(
        &mut self,
        op: Op,
        callee: Option<Name>,
        operands: &[Value],
        variadic: Option<Type>,
    ) -> Result<CallSite> {
        let (mut translated, mut ty) = (self.values(operands)?, variadic);
        let arguments = &operands[usize::from(callee.is_none())..];
        if let Some(callee) = callee {
            let (address, declared) = match self.callees.entry(callee) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(place) => {
                    let symbol = self.shared.symbols.get(callee)?;
                    *place.insert((self.function.add_constant(symbol.address.clone()), symbol.signature))
                }
            };
            translated.insert(0, address);
            ty = ty.or(declared.filter(|&declared| self.is_type_of_call(declared, op, arguments)));
        }
        let ty = match ty {
            Some(ty) => self.ty(ty)?,
            None => self.callee_type(op, arguments)?,
        };
        Ok(CallSite { call: ll::Call::new(ty), operands: translated })
    }

    /// Whether [`Self::callee_type`] would give `ty`, which costs less to check than to make.
    fn is_type_of_call(&self, ty: Type, op: Op, arguments: &[Value]) -> bool {
        llvm::as_func(ty).is_some_and(|ty| {
            !ty.variadic
                && ty.returned() == self.ir.result_types(op).first().copied()
                && ty.params.iter().copied().eq(arguments.iter().map(|&argument| self.ir.ty(argument)))
        })
    }

    pub fn add_bundles(&self, op: Op, field: Field, site: &mut CallSite) -> Result {
        site.call.bundles =
            llvm::bundles(self.ir, op, field).iter().map(|(tag, values)| (name(*tag), values.len() as u32)).collect();
        site.operands.extend(self.values(self.ir.field_values(op, field))?);
        Ok(())
    }

    /// Adds the attributes in `function`, and those of the arguments and result of `op`.
    pub fn add_attributes(&self, op: Op, function: Vec<ll::Attribute>, site: &mut CallSite) -> Result {
        let attributes = ll::Attributes { function, ..attributes::of_signature(self.ir, op, self.shared)? };
        site.call.attributes = (attributes != ll::Attributes::default()).then(|| Box::new(attributes));
        Ok(())
    }

    pub fn emit_call(&mut self, op: Op, site: CallSite, fastmath: FastMath) -> Result {
        let is_float = fastmath != FastMath::NONE && self.ir.result_types(op).iter().any(|&ty| holds_floats(ty));
        let flags = if is_float { fast_math(fastmath) } else { Flags::NONE };
        self.emit(op, Operation::Call(Box::new(site.call)), flags, site.operands)
    }
}

pub fn call(ex: &mut FunctionExporter<'_>, op: llvm::Call) -> Result {
    let mut site = ex.call_site(op.id, op.callee, &op.callee_operands, op.var_callee_type)?;
    site.call.convention = enums::calling_convention(op.cconv);
    site.call.tail = enums::tail_call(op.tail_call);
    let own = attributes::of_call(&op);
    if !own.is_empty() || op.arg_attrs.is_some() || op.res_attrs.is_some() {
        ex.add_attributes(op.id, own, &mut site)?;
    }
    if op.op_bundle_tags.is_some() {
        ex.add_bundles(op.id, llvm::Call::BUNDLE_OPERANDS, &mut site)?;
    }
    ex.emit_call(op.id, site, op.fastmath)
}

pub fn invoke(ex: &mut FunctionExporter<'_>, op: llvm::Invoke) -> Result {
    let mut site = ex.call_site(op.id, op.callee, &op.callee_operands, op.var_callee_type)?;
    site.call.convention = enums::calling_convention(op.cconv);
    ex.add_attributes(op.id, Vec::new(), &mut site)?;
    ex.add_bundles(op.id, llvm::Invoke::BUNDLE_OPERANDS, &mut site)?;
    site.operands.extend([ex.successor(op.id, 0), ex.successor(op.id, 1)]);
    ex.emit(op.id, Operation::Invoke(Box::new(site.call)), Flags::NONE, site.operands)
}

pub fn inline_asm(ex: &mut FunctionExporter<'_>, op: llvm::InlineAsm) -> Result {
    let asm = ll::InlineAsm {
        text: name(op.asm_string),
        constraints: name(op.constraints),
        side_effects: op.has_side_effects,
        align_stack: op.is_align_stack,
        intel_dialect: op.asm_dialect == Some(llvm::AsmDialect::Intel),
        unwinds: false,
    };
    let mut site =
        CallSite { call: ll::Call::new(ex.callee_type(op.id, &op.arguments)?), operands: ex.values(&op.arguments)? };
    site.operands.insert(0, ex.function.add_value(ll::Type::ptr(), ll::ValueKind::InlineAsm(Box::new(asm))));
    site.call.tail = enums::tail_call(op.tail_call_kind);
    for (index, &attrs) in op.operand_attrs.unwrap_or_default().iter().enumerate() {
        if let Some(ty) = Dictionary::from_attr(attrs).and_then(|attrs| attrs.get("elementtype")?.as_type()) {
            site.add_to_argument(index, ll::Attribute::Type("elementtype".into(), ex.ty(ty)?));
        }
    }
    ex.emit_call(op.id, site, FastMath::NONE)
}
