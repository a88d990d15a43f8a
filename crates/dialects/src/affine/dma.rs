//! Transfers that run in the background. As upstream, their maps are attributes rather than properties.

use terrace_ir::class::AnyType;
use terrace_ir::{
    Attr, Body, Draft, Effects, Field, Op, Parser, Printer, Result, Type, Value, Values, Verifier, bail, emit, ensure,
    ops,
};

use super::roles::check_dims;
use super::syntax::{parse_element, print_element};
use super::{Application, DIALECT};
use crate::memref::fold_operand_casts;

ops! {
    /// Starts copying a number of elements from a source to a target. The third memref holds the
    /// tag to wait on. A stride, and the number of elements to take at each step, may follow.
    ///
    ///     affine.dma_start %a[%i + 8], %b[%i], %tag[0], %n : memref<40xf32>, memref<8xf32, 1>, memref<1xi32>
    #[op("affine.dma_start", effects = |_, _| Effects::READ | Effects::WRITE, fold = fold_operand_casts)]
    #[op(parse = |p, draft| parse_transfer(p, draft, START_MAPS), print = |op, p| print_transfer(p, op.id, START_MAPS))]
    #[op(verify = |op, v| verify_transfer(v, op.id, START_MAPS, &[1, 3]))]
    struct DmaStart {
        parts: Vec<Operand<AnyType>>,
    }

    /// Waits for the transfer of so many elements that has this tag.
    ///
    ///     affine.dma_wait %tag[0], %n : memref<1xi32>
    #[op("affine.dma_wait", verify = |op, v| verify_transfer(v, op.id, WAIT_MAPS, &[1]), fold = fold_operand_casts)]
    #[op(parse = |p, draft| parse_transfer(p, draft, WAIT_MAPS), print = |op, p| print_transfer(p, op.id, WAIT_MAPS))]
    struct DmaWait {
        parts: Vec<Operand<AnyType>>,
    }
}

const START_MAPS: &[&str] = &["src_map", "dst_map", "tag_map"];
const WAIT_MAPS: &[&str] = &["tag_map"];

/// The one operand field of either op.
const PARTS: Field = DmaStart::PARTS;

/// The operands of a transfer.
pub struct Transfer {
    /// Each memref with its indices: the source and the target if the op has them, and then the tag.
    pub places: Vec<(Value, Application)>,
    /// The number of elements, and then any stride with its own number.
    pub counts: Values,
}

impl DmaStart {
    pub fn transfer(&self, ir: &Body) -> Transfer {
        divide(ir, self.id, START_MAPS).expect("the op is verified")
    }
}

impl DmaWait {
    pub fn transfer(&self, ir: &Body) -> Transfer {
        divide(ir, self.id, WAIT_MAPS).expect("the op is verified")
    }
}

fn divide(ir: &Body, op: Op, maps: &[&str]) -> Result<Transfer> {
    let mut parts = ir.operands(op);
    let place = |&name: &&str| {
        let Some(map) = ir.attr(op, name).and_then(Attr::as_affine_map) else {
            bail!("needs an affine map as '{name}'")
        };
        let Some([memref, inputs @ ..]) = parts.split_off(..1 + map.inputs()) else {
            bail!("has too few operands for '{name}'")
        };
        ensure!(ir.ty(*memref).as_memref().is_some(), "needs a ranked memref for '{name}' to index");
        Ok((*memref, Application::new(map, inputs)))
    };
    let places = maps.iter().map(place).collect::<Result<_>>()?;
    Ok(Transfer { places, counts: parts.into() })
}

fn verify_transfer(v: &Verifier<'_>, op: Op, maps: &[&str], allowed_counts: &[usize]) -> Result {
    let Transfer { places, counts } = divide(v, op, maps)?;
    ensure!(allowed_counts.contains(&counts.len()), "has the wrong number of operands after its tag");
    ensure!(counts.iter().all(|&count| v.ty(count) == Type::INDEX), "needs operands of type 'index' after its tag");
    places.iter().try_for_each(|(_, indices)| check_dims(v, &indices.operands))
}

fn parse_transfer(p: &mut Parser<'_>, draft: &mut Draft, maps: &[&str]) -> Result {
    let mut inputs = Vec::new();
    for name in maps {
        let map = parse_element(p, draft, PARTS, PARTS)?;
        draft.set_attr(name, Attr::affine_map(map));
        inputs.push(map.inputs());
        p.expect(",")?;
    }
    let mut counts = vec![p.operand()?];
    if p.eat(",") {
        counts.extend(p.operands()?);
    }
    p.expect(":")?;
    let types = p.types()?;
    ensure!(types.len() == maps.len(), "has {} types for {} memrefs", types.len(), maps.len());
    for (ty, inputs) in types.into_iter().zip(inputs) {
        draft.add_type(PARTS, ty);
        draft.add_types(PARTS, &vec![Type::INDEX; inputs]);
    }
    draft.add_types(PARTS, &vec![Type::INDEX; counts.len()]);
    draft.add_operands(PARTS, counts);
    Ok(())
}

fn print_transfer(p: &mut Printer<'_>, op: Op, maps: &[&str]) {
    let Ok(Transfer { places, counts }) = divide(p.ir, op, maps) else { return };
    for (memref, indices) in &places {
        print_element(p, *memref, indices.map, &indices.operands);
        p.put(",");
    }
    emit!(p, " ", counts, " : ");
    p.types_of(&places.iter().map(|place| place.0).collect::<Values>());
}
