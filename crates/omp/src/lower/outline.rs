//! Making a function of code that libomp runs, and finding the values that it needs from its parent.

use foldhash::HashSet;
use terrace_dialects::llvm::{self, Func, Linkage};
use terrace_ir::{Block, Mapping, Name, Op, Placement, Point, Result, Traits, Type, Value};

use super::emit::Emitter;
use super::{cancel, refuse_leftovers, thread_number};

/// What a function says about how it is compiled, which holds for its parts too.
const INHERITED: [&str; 4] = ["target_cpu", "tune_cpu", "target_features", "frame_pointer"];

/// A new function that may still use its parent's values.
pub struct Outlined {
    pub name: Name,
    function: Op,
    entry: Block,
}

impl Emitter<'_> {
    /// Makes a function of type `ty` from what `body` emits. `body` gives the block by
    /// which barriers leave a cancelled region, if there is one.
    pub fn outline(
        &mut self,
        role: &str,
        ty: Type,
        body: impl FnOnce(&mut Self) -> Result<Option<Block>>,
    ) -> Result<Outlined> {
        let (parent, signature) = (self.root(), llvm::as_func(ty).expect("it is a function's type"));
        let stem = self.symbol_name(parent).map_or("", Name::as_str);
        let is_free = |&name: &Name| self.scope.beside(name).is_none() && self.requested_function_type(name).is_none();
        let name = (0..)
            .map(|number| Name::new(format!("{stem}.omp_{role}.{number}")))
            .find(is_free)
            .expect("numbers do not end");
        let mut made = None;
        self.request_symbol(name, Placement::Back, |b| made = Some(llvm::declare(b, name, ty)));
        let function = made.expect("the name is new");
        self.set(function.id, Func::LINKAGE, Linkage::Internal);
        for name in INHERITED {
            let value = self.attr(parent, name);
            self.set_attr(function.id, name, value);
        }

        let (entry, exit) = (self.append_block(function.body, signature.params), self.append_block(function.body, &[]));
        let outside = (self.point, self.rest);
        self.point = Point::End(exit);
        let status = signature.returned().map(|ty| llvm::int(self, ty, 0));
        llvm::return_(self, status);
        (self.point, self.rest) = (Point::End(entry), exit);
        // libomp passes a task the thread's number, and a region its address.
        let first = self.args(entry)[0];
        let thread = if self.ty(first) == Type::I32 { first } else { llvm::load(self, first, Type::I32) };
        let cancelled = body(self)?;
        llvm::br(self, exit, &[]);
        (self.point, self.rest) = outside;
        let scope = self.scope;
        cancel::lower_barriers(self, scope, function.id, cancelled);
        thread_number::share_answers(self, function.id, Some(thread));
        refuse_leftovers(self, function.id)?;
        Ok(Outlined { name, function: function.id, entry })
    }

    /// The op that gives `value`, if it is a constant or a fixed place in a global or in `record`.
    fn repeatable(&self, value: Value, record: Option<Value>) -> Option<Op> {
        let op = self.def_op(value)?;
        let is_cheap = match *self.operands(op) {
            [] => self.kind(op).has(Traits::Pure),
            [base] => {
                let is_known = Some(base) == record || self.producer::<llvm::AddressOf>(base).is_some();
                self.is::<llvm::Gep>(op) && is_known
            }
            _ => false,
        };
        is_cheap.then_some(op)
    }

    /// Has `outlined` get its parent's values from the struct that its last argument points to, after the members
    /// `before`. The parent may know that struct as `record` already. Returns those values, and the struct's type.
    pub fn capture(&mut self, outlined: &Outlined, before: &[Type], record: Option<Value>) -> (Vec<Value>, Type) {
        let mut sites = Vec::new();
        for op in self.walk(outlined.function) {
            let operands = self.operands(op).iter().copied().enumerate();
            sites.extend(
                operands
                    .filter(|&(_, it)| self.is_defined_outside(it, outlined.function))
                    .map(|(index, it)| (op, index, it)),
            );
        }
        let (mut captured, mut repeated, mut seen) = (Vec::new(), Vec::new(), HashSet::default());
        for &(_, _, value) in &sites {
            if seen.insert(value) && Some(value) != record {
                match self.repeatable(value, record) {
                    Some(op) => repeated.push(op),
                    None => captured.push(value),
                }
            }
        }
        let ty = llvm::struct_type(&[before, &self.types(&captured)].concat());

        let (own_record, mut mapping) =
            (*self.args(outlined.entry).last().expect("it takes the struct"), Mapping::default());
        if let Some(record) = record {
            mapping.map(record, own_record);
        }
        let outside = self.point;
        self.point = self.start_of(outlined.entry);
        for op in repeated {
            let global = self.operands(op).first().and_then(|&base| self.producer::<llvm::AddressOf>(base));
            if let Some(global) = global {
                self.copy(global.id, &mut mapping);
            }
            self.copy(op, &mut mapping);
        }
        for (index, &value) in captured.iter().enumerate() {
            let (address, loaded) = (self.member(ty, own_record, before.len() + index), self.ty(value));
            mapping.map(value, llvm::load(self, address, loaded));
        }
        self.point = outside;
        for (op, index, value) in sites {
            self.set_operand(op, index, mapping.value(value));
        }
        (captured, ty)
    }

    /// Stores `values` in the struct `record` of type `ty`, from the member `first` on.
    pub fn store_members(&mut self, ty: Type, record: Value, first: usize, values: &[Value]) {
        for (index, &value) in values.iter().enumerate() {
            let address = self.member(ty, record, first + index);
            llvm::store(self, value, address);
        }
    }
}
