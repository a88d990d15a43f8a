//! A reference evaluator for scalar code, which tracks poison and undefined behaviour.
//!
//! It takes the structure of the IR from Terrace, and none of its arithmetic.

mod affine;
pub mod complex;
mod control;
pub mod float;
pub mod int;
mod read;

use crate::choices::Choices;
use float::{Format, Rounding};

pub use read::Function;

/// A bit pattern, or poison.
pub type Val = Option<u128>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Ty {
    Int(u32),
    Float(Format),
    Complex(Format),
}

impl Ty {
    pub fn named(name: &str) -> Ty {
        let format = |name| Format::named(name).unwrap_or_else(|| panic!("the model lacks {name}"));
        match (name.strip_prefix("complex<"), name.strip_prefix('i')) {
            (Some(element), _) => Ty::Complex(format(element.trim_end_matches('>'))),
            (_, Some("ndex")) => Ty::Int(64),
            (_, Some(width)) => Ty::Int(width.parse().expect("a width")),
            _ => Ty::Float(format(name)),
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Ty::Int(width) => width,
            Ty::Float(format) => format.width(),
            Ty::Complex(_) => 128,
        }
    }

    /// `bits`, with every NaN the same one.
    fn canonical(self, bits: u128) -> u128 {
        match self {
            Ty::Float(format) if format.decode(bits).is_nan() => format.nan(),
            Ty::Complex(format) => complex::join(complex::parts(bits).map(|part| Ty::Float(format).canonical(part))),
            _ => bits,
        }
    }
}

/// The properties of a scalar op.
#[derive(Clone, Copy)]
pub struct Flags {
    nsw: bool,
    nuw: bool,
    exact: bool,
    nnan: bool,
    ninf: bool,
    nsz: bool,
    predicate: i64,
    rounding: Rounding,
}

/// Why a run has no meaning.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Undefined(pub &'static str);

/// The state of one run.
pub struct Run {
    slots: Vec<Val>,
    /// How many more blocks may run.
    fuel: usize,
    /// Decides what the ops leave open, such as the sign of a zero under `nsz`.
    pub choices: Choices,
    /// What was printed, and then what was returned.
    pub observed: Vec<Val>,
    /// The run looked at the sign or the payload of a NaN, which no op defines.
    pub read_nan_bits: bool,
}

/// The meaning of an op with no regions and at most two results.
type Scalar = Box<dyn Fn(&[Val], &mut Run) -> Result<[Val; 2], Undefined>>;

/// An op of one or two operands whose result is poison if either is. The only operand stands for both.
fn strict(compute: impl Fn([u128; 2], &mut Run) -> Val + 'static) -> Scalar {
    Box::new(move |operands, run| match (operands[0], operands[operands.len() - 1]) {
        (Some(a), Some(b)) => Ok([compute([a, b], run), None]),
        _ => Ok([None; 2]),
    })
}
