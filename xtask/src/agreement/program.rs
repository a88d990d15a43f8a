//! Random programs whose output is well defined: no poison, no division by zero, and no NaN's bits.

use std::fmt::{self, Write};

use fastrand::Rng;

const WIDTHS: [u32; 17] = [1, 1, 3, 8, 8, 13, 16, 24, 32, 32, 33, 64, 64, 65, 128, 129, 200];

/// The name, the width, and the bits of the fraction.
const FLOATS: [(&str, u32, u32); 6] =
    [("f16", 16, 10), ("bf16", 16, 7), ("f32", 32, 23), ("f32", 32, 23), ("f64", 64, 52), ("f64", 64, 52)];

const STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
struct Type {
    width: u32,
    /// The name of a float, and the bits of its fraction.
    float: Option<(&'static str, u32)>,
    lanes: Option<usize>,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.float) {
            (Some(lanes), _) => write!(f, "vector<{lanes}x{}>", self.scalar()),
            (_, Some((name, _))) => f.write_str(name),
            _ => write!(f, "i{}", self.width),
        }
    }
}

impl Type {
    fn scalar(self) -> Type {
        Type { lanes: None, ..self }
    }

    fn integer(self, width: u32) -> Type {
        Type { width, float: None, ..self }
    }

    fn with_lanes(self, lanes: usize) -> Type {
        Type { lanes: Some(lanes), ..self }
    }
}

/// One function, and the constants that it is called with.
pub struct Program {
    rng: Rng,
    body: String,
    /// The type and the `arith.constant` of each argument.
    inputs: Vec<(Type, String)>,
    /// What later steps may use.
    known: Vec<(Type, String)>,
    values: usize,
    /// Whether it avoids all that `mlir-runner` is known to get wrong.
    pub is_right_upstream: bool,
}

impl Program {
    pub fn new(seed: u64) -> Program {
        let mut program = Program {
            rng: Rng::with_seed(seed),
            body: String::new(),
            inputs: Vec::new(),
            known: Vec::new(),
            values: 0,
            is_right_upstream: true,
        };
        for _ in 0..STEPS {
            let reused = program.rng.choice(&program.known).map(|known| known.0).filter(|_| program.rng.bool());
            let ty = reused.unwrap_or_else(|| program.any_type());
            let (ty, value) = program.step(ty);
            program.print(ty, &value);
            program.known.push((ty, value));
        }
        program
    }

    /// The function `@name`. With `is_foldable`, its constants are where the folder can see them.
    pub fn text(&self, name: &str, is_foldable: bool) -> String {
        let numbered = || self.inputs.iter().enumerate();
        let constants: String =
            numbered().map(|(index, (_, constant))| format!("  %in{index} = {constant}\n")).collect();
        if is_foldable {
            return format!("func.func @{name}() {{\n{constants}{}  return\n}}\n", self.body);
        }
        let list = |item: fn(usize, Type) -> String| {
            numbered().map(|(index, input)| item(index, input.0)).collect::<Vec<_>>().join(", ")
        };
        let (names, types) = (list(|index, _| format!("%in{index}")), list(|_, ty| ty.to_string()));
        format!(
            "func.func @{name}_on({}) attributes {{no_inline}} {{\n{}  return\n}}\n\
             func.func @{name}() {{\n{constants}  call @{name}_on({names}) : ({types}) -> ()\n  return\n}}\n",
            list(|index, ty| format!("%in{index}: {ty}")),
            self.body
        )
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn any_element(&mut self, lanes: Option<usize>) -> Type {
        if self.rng.u8(..5) < 2 {
            let (name, width, fraction) = self.pick(&FLOATS);
            return Type { width, float: Some((name, fraction)), lanes };
        }
        // LLVM takes seconds over a long vector of wide divisions.
        let widths = if lanes > Some(3) { &WIDTHS[..13] } else { &WIDTHS[..] };
        Type { width: self.pick(widths), float: None, lanes }
    }

    fn any_type(&mut self) -> Type {
        let lanes = self.rng.bool().then(|| self.pick(&[1, 2, 3, 4, 4, 5, 8, 16]));
        self.any_element(lanes)
    }

    fn emit(&mut self, op: impl fmt::Display) -> String {
        self.values += 1;
        _ = writeln!(self.body, "  %{} = {op}", self.values);
        format!("%{}", self.values)
    }

    fn line(&mut self, text: impl fmt::Display) {
        _ = writeln!(self.body, "  {text}");
    }

    /// In hexadecimal: often a boundary of the type, and never a signalling NaN.
    fn literal(&mut self, ty: Type) -> String {
        let top = ty.width - 1;
        let (choice, split) = (self.rng.u8(..10), self.rng.u32(..ty.width));
        let mut bits: Vec<bool> = (0..ty.width).map(|_| self.rng.bool()).collect();
        let mut set = |from: u32, to: u32, value| bits[from as usize..to as usize].fill(value);
        match (ty.float, choice) {
            (_, 0) => set(0, top, false),
            (None, 1) => set(0, top, true),
            (None, 2 | 3) => set(split.min(3), ty.width, choice == 2),
            (None, 4) => set(0, split, true),
            (Some((_, fraction)), 1) => _ = (set(0, fraction, false), set(fraction, top, true)),
            (Some((_, fraction)), 2) => set(fraction - 1, top, true),
            (Some((_, fraction)), 3) => set(fraction, top, false),
            (Some((_, fraction)), 4) => _ = (set(0, top, true), set(fraction, fraction + 1, false)),
            // Near 1, with few digits, so that ties come up.
            (Some((_, fraction)), 5..=8) => {
                _ = (
                    set(0, split.min(fraction), false),
                    set(fraction + 2, top - 1, choice < 7),
                    set(top - 1, top, choice >= 7),
                )
            }
            _ => {}
        }
        if let Some((_, fraction)) = ty.float.filter(|_| choice == 9) {
            bits[fraction as usize] = false;
        }
        let digit =
            |bits: &[bool]| char::from_digit(bits.iter().rfold(0, |digit, &bit| 2 * digit + u32::from(bit)), 16);
        format!("0x{}", bits.chunks(4).rev().filter_map(digit).collect::<String>())
    }

    fn constant_of(ty: Type, literal: &str) -> String {
        if ty.lanes.is_some() {
            format!("arith.constant dense<{literal}> : {ty}")
        } else {
            format!("arith.constant {literal} : {ty}")
        }
    }

    fn constant(&mut self, ty: Type, literal: impl fmt::Display) -> String {
        self.emit(Program::constant_of(ty, &literal.to_string()))
    }

    /// An earlier result or a new argument.
    fn value(&mut self, ty: Type) -> String {
        let earlier: Vec<_> = self.known.iter().filter(|known| known.0 == ty).collect();
        if let Some(known) = self.rng.choice(earlier).filter(|_| self.rng.bool()) {
            return known.1.clone();
        }
        let lanes: Vec<String> = (0..ty.lanes.unwrap_or(1)).map(|_| self.literal(ty)).collect();
        let literal = if ty.lanes.is_some() { format!("[{}]", lanes.join(", ")) } else { lanes.concat() };
        self.inputs.push((ty, Program::constant_of(ty, &literal)));
        format!("%in{}", self.inputs.len() - 1)
    }

    fn select(&mut self, ty: Type, condition: &str, a: &str, b: &str) -> String {
        self.emit(format_args!("arith.select {condition}, {a}, {b} : {}, {ty}", ty.integer(1)))
    }

    fn without_nan(&mut self, ty: Type, value: &str) -> String {
        let (is_nan, mark) =
            (self.emit(format_args!("arith.cmpf uno, {value}, {value} : {ty}")), self.constant(ty, "-77.0"));
        self.select(ty, &is_nan, &mark, value)
    }

    fn resize(&mut self, value: &str, from: Type, to: Type, extension: &str) -> String {
        match from.width.cmp(&to.width) {
            std::cmp::Ordering::Less => self.emit(format_args!("arith.{extension} {value} : {from} to {to}")),
            std::cmp::Ordering::Equal => value.to_owned(),
            std::cmp::Ordering::Greater => self.emit(format_args!("arith.trunci {value} : {from} to {to}")),
        }
    }

    /// Prints all the bits of `value`, 64 at a time.
    fn print(&mut self, ty: Type, value: &str) {
        let (mut bits, integer, word) = (value.to_owned(), ty.integer(ty.width), ty.integer(64));
        if ty.float.is_some() {
            let clean = self.without_nan(ty, value);
            bits = self.emit(format_args!("arith.bitcast {clean} : {ty} to {integer}"));
        }
        for start in (0..ty.width).step_by(64) {
            if start > 0 {
                let distance = self.constant(integer, 64);
                bits = self.emit(format_args!("arith.shrui {bits}, {distance} : {integer}"));
            }
            let shown = self.resize(&bits, integer, word, "extui");
            self.line(format_args!("vector.print {shown} : {word}"));
        }
    }

    /// An index below `bound`.
    fn index(&mut self, bound: usize) -> String {
        let (byte, limit) = (
            self.value(Type { width: 8, float: None, lanes: None }),
            self.emit(format_args!("arith.constant {bound} : index")),
        );
        let index = self.emit(format_args!("arith.index_castui {byte} : i8 to index"));
        self.emit(format_args!("arith.remui {index}, {limit} : index"))
    }

    fn step(&mut self, ty: Type) -> (Type, String) {
        let (a, b) = (self.value(ty), self.value(ty));
        match self.rng.u8(..16) {
            0 | 1 => self.compare(ty, &a, &b),
            2..=4 => self.convert(ty, &a),
            5 => (ty, self.control(ty, &a, &b)),
            6 => (ty, self.memory(ty, &a, &b)),
            7..=9 if ty.lanes.is_some() => self.move_lanes(ty, &a, &b),
            _ => (ty, self.arithmetic(ty, &a, &b)),
        }
    }

    fn arithmetic(&mut self, ty: Type, a: &str, b: &str) -> String {
        if ty.float.is_some() { self.on_floats(ty, a, b) } else { self.on_integers(ty, a, b) }
    }

    fn on_integers(&mut self, ty: Type, a: &str, b: &str) -> String {
        const PLAIN: [&str; 10] = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"];
        const DIVISIONS: [&str; 7] = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"];
        let (op, right) = match self.rng.u8(..10) {
            0 | 1 if ty.width > 1 => {
                // Neither 0 nor -1.
                let (one, two) = (self.constant(ty, 1), self.constant(ty, 2));
                let next = self.emit(format_args!("arith.addi {b}, {one} : {ty}"));
                let is_unsafe = self.emit(format_args!("arith.cmpi ult, {next}, {two} : {ty}"));
                // Upstream's `floordivsi` is wrong above 64 bits.
                let op = self.pick(&DIVISIONS);
                self.is_right_upstream &= op != "floordivsi" || ty.width <= 64;
                (op, self.select(ty, &is_unsafe, &two, b))
            }
            2 | 3 if ty.width > 1 => {
                let (any, width) = (self.value(ty.integer(16)), self.constant(ty.integer(16), ty.width));
                let distance = self.emit(format_args!("arith.remui {any}, {width} : {}", ty.integer(16)));
                (self.pick(&["shli", "shrsi", "shrui"]), self.resize(&distance, ty.integer(16), ty, "extui"))
            }
            4 => {
                let op = self.pick(&["absi", "ctlz", "cttz", "ctpop"]);
                return self.emit(format_args!("math.{op} {a} : {ty}"));
            }
            5 => {
                let op = self.pick(&["mulsi_extended", "mului_extended"]);
                self.values += 1;
                self.line(format!("%{}:2 = arith.{op} {a}, {b} : {ty}", self.values));
                return format!("%{}#1", self.values);
            }
            _ => (self.pick(&PLAIN), b.to_owned()),
        };
        self.emit(format_args!("arith.{op} {a}, {right} : {ty}"))
    }

    fn on_floats(&mut self, ty: Type, a: &str, b: &str) -> String {
        match self.rng.u8(..10) {
            0..=2 => {
                let op = self.pick(&[
                    "arith.negf",
                    "math.absf",
                    "math.sqrt",
                    "math.floor",
                    "math.ceil",
                    "math.trunc",
                    "math.round",
                    "math.roundeven",
                ]);
                self.emit(format_args!("{op} {a} : {ty}"))
            }
            3 => {
                // Upstream rounds twice on the 16-bit types.
                self.is_right_upstream &= ty.width > 16;
                let c = self.value(ty);
                self.emit(format_args!("math.fma {a}, {b}, {c} : {ty}"))
            }
            4 => {
                let sign = self.without_nan(ty, b);
                self.emit(format_args!("math.copysign {a}, {sign} : {ty}"))
            }
            // Of two zeros, these may give either.
            5 => {
                let (op, zero) = (self.pick(&["maxnumf", "minnumf"]), self.constant(ty, "0.0"));
                let either = self.emit(format_args!("arith.{op} {a}, {b} : {ty}"));
                self.emit(format_args!("arith.addf {either}, {zero} : {ty}"))
            }
            _ => {
                let op = self.pick(&["addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"]);
                self.emit(format_args!("arith.{op} {a}, {b} : {ty}"))
            }
        }
    }

    fn compare(&mut self, ty: Type, a: &str, b: &str) -> (Type, String) {
        let predicates = match ty.float {
            Some(_) => "cmpf oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno",
            None => "cmpi eq ne slt sle sgt sge ult ule ugt uge",
        };
        let words: Vec<&str> = predicates.split(' ').collect();
        let predicate = self.pick(&words[1..]);
        let holds = self.emit(format_args!("arith.{} {predicate}, {a}, {b} : {ty}", words[0]));
        if self.rng.bool() { (ty.integer(1), holds) } else { (ty, self.select(ty, &holds, a, b)) }
    }

    fn convert(&mut self, from: Type, a: &str) -> (Type, String) {
        let (to, sign) = (self.any_element(from.lanes), self.pick(&["si", "ui"]));
        let value = match (from.float, to.float) {
            (None, None) => self.resize(a, from, to, &format!("ext{sign}")),
            (None, Some((name, _))) => {
                // Upstream rounds twice on the way to `bf16`, and past 128 bits lets the exponent wrap.
                let is_wrong = (name == "bf16" && from.width > 24) || (from.width > 128 && to.width < 64);
                self.is_right_upstream &= !is_wrong;
                self.emit(format_args!("arith.{sign}tofp {a} : {from} to {to}"))
            }
            (Some(_), Some(_)) if from.width == to.width => return (from, a.to_owned()),
            (Some(_), Some(_)) => self.emit(format_args!(
                "arith.{} {a} : {from} to {to}",
                if from.width < to.width { "extf" } else { "truncf" }
            )),
            (Some((name, _)), None) => {
                let most = if name == "f16" { 15 } else { 120 };
                let (limit, zero) = (
                    self.constant(from, format!("{:.1}", 2f64.powi((to.width - 1).min(most) as i32))),
                    self.constant(from, "0.0"),
                );
                let size = self.emit(format_args!("math.absf {a} : {from}"));
                let fits = self.emit(format_args!("arith.cmpf olt, {size}, {limit} : {from}"));
                let safe = self.select(from, &fits, if sign == "ui" { &size } else { a }, &zero);
                self.emit(format_args!("arith.fpto{sign} {safe} : {from} to {to}"))
            }
        };
        (to, value)
    }

    fn move_lanes(&mut self, ty: Type, a: &str, b: &str) -> (Type, String) {
        let (lanes, element) = (ty.lanes.unwrap_or(1), ty.scalar());
        let position = if self.rng.bool() { self.index(lanes) } else { self.rng.usize(..lanes).to_string() };
        match self.rng.u8(..6) {
            0 => (element, self.emit(format_args!("vector.extract {a}[{position}] : {element} from {ty}"))),
            1 => {
                let lane = self.value(element);
                (ty, self.emit(format_args!("vector.insert {lane}, {a}[{position}] : {element} into {ty}")))
            }
            2 => {
                let kinds =
                    if ty.float.is_some() { "maximumf minimumf" } else { "add mul and or xor maxsi minsi maxui minui" };
                let kind = self.pick(&kinds.split(' ').collect::<Vec<_>>());
                (element, self.emit(format_args!("vector.reduction <{kind}>, {a} : {ty} into {element}")))
            }
            3 if ty.float.is_none() => {
                let bits = ty.width * lanes as u32;
                let widths: Vec<u32> =
                    WIDTHS.into_iter().filter(|&width| bits.is_multiple_of(width) && bits / width <= 16).collect();
                let width = self.pick(&widths);
                let to = ty.integer(width).with_lanes((bits / width) as usize);
                (to, self.emit(format_args!("vector.bitcast {a} : {ty} to {to}")))
            }
            _ => {
                let count = self.pick(&[1, 2, lanes, lanes]);
                let picks: Vec<usize> = (0..count).map(|_| self.rng.usize(..2 * lanes)).collect();
                (ty.with_lanes(count), self.emit(format_args!("vector.shuffle {a}, {b} {picks:?} : {ty}, {ty}")))
            }
        }
    }

    fn control(&mut self, ty: Type, a: &str, b: &str) -> String {
        let (start, step, end) =
            (self.emit("arith.constant 0 : index"), self.emit("arith.constant 1 : index"), self.index(4));
        let (condition, id) = (self.value(ty.integer(1).scalar()), self.values);
        let last =
            self.emit(format_args!("scf.for %i{id} = {start} to {end} step {step} iter_args(%x{id} = {a}) -> {ty} {{"));
        let chosen = self.emit(format_args!("scf.if {condition} -> {ty} {{"));
        for ending in ["} else {", "}"] {
            let next = self.arithmetic(ty, &format!("%x{id}"), b);
            self.line(format_args!("scf.yield {next} : {ty}\n  {ending}"));
        }
        self.line(format_args!("scf.yield {chosen} : {ty}\n  }}"));
        last
    }

    fn memory(&mut self, ty: Type, a: &str, b: &str) -> String {
        let (zero, one, which) =
            (self.emit("arith.constant 0 : index"), self.emit("arith.constant 1 : index"), self.index(2));
        if let Some(lanes) = ty.lanes.filter(|_| ty.width >= 8 && ty.width.is_power_of_two() && self.rng.bool()) {
            let (buffer_type, mask_type) = (format!("memref<{}x{}>", lanes + 1, ty.scalar()), ty.integer(1));
            let (buffer, mask) = (self.emit(format_args!("memref.alloca() : {buffer_type}")), self.value(mask_type));
            let (store, load) = self.pick(&[("maskedstore", "maskedload"), ("compressstore", "expandload")]);
            self.line(format_args!("vector.store {a}, {buffer}[{zero}] : {buffer_type}, {ty}"));
            self.line(format_args!("vector.store {a}, {buffer}[{one}] : {buffer_type}, {ty}"));
            self.line(format_args!("vector.{store} {buffer}[{which}], {mask}, {b} : {buffer_type}, {mask_type}, {ty}"));
            return self.emit(format_args!(
                "vector.{load} {buffer}[{one}], {mask}, {a} : {buffer_type}, {mask_type}, {ty} into {ty}"
            ));
        }
        let buffer = self.emit(format_args!("memref.alloca() : memref<2x{ty}>"));
        self.line(format_args!("memref.store {b}, {buffer}[{one}] : memref<2x{ty}>"));
        self.line(format_args!("memref.store {a}, {buffer}[{zero}] : memref<2x{ty}>"));
        self.emit(format_args!("memref.load {buffer}[{which}] : memref<2x{ty}>"))
    }
}
