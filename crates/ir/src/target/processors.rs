//! The x86-64 processors that LLVM knows, by the widest vectors that they compute on with fused products.

use super::Machine;

const SSE2: &str = "x86-64 x86-64-v2 nocona core2 penryn nehalem corei7 westmere sandybridge corei7-avx ivybridge \
    core-avx-i atom bonnell silvermont slm goldmont goldmont-plus tremont k8 k8-sse3 opteron opteron-sse3 athlon64 \
    athlon64-sse3 athlon-fx amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3";
const AVX2: &str = "x86-64-v3 haswell core-avx2 broadwell skylake alderlake raptorlake meteorlake arrowlake \
    arrowlake-s lunarlake pantherlake wildcatlake gracemont sierraforest grandridge clearwaterforest bdver4 znver1 \
    znver2 znver3";
const AVX512: &str = "x86-64-v4 skylake-avx512 skx cascadelake cooperlake cannonlake icelake-client icelake-server \
    tigerlake rocketlake sapphirerapids emeraldrapids graniterapids graniterapids-d diamondrapids novalake knl knm \
    znver4 znver5";

pub(super) fn x86_64() -> impl Iterator<Item = (&'static str, Machine)> {
    let kinds = [(SSE2, Machine::SSE2), (AVX2, Machine::AVX2), (AVX512, Machine::AVX512)];
    kinds.into_iter().flat_map(|(names, machine)| names.split(' ').map(move |name| (name, machine)))
}
