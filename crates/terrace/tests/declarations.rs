//! A mistake in an op declaration gets an error that says what is wrong, on the line that has it.
//!
//! Each file in `mistakes/` is compiled against `terrace` alone. A `//~ text` expects an error with that text there.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The library that was built last, beside this test.
fn library(folder: &Path) -> PathBuf {
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_library = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libterrace-") && name.ends_with(".rlib")
    };
    files.filter(is_library).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

fn check(name: &str) {
    let (file, out) = (format!("tests/mistakes/{name}.rs"), tempfile::tempdir().unwrap());
    let folder = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name("rustc"));
    rustc.args([&file, "--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"]);
    rustc.arg("-L").arg(&folder).arg("--extern").arg(format!("terrace={}", library(&folder).display()));
    let report = String::from_utf8(rustc.arg("--out-dir").arg(out.path()).output().unwrap().stderr).unwrap();

    let source = std::fs::read_to_string(&file).unwrap();
    let expected: Vec<(String, &str)> = (source.lines().zip(1..))
        .filter_map(|(line, number)| Some((format!("{file}:{number}:"), line.split_once("//~ ")?.1)))
        .collect();
    let errors: Vec<&str> = report.lines().filter(|line| line.contains(": error")).collect();
    for (place, text) in &expected {
        let is_there = errors.iter().any(|error| error.starts_with(place) && error.contains(text));
        assert!(is_there, "no error at {place} says \"{text}\":\n{report}");
    }
    // rustc repeats a wrong class for each item that uses it.
    for error in errors {
        assert!(expected.iter().any(|(_, text)| error.contains(text)), "not expected: {error}");
    }
}

#[test]
fn the_macro_explains_what_it_cannot_read() {
    check("syntax");
}

#[test]
fn wrong_classes_and_hooks_are_reported_where_they_are_named() {
    check("types");
}
