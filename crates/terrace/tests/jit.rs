//! Calling compiled functions from Rust.

#![cfg(feature = "ndarray")]
#![expect(unsafe_code, reason = "generated code is called")]

use ndarray::{Array2, array, s};
use terrace::jit::{self, Argument, Number};

const SOURCE: &str = "
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @matmul(%a: !any, %b: !any, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : !any, !any) outs(%c : memref<?x?xf32>)
  return
}
func.func @corner(%grid: memref<2x2xi16, strided<[2, 1], offset: 3>>, %i: index, %scale: f32) -> (i16, f32, i1) {
  %value = memref.load %grid[%i, %i] : memref<2x2xi16, strided<[2, 1], offset: 3>>
  %twice = arith.addf %scale, %scale : f32
  %true = arith.constant true
  return %value, %twice, %true : i16, f32, i1
}
func.func @fresh() -> memref<f32> {
  %buffer = memref.alloc() : memref<f32>
  return %buffer : memref<f32>
}";

fn call(name: &str, arguments: &[Argument<'_>]) -> Result<Vec<Number>, String> {
    // SAFETY: these functions stay within their arguments, and write only to `%c`.
    unsafe { jit::compile(SOURCE).unwrap().call(name, arguments) }.map_err(|error| error.to_string())
}

#[test]
fn views_may_be_transposed_and_reversed() {
    let (a, mut c) = (array![[1f32, 2., 3.], [4., 5., 6.]], Array2::<f32>::zeros((2, 2)));
    let reversed = a.slice(s![..;-1, ..]);
    assert_eq!(call("matmul", &[reversed.into(), a.t().into(), c.view_mut().into()]), Ok(vec![]));
    assert_eq!(c, array![[32., 77.], [14., 32.]]);
}

#[test]
fn a_slice_fills_a_static_shape() {
    let grid: &[i16] = &[1, 2, 3, -4];
    let results = call("corner", &[grid.into(), 1usize.into(), 1.5f32.into()]);
    assert_eq!(results, Ok(vec![Number::Int(-4), Number::F32(3.0), Number::Bool(true)]));
}

#[test]
fn a_wrong_call_is_refused() {
    let (a, mut c, short): (_, _, &[i16]) = (Array2::<f32>::zeros((2, 2)), Array2::<f32>::zeros((2, 2)), &[1, 2]);
    let refusal = |name, arguments: &[Argument<'_>]| call(name, arguments).unwrap_err();
    assert_eq!(refusal("matmull", &[]), "there is no public function 'matmull'; did you mean 'matmul'?");
    assert_eq!(refusal("matmul", &[]), "'matmul' takes 3 arguments, but got 0");
    assert!(refusal("fresh", &[]).contains("returns 'memref<f32>', which is not a number"));
    assert!(refusal("corner", &[short.into(), 1usize.into(), 1.5f32.into()]).starts_with("argument #0 of 'corner'"));
    assert_eq!(
        refusal("matmul", &[a.view().into(), a.view().into(), c.view_mut().reversed_axes().into()]),
        "argument #2 of 'matmul' must be 'memref<?x?xf32>', but is an array of 'f32' with sizes [2, 2] and strides [1, 2]"
    );
}

#[test]
fn an_error_has_its_place() {
    let error = jit::compile("func.func @f(%x: f80) {\n  return\n}").err().unwrap().to_string();
    assert!(
        error.starts_with("<source>:1:1: error: the embedded back end cannot compile 'llvm.func': it has no 'f80'"),
        "{error}"
    );
}

const LOOKUP: &str = r#"
func.func @lookup(%table: tensor<?x2xf32>, %rows: tensor<?xi32>) -> (tensor<?x2xf32>, index, tensor<?xi32>) {
  %zero = arith.constant 0 : index
  %size = tensor.dim %table, %zero : tensor<?x2xf32>
  %count = tensor.dim %rows, %zero : tensor<?xi32>
  %empty = tensor.empty(%count) : tensor<?x2xf32>
  %found = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<?xi32>) outs(%empty : tensor<?x2xf32>) {
  ^bb0(%given: i32, %old: f32):
    %row = arith.index_cast %given : i32 to index
    %is_inside = arith.cmpi ult, %row, %size : index
    cf.assert %is_inside, "no such row"
    %column = linalg.index 1 : index
    %value = tensor.extract %table[%row, %column] : tensor<?x2xf32>
    linalg.yield %value : f32
  } -> tensor<?x2xf32>
  return %found, %count, %rows : tensor<?x2xf32>, index, tensor<?xi32>
}
func.func @transposed(%a: memref<2x3xi1>) -> memref<3x2xi1, strided<[1, 3]>> {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<2x3xi1> to memref<3x2xi1, strided<[1, 3]>>
  return %t : memref<3x2xi1, strided<[1, 3]>>
}"#;

#[test]
fn arrays_and_failures_come_back() {
    let (table, mut rows) = (array![[1f32, 2.], [3., 4.], [5., 6.]], vec![2; 100_000]);
    for options in [terrace::LowerOptions::new(), terrace::LowerOptions::new().level(3).threads(2)] {
        let module = terrace::Compiler::new().parse("lookup.mlir", LOOKUP).unwrap().compile(&options).unwrap();
        // SAFETY: the functions only read their arguments, and the assert guards the index.
        let run = |name, arguments: &[Argument<'_>]| unsafe { module.run(name, arguments) };

        rows[99_999] = 3;
        let failure = run("lookup", &[table.view().into(), rows.as_slice().into()]).unwrap_err().to_string();
        assert!(failure.starts_with("lookup.mlir:13:5") && failure.ends_with("no such row"), "{failure}");

        let results = run("lookup", &[table.view().into(), [2, 0].as_slice().into()]).unwrap();
        let [jit::Output::Array(found), jit::Output::Number(count), jit::Output::Array(same)] = &results[..] else {
            panic!("{results:?}")
        };
        assert_eq!(found.view(), Some(array![[5f32, 6.], [1., 2.]].into_dyn().view()));
        assert_eq!((*count, same.as_slice(), same.as_slice::<f32>()), (Number::Int(2), Some(&[2, 0][..]), None));

        let flags = array![[true, false, false], [true, true, false]];
        let results = run("transposed", &[flags.view().into()]).unwrap();
        assert_eq!(results[0].as_array().unwrap().view(), Some(flags.t().into_dyn()));
    }
}
