//! The type converter of the lowerings to the llvm dialect.

use terrace_dialects::memref::descriptor::Scalars;
use terrace_dialects::{dlti, llvm};
use terrace_ir::{Body, Builder, DYNAMIC, FunctionType, Scope, Type, TypeKind, Types, Value, VectorType};
use terrace_rewrite::TypeConverter;

use super::{Descriptor, Unranked};

/// How types become those of the llvm dialect, and the options of the lowerings to it.
#[derive(Clone, Copy)]
pub struct LlvmTypes {
    /// The integer type for `index`.
    pub index: Type,
    /// Pass each memref as one pointer, rather than as the fields of its descriptor.
    pub bare_pointers: bool,
    /// Allocate with `aligned_alloc` rather than `malloc`.
    pub aligned_alloc: bool,
    /// Call `_mlir_memref_to_llvm_alloc` and the like, rather than the C library.
    pub generic_functions: bool,
    /// Make structs of tuples and of `none`, which upstream does only for FIR.
    pub tuples: bool,
    /// Mark allocas for reuse, since [`crate::stack`] gets the function after the conversion.
    pub reuses_slots: bool,
}

/// Offered by a dialect's type that is held in another form than it is passed: what it becomes in a tuple.
pub struct MemberToLlvm(pub fn(Type) -> Option<Type>);

impl Default for LlvmTypes {
    fn default() -> LlvmTypes {
        LlvmTypes {
            index: Type::I64,
            bare_pointers: false,
            aligned_alloc: false,
            generic_functions: false,
            tuples: false,
            reuses_slots: false,
        }
    }
}

impl LlvmTypes {
    /// This converter, with the width of `index` that the data layout around the root of `ir` gives, if any.
    #[must_use]
    pub fn with_layout(self, scope: Scope<'_>, ir: &Body) -> LlvmTypes {
        LlvmTypes { index: dlti::index_width(scope, ir, ir.root()).map_or(self.index, Type::int), ..self }
    }

    /// A pointer into the memory space of `memref`, if that is a number.
    pub fn pointer_into(&self, memref: Type) -> Option<Type> {
        memref.memory_space().map_or(Some(llvm::ptr()), |space| Some(llvm::ptr_type(space.as_i64()?.try_into().ok()?)))
    }

    /// What a function takes for one argument of type `ty`.
    pub fn argument_types(&self, ty: Type, bare_pointers: bool) -> Option<Types> {
        let converted = self.convert(ty)?;
        Some(match ty.kind() {
            TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. } if bare_pointers => {
                Types::from_slice(&[self.bare_pointer(ty)?])
            }
            TypeKind::MemRef(memref) => {
                let (pointer, array) = (self.pointer_into(ty)?, Types::from_elem(self.index, memref.rank()));
                let scalars = Scalars {
                    allocated: pointer,
                    aligned: pointer,
                    offset: self.index,
                    sizes: &array,
                    strides: &array,
                };
                scalars.arguments().collect()
            }
            TypeKind::UnrankedMemRef { .. } => Types::from_slice(&Unranked::field_types(self.index)),
            _ => Types::from_slice(&[converted]),
        })
    }

    /// A pointer is enough only where the type says all the rest.
    fn bare_pointer(&self, ty: Type) -> Option<Type> {
        let layout = ty.as_memref()?.strided()?;
        self.pointer_into(ty)
            .filter(|_| ty.has_static_shape() && layout.offset != DYNAMIC && !layout.strides.contains(&DYNAMIC))
    }

    /// What a function returns for `results`: void, the one value, or a struct of several.
    pub fn result_type(&self, results: &[Type], bare_pointers: bool) -> Option<Type> {
        let convert =
            |&ty: &Type| if bare_pointers && ty.is_memref() { self.bare_pointer(ty) } else { self.convert(ty) };
        Some(match results.iter().map(convert).collect::<Option<Types>>()?[..] {
            [] => llvm::void(),
            [only] => only,
            ref several => llvm::struct_type(several),
        })
    }

    pub fn function_type(&self, ty: FunctionType<'_>, bare_pointers: bool) -> Option<Type> {
        let inputs =
            ty.inputs.iter().map(|&input| self.argument_types(input, bare_pointers)).collect::<Option<Vec<_>>>()?;
        Some(llvm::func_type(
            self.result_type(ty.results, bare_pointers)?,
            &inputs.iter().flatten().copied().collect::<Types>(),
            false,
        ))
    }

    /// A vector of several dimensions is arrays of vectors of the last one.
    fn vector(&self, vector: VectorType<'_>) -> Option<Type> {
        let element = self.convert(vector.element)?;
        let Some(last) = vector.rank().checked_sub(1) else { return Some(Type::vector(&[1], element)) };
        let row = VectorType { element, ..vector.drop_front(last) }.to_type();
        (!vector.scalable[..last].contains(&true))
            .then(|| vector.shape[..last].iter().rfold(row, |inner, &size| llvm::array_type(size as u64, inner)))
    }

    /// An llvm type with builtin ones inside.
    fn container(&self, ty: Type) -> Option<Type> {
        let all = |types: &[Type]| types.iter().map(|&ty| self.convert(ty)).collect::<Option<Types>>();
        if let Some(array) = llvm::as_array(ty) {
            return Some(llvm::array_type(array.len, self.convert(array.element)?));
        }
        if let Some(function) = llvm::as_func(ty) {
            return Some(llvm::func_type(self.convert(function.result)?, &all(function.params)?, function.variadic));
        }
        let literal = llvm::as_struct(ty).filter(|found| found.name.is_none())?;
        Some(llvm::literal_struct(&all(literal.fields)?, literal.packed))
    }
}

impl TypeConverter for LlvmTypes {
    fn convert(&self, ty: Type) -> Option<Type> {
        match *ty.kind() {
            TypeKind::Index => Some(self.index),
            TypeKind::Integer { width, .. } => Some(Type::int(width)),
            // LLVM has no arithmetic on the small formats, so they travel as their bits.
            TypeKind::Float(kind) if !llvm::is_float(ty) => (kind.width() <= 8).then(|| Type::int(kind.width())),
            TypeKind::Float(_) => Some(ty),
            TypeKind::Complex(part) => Some(llvm::struct_type(&[self.convert(part)?; 2])),
            TypeKind::Function(_) => Some(llvm::ptr()),
            TypeKind::Vector(vector) => self.vector(vector),
            TypeKind::MemRef(memref) => {
                self.convert(memref.element).zip(memref.strided())?;
                Some(Descriptor::struct_type(self.pointer_into(ty)?, self.index, memref.rank()))
            }
            TypeKind::UnrankedMemRef { element, .. } => {
                self.convert(element).map(|_| llvm::struct_type(&Unranked::field_types(self.index)))
            }
            TypeKind::Dialect(..) if llvm::is_compatible(ty) => Some(ty),
            TypeKind::Dialect(def, _) => {
                def.interface::<super::TypeToLlvm>().map_or_else(|| self.container(ty), |convert| convert.0(ty, self))
            }
            TypeKind::Tuple(members) if self.tuples => {
                let member = |&ty: &Type| {
                    let own = ty.def().and_then(|def| def.interface::<MemberToLlvm>());
                    own.map_or_else(|| self.convert(ty), |convert| convert.0(ty))
                };
                Some(llvm::struct_type(&members.iter().map(member).collect::<Option<Types>>()?))
            }
            TypeKind::None if self.tuples => Some(llvm::struct_type(&[])),
            _ => None,
        }
    }

    fn join(&self, b: &mut Builder<'_>, parts: &[Value], original: Type) -> Option<Value> {
        Some(match *parts {
            [pointer] => Descriptor::of_static(b, self, original, pointer, pointer)?.value,
            [rank, descriptor] => Unranked::pack(b, rank, descriptor).0,
            _ => Descriptor::pack(b, self.convert(original)?, parts).value,
        })
    }
}
