//! Damaged bytecode is refused or read, and never panics.

use terrace_driver::Registry;
use terrace_ir::{Context, PrintOptions, Result, Source, print_to_string, verify};

const TEXT: &[u8] = include_bytes!("../../../tests/bytecode/Inputs/all.mlir");
const NEWER: &[u8] = include_bytes!("../../../tests/bytecode/Inputs/newer.mlirbc");

fn context() -> Context {
    let mut context = Registry::default().context();
    (context.allow_unregistered, context.parallel) = (true, false);
    context
}

fn files() -> [Vec<u8>; 2] {
    let (context, mut bytes) = (context(), Vec::new());
    let ir = terrace_ir::parse(&context, &Source::new("all", TEXT)).unwrap();
    terrace_bytecode::write(&context, &ir, &mut bytes).unwrap();
    [bytes, NEWER.to_vec()]
}

fn read(context: &Context, bytes: &[u8]) -> Result<String> {
    let ir = terrace_bytecode::read(context, &Source::new("input", bytes))?;
    verify(context, &ir)?;
    Ok(print_to_string(context, &ir, PrintOptions::default()))
}

#[test]
fn each_truncation_is_refused() {
    let context = context();
    for file in files() {
        assert!(read(&context, &file).is_ok());
        for length in 0..file.len() {
            assert!(read(&context, &file[..length]).is_err(), "{length} of {} bytes were read", file.len());
        }
    }
}

#[test]
fn each_changed_byte_is_refused_with_a_place_or_read() {
    let (context, mut messages) = (context(), String::new());
    for file in files() {
        for (at, change) in (0..file.len()).flat_map(|at| [(at, 1), (at, 2), (at, 0x40)]) {
            let mut damaged = file.clone();
            damaged[at] ^= change;
            if let Err(error) = read(&context, &damaged) {
                assert!(error.loc.is_some(), "{}", error.message);
                messages += &error.message;
            }
        }
    }
    assert!(messages.contains("of 'MLIR24.0.0git': the attribute code 55 of the dialect 'builtin' is unknown"));
    assert!(messages.contains("contains itself"));
}
