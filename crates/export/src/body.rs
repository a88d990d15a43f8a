//! The blocks of one function: their order, their phis, and which value stands for which.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{Block, Body, IdMap, Name, Op, Region, Result, Type, Use, Value, bail, ensure};
use terrace_ll::{self as ll, Constant, Flags, Operands, Operation};

use super::{Shared, blame};

const RECENT_TYPES: usize = 32;

/// A function, and what it asks of the module.
pub struct Exported {
    pub function: ll::Function,
    /// The intrinsics that it calls, in the order of first use.
    pub called: Vec<(ll::Ident, ll::Type)>,
    pub annotated: Vec<Annotated>,
    /// Whether a `blockaddress` may name one of its blocks.
    pub has_tagged_blocks: bool,
}

/// An instruction that needs metadata, and the op that it came from.
pub struct Annotated {
    pub op: Op,
    pub block: u32,
    pub index: u32,
}

pub struct FunctionExporter<'a> {
    pub ir: &'a Body,
    pub shared: &'a Shared<'a>,
    pub function: ll::Function,
    pub called: Vec<(ll::Ident, ll::Type)>,
    /// The address and type of each intrinsic in `called`.
    pub intrinsics: HashMap<(String, ll::TypeKind), (ll::Value, ll::Type)>,
    /// Whether this is the region of a global, where everything must fold.
    pub is_initializer: bool,
    pub has_tagged_blocks: bool,
    /// Whether every instruction gets a source location.
    has_debug_info: bool,
    /// Whether the op that is being exported has other metadata.
    pub has_metadata: bool,
    annotated: Vec<Annotated>,
    types: HashMap<Type, ll::Type>,
    recent_types: [Option<(Type, ll::Type)>; RECENT_TYPES],
    /// The address of each function that has been called, and the type that it is declared with.
    pub callees: HashMap<Name, (ll::Value, Option<Type>)>,
    values: IdMap<Value, Option<ll::Value>>,
    /// The position of each block in the exported function.
    positions: IdMap<Block, usize>,
    /// The block that an edge goes through, if it has one of its own.
    detours: HashMap<(Op, usize), usize>,
    current: usize,
}

/// A way into a block that has arguments.
struct Incoming {
    edge: Use,
    from: usize,
}

impl<'a> FunctionExporter<'a> {
    fn new(ir: &'a Body, function: ll::Function, shared: &'a Shared<'a>) -> FunctionExporter<'a> {
        FunctionExporter {
            ir,
            shared,
            function,
            called: Vec::new(),
            intrinsics: HashMap::default(),
            is_initializer: false,
            has_tagged_blocks: false,
            has_debug_info: false,
            has_metadata: false,
            annotated: Vec::new(),
            types: HashMap::with_capacity_and_hasher(14, Default::default()),
            recent_types: [None; _],
            callees: HashMap::default(),
            values: IdMap::default(),
            positions: IdMap::default(),
            detours: HashMap::default(),
            current: 0,
        }
    }

    /// Gives `function` the code in `body`.
    pub fn function(
        ir: &'a Body,
        body: Region,
        function: ll::Function,
        has_debug_info: bool,
        shared: &'a Shared<'a>,
    ) -> Result<Exported> {
        let mut exporter = FunctionExporter { has_debug_info, ..FunctionExporter::new(ir, function, shared) };
        exporter.region(body)?;
        let FunctionExporter { function, called, annotated, has_tagged_blocks, .. } = exporter;
        Ok(Exported { function, called, annotated, has_tagged_blocks })
    }

    /// The constant that the region of a global returns, if it has a block.
    pub fn initializer(ir: &'a Body, region: Region, shared: &'a Shared<'a>) -> Result<Option<Constant>> {
        let Some(block) = ir.entry(region) else { return Ok(None) };
        let scratch = ll::Function::new(ll::Symbol::new(ll::Ident::Numbered(0)), ll::Type::void());
        let mut exporter = FunctionExporter { is_initializer: true, ..FunctionExporter::new(ir, scratch, shared) };
        exporter.add_block(&[])?;
        for op in ir.ops(block) {
            if let Some(llvm::Return { value: Some(value), .. }) = ir.view(op) {
                return Ok(exporter.function.constant(exporter.value(value)?).cloned());
            }
            let checked = exporter.op(op).and_then(|()| {
                ensure!(
                    exporter.function.blocks[0].instructions.is_empty(),
                    "it is not a constant, so a global cannot start from it"
                );
                Ok(())
            });
            checked.map_err(|error| blame(ir, op, error))?;
        }
        bail!("its region returns no value")
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) -> Result<ll::Type> {
        match self.recent_types[ty.slot(RECENT_TYPES)] {
            Some((known, translated)) if known == ty => Ok(translated),
            _ => self.other_type(ty),
        }
    }

    #[inline(never)]
    fn other_type(&mut self, ty: Type) -> Result<ll::Type> {
        let translated = match self.types.entry(ty) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => *place.insert(self.shared.types.get(ty)?),
        };
        self.recent_types[ty.slot(RECENT_TYPES)] = Some((ty, translated));
        Ok(translated)
    }

    #[inline]
    pub fn type_of(&mut self, value: Value) -> Result<ll::Type> {
        self.ty(self.ir.ty(value))
    }

    #[inline]
    pub fn value(&self, value: Value) -> Result<ll::Value> {
        let Some(translated) = self.values.get(value) else { bail!("it uses a value before its definition") };
        Ok(translated)
    }

    #[inline]
    pub fn values(&self, values: &[Value]) -> Result<Operands> {
        Ok(match *values {
            [a] => Operands::from_buf_and_len([self.value(a)?; 4], 1),
            [a, b] => {
                let (a, b) = (self.value(a)?, self.value(b)?);
                Operands::from_buf_and_len([a, b, b, b], 2)
            }
            _ => self.many_values(values)?,
        })
    }

    fn many_values(&self, values: &[Value]) -> Result<Operands> {
        // A call has one more, the callee.
        let mut operands = Operands::with_capacity(values.len() + usize::from(values.len() > 4));
        for &value in values {
            operands.push(self.value(value)?);
        }
        Ok(operands)
    }

    #[inline]
    pub fn define(&mut self, value: Value, translated: ll::Value) {
        self.values.set(value, Some(translated));
    }

    pub fn define_constant(&mut self, value: Value, constant: Constant) {
        let translated = self.function.add_constant(constant);
        self.define(value, translated);
    }

    /// The block to which successor `index` of `op` leads.
    pub fn successor(&self, op: Op, index: usize) -> ll::Value {
        let position = self
            .detours
            .get(&(op, index))
            .copied()
            .unwrap_or_else(|| self.positions.get(self.ir.successors(op)[index]));
        self.function.blocks[position].label
    }

    /// Adds the instruction for `op`, which gives its result if it has one.
    pub fn emit(&mut self, op: Op, operation: Operation, flags: Flags, operands: Operands) -> Result {
        let result = match *self.ir.results(op) {
            [result, ..] if self.ir.ty(result) != llvm::void() => Some(self.local(result)?),
            _ => None,
        };
        if self.has_debug_info || self.has_metadata {
            let index = self.function.blocks[self.current].instructions.len() as u32;
            self.annotated.push(Annotated { op, block: self.current as u32, index });
        }
        self.push(self.current, result, operation, flags, operands);
        Ok(())
    }

    #[inline(always)]
    fn push(
        &mut self,
        block: usize,
        result: Option<ll::Value>,
        operation: Operation,
        flags: Flags,
        operands: Operands,
    ) {
        let instruction = ll::Instruction { result, operation, flags, operands, attachments: Box::default() };
        self.function.blocks[block].instructions.push(instruction);
    }

    #[inline(always)]
    fn local(&mut self, value: Value) -> Result<ll::Value> {
        let ty = self.type_of(value)?;
        ensure!(ty != ll::Type::void(), "a value cannot have the type void");
        let local = self.function.add_local(ty);
        self.define(value, local);
        Ok(local)
    }

    /// Adds a block with an empty phi for each of `arguments`, and returns its position.
    fn add_block(&mut self, arguments: &[Value]) -> Result<usize> {
        let (label, position) = (self.function.add_local(ll::Type::label()), self.function.blocks.len());
        self.function.blocks.push(ll::Block { label, instructions: Vec::new() });
        for &argument in arguments {
            let ty = self.type_of(argument)?;
            let phi = self.function.add_local(ty);
            self.push(position, Some(phi), Operation::Phi, Flags::NONE, Operands::new());
        }
        Ok(position)
    }

    fn phis(&self, block: usize, count: usize) -> Operands {
        self.function.blocks[block].instructions[..count].iter().filter_map(|phi| phi.result).collect()
    }

    fn region(&mut self, region: Region) -> Result {
        let ir = self.ir;
        self.values.make_room(ir.values_made());
        self.function.reserve_values(ir.values_made() + ir.values_made() / 4);
        for block in ir.blocks(region) {
            let arguments = ir.args(block);
            if ir.is_entry(block) {
                self.function.params = arguments.iter().map(|&argument| self.local(argument)).collect::<Result<_>>()?;
                self.add_block(&[])?;
            } else {
                let position = self.add_block(arguments)?;
                self.positions.set(block, position);
                for (&argument, phi) in arguments.iter().zip(self.phis(position, arguments.len())) {
                    self.define(argument, phi);
                }
            }
        }
        let incoming = self.plan_edges(region)?;
        for block in definition_order(ir, region) {
            self.current = self.positions.get(block);
            let count = ir.ops(block).filter(|&op| ir.kind(op).constant.is_none()).count();
            self.function.blocks[self.current].instructions.reserve_exact(count);
            for op in ir.ops(block) {
                self.op(op).map_err(|error| blame(ir, op, error))?;
            }
        }
        // Upstream lists the latest edge first.
        for incoming in incoming.iter().rev() {
            self.connect(incoming)?;
        }
        Ok(())
    }

    /// Lists the edges that pass values. A phi has one value for each predecessor, so a terminator's second edge to a
    /// block goes through a new one.
    fn plan_edges(&mut self, region: Region) -> Result<Vec<Incoming>> {
        let ir = self.ir;
        let (mut direct, mut detoured) = (Vec::new(), Vec::new());
        // For each block, the last terminator that led to it, and by which edge it first did.
        let mut seen = IdMap::<Block, Option<(Op, usize)>>::default();
        for (block, op) in ir.blocks(region).filter_map(|block| Some((block, ir.last_op(block)?))) {
            let mut repeated = Vec::new();
            for (index, &dest) in ir.successors(op).iter().enumerate().filter(|(_, dest)| !ir.args(**dest).is_empty()) {
                match seen.get(dest).filter(|first| first.0 == op) {
                    Some((_, first)) => repeated.push((first, index)),
                    None => {
                        seen.set(dest, Some((op, index)));
                        direct.push(Incoming { edge: Use { op, index }, from: self.positions.get(block) });
                    }
                }
            }
            repeated.sort_unstable();
            for (_, index) in repeated {
                let detour = self.add_block(ir.args(ir.successors(op)[index]))?;
                self.detours.insert((op, index), detour);
                detoured.push(Incoming { edge: Use { op, index }, from: self.positions.get(block) });
            }
        }
        direct.extend(detoured);
        Ok(direct)
    }

    fn connect(&mut self, &Incoming { edge, mut from }: &Incoming) -> Result {
        let dest = self.positions.get(self.ir.successors(edge.op)[edge.index]);
        let mut values = self.values(self.ir.edge_operands(edge).unwrap_or_default())?;
        if let Some(&detour) = self.detours.get(&(edge.op, edge.index)) {
            self.feed_phis(detour, &values, from);
            self.push(
                detour,
                None,
                Operation::Br,
                Flags::NONE,
                Operands::from_slice(&[self.function.blocks[dest].label]),
            );
            (values, from) = (self.phis(detour, values.len()), detour);
        }
        self.feed_phis(dest, &values, from);
        Ok(())
    }

    fn feed_phis(&mut self, block: usize, values: &[ll::Value], from: usize) {
        let label = self.function.blocks[from].label;
        for (phi, &value) in self.function.blocks[block].instructions.iter_mut().zip(values) {
            phi.operands.extend([value, label]);
        }
    }
}

/// Every block, each after those that dominate it: reverse post-order from the entry, and then from each block left.
fn definition_order(ir: &Body, region: Region) -> Vec<Block> {
    let (mut order, mut seen, mut stack) = (Vec::new(), IdMap::<Block, bool>::default(), Vec::new());
    for root in ir.blocks(region) {
        let start = order.len();
        if !seen.set(root, true) {
            stack.push((root, ir.block_successors(root).iter()));
        }
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&&next| !seen.set(next, true)) {
                Some(&next) => stack.push((next, ir.block_successors(next).iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order[start..].reverse();
    }
    order
}
