//! `DO CONCURRENT`, and the recipes for its local and reduced variables.

use terrace_dialects::llvm::LoopAnnotation;
use terrace_ir::class::{AnyType, ArrayAttr, DenseBoolArray, SymbolName, TypeAttr};
use terrace_ir::{
    Argument, Attr, Draft, Field, Parser, Printer, Region, RegionStyle, Result, Type, Value, Verifier, emit, ensure,
    ops,
};

use super::DIALECT;
use crate::attrs::{Locality, LocalityAttr, SymbolArray};

ops! {
    /// Holds the index variables of a `DO CONCURRENT`, and then its loop.
    ///
    ///     fir.do_concurrent {
    ///       %index = fir.alloca i32
    ///       fir.do_concurrent.loop (%i) = (%first) to (%last) step (%step) {
    ///       }
    ///     }
    #[op("fir.do_concurrent", traits(SingleBlock, AllocationScope), verify = verify_wrapper)]
    #[format("$body attr-dict")]
    struct DoConcurrent {
        #[blocks(1)]
        body: Region,
    }

    /// A nest of loops whose iterations may run in any order. Its region takes the indices, then a private copy of
    /// each local variable, then each reduced variable.
    ///
    ///     fir.do_concurrent {
    ///       fir.do_concurrent.loop (%i) = (%first) to (%last) step (%step) local(@recipe %x -> %own : !fir.ref<f32>) {
    ///       }
    ///     }
    #[op("fir.do_concurrent.loop", traits(Terminator, NoTerminator, SingleBlock), parent(DoConcurrent))]
    #[op(parse = parse_loop, print = print_loop, verify = verify_loop)]
    struct ConcurrentLoop {
        firsts: Vec<Operand<{ Type::INDEX }>>,
        lasts: Vec<Operand<{ Type::INDEX }>>,
        steps: Vec<Operand<{ Type::INDEX }>>,
        #[name("loopAnnotation")]
        annotation: Option<Prop<LoopAnnotation>>,
        locals: Vec<Operand<AnyType>>,
        local_syms: Option<Prop<SymbolArray>>,
        reduced: Vec<Operand<AnyType>>,
        reduce_byref: Option<Prop<DenseBoolArray>>,
        reduce_syms: Option<Prop<SymbolArray>>,
        reduce_attrs: Option<Prop<ArrayAttr>>,
        #[blocks(1)]
        body: Region,
    }

    /// How to make the private copy of a `LOCAL` or `LOCAL_INIT` variable, and how to dispose of it. `init` and `copy`
    /// take the original and the copy.
    ///
    ///     fir.local {type = local_init} @recipe : f32 copy {
    ///     ^bb0(%original: !fir.ref<f32>, %own: !fir.ref<f32>):
    ///       %x = fir.load %original : !fir.ref<f32>
    ///       fir.store %x to %own : !fir.ref<f32>
    ///       fir.yield(%own : !fir.ref<f32>)
    ///     }
    #[op("fir.local", traits(IsolatedFromAbove, Symbol), verify_regions = verify_local)]
    #[format("$locality $sym_name `:` $ty (`init` $init^)? (`copy` $copy^)? (`dealloc` $dealloc^)? attr-dict")]
    struct Local {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        #[name("locality_specifier_type")]
        locality: Prop<LocalityAttr>,
        init: Region,
        copy: Region,
        dealloc: Region,
    }

    /// How to start and to combine the partial results of a reduction that runs in parallel.
    ///
    ///     fir.declare_reduction @sum : i32 init {
    ///     ^bb0(%mold: i32):
    ///       %zero = arith.constant 0 : i32
    ///       fir.yield(%zero : i32)
    ///     } combiner {
    ///     ^bb0(%a: i32, %b: i32):
    ///       %sum = arith.addi %a, %b : i32
    ///       fir.yield(%sum : i32)
    ///     }
    #[op("fir.declare_reduction", traits(IsolatedFromAbove, Symbol), verify_regions = verify_reduction)]
    #[format(
        "$sym_name `:` $ty attr-dict-with-keyword (`alloc` $alloc^)? `init` $init `combiner` $combiner",
        "(`atomic` $atomic^)? (`cleanup` $cleanup^)? (`data_ptr_ptr` $data_ptr_ptr^)?"
    )]
    struct DeclareReduction {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        byref_element_type: Option<Prop<TypeAttr>>,
        #[blocks(..=1)]
        alloc: Region,
        init: Region,
        combiner: Region,
        atomic: Region,
        cleanup: Region,
        data_ptr_ptr: Region,
    }

    /// Ends a region of a recipe.
    ///
    ///     fir.local {type = local} @recipe : f32 dealloc {
    ///     ^bb0(%own: !fir.ref<f32>):
    ///       fir.yield
    ///     }
    #[op("fir.yield", traits(Pure, Terminator, ReturnLike), parent(Local, DeclareReduction))]
    #[format("(`(` $values^ `:` type($values) `)`)? attr-dict")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

fn verify_wrapper(op: DoConcurrent, v: &Verifier<'_>) -> Result {
    let last = v.entry(op.body).and_then(|block| v.last_op(block));
    ensure!(last.is_some_and(|last| v.is::<ConcurrentLoop>(last)), "must end with a 'fir.do_concurrent.loop'");
    Ok(())
}

/// `(prefix %outer -> %inner, ... : types)`.
fn parse_clause<T>(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    field: Field,
    arguments: &mut Vec<Argument>,
    prefix: impl Fn(&mut Parser<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    p.between("(", ")", |p| {
        let items = p.separated(|p| {
            let prefix = prefix(p)?;
            draft.add_operand(field, p.operand()?);
            Ok((p.expect("->").and_then(|()| p.argument_name())?, prefix))
        })?;
        let types = p.expect(":").and_then(|()| p.types())?;
        ensure!(types.len() == items.len(), "has {} variables in a clause, but {} types", items.len(), types.len());
        draft.add_types(field, &types);
        arguments.extend(items.iter().zip(types).map(|(item, ty)| Argument::new(item.0, ty)));
        Ok(items.into_iter().map(|item| item.1).collect())
    })
}

fn parse_loop(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let mut arguments = p.list("(", ")", |p| Ok(Argument::new(p.argument_name()?, Type::INDEX)))?;
    for (word, field) in [("=", ConcurrentLoop::FIRSTS), ("to", ConcurrentLoop::LASTS), ("step", ConcurrentLoop::STEPS)]
    {
        p.expect(word)?;
        let values = p.list("(", ")", Parser::operand)?;
        ensure!(values.len() == arguments.len(), "has {} values for {} indices", values.len(), arguments.len());
        draft.add_operands(field, values);
    }
    if p.eat("local") {
        let symbols = parse_clause(p, draft, ConcurrentLoop::LOCALS, &mut arguments, |p| p.attr())?;
        draft.set(ConcurrentLoop::LOCAL_SYMS, &symbols);
    }
    if p.eat("reduce") {
        let prefix = |p: &mut Parser<'_>| Ok((-i64::from(p.eat("byref")), (p.attr()?, p.attr()?)));
        let clause = parse_clause(p, draft, ConcurrentLoop::REDUCED, &mut arguments, prefix)?;
        let (by_reference, (symbols, operators)): (Vec<_>, (Vec<_>, Vec<_>)) = clause.into_iter().unzip();
        draft.set(ConcurrentLoop::REDUCE_BYREF, &by_reference);
        draft.set(ConcurrentLoop::REDUCE_SYMS, &symbols);
        draft.set(ConcurrentLoop::REDUCE_ATTRS, &operators);
    }
    draft.add_region(ConcurrentLoop::BODY, p.region(&arguments)?);
    p.attr_dict(draft)
}

fn print_clause(
    p: &mut Printer<'_>,
    word: &str,
    [outer, inner]: [&[Value]; 2],
    prefix: impl Fn(&mut Printer<'_>, usize),
) {
    if !outer.is_empty() {
        emit!(p, " ", word, "(");
        p.separated(0..outer.len(), |p, index| {
            prefix(p, index);
            emit!(p, " ", outer[index], " -> ", inner[index]);
        });
        emit!(p, " : ", p.ir.types(outer), ")");
    }
}

fn print_loop(op: ConcurrentLoop, p: &mut Printer<'_>) {
    let (indices, rest) = p.ir.entry_args(op.body).split_at(op.firsts.len());
    let (locals, reduced) = rest.split_at(op.locals.len());
    let nth = |list: Option<&[Attr]>, index: usize| list.unwrap_or_default()[index];
    emit!(p, " (", indices, ") = (", op.firsts, ") to (", op.lasts, ") step (", op.steps, ")");
    print_clause(p, "local", [&op.locals, locals], |p, index| p.put(nth(op.local_syms, index)));
    print_clause(p, "reduce", [&op.reduced, reduced], |p, index| {
        let by_reference = op.reduce_byref.and_then(|flags| flags.get(index)).is_some_and(|&flag| flag != 0);
        emit!(
            p,
            if by_reference { "byref " } else { "" },
            nth(op.reduce_syms, index),
            " ",
            nth(op.reduce_attrs, index)
        );
    });
    p.put(" ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
    let shown = [
        ConcurrentLoop::LOCAL_SYMS.into(),
        ConcurrentLoop::REDUCE_BYREF.into(),
        ConcurrentLoop::REDUCE_SYMS.into(),
        ConcurrentLoop::REDUCE_ATTRS.into(),
    ];
    p.attr_dict(op.id, &shown);
}

fn verify_loop(op: ConcurrentLoop, v: &Verifier<'_>) -> Result {
    let (rank, count) = (op.firsts.len(), |list: Option<&[Attr]>| list.map_or(0, <[_]>::len));
    ensure!(rank > 0, "needs at least one index");
    ensure!(op.lasts.len() == rank && op.steps.len() == rank, "needs both bounds and a step for each index");
    ensure!(
        v.types(v.entry_args(op.body)) == v.types(&v.operands(op.id)[2 * rank..]),
        "its region must take an index for each loop, and then its local and reduced variables"
    );
    ensure!(count(op.local_syms) == op.locals.len(), "needs a recipe for each local variable");
    ensure!(
        [op.reduce_syms, op.reduce_attrs].map(count) == [op.reduced.len(); 2],
        "needs a recipe and an operator for each reduced variable"
    );
    Ok(())
}

/// Checks a region of a recipe, if it is there: it takes `count` values of type `ty`, and yields one or none.
fn check_recipe(name: &str, region: Region, ty: Option<Type>, count: usize, yields: bool, v: &Verifier<'_>) -> Result {
    if v.entry(region).is_none() {
        return Ok(());
    }
    let arguments = v.types(v.entry_args(region));
    ensure!(arguments.len() == count, "its '{name}' region must take {count} arguments, not {}", arguments.len());
    ensure!(arguments.iter().all(|&argument| Some(argument) == ty), "its regions must all take the same type");
    let exits = v.blocks(region).filter(|&block| v.block_successors(block).is_empty());
    for exit in exits.filter_map(|block| v.last_op(block)) {
        if !v.is::<Yield>(exit) {
            return Err(v.error_at(exit, "cannot end a region of a recipe; 'fir.yield' must"));
        }
        let wanted = &arguments[..usize::from(yields)];
        if v.operand_types(exit)[..] != *wanted {
            return Err(v.error_at(exit, format!("must give {wanted:?}")));
        }
    }
    Ok(())
}

fn verify_local(op: Local, v: &Verifier<'_>) -> Result {
    let ty = v.regions(op.id).iter().find_map(|&region| v.entry_args(region).first()).map(|&first| v.ty(first));
    check_recipe("init", op.init, ty, 2, true, v)?;
    let wants_copy = op.locality == Locality::LocalInit;
    ensure!(v.entry(op.copy).is_some() == wants_copy, "needs a 'copy' region for 'local_init', and for nothing else");
    check_recipe("copy", op.copy, ty, 2, true, v)?;
    check_recipe("dealloc", op.dealloc, ty, 1, false, v)
}

fn verify_reduction(op: DeclareReduction, v: &Verifier<'_>) -> Result {
    ensure!(v.entry(op.init).and(v.entry(op.combiner)).is_some(), "needs an 'init' and a 'combiner' region");
    check_recipe("init", op.init, Some(op.ty), 1 + usize::from(v.entry(op.alloc).is_some()), true, v)?;
    check_recipe("combiner", op.combiner, Some(op.ty), 2, true, v)?;
    check_recipe("cleanup", op.cleanup, Some(op.ty), 1, false, v)
}
