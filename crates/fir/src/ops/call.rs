//! Calls.

use terrace_dialects::arith::FastMath;
use terrace_dialects::llvm::AccessGroups;
use terrace_ir::class::{AnyType, DictionaryArray, I32Attr, StringAttr, SymbolRef};
use terrace_ir::function::{ARG_ATTRS, RES_ATTRS, attr_list, attrs_at};
use terrace_ir::{Attr, Draft, Parser, Printer, Result, Type, Value, Verifier, bail, emit, ensure, ops};

use super::DIALECT;
use crate::attrs::{InlineFlags, ProcedureFlags};
use crate::types::{self, AbstractResult, Address, AnyShape, Class, Integer};

ops! {
    /// Calls the procedure `callee`, or else the function that is the first operand.
    ///
    ///     %r = fir.call @_QPnorm(%p) fastmath<contract> : (!fir.ref<f32>) -> f32
    #[op("fir.call", parse = parse_call, print = print_call, verify = verify_call)]
    struct Call {
        #[build]
        callee: Option<Prop<SymbolRef>>,
        callee_operands: Vec<Operand<AnyType>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        procedure_attrs: Option<Prop<ProcedureFlags>>,
        inline_attr: Option<Prop<InlineFlags>>,
        #[name("accessGroups")]
        access_groups: Option<Prop<AccessGroups>>,
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        results: Vec<Def<AnyType>>,
    }

    /// Calls the procedure that the dynamic type of `object` binds to `method`.
    ///
    ///     %r = fir.dispatch "area"(%o : !fir.class<!fir.type<shape>>) (%o : !fir.class<!fir.type<shape>>) -> f32
    ///         {pass_arg_pos = 0 : i32}
    #[op("fir.dispatch", verify = verify_dispatch)]
    #[format(
        "$method `(` $object `:` type($object) `)` (`(` $arguments^ `:` type($arguments) `)`)? (`->` type($results)^)?",
        "(`proc_attrs` $procedure_attrs^)? attr-dict"
    )]
    struct Dispatch {
        method: Prop<StringAttr>,
        object: Operand<Class>,
        arguments: Vec<Operand<AnyType>>,
        pass_arg_pos: Option<Prop<I32Attr>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        procedure_attrs: Option<Prop<ProcedureFlags>>,
        results: Vec<Def<AnyType>>,
    }

    /// Says where the caller wants a function's result, if that is an array, a descriptor or a derived type.
    ///
    ///     fir.save_result %r to %p(%shape) : !fir.array<?xf32>, !fir.ref<!fir.array<?xf32>>, !fir.shape<1>
    #[op("fir.save_result", verify = verify_save_result)]
    #[format("$value `to` $memref (`(` $shape^ `)`)? (`typeparams` $typeparams^)? attr-dict `:` type(operands)")]
    struct SaveResult {
        value: Operand<AbstractResult>,
        #[write]
        memref: Operand<Address>,
        shape: Option<Operand<AnyShape>>,
        typeparams: Vec<Operand<Integer>>,
    }
}

impl Call {
    /// The operands, less the function of an indirect call.
    pub fn arguments(&self) -> &[Value] {
        self.callee_operands.get(usize::from(self.callee.is_none())..).unwrap_or_default()
    }
}

fn parse_call(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let is_indirect = p.at_operand();
    if is_indirect {
        draft.add_operand(Call::CALLEE_OPERANDS, p.operand()?);
    } else {
        draft.set_prop(Call::CALLEE, p.attr()?);
    }
    draft.add_operands(Call::CALLEE_OPERANDS, p.between("(", ")", Parser::operands)?);
    if p.eat("proc_attrs") {
        draft.set_prop(Call::PROCEDURE_ATTRS, p.stripped_attr(ProcedureFlags::DEF)?);
    }
    if p.eat("fastmath") {
        draft.set_prop(Call::FASTMATH, p.stripped_attr(FastMath::DEF)?);
    }
    p.attr_dict(draft)?;
    p.expect(":")?;
    let typed = |p: &mut Parser<'_>| Ok((p.ty()?, p.optional_dictionary()?));
    let inputs = p.list("(", ")", typed)?;
    p.expect("->")?;
    let results = if p.at("(") { p.list("(", ")", typed)? } else { vec![(p.ty()?, Default::default())] };
    let [inputs, results] = [(ARG_ATTRS, inputs), (RES_ATTRS, results)].map(|(name, items)| {
        attr_list(items.iter().map(|item| item.1)).into_iter().for_each(|list| draft.set_attr(name, list));
        items.iter().map(|item| item.0).collect::<terrace_ir::Types>()
    });
    if is_indirect {
        draft.add_type(Call::CALLEE_OPERANDS, Type::function(&inputs, &results));
    }
    draft.add_types(Call::CALLEE_OPERANDS, &inputs);
    draft.add_types(Call::RESULTS, &results);
    Ok(())
}

fn print_call(op: Call, p: &mut Printer<'_>) {
    match op.callee {
        Some(callee) => emit!(p, " ", callee),
        None => emit!(p, " ", op.callee_operands[0]),
    }
    emit!(p, "(", op.arguments(), ")");
    op.procedure_attrs.into_iter().for_each(|flags| emit!(p, " proc_attrs<", flags, ">"));
    if op.fastmath != FastMath::NONE {
        emit!(p, " fastmath<", op.fastmath, ">");
    }
    let (arg_attrs, res_attrs) = (Call::ARG_ATTRS.into(), Call::RES_ATTRS.into());
    p.attr_dict(
        op.id,
        &[Call::CALLEE.into(), Call::PROCEDURE_ATTRS.into(), Call::FASTMATH.into(), arg_attrs, res_attrs],
    );
    let list = |p: &mut Printer<'_>, values: &[Value], attrs: Option<Attr>| {
        p.put("(");
        p.separated(values.iter().enumerate(), |p, (index, &value)| {
            p.put(p.ir.ty(value));
            p.optional_dictionary(attrs_at(attrs, index));
        });
        p.put(")");
    };
    p.put(" : ");
    list(p, op.arguments(), p.ir.prop(op.id, arg_attrs));
    match p.ir.prop(op.id, res_attrs).filter(|&list| !attrs_at(Some(list), 0).is_empty() || op.results.len() > 1) {
        None => p.arrow_types(p.ir.result_types(op.id)),
        attrs => {
            p.put(" -> ");
            list(p, &op.results, attrs);
        }
    }
}

fn verify_call(op: Call, _: &Verifier<'_>) -> Result {
    ensure!(op.callee.is_some() || !op.callee_operands.is_empty(), "needs a 'callee', or a function to call");
    Ok(())
}

fn verify_dispatch(op: Dispatch, v: &Verifier<'_>) -> Result {
    let Some(position) = op.pass_arg_pos else { return Ok(()) };
    let Some(&passed) = op.arguments.get(position as usize) else { bail!("has no argument at its 'pass_arg_pos'") };
    let ty = v.ty(passed);
    ensure!(types::is_polymorphic(types::pointee(ty).unwrap_or(ty)), "must pass a polymorphic object, not '{ty}'");
    Ok(())
}

fn verify_save_result(op: SaveResult, v: &Verifier<'_>) -> Result {
    let (ty, lengths) = (v.ty(op.value), op.typeparams.len());
    ensure!(types::pointee(v.ty(op.memref)) == Some(ty), "cannot save '{ty}' to '{}'", v.ty(op.memref));
    if types::is_box(ty) {
        ensure!(types::rank(ty).is_some(), "cannot save a descriptor of unknown rank");
        ensure!(op.shape.is_none() && lengths == 0, "takes no shape or lengths for a descriptor");
        return Ok(());
    }
    let rank = op.shape.map_or(Some(0), |shape| types::bounds_rank(v.ty(shape)));
    ensure!(rank == types::rank(ty), "needs a shape for an array, of the same rank, and for nothing else");
    let element = types::scalar(ty);
    let fits = if element.is(&types::CHARACTER) { lengths <= 1 } else { lengths == types::len_param_count(element) };
    ensure!(fits, "has {lengths} length parameters, which '{element}' does not take");
    Ok(())
}
