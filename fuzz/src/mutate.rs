//! Changing a text by whole tokens and lines, so that many mutants still parse and verify.

use std::sync::LazyLock;

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 -1 -2 7 8 63 64 65 255 65536 2147483647 2147483648 4294967295 4294967296 \
    4611686018427387904 9223372036854775807 -9223372036854775807 -9223372036854775808 18446744073709551615 ?";
const TYPES: &str = "i0 i1 i7 i8 i32 ui32 si8 i64 i65 i128 index f16 bf16 f32 f64 f80 f128 f8E5M2 none complex<f32> \
    vector<f32> vector<2x3xi1> vector<[4]xf32> tensor<*xf32> tensor<0xi8> memref<*xf32> memref<f32> !llvm.ptr";

static OP_NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    crate::context().dialects().iter().flat_map(|dialect| dialect.all_ops()).map(|kind| kind.name).collect()
});

/// Splits `text` into words, numbers and single bytes. A shape such as `4x8xf32` comes apart at each `x`.
fn tokens(mut text: &[u8]) -> Vec<&[u8]> {
    let is_inner = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let mut tokens: Vec<&[u8]> = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let follows_extent = tokens.last().is_some_and(|last| matches!(last[0], b'0'..=b'9' | b'?' | b']' | b'*'));
        let more = match first {
            b'x' if follows_extent => 0,
            b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            b'a'..=b'z' | b'A'..=b'Z' | b'%' | b'^' | b'@' | b'#' | b'!' => rest.iter().take_while(is_inner).count(),
            _ => 0,
        };
        tokens.push(&text[..=more]);
        text = &rest[more..];
    }
    tokens
}

fn one_of<'a>(choices: impl Iterator<Item = &'a [u8]>, rng: &mut Rng) -> Option<&'a [u8]> {
    rng.choice(choices.collect::<Vec<_>>())
}

/// A token that might stand where `old` does.
fn similar<'a>(old: &[u8], tokens: &[&'a [u8]], rng: &mut Rng) -> Option<&'a [u8]> {
    let words = |list: &'static str| list.split_whitespace().map(str::as_bytes);
    let ops = || OP_NAMES.iter().map(|name| name.as_bytes());
    let dialect = old.split_inclusive(|&byte| byte == b'.').next()?;
    if old[0].is_ascii_digit() || old == b"?" {
        one_of(words(NUMBERS), rng)
    } else if words(TYPES).any(|ty| ty == old) {
        one_of(words(TYPES), rng)
    } else if dialect != old && ops().any(|name| name == old) {
        one_of(ops().filter(|name| name.starts_with(dialect)), rng)
    } else {
        one_of(tokens.iter().copied().filter(|token| token[0] == old[0] && *token != old), rng)
    }
}

fn change_token(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut tokens = tokens(text);
    let is_telling = |&index: &usize| tokens[index].len() > 1 || matches!(tokens[index][0], b'0'..=b'9' | b'?');
    let index = rng.choice((0..tokens.len()).filter(is_telling).collect::<Vec<_>>())?;
    let old = tokens[index];
    let end = tokens.len().min(index + rng.usize(1..6));
    match rng.u8(..10) {
        0 => _ = tokens.drain(index..end),
        1 => _ = tokens.splice(index..index, tokens[index..end].to_vec()),
        2..5 => tokens[index] = similar(old, &tokens, rng)?,
        // A type or an extent must change everywhere at once for the text to stay valid.
        _ => {
            let new = similar(old, &tokens, rng)?;
            tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = new);
        }
    }
    Some(tokens.concat())
}

fn change_line(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let (first, second) = (rng.choice(0..lines.len())?, rng.choice(0..lines.len())?);
    match rng.u8(..3) {
        0 => _ = lines.remove(first),
        1 => lines.insert(first, lines[second]),
        _ => lines.swap(first, second),
    }
    Some(lines.concat())
}

/// A libFuzzer mutator. Of every 100 mutants, `bytewise` are left to libFuzzer's own.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, bytewise: u8) -> usize {
    let rng = &mut Rng::with_seed(seed.into());
    let mutant = match (rng.u8(..100) < bytewise, rng.u8(..6)) {
        (true, _) => None,
        (_, 0) => change_line(&data[..size], rng),
        _ => change_token(&data[..size], rng),
    };
    let Some(mutant) = mutant.filter(|mutant| mutant.len() <= max_size) else {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    };
    data[..mutant.len()].copy_from_slice(&mutant);
    mutant.len()
}
