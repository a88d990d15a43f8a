//! The dialect's enumerations, and the classes of its operands and properties.

use terrace_ir::class::array_of;
use terrace_ir::{Attr, Type, attr_classes, enums, type_classes};

enums! {
    /// Whether the iterations of a loop write different elements, or combine into the same.
    pub enum IteratorType: attr("linalg", "iterator_type") {
        Parallel = (0, "parallel"),
        Reduction = (1, "reduction"),
    }

    /// How a named op converts integers to the element type of its output.
    pub enum TypeFn: attr("linalg", "type_fn") {
        CastSigned = (0, "cast_signed"),
        CastUnsigned = (1, "cast_unsigned"),
    }

    /// What `linalg.elementwise` computes.
    pub enum ElementwiseKind: attr("linalg", "elementwise_kind") {
        Exp = (0, "exp"),
        Log = (1, "log"),
        Abs = (2, "abs"),
        Ceil = (3, "ceil"),
        Floor = (4, "floor"),
        NegF = (5, "negf"),
        Reciprocal = (6, "reciprocal"),
        Round = (7, "round"),
        Sqrt = (8, "sqrt"),
        Rsqrt = (9, "rsqrt"),
        Square = (10, "square"),
        Tanh = (11, "tanh"),
        Erf = (12, "erf"),
        Add = (13, "add"),
        Sub = (14, "sub"),
        Mul = (15, "mul"),
        Div = (16, "div"),
        DivUnsigned = (17, "div_unsigned"),
        MaxSigned = (18, "max_signed"),
        MinSigned = (19, "min_signed"),
        MaxUnsigned = (20, "max_unsigned"),
        MinUnsigned = (21, "min_unsigned"),
        PowF = (22, "powf"),
        Select = (23, "select"),
    }

    /// No op has this attribute or the next two, but files may carry them.
    pub enum UnaryFn: attr("linalg", "unary_fn") {
        Exp = (0, "exp"),
        Log = (1, "log"),
        Abs = (2, "abs"),
        Ceil = (3, "ceil"),
        Floor = (4, "floor"),
        NegF = (5, "negf"),
        Reciprocal = (6, "reciprocal"),
        Round = (7, "round"),
        Sqrt = (8, "sqrt"),
        Rsqrt = (9, "rsqrt"),
        Square = (10, "square"),
        Tanh = (11, "tanh"),
        Erf = (12, "erf"),
    }

    pub enum BinaryFn: attr("linalg", "binary_fn") {
        Add = (0, "add"),
        Sub = (1, "sub"),
        Mul = (2, "mul"),
        Div = (3, "div"),
        DivUnsigned = (4, "div_unsigned"),
        MaxSigned = (5, "max_signed"),
        MinSigned = (6, "min_signed"),
        MaxUnsigned = (7, "max_unsigned"),
        MinUnsigned = (8, "min_unsigned"),
        PowF = (9, "powf"),
    }

    pub enum TernaryFn: attr("linalg", "ternary_fn") {
        Select = (0, "select"),
    }

    /// Winograd's F(m, r): tiles of m outputs, from a filter of r taps.
    pub enum WinogradFmr: int(Type::I32) {
        F2x3 = (0, "F_2_3"),
        F4x3 = (1, "F_4_3"),
        F2x5 = (2, "F_2_5"),
    }
}

impl ElementwiseKind {
    /// How many inputs it takes.
    pub fn arity(self) -> usize {
        1 + usize::from(self.value() >= Self::Add.value()) + usize::from(self == Self::Select)
    }
}

impl WinogradFmr {
    pub fn m_and_r(self) -> (i64, i64) {
        match self {
            Self::F2x3 => (2, 3),
            Self::F4x3 => (4, 3),
            Self::F2x5 => (2, 5),
        }
    }
}

attr_classes! {
    pub IteratorArray("an array of iterator types") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.is(IteratorType::DEF)),
        make: Attr::array,
    }
}

type_classes! {
    pub TensorOrMemRef("a ranked tensor or memref") = |ty| !ty.is_vector() && ty.rank().is_some();
}
