//! The parts of the model that export from MLIR does not reach.

use terrace_ll::*;

#[test]
fn named_values_and_exception_pads() {
    let ty = Type::new(TypeKind::Function { result: Type::void(), params: Vec::new(), variadic: false });
    let token = Type::new(TypeKind::Token);
    let mut function = Function::new(Symbol::new(Ident::Numbered(0)), ty);
    let address = Constant::new(Type::ptr(), ConstantKind::Symbol(Ident::Numbered(0)));
    let [entry, dispatch, handler] = ["entry", "1st try", "catch"]
        .map(|name| function.add_value(Type::label(), ValueKind::Local(Some(name.into()))));
    let [done, switch, pad] = [Type::label(), token, token].map(|ty| function.add_local(ty));
    let [callee, none] =
        [address.clone(), Constant::new(token, ConstantKind::Zero)].map(|value| function.add_constant(value));
    let instruction = |result, operation, operands: &[Value]| Instruction {
        result,
        operation,
        flags: Flags::NONE,
        operands: operands.into(),
        attachments: Box::default(),
    };
    let blocks = [
        (entry, vec![instruction(None, Operation::Invoke(Box::new(Call::new(ty))), &[callee, done, dispatch])]),
        (
            dispatch,
            vec![instruction(Some(switch), Operation::CatchSwitch { unwinds_to_caller: true }, &[none, handler])],
        ),
        (
            handler,
            vec![
                instruction(Some(pad), Operation::CatchPad, &[switch, callee]),
                instruction(None, Operation::CatchRet, &[pad, done]),
            ],
        ),
        (done, vec![instruction(None, Operation::Ret, &[])]),
    ];
    function.blocks = blocks.map(|(label, instructions)| Block { label, instructions }).into();
    function.personality = Some(address);

    let mut text = Vec::new();
    Module { functions: vec![function], ..Module::default() }.write(&mut text).unwrap();
    let expected = r#"
define void @0() personality ptr @0 {
entry:
  invoke void @0()
          to label %2 unwind label %"1st try"

"1st try":
  %0 = catchswitch within none [label %catch] unwind to caller

catch:
  %1 = catchpad within %0 [ptr @0]
  catchret from %1 to label %2

2:
  ret void
}
"#;
    assert_eq!(String::from_utf8(text).unwrap(), expected);
}
