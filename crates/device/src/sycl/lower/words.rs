//! Taking a value apart, into its members or into words of its bits, and putting it together again.

use terrace_dialects::llvm;
use terrace_ir::{Builder, Type, Value};
use terrace_lower::llvm::{Cx, resize};

/// Those of a vector, an array or a struct.
pub(crate) fn member_types(ty: Type) -> Option<Vec<Type>> {
    let vector = || ty.as_vector().map(|vector| vec![vector.element; vector.shape[0] as usize]);
    let array = || llvm::as_array(ty).map(|array| vec![array.element; array.len as usize]);
    vector().or_else(array).or_else(|| llvm::as_struct(ty).map(|found| found.fields.to_vec()))
}

fn member(cx: &mut Builder<'_>, whole: Value, index: i64) -> Value {
    if cx.ty(whole).as_vector().is_none() {
        return llvm::extractvalue(cx, whole, &[index]);
    }
    let position = llvm::int(cx, Type::I32, index);
    llvm::extractelement(cx, whole, position)
}

fn with_member(b: &mut Builder<'_>, whole: Value, index: i64, member: Value) -> Value {
    if b.ty(whole).as_vector().is_none() {
        return llvm::insertvalue(b, whole, member, &[index]);
    }
    let position = llvm::int(b, Type::I32, index);
    llvm::insertelement(b, whole, member, position)
}

/// A `ty` whose members `make` gives, from the index and the type of each.
fn assemble(cx: &mut Cx<'_>, ty: Type, mut make: impl FnMut(&mut Cx<'_>, i64, Type) -> Value) -> Value {
    let mut whole = llvm::mlir_poison(cx, ty);
    for (index, member_type) in (0..).zip(member_types(ty).unwrap_or_default()) {
        let member = make(cx, index, member_type);
        whole = with_member(cx, whole, index, member);
    }
    whole
}

pub(super) fn map_members(cx: &mut Cx<'_>, whole: Value, mut change: impl FnMut(&mut Cx<'_>, Value) -> Value) -> Value {
    let ty = cx.ty(whole);
    assemble(cx, ty, |cx, index, _| {
        let old = member(cx, whole, index);
        change(cx, old)
    })
}

/// The types of the scalars in a `ty`, in order.
pub(crate) fn leaf_types(ty: Type) -> Vec<Type> {
    member_types(ty).map_or(vec![ty], |members| members.into_iter().flat_map(leaf_types).collect())
}

/// The scalars in `whole`, in order.
pub(crate) fn leaves(b: &mut Builder<'_>, whole: Value) -> Vec<Value> {
    let Some(members) = member_types(b.ty(whole)) else { return vec![whole] };
    let mut found = Vec::new();
    for index in 0..members.len() as i64 {
        let part = member(b, whole, index);
        found.extend(leaves(b, part));
    }
    found
}

/// A `ty` made of the next of `leaves`.
pub(crate) fn from_leaves(b: &mut Builder<'_>, ty: Type, leaves: &mut dyn Iterator<Item = Value>) -> Value {
    let Some(members) = member_types(ty) else { return leaves.next().expect("there is a value for each scalar") };
    let mut whole = llvm::mlir_poison(b, ty);
    for (index, member_type) in (0..).zip(members) {
        let part = from_leaves(b, member_type, leaves);
        whole = with_member(b, whole, index, part);
    }
    whole
}

/// The width of a *piece*: a type that one cast turns into an integer.
fn piece_width(ty: Type) -> Option<u32> {
    let Some(vector) = ty.as_vector() else { return if llvm::is_pointer(ty) { Some(64) } else { ty.bit_width() } };
    let element = vector.element.bit_width().filter(|width| width % 8 == 0 && vector.shape[0] > 1)?;
    Some(element * vector.shape[0] as u32).filter(|width| [16, 32, 64].contains(width))
}

/// Applies `change` to the bits of a piece.
pub(super) fn as_bits(cx: &mut Cx<'_>, piece: Value, change: impl FnOnce(&mut Cx<'_>, Value) -> Value) -> Value {
    let (ty, bits) = (cx.ty(piece), to_bits(cx, piece));
    let changed = change(cx, bits);
    from_bits(cx, changed, ty)
}

pub(crate) fn to_bits(cx: &mut Builder<'_>, piece: Value) -> Value {
    let ty = cx.ty(piece);
    match piece_width(ty).filter(|_| !ty.is_int()) {
        None => piece,
        Some(_) if llvm::is_pointer(ty) => llvm::ptrtoint(cx, piece, Type::I64),
        Some(width) => llvm::bitcast(cx, piece, Type::int(width)),
    }
}

pub(crate) fn from_bits(cx: &mut Builder<'_>, bits: Value, ty: Type) -> Value {
    match ty.is_int() {
        true => bits,
        false if llvm::is_pointer(ty) => llvm::inttoptr(cx, bits, ty),
        false => llvm::bitcast(cx, bits, ty),
    }
}

/// Gives each piece in turn its offset among words, aligned as C would align it.
struct Cursor {
    word: u32,
    end: u32,
}

impl Cursor {
    fn place(&mut self, width: u32) -> u32 {
        let size = width.next_power_of_two().max(8);
        let offset = self.end.next_multiple_of(size.min(self.word));
        self.end = offset + size;
        offset
    }

    fn skip(&mut self, ty: Type) {
        match piece_width(ty) {
            Some(width) => _ = self.place(width),
            None => member_types(ty).into_iter().flatten().for_each(|member| self.skip(member)),
        }
    }

    fn pack(&mut self, cx: &mut Cx<'_>, value: Value, words: &mut Vec<Value>) {
        let ty = cx.ty(value);
        let Some(width) = piece_width(ty) else {
            for index in 0..member_types(ty).map_or(0, |members| members.len() as i64) {
                let member = member(cx, value, index);
                self.pack(cx, member, words);
            }
            return;
        };
        let (offset, bits) = (self.place(width), to_bits(cx, value));
        for start in (0..width).step_by(self.word as usize) {
            let part = shifted(cx, bits, start, false);
            let part = resize(cx, part, Type::int(self.word), false);
            let part = shifted(cx, part, offset % self.word, true);
            match words.get_mut(((offset + start) / self.word) as usize) {
                Some(word) => *word = llvm::or(cx, *word, part),
                None => words.push(part),
            }
        }
    }

    fn unpack(&mut self, cx: &mut Cx<'_>, ty: Type, words: &[Value]) -> Value {
        let Some(width) = piece_width(ty) else {
            return assemble(cx, ty, |cx, _, member| self.unpack(cx, member, words));
        };
        let (offset, mut bits) = (self.place(width), None);
        for start in (0..width).step_by(self.word as usize) {
            let part = shifted(cx, words[((offset + start) / self.word) as usize], offset % self.word, false);
            let part = resize(cx, part, Type::int(width), false);
            let part = shifted(cx, part, start, true);
            bits = Some(bits.map_or(part, |low| llvm::or(cx, low, part)));
        }
        from_bits(cx, bits.expect("a piece has bits"), ty)
    }
}

fn shifted(cx: &mut Cx<'_>, bits: Value, distance: u32, is_upward: bool) -> Value {
    if distance == 0 {
        return bits;
    }
    let ty = cx.ty(bits);
    let distance = llvm::int(cx, ty, distance.into());
    if is_upward { llvm::shl(cx, bits, distance) } else { llvm::lshr(cx, bits, distance) }
}

/// How many words of `word` bits hold a `ty`.
pub(super) fn count(ty: Type, word: u32) -> usize {
    let mut cursor = Cursor { word, end: 0 };
    cursor.skip(ty);
    cursor.end.div_ceil(word) as usize
}

/// Packs `value` into integers of `word` bits, applies `change` to each, and unpacks what that gives.
pub(super) fn map_words(
    cx: &mut Cx<'_>,
    value: Value,
    word: u32,
    mut change: impl FnMut(&mut Cx<'_>, Value) -> Value,
) -> Value {
    let (ty, mut words) = (cx.ty(value), Vec::new());
    Cursor { word, end: 0 }.pack(cx, value, &mut words);
    words.iter_mut().for_each(|word| *word = change(cx, *word));
    Cursor { word, end: 0 }.unpack(cx, ty, &words)
}
