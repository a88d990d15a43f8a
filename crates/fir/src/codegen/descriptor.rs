//! Reading and building descriptors.

use std::sync::LazyLock;

use terrace_dialects::llvm::{self, GepIndex, IntPredicate};
use terrace_dialects::mixed::Mixed::{self, Dynamic, Static};
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Attr, Op, Params, Result, SmallVec, Type, Value, bail, ensure};
use terrace_lower::llvm::{Cx, in_entry_block};

use super::global::in_initializer;
use super::layout::{addendum_lengths, descriptor_type};
use super::number::Number;
use crate::types::{self, MAX_RANK};

const VERSION: i64 = 20240719;
const HEADER_BYTES: i64 = 24;
const DIMENSION_BYTES: i64 = 24;
/// The position of the dimensions among the fields.
const DIMENSIONS: i32 = 7;
/// A bit of [`Field::Extra`].
const HAS_ADDENDUM: i64 = 1;
pub const IS_POINTER: i64 = 1;
pub const IS_ALLOCATABLE: i64 = 2;

/// The integers in the header, by position.
#[derive(Clone, Copy)]
pub enum Field {
    ElementSize = 1,
    Rank = 3,
    TypeCode = 4,
    Attribute = 5,
    Extra = 6,
}

/// The integers of a dimension, by position.
#[derive(Clone, Copy)]
pub enum Bound {
    Lower,
    Extent,
    Stride,
}

#[derive(Clone, Copy)]
pub struct Dimension {
    pub lower: Mixed,
    pub extent: Mixed,
    /// In bytes.
    pub stride: Mixed,
}

pub type Dimensions = SmallVec<[Dimension; 4]>;

/// What a descriptor says about each element.
pub struct Element {
    pub size: Mixed,
    pub code: Mixed,
    /// The address of the description of its derived type.
    pub description: Option<Value>,
}

/// The TBAA tags of an access to a descriptor, or else to data.
pub fn access_tag(to_descriptor: bool) -> Attr {
    static TAGS: LazyLock<[Attr; 2]> =
        LazyLock::new(|| ["data", "descriptor"].map(|name| Attr::array(&[llvm::tbaa_tag("Fortran", name)])));
    TAGS[usize::from(to_descriptor)]
}

fn tag(cx: &mut Cx<'_>, access: Op) {
    if cx.scope.options.level > 0 {
        cx.set_attr(access, "tbaa", Some(access_tag(true)));
    }
}

/// A place on the stack that is reserved once, however often the op runs.
pub fn stack_slot(cx: &mut Cx<'_>, ty: Type) -> Value {
    in_entry_block(cx, |cx| {
        let one = llvm::int(cx, Type::I32, 1);
        llvm::alloca(cx, one, ty, llvm::ptr())
    })
}

/// What stands for a `!fir.box` that is the struct `contents`.
pub fn as_box_value(cx: &mut Cx<'_>, contents: Value) -> Value {
    if in_initializer(cx) {
        return contents;
    }
    let slot = stack_slot(cx, cx.ty(contents));
    let store = llvm::store(cx, contents, slot);
    tag(cx, store.id);
    slot
}

pub fn attribute_of(ty: Type) -> i64 {
    match types::box_contents(ty) {
        Some(contents) if contents.is(&types::POINTER) => IS_POINTER,
        Some(contents) if contents.is(&types::HEAP) => IS_ALLOCATABLE,
        _ => 0,
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    /// Its address or, in the region of a global, the struct.
    pub value: Value,
    /// A `!fir.box` or `!fir.class`.
    pub ty: Type,
}

impl Descriptor {
    /// `old` is a descriptor or the address of one, and `new` stands for it.
    pub fn of(cx: &Cx<'_>, old: Value, new: Value) -> Descriptor {
        let source = cx.producer::<UnrealizedCast>(new).and_then(|cast| cast.inputs.first().copied());
        let value = source.filter(|&source| llvm::is_aggregate(cx.ty(source))).unwrap_or(new);
        Descriptor { value, ty: types::pointee(cx.ty(old)).unwrap_or(cx.ty(old)) }
    }

    pub fn struct_type(self) -> Type {
        descriptor_type(types::rank(self.ty).unwrap_or(MAX_RANK), addendum_lengths(self.ty))
    }

    fn is_address(self, cx: &Cx<'_>) -> bool {
        llvm::is_pointer(cx.ty(self.value))
    }

    fn load(cx: &mut Cx<'_>, address: Value, ty: Type) -> Value {
        let value = llvm::load(cx, address, ty);
        cx.def_op(value).into_iter().for_each(|load| tag(cx, load));
        value
    }

    /// The whole struct.
    pub fn contents(self, cx: &mut Cx<'_>) -> Value {
        if self.is_address(cx) { Descriptor::load(cx, self.value, self.struct_type()) } else { self.value }
    }

    fn read(self, cx: &mut Cx<'_>, path: &[GepIndex], ty: Type) -> Result<Value> {
        if self.is_address(cx) {
            // The header and the dimensions lie at the same offsets whatever the rank.
            let layout = descriptor_type(types::rank(self.ty).filter(|&rank| rank > 0).unwrap_or(MAX_RANK), 0);
            let indices: SmallVec<[GepIndex; 4]> = [0.into()].iter().chain(path).copied().collect();
            let address = if *path == [0.into()] { self.value } else { llvm::gep(cx, layout, self.value, &indices) };
            return Ok(Descriptor::load(cx, address, ty));
        }
        let constant =
            |index: &GepIndex| if let GepIndex::Constant(index) = *index { Some(index.into()) } else { None };
        let position = path.iter().map(constant).collect::<Option<SmallVec<[i64; 4]>>>();
        let Some(position) = position.filter(|position| llvm::type_at(cx.ty(self.value), position) == Some(ty)) else {
            bail!("a constant '{}' has no such field", self.ty)
        };
        Ok(llvm::extractvalue(cx, self.value, &position))
    }

    pub fn base(self, cx: &mut Cx<'_>) -> Result<Value> {
        self.read(cx, &[0.into()], llvm::ptr())
    }

    pub fn field(self, cx: &mut Cx<'_>, field: Field) -> Result<Mixed> {
        let ty = if matches!(field, Field::ElementSize) { Type::I64 } else { Type::I8 };
        let value = self.read(cx, &[(field as i32).into()], ty)?;
        Ok(Mixed::of(cx, value))
    }

    pub fn bound(self, cx: &mut Cx<'_>, dimension: Mixed, bound: Bound) -> Result<Mixed> {
        let path = [DIMENSIONS.into(), dimension.to_gep_index(cx), (bound as i32).into()];
        self.read(cx, &path, Type::I64).map(Dynamic)
    }

    /// Whether `field` has any of `bits`.
    pub fn test(self, cx: &mut Cx<'_>, field: Field, bits: i64) -> Result<Value> {
        let (field, bits) = (self.read(cx, &[(field as i32).into()], Type::I8)?, llvm::int(cx, Type::I8, bits));
        let (common, zero) = (llvm::and(cx, field, bits), llvm::int(cx, Type::I8, 0));
        Ok(llvm::icmp(cx, IntPredicate::Ne, common, zero))
    }

    /// How many bytes come before the addendum.
    fn addendum_offset(self, cx: &mut Cx<'_>) -> Result<Mixed> {
        let rank = types::rank(self.ty).map_or_else(|| self.field(cx, Field::Rank), |rank| Ok(Static(rank as i64)))?;
        Ok(rank.times(cx, Static(DIMENSION_BYTES)).plus(cx, Static(HEADER_BYTES)))
    }

    /// The address of word `index` of the addendum: the description, and then each LEN parameter.
    pub fn addendum_word(self, cx: &mut Cx<'_>, index: i64) -> Result<Value> {
        ensure!(self.is_address(cx), "a constant descriptor has no address");
        Ok(self.addendum_offset(cx)?.plus(cx, Static(8 * index)).past(cx, self.value, Type::I8))
    }

    /// The address of the description of the dynamic type, or null.
    pub fn description(self, cx: &mut Cx<'_>) -> Result<Value> {
        let null = llvm::mlir_zero(cx, llvm::ptr());
        if !types::has_addendum(self.ty) {
            return Ok(null);
        }
        if !self.is_address(cx) {
            return self.read(cx, &[(DIMENSIONS + i32::from(types::rank(self.ty) != Some(0))).into()], llvm::ptr());
        }
        let address = self.addendum_word(cx, 0)?;
        if types::element_behind(self.ty) != Type::NONE {
            return Ok(Descriptor::load(cx, address, llvm::ptr()));
        }
        // One that was made for an intrinsic type ends where the addendum would start.
        let has_addendum = self.test(cx, Field::Extra, HAS_ADDENDUM)?;
        let readable = llvm::select(cx, has_addendum, address, self.value);
        let word = Descriptor::load(cx, readable, llvm::ptr());
        Ok(llvm::select(cx, has_addendum, word, null))
    }

    pub fn dynamic_element(self, cx: &mut Cx<'_>) -> Result<Element> {
        let (size, code) = (self.field(cx, Field::ElementSize)?, self.field(cx, Field::TypeCode)?);
        Ok(Element { size, code, description: Some(self.description(cx)?) })
    }

    pub fn copy_to(self, cx: &mut Cx<'_>, destination: Value, volatile: bool) -> Result {
        ensure!(self.is_address(cx), "a constant descriptor has no address");
        let lengths = addendum_lengths(self.ty) as i64;
        let addendum = Static(if lengths > 0 { 8 * (1 + lengths) } else { 0 });
        let size = self.addendum_offset(cx)?.plus(cx, addendum).value_as(cx, Type::I32);
        let copy = llvm::intr_memcpy(cx, destination, self.value, size, volatile);
        tag(cx, copy.id);
        Ok(())
    }
}

/// All that goes into a new descriptor of type `ty`.
pub struct NewDescriptor {
    pub ty: Type,
    pub base: Value,
    pub element: Element,
    pub dimensions: Dimensions,
    pub lengths: SmallVec<[Mixed; 4]>,
    pub allocator: i64,
}

impl NewDescriptor {
    /// Two constants hold all that is known, and the rest is inserted.
    pub fn build(self, cx: &mut Cx<'_>) -> Value {
        let (rank, lengths) = (self.dimensions.len(), addendum_lengths(self.ty));
        let (ty, addendum) = (descriptor_type(rank, lengths), i64::from(DIMENSIONS) + i64::from(rank > 0));
        let mut computed = SmallVec::<[(SmallVec<[i64; 3]>, Mixed, Type); 8]>::new();
        let mut place = |position: &[i64], number: Mixed, ty: Type| match number {
            Static(number) => number,
            Dynamic(_) => {
                computed.push((position.into(), number, ty));
                0
            }
        };

        let extra = self.allocator << 1 | if lengths > 0 { HAS_ADDENDUM } else { 0 };
        let header = [
            (self.element.size, Type::I64),
            (Static(VERSION), Type::I32),
            (Static(rank as i64), Type::I8),
            (self.element.code, Type::I8),
            (Static(attribute_of(self.ty)), Type::I8),
            (Static(extra), Type::I8),
        ];
        let field_count = llvm::as_struct(ty).map_or(0, |whole| whole.fields.len());
        let mut fields = vec![Attr::dialect(&llvm::ZERO, Params::NONE); field_count];
        for (position, (number, ty)) in (1..).zip(header) {
            fields[position as usize] = Attr::int(ty, place(&[position], number, ty));
        }
        let mut bounds = Vec::new();
        for (index, &Dimension { lower, extent, stride }) in (0..).zip(&self.dimensions) {
            for (bound, number) in (0..).zip([lower, extent, stride]) {
                bounds.extend(place(&[DIMENSIONS.into(), index, bound], number, Type::I64).to_le_bytes());
            }
        }
        let positions = (0..lengths as i64).map(|index| SmallVec::from_slice(&[addendum + 1, index]));
        computed.extend(positions.zip(self.lengths).map(|(position, length)| (position, length, Type::I64)));

        let mut contents = llvm::mlir_constant(cx, Attr::array(&fields), ty);
        if let Some(array) = llvm::member_type(ty, DIMENSIONS.into()).filter(|_| rank > 0) {
            let bounds = Attr::dense_from_bytes(Type::tensor(&[rank as i64, 3], Type::I64), &bounds);
            let bounds = llvm::mlir_constant(cx, bounds, array);
            contents = llvm::insertvalue(cx, contents, bounds, &[DIMENSIONS.into()]);
        }
        contents = llvm::insertvalue(cx, contents, self.base, &[0]);
        for (position, number, ty) in computed {
            let value = number.value_as(cx, ty);
            contents = llvm::insertvalue(cx, contents, value, &position);
        }
        if let Some(description) = self.element.description.filter(|_| lengths > 0) {
            contents = llvm::insertvalue(cx, contents, description, &[addendum]);
        }
        as_box_value(cx, contents)
    }
}
