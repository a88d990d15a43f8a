//! Functions that stand for one of each element type or rank, and making those instances.

use terrace_dialects::llvm;
use terrace_ir::{Attr, Body, Field, Name, Op, Type};

/// An element type of a template.
pub struct Element {
    /// What replaces `$T`: upstream's name for the type.
    name: &'static str,
    bytes: i64,
    /// What replace `$P` and [`STAND_IN`], if BLAS has the type.
    precision: Option<(&'static str, Type)>,
}

const ELEMENTS: &[Element] = &[
    Element { name: "I8", bytes: 1, precision: None },
    Element { name: "I16", bytes: 2, precision: None },
    Element { name: "I32", bytes: 4, precision: None },
    Element { name: "I64", bytes: 8, precision: None },
    Element { name: "Ind", bytes: 8, precision: None },
    Element { name: "F16", bytes: 2, precision: None },
    Element { name: "BF16", bytes: 2, precision: None },
    Element { name: "F32", bytes: 4, precision: Some(("s", Type::F32)) },
    Element { name: "F64", bytes: 8, precision: Some(("d", Type::F64)) },
    Element { name: "C32", bytes: 8, precision: None },
    Element { name: "C64", bytes: 16, precision: None },
];

const HIGHEST_RANK: i64 = 4;

/// The type that a template with `$P` is written for.
const STAND_IN: Type = Type::F128;

/// What the placeholders of a template stand for.
#[derive(Clone, Copy)]
pub struct Instance {
    element: &'static Element,
    rank: i64,
}

pub fn is_template(name: &str) -> bool {
    name.contains('$')
}

impl Instance {
    /// Each instance of the function called `pattern`. One that is no template has one.
    pub fn all_of(pattern: &str) -> impl Iterator<Item = Instance> {
        let elements = if is_template(pattern) { ELEMENTS } else { &ELEMENTS[..1] };
        let highest_rank = if pattern.contains("$R") { HIGHEST_RANK } else { 0 };
        let needs_precision = pattern.contains("$P");
        elements
            .iter()
            .filter(move |element| !needs_precision || element.precision.is_some())
            .flat_map(move |element| (0..=highest_rank).map(move |rank| Instance { element, rank }))
    }

    /// The instance of `pattern` that is called `name`.
    pub fn named(pattern: &str, name: &str) -> Option<Instance> {
        // Every declaration in a program is looked up, and most differ from every pattern in their first letter.
        if pattern.as_bytes().first() != name.as_bytes().first() {
            return None;
        }
        let may_match = match pattern.split_once('$') {
            Some((start, _)) => name.starts_with(start),
            None => name == pattern,
        };
        if !may_match {
            return None;
        }
        Instance::all_of(pattern).find(|instance| instance.name(pattern) == name)
    }

    /// `pattern` with its placeholders replaced.
    pub fn name(self, pattern: &str) -> String {
        if !is_template(pattern) {
            return pattern.to_owned();
        }
        let letter = self.element.precision.map_or("", |(letter, _)| letter);
        pattern.replace("$T", self.element.name).replace("$P", letter).replace("$R", &self.rank.to_string())
    }

    /// Gives `function`, a copy of the template `pattern`, the types and constants of this instance.
    pub fn specialize(self, pattern: Name, function: &mut Body) {
        let real = self.element.precision.filter(|_| pattern.as_str().contains("$P"));
        for op in function.pre_order(function.root()) {
            for (mark, value) in [("library.element_size", self.element.bytes), ("library.rank", self.rank)] {
                if function.attr(op, mark).is_some() {
                    function.set_attr(op, mark, None);
                    function.set_attr(op, "value", Some(Attr::int(Type::I64, value)));
                }
            }
            if let Some((_, real)) = real {
                replace_stand_in(function, op, real);
            }
        }
    }
}

/// Puts `real` for [`STAND_IN`] in the results, block arguments and properties of `op`.
fn replace_stand_in(ir: &mut Body, op: Op, real: Type) {
    let mut values = ir.results(op).to_vec();
    for &region in ir.regions(op) {
        values.extend(ir.blocks(region).flat_map(|block| ir.args(block)));
    }
    for value in values {
        ir.set_type(value, replaced(ir.ty(value), real));
    }
    for index in 0..ir.props(op).len() {
        let Some(old) = ir.props(op)[index] else { continue };
        let new = match (old.as_type(), old.as_float()) {
            (Some(ty), _) => Attr::of_type(replaced(ty, real)),
            (_, Some(number)) if old.ty() == Some(STAND_IN) => Attr::float(real, number.to_f64()),
            _ => continue,
        };
        ir.set_prop(op, Field::Prop(index as u8), Some(new));
    }
}

fn replaced(ty: Type, real: Type) -> Type {
    let all = |types: &[Type]| types.iter().map(|&ty| replaced(ty, real)).collect::<Vec<_>>();
    if let Some(function) = ty.as_function() {
        return Type::function(&all(function.inputs), &all(function.results));
    }
    if let Some(function) = llvm::as_func(ty) {
        return llvm::func_type(replaced(function.result, real), &all(function.params), function.variadic);
    }
    if ty == STAND_IN { real } else { ty }
}
