//! Writing the ops of a kernel.

use crate::operand::Operand;

/// The counters that `words` such as `m+r` name, in order.
pub fn loops_in(words: &[&str]) -> Vec<char> {
    let mut loops: Vec<char> = words.concat().chars().filter(char::is_ascii_alphabetic).collect();
    loops.sort_unstable();
    loops.dedup();
    loops
}

/// A value of the kernel, and its type.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub ty: String,
}

/// On tensors or on memrefs.
pub struct Writer {
    pub text: String,
    pub is_on_tensors: bool,
    pub values: usize,
}

impl Writer {
    /// Updates `output`.
    pub fn op(&mut self, head: &str, inputs: &[&Array], output: &mut Array, tail: &str) {
        let joined = |part: fn(&Array) -> &str| inputs.iter().map(|input| part(input)).collect::<Vec<_>>().join(", ");
        let (names, types) = (joined(|input| &input.name), joined(|input| &input.ty));
        let mut line = format!("{head} ins({names} : {types}) outs({} : {}) {tail}", output.name, output.ty);
        if self.is_on_tensors {
            self.values += 1;
            output.name = format!("%v{}", self.values);
            let arrow = if tail.contains(" = [") { String::new() } else { format!(" -> {}", output.ty) };
            line = format!("{} = {line}{arrow}", output.name);
        }
        self.text += &format!("  {line}\n");
    }

    /// `body` makes `%r` of the inputs `%x` and `%y`, and the output `%o`.
    pub fn generic(
        &mut self,
        indices: &[&[&str]],
        inputs: [&Array; 2],
        output: &mut Array,
        elements: [&str; 2],
        body: &str,
    ) {
        let (loops, [narrow, wide]) = (loops_in(&indices.concat()), elements);
        let counters = loops.iter().map(char::to_string).collect::<Vec<_>>().join(", ");
        let maps: Vec<_> =
            indices.iter().map(|words| format!("affine_map<({counters}) -> ({})>", words.join(", "))).collect();
        let kinds: Vec<_> = loops
            .iter()
            .map(|name| if loops_in(indices[2]).contains(name) { "parallel" } else { "reduction" })
            .collect();
        let head = format!("linalg.generic {{indexing_maps = [{}], iterator_types = {kinds:?}}}", maps.join(", "));
        let mut text = format!("{{\n  ^bb0(%x: {narrow}, %y: {narrow}, %o: {wide}):\n");
        let mut body = body.replace('T', wide);
        if narrow != wide {
            let widen = if wide.starts_with('f') { "extf" } else { "extsi" };
            text.extend(["x", "y"].map(|name| format!("    %w{name} = arith.{widen} %{name} : {narrow} to {wide}\n")));
            body = body.replace("%x", "%wx").replace("%y", "%wy");
        }
        text += &format!("    {}\n    linalg.yield %r : {wide}\n  }}", body.replace("; ", "\n    "));
        self.op(&head, &inputs, output, &text);
    }

    /// A new array like `operand`, with no elements yet.
    pub fn temporary(&mut self, operand: &Operand) -> Array {
        let mut sizes = Vec::new();
        for size in operand.dynamic_sizes() {
            self.values += 1;
            self.text += &format!("  %v{} = arith.constant {size} : index\n", self.values);
            sizes.push(format!("%v{}", self.values));
        }
        let (op, kind) = if self.is_on_tensors { ("tensor.empty", "tensor") } else { ("memref.alloc", "memref") };
        self.values += 1;
        let array = Array { name: format!("%v{}", self.values), ty: operand.plain_type(kind) };
        self.text += &format!("  {} = {op}({}) : {}\n", array.name, sizes.join(", "), array.ty);
        array
    }
}
