; RUN: opt -S %s | FileCheck %s --match-full-lines

; Symbols count up in the order in which they are written, and typed pointers become `ptr`.
; CHECK: @0 = global ptr @1
; CHECK: declare void @1()
declare void @3()
@7 = global void ()* @3

; CHECK: !list = !{!0, !0, !2, !3, !4, !5, !5}
!list = !{!10, !11, !12, !13, !14, !15, !16}

; Equal nodes merge from the leaves up, unless they are distinct or name themselves.
; CHECK: !0 = !{!1}
; CHECK-NEXT: !1 = !{i32 1}
; CHECK-NEXT: !2 = distinct !{!1}
; CHECK-NEXT: !3 = distinct !{!1}
; CHECK-NEXT: !4 = distinct !{!4}
!10 = !{!{i32 1}}
!11 = !{!20}
!20 = !{i32 u0x1}
!12 = distinct !{!20}
!13 = distinct !{!20}
!14 = !{!14}

; The order of fields and their defaults make no difference, and a file is numbered before a scope.
; CHECK-NEXT: !5 = !DILexicalBlock(scope: !7, file: !6)
; CHECK-NOT: {{.*}}unused{{.*}}
!15 = !DILexicalBlock(file: !30, scope: !31, line: 0)
!16 = !DILexicalBlock(scope: !31, file: !30)
!30 = !DIFile(filename: "f", directory: "d")
!31 = !DISubprogram(name: "g", spFlags: 0)
!40 = !{!"unused"}
