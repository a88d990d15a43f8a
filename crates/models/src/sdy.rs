//! Shardy's notes on how arrays are spread over devices. They mean nothing on one CPU, but JAX still writes them.

use terrace_ir::class::{AnyAttr, AnyType, SymbolName};
use terrace_ir::{AttrDef, Dialect, Draft, Field, Parser, Printer, Result, ops};

use crate::stablehlo::attrs::verbatim;

pub static DIALECT: Dialect =
    Dialect { ops: &[OPS], attrs: &[&MESH, &SHARDING, &PER_VALUE, &RULE], ..Dialect::named("sdy") };

verbatim!("sdy": MESH "mesh", SHARDING "sharding", PER_VALUE "sharding_per_value", RULE "op_sharding_rule");

ops! {
    /// Names a grid of devices.
    ///
    ///     sdy.mesh @mesh = <["x"=1]>
    #[op("sdy.mesh", traits(Symbol), parse = parse_mesh, print = print_mesh)]
    struct Mesh {
        sym_name: Prop<SymbolName>,
        mesh: Prop<AnyAttr>,
    }

    /// Gives its operand.
    ///
    ///     %r = sdy.sharding_constraint %a <@mesh, [{}]> : tensor<4xf32>
    #[op("sdy.sharding_constraint", traits(Pure), parse = parse_constraint, print = print_constraint)]
    struct ShardingConstraint<T: AnyType> {
        input: Operand<T>,
        sharding: Prop<AnyAttr>,
        result: Def<T>,
    }
}

fn parse_mesh(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(Mesh::SYM_NAME, p.symbol_name()?);
    p.expect("=")?;
    draft.set(Mesh::MESH, p.stripped_attr(&MESH)?);
    p.attr_dict(draft)
}

fn print_mesh(op: Mesh, p: &mut Printer<'_>) {
    p.put(" ");
    p.symbol_name(op.sym_name);
    p.put(" = ");
    p.stripped_attr(op.mesh);
    p.attr_dict(op.id, &[Mesh::SYM_NAME.into(), Mesh::MESH.into()]);
}

fn parse_constraint(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Field::Operand(0), p.operand()?);
    draft.set(ShardingConstraint::SHARDING, p.stripped_attr(&SHARDING)?);
    p.attr_dict(draft)?;
    draft.add_type(Field::Operand(0), p.colon_type()?);
    Ok(())
}

fn print_constraint(op: ShardingConstraint, p: &mut Printer<'_>) {
    p.put(" ");
    p.put(op.input);
    p.put(" ");
    p.stripped_attr(op.sharding);
    p.attr_dict(op.id, &[ShardingConstraint::SHARDING.into()]);
    p.put(" : ");
    p.types_of(&[op.input]);
}
