//! FileCheck's directives, patterns and numeric expressions, matched against the file that holds them.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use terrace_check::filecheck::{Checks, Dump, Options, Text};
use terrace_fuzz::mutate;
use terrace_ir::with_deep_stack;

fn check(text: &[u8]) {
    // The length picks the flags, so that any check file is a seed.
    let has = |bit: u32| text.len() >> bit & 3 == 3;
    let options = Options {
        enable_var_scope: has(0),
        ignore_case: has(1),
        match_full_lines: has(2),
        strict_whitespace: has(3),
        allow_dag_overlap: has(4),
        dump: Dump::Always,
        ..Options::default()
    };
    let named = |name: &str| Text { name: name.to_owned(), bytes: text.to_vec() };
    _ = Checks::parse(named("checks"), options).map(|checks| checks.check(named("input")));
}

fuzz_target!(|text: &[u8]| with_deep_stack(|| check(text)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed, 70) });
