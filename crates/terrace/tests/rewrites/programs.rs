//! Random programs of `scf` and `affine` ops on scalars, which print as they go.

use std::fmt::Write;

use crate::choices::Choices;

/// A narrow integer reaches the ends of its range in a few steps.
const INT: &str = "i4";
const TYPES: [&str; 3] = ["i1", INT, "index"];
const DEPTH: usize = 3;

#[derive(Clone)]
struct Value {
    name: String,
    ty: &'static str,
    /// It is valid as an affine dimension.
    is_dim: bool,
}

struct Writer<'a> {
    choices: &'a mut Choices,
    /// The values in scope.
    values: Vec<Value>,
    names: usize,
    depth: usize,
    text: String,
}

/// The text of a function, from its arguments on.
pub fn write(choices: &mut Choices, has_affine_ops: bool) -> String {
    let mut w = Writer { choices, values: Vec::new(), names: 0, depth: 0, text: String::new() };
    for (name, ty) in [("%p", "i1"), ("%q", "i1"), ("%x", INT), ("%y", INT), ("%m", "index"), ("%n", "index")] {
        w.values.push(Value { name: name.into(), ty, is_dim: ty == "index" });
    }
    let arguments: Vec<_> = w.values.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
    w.text = format!("({}) {{\n", arguments.join(", "));
    let known = w.values.len();
    w.statements(has_affine_ops, 1);
    for value in w.values.split_off(known) {
        if w.choices.below(4) > 0 {
            w.line(format!("vector.print {} : {}", value.name, value.ty));
        }
    }
    w.text + "  return\n}\n"
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{}{line}", "  ".repeat(self.depth + 1)).unwrap();
    }

    fn fresh(&mut self, ty: &'static str) -> Value {
        self.names += 1;
        Value { name: format!("%v{}", self.names), ty, is_dim: false }
    }

    fn define(&mut self, ty: &'static str, text: String) -> String {
        let value = self.fresh(ty);
        self.line(format!("{} = {text}", value.name));
        self.values.push(value.clone());
        value.name
    }

    /// A value in scope, and more often a recent one.
    fn known(&mut self, wanted: impl Fn(&Value) -> bool) -> String {
        let fitting: Vec<_> = self.values.iter().filter(|value| wanted(value)).collect();
        fitting[self.choices.below(fitting.len()).max(self.choices.below(fitting.len()))].name.clone()
    }

    fn constant(&mut self, ty: &'static str, least: i64) -> String {
        let number = if ty == "i1" { self.choices.below(2) as i64 } else { least + self.choices.below(7) as i64 };
        self.define(ty, format!("arith.constant {number} : {ty}"))
    }

    fn operand(&mut self, ty: &'static str) -> String {
        if self.choices.below(5) == 0 { self.constant(ty, -2) } else { self.known(|value| value.ty == ty) }
    }

    fn statements(&mut self, has_affine_ops: bool, least: usize) {
        for _ in 0..least + self.choices.pick(&[0, 1, 1, 2, 3]) {
            let is_nested = self.depth < DEPTH && self.choices.below(DEPTH + 2) > self.depth + 1;
            match (is_nested, has_affine_ops && self.choices.below(3) > 0) {
                (false, false) => self.scalar(),
                (false, true) => self.affine_scalar(),
                (true, false) => self.structured(has_affine_ops),
                (true, true) => self.affine_structured(),
            }
        }
    }

    fn scalar(&mut self) {
        let ty = self.choices.pick(&TYPES);
        let [a, b] = [self.operand(ty), self.operand(ty)];
        match self.choices.below(9) {
            0 | 1 => self.line(format!("vector.print {a} : {ty}")),
            2 if ty == "i1" => self.line(format!("cf.assert {a}, \"no\"")),
            2 | 3 => {
                let predicate = self.choices.pick(&["eq", "ne", "slt", "sge", "ult"]);
                self.define("i1", format!("arith.cmpi {predicate}, {a}, {b} : {ty}"));
            }
            _ if ty == "i1" => {
                let op = self.choices.pick(&["andi", "ori", "xori"]);
                self.define(ty, format!("arith.{op} {a}, {b} : i1"));
            }
            4 | 5 => {
                let op = self.choices.pick(&["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi"]);
                self.define(ty, format!("arith.{op} {a}, {b} : {ty}"));
            }
            6 if ty == INT => drop(self.define(ty, format!("arith.shrui {a}, {b} : {ty}"))),
            _ => {
                let op = self.choices.pick(&["addi", "subi", "muli"]);
                let flags = self.choices.pick(&["", " overflow<nsw>", " overflow<nuw>"]);
                self.define(ty, format!("arith.{op} {a}, {b}{flags} : {ty}"));
            }
        }
    }

    /// Up to two values that do not exist yet.
    fn results(&mut self) -> Vec<Value> {
        let types: Vec<_> = (0..self.choices.below(3)).map(|_| self.choices.pick(&TYPES)).collect();
        self.like(&types)
    }

    fn like(&mut self, types: &[&'static str]) -> Vec<Value> {
        types.iter().map(|ty| self.fresh(ty)).collect()
    }

    /// `%a = %x, %b = %y`, and the new arguments.
    fn bindings(&mut self, types: &[&'static str]) -> (String, Vec<Value>) {
        let arguments = self.like(types);
        let pairs: Vec<_> = arguments.iter().map(|it| format!("{} = {}", it.name, self.operand(it.ty))).collect();
        (pairs.join(", "), arguments)
    }

    /// The ops of a region, whose terminator is `end` with values of `types`. `$c` in it stands for a condition.
    fn region(&mut self, arguments: Vec<Value>, has_affine_ops: bool, end: &str, types: &[&'static str]) {
        let outer = self.values.len();
        self.values.extend(arguments);
        self.depth += 1;
        self.statements(has_affine_ops, 0);
        let end = end.replace("$c", &self.known(|value| value.ty == "i1"));
        let values: Vec<_> = types.iter().map(|ty| self.operand(ty)).collect();
        self.line(if types.is_empty() { end } else { format!("{end} {} : {}", values.join(", "), types.join(", ")) });
        self.depth -= 1;
        self.values.truncate(outer);
    }

    fn structured(&mut self, has_affine_ops: bool) {
        let results = self.results();
        let Header { types, assigned, arrow } = Header::of(&results);
        let yielding = |w: &mut Self, arguments| w.region(arguments, has_affine_ops, "scf.yield", &types);
        match self.choices.below(10) {
            // Ifs merge only if the inner one stands alone, which chance seldom gives.
            9 => {
                let [outer, inner, shown] = [self.operand("i1"), self.operand("i1"), self.operand(INT)];
                return self.line(format!("scf.if {outer} {{ scf.if {inner} {{ vector.print {shown} : {INT} }} }}"));
            }
            0..=3 => {
                let condition = self.operand("i1");
                self.line(format!("{assigned}scf.if {condition}{arrow} {{"));
                yielding(self, Vec::new());
                if !types.is_empty() || self.choices.flip() {
                    self.line("} else {".into());
                    yielding(self, Vec::new());
                }
            }
            4..=6 => {
                let ty = self.choices.pick(&[INT, "index"]);
                let step = if self.choices.below(4) == 0 { self.operand(ty) } else { self.constant(ty, 1) };
                let range = format!("{} to {} step {step}", self.operand(ty), self.operand(ty));
                let (induction, (bindings, mut arguments)) = (self.fresh(ty), self.bindings(&types));
                let carried = if types.is_empty() { String::new() } else { format!(" iter_args({bindings}){arrow}") };
                let sign = if ty == INT && self.choices.flip() { "unsigned " } else { "" };
                self.line(format!("{assigned}scf.for {sign}{} = {range}{carried} : {ty} {{", induction.name));
                arguments.push(induction);
                yielding(self, arguments);
            }
            7 => {
                let carried = Header::of(&self.results()).types;
                let (bindings, arguments) = self.bindings(&carried);
                let signature = format!("({}) -> ({})", carried.join(", "), types.join(", "));
                self.line(format!("{assigned}scf.while ({bindings}) : {signature} {{"));
                self.region(arguments, has_affine_ops, "scf.condition($c)", &types);
                let arguments = self.like(&types);
                let typed: Vec<_> = arguments.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
                self.line(format!("}} do {{ ^bb0({}):", typed.join(", ")));
                self.region(arguments, has_affine_ops, "scf.yield", &carried);
            }
            _ if self.choices.flip() => {
                self.line(format!("{assigned}scf.execute_region{arrow} {{"));
                yielding(self, Vec::new());
            }
            _ => {
                let (selector, arrow) = (self.operand("index"), arrow.replace(['(', ')'], ""));
                self.line(format!("{assigned}scf.index_switch {selector}{arrow} case 1 {{"));
                yielding(self, Vec::new());
                self.line("} default {".into());
                yielding(self, Vec::new());
            }
        }
        self.line("}".into());
        self.values.extend(results);
    }

    /// An expression of `d0`, `d1`, `s0` and `s1`.
    fn expr(&mut self, depth: usize) -> String {
        if depth == 0 {
            return self.choices.pick(&["d0", "d0", "d1", "d1", "s0", "s1", "0", "3", "-2", "8"]).into();
        }
        let shallower = self.choices.below(depth);
        let lhs = self.expr(depth - 1);
        match self.choices.pick(&["+", "+", "-", "*", "*", "mod", "floordiv", "ceildiv"]) {
            op @ ("+" | "-") => format!("({lhs} {op} {})", self.expr(shallower)),
            "*" => format!("({lhs} * {})", self.choices.pick(&["2", "4", "3", "-1", "-2", "6", "s0"])),
            op => format!("({lhs} {op} {})", self.choices.pick(&["2", "4", "2", "3", "1", "8", "6", "s0", "s1"])),
        }
    }

    fn exprs(&mut self, most: usize, suffixes: &[&str]) -> String {
        let mut exprs = Vec::new();
        for _ in 0..=self.choices.below(most) {
            let depth = self.choices.below(4);
            exprs.push(self.expr(depth) + self.choices.pick(suffixes));
        }
        exprs.join(", ")
    }

    fn inputs(&mut self) -> String {
        format!("({}, {})[%m, %n]", self.known(|value| value.is_dim), self.known(|value| value.is_dim))
    }

    fn map(&mut self, most_results: usize) -> String {
        format!("affine_map<(d0, d1)[s0, s1] -> ({})>{}", self.exprs(most_results, &[""]), self.inputs())
    }

    /// The sizes for `count` indices, with or without the first.
    fn basis(&mut self, count: usize) -> String {
        let count = count - usize::from(count > 1 && self.choices.flip());
        let sizes: Vec<_> = (0..count).map(|_| self.choices.pick(&["2", "2", "4", "4", "1", "8", "%m"])).collect();
        sizes.join(", ")
    }

    fn affine_scalar(&mut self) {
        let count = 1 + self.choices.below(3);
        match self.choices.below(7) {
            0..=2 => {
                let map = self.map(1);
                self.define("index", format!("affine.apply {map}"));
                self.values.last_mut().unwrap().is_dim = true;
            }
            3 => {
                let text = format!("affine.{} {}", self.choices.pick(&["min", "max"]), self.map(3));
                self.define("index", text);
            }
            4 => {
                let (linear, basis) = (self.operand("index"), self.basis(count));
                let results = self.like(&vec!["index"; count]);
                let Header { types, assigned, .. } = Header::of(&results);
                self.line(format!("{assigned}affine.delinearize_index {linear} into ({basis}) : {}", types.join(", ")));
                self.values.extend(results);
            }
            5 => {
                let recent: Vec<_> =
                    self.values.iter().filter(|it| it.ty == "index").map(|it| it.name.clone()).collect();
                let indices = if recent.len() >= count && self.choices.flip() {
                    recent[recent.len() - count..].to_vec()
                } else {
                    (0..count).map(|_| self.operand("index")).collect()
                };
                let (flag, basis) = (self.choices.pick(&["", "disjoint "]), self.basis(count));
                self.define(
                    "index",
                    format!("affine.linearize_index {flag}[{}] by ({basis}) : index", indices.join(", ")),
                );
            }
            _ => {
                let value = self.known(|value| value.ty == "index");
                self.line(format!("vector.print {value} : index"));
            }
        }
    }

    fn bound(&mut self, extremum: &str, numbers: &[i64]) -> String {
        if self.choices.below(3) > 0 {
            self.choices.pick(numbers).to_string()
        } else {
            format!("{extremum} {}", self.map(2))
        }
    }

    fn affine_structured(&mut self) {
        let results = self.results();
        let Header { types, assigned, arrow } = Header::of(&results);
        if self.choices.below(3) == 0 {
            let set = format!("affine_set<(d0, d1)[s0, s1] : ({})>", self.exprs(2, &[" >= 0", " == 0"]));
            let inputs = self.inputs();
            self.line(format!("{assigned}affine.if {set}{inputs}{arrow} {{"));
            self.region(Vec::new(), true, "affine.yield", &types);
            self.line("} else {".into());
            self.region(Vec::new(), true, "affine.yield", &types);
        } else {
            let range =
                format!("{} to {}", self.bound("max", &[0, 0, 0, 2, -4]), self.bound("min", &[4, 2, 8, 1, 0, 3]));
            let (step, induction) =
                (self.choices.pick(&[1, 1, 2, 4, 3]), Value { is_dim: true, ..self.fresh("index") });
            let (bindings, mut arguments) = self.bindings(&types);
            let carried = if types.is_empty() { String::new() } else { format!(" iter_args({bindings}){arrow}") };
            self.line(format!("{assigned}affine.for {} = {range} step {step}{carried} {{", induction.name));
            arguments.push(induction);
            self.region(arguments, true, "affine.yield", &types);
        }
        self.line("}".into());
        self.values.extend(results);
    }
}

/// How an op shows its results.
struct Header {
    types: Vec<&'static str>,
    /// `%a, %b = `
    assigned: String,
    /// ` -> (i1, i4)`
    arrow: String,
}

impl Header {
    fn of(results: &[Value]) -> Header {
        let (names, types): (Vec<_>, Vec<_>) = results.iter().map(|it| (it.name.as_str(), it.ty)).unzip();
        if results.is_empty() {
            return Header { types, assigned: String::new(), arrow: String::new() };
        }
        Header { assigned: format!("{} = ", names.join(", ")), arrow: format!(" -> ({})", types.join(", ")), types }
    }
}
