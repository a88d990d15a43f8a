; This file is in the writer's own form, so only its comments and empty lines may go.
; RUN: opt -S %s | grep -v '^$' > %t
; RUN: grep -v -e '^;' -e '^$' %s | diff - %t
source_filename = "all.c"
target datalayout = "e-P1"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%pair = type { i32, %"odd name" }
%"odd name" = type <{ i8, ptr addrspace(3) }>
%hidden = type opaque

$group = comdat largest

@0 = private unnamed_addr constant [3 x i8] c"a\0A\22", align 1
@numbers = global { half, float, double, x86_fp80, fp128, i256 } { half 0xH3C00, float 0x3FB99999A0000000, double -2.500000e-01, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000, i256 -2 }
@tls = external dso_local hidden thread_local(initialexec) addrspace(2) global %hidden
@table = linkonce_odr constant [2 x ptr] [ptr getelementptr inbounds inrange(-8, 8) ([2 x ptr], ptr @table, i32 0, i32 1), ptr @0], section "s", comdat($group), no_sanitize_address, !type !0
@later = global ptr addrspace(1) blockaddress(@flow, %done)
@sum = global i64 add nuw (i64 ptrtoint (ptr @0 to i64), i64 1)
@lanes = global <4 x i8> splat (i8 7)

@other = weak alias i8, ptr @0

@picked = ifunc void (), ptr addrspace(1) @pick

define ptr addrspace(1) @pick() addrspace(1) {
  unreachable
}

declare riscv_vls_cc(256) range(i32 0, 4) i32 @variadic(ptr byval(%pair) align 8, ...) addrspace(1) #0

define i32 @flow(i32 %x, ptr captures(none) %0) addrspace(1) personality ptr addrspace(1) @pick !dbg !3 {
  %slot = alloca %pair, i32 2, align 8
    #dbg_value(!DIArgList(i32 %x, i32 1), !6, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
  %2 = cmpxchg weak volatile ptr %0, i32 0, i32 %x syncscope("agent") acq_rel monotonic, align 4
  %3 = extractvalue { i32, i1 } %2, 0, !dbg !7
  call addrspace(0) void asm sideeffect "nop", ""() [ "deopt"(i32 %3) ]
  switch i32 %3, label %loop [
    i32 1, label %done
  ]
loop:
  %i = phi i32 [ 0, %1 ], [ %next, %loop ]
  %next = invoke addrspace(1) i32 (ptr, ...) @variadic(ptr byval(%pair) %slot, i32 %i)
          to label %loop unwind label %pad
pad:
  %4 = landingpad { ptr, i32 } cleanup
          catch ptr null
  resume { ptr, i32 } %4
done:
  ret i32 0
}

define void @funclets(...) addrspace(1) personality ptr addrspace(1) @pick {
  musttail call addrspace(1) void (...) @funclets(...)
  ret void
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [i32 64]
  catchret from %pad to label %after
after:
  ret void
}

attributes #0 = { nounwind memory(argmem: read) "key"="value" }

!llvm.dbg.cu = !{!1}

!0 = !{i64 0, !"name", null}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "all.c", directory: "")
!3 = distinct !DISubprogram(name: "flow", type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !1)
!4 = !DISubroutineType(types: !5)
!5 = !{}
!6 = !DILocalVariable(name: "x", scope: !3)
!7 = !DILocation(line: 1, scope: !3)
