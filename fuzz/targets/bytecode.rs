//! Bytecode: reading never panics, and a module that verifies reads back from what is written.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use terrace_fuzz::context;
use terrace_ir::{Body, Context, PrintOptions, Source, print_to_string, verify, with_deep_stack};

fn read(bytes: &[u8]) -> terrace_ir::Result<(Context, Body)> {
    let context = context();
    let ir = terrace_bytecode::read(&context, &Source::new("input", bytes))?;
    verify(&context, &ir).map(|()| (context, ir))
}

fn written(context: &Context, ir: &Body) -> Vec<u8> {
    let mut bytes = Vec::new();
    terrace_bytecode::write(context, ir, &mut bytes).expect("writing to memory succeeds");
    bytes
}

fn check(bytes: &[u8]) {
    let Ok((context, ir)) = read(bytes) else { return };
    let (other, copy) = read(&written(&context, &ir)).unwrap_or_else(|error| panic!("{}", error.message));
    let options = PrintOptions { generic: true, debug_info: true, ..PrintOptions::default() };
    let (before, after) = (print_to_string(&context, &ir, options), print_to_string(&other, &copy, options));
    // An affine expression is stored as text, and so is simplified a step.
    assert!(before == after || before.contains("affine_"), "reads back as other text:\n{before}\n{after}");
}

fuzz_target!(|bytes: &[u8]| with_deep_stack(|| check(bytes)));

// A seed that is text becomes bytecode, which is then changed byte by byte.
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, _seed: u32| {
    let module = with_deep_stack(|| terrace_fuzz::read(&data[..size], None).ok());
    match module.map(|(context, ir)| written(&context, &ir)).filter(|bytes| bytes.len() <= max_size.min(data.len())) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
});
