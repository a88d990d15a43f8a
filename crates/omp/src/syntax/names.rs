//! Names for canonical loops, which tell where each is in its function.

use terrace_ir::{Body, Namer, Op, Traits};

use crate::ops::{CanonicalLoop, NewCli, Tile};

/// `_s1` for the second op with regions in its region, `_r1` for an op's second region, and `_d1` for a loop that is
/// alone in another.
fn position(ir: &Body, op: Op) -> String {
    let path: Vec<Op> =
        ir.ancestors(op).take_while(|&it| it == op || !ir.kind(it).has(Traits::IsolatedFromAbove)).collect();
    let (mut text, mut loops) = (String::new(), 0_usize);
    let mut depth = 0;
    for &step in path.iter().rev() {
        let Some(region) = ir.region_of(step) else { continue };
        let owner = ir.region_owner(region).filter(|&owner| !ir.kind(owner).has(Traits::IsolatedFromAbove));
        let regions = owner.map_or(&[][..], |owner| ir.regions(owner));
        let all = ir.reverse_post_order(region).into_iter().flat_map(|block| ir.ops(block));
        let holders: Vec<Op> = all.filter(|&it| !ir.regions(it).is_empty()).collect();
        if regions.len() > 1 || holders.len() > 1 {
            if depth > 0 {
                text += &format!("_d{depth}");
            }
            loops = 0;
        }
        if regions.len() > 1 {
            text += &format!("_r{}", regions.iter().position(|&it| it == region).unwrap_or(0));
        }
        if holders.len() > 1 {
            text += &format!("_s{}", holders.iter().position(|&it| it == step).unwrap_or(0));
        }
        depth = loops;
        loops += usize::from(ir.is::<CanonicalLoop>(step));
    }
    if depth > 0 { format!("{text}_d{depth}") } else { text }
}

pub fn name_induction_variable(op: CanonicalLoop, namer: &mut Namer<'_>) {
    if let Some(&variable) = namer.ir.entry_args(op.body).first() {
        namer.set(variable, format!("iv{}", position(namer.ir, op.id)));
    }
}

pub fn name_loop_handle(op: NewCli, namer: &mut Namer<'_>) {
    let ir = namer.ir;
    let name = ir.uses(op.result).find_map(|site| {
        if ir.is::<CanonicalLoop>(site.op) {
            return Some(format!("canonloop{}", position(ir, site.op)));
        }
        let count = ir.view::<Tile>(site.op)?.generated.len();
        match site.index {
            index if index < count / 2 => Some(format!("grid{}", index + 1)),
            index if index < count => Some(format!("intratile{}", index - count / 2 + 1)),
            _ => None,
        }
    });
    namer.set(op.result, name.as_deref().unwrap_or("cli"));
}
