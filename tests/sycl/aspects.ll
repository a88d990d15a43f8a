; RUN: opt -S %s -passes=sycl-propagate-aspects-usage -sycl-propagate-aspects-usage-fixed-targets=gpu,other,cpu 2> %t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARN < %t
; RUN: opt -S %s -passes=sycl-propagate-aspects-usage -sycl-propagate-aspects-usage-exclude-aspects=fp64 | FileCheck %s --check-prefix=EXCLUDE
; RUN: opt -S %s -passes=sycl-propagate-aspects-usage,record-sycl-aspect-names,cleanup-sycl-metadata -o %t.ll
; RUN: FileCheck %s --check-prefix=DONE --implicit-check-not=srcloc --implicit-check-not='!sycl_aspects' --implicit-check-not=sycl_types < %t.ll
; RUN: opt --print-aspects %s | FileCheck %s --check-prefix=PRINT
; RUN: opt --print-aspects %t.ll | FileCheck %s --check-prefix=PRINT
; RUN: not opt %s -passes=sycl-propagate-aspects-usage -sycl-propagate-aspects-usage-exclude-aspects=fp8 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; RUN: sed 's/^!10 = .*/!10 = !{!"gone", i32 5}/' %s | not opt -passes=sycl-propagate-aspects-usage 2>&1 | FileCheck %s --check-prefix=MISSING
; UNKNOWN: error: '!sycl_aspects' has no aspect named 'fp8'
; MISSING: error: '!sycl_types_that_use_aspects' lists 'gone', but no struct has that name

%half = type { i16 }
%outer = type { [2 x %half] }
@scale = global double 1.0

; CHECK: @_Z4leafv() !srcloc !{{[0-9]+}} !sycl_used_aspects ![[FP64:[0-9]+]]
; EXCLUDE: @_Z4leafv() !srcloc !{{[0-9]+}} {
define void @_Z4leafv() !srcloc !11 {
  store i8 0, ptr addrspace(4) addrspacecast (ptr @scale to ptr addrspace(4))
  ret void
}

; WARN-DAG: warning: function 'strict' uses aspect 'fp64' not listed in its 'sycl::device_has' attribute
; WARN-DAG: note: propagated from call to function 'leaf()'
define void @strict() !sycl_declared_aspects !11 {
  call void @_Z4leafv()
  ret void
}

; Its own uses come first, then its callees', then what they declare.
; CHECK: @kernel() !sycl_used_aspects ![[ALL:[0-9]+]] !sycl_fixed_targets ![[TARGETS:[0-9]+]]
; PRINT:      kernel 'kernel' needs:
; PRINT-NEXT:   fp16, used in 'kernel'
; PRINT-DAG:    fp64, used in 'leaf()'
; PRINT-DAG:    gpu, declared by 'strict'
define spir_kernel void @kernel() {
  %slot = alloca %outer
  call void @strict()
  ret void
}

; A pointer carries nothing.
; CHECK: @pointer(ptr byval(%half) %p) !sycl_fixed_targets
; PRINT: kernel 'pointer' needs no optional feature
define spir_kernel void @pointer(ptr byval(%half) %p) {
  ret void
}

; The walk from @first leaves @pong before @ping has its aspects.
define void @ping() {
  call void @pong()
  call void @_Z4leafv()
  ret void
}

define void @pong() {
  call void @ping()
  ret void
}

define spir_kernel void @first() {
  call void @ping()
  ret void
}

; CHECK: @second() #{{[0-9]}} !sycl_used_aspects ![[FP64]]
; WARN-DAG: warning: function 'pong' uses aspect 'fp64' not listed in its 'device_has' property
; PRINT:      function 'second' needs:
; PRINT-NEXT:   fp64, used in 'leaf()'
; PRINT-NEXT:     called from 'ping'
; PRINT-NEXT:     called from 'pong'
; PRINT-NEXT:     called from 'second'
define void @second() "sycl-module-id"="a.cpp" "sycl-device-has"="1,2" {
  call void @pong()
  ret void
}

define void @virtual() "indirectly-callable"="set" {
  call void @_Z4leafv()
  ret void
}

; CHECK: @dispatch() #{{[0-9]}} !sycl_used_aspects ![[FP64]]
define spir_kernel void @dispatch() "calls-indirectly"="none,set" {
  ret void
}

; From the fifth member on, a list is ascending.
; CHECK: @many() !sycl_used_aspects ![[MANY:[0-9]+]]
define double @many() {
  ret double 0.0, !sycl_used_aspects !{i32 9, i32 2, i32 -1, i32 1}
}

; CHECK-DAG: ![[FP64]] = !{i32 6}
; CHECK-DAG: ![[ALL]] = !{i32 5, i32 6, i32 2}
; CHECK-DAG: ![[TARGETS]] = !{i32 2, i32 1}
; CHECK-DAG: ![[MANY]] = !{i32 -1, i32 1, i32 2, i32 6, i32 9}
; DONE: = !{!"fp64", i32 6}
!sycl_aspects = !{!0, !1, !2, !3}
!sycl_types_that_use_aspects = !{!10}
!0 = !{!"cpu", i32 1}
!1 = !{!"gpu", i32 2}
!2 = !{!"fp16", i32 5}
!3 = !{!"fp64", i32 6}
!10 = !{!"half", i32 5}
!11 = !{i32 2}
