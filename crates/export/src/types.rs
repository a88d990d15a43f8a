//! Types, translated once for all threads.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{Result, Type, bail, ensure};
use terrace_ll::{self as ll, FloatKind, TypeKind};

use super::name;

/// The widest integer that LLVM has.
const WIDEST_INT: u32 = 1 << 23;

/// A wider struct gets a name, or the text that takes it apart would grow with the square of its width.
const MOST_LITERAL_FIELDS: usize = 1024;

#[derive(Default)]
pub struct Types(Mutex<Table>);

#[derive(Default)]
struct Table {
    known: HashMap<Type, ll::Type>,
    /// The named structs whose bodies are being translated.
    open: Vec<Type>,
    structs: Vec<ll::StructDefinition>,
}

impl Types {
    pub fn get(&self, ty: Type) -> Result<ll::Type> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(ty)
    }

    /// The named structs, in an order that does not depend on which thread met them first.
    pub fn into_structs(self) -> Vec<ll::StructDefinition> {
        let mut structs = self.0.into_inner().unwrap_or_else(PoisonError::into_inner).structs;
        structs.sort_by(|a, b| a.name.cmp(&b.name));
        structs
    }
}

impl Table {
    fn get(&mut self, ty: Type) -> Result<ll::Type> {
        if let Some(&known) = self.known.get(&ty) {
            return Ok(known);
        }
        let translated = ll::Type::new(self.kind(ty)?);
        self.known.insert(ty, translated);
        Ok(translated)
    }

    fn all(&mut self, types: &[Type]) -> Result<Vec<ll::Type>> {
        types.iter().map(|&ty| self.get(ty)).collect()
    }

    fn kind(&mut self, ty: Type) -> Result<TypeKind> {
        Ok(if let Some(width) = ty.int_width().filter(|width| (1..=WIDEST_INT).contains(width)) {
            TypeKind::Int(width)
        } else if let Some(space) = llvm::address_space(ty) {
            TypeKind::Pointer(space)
        } else if let Some((vector, element)) = ty.as_vector().zip(llvm::vector_element(ty)) {
            TypeKind::Vector {
                len: vector.shape[0] as u64,
                scalable: vector.is_scalable(),
                element: self.get(element)?,
            }
        } else if let Some(array) = llvm::as_array(ty) {
            TypeKind::Array { len: array.len, element: self.get(array.element)? }
        } else if let Some(parts) = llvm::as_struct(ty) {
            self.structure(ty, parts)?
        } else if let Some(function) = llvm::as_func(ty) {
            TypeKind::Function {
                result: self.get(function.result)?,
                params: self.all(function.params)?,
                variadic: function.variadic,
            }
        } else if let Some(params) = ty.params(&llvm::TARGET) {
            let name = params.attrs[0].and_then(|attr| attr.as_string()).map(name).unwrap_or_default();
            TypeKind::Target {
                name,
                types: self.all(params.types)?,
                ints: params.ints.iter().map(|&int| int as u32).collect(),
            }
        } else {
            match ty {
                Type::F16 => TypeKind::Float(FloatKind::Half),
                Type::BF16 => TypeKind::Float(FloatKind::BFloat),
                Type::F32 => TypeKind::Float(FloatKind::Float),
                Type::F64 => TypeKind::Float(FloatKind::Double),
                Type::F80 => TypeKind::Float(FloatKind::X86Fp80),
                Type::F128 => TypeKind::Float(FloatKind::Fp128),
                _ if ty.is(&llvm::PPC_FP128) => TypeKind::Float(FloatKind::PpcFp128),
                _ if ty.is(&llvm::VOID) => TypeKind::Void,
                _ if ty.is(&llvm::TOKEN) => TypeKind::Token,
                _ if ty.is(&llvm::LABEL) => TypeKind::Label,
                _ if ty.is(&llvm::METADATA) => TypeKind::Metadata,
                _ if ty.is(&llvm::X86_AMX) => TypeKind::X86Amx,
                _ => bail!("LLVM has no type for '{ty}'"),
            }
        })
    }

    /// Defines a struct that is named after its contents.
    fn named(&mut self, body: ll::Type) -> TypeKind {
        let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(body.to_string());
        let ident = ll::Ident::from(format!("wide.{digest:016x}").as_str());
        self.structs.push(ll::StructDefinition { name: ident.clone(), body: Some(body) });
        TypeKind::Named(ident)
    }

    fn structure(&mut self, ty: Type, parts: llvm::StructType) -> Result<TypeKind> {
        let Some(own_name) = parts.name else {
            let literal = TypeKind::Struct { fields: self.all(parts.fields)?, packed: parts.packed };
            return Ok(if parts.fields.len() > MOST_LITERAL_FIELDS {
                self.named(ll::Type::new(literal))
            } else {
                literal
            });
        };
        ensure!(!self.open.contains(&ty), "struct '{own_name}' holds itself");
        self.open.push(ty);
        let fields = self.all(parts.fields);
        self.open.pop();
        let body = ll::Type::new(TypeKind::Struct { fields: fields?, packed: parts.packed });
        let ident = if own_name.as_bytes().is_empty() { ll::Ident::Numbered(0) } else { name(own_name).into() };
        self.structs.push(ll::StructDefinition { name: ident.clone(), body: (!parts.opaque).then_some(body) });
        Ok(TypeKind::Named(ident))
    }
}
