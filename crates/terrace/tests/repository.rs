//! Holds the crates to `docs/architecture.md`, and the manual to the code that it quotes and the files that it links.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use regex::Regex;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn entries(folder: &str) -> Vec<PathBuf> {
    root().join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Each crate in the table of `docs/architecture.md`, from the top, with those in its column "Uses".
fn layers() -> Vec<(String, Vec<String>)> {
    let page = read_to_string(root().join("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|[^|]*\|([^|]*)\|$").unwrap();
    let names = |cell: &str| cell.split('`').skip(1).step_by(2).map(String::from).collect();
    let section = page.split("\n## ").find(|section| section.starts_with("Crates")).unwrap();
    row.captures_iter(section).map(|row| (row[1].to_owned(), names(&row[2]))).collect()
}

/// The inner crates that a manifest names, in any of its tables.
fn inner_dependencies(folder: &Path) -> Vec<String> {
    let manifest = read_to_string(folder.join("Cargo.toml")).unwrap();
    let key = Regex::new(r"(?m)(?:^|dependencies\.)terrace-(\w+)").unwrap();
    key.captures_iter(&manifest).map(|found| found[1].to_owned()).collect()
}

#[test]
fn each_crate_uses_only_what_the_architecture_allows() {
    let layers = layers();
    for folder in entries("crates") {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let place = layers.iter().position(|layer| layer.0 == name).unwrap_or_else(|| panic!("no row for {name}"));
        for used in inner_dependencies(&folder) {
            assert!(name == "terrace" || layers[place].1.contains(&used), "{name} may not use {used}");
            assert!(layers[place + 1..].iter().any(|lower| lower.0 == used), "{used} must be below {name}");
        }
    }
    assert_eq!(layers.len(), entries("crates").len(), "the table has a crate that does not exist");
}

#[test]
fn the_example_dialect_uses_no_inner_crate() {
    assert_eq!(inner_dependencies(&root().join("examples/dialect")), [""; 0]);
}

/// Without indentation, and without the marks of a module's doc comment.
fn bare(text: &str) -> String {
    text.lines().flat_map(|line| [line.trim_start_matches("//!").trim(), "\n"]).collect()
}

#[test]
fn quoted_code_is_code_that_is_tested() {
    let block = Regex::new(r"(?s)```(?:rust|mlir)\n(.*?)```").unwrap();
    let files = ["examples/dialect/src", "examples/dialect/tests", "crates/terrace/src"].map(entries).concat();
    let sources: Vec<String> = files.iter().filter_map(|file| Some(bare(&read_to_string(file).ok()?))).collect();
    for page in ["docs/library.md", "docs/tutorial.md"] {
        for quote in block.captures_iter(&read_to_string(root().join(page)).unwrap()) {
            assert!(sources.iter().any(|source| source.contains(&bare(&quote[1]))), "{page} misquotes:\n{}", &quote[1]);
        }
    }
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    let link = Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor = |line: &str| {
        let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        Some(title.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""))
    };
    for page in entries("docs").into_iter().filter(|page| page.is_file()).chain([root().join("README.md")]) {
        let text = read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        for found in link.captures_iter(&prose) {
            let target = if found[1].is_empty() { page.clone() } else { page.parent().unwrap().join(&found[1]) };
            let has = |wanted: &str| read_to_string(&target).unwrap().lines().filter_map(anchor).any(|it| it == wanted);
            let leads_somewhere = target.exists() && found.get(2).is_none_or(|wanted| has(wanted.as_str()));
            assert!(leads_somewhere, "{} links to nothing in {}", page.display(), &found[0]);
        }
    }
}

#[test]
fn each_difference_from_llvm_names_a_test() {
    let page = read_to_string(root().join("docs/differences.md")).unwrap();
    let bufferization: String =
        entries("tests/bufferization").iter().filter_map(|it| read_to_string(it).ok()).collect();
    let exists =
        |test: &str| if test.starts_with('@') { bufferization.contains(test) } else { root().join(test).exists() };
    for table in
        page.split("\n\n").filter(|paragraph| paragraph.starts_with("| In MLIR") || paragraph.starts_with("| In DPC"))
    {
        for row in table.lines().skip(2) {
            let cell = row.trim_end_matches('|').rsplit('|').next().unwrap();
            let tests: Vec<&str> = cell.split('`').skip(1).step_by(2).collect();
            assert!(!tests.is_empty() && tests.into_iter().all(exists), "this row names no test that exists: {row}");
        }
    }
}
