//! Reads and writes that may permute, broadcast, and run past the edge.

use terrace_ir::class::{AffineMapAttr, AnyType, AnyVector, RankedTensor};
use terrace_ir::{
    AffineExpr, AffineMap, Attr, Body, Diagnostic, Draft, Effects, Field, Op, Parser, Printer, Result, SmallVec, Type,
    Value, Values, Verifier, bail, emit, ensure, ops,
};

use super::{
    BoolArray, DIALECT, Dim, Dims, Indexable, RankedMask, check_indices, check_type, dims, fold, vector_of, vector_type,
};
use crate::bufferization::Bufferize;

ops! {
    /// Reads a box that starts at `indices`. `permutation_map` gives the dimension of `base` along which each
    /// of the vector's runs, or 0 to broadcast. Elements that are masked off or outside `base` are `padding`.
    ///
    ///     %r = vector.transfer_read %m[%i, %j], %pad {in_bounds = [true, false]} : memref<?x?xf32>, vector<4x8xf32>
    #[op("vector.transfer_read", verify = verify_read, parse = parse_read, print = print_read, fold = fold::fold_read)]
    #[op(effects = |op, ir| effect_on(ir, op.base, Effects::READ))]
    #[op(implements(Bufferize::DEFAULT))]
    struct TransferRead {
        #[read]
        base: Operand<Indexable>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        permutation_map: Prop<AffineMapAttr>,
        padding: Operand<AnyType>,
        mask: Option<Operand<RankedMask>>,
        in_bounds: Prop<BoolArray>,
        result: Def<AnyVector>,
    }

    /// Writes a box that starts at `indices`, but not elements that are masked off or outside `base`.
    /// For a tensor, it gives the new tensor.
    ///
    ///     vector.transfer_write %v, %m[%i, %j], %mask : vector<8xf32>, memref<?x?xf32>
    #[op("vector.transfer_write", verify = verify_write, parse = parse_write, print = print_write)]
    #[op(implements(crate::shaping::DestinationStyle::SECOND))]
    #[op(fold = fold::fold_write)]
    #[op(effects = |op, ir| effect_on(ir, op.base, Effects::WRITE))]
    #[op(implements(BUFFERIZE_WRITE))]
    struct TransferWrite {
        value: Operand<AnyVector>,
        #[write]
        base: Operand<Indexable>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        permutation_map: Prop<AffineMapAttr>,
        mask: Option<Operand<RankedMask>>,
        in_bounds: Prop<BoolArray>,
        result: Option<Def<RankedTensor>>,
    }
}

/// What a read and a write have in common.
#[derive(Clone)]
pub struct Transfer {
    pub id: Op,
    pub base: Value,
    pub indices: Values,
    pub map: AffineMap,
    pub mask: Option<Value>,
    pub in_bounds: SmallVec<[bool; 4]>,
    /// What is read or written.
    pub vector: Value,
}

fn flags(items: &[Attr]) -> SmallVec<[bool; 4]> {
    items.iter().filter_map(|item| item.as_bool()).collect()
}

impl TransferRead {
    pub fn transfer(&self) -> Transfer {
        let &TransferRead { id, base, permutation_map: map, mask, result: vector, .. } = self;
        Transfer {
            id,
            base,
            indices: Values::from_slice(&self.indices),
            map,
            mask,
            in_bounds: flags(self.in_bounds),
            vector,
        }
    }
}

impl TransferWrite {
    pub fn transfer(&self) -> Transfer {
        let &TransferWrite { id, base, permutation_map: map, mask, value: vector, .. } = self;
        Transfer {
            id,
            base,
            indices: Values::from_slice(&self.indices),
            map,
            mask,
            in_bounds: flags(self.in_bounds),
            vector,
        }
    }
}

impl Transfer {
    pub fn of(ir: &Body, op: Op) -> Option<Transfer> {
        ir.view::<TransferRead>(op).map(|op| op.transfer()).or_else(|| Some(ir.view::<TransferWrite>(op)?.transfer()))
    }

    pub fn may_overrun(&self) -> bool {
        self.in_bounds.contains(&false)
    }

    /// Whether the vector runs along the last dimensions of the base, in order.
    pub fn is_minor_identity(&self) -> bool {
        minor_identity(self.map.dims(), self.map.results().len()) == Some(self.map)
    }
}

fn effect_on(ir: &Body, base: Value, effect: Effects) -> Effects {
    if ir.ty(base).is_memref() { effect } else { Effects::empty() }
}

/// The map from `dims` dimensions to the last `results` of them.
pub fn minor_identity(dims: usize, results: usize) -> Option<AffineMap> {
    Some(AffineMap::projection(dims, dims.checked_sub(results)?..dims))
}

fn default_map(base: Type, vector: Type) -> Option<AffineMap> {
    if base.rank() == Some(0) && vector.shape() == Some(&[1]) {
        return Some(AffineMap::new(0, 0, &[AffineExpr::constant(0)]));
    }
    minor_identity(base.rank()?, vector.rank()?.checked_sub(dims(base.element()?).len())?)
}

/// A mask has the dimensions that are not broadcast, in the order of the base's.
pub fn transfer_mask_type(vector: Type, map: AffineMap) -> Option<Type> {
    let dims = Some(dims(vector)).filter(|dims| dims.len() == map.results().len())?;
    let mut along: Vec<(usize, Dim)> =
        map.results().iter().zip(dims).filter_map(|(result, dim)| Some((result.as_dim()?, dim))).collect();
    along.sort_by_key(|&(position, _)| position);
    let dims: Dims = along.into_iter().map(|(_, dim)| dim).collect();
    Some(vector_of(if dims.is_empty() { &[Dim::UNIT] } else { &dims }, Type::I1))
}

fn check_transfer(ir: &Body, op: &Transfer) -> Result {
    let (base, vector) = (ir.ty(op.base), ir.ty(op.vector));
    let element = base.element_or_self();
    check_indices(base, &op.indices)?;
    let row_bits = |ty: Type| {
        let width = ty.element_or_self().storage_width()?;
        Some(i128::from(width) * i128::from(dims(ty).last().map_or(1, |dim| dim.size)))
    };
    if let (Some(row), Some(unit @ 1..)) = (row_bits(vector), row_bits(element)) {
        ensure!(row % unit == 0, "needs each row of '{vector}' to be a whole number of '{element}'");
    }
    let Some(rank) = vector_type(ir, op.vector).rank().checked_sub(dims(element).len()) else {
        bail!("has a vector of lower rank than the elements of '{base}'")
    };
    ensure!(op.map.symbols() == 0 && op.map.dims() == op.indices.len(), "needs a map from the dimensions of '{base}'");
    ensure!(op.map.results().len() == rank, "needs a map with {rank} results");
    ensure!(op.in_bounds.len() == rank, "needs {rank} flags in 'in_bounds'");
    let moving: Vec<AffineExpr> =
        op.map.results().iter().copied().filter(|result| result.as_constant() != Some(0)).collect();
    let is_projection = AffineMap::new(op.map.dims(), 0, &moving).as_projected_permutation().is_some();
    ensure!(is_projection, "needs a map whose results are distinct dimensions or 0");
    match (op.mask, transfer_mask_type(vector, op.map)) {
        (None, _) => Ok(()),
        (Some(mask), Some(expected)) => check_type(ir, "a mask", mask, expected),
        (Some(_), None) => bail!("cannot have a mask for '{base}', whose elements are vectors"),
    }
}

fn verify_read(op: TransferRead, v: &Verifier<'_>) -> Result {
    check_transfer(v, &op.transfer())?;
    let element = v.ty(op.base).element_or_self();
    ensure!(element.is_vector() || element.is_vector_element(), "cannot read elements of type '{element}'");
    check_type(v, "padding", op.padding, element)
}

fn verify_write(op: TransferWrite, v: &Verifier<'_>) -> Result {
    check_transfer(v, &op.transfer())?;
    ensure!(op.permutation_map.results().iter().all(|result| result.as_dim().is_some()), "cannot broadcast");
    match op.result {
        Some(result) => check_type(v, "a result", result, v.ty(op.base)),
        None if v.ty(op.base).is_tensor() => bail!("needs a result, since it writes to a tensor"),
        None => Ok(()),
    }
}

/// The fields of a read or a write that both spell alike.
struct Fields {
    base: Field,
    indices: Field,
    mask: Field,
    map: Field,
    in_bounds: Field,
}

macro_rules! fields_of {
    ($op:ident) => {
        Fields {
            base: $op::BASE,
            indices: $op::INDICES,
            mask: $op::MASK,
            map: $op::PERMUTATION_MAP.into(),
            in_bounds: $op::IN_BOUNDS.into(),
        }
    };
}

impl Fields {
    /// `%base[%i, %j]`.
    fn parse_place(&self, p: &mut Parser<'_>, draft: &mut Draft) -> Result {
        draft.add_operand(self.base, p.operand()?);
        draft.add_operands(self.indices, p.between("[", "]", Parser::operands)?);
        Ok(())
    }

    /// `, %mask {attributes} : type, type`.
    fn parse_rest(&self, p: &mut Parser<'_>, draft: &mut Draft) -> Result<[Type; 2]> {
        if p.eat(",") {
            draft.add_operand(self.mask, p.operand()?);
        }
        p.attr_dict(draft)?;
        p.expect(":")?;
        let loc = p.loc();
        p.types()?[..].try_into().map_err(|_| Diagnostic::error(loc, "expected two types"))
    }

    /// Fills in what the text leaves out.
    fn complete(&self, draft: &mut Draft, base: Type, vector: Type) -> Result {
        ensure!(vector.is_vector(), "needs a vector, but has '{vector}'");
        ensure!(!base.is_vector() && base.rank().is_some(), "needs a ranked memref or tensor, but has '{base}'");
        let map = draft.prop(self.map).map_or_else(|| default_map(base, vector), Attr::as_affine_map);
        let Some(map) = map else { bail!("needs an affine map in 'permutation_map' to fit '{vector}' to '{base}'") };
        draft.add_type(self.base, base);
        draft.set_prop(self.map, Attr::affine_map(map));
        if draft.prop(self.in_bounds).is_none() {
            draft.set_prop(self.in_bounds, Attr::array(&vec![Attr::bool(false); map.results().len()]));
        }
        if draft.operands(self.mask).next().is_some() {
            let Some(ty) = transfer_mask_type(vector, map) else {
                bail!("needs a map of the vector's rank to have a mask")
            };
            draft.add_type(self.mask, ty);
        }
        Ok(())
    }

    fn print_rest(&self, p: &mut Printer<'_>, op: &Transfer, [first, second]: [Value; 2]) {
        op.mask.into_iter().for_each(|mask| emit!(p, ", ", mask));
        let implied =
            [op.is_minor_identity().then_some(self.map), (!op.in_bounds.contains(&true)).then_some(self.in_bounds)];
        p.attr_dict(op.id, &implied.into_iter().flatten().collect::<SmallVec<[Field; 2]>>());
        emit!(p, " : ", p.ir.ty(first), ", ", p.ir.ty(second));
    }
}

fn parse_read(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let fields = fields_of!(TransferRead);
    fields.parse_place(p, draft)?;
    p.expect(",")?;
    draft.add_operand(TransferRead::PADDING, p.operand()?);
    let [base, vector] = fields.parse_rest(p, draft)?;
    draft.add_type(TransferRead::PADDING, base.element_or_self());
    draft.add_type(TransferRead::RESULT, vector);
    fields.complete(draft, base, vector)
}

fn print_read(op: TransferRead, p: &mut Printer<'_>) {
    emit!(p, " ", op.base, "[", op.indices, "], ", op.padding);
    fields_of!(TransferRead).print_rest(p, &op.transfer(), [op.base, op.result]);
}

fn parse_write(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let fields = fields_of!(TransferWrite);
    draft.add_operand(TransferWrite::VALUE, p.operand()?);
    p.expect(",")?;
    fields.parse_place(p, draft)?;
    let [vector, base] = fields.parse_rest(p, draft)?;
    draft.add_type(TransferWrite::VALUE, vector);
    if base.is_tensor() {
        draft.add_type(TransferWrite::RESULT, base);
    }
    fields.complete(draft, base, vector)
}

fn print_write(op: TransferWrite, p: &mut Printer<'_>) {
    emit!(p, " ", op.value, ", ", op.base, "[", op.indices, "]");
    fields_of!(TransferWrite).print_rest(p, &op.transfer(), [op.value, op.base]);
}

const BUFFERIZE_WRITE: Bufferize = Bufferize {
    describe: |ir, op, accesses| accesses[0].reads = !overwrites_all(ir, &terrace_ir::Read::read(ir, op)),
    ..Bufferize::DEFAULT
};

/// Whether `op` writes every element of its tensor.
fn overwrites_all(ir: &Body, op: &TransferWrite) -> bool {
    let (Some(shape), Some(vector)) = (ir.ty(op.base).shape(), ir.ty(op.value).shape()) else { return false };
    let covers = |(&dim, &written): (&usize, &i64)| (0..=written).contains(&shape[dim]);
    op.mask.is_none()
        && super::masking_op(ir, op.id).is_none()
        && op.indices.iter().all(|&index| ir.constant_i64(index) == Some(0))
        && op.permutation_map.as_permutation().is_some_and(|dims| dims.iter().zip(vector).all(covers))
}
