// RUN: terrace lower --target=x86_64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,X86
// RUN: terrace lower --target=aarch64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,ARM
// RUN: terrace lower --target=riscv64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,RISCV
// RUN: terrace lower --target=powerpc64le-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,POWER
// RUN: terrace lower --target=loongarch64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,RISCV
// RUN: terrace lower --target=powerpc64-ibm-aix %s | FileCheck %s --check-prefixes=CHECK,AIX
// RUN: not terrace lower --target=s390x-unknown-linux-gnu %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN

!floats = !fir.type<floats{x:f32,y:f32,z:f32}>
!mixed = !fir.type<mixed{x:f64,n:i32}>
!large = !fir.type<large{ns:!fir.array<9xi32>}>

// CHECK: declare void @strings(ptr, i16 signext, ptr, i64, i64)
func.func private @strings(!fir.boxchar<1>, i16, !fir.boxchar<4>) attributes {fir.runtime}

// CHECK: declare void @array(ptr, i32)
func.func private @array(i32) -> !fir.array<?xf32>

// X86: declare <2 x float> @complex(double, double, ptr {{.*}}byval({ fp128, fp128 }))
// ARM: declare { float, float } @complex([2 x double], [2 x fp128])
// RISCV: declare { float, float } @complex(double, double, ptr)
// POWER: declare { float, float } @complex(double, double, fp128, fp128)
// UNKNOWN: how this target returns 'complex<f32>' is not known
func.func private @complex(complex<f64>, complex<f128>) -> complex<f32>

// X86: declare { double, float } @small(double, i32)
// ARM: declare [3 x float] @small([2 x i64])
// RISCV: declare [2 x i64] @small(double, i32)
// POWER: declare [3 x float] @small([2 x i64])
// AIX: declare void @small(ptr {{.*}}sret(%floats), ptr {{.*}}byval(%mixed))
func.func private @small(!mixed) -> !floats attributes {fir.proc_attrs = #fir.proc_attrs<bind_c>}

// On AArch64, C passes the address of a copy. Flang 22 puts the copy among the stack arguments.
// X86: declare void @large(ptr {{.*}}sret(%large), ptr {{.*}}byval(%large))
// ARM: declare void @large(ptr {{.*}}sret(%large), ptr)
// RISCV: declare void @large(ptr {{.*}}sret(%large), ptr)
// POWER: declare void @large(ptr {{.*}}sret(%large), [5 x i64])
func.func private @large(!large) -> !large attributes {fir.proc_attrs = #fir.proc_attrs<bind_c>}

// C gives a C_PTR as a pointer.
// CHECK: define ptr @pointer()
// CHECK: call ptr @pointer()
!c_ptr = !fir.type<_QM__fortran_builtinsT__builtin_c_ptr{__address:i64}>
func.func @pointer() -> !c_ptr {
  %again = fir.call @pointer() : () -> !c_ptr
  return %again : !c_ptr
}
