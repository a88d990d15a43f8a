//! What each edition calls its ops, where that or their syntax is not as today.

use terrace_ir::OpKind;
use terrace_ir::decl::Syntax;

use super::{forms, llvm_forms};
use crate::{Edition, ops};

#[derive(Clone, Copy)]
pub struct Row {
    pub old: &'static str,
    /// The op that it is read into.
    pub now: &'static str,
    /// That op, if this crate declares it.
    pub own: Option<OpKind>,
    /// Its old syntax, if that differs.
    pub syntax: Option<Syntax>,
}

impl Row {
    /// The name in custom form.
    pub fn short_name(self) -> &'static str {
        match self.old {
            "std.view" | "std.subview" => self.old,
            old => old.strip_prefix("std.").or(old.strip_prefix("builtin.")).unwrap_or(old),
        }
    }
}

const BOTH: &[(&str, &str)] = &[
    ("std.br", "cf.br"),
    ("std.call", "func.call"),
    ("std.call_indirect", "func.call_indirect"),
    ("std.cond_br", "cf.cond_br"),
    ("std.rank", "tensor.rank"),
    ("std.return", "func.return"),
    ("std.select", "arith.select"),
    ("llvm.mlir.null", "llvm.mlir.zero"),
];

const TEN: &[(&str, &str)] = &[
    ("module", "builtin.module"),
    ("std.constant", "arith.constant"),
    ("std.addf", "arith.addf"),
    ("std.subf", "arith.subf"),
    ("std.mulf", "arith.mulf"),
    ("std.divf", "arith.divf"),
    ("std.remf", "arith.remf"),
    ("std.negf", "arith.negf"),
    ("std.addi", "arith.addi"),
    ("std.subi", "arith.subi"),
    ("std.muli", "arith.muli"),
    ("std.divi_signed", "arith.divsi"),
    ("std.divis", "arith.divsi"),
    ("std.divi_unsigned", "arith.divui"),
    ("std.diviu", "arith.divui"),
    ("std.remi_signed", "arith.remsi"),
    ("std.remis", "arith.remsi"),
    ("std.remi_unsigned", "arith.remui"),
    ("std.remiu", "arith.remui"),
    ("std.and", "arith.andi"),
    ("std.or", "arith.ori"),
    ("std.xor", "arith.xori"),
    ("std.shift_left", "arith.shli"),
    ("std.shift_right_signed", "arith.shrsi"),
    ("std.shift_right_unsigned", "arith.shrui"),
    ("std.index_cast", "arith.index_cast"),
    ("std.sitofp", "arith.sitofp"),
    ("std.fpext", "arith.extf"),
    ("std.fptrunc", "arith.truncf"),
    ("std.sexti", "arith.extsi"),
    ("std.zexti", "arith.extui"),
    ("std.trunci", "arith.trunci"),
    ("std.absf", "math.absf"),
    ("std.ceilf", "math.ceil"),
    ("std.copysign", "math.copysign"),
    ("std.cos", "math.cos"),
    ("std.exp", "math.exp"),
    ("std.log", "math.log"),
    ("std.log10", "math.log10"),
    ("std.log2", "math.log2"),
    ("std.sqrt", "math.sqrt"),
    ("std.tanh", "math.tanh"),
    ("std.alloc", "memref.alloc"),
    ("std.dealloc", "memref.dealloc"),
    ("std.dma_start", "memref.dma_start"),
    ("std.dma_wait", "memref.dma_wait"),
    ("std.load", "memref.load"),
    ("std.memref_cast", "memref.cast"),
    ("std.prefetch", "memref.prefetch"),
    ("std.store", "memref.store"),
    ("std.extract_element", "tensor.extract"),
    ("std.tensor_cast", "tensor.cast"),
    ("loop.for", "scf.for"),
    ("loop.if", "scf.if"),
    ("loop.terminator", "scf.yield"),
    ("affine.terminator", "affine.yield"),
    ("vector.strided_slice", "vector.extract_strided_slice"),
];

const FOURTEEN: &[(&str, &str)] = &[
    ("builtin.module", "builtin.module"),
    ("builtin.func", "func.func"),
    ("builtin.unrealized_conversion_cast", "builtin.unrealized_conversion_cast"),
    ("std.assert", "cf.assert"),
    ("std.switch", "cf.switch"),
    ("arith.maxf", "arith.maximumf"),
    ("arith.minf", "arith.minimumf"),
    ("math.abs", "math.absf"),
    ("tensor.pad", "tensor.pad"),
    ("linalg.pad_tensor", "tensor.pad"),
    ("tensor.collapse_shape", "tensor.collapse_shape"),
    ("linalg.tensor_collapse_shape", "tensor.collapse_shape"),
    ("memref.atomic_rmw", "memref.atomic_rmw"),
    ("std.atomic_rmw", "memref.atomic_rmw"),
    ("memref.generic_atomic_rmw", "memref.generic_atomic_rmw"),
    ("std.generic_atomic_rmw", "memref.generic_atomic_rmw"),
    ("memref.atomic_yield", "memref.atomic_yield"),
    ("std.atomic_yield", "memref.atomic_yield"),
];

const BOTH_FORMS: &[(&str, &str, Syntax)] = &[
    ("vector.extract", "vector.extract", forms::EXTRACT),
    ("llvm.call", "llvm.call", llvm_forms::CALL),
    ("llvm.extractvalue", "llvm.extractvalue", llvm_forms::EXTRACT_VALUE),
    ("llvm.insertvalue", "llvm.insertvalue", llvm_forms::INSERT_VALUE),
    ("llvm.load", "llvm.load", llvm_forms::LOAD),
    ("llvm.shufflevector", "llvm.shufflevector", llvm_forms::SHUFFLE),
    ("llvm.store", "llvm.store", llvm_forms::STORE),
];

const TEN_FORMS: &[(&str, &str, Syntax)] = &[
    ("func", "func.func", forms::FUNC),
    ("std.cmpf", "arith.cmpf", forms::COMPARE),
    ("std.cmpi", "arith.cmpi", forms::COMPARE),
    ("std.tensor_load", "bufferization.to_tensor", forms::TO_TENSOR),
];

const FOURTEEN_FORMS: &[(&str, &str, Syntax)] = &[
    ("bufferization.to_memref", "bufferization.to_buffer", forms::TO_MEMREF),
    ("memref.buffer_cast", "bufferization.to_buffer", forms::TO_MEMREF),
    ("bufferization.to_tensor", "bufferization.to_tensor", forms::TO_TENSOR),
    ("memref.tensor_load", "bufferization.to_tensor", forms::TO_TENSOR),
    ("linalg.fill", "linalg.fill", forms::FILL),
    ("linalg.init_tensor", "tensor.empty", forms::INIT_TENSOR),
    ("memref.expand_shape", "memref.expand_shape", forms::EXPAND),
    ("tensor.expand_shape", "tensor.expand_shape", forms::EXPAND),
    ("linalg.tensor_expand_shape", "tensor.expand_shape", forms::EXPAND),
    ("vector.reduction", "vector.reduction", forms::REDUCTION),
];

/// A name or an op that is in several rows has the first.
pub fn rows(edition: Edition) -> Vec<Row> {
    let (renamed, forms) = if edition == Edition::Ten { (TEN, TEN_FORMS) } else { (FOURTEEN, FOURTEEN_FORMS) };
    let outlived = |kind: &&OpKind| match kind.name {
        "std.splat" | "linalg.copy" | "vector.extractelement" | "vector.insertelement" => true,
        name => edition == Edition::Ten || name.starts_with("llvm."),
    };
    let own = [ops::standard::OPS, ops::linalg::OPS, ops::llvm::OPS].into_iter().flatten().filter(outlived);
    let plain = |&(old, now): &(&'static str, &'static str)| Row { old, now, own: None, syntax: None };
    let mut rows: Vec<Row> = own.map(|&kind| Row { own: Some(kind), ..plain(&(kind.name, kind.name)) }).collect();
    if edition == Edition::Ten {
        // These two print with their dialect, and are read without it too.
        let viewing = rows
            .iter()
            .filter(|row| row.old.ends_with("view"))
            .map(|&row| Row { old: &row.old["std.".len()..], ..row });
        rows.extend(viewing.collect::<Vec<_>>());
    } else {
        rows.push(plain(&("tensor.rank", "tensor.rank")));
    }
    rows.extend(renamed.iter().chain(BOTH).chain(&[("std.constant", "func.constant")]).map(plain));
    rows.extend(
        forms.iter().chain(BOTH_FORMS).map(|&(old, now, syntax)| Row { syntax: Some(syntax), ..plain(&(old, now)) }),
    );
    rows
}

/// The dialects of today's that the edition did not have.
pub fn later_dialects(edition: Edition) -> &'static [&'static str] {
    match edition {
        Edition::Fourteen => &["cf", "func", "index", "mpi", "std", "sycl", "ub"],
        Edition::Ten => &[
            "arith",
            "bufferization",
            "cf",
            "complex",
            "fir",
            "fircg",
            "func",
            "index",
            "linalg",
            "math",
            "memref",
            "mpi",
            "scf",
            "std",
            "sycl",
            "tensor",
            "ub",
        ],
    }
}
