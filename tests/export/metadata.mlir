// RUN: terrace translate --mlir-to-llvmir %s | FileCheck %s

#file = #llvm.di_file<"a.c" in "/src">
#unit = #llvm.di_compile_unit<id = distinct[0]<>, sourceLanguage = DW_LANG_C, file = #file, isOptimized = true, emissionKind = Full>
#self = #llvm.di_composite_type<recId = distinct[1]<>, isRecSelf = true>
#list = #llvm.di_composite_type<recId = distinct[1]<>, tag = DW_TAG_structure_type, name = "list",
    elements = #llvm.di_derived_type<tag = DW_TAG_pointer_type, baseType = #self>>
#function = #llvm.di_subprogram<id = distinct[2]<>, compileUnit = #unit, name = "f", file = #file, subprogramFlags = Definition>
#variable = #llvm.di_local_variable<scope = #function, name = "p", type = #list>
#scope = #llvm.alias_scope<id = distinct[3]<>, domain = <id = "all">>
#int = #llvm.tbaa_type_desc<id = "int", members = {<#llvm.tbaa_root<id = "C">, 0>}>

// CHECK: define void @f(ptr %0) !dbg ![[F:[0-9]+]] {
llvm.func @f(%p: !llvm.ptr) {
  // CHECK-NEXT: #dbg_declare(ptr %0, ![[P:[0-9]+]], !DIExpression(), ![[AT:[0-9]+]])
  llvm.intr.dbg.declare #variable = %p : !llvm.ptr loc("a.c":2:3)
  llvm.intr.dbg.value #variable = %p : !llvm.ptr loc(unknown)
  // CHECK-NEXT: load i32, ptr %0, align 4, !alias.scope !{{[0-9]+}}, !tbaa ![[TAG:[0-9]+]], !dbg ![[LINE:[0-9]+]]
  %0 = llvm.load %p {alias_scopes = [#scope], tbaa = [#llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>]}
      : !llvm.ptr -> i32 loc(fused["a.c":4:1, "a.c":4:9])
  llvm.br ^spin loc(unknown)
^spin:
  // CHECK: br label %3, !llvm.loop ![[LOOP:[0-9]+]]{{$}}
  llvm.br ^spin {loop_annotation = #llvm.loop_annotation<mustProgress = true, vectorize = <disable = true>>} loc(unknown)
} loc(fused<#function>["a.c":1:1])

// CHECK: !llvm.dbg.cu = !{![[UNIT:[0-9]+]]}
// CHECK-DAG: ![[F]] = distinct !DISubprogram(unit: ![[UNIT]], name: "f"
// CHECK-DAG: ![[AT]] = !DILocation(line: 2, column: 3, scope: ![[F]])
// CHECK-DAG: ![[LINE]] = !DILocation(line: 4, column: 0, scope: ![[F]])
// CHECK-DAG: ![[P]] = !DILocalVariable(scope: ![[F]], name: "p", type: ![[LIST:[0-9]+]])
// CHECK-DAG: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: ![[LIST]])
// CHECK-DAG: ![[TAG]] = !{![[INT:[0-9]+]], !{{[0-9]+}}, i64 0}
// CHECK-DAG: ![[LOOP]] = distinct !{![[LOOP]], !{{[0-9]+}}, !{{[0-9]+}}}
// CHECK-DAG: !{!"llvm.loop.vectorize.enable", i1 false}
// CHECK-DAG: !{i32 2, !"Debug Info Version", i32 3}
