// RUN: terrace opt %s --allow-unregistered-dialect | terrace opt --allow-unregistered-dialect | FileCheck %s

// CHECK:       #[[$DISTINCT:[^ ]+]] = distinct[0]<1 : i64>
// CHECK-NEXT:  #[[$MAP:[^ ]+]] = affine_map<(d0, d1)[s0] -> (d0 + d1, d0 * 2 - d1 * 3 - 1, d0 * 2 + d1 floordiv 2, d0 mod 8, -(d0 + s0), d0 mod 4)>
// CHECK-NEXT:  #[[$SET:[^ ]+]] = affine_set<(d0)[s0] : (d0 - 1 >= 0, -d0 + s0 >= 0, d0 - 3 == 0)>
// CHECK-NEXT:  module {
// CHECK-LABEL: func.func @numbers(
// CHECK-SAME:  ) {
// CHECK-NEXT:  "t.int"() {a = -1 : i8, b = 255 : ui8, c = -16 : si16, d = 18446744073709551616 : i100, e = true, f = 7 : index} : () -> ()
// CHECK-NEXT:  "t.float"() {a = 0.699999988 : f32, b = 9.99999974E-5 : f32, c = 0x419D6F3454000000 : f64, d = 0x7FC00000 : f32, e = -0.000000e+00 : f64, f = 1.000000e+300 : f64, g = 1.000000e-01 : f80, h = 1.000000e-01 : f128} : () -> ()
// CHECK-NEXT:  "t.small"() {a = 3.000490e-01 : f16, b = 3.007810e-01 : bf16, c = 3.000490e-01 : tf32, d = 4.480000e+02 : f8E4M3FN, e = 0x7F : f8E4M3FN, f = 0.000000e+00 : f8E5M2FNUZ, g = 4.000000e+00 : f8E8M0FNU, h = 2.000000e+00 : f4E2M1FN, i = 1.875000e-01 : f6E3M2FN} : () -> ()
// CHECK-NEXT:  "t.array"() {a = [1, 2 : i32, 1.500000e+00, 0x7FF0000000000000 : f64, "s", unit, i32, @a::@"b c"], b = array<i1: true>, c = array<f32: 1.500000e+00, -2.000000e+00>, d = array<i64>} : () -> ()
// CHECK-NEXT:  return
// CHECK-NEXT:  }
func.func @numbers() {
  "t.int"() {a = 255 : i8, b = 255 : ui8, c = -0x10 : si16, d = 18446744073709551616 : i100, e = 1 : i1, f = 7 : index} : () -> ()
  "t.float"() {a = 0.7 : f32, b = 1.0e-4 : f32, c = 123456789.0, d = 0x7FC00000 : f32, e = -0.0, f = 1.0e300, g = 0.1 : f80, h = 0.1 : f128} : () -> ()
  "t.small"() {a = 0.3 : f16, b = 0.3 : bf16, c = 0.3 : tf32, d = 448.0 : f8E4M3FN, e = 500.0 : f8E4M3FN, f = -0.0 : f8E5M2FNUZ, g = 3.0 : f8E8M0FNU, h = 2.4 : f4E2M1FN, i = 0.2 : f6E3M2FN} : () -> ()
  "t.array"() {a = [1, 2 : i32, 1.5, 0x7FF0000000000000 : f64, "s", unit, i32, @a::@"b c"], b = array<i1: true>, c = array<f32: 1.5, -2.0>, d = array<i64>} : () -> ()
  return
}

// CHECK-LABEL: func.func @strings(
// CHECK-SAME:  ) {
// CHECK-NEXT:  "t.text"() {"a key" = "tab\09\22quote\22 \\ \C3\A9 \FF", b = "typed" : i32, c = #other.attr<[1, {"x>"}]> : i8, d = #other<"raw">} : () -> ()
// CHECK-NEXT:  return
// CHECK-NEXT:  }
func.func @strings() {
  "t.text"() {"a key" = "tab\t\"quote\" \\ é \FF", b = "typed" : i32, c = #other.attr<[1, {"x>"}]> : i8, d = #other<"raw">} : () -> ()
  return
}

// CHECK-LABEL: func.func @elements(
// CHECK-SAME:  ) {
// CHECK-NEXT:  "t.dense"() {a = dense<{{\[\[}}1, 2], [3, 4]]> : tensor<2x2xi8>, b = dense<5> : vector<2xindex>, c = dense<> : tensor<0x3xf32>, d = dense<[(1.000000e+00,2.000000e+00), (3.000000e+00,4.000000e+00)]> : tensor<2xcomplex<f32>>} : () -> ()
// CHECK-NEXT:  "t.hex"() {a = dense<[1, 2]> : tensor<2xi32>, b = dense<[true, false, true]> : tensor<3xi1>, c = dense<["x", "y"]> : tensor<2x!other.string>} : () -> ()
// CHECK-NEXT:  "t.sparse"() {a = sparse<{{\[\[}}0, 1], [1, 0]], [1.500000e+00, 2.500000e+00]> : tensor<2x2xf32>, b = sparse<> : tensor<4xi32>, c = dense_resource<blob> : tensor<2xi8>} : () -> ()
// CHECK-NEXT:  return
// CHECK-NEXT:  }
func.func @elements() {
  "t.dense"() {a = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>, b = dense<[5, 5]> : vector<2xindex>, c = dense<> : tensor<0x3xf32>, d = dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>} : () -> ()
  "t.hex"() {a = dense<"0x0100000002000000"> : tensor<2xi32>, b = dense<"0x05"> : tensor<3xi1>, c = dense<["x", "y"]> : tensor<2x!other.string>} : () -> ()
  "t.sparse"() {a = sparse<[[0, 1], [1, 0]], [1.5, 2.5]> : tensor<2x2xf32>, b = sparse<> : tensor<4xi32>, c = dense_resource<blob> : tensor<2xi8>} : () -> ()
  return
}

// CHECK-LABEL: func.func @affine(
// CHECK-SAME:  ) {
// CHECK-NEXT:  "t.map"() {a = #[[$MAP]]} : () -> ()
// CHECK-NEXT:  "t.set"() {a = #[[$SET]], b = [#[[$DISTINCT]], distinct[1]<>, #[[$DISTINCT]]]} : () -> ()
// CHECK-NEXT:  return
// CHECK-NEXT:  }
func.func @affine() {
  "t.map"() {a = affine_map<(i, j)[n] -> (j + i, 2 * i - j * 3 - 1, (i * 4 + j) floordiv 2, i - (i floordiv 8) * 8, -(i + n), (i mod 8) mod 4)>} : () -> ()
  "t.set"() {a = affine_set<(i)[n] : (i >= 1, i <= n, i == 3)>, b = [distinct[7]<1>, distinct[3]<>, distinct[7]<1>]} : () -> ()
  return
}

// CHECK-LABEL: func.func private @types(
// CHECK-SAME:  vector<2x[4]xf16>, tensor<*xsi3>, tensor<0x?xcomplex<f64>, "encoded">, tuple<(i1) -> (() -> ()), none>, memref<?x4xf32, strided<[?, 1], offset: ?>, 3>, memref<4xf32>, memref<*xvector<f32>, "space">, !other.type<a -> b>)
// CHECK-NEXT:  }
// CHECK:       {-#
// CHECK-NEXT:  dialect_resources: {
// CHECK-NEXT:  builtin: {
// CHECK-NEXT:  blob: "0x010000000102"
// CHECK-NEXT:  }
// CHECK-NEXT:  }
// CHECK-NEXT:  #-}
func.func private @types(vector<2x[4]xf16>, tensor<*xsi3>, tensor<0x?xcomplex<f64>, "encoded">, tuple<(i1) -> (() -> ()), none>,
  memref<?x4xf32, strided<[?, 1], offset: ?>, 3>, memref<4xf32, affine_map<(i) -> (i)>, 0>, memref<*xvector<f32>, "space">, !other.type<a -> b>)

{-# dialect_resources: { builtin: { unused: "0x0100000000", blob: "0x010000000102" } } #-}
