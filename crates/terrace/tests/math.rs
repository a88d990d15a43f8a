//! `expand-math` keeps the bounds that `docs/vector-math.md` states, and every special value.
//!
//! The model is the `libm` crate in `f64`. `TERRACE_MATH_POINTS` sets how many points each sweep has.

#![cfg(feature = "jit")]
#![expect(unsafe_code, reason = "generated code is called")]

use std::f64::consts::FRAC_PI_2;

use fastrand::Rng;
use terrace::{Compiler, LowerOptions};

type Model = fn(f64) -> f64;

const FUNCTIONS: [(&str, Model); 12] = [
    ("exp", libm::exp),
    ("exp2", libm::exp2),
    ("expm1", libm::expm1),
    ("log", libm::log),
    ("log2", libm::log2),
    ("log10", libm::log10),
    ("log1p", libm::log1p),
    ("tanh", libm::tanh),
    ("erf", libm::erf),
    ("erfc", libm::erfc),
    ("sin", libm::sin),
    ("cos", libm::cos),
];

/// With fused products if this machine has them, and without.
const TUNINGS: [&str; 2] = ["native", "sse2"];

#[derive(Clone, Copy, PartialEq)]
struct Format {
    name: &'static str,
    precision: i32,
    /// The exponent of the largest numbers.
    bias: i32,
}

const F16: Format = Format { name: "f16", precision: 11, bias: 15 };
const BF16: Format = Format { name: "bf16", precision: 8, bias: 127 };
const F32: Format = Format { name: "f32", precision: 24, bias: 127 };
const F64: Format = Format { name: "f64", precision: 53, bias: 1023 };

impl Format {
    fn ulp(self, x: f64) -> f64 {
        libm::scalbn(1.0, libm::ilogb(x).clamp(1 - self.bias, self.bias) + 1 - self.precision)
    }

    fn round(self, x: f64) -> f64 {
        let rounded = (x / self.ulp(x)).round_ties_even() * self.ulp(x);
        if rounded.abs() >= libm::scalbn(2.0, self.bias) { f64::INFINITY.copysign(x) } else { rounded }
    }

    /// Infinity counts as the number after the largest.
    fn ulps_between(self, found: f64, exact: f64) -> f64 {
        if found.is_nan() || exact.is_nan() {
            return if found.is_nan() == exact.is_nan() { 0.0 } else { f64::INFINITY };
        }
        if found.is_sign_negative() != exact.is_sign_negative() {
            return f64::INFINITY;
        }
        let (ulp, end) = (self.ulp(exact), libm::scalbn(1.0, self.precision));
        let in_ulps = |x: f64| if x.is_infinite() { end * (self.ulp(x) / ulp) } else { x.abs() / ulp };
        if found.is_infinite() && found == self.round(exact) { 0.0 } else { (in_ulps(found) - in_ulps(exact)).abs() }
    }

    /// The stated bound. In `f64`, the model has an error of its own.
    fn bound(self, function: &str) -> f64 {
        let page = include_str!("../../../docs/vector-math.md");
        let row = page.lines().find(|line| line.starts_with(&format!("| `{function}` |"))).unwrap();
        let stated = |column| row.split('|').nth(column).unwrap().trim().parse::<f64>().unwrap();
        match self {
            F32 => stated(2),
            F64 => stated(3) + 1.0,
            _ => 0.51,
        }
    }

    /// Zeros, infinities, the ends of each range, and the numbers at which a formula changes.
    fn special_values(self) -> Vec<f64> {
        let (least, normal) = (self.ulp(0.0), libm::scalbn(2.0, -self.bias));
        let largest = libm::scalbn(2.0 - self.ulp(1.0), self.bias);
        let whole = libm::scalbn(1.0, self.precision - 1);
        let mut sizes = vec![0.0, f64::INFINITY, f64::NAN, 1e-18, 0.5, 1.5, 2.0, 3.0, 131_072.0, 1_048_576.0, 1e22];
        for edge in [least, normal, 1.0, whole / 2.0, whole, 2.0 * whole, largest] {
            for x in [edge, edge.ln().abs(), edge.log2().abs()] {
                sizes.extend([x - self.ulp(x), x, x + self.ulp(x)]);
            }
        }
        // These are unusually near to multiples of π/2.
        sizes.extend([45.553_093_477_052, 321_307.959_442_222_9, 642_615.918_884_445_8]);
        sizes.into_iter().flat_map(|size| [size, -size]).map(|x| self.round(x)).collect()
    }

    /// Points in every binade, and more where results change quickly or digits cancel.
    fn sweep(self, count: usize) -> Vec<f64> {
        let (mut rng, bias) = (Rng::with_seed(1), f64::from(self.bias));
        let point = |index| {
            let (unit, sign) = (rng.f64(), if rng.bool() { 1.0 } else { -1.0 });
            sign * match index % 6 {
                0 => (bias + 1.0 - unit * (2.0 * bias + f64::from(self.precision))).exp2(),
                1 => unit * 2.0,
                2 => unit * 2.2 * bias,
                3 => (unit * 32.0 - 10.0).exp2(),
                4 => (unit * 21.0).exp2().round() * FRAC_PI_2,
                _ => 1.0 + (unit - 0.5) * (-rng.f64() * f64::from(self.precision)).exp2(),
            }
        };
        (0..count).map(point).map(|x| self.round(x)).chain(self.special_values()).collect()
    }
}

fn points() -> usize {
    std::env::var("TERRACE_MATH_POINTS").map_or(30_000, |text| text.parse().unwrap())
}

/// Runs `code`, which makes `%r` of type `!t` from `%x` and `%y`, on each pair. No `shape` means scalars in a kernel.
fn run(code: &str, format: Format, shape: Option<&[usize]>, tuning: &str, pairs: &[(f64, f64)]) -> Vec<f64> {
    let sizes = shape.unwrap_or_default();
    let (lanes, name) = (sizes.iter().product::<usize>(), format.name);
    let sizes: String = sizes.iter().map(|size| format!("{size}x")).collect();
    let (narrow, widen) = if format == F64 { ("bitcast", "bitcast") } else { ("truncf", "extf") };
    let (ty, attributes, unpack, pack) = match shape {
        Some(_) => (format!("vector<{sizes}{name}>"), "", "shape_cast $ :", "shape_cast"),
        None => (name.into(), "attributes {terrace.kernel}", "extract $[0] : !t from", "broadcast"),
    };
    let load = |x: &str| {
        let (unpack, to) = (unpack.replace('$', &format!("%{x}1")), if shape.is_some() { "to !t" } else { "" });
        format!(
            "%{x}0 = vector.load %{x}s[%i] : memref<?xf64>, !wide
             %{x}1 = arith.{narrow} %{x}0 : !wide to !row
             %{x} = vector.{unpack} !row {to}"
        )
    };
    let (load_x, load_y) = (load("x"), load("y"));
    let source = format!(
        "!t = {ty}
         !row = vector<{lanes}x{name}>
         !wide = vector<{lanes}xf64>
         func.func @f(%xs: memref<?xf64>, %ys: memref<?xf64>, %rs: memref<?xf64>, %count: index) {attributes} {{
           %zero = arith.constant 0 : index
           %lanes = arith.constant {lanes} : index
           scf.for %i = %zero to %count step %lanes {{
             {load_x}
             {load_y}
             {code}
             %r1 = vector.{pack} %r : !t to !row
             %r0 = arith.{widen} %r1 : !row to !wide
             vector.store %r0, %rs[%i] : memref<?xf64>, !wide
           }}
           return
         }}"
    );
    let module = Compiler::new().parse("math.mlir", source).unwrap();
    let compiled = module.compile(&LowerOptions::new().level(3).tune(tuning)).unwrap();
    let count = pairs.len().next_multiple_of(lanes);
    let (xs, ys): (Vec<f64>, Vec<f64>) = pairs.iter().copied().cycle().take(count).unzip();
    let mut results = vec![0.0; count];
    // SAFETY: the buffers hold whole vectors, and only the last is written.
    unsafe { compiled.call("f", &[xs[..].into(), ys[..].into(), (&mut results[..]).into(), count.into()]) }.unwrap();
    results.truncate(pairs.len());
    results
}

fn check(function: &str, code: &str, format: Format, pairs: &[(f64, f64)], model: impl Fn(f64, f64) -> f64) {
    let (bound, expected): (_, Vec<f64>) = (format.bound(function), pairs.iter().map(|&(x, y)| model(x, y)).collect());
    for tuning in TUNINGS {
        let results = run(code, format, Some(&[4]), tuning, pairs);
        for ((&(x, y), found), &exact) in pairs.iter().zip(results).zip(&expected) {
            let is_special = x == 0.0 || x.is_infinite();
            let must_be_exact = is_special && (exact.is_infinite() || exact.fract() == 0.0);
            let (error, name) = (format.ulps_between(found, exact), format.name);
            assert!(
                error <= if must_be_exact { 0.0 } else { bound },
                "{code} of {x:e}, {y:e} in {name} for {tuning} is {found:e}, {error} ulps from {exact:e}"
            );
        }
    }
}

fn alone(xs: Vec<f64>) -> Vec<(f64, f64)> {
    xs.into_iter().map(|x| (x, 0.0)).collect()
}

fn check_unary(format: Format, count: usize) {
    let pairs = alone(format.sweep(count));
    for (function, model) in FUNCTIONS {
        check(function, &format!("%r = math.{function} %x : !t"), format, &pairs, |x, _| model(x));
    }
}

#[test]
fn f32_functions_keep_their_bounds() {
    check_unary(F32, points());
}

#[test]
fn f64_functions_keep_their_bounds() {
    check_unary(F64, points());
}

#[test]
fn narrow_results_are_rounded_from_f32() {
    check_unary(F16, points() / 10);
    check_unary(BF16, points() / 10);
}

#[test]
fn sincos_is_both() {
    let pairs = alone(F32.sweep(600));
    check("sin", "%r, %cos = math.sincos %x : !t", F32, &pairs, |x, _| libm::sin(x));
    check("cos", "%sin, %r = math.sincos %x : !t", F32, &pairs, |x, _| libm::cos(x));
}

#[test]
fn powers_keep_their_bounds() {
    for format in [F16, F32, F64] {
        let (special, mut rng) = (format.special_values(), Rng::with_seed(2));
        let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))).collect();
        for x in format.sweep(points()) {
            // Results spread over the whole range, and a little beyond it.
            let y = (rng.f64() - 0.5) * 2.4 * f64::from(format.bias) / x.abs().log2();
            pairs.push((x, format.round(if x < 0.0 { y.round() } else { y })));
        }
        // The `libm` crate is hundreds of ulps off for a base near 1 and an exponent above 2³¹, unlike the system.
        check("powf", "%r = math.powf %x, %y : !t", format, &pairs, f64::powf);
    }
}

#[test]
fn constant_exponents_keep_the_bounds() {
    for format in [F32, F64] {
        let pairs = alone(format.sweep(points() / 4));
        for y in [-1.0, -0.5, 0.5, 1.0, 2.0, 3.0, 4.0, 5.0] {
            let code = format!("%c = arith.constant dense<{y:?}> : !t\n%r = math.powf %x, %c : !t");
            check("powf", &code, format, &pairs, |x, _| libm::pow(x, y));
        }
    }
}

#[test]
fn powers_of_two_are_exact() {
    for format in [F32, F64] {
        let exponents = 2 - format.bias - format.precision..=format.bias;
        let (logs, powers): (Vec<_>, Vec<_>) = exponents.map(|n| (f64::from(n), libm::scalbn(1.0, n))).unzip();
        for tuning in TUNINGS {
            assert_eq!(run("%r = math.exp2 %x : !t", format, Some(&[4]), tuning, &alone(logs.clone())), powers);
            assert_eq!(run("%r = math.log2 %x : !t", format, Some(&[4]), tuning, &alone(powers.clone())), logs);
        }
    }
}

#[test]
fn tanh_and_erf_are_odd_and_within_one() {
    for format in [F32, F64] {
        let sizes = (0..points()).map(|index| format.round(index as f64 * 24.0 / points() as f64));
        let pairs = alone(sizes.flat_map(|size| [size, -size]).collect());
        for function in ["tanh", "erf"] {
            for tuning in TUNINGS {
                let results = run(&format!("%r = math.{function} %x : !t"), format, Some(&[4]), tuning, &pairs);
                assert!(results.chunks(2).all(|pair| pair[0] == -pair[1] && pair[0] <= 1.0), "{function}");
            }
        }
    }
}

#[test]
fn every_shape_gives_the_same_bits() {
    let pairs: Vec<_> = F32.sweep(600).into_iter().map(|x| (x, 1.25)).collect();
    for op in ["exp %x", "tanh %x", "erf %x", "log %x", "sin %x", "powf %x, %y"] {
        let bits = |shape| -> Vec<_> {
            let results = run(&format!("%r = math.{op} : !t"), F32, shape, "native", &pairs);
            results.into_iter().map(|x| (!x.is_nan()).then_some(x.to_bits())).collect()
        };
        let expected = bits(Some(&[4]));
        for shape in [None, Some(&[][..]), Some(&[1]), Some(&[5]), Some(&[2, 3])] {
            assert!(bits(shape) == expected, "{op} differs for the shape {shape:?}");
        }
    }
}
