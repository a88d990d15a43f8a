//! `dense<...>` and `sparse<...>`.

use crate::{Attr, AttrKind, Dense, Int, Printer, Type};

/// With more elements than this, numbers print as one hex string.
const MOST_SPELT_OUT: usize = 100;

impl Printer<'_> {
    pub(super) fn elements(&mut self, attr: Attr) {
        match *attr.kind() {
            AttrKind::Sparse { indices, values, .. } => {
                self.put("sparse<");
                if indices.as_dense().is_some_and(|indices| !indices.is_empty()) {
                    self.element_list(indices, false);
                    self.put(", ");
                    self.element_list(values, true);
                }
            }
            _ => {
                self.put("dense<");
                self.element_list(attr, true);
            }
        }
        self.put(">");
    }

    fn element_list(&mut self, attr: Attr, allow_hex: bool) {
        match *attr.kind() {
            AttrKind::DenseStrings { ty, values } => {
                self.bracketed(ty, values.len() == 1, |p, index| p.string(values[index].as_bytes()))
            }
            AttrKind::Dense(stored) => {
                let dense = &stored.read();
                if allow_hex && !dense.is_splat() && dense.len() > MOST_SPELT_OUT {
                    self.dense_as_hex(dense);
                } else {
                    self.bracketed(dense.ty(), dense.is_splat(), |p, index| p.dense_element(dense, index));
                }
            }
            _ => {}
        }
    }

    /// Each element of `ty`, nested by its shape.
    fn bracketed(&mut self, ty: Type, is_splat: bool, mut element: impl FnMut(&mut Self, usize)) {
        if is_splat {
            return element(self, 0);
        }
        let row_length = |length: &mut usize, &size: &i64| {
            *length = length.saturating_mul(size as usize);
            Some(*length)
        };
        let rows: Vec<usize> = ty.shape().unwrap_or_default().iter().rev().scan(1, row_length).collect();
        let boundaries = |index: usize| rows.iter().take_while(|&&length| index.is_multiple_of(length)).count();
        self.separated(0..ty.element_count().unwrap_or(0) as usize, |p, index| {
            p.out.extend(std::iter::repeat_n(b'[', boundaries(index)));
            element(p, index);
            p.out.extend(std::iter::repeat_n(b']', boundaries(index + 1)));
        });
    }

    fn dense_element(&mut self, dense: &Dense, index: usize) {
        let element = dense.ty().element_or_self();
        let Some(part) = element.as_complex() else { return self.number(element, &dense.bit_pattern(index, 0)) };
        self.put("(");
        self.number(part, &dense.bit_pattern(index, 0));
        self.put(",");
        self.number(part, &dense.bit_pattern(index, 1));
        self.put(")");
    }

    /// The `ty` that has these bits.
    pub(super) fn number(&mut self, ty: Type, bits: &Int) {
        if ty.is_float() {
            self.attr_without_type(Attr::from_bit_pattern(ty, bits));
        } else if bits.width() == 1 {
            self.put(bits.is_one());
        } else {
            bits.write_decimal(!ty.is_unsigned(), &mut self.out);
        }
    }

    fn dense_as_hex(&mut self, dense: &Dense) {
        if dense.ty().element_or_self().bit_width() != Some(1) {
            return self.hex_string(dense.bytes());
        }
        let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
        self.hex_string(&dense.bytes().chunks(8).map(pack).collect::<Vec<u8>>());
    }

    fn hex_string(&mut self, bytes: &[u8]) {
        self.put("\"0x");
        self.hex_digits(bytes);
        self.put("\"");
    }

    pub(super) fn hex_digits(&mut self, bytes: &[u8]) {
        let start = self.out.len();
        self.out.resize(start + 2 * bytes.len(), 0);
        faster_hex::hex_encode_upper(bytes, &mut self.out[start..]).expect("there is room for two digits a byte");
    }
}
