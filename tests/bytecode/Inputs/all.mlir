#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C99, file = #file, isOptimized = true, emissionKind = Full>
#int = #llvm.di_basic_type<tag = DW_TAG_base_type, name = "int", sizeInBits = 32, encoding = DW_ATE_signed>
#sub = #llvm.di_subprogram<id = distinct[1]<>, compileUnit = #unit, name = "g", line = 3, subprogramFlags = Definition,
  type = #llvm.di_subroutine_type<callingConvention = DW_CC_normal, types = #int, #int>>

module attributes {
  a.integers = [true, -1 : i7, 255 : ui8, -300 : si16, 5 : index, -1, 18446744073709551616 : i128, -2 : i65],
  a.floats = [1.5 : f16, -0.0 : bf16, 0x7FC00000 : f32, 1.0e300, 2.0 : f80, 3.0 : f128, 0.5 : f8E4M3FN, 1.0 : tf32],
  a.others = [unit, "s", "t" : i32, @f, @a::@b::@c, {}, {x, y = []}, distinct[2]<7>, distinct[2]<7>, distinct[3]<7>],
  a.arrays = [array<i1: true, false>, array<i8: -1>, array<i64>, array<f32: -1.0, 2.0>],
  a.dense = [dense<[true, false, true, true, false, false, true, false, true]> : tensor<9xi1>, dense<true> : vector<20xi1>,
    dense<7> : tensor<2x3xi4>, dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>, dense<> : tensor<0xindex>,
    dense<["a", "b"]> : tensor<2x!llvm.ptr>, sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>],
  a.resources = [dense_resource<weights> : tensor<2xi32>, dense_resource<absent> : tensor<1xf32>],
  a.types = [none, tuple<i1, tuple<>>, (i1) -> (), tensor<*xf32>, tensor<?x2xf32, "e">, vector<[4]x2xf16>, memref<*xf32, 3>,
    memref<2x?xi8, strided<[?, 1], offset: 4>, 1>, memref<4xf64, affine_map<(d0) -> (d0 floordiv 2)>>],
  a.expression = #llvm.di_expression<[DW_OP_LLVM_convert(16, DW_ATE_signed), DW_OP_deref]>,
  a.locations = [loc("f":1:2 to 3:4), loc("f":1:2 to :9), loc(callsite("a"("f":1:1) at unknown)), loc(fused["f":1:1, "g":2:2])]
} {
  func.func @f(%n: index, %m: memref<?xf32>, %c: i1) -> index {
    %one = arith.constant 1 : index
    %sum = scf.for %i = %one to %n step %one iter_args(%so_far = %n) -> index {
      %view = memref.subview %m[%i] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      %next = affine.linearize_index disjoint [%so_far, %i] by (4, 8) : index
      scf.yield %next : index
    }
    cf.br ^second
  ^third(%x: index loc("x")):
    %late = arith.addi %early, %x overflow<nsw> : index
    return %late : index
  ^second:
    %early = arith.muli %sum, %sum : index
    cf.cond_br %c, ^third(%early : index), ^third(%one : index)
  }
  llvm.func @g(%a: i32, %p: !llvm.ptr) -> i32 {
    %b = llvm.add %a, %a overflow<nuw> : i32
    %q = llvm.getelementptr inbounds %p[%b] : (!llvm.ptr, i32) -> !llvm.ptr, i8
    llvm.return %b : i32
  } loc(fused<#sub>["a.c":3:1])
  "other.graph"() <{p = 1}> ({
    %a = "other.use"(%b) : (i32) -> i32
    %b = "other.use"(%a) {q = #other.attr<"x">} : (i32) -> i32
  }, {}) : () -> ()
}

{-#
  dialect_resources: {builtin: {weights: "0x100000000100000002000000"}},
  external_resources: {tool: {flag: true, text: "t", blob: "0x08000000FF"}}
#-}
