//! Dialects outside the tree, with what the example dialect does not show.

use terrace::{Compiler, ErrorKind, LowerOptions, Module};

/// A type that memrefs may hold, a constant, an enumeration, and an op with a region and syntax of its own.
mod tally {
    use terrace::declare::class::I64Attr;
    use terrace::declare::{Dialect, Folded, Folder, Params, TypeDef, enums, ops};
    use terrace::dialects::{arith, scf};
    use terrace::ir::{Attr, Op, Point, Result, Type, Values, View, ensure};
    use terrace::rewrite::{Lowering, Rewritten, ToStandard, conversions};
    use terrace::syntax::{Argument, Draft, Parser, Printer, RegionStyle, emit};

    pub static DIALECT: Dialect = Dialect {
        ops: &[OPS],
        types: &[&COUNT],
        attrs: &[Direction::DEF],
        materialize: |b, attr, _| Some(constant(b, attr.as_i64()?)),
        interfaces: &[&ToStandard::new(
            |ty| ty.is(&COUNT).then_some(Type::I64),
            conversions![lower_constant, lower_step, lower_read, lower_repeat, lower_end => [End]],
        )],
        ..Dialect::named("tally")
    };

    static COUNT: TypeDef = TypeDef { is_element: true, ..TypeDef::new("tally", "count", |_| Ok(count())) };

    pub fn count() -> Type {
        Type::dialect(&COUNT, Params::NONE)
    }

    enums! {
        pub enum Direction: keyword_attr("tally", "direction") { Up = (1, "up"), Down = (2, "down") }
    }

    ops! {
        #[op("tally.constant", traits(Pure), constant = |op, _| Attr::int(Type::I64, op.value))]
        #[format("$value attr-dict")]
        struct Constant {
            value: Prop<I64Attr>,
            result: Def<{ count() }>,
        }

        #[op("tally.step", traits(Pure), fold = fold_step)]
        #[format("$direction $from attr-dict")]
        struct Step {
            direction: Prop<Direction>,
            from: Operand<{ count() }>,
            result: Def<{ count() }>,
        }

        #[op("tally.read", traits(Pure))]
        #[format("$source attr-dict")]
        struct ReadOp {
            source: Operand<{ count() }>,
            result: Def<{ Type::I64 }>,
        }

        #[op("tally.repeat", traits(RecursiveEffects), terminator = End, parse = parse_repeat, print = print_repeat)]
        struct Repeat {
            times: Operand<{ Type::INDEX }>,
            #[blocks(1)]
            body: Region,
        }

        #[op("tally.end", traits(Pure, Terminator), parent(Repeat))]
        struct End {}

        /// It has no conversion.
        #[op("tally.forgotten")]
        #[format("attr-dict")]
        struct Forgotten {}
    }

    fn distance(direction: Direction) -> i64 {
        if direction == Direction::Up { 1 } else { -1 }
    }

    fn fold_step(op: Step, f: &mut Folder<'_>) -> Option<Folded> {
        Some(Attr::int(Type::I64, f.constant_i64(op.from)?.checked_add(distance(op.direction))?).into())
    }

    fn parse_repeat(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
        let counter = Argument::new(p.argument_name()?, Type::INDEX);
        p.expect("below")?;
        draft.add_operand(Repeat::TIMES, p.operand()?);
        let body = p.region(&[counter])?;
        p.complete_region(body, Repeat::KIND, draft.loc);
        draft.add_region(Repeat::BODY, body);
        p.attr_dict(draft)
    }

    fn print_repeat(op: Repeat, p: &mut Printer<'_>) {
        emit!(p, " ", p.ir.entry_args(op.body), " below ", op.times, " ");
        p.region(op.body, RegionStyle::NO_ARGUMENTS.with_terminator(false));
        p.attr_dict(op.id, &[]);
    }

    type Cx<'a> = Lowering<'a, ToStandard>;

    fn lower_constant(op: Constant, _: Constant, cx: &mut Cx<'_>) -> Result<Rewritten> {
        ensure!(op.value < 1000, "it is too large");
        let number = arith::number(cx, Type::I64, op.value);
        Ok(cx.replace(op, number))
    }

    fn lower_step(op: Step, new: Step, cx: &mut Cx<'_>) -> Result<Rewritten> {
        let distance = arith::number(cx, Type::I64, distance(op.direction));
        let next = arith::addi(cx, new.from, distance);
        Ok(cx.replace(op, next))
    }

    fn lower_read(op: ReadOp, new: ReadOp, cx: &mut Cx<'_>) -> Result<Rewritten> {
        Ok(cx.replace(op, new.source))
    }

    fn lower_repeat(op: Repeat, new: Repeat, cx: &mut Cx<'_>) -> Result<Rewritten> {
        let [zero, one] = [0, 1].map(|number| arith::number(cx, Type::INDEX, number));
        let repeat = scf::for_(cx, zero, new.times, one, &[], &[]);
        cx.move_blocks(op.body, repeat.body, None);
        Ok(cx.erase(op))
    }

    fn lower_end(op: Op, _: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
        cx.at(Point::Before(op), |cx| scf::yield_(cx, &[]));
        Ok(cx.erase(op))
    }
}

/// It lowers to `tally`.
mod fresh {
    use terrace::declare::{Dialect, ops};
    use terrace::ir::Result;
    use terrace::rewrite::{Lowering, Rewritten, ToStandard, conversions};

    use crate::tally;

    pub static DIALECT: Dialect = Dialect {
        ops: &[OPS],
        interfaces: &[&ToStandard::new(|_| None, conversions![lower_zero])],
        ..Dialect::named("fresh")
    };

    ops! {
        #[op("fresh.zero", traits(Pure))]
        #[format("attr-dict")]
        struct Zero {
            result: Def<{ tally::count() }>,
        }
    }

    fn lower_zero(op: Zero, _: Zero, cx: &mut Lowering<'_, ToStandard>) -> Result<Rewritten> {
        let zero = tally::constant(cx, 0);
        Ok(cx.replace(op, zero))
    }
}

fn parse(text: &str) -> Module {
    Compiler::new().with_dialect(&tally::DIALECT).with_dialect(&fresh::DIALECT).parse("input.mlir", text).unwrap()
}

const COUNT_TO: &str = "func.func @count_to(%n: index) -> i64 {
  %cell = memref.alloca() : memref<!tally.count>
  %zero = fresh.zero
  memref.store %zero, %cell[] : memref<!tally.count>
  tally.repeat %i below %n {
    %before = memref.load %cell[] : memref<!tally.count>
    %after = tally.step up %before
    memref.store %after, %cell[] : memref<!tally.count>
  }
  %last = memref.load %cell[] : memref<!tally.count>
  cf.br ^done(%last : !tally.count)
^done(%total: !tally.count):
  %number = tally.read %total
  return %number : i64
}";

#[test]
fn hand_written_syntax_round_trips() {
    let text = parse(COUNT_TO).to_string();
    assert!(text.contains("tally.repeat %arg1 below %arg0 {"), "{text}");
    assert_eq!(parse(&text).to_string(), text);
}

#[test]
fn a_fold_makes_the_dialect_s_own_constant() {
    let mut module = parse(
        "func.func @f() -> !tally.count { %a = tally.constant 5  %b = tally.step down %a  return %b : !tally.count }",
    );
    module.run_passes("canonicalize").unwrap();
    assert!(module.to_string().contains("%0 = tally.constant 4\n    return %0"), "{module}");
}

#[test]
#[cfg(feature = "jit")]
fn one_dialect_lowers_through_another_and_runs() {
    for level in [0, 3] {
        let compiled = parse(COUNT_TO).compile(&LowerOptions::new().level(level).checks(true)).unwrap();
        // SAFETY: the function touches only its own stack.
        #[expect(unsafe_code)]
        let results = unsafe { compiled.call("count_to", &[7usize.into()]) };
        assert_eq!(results.unwrap(), [terrace::jit::Number::Int(7)]);
    }
}

#[test]
fn optimising_folds_a_dialect_before_it_is_lowered() {
    // Only the folded constant is small enough to be lowered.
    let text = "func.func @f() -> i64 { %a = tally.constant 1000  %b = tally.step down %a  %c = tally.read %b  return %c : i64 }";
    assert!(parse(text).lower(&LowerOptions::new()).is_err());
    assert!(parse(text).lower(&LowerOptions::new().level(1)).unwrap().to_string().contains("999"));
}

#[test]
fn an_op_that_is_not_converted_is_named() {
    for (op, message) in [
        ("tally.forgotten", "failed to legalize operation 'tally.forgotten'"),
        ("%a = tally.constant 1000", "failed to legalize operation 'tally.constant': it is too large"),
    ] {
        let error = parse(&format!("func.func @f() {{\n{op}\nreturn }}")).lower(&LowerOptions::new()).unwrap_err();
        assert_eq!((error.kind(), error.message(), error.position().unwrap().line), (ErrorKind::Lower, message, 2));
    }
}
