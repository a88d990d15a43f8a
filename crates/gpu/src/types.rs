//! Tokens, fragments of matrices, and the handles of the sparse library.

use terrace_ir::{Attr, DYNAMIC, Diagnostic, Params, Parser, Result, Signedness, Type, TypeDef, emit, type_classes};

pub(crate) const DEFS: &[&TypeDef] = &[&TOKEN, &MATRIX, &DENSE_HANDLE, &SPARSE_HANDLE, &PRODUCT_HANDLE];

static TOKEN: TypeDef = TypeDef::new("gpu", "async.token", |_| Ok(token()));
static DENSE_HANDLE: TypeDef = TypeDef::new("gpu", "sparse.dntensor_handle", |_| Ok(dense_handle()));
static SPARSE_HANDLE: TypeDef = TypeDef::new("gpu", "sparse.spmat_handle", |_| Ok(sparse_handle()));
static PRODUCT_HANDLE: TypeDef = TypeDef::new("gpu", "sparse.spgemmop_handle", |_| Ok(product_handle()));

static MATRIX: TypeDef = TypeDef {
    print: |ty, p| {
        let Some(Matrix { shape: [rows, columns], element, role }) = Matrix::of(ty) else { return };
        p.put("<");
        p.size(rows);
        p.put("x");
        p.size(columns);
        emit!(p, "x", element, ", \"", role, "\">");
    },
    ..TypeDef::new("gpu", "mma_matrix", parse_matrix)
};

/// `!gpu.async.token`.
pub fn token() -> Type {
    Type::dialect(&TOKEN, Params::NONE)
}

pub(crate) fn dense_handle() -> Type {
    Type::dialect(&DENSE_HANDLE, Params::NONE)
}

pub(crate) fn sparse_handle() -> Type {
    Type::dialect(&SPARSE_HANDLE, Params::NONE)
}

pub(crate) fn product_handle() -> Type {
    Type::dialect(&PRODUCT_HANDLE, Params::NONE)
}

/// A matrix that the lanes of a sub-group hold together.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub shape: [i64; 2],
    pub element: Type,
    /// `AOp`, `BOp` or `COp`: its place in `C += A * B`.
    pub role: &'static str,
}

impl Matrix {
    pub fn of(ty: Type) -> Option<Matrix> {
        let Params { types, attrs, ints } = ty.params(&MATRIX)?;
        Some(Matrix { shape: [ints[0], ints[1]], element: types[0], role: attrs[0]?.as_string()?.as_str() })
    }
}

pub(crate) fn matrix_element(ty: Type) -> Option<Type> {
    Some(Matrix::of(ty)?.element)
}

fn is_signed_or_unsigned_byte(ty: Type) -> bool {
    ty.int_width() == Some(8) && ty.signedness() != Some(Signedness::Signless)
}

fn parse_matrix(p: &mut Parser<'_>) -> Result<Type> {
    let loc = p.loc();
    p.expect("<")?;
    let (shape, element) = (p.dimensions()?, p.ty()?);
    p.expect(",")?;
    let role = p.string()?;
    p.expect(">")?;
    let fault = if !["AOp", "BOp", "COp"].contains(&role.as_str()) {
        "the role of a matrix must be \"AOp\", \"BOp\" or \"COp\""
    } else if shape.len() != 2 || shape.contains(&DYNAMIC) {
        "a matrix needs two static dimensions"
    } else if !is_signed_or_unsigned_byte(element) && ![Type::I32, Type::F16, Type::F32, Type::F64].contains(&element) {
        "the elements of a matrix must be si8, ui8, i32, f16, f32 or f64"
    } else {
        return Ok(Type::dialect(
            &MATRIX,
            Params { types: &[element], attrs: &[Some(Attr::string(role))], ints: &shape },
        ));
    };
    Err(Diagnostic::error(loc, fault))
}

fn is_number(ty: Type) -> bool {
    ty.is_signless_int() || ty.is_float()
}

/// The element of a vector of one fixed dimension, and otherwise `ty`.
fn lane(ty: Type) -> Type {
    ty.as_vector().filter(|vector| vector.scalable == [false]).map_or(ty, |vector| vector.element)
}

type_classes! {
    pub Number("a signless integer or a float") = is_number;
    pub Numbers("a signless integer or a float, or a vector of those with one fixed dimension") = |ty| is_number(lane(ty));
    pub Printable("an integer, an index or a float") = |ty| ty.is_int_or_index() || ty.is_float();
    pub LaunchSize("index, i32 or i64") = |ty| [Type::INDEX, Type::I32, Type::I64].contains(&ty);
    pub Bytes("a memref of i8 with one dimension") = |ty| {
        ty.as_memref().is_some_and(|memref| memref.rank() == 1 && memref.element == Type::I8)
    };
    pub UnrankedMemRef("an unranked memref") = |ty| ty.is_memref() && ty.rank().is_none();
    pub AnyMatrix("a matrix") = |ty| ty.is(&MATRIX);
    pub Factor("a matrix of si8, ui8 or floats") = |ty| matrix_element(ty).is_some_and(|element| element != Type::I32);
    pub Sum("a matrix of i32 or floats") = |ty| matrix_element(ty).is_some_and(|it| !is_signed_or_unsigned_byte(it));
    pub MatrixFiller("si8, ui8, i32, f16 or f32") = |ty| {
        is_signed_or_unsigned_byte(ty) || [Type::I32, Type::F16, Type::F32].contains(&ty)
    };
    pub MatrixMemory("a memref of i8, i32, f16, f32 or f64, or of vectors of those with one dimension") = |ty| {
        let elements = [Type::I8, Type::I32, Type::F16, Type::F32, Type::F64];
        ty.as_memref().is_some_and(|memref| {
            let vector = memref.element.as_vector().filter(|vector| vector.rank() == 1);
            elements.contains(&vector.map_or(memref.element, |vector| vector.element))
        })
    };
}
