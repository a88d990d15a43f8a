//! Functions are read, transformed and printed on several threads. Neither output nor errors may show it.

use std::io::{Seek, Write};
use std::process::{Command, Output};

/// Enough functions for threads to be used in a release build too.
const FUNCTIONS: usize = 3000;

fn terrace(arguments: &[&str], input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_terrace"));
    command.args(arguments).env("RAYON_NUM_THREADS", "4").stdin(file).output().unwrap()
}

/// The output, or else the errors, which are the same with threads and without.
fn either_way(arguments: &[&str], input: &str) -> Result<String, String> {
    let output = terrace(arguments, input);
    assert!(output == terrace(&[arguments, &["--mlir-disable-threading"]].concat(), input), "{arguments:?}");
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{}", String::from_utf8_lossy(&output.stderr)),
    }
}

/// One function to a line, so that the one numbered `i` is on line `i`.
fn lines(function: impl Fn(usize) -> String) -> String {
    (1..=FUNCTIONS).map(|i| function(i) + "\n").collect()
}

fn plain(i: usize) -> String {
    format!("func.func @f{i}(%a: i32) -> i32 {{ %b = arith.addi %a, %a : i32 return %b : i32 }}")
}

#[test]
fn requested_symbols_and_aliases_keep_their_order() {
    let function = |i: usize| {
        format!(
            "func.func @f{i}(%c: i1, %m: memref<4xf32, affine_map<(i) -> (i * {})>>) {{
               cf.assert %c, \"in {i}\"
               %a = memref.alloc() : memref<{i}xf32>
               memref.dealloc %a : memref<{i}xf32>
               return
             }}\n",
            i % 7 + 2
        )
    };
    let module: String = (1..600).map(function).collect();
    for arguments in [&["opt"][..], &["opt", "--mlir-print-op-generic"], &["opt", "--convert-to-llvm"], &["lower"]] {
        assert!(either_way(arguments, &module).unwrap().contains("f599"));
    }
}

#[test]
fn a_distinct_attribute_is_one_across_functions() {
    let module = lines(|i| format!("func.func @f{i}() attributes {{x = distinct[{}]<unit>}} {{ return }}", i % 3));
    let output = either_way(&["opt"], &module).unwrap();
    assert!(output.contains("distinct[2]") && !output.contains("distinct[3]"));
}

#[test]
fn an_alias_is_known_from_its_definition_on() {
    let module = |first_use| {
        lines(|i| match i {
            2000 => "!t = i32".into(),
            _ if i >= first_use => plain(i).replace("i32", "!t"),
            _ => plain(i),
        })
    };
    assert_eq!(either_way(&["opt"], &module(2001)).unwrap().matches("arith.addi").count(), FUNCTIONS - 1);
    assert!(either_way(&["opt"], &module(1999)).unwrap_err().starts_with("<stdin>:1999:"));
}

#[test]
fn a_location_may_be_defined_at_the_end() {
    let module = lines(|i| format!("func.func @f{i}() {{ return loc(#in{i}) }} loc(#in{i})"))
        + &lines(|i| format!("#in{i} = loc(\"source.f\":{i}:1)"));
    let output = either_way(&["opt", "--mlir-print-debuginfo", "--mlir-print-local-scope"], &module).unwrap();
    assert_eq!(output.matches("loc(\"source.f\":").count(), 2 * FUNCTIONS);
}

#[test]
fn of_two_bodies_for_a_named_type_the_second_is_at_fault() {
    let module = lines(|i| match i {
        1500 | 1501 => format!("func.func @f{i}(%s: !llvm.struct<\"s\", (i{i})>) {{ return }}"),
        2500.. => format!("func.func @f{i}(%s: !llvm.struct<\"s\", (i1501)>) {{ return }}"),
        _ => plain(i),
    });
    assert!(either_way(&["opt"], &module).unwrap_err().starts_with("<stdin>:1501:"));
}

#[test]
fn functions_stay_in_their_modules() {
    let module = lines(|i| match i % 100 {
        10 => format!("module @m{i} {{"),
        60 => "}".into(),
        _ => plain(i),
    });
    let output = either_way(&["opt"], &module).unwrap();
    assert_eq!(output.matches("\n    func.func").count(), FUNCTIONS / 100 * 49);
}

#[test]
fn the_first_error_in_the_text_is_reported() {
    for (fault, with) in [("%a, %a", "%a, %z"), ("addi", "add"), ("return %b : i32", "return"), (": i32 }", ": i32")] {
        let module = lines(|i| if i == 1700 || i == 2900 { plain(i).replace(fault, with) } else { plain(i) });
        let line = if with == ": i32" { "<stdin>:300" } else { "<stdin>:1700:" };
        let message = either_way(&["opt"], &module).unwrap_err();
        assert!(message.starts_with(line), "{message}");
    }
}

#[test]
fn a_split_file_is_read_no_further_than_its_mark() {
    let module = lines(|i| if i == 2000 { "// -----".into() } else { plain(i % 2000) });
    assert_eq!(either_way(&["opt", "--split-input-file"], &module).unwrap().matches("@f7(").count(), 2);
}
