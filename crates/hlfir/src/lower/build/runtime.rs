//! Calling Flang's run-time library.

use terrace_dialects::arith;
use terrace_dialects::llvm::{self, Linkage};
use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Builder, Name, Placement, Type, Value, Values};

use super::{entity, temporary};
use crate::types;

/// What starts the name of each function of the library.
pub const PREFIX: &str = "_FortranA";

/// An argument, as the library takes it.
#[derive(Clone, Copy)]
pub enum Argument {
    Plain(Value),
    /// A descriptor for an entity, or a null pointer.
    Described(Option<Value>),
    /// C's `int`, which also serves for a `bool`.
    Int(Mixed),
    Long(Mixed),
    /// The file and the line of the call, for the library's messages.
    Source,
}

pub fn described(entity: Value) -> Argument {
    Argument::Described(Some(entity))
}

pub fn call(b: &mut Builder<'_>, name: &str, arguments: &[Argument]) {
    invoke(b, name, arguments, &[]);
}

pub fn call_for(b: &mut Builder<'_>, name: &str, arguments: &[Argument], result: Type) -> Value {
    invoke(b, name, arguments, &[result])[0]
}

fn invoke(b: &mut Builder<'_>, name: &str, arguments: &[Argument], results: &[Type]) -> Values {
    let mut operands = Values::new();
    for &argument in arguments {
        match argument {
            Argument::Plain(value) => operands.push(value),
            Argument::Described(Some(entity)) => operands.push(entity::descriptor(b, entity)),
            Argument::Described(None) => operands.push(null(b)),
            Argument::Int(number) => operands.push(entity::integer(b, number, Type::I32)),
            Argument::Long(number) => operands.push(entity::integer(b, number, Type::I64)),
            Argument::Source => operands.extend(source(b)),
        }
    }
    fir::call(b, Some(Attr::symbol(Name::new(format!("{PREFIX}{name}")))), &operands, results).results
}

pub fn null(b: &mut Builder<'_>) -> Value {
    fir::zero_bits(b, fir_types::reference(Type::I8))
}

fn source(b: &mut Builder<'_>) -> [Value; 2] {
    let Some(at) = b.scope.context.file_position(b.loc) else { return [null(b), arith::number(b, Type::I32, 0)] };
    let text = format!("{}\0", at.file);
    // FNV-1a, so that the symbol is the same in each run.
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    let name = Name::new(format!("terrace_source_{hash:x}"));
    b.request_symbol(name, Placement::Back, |b| _ = llvm::global_string(b, name, Linkage::Private, text.as_bytes()));
    [llvm::mlir_addressof(b, name, llvm::ptr()), arith::number(b, Type::I32, at.start.0.into())]
}

/// The address of a descriptor for `variable` that the library may change, and will not reallocate.
pub fn changeable(b: &mut Builder<'_>, variable: Value) -> Value {
    let mut descriptor = entity::descriptor(b, variable);
    let plain = types::variable_type(b.ty(descriptor), false);
    if plain != b.ty(descriptor) && !types::has_assumed_rank(plain) {
        descriptor = fir::rebox(b, descriptor, None, None, plain);
    }
    temporary::spill(b, descriptor)
}

/// A flag for the library: 1 for a true logical, and 0 for a false one or for none.
pub fn boolean(b: &mut Builder<'_>, logical: Option<Value>) -> Argument {
    let Some(logical) = logical else { return Argument::Int(Mixed::ZERO) };
    let holds = entity::truth(b, logical);
    Argument::Plain(arith::extui(b, holds, Type::I32))
}

/// The category and the kind of a type, as they are in the library's names: `Real8`.
pub fn type_name(ty: Type) -> String {
    let category = match () {
        () if types::is_logical(ty) => "Logical",
        () if fir_types::is_unsigned(ty) => "Unsigned",
        () if ty.is_float() => "Real",
        () if fir_types::is_complex(ty) => "Complex",
        () => "Integer",
    };
    format!("{category}{}", kind(ty))
}

/// Fortran's `KIND` of a number or a logical.
pub fn kind(ty: Type) -> i64 {
    let ty = ty.as_complex().unwrap_or(ty);
    let named = [&fir_types::LOGICAL, &fir_types::INTEGER, &fir_types::UNSIGNED]
        .into_iter()
        .find_map(|def| fir_types::number_in(ty, def));
    if ty == Type::BF16 { 3 } else { named.unwrap_or_else(|| i64::from(ty.bit_width().unwrap_or(64)) / 8) }
}
