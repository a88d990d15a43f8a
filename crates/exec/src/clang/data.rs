//! Defining large variables by their bytes, so that clang never parses their numbers.
//!
//! Assembly with `.incbin` suits every object format, and needs no linker. But clang then holds the bytes twice, so
//! where a linker runs anyway, they go straight into an ELF object.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use object::write::{self, SymbolSection};
use object::{BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, elf};
use terrace_export::Blob;
use terrace_ir::{Architecture, Result, System, Target};
use terrace_ll::{Ident, Linkage, Symbol, Variable, Visibility};

use super::{cannot_write, is_local};

/// What LLVM gives a large variable that asks for no alignment.
const USUAL_ALIGNMENT: u64 = 16;

/// Above the numbers by which LLVM tells apart its own sections of one name.
const FIRST_SECTION_ID: usize = 1 << 30;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Elf,
    MachO,
    Coff,
}

/// How a target's assembler is told about data.
#[derive(Clone, Copy)]
pub struct Assembler {
    format: Format,
    is_big_endian: bool,
}

fn is_weak(symbol: &Symbol) -> bool {
    matches!(symbol.linkage, Linkage::Weak | Linkage::WeakOdr | Linkage::Linkonce | Linkage::LinkonceOdr)
}

/// Whether every version of the assembler reads `name` as it is.
fn is_plain(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte))
}

fn alignment(symbol: &Symbol, blob: &Blob) -> u64 {
    symbol.align.unwrap_or(USUAL_ALIGNMENT).max(blob.align)
}

/// An ELF object of nothing but data. It borrows the bytes.
pub struct DataObject<'a>(write::Object<'a>);

impl<'a> DataObject<'a> {
    /// `None` for a target whose objects must also state an ABI.
    pub fn new(target: Target) -> Option<DataObject<'a>> {
        let architecture = match (target.system(), target.architecture()) {
            (System::Linux, Architecture::X86_64) => object::Architecture::X86_64,
            (System::Linux, Architecture::AArch64) => object::Architecture::Aarch64,
            _ => return None,
        };
        let mut object = write::Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
        // Without this, the linker would make the stack executable.
        object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
        Some(DataObject(object))
    }

    /// Defines `variable`, which is not local, under `name`. `bytes` are those of `blob`.
    pub fn define(&mut self, variable: &Variable, name: &str, blob: &Blob, bytes: &'a [u8]) {
        let symbol = &variable.symbol;
        let (usual, kind) =
            if variable.constant { (".rodata", SectionKind::ReadOnlyData) } else { (".data", SectionKind::Data) };
        let section_name = symbol.section.as_ref().map_or(usual.as_bytes(), |name| name.as_bytes());
        let section = self.0.add_section(Vec::new(), section_name.into(), kind);
        self.0.set_section_data(section, bytes, alignment(symbol, blob));
        let binding = if is_weak(symbol) { elf::STB_WEAK } else { elf::STB_GLOBAL };
        let st_other = match symbol.visibility {
            None => elf::STV_DEFAULT,
            Some(Visibility::Hidden) => elf::STV_HIDDEN,
            Some(Visibility::Protected) => elf::STV_PROTECTED,
        };
        self.0.add_symbol(write::Symbol {
            name: name.into(),
            value: 0,
            size: blob.size,
            kind: SymbolKind::Data,
            scope: object::SymbolScope::Dynamic,
            weak: is_weak(symbol),
            section: SymbolSection::Section(section),
            flags: SymbolFlags::Elf { st_info: binding << 4 | elf::STT_OBJECT, st_other },
        });
    }

    pub fn write(&self, path: &Path) -> Result {
        let write = || {
            let mut out = write::StreamingBuffer::new(BufWriter::new(File::create(path)?));
            self.0.emit(&mut out).map_err(io::Error::other)?;
            out.result()?;
            io::Write::flush(&mut out.into_inner())
        };
        write().map_err(|error| cannot_write(path, &error))
    }
}

impl Assembler {
    /// `None` if the format of the objects, or the order of the bytes, is not known.
    pub fn of(target: Target) -> Option<Assembler> {
        let format = match target.system() {
            System::Linux | System::FreeBsd => Format::Elf,
            System::Apple => Format::MachO,
            System::Windows => Format::Coff,
            System::Aix | System::Other => return None,
        };
        let is_big_endian = target.architecture() == Architecture::PowerBigEndian;
        (target.architecture() != Architecture::Other).then_some(Assembler { format, is_big_endian })
    }

    /// Whether it can say all that there is to say about `symbol`.
    pub fn can_define(self, symbol: &Symbol) -> bool {
        let is_elf = self.format == Format::Elf;
        let has_plain_name = matches!(&symbol.name, Ident::Named(name)
            if is_plain(name.as_bytes()) && !name.as_bytes().starts_with(b".") && !name.as_bytes().starts_with(b"llvm."));
        let is_global = symbol.linkage == Linkage::External || (is_weak(symbol) && self.format != Format::Coff);
        (is_local(symbol) || (is_global && has_plain_name))
            && symbol.section.as_ref().is_none_or(|section| is_elf && is_plain(section.as_bytes()))
            && symbol.thread_local.is_none()
            && symbol.comdat.is_none()
            && symbol.address_space == 0
    }

    /// Writes `blob` to `file`, and returns the lines that define `variable` from it, under `name`. Each
    /// variable of a module has another `number`.
    pub fn define(self, variable: &Variable, name: &str, number: usize, blob: &Blob, file: &Path) -> Result<String> {
        File::create(file)
            .and_then(|mut out| blob.write(self.is_big_endian, &mut out))
            .map_err(|error| cannot_write(file, &error))?;
        let symbol = &variable.symbol;
        let name = if self.format == Format::MachO { format!("\"_{name}\"") } else { format!("\"{name}\"") };
        let mut text = format!("{}\n", self.section(variable, number));
        for directive in self.binding(symbol) {
            _ = writeln!(text, "{directive} {name}");
        }
        if self.format == Format::Elf {
            _ = writeln!(text, ".type {name},@object\n.size {name},{}", blob.size);
        }
        _ = write!(text, ".p2align {}\n{name}:\n.incbin \"", alignment(symbol, blob).ilog2());
        for &byte in file.as_os_str().as_encoded_bytes() {
            _ = write!(text, "\\{byte:03o}");
        }
        Ok(text + "\"\n.text\n")
    }

    fn section(self, variable: &Variable, number: usize) -> String {
        match (self.format, variable.constant) {
            (Format::Elf, is_constant) => {
                let (usual, flags) = if is_constant { (".rodata", "a") } else { (".data", "aw") };
                let name = variable.symbol.section.as_ref().map_or(usual.into(), ToString::to_string);
                format!(".section \"{name}\",\"{flags}\",@progbits,unique,{}", FIRST_SECTION_ID + number)
            }
            (Format::MachO, true) => ".const".into(),
            (Format::Coff, true) => ".section .rdata,\"dr\"".into(),
            (Format::MachO | Format::Coff, false) => ".data".into(),
        }
    }

    /// The directives for the linkage and the visibility of `symbol`.
    fn binding(self, symbol: &Symbol) -> Vec<&'static str> {
        let mut directives = match self.format {
            _ if is_local(symbol) => return Vec::new(),
            Format::Elf if is_weak(symbol) => vec![".weak"],
            Format::MachO if is_weak(symbol) => vec![".globl", ".weak_definition"],
            _ => vec![".globl"],
        };
        match (self.format, symbol.visibility) {
            (Format::Elf, Some(Visibility::Hidden)) => directives.push(".hidden"),
            (Format::Elf, Some(Visibility::Protected)) => directives.push(".protected"),
            (Format::MachO, Some(Visibility::Hidden)) => directives.push(".private_extern"),
            _ => {}
        }
        directives
    }
}
