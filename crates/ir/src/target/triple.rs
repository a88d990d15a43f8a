//! Checking a target triple.

use target_lexicon::{PointerWidth, Triple};

/// LLVM's other names for architectures, each with the one that `target-lexicon` knows.
const ALIASES: [(&str, &str); 6] = [
    ("amd64", "x86_64"),
    ("ppc64", "powerpc64"),
    ("ppc64le", "powerpc64le"),
    ("systemz", "s390x"),
    // SPIR-V is a 64-bit device too.
    ("spir64", "nvptx64"),
    ("spirv64", "nvptx64"),
];

/// Fails unless `triple` names a machine with 64-bit pointers, which calls into C assume.
pub(super) fn check_triple(triple: &str) -> Result<(), String> {
    let mut parts: Vec<&str> = triple.split('-').collect();
    if let Some((_, known)) = ALIASES.iter().find(|(alias, _)| *alias == parts[0]) {
        parts[0] = known;
    }
    let mut parsed = parts.join("-").parse::<Triple>();
    if parsed.is_err() {
        // LLVM lets a system or an environment end in a version, as in `freebsd14.1`.
        for part in &mut parts[1..] {
            *part = match part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
                "mingw" => "windows",
                name => name,
            };
        }
        parsed = parts.join("-").parse::<Triple>().or(parsed);
    }
    match parsed {
        Ok(parsed) if parsed.pointer_width() == Ok(PointerWidth::U64) => Ok(()),
        Ok(_) => Err("expected the triple of a 64-bit machine".into()),
        Err(error) => Err(format!("expected the triple of a 64-bit machine ({})", error.to_string().to_lowercase())),
    }
}

#[test]
fn only_triples_of_known_64_bit_machines_pass() {
    let known = "x86_64 x86_64-linux-gnu x86_64-pc-linux-gnu x86_64-conda-linux-gnu x86_64-redhat-linux amd64-unknown-freebsd14.1 \
        x86_64-pc-windows-msvc x86_64-w64-mingw32 x86_64-w64-windows-gnu arm64-apple-macosx14.0.0 aarch64-apple-darwin23 \
        aarch64-linux-android21 aarch64-none-elf powerpc64-ibm-aix7.2 ppc64le-linux-gnu riscv64-unknown-linux-gnu \
        loongarch64-unknown-linux-gnu s390x-ibm-linux mips64el-linux-gnuabi64 spir64 spir64-unknown-unknown \
        spirv64-unknown-unknown nvptx64 nvptx64-nvidia-cuda";
    for triple in known.split(' ') {
        assert_eq!(check_triple(triple), Ok(()), "{triple}");
    }
    let wrong = "nonsense64 x86_65 64 x86_64-unknown-nonsense x86_64-pc-linux-nonsense i686-linux-gnu \
        x86_64-unknown-linux-gnux32 arm64_32-apple-watchos spir64x -";
    for triple in wrong.split(' ').chain([""]) {
        assert!(check_triple(triple).is_err(), "{triple}");
    }
}
