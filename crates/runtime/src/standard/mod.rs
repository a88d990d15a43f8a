//! The library that any program may call.

use crate::{File, Library};

/// The files are small, since a program pays for parsing each one that it needs.
pub static STANDARD: Library = Library {
    files: &[
        File {
            name: "attempts",
            text: include_str!("attempts.mlir"),
            offers: &[
                "terrace_attempt_begin",
                "terrace_attempt_end",
                "terrace_attempt_check_failed",
                "terrace_attempt_parallel",
                "terrace_attempt_malloc",
                "terrace_attempt_calloc",
                "terrace_attempt_aligned_alloc",
                "terrace_attempt_realloc",
                "terrace_attempt_free",
            ],
        },
        File { name: "bfloat", text: include_str!("bfloat.mlir"), offers: &["__truncsfbf2", "__truncdfbf2"] },
        File {
            name: "blas",
            text: include_str!("blas.mlir"),
            offers: &["terrace_$Pdot", "terrace_$Pgemv", "terrace_$Pgemm", "terrace_$Pcopy"],
        },
        File {
            name: "c_interface",
            text: include_str!("c_interface.mlir"),
            offers: &[
                "_mlir_ciface_printMemref$T",
                "_mlir_ciface_printMemref$Rd$T",
                "_mlir_ciface_printMemrefVector4x4xf32",
                "_mlir_ciface_printMemrefShape$T",
            ],
        },
        File {
            name: "clocks",
            text: include_str!("clocks.mlir"),
            offers: &["rtclock", "_mlir_ciface_nanoTime", "printFlops"],
        },
        File {
            name: "compare",
            text: include_str!("compare.mlir"),
            offers: &["verifyMemRef$T", "_mlir_ciface_verifyMemRef$T"],
        },
        File { name: "complex", text: include_str!("complex.mlir"), offers: &[] },
        File { name: "copy", text: include_str!("copy.mlir"), offers: &["memrefCopy"] },
        File { name: "descriptors", text: include_str!("descriptors.mlir"), offers: &[] },
        File { name: "cuda", text: include_str!("device/cuda.mlir"), offers: &[] },
        File { name: "device_errors", text: include_str!("device/errors.mlir"), offers: &[] },
        File { name: "drivers", text: include_str!("device/drivers.mlir"), offers: &[] },
        File { name: "launch", text: include_str!("device/launch.mlir"), offers: &["terrace_device"] },
        File { name: "mirrors", text: include_str!("device/mirrors.mlir"), offers: &[] },
        File { name: "opencl", text: include_str!("device/opencl.mlir"), offers: &[] },
        File { name: "elements", text: include_str!("elements.mlir"), offers: &[] },
        File { name: "exits", text: include_str!("exits.mlir"), offers: &["terrace_check_failed", "terrace_flush_on"] },
        File { name: "halves", text: include_str!("halves.mlir"), offers: &["printF16", "printBF16"] },
        File {
            name: "memory",
            text: include_str!("memory.mlir"),
            offers: &["mlirAlloc", "mlirAlignedAlloc", "mlirFree", "mlirAlignedFree"],
        },
        File { name: "memrefs", text: include_str!("memrefs.mlir"), offers: &["printMemref$T"] },
        File {
            name: "mpi",
            text: include_str!("mpi.mlir"),
            offers: &["terrace_mpi_buffer_lines", "terrace_mpi_threads", "terrace_mpi_unbind"],
        },
        File {
            name: "guest",
            text: include_str!("guest.mlir"),
            offers: &[
                "terrace.guard",
                "terrace.guest.terrace_check_failed",
                "terrace.guest.abort",
                "terrace.guest.exit",
                "terrace.guest.terrace_parallel",
                "terrace.guest.terrace_profile_report",
            ],
        },
        File { name: "pages", text: include_str!("pages.mlir"), offers: &["terrace_prefer_huge_pages"] },
        File {
            name: "profile",
            text: include_str!("profile.mlir"),
            offers: &["terrace_profile_start", "terrace_profile_stop", "terrace_profile_report"],
        },
        File {
            name: "scalars",
            text: include_str!("scalars.mlir"),
            offers: &[
                "printI64",
                "printU64",
                "printF64",
                "printString",
                "printF32",
                "printOpen",
                "printClose",
                "printComma",
                "printNewline",
            ],
        },
        File { name: "sizeof", text: include_str!("sizeof.mlir"), offers: &["terrace_mpi_sizeof"] },
        File { name: "stack", text: include_str!("stack.mlir"), offers: &["terrace_stack_limit"] },
        File { name: "streams", text: include_str!("streams.mlir"), offers: &[] },
        File { name: "threads", text: include_str!("threads.mlir"), offers: &["terrace_parallel"] },
    ],
};

#[cfg(test)]
mod tests {
    use terrace_ir::Name;

    use super::STANDARD;

    #[test]
    fn all_that_is_offered_compiles() {
        let extensions = [&terrace_rewrite::EXTENSION, &terrace_dialects::EXTENSION, &terrace_lower::EXTENSION];
        let context = terrace_rewrite::Extension::context(&extensions, &[]);
        let offered = STANDARD.check(&context).unwrap_or_else(|error| panic!("{}", context.render(&error)));
        for name in ["printMemrefC64", "terrace_dgemm", "_mlir_ciface_printMemref4dBF16"] {
            assert!(offered.contains(&Name::new(name)), "{name} is not offered");
        }
    }

    #[test]
    fn helpers_and_templates_are_not_offered() {
        for name in ["print_rows", "flush", "printf", "printMemref$T", "terrace_gemm", "_mlir_ciface_printMemref5dF32"]
        {
            assert!(STANDARD.find(name).is_none(), "{name} is offered");
        }
    }
}
