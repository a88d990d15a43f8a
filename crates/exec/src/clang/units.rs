//! From a lowered module to the files that clang compiles and links.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use terrace_export::Blob;
use terrace_ir::{Architecture, Context, Result};
use terrace_ll::{FloatKind, Function, Ident, Linkage, Linker, Module, Renames, Symbol, TypeKind, Visibility};

use super::data::{Assembler, DataObject};
use super::split::Split;
use super::{Job, Product, cannot_write, is_local, older};

/// Where it can, LLVM rounds to `bf16` with `vcvtneps2bf16`, which flushes subnormal numbers to zero.
const EXACT_BF16: [&str; 2] = ["-mno-avx512bf16", "-mno-avxneconvert"];

/// A file of LLVM IR.
pub struct Unit {
    pub path: PathBuf,
    /// Whether the processor may have an instruction that rounds its `bf16` numbers wrongly.
    pub may_flush_bf16: bool,
}

impl Unit {
    pub fn flags(&self) -> Vec<OsString> {
        EXACT_BF16.into_iter().filter(|_| self.may_flush_bf16).map(OsString::from).collect()
    }
}

/// The files for all the modules of one job.
pub struct Units<'a> {
    job: &'a Job<'a>,
    work: &'a Path,
    pub sources: Vec<Unit>,
    pub objects: Vec<PathBuf>,
}

/// The new names of the local symbols of one module that other files refer to.
struct Names {
    module: usize,
    renames: Renames,
}

impl Names {
    /// Gives the local `symbol`, which is at `position` in its module, a name that no other module has.
    fn rename(&mut self, position: usize, symbol: &Symbol) -> String {
        let mut name = format!("{}.terrace.{}.{position}", symbol.name, self.module);
        name.retain(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter));
        // A leading dot or `L` can make a name temporary.
        if !name.starts_with(|letter: char| letter.is_ascii_lowercase() || letter == '_') {
            name.insert(0, '_');
        }
        self.renames.insert(symbol.name.clone(), name.as_str().into());
        name
    }
}

/// Lets the other objects of the product, and nothing else, refer to the local `symbol`.
fn share(symbol: &mut Symbol) {
    (symbol.linkage, symbol.visibility, symbol.dso_local) = (Linkage::External, Some(Visibility::Hidden), true);
}

impl<'a> Units<'a> {
    /// Writes them into the folder `work`, for clang `version`.
    pub fn write(context: &Context, job: &'a Job<'a>, version: u32, work: &'a Path) -> Result<Units<'a>> {
        let mut units = Units { job, work, sources: Vec::new(), objects: Vec::new() };
        let is_wanted = |symbol: &Symbol| Assembler::of(job.target).is_some_and(|it| it.can_define(symbol));
        // Without optimisation, starting clang takes longer than compiling a usual module, so they go in one file.
        let mut joined: Option<(usize, Linker)> = None;
        for (number, ir) in job.modules.iter().enumerate() {
            let (mut module, blobs) = terrace_export::to_llvm_ir_and_blobs(context, ir, &is_wanted)?;
            older::adapt(&mut module, version);
            match &mut joined {
                _ if job.level > 0 || job.modules.len() == 1 || !blobs.is_empty() || !Linker::takes(&module) => {
                    units.add(module, &blobs, number)?;
                }
                None => joined = Some((number, Linker::new(module))),
                Some((_, linker)) if linker.agrees_with(&module) => linker.add(module),
                Some(_) => units.add(module, &blobs, number)?,
            }
        }
        if let Some((number, linker)) = joined {
            units.add(linker.finish(), &[], number)?;
        }
        Ok(units)
    }

    fn add(&mut self, mut module: Module, blobs: &[(usize, Blob)], number: usize) -> Result {
        let (job, assembler) = (self.job, Assembler::of(self.job.target));
        let is_baseline = job.target.triple().is_some() && job.target.cpu().is_none();
        let may_flush_bf16 = job.target.architecture() == Architecture::X86_64
            && !is_baseline
            && module.functions.iter().any(has_bf16)
            && !module.functions.iter().any(is_bf16_intrinsic);
        // In an object, a shared symbol would stay global, and could clash with that of another object.
        let split = if job.product == Product::Object { None } else { Split::plan(&module, job.level) };
        let mut names = Names { module: number, renames: Renames::default() };
        if let Some(assembler) = assembler {
            self.define_data(&mut module, blobs, assembler, &mut names)?;
        }
        let parts = match split {
            None => vec![module],
            Some(split) => {
                split.for_each_shared(&mut module, |position, symbol| {
                    if is_local(symbol) {
                        names.rename(position, symbol);
                        share(symbol);
                    }
                });
                split.apply(module)
            }
        };
        for part in parts {
            let path = self.work.join(format!("module{}.ll", self.sources.len()));
            File::create(&path)
                .and_then(|mut file| part.write_renamed(&names.renames, &mut file))
                .map_err(|error| cannot_write(&path, &error))?;
            self.sources.push(Unit { path, may_flush_bf16 });
        }
        Ok(())
    }

    /// Defines the variable of each of `blobs` outside the LLVM IR, which then declares it.
    fn define_data(
        &mut self,
        module: &mut Module,
        blobs: &[(usize, Blob)],
        assembler: Assembler,
        names: &mut Names,
    ) -> Result {
        let is_linked = self.job.product != Product::Object;
        let mut object = DataObject::new(self.job.target).filter(|_| is_linked && !blobs.is_empty());
        for &(position, ref blob) in blobs {
            let variable = &mut module.variables[position];
            let was_local = is_local(&variable.symbol);
            let name =
                if was_local { names.rename(position, &variable.symbol) } else { variable.symbol.name.to_string() };
            if was_local && is_linked {
                share(&mut variable.symbol);
            }
            if let Some((object, bytes)) = object.as_mut().zip(blob.as_stored()) {
                object.define(variable, &name, blob, bytes);
            } else {
                let file = self.work.join(format!("data{}-{position}", names.module));
                module.asm.push(assembler.define(variable, &name, position, blob, &file)?.into());
            }
            variable.symbol.linkage = Linkage::External;
            variable.symbol.dso_local |= was_local;
        }
        if let Some(object) = object {
            let path = self.work.join(format!("data{}.o", names.module));
            object.write(&path)?;
            self.objects.push(path);
        }
        Ok(())
    }
}

/// Whether an instruction of `function` gives a `bfloat`, or a vector of those.
fn has_bf16(function: &Function) -> bool {
    let results = function.blocks.iter().flat_map(|block| &block.instructions).filter_map(|each| each.result);
    results
        .map(|result| function.type_of(result))
        .any(|ty| *ty.sequence().map_or(ty, |(_, element)| element).kind() == TypeKind::Float(FloatKind::BFloat))
}

/// Whether `function` is an intrinsic of x86 that needs the features which [`EXACT_BF16`] turns off.
fn is_bf16_intrinsic(function: &Function) -> bool {
    const FAMILIES: [&str; 4] = ["llvm.x86.avx512bf16.", "llvm.x86.avx10.", "llvm.x86.vbcstne", "llvm.x86.vcvtne"];
    let Ident::Named(name) = &function.symbol.name else { return false };
    FAMILIES.iter().any(|family| name.as_bytes().starts_with(family.as_bytes()))
}
