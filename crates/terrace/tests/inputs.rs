//! Inputs that are awkward to keep as files: large, deep, or saved in unusual ways.

use std::io::{Seek, Write};
use std::process::{Command, Output};

fn terrace(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    Command::new(env!("CARGO_BIN_EXE_terrace")).args(arguments).stdin(file).output().unwrap()
}

fn succeeds(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = terrace(arguments, input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn assert_refused(input: impl AsRef<[u8]>, cause: &str) {
    let output = terrace(&["opt"], input);
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.starts_with("<stdin>:") && message.contains(cause), "{message}");
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = "// naïve\nfunc.func @\"größe\"() {\n  return\n}\n";
    let expected = succeeds(&["opt"], clean);
    for saved in
        [clean.replace('\n', "\r\n"), format!("\u{FEFF}{clean}"), clean.replace(' ', "\t"), clean.trim_end().into()]
    {
        assert_eq!(succeeds(&["opt"], saved), expected);
    }
    assert_refused(
        [0xFEFF].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        "UTF-16",
    );
}

#[test]
fn deep_nesting_works_up_to_the_limit() {
    let ifs = |depth: usize| {
        format!("func.func @f(%c: i1) {{\n{}{}return\n}}", "scf.if %c {\n".repeat(depth), "}\n".repeat(depth))
    };
    assert_eq!(succeeds(&["lower"], ifs(1000)).matches("br i1").count(), 1000);
    assert_refused(ifs(100_000), "deeper than the limit");
    assert_refused(format!("#a = {}", "[".repeat(100_000)), "deeper than the limit");
}

#[test]
fn llvm_ir_nests_as_deep() {
    let arrays = |depth: usize| format!("declare void @f({}i32{})", "[1 x ".repeat(depth), "]".repeat(depth));
    assert_eq!(succeeds(&["llvm-opt", "-S"], arrays(4000)).matches("[1 x ").count(), 4000);
}

#[test]
fn many_results_give_text_of_linear_size() {
    let types = vec!["i32"; 5000].join(", ");
    let module = format!(
        "func.func private @g() -> ({types})\nfunc.func @f() {{ %r:5000 = call @g() : () -> ({types}) return }}"
    );
    assert!(succeeds(&["lower"], module).len() < 5000 * 100);
}

#[test]
#[ignore = "makes a million ops, which takes long in a debug build"]
fn doubling_calls_stop_at_the_limit() {
    let callers: String = (0..40).map(|i| format!("llvm.func @f{}() {{ llvm.call @f{i}() : () -> () loc(unknown)\nllvm.call @f{i}() : () -> () loc(unknown)\nllvm.return }}\n", i + 1)).collect();
    let module = format!("llvm.func @f0() {{ llvm.intr.trap\nllvm.return }}\n{callers}");
    let output = terrace(&["opt", "--inline=default-pipeline="], module);
    assert!(String::from_utf8_lossy(&output.stderr).contains("inlining takes this function past the limit"));
}

#[test]
#[ignore = "makes two million ops, which takes long in a debug build"]
fn unrolling_stops_at_the_limit() {
    let [narrow, scale, wide] =
        ["f4E2M1FN", "f8E8M0FNU", "f16"].map(|element| format!("vector<65536x65536x{element}>"));
    let module = format!(
        "func.func @f(%a: {narrow}, %s: {scale}) -> {wide} {{
           %r = arith.scaling_extf %a, %s : {narrow}, {scale} to {wide}
           return %r : {wide}
         }}"
    );
    assert_eq!(terrace(&["lower"], module).status.code(), Some(1));
}

#[test]
fn bytecode_with_half_a_header_is_refused() {
    assert_refused(b"ML\xEFR\x0D", "the bytecode ends inside its header");
}

#[test]
fn doubling_aliases_are_refused() {
    let chain: String = (0..40).map(|i| format!("#a{} = [#a{i}, #a{i}]\n", i + 1)).collect();
    assert_refused(format!("#a0 = 1\n{chain}"), "past the limit");
}
