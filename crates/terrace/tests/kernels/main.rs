//! Random linalg programs leave the same memory at `-O3`, and on threads, as at `-O0`.
//!
//! Integers must be equal. Floats start between -1 and 1, and a sum of `n` terms may differ by `(n + 2)² ε`: twice the
//! bound on the error of summing in any one order. `TERRACE_KERNEL_SEEDS=1000..2000` tries other cases.

mod case;
mod operand;
mod program;
mod writer;

use std::ops::Range;
use std::process::Command;

use case::Case;
use program::program;

/// Cases in one program, so that the tools start less often.
const BATCH: usize = 8;

/// All the memory of `cases`, after they have run.
fn run(cases: &[Case], flags: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::with_suffix(".mlir").unwrap();
    std::fs::write(&file, program(cases)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_terrace"));
    let output = command.arg("run").arg(file.path()).args(flags.split(' ')).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "'terrace run {flags}' failed on {:?}:\n{errors}", file.keep().unwrap().1);
    output.stdout
}

/// Each batch of `seeds` is run with the next of `variants`.
fn check(seeds: Range<u64>, variants: &[&str]) {
    let chosen = std::env::var("TERRACE_KERNEL_SEEDS").ok().map(|text| {
        let (start, end) = text.split_once("..").expect("expected seeds such as 0..100");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let cases: Vec<Case> = chosen.unwrap_or(seeds).map(Case::new).collect();
    for (batch, flags) in cases.chunks(BATCH).zip(variants.iter().cycle()) {
        let (expected, found) = (run(batch, "-O0"), run(batch, flags));
        assert_eq!(expected.len(), batch.iter().map(Case::bytes).sum());
        assert_eq!(expected.len(), found.len());
        let mut start = 0;
        for case in batch {
            let bytes = start..start + case.bytes();
            start = bytes.end;
            if let Some(difference) = case.difference(&expected[bytes.clone()], &found[bytes], flags.contains("-O3")) {
                panic!("with {flags}, {difference} in:\n{}", program(std::slice::from_ref(case)));
            }
        }
    }
}

#[cfg(feature = "jit")]
#[test]
fn tiles_for_each_machine_keep_results() {
    let tuned = ["avx2", "sse2", "neon", "avx2", "avx512"].map(|name| format!("-O3 --backend=jit --tune={name}"));
    check(0..120, &tuned.each_ref().map(String::as_str));
}

#[cfg(feature = "jit")]
#[test]
fn threads_keep_results() {
    check(200..264, &["-O3 --backend=jit --threads=3", "-O0 --threads=2", "-O3 --backend=jit --threads=4"]);
}

#[test]
#[ignore = "needs clang; .ci/run includes it"]
fn llvm_keeps_results() {
    check(300..332, &["-O3 --backend=llvm", "-O3 --backend=llvm --threads=2"]);
}
