//! A clause has the same fields on every op that takes it, so shared code finds them by name.

use terrace_ir::{Attr, Body, Field, Op, OpKind, Type, Value, Values};

/// The clauses whose variables are arguments of the op's region too, in the order of those arguments.
pub const ARGUMENT_CLAUSES: [(&str, &str); 9] = [
    ("has_device_addr", "has_device_addr_vars"),
    ("host_eval", "host_eval_vars"),
    ("in_reduction", "in_reduction_vars"),
    ("map_entries", "map_vars"),
    ("private", "private_vars"),
    ("reduction", "reduction_vars"),
    ("task_reduction", "task_reduction_vars"),
    ("use_device_addr", "use_device_addr_vars"),
    ("use_device_ptr", "use_device_ptr_vars"),
];

/// The operand or property `name` of such ops.
pub fn field(kind: OpKind, name: &str) -> Option<Field> {
    let operand = kind.operands.iter().position(|operand| operand.name == name);
    operand.map(|index| Field::Operand(index as u8)).or_else(|| kind.prop_named(name))
}

/// Empty if `op` has no such operand.
pub fn values<'a>(ir: &'a Body, op: Op, name: &str) -> &'a [Value] {
    field(ir.kind(op), name).map_or(&[], |field| ir.field_values(op, field))
}

pub fn prop(ir: &Body, op: Op, name: &str) -> Option<Attr> {
    ir.prop(op, ir.kind(op).prop_named(name)?)
}

/// The items of the array `name`, or none.
pub fn list(ir: &Body, op: Op, name: &str) -> &'static [Attr] {
    prop(ir, op, name).and_then(Attr::as_array).unwrap_or_default()
}

/// Whether variable number `index` of the reduction `clause` is reduced by reference.
pub fn is_by_reference(ir: &Body, op: Op, clause: &str, index: usize) -> bool {
    let flags = prop(ir, op, &format!("{clause}_byref")).and_then(|flags| flags.as_dense_array(Type::I1));
    flags.and_then(|flags| flags.get(index)).is_some_and(|&flag| flag != 0)
}

/// The arguments of the region of `op` that stand for the operands `name`.
pub fn arguments(ir: &Body, op: Op, name: &str) -> Values {
    let before = ARGUMENT_CLAUSES.iter().take_while(|clause| clause.1 != name);
    let start: usize = before.map(|clause| values(ir, op, clause.1).len()).sum();
    ir.entry_args(ir.regions(op)[0]).iter().skip(start).take(values(ir, op, name).len()).copied().collect()
}
