//! What a quick look at Fortran sources says about their modules, included files and macros.
//!
//! It reads neither continuation lines nor conditions. So it may miss a module or see one too many, and it only plans
//! Flang's runs: a source that fails in that order is tried again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{FIXED_FORM, has_suffix};

/// The Fortran sources of a program.
pub struct Sources<'a> {
    pub(super) paths: &'a [&'a Path],
    pub(super) outlines: Vec<Outline>,
}

/// A source, with the files that it includes.
#[derive(Default, Debug)]
pub(super) struct Outline {
    /// Modules, by the stems of their files. That of a submodule is `ancestor-name`.
    pub defines: BTreeSet<String>,
    pub uses: BTreeSet<String>,
    pub includes_mpi_header: bool,
    /// If so, no other source may follow it in one run of Flang, which would keep the macro.
    pub may_change_macros: bool,
    pub is_fixed_form: bool,
    /// The source itself, and the included files that were found.
    pub files: Vec<PathBuf>,
    pub bytes: usize,
}

pub(super) const MPI_HEADER: &str = "mpif.h";

/// Included files that come with Flang or with MPI, and define no macro.
const KNOWN_HEADERS: [&str; 2] = [MPI_HEADER, "omp_lib.h"];

/// The directives of the preprocessor that leave its macros alone.
const PASSIVE_DIRECTIVES: [&str; 9] = ["if", "ifdef", "ifndef", "elif", "else", "endif", "line", "error", "warning"];

impl<'a> Sources<'a> {
    /// Included files are searched for in `folders` too.
    pub fn read(paths: &'a [&'a Path], folders: &[PathBuf]) -> Sources<'a> {
        Sources { paths, outlines: paths.iter().map(|path| Outline::of(path, folders)).collect() }
    }

    /// They, and the files that they may include.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.outlines.iter().flat_map(|outline| &outline.files)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

impl Outline {
    pub fn of(source: &Path, folders: &[PathBuf]) -> Outline {
        let mut outline = Outline { is_fixed_form: has_suffix(source, &FIXED_FORM), ..Outline::default() };
        let (mut pending, mut seen) = (vec![source.to_owned()], BTreeSet::new());
        while let Some(file) = pending.pop() {
            if !seen.insert(file.canonicalize().ok()) {
                continue;
            }
            // A pipe can be read only once.
            let Some(bytes) = file.is_file().then(|| std::fs::read(&file).ok()).flatten() else {
                outline.may_change_macros = true;
                continue;
            };
            outline.files.push(file.clone());
            outline.bytes += bytes.len();
            for name in outline.add_text(&String::from_utf8_lossy(&bytes)) {
                let near = file.parent().into_iter().chain([Path::new(".")]);
                let mut places = near.chain(folders.iter().map(PathBuf::as_path)).map(|folder| folder.join(&name));
                outline.includes_mpi_header |= name == MPI_HEADER;
                match places.find(|path| path.is_file()) {
                    Some(path) => pending.push(path),
                    None => outline.may_change_macros |= !KNOWN_HEADERS.contains(&name.as_str()),
                }
            }
        }
        outline
    }

    /// Returns the names of the files that `text` includes.
    fn add_text(&mut self, text: &str) -> Vec<String> {
        let mut included = Vec::new();
        for line in text.trim_start_matches('\u{FEFF}').lines() {
            // OpenMP's conditional lines count too.
            let line = line.trim_start().trim_start_matches("!$ ");
            let code = line.split('!').next().unwrap_or_default().to_ascii_lowercase();
            // Blanks mean nothing in fixed form.
            let packed: String = code.split_whitespace().collect();
            if packed.trim_start_matches('#').starts_with("include") {
                match line.split(['\'', '"', '<', '>']).nth(1) {
                    Some(name) => included.push(name.to_owned()),
                    None => self.may_change_macros = true,
                }
            } else if let Some(directive) = code.strip_prefix('#') {
                let is_passive = |word: &str| PASSIVE_DIRECTIVES.contains(&word) || word.parse::<u32>().is_ok();
                self.may_change_macros |= !words(directive).next().is_some_and(is_passive);
            } else {
                self.may_change_macros |= ["#define", "#undef", "#include"].iter().any(|it| packed.contains(it));
                for statement in code.split(';') {
                    self.add_statement(statement);
                }
            }
        }
        included
    }

    fn add_statement(&mut self, statement: &str) {
        match words(statement).take(5).collect::<Vec<_>>()[..] {
            ["use", "intrinsic", _, ..] => {}
            ["use", "non_intrinsic", name, ..] | ["use", name, ..] => _ = self.uses.insert(name.to_owned()),
            ["module", name] => _ = self.defines.insert(name.to_owned()),
            ["submodule", ancestor, name] => {
                self.uses.insert(ancestor.to_owned());
                self.defines.insert(format!("{ancestor}-{name}"));
            }
            ["submodule", ancestor, parent, name] => {
                self.uses.insert(format!("{ancestor}-{parent}"));
                self.defines.insert(format!("{ancestor}-{name}"));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Outline;

    fn read(text: &str) -> (Outline, Vec<String>) {
        let mut outline = Outline::default();
        let included = outline.add_text(text);
        (outline, included)
    }

    #[test]
    fn finds_modules_and_included_files() {
        let (outline, included) = read(
            "\u{FEFF}MODULE Grid ! use not\r\n use, intrinsic :: iso_c_binding; USE Kinds, only: wp\r\n\
             module procedure f\n!$ use threads\nsubmodule (a : b) c\n  Include 'Sizes.inc'\n# include <x.h>\n",
        );
        assert_eq!(Vec::from_iter(outline.defines), ["a-c", "grid"]);
        assert_eq!(Vec::from_iter(outline.uses), ["a-b", "kinds", "threads"]);
        assert_eq!(included, ["Sizes.inc", "x.h"]);
        assert!(!outline.may_change_macros);
    }

    #[test]
    fn suspects_each_way_to_change_a_macro() {
        for text in ["#define N 3", "  # UNDEF N", "#include NAME", "#de\\\nfine N", "/* */ # define N"] {
            assert!(read(text).0.may_change_macros, "{text}");
        }
        assert!(!read("#ifdef N\n# 3 \"a.f\"\n#endif\n! #define N").0.may_change_macros);
    }
}
