//! Types.

use super::aliases::Item;
use crate::{DYNAMIC, FunctionType, Print, Printer, Signedness, Type, TypeKind, Value, emit};

impl Print for Type {
    #[inline]
    fn print(&self, p: &mut Printer<'_>) {
        match *self {
            _ if p.notation.is_some() => p.uncached_type(*self),
            Type::I32 => p.put("i32"),
            Type::I64 => p.put("i64"),
            Type::F32 => p.put("f32"),
            Type::F64 => p.put("f64"),
            // Inside a named type, a reference back to it prints differently.
            _ => match self.text_cache().and_then(|cache| cache.get()).filter(|_| p.open_types.is_empty()) {
                Some(text) => p.out.extend_from_slice(text),
                None => p.uncached_type(*self),
            },
        }
    }
}

impl Print for FunctionType<'_> {
    fn print(&self, p: &mut Printer<'_>) {
        emit!(p, "(", self.inputs, ")");
        p.arrow_types(self.results);
    }
}

impl Printer<'_> {
    /// Writes `ty` if the notation has a way of its own to, and returns whether it had.
    #[doc(hidden)]
    pub fn respelled(&mut self, ty: Type) -> bool {
        self.notation.is_some_and(|notation| notation.print_type(ty, self))
    }

    fn uncached_type(&mut self, ty: Type) {
        if self.respelled(ty) {
            return;
        }
        let Some(cache) = ty.text_cache().filter(|_| self.notation.is_none()) else {
            return self.aliased(Item::Type(ty), |p| p.spell_type(ty));
        };
        let start = self.out.len();
        self.spell_type(ty);
        // Long texts are few, and keeping each level of a deep one would take quadratic space.
        if self.open_types.is_empty() && ty.extent().depth <= 32 && self.shared.context.is_some() {
            cache.get_or_init(|| self.out[start..].into());
        }
    }

    pub(super) fn spell_type(&mut self, ty: Type) {
        match *ty.kind() {
            TypeKind::Integer { width, signedness: Signedness::Signless } => emit!(self, "i", width),
            TypeKind::Integer { width, signedness: Signedness::Signed } => emit!(self, "si", width),
            TypeKind::Integer { width, signedness: Signedness::Unsigned } => emit!(self, "ui", width),
            TypeKind::Index => self.put("index"),
            TypeKind::Float(kind) => self.put(kind.name()),
            TypeKind::None => self.put("none"),
            TypeKind::Complex(part) => emit!(self, "complex<", part, ">"),
            TypeKind::Function(function) => self.put(function),
            TypeKind::Tuple(types) => emit!(self, "tuple<", types, ">"),
            TypeKind::Vector(vector) => {
                self.put("vector<");
                for (size, &scalable) in vector.shape.iter().zip(vector.scalable) {
                    if scalable { emit!(self, "[", size, "]x") } else { emit!(self, size, "x") }
                }
                emit!(self, vector.element, ">");
            }
            TypeKind::Tensor { shape, element, encoding } => {
                self.shaped("tensor<", Some(shape), element);
                encoding.into_iter().for_each(|encoding| emit!(self, ", ", encoding));
                self.put(">");
            }
            TypeKind::UnrankedTensor(element) => emit!(self, "tensor<*x", element, ">"),
            TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. } => {
                self.shaped("memref<", ty.shape(), ty.element_or_self());
                for attr in [ty.as_memref().and_then(|memref| memref.layout), ty.memory_space()].into_iter().flatten() {
                    self.put(", ");
                    self.attr_without_default_type(attr);
                }
                self.put(">");
            }
            TypeKind::Opaque { dialect, text } => {
                self.dialect_item("!", dialect.as_str(), |p| p.bytes(text.as_bytes()))
            }
            TypeKind::Dialect(def, _) => self.dialect_item("!", def.dialect, |p| {
                p.put(def.mnemonic);
                (def.print)(ty, p);
            }),
        }
    }

    fn shaped(&mut self, opening: &str, shape: Option<&[i64]>, element: Type) {
        self.put(opening);
        match shape {
            Some(shape) => self.dimensions(shape),
            None => self.put("*x"),
        }
        self.put(element);
    }

    /// Sizes that each end with `x`, such as `4x?x`.
    pub fn dimensions(&mut self, shape: &[i64]) {
        for &size in shape {
            self.size(size);
            self.put("x");
        }
    }

    /// A number, or `?` for [`DYNAMIC`].
    #[doc(hidden)]
    pub fn size(&mut self, size: i64) {
        if size == DYNAMIC { self.put("?") } else { self.put(size) }
    }

    /// A dialect's type less its `!dialect.mnemonic`, unless that would leave nothing.
    #[doc(hidden)]
    pub fn stripped_type(&mut self, ty: Type) {
        let start = self.out.len();
        ty.def().into_iter().for_each(|def| (def.print)(ty, self));
        if self.out.len() == start {
            self.put(ty);
        }
    }

    /// The types of `values`.
    #[inline]
    pub fn types_of(&mut self, values: &[Value]) {
        self.separated(values, |p, &value| p.put(p.ir.ty(value)));
    }

    /// ` -> type`, or ` -> (types)`.
    #[doc(hidden)]
    pub fn arrow_types(&mut self, types: &[Type]) {
        match *types {
            [only] if only.as_function().is_none() => emit!(self, " -> ", only),
            _ => emit!(self, " -> (", types, ")"),
        }
    }

    /// As [`Printer::arrow_types`], but nothing for no types.
    pub fn optional_arrow_types(&mut self, types: &[Type]) {
        if !types.is_empty() {
            self.arrow_types(types);
        }
    }

    /// `(types of inputs) -> types of results`.
    pub fn functional_type(&mut self, inputs: &[Value], results: &[Value]) {
        self.put("(");
        self.types_of(inputs);
        self.put(")");
        self.arrow_types(&self.ir.types(results));
    }

    /// Whether the body of the named type `ty` is being printed, so that this refers back to it.
    #[doc(hidden)]
    pub fn is_inside(&self, ty: Type) -> bool {
        self.open_types.contains(&ty)
    }

    /// Prints the body of the named type `ty`.
    #[doc(hidden)]
    pub fn inside(&mut self, ty: Type, body: impl FnOnce(&mut Self)) {
        self.open_types.push(ty);
        body(self);
        self.open_types.pop();
    }
}
