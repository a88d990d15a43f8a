//! Masked loads and stores, with no branches: a lane that is off goes to a spare slot instead.

use terrace_dialects::llvm;
use terrace_ir::{Op, Result, Type, Value, Values};

use super::{Legalizer, Scalar};

impl Legalizer<'_> {
    /// If it `is_packed`, the lanes that are on lie next to each other in memory.
    pub(super) fn masked(&mut self, op: Op, ty: Type, is_packed: bool) -> Result<Values> {
        let (old, is_load) = (self.old, ty != llvm::void());
        let (stored, operands) = old.operands(op).split_at(usize::from(!is_load));
        let element = stored.first().map_or(ty, |&value| old.ty(value)).element_or_self();
        let bits = element.bit_width().unwrap_or(64);
        let is_scattered = old.ty(operands[0]).is_vector();
        terrace_ir::ensure!(is_scattered || bits % 8 == 0, "its lanes of '{element}' are not whole bytes");
        let spare = self.scratch(self.shapes.size_of(element)?);
        let (mut next, mut loaded): (Option<Value>, _) = (None, Vec::new());
        for (lane, is_on) in self.lanes(operands[1]).iter().map(Scalar::value).enumerate() {
            let own = next.unwrap_or_else(|| self.lane(operands[0], lane).value());
            let address = llvm::select(self, is_on, own, spare);
            if let [value] = *stored {
                let value = self.lane(value, lane);
                self.store(element, &value.parts, address)?;
            } else {
                let found = Scalar { ty: element, parts: self.load(element, address)? };
                let otherwise = operands.get(2).map_or_else(|| found.clone(), |&pass_thru| self.lane(pass_thru, lane));
                loaded.push(self.choose(is_on, &found, &otherwise));
            }
            if !is_scattered {
                let after = self.offset(own, (bits / 8).into());
                next = Some(if is_packed { llvm::select(self, is_on, after, own) } else { after });
            }
        }
        Ok(self.vector_from(ty, &loaded))
    }
}
