//! The constants of each library's `mpi.h`.

use super::{Abi, Handles};

/// The first is the default, as upstream.
pub const ABIS: [&Abi; 3] = [&MPICH, &OPEN_MPI, &STANDARD];

const ABSENT: i32 = -1;

/// Also Intel MPI, MVAPICH and Cray MPICH, which share its ABI.
#[rustfmt::skip]
pub const MPICH: Abi = Abi {
    name: "MPICH",
    flag: "mpich",
    shared_objects: &["libmpich.so.12", "libmpi.so.12"],
    handles: Handles::Numbers {
        are_pointers: false,
        world: 0x4400_0000,
        datatypes: [
            0x4c00_040a, 0x4c00_080b, 0x4c00_0137, 0x4c00_0238, 0x4c00_0439, 0x4c00_083a, 0x4c00_013b,
            0x4c00_023c, 0x4c00_043d, 0x4c00_083e, 0x4c00_013f, 0x4c00_0840, 0x4c00_1041,
        ],
        reductions: [
            0x5800_0001, 0x5800_0002, 0x5800_0003, 0x5800_0004, 0x5800_0005,
            0x5800_0006, 0x5800_0007, 0x5800_0008, 0x5800_0009, 0x5800_000a,
        ],
    },
    status_ignore: 1,
    in_place: -1,
    any_source: -2,
    any_tag: -1,
    proc_null: -1,
    thread_funneled: 1,
    thread_multiple: 3,
    error_classes: [
        0, 20, 21, 12, 53, 22, 46, 1, 5, 23, 2, 11, 52, 24, ABSENT, 27, 25, 26, 8, 28, 29, 31, 30, 17, 16, 32,
        48, 47, 33, 34, 36, 37, 35, 9, 15, 18, 38, 76, 39, 6, 40, 19, 56, 49, 58, 55, 57, 50, 7, 41, 75, 51,
        42, 4, 10, 14, 3, 13, 43, 44, 77, 45, 1073741823,
    ],
};

#[rustfmt::skip]
pub const OPEN_MPI: Abi = Abi {
    name: "OpenMPI",
    flag: "openmpi",
    shared_objects: &["libmpi.so.40"],
    handles: Handles::Globals,
    status_ignore: 0,
    in_place: 1,
    any_source: -1,
    any_tag: -1,
    proc_null: -2,
    thread_funneled: 1,
    thread_multiple: 3,
    error_classes: [
        0, 20, 21, 13, 22, 23, 24, 1, 5, 25, 2, 12, 26, 27, ABSENT, 30, 28, 29, 9, 34, 31, 32, 33, 18, 17, 35,
        36, 37, 38, 39, 41, 42, 40, 10, 16, 19, 43, ABSENT, 44, 6, 45, 7, 69, 46, 70, 68, 71, 47, 8, 48,
        ABSENT, 49, 50, 4, 11, 15, 3, 14, 51, 52, ABSENT, 53, 92,
    ],
};

/// That of MPI 5, which every conforming library can offer.
#[rustfmt::skip]
pub const STANDARD: Abi = Abi {
    name: "Standard",
    flag: "standard",
    shared_objects: &["libmpi_abi.so.1", "libmpi_abi.so.0"],
    handles: Handles::Numbers {
        are_pointers: true,
        world: 0x101,
        datatypes: [0x210, 0x214, 0x240, 0x248, 0x250, 0x258, 0x241, 0x249, 0x251, 0x259, 0x238, 0x212, 0x216],
        reductions: [0x23, 0x22, 0x21, 0x24, 0x30, 0x28, 0x31, 0x29, 0x32, 0x2a],
    },
    status_ignore: 0,
    in_place: 1,
    any_source: -1,
    any_tag: -2,
    proc_null: -3,
    thread_funneled: 1024,
    thread_multiple: 4096,
    error_classes: [
        0, 20, 21, 13, 22, 23, 24, 1, 5, 25, 2, 12, 26, 27, 61, 30, 28, 29, 9, 34, 31, 32, 33, 19, 17, 35,
        36, 37, 38, 39, 41, 42, 40, 10, 16, 18, 43, 58, 44, 6, 45, 7, 46, 47, 57, 48, 49, 50, 8, 51, 60, 52,
        53, 4, 11, 15, 3, 14, 54, 55, 59, 56, 16383,
    ],
};

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::Command;

    use super::super::{Datatype, Handle, Predefined};
    use super::*;
    use crate::{ErrorClass, Reduction};

    /// A C condition for each entry of the table.
    fn claims(abi: &Abi) -> Vec<String> {
        let datatypes = Datatype::ALL.map(|(datatype, name)| (format!("MPI_{name}"), Predefined::Datatype(datatype)));
        let reductions =
            (1..=10).filter_map(Reduction::from_value).map(|op| (op.keyword().into(), Predefined::Reduction(op)));
        let objects = datatypes.into_iter().chain(reductions).chain([("MPI_COMM_WORLD".into(), Predefined::World)]);
        let handles = objects.map(|(name, object)| match abi.handle(object) {
            Handle::Number(value) => format!("(long){name} == {value}"),
            Handle::Global { link_name, .. } => format!("(void *){name} == (void *)&{link_name}"),
        });
        let classes = (0..).map_while(ErrorClass::from_value);
        let size = if abi.has_pointer_handles() { "void *" } else { "int" };
        let mut claims: Vec<String> = handles.collect();
        claims.extend(classes.filter_map(|class| Some(format!("{} == {}", class.keyword(), abi.error_class(class)?))));
        claims.extend(["Comm", "Datatype", "Op", "Request"].map(|ty| format!("sizeof(MPI_{ty}) == sizeof({size})")));
        claims.push(format!(
            "(long)MPI_STATUS_IGNORE == {} && (long)MPI_IN_PLACE == {}",
            abi.status_ignore, abi.in_place
        ));
        let wildcards = [("ANY_SOURCE", abi.any_source), ("ANY_TAG", abi.any_tag), ("PROC_NULL", abi.proc_null)];
        claims.extend(wildcards.map(|(name, value)| format!("MPI_{name} == {value}")));
        claims.push(format!("MPI_THREAD_FUNNELED == {}", abi.thread_funneled));
        claims.push(format!("MPI_THREAD_MULTIPLE == {}", abi.thread_multiple));
        claims.push("sizeof(MPI_Aint) == 8".into());
        claims
    }

    #[test]
    fn tables_agree_with_the_headers() {
        for abi in ABIS {
            let folder = tempfile::tempdir().unwrap();
            let compiler = if abi.name == STANDARD.name { "mpicc_abi".into() } else { format!("mpicc.{}", abi.flag) };
            // The bound on codes is no class, and moves between versions.
            let claims = claims(abi).into_iter().filter(|claim| !claim.contains("LASTCODE"));
            let checks: String = claims.map(|claim| format!("if (!({claim})) puts(\"{claim}\");\n")).collect();
            let source = format!("#include <mpi.h>\n#include <stdio.h>\nint main(void) {{\n{checks}}}\n");
            std::fs::write(folder.path().join("claims.c"), source).unwrap();
            // A wrapper from conda-forge would look for that project's compiler.
            let Ok(built) = Command::new(&compiler).arg("claims.c").env("MPICH_CC", "cc").current_dir(&folder).status()
            else {
                assert!(std::env::var_os("TERRACE_REQUIRE_TOOLS").is_none(), "{compiler} is not installed");
                // Not `eprintln!`, which the test harness would hide.
                writeln!(std::io::stderr(), "skipped: the {} table, as {compiler} is not installed", abi.name).unwrap();
                continue;
            };
            assert!(built.success());
            let wrong = Command::new(folder.path().join("a.out")).output().unwrap();
            assert!(wrong.status.success());
            assert_eq!(String::from_utf8_lossy(&wrong.stdout), "", "these do not hold for {}", abi.name);
        }
    }
}
