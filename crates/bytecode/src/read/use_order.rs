//! The order of each value's uses, on which the output of some passes depends.

use terrace_ir::{Body, IdMap, Op, Result, Use, Value, ensure};

use super::Cursor;

/// Where each use goes in the list, counting the uses from the last in the text.
pub(super) struct Shuffle {
    places: Vec<u64>,
    /// Whether `places` has only pairs, for the uses that move.
    is_sparse: bool,
}

/// The values whose uses are not in the order in which they were read.
#[derive(Default)]
pub(super) struct UseOrders(Vec<(Value, Option<Shuffle>)>);

/// Reads the shuffles for some of `count` values, each with its position among them.
pub(super) fn read(cursor: &mut Cursor<'_>, count: usize) -> Result<Vec<(usize, Shuffle)>> {
    let mut shuffles = Vec::new();
    for _ in 0..if count > 1 { cursor.count()? } else { 1 } {
        let position = if count > 1 { cursor.number()? } else { 0 };
        cursor.require(position < count as u64, "an order of uses is for no value")?;
        let (length, is_sparse) = cursor.flagged()?;
        let places = (0..cursor.bounded(length)?).map(|_| cursor.number()).collect::<Result<_>>()?;
        shuffles.push((position as usize, Shuffle { places, is_sparse }));
    }
    Ok(shuffles)
}

impl UseOrders {
    /// With no shuffle, the last use in the text comes first.
    pub fn add(&mut self, value: Value, shuffle: Option<Shuffle>) {
        self.0.push((value, shuffle));
    }

    pub fn apply(mut self, ir: &mut Body) -> Result {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut rank = IdMap::<Op, u32>::default();
        for index in 0..ir.ops_made() {
            rank.set(ir.nth_made(index), index as u32);
        }
        self.0.sort_by_key(|entry| entry.1.is_some());
        for (value, shuffle) in self.0 {
            let mut uses: Vec<Use> = ir.uses(value).collect();
            uses.sort_by_key(|site| std::cmp::Reverse((rank.get(site.op), site.index)));
            if let Some(shuffle) = shuffle {
                uses = shuffle.applied_to(&uses)?;
            }
            // Setting an operand makes it the first use.
            for site in uses.into_iter().rev() {
                ir.set_operand(site.op, site.index, value);
            }
        }
        Ok(())
    }
}

impl Shuffle {
    fn applied_to(self, uses: &[Use]) -> Result<Vec<Use>> {
        const INVALID: &str = "an order of uses does not fit its value";
        let mut places = self.places;
        if self.is_sparse {
            let pairs = std::mem::replace(&mut places, (0..uses.len() as u64).collect());
            for pair in pairs.chunks(2) {
                ensure!(pair.len() == 2 && pair[1] < uses.len() as u64, "{INVALID}");
                places[pair[1] as usize] = pair[0];
            }
        }
        let mut placed: Vec<(u64, Use)> = places.iter().copied().zip(uses.iter().copied()).collect();
        placed.sort_by_key(|entry| entry.0);
        ensure!(places.len() == uses.len() && placed.iter().map(|entry| entry.0).eq(0..uses.len() as u64), "{INVALID}");
        Ok(placed.into_iter().map(|entry| entry.1).collect())
    }
}
