//! Chains of scalar ops, each of which takes the result of the one before.

use std::fmt::Write;

use crate::choices::Choices;
use crate::model::{Ty, complex, int};
use crate::values;

/// A set of chains. Each list is of words.
pub struct Family {
    /// The types that a chain may start from, and that a cast may give.
    pub types: &'static str,
    /// The ops that may stand at each place. Those that do not take the type at hand are passed over.
    pub places: Vec<&'static str>,
    /// Each op's other operand is a constant, as many rewrites need.
    pub has_only_constants: bool,
}

#[derive(Clone)]
struct Value {
    name: String,
    ty: &'static str,
}

struct Chain<'a> {
    choices: &'a mut Choices,
    types: Vec<&'static str>,
    has_only_constants: bool,
    arguments: Vec<Value>,
    results: Vec<Value>,
    /// The op that gave the last result, and the type that it took, if it was an extension.
    extension: Option<(&'static str, &'static str)>,
    body: String,
}

const OVERFLOW: &[&str] = &["", " overflow<nsw>", " overflow<nuw>", " overflow<nsw, nuw>"];
/// The other flags allow any change of value, so there is nothing to check.
const FAST_MATH: &[&str] = &["", " fastmath<nnan>", " fastmath<ninf>", " fastmath<nsz>", " fastmath<nnan, nsz>"];
const ROUNDING: &[&str] = &["", " downward", " upward", " toward_zero", " to_nearest_even", " to_nearest_away"];
const INT_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];

impl Family {
    /// The text of a function, from its arguments on.
    pub fn write(&self, choices: &mut Choices) -> String {
        let types: Vec<_> = self.types.split_whitespace().collect();
        let ty = choices.pick(&types);
        let (arguments, results, has_only_constants) = (Vec::new(), Vec::new(), self.has_only_constants);
        let mut chain =
            Chain { choices, types, has_only_constants, arguments, results, extension: None, body: String::new() };
        // Ops on constants alone fold one by one, so a constant starts only the shortest chains.
        let mut value =
            if self.places.len() == 1 && chain.choices.flip() { chain.constant(ty) } else { chain.argument(ty) };
        for place in &self.places {
            let ops: Vec<_> = place.split_whitespace().filter(|op| chain.takes(op, value.ty)).collect();
            if !ops.is_empty() {
                let op = chain.choices.pick(&ops);
                let result = chain.apply(op, &value);
                chain.extension = op.starts_with("arith.ext").then_some((op, value.ty));
                chain.results.push(result.clone());
                value = result;
            }
        }
        let arguments: Vec<_> = chain.arguments.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
        format!(
            "({}) -> {ty} {{\n{}  return {} : {ty}\n}}\n",
            arguments.join(", "),
            chain.body,
            value.name,
            ty = value.ty
        )
    }
}

/// Whether the cast `op` can go from one type to the other, or `None` if it is no cast.
fn casts(op: &str, from: &str, to: &str) -> Option<bool> {
    let (a, b) = (Ty::named(from), Ty::named(to));
    let is_int = |name: &str| name.starts_with('i') && name != "index";
    let is_float = |ty| matches!(ty, Ty::Float(_));
    let (ints, floats) = (is_int(from) && is_int(to), is_float(a) && is_float(b));
    Some(match op.split_once('.')?.1 {
        "extsi" | "extui" => ints && a.width() < b.width(),
        "trunci" => ints && a.width() > b.width(),
        "extf" => floats && a.width() < b.width(),
        "truncf" => floats && a.width() > b.width(),
        "sitofp" | "uitofp" => is_int(from) && is_float(b),
        "fptosi" | "fptoui" => is_float(a) && is_int(to),
        "bitcast" => a.width() == b.width() && from != "index" && to != "index" && from != to,
        "index_cast" | "index_castui" | "casts" | "castu" => {
            from == "index" && is_int(to) || is_int(from) && to == "index"
        }
        _ => return None,
    })
}

impl Chain<'_> {
    fn takes(&self, op: &str, ty: &str) -> bool {
        if casts(op, ty, ty).is_some() {
            return self.types.iter().any(|to| casts(op, ty, to) == Some(true));
        }
        let (dialect, name) = op.split_once('.').expect("a dialect and an op");
        let is_on_ints = name.ends_with('i') || name.ends_with("_extended") || name.starts_with("ct");
        match Ty::named(ty) {
            _ if name == "select" => true,
            Ty::Complex(_) => dialect == "complex" && name != "create",
            Ty::Float(_) => name == "create" || (dialect == "arith" || dialect == "math") && !is_on_ints,
            Ty::Int(_) if dialect == "index" => ty == "index",
            Ty::Int(width) => dialect != "complex" && is_on_ints && width <= 64,
        }
    }

    fn define(&mut self, ty: &'static str, text: &str) -> Value {
        let name = format!("%v{}", self.body.len());
        writeln!(self.body, "  {name} = {text}").unwrap();
        Value { name, ty }
    }

    fn argument(&mut self, ty: &'static str) -> Value {
        let value = Value { name: format!("%a{}", self.arguments.len()), ty };
        self.arguments.push(value.clone());
        value
    }

    fn constant(&mut self, name: &'static str) -> Value {
        let ty = Ty::named(name);
        let values: Vec<_> = values::of(ty).into_iter().map(Some).chain([None]).collect();
        let text = match (self.choices.pick(&values), ty) {
            (None, _) => format!("ub.poison : {name}"),
            (Some(bits), Ty::Int(width)) => format!("arith.constant {} : {name}", int::signed(bits, width)),
            (Some(bits), Ty::Float(_)) => format!("arith.constant {bits:#x} : {name}"),
            (Some(bits), Ty::Complex(_)) => {
                let ([real, imaginary], part) = (complex::parts(bits), element(name));
                format!("complex.constant [{real:#x} : {part}, {imaginary:#x} : {part}] : {name}")
            }
        };
        self.define(name, &text)
    }

    /// A constant, a value that exists, a new argument, or one that is extended as the last result was.
    fn operand(&mut self, ty: &'static str) -> Value {
        #[derive(Clone)]
        enum Source {
            Constant,
            Known,
            Argument,
            Twin(&'static str, &'static str),
        }
        if self.has_only_constants {
            return self.constant(ty);
        }
        let known: Vec<_> = self.arguments.iter().chain(&self.results).filter(|it| it.ty == ty).cloned().collect();
        let mut sources = vec![Source::Constant];
        if !known.is_empty() {
            sources.push(Source::Known);
        }
        if self.arguments.len() < if ty == "i1" { 3 } else { 2 } {
            sources.push(Source::Argument);
            let last = self.results.last().map(|last| last.ty);
            sources.extend(self.extension.filter(|_| last == Some(ty)).map(|(op, from)| Source::Twin(op, from)));
        }
        match self.choices.pick(&sources) {
            Source::Constant => self.constant(ty),
            Source::Known => self.choices.pick(&known),
            Source::Argument => self.argument(ty),
            Source::Twin(op, from) => {
                let narrow = self.argument(from);
                self.define(ty, &format!("{op} {} : {from} to {ty}", narrow.name))
            }
        }
    }

    /// `value` and another operand, in either order.
    fn pair(&mut self, value: &Value) -> String {
        let other = self.operand(value.ty);
        let [lhs, rhs] = if self.choices.flip() { [&other, value] } else { [value, &other] };
        format!("{}, {}", lhs.name, rhs.name)
    }

    fn apply(&mut self, op: &'static str, value: &Value) -> Value {
        let ((dialect, name), ty, x) = (op.split_once('.').expect("a dialect and an op"), value.ty, &value.name);
        let flags = self.choices.pick(match name {
            _ if dialect == "index" => &[""],
            "addi" | "subi" | "muli" | "shli" | "trunci" => OVERFLOW,
            "divsi" | "divui" | "shrsi" | "shrui" => &["", " exact"],
            // The expansion for `bf16` refuses a rounding mode, and its family has no `f64`.
            "truncf" if self.types.contains(&"f64") => ROUNDING,
            "addf" | "subf" | "mulf" | "divf" | "remf" | "negf" | "maximumf" | "minimumf" | "maxnumf" | "minnumf"
            | "add" | "sub" | "mul" | "div" => FAST_MATH,
            _ => &[""],
        });
        let targets: Vec<_> = self.types.iter().copied().filter(|to| casts(op, ty, to) == Some(true)).collect();
        if !targets.is_empty() {
            let to = self.choices.pick(&targets);
            return self.define(to, &format!("{op} {x}{flags} : {ty} to {to}"));
        }
        let (result, text) = match name {
            "select" if ty == "i1" && self.choices.flip() => {
                let ty = self.choices.pick(&self.types);
                (ty, format!("{op} {x}, {}, {} : {ty}", self.operand(ty).name, self.operand(ty).name))
            }
            "select" => (ty, format!("{op} {}, {} : {ty}", self.operand("i1").name, self.pair(value))),
            "cmp" => ("i1", format!("{op} {}({})", self.choices.pick(INT_PREDICATES), self.pair(value))),
            "cmpi" => ("i1", format!("{op} {}, {} : {ty}", self.choices.pick(INT_PREDICATES), self.pair(value))),
            "cmpf" => ("i1", format!("{op} {}, {} : {ty}", self.choices.pick(FLOAT_PREDICATES), self.pair(value))),
            "eq" | "neq" => ("i1", format!("{op} {} : {ty}", self.pair(value))),
            "isnan" | "isinf" | "isfinite" | "isnormal" => ("i1", format!("{op} {x} : {ty}")),
            "re" | "im" => (element(ty), format!("{op} {x} : {ty}")),
            "create" => {
                let whole = self.types.iter().copied().find(|whole| *whole != ty && element(whole) == ty);
                let whole = whole.expect("the family has that complex type");
                (whole, format!("{op} {} : {whole}", self.pair(value)))
            }
            "addui_extended" | "mului_extended" | "mulsi_extended" => {
                let (operands, is_sum) = (self.pair(value), name == "addui_extended");
                let both = format!("%v{}", self.body.len());
                writeln!(self.body, "  {both}:2 = {op} {operands} : {ty}{}", if is_sum { ", i1" } else { "" }).unwrap();
                let which = self.choices.below(2);
                return Value { name: format!("{both}#{which}"), ty: if is_sum && which == 1 { "i1" } else { ty } };
            }
            "negf" | "absf" | "absi" | "ceil" | "floor" | "trunc" | "round" | "roundeven" | "sqrt" | "ctlz"
            | "cttz" | "ctpop" | "neg" | "conj" | "exp" | "log" => (ty, format!("{op} {x}{flags} : {ty}")),
            _ if dialect == "index" => (ty, format!("{op} {}", self.pair(value))),
            _ => (ty, format!("{op} {}{flags} : {ty}", self.pair(value))),
        };
        self.define(result, &text)
    }
}

fn element(complex: &'static str) -> &'static str {
    complex.trim_start_matches("complex<").trim_end_matches('>')
}
