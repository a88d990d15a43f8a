//! The machine that code is for.

mod machine;
mod processors;
mod triple;

use crate::{Attr, Body, Name, suggestion};

pub use machine::Machine;

/// A triple, a processor, and what tiles and vectors should suit. The default is this machine.
#[derive(Clone, Copy, Default, Debug)]
pub struct Target {
    triple: Option<Name>,
    cpu: Option<Name>,
    tuning: Option<Machine>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Architecture {
    X86_64,
    AArch64,
    RiscV,
    LoongArch,
    PowerBigEndian,
    PowerLittleEndian,
    Spir,
    Nvptx,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum System {
    Linux,
    Apple,
    FreeBsd,
    Windows,
    Aix,
    Other,
}

impl Target {
    /// This machine, with all its instructions.
    pub const HOST: Target = Target { triple: None, cpu: None, tuning: None };

    /// The attribute by which a module names its triple.
    pub const TRIPLE: &str = "llvm.target_triple";

    /// How the data layouts of today's 64-bit machines differ from LLVM's defaults.
    pub const USUAL_LAYOUT: &str = "i64:64-i128:128-f80:128";

    /// The baseline of a 64-bit machine or a device. The error says what is expected.
    pub fn named(triple: &str) -> Result<Target, String> {
        triple::check_triple(triple).map(|()| Target { triple: Some(Name::new(triple)), ..Target::HOST })
    }

    /// The target that the value of [`Target::TRIPLE`] names, or else this machine.
    pub fn of_attr(triple: Option<Attr>) -> Target {
        Target { triple: triple.and_then(Attr::as_string), ..Target::HOST }
    }

    pub fn of_module(ir: &Body) -> Target {
        Target::of_attr(ir.attr(ir.root(), Target::TRIPLE))
    }

    /// With the instructions of the processor `name`, as clang calls it. The error says what is expected.
    pub fn with_cpu(self, name: &str) -> Result<Target, String> {
        if name == "native" {
            return if self.triple.is_none() { Ok(self) } else { Err("'native' cannot go with a triple".into()) };
        }
        if self.architecture() == Architecture::X86_64 && processors::x86_64().all(|known| known.0 != name) {
            let hint = suggestion(name, processors::x86_64().map(|known| known.0));
            return Err(format!("expected an x86-64 processor, such as x86-64-v3 or znver4{hint}"));
        }
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
            return Err("expected the name of a processor".into());
        }
        Ok(Target { cpu: Some(Name::new(name)), ..self })
    }

    #[must_use]
    pub fn with_triple_of(self, other: Target) -> Target {
        Target { triple: other.triple, ..self }
    }

    #[must_use]
    pub fn tuned_for(self, machine: Machine) -> Target {
        Target { tuning: Some(machine), ..self }
    }

    /// `None` stands for this machine's.
    pub fn triple(self) -> Option<&'static str> {
        self.triple.map(Name::as_str)
    }

    /// `None` stands for this machine's, or for the baseline if there is a triple.
    pub fn cpu(self) -> Option<&'static str> {
        self.cpu.map(Name::as_str)
    }

    pub fn is_tuned(self) -> bool {
        self.tuning.is_some()
    }

    pub fn is_host(self) -> bool {
        self.triple.is_none() && self.cpu.is_none()
    }

    pub fn is_device(self) -> bool {
        matches!(self.architecture(), Architecture::Spir | Architecture::Nvptx)
    }

    pub fn architecture(self) -> Architecture {
        match self.triple().map_or(std::env::consts::ARCH, |triple| triple.split('-').next().unwrap_or_default()) {
            "x86_64" | "amd64" => Architecture::X86_64,
            "aarch64" | "arm64" | "arm64e" => Architecture::AArch64,
            "riscv64" => Architecture::RiscV,
            "loongarch64" => Architecture::LoongArch,
            "powerpc64" if self.triple.is_none() && cfg!(target_endian = "little") => Architecture::PowerLittleEndian,
            "powerpc64" | "ppc64" => Architecture::PowerBigEndian,
            "powerpc64le" | "ppc64le" => Architecture::PowerLittleEndian,
            "spir64" | "spirv64" => Architecture::Spir,
            "nvptx64" => Architecture::Nvptx,
            _ => Architecture::Other,
        }
    }

    pub fn system(self) -> System {
        const WORDS: [(&str, System); 7] = [
            ("linux", System::Linux),
            ("apple", System::Apple),
            ("macos", System::Apple),
            ("freebsd", System::FreeBsd),
            ("windows", System::Windows),
            ("mingw", System::Windows),
            ("aix", System::Aix),
        ];
        let text = self.triple().unwrap_or(std::env::consts::OS);
        WORDS.into_iter().find(|(word, _)| text.contains(word)).map_or(System::Other, |(_, system)| system)
    }

    /// Whether the triple names Windows with Microsoft's tools.
    #[doc(hidden)]
    pub fn is_msvc(self) -> bool {
        let mut parts = self.triple().unwrap_or_default().split('-').skip(2);
        parts.next().is_some_and(|system| system.starts_with("win"))
            && parts.next().is_some_and(|environment| environment.starts_with("msvc"))
    }

    /// The vectors and the caches to choose sizes for.
    pub fn machine(self) -> Machine {
        let named = processors::x86_64().find(|known| Some(known.0) == self.cpu()).map(|known| known.1);
        let otherwise = || if self.is_host() { Machine::host() } else { Machine::baseline(self.architecture()) };
        self.tuning.or(named).unwrap_or_else(otherwise)
    }
}
