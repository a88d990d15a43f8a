//! Starting a grid of threads, on a region or on a function.

use terrace_ir::class::{AnyType, FlatSymbol, SymbolRef};
use terrace_ir::{
    Argument, Attr, AttrKind, Body, Builder, Directive, Draft, Field, OpKind, Parser, Printer, Read, RegionStyle,
    Result, Traits, Type, Value, Verifier, bail, builtin, emit, ensure, ops,
};

use super::function::{attributions, verify_attributions};
use super::{Binary, Func, Module};
use crate::syntax::{ASYNC, other_attrs, parse_attributions, print_async, print_attributions};
use crate::types::{LaunchSize, token};
use crate::{CONTAINER, DIALECT, KERNEL, WORKGROUP_COUNT};

ops! {
    /// Runs its body on each thread of a grid of blocks. The body gets the positions and the sizes of both.
    ///
    ///     gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
    ///                threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    ///       gpu.terminator
    ///     }
    #[op("gpu.launch", traits(AffineScope, AllocationScope, RecursiveEffects))]
    #[op(parse = parse_launch, print = print_launch, verify = verify_cluster, verify_regions = verify_body)]
    struct Launch {
        dependencies: Vec<Operand<{ token() }>>,
        grid_x: Operand<{ Type::INDEX }>,
        grid_y: Operand<{ Type::INDEX }>,
        grid_z: Operand<{ Type::INDEX }>,
        block_x: Operand<{ Type::INDEX }>,
        block_y: Operand<{ Type::INDEX }>,
        block_z: Operand<{ Type::INDEX }>,
        cluster_x: Option<Operand<{ Type::INDEX }>>,
        cluster_y: Option<Operand<{ Type::INDEX }>>,
        cluster_z: Option<Operand<{ Type::INDEX }>>,
        shared_bytes: Option<Operand<{ Type::I32 }>>,
        /// What outlining calls the kernel's module.
        module: Option<Prop<FlatSymbol>>,
        function: Option<Prop<FlatSymbol>>,
        token: Option<Def<{ token() }>>,
        body: Region,
    }

    /// Ends a thread of `gpu.launch`.
    ///
    ///     gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
    ///                threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    ///       gpu.terminator
    ///     }
    #[op("gpu.terminator", traits(Pure, Terminator), parent(Launch))]
    #[format("attr-dict")]
    struct Terminator {}

    /// Runs a kernel on each thread of a grid of blocks.
    ///
    ///     module attributes {gpu.container_module} {
    ///       gpu.module @kernels {
    ///         gpu.func @k(%i: index) kernel {
    ///           gpu.return
    ///         }
    ///       }
    ///       func.func @f(%n: index) {
    ///         gpu.launch_func @kernels::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index)
    ///         return
    ///       }
    ///     }
    #[op("gpu.launch_func", verify = verify_launch_func, verify_symbols = verify_kernel)]
    #[format(
        "custom<Async>(type($token), $dependencies) (`<` $stream^ `:` type($stream) `>`)? $kernel",
        "(`clusters` `in` ` ` `(` $cluster_x^ `,` $cluster_y `,` $cluster_z `)`)?",
        "`blocks` `in` ` ` `(` $grid_x `,` $grid_y `,` $grid_z `)`",
        "`threads` `in` ` ` `(` $block_x `,` $block_y `,` $block_z `)`",
        "custom<SizeType>(type($grid_x), type($cluster_x), type($cluster_y), type($cluster_z))",
        "(`dynamic_shared_memory_size` $shared_bytes^)? custom<Arguments>($arguments, type($arguments)) attr-dict"
    )]
    struct LaunchFunc<T: LaunchSize> {
        dependencies: Vec<Operand<{ token() }>>,
        kernel: Prop<SymbolRef>,
        grid_x: Operand<T>,
        grid_y: Operand<T>,
        grid_z: Operand<T>,
        block_x: Operand<T>,
        block_y: Operand<T>,
        block_z: Operand<T>,
        cluster_x: Option<Operand<LaunchSize>>,
        cluster_y: Option<Operand<LaunchSize>>,
        cluster_z: Option<Operand<LaunchSize>>,
        shared_bytes: Option<Operand<{ Type::I32 }>>,
        arguments: Vec<Operand<AnyType>>,
        stream: Option<Operand<AnyType>>,
        token: Option<Def<{ token() }>>,
    }
}

/// How many arguments of a body hold the positions and the sizes of the blocks and the threads.
const POSITIONS: usize = 12;

impl Launch {
    /// Builds a launch whose body has no op yet.
    pub fn empty(b: &mut Builder<'_>, [gx, gy, gz]: [Value; 3], [bx, by, bz]: [Value; 3]) -> Launch {
        let op = Launch::build(b, &[], gx, gy, gz, bx, by, bz, None, None, None, None, None, None, None);
        b.set_attr(op.id, WORKGROUP_COUNT, Some(Attr::int(Type::I64, 0)));
        b.append_block(op.body, &[Type::INDEX; POSITIONS]);
        op
    }

    /// Gives the body a buffer of the block. It must have no private ones.
    pub fn add_shared(&self, ir: &mut Body, ty: Type) -> Value {
        let (count, loc) = (self.attributions(ir).0.len() as i64, ir.loc(self.id));
        ir.set_attr(self.id, WORKGROUP_COUNT, Some(Attr::int(Type::I64, count + 1)));
        let entry = ir.entry(self.body).expect("the launch has a body");
        ir.add_arg(entry, ty, loc)
    }

    pub fn grid(&self) -> [Value; 3] {
        [self.grid_x, self.grid_y, self.grid_z]
    }

    pub fn block(&self) -> [Value; 3] {
        [self.block_x, self.block_y, self.block_z]
    }

    pub fn cluster(&self) -> Option<[Value; 3]> {
        Some([self.cluster_x?, self.cluster_y?, self.cluster_z?])
    }

    /// The op that gives what each three arguments of the body hold.
    pub(crate) fn queries(&self) -> &'static [OpKind] {
        use super::{BlockDim, BlockId, ClusterDim, ClusterId, GridDim, ThreadId};
        use terrace_ir::View;
        const ALL: [OpKind; 6] =
            [BlockId::KIND, ThreadId::KIND, GridDim::KIND, BlockDim::KIND, ClusterId::KIND, ClusterDim::KIND];
        &ALL[..if self.cluster().is_some() { 6 } else { 4 }]
    }

    /// The buffers of the block, and those of the thread.
    pub fn attributions<'a>(&self, ir: &'a Body) -> (&'a [Value], &'a [Value]) {
        attributions(ir, self.id, 3 * self.queries().len()).unwrap_or_default()
    }
}

impl LaunchFunc {
    pub fn grid(&self) -> [Value; 3] {
        [self.grid_x, self.grid_y, self.grid_z]
    }

    pub fn block(&self) -> [Value; 3] {
        [self.block_x, self.block_y, self.block_z]
    }
}

fn check_cluster(sizes: [Option<Value>; 3], ir: &Body) -> Result {
    let [x, y, z] = sizes.map(|size| size.map(|size| ir.ty(size)));
    ensure!(x == y && x == z, "needs three sizes of one type for its cluster, or none");
    Ok(())
}

fn verify_cluster(op: Launch, v: &Verifier<'_>) -> Result {
    check_cluster([op.cluster_x, op.cluster_y, op.cluster_z], v)
}

fn verify_body(op: Launch, v: &Verifier<'_>) -> Result {
    verify_attributions(op.id, 3 * op.queries().len(), v)?;
    for last in v.blocks(op.body).filter_map(|block| v.last_op(block)) {
        if v.successors(last).is_empty() && !v.is::<Terminator>(last) {
            let error = v.error_at(last, "cannot end a thread; that takes 'gpu.terminator'");
            return Err(error.with_note(v.loc(op.id), "in the body of this launch"));
        }
    }
    Ok(())
}

fn verify_launch_func(op: LaunchFunc, v: &Verifier<'_>) -> Result {
    let module = v.scope.ancestors(v, op.id).find(|outer| outer.ir.is::<builtin::Module>(outer.op));
    let is_container = module.is_some_and(|module| module.attr(CONTAINER) == Some(Attr::unit()));
    ensure!(is_container, "must be in a module that has the attribute '{CONTAINER}'");
    check_cluster([op.cluster_x, op.cluster_y, op.cluster_z], v)
}

fn verify_kernel(op: LaunchFunc, v: &Verifier<'_>) -> Result {
    // Upstream looks only at the launches in the container's own functions.
    let Some(container) = v.scope.ancestors(v, op.id).nth(2).filter(|outer| outer.attr(CONTAINER).is_some()) else {
        return Ok(());
    };
    let AttrKind::Symbol { root, nested } = *op.kernel.kind() else { return Ok(()) };
    let Some(module) = container.ir.symbol_in(container.op, root) else {
        bail!("launches from '@{root}', which is not defined")
    };
    if module.ir.is::<Binary>(module.op) {
        return Ok(());
    }
    ensure!(module.ir.is::<Module>(module.op), "launches from '@{root}', which is not a 'gpu.module'");
    let found = nested.iter().try_fold(module, |table, &name| table.opened().ir.symbol_in(table.opened().op, name));
    let Some(kernel) = found else { bail!("launches '{}', which is not defined", op.kernel) };
    if !kernel.ir.kind(kernel.op).has(Traits::Function) {
        let error = v.error_at(op.id, format!("launches '{}', which is not a function", op.kernel));
        return Err(error.with_note(kernel.ir.loc(kernel.op), "it is defined here"));
    }
    ensure!(kernel.attr(KERNEL) == Some(Attr::unit()), "launches '{}', which is not marked as a kernel", op.kernel);
    let Some(kernel) = kernel.view::<Func>() else { return Ok(()) };
    let (given, wanted) = (v.types(&op.arguments), kernel.function_type.inputs);
    ensure!(given.len() == wanted.len(), "has {} arguments, but the kernel takes {}", given.len(), wanted.len());
    for (index, (given, wanted)) in given.iter().zip(wanted).enumerate() {
        ensure!(given == wanted, "has '{given}' for argument {index}, but the kernel takes '{wanted}'");
    }
    Ok(())
}

/// `: type`, unless the sizes are indices.
const SIZE_TYPE: Directive = Directive {
    parse: |p, draft, fields| {
        let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
        for &field in fields {
            if draft.operands(field).next().is_some() {
                draft.add_type(field, ty);
            }
        }
        Ok(())
    },
    print: |op, p, _| {
        let ty = p.ir.ty(LaunchFunc::read(p.ir, op).grid_x);
        if ty != Type::INDEX {
            emit!(p, ": ", ty);
        }
    },
};

const ARGUMENTS: Directive = Directive {
    parse: |p, draft, fields| {
        if p.eat("args") {
            for (operand, ty) in p.list("(", ")", |p| Ok((p.operand()?, p.colon_type()?)))? {
                draft.add_operand(fields[0], operand);
                draft.add_type(fields[0], ty);
            }
        }
        Ok(())
    },
    print: |op, p, fields| {
        let arguments = p.ir.field_values(op, fields[0]);
        if !arguments.is_empty() {
            p.put("args(");
            p.separated(arguments, |p, &argument| emit!(p, argument, " : ", p.ir.ty(argument)));
            p.put(")");
        }
    },
};

/// `(%x, %y, %z) in (%sx = %a, %sy = %b, %sz = %c)`. Returns the positions and the sizes.
fn parse_level(p: &mut Parser<'_>, draft: &mut Draft, fields: [Field; 3]) -> Result<[Vec<Argument>; 2]> {
    let positions = p.list("(", ")", |p| Ok(Argument::new(p.argument_name()?, Type::INDEX)))?;
    p.expect("in")?;
    let sizes = p.list("(", ")", |p| {
        let name = p.argument_name()?;
        p.expect("=")?;
        Ok((Argument::new(name, Type::INDEX), p.operand()?))
    })?;
    ensure!(positions.len() == 3 && sizes.len() == 3, "expected three dimensions");
    for (field, &(_, size)) in fields.into_iter().zip(&sizes) {
        draft.add_operand(field, size);
    }
    Ok([positions, sizes.into_iter().map(|(argument, _)| argument).collect()])
}

fn parse_launch(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    (ASYNC.parse)(p, draft, &[Launch::TOKEN, Launch::DEPENDENCIES])?;
    let mut clusters = Vec::new();
    if p.eat("clusters") {
        clusters = parse_level(p, draft, [Launch::CLUSTER_X, Launch::CLUSTER_Y, Launch::CLUSTER_Z])?.concat();
    }
    p.expect("blocks")?;
    let [blocks, grid] = parse_level(p, draft, [Launch::GRID_X, Launch::GRID_Y, Launch::GRID_Z])?;
    p.expect("threads")?;
    let [threads, block] = parse_level(p, draft, [Launch::BLOCK_X, Launch::BLOCK_Y, Launch::BLOCK_Z])?;
    if p.eat("dynamic_shared_memory_size") {
        draft.add_operand(Launch::SHARED_BYTES, p.operand()?);
    }
    for (keyword, field) in [("module", Launch::MODULE), ("function", Launch::FUNCTION)] {
        if p.eat(keyword) {
            draft.set(field, p.between("(", ")", Parser::symbol_name)?);
        }
    }
    let mut arguments = [blocks, threads, grid, block, clusters].concat();
    let first = arguments.len();
    parse_attributions(p, "workgroup", &mut arguments, false)?;
    draft.set_attr(WORKGROUP_COUNT, Attr::int(Type::I64, (arguments.len() - first) as i64));
    parse_attributions(p, "private", &mut arguments, false)?;
    draft.add_region(Launch::BODY, p.region(&arguments)?);
    p.attr_dict(draft)
}

fn print_launch(op: Launch, p: &mut Printer<'_>) {
    let ir = p.ir;
    if op.token.is_some() || !op.dependencies.is_empty() {
        p.put(" ");
        print_async(p, op.token.is_some(), &op.dependencies);
    }
    let triples: Vec<&[Value]> = ir.entry_args(op.body).chunks(3).collect();
    let levels =
        [("clusters", 4, 5, op.cluster()), ("blocks", 0, 2, Some(op.grid())), ("threads", 1, 3, Some(op.block()))];
    for (keyword, positions, sizes, operands) in levels {
        if let (Some(&positions), Some(sizes), Some(operands)) = (triples.get(positions), triples.get(sizes), operands)
        {
            emit!(p, " ", keyword, "(", positions, ") in (");
            p.separated(sizes.iter().zip(operands), |p, (size, operand)| emit!(p, size, " = ", operand));
            p.put(")");
        }
    }
    if let Some(bytes) = op.shared_bytes {
        emit!(p, " dynamic_shared_memory_size ", bytes);
    }
    for (keyword, name) in [("module", op.module), ("function", op.function)] {
        if let Some(name) = name {
            emit!(p, " ", keyword, "(", Attr::symbol(name), ")");
        }
    }
    let (shared, private) = op.attributions(ir);
    print_attributions(p, "workgroup", shared, None);
    print_attributions(p, "private", private, None);
    p.put(" ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
    p.optional_dictionary(other_attrs(p, op.id, &["operandSegmentSizes", "module", "function", WORKGROUP_COUNT]));
}
