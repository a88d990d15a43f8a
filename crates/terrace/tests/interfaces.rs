//! The interfaces as a dialect outside the tree sees them, with what the example dialect does not show.

use terrace::declare::Effects;
use terrace::interfaces::{Comparison, LoopLike, may_alias};
use terrace::ir::OpRef;
use terrace::{Compiler, Module};

/// Ops on vectors of `f32`, which are tensors or memrefs.
mod row {
    use terrace::declare::class::{AnyMemRef, AnyShaped, RankedTensor};
    use terrace::declare::{Dialect, ops};
    use terrace::dialects::memref;
    use terrace::interfaces::{Bufferize, DestinationStyle, Relation, ViewLike};
    use terrace::ir::{Builder, Op, Result, Type, Value, Values};

    pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("row") };

    ops! {
        /// The last two of four elements.
        #[op("row.tail", traits(Pure), implements(TAIL))]
        #[format("$source attr-dict `:` functional-type(operands, results)")]
        struct Tail {
            source: Operand<RankedTensor>,
            result: Def<RankedTensor>,
        }

        /// Two new tensors with the elements of the source.
        #[op("row.twins", traits(Pure), implements(Bufferize { rewrite: Some(copy_twice), ..Bufferize::DEFAULT }))]
        #[format("$source attr-dict `:` type($source)")]
        struct Twins<T: RankedTensor> {
            source: Operand<T>,
            first: Def<T>,
            second: Def<T>,
        }

        /// Takes a memref as it does a tensor.
        #[op("row.clear", implements(DestinationStyle(|_, _| 0..1), Bufferize::OVERWRITES))]
        #[format("$dest attr-dict `:` functional-type(operands, results)")]
        struct Clear {
            dest: Operand<AnyShaped>,
            result: Option<Def<RankedTensor>>,
        }

        /// Lacks the rewrite that its new tensor needs.
        #[op("row.unfinished", implements(Bufferize::DEFAULT))]
        #[format("$source attr-dict `:` type($source)")]
        struct Unfinished<T: RankedTensor> {
            source: Operand<T>,
            result: Def<T>,
        }

        #[op("row.pin", traits(Pure), implements(ViewLike::FIRST))]
        #[format("$source attr-dict `:` type($source)")]
        struct Pin<T: AnyMemRef> {
            source: Operand<T>,
            result: Def<T>,
        }
    }

    const TAIL: Bufferize = Bufferize {
        describe: |ir, op, accesses| accesses[0].view(ir.result(op), Relation::Overlapping),
        rewrite: Some(|b, _, operands| {
            let text = "%tail = memref.subview %0[2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>";
            let view = b.parse_ops(text, operands)?;
            Ok(Values::from_slice(b.results(view)))
        }),
    };

    fn copy_twice(b: &mut Builder<'_>, _: Op, operands: &[Value]) -> Result<Values> {
        let mut copies = Values::new();
        for _ in 0..2 {
            let copy = memref::alloc(b, &[], &[], None, Type::memref(&[4], Type::F32));
            memref::copy(b, operands[0], copy);
            copies.push(copy);
        }
        Ok(copies)
    }
}

fn parse(text: &str) -> Module {
    Compiler::new().with_dialect(&row::DIALECT).parse("test.mlir", text).unwrap()
}

fn find<'a>(module: &'a Module, name: &str) -> OpRef<'a> {
    module.walk().find(|at| at.ir.kind(at.op).to_string() == name).unwrap()
}

#[cfg(feature = "jit")]
#[test]
fn views_and_new_tensors_are_bufferized() {
    let mut module = parse(
        "func.func @f(%x: f32, %y: f32) -> (f32, f32, f32) {
           %c0 = arith.constant 0 : index
           %c2 = arith.constant 2 : index
           %all = tensor.from_elements %y, %y, %x, %y : tensor<4xf32>
           %first, %second = row.twins %all : tensor<4xf32>
           %tail = row.tail %first : (tensor<4xf32>) -> tensor<2xf32>
           %changed = tensor.insert %y into %first[%c2] : tensor<4xf32>
           %a = tensor.extract %tail[%c0] : tensor<2xf32>
           %b = tensor.extract %changed[%c2] : tensor<4xf32>
           %c = tensor.extract %second[%c2] : tensor<4xf32>
           return %a, %b, %c : f32, f32, f32
         }",
    );
    module.run_passes("bufferize").unwrap();
    let text = module.to_string();
    // The elements, the twins, and one copy, without which the insertion would show through the view.
    assert_eq!([text.matches("memref.alloc").count(), text.matches("memref.dealloc").count()], [4, 4], "{text}");
    let compiled = module.compile(&terrace::LowerOptions::new()).unwrap();
    #[allow(unsafe_code)]
    // SAFETY: the function touches only memory of its own.
    let results = unsafe { compiled.call("f", &[1.0f32.into(), 2.0f32.into()]) }.unwrap();
    assert_eq!(results, [1.0, 2.0, 1.0].map(terrace::jit::Number::F32));
}

#[test]
fn an_op_that_overwrites_gets_a_memref_and_no_copy() {
    let mut module = parse(
        "func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
           %cleared = row.clear %t : (tensor<4xf32>) -> tensor<4xf32>
           return %cleared : tensor<4xf32>
         }",
    );
    module.run_passes("bufferize").unwrap();
    let text = module.to_string();
    assert!(text.contains("row.clear %alloc : (memref<4xf32>) -> ()") && !text.contains("memref.copy"), "{text}");
}

#[test]
fn a_new_tensor_needs_a_rewrite() {
    let mut module = parse("func.func @f(%t: tensor<4xf32>) { %u = row.unfinished %t : tensor<4xf32>  return }");
    let error = module.run_passes("one-shot-bufferize").unwrap_err().to_string();
    assert!(error.contains("'row.unfinished' op has a result that updates no operand"), "{error}");
}

#[test]
fn effects_name_their_values() {
    let module = parse(
        "func.func @f(%a: memref<4xf32>, %b: memref<4xf32>, %t: tensor<4xf32>, %x: f32) {
           memref.copy %a, %b : memref<4xf32> to memref<4xf32>
           linalg.fill ins(%x : f32) outs(%b : memref<4xf32>)
           %u = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
           vector.print %x : f32
           return
         }",
    );
    let effects = |name| {
        let OpRef { ir, op } = find(&module, name);
        let position = |value| ir.operands(op).iter().position(|&operand| operand == value).unwrap();
        (Vec::from_iter(ir.effects_on(op).map(|(value, effects)| (position(value), effects))), ir.unplaced_effects(op))
    };
    assert_eq!(effects("memref.copy"), (vec![(0, Effects::READ), (1, Effects::WRITE)], Effects::empty()));
    assert_eq!(effects("linalg.fill"), (vec![(1, Effects::READ | Effects::WRITE)], Effects::empty()));
    assert_eq!(effects("linalg.exp"), (vec![], Effects::empty()));
    assert_eq!(effects("vector.print"), (vec![], Effects::WRITE));
}

#[test]
fn aliases_are_found_through_views_and_cycles() {
    let module = parse(
        "!m = memref<4xf32>
         memref.global @g : !m
         memref.global @h : !m
         func.func @f(%a: !m, %b: !m) {
           %new = memref.alloc() : !m
           %pinned = row.pin %new : !m
           %g = memref.get_global @g : !m
           %g_again = memref.get_global @g : !m
           %h = memref.get_global @h : !m
           memref.copy %pinned, %new : !m to !m
           memref.copy %pinned, %a : !m to !m
           memref.copy %a, %b : !m to !m
           memref.copy %g, %h : !m to !m
           memref.copy %g, %g_again : !m to !m
           memref.copy %g, %a : !m to !m
           return
         ^dead:
           %x = row.pin %y : !m
           %y = row.pin %x : !m
           memref.copy %x, %new : !m to !m
           return
         }",
    );
    let copies = module.walk().filter(|at| at.view::<terrace::dialects::memref::CopyOp>().is_some());
    let found = Vec::from_iter(copies.map(|OpRef { ir, op }| may_alias(ir, ir.operands(op)[0], ir.operands(op)[1])));
    assert_eq!(found, [true, false, true, false, true, true, true]);
}

#[test]
fn loops_tell_their_bounds() {
    let module = parse(
        "func.func @f(%n: index) {
           %c1 = arith.constant 1 : index
           %c9 = arith.constant 9 : index
           scf.for unsigned %i = %c1 to %c9 step %n {}
           scf.parallel (%i, %j) = (%n, %c1) to (%n, %c9) step (%c1, %c1) {}
           scf.forall (%i, %j) = (0, 2) to (4, %n) step (1, 3) {}
           affine.for %i = 3 to %n step 2 {}
           affine.parallel (%i, %j) = (0, 5) to (4, 7) step (1, 2) {}
           return
         }",
    );
    let describe = |name, position| {
        let OpRef { ir, op } = find(&module, name);
        assert!(LoopLike::bounds_of(ir, op, position + 1).is_none());
        let variable = ir.entry_args(ir.regions(op)[0])[position];
        assert_eq!(LoopLike::of_induction_variable(ir, variable), Some((op, position)));
        let bounds = LoopLike::bounds_of(ir, op, position).unwrap();
        let numbers = [bounds.lower, bounds.upper, bounds.step].map(|bound| bound.constant(ir)?.to_i64());
        (numbers, bounds.comparison == Comparison::Unsigned, LoopLike::is_parallel_loop(ir, op))
    };
    assert_eq!(describe("scf.for", 0), ([Some(1), Some(9), None], true, false));
    assert_eq!(describe("scf.parallel", 1), ([Some(1), Some(9), Some(1)], false, true));
    assert_eq!(describe("scf.forall", 1), ([Some(2), None, Some(3)], false, true));
    assert_eq!(describe("affine.for", 0), ([Some(3), None, Some(2)], false, false));
    assert_eq!(describe("affine.parallel", 1), ([Some(5), Some(7), Some(2)], false, true));
}
