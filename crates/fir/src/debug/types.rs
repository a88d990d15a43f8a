//! FIR's types, as DWARF describes them.

use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{self, Record};
use terrace_ir::{Attr, AttrDef, DYNAMIC, Name, Type};
use terrace_lower::debug::number;

use crate::codegen::{field_offsets, layout_of};
use crate::{names, types};

/// Offsets in a descriptor. Each dimension has a lower bound, an extent and a stride in bytes.
const ELEMENT_SIZE: usize = 8;
const RANK: usize = 20;
const DIMENSIONS: usize = 24;
const DIMENSION_BYTES: usize = 24;

#[derive(Clone, Copy)]
pub enum LowerBounds<'a> {
    /// Those in the descriptor, or else one.
    Natural,
    /// One where there are too few.
    Fixed(&'a [i64]),
}

/// A DWARF expression from its operations, such as `plus_uconst 8, deref`.
pub fn expression(text: &str) -> Attr {
    let operation = |text: &str| {
        let words = format!("DW_OP_{}", text.trim());
        Attr::array(&words.split(' ').map(Attr::string).collect::<Vec<_>>())
    };
    let operations: Vec<Attr> = text.split(',').filter(|text| !text.is_empty()).map(operation).collect();
    Record::build(&llvm::DI_EXPRESSION, &[("operations", Attr::array(&operations))])
}

/// The word at `offset` in the variable's descriptor.
fn descriptor_word(offset: usize) -> Attr {
    expression(&format!("push_object_address, plus_uconst {offset}, deref"))
}

/// Whether a descriptor of `data` tells a debugger no more than its address.
pub fn is_plain_scalar(data: Type) -> bool {
    types::pointee(data).is_none() && types::as_array(data).is_none() && !types::has_dynamic_size(data)
}

fn bits(ty: Type) -> Option<i64> {
    i64::try_from(layout_of(ty).ok()?.size()).ok()?.checked_mul(8)
}

fn tagged(def: &'static AttrDef, tag: &str, fields: &[(&str, Attr)]) -> Attr {
    Record::build(def, &[&[("tag", Attr::string(format!("DW_TAG_{tag}").as_str()))], fields].concat())
}

fn basic(name: &str, bits: i64, encoding: &str) -> Attr {
    let encoding = Attr::string(format!("DW_ATE_{encoding}").as_str());
    let fields = [("name", Attr::string(name)), ("sizeInBits", number(bits)), ("encoding", encoding)];
    tagged(&llvm::DI_BASIC_TYPE, "base_type", &fields)
}

fn pointer_to(target: Option<Attr>) -> Attr {
    let fields: Vec<_> =
        target.map(|target| ("baseType", target)).into_iter().chain([("sizeInBits", number(64))]).collect();
    tagged(&llvm::DI_DERIVED_TYPE, "pointer_type", &fields)
}

fn string(fields: &[(&str, Attr)]) -> Attr {
    let common = [("name", Attr::string("")), ("encoding", Attr::string("DW_ATE_ASCII"))];
    tagged(&llvm::DI_STRING_TYPE, "string_type", &[&common, fields].concat())
}

fn number_type(ty: Type) -> Option<Attr> {
    let size = bits(ty)?;
    let real_kind = |ty: Type| match ty {
        Type::BF16 => Some(3),
        Type::F80 => Some(10),
        _ => Some(bits(ty)? / 8),
    };
    let (name, kind, encoding) = match ty.as_complex() {
        Some(part) => ("complex", real_kind(part)?, "complex_float"),
        None if ty.is_float() => ("real", real_kind(ty)?, "float"),
        None if ty.is(&types::LOGICAL) || ty == Type::I1 => ("logical", size / 8, "boolean"),
        None if types::is_unsigned(ty) => ("unsigned", size / 8, "unsigned"),
        None if types::is_integer(ty) => ("integer", size / 8, "signed"),
        None => return None,
    };
    Some(basic(&format!("{name}(kind={kind})"), size, encoding))
}

pub struct Describer {
    /// By `type%component`.
    component_bounds: HashMap<Name, Vec<i64>>,
    /// The identity by which each derived type is referred to while it is described.
    identities: Mutex<HashMap<Type, Attr>>,
    /// The whole description of each derived type that a variable has.
    records: Mutex<HashMap<Type, Option<Attr>>>,
}

impl Describer {
    pub fn new(component_bounds: HashMap<Name, Vec<i64>>) -> Describer {
        Describer { component_bounds, identities: Mutex::default(), records: Mutex::default() }
    }

    /// Describes memory that holds a `ty`.
    pub fn of(&self, ty: Type, lower: LowerBounds<'_>) -> Option<Attr> {
        Walk { describer: self, entered: None }.stored(ty, lower)
    }

    /// Describes a contiguous array by a subrange for each dimension.
    pub fn array(&self, element: Type, ranges: &[Attr]) -> Option<Attr> {
        let fields = [("baseType", self.of(element, LowerBounds::Natural)?), ("elements", Attr::array(ranges))];
        Some(tagged(&llvm::DI_COMPOSITE_TYPE, "array_type", &fields))
    }
}

struct Walk<'a> {
    describer: &'a Describer,
    /// Within a derived type, those that are described already. Each is spelt out once, since types may form cycles.
    entered: Option<HashSet<Type>>,
}

impl Walk<'_> {
    fn stored(&mut self, ty: Type, lower: LowerBounds<'_>) -> Option<Attr> {
        if let Some(contents) = types::box_contents(ty) {
            return self.descriptor(contents, lower);
        }
        if let Some(array) = types::as_array(ty) {
            let fixed = if let LowerBounds::Fixed(fixed) = lower { fixed } else { &[] };
            let range = |(at, &extent): (usize, &i64)| {
                let fields = [("count", number(extent)), ("lowerBound", number(fixed.get(at).copied().unwrap_or(1)))];
                (extent != DYNAMIC).then(|| Record::build(&llvm::DI_SUBRANGE, &fields))
            };
            let ranges: Vec<Attr> = array.shape.iter().enumerate().map(range).collect::<Option<_>>()?;
            let fields = [("baseType", self.element(array.element)?), ("elements", Attr::array(&ranges))];
            return Some(tagged(&llvm::DI_COMPOSITE_TYPE, "array_type", &fields));
        }
        self.element(ty)
    }

    fn descriptor(&mut self, contents: Type, lower: LowerBounds<'_>) -> Option<Attr> {
        let data = types::referent(contents);
        let (address, length) =
            (descriptor_word(0), expression(&format!("push_object_address, plus_uconst {ELEMENT_SIZE}")));
        let has_open_length = types::as_char(types::scalar(data)).is_some_and(|char| char.len.is_none());
        let Some(array) = types::as_array(data) else {
            if has_open_length {
                return Some(string(&[("stringLengthExp", length), ("stringLocationExp", address)]));
            }
            return Some(pointer_to(self.element(data)));
        };
        let element =
            if has_open_length { string(&[("stringLengthExp", length)]) } else { self.element(array.element)? };
        let mut fields = vec![("baseType", element), ("dataLocation", address)];
        if contents != data {
            let state = if contents.is(&types::HEAP) { "allocated" } else { "associated" };
            fields.push((state, expression("push_object_address, deref, lit0, ne")));
        }
        let mut ranges = Vec::new();
        if types::rank(data).is_none() {
            fields.push(("rank", expression(&format!("push_object_address, plus_uconst {RANK}, deref_size 1"))));
            // The number of the dimension is on the stack.
            let word = |offset: usize| {
                let start = format!("push_object_address, over, constu {DIMENSION_BYTES}, mul");
                expression(&format!("{start}, plus_uconst {}, plus, deref", DIMENSIONS + offset))
            };
            let bounds = [("lowerBound", word(0)), ("count", word(8)), ("stride", word(16))];
            ranges.push(Record::build(&llvm::DI_GENERIC_SUBRANGE, &bounds));
        }
        for at in 0..types::rank(data).unwrap_or(0) {
            let word = |offset| descriptor_word(DIMENSIONS + at * DIMENSION_BYTES + offset);
            let first = match lower {
                LowerBounds::Natural => word(0),
                LowerBounds::Fixed(fixed) => number(fixed.get(at).copied().unwrap_or(1)),
            };
            let bounds = [("lowerBound", first), ("count", word(8)), ("stride", word(16))];
            ranges.push(Record::build(&llvm::DI_SUBRANGE, &bounds));
        }
        fields.push(("elements", Attr::array(&ranges)));
        Some(tagged(&llvm::DI_COMPOSITE_TYPE, "array_type", &fields))
    }

    fn element(&mut self, ty: Type) -> Option<Attr> {
        if let Some(char) = types::as_char(ty) {
            char.len.and(bits(ty)).map(|bits| string(&[("sizeInBits", number(bits))]))
        } else if ty.is(&types::BOX_PROC) || ty.as_function().is_some() || types::pointee(ty).is_some() {
            Some(pointer_to(None))
        } else if !ty.is(&types::RECORD) {
            number_type(ty)
        } else if self.entered.is_some() {
            self.record(ty)
        } else {
            let mut records = self.describer.records.lock().unwrap_or_else(PoisonError::into_inner);
            let mut walk = Walk { describer: self.describer, entered: Some(HashSet::default()) };
            *records.entry(ty).or_insert_with(|| walk.record(ty))
        }
    }

    fn record(&mut self, ty: Type) -> Option<Attr> {
        let (record, size, offsets) = (types::as_record(ty)?, bits(ty)?, field_offsets(ty).ok()?);
        let mut identities = self.describer.identities.lock().unwrap_or_else(PoisonError::into_inner);
        let identity = ("recId", *identities.entry(ty).or_insert_with(|| Attr::distinct(Attr::unit())));
        drop(identities);
        if !self.entered.get_or_insert_default().insert(ty) {
            return Some(Record::build(&llvm::DI_COMPOSITE_TYPE, &[identity, ("isRecSelf", Attr::bool(true))]));
        }
        let mut members = Vec::new();
        for (at, (&field, offset)) in record.fields.types.iter().zip(offsets).enumerate() {
            let name = record.fields.name(at)?;
            let fixed = self.describer.component_bounds.get(&Name::new(format!("{}%{name}", record.name)));
            let lower =
                fixed.filter(|_| !types::is_box(field)).map_or(LowerBounds::Natural, |it| LowerBounds::Fixed(it));
            let Some(described) = self.stored(field, lower) else { continue };
            // A private component's name starts with that of its type.
            let name = Attr::string(name.as_str().rsplit('.').next()?);
            let fields = [("name", name), ("baseType", described), ("offsetInBits", number(8 * offset))];
            members.push(tagged(&llvm::DI_DERIVED_TYPE, "member", &fields));
        }
        let name = Attr::string(names::parts(record.name).map_or(record.name.as_str(), |parts| parts.name));
        let fields = [identity, ("name", name), ("sizeInBits", number(size)), ("elements", Attr::array(&members))];
        Some(tagged(&llvm::DI_COMPOSITE_TYPE, "structure_type", &fields))
    }
}
