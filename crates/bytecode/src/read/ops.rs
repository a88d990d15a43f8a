//! Ops, regions and blocks. Neighbouring functions are read in parallel, since the file gives the length of each.

use terrace_ir::builtin::{self, Module, UnrealizedCast};
use terrace_ir::{
    Block, Body, Builder, Loc, NewOp, Op, Point, Region, Result, Scope, SmallVec, Type, Types, Value, Values, View,
    ensure, limits, verify_structure,
};

use super::header::Header;
use super::use_order::{self, UseOrders};
use super::{Cursor, Fields, File};
use crate::format::{has, section, version};

/// About how many bytes an op takes, to size an arena and to tell whether threads are worth starting.
const BYTES_PER_OP: usize = 12;

/// An op with a body of its own, which is read later.
struct Function<'a> {
    header: Header,
    regions: usize,
    contents: Cursor<'a>,
}

#[derive(Clone, Copy)]
enum Slot {
    Undefined,
    /// It was used before its definition, and this stands in for it.
    Awaited(Value),
    Defined(Value),
}

/// Reads the ops of one arena.
struct Reader<'f, 'a> {
    fields: Fields<'f, 'a>,
    ir: Body,
    /// The values of all open regions, by number. Each region numbers its own before those of the regions inside it.
    values: Vec<Slot>,
    /// Where the numbers of the innermost isolated region start.
    base: usize,
    /// The numbers that the innermost region has yet to define.
    undefined: std::ops::Range<usize>,
    use_orders: UseOrders,
    regions_left: usize,
    depth: u32,
}

pub(super) fn read_module<'a>(file: &File<'a>, cursor: Cursor<'a>) -> Result<Body> {
    let mut reader = Reader::new(file, cursor, 0);
    let top = Point::End(reader.ir.top());
    let mut b = Builder::new(&mut reader.ir, Scope::new(file.context), top, file.loc);
    let module = builtin::module(&mut b);
    let block = b.append_block(module.body, &[]);
    reader.block(block, &mut Blocks::default())?;
    let mut ir = reader.finish()?;
    let only = ir.first_op(block).filter(|&op| ir.next_op(op).is_none() && ir.is::<Module>(op));
    Ok(match only {
        Some(stub) => ir.take_inner(stub),
        None => ir,
    })
}

impl<'f, 'a> Reader<'f, 'a> {
    fn new(file: &'f File<'a>, cursor: Cursor<'a>, depth: u32) -> Self {
        Reader {
            fields: file.fields(cursor),
            ir: Body::default(),
            values: Vec::new(),
            base: 0,
            undefined: 0..0,
            use_orders: UseOrders::default(),
            regions_left: cursor.rest().len() + 1,
            depth,
        }
    }

    fn finish(mut self) -> Result<Body> {
        self.use_orders.apply(&mut self.ir)?;
        Ok(self.ir)
    }

    fn version(&self) -> u64 {
        self.fields.file.version
    }

    fn region(&mut self, region: Region) -> Result {
        let count = self.fields.cursor.count()?;
        if count == 0 {
            return Ok(());
        }
        let (start, values) = (self.values.len(), self.fields.cursor.number()?);
        // Each value takes a byte, but nested regions could each claim the same bytes for theirs.
        let room = self.fields.file.source.text().len().saturating_sub(start);
        self.fields.cursor.require(values <= room as u64, "a region has more values than data")?;
        self.values.resize(start + self.fields.cursor.bounded(values)?, Slot::Undefined);
        let outer = std::mem::replace(&mut self.undefined, start..self.values.len());
        // Blocks are made as they are met, so that nested regions cannot each claim the whole file for theirs.
        let mut blocks = Blocks { count, ..Blocks::default() };
        for index in 0..count {
            let block = blocks.get(&mut self.ir, index);
            self.ir.insert_block(block, region, None);
            self.block(block, &mut blocks)?;
        }
        let are_defined = self.values.drain(start..).all(|slot| !matches!(slot, Slot::Awaited(_)));
        self.undefined = outer;
        self.fields.cursor.require(are_defined, "a value is used but never defined")
    }

    #[inline(always)]
    fn define(&mut self, value: Value) -> Result {
        let number = self.undefined.next().ok_or_else(|| self.fields.cursor.error("a region has too many values"))?;
        if let Slot::Awaited(stand_in) = std::mem::replace(&mut self.values[number], Slot::Defined(value)) {
            self.replace_stand_in(stand_in, value);
        }
        Ok(())
    }

    #[cold]
    fn replace_stand_in(&mut self, stand_in: Value, value: Value) {
        self.ir.replace_op(self.ir.def_op(stand_in).expect("a stand-in is a result"), &[value]);
        self.use_orders.add(value, None);
    }

    #[inline]
    fn operand(&mut self) -> Result<Value> {
        let number = self.fields.cursor.number()?;
        if let Slot::Awaited(value) | Slot::Defined(value) =
            *self.fields.cursor.item_at(&self.values[self.base..], number)?
        {
            return Ok(value);
        }
        Ok(self.stand_in(self.base + number as usize))
    }

    #[cold]
    fn stand_in(&mut self, slot: usize) -> Value {
        let new = NewOp { result_types: &[Type::NONE], ..NewOp::of(UnrealizedCast::KIND) };
        let op = self.ir.create_op(&new, Loc::UNKNOWN);
        self.values[slot] = Slot::Awaited(self.ir.result(op));
        self.ir.result(op)
    }

    fn arguments(&mut self, block: Block) -> Result {
        let count = self.fields.cursor.count()?;
        for _ in 0..count {
            let (ty, has_loc) = match self.version() >= version::OPTIONAL_ARGUMENT_LOCATIONS {
                true => self.fields.cursor.flagged()?,
                false => (self.fields.cursor.number()?, true),
            };
            let (ty, loc) = (self.fields.type_at(ty)?, if has_loc { self.fields.loc()? } else { Loc::UNKNOWN });
            let argument = self.ir.add_arg(block, ty, loc);
            self.define(argument)?;
        }
        if self.version() >= version::USE_ORDERS && self.fields.cursor.bool()? {
            for (position, shuffle) in use_order::read(&mut self.fields.cursor, count)? {
                self.use_orders.add(self.ir.args(block)[position], Some(shuffle));
            }
        }
        Ok(())
    }

    fn block(&mut self, block: Block, blocks: &mut Blocks) -> Result {
        let (count, has_arguments) = self.fields.cursor.flagged()?;
        if has_arguments {
            self.arguments(block)?;
        }
        let (mut functions, point) = (Vec::new(), Point::End(block));
        for _ in 0..count {
            let header = Header::read(&mut self.fields)?;
            if !header.kind.owns_arena() {
                if !functions.is_empty() {
                    self.add_functions(&mut functions, point)?;
                }
                self.op(&header, point, blocks)?;
                continue;
            }
            let has_values = header.parts & (has::RESULTS | has::OPERANDS | has::SUCCESSORS | has::USE_ORDERS) != 0;
            ensure!(!has_values, "'{}' can have no operands, results or successors", header.kind);
            let (regions, is_isolated) = self.region_count(&header)?;
            if is_isolated && self.version() >= version::REGION_SECTIONS {
                functions.push(Function { header, regions, contents: self.region_section()? });
            } else {
                self.add_functions(&mut functions, point)?;
                let function = Function { header, regions, contents: self.fields.cursor };
                let inner;
                (inner, self.fields.cursor) = function.read(self.fields.file, self.depth, 0)?;
                self.ir.insert_body(inner, point);
            }
        }
        if functions.is_empty() { Ok(()) } else { self.add_functions(&mut functions, point) }
    }

    #[inline(never)]
    fn add_functions(&mut self, functions: &mut Vec<Function<'a>>, point: Point) -> Result {
        let (file, depth) = (self.fields.file, self.depth);
        let size = |function: &Function<'_>| function.contents.rest().len() / BYTES_PER_OP;
        let total = functions.iter().map(size).sum();
        let read = |function: Function<'a>| {
            // A module is mostly other bodies, and so may a nested function be.
            let room = if function.header.kind == Module::KIND || depth > 2 { 0 } else { size(&function) };
            let (inner, rest) = function.read(file, depth, room)?;
            // At once, so that the next function gets the room that this one did not need.
            rest.finish().map(|()| inner.trimmed())
        };
        for inner in file.context.parallel_map(std::mem::take(functions), total, read) {
            self.ir.insert_trimmed(inner?, point);
        }
        Ok(())
    }

    fn region_count(&mut self, header: &Header) -> Result<(usize, bool)> {
        if header.parts & has::REGIONS == 0 {
            return Ok((0, false));
        }
        let (count, is_isolated) = self.fields.cursor.flagged()?;
        self.fields.cursor.require(self.depth < limits::NESTING, "regions nest too deeply")?;
        Ok((self.fields.cursor.bounded(count)?, is_isolated))
    }

    fn region_section(&mut self) -> Result<Cursor<'a>> {
        let (id, contents) = self.fields.cursor.section()?;
        contents.require(id == section::OPS, "a region is in the wrong kind of section").map(|()| contents)
    }

    #[inline]
    fn op(&mut self, header: &Header, point: Point, blocks: &mut Blocks) -> Result {
        let (mut result_types, mut operands) = (Types::new(), Values::new());
        for _ in 0..self.count_of(header, has::RESULTS)? {
            result_types.push(self.fields.ty()?);
        }
        for _ in 0..self.count_of(header, has::OPERANDS)? {
            operands.push(self.operand()?);
        }
        let (operands, result_types) = (&operands[..], &result_types[..]);
        let new = NewOp { operands, result_types, props: &header.props, attrs: header.attrs, ..NewOp::of(header.kind) };
        let op = if header.parts & (has::SUCCESSORS | has::USE_ORDERS | has::REGIONS) == 0 {
            let op = self.ir.create_op_at(&new, header.loc, point);
            self.define_results(op)?;
            op
        } else {
            self.op_with_rare_parts(header, new, point, blocks)?
        };
        verify_structure(&self.ir, op)
    }

    #[inline(always)]
    fn count_of(&mut self, header: &Header, part: u8) -> Result<usize> {
        if header.parts & part == 0 { Ok(0) } else { self.fields.cursor.count() }
    }

    #[inline(always)]
    fn define_results(&mut self, op: Op) -> Result {
        (0..self.ir.results(op).len()).try_for_each(|index| self.define(self.ir.results(op)[index]))
    }

    /// Reads the successors, orders of uses and regions that `new` still lacks, and makes it.
    #[inline(never)]
    fn op_with_rare_parts(&mut self, header: &Header, new: NewOp<'_>, point: Point, blocks: &mut Blocks) -> Result<Op> {
        let mut successors = SmallVec::<[Block; 2]>::new();
        for _ in 0..self.count_of(header, has::SUCCESSORS)? {
            let index = self.fields.cursor.number()?;
            self.fields.cursor.require(index < blocks.count as u64, "a successor is not a block of the region")?;
            successors.push(blocks.get(&mut self.ir, index as usize));
        }
        let mut shuffles = Vec::new();
        if header.parts & has::USE_ORDERS != 0 {
            shuffles = use_order::read(&mut self.fields.cursor, new.result_types.len())?;
        }
        let (regions, is_isolated) = self.region_count(header)?;
        let op = self.create(header, NewOp { successors: &successors, ..new }, regions, point)?;
        self.define_results(op)?;
        for (position, shuffle) in shuffles {
            self.use_orders.add(self.ir.results(op)[position], Some(shuffle));
        }
        if is_isolated {
            self.isolated_regions(op)?;
        } else {
            self.regions(op)?;
        }
        Ok(op)
    }

    /// Makes the op with `regions` empty regions.
    #[inline]
    fn create(&mut self, header: &Header, new: NewOp<'_>, regions: usize, point: Point) -> Result<Op> {
        // Each region takes a byte, but nested ops could each claim the same bytes for theirs.
        self.regions_left = self.regions_left.saturating_sub(regions);
        self.fields.cursor.require(self.regions_left > 0, "there are more regions than data")?;
        let regions: SmallVec<[Region; 2]> = (0..regions).map(|_| self.ir.create_region()).collect();
        let new = NewOp { props: &header.props, attrs: header.attrs, regions: &regions, ..new };
        Ok(self.ir.create_op_at(&new, header.loc, point))
    }

    #[inline]
    fn regions(&mut self, op: Op) -> Result {
        self.depth += 1;
        for index in 0..self.ir.regions(op).len() {
            self.region(self.ir.regions(op)[index])?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads regions that use no value from outside, and so number theirs from zero.
    fn isolated_regions(&mut self, op: Op) -> Result {
        let base = std::mem::replace(&mut self.base, self.values.len());
        if self.version() >= version::REGION_SECTIONS {
            let contents = self.region_section()?;
            let after = std::mem::replace(&mut self.fields.cursor, contents);
            self.regions(op)?;
            std::mem::replace(&mut self.fields.cursor, after).finish()?;
        } else {
            self.regions(op)?;
        }
        self.base = base;
        Ok(())
    }
}

/// The blocks of a region, some of which are known only as successors so far.
#[derive(Default)]
struct Blocks {
    count: usize,
    entry: Option<Block>,
    others: foldhash::HashMap<usize, Block>,
}

impl Blocks {
    fn get(&mut self, ir: &mut Body, index: usize) -> Block {
        match index {
            0 => *self.entry.get_or_insert_with(|| ir.create_block()),
            _ => *self.others.entry(index).or_insert_with(|| ir.create_block()),
        }
    }
}

impl<'a> Function<'a> {
    /// Also returns what follows it. `room` is a guess at the number of its ops.
    fn read(self, file: &File<'a>, depth: u32, room: usize) -> Result<(Body, Cursor<'a>)> {
        let mut reader = Reader::new(file, self.contents, depth);
        reader.ir.reserve(room);
        let op = reader.create(&self.header, NewOp::of(self.header.kind), self.regions, Point::End(reader.ir.top()))?;
        reader.regions(op)?;
        verify_structure(&reader.ir, op)?;
        let rest = reader.fields.cursor;
        Ok((reader.finish()?, rest))
    }
}
