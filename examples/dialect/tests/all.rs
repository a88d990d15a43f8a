use std::process::Command;

use terrace::LowerOptions;
use terrace::jit::Number;

#[test]
fn file_tests_pass() {
    let status = Command::new(env!("CARGO_BIN_EXE_dual")).args(["test", "tests"]).status().unwrap();
    assert!(status.success());
}

#[test]
fn rust_calls_a_derivative() -> Result<(), Box<dyn std::error::Error>> {
    let module = dual::compiler().parse("power.mlir", include_str!("power.mlir"))?;
    let compiled = module.compile(&LowerOptions::new())?;
    // SAFETY: the function touches no memory.
    let results = unsafe { compiled.call("power", &[3.0f64.into(), 4usize.into()]) }?;
    assert_eq!(results, [Number::F64(81.0), Number::F64(108.0)]);
    Ok(())
}
