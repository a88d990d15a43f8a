//! The library, used as a program outside the tree would use it.

use terrace::dialects::{arith, func, scf};
use terrace::ir::{FunctionType, Type, bail};
use terrace::{Compiler, Edition, ErrorKind, LowerOptions, Module, MpiAbi, PrintOptions};

const ADD: &str = "func.func @add(%a: i32) -> i32 {\n  %b = arith.addi %a, %a : i32\n  return %b : i32\n}";

fn parse(text: &str) -> Module {
    Compiler::new().parse("input.mlir", text).unwrap()
}

fn llvm_ir(module: Module, options: &LowerOptions) -> String {
    module.lower(options).unwrap().into_llvm_ir().unwrap()
}

#[test]
fn the_main_types_cross_threads() {
    fn crosses<T: Send + Sync + 'static>() {}
    crosses::<(Compiler, Module, terrace::Lowered, terrace::Error)>();
}

#[test]
fn an_error_has_its_step_and_place() {
    let error = Compiler::new().parse("input.mlir", ADD.replace("-> i32", "-> i64")).unwrap_err();
    assert_eq!((error.kind(), error.position().unwrap().line), (ErrorKind::Verify, 3));
    assert!(error.to_string().starts_with("input.mlir:3:3: error: 'func.return' op"), "{error}");

    assert_eq!(parse(ADD).run_passes("cannonicalize").unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(parse(ADD).lower(&LowerOptions::new().level(4)).unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(parse(ADD).lower(&LowerOptions::new().target("i686")).unwrap_err().kind(), ErrorKind::Options);

    let unknown = "func.func @f() {\n  \"my.op\"() : () -> ()\n  return\n}";
    let module = Compiler::new().with_unregistered_dialects(true).parse("input.mlir", unknown).unwrap();
    let error = module.lower(&LowerOptions::new()).unwrap_err();
    assert_eq!((error.kind(), error.position().unwrap().line), (ErrorKind::Lower, 2));
}

#[test]
fn an_invalid_module_is_refused_until_it_is_mended() {
    let set_sum_type = |module: &mut Module, ty| {
        module.edit(|ir, _| {
            let sum = ir.walk(ir.root()).find_map(|op| ir.view::<arith::AddI>(op));
            sum.into_iter().for_each(|sum| ir.set_type(sum.result, ty));
            Ok(())
        })
    };
    let mut module = parse(ADD);
    assert_eq!(set_sum_type(&mut module, Type::F32).unwrap_err().kind(), ErrorKind::Verify);
    assert!(module.to_string().contains("\"arith.addi\""));
    assert_eq!(module.run_passes("cse").unwrap_err().kind(), ErrorKind::Verify);
    set_sum_type(&mut module, Type::I32).unwrap();
    assert_eq!(module.to_string(), parse(ADD).to_string());
    assert_eq!(module.build(|_| bail!("no luck")).unwrap_err().message(), "no luck");
}

#[test]
fn what_is_built_is_like_what_is_parsed() {
    let mut module = Compiler::new().empty_module();
    let signature = FunctionType { inputs: &[Type::INDEX], results: &[Type::INDEX] };
    let built = module.build(|b| {
        let function = func::func(b, "triangle".into(), signature);
        b.fill(function.body, signature.inputs, |b, arguments| {
            let [zero, one] = [0, 1].map(|number| arith::number(b, Type::INDEX, number));
            let sum = scf::build_for(b, [zero, arguments[0], one], &[zero], |b, i, sum| arith::addi(b, sum[0], i));
            func::return_(b, &sum.results);
        });
        b.parse_ops("func.func private @unused() { return }", &[]).map(drop)
    });
    built.unwrap();
    module.run_passes("func.func(canonicalize), symbol-dce").unwrap();
    assert!(module.symbol("unused").is_none());
    let function = module.symbol("triangle").unwrap();
    assert!(function.ir.walk(function.op).any(|op| function.ir.is::<scf::For>(op)));
    let generic = PrintOptions::new().generic(true);
    assert_eq!(parse(&module.to_string()).print(generic), module.print(generic));
}

#[test]
fn a_function_that_uses_an_outer_value_is_an_error() {
    let error = Compiler::new().empty_module().build(|b| {
        let outer = arith::number(b, Type::I32, 1);
        let function = func::func(b, "f".into(), FunctionType { inputs: &[], results: &[Type::I32] });
        b.fill(function.body, &[], |b, _| func::return_(b, &[outer]));
        Ok(())
    });
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Verify);
}

#[test]
fn bad_text_builds_nothing() {
    let backwards = "%b = arith.addi %a, %a : i32  %a = arith.constant 1 : i32";
    for text in ["", "arith.nothing", "%r = arith.negf %0 : f32", "%r = arith.addi %0, %1 : i32", backwards] {
        let mut module = Compiler::new().empty_module();
        let error = module.build(|b| {
            let input = arith::number(b, Type::I32, 1);
            b.parse_ops(text, &[input]).map(drop)
        });
        assert_eq!((error.unwrap_err().kind(), module.walk().count()), (ErrorKind::Transform, 2), "{text}");
    }
}

#[test]
fn nesting_to_the_limit_needs_no_large_stack() {
    let text = format!("func.func private @f({}i1{})", "tuple<".repeat(4000), ">".repeat(4000));
    assert!(parse(&text).to_string().len() > text.len());
}

#[test]
#[should_panic = "there is already a dialect called 'arith'"]
fn a_dialect_cannot_take_a_name_that_is_in_use() {
    static DIALECT: terrace::declare::Dialect = terrace::declare::Dialect::named("arith");
    _ = Compiler::new().with_dialect(&DIALECT);
}

#[test]
fn the_mpi_library_can_be_chosen() {
    let text = "func.func @f() { %world = mpi.comm_world : !mpi.comm  mpi.barrier(%world)  return }";
    assert!(llvm_ir(parse(text), &LowerOptions::new().mpi(MpiAbi::OpenMpi)).contains("ompi_mpi_comm_world"));
}

#[test]
#[cfg(feature = "legacy")]
fn old_text_is_upgraded() {
    let old = "func @twice(%x: f32) -> f32 { %y = addf %x, %x : f32  return %y : f32 }";
    let mut module = parse(old);
    assert!(module.to_string().contains("arith.addf"));
    assert_eq!(module.take_warnings(), ["note: reading 'input.mlir' as edition 10"]);
    let read_as = |edition| Compiler::new().with_edition(edition).parse("input.mlir", old);
    assert!(read_as(Edition::Mlir10).unwrap().take_warnings().is_empty());
    assert_eq!(read_as(Edition::Mlir22).unwrap_err().kind(), ErrorKind::Parse);
}

#[test]
#[cfg(all(feature = "fir", feature = "jit"))]
fn fir_is_prepared_and_runs() {
    let text = "func.func @sum_to(%n: index) -> index {
      %one = arith.constant 1 : index
      %zero = arith.constant 0 : index
      %sum = fir.do_loop %i = %one to %n step %one iter_args(%so_far = %zero) -> index {
        %next = arith.addi %so_far, %i : index
        fir.result %next : index
      }
      return %sum : index
    }";
    let compiled = parse(text).compile(&LowerOptions::new()).unwrap();
    // SAFETY: the function touches no memory.
    #[expect(unsafe_code)]
    let results = unsafe { compiled.call("sum_to", &[10usize.into()]) };
    assert_eq!(results.unwrap(), [terrace::jit::Number::Int(55)]);
}

#[test]
#[cfg(feature = "sycl")]
fn kernels_are_lowered_for_their_device() {
    let text = "func.func @kernel() attributes {sycl.kernel} { return }";
    assert!(llvm_ir(parse(text), &LowerOptions::new().target("nvptx64")).contains("ptx_kernel"));
}

#[test]
#[cfg(feature = "jit")]
fn compiled_code_can_have_threads_and_remarks() {
    let text = "func.func @square(%m: memref<?xf64>) {
        linalg.mul ins(%m, %m : memref<?xf64>, memref<?xf64>) outs(%m : memref<?xf64>)
        return
    }";
    let options = LowerOptions::new().level(3).tune("sse2").threads(3).remarks(true).verify_each(true);
    // The workers of the first module outlive it.
    for _ in 0..2 {
        let compiled = parse(text).compile(&options).unwrap();
        assert!(compiled.warnings().iter().any(|remark| remark.contains("vectorised")), "{:?}", compiled.warnings());
        let mut numbers = vec![3.0_f64; 1 << 20];
        #[expect(unsafe_code, reason = "the function stays within its argument")]
        unsafe { compiled.call("square", &[numbers.as_mut_slice().into()]) }.unwrap();
        assert!(numbers.iter().all(|&number| number == 9.0));
    }
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let wrong =
        [LowerOptions::new().tune("avx2"), LowerOptions::new().threads(0), LowerOptions::new().print_ir_after("no")];
    for options in wrong {
        assert_eq!(parse(ADD).lower(&options).unwrap_err().kind(), ErrorKind::Options, "{options:?}");
    }
}

#[test]
fn verifying_after_each_pass_finds_a_fault_that_a_later_pass_hides() {
    use terrace::rewrite::{PassInfo, on_each_body};
    use terrace_rewrite::{Instruments, Pipeline};

    static BREAK: PassInfo = PassInfo::new("break", "Give each unused sum a wrong type", |_, _| {
        Ok(on_each_body(|ir, _| {
            for op in ir.post_order(ir.root()) {
                if ir.is::<arith::AddI>(op) && ir.is_unused(op) {
                    ir.set_type(ir.result(op), Type::F32);
                }
            }
            Ok(())
        }))
    });
    let registry = terrace_driver::Registry { added_passes: vec![&BREAK], ..Default::default() };
    for text in ["builtin.module(break, cse)", "builtin.module(func.func(break, cse))"] {
        let run = |verify_each| {
            let (context, mut instruments) = (registry.context(), Instruments::default());
            instruments.verify_each = verify_each;
            let source = terrace_ir::Source::new("input.mlir", ADD.replace("return %b", "return %a"));
            let mut ir = terrace_ir::parse(&context, &source).unwrap();
            let pipeline = Pipeline::parse(&context, &registry.passes(), text).unwrap();
            pipeline.run(&context, &mut ir, &instruments).map_err(|error| context.render(&error))
        };
        assert_eq!(run(false), Ok(()));
        assert!(run(true).unwrap_err().contains("the IR is invalid after 'break'"), "{text}");
    }
}
