//! Functions that stand in for the intrinsics that an older LLVM lacks, or takes with other arguments.

use std::fmt::Write;

use foldhash::HashSet;
use terrace_ll::{CastOp, FloatKind, Function, Ident, Type, TypeKind};

/// Intrinsics that are functions of libm, each with the first version that has it.
const LIBM: [(&str, u32); 10] = [
    ("acos", 19),
    ("asin", 19),
    ("atan", 19),
    ("atan2", 20),
    ("cosh", 19),
    ("exp10", 18),
    ("ldexp", 17),
    ("sinh", 19),
    ("tan", 19),
    ("tanh", 19),
];

pub struct StandIns {
    pub version: u32,
    /// The functions that the module or `text` has.
    pub declared: HashSet<Ident>,
    pub text: String,
}

/// A value in text, with its type.
type Typed = (Type, String);

/// The instructions of one stand-in.
struct Code<'a> {
    stand_ins: &'a mut StandIns,
    lines: String,
    values: usize,
}

impl StandIns {
    /// Writes a stand-in for `function` if it is an intrinsic that needs one, and returns its name.
    pub fn define(&mut self, function: &Function) -> Option<Ident> {
        let (Ident::Named(name), TypeKind::Function { result, params, .. }) =
            (&function.symbol.name, function.ty.kind())
        else {
            return None;
        };
        let name = str::from_utf8(name.as_bytes()).ok()?.strip_prefix("llvm.")?;
        let arguments: Vec<Typed> = params.iter().enumerate().map(|(index, &ty)| (ty, format!("%a{index}"))).collect();
        let mut code = Code { stand_ins: self, lines: String::new(), values: 0 };
        let (ty, value) = code.compute(name, *result, &arguments)?;
        let (lines, own_name) = (code.lines, format!("terrace.llvm.{name}"));
        let head = format!("define internal {result} @\"{own_name}\"({}) alwaysinline", list(&arguments));
        _ = writeln!(self.text, "\n{head} {{\n{lines}  ret {ty} {value}\n}}");
        Some(own_name.into())
    }
}

fn list(values: &[Typed]) -> String {
    values.iter().map(|(ty, value)| format!("{ty} {value}")).collect::<Vec<_>>().join(", ")
}

fn is_void(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Void)
}

impl Code<'_> {
    fn emit(&mut self, ty: Type, instruction: std::fmt::Arguments<'_>) -> Typed {
        self.values += 1;
        let value = if is_void(ty) { String::new() } else { format!("%v{}", self.values) };
        _ = writeln!(self.lines, "  {value}{}{instruction}", if is_void(ty) { "" } else { " = " });
        (ty, value)
    }

    fn call(&mut self, name: &str, result: Type, arguments: &[Typed]) -> Typed {
        if self.stand_ins.declared.insert(name.into()) {
            let types: Vec<String> = arguments.iter().map(|(ty, _)| ty.to_string()).collect();
            _ = writeln!(self.stand_ins.text, "\ndeclare {result} @{name}({})", types.join(", "));
        }
        self.emit(result, format_args!("call {result} @{name}({})", list(arguments)))
    }

    fn lane(&mut self, vector: &Typed, lane: u64) -> Typed {
        let element = vector.0.sequence().map_or(vector.0, |(_, element)| element);
        self.emit(element, format_args!("extractelement {} {}, i64 {lane}", vector.0, vector.1))
    }

    fn cast(&mut self, operation: CastOp, value: &Typed, ty: Type) -> Typed {
        self.emit(ty, format_args!("{} {} {} to {ty}", operation.keyword(), value.0, value.1))
    }

    /// The result of the intrinsic `llvm.NAME`; `None` if this version has it as it is.
    fn compute(&mut self, name: &str, result: Type, arguments: &[Typed]) -> Option<Typed> {
        let version = self.stand_ins.version;
        let is = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.'));
        let before =
            |first: u32, stems: &[&'static str]| stems.iter().copied().find(|stem| version < first && is(stem));
        if before(22, &["masked.load", "masked.gather", "masked.store", "masked.scatter"]).is_some() {
            // The alignment was an argument, after the address.
            let mut arguments = arguments.to_vec();
            arguments.insert(if is_void(result) { 2 } else { 1 }, (Type::new(TypeKind::Int(32)), "1".into()));
            let old = format!("llvm.{name}");
            self.stand_ins.declared.remove(&old.as_str().into());
            return Some(self.call(&old, result, &arguments));
        }
        if before(22, &["lifetime.start", "lifetime.end"]).is_some() {
            return Some((result, String::new()));
        }
        if let Some(stem) = before(18, &["stacksave", "stackrestore"]) {
            return Some(self.call(&format!("llvm.{stem}"), result, arguments));
        }
        let moved = before(20, &["stepvector"]).or(before(19, &["vector.reverse", "vector.splice"]));
        if moved.is_some() {
            return Some(self.call(&format!("llvm.experimental.{name}"), result, arguments));
        }
        if let Some(stem) = before(17, &["maximum", "minimum"]) {
            return Some(self.extreme(stem == "maximum", &arguments[0], &arguments[1]));
        }
        if let Some(stem) = before(17, &["vector.reduce.fmaximum", "vector.reduce.fminimum"]) {
            let lanes: Vec<Typed> =
                (0..arguments[0].0.sequence()?.0).map(|lane| self.lane(&arguments[0], lane)).collect();
            return lanes.into_iter().reduce(|a, b| self.extreme(stem.ends_with("maximum"), &a, &b));
        }
        if before(20, &["sincos"]).is_some() {
            let parts =
                ["sin", "cos"].map(|part| self.call(&format!("llvm.{part}{}", &name[6..]), arguments[0].0, arguments));
            let first = self.emit(result, format_args!("insertvalue {result} poison, {}, 0", list(&parts[..1])));
            return Some(self.emit(result, format_args!("insertvalue {}, 1", list(&[first, parts[1].clone()]))));
        }
        let function = LIBM.into_iter().find_map(|(function, first)| before(first, &[function]))?;
        Some(self.libm(function, result, arguments))
    }

    /// LLVM 16 has `llvm.maximum`, but no x86 code for it.
    fn extreme(&mut self, is_maximum: bool, a: &Typed, b: &Typed) -> Typed {
        let (ty, both) = (a.0, format!("{} {}, {}", a.0, a.1, b.1));
        let shaped = |width| match *ty.kind() {
            TypeKind::Vector { len, scalable, .. } => {
                Type::new(TypeKind::Vector { len, scalable, element: Type::new(TypeKind::Int(width)) })
            }
            _ => Type::new(TypeKind::Int(width)),
        };
        let (truth, bits) =
            (shaped(1), shaped(ty.sequence().map_or(ty, |(_, element)| element).bit_width().unwrap_or(1)));
        // Of two zeros, the maximum has a sign only if both have, and the minimum if either has.
        let (order, merge) = if is_maximum { ("ogt", "and") } else { ("olt", "or") };
        let [x, y] = [a, b].map(|value| self.cast(CastOp::Bitcast, value, bits).1);
        let tie = self.emit(bits, format_args!("{merge} {bits} {x}, {y}"));
        let tie = self.cast(CastOp::Bitcast, &tie, ty);
        let nan = self.emit(ty, format_args!("fadd {both}"));
        [(order, a.clone()), ("oeq", tie), ("uno", nan)].into_iter().fold(b.clone(), |otherwise, (predicate, value)| {
            let holds = self.emit(truth, format_args!("fcmp {predicate} {both}"));
            self.emit(ty, format_args!("select {}", list(&[holds, value, otherwise])))
        })
    }

    fn libm(&mut self, function: &str, result: Type, arguments: &[Typed]) -> Typed {
        if let Some((len, element)) = result.sequence() {
            return (0..len).fold((result, "poison".into()), |vector, lane| {
                let scalars: Vec<Typed> = arguments.iter().map(|argument| self.lane(argument, lane)).collect();
                let scalar = self.libm(function, element, &scalars);
                self.emit(result, format_args!("insertelement {}, i64 {lane}", list(&[vector, scalar])))
            });
        }
        let suffix = match result.bit_width() {
            Some(32) => "f",
            Some(64) => "",
            Some(80) => "l",
            Some(128) => "f128",
            _ => {
                let single = Type::new(TypeKind::Float(FloatKind::Float));
                let widen = |argument: &Typed| match argument.0 == result {
                    true => self.cast(CastOp::FPExt, argument, single),
                    false => argument.clone(),
                };
                let wide: Vec<Typed> = arguments.iter().map(widen).collect();
                let wide = self.libm(function, single, &wide);
                return self.cast(CastOp::FPTrunc, &wide, result);
            }
        };
        self.call(&format!("{function}{suffix}"), result, arguments)
    }
}
