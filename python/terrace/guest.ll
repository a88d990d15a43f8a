; The guest's half of failing without an exit. `host.rs` is the other. The jumps are here, so that none crosses Rust.

@terrace.guest.aborted = private constant [27 x i8] c"error: the program aborted\00"
@terrace.guest.exited = private constant [36 x i8] c"error: the program called exit(%ld)\00"

declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare ptr @terrace.host.fail(ptr, i64, i64, i64, i64)
declare ptr @terrace.host.parallel(ptr, ptr, i64, i64)

define void @terrace.guard(ptr %function, ptr %first, ptr %second, ptr %jump) {
  %status = call i32 @_setjmp(ptr %jump) returns_twice
  %has_failed = icmp ne i32 %status, 0
  br i1 %has_failed, label %end, label %run
run:
  call void %function(ptr %first, ptr %second)
  br label %end
end:
  ret void
}

define void @terrace.guest.terrace_check_failed(ptr %format, i64 %a, i64 %b, i64 %c, i64 %d) cold noinline {
  %jump = call ptr @terrace.host.fail(ptr %format, i64 %a, i64 %b, i64 %c, i64 %d)
  call void @_longjmp(ptr %jump, i32 1)
  unreachable
}

define void @terrace.guest.abort() {
  call void @terrace.guest.terrace_check_failed(ptr @terrace.guest.aborted, i64 0, i64 0, i64 0, i64 0)
  unreachable
}

define void @terrace.guest.exit(i32 %status) {
  %shown = sext i32 %status to i64
  call void @terrace.guest.terrace_check_failed(ptr @terrace.guest.exited, i64 %shown, i64 0, i64 0, i64 0)
  unreachable
}

define void @terrace.guest.terrace_parallel(ptr %function, ptr %frame, i64 %parts, i64 %threads) noinline {
  %jump = call ptr @terrace.host.parallel(ptr %function, ptr %frame, i64 %parts, i64 %threads)
  %has_failed = icmp ne ptr %jump, null
  br i1 %has_failed, label %leave, label %end
leave:
  call void @_longjmp(ptr %jump, i32 1)
  unreachable
end:
  ret void
}

; The host has the times already.
define i1 @terrace.guest.terrace_profile_report() {
  ret i1 false
}
