//! The three transforms of a convolution by Winograd's algorithm.
//!
//! A filter that is one tap high or wide is transformed along the other axis only.

use terrace_ir::class::RankedTensor;
use terrace_ir::{Body, DYNAMIC, Result, Value, Verifier, bail, dynamic_mul, ensure, ops, shapes_compatible};

use super::{DIALECT, WinogradFmr};
use crate::shaping::DestinationStyle;
use crate::tensor::{shape_of, with_shape};

ops! {
    #[op(implements(DestinationStyle::SECOND))]
    #[format("attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)` \
              `outs` `(` $output `:` type($output) `)` `->` type($result)")]
    struct WinogradTransform {
        input: Operand<RankedTensor>,
        output: Operand<RankedTensor>,
        fmr: Prop<WinogradFmr>,
        result: Def<RankedTensor>,
    }

    /// `G g Gᵀ` for each filter `g`, from the layout `(f, h, w, c)` to `(h, w, c, f)`.
    ///
    ///     %r = linalg.winograd_filter_transform fmr(F_2_3) ins(%a : tensor<2x3x3x5xf32>)
    ///         outs(%b : tensor<4x4x5x2xf32>) -> tensor<4x4x5x2xf32>
    #[op("linalg.winograd_filter_transform", verify = verify_filter)]
    struct WinogradFilterTransform(WinogradTransform);

    /// `Bᵀ d B` for each tile `d`, from the layout `(n, h, w, c)` to `(h, w, tile row, tile column, n, c)`.
    ///
    ///     %r = linalg.winograd_input_transform fmr(F_2_3) ins(%a : tensor<1x6x6x5xf32>)
    ///         outs(%b : tensor<4x4x2x2x1x5xf32>) -> tensor<4x4x2x2x1x5xf32>
    #[op("linalg.winograd_input_transform", verify = verify_input)]
    struct WinogradInputTransform(WinogradTransform);

    /// Adds `Aᵀ y A` for each tile `y`, from the layout `(h, w, tile row, tile column, n, f)`, to `(n, h, w, f)`.
    ///
    ///     %r = linalg.winograd_output_transform fmr(F_2_3) ins(%a : tensor<4x4x2x2x1x2xf32>)
    ///         outs(%b : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
    #[op("linalg.winograd_output_transform", verify = verify_output)]
    struct WinogradOutputTransform(WinogradTransform);
}

fn sizes<const RANK: usize>(ir: &Body, tensor: Value) -> Result<[i64; RANK]> {
    let Ok(sizes) = shape_of(ir, tensor).try_into() else { bail!("needs rank {RANK}, but has '{}'", ir.ty(tensor)) };
    Ok(sizes)
}

fn check_output(op: WinogradTransform, ir: &Body, shape: &[i64]) -> Result {
    let (found, expected) = (ir.ty(op.output), with_shape(ir.ty(op.input), shape));
    let fits = shapes_compatible(shape, shape_of(ir, op.output)) && found.element() == expected.element();
    ensure!(fits, "needs an output that agrees with '{expected}', but has '{found}'");
    DestinationStyle::verify(ir, op.id, &[op.output])
}

fn verify_filter(op: WinogradTransform, v: &Verifier<'_>) -> Result {
    let ([filters, height, width, channels], (m, r)) = (sizes(v, op.input)?, op.fmr.m_and_r());
    ensure!([[r, r], [r, 1], [1, r]].contains(&[height, width]), "needs a filter of {r}x{r}, {r}x1 or 1x{r}");
    let transformed = |taps| if taps == 1 { 1 } else { m + r - 1 };
    check_output(op, v, &[transformed(height), transformed(width), channels, filters])
}

fn verify_input(op: WinogradTransform, v: &Verifier<'_>) -> Result {
    let ([batch, height, width, channels], (m, r)) = (sizes(v, op.input)?, op.fmr.m_and_r());
    let output = sizes::<6>(v, op.output)?;
    let tiling = |size, tile| match (size, tile) {
        (DYNAMIC, _) => (m + r - 1, DYNAMIC),
        (_, 1) => (1, size),
        _ => (m + r - 1, (size - (r - 1)).max(0) / m),
    };
    let ((tile_height, rows), (tile_width, columns)) = (tiling(height, output[0]), tiling(width, output[1]));
    check_output(op, v, &[tile_height, tile_width, rows, columns, batch, channels])
}

fn verify_output(op: WinogradTransform, v: &Verifier<'_>) -> Result {
    let ([height, width, rows, columns, batch, filters], (m, r)) = (sizes(v, op.input)?, op.fmr.m_and_r());
    let size = |tile, count| -> Result<i64> {
        match tile {
            _ if tile == DYNAMIC || count == DYNAMIC => Ok(DYNAMIC),
            1 => Ok(count),
            _ if tile == m + r - 1 => Ok(dynamic_mul(m, count)),
            _ => bail!("needs tiles with sides of {} or 1, but has {tile}", m + r - 1),
        }
    };
    check_output(op, v, &[batch, size(height, rows)?, size(width, columns)?, filters])
}
