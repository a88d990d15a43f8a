//! Attributes as LLVM constants.

use terrace_dialects::llvm::{self, Record, as_sequence, leaves};
use terrace_ir::{Attr, AttrKind, Context, Dense, Int, Result, Type, bail, ensure};
use terrace_ll::{self as ll, Constant, ConstantKind};

use super::Shared;

/// The most elements that a constant may have if each must be written out.
pub const MOST_ELEMENTS: u64 = 1 << 30;

/// The integer or float of type `ty` that has these bits.
pub fn number(ty: ll::Type, bits: &Int) -> Constant {
    let len = bits.width().div_ceil(8) as usize;
    let bytes = match bits.to_u128().filter(|_| len <= 16) {
        Some(small) => ll::Bits::from_slice(&small.to_le_bytes()[..len]),
        None => {
            let mut bytes = Vec::new();
            bits.write_le_bytes(&mut bytes);
            bytes.into()
        }
    };
    Constant::new(ty, ConstantKind::Number(bytes))
}

impl Shared<'_> {
    /// `attr` as a constant of type `ty`.
    pub fn constant(&self, attr: Attr, ty: Type) -> Result<Constant> {
        self.constant_as(attr, ty, self.types.get(ty)?)
    }

    /// As [`Shared::constant`], for a caller that has translated the type.
    pub fn constant_as(&self, attr: Attr, ty: Type, translated: ll::Type) -> Result<Constant> {
        let kind = match *attr.kind() {
            AttrKind::Integer(_)
                if let Some((Type::I32 | Type::I64 | Type::INDEX, value)) = attr.as_typed_i64()
                    && ty.is_int() =>
            {
                return Ok(Constant::int(translated, value));
            }
            AttrKind::Integer(_) | AttrKind::WideInteger { .. } => {
                let Some(bits) = ty.int_width().and_then(|width| llvm::int_bits(attr, width)) else {
                    bail!("an integer cannot be a constant of type '{ty}'")
                };
                return Ok(number(translated, &bits));
            }
            AttrKind::Float(value) => {
                ensure!(
                    attr.ty() == Some(ty) || ty.int_width() == Some(value.kind().width()),
                    "{attr} cannot be a constant of type '{ty}'"
                );
                return Ok(number(translated, &value.to_bit_pattern()));
            }
            AttrKind::String { value, .. } => {
                ensure!(
                    ty == llvm::array_type(value.read().len() as u64, Type::I8),
                    "this string cannot be a constant of type '{ty}'"
                );
                ConstantKind::Data((*value.read()).into())
            }
            AttrKind::Symbol { root, nested: [] } if llvm::is_pointer(ty) => {
                return Ok(self.symbols.get(root)?.address.clone());
            }
            AttrKind::Array(items) => self.members(items, ty)?,
            AttrKind::Dense(stored) => return self.dense(&stored.read(), ty),
            _ if let Some(dense) = as_dense(self.context, attr)? => return self.constant(dense, ty),
            AttrKind::Dialect(def, params)
                if def == &llvm::DSO_LOCAL_EQUIVALENT
                    && let Some(name) = params.attrs[0].and_then(Attr::as_flat_symbol) =>
            {
                ConstantKind::DsoLocalEquivalent(self.symbols.get(name)?.name.clone())
            }
            _ if attr.is(&llvm::BLOCK_ADDRESS)
                && let Some(address) = self.block_address(attr) =>
            {
                address
            }
            _ if attr.is(&llvm::ZERO) => ConstantKind::Zero,
            _ if attr.is(&llvm::UNDEF) => ConstantKind::Undef,
            _ if attr.is(&llvm::POISON) => ConstantKind::Poison,
            _ => bail!("{attr} cannot be a constant of type '{ty}'"),
        };
        Ok(Constant::new(translated, kind))
    }

    fn block_address(&self, address: Attr) -> Option<ConstantKind> {
        let (address, module) = (Record::of(address)?, self.module);
        let name = address.get("function")?.as_flat_symbol()?;
        let block = llvm::tagged_block(module.symbol_in(module.root(), name)?.opened(), address.get("tag")?)?;
        Some(ConstantKind::BlockAddress(self.symbols.get(name).ok()?.name.clone(), block as u32))
    }

    fn members(&self, items: &[Attr], ty: Type) -> Result<ConstantKind> {
        let len =
            llvm::as_struct(ty).map(|parts| parts.fields.len() as u64).or(llvm::as_array(ty).map(|array| array.len));
        ensure!(len == Some(items.len() as u64), "{} attributes cannot be a constant of type '{ty}'", items.len());
        let types = (0..).map_while(|index| llvm::member_type(ty, index));
        items
            .iter()
            .zip(types)
            .map(|(&item, ty)| self.constant(item, ty))
            .collect::<Result<_>>()
            .map(ConstantKind::Aggregate)
    }

    fn dense(&self, dense: &Dense, ty: Type) -> Result<Constant> {
        let ((leaf, count), shape) = (leaves(ty), dense.ty());
        ensure!(
            count == dense.len() as u64 || (dense.is_splat() && leaf != ty),
            "the elements of '{shape}' do not fill '{ty}'"
        );
        let translated = self.types.get(ty)?;
        if count == 0 || dense.bytes().iter().all(|&byte| byte == 0) {
            return Ok(Constant::new(translated, ConstantKind::Zero));
        }
        ensure!(count <= MOST_ELEMENTS, "'{ty}' has too many elements to write out");
        ensure!(
            dense.is_splat() || !shape.as_vector().is_some_and(|vector| vector.is_scalable()),
            "a scalable vector must be a splat"
        );
        let element = shape.element_or_self();
        let same_bits = element.storage_width().is_some() && element.storage_width() == leaf.bit_width();
        if same_bits && (element == leaf || leaf.is_int()) && !dense.is_splat() {
            return Ok(Constant::new(translated, ConstantKind::Data(dense.bytes().into())));
        }
        self.dense_part(dense, ty, 0)
    }

    /// The part of `dense` that has type `ty` and starts at element `start`.
    fn dense_part(&self, dense: &Dense, ty: Type, start: usize) -> Result<Constant> {
        let kind = match as_sequence(ty) {
            // Not through `Dense::get`, which would intern each part for good.
            None if let Some(part) = dense.ty().element_or_self().as_complex()
                && ty == llvm::struct_type(&[part; 2]) =>
            {
                let part = self.types.get(part)?;
                ConstantKind::Aggregate((0..2).map(|index| number(part, &dense.bit_pattern(start, index))).collect())
            }
            None => return self.constant(dense.get(start), ty),
            Some((_, element)) if dense.is_splat() => ConstantKind::Splat(self.dense_part(dense, element, 0)?),
            Some((len, element)) => {
                let stride = leaves(element).1 as usize;
                let parts = (0..len as usize).map(|index| self.dense_part(dense, element, start + index * stride));
                ConstantKind::Aggregate(parts.collect::<Result<_>>()?)
            }
        };
        Ok(Constant::new(self.types.get(ty)?, kind))
    }
}

/// The dense form of `attr`, if it is a resource or sparse.
pub fn as_dense(context: &Context, attr: Attr) -> Result<Option<Attr>> {
    match *attr.kind() {
        AttrKind::DenseResource { ty, key } => {
            let Some(bytes) = context.resource_data(key) else { bail!("the resource '{key}' has no data") };
            let size = Dense::element_size(ty)
                .zip(ty.element_count())
                .and_then(|(size, count)| size.checked_mul(count as usize));
            ensure!(size == Some(bytes.len()), "the resource '{key}' does not have the size of '{ty}'");
            Ok(Some(Attr::dense_from_shared(ty, &bytes)))
        }
        AttrKind::Sparse { ty, indices, values } => densified(ty, indices, values).map(Some),
        _ => Ok(None),
    }
}

/// The dense form of a sparse attribute of type `ty`.
fn densified(ty: Type, indices: Attr, values: Attr) -> Result<Attr> {
    let (Some(indices), Some(values), Some(size), Some(shape)) =
        (indices.as_dense(), values.as_dense(), Dense::element_size(ty), ty.shape())
    else {
        bail!("the elements of '{ty}' are not numbers")
    };
    let Some(count) = ty.element_count().filter(|&count| count as u64 <= MOST_ELEMENTS / size as u64) else {
        bail!("'{ty}' has too many elements to write out")
    };
    let mut bytes = vec![0; count as usize * size];
    for entry in (0..values.len()).rev() {
        let coordinate = |axis| indices.get(entry * shape.len() + axis).as_i64().unwrap_or(0);
        let position = shape
            .iter()
            .enumerate()
            .fold(0i64, |position, (axis, &len)| position.wrapping_mul(len).wrapping_add(coordinate(axis)));
        let Some(slot) = bytes.chunks_mut(size).nth(position as usize) else {
            bail!("a sparse index is outside '{ty}'")
        };
        slot.copy_from_slice(&values.bytes()[if values.is_splat() { 0 } else { entry * size }..][..size]);
    }
    Ok(Attr::dense_from_bytes(ty, &bytes))
}
