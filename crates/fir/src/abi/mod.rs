//! How arguments and results cross a call: Fortran's own conventions, and each machine's for C.

mod aarch64;
mod call;
mod function;
mod memory;
mod power;
mod riscv;
mod x86_64;

use terrace_dialects::func;
use terrace_ir::{
    Architecture, Attr, Body, Dictionary, FunctionType, Result, Scope, SmallVec, System, Target, Type, Types, bail,
};

use crate::attrs::is_bind_c;
use crate::codegen::layout_of;
use crate::transform::rewrite_each;
use crate::{ops as fir, types};

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    X86_64,
    AArch64,
    /// RISC-V and LoongArch, with 64-bit floats in registers.
    RiscV,
    Power {
        is_aix: bool,
    },
    Other,
}

impl Family {
    /// The machine that a module's triple names, or else the one that this program runs on.
    pub fn of(module: &Body) -> Family {
        let target = Target::of_module(module);
        match (target.architecture(), target.system()) {
            (_, System::Windows) => Family::Other,
            (Architecture::X86_64, _) => Family::X86_64,
            (Architecture::AArch64, _) => Family::AArch64,
            (Architecture::RiscV | Architecture::LoongArch, _) => Family::RiscV,
            (Architecture::PowerLittleEndian, _) => Family::Power { is_aix: false },
            (Architecture::PowerBigEndian, System::Aix) => Family::Power { is_aix: true },
            _ => Family::Other,
        }
    }
}

/// Which conventions to apply.
#[derive(Clone, Copy)]
pub struct Conventions {
    /// The caller passes the address for a result that is an array, a descriptor or a derived type.
    pub abstract_results: bool,
    /// With a machine, small integers are extended and a host's variables go in the static chain.
    pub machine: Option<Family>,
    /// The length of each string follows all other arguments.
    pub strings: bool,
    pub complex_numbers: bool,
    pub structs: bool,
    /// Free the stack that a call takes right after it. Without that, each slot must be moved out of any loop.
    pub restores_stack: bool,
}

impl Conventions {
    pub const NONE: Conventions = Conventions {
        abstract_results: false,
        machine: None,
        strings: false,
        complex_numbers: false,
        structs: false,
        restores_stack: false,
    };

    pub fn all(machine: Family) -> Conventions {
        Conventions {
            abstract_results: true,
            machine: Some(machine),
            strings: true,
            complex_numbers: true,
            structs: true,
            restores_stack: false,
        }
    }
}

/// How one argument is passed.
#[derive(Clone, PartialEq)]
enum Passing {
    Direct,
    /// As its first member, with its second after all other arguments.
    WithLength,
    /// As one argument for each member of a tuple that has the same bytes.
    Parts(Types),
    /// As a copy on the stack.
    OnStack,
    /// As the address of a copy.
    ByAddress,
}

#[derive(Clone, Copy, PartialEq)]
enum Returning {
    Direct,
    /// As another type that has the same bytes.
    As(Type),
    /// As the address that is in a `C_PTR` or `C_FUNPTR`.
    AsAddress,
    /// At an address that is passed first, which C's conventions may know of as `sret`.
    InMemory {
        sret: bool,
    },
}

impl Returning {
    fn in_parts(parts: &[Type]) -> Returning {
        Returning::As(if let [only] = *parts { only } else { types::tuple(parts) })
    }
}

/// The registers that are left for arguments.
struct Registers {
    integers: usize,
    floats: usize,
}

impl Registers {
    fn needs(parts: &[Type]) -> (usize, usize) {
        let floats = parts.iter().filter(|ty| ty.is_float() || ty.is_vector() || ty.is(&types::VECTOR)).count();
        let is_wide = |ty: &&Type| **ty == Type::I128 || types::number_in(**ty, &types::LOGICAL) == Some(16);
        (parts.len() - floats + parts.iter().filter(is_wide).count(), floats)
    }

    fn have_room(&self, parts: &[Type]) -> bool {
        let (integers, floats) = Registers::needs(parts);
        integers <= self.integers && floats <= self.floats
    }

    fn take(&mut self, parts: &[Type]) {
        let (integers, floats) = Registers::needs(parts);
        (self.integers, self.floats) = (self.integers.saturating_sub(integers), self.floats.saturating_sub(floats));
    }
}

/// How the calls of one signature are made.
struct Plan {
    ty: FunctionType<'static>,
    arguments: SmallVec<[Passing; 8]>,
    result: Returning,
}

/// The types of the address and the length in a string, or in a function that gives one.
fn address_and_length(ty: Type) -> Option<[Type; 2]> {
    match (types::number_in(ty, &types::BOX_CHAR), types::as_tuple(ty)) {
        (Some(kind), _) => Some([types::reference(types::character(types::CharType { kind, len: None })), Type::I64]),
        (_, Some(&[function, length])) if types::is_integer(length) => {
            (function.is(&types::BOX_PROC) || function.as_function().is_some()).then_some([function, length])
        }
        _ => None,
    }
}

impl Conventions {
    /// The machine that decides how to pass a `ty`, if that is not left to LLVM.
    fn machine_for(self, ty: Type) -> Option<Family> {
        self.machine
            .filter(|_| (self.complex_numbers && types::is_complex(ty)) || (self.structs && ty.is(&types::RECORD)))
    }

    fn returning(self, ty: Type, bind_c: bool) -> Result<Returning> {
        let is_abstract = ty.is(&types::ARRAY) || types::is_box(ty) || (ty.is(&types::RECORD) && !bind_c);
        match self.machine_for(ty) {
            _ if self.abstract_results && types::is_c_pointer(ty) => Ok(Returning::AsAddress),
            _ if self.abstract_results && is_abstract => Ok(Returning::InMemory { sret: false }),
            None => Ok(Returning::Direct),
            Some(Family::X86_64) => x86_64::returning(ty),
            Some(Family::AArch64) => aarch64::returning(ty),
            Some(Family::RiscV) => riscv::returning(ty),
            Some(Family::Power { is_aix }) => power::returning(ty, is_aix),
            Some(Family::Other) => bail!("how this target returns '{ty}' is not known"),
        }
    }

    fn passing(self, ty: Type, left: &Registers) -> Result<Passing> {
        match self.machine_for(ty) {
            None if self.strings && address_and_length(ty).is_some() => Ok(Passing::WithLength),
            None => Ok(Passing::Direct),
            Some(Family::X86_64) => x86_64::passing(ty, left),
            Some(Family::AArch64) => aarch64::passing(ty),
            Some(Family::RiscV) => riscv::passing(ty, left),
            Some(Family::Power { is_aix }) => power::passing(ty, is_aix),
            Some(Family::Other) => bail!("how this target passes '{ty}' is not known"),
        }
    }

    /// `None` if the signature stays as it is.
    fn plan(self, inputs: &[Type], results: &[Type], bind_c: bool) -> Result<Option<Plan>> {
        let result = if let [only] = *results { self.returning(only, bind_c)? } else { Returning::Direct };
        let integers = if self.machine == Some(Family::X86_64) { 6 } else { 8 };
        let mut left =
            Registers { integers: integers - usize::from(matches!(result, Returning::InMemory { .. })), floats: 8 };
        let mut arguments = SmallVec::new();
        for &ty in inputs {
            let passing = self.passing(ty, &left)?;
            match &passing {
                Passing::Parts(parts) => left.take(parts),
                Passing::OnStack => {}
                _ if ty == Type::F80 => {}
                _ => left.take(&[ty]),
            }
            arguments.push(passing);
        }
        let changes = result != Returning::Direct || arguments.iter().any(|passing| *passing != Passing::Direct);
        let ty = || Type::function(inputs, results).as_function().expect("it is a function type");
        Ok(changes.then(|| Plan { ty: ty(), arguments, result }))
    }

    /// Rewrites the function that is the root of `ir`, if it is one, and every call and function value in `ir`.
    pub fn apply(self, ir: &mut Body, scope: Scope<'_>) -> Result {
        let wanted = |ir: &Body, op| {
            call::is_call(ir, op)
                || ir.is::<func::Func>(op)
                || ir.is::<fir::SaveResult>(op)
                || call::named_function(ir, op).is_some()
        };
        rewrite_each(ir, scope, wanted, |b, op| match (b.view::<func::Func>(op), b.view::<fir::SaveResult>(op)) {
            (Some(function), _) => function::rewrite(b, function, self),
            (_, Some(save)) => {
                if self.abstract_results {
                    fir::store(b, save.value, save.memref);
                    b.erase_op(op);
                }
                Ok(())
            }
            _ if call::is_call(b, op) => call::rewrite(b, op, self),
            _ => call::retype_function_value(b, op, self),
        })
    }
}

/// A type and its attributes, for each argument.
type Parameters = Vec<(Type, Dictionary)>;

impl Plan {
    /// The arguments after rewriting, given the attributes of each before.
    fn parameters(&self, attrs: impl Fn(usize) -> Dictionary) -> Result<Parameters> {
        let on_stack = |name: &str, ty: Type, attrs: Dictionary| {
            let (ty, align) = (in_memory(ty), Attr::int(Type::I32, layout_of(ty)?.align.max(8) as i64));
            let attrs = attrs.with(name, Some(Attr::of_type(ty))).with("llvm.align", Some(align));
            Result::<_>::Ok((types::reference(ty), attrs))
        };
        let (mut parameters, mut lengths) = (Parameters::new(), Parameters::new());
        match (self.result, self.ty.results) {
            (Returning::InMemory { sret: true }, &[ty]) => {
                parameters.push(on_stack("llvm.sret", ty, Dictionary::EMPTY)?)
            }
            (Returning::InMemory { .. }, &[ty]) => parameters.push((types::reference(ty), Dictionary::EMPTY)),
            _ => {}
        }
        for (index, (&ty, passing)) in self.ty.inputs.iter().zip(&self.arguments).enumerate() {
            match (passing, address_and_length(ty)) {
                (Passing::WithLength, Some([address, length])) => {
                    parameters.push((address, attrs(index)));
                    lengths.push((length, Dictionary::EMPTY));
                }
                (Passing::Parts(parts), _) => {
                    let first_only = [attrs(index)].into_iter().chain(std::iter::repeat(Dictionary::EMPTY));
                    parameters.extend(parts.iter().copied().zip(first_only));
                }
                (Passing::OnStack, _) => parameters.push(on_stack("llvm.byval", ty, attrs(index))?),
                (Passing::ByAddress, _) => parameters.push((types::reference(in_memory(ty)), attrs(index))),
                _ => parameters.push((ty, attrs(index))),
            }
        }
        parameters.append(&mut lengths);
        Ok(parameters)
    }

    fn results(&self) -> Types {
        match self.result {
            Returning::Direct => self.ty.results.into(),
            Returning::As(ty) => Types::from_slice(&[ty]),
            Returning::AsAddress => Types::from_slice(&[types::reference(Type::NONE)]),
            Returning::InMemory { .. } => Types::new(),
        }
    }

    fn function_type(&self, parameters: &Parameters) -> Type {
        Type::function(&parameters.iter().map(|parameter| parameter.0).collect::<Types>(), &self.results())
    }
}

/// `attrs`, and how an integer narrower than 32 bits is extended.
fn with_extension(ty: Type, attrs: Dictionary) -> Dictionary {
    if ty.int_width().is_none_or(|width| width >= 32) {
        return attrs;
    }
    attrs.with(if ty == Type::I1 || ty.is_unsigned() { "llvm.zeroext" } else { "llvm.signext" }, Some(Attr::unit()))
}

/// The type that a signature gives to a `ty` in memory.
fn in_memory(ty: Type) -> Type {
    ty.as_complex().map_or(ty, |part| types::tuple(&[part; 2]))
}

/// Whether `parts` are the real and the imaginary part of a `ty`.
fn are_members(parts: &[Type], ty: Type) -> bool {
    ty.as_complex().is_some_and(|part| *parts == [part; 2])
}
