//! Values with parts, and constants of FIR's types.

use terrace_ir::class::{AnyType, ArrayAttr};
use terrace_ir::{Attr, Builder, DYNAMIC, Directive, Draft, Int, Parser, Printer, Result, Type, Value, Verifier};
use terrace_ir::{Read, bail, emit, ensure, ops};

use super::DIALECT;
use crate::attrs::IndexElements;
use crate::types::{self, Array, Character, Composite};

ops! {
    /// A value of which nothing is known.
    ///
    ///     %r = fir.undefined !fir.array<4xi32>
    #[op("fir.undefined", traits(NoEffect))]
    #[format("type($result) attr-dict")]
    struct Undefined {
        result: Def<AnyType>,
    }

    /// The value whose bits are all zero.
    ///
    ///     %r = fir.zero_bits !fir.ptr<f32>
    #[op("fir.zero_bits", traits(NoEffect))]
    #[format("type($result) attr-dict")]
    struct ZeroBits {
        result: Def<AnyType>,
    }

    /// A constant string. One of a wide kind is a list of numbers.
    ///
    ///     %r = fir.string_lit "Hello"(5) : !fir.char<1,5>
    #[op("fir.string_lit", traits(NoEffect), parse = parse_string, print = print_string, verify = verify_string)]
    struct StringLit {
        result: Def<Character>,
    }

    /// A part of a value. A field is a number, or a name followed by its derived type.
    ///
    ///     %r = fir.extract_value %z, [1 : index] : (complex<f32>) -> f32
    #[op("fir.extract_value", traits(NoEffect))]
    #[format("$aggregate `,` $path attr-dict `:` functional-type(operands, results)")]
    struct ExtractValue {
        aggregate: Operand<Composite>,
        #[name("coor")]
        path: Prop<ArrayAttr>,
        result: Def<AnyType>,
    }

    /// `aggregate` with one part replaced.
    ///
    ///     %r = fir.insert_value %z, %x, [0 : index] : (complex<f32>, f32) -> complex<f32>
    #[op("fir.insert_value", traits(NoEffect))]
    #[format("$aggregate `,` $value `,` $path attr-dict `:` functional-type(operands, results)")]
    struct InsertValue {
        aggregate: Operand<Composite>,
        value: Operand<AnyType>,
        #[name("coor")]
        path: Prop<ArrayAttr>,
        result: Def<Composite>,
    }

    /// `array` with `value` in every element from one to another, in the order in which they are stored.
    ///
    ///     %r = fir.insert_on_range %a, %x from (1, 0) to (2, 3) : (!fir.array<4x4xi32>, i32) -> !fir.array<4x4xi32>
    #[op("fir.insert_on_range", traits(NoEffect), verify = verify_insert_on_range)]
    #[format("$array `,` $value custom<Range>($range) attr-dict `:` functional-type(operands, results)")]
    struct InsertOnRange {
        array: Operand<Array>,
        value: Operand<AnyType>,
        /// The first and the last index of each dimension in turn.
        #[name("coor")]
        range: Prop<IndexElements>,
        result: Def<Array>,
    }
}

/// Member `index` of a tuple, a derived type or a complex number. Its position is written as a `numbering`.
pub fn extract_member(b: &mut Builder<'_>, aggregate: Value, index: usize, numbering: Type) -> Value {
    let ty = b.ty(aggregate);
    let member = ty.as_complex().or_else(|| Some(types::members(ty)?[index])).expect("the type has members");
    extract_value(b, aggregate, &[Attr::int(numbering, index as i64)], member)
}

/// The `ty` that has these members.
pub fn from_members(b: &mut Builder<'_>, ty: Type, members: &[Value], numbering: Type) -> Value {
    let empty = undefined(b, ty);
    (0..)
        .zip(members)
        .fold(empty, |whole, (index, &member)| insert_value(b, whole, member, &[Attr::int(numbering, index)], ty))
}

impl StringLit {
    /// A string, an array of integers or dense elements.
    pub fn contents(self, ir: &terrace_ir::Body) -> Option<Attr> {
        ir.attr(self.id, "value").or_else(|| ir.attr(self.id, "xlist"))
    }
}

fn parse_string(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let contents = p.attr()?;
    draft.set_attr(if contents.as_string().is_some() { "value" } else { "xlist" }, contents);
    draft.set_attr("size", p.between("(", ")", Parser::attr)?);
    let ty = p.colon_type()?;
    let Some(char) = types::as_char(ty) else { bail!("must give a string, not '{ty}'") };
    let size = draft.take_attr("size").filter(|size| size.as_i64().is_some());
    let Some(size) = size else { bail!("needs an integer for its size") };
    draft.set_attr("size", size);
    draft.add_type(StringLit::RESULT, types::character(types::CharType { len: size.as_i64(), ..char }));
    Ok(())
}

fn print_string(op: StringLit, p: &mut Printer<'_>) {
    let size = p.ir.attr(op.id, "size").and_then(Attr::as_i64);
    emit!(p, " ", op.contents(p.ir).as_slice(), "(", size.as_slice(), ") : ", p.ir.ty(op.result));
}

fn verify_string(op: StringLit, v: &Verifier<'_>) -> Result {
    ensure!(
        v.attr(op.id, "size").and_then(Attr::as_i64).is_some_and(|size| size >= 0),
        "needs a 'size' of zero or more"
    );
    let is_text = |contents: Attr| match (contents.as_array(), contents.as_dense()) {
        (Some(items), _) => items.iter().all(|item| item.as_int().is_some()),
        (_, Some(dense)) => dense.ty().element_or_self().is_int(),
        _ => contents.as_string().is_some(),
    };
    ensure!(op.contents(v).is_some_and(is_text), "must hold a string or a list of integers");
    Ok(())
}

impl InsertOnRange {
    /// The indices of the first element and of the last.
    pub fn ends(&self) -> [Vec<i64>; 2] {
        let all: Vec<_> =
            self.range.as_dense().iter().flat_map(|dense| dense.iter()).filter_map(Attr::as_i64).collect();
        [0, 1].map(|end| all.iter().copied().skip(end).step_by(2).collect())
    }
}

const RANGE: Directive = Directive {
    parse: |p, draft, _| {
        let mut end = |word| p.expect(word).and_then(|()| p.list("(", ")", Parser::integer::<i64>));
        let (first, last) = (end("from")?, end("to")?);
        ensure!(first.len() == last.len(), "has {} indices after 'from', but {} after 'to'", first.len(), last.len());
        let ty = Type::tensor(&[2 * first.len() as i64], Type::INDEX);
        let indices = first.into_iter().zip(last).flat_map(<[i64; 2]>::from).map(|index| Int::new(64, index));
        draft.set(InsertOnRange::RANGE, Attr::dense_from_bit_patterns(ty, indices));
        Ok(())
    },
    print: |op, p, _| {
        let [first, last] = InsertOnRange::read(p.ir, op).ends();
        emit!(p, "from (", first, ") to (", last, ")");
    },
};

fn verify_insert_on_range(op: InsertOnRange, v: &Verifier<'_>) -> Result {
    let shape = types::as_array(v.ty(op.array)).map_or(&[][..], |array| array.shape);
    ensure!(!shape.is_empty() && !shape.contains(&DYNAMIC), "takes an array of constant shape");
    let count = op.range.as_dense().map_or(0, |dense| dense.len());
    ensure!(
        (2..=2 * shape.len()).contains(&count) && count.is_multiple_of(2),
        "needs a first and a last index for each dimension"
    );
    let [first, last] = op.ends();
    ensure!(first.iter().chain(&last).all(|&index| index >= 0), "has a negative index");
    ensure!(first.iter().rev().le(last.iter().rev()), "has a range that ends before it starts");
    Ok(())
}
