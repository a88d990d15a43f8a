//! The sizes of tiles and blocks.

use terrace_ir::Machine;

/// The most terms in a block. With this many, adding a tile to the output already takes little of its time.
const MOST_DEPTH: i64 = 256;

/// The sizes of a tile and of a block, in elements. A block with less than the whole `depth` has more `rows` and
/// `columns` in proportion.
pub struct Blocking {
    pub(super) lanes: i64,
    pub(super) tile_rows: i64,
    pub(super) tile_columns: i64,
    pub(super) rows: i64,
    pub(super) columns: i64,
    pub(super) depth: i64,
}

impl Blocking {
    /// The sizes that suit `machine`, for sums of `bytes` each.
    pub fn new(machine: &Machine, bytes: i64) -> Blocking {
        let ([first, second, last], (tile_rows, vectors)) = (machine.caches, machine.register_tile());
        let lanes = machine.vector_bytes / bytes;
        let tile_columns = vectors * lanes;
        let whole = |size: i64, granule: i64| (size / granule).max(1) * granule;
        // A sliver of the left panel must outlast the slivers of the right one that stream past it.
        let depth = whole(first * 3 / 8 / (tile_rows * bytes), lanes).min(MOST_DEPTH);
        let columns = whole(second / 4 / (depth * bytes), tile_columns);
        let rows = whole(last / 8 / (depth * bytes), tile_rows);
        Blocking { lanes, tile_rows, tile_columns, rows, columns, depth }
    }

    /// The sizes, in words for a remark.
    pub fn describe(&self) -> String {
        let Blocking { rows, columns, depth, tile_rows, tile_columns, .. } = self;
        format!(
            "tiled and packed in blocks of {rows}x{columns}x{depth}, with {tile_rows}x{tile_columns} sums in registers"
        )
    }
}
