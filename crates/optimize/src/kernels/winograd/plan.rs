//! Finding a convolution that gains by Winograd's method, and choosing its sizes.

use terrace_dialects::arith;
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Body, Machine, Type};

use super::transforms;
use crate::constants::read_words;
use crate::kernels::nest::Nest;
use crate::kernels::panels::{PanelLayout, Product, Tiling};
use crate::kernels::suitability::body_ops;
use crate::kernels::weights::Constant;

/// A convolution with fewer multiplications saves too little time to be worth the larger rounding errors.
const LEAST_WORK: i64 = 1 << 23;

/// The method must be at least this much faster by the estimate, in percent.
const LEAST_GAIN: i64 = 120;

/// The bytes of weights that come from main memory in a cycle.
const MEMORY_BANDWIDTH: i64 = 5;

/// A block has about this many tiles, each of which uses a weight once while it is in the L1 cache.
const BLOCK_TILES: i64 = 24;

/// A convolution by constant 3x3 filters, with strides of 1 and contiguous channels.
pub struct Winograd {
    pub(super) product: Product,
    /// The loops down and across the output, and the same for the window.
    pub(super) pixels: [usize; 2],
    pub(super) window: [usize; 2],
    pub(super) channels: usize,
    /// The loop over images, if there are several.
    pub(super) images: Option<usize>,
    /// The side of a tile of outputs.
    pub(super) side: i64,
    /// The tiles down and across an image.
    pub(super) grid: [i64; 2],
    pub(super) tiles: i64,
    /// The tiles that are transformed together.
    pub(super) block: i64,
    pub(super) tiling: Tiling,
    /// The plain filters in panels, by window and then by channel.
    pub(super) layout: PanelLayout,
}

impl Winograd {
    /// For a nest whose loops have not been merged.
    pub fn choose(ir: &Body, nest: &Nest<'_>, mut product: Product, machine: &Machine) -> Option<Winograd> {
        let (image, weights) = (nest.array(product.image), nest.array(product.weights));
        let extents: Vec<i64> = nest.extents.iter().map(|extent| extent.as_static()).collect::<Option<_>>()?;
        let is_plain = body_ops(ir, &nest.group.anchor.op)
            .all(|op| ir.is::<arith::MulF>(op) || ir.is::<arith::AddF>(op))
            && body_ops(ir, &nest.group.anchor.op).count() == 2
            && [image, weights, nest.output()].iter().all(|array| array.element == Type::F32);
        let &[down, across, channels] = &product.terms[..] else { return None };
        let pixel_loop =
            |window: usize| product.rows.iter().copied().find(|&along| image.strides[along] == image.strides[window]);
        let (pixels, window) = ([pixel_loop(down)?, pixel_loop(across)?], [down, across]);
        let mut others = product.rows.iter().copied().filter(|along| !pixels.contains(along));
        let (images, lanes) = (others.next(), machine.vector_bytes / 4);
        let (rows, depth, columns) = (product.row_count(nest)?, extents[channels], extents[product.columns]);
        let suits = is_plain
            && product.batch.is_empty()
            && others.next().is_none()
            && pixels[0] != pixels[1]
            && window.map(|along| extents[along]) == [3, 3]
            && image.strides[channels] == Mixed::ONE
            && depth >= lanes
            && rows.saturating_mul(9 * depth).saturating_mul(columns) >= LEAST_WORK;
        let finite = |bytes: &[u8; 4]| f32::from_le_bytes(*bytes).abs() < f32::MAX / 16.0;
        if !suits || !weights.constant.as_ref()?.elements.as_chunks().0.iter().all(finite) {
            return None;
        }

        let count = images.map_or(1, |along| extents[along]);
        let from_memory = |points: i64| 100 * points * depth * columns * 4 / MEMORY_BANDWIDTH;
        let direct =
            (Tiling::choose(machine, 4, Some(rows), columns).cost(rows, columns) * 9 * depth).max(from_memory(9));
        let estimate = |side: i64| {
            let (grid, points) = (pixels.map(|along| (extents[along] + side - 1) / side), (side + 2) * (side + 2));
            let tiles = count * grid[0] * grid[1];
            let blocks = (tiles + BLOCK_TILES / 2).max(BLOCK_TILES) / BLOCK_TILES;
            let block = (tiles + blocks - 1) / blocks;
            let tiling = Tiling::choose(machine, 4, Some(block), columns);
            let products = (blocks * points * depth * tiling.cost(block, columns)).max(from_memory(points));
            // A transform takes about four cycles for each vector that it makes or reads.
            (products + 400 * points * tiles * (depth + columns) / lanes, side, grid, tiles, block, tiling)
        };
        let sides = [2, 4].into_iter().filter(|&side| pixels.iter().all(|&along| extents[along] >= side));
        let (cost, side, grid, tiles, block, tiling) = sides.map(estimate).min_by_key(|estimate| estimate.0)?;
        product.terms = vec![down, across, channels];
        let layout = PanelLayout::of(nest, &product, &tiling);
        (cost / 100 * LEAST_GAIN < direct).then_some(Winograd {
            product,
            pixels,
            window,
            channels,
            images,
            side,
            grid,
            tiles,
            block,
            tiling,
            layout,
        })
    }

    /// The side of a tile of inputs.
    pub(super) fn reach(&self) -> i64 {
        self.side + 2
    }

    /// The points of a transformed tile.
    pub(super) fn points(&self) -> i64 {
        self.reach() * self.reach()
    }

    /// The number of input channels.
    pub(super) fn depth(&self) -> i64 {
        self.layout.depth / 9
    }

    /// The transformed filters: for each panel, for each point, `width` columns for one channel after another.
    pub(super) fn transform_filters(&self, weights: &Constant) -> Vec<u8> {
        let (width, reach, depth) = (self.layout.width, self.reach() as usize, self.depth());
        let mut packed = vec![[0; 4]; (self.layout.panels() * self.points() * depth * width) as usize];
        let [down, across, deep, wide] =
            [self.window[0], self.window[1], self.channels, self.product.columns].map(|along| weights.strides[along]);
        for panel in 0..self.layout.panels() {
            for channel in 0..depth {
                for lane in 0..width.min(self.layout.columns - panel * width) {
                    let corner = weights.origin + (panel * width + lane) * wide + channel * deep;
                    let rows = [0, 1, 2].map(|row| {
                        let mut words = [0; 3];
                        read_words(&weights.elements, 4, corner + row * down, across, &mut words);
                        transforms::filter(self.side, words.map(|word| f32::from_bits(word as u32).into()))
                    });
                    for column in 0..reach {
                        for (row, &value) in
                            transforms::filter(self.side, rows.map(|row| row[column]))[..reach].iter().enumerate()
                        {
                            let point = panel * self.points() + (row * reach + column) as i64;
                            packed[((point * depth + channel) * width + lane) as usize] = (value as f32).to_le_bytes();
                        }
                    }
                }
            }
        }
        packed.into_flattened()
    }

    pub fn describe(&self) -> String {
        let (side, Tiling { rows, .. }) = (self.side, self.tiling);
        format!("computed by Winograd's F({side}x{side}, 3x3), with {rows}x{} sums in registers", self.tiling.width())
    }
}
