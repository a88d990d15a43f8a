//! Building control flow in the llvm dialect: calls of C functions, checks, branches, loops and the entry block.

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_ir::{Attr, Block, Diagnostic, Name, Placement, Point, Result, Type, Types, Value, Values, function};

use super::Cx;
use crate::c_names::{find_c_symbol, request_c_function};
use crate::stack::frame_of;

/// Calls the C function `name`, which is declared when the pass ends. `result` may be `llvm::void()`.
pub fn call_extern(cx: &mut Cx<'_>, name: &str, arguments: &[Value], result: Type) -> Result<Option<Value>> {
    let name = declare_extern(cx, name, llvm::func_type(result, &cx.types(arguments), false))?;
    let returned = (result != llvm::void()).then_some(result);
    let call = llvm::Call::create(cx, Some(name), arguments, None, &[], &[], returned);
    Ok(cx.results(call).first().copied())
}

/// The symbol of the C function `name`, which is declared when the pass ends.
pub fn declare_extern(cx: &mut Cx<'_>, name: &str, ty: Type) -> Result<Name> {
    let (name, declared) = find_c_symbol(cx, name);
    // One that is not yet converted counts as what it will be.
    let declared = declared.map(|symbol| {
        let converted = || cx.converter.function_type(function::signature(symbol.ir, symbol.op)?, false);
        let own = symbol.attr("function_type").and_then(Attr::as_type).filter(|&ty| llvm::as_func(ty).is_some());
        (symbol.ir.loc(symbol.op), own.or_else(converted))
    });
    match declared {
        None => request_c_function(cx, name, ty, Placement::Front),
        Some((_, found)) if found == Some(ty) => {}
        Some((loc, _)) => {
            let error =
                Diagnostic::error(loc, format!("redefinition of '{name}', which must be a function of type '{ty}'"));
            return Err(error.with_note(cx.loc, "it is needed to lower this op"));
        }
    }
    Ok(name)
}

/// Splits the block at the builder, which goes to the end of the first part. Returns the second.
fn split(cx: &mut Cx<'_>) -> Block {
    let (head, point) = (cx.block(), cx.point);
    let rest = cx.split_block(point);
    cx.point = Point::End(head);
    rest
}

/// Unless `condition` holds, the program runs what `fail` builds, which must end it. The builder goes on after the check.
pub fn fail_unless(cx: &mut Cx<'_>, condition: Value, fail: impl FnOnce(&mut Cx<'_>) -> Result) -> Result {
    let rest = split(cx);
    let region = cx.block_region(rest).expect("the block was split in a region");
    let failure = cx.append_block(region, &[]);
    llvm::cond_br(cx, condition, rest, &[], failure, &[]);
    cx.point = Point::End(failure);
    fail(cx)?;
    llvm::unreachable(cx);
    cx.point = cx.start_of(rest);
    Ok(())
}

/// Has the program print `message` and abort unless `condition` holds.
pub fn abort_unless(cx: &mut Cx<'_>, condition: Value, message: &[u8]) -> Result {
    fail_unless(cx, condition, |cx| abort(cx, message))
}

fn abort(cx: &mut Cx<'_>, message: &[u8]) -> Result {
    let bytes = [message, &[0]].concat();
    let (length, array) = (bytes.len() as i64, llvm::array_type(bytes.len() as u64, Type::I8));
    let name = cx.request_new_symbol("assert_msg", Placement::Front, |b, name| {
        let global = llvm::global(
            b,
            name,
            array,
            Linkage::Private,
            Some(Attr::dense_from_bytes(Type::tensor(&[length], Type::I8), &bytes)),
        );
        b.set(global, llvm::Global::CONSTANT, ());
    });
    let global = llvm::mlir_addressof(cx, name, llvm::ptr());
    let text = llvm::gep(cx, array, global, &[0.into()]);
    call_extern(cx, "puts", &[text], llvm::void())?;
    // Upstream does not flush, and so loses the message in a pipe.
    if !cx.scope.options.follows_upstream {
        let all_streams = llvm::mlir_zero(cx, llvm::ptr());
        call_extern(cx, "fflush", &[all_streams], Type::I32)?;
    }
    call_extern(cx, "abort", &[], llvm::void()).map(drop)
}

/// Runs what `arm` builds for `true` if `condition` holds, and otherwise what it builds for `false`. Returns the
/// value of the one that ran; the builder goes on after both.
pub fn choose(
    cx: &mut Cx<'_>,
    condition: Value,
    mut arm: impl FnMut(&mut Cx<'_>, bool) -> Result<Value>,
) -> Result<Value> {
    let rest = split(cx);
    let blocks = [cx.block_before(rest, &[]), cx.block_before(rest, &[])];
    llvm::cond_br(cx, condition, blocks[0], &[], blocks[1], &[]);
    for (block, holds) in blocks.into_iter().zip([true, false]) {
        cx.point = Point::End(block);
        let value = arm(cx, holds)?;
        llvm::br(cx, rest, &[value]);
        if holds {
            let (ty, loc) = (cx.ty(value), cx.loc);
            cx.add_arg(rest, ty, loc);
        }
    }
    cx.point = cx.start_of(rest);
    Ok(cx.args(rest)[0])
}

/// A loop that runs `body` with each index below `count`, and with the values that it returned
/// last time, or `initial`. Returns the final ones; the builder goes on after the loop.
pub fn repeat(
    cx: &mut Cx<'_>,
    count: Value,
    initial: &[Value],
    body: impl FnOnce(&mut Cx<'_>, Value, &[Value]) -> Result<Values>,
) -> Result<Values> {
    let (rest, ty) = (split(cx), cx.ty(count));
    let types: Types = [ty].into_iter().chain(cx.types(initial)).collect();
    let (header, inside) = (cx.block_before(rest, &types), cx.block_before(rest, &[]));
    let zero = llvm::int(cx, ty, 0);
    llvm::br(cx, header, &[&[zero], initial].concat());
    let (index, carried) = (cx.args(header)[0], Values::from_slice(&cx.args(header)[1..]));
    cx.point = Point::End(header);
    let more = llvm::icmp(cx, IntPredicate::Slt, index, count);
    llvm::cond_br(cx, more, inside, &[], rest, &[]);
    cx.point = Point::End(inside);
    let updated = body(cx, index, &carried)?;
    let one = llvm::int(cx, ty, 1);
    let next = llvm::add(cx, index, one);
    llvm::br(cx, header, &[&[next], &updated[..]].concat());
    cx.point = cx.start_of(rest);
    Ok(carried)
}

/// Runs `build` in the entry block of the function, or of the nearest region with a stack of its own, so that a stack
/// slot is made once however often the op runs. If the builder is in that block, it stays where it is.
pub fn in_entry_block<T>(cx: &mut Cx<'_>, build: impl FnOnce(&mut Cx<'_>) -> T) -> T {
    let here = cx.block();
    match frame_of(cx, here).map(|(_, entry)| entry).filter(|&entry| entry != here) {
        Some(entry) => cx.at(cx.start_of(entry), build),
        None => build(cx),
    }
}
