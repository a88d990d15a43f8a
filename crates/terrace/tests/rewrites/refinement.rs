//! Whether transformed functions refine their originals: where one is defined, the other does the same.

use terrace::{Compiler, Module};

use crate::choices::Choices;
use crate::model::{Function, Ty, Undefined, Val};
use crate::values;

/// How many blocks the original may run. A lowering may add blocks, so the result gets more.
const FUEL: usize = 300;

/// A module with `functions`, each of which is a text from its arguments on.
pub fn parse(functions: &[String]) -> Module {
    let text: String = functions.iter().enumerate().map(|(index, text)| format!("func.func @f{index}{text}")).collect();
    Compiler::new().parse("generated.mlir", &text).unwrap_or_else(|error| panic!("{error}"))
}

fn read(module: &Module, index: usize) -> Function {
    Function::read(module.symbol(&format!("f{index}")).expect("the function stays").ir)
}

/// Every tuple of the [values](values::of) of `types`, and of poison.
pub fn all_inputs(types: &[Ty]) -> Vec<Vec<Val>> {
    let mut tuples = vec![Vec::new()];
    for &ty in types {
        let values: Vec<Val> = values::of(ty).into_iter().map(Some).chain([None]).collect();
        tuples =
            tuples.iter().flat_map(|start| values.iter().map(move |&last| [start, &[last][..]].concat())).collect();
    }
    tuples
}

/// What is wrong with `after` on `input`, if anything.
fn fault(before: &Function, after: &Function, input: &[Val]) -> Option<String> {
    let (got, undefined) = after.run(input, Choices::exhaustive(), 10 * FUEL);
    let mut choices = Choices::exhaustive();
    loop {
        let (wanted, None) = before.run(input, choices, FUEL) else { return None };
        let agrees = wanted.observed.len() == got.observed.len()
            && wanted.observed.iter().zip(&got.observed).all(|(wanted, got)| wanted.is_none() || wanted == got);
        if wanted.read_nan_bits || agrees && undefined.is_none() {
            return None;
        }
        choices = wanted.choices;
        if !choices.advance() {
            let got = undefined.map_or_else(|| format!("{:x?}", got.observed), |Undefined(reason)| reason.to_owned());
            return Some(format!("on {input:x?}, in hexadecimal, wanted {:x?} but got {got}", wanted.observed));
        }
    }
}

/// A report for each of `functions` that `transform` gets wrong on one of its `inputs`.
pub fn faults(
    functions: &[String],
    inputs: &dyn Fn(&[Ty]) -> Vec<Vec<Val>>,
    transform: &dyn Fn(&mut Module),
) -> Vec<String> {
    let (original, mut changed) = (parse(functions), parse(functions));
    transform(&mut changed);
    let (old_text, new_text) = (original.to_string(), changed.to_string());
    let texts = old_text.split("func.func").zip(new_text.split("func.func")).skip(1);
    // An alias may name another map in each module.
    let differs = |(old, new): (&str, &str)| old != new || old.contains("#map") || old.contains("#set");
    let mut reports = Vec::new();
    for (index, _) in texts.enumerate().filter(|&(_, texts)| differs(texts)) {
        let (before, after) = (read(&original, index), read(&changed, index));
        if let Some(fault) = inputs(&before.arguments).iter().find_map(|input| fault(&before, &after, input)) {
            let mut alone = parse(&functions[index..=index]);
            transform(&mut alone);
            reports.push(format!("func.func @f{}became\n{alone}{fault}\n", functions[index]));
        }
    }
    reports
}
