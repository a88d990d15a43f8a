//! Where LLVM's C calling convention puts each argument and result.
//!
//! Cranelift's convention differs from it in details, so a legal signature leaves Cranelift no choice: it lists what
//! goes in registers, then fills the integer registers that remain, and then lists each word of the stack.

use terrace_dialects::llvm::{self, CConv};
use terrace_ir::function::attrs_at;
use terrace_ir::{Attr, Dictionary, OpRef, Result, SmallVec, Type, Types, bail, ensure, smallvec};

use super::shapes::{CHUNK_BITS, Part, Shapes, chunk_of, lanes_of};

const IS_X86: bool = cfg!(target_arch = "x86_64");
const INTEGER_ARGUMENTS: usize = if IS_X86 { 6 } else { 8 };
const FLOAT_ARGUMENTS: usize = 8;
const INTEGER_RESULTS: usize = if IS_X86 { 3 } else { 8 };

/// The size of the largest `byval` argument. Each of its words is a parameter.
const LARGEST_COPY: u64 = 4096;

/// The attributes that put an argument in a register of its own, which Cranelift cannot name.
const SPECIAL_REGISTERS: [&str; 5] =
    ["llvm.inalloca", "llvm.nest", "llvm.preallocated", "llvm.swiftself", "llvm.swiftasync"];

/// A function's type and attributes, as its definition or a call gives them.
pub struct Prototype<'a> {
    pub params: &'a [Type],
    pub result: Type,
    /// The `arg_attrs` of the call and of its callee. LLVM heeds both.
    pub arg_attrs: [Option<Attr>; 2],
    pub res_attrs: Option<Attr>,
    pub cconv: CConv,
}

impl Prototype<'_> {
    /// `None` unless `item` is an `llvm.func`.
    pub fn of(item: OpRef<'_>) -> Option<Prototype<'static>> {
        let function = item.view::<llvm::Func>()?;
        let ty = llvm::as_func(function.function_type)?;
        Some(Prototype {
            params: ty.params,
            result: ty.result,
            arg_attrs: [item.attr("arg_attrs"), None],
            res_attrs: item.attr("res_attrs"),
            cconv: function.cconv,
        })
    }

    fn arg_attr(&self, index: usize, name: &str) -> Option<Attr> {
        self.arg_attrs.iter().find_map(|&list| attrs_at(list, index).get(name))
    }
}

/// What kind of register a [`Piece`] asks for.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Integer,
    /// An `i128` that is an argument by itself: both halves are in registers, or both on the stack.
    IntegerPair,
    /// An `f16` or a `bf16`.
    Half,
    /// An `f32` or an `f64`.
    Float,
    /// An `f128`.
    Quad,
    Vector,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The position among the values that are in registers.
    Register(usize),
    /// The position among the words of the stack.
    Stack(usize),
    /// The x87 stack, which holds the third and fourth float result on x86-64.
    X87,
}

/// A scalar or a short vector within an argument or a result.
pub struct Piece {
    class: Class,
    /// Its parts, counted from its own first bit.
    pub parts: SmallVec<[Part; 1]>,
    /// The same bits, and any padding, as they travel.
    pub carriers: SmallVec<[Part; 2]>,
    /// Where each carrier is.
    pub places: SmallVec<[Place; 2]>,
    /// Whether the padding repeats the sign. Otherwise it is zero.
    pub is_signed: bool,
}

pub enum Argument {
    Direct(Vec<Piece>),
    /// A `byval` pointer: `bytes` bytes from behind it are on the stack, from `first_word` on.
    Copied {
        bytes: u64,
        first_word: usize,
    },
}

#[derive(Default)]
pub struct Convention {
    pub arguments: Vec<Argument>,
    /// `None` if the result goes through memory, whose address is then the first parameter.
    pub result: Option<Vec<Piece>>,
    /// The argument that is `sret`.
    pub returned_argument: Option<usize>,
    /// The legal parameters that are in registers, with the fillers.
    pub registers: Types,
    /// The legal parameters that are on the stack.
    pub stack: Types,
    pub results: Types,
    /// What code from LLVM would pass otherwise. Such a signature serves only among the functions of the program.
    unlike_c: Option<String>,
    integers: usize,
    floats: usize,
}

fn whole(ty: Type, start: u64) -> Part {
    Part { ty, start, bits: if ty.is_vector() { CHUNK_BITS } else { ty.bit_width().unwrap_or(64) } }
}

fn words(count: u64) -> SmallVec<[Part; 2]> {
    (0..count).map(|word| whole(Type::I64, 64 * word)).collect()
}

impl Piece {
    fn new(class: Class, parts: &[Part], carriers: SmallVec<[Part; 2]>) -> Piece {
        Piece { class, parts: parts.into(), carriers, places: SmallVec::new(), is_signed: false }
    }

    fn in_one(class: Class, parts: &[Part], carrier: Type) -> Piece {
        Piece::new(class, parts, smallvec![whole(carrier, 0)])
    }

    fn of_part(part: Part) -> Piece {
        let parts = &[Part { start: 0, ..part }];
        match part.ty {
            ty if ty.is_vector() => Piece::in_one(Class::Vector, parts, ty),
            ty if ty.is_float() => Piece::in_one(Class::Float, parts, ty),
            Type::I128 => Piece::new(Class::Integer, parts, words(2)),
            Type::I1 | Type::I8 | Type::I16 => Piece::in_one(Class::Integer, parts, Type::I32),
            ty => Piece::in_one(Class::Integer, parts, ty),
        }
    }
}

/// Whether LLVM widens the vector `ty` to one register, with its lanes where they lie in memory.
fn fills_one_register(ty: Type) -> bool {
    let Some((len, element)) = lanes_of(ty) else { return false };
    let has_lanes = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64].contains(&element);
    // LLVM passes `vector<1xf16>` as an integer, and a vector of three short integers lane by lane.
    let is_widened = len.is_power_of_two() && (len, element) != (1, Type::F16) || element.bit_width() == Some(32);
    has_lanes && is_widened && len as u64 * u64::from(element.bit_width().unwrap_or(0)) <= CHUNK_BITS.into()
}

impl Convention {
    pub fn new(shapes: &mut Shapes<'_>, prototype: &Prototype<'_>) -> Result<Convention> {
        let mut this = Convention::default();
        if prototype.cconv != CConv::C {
            this.unlike_c = Some(format!("the convention '{}'", prototype.cconv.keyword()));
        }
        this.place_result(shapes, prototype.result, attrs_at(prototype.res_attrs, 0))?;
        for index in 0..prototype.params.len() {
            let argument = this.place_argument(shapes, prototype, index)?;
            this.arguments.push(argument);
        }
        if !this.stack.is_empty() {
            this.registers.extend((this.integers..INTEGER_ARGUMENTS).map(|_| Type::I64));
            if cfg!(target_vendor = "apple") && !IS_X86 {
                this.unlike_c = Some("arguments on the stack".into());
            }
        }
        Ok(this)
    }

    /// Fails unless code from LLVM or from a C compiler can be on the other side of the call.
    pub fn ensure_as_in_c(&self) -> Result {
        match &self.unlike_c {
            Some(difference) => bail!("it cannot exchange {difference} with C"),
            None => Ok(()),
        }
    }

    /// The position of `place` among the legal parameters.
    pub fn position(&self, place: Place) -> usize {
        match place {
            Place::Register(position) => position,
            Place::Stack(word) => self.registers.len() + word,
            Place::X87 => unreachable!("no argument is on the x87 stack"),
        }
    }

    pub fn params(&self) -> Types {
        self.registers.iter().chain(&self.stack).copied().collect()
    }

    /// The legal type. Fixed and variable arguments do not keep their order in it, so all or none are variable.
    pub fn function_type(&self, is_variadic: bool) -> Type {
        llvm::func_type(self.result_type(), &if is_variadic { Types::new() } else { self.params() }, is_variadic)
    }

    pub fn result_type(&self) -> Type {
        match self.results[..] {
            [] => llvm::void(),
            [only] => only,
            _ => llvm::struct_type(&self.results),
        }
    }

    /// Appends the pieces of `ty` to `pieces`. LLVM passes the members of an aggregate as if each stood alone.
    fn divide(&mut self, shapes: &mut Shapes<'_>, ty: Type, pieces: &mut Vec<Piece>) -> Result {
        let parts = shapes.of(ty)?;
        if parts.is_empty() {
            return Ok(());
        }
        if let Some(members) = llvm::as_struct(ty) {
            return members.fields.iter().try_for_each(|&member| self.divide(shapes, member, pieces));
        }
        // AArch64 has rules of its own for arrays, wide integers and short vectors.
        let is_plain = chunk_of(ty) == Some(ty) || !ty.is_vector() && parts.len() == 1 && ty.int_width() <= Some(64);
        if !IS_X86 && !is_plain {
            self.unlike_c = Some(format!("'{ty}'"));
        }
        if let Some(array) = llvm::as_array(ty) {
            return (0..array.len).try_for_each(|_| self.divide(shapes, array.element, pieces));
        }
        let chunk = Type::vector(&[2], Type::I64);
        match (ty, lanes_of(ty)) {
            (Type::F16 | Type::BF16, _) => pieces.push(Piece::in_one(Class::Half, &parts, Type::F32)),
            (Type::F128, _) => pieces.push(Piece::in_one(Class::Quad, &parts, chunk)),
            (_, Some((1, element))) if fills_one_register(ty) => self.divide(shapes, element, pieces)?,
            _ if fills_one_register(ty) => {
                pieces.push(Piece::in_one(Class::Vector, &parts, chunk_of(ty).unwrap_or(chunk)));
            }
            (_, lanes) => {
                if lanes.is_some() {
                    self.unlike_c = Some(format!("'{ty}'"));
                }
                pieces.extend(parts.iter().copied().map(Piece::of_part));
            }
        }
        Ok(())
    }

    fn place_result(&mut self, shapes: &mut Shapes<'_>, ty: Type, attrs: Dictionary) -> Result {
        let (mut pieces, mut integers, mut floats, mut on_x87) = (Vec::new(), 0, 0, 0);
        self.divide(shapes, ty, &mut pieces)?;
        let mut fits = true;
        for piece in &mut pieces {
            piece.is_signed = attrs.get("llvm.signext").is_some();
            for carrier in &piece.carriers {
                let (used, available) = match piece.class {
                    Class::Integer | Class::IntegerPair => (&mut integers, INTEGER_RESULTS),
                    _ if !IS_X86 => (&mut floats, 8),
                    Class::Float if floats >= 2 => {
                        on_x87 += 1;
                        piece.places.push(Place::X87);
                        continue;
                    }
                    Class::Float | Class::Quad => (&mut floats, 2),
                    Class::Half | Class::Vector => (&mut floats, 4),
                };
                *used += 1;
                fits &= *used <= available;
                piece.places.push(Place::Register(self.results.len()));
                self.results.push(carrier.ty);
            }
        }
        fits &= on_x87 <= 2;
        // Cranelift returns nothing in `xmm2` and `xmm3`, and cannot name `x8`, which has the address on AArch64.
        let is_expressible = if IS_X86 { !fits || floats <= 2 } else { fits };
        if !is_expressible {
            self.unlike_c = Some(format!("the result '{ty}'"));
        }
        if fits && is_expressible {
            self.result = Some(pieces);
        } else {
            self.results = smallvec![llvm::ptr()];
            self.registers.push(llvm::ptr());
            self.integers = 1;
        }
        Ok(())
    }

    fn place_argument(&mut self, shapes: &mut Shapes<'_>, prototype: &Prototype<'_>, index: usize) -> Result<Argument> {
        let (ty, attr) = (prototype.params[index], |name| prototype.arg_attr(index, name));
        for name in SPECIAL_REGISTERS {
            ensure!(attr(name).is_none(), "it cannot pass an argument that is '{name}'");
        }
        if attr("llvm.sret").is_some() && !IS_X86 {
            self.unlike_c = Some("an argument that is 'llvm.sret'".into());
        } else if attr("llvm.sret").is_some() && self.results.is_empty() {
            self.returned_argument = Some(index);
            self.results.push(llvm::ptr());
        }
        if let Some(copied) = attr("llvm.byval").and_then(Attr::as_type) {
            let (bytes, natural) = (shapes.size_of(copied)?, shapes.layout.of(copied).map_or(1, |own| own.align));
            let alignment = attr("llvm.align").and_then(Attr::as_i64).map_or(natural, i64::unsigned_abs);
            ensure!(
                bytes <= LARGEST_COPY && alignment <= 16,
                "'{copied}' is too large or too aligned for 'llvm.byval'"
            );
            if alignment == 16 {
                self.align_stack();
            }
            let first_word = self.stack.len();
            self.stack.extend((0..bytes.div_ceil(8).max(1)).map(|_| Type::I64));
            return Ok(Argument::Copied { bytes, first_word });
        }
        let mut pieces = Vec::new();
        self.divide(shapes, ty, &mut pieces)?;
        for piece in &mut pieces {
            piece.is_signed = attr("llvm.signext").is_some();
            if ty == Type::I128 {
                piece.class = Class::IntegerPair;
            }
            self.place_piece(piece);
        }
        Ok(Argument::Direct(pieces))
    }

    fn place_piece(&mut self, piece: &mut Piece) {
        let is_integer = matches!(piece.class, Class::Integer | Class::IntegerPair);
        let mut free = if is_integer { INTEGER_ARGUMENTS - self.integers } else { FLOAT_ARGUMENTS - self.floats };
        if piece.class == Class::IntegerPair && free < 2 {
            free = 0;
        }
        if free == 0 && matches!(piece.class, Class::IntegerPair | Class::Quad | Class::Vector) {
            self.align_stack();
            piece.carriers = words(2);
        } else if free == 0 && !is_integer {
            piece.carriers = words(1);
        }
        for (number, carrier) in piece.carriers.iter().enumerate() {
            if number < free {
                *(if is_integer { &mut self.integers } else { &mut self.floats }) += 1;
                piece.places.push(Place::Register(self.registers.len()));
                self.registers.push(carrier.ty);
            } else {
                piece.places.push(Place::Stack(self.stack.len()));
                self.stack.push(carrier.ty);
            }
        }
    }

    /// Makes the next word of the stack start at a multiple of 16 bytes.
    fn align_stack(&mut self) {
        if self.stack.len() % 2 == 1 {
            self.stack.push(Type::I64);
        }
    }
}
