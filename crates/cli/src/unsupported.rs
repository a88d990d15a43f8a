//! The passes and flags of LLVM 22's tools that Terrace lacks, so that they are not taken for misspellings.

const PASSES: &str = "\
    acc-if-clause-lowering acc-implicit-data acc-implicit-declare acc-implicit-routine acc-initialize-fir-analyses \
    acc-legalize-serial acc-loop-tiling acc-specialize-for-device acc-specialize-for-host add-debug-info \
    affine-data-copy-generate affine-expand-index-ops affine-expand-index-ops-as-affine affine-fold-memref-alias-ops \
    affine-loop-coalescing affine-loop-invariant-code-motion affine-loop-normalize \
    affine-loop-unroll affine-loop-unroll-jam affine-pipeline-data-transfer \
    affine-raise-from-memref affine-scalrep affine-simplify-min-max affine-simplify-structures \
    affine-super-vectorize affine-super-vectorizer-test amdgpu-emulate-atomics amdgpu-fold-memrefs-ops \
    amdgpu-maskedload-to-load amdgpu-resolve-strided-metadata annotate-constant arith-emulate-unsupported-floats \
    arith-emulate-wide-int arith-int-range-narrowing arith-unsigned-when-equivalent arm-neon-2d-to-intr \
    arm-sme-outer-product-fusion arm-sme-vector-legalization arm-sve-legalize-vector-storage array-value-copy \
    async-func-to-async-runtime async-parallel-for async-runtime-policy-based-ref-counting \
    async-runtime-ref-counting async-runtime-ref-counting-opt async-to-async-runtime boxed-procedure \
    bubble-down-memory-space-casts \
    bufferize-hlfir \
    character-conversion compiler-generated-names composite-fixed-point-pass constant-argument-globalisation-opt \
    control-flow-sink convert-affine-for-to-gpu convert-amdgpu-to-rocdl convert-arith-to-amdgpu \
    convert-arith-to-apfloat convert-arith-to-arm-sme convert-arith-to-emitc convert-arith-to-spirv \
    convert-arm-sme-to-llvm convert-arm-sme-to-scf convert-async-to-llvm \
    convert-cf-to-spirv convert-complex-pow convert-complex-to-libm convert-complex-to-rocdl-library-calls \
    convert-complex-to-spirv convert-func-to-emitc convert-func-to-spirv convert-gpu-to-llvm-spv convert-gpu-to-nvvm \
    convert-gpu-to-rocdl convert-gpu-to-spirv convert-hlfir-to-fir convert-index-to-spirv convert-math-to-apfloat \
    convert-math-to-emitc convert-math-to-funcs convert-math-to-rocdl convert-math-to-spirv convert-math-to-xevm \
    convert-memref-to-emitc convert-memref-to-spirv convert-nvgpu-to-nvvm convert-nvvm-to-llvm \
    convert-openacc-to-scf convert-parallel-loops-to-gpu convert-pdl-to-pdl-interp \
    convert-scf-to-emitc convert-scf-to-spirv convert-shape-constraints convert-shape-to-std \
    convert-shard-to-mpi convert-spirv-to-llvm convert-tensor-to-spirv convert-to-emitc \
    convert-ub-to-spirv convert-vector-to-amx convert-vector-to-arm-sme convert-vector-to-gpu \
    convert-vector-to-spirv convert-vector-to-xegpu convert-xegpu-to-xevm convert-xevm-to-llvm cuf-add-constructor \
    cuf-allocation-convert cuf-compute-shared-memory cuf-convert cuf-device-global cuf-function-rewrite \
    cuf-gpu-convert-to-llvm cuf-launch-attach-attr cuf-predefined-var-to-gpu cuf-transform-device-func \
    decorate-spirv-composite-type-layout demote-affine duplicate-function-elimination \
    enable-arm-streaming ensure-debug-info-scope-on-llvm-func \
    fir-acc-recipe-bufferization fir-add-alias-tags fir-assumed-rank-op fir-memref-dataflow-opt \
    fir-polymorphic-op fir-to-scf flang-algebraic-simplification flang-licm flatten-memref \
    fold-tensor-subset-ops form-expressions function-attr gen-runtime-calls-for-test generate-runtime-verification \
    gpu-async-region gpu-decompose-memrefs gpu-eliminate-barriers \
    gpu-lower-to-nvvm-pipeline gpu-lower-to-xevm-pipeline gpu-map-parallel-loops \
    gpu-module-to-binary gpu-to-llvm hlfir-expression-simplification inline-elementals inline-hlfir-assign \
    inline-hlfir-copy-in int-range-optimizations lift-cf-to-scf linalg-block-pack-matmul linalg-detensorize \
    linalg-fold-into-elementwise linalg-fold-unit-extent-dims \
    linalg-inline-scalar-operands linalg-morph-ops linalg-specialize-generic-ops llvm-add-comdats \
    llvm-legalize-for-export llvm-optimize-for-nvvm-target llvm-target-to-data-layout \
    llvm-target-to-target-features llvm-use-default-visibility loop-invariant-subset-hoisting loop-versioning \
    lower-hlfir-intrinsics lower-hlfir-ordered-assignments lower-host-to-llvm lower-nontemporal lower-quant-ops \
    lower-repack-arrays lower-sparse-foreach-to-scf lower-sparse-iteration-to-scf lower-sparse-ops-to-foreach \
    lower-vector-to-from-elements-to-shuffle-tree lower-workdistribute lower-workshare \
    map-memref-spirv-storage-class math-expand-ops math-extend-to-supported-types math-sincos-fusion \
    math-uplift-to-fma memory-allocation-opt memref-emulate-wide-int mif-convert mlprogram-pipeline-globals \
    normalize-memrefs normalize-quant-types nvgpu-optimize-shared-memory nvvm-attach-target \
    offload-livein-value-canonicalization omp-automap-to-target-data omp-do-concurrent-conversion \
    omp-function-filtering omp-generic-loop-conversion omp-map-info-finalization omp-maps-for-privatized-symbols \
    omp-mark-declare-target omp-offload-privatization-prepare omp-simd-only openacc-legalize-data-values \
    opt-bufferization optimize-array-repacking outline-shape-computation \
    pre-sparsification-rewrite print-ir print-op-stats promote-buffers-to-stack \
    promote-to-affine propagate-fortran-attrs reify-result-shapes remove-dead-values remove-shape-constraints \
    resolve-ranked-shaped-type-result-dims resolve-shaped-type-result-dims rocdl-attach-target \
    scf-for-loop-canonicalization scf-for-loop-peeling scf-for-loop-range-folding scf-for-loop-specialization \
    scf-for-to-while scf-forall-to-for scf-parallel-for-to-nested-fors scf-parallel-loop-fusion \
    scf-parallel-loop-specialization scf-parallel-loop-tiling set-llvm-module-datalayout set-runtime-call-attrs \
    shape-to-shape-lowering shard-partition sharding-propagation simplify-depthwise-conv simplify-fir-operations \
    simplify-hlfir-intrinsics simplify-intrinsics simplify-region-lite slice-analysis-test snapshot-op-locations \
    sparse-assembler sparse-buffer-rewrite sparse-gpu-codegen sparse-reinterpret-map sparse-space-collapse \
    sparse-storage-specifier-to-llvm sparse-tensor-codegen sparse-tensor-conversion sparse-vectorization \
    sparsification sparsification-and-bufferization sparsifier spirv-attach-target spirv-canonicalize-gl \
    spirv-lower-abi-attrs spirv-promote-to-replicated-constants spirv-rewrite-inserts spirv-unify-aliased-resource \
    spirv-update-vce spirv-webgpu-prepare sroa stack-arrays stack-reclaim stage-sparse-ops \
    strip-func-quant-types symbol-privatize topological-sort tosa-arith-const-to-tosa-const tosa-attach-target \
    tosa-convert-integer-type-to-signless tosa-infer-shapes tosa-layerwise-constant-fold tosa-make-broadcastable \
    tosa-narrow-f64-to-f32 tosa-narrow-i64-to-i32 tosa-optional-decompositions tosa-reduce-transposes \
    tosa-test-quant-utils tosa-to-arith tosa-to-linalg tosa-to-linalg-named tosa-to-linalg-pipeline \
    tosa-to-mlprogram tosa-to-scf tosa-to-tensor tosa-validate transform-dialect-check-uses transform-infer-effects \
    transform-interpreter transform-preload-library view-op-graph vscale-attr wrap-emitc-func-in-class \
    xegpu-blocking xegpu-fold-alias-ops xegpu-optimize-block-loads xegpu-propagate-layout xegpu-subgroup-distribute \
    xegpu-vector-linearize xegpu-wg-to-sg-distribute xevm-attach-target";

const FLAGS: &str = "\
    dump-pass-pipeline elide-resource-data-from-bytecode emit-bytecode-version irdl-file list-passes \
    load-dialect-plugin load-pass-plugin log-actions-to log-mlir-actions-filter mlir-debug-counter \
    mlir-diagnostic-verbosity-level mlir-disable-diagnostic-notes mlir-elide-elementsattrs-if-larger \
    mlir-elide-resource-strings-if-larger mlir-enable-debugger-hook mlir-generate-reproducer mlir-output-format \
    mlir-pass-pipeline-crash-reproducer mlir-pass-pipeline-local-reproducer mlir-pass-statistics \
    mlir-pass-statistics-display mlir-pretty-debuginfo mlir-print-debug-counter \
    mlir-print-elementsattrs-with-hex-if-larger mlir-print-ir-after mlir-print-ir-after-change \
    mlir-print-ir-after-failure mlir-print-ir-before mlir-print-ir-before-all mlir-print-ir-module-scope \
    mlir-print-ir-tree-dir mlir-print-skip-regions mlir-print-unique-ssa-ids mlir-print-value-users \
    mlir-timing-display mlir-use-nameloc-as-prefix mlir-very-unsafe-disable-verifier-on-parsing no-implicit-module \
    profile-actions-to remark-format remark-policy remarks-filter remarks-filter-analyse remarks-filter-failed \
    remarks-filter-missed remarks-filter-passed remarks-output-file run-reproducer verify-roundtrip";

const TRANSLATIONS: &str =
    "deserialize-spirv export-smtlib import-llvm import-wasm irdl-to-cpp mlir-to-cpp serialize-spirv";

/// What to say of `name`, if it is one of them.
pub fn message(name: &str) -> Option<String> {
    let lists = [("pass", PASSES), ("flag", FLAGS), ("translation", TRANSLATIONS)];
    let listed = lists.into_iter().find(|(_, list)| list.split(' ').any(|known| known == name));
    let what = listed.map(|(what, _)| what).or(name.starts_with("test-").then_some("test pass"))?;
    Some(format!("upstream's {what} '{name}' is not supported"))
}
