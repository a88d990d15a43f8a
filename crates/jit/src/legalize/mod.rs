//! Legalisation: from any function of the llvm dialect to one that uses only what Cranelift has.
//!
//! Each value becomes a list of [parts](shapes::Part): `i1`, `i8` to `i128`, `f32`, `f64`, pointers, and
//! vectors of 128 bits. The function is built again in a body of its own, so the original can still go to LLVM.

mod bits;
mod calls;
mod control;
mod convention;
mod floats;
mod integers;
mod intrinsics;
mod masked;
mod memory;
mod pass;
mod shapes;
mod vectors;

use std::ops::{Deref, DerefMut};
use std::rc::Rc;

use foldhash::HashMap;
use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{
    Block, Body, Builder, Diagnostic, Error, IdMap, Name, NewOp, Op, OpKind, OpRef, Point, Region, Result, Scope, Type,
    Value, Values, bail,
};

use convention::{Convention, Prototype};
pub use pass::PASS;
use shapes::Shapes;

use crate::data;
use crate::opcode::Opcode;

/// A function that Cranelift can compile.
pub struct Legal {
    pub ir: Body,
    /// The functions of libm and of our own support that it now calls.
    pub needs: Vec<(Name, Type)>,
}

/// What a function needs to know about the rest of the program.
pub struct Neighbours {
    /// Of each function in its module.
    prototypes: HashMap<Name, Prototype<'static>>,
    /// Whether a pointer to a function may come from, or go to, a library other than the C library.
    has_foreign_code: bool,
}

impl Neighbours {
    pub fn new(ir: &Body, has_foreign_code: bool) -> Neighbours {
        let opened = ir.items().map(|op| OpRef { ir, op }.opened());
        let prototypes = opened.filter_map(|item| Some((item.ir.symbol_name(item.op)?, Prototype::of(item)?)));
        Neighbours { prototypes: prototypes.collect(), has_foreign_code }
    }
}

/// Fails if `item` is a function whose legal form cannot call, or be called by, code from LLVM.
pub fn ensure_as_in_c(layout: &DataLayout, item: OpRef<'_>) -> Result {
    let Some(prototype) = Prototype::of(item) else { return Ok(()) };
    Convention::new(&mut Shapes::new(layout), &prototype)?.ensure_as_in_c()
}

/// An integer, a float or a pointer of any type.
#[derive(Clone)]
struct Scalar {
    ty: Type,
    parts: Values,
}

impl Scalar {
    fn new(ty: Type, value: Value) -> Scalar {
        Scalar { ty, parts: Values::from_slice(&[value]) }
    }

    /// The part of one that has just one.
    fn value(&self) -> Value {
        self.parts[0]
    }
}

struct Legalizer<'a> {
    b: Builder<'a>,
    old: &'a Body,
    shapes: Shapes<'a>,
    neighbours: &'a Neighbours,
    /// Of the function itself.
    convention: Rc<Convention>,
    /// Where in `pool` the parts of each old value start and end.
    spans: IdMap<Value, (u32, u32)>,
    pool: Vec<Value>,
    blocks: HashMap<Block, Block>,
    entry: Option<Block>,
    /// Stack slots for passing things through memory, by size.
    scratch: HashMap<u64, Value>,
    /// Where a result that does not fit in registers goes.
    result_address: Option<Value>,
    /// The top of the side stack on entry, if the function uses that stack.
    side_stack: Option<Value>,
    needs: Vec<(Name, Type)>,
}

/// The legal form of `item`: an `llvm.func`, or an `llvm.mlir.global` whose region becomes a function that sets it.
pub fn legalize(scope: Scope<'_>, layout: &DataLayout, neighbours: &Neighbours, item: OpRef<'_>) -> Result<Legal> {
    let (mut ir, loc) = (Body::default(), item.ir.loc(item.op));
    let point = Point::End(ir.top());
    let mut legalizer = Legalizer {
        b: Builder::new(&mut ir, scope, point, loc),
        old: item.ir,
        shapes: Shapes::new(layout),
        neighbours,
        convention: Rc::default(),
        spans: IdMap::default(),
        pool: Vec::new(),
        blocks: HashMap::default(),
        entry: None,
        scratch: HashMap::default(),
        result_address: None,
        side_stack: None,
        needs: Vec::new(),
    };
    legalizer.function(item.op).map_err(|error| blame(item.ir, item.op, error))?;
    let needs = legalizer.needs;
    Ok(Legal { ir, needs })
}

/// Says which op a reason is about, unless that is said already.
pub(crate) fn blame(ir: &Body, op: Op, error: Error) -> Error {
    let message = || format!("the embedded back end cannot compile '{}': {}", ir.kind(op), error.message);
    if error.loc.is_some() { error } else { Diagnostic::error(ir.loc(op), message()) }
}

impl Legalizer<'_> {
    fn region(&mut self, region: Region) -> Result {
        let old = self.old;
        for block in old.reverse_post_order(region) {
            self.point = Point::End(self.blocks[&block]);
            for op in old.ops(block) {
                self.loc = old.loc(op);
                let parts = self.op(op).map_err(|error| blame(old, op, error))?;
                old.results(op).first().into_iter().for_each(|&result| self.define(result, &parts));
            }
        }
        Ok(())
    }

    /// Builds what stands for `op`, and returns the parts of its result.
    fn op(&mut self, op: Op) -> Result<Values> {
        let (old, opcode) = (self.old, &Opcode::of(self.old, op)?);
        let ty = old.result_types(op).first().copied().unwrap_or_else(llvm::void);
        self.shapes.of(ty)?;
        let operand = |this: &Self, index: usize| this.parts(old.operands(op)[index]);
        Ok(match opcode {
            Opcode::Constant(constant) => {
                let mut bytes = vec![0; self.shapes.size_of(ty)? as usize];
                data::encode(self.scope.context, self.shapes.layout, constant.value, ty, &mut bytes)?;
                self.constant_from(ty, &bytes)?
            }
            Opcode::Poison | Opcode::Undef | Opcode::Zero => self.constant_from(ty, &[])?,
            Opcode::AddressOf(address) => {
                let name = address.global_name;
                if let Some(prototype) = self.neighbours.prototypes.get(&name)
                    && self.neighbours.has_foreign_code
                {
                    Convention::new(&mut self.shapes, prototype)?.ensure_as_in_c()?;
                }
                Values::from_slice(&[llvm::mlir_addressof(self, name, llvm::ptr())])
            }
            Opcode::ExtractValue(extract) => {
                let range = self.shapes.member(old.ty(old.operands(op)[0]), extract.position)?;
                operand(self, 0)[range].into()
            }
            Opcode::InsertValue(insert) => {
                let (mut whole, range) = (operand(self, 0), self.shapes.member(ty, insert.position)?);
                whole[range].copy_from_slice(&operand(self, 1));
                whole
            }
            Opcode::Bitcast => self.reinterpret(old.ty(old.operands(op)[0]), &operand(self, 0), ty)?,
            Opcode::AddrSpaceCast
            | Opcode::Freeze
            | Opcode::Expect
            | Opcode::ExpectWithProbability
            | Opcode::SsaCopy => operand(self, 0),
            Opcode::Assume
            | Opcode::Prefetch
            | Opcode::LifetimeStart
            | Opcode::LifetimeEnd
            | Opcode::DbgDeclare
            | Opcode::DbgValue
            | Opcode::DbgLabel
            | Opcode::NoAliasScopeDecl => Values::new(),
            Opcode::Br
            | Opcode::CondBr
            | Opcode::Switch
            | Opcode::Return
            | Opcode::Unreachable
            | Opcode::Trap
            | Opcode::DebugTrap => self.control(op, opcode).map(|()| Values::new())?,
            Opcode::Call(call) => self.call(call)?,
            Opcode::InlineAsm => bail!("it has no assembler"),
            Opcode::Load(_)
            | Opcode::Store(_)
            | Opcode::Alloca(_)
            | Opcode::AtomicRmw(_)
            | Opcode::CmpXchg
            | Opcode::Fence
            | Opcode::Memcpy
            | Opcode::MemcpyInline
            | Opcode::Memmove
            | Opcode::Memset
            | Opcode::MemsetInline
            | Opcode::StackSave
            | Opcode::StackRestore => self.memory(op, opcode, ty)?,
            Opcode::MaskedLoad | Opcode::MaskedStore | Opcode::MaskedGather | Opcode::MaskedScatter => {
                self.masked(op, ty, false)?
            }
            Opcode::ExpandLoad | Opcode::CompressStore => self.masked(op, ty, true)?,
            _ => self.on_vectors(op, opcode, ty)?,
        })
    }

    fn define(&mut self, old: Value, parts: &[Value]) {
        let start = self.pool.len() as u32;
        self.pool.extend_from_slice(parts);
        self.spans.set(old, (start, self.pool.len() as u32));
    }

    fn parts(&self, old: Value) -> Values {
        let (start, end) = self.spans.get(old);
        self.pool[start as usize..end as usize].into()
    }

    fn all_parts(&self, old: &[Value]) -> Values {
        old.iter().flat_map(|&value| self.parts(value)).collect()
    }

    fn scalar(&self, old: Value) -> Scalar {
        Scalar { ty: self.old.ty(old), parts: self.parts(old) }
    }

    /// An op of `kind` with one result and no properties but the defaults.
    fn emit(&mut self, kind: OpKind, operands: &[Value], ty: Type) -> Value {
        let op = self.create(&NewOp { operands, result_types: &[ty], ..NewOp::of(kind) });
        self.result(op)
    }

    /// Calls a function of libm or of [`crate::support`].
    fn call_support(&mut self, name: &str, arguments: &[Value], result: Type) -> Option<Value> {
        let need = (Name::new(name), llvm::func_type(result, &self.types(arguments), false));
        if !self.needs.contains(&need) {
            self.needs.push(need);
        }
        llvm::call_direct(self, need.0, need.1, arguments).result
    }

    fn value_from_support(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        self.call_support(name, arguments, result).expect("the function has a result")
    }
}

impl<'a> Deref for Legalizer<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.b
    }
}

impl DerefMut for Legalizer<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.b
    }
}
