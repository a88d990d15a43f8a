// RUN: terrace opt %s --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// The parser remembers types and attributes by how their text starts. These start alike, and differ later.

// CHECK: () -> memref<100000x100000xf32>
// CHECK: () -> memref<100000x100000xf32, 1>
// CHECK: () -> memref<100000x100000xf32>
"a.op"() : () -> memref<100000x100000xf32>
"a.op"() : () -> memref<100000x100000xf32, 1>
"a.op"() : () -> memref<100000x100000xf32>

// CHECK: () -> !llvm.ptr{{$}}
// CHECK: () -> !llvm.ptr<3>
"a.op"() : () -> !llvm.ptr                  // No address space follows.
"a.op"() : () -> !llvm.ptr                  <3>

// CHECK: () -> !a.name_of_a_long_type{{$}}
// CHECK: () -> !a.name_of_a_long_type_too{{$}}
// CHECK: () -> !a.name_of_a_long_type<1>
"a.op"() : () -> !a.name_of_a_long_type
"a.op"() : () -> !a.name_of_a_long_type_too
"a.op"() : () -> !a.name_of_a_long_type<1>

// CHECK: {list = [100000, 100000, 100000, 100000, 1]}
// CHECK: {list = [100000, 100000, 100000, 100000, 12]}
"a.op"() {list = [100000, 100000, 100000, 100000, 1]} : () -> ()
"a.op"() {list = [100000, 100000, 100000, 100000, 12]} : () -> ()
