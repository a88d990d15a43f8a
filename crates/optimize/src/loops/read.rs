//! From loops on memrefs to a [`Nest`]. An error is the reason for a remark.

use foldhash::{HashMap, HashSet};
use terrace_dialects::{affine, arith, math, memref};
use terrace_ir::{Body, DYNAMIC, Op, Type, Value};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike};

use super::integers::{Integers, constant, resized};
use super::linear::{Linear, Variable};
use super::nest::{Access, Array, Loop, Nest, Statement, Storage, Symbol};
use super::rows::{MOST_ELEMENTS, Split};

const MOST_STATEMENTS: usize = 48;
const MOST_OPS_IN_STATEMENT: usize = 256;
const MOST_DEPTH: usize = 8;

const NOT_LINEAR: &str = "a bound or a step is not linear";

type Reading<T> = Result<T, String>;

/// A loop with one induction variable, whose other arguments are the values that it carries.
struct Counted<'a> {
    bounds: LoopBounds,
    iv: Value,
    arguments: &'a [Value],
    inits: &'a [Value],
    yielded: &'a [Value],
    end: Op,
}

impl Counted<'_> {
    fn of(ir: &Body, op: Op) -> Option<Counted<'_>> {
        let like = LoopLike::of(ir, op).filter(|like| (like.rank)(ir, op) == 1 && !(like.is_parallel)(ir, op))?;
        let (&[region], count) = (ir.regions(op), ir.results(op).len()) else { return None };
        let (end, (&iv, arguments)) = (ir.terminator(ir.entry(region)?)?, ir.entry_args(region).split_first()?);
        let (inits, yielded) = (&ir.operands(op)[ir.operands(op).len().checked_sub(count)?..], ir.operands(end));
        let bounds = (like.bounds)(ir, op, 0).filter(|bounds| bounds.comparison == Comparison::Signed)?;
        (arguments.len() == count && yielded.len() == count).then_some(Counted {
            bounds,
            iv,
            arguments,
            inits,
            yielded,
            end,
        })
    }

    /// What each iteration adds to the carried value at `position`, if that is a constant.
    fn increment(&self, ir: &Body, position: usize) -> Option<i64> {
        let sum = ir.producer::<arith::AddI>(self.yielded[position])?.0;
        let through_cast = || constant(ir, resized(ir, ir.def_op(sum.rhs)?)?);
        let step = constant(ir, sum.rhs).or_else(through_cast).filter(|step| (-127..=127).contains(step))?;
        (sum.lhs == self.arguments[position]).then_some(step)
    }
}

/// Whether `op` is a loop that a nest may have.
pub fn is_counted_loop(ir: &Body, op: Op) -> bool {
    !ir.regions(op).is_empty() && Counted::of(ir, op).is_some()
}

/// Whether `op` takes many times as long as an addition.
fn is_costly(ir: &Body, op: Op) -> bool {
    *ir.kind(op).dialect() == math::DIALECT || ir.is::<arith::DivF>(op)
}

/// A value that was read from memory.
struct Loaded {
    access: Access,
    /// How many statements came before.
    time: usize,
    /// How many loops were around.
    depth: usize,
}

struct Reader<'a> {
    ir: &'a Body,
    root: Op,
    integers: Integers<'a>,
    nest: Nest,
    /// The values that a store or a used result depends on.
    needed: HashSet<Value>,
    loaded: HashMap<Value, Loaded>,
    /// The induction variables, and the carried values that follow one.
    counters: HashSet<Value>,
    path: Vec<usize>,
}

pub fn read(ir: &Body, root: Op) -> Reading<Nest> {
    let is_known = |op| {
        let is_access = ir.is::<memref::Load>(op) || ir.is::<affine::Load>(op) || is_store(ir, op);
        is_access || is_counted_loop(ir, op) || ir.regions(op).is_empty() && ir.is_effect_free(op)
    };
    if let Some(op) = ir.walk(root).find(|&op| !is_known(op)) {
        return Err(format!("it holds '{}'", ir.kind(op)));
    }
    let mut reader = Reader {
        ir,
        root,
        integers: Integers { ir, root, known: HashMap::default() },
        nest: Nest::default(),
        needed: needed_values(ir, root),
        loaded: HashMap::default(),
        counters: HashSet::default(),
        path: Vec::new(),
    };
    reader.read_loop(root)?;
    reader.check_reads()?;
    let array = |result| reader.loaded.get(result).map(|loaded| loaded.access.array);
    reader.nest.results = ir.results(root).iter().map(array).collect();
    expand_carried_values(&mut reader.nest);
    Ok(reader.nest)
}

fn is_store(ir: &Body, op: Op) -> bool {
    ir.is::<memref::Store>(op) || ir.is::<affine::Store>(op)
}

fn needed_values(ir: &Body, root: Op) -> HashSet<Value> {
    let mut pending: Vec<Value> = ir.results(root).iter().copied().filter(|&result| ir.is_used(result)).collect();
    pending.extend(ir.walk(root).filter(|&op| is_store(ir, op)).map(|op| ir.operands(op)[0]));
    let mut needed = HashSet::default();
    while let Some(value) = pending.pop() {
        let owner = ir.def_op(value).or_else(|| ir.block_owner(ir.def_block(value)?));
        let Some(op) = owner.filter(|&op| needed.insert(value) && (op == root || ir.contains(root, op))) else {
            continue;
        };
        let Some(counted) = Counted::of(ir, op) else {
            pending.extend(ir.operands(op));
            continue;
        };
        for (position, (&argument, &result)) in counted.arguments.iter().zip(ir.results(op)).enumerate() {
            if value == result || value == argument && counted.increment(ir, position).is_none() {
                pending.extend([result, counted.inits[position], counted.yielded[position]]);
            }
        }
    }
    needed
}

impl Reader<'_> {
    fn bound(&mut self, bound: &Bound) -> Option<Linear> {
        match bound {
            Bound::Constant(number) => Some(Linear::from(*number)).filter(Linear::is_small),
            Bound::Value(value) => self.integers.exact(&mut self.nest, *value),
            Bound::Map(map, inputs) => match *map.results() {
                [only] => self.integers.applied(&mut self.nest, *map, only, inputs, 0),
                _ => None,
            },
        }
    }

    /// Adds the loop `op`. Returns its induction variable, and the number of iterations before the current one.
    fn add_loop(&mut self, op: Op, bounds: &LoopBounds) -> Option<(Linear, Linear)> {
        let (lower, upper) = (self.bound(&bounds.lower)?, self.bound(&bounds.upper)?);
        let step = self.bound(&bounds.step)?.as_constant().filter(|step| (1..=1024).contains(step))?;
        let own = Linear::from(Variable::Loop(self.nest.loops.len()));
        if step == 1 {
            self.nest.loops.push(Loop { op, lower: lower.clone(), upper });
            return Some((own.clone(), own - lower));
        }
        let length = Some(upper - &lower).filter(|length| length.loops().next().is_none())?;
        let trips = match length.as_constant() {
            Some(length) => ((length.max(0) + step - 1) / step).into(),
            None => self.nest.symbol(Symbol::Trips(length, step)),
        };
        self.nest.loops.push(Loop { op, lower: 0.into(), upper: trips });
        Some((lower + own.clone() * step, own))
    }

    fn read_loop(&mut self, op: Op) -> Reading<()> {
        let (ir, id) = (self.ir, self.nest.loops.len());
        let counted = Counted::of(ir, op).filter(|_| self.path.len() < MOST_DEPTH).ok_or("it is too deep")?;
        let (iv, count) = self.add_loop(op, &counted.bounds).ok_or(NOT_LINEAR)?;
        self.set_counter(counted.iv, Some(iv));
        let mut carried = Vec::new();
        for (position, (&init, &result)) in counted.inits.iter().zip(ir.results(op)).enumerate() {
            if self.needed.contains(&result) {
                carried.push((position, self.start_carrying(op, init, result)?));
            }
        }
        self.path.push(id);
        for (position, access) in &carried {
            self.load(counted.arguments[*position], access.clone());
        }
        for (position, &argument) in counted.arguments.iter().enumerate() {
            if let Some(step) = counted.increment(ir, position)
                && let Some(first) = self.integers.modular(&mut self.nest, counted.inits[position], 0)
            {
                self.set_counter(argument, Some(first + count.clone() * step));
            }
        }
        for inner in ir.ops(ir.block_of(counted.end).expect("a terminator is in a block")) {
            if !ir.regions(inner).is_empty() {
                self.read_loop(inner)?;
            } else if is_store(ir, inner) {
                let target = self.access(inner, 1)?;
                self.add_statement(inner, target, ir.operands(inner)[0])?;
            } else if !ir.is_effect_free(inner) && self.needed.contains(&ir.result(inner)) {
                let access = self.access(inner, 0)?;
                self.load(ir.result(inner), access);
            }
        }
        for (position, access) in &carried {
            self.add_statement(counted.end, access.clone(), counted.yielded[*position])?;
        }
        self.path.pop();
        for (position, access) in carried {
            self.load(ir.results(op)[position], access);
        }
        Ok(())
    }

    fn set_counter(&mut self, value: Value, linear: Option<Linear>) {
        self.integers.known.insert(value, linear.filter(Linear::is_small));
        self.counters.insert(value);
    }

    /// The place of the value that the loop `op` carries from `init` to `result`.
    fn start_carrying(&mut self, op: Op, init: Value, result: Value) -> Reading<Access> {
        let ir = self.ir;
        // A value that passes straight through an inner loop stays in its place.
        if let Some(outer) = ir.parent(op).filter(|_| op != self.root).and_then(|outer| Counted::of(ir, outer))
            && let Some(position) = outer.arguments.iter().position(|&argument| argument == init)
            && outer.yielded[position] == result
            && let Some(loaded) = self.loaded.get(&init).filter(|_| ir.has_one_use(init))
        {
            return Ok(loaded.access.clone());
        }
        let access = Access { array: self.nest.arrays.len(), subscripts: Vec::new() };
        self.nest.arrays.push(Array {
            storage: Storage::Carried(self.path.clone()),
            element: number(ir.ty(init))?,
            row_length: None,
        });
        self.add_statement(op, access.clone(), init)?;
        Ok(access)
    }

    fn load(&mut self, value: Value, access: Access) {
        self.loaded.insert(value, Loaded { access, time: self.nest.statements.len(), depth: self.path.len() });
    }

    /// The element that `op` loads or stores, whose memref is the operand at `position`.
    fn access(&mut self, op: Op, position: usize) -> Reading<Access> {
        let (ir, nest) = (self.ir, &mut self.nest);
        let (source, inputs) = (ir.operands(op)[position], &ir.operands(op)[position + 1..]);
        let ty = memref::ranked_type(ir, source);
        let may_be_rows = |strides: &[i64]| strides.last().is_none_or(|last| [1, DYNAMIC].contains(last));
        if ty.space.is_some() || !ty.strided().is_some_and(|layout| may_be_rows(&layout.strides)) {
            return Err("a memref's last stride is not 1, or it is in another memory space".to_owned());
        }
        if !ir.is_defined_outside(source, self.root) {
            return Err("it makes a view".to_owned());
        }
        let map = ir.view::<affine::Load>(op).map(|op| op.map).or(ir.view::<affine::Store>(op).map(|op| op.map));
        let mut subscripts: Option<Vec<Linear>> = match map {
            Some(map) => map.results().iter().map(|&expr| self.integers.applied(nest, map, expr, inputs, 0)).collect(),
            None => inputs.iter().map(|&input| self.integers.exact(nest, input)).collect(),
        };
        let mut row_length = None;
        if subscripts.is_none() && ty.strided().is_some_and(|layout| layout.strides[..] == [1]) {
            let split = match map {
                Some(map) => self.integers.split_applied(nest, map, inputs),
                None => self.integers.split(nest, inputs[0], 0),
            };
            if let Some(Split { row, length, column }) = split
                && nest.assume_fits(&row, 31).and(nest.assume_fits(&column, 31)).is_some()
            {
                nest.assumptions.extend([nest.least(&row), length.clone(), Linear::from(MOST_ELEMENTS) - &length]);
                (subscripts, row_length) = (Some(vec![row, column]), Some(length));
            }
        }
        let is_source = |array: &Array| {
            array.row_length == row_length && matches!(array.storage, Storage::MemRef(own) if own == source)
        };
        let array = nest.arrays.iter().position(is_source).unwrap_or(nest.arrays.len());
        if array == nest.arrays.len() {
            nest.arrays.push(Array { storage: Storage::MemRef(source), element: number(ty.element)?, row_length });
        }
        Ok(Access { array, subscripts: subscripts.ok_or("a subscript is not linear")? })
    }

    fn add_statement(&mut self, origin: Op, target: Access, value: Value) -> Reading<()> {
        let is_in_place = |loaded: &Loaded| loaded.access == target && loaded.time == self.nest.statements.len();
        if !is_store(self.ir, origin) && self.loaded.get(&value).is_some_and(is_in_place) {
            return Ok(());
        }
        if self.nest.statements.len() == MOST_STATEMENTS {
            return Err("it has too many statements".to_owned());
        }
        let (loops, ops, reads, indices) = (self.path.clone(), Vec::new(), Vec::new(), Vec::new());
        let mut statement = Statement { origin, loops, target, value, ops, reads, indices };
        self.gather(&mut statement, value, &mut HashSet::default())?;
        self.nest.statements.push(statement);
        Ok(())
    }

    /// Adds what computes `value` to `statement`.
    fn gather(&mut self, statement: &mut Statement, value: Value, seen: &mut HashSet<Value>) -> Reading<()> {
        let ir = self.ir;
        let is_outside = ir.is_defined_outside(value, self.root) && ir.def_op(value) != Some(self.root);
        if is_outside || !seen.insert(value) {
            return Ok(());
        }
        if seen.len() > MOST_OPS_IN_STATEMENT {
            return Err("a statement is too long".to_owned());
        }
        if self.counters.contains(&value) || ir.producer::<affine::Apply>(value).is_some() {
            let linear = self.integers.modular(&mut self.nest, value, 0).ok_or("a counter is not linear")?;
            statement.indices.push((value, linear));
        } else if let Some(loaded) = self.loaded.get(&value) {
            statement.reads.push((value, loaded.access.clone()));
        } else {
            let op = ir.def_op(value).ok_or("a counter is not linear")?;
            if ![&arith::DIALECT, &math::DIALECT].contains(&ir.kind(op).dialect()) || ir.results(op).len() != 1 {
                return Err(format!("it computes with '{}'", ir.kind(op)));
            }
            if is_costly(ir, op) && ir.parent(op) != self.path.last().map(|&id| self.nest.loops[id].op) {
                return Err(format!("an inner loop would repeat '{}'", ir.kind(op)));
            }
            for &operand in ir.operands(op) {
                self.gather(statement, operand, seen)?;
            }
            statement.ops.push(op);
        }
        Ok(())
    }

    /// A statement reads its elements when it runs, so nothing may write them between the load and then.
    fn check_reads(&self) -> Reading<()> {
        let statements = &self.nest.statements;
        for (now, statement) in statements.iter().enumerate() {
            for (value, access) in &statement.reads {
                let Loaded { time, depth, .. } = self.loaded[value];
                let entered = statement.loops.get(depth);
                let repeats = |later: &&Statement| entered.is_some() && later.loops.get(depth) == entered;
                let mut between = statements[time..now].iter().chain(statements[now..].iter().take_while(repeats));
                if between.any(|writer| super::dependence::may_overwrite(&self.nest, writer, access)) {
                    return Err("it uses a value after its element may have been overwritten".to_owned());
                }
            }
        }
        Ok(())
    }
}

fn number(ty: Type) -> Reading<Type> {
    let is_number = [Type::F32, Type::F64, Type::F16, Type::BF16, Type::INDEX].contains(&ty)
        || ty.is_signless_int() && matches!(ty.int_width(), Some(8 | 16 | 32 | 64));
    if is_number { Ok(ty) } else { Err(format!("it works on '{ty}'")) }
}

/// Gives a carried value a copy for each element that it goes into, so that the loops around it can be distributed.
fn expand_carried_values(nest: &mut Nest) {
    for array in (0..nest.arrays.len()).rev() {
        let Storage::Carried(around) = &nest.arrays[array].storage else { continue };
        let users = nest.statements.iter().filter(|user| user.reads.iter().any(|read| read.1.array == array));
        let loops_of = |target: &Access| -> Vec<usize> {
            let mut loops = Vec::new();
            for subscript in &target.subscripts {
                loops.extend(subscript.loops().filter(|id| around.contains(id) && !loops.contains(id)).last());
            }
            loops
        };
        let loops = users.map(|user| loops_of(&user.target)).max_by_key(Vec::len).unwrap_or_default();
        let from_zero = |&id: &usize| Linear::from(Variable::Loop(id)) - nest.least(&Variable::Loop(id).into());
        let subscripts: Vec<Linear> = loops.iter().map(from_zero).collect();
        for statement in &mut nest.statements {
            let accesses = statement.reads.iter_mut().map(|read| &mut read.1).chain([&mut statement.target]);
            for access in accesses.filter(|access| access.array == array) {
                access.subscripts.clone_from(&subscripts);
            }
        }
        nest.arrays[array].storage = Storage::Carried(loops);
    }
}
