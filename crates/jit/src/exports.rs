//! Showing the program's symbols to the dynamic loader, so that a library can call back.
//!
//! The loader knows only files. It gets a shared object with no code, whose symbols are absolute addresses.

use std::io::Write;
use std::path::Path;

use foldhash::HashSet;
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::write::elf::{FileHeader, ProgramHeader, Sym, Writer};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationTarget, elf};
use terrace_ir::{Diagnostic, Name, Result};

use crate::libraries;

/// What a library's file says that it expects of the program.
pub struct Expectations {
    /// The symbols that it refers to or defines. A definition in the program takes precedence for both.
    pub symbols: HashSet<Vec<u8>>,
    /// The symbols that it defines and that are looked up for a library: by itself, or, for `malloc`, by libc.
    pub own_symbols: Vec<Vec<u8>>,
    /// Whether loading it runs more than the one function that the C compiler adds to every library.
    pub has_constructors: bool,
}

impl Expectations {
    /// `None` for a library that the loader has yet to search for, or that is not ELF.
    pub fn of(library: &Path) -> Option<Expectations> {
        let bytes = std::fs::read(library).ok()?;
        let file = ElfFile64::<Endianness>::parse(&*bytes).ok()?;
        let relocations = file.dynamic_relocations().into_iter().flatten();
        let relocated: HashSet<_> = relocations.map(|(_, relocation)| relocation.target()).collect();
        let is_looked_up = |symbol: &ElfSymbol64<'_, '_, Endianness>| {
            symbol.name_bytes() == Ok(b"malloc") || relocated.contains(&RelocationTarget::Symbol(symbol.index()))
        };
        let own = file.dynamic_symbols().filter(|symbol| symbol.is_definition() && is_looked_up(symbol));
        Some(Expectations {
            own_symbols: own.filter_map(|symbol| Some(symbol.name_bytes().ok()?.to_vec())).collect(),
            symbols: file.dynamic_symbols().filter_map(|symbol| Some(symbol.name_bytes().ok()?.to_vec())).collect(),
            has_constructors: file.section_by_name(".init_array").is_some_and(|list| list.size() > 8),
        })
    }
}

/// Makes each name stand for its address in the libraries that are loaded from now on.
pub fn publish(symbols: &[(Name, usize)]) -> Result {
    if symbols.is_empty() || cfg!(target_vendor = "apple") {
        return Ok(());
    }
    let write = || -> std::result::Result<_, Box<dyn std::error::Error>> {
        let mut file = tempfile::Builder::new().prefix("terrace-symbols-").tempfile()?;
        file.write_all(&shared_object(symbols).map_err(|error| error.to_string())?)?;
        Ok(file)
    };
    let file = write().map_err(|error| Diagnostic::unplaced(format!("cannot write the program's symbols: {error}")))?;
    libraries::load(file.path()).map(|_| ())
}

fn shared_object(symbols: &[(Name, usize)]) -> object::write::Result<Vec<u8>> {
    const DYNAMIC_ENTRIES: usize = 6;
    let (mut bytes, count) = (Vec::new(), symbols.len() as u32 + 1);
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(3);
    let mut names = Vec::new();
    for (name, _) in symbols {
        writer.reserve_dynamic_symbol_index();
        names.push(writer.add_dynamic_string(name.as_bytes()));
    }
    let (hash, table, strings) = (writer.reserve_hash(count, count), writer.reserve_dynsym(), writer.reserve_dynstr());
    let (dynamic, end) = (writer.reserve_dynamic(DYNAMIC_ENTRIES), writer.reserved_len());

    writer.write_file_header(&FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: elf::ET_DYN,
        e_machine: if cfg!(target_arch = "x86_64") { elf::EM_X86_64 } else { elf::EM_AARCH64 },
        e_entry: 0,
        e_flags: 0,
    })?;
    writer.write_align_program_headers();
    // Without `PT_GNU_STACK`, the loader would make the stack executable.
    for (p_type, range, p_align) in
        [(elf::PT_LOAD, 0..end, 1 << 16), (elf::PT_DYNAMIC, dynamic..end, 8), (elf::PT_GNU_STACK, 0..0, 16)]
    {
        let (start, size) = (range.start as u64, range.len() as u64);
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags: elf::PF_R | elf::PF_W,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            p_align,
        });
    }
    writer.write_hash(count, count, |index| Some(elf::hash(symbols[index.checked_sub(1)? as usize].0.as_bytes())));
    writer.write_null_dynamic_symbol();
    for (name, &(_, address)) in names.into_iter().zip(symbols) {
        writer.write_dynamic_symbol(&Sym {
            name: Some(name),
            section: None,
            st_info: elf::STB_GLOBAL << 4 | elf::STT_NOTYPE,
            st_other: elf::STV_DEFAULT,
            st_shndx: elf::SHN_ABS,
            st_value: address as u64,
            st_size: 0,
        });
    }
    writer.write_dynstr();
    writer.write_align_dynamic();
    let entries: [_; DYNAMIC_ENTRIES] = [
        (elf::DT_HASH, hash),
        (elf::DT_SYMTAB, table),
        (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>()),
        (elf::DT_STRTAB, strings),
        (elf::DT_STRSZ, writer.dynstr_len()),
        (elf::DT_NULL, 0),
    ];
    for (tag, value) in entries {
        writer.write_dynamic(tag, value as u64)?;
    }
    Ok(bytes)
}
