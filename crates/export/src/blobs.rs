//! Large initializers, which are kept out of the LLVM IR and handed on as the bytes that they are in memory.

use std::io::{self, Write};

use terrace_dialects::llvm;
use terrace_ir::{AttrKind, Context, Dense, Name, Result, Type};
use terrace_ll as ll;

use super::constants::{MOST_ELEMENTS, as_dense};

/// A smaller initializer stays in the IR, where LLVM can fold loads from it.
const FEWEST_BYTES: u64 = 4096;

/// How much is encoded at a time, if the stored bytes are not those of memory.
const CHUNK: usize = 1 << 16;

/// The initializer of a variable. It shares the bytes of its attribute.
pub struct Blob {
    /// What its type needs.
    pub align: u64,
    /// The bytes that it takes in memory.
    pub size: u64,
    contents: Contents,
    /// The bits of each number.
    width: u32,
}

enum Contents {
    Dense(Dense),
    String(Name),
}

/// The distance between numbers of `width` bits in an array, unless that differs among 64-bit targets.
fn stride(width: u32) -> Option<u64> {
    let bytes = u64::from(width.div_ceil(8));
    if width > 128 { width.is_multiple_of(128).then_some(bytes) } else { Some(bytes.next_power_of_two()) }
}

impl Blob {
    /// The initializer of `global`, if it is a large array of numbers that are not all zero.
    pub fn of(context: &Context, global: &llvm::Global) -> Result<Option<Blob>> {
        let ((leaf, count), Some(value)) = (llvm::leaves(global.global_type), global.value) else { return Ok(None) };
        let (contents, number, parts) = match *as_dense(context, value)?.unwrap_or(value).kind() {
            AttrKind::String { value, .. }
                if global.global_type == llvm::array_type(value.read().len() as u64, Type::I8) =>
            {
                (Contents::String(value), leaf, 1)
            }
            AttrKind::Dense(stored) => {
                let dense = stored.read();
                let element = dense.ty().element_or_self();
                let (number, parts) = element.as_complex().map_or((element, 1), |part| (part, 2));
                let has_same_bits = match parts {
                    1 => element == leaf || (leaf.is_int() && element.storage_width() == leaf.bit_width()),
                    _ => leaf == llvm::struct_type(&[number; 2]),
                };
                let fills = count == dense.len() as u64 || dense.is_splat();
                if !has_same_bits || !fills || dense.bytes().iter().all(|&byte| byte == 0) {
                    return Ok(None);
                }
                (Contents::Dense(dense), number, parts)
            }
            _ => return Ok(None),
        };
        let Some((width, stride)) = number.storage_width().and_then(|width| Some((width, stride(width)?))) else {
            return Ok(None);
        };
        let mut innermost = global.global_type;
        while let Some(array) = llvm::as_array(innermost) {
            innermost = array.element;
        }
        let mut align = stride.min(16);
        if let Some(vector) = innermost.as_vector() {
            // Lanes are packed bit by bit, and a whole vector is padded to a power of two.
            align = llvm::leaves(innermost).1.saturating_mul(stride);
            if vector.is_scalable() || u64::from(width) != 8 * stride || !align.is_power_of_two() {
                return Ok(None);
            }
        }
        let size = count.saturating_mul(parts * stride);
        Ok((size >= FEWEST_BYTES && count <= MOST_ELEMENTS).then_some(Blob { align, size, contents, width }))
    }

    /// Its bytes on a little-endian machine, if it is stored just so.
    pub fn as_stored(&self) -> Option<&[u8]> {
        let Contents::Dense(dense) = &self.contents else { return None };
        Some(dense.bytes()).filter(|bytes| bytes.len() as u64 == self.size && self.width.is_multiple_of(8))
    }

    pub fn write(&self, is_big_endian: bool, out: &mut dyn Write) -> io::Result<()> {
        match &self.contents {
            _ if !is_big_endian && let Some(bytes) = self.as_stored() => out.write_all(bytes),
            Contents::Dense(dense) => self.write_numbers(dense.bytes(), is_big_endian, out),
            Contents::String(text) => out.write_all(&text.read()),
        }
    }

    /// `stored` holds every number, or the one element of a splat.
    fn write_numbers(&self, stored: &[u8], is_big_endian: bool, out: &mut dyn Write) -> io::Result<()> {
        let len = self.width.div_ceil(8) as usize;
        let stride = stride(self.width).map_or(len, |stride| stride as usize);
        let mut chunk = Vec::with_capacity(CHUNK + stride);
        for number in stored.chunks(len).cycle().take(self.size as usize / stride) {
            let start = chunk.len();
            chunk.extend_from_slice(number);
            chunk[start + len - 1] &= u8::MAX >> (8 * len as u32 - self.width);
            if is_big_endian {
                chunk[start..].reverse();
            }
            chunk.resize(start + stride, 0);
            if chunk.len() >= CHUNK {
                out.write_all(&chunk)?;
                chunk.clear();
            }
        }
        out.write_all(&chunk)
    }
}

/// Which variables may leave their initializers out of the IR, and those that did.
pub(crate) struct Blobs<'a> {
    pub is_wanted: &'a (dyn Fn(&ll::Symbol) -> bool + Sync),
    /// Each with its position in [`ll::Module::variables`].
    pub found: Vec<(usize, Blob)>,
}
