//! Each op's example, changed in ways that no verifier or pass may overlook.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use terrace::{Compiler, LowerOptions};
use terrace_driver::Registry;
use terrace_ir::decl::Arity;
use terrace_ir::{Field, OpKind, Source, Type};
use terrace_rewrite::{Instruments, Pipeline};

use super::{all_ops, example, with_definitions};

fn compiler() -> Compiler {
    Compiler::new().with_unregistered_dialects(true).with_threading(false)
}

/// Whether the example is still valid when the list of indices in `field` is one longer.
fn accepts_extra_index(kind: OpKind, text: &str, field: Field) -> bool {
    let is_changed = AtomicBool::new(false);
    let outcome = compiler().parse("example", text).unwrap().edit(|ir, _| {
        for op in ir.post_order(ir.root()) {
            if ir.kind(op) == kind
                && let [first @ .., last] = ir.field_values(op, field)
                && ir.ty(*last) == Type::INDEX
            {
                let longer = [first, &[*last; 2]].concat();
                ir.set_field(op, field, &longer);
                is_changed.store(true, Ordering::Relaxed);
            }
        }
        Ok(())
    });
    outcome.is_ok() && is_changed.into_inner()
}

#[test]
fn an_extra_index_is_refused() {
    let mut accepted = Vec::new();
    for kind in all_ops() {
        let text = with_definitions(&example(kind)).unwrap();
        for (position, operand) in kind.operands.iter().enumerate() {
            if operand.arity == Arity::Many && accepts_extra_index(kind, &text, Field::Operand(position as u8)) {
                accepted.push(format!("{kind} {}", operand.name));
            }
        }
    }
    // A basis may lack its first size, and an allocation is multiplied by each extent beyond its type's.
    // A message need not show every value.
    let open = [
        "builtin.unrealized_conversion_cast inputs",
        "affine.linearize_index indices",
        "fir.alloca shape",
        "fir.allocmem shape",
        // As upstream, only its lowering counts them.
        "hlfir.apply indices",
        "terrace.require values",
        // Nor does upstream's verifier count these.
        "gpu.create_dn_tensor sizes",
        "gpu.subgroup_mma_extract_thread_local indices",
        "gpu.subgroup_mma_insert_thread_local indices",
        "gpu.subgroup_mma_load_matrix indices",
        "gpu.subgroup_mma_store_matrix indices",
    ];
    accepted.retain(|list| !open.contains(&list.as_str()));
    assert_eq!(accepted, [""; 0]);
}

/// Ops that give the type that they take, the more particular first. `$in` and `$T` stand for the operand and its type.
const LINKS: &[&str] = &[
    "memref.cast $in : $T to $T",
    "tensor.cast $in : $T to $T",
    "vector.broadcast $in : $T to $T",
    "affine.apply affine_map<(d0) -> (d0 + 1)>($in)",
    "arith.addi $in, $in : $T",
    "arith.negf $in : $T",
    "llvm.getelementptr $in[1] : ($T) -> $T, i8",
    "fir.convert $in : ($T) -> $T",
    "builtin.unrealized_conversion_cast $in : $T to $T",
];

/// `text`, with each value that it takes for granted from a cycle of two ops like the first of `links` that suits its
/// type, or else from poison.
fn fed_by(text: &str, links: &[&str]) -> String {
    let given = regex::Regex::new(r#"(?m)^(%\S+) = "given.value"\(\) : \(\) -> \((.*)\)$"#).unwrap();
    let definition = |found: &regex::Captures<'_>| {
        let (name, ty) = (&found[1], &found[2]);
        let cycles = links.iter().map(|link| {
            let [first, second] =
                [&format!("{name}.back"), name].map(|input| link.replace("$T", ty).replace("$in", input));
            format!("{name} = {first}\n{name}.back = {second}")
        });
        let is_valid = |cycle: &String| {
            compiler().parse("cycle", format!("{cycle}\n\"given.use\"({name}) : ({ty}) -> ()")).is_ok()
        };
        cycles.into_iter().find(is_valid).unwrap_or_else(|| format!("{name} = ub.poison : {ty}"))
    };
    given.replace_all(text, definition).into_owned()
}

/// `text`, with the first result of each op like `kind` as its first operand of that type.
fn feeding_itself(kind: OpKind, text: &str) -> Option<String> {
    let mut module = compiler().parse("example", text).ok()?;
    let unchanged = module.to_string();
    let edited = module.edit(|ir, _| {
        for op in ir.post_order(ir.root()) {
            if ir.kind(op) == kind
                && let Some(&result) = ir.results(op).first()
                && let Some(position) = ir.operands(op).iter().position(|&it| ir.ty(it) == ir.ty(result))
            {
                ir.set_operand(op, position, result);
            }
        }
        Ok(())
    });
    edited.ok().map(|()| module.to_string()).filter(|text| *text != unchanged)
}

/// Values may form a cycle in a module's region, and in a block that nothing reaches.
#[test]
fn every_pass_ends_on_cycles() {
    let (started, starts) = mpsc::channel();
    let worker = std::thread::spawn(move || {
        let (context, passes) = (Registry::default().context(), Registry::default().passes());
        let pipeline = |name| Pipeline::parse(&context, &passes, &format!("builtin.module({name})")).ok();
        let pipelines: Vec<_> = passes.iter().filter_map(|pass| Some((pass.name, pipeline(pass.name)?))).collect();
        for kind in all_ops().into_iter().filter(|kind| !kind.name.starts_with("llvm.intr")) {
            let text = with_definitions(&example(kind)).unwrap();
            let fed_by_cycles = Some(fed_by(&text, LINKS)).filter(|mutant| *mutant != text);
            for mutant in [feeding_itself(kind, &fed_by(&text, &[])), fed_by_cycles].into_iter().flatten() {
                let in_dead_block = format!("func.func @f() {{\nreturn\n^dead:\n{mutant}\nreturn\n}}");
                for text in [mutant, in_dead_block] {
                    started.send(format!("lower on\n{text}")).unwrap();
                    let Ok(module) = compiler().parse("mutant", &text) else { continue };
                    let (mut context, source) = (Registry::default().context(), Source::new("mutant", text.as_str()));
                    (context.allow_unregistered, context.parallel) = (true, false);
                    drop(module.lower(&LowerOptions::new().level(3)).map(|lowered| lowered.into_llvm_ir()));
                    for (name, pipeline) in &pipelines {
                        started.send(format!("{name} on\n{text}")).unwrap();
                        let mut ir = terrace_ir::parse(&context, &source).unwrap();
                        drop(pipeline.run(&context, &mut ir, &Instruments::default()));
                    }
                }
            }
        }
    });
    let mut last = String::new();
    loop {
        match starts.recv_timeout(Duration::from_secs(20)) {
            Ok(next) => last = next,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("it hangs: {last}"),
            Err(mpsc::RecvTimeoutError::Disconnected) => break,
        }
    }
    assert!(worker.join().is_ok(), "it panics: {last}");
}
