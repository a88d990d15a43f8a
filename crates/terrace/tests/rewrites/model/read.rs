//! Turns a function into nodes that are quick to run many times.

use std::collections::HashMap;

use terrace_ir::{AffineMap, Attr, Body, IntegerSet, Op, Type, Value};

use super::float::Rounding;
use super::{Flags, Scalar, Ty, Val, complex, float, int, strict};

pub struct Function {
    pub arguments: Vec<Ty>,
    pub(super) body: Vec<Block>,
    pub(super) slots: usize,
}

pub(super) struct Block {
    pub arguments: Vec<usize>,
    pub nodes: Vec<Node>,
}

pub(super) struct Node {
    pub action: Action,
    pub operands: Vec<usize>,
    pub results: Vec<usize>,
    pub regions: Vec<Vec<Block>>,
}

/// A block's position in its region, and the slots that it is passed.
pub(super) type Edge = (usize, Vec<usize>);

pub(super) enum Action {
    Scalar(Scalar),
    Print(Ty),
    Assert,
    Return(Vec<Ty>),
    Yield,
    /// Takes the edge of the case that equals the first operand, or else the last edge.
    Branch(Vec<u128>, Vec<Edge>),
    Execute,
    If,
    IndexSwitch(&'static [i64]),
    For {
        width: u32,
        is_unsigned: bool,
    },
    While,
    Extremum {
        map: AffineMap,
        is_max: bool,
    },
    AffineIf(IntegerSet),
    AffineFor {
        lower: AffineMap,
        upper: AffineMap,
        step: i64,
    },
    Delinearize(&'static [i64]),
    Linearize {
        basis: &'static [i64],
        is_disjoint: bool,
    },
}

struct Reader<'a> {
    ir: &'a Body,
    slots: HashMap<Value, usize>,
}

fn ty(ty: Type) -> Ty {
    ty.storage_width().filter(|_| ty.is_int_or_index()).map_or_else(|| Ty::named(&ty.to_string()), Ty::Int)
}

fn constant(attr: Attr) -> Val {
    let bits = |attr: Attr| attr.as_bit_pattern()?.to_u128();
    match attr.as_array() {
        Some(&[real, imaginary]) => Some(complex::join([bits(real)?, bits(imaginary)?])),
        _ => bits(attr),
    }
}

impl Function {
    /// `ir` is the body of a `func.func`.
    pub fn read(ir: &Body) -> Function {
        let mut reader = Reader { ir, slots: HashMap::new() };
        let arguments = ir.entry_args(ir.regions(ir.root())[0]).iter().map(|&value| ty(ir.ty(value))).collect();
        let body = reader.regions(ir.root()).remove(0);
        Function { arguments, body, slots: reader.slots.len() }
    }
}

impl Reader<'_> {
    fn slots(&mut self, values: &[Value]) -> Vec<usize> {
        let mut slots = Vec::new();
        for &value in values {
            let next = self.slots.len();
            slots.push(*self.slots.entry(value).or_insert(next));
        }
        slots
    }

    fn regions(&mut self, op: Op) -> Vec<Vec<Block>> {
        let ir = self.ir;
        let mut block = |block| Block {
            arguments: self.slots(ir.args(block)),
            nodes: ir.ops(block).map(|op| self.node(op)).collect(),
        };
        ir.regions(op).iter().map(|&region| ir.blocks(region).map(&mut block).collect()).collect()
    }

    fn node(&mut self, op: Op) -> Node {
        let ir = self.ir;
        let (operands, results) = (self.slots(ir.operands(op)), self.slots(ir.results(op)));
        Node { action: self.action(op), operands, results, regions: self.regions(op) }
    }

    fn edges(&mut self, op: Op) -> Vec<Edge> {
        let ir = self.ir;
        let blocks: Vec<_> = ir.blocks(ir.region_of(op).expect("it is in a region")).collect();
        let mut passed = &ir.operands(op)[usize::from(ir.kind(op).name != "cf.br")..];
        let mut edges = Vec::new();
        for &target in ir.successors(op) {
            let arguments = passed.split_off(..ir.args(target).len()).expect("the op is valid");
            edges.push((blocks.iter().position(|&block| block == target).expect("it is there"), self.slots(arguments)));
        }
        edges
    }

    fn action(&mut self, op: Op) -> Action {
        let ir = self.ir;
        let attr = |name| ir.attr(op, name).unwrap_or_else(|| panic!("{} has no {name}", ir.kind(op)));
        let map = |name| attr(name).as_affine_map().expect("a map");
        let numbers = |name| attr(name).as_dense_array(Type::I64).expect("an array");
        let types = || ir.operands(op).iter().map(|&value| ty(ir.ty(value))).collect::<Vec<_>>();
        match ir.kind(op).name {
            "vector.print" => Action::Print(types()[0]),
            "cf.assert" => Action::Assert,
            "func.return" => Action::Return(types()),
            "scf.yield" | "scf.condition" | "affine.yield" => Action::Yield,
            "cf.br" => Action::Branch(Vec::new(), self.edges(op)),
            "cf.cond_br" => Action::Branch(vec![1], self.edges(op)),
            "cf.switch" => {
                let mut edges = self.edges(op);
                edges.rotate_left(1);
                let cases = ir.attr(op, "case_values").and_then(Attr::as_dense);
                Action::Branch(cases.into_iter().flat_map(|it| it.iter()).filter_map(constant).collect(), edges)
            }
            "scf.execute_region" => Action::Execute,
            "scf.if" => Action::If,
            "scf.index_switch" => Action::IndexSwitch(numbers("cases")),
            "scf.for" => Action::For { width: types()[0].width(), is_unsigned: ir.attr(op, "unsignedCmp").is_some() },
            "scf.while" => Action::While,
            "affine.apply" | "affine.min" => Action::Extremum { map: map("map"), is_max: false },
            "affine.max" => Action::Extremum { map: map("map"), is_max: true },
            "affine.if" => Action::AffineIf(attr("condition").as_integer_set().expect("a set")),
            "affine.for" => Action::AffineFor {
                lower: map("lowerBoundMap"),
                upper: map("upperBoundMap"),
                step: attr("step").as_i64().expect("a number"),
            },
            "affine.delinearize_index" => Action::Delinearize(numbers("static_basis")),
            "affine.linearize_index" => Action::Linearize {
                basis: numbers("static_basis"),
                is_disjoint: ir.attr(op, "disjoint") == Some(Attr::unit()),
            },
            _ => Action::Scalar(self.scalar(op)),
        }
    }

    fn flags(&self, op: Op) -> Flags {
        use Rounding::*;
        let attr = |name| self.ir.attr(op, name);
        let text = |name| attr(name).map(|attr| attr.to_string()).unwrap_or_default();
        let (overflow, fastmath) = (text("overflowFlags"), text("fastmath"));
        let predicate = attr("predicate").and_then(Attr::as_i64).unwrap_or_else(|| {
            let spelt = text("pred");
            let names = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
            names.iter().position(|name| spelt.ends_with(&format!(" {name}>"))).unwrap_or(0) as i64
        });
        Flags {
            nsw: overflow.contains("nsw"),
            nuw: overflow.contains("nuw"),
            exact: attr("isExact").is_some(),
            nnan: fastmath.contains("nnan"),
            ninf: fastmath.contains("ninf"),
            nsz: fastmath.contains("nsz"),
            predicate,
            rounding: [NearestEven, Down, Up, TowardZero, NearestAway]
                [attr("roundingmode").and_then(Attr::as_i64).unwrap_or(0) as usize],
        }
    }

    fn scalar(&self, op: Op) -> Scalar {
        let ir = self.ir;
        let (dialect, name) = ir.kind(op).name.split_once('.').expect("a dialect and an op");
        let to = ty(ir.result_types(op)[0]);
        let Some(&first) = ir.operands(op).first() else {
            let value = match name {
                "poison" => None,
                _ => ir.attr(op, "value").and_then(constant).map(|bits| bits & int::mask(to.width())),
            };
            return Box::new(move |_, _| Ok([value, None]));
        };
        let (from, flags) = (ty(ir.ty(first)), self.flags(op));
        match (name, from, to) {
            ("select", ..) => Box::new(|values, _| Ok([values[0].and_then(|holds| values[2 - holds as usize]), None])),
            ("bitcast" | "unrealized_conversion_cast", ..) => strict(move |[bits, _], run| {
                run.read_nan_bits |= matches!(from, Ty::Float(format) if format.decode(bits).is_nan());
                Some(bits)
            }),
            (_, Ty::Float(format) | Ty::Complex(format), _) if dialect == "complex" => {
                complex::meaning(name, format, flags)
            }
            (_, Ty::Int(width), Ty::Int(to)) => int::meaning(int::arith_name(name), width, to, flags),
            _ => float::meaning(name, from, to, flags).unwrap_or_else(|| panic!("the model lacks {dialect}.{name}")),
        }
    }
}
