//! The functions of ours that legal code calls.

#![expect(unsafe_code, reason = "generated code passes raw addresses")]

pub mod arithmetic;
mod stack;
#[cfg(target_arch = "x86_64")]
mod x87;

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use terrace_dialects::llvm::AtomicBinOp;

/// The address of the function `name`, if it is one of these.
pub fn address(name: &str) -> Option<usize> {
    let function = match name.strip_prefix("terrace.")? {
        "compute" => arithmetic::compute as *const (),
        "from_f16" => from_f16 as _,
        "to_f16" => to_f16 as _,
        "to_bf16" => to_bf16 as _,
        "powi" => powi as _,
        "powif" => powif as _,
        "update" => update as _,
        "updatef" => updatef as _,
        "stack_allocate" => stack::allocate as _,
        "stack_restore" => stack::restore as _,
        "stack_top" => stack::top as _,
        "trap" => trap as _,
        #[cfg(target_arch = "x86_64")]
        "x87_push" => x87::push as _,
        #[cfg(target_arch = "x86_64")]
        "x87_pop" => x87::pop as _,
        _ => return None,
    };
    Some(function as usize)
}

extern "C" fn from_f16(bits: u32) -> f32 {
    half::f16::from_bits(bits as u16).to_f32()
}

extern "C" fn to_f16(value: f32) -> u32 {
    half::f16::from_f32(value).to_bits().into()
}

extern "C" fn to_bf16(value: f32) -> u32 {
    half::bf16::from_f32(value).to_bits().into()
}

extern "C" fn trap() {
    // SAFETY: any signal may be raised.
    unsafe { libc::raise(libc::SIGILL) };
}

macro_rules! for_each_float {
    ($($float:ty, $atomic:ty, $powi:ident, $update:ident;)*) => {$(
        extern "C" fn $powi(base: $float, exponent: i32) -> $float {
            base.powi(exponent)
        }

        /// `llvm.atomicrmw`.
        extern "C" fn $update(place: &$atomic, value: $float, change: u32) -> $float {
            let apply = |bits| {
                let old = <$float>::from_bits(bits);
                // For equal numbers, this order puts -0 first.
                let (least, most) = if old.total_cmp(&value).is_lt() { (old, value) } else { (value, old) };
                let new = match AtomicBinOp::from_value(change.into())? {
                    AtomicBinOp::FAdd => old + value,
                    AtomicBinOp::FSub => old - value,
                    AtomicBinOp::FMax => old.max(value),
                    AtomicBinOp::FMin => old.min(value),
                    AtomicBinOp::FMaximum | AtomicBinOp::FMinimum if old.is_nan() || value.is_nan() => old + value,
                    AtomicBinOp::FMaximum => most,
                    AtomicBinOp::FMinimum => least,
                    _ => value,
                };
                Some(new.to_bits())
            };
            let (Ok(old) | Err(old)) = place.fetch_update(Ordering::SeqCst, Ordering::SeqCst, apply);
            <$float>::from_bits(old)
        }
    )*};
}

for_each_float! {
    f32, AtomicU32, powif, updatef;
    f64, AtomicU64, powi, update;
}
