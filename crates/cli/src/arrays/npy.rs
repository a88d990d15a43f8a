//! NumPy's files of one array.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use npyz::{DType, NpyHeader, Order};
use terrace_ir::Type;

/// A type of element, as NumPy's letter and a size in bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Element {
    letter: char,
    pub size: usize,
}

impl Element {
    pub fn of(ty: Type) -> Option<Element> {
        let (letter, size) = match (ty, ty.int_width()) {
            (Type::I1, _) => ('b', 1),
            (Type::INDEX, _) => ('i', 8),
            (_, Some(width @ (8 | 16 | 32 | 64))) => (if ty.is_unsigned() { 'u' } else { 'i' }, width as usize / 8),
            (Type::F16, _) => ('f', 2),
            (Type::F32, _) => ('f', 4),
            (Type::F64, _) => ('f', 8),
            // NumPy has no such type, and saves JAX's as bare bytes.
            (Type::BF16, _) => ('V', 2),
            _ if ty.as_complex() == Some(Type::F32) => ('c', 8),
            _ if ty.as_complex() == Some(Type::F64) => ('c', 16),
            _ => return None,
        };
        Some(Element { letter, size })
    }

    /// The size of an array of `shape`.
    pub fn bytes(self, shape: &[i64]) -> Option<usize> {
        shape.iter().try_fold(self.size, |bytes, &size| bytes.checked_mul(size.try_into().ok()?))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.letter {
            'b' => return f.write_str("bool"),
            'i' => "int",
            'u' => "uint",
            'f' => "float",
            'c' => "complex",
            _ => "void",
        };
        write!(f, "{name}{}", 8 * self.size)
    }
}

pub struct Array {
    pub element: Element,
    pub shape: Vec<i64>,
    /// The elements in row-major order, each with its low byte first.
    pub bytes: Vec<u8>,
}

impl Array {
    pub fn read(path: &Path) -> io::Result<Array> {
        let file = std::fs::read(path)?;
        if !file.starts_with(b"\x93NUMPY") {
            return Err(io::Error::other("it is not a .npy file"));
        }
        let mut rest = &file[..];
        let header = NpyHeader::from_reader(&mut rest).map_err(|_| io::Error::other("its header is not valid"))?;
        let code = if let DType::Plain(code) = header.dtype() { code.to_string() } else { String::new() };
        let letter = code.chars().nth(1).filter(|&letter| "biufcV".contains(letter));
        let size = code.get(2..).and_then(|size| size.parse().ok()).filter(|size| (1..=32).contains(size));
        let Some((letter, size)) = letter.zip(size) else { return Err(io::Error::other("it does not hold numbers")) };
        let (element, shape) = (Element { letter, size }, header.shape().iter().map(|&n| n as i64).collect::<Vec<_>>());
        if element.bytes(&shape) != Some(rest.len()) {
            return Err(io::Error::other("its length is not what its header says"));
        }
        let mut bytes = if header.order() == Order::Fortran { row_major(rest, size, &shape) } else { rest.to_vec() };
        if code.starts_with('>') {
            bytes.chunks_mut(if letter == 'c' { size / 2 } else { size }).for_each(<[u8]>::reverse);
        }
        if letter == 'b' {
            bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
        }
        Ok(Array { element, shape, bytes })
    }

    /// npyz writes only types that are known when Terrace is built.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Element { letter, size } = self.element;
        let sizes: String = self.shape.iter().map(|size| format!("{size}, ")).collect();
        let header = format!("{{'descr': '<{letter}{size}', 'fortran_order': False, 'shape': ({sizes}), }}");
        let width = (header.len() + 11).next_multiple_of(64) - 11;
        out.write_all(b"\x93NUMPY\x01\x00")?;
        out.write_all(&u16::try_from(width + 1).map_err(io::Error::other)?.to_le_bytes())?;
        out.write_all(format!("{header:width$}\n").as_bytes())?;
        // Only the lowest bit of an `i1` is defined.
        match letter {
            'b' => out.write_all(&self.bytes.iter().map(|byte| byte & 1).collect::<Vec<_>>()),
            _ => out.write_all(&self.bytes),
        }
    }
}

/// The column-major `bytes` of an array whose elements have `size`, in row-major order.
fn row_major(bytes: &[u8], size: usize, shape: &[i64]) -> Vec<u8> {
    let mut ordered = vec![0; bytes.len()];
    for (mut rest, element) in bytes.chunks(size).enumerate() {
        let mut position = 0;
        for length in shape.iter().map(|&length| length as usize) {
            (position, rest) = (position * length + rest % length, rest / length);
        }
        ordered[position * size..][..size].copy_from_slice(element);
    }
    ordered
}
