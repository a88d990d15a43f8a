//! What to say about the spellings of releases 11 to 21, which no edition reads as a whole.

use terrace_ir::{Context, Diagnostic, Source};

/// Ops that changed their names: the last release with the old name, and what to write now.
const RENAMED: &[(&str, u32, &str)] = &[
    ("func", 14, "'func.func'"),
    ("br", 14, "'cf.br'"),
    ("cond_br", 14, "'cf.cond_br'"),
    ("assert", 14, "'cf.assert'"),
    ("select", 14, "'arith.select'"),
    ("splat", 14, "'vector.broadcast' or 'tensor.splat'"),
    ("constant", 13, "'arith.constant'"),
    ("addi", 13, "'arith.addi'"),
    ("subi", 13, "'arith.subi'"),
    ("muli", 13, "'arith.muli'"),
    ("addf", 13, "'arith.addf'"),
    ("subf", 13, "'arith.subf'"),
    ("mulf", 13, "'arith.mulf'"),
    ("divf", 13, "'arith.divf'"),
    ("cmpi", 13, "'arith.cmpi'"),
    ("cmpf", 13, "'arith.cmpf'"),
    ("index_cast", 13, "'arith.index_cast'"),
    ("alloc", 12, "'memref.alloc'"),
    ("alloca", 12, "'memref.alloca'"),
    ("dealloc", 12, "'memref.dealloc'"),
    ("load", 12, "'memref.load'"),
    ("store", 12, "'memref.store'"),
    ("dim", 12, "'memref.dim' or 'tensor.dim'"),
    ("subview", 12, "'memref.subview'"),
    ("memref_cast", 12, "'memref.cast'"),
    ("global_memref", 12, "'memref.global'"),
    ("get_global_memref", 12, "'memref.get_global'"),
    ("subtensor", 12, "'tensor.extract_slice'"),
    ("subtensor_insert", 12, "'tensor.insert_slice'"),
    ("arith.maxf", 17, "'arith.maximumf'"),
    ("arith.minf", 17, "'arith.minimumf'"),
    ("math.abs", 15, "'math.absf'"),
    ("memref.buffer_cast", 13, "'bufferization.to_buffer'"),
    ("memref.tensor_load", 13, "'bufferization.to_tensor'"),
    ("memref.tensor_store", 17, "'bufferization.materialize_in_destination'"),
    ("bufferization.to_memref", 20, "'bufferization.to_buffer'"),
    ("linalg.init_tensor", 15, "'tensor.empty'"),
    ("linalg.pad_tensor", 13, "'tensor.pad'"),
    ("linalg.tensor_expand_shape", 13, "'tensor.expand_shape'"),
    ("linalg.tensor_collapse_shape", 13, "'tensor.collapse_shape'"),
    ("linalg.elemwise_unary", 20, "'linalg.elementwise'"),
    ("linalg.elemwise_binary", 20, "'linalg.elementwise'"),
    ("linalg.matmul_transpose_a", 21, "'linalg.matmul' with 'indexing_maps'"),
    ("linalg.matmul_transpose_b", 21, "'linalg.matmul' with 'indexing_maps'"),
    ("tensor.pack", 20, "'linalg.pack'"),
    ("tensor.unpack", 20, "'linalg.unpack'"),
    ("scf.foreach_thread", 16, "'scf.forall'"),
    ("vector.splat", 21, "'vector.broadcast'"),
    ("vector.extractelement", 21, "'vector.extract'"),
    ("vector.insertelement", 21, "'vector.insert'"),
    ("llvm.mlir.null", 17, "'llvm.mlir.zero'"),
];

/// Syntax that changed: a line is old if it has the first text and lacks the second.
const RESPELT: &[(&str, Option<&str>, u32, &str)] = &[
    ("!llvm.ptr<", None, 17, "'!llvm.ptr', and give the pointee to the op that needs it"),
    ("!llvm.i", None, 11, "the builtin type, such as 'i64'"),
    ("!llvm.float", None, 11, "'f32'"),
    ("!llvm.double", None, 11, "'f64'"),
    ("!llvm.vec<", None, 20, "'vector<...>'"),
    ("!fir.complex<", None, 19, "'complex<f32>' and the like"),
    ("!fir.real<", None, 19, "'f32' and the like"),
    (" = type ", None, 14, "the alias without 'type'"),
    (", offset:", Some("strided<"), 15, "the layout as 'strided<[...], offset: ...>'"),
    ("vector.extract ", Some(" from "), 17, "its types as 'f32 from vector<4xf32>'"),
    ("expand_shape ", Some("output_shape"), 18, "'output_shape [...]' after the groups"),
    ("linalg.fill(", None, 14, "'linalg.fill ins(...) outs(...)'"),
    ("linalg.copy(", None, 14, "'linalg.copy ins(...) outs(...)'"),
    ("bufferization.to_tensor ", Some(" to "), 19, "both types, as 'memref<...> to tensor<...>'"),
];

/// Adds to an error of the parser what to write instead, if its line of `source` has a known old spelling.
pub fn add_hint(context: &Context, source: &Source, error: &mut Diagnostic) {
    let Some(at) = error.loc.and_then(|loc| context.file_position(loc)) else { return };
    let line = source.text().split(|&byte| byte == b'\n').nth((at.start.0 as usize).saturating_sub(1));
    let line = String::from_utf8_lossy(line.unwrap_or_default());
    let line = line.split("//").next().unwrap_or_default();
    let word = line.get((at.start.1 as usize).saturating_sub(1)..).unwrap_or_default().trim_start_matches('"');
    let word = word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.').next();
    let renamed = RENAMED.iter().find(|row| Some(row.0) == word && error.message.contains(&format!("'{}'", row.0)));
    let respelt = || RESPELT.iter().find(|row| line.contains(row.0) && row.1.is_none_or(|new| !line.contains(new)));
    if let Some((release, now)) = renamed.map(|row| (row.1, row.2)).or_else(|| respelt().map(|row| (row.2, row.3))) {
        error.message += &format!("; this spelling is from release {release} or before: write {now}");
    }
}
