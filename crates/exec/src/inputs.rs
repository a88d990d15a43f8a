//! What the name or the contents of an input say about how to build it.

use std::path::Path;

const CXX_SUFFIXES: [&str; 10] = ["C", "CC", "CPP", "CXX", "c++", "cc", "cp", "cpp", "cxx", "ii"];
const OTHER_SOURCE_SUFFIXES: [&str; 4] = ["S", "c", "i", "s"];
const COMPILED_SUFFIXES: [&str; 4] = ["a", "bc", "ll", "o"];

/// The starts of symbols that the C++ library defines: `std`, `new` and `delete`, type information and exceptions.
const CXX_SYMBOLS: [&str; 13] = [
    "_ZSt",
    "_ZNS",
    "_ZNKS",
    "_Znw",
    "_Zna",
    "_Zdl",
    "_Zda",
    "_ZTVN10__cxxabi",
    "__cxa_guard",
    "__cxa_throw",
    "__cxa_pure_virtual",
    "__cxa_thread_atexit",
    "__gxx_personality",
];

/// Hardly any code that uses MPI calls none of these.
const FORTRAN_MPI_SYMBOLS: [&str; 5] =
    ["mpi_init_\0", "mpi_init_thread_\0", "mpi_comm_rank_\0", "mpi_comm_size_\0", "mpi_init_f08_"];

fn has_suffix(file: &Path, suffixes: &[&str]) -> bool {
    file.extension().is_some_and(|own| suffixes.iter().any(|suffix| own == *suffix))
}

pub fn is_shared_library(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_version = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    has_suffix(file, &["so", "dylib"]) || name.rsplit_once(".so.").is_some_and(|(_, version)| is_version(version))
}

/// Whether clang reads `file` as it is.
pub fn goes_to_clang(file: &Path) -> bool {
    let lists = [&CXX_SUFFIXES[..], &OTHER_SOURCE_SUFFIXES, &COMPILED_SUFFIXES];
    is_shared_library(file) || lists.iter().any(|suffixes| has_suffix(file, suffixes))
}

/// Whether `file` goes to the linker as it is.
pub fn is_machine_code(file: &Path) -> bool {
    is_shared_library(file) || has_suffix(file, &["a", "o"])
}

/// Whether `file` exists, and is text that someone wrote: a source, a header or a test.
pub fn is_source_text(file: &Path) -> bool {
    let others = ["fir", "h", "hpp", "inc", "ll", "mlir", "mlirbc", "test"];
    let lists = [&CXX_SUFFIXES[..], &OTHER_SOURCE_SUFFIXES, &others];
    let has_source_name = crate::Flang::reads(file) || lists.iter().any(|suffixes| has_suffix(file, suffixes));
    has_source_name && file.is_file() && std::fs::read(file).is_ok_and(|text| !text.is_empty() && !text.contains(&0))
}

/// The run-time libraries that a set of inputs needs.
#[derive(Clone, Copy, Default)]
pub struct Runtimes {
    pub cxx: bool,
    pub fortran: bool,
    pub openmp: bool,
    /// The procedures of `mpif.h`.
    pub fortran_mpi: bool,
}

impl Runtimes {
    /// For `files` that go to clang. The language of a compiled one shows in the symbols that it names.
    pub fn of(files: &[impl AsRef<Path>]) -> Runtimes {
        let mut needed = Runtimes::default();
        for file in files.iter().map(AsRef::as_ref) {
            needed.cxx |= has_suffix(file, &CXX_SUFFIXES);
            if has_suffix(file, &COMPILED_SUFFIXES) && file.is_file() {
                let contents = std::fs::read(file).unwrap_or_default();
                let names = |symbol: &str| memchr::memmem::find(&contents, symbol.as_bytes()).is_some();
                needed.cxx |= CXX_SYMBOLS.into_iter().any(names);
                needed.fortran |= names("_FortranA");
                needed.openmp |= names("__kmpc_");
                needed.fortran_mpi |= FORTRAN_MPI_SYMBOLS.into_iter().any(names);
            }
        }
        needed
    }
}
