// RUN: terrace opt %s --cfg-conversion | FileCheck %s --check-prefix=CFG
// RUN: terrace opt %s --cg-rewrite | FileCheck %s --check-prefix=CG
// RUN: terrace opt %s --abstract-result | FileCheck %s --check-prefix=RESULT
// RUN: terrace opt %s --target-rewrite="target=x86_64-unknown-linux-gnu target-cpu=znver4" | FileCheck %s --check-prefix=TARGET
// RUN: terrace opt %s --external-name-interop | FileCheck %s --check-prefix=NAMES
// RUN: terrace opt %s --abstract-result --fir-to-llvm-ir="target=aarch64-unknown-linux-gnu" | FileCheck %s --check-prefix=LLVM
// RUN: terrace lower -O2 < %s | FileCheck %s --check-prefix=TCO

// NAMES: fir.global common @__BLNK__
// LLVM: llvm.target_triple = "aarch64-unknown-linux-gnu"
// LLVM: llvm.mlir.global common @_QC(
// TCO: @_QC = common global [4 x i8] zeroinitializer
fir.global common @_QC(dense<0> : vector<4xi8>) : !fir.array<4xi8>

// RESULT: func.func private @_QPletters(!fir.ref<!fir.array<2xi32>>, !fir.boxchar<1>)
// TARGET: func.func private @_QPletters(!fir.ref<!fir.char<1,?>>, i64) -> !fir.array<2xi32> attributes {target_cpu = "znver4"}
// NAMES: func.func private @letters_({{.*}} {fir.internal_name = "_QPletters"}
func.func private @_QPletters(!fir.boxchar<1>) -> !fir.array<2xi32>

// NAMES: func.func @_QMdataPfill(
// TCO: define void @_QMdataPfill(ptr noalias captures(none) %0, ptr noalias captures(none) %1,
func.func @_QMdataPfill(%to: !fir.box<!fir.array<?xf32>>, %from: !fir.box<!fir.array<?xf32>>, %n: index, %s: !fir.boxchar<1>) {
  %c1 = arith.constant 1 : index
  %scope = fir.dummy_scope : !fir.dscope
  %a = fir.declare %to dummy_scope %scope {uniq_name = "_QMdataFfillEto"}
      : (!fir.box<!fir.array<?xf32>>, !fir.dscope) -> !fir.box<!fir.array<?xf32>>
  %b = fir.declare %from dummy_scope %scope {uniq_name = "_QMdataFfillEfrom"}
      : (!fir.box<!fir.array<?xf32>>, !fir.dscope) -> !fir.box<!fir.array<?xf32>>
  %shift = fir.shift %n : (index) -> !fir.shift<1>

  // CFG: %[[TRIPS:.*]] = arith.divsi
  // CFG: cf.br ^[[HEADER:.*]](%c1, %[[TRIPS]] : index, index)
  // CFG: arith.addi %{{.*}}, %c1 overflow<nsw>
  // CFG: cf.br ^[[HEADER]]
  // CG-NOT: fir.{{declare|shift|dummy_scope}}
  // CG: fircg.ext_array_coor %arg1 origin %arg2<%arg4>
  // LLVM: llvm.getelementptr %arg1[0, 7, 0, 2]
  // TCO: load float, {{.*}} !alias.scope ![[FROM:[0-9]+]], !noalias ![[TO:[0-9]+]]
  // TCO: store float {{.*}} !alias.scope ![[TO]], !noalias ![[FROM]]
  fir.do_loop %i = %c1 to %n step %c1 {
    %source = fir.array_coor %b(%shift) %i : (!fir.box<!fir.array<?xf32>>, !fir.shift<1>, index) -> !fir.ref<f32>
    %target = fir.array_coor %a %i : (!fir.box<!fir.array<?xf32>>, index) -> !fir.ref<f32>
    %value = fir.load %source : !fir.ref<f32>
    fir.store %value to %target : !fir.ref<f32>
  }

  // RESULT: %[[BUFFER:.*]] = fir.alloca
  // RESULT: fir.call @_QPletters(%[[BUFFER]], %arg3)
  // RESULT-NOT: fir.save_result
  // TARGET: %[[PARTS:.*]]:2 = fir.unboxchar
  // TARGET: fir.call @_QPletters(%[[PARTS]]#0, %[[PARTS]]#1)
  // NAMES: fir.call @letters_(
  %c2 = arith.constant 2 : index
  %buffer = fir.alloca !fir.array<2xi32>
  %shape = fir.shape %c2 : (index) -> !fir.shape<1>
  %result = fir.call @_QPletters(%s) : (!fir.boxchar<1>) -> !fir.array<2xi32>
  fir.save_result %result to %buffer(%shape) : !fir.array<2xi32>, !fir.ref<!fir.array<2xi32>>, !fir.shape<1>
  return
}
