//! The x87 stack, on which LLVM returns a third and a fourth float. Cranelift's code never touches it.

use std::arch::naked_asm;

/// Leaves `value` on the stack, for the caller of the caller.
#[unsafe(naked)]
pub unsafe extern "C" fn push(value: f64) {
    naked_asm!("movsd qword ptr [rsp - 8], xmm0", "fld qword ptr [rsp - 8]", "ret")
}

/// Takes what the function that was called last left on the stack.
#[unsafe(naked)]
pub unsafe extern "C" fn pop() -> f64 {
    naked_asm!("fstp qword ptr [rsp - 8]", "movsd xmm0, qword ptr [rsp - 8]", "ret")
}
