//! The rules on shapes and attributes. The lowering relies on all of them.

use terrace_dialects::func::Func;
use terrace_dialects::tensor::shape_of;
use terrace_ir::{Body, Op, Region, Result, Type, Types, Value, Verifier, View, bail, ensure};

use super::attrs::{lists, text};
use super::geometry::{Indexing, Padding, Slide, others, pick, slides};
use super::*;
use crate::chlo::TopK;

fn element(ir: &Body, tensor: Value) -> Type {
    ir.ty(tensor).element_or_self()
}

fn scalar_like(ir: &Body, tensor: Value) -> Type {
    Type::tensor(&[], element(ir, tensor))
}

fn listed(types: &[Type]) -> String {
    format!("({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

/// Checks that `dims` are different dimensions of a tensor of `rank`.
pub fn check_dims(what: &str, dims: &[i64], rank: usize) -> Result {
    for (position, dim) in dims.iter().enumerate() {
        ensure!((0..rank as i64).contains(dim), "has {dim} in its {what}, which is out of range for rank {rank}");
        ensure!(!dims[..position].contains(dim), "has {dim} twice in its {what}");
    }
    Ok(())
}

/// Checks that `region` takes `arguments`, and ends with a `Terminator` that gives `results`.
pub fn check_region<Terminator: View>(ir: &Body, region: Region, arguments: &[Type], results: &[Type]) -> Result {
    ensure!(ir.types(ir.entry_args(region))[..] == *arguments, "must have a region that takes {}", listed(arguments));
    let last = ir.entry(region).and_then(|block| ir.last_op(block)).filter(|&last| ir.is::<Terminator>(last));
    let is_given = last.is_some_and(|last| ir.operand_types(last)[..] == *results);
    ensure!(is_given, "must have a region that gives {}", listed(results));
    Ok(())
}

fn check_shape(ir: &Body, tensor: Value, shape: &[i64]) -> Result {
    ensure!(shape_of(ir, tensor) == shape, "has '{}' where the shape must be {shape:?}", ir.ty(tensor));
    Ok(())
}

/// Checks that `tensor` has `shape`, and the elements of `like`.
fn check_type(ir: &Body, tensor: Value, shape: &[i64], like: Value) -> Result {
    let wanted = element(ir, like);
    ensure!(element(ir, tensor) == wanted, "has '{}' where the elements must be '{wanted}'", ir.ty(tensor));
    check_shape(ir, tensor, shape)
}

fn check_length(what: &str, length: usize, rank: usize) -> Result {
    ensure!(length == rank, "must have {rank} {what}, but has {length}");
    Ok(())
}

pub fn elementwise(op: Op, v: &Verifier<'_>) -> Result {
    for &operand in v.operands(op) {
        if v.is::<Convert>(op) || !shape_of(v, operand).is_empty() {
            check_shape(v, operand, shape_of(v, v.result(op)))?;
        }
    }
    Ok(())
}

pub fn clamp(op: Clamp, v: &Verifier<'_>) -> Result {
    [op.min, op.max].into_iter().try_for_each(|bound| check_type(v, bound, shape_of(v, bound), op.operand))?;
    elementwise(op.id, v)
}

pub fn reduce_precision(op: ReducePrecision, _: &Verifier<'_>) -> Result {
    ensure!(op.exponent_bits >= 1 && op.mantissa_bits >= 0, "must keep a bit of the exponent, and no negative number");
    Ok(())
}

pub fn bitcast_convert(op: BitcastConvert, v: &Verifier<'_>) -> Result {
    let mut sides = [op.operand, op.result].map(|tensor| (element(v, tensor).bit_width(), shape_of(v, tensor)));
    sides.sort();
    let [(Some(narrow), narrow_shape), (Some(wide), wide_shape)] = sides else {
        ensure!(v.ty(op.operand) == v.ty(op.result), "cannot change the type of complex numbers");
        return Ok(());
    };
    let parts = Some(i64::from(wide / narrow)).filter(|_| wide > narrow);
    let fits = narrow_shape.iter().copied().eq(wide_shape.iter().copied().chain(parts));
    ensure!(wide % narrow == 0 && fits, "must keep the number of bits, in a last dimension if the widths differ");
    Ok(())
}

pub fn iota(op: Iota, v: &Verifier<'_>) -> Result {
    check_dims("dimension", &[op.iota_dimension], shape_of(v, op.result).len())
}

pub fn broadcast_in_dim(op: BroadcastInDim, v: &Verifier<'_>) -> Result {
    let (from, to) = (shape_of(v, op.operand), shape_of(v, op.result));
    check_length("dimensions", op.broadcast_dimensions.len(), from.len())?;
    check_dims("dimensions", op.broadcast_dimensions, to.len())?;
    for (&old, new) in from.iter().zip(pick(to, op.broadcast_dimensions)) {
        ensure!(old == 1 || old == new, "cannot broadcast a size of {old} to {new}");
    }
    check_type(v, op.result, to, op.operand)
}

pub fn reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    ensure!(v.ty(op.operand).element_count() == v.ty(op.result).element_count(), "must keep the number of elements");
    check_type(v, op.result, shape_of(v, op.result), op.operand)
}

pub fn transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let shape = shape_of(v, op.operand);
    check_length("dimensions", op.permutation.len(), shape.len())?;
    check_dims("permutation", op.permutation, shape.len())?;
    check_type(v, op.result, &pick(shape, op.permutation), op.operand)
}

pub fn reverse(op: Reverse, v: &Verifier<'_>) -> Result {
    check_dims("dimensions", op.dimensions, shape_of(v, op.operand).len())
}

pub fn slice(op: Slice, v: &Verifier<'_>) -> Result {
    let (shape, mut sizes) = (shape_of(v, op.operand), Vec::new());
    for list in [op.start_indices, op.limit_indices, op.strides] {
        check_length("ranges", list.len(), shape.len())?;
    }
    for (dim, &size) in shape.iter().enumerate() {
        let (start, limit, stride) = (op.start_indices[dim], op.limit_indices[dim], op.strides[dim]);
        let fits = 0 <= start && start <= limit && limit <= size && stride > 0;
        ensure!(fits, "has the range {start}:{limit}:{stride} in a dimension of size {size}");
        sizes.push(((limit - start) as u64).div_ceil(stride as u64) as i64);
    }
    check_type(v, op.result, &sizes, op.operand)
}

fn check_fits(sizes: &[i64], shape: &[i64]) -> Result {
    let fits = sizes.len() == shape.len() && sizes.iter().zip(shape).all(|(size, &whole)| (0..=whole).contains(size));
    ensure!(fits, "has a slice of shape {sizes:?}, which does not fit in {shape:?}");
    Ok(())
}

pub fn dynamic_slice(op: DynamicSlice, v: &Verifier<'_>) -> Result {
    check_length("indices", op.start_indices.len(), shape_of(v, op.operand).len())?;
    check_fits(op.slice_sizes, shape_of(v, op.operand))?;
    check_type(v, op.result, op.slice_sizes, op.operand)
}

pub fn dynamic_update_slice(op: DynamicUpdateSlice, v: &Verifier<'_>) -> Result {
    check_length("indices", op.start_indices.len(), shape_of(v, op.operand).len())?;
    check_fits(shape_of(v, op.update), shape_of(v, op.operand))?;
    check_type(v, op.update, shape_of(v, op.update), op.operand)
}

pub fn concatenate(op: Concatenate, v: &Verifier<'_>) -> Result {
    ensure!(!op.inputs.is_empty(), "must have an operand");
    let (mut shape, dim, mut total) = (shape_of(v, op.result).to_vec(), op.dimension as usize, 0_i64);
    check_dims("dimension", &[op.dimension], shape.len())?;
    for &input in &op.inputs {
        shape[dim] = shape_of(v, input).get(dim).copied().unwrap_or(0);
        check_type(v, input, &shape, op.result)?;
        total = total.saturating_add(shape[dim]);
    }
    shape[dim] = total;
    check_shape(v, op.result, &shape)
}

impl Pad {
    pub(crate) fn paddings(&self) -> Vec<Padding> {
        let lengths = self.edge_padding_low.iter().zip(self.edge_padding_high).zip(self.interior_padding);
        lengths.map(|((&low, &high), &interior)| Padding { low, high, interior }).collect()
    }
}

pub fn pad(op: Pad, v: &Verifier<'_>) -> Result {
    let (shape, mut sizes) = (shape_of(v, op.operand), Vec::new());
    for list in [op.edge_padding_low, op.edge_padding_high, op.interior_padding] {
        check_length("lengths in each list", list.len(), shape.len())?;
    }
    for (padding, &size) in op.paddings().into_iter().zip(shape) {
        padding.check(size)?;
        sizes.push(padding.padded(size));
    }
    check_type(v, op.padding_value, &[], op.operand)?;
    check_type(v, op.result, &sizes, op.operand)
}

pub fn dot_general(op: DotGeneral, v: &Verifier<'_>) -> Result {
    let [lhs_batch, rhs_batch, lhs_summed, rhs_summed] = lists(op.dot_dimension_numbers);
    let (lhs, rhs) = (shape_of(v, op.lhs), shape_of(v, op.rhs));
    check_dims("left dimensions", &[lhs_batch, lhs_summed].concat(), lhs.len())?;
    check_dims("right dimensions", &[rhs_batch, rhs_summed].concat(), rhs.len())?;
    ensure!(pick(lhs, lhs_batch) == pick(rhs, rhs_batch), "has batching dimensions of different sizes");
    ensure!(pick(lhs, lhs_summed) == pick(rhs, rhs_summed), "has contracting dimensions of different sizes");
    let rows = pick(lhs, &others(lhs.len(), &[lhs_batch, lhs_summed]));
    let columns = pick(rhs, &others(rhs.len(), &[rhs_batch, rhs_summed]));
    check_shape(v, op.result, &[pick(lhs, lhs_batch), rows, columns].concat())
}

impl Convolution {
    pub(crate) fn slides(&self, ir: &Body) -> Result<Vec<Slide>> {
        let [input, kernel, _] = lists(self.dimension_numbers);
        let (shape, sizes) = (pick(shape_of(ir, self.lhs), &input[2..]), pick(shape_of(ir, self.rhs), &kernel[2..]));
        slides(&shape, &sizes, [self.window_strides, self.lhs_dilation, self.rhs_dilation], self.padding)
    }
}

pub fn convolution(op: Convolution, v: &Verifier<'_>) -> Result {
    let (layouts, rank) = (lists::<3>(op.dimension_numbers), shape_of(v, op.lhs).len());
    for (layout, tensor) in layouts.iter().zip([op.lhs, op.rhs, op.result]) {
        ensure!(layout.len() == rank && shape_of(v, tensor).len() == rank, "must have tensors and layouts of one rank");
    }
    check_length("flags in 'reverse'", op.window_reversal.map_or(rank - 2, <[i64]>::len), rank - 2)?;
    let (input, kernel) = (pick(shape_of(v, op.lhs), layouts[0]), pick(shape_of(v, op.rhs), layouts[1]));
    let (features, batches) = (op.feature_group_count, op.batch_group_count);
    ensure!(features.min(batches) == 1, "must have positive group counts, of which one is 1");
    let divides = input[0] % batches == 0 && kernel[1] % features.max(batches) == 0;
    ensure!(divides && kernel[0].checked_mul(features) == Some(input[1]), "has sizes that do not suit its groups");
    let sizes = [input[0] / batches, kernel[1]].into_iter().chain(op.slides(v)?.into_iter().map(|slide| slide.count));
    let mut shape = vec![0; rank];
    for (&dim, size) in layouts[2].iter().zip(sizes) {
        shape[dim as usize] = size;
    }
    check_shape(v, op.result, &shape)
}

pub fn triangular_solve(op: TriangularSolve, v: &Verifier<'_>) -> Result {
    let &[ref batch @ .., rows, columns] = shape_of(v, op.rhs) else { bail!("must have matrices") };
    check_type(v, op.matrix, &[batch, &[if op.left_side { rows } else { columns }; 2]].concat(), op.rhs)
}

pub fn fft(op: Fft, v: &Verifier<'_>) -> Result {
    let (signal, spectrum) =
        if text(op.fft_type) == "IRFFT" { (op.result, op.operand) } else { (op.operand, op.result) };
    let (mut shape, is_real) = (shape_of(v, signal).to_vec(), text(op.fft_type).contains('R'));
    let is_last = (1..=3).contains(&op.fft_length.len()) && shape.ends_with(op.fft_length);
    ensure!(is_last, "must have the sizes of the last one, two or three dimensions as its lengths");
    ensure!(op.fft_length.iter().all(|&length| length < 1 << 31), "has a length that is out of range");
    let Some(part) = element(v, spectrum).as_complex() else { bail!("must have a complex spectrum") };
    let wanted = if is_real { part } else { Type::complex(part) };
    ensure!(element(v, signal) == wanted, "must have a signal of '{wanted}'");
    if let Some(last) = shape.last_mut().filter(|last| is_real && **last > 0) {
        *last = *last / 2 + 1;
    }
    check_shape(v, spectrum, &shape)
}

/// Checks a region that combines two elements of each of `tensors`.
fn check_combiner(ir: &Body, region: Region, tensors: &[Value]) -> Result {
    let scalars: Types = tensors.iter().map(|&tensor| scalar_like(ir, tensor)).collect();
    check_region::<Return>(ir, region, &[&scalars[..], &scalars[..]].concat(), &scalars)
}

/// Checks a reduction whose results have the shape that `reduced` makes of that of its inputs.
fn check_reduction(ir: &Body, op: Op, reduced: impl FnOnce(&[i64]) -> Result<Vec<i64>>) -> Result {
    let (operands, results) = (ir.operands(op), ir.results(op));
    ensure!(!results.is_empty() && operands.len() == 2 * results.len(), "must have two operands for each result");
    let (shape, (inputs, inits)) = (shape_of(ir, operands[0]), operands.split_at(results.len()));
    let reduced = reduced(shape)?;
    for ((&input, &init), &result) in inputs.iter().zip(inits).zip(results) {
        check_shape(ir, input, shape)?;
        check_type(ir, init, &[], input)?;
        check_type(ir, result, &reduced, input)?;
    }
    check_combiner(ir, ir.regions(op)[0], inputs)
}

pub fn reduce(op: Reduce, v: &Verifier<'_>) -> Result {
    check_reduction(v, op.id, |shape| {
        check_dims("dimensions", op.dimensions, shape.len())?;
        Ok(pick(shape, &others(shape.len(), &[op.dimensions])))
    })
}

impl ReduceWindow {
    pub(crate) fn slides(&self, ir: &Body) -> Result<Vec<Slide>> {
        let steps = [self.window_strides, self.base_dilations, self.window_dilations];
        slides(shape_of(ir, self.operands[0]), self.window_dimensions, steps, self.padding)
    }
}

fn counts(slides: Vec<Slide>) -> Result<Vec<i64>> {
    let size = slides.iter().try_fold(1_i64, |size, slide| size.checked_mul(slide.size));
    ensure!(size.is_some_and(|size| size > 0), "has a window that is empty or too large");
    Ok(slides.iter().map(|slide| slide.count).collect())
}

pub fn reduce_window(op: ReduceWindow, v: &Verifier<'_>) -> Result {
    check_reduction(v, op.id, |_| counts(op.slides(v)?))
}

impl SelectAndScatter {
    pub(crate) fn slides(&self, ir: &Body) -> Result<Vec<Slide>> {
        let sizes = self.window_dimensions.unwrap_or(&[]);
        slides(shape_of(ir, self.operand), sizes, [self.window_strides, None, None], self.padding)
    }
}

fn check_comparator(ir: &Body, region: Region, tensors: &[Value]) -> Result {
    let pairs: Types = tensors.iter().flat_map(|&tensor| [scalar_like(ir, tensor); 2]).collect();
    check_region::<Return>(ir, region, &pairs, &[Type::tensor(&[], Type::I1)])
}

pub fn select_and_scatter(op: SelectAndScatter, v: &Verifier<'_>) -> Result {
    check_type(v, op.source, &counts(op.slides(v)?)?, op.operand)?;
    check_type(v, op.init_value, &[], op.operand)?;
    check_comparator(v, op.select, &[op.operand])?;
    check_combiner(v, op.scatter, &[op.operand])
}

impl Sort {
    /// The dimension, which counts from the end if it is negative.
    pub(crate) fn dim(&self, ir: &Body) -> i64 {
        let dim = self.dimension.unwrap_or(-1);
        if dim < 0 { dim + shape_of(ir, self.inputs[0]).len() as i64 } else { dim }
    }
}

pub fn sort(op: Sort, v: &Verifier<'_>) -> Result {
    ensure!(!op.inputs.is_empty() && v.types(&op.inputs) == v.types(&op.results), "must have a result like each input");
    let shape = shape_of(v, op.inputs[0]);
    check_dims("dimension", &[op.dim(v)], shape.len())?;
    op.inputs.iter().try_for_each(|&input| check_shape(v, input, shape))?;
    check_comparator(v, op.body, &op.inputs)
}

pub fn top_k(op: TopK, v: &Verifier<'_>) -> Result {
    let Some((&last, rest)) = shape_of(v, op.operand).split_last() else { bail!("must have a rank of 1 or more") };
    ensure!((0..=last).contains(&op.k), "cannot take {} of {last} elements", op.k);
    ensure!(element(v, op.indices) == Type::I32, "must give indices of 'i32'");
    check_type(v, op.values, &[rest, &[op.k]].concat(), op.operand)?;
    check_shape(v, op.indices, shape_of(v, op.values))
}

pub fn gather(op: Gather, v: &Verifier<'_>) -> Result {
    let (shape, slices) = (shape_of(v, op.operand), shape_of(v, op.result));
    let indexing = Indexing::new(op.dimension_numbers, shape, shape_of(v, op.start_indices), slices)?;
    check_fits(op.slice_sizes, shape)?;
    let sizes = indexing.slice_sizes(slices, shape.len());
    for (dim, (&given, size)) in (0..).zip(op.slice_sizes.iter().zip(sizes)) {
        let is_dropped = given == 0 && !indexing.operand_window.contains(&dim);
        ensure!(
            given == size || is_dropped,
            "has slices of size {given} in dimension {dim}, but its result has {size}"
        );
    }
    check_type(v, op.result, slices, op.operand)
}

pub fn scatter(op: Scatter, v: &Verifier<'_>) -> Result {
    let count = op.results.len();
    ensure!(count > 0 && op.operands.len() == 2 * count + 1, "must have indices, and two operands for each result");
    let (inputs, indices, updates) = (&op.operands[..count], op.operands[count], &op.operands[count + 1..]);
    ensure!(element(v, indices).is_int(), "must have integers as indices");
    let (shape, slices) = (shape_of(v, inputs[0]), shape_of(v, updates[0]));
    let indexing = Indexing::new(op.scatter_dimension_numbers, shape, shape_of(v, indices), slices)?;
    check_fits(&pick(slices, indexing.window), &pick(shape, &indexing.operand_window))?;
    for ((&input, &update), &result) in inputs.iter().zip(updates).zip(&op.results) {
        check_shape(v, input, shape)?;
        check_type(v, update, slices, input)?;
        check_type(v, result, shape, input)?;
    }
    check_combiner(v, op.body, inputs)
}

pub fn rng_bit_generator(op: RngBitGenerator, v: &Verifier<'_>) -> Result {
    let most = if text(op.rng_algorithm) == "THREE_FRY" { 2 } else { 3 };
    let is_state = matches!(*shape_of(v, op.initial_state), [words] if (2..=most).contains(&words));
    ensure!(is_state && element(v, op.initial_state).int_width() == Some(64), "has the wrong state for its generator");
    ensure!(element(v, op.output).is_scalar(), "must give integers or floats");
    Ok(())
}

pub fn rng(op: Rng, v: &Verifier<'_>) -> Result {
    let ty = element(v, op.result);
    ensure!(ty.is_float() || ty.is_int() && text(op.rng_distribution) == "UNIFORM", "cannot draw numbers of '{ty}'");
    check_shape(v, op.shape, &[shape_of(v, op.result).len() as i64])?;
    check_type(v, op.first, &[], op.result)
}

pub fn while_(op: While, v: &Verifier<'_>) -> Result {
    barrier(op.id, v)?;
    let types = v.types(&op.operands);
    check_region::<Return>(v, op.cond, &types, &[Type::tensor(&[], Type::I1)])?;
    check_region::<Return>(v, op.body, &types, &types)
}

pub fn branches(op: Op, v: &Verifier<'_>) -> Result {
    ensure!(!v.regions(op).is_empty(), "must have a region");
    check_shape(v, v.operands(op)[0], &[])?;
    v.regions(op).iter().try_for_each(|&region| check_region::<Return>(v, region, &[], v.result_types(op)))
}

pub fn barrier(op: Op, v: &Verifier<'_>) -> Result {
    ensure!(v.operand_types(op)[..] == *v.result_types(op), "must have a result like each operand");
    Ok(())
}

pub fn composite(op: Composite, v: &Verifier<'_>) -> Result {
    let Some(callee) = v.lookup(op.id, op.decomposition).and_then(|found| found.view::<Func>()) else {
        bail!("names '{}', which is not a function", op.decomposition)
    };
    let ty = callee.function_type;
    let matches = v.operand_types(op.id)[..] == *ty.inputs && v.result_types(op.id) == ty.results;
    ensure!(matches, "must have the type of '{}'", op.decomposition);
    Ok(())
}
