//! The data layout that a module's attributes state.

use terrace_ir::{Attr, Body, Op, Result, Type, bail, ensure};

use super::{address_space, is_float};
use crate::dlti;

/// The data layout string of the module `op`. It is empty if the module states none.
pub fn module_layout(ir: &Body, op: Op) -> Result<String> {
    if let Some(text) = ir.attr(op, "llvm.data_layout").and_then(Attr::as_string) {
        return Ok(text.as_str().to_owned());
    }
    let spec = ir.attrs(op).entries().iter().find(|entry| entry.1.is(&dlti::LAYOUT));
    spec.map_or(Ok(String::new()), |entry| layout_text(entry.1))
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
        let head = match (address_space(ty), ty.bit_width(), &numbers[..]) {
            (Some(space), _, [_, _, _, ..]) => {
                numbers.extend((numbers.len() == 3).then(|| numbers[0]));
                format!("p{space}")
            }
            (_, Some(width), [_, ..]) => {
                ensure!(ty.is_signless_int() || is_float(ty), "LLVM's data layout has nothing for '{ty}'");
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
