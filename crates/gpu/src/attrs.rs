//! Enumerations, and the attributes that map loops to processors.

use terrace_dialects::scf::DeviceMapping;
use terrace_ir::{Attr, AttrDef, Params, Parser, Printer, Result, Type, attr_classes, bail, emit, ensure, enums};

use crate::objects;

pub(crate) const DEFS: &[&AttrDef] = &[
    AddressSpace::DEF,
    Dimension::DEF,
    Reduction::DEF,
    ShuffleMode::DEF,
    BroadcastKind::DEF,
    MatrixOperator::DEF,
    Pruning::DEF,
    TransposeMode::DEF,
    ProductPhase::DEF,
    &BLOCK,
    &WARPGROUP,
    &WARP,
    &THREAD,
    &LANE,
    &MASK,
    &MEMORY_SPACE,
    &LOOP_MAPPING,
    &objects::OBJECT,
    &objects::SELECT_OBJECT,
    &objects::KERNEL_METADATA,
    &objects::KERNEL_TABLE,
];

enums! {
    pub enum AddressSpace: attr("gpu", "address_space") {
        Global = (1, "global"),
        Workgroup = (2, "workgroup"),
        Private = (3, "private"),
    }

    pub enum Dimension: bare_attr("gpu", "dim") {
        X = (0, "x"),
        Y = (1, "y"),
        Z = (2, "z"),
    }

    pub enum Reduction: bare_attr("gpu", "all_reduce_op") {
        Add = (0, "add"),
        Mul = (1, "mul"),
        MinUI = (2, "minui"),
        MinSI = (3, "minsi"),
        MinNumF = (4, "minnumf"),
        MaxUI = (5, "maxui"),
        MaxSI = (6, "maxsi"),
        MaxNumF = (7, "maxnumf"),
        And = (8, "and"),
        Or = (9, "or"),
        Xor = (10, "xor"),
        MinimumF = (11, "minimumf"),
        MaximumF = (12, "maximumf"),
    }

    pub enum ShuffleMode: bare_attr("gpu", "shuffle_mode") {
        Xor = (0, "xor"),
        Down = (1, "down"),
        Up = (2, "up"),
        Idx = (3, "idx"),
    }

    pub enum BroadcastKind: bare_attr("gpu", "broadcast") {
        FirstActiveLane = (0, "first_active_lane"),
        SpecificLane = (1, "specific_lane"),
    }

    pub enum MatrixOperator: bare_attr("gpu", "mma_element_wise") {
        AddF = (0, "addf"),
        MulF = (1, "mulf"),
        SubF = (2, "subf"),
        MaxF = (3, "maxf"),
        MinF = (4, "minf"),
        DivF = (5, "divf"),
        AddI = (6, "addi"),
        MulI = (7, "muli"),
        SubI = (8, "subi"),
        DivS = (9, "divs"),
        DivU = (10, "divu"),
        NegateF = (11, "negatef"),
        NegateS = (12, "negates"),
        ExtF = (13, "extf"),
    }

    pub enum Pruning: bare_attr("gpu", "prune_2to4_spmat_flag") {
        None = (0, "NONE"),
        PruneOnly = (1, "PRUNE_ONLY"),
        PruneAndCheck = (2, "PRUNE_AND_CHECK"),
    }

    pub enum TransposeMode: bare_attr("gpu", "mat_transpose_mode") {
        None = (0, "NON_TRANSPOSE"),
        Transpose = (1, "TRANSPOSE"),
        Conjugate = (2, "CONJUGATE_TRANSPOSE"),
    }

    pub enum ProductPhase: bare_attr("gpu", "spgemm_work_estimation_or_compute_kind") {
        WorkEstimation = (0, "WORK_ESTIMATION"),
        Compute = (1, "COMPUTE"),
    }

    pub enum Axis: int(Type::I64) {
        X = (0, "x"),
        Y = (1, "y"),
        Z = (2, "z"),
        Linear0 = (3, "linear_dim_0"),
        Linear1 = (4, "linear_dim_1"),
        Linear2 = (5, "linear_dim_2"),
        Linear3 = (6, "linear_dim_3"),
        Linear4 = (7, "linear_dim_4"),
        Linear5 = (8, "linear_dim_5"),
        Linear6 = (9, "linear_dim_6"),
        Linear7 = (10, "linear_dim_7"),
        Linear8 = (11, "linear_dim_8"),
        Linear9 = (12, "linear_dim_9"),
    }

    pub enum Processor: int(Type::I64) {
        BlockX = (0, "block_x"),
        BlockY = (1, "block_y"),
        BlockZ = (2, "block_z"),
        ThreadX = (3, "thread_x"),
        ThreadY = (4, "thread_y"),
        ThreadZ = (5, "thread_z"),
        Sequential = (6, "sequential"),
    }
}

impl Dimension {
    pub const ALL: [Dimension; 3] = [Dimension::X, Dimension::Y, Dimension::Z];
}

impl Reduction {
    pub(crate) fn check(self, element: Type) -> Result {
        let applies = match self {
            Reduction::Add | Reduction::Mul => true,
            Reduction::MinNumF | Reduction::MaxNumF | Reduction::MinimumF | Reduction::MaximumF => element.is_float(),
            _ => element.is_int(),
        };
        ensure!(applies, "cannot combine values of '{element}' by '{}'", self.keyword());
        Ok(())
    }
}

attr_classes! {
    pub ThreeSizes("a dense array of three i32") -> &'a [i64] {
        read: |attr| attr.as_dense_array(Type::I32).filter(|sizes| sizes.len() == 3),
        make: |sizes| Attr::dense_array(Type::I32, sizes),
    }
}

fn holding(def: &'static AttrDef, number: i64) -> Attr {
    Attr::dialect(def, Params { ints: &[number], ..Params::NONE })
}

fn number_in(attr: Attr) -> i64 {
    attr.def().and_then(|def| attr.params(def)).map_or(0, |params| params.ints[0])
}

const fn axis(mnemonic: &'static str, parse: fn(&mut Parser<'_>) -> Result<Attr>) -> AttrDef {
    AttrDef {
        print: |attr, p| emit!(p, "<", Axis::from_value(number_in(attr)).map_or("", Axis::keyword), ">"),
        interfaces: &[&DeviceMapping::Dimension],
        ..AttrDef::new("gpu", mnemonic, parse)
    }
}

fn parse_axis(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    Ok(holding(def, p.angled(Axis::parse)?.value()))
}

static BLOCK: AttrDef = axis("block", |p| parse_axis(p, &BLOCK));
static WARPGROUP: AttrDef = axis("warpgroup", |p| parse_axis(p, &WARPGROUP));
static WARP: AttrDef = axis("warp", |p| parse_axis(p, &WARP));
static THREAD: AttrDef = axis("thread", |p| parse_axis(p, &THREAD));
static LANE: AttrDef = axis("lane", |p| parse_axis(p, &LANE));

static MASK: AttrDef = AttrDef {
    print: |attr, p| emit!(p, "<", number_in(attr).cast_unsigned().to_string(), ">"),
    interfaces: &[&DeviceMapping::Mask],
    ..AttrDef::new("gpu", "mask", |p| Ok(holding(&MASK, p.angled(|p| p.integer::<u64>())?.cast_signed())))
};

static MEMORY_SPACE: AttrDef = AttrDef {
    print: |attr, p| emit!(p, "<", AddressSpace::from_value(number_in(attr)).map_or("", AddressSpace::keyword), ">"),
    interfaces: &[&DeviceMapping::Dimension],
    ..AttrDef::new("gpu", "memory_space", |p| Ok(holding(&MEMORY_SPACE, p.angled(AddressSpace::parse)?.value())))
};

static LOOP_MAPPING: AttrDef =
    AttrDef { print: print_loop_mapping, ..AttrDef::new("gpu", "loop_dim_map", parse_loop_mapping) };

fn parse_loop_mapping(p: &mut Parser<'_>) -> Result<Attr> {
    let mut fields = [None; 3];
    p.list("<", ">", |p| {
        let key = p.keyword()?;
        let Some(index) = ["processor", "map", "bound"].iter().position(|&known| known == key) else {
            bail!("expected 'processor', 'map' or 'bound', but got '{key}'")
        };
        p.expect("=")?;
        let value = if index == 0 { Processor::parse(p)?.to_attr() } else { Attr::affine_map(p.affine_map()?) };
        ensure!(fields[index].replace(value).is_none(), "'{key}' is given twice");
        Ok(())
    })?;
    ensure!(!fields.contains(&None), "the mapping of a loop needs a processor, a map and a bound");
    Ok(Attr::dialect(&LOOP_MAPPING, Params { attrs: &fields, ..Params::NONE }))
}

fn print_loop_mapping(attr: Attr, p: &mut Printer<'_>) {
    if let Some(&[Some(processor), Some(map), Some(bound)]) = attr.params(&LOOP_MAPPING).map(|params| params.attrs)
        && let (Some(processor), Some(map), Some(bound)) =
            (Processor::from_attr(processor), map.as_affine_map(), bound.as_affine_map())
    {
        emit!(p, "<processor = ", processor, ", map = ", map, ", bound = ", bound, ">");
    }
}
