//! The code that talks to OpenCL. It is written in MLIR, so that it serves both back ends and built programs.

use std::fmt::Write;

use terrace_ir::{Body, Context, Result, Source};
use terrace_rewrite::{Instruments, Stage, run_stages};

const TEXT: &str = include_str!("opencl.mlir");

/// Has the function that `declaration` declares call its namesake in the loader.
fn forwarder(declaration: &str) -> Option<String> {
    let (name, rest) = declaration.strip_prefix("func.func private @cl")?.split_once('(')?;
    let (types, result) = rest.split_once(") -> ")?;
    let listed = |item: fn(usize, &str) -> String| {
        types.split(", ").enumerate().map(|(index, ty)| item(index, ty)).collect::<Vec<_>>().join(", ")
    };
    let (params, arguments) = (listed(|index, ty| format!("%a{index}: {ty}")), listed(|index, _| format!("%a{index}")));
    Some(format!(
        "func.func private @cl{name}({params}) -> {result} {{ \
         %name = llvm.mlir.addressof @\"cl{name}\" : !p  %function = call @find(%name) : (!p) -> !p \
         %result = llvm.call %function({arguments}) : !p, ({types}) -> {result}  return %result : {result} }}"
    ))
}

/// Makes a global of each `@"text"`.
fn with_strings(text: &str) -> String {
    let (mut out, mut globals, mut parts) = (String::new(), String::new(), text.split("@\""));
    out.extend(parts.next());
    for (number, (string, rest)) in parts.filter_map(|part| part.split_once('"')).enumerate() {
        _ = write!(out, "@text{number}{rest}");
        _ = writeln!(globals, "llvm.mlir.global private constant @text{number}(\"{string}\\00\")");
    }
    out + &globals
}

/// A module in the llvm dialect that defines what `sycl.launch` calls.
pub fn library(context: &Context) -> Result<Body> {
    let lines = TEXT.lines().filter(|line| !line.starts_with("//"));
    let text: String = lines.map(|line| forwarder(line).unwrap_or_else(|| line.to_owned()) + "\n").collect();
    let internal =
        text.lines().map(|line| match line.split_once(" {").filter(|_| line.starts_with("func.func private")) {
            Some((head, body)) => format!("{head} attributes {{llvm.linkage = #llvm.linkage<internal>}} {{{body}\n"),
            None => format!("{line}\n"),
        });
    let mut ir =
        terrace_ir::parse(context, &Source::new("<OpenCL library>", with_strings(&internal.collect::<String>())))?;
    terrace_ir::verify(context, &ir)?;
    run_stages(context, &mut ir, &Default::default(), Stage::Source..=Stage::Finish, &Instruments::default())?;
    Ok(ir)
}
