//! The type of expressions, and what ops ask about any Fortran entity.
//!
//! An *entity* is a variable, whose type leads to its address, bounds and length, or a value.

use terrace_fir::types::{self as fir, CharType};
use terrace_ir::{Params, Parser, Printer, Result, Type, TypeDef, type_classes};

/// The value of an array, a string or a derived type, which need not be in memory.
pub static EXPR: TypeDef = TypeDef { print: print_expr, ..TypeDef::new("hlfir", "expr", parse_expr) };

#[derive(Clone, Copy)]
pub struct ExprType<'a> {
    /// Empty for a scalar.
    pub shape: &'a [i64],
    pub element: Type,
    pub is_polymorphic: bool,
}

impl ExprType<'_> {
    pub fn to_type(self) -> Type {
        let ints = [&[self.is_polymorphic.into()], self.shape].concat();
        Type::dialect(&EXPR, Params { types: &[self.element], attrs: &[], ints: &ints })
    }
}

pub fn as_expr(ty: Type) -> Option<ExprType<'static>> {
    let Params { types, ints, .. } = ty.params(&EXPR)?;
    Some(ExprType { shape: &ints[1..], element: types[0], is_polymorphic: ints[0] != 0 })
}

/// The type of the value of an entity of type `ty`, as an expression.
pub fn expr_like(ty: Type) -> Type {
    ExprType { shape: shape(ty), element: element(ty), is_polymorphic: is_polymorphic(ty) }.to_type()
}

fn parse_expr(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let shape = p.dimensions()?;
        Ok(ExprType { shape: &shape, element: p.ty()?, is_polymorphic: p.eat("?") }.to_type())
    })
}

fn print_expr(ty: Type, p: &mut Printer<'_>) {
    let Some(expr) = as_expr(ty) else { return };
    p.put("<");
    p.dimensions(expr.shape);
    p.put(expr.element);
    p.put(if expr.is_polymorphic { "?>" } else { ">" });
}

/// A `!fir.array` of `shape`, or `element` itself if that is empty.
pub fn array_or_scalar(shape: &[i64], element: Type) -> Type {
    if shape.is_empty() { element } else { fir::array(shape, element) }
}

/// The descriptor that is stored at an address of type `ty`.
pub fn stored_box(ty: Type) -> Option<Type> {
    fir::pointee(ty).filter(|&inner| fir::is_box(inner))
}

/// The type that an entity has in memory: a `!fir.array`, or that of a scalar.
pub fn data(ty: Type) -> Type {
    if let Some(expr) = as_expr(ty) {
        return array_or_scalar(expr.shape, expr.element);
    }
    if let Some(kind) = fir::number_in(ty, &fir::BOX_CHAR) {
        return fir::character(CharType { kind, len: None });
    }
    fir::referent(stored_box(ty).unwrap_or(ty))
}

pub fn element(ty: Type) -> Type {
    fir::scalar(data(ty))
}

/// The extents that the type of an entity gives. Empty for a scalar, and for assumed rank.
pub fn shape(ty: Type) -> &'static [i64] {
    fir::as_array(data(ty)).map_or(&[], |array| array.shape)
}

pub fn is_array(ty: Type) -> bool {
    data(ty).is(&fir::ARRAY)
}

pub fn has_assumed_rank(ty: Type) -> bool {
    is_array(ty) && shape(ty).is_empty()
}

pub fn is_polymorphic(ty: Type) -> bool {
    as_expr(ty).map_or_else(|| fir::is_polymorphic(stored_box(ty).unwrap_or(ty)), |expr| expr.is_polymorphic)
}

pub fn is_string(ty: Type) -> bool {
    element(ty).is(&fir::CHARACTER)
}

pub fn is_logical(ty: Type) -> bool {
    ty.is(&fir::LOGICAL)
}

pub fn is_numeric(ty: Type) -> bool {
    fir::is_integer(ty) || ty.is_float() || fir::is_complex(ty)
}

/// Whether a scalar of type `ty` is handled as an SSA value, and not as an expression.
pub fn is_trivial(ty: Type) -> bool {
    is_numeric(ty) || is_logical(ty) || ty.is(&fir::VECTOR)
}

/// Whether each element of an entity is a number or a logical.
pub fn has_trivial_elements(ty: Type) -> bool {
    is_trivial(element(ty)) && !is_polymorphic(ty)
}

pub fn is_variable(ty: Type) -> bool {
    match fir::pointee(ty) {
        Some(inner) => !ty.is(&fir::LLVM_POINTER) && !fir::has_dynamic_size(inner),
        None => fir::is_box(ty) || ty.is(&fir::BOX_CHAR),
    }
}

fn is_value(ty: Type) -> bool {
    let is_procedure = fir::as_tuple(ty).and_then(<[Type]>::first).unwrap_or(&ty).is(&fir::BOX_PROC);
    ty.is(&EXPR) || is_trivial(ty) || is_procedure
}

fn is_entity(ty: Type) -> bool {
    is_variable(ty) || is_value(ty)
}

/// Whether an entity of type `ty` may own memory besides its elements.
pub fn may_have_allocatable_component(ty: Type) -> bool {
    fn has_one(record: Type, depth: u32) -> bool {
        let is_allocatable = |field: Type| fir::box_contents(field).is_some_and(|contents| contents.is(&fir::HEAP));
        let fields = fir::as_record(record).map_or(&[][..], |record| record.fields.types);
        depth < terrace_ir::limits::NESTING
            && fields.iter().any(|&field| is_allocatable(field) || has_one(fir::scalar(field), depth + 1))
    }
    is_polymorphic(ty) || has_one(element(ty), 0)
}

/// The type that gives the address, the extents and the length of the variable at `base`.
pub fn variable_type(base: Type, has_lower_bounds: bool) -> Type {
    if let Some(contents) = fir::box_contents(base) {
        return fir::with_contents(base, fir::pointee(contents).unwrap_or(contents));
    }
    let data = fir::referent(base);
    match fir::as_char(data) {
        Some(CharType { kind, len: None }) => fir::with_number(&fir::BOX_CHAR, kind),
        _ if has_lower_bounds || fir::has_dynamic_size(data) => {
            fir::wrap_volatile(&fir::BOX, data, fir::is_volatile(base))
        }
        _ => base,
    }
}

fn is_numeric_array(ty: Type) -> bool {
    is_array(ty) && is_numeric(element(ty))
}

fn is_logical_array(ty: Type) -> bool {
    is_array(ty) && is_logical(element(ty))
}

type_classes! {
    pub Expr("an !hlfir.expr") = |ty| ty.is(&EXPR);
    pub Variable("a Fortran variable") = is_variable;
    pub FortranValue("a Fortran value") = is_value;
    pub Entity("a Fortran value or variable") = is_entity;
    pub Storage("an address or a box") = |ty| {
        fir::pointee(ty).is_some() || is_variable(ty) || ty.is(&fir::BOX_PROC) || ty.as_function().is_some()
    };
    pub Polymorphic("a polymorphic entity") = is_polymorphic;

    pub ScalarString("a scalar string") = |ty| is_entity(ty) && data(ty).is(&fir::CHARACTER);
    pub ScalarStringExpr("the expression of a scalar string") = |ty| ty.is(&EXPR) && data(ty).is(&fir::CHARACTER);
    pub StringExpr("an expression of strings") = |ty| ty.is(&EXPR) && is_string(ty);

    pub AnyArray("an array") = is_array;
    pub ArrayEntity("an array value or variable") = |ty| is_entity(ty) && is_array(ty);
    pub NumericArray("an array of numbers") = is_numeric_array;
    pub NumericArrayEntity("an array value or variable of numbers") = |ty| is_entity(ty) && is_numeric_array(ty);
    pub LogicalArray("an array of logicals") = is_logical_array;
    pub Factor("an array of numbers or logicals") = |ty| is_numeric_array(ty) || is_logical_array(ty);
    pub Mask("a truth value, or an array of logicals") = |ty| is_logical(element(ty)) || element(ty) == Type::I1;
    pub Integers("an integer, or an array of them") = |ty| fir::is_integer(element(ty));
}
