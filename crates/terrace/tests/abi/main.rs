//! A program and a library call each other with random signatures, and each side prints what it receives.
//!
//! The library is either C or MLIR, and clang compiles it. `TERRACE_ABI_SEEDS=1000..2000` tries other signatures.

#![cfg(all(feature = "jit", target_arch = "x86_64", target_os = "linux"))]

mod c;
mod mlir;
mod signature;

use std::ops::Range;
use std::path::Path;
use std::process::Command;

use signature::Signature;

/// Signatures in one program, so that the tools start less often.
const BATCH: usize = 60;

fn terrace(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_terrace"));
    let output = command.current_dir(folder).args(arguments.split(' ')).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "'terrace {arguments}' ended with {}:\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn check(seeds: Range<u64>, is_c: bool, variants: &[&str]) {
    if terrace_exec::Clang::find().is_err() && std::env::var_os("TERRACE_REQUIRE_TOOLS").is_none() {
        eprintln!("skipped: this test needs clang");
        return;
    }
    let chosen = std::env::var("TERRACE_ABI_SEEDS").ok().map(|text| {
        let (start, end) = text.split_once("..").expect("expected seeds such as 0..100");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let signatures: Vec<_> = chosen.unwrap_or(seeds).map(|seed| Signature::new(seed, is_c)).collect();
    for batch in signatures.chunks(BATCH) {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
        write("program.mlir", mlir::program(batch));
        if is_c {
            write("library.c", c::library(batch));
            write("empty.mlir", "func.func private @unused()\n".into());
            terrace(folder.path(), "build -O2 --emit=shared empty.mlir library.c -o library.so");
        } else {
            write("library.mlir", mlir::library(batch));
            terrace(folder.path(), "build -O1 --emit=shared library.mlir -o library.so");
        }
        for flags in variants {
            let output = terrace(folder.path(), &format!("run {flags} program.mlir ./library.so"));
            let mut lines = output.lines().map(|line| line.parse::<i64>().unwrap());
            for signature in batch {
                for direction in ["into the library", "back into the program"] {
                    let expected = signature.printed();
                    let found: Vec<_> = lines.by_ref().take(expected.len()).collect();
                    assert_eq!(found, expected, "with {flags}, {direction}: {}", mlir::declaration(signature, "f"));
                }
            }
        }
    }
}

#[test]
fn calls_to_and_from_c() {
    check(0..60, true, &["--backend=jit -O0", "--backend=jit -O1", "--backend=llvm -O0"]);
}

#[test]
fn calls_to_and_from_llvm() {
    check(1000..1060, false, &["--backend=jit -O0", "--backend=jit -O1"]);
}
