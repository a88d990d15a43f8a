//! What a module's attributes say about the machine.

use terrace_dialects::dlti;
use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{Attr, Body, Op, Result, Type, bail, ensure};
use terrace_ll as ll;

use super::name;

/// How today's 64-bit machines differ from LLVM's defaults.
const USUAL_LAYOUT: &str = "i64:64-i128:128-f80:128";

pub struct Target {
    pub layout: DataLayout,
    /// For a module that states no layout, the one that it will probably be compiled with.
    likely_layout: Option<DataLayout>,
}

impl Target {
    /// Reads the attributes of the module `op`, and copies them to `module`.
    pub fn of(ir: &Body, op: Op, module: &mut ll::Module) -> Result<Target> {
        let string = |key| ir.attr(op, key).and_then(Attr::as_string);
        module.triple = string("llvm.target_triple").map(name);
        let asm = ir.attr(op, "llvm.module_asm").and_then(Attr::as_array).unwrap_or_default();
        module.asm = asm.iter().filter_map(|line| line.as_string()).map(name).collect();
        let text = match string("llvm.data_layout") {
            Some(text) => text.as_str().to_owned(),
            None => ir
                .attrs(op)
                .entries()
                .iter()
                .find(|entry| entry.1.is(&dlti::LAYOUT))
                .map_or(Ok(String::new()), |entry| layout_text(entry.1))?,
        };
        let target = Target {
            layout: DataLayout::parse(&text)?,
            likely_layout: text.is_empty().then(|| DataLayout::parse(USUAL_LAYOUT)).transpose()?,
        };
        module.data_layout = (!text.is_empty()).then(|| text.into());
        Ok(target)
    }

    /// What `compute` finds, unless the module states no layout and the answer depends on one.
    ///
    /// Upstream always trusts LLVM's defaults, and so finds that `{ i32, i64 }` has 12 bytes where it will have 16.
    pub fn certain<T: PartialEq>(&self, compute: impl Fn(&DataLayout) -> Option<T>) -> Option<T> {
        compute(&self.layout)
            .filter(|found| self.likely_layout.as_ref().is_none_or(|likely| compute(likely).as_ref() == Some(found)))
    }
}

/// The data layout string for a `#dlti.dl_spec`.
fn layout_text(spec: Attr) -> Result<String> {
    let mut items = Vec::new();
    for (key, value) in dlti::pairs(spec).filter_map(|(key, value)| Some((key.as_string()?, value))) {
        let word = value.as_string().map_or("", |word| word.as_str());
        let nonzero = |letter| value.as_i64().filter(|&number| number != 0).map(|number| format!("{letter}{number}"));
        items.extend(match key.as_str() {
            "dlti.endianness" => Some(if word == "big" { "E" } else { "e" }.to_owned()),
            "dlti.mangling_mode" => Some(format!("m:{word}")),
            "dlti.program_memory_space" => nonzero('P'),
            "dlti.global_memory_space" => nonzero('G'),
            "dlti.alloca_memory_space" => nonzero('A'),
            "dlti.stack_alignment" => nonzero('S'),
            "dlti.legal_int_widths" => value.as_dense_array(Type::I32).map(|widths| format!("n{}", joined(widths))),
            "dlti.function_pointer_alignment" => {
                (value.params(&dlti::FUNCTION_POINTER_ALIGNMENT).map(|params| params.ints))
                    .filter(|ints| ints[0] != 0)
                    .map(|ints| format!("F{}{}", if ints[1] != 0 { 'n' } else { 'i' }, ints[0]))
            }
            _ => bail!("LLVM's data layout has nothing for the key '{key}'"),
        });
    }
    for (ty, value) in
        dlti::pairs(spec).filter_map(|(key, value)| Some((key.as_type().filter(|&ty| ty != Type::INDEX)?, value)))
    {
        let mut numbers: Vec<_> =
            value.as_dense().into_iter().flat_map(|dense| dense.iter().take(4)).filter_map(Attr::as_i64).collect();
        let head = match (llvm::address_space(ty), ty.bit_width(), &numbers[..]) {
            (Some(space), _, [_, _, _, ..]) => {
                numbers.extend((numbers.len() == 3).then(|| numbers[0]));
                format!("p{space}")
            }
            (_, Some(width), [_, ..]) => {
                ensure!(ty.is_signless_int() || llvm::is_float(ty), "LLVM's data layout has nothing for '{ty}'");
                numbers.dedup();
                format!("{}{width}", if ty.is_int() { 'i' } else { 'f' })
            }
            _ => bail!("LLVM's data layout has nothing for '{ty}'"),
        };
        items.push(format!("{head}:{}", joined(&numbers)));
    }
    Ok(items.join("-"))
}

fn joined(numbers: &[i64]) -> String {
    numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(":")
}
