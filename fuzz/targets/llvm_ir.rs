//! LLVM IR: reading and the SYCL passes never panic, and what is written reads back to the same text.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use terrace_device::aspects;
use terrace_fuzz::mutate;
use terrace_ir::with_deep_stack;
use terrace_ll::Module;

fn written(module: &mut Module) -> Vec<u8> {
    let mut text = Vec::new();
    module.renumber_metadata();
    module.write(&mut text).expect("a vector takes anything");
    text
}

fn check(text: &[u8]) {
    let Ok(mut module) = Module::read(text) else { return };
    let first = written(&mut module);
    let shown = String::from_utf8_lossy(&first);
    let mut again =
        Module::read(&first).unwrap_or_else(|error| panic!("does not read back: {}\n{shown}", error.message));
    let second = written(&mut again);
    assert!(first == second, "reads back as other text:\n{shown}\n{}", String::from_utf8_lossy(&second));

    _ = aspects::report(&module);
    _ = aspects::propagate(&mut module, &aspects::Options::default());
    _ = aspects::record_names(&mut module);
    aspects::clean_up(&mut module);
    written(&mut module);
}

fuzz_target!(|text: &[u8]| with_deep_stack(|| check(text)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed, 50) });
