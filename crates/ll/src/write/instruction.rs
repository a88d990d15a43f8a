use super::Writer;
use super::text::{Local, Word, address_space, comma, put, quoted};
use crate::{
    Access, Call, Function, InlineAsm, Instruction, Operation, Ordering, TailCall, Type, TypeKind, Value, ValueKind,
};

impl Operation {
    pub fn opcode(&self) -> &'static str {
        match self {
            Operation::Binary(op) => op.keyword(),
            Operation::Cast(op) => op.keyword(),
            Operation::Debug(record, _) => record.keyword(),
            Operation::FNeg => "fneg",
            Operation::ICmp(_) => "icmp",
            Operation::FCmp(_) => "fcmp",
            Operation::Select => "select",
            Operation::Freeze => "freeze",
            Operation::Phi => "phi",
            Operation::ExtractValue(_) => "extractvalue",
            Operation::InsertValue(_) => "insertvalue",
            Operation::ExtractElement => "extractelement",
            Operation::InsertElement => "insertelement",
            Operation::ShuffleVector => "shufflevector",
            Operation::Alloca { .. } => "alloca",
            Operation::GetElementPtr(_) => "getelementptr",
            Operation::Load(_) => "load",
            Operation::Store(_) => "store",
            Operation::AtomicRmw(..) => "atomicrmw",
            Operation::CmpXchg(..) => "cmpxchg",
            Operation::Fence(_) => "fence",
            Operation::VaArg => "va_arg",
            Operation::Call(_) => "call",
            Operation::Invoke(_) => "invoke",
            Operation::CallBr(..) => "callbr",
            Operation::Ret => "ret",
            Operation::Br => "br",
            Operation::Switch => "switch",
            Operation::IndirectBr => "indirectbr",
            Operation::Resume => "resume",
            Operation::Unreachable => "unreachable",
            Operation::LandingPad => "landingpad",
            Operation::CatchSwitch { .. } => "catchswitch",
            Operation::CatchPad => "catchpad",
            Operation::CleanupPad => "cleanuppad",
            Operation::CatchRet => "catchret",
            Operation::CleanupRet => "cleanupret",
        }
    }
}

impl<'a> Writer<'a, '_> {
    #[inline]
    fn current(&self) -> &'a Function {
        self.function.expect("values appear only in functions")
    }

    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) {
        match self.current().kind(value) {
            ValueKind::Local(None) => put!(self.out, Local(self.numbers[value.index()])),
            _ => self.any_value(value),
        }
    }

    #[inline(never)]
    fn any_value(&mut self, value: Value) {
        match self.current().kind(value) {
            ValueKind::Local(None) => put!(self.out, Local(self.numbers[value.index()])),
            ValueKind::Local(Some(name)) => put!(self.out, "%", Word(name)),
            ValueKind::Constant(constant) => self.constant(constant),
            ValueKind::Metadata(metadata) => self.metadata(metadata),
            ValueKind::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.words([
            Some("asm"),
            asm.side_effects.then_some("sideeffect"),
            asm.align_stack.then_some("alignstack"),
            asm.intel_dialect.then_some("inteldialect"),
            asm.unwinds.then_some("unwind"),
        ]);
        put!(self.out, quoted(&asm.text), ", ", quoted(&asm.constraints));
    }

    #[inline(never)]
    pub(super) fn typed_value(&mut self, value: Value) {
        put!(self.out, self.current().type_of(value), " ");
        self.value(value);
    }

    /// `opening`, unless there are no values, and then each with its type.
    #[inline(always)]
    fn typed_values(&mut self, opening: &str, values: &[Value]) {
        let [first, rest @ ..] = values else { return };
        put!(self.out, opening);
        self.typed_value(*first);
        for &value in rest {
            put!(self.out, ", ");
            self.typed_value(value);
        }
    }

    fn bracketed_values(&mut self, opening: &str, values: &[Value], closing: &str) {
        put!(self.out, opening);
        self.typed_values("", values);
        put!(self.out, closing);
    }

    /// Two values of one type, which is written once.
    fn pair(&mut self, values: &[Value]) {
        self.typed_values(" ", &values[..1]);
        put!(self.out, ", ");
        self.value(values[1]);
    }

    fn access(&mut self, access: &Access, on_failure: Option<Ordering>) {
        put!(self.out, access.scope.as_ref().map(|scope| (" syncscope(", quoted(scope), ")")));
        [access.ordering, on_failure]
            .into_iter()
            .flatten()
            .for_each(|ordering| put!(self.out, " ", ordering.keyword()));
        put!(self.out, access.log2_align.map(|log2| (", align ", 1u64 << log2)));
    }

    pub(super) fn instruction(&mut self, instruction: &'a Instruction) {
        put!(self.out, "  ", matches!(instruction.operation, Operation::Debug(..)).then_some("  "));
        if let Some(result) = instruction.result {
            self.value(result);
            put!(self.out, " = ");
        }
        match &instruction.operation {
            Operation::Call(call) => {
                put!(self.out, call.tail.map(|tail| (tail.keyword(), " ")), "call", instruction.flags)
            }
            operation @ (Operation::Load(access) | Operation::Store(access)) => {
                put!(self.out, operation.opcode(), access.ordering.map(|_| " atomic"), instruction.flags)
            }
            Operation::LandingPad => put!(self.out, "landingpad ", self.result_type(instruction), instruction.flags),
            operation => put!(self.out, operation.opcode(), instruction.flags),
        }
        self.operands(instruction);
        if !instruction.attachments.is_empty() {
            self.attachments(&instruction.attachments, ", ");
        }
        put!(self.out, "\n");
    }

    fn result_type(&self, instruction: &Instruction) -> Type {
        instruction.result.map_or_else(Type::void, |result| self.current().type_of(result))
    }

    /// What follows the opcode and the flags.
    fn operands(&mut self, instruction: &'a Instruction) {
        let (operands, result) = (&instruction.operands[..], self.result_type(instruction));
        match &instruction.operation {
            Operation::Binary(_) => self.pair(operands),
            Operation::ICmp(predicate) => {
                put!(self.out, " ", predicate.keyword());
                self.pair(operands);
            }
            Operation::FCmp(predicate) => {
                put!(self.out, " ", predicate.keyword());
                self.pair(operands);
            }
            Operation::Cast(_) => {
                self.typed_values(" ", operands);
                put!(self.out, " to ", result);
            }
            Operation::Phi => {
                put!(self.out, " ", result, " ");
                for (index, incoming) in operands.chunks(2).enumerate() {
                    put!(self.out, comma(index), "[ ");
                    self.value(incoming[0]);
                    put!(self.out, ", ");
                    self.value(incoming[1]);
                    put!(self.out, " ]");
                }
            }
            Operation::ExtractValue(position) | Operation::InsertValue(position) => {
                self.typed_values(" ", operands);
                position.iter().for_each(|index| put!(self.out, ", ", *index));
            }
            Operation::Alloca { element, align } => {
                put!(self.out, " ", *element);
                self.typed_values(", ", operands);
                put!(self.out, align.map(|align| (", align ", align)));
                if let TypeKind::Pointer(space @ 1..) = *result.kind() {
                    put!(self.out, ",", address_space(space));
                }
            }
            Operation::GetElementPtr(element) => {
                put!(self.out, " ", *element);
                self.typed_values(", ", operands);
            }
            Operation::Load(access) => {
                put!(self.out, " ", result);
                self.typed_values(", ", operands);
                self.access(access, None);
            }
            Operation::Store(access) | Operation::Fence(access) => {
                self.typed_values(" ", operands);
                self.access(access, None);
            }
            Operation::AtomicRmw(op, access) => {
                put!(self.out, " ", op.keyword());
                self.typed_values(" ", operands);
                self.access(access, None);
            }
            Operation::CmpXchg(access, on_failure) => {
                self.typed_values(" ", operands);
                self.access(access, Some(*on_failure));
            }
            Operation::VaArg => {
                self.typed_values(" ", operands);
                put!(self.out, ", ", result);
            }
            Operation::Call(call) => _ = self.call(call, operands, 0),
            Operation::Invoke(call) => {
                let blocks = self.call(call, operands, 2);
                self.typed_values("\n          to ", &blocks[..1]);
                self.typed_values(" unwind ", &blocks[1..]);
            }
            Operation::CallBr(call, indirect) => {
                let blocks = self.call(call, operands, 1 + *indirect as usize);
                self.typed_values("\n          to ", &blocks[..1]);
                self.bracketed_values(" [", &blocks[1..], "]");
            }
            Operation::Ret if operands.is_empty() => put!(self.out, " void"),
            Operation::Switch => {
                self.typed_values(" ", &operands[..2]);
                put!(self.out, " [");
                operands[2..].chunks(2).for_each(|case| self.typed_values("\n    ", case));
                put!(self.out, "\n  ]");
            }
            Operation::IndirectBr => {
                self.typed_values(" ", &operands[..1]);
                self.bracketed_values(", [", &operands[1..], "]");
            }
            Operation::LandingPad => {
                for &clause in operands {
                    let is_filter = matches!(self.current().type_of(clause).kind(), TypeKind::Array { .. });
                    self.typed_values(if is_filter { "\n          filter " } else { "\n          catch " }, &[clause]);
                }
            }
            Operation::CatchSwitch { unwinds_to_caller } => {
                let (handlers, unwind) = operands[1..].split_at(operands.len() - 1 - usize::from(!unwinds_to_caller));
                self.pad(" within ", operands[0]);
                self.bracketed_values(" [", handlers, "]");
                self.unwind(unwind);
            }
            Operation::CatchPad | Operation::CleanupPad => {
                self.pad(" within ", operands[0]);
                self.bracketed_values(" [", &operands[1..], "]");
            }
            Operation::CatchRet => {
                self.pad(" from ", operands[0]);
                self.typed_values(" to ", &operands[1..]);
            }
            Operation::CleanupRet => {
                self.pad(" from ", operands[0]);
                self.unwind(&operands[1..]);
            }
            Operation::Debug(_, items) => {
                put!(self.out, "(");
                self.metadata_list(items);
                put!(self.out, ")");
            }
            _ => self.typed_values(" ", operands),
        }
    }

    fn pad(&mut self, keyword: &str, pad: Value) {
        put!(self.out, keyword);
        self.value(pad);
    }

    fn unwind(&mut self, block: &[Value]) {
        put!(self.out, " unwind", block.is_empty().then_some(" to caller"));
        self.typed_values(" ", block);
    }

    /// Writes all but the last `blocks` operands, which it returns.
    fn call(&mut self, call: &'a Call, operands: &'a [Value], blocks: usize) -> &'a [Value] {
        let bundled: usize = call.bundles.iter().map(|bundle| bundle.1 as usize).sum();
        let (callee, attributes) = (operands[0], call.attributes.as_deref());
        let (arguments, mut rest) = operands[1..].split_at(operands.len() - 1 - bundled - blocks);
        self.convention(call.convention);
        self.attributes(attributes.map(|attributes| &attributes.result));
        if let TypeKind::Pointer(space) = *self.current().type_of(callee).kind() {
            self.code_address_space(space);
        }
        // The arguments imply the rest of the type, unless it is variadic.
        let shown =
            if let TypeKind::Function { result, variadic: false, .. } = *call.ty.kind() { result } else { call.ty };
        put!(self.out, " ", shown, " ");
        self.value(callee);
        put!(self.out, "(");
        for (index, &argument) in arguments.iter().enumerate() {
            put!(self.out, comma(index), self.current().type_of(argument));
            attributes.into_iter().for_each(|attributes| self.attributes(attributes.params.get(index)));
            put!(self.out, " ");
            self.value(argument);
        }
        let forwards = call.tail == Some(TailCall::MustTail)
            && matches!(self.current().ty.kind(), TypeKind::Function { variadic: true, .. });
        put!(self.out, forwards.then_some((comma(arguments.len()), "...")), ")");
        self.attribute_group(attributes.map_or(&[], |attributes| &attributes.function));
        for (index, (tag, count)) in call.bundles.iter().enumerate() {
            put!(self.out, if index == 0 { " [ " } else { ", " }, quoted(tag));
            self.bracketed_values("(", rest.split_off(..*count as usize).unwrap_or_default(), ")");
        }
        put!(self.out, (!call.bundles.is_empty()).then_some(" ]"));
        rest
    }
}
