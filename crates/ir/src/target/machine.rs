//! What sizes are chosen from: the vector registers and the caches.

use std::path::Path;

use super::{Architecture, Target};

const KIB: i64 = 1024;

/// What the sizes of tiles and vectors are chosen to suit.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    name: &'static str,
    pub vector_bytes: i64,
    registers: i64,
    has_fma: bool,
    /// The bytes of data that each level holds. The last is shared with other cores.
    pub caches: [i64; 3],
}

impl Machine {
    pub(super) const SSE2: Machine = Machine { name: "sse2", vector_bytes: 16, has_fma: false, ..Machine::AVX2 };
    pub(super) const AVX2: Machine = Machine {
        name: "avx2",
        vector_bytes: 32,
        registers: 16,
        has_fma: true,
        caches: [32 * KIB, 256 * KIB, 8192 * KIB],
    };
    pub(super) const AVX512: Machine = Machine {
        name: "avx512",
        vector_bytes: 64,
        registers: 32,
        has_fma: true,
        caches: [32 * KIB, 1024 * KIB, 16384 * KIB],
    };
    pub(super) const NEON: Machine = Machine {
        name: "neon",
        vector_bytes: 16,
        registers: 32,
        has_fma: true,
        caches: [64 * KIB, 1024 * KIB, 8192 * KIB],
    };

    /// Each has caches that are small for its kind, since a block that is too large costs more than one too small.
    const KINDS: [Machine; 4] = [Machine::SSE2, Machine::AVX2, Machine::AVX512, Machine::NEON];

    /// The error lists the names.
    pub fn named(name: &str) -> Result<Machine, String> {
        let found =
            (name == "native").then(Machine::host).or(Machine::KINDS.into_iter().find(|kind| kind.name == name));
        found.ok_or_else(|| format!("expected native, {}", Machine::KINDS.map(|kind| kind.name).join(", ")))
    }

    /// The least that every machine of an architecture has. 16 registers of 16 bytes suit those that are not listed.
    pub(super) fn baseline(architecture: Architecture) -> Machine {
        if architecture == Architecture::AArch64 { Machine::NEON } else { Machine::SSE2 }
    }

    /// This machine, with its own caches if the system tells them.
    pub fn host() -> Machine {
        let mut machine = Machine::host_kind();
        let folders = (0..).map(|index| format!("/sys/devices/system/cpu/cpu0/cache/index{index}"));
        for (level, bytes) in folders.take(4).filter_map(|folder| data_cache(folder.as_ref())) {
            machine.caches[level - 1] = bytes;
        }
        machine
    }

    fn host_kind() -> Machine {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512f") {
            return Machine::AVX512;
        } else if is_x86_feature_detected!("fma") {
            return Machine::AVX2;
        }
        Machine::baseline(Target::HOST.architecture())
    }

    /// How many rows of sums, of how many vectors, fit in the registers beside a row and an element of the factors.
    ///
    /// LLVM keeps a row in registers only if its length is a power of two.
    pub fn register_tile(&self) -> (i64, i64) {
        let vectors = self.registers / 8;
        (self.tile_rows(vectors), vectors)
    }

    /// How many rows of sums fit in the registers, if each has so many `vectors`.
    pub fn tile_rows(&self, vectors: i64) -> i64 {
        let products = if self.has_fma { 0 } else { 2 };
        (self.registers - vectors - 1 - products) / vectors
    }
}

/// The level and the size of the cache that Linux describes in `folder`.
fn data_cache(folder: &Path) -> Option<(usize, i64)> {
    let read = |name| std::fs::read_to_string(folder.join(name)).ok();
    let level = read("level")?.trim().parse().ok().filter(|level| (1..=3).contains(level))?;
    let kibibytes: u32 = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    (read("type")?.trim() != "Instruction" && kibibytes >= 8).then_some((level, i64::from(kibibytes) * KIB))
}
