//! Lowering the `func` dialect.

mod c_interface;
mod call;
mod definition;

use terrace_rewrite::{Conversion, PassInfo, PassOption, conversions};

use crate::llvm::LlvmTypes;
use crate::to_llvm::{INDEX_BITWIDTH, partial_pass};

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    definition::lower_func,
    call::lower_call,
    call::lower_call_indirect,
    call::lower_return,
    call::lower_constant
];

pub static PASS: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[
        PassOption::new("use-bare-ptr-memref-call-conv", "false", "Pass each memref as one pointer"),
        INDEX_BITWIDTH,
    ],
    ..PassInfo::new("convert-func-to-llvm", "Convert the func dialect to llvm", |options, _| {
        let types = LlvmTypes { bare_pointers: options.flag("use-bare-ptr-memref-call-conv")?, ..LlvmTypes::default() };
        partial_pass(&[TO_LLVM], types, Some(options))
    })
};

/// The attribute by which a function asks for bare pointers whatever the pass's option says.
const BARE_POINTERS: &str = "llvm.bareptr";
