//! The sizes and alignments of types, as an LLVM data layout string gives them.

use std::sync::{PoisonError, RwLock};

use terrace_ir::{Attr, Result, Type, bail, ensure, limits};

use super::{PPC_FP128, address_space, as_array, as_struct};

/// How a type lies in memory, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TypeLayout {
    /// What a store writes.
    pub store_size: u64,
    pub align: u64,
    pub preferred_align: u64,
}

impl TypeLayout {
    /// The distance between elements of an array.
    pub fn size(self) -> u64 {
        self.store_size.next_multiple_of(self.align)
    }
}

/// One entry, such as `i64:32:64`. `key` is a width, or the address space of a pointer.
struct Entry {
    letter: char,
    key: u32,
    align: u64,
    preferred_align: u64,
    /// For a pointer, its own width and that of its offsets.
    widths: (u32, u32),
}

pub struct DataLayout {
    pub big_endian: bool,
    /// The address space of functions.
    pub program_space: u32,
    /// Later entries override earlier ones.
    entries: Vec<Entry>,
    aggregates: RwLock<foldhash::HashMap<Type, TypeLayout>>,
}

const LLVM_DEFAULTS: &str =
    "i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-p:64:64-a:8:64";

impl DataLayout {
    /// LLVM's defaults, as `text` changes them.
    pub fn parse(text: &str) -> Result<DataLayout> {
        let mut layout =
            DataLayout { big_endian: false, program_space: 0, entries: Vec::new(), aggregates: RwLock::default() };
        for item in LLVM_DEFAULTS.split('-').chain(text.split('-').filter(|_| !text.is_empty())) {
            ensure!(layout.apply(item).is_some(), "'{item}' is not valid in a data layout");
        }
        Ok(layout)
    }

    fn apply(&mut self, item: &str) -> Option<()> {
        let letter = item.chars().next().filter(char::is_ascii)?;
        let rest = if letter == 'p' { item[1..].trim_start_matches(['u', 'e']) } else { &item[1..] };
        let numbers = |text: &str| {
            text.split(':')
                .map(|number| if number.is_empty() { Some(0) } else { number.parse().ok() })
                .collect::<Option<Vec<u32>>>()
        };
        let (key, aligns, widths) = match (letter, numbers(rest).as_deref()) {
            ('e' | 'E', _) if rest.is_empty() => {
                self.big_endian = letter == 'E';
                return Some(());
            }
            ('P', Some(&[space])) => {
                self.program_space = space;
                return Some(());
            }
            ('S' | 'A' | 'G', Some([_])) | ('s', _) => return Some(()),
            ('n', _) => return numbers(rest.strip_prefix("i:").unwrap_or(rest)).map(drop),
            ('m', _) => return matches!(rest, ":e" | ":l" | ":o" | ":m" | ":x" | ":w" | ":a").then_some(()),
            ('F', _) => return rest.strip_prefix(['i', 'n'])?.parse::<u32>().ok().map(drop),
            ('a', Some(&[0, align, ref preferred @ ..])) => (0, (align.max(8), preferred.first().copied()), (0, 0)),
            ('i' | 'f' | 'v', Some(&[width @ (1..), align, ref preferred @ ..])) => {
                (width, (align, preferred.first().copied()), (0, 0))
            }
            ('p', Some(&[space, width @ 1..=limits::INTEGER_WIDTH, align, ref more @ ..])) => {
                let index_width =
                    more.get(1).map_or(Some(width), |&index| (1..=width).contains(&index).then_some(index))?;
                (space, (align, more.first().copied()), (width, index_width))
            }
            _ => return None,
        };
        let in_bytes = |bits: u32| (bits >= 8 && bits.is_power_of_two()).then_some(u64::from(bits / 8));
        let (align, preferred_align) = (in_bytes(aligns.0)?, in_bytes(aligns.1.unwrap_or(aligns.0))?);
        self.entries.push(Entry { letter, key, align, preferred_align, widths });
        (preferred_align >= align).then_some(())
    }

    fn entry(&self, letter: char, key: u32) -> Option<&Entry> {
        self.entries.iter().rev().find(|entry| entry.letter == letter && entry.key == key)
    }

    fn pointer(&self, space: u32) -> &Entry {
        self.entry('p', space).or_else(|| self.entry('p', 0)).expect("the defaults describe a pointer")
    }

    /// The width in bits of a pointer into `space`.
    pub fn pointer_width(&self, space: u32) -> u32 {
        self.pointer(space).widths.0
    }

    /// The width in bits of an offset from such a pointer.
    pub fn index_width(&self, space: u32) -> u32 {
        self.pointer(space).widths.1
    }

    /// `None` if the type has no size, or one that does not fit. A scalable vector has its least size.
    pub fn of(&self, ty: Type) -> Option<TypeLayout> {
        self.nested(ty, 0)
    }

    /// Where member `index` of a struct or an array starts.
    pub fn offset_of(&self, aggregate: Type, index: i64) -> Option<i64> {
        let Some(parts) = as_struct(aggregate) else {
            let element = as_array(aggregate).map(|array| array.element).or(aggregate.element())?;
            return Some((self.of(element)?.size() as i64).wrapping_mul(index));
        };
        let (last, before) = parts.fields.get(..=usize::try_from(index).ok()?)?.split_last()?;
        let end = self.fields(before, parts.packed, 0)?.0;
        Some(if parts.packed { end } else { end.next_multiple_of(self.of(*last)?.align) } as i64)
    }

    /// The end of the last field, and the largest alignment.
    fn fields(&self, fields: &[Type], packed: bool, depth: u32) -> Option<(u64, u64)> {
        fields.iter().try_fold((0u64, 1), |(end, largest), &field| {
            let layout = self.nested(field, depth + 1)?;
            let align = if packed { 1 } else { layout.align };
            Some((end.checked_next_multiple_of(align)?.checked_add(layout.size())?, align.max(largest)))
        })
    }

    fn scalar_width(&self, ty: Type) -> Option<u32> {
        ty.bit_width().or(ty.is(&PPC_FP128).then_some(128)).or_else(|| Some(self.pointer_width(address_space(ty)?)))
    }

    fn nested(&self, ty: Type, depth: u32) -> Option<TypeLayout> {
        let (bits, entry) = match (self.scalar_width(ty), ty.as_vector()) {
            (Some(width), _) if ty.is_int() => {
                let widths = || self.entries.iter().filter(|entry| entry.letter == 'i').map(|entry| entry.key);
                let nearest = || widths().filter(|&key| key >= width).min().or_else(|| widths().max());
                (width.into(), Some(self.entry('i', width).or_else(|| self.entry('i', nearest()?))?))
            }
            (Some(width), _) => (
                width.into(),
                address_space(ty).map_or_else(|| self.entry('f', width), |space| Some(self.pointer(space))),
            ),
            (_, Some(vector)) => {
                let bits = (*vector.shape.first()? as u64).checked_mul(self.scalar_width(vector.element)?.into())?;
                (bits, u32::try_from(bits).ok().and_then(|bits| self.entry('v', bits)))
            }
            _ => return self.aggregate(ty, depth),
        };
        let store_size = bits.div_ceil(8);
        let natural = store_size.next_power_of_two();
        let (align, preferred_align) = entry.map_or((natural, natural), |entry| (entry.align, entry.preferred_align));
        Some(TypeLayout { store_size, align, preferred_align })
    }

    fn aggregate(&self, ty: Type, depth: u32) -> Option<TypeLayout> {
        if let Some(&known) = self.aggregates.read().unwrap_or_else(PoisonError::into_inner).get(&ty) {
            return Some(known);
        }
        // A struct that holds itself has no size.
        let depth = Some(depth).filter(|&depth| depth < limits::NESTING)?;
        let layout = match as_array(ty) {
            Some(array) => {
                let element = self.nested(array.element, depth + 1)?;
                TypeLayout { store_size: element.size().checked_mul(array.len)?, ..element }
            }
            None => {
                let (parts, least) = (as_struct(ty).filter(|parts| !parts.opaque)?, self.entry('a', 0)?);
                let (end, largest) = self.fields(parts.fields, parts.packed, depth)?;
                let align = if parts.packed { 1 } else { largest.max(least.align) };
                TypeLayout {
                    store_size: end.checked_next_multiple_of(largest)?,
                    align,
                    preferred_align: largest.max(least.preferred_align),
                }
            }
        };
        i64::try_from(layout.store_size).ok()?;
        self.aggregates.write().unwrap_or_else(PoisonError::into_inner).insert(ty, layout);
        Some(layout)
    }
}

/// Checks the entry of a `#dlti.dl_spec` for one of this dialect's types.
pub fn verify_layout_entry(ty: Type, value: Attr) -> Result {
    let (lengths, align) = match as_struct(ty) {
        Some(parts) => {
            ensure!(
                parts.name.is_none() && parts.fields.is_empty(),
                "only the empty struct can have a layout entry, not '{ty}'"
            );
            (1..=2, 0)
        }
        None if address_space(ty).is_some() => (3..=4, 1),
        None => return Ok(()),
    };
    let dense =
        value.as_dense().filter(|dense| dense.ty().element() == Some(Type::I64) && lengths.contains(&dense.len()));
    let Some(dense) = dense else {
        bail!("the layout of '{ty}' must be {} or {} dense i64 elements", lengths.start(), lengths.end())
    };
    let aligns = dense.bit_patterns().skip(align).take(2);
    ensure!(
        aligns.is_sorted_by_key(|bits| bits.to_u64()),
        "the preferred alignment of '{ty}' is less than its ABI alignment"
    );
    Ok(())
}
