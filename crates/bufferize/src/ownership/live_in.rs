//! Makes each block take, as arguments, the buffers that it needs from other blocks of its region.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Block, Body, Op, Use, Value, Values};

/// The block of the region of `home` in which `op` lies.
fn block_beside(ir: &Body, op: Op, home: Block) -> Option<Block> {
    ir.ancestors(op).filter_map(|op| ir.block_of(op)).find(|&block| ir.block_region(block) == ir.block_region(home))
}

/// Passes each of `buffers` to the blocks where it is live. Returns whether any was used outside its own block.
pub fn pass_explicitly(ir: &mut Body, buffers: &[Value]) -> bool {
    let mut stand_ins: HashMap<(Block, Value), Value> = HashMap::default();
    let (mut blocks, mut needs) = (Vec::new(), HashMap::<Block, Values>::default());
    for &buffer in buffers {
        let has_siblings = |&block: &Block| ir.block_region(block).is_some_and(|region| !ir.has_one_block(region));
        let Some(home) = ir.def_block(buffer).filter(has_siblings) else { continue };
        let place = |site: Use| Some((site, block_beside(ir, site.op, home).filter(|&block| block != home)?));
        let sites: Vec<(Use, Block)> = ir.uses(buffer).filter_map(place).collect();
        let (mut pending, mut seen): (Vec<Block>, _) =
            (sites.iter().map(|site| site.1).collect(), HashSet::from_iter([home]));
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                let (ty, loc) = (ir.ty(buffer), ir.value_loc(buffer));
                stand_ins.insert((block, buffer), ir.add_arg(block, ty, loc));
                if !needs.contains_key(&block) {
                    blocks.push(block);
                }
                needs.entry(block).or_default().push(buffer);
                pending.extend(ir.predecessors(block));
            }
        }
        for (site, block) in sites {
            ir.set_operand(site.op, site.index, stand_ins[&(block, buffer)]);
        }
    }
    for block in &blocks {
        for edge in ir.edges_into(*block).collect::<Vec<_>>() {
            let Some((from, passed)) = ir.block_of(edge.op).zip(ir.edge_operands(edge)) else { continue };
            let added = needs[block].iter().map(|&buffer| stand_ins.get(&(from, buffer)).copied().unwrap_or(buffer));
            let passed: Values = passed.iter().copied().chain(added).collect();
            ir.set_edge_operands(edge, &passed);
        }
    }
    !blocks.is_empty()
}
