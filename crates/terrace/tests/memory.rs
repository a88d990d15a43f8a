//! Large constants are freed with their module.

#![allow(unsafe_code, reason = "the test counts what is allocated")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use terrace::ir::Attr;
use terrace::{Compiler, LowerOptions, Module};

struct Counting;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Ordering::Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Ordering::Relaxed);
        unsafe { System.dealloc(block, layout) }
    }
}

/// The count is of the whole process, so the tests run one at a time.
fn alone() -> MutexGuard<'static, ()> {
    static RUNNING: Mutex<()> = Mutex::new(());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The number of `f64`s in 2 MiB.
const COUNT: usize = 1 << 18;

/// Has `use_module` read and drop modules with different seeds, which must leave less than 32 KiB behind in all.
fn assert_stays_flat(use_module: impl Fn(usize)) {
    let _alone = alone();
    use_module(0);
    let before = LIVE_BYTES.load(Ordering::Relaxed);
    for seed in 1..=3 {
        use_module(seed);
    }
    let growth = LIVE_BYTES.load(Ordering::Relaxed).saturating_sub(before);
    assert!(growth < 32 << 10, "three modules left {growth} bytes behind");
}

/// The `count` floats from `first` on, as hexadecimal digits.
fn hex(first: usize, count: usize) -> String {
    let mut digits = String::new();
    for number in first..first + count {
        write!(digits, "{:016X}", (number as f64).to_bits().swap_bytes()).unwrap();
    }
    digits
}

fn parse(text: &str) -> Module {
    Compiler::new().parse("weights.mlir", text).unwrap()
}

/// A module whose function `@at` gives one element of `weights`.
fn reader_of(weights: &str, count: usize) -> String {
    format!(
        "func.func @at(%i: index) -> f64 {{
           %weights = arith.constant {weights} : tensor<{count}xf64>
           %x = tensor.extract %weights[%i] : tensor<{count}xf64>
           return %x : f64
         }}"
    )
}

/// Compiles a module of [`reader_of`], and checks its element 7.
fn assert_reads(module: Module, expected: usize) {
    #[cfg(feature = "jit")]
    {
        let compiled = module.compile(&LowerOptions::new()).unwrap();
        // SAFETY: the index is within the tensor.
        let results = unsafe { compiled.call("at", &[7usize.into()]) }.unwrap();
        assert_eq!(results, [terrace::jit::Number::F64(expected as f64)]);
    }
    #[cfg(not(feature = "jit"))]
    assert!(module.to_string().contains(&hex(expected, 1)));
}

fn constants(module: &Module) -> Vec<Attr> {
    module.walk().filter_map(|at| at.attr("value")).collect()
}

#[test]
fn hexadecimal_weights_are_freed() {
    assert_stays_flat(|seed| {
        assert_reads(parse(&reader_of(&format!("dense<\"0x{}\">", hex(seed, COUNT)), COUNT)), seed + 7);
    });
}

#[test]
fn decimal_weights_are_freed() {
    assert_stays_flat(|seed| {
        let numbers: Vec<String> = (seed..seed + COUNT).map(|number| format!("{number}.0")).collect();
        assert_reads(parse(&reader_of(&format!("dense<[{}]>", numbers.join(",")), COUNT)), seed + 7);
    });
}

#[test]
fn resources_are_freed() {
    assert_stays_flat(|seed| {
        let blob = format!("{{-# dialect_resources: {{builtin: {{w: \"0x08000000{}\"}}}} #-}}", hex(seed, COUNT));
        assert_reads(parse(&(reader_of("dense_resource<w>", COUNT) + &blob)), seed + 7);
    });
}

#[test]
fn exported_weights_and_strings_are_freed() {
    assert_stays_flat(|seed| {
        let text = format!("seed {seed} {}", "x".repeat(2 << 20));
        let global = format!("llvm.mlir.global constant @text(\"{text}\")");
        let module = parse(&(reader_of(&format!("dense<\"0x{}\">", hex(seed, COUNT / 8)), COUNT / 8) + &global));
        assert!(module.to_string().contains(&text));
        let llvm_ir = module.lower(&LowerOptions::new()).unwrap().into_llvm_ir().unwrap();
        assert!(llvm_ir.contains(&text) && llvm_ir.contains(&format!("[{} x double] [", COUNT / 8)));
    });
}

#[test]
fn complex_weights_are_freed() {
    const LENGTH: usize = 4096;
    assert_stays_flat(|seed| {
        let (first, ty) = (seed * 2 * LENGTH, format!("tensor<{LENGTH}xcomplex<f64>>"));
        let text = format!(
            "func.func @at(%i: index) -> f64 {{
               %weights = arith.constant dense<\"0x{}\"> : {ty}
               %z = tensor.extract %weights[%i] : {ty}
               %x = complex.im %z : complex<f64>
               return %x : f64
             }}",
            hex(first, 2 * LENGTH)
        );
        let llvm_ir = parse(&text).lower(&LowerOptions::new()).unwrap().into_llvm_ir().unwrap();
        assert_eq!(llvm_ir.matches("{ double, double } { double ").count(), LENGTH);
        assert_reads(parse(&text), first + 15);
    });
}

/// The functions have enough ops to be folded on the pool's threads.
#[test]
fn folded_constants_are_freed() {
    const LENGTH: usize = 4096;
    assert_stays_flat(|seed| {
        let (mut text, ones) = (String::new(), "FF".repeat(LENGTH / 8 - 1));
        for function in 0..4 {
            let (ty, digits) = (format!("tensor<{LENGTH}xf64>"), hex(4 * seed + function, LENGTH));
            let unused: String = (0..600).map(|number| format!("%{number} = arith.constant 0 : i32\n")).collect();
            text += &format!(
                "func.func @f{function}() -> {ty} {{
                   {unused}
                   %weights = arith.constant dense<\"0x{digits}\"> : {ty}
                   %one = arith.constant dense<1.0> : {ty}
                   %sum = arith.addf %weights, %one : {ty}
                   %twice = arith.addf %sum, %one : {ty}
                   %mask = arith.constant dense<\"0xFE{ones}\"> : tensor<{LENGTH}xi1>
                   %chosen = arith.select %mask, %twice, %sum : tensor<{LENGTH}xi1>, {ty}
                   return %chosen : {ty}
                 }}\n"
            );
        }
        let mut module = parse(&text);
        module.run_passes("func.func(canonicalize)").unwrap();
        assert_eq!(constants(&module).len(), 4);
        let last = format!("\"0x{}{}\"", hex(4 * seed + 4, 1), hex(4 * seed + 6, LENGTH - 1));
        assert!(module.to_string().contains(&last));
    });
}

#[test]
fn equal_constants_are_one_attribute_and_outlive_another_module() {
    let _alone = alone();
    let numbers: Vec<String> = (100..1100).map(|number| format!("{number}.0")).collect();
    let decimal = reader_of(&format!("dense<[{}]>", numbers.join(",")), 1000);
    let in_hex = |first| reader_of(&format!("dense<\"0x{}\">", hex(first, 1000)), 1000);
    let first = parse(&(in_hex(100).replace("@at", "@a") + &in_hex(101).replace("@at", "@b") + &decimal));
    let [a, b, at] = constants(&first)[..] else { panic!("there are three constants") };
    assert!(a == at && a != b);

    let second = parse(&decimal);
    drop(first);
    assert_reads(second, 107);
    assert_reads(parse(&decimal), 107);
}

#[test]
#[should_panic(expected = "a large constant was used after its module was dropped")]
fn a_large_constant_does_not_outlive_its_module() {
    let _alone = alone();
    let module = parse(&reader_of(&format!("dense<\"0x{}\">", hex(5000, 1000)), 1000));
    let weights = constants(&module)[0];
    drop(module);
    _ = weights.to_string();
}
