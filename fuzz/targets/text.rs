//! MLIR and FIR in each edition: reading never panics, and what is printed reads back to the same text.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use terrace_fuzz::{assert_reads_back, mutate, read};
use terrace_ir::{PrintOptions, with_deep_stack};
use terrace_legacy::Edition;

fn check(text: &[u8]) {
    for edition in [None, Some(Edition::Fourteen), Some(Edition::Ten)] {
        let Ok((context, ir)) = read(text, edition) else { continue };
        assert_reads_back(&context, &ir, edition, PrintOptions::default());
        if edition.is_none() {
            let options = PrintOptions { generic: true, debug_info: true, ..PrintOptions::default() };
            assert_reads_back(&context, &ir, edition, options);
        }
    }
}

fuzz_target!(|text: &[u8]| with_deep_stack(|| check(text)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed, 40) });
