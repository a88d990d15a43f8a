//! The ops that fill a new buffer. Sizes are worked out as upstream does, down to the ops that it leaves unused.

use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::{affine, arith, linalg, memref, scf, tensor};
use terrace_ir::{
    AffineExpr, AffineMap, Attr, Builder, DYNAMIC, Name, Op, Placement, Point, Region, Result, Type, Value, Values,
    bail,
};

use super::Rewrite;

/// What the name of the global for a constant of type `ty` starts with.
pub fn global_stem(ty: Type) -> String {
    let sizes: Vec<String> = ty.shape().unwrap_or_default().iter().map(i64::to_string).collect();
    format!("__constant_{}x{}", sizes.join("x"), ty.element_or_self())
}

pub fn build_global(b: &mut Builder<'_>, name: Name, ty: Type, elements: Attr, alignment: Option<i64>) {
    memref::Global::build(b, name, Some(Name::new("private")), ty, Some(elements), true, alignment);
}

fn sum(count: usize) -> AffineExpr {
    (1..count).fold(AffineExpr::symbol(0), |sum, symbol| sum + AffineExpr::symbol(symbol))
}

fn ask_size(b: &mut Builder<'_>, memref: Value, dim: usize) -> Mixed {
    let index = arith::index(b, dim as i64);
    memref::dim(b, memref, index).into()
}

/// The window of `sizes` at `offsets`, with strides of 1.
fn dense_window(offsets: MixedList, sizes: MixedList) -> Window {
    Window { strides: sizes.iter().map(|_| 1.into()).collect(), offsets, sizes }
}

impl Rewrite<'_, '_> {
    pub(super) fn constant(&mut self, op: &arith::Constant) {
        let (ty, alignment) = (self.buffer_type(op.result), self.settings.alignment);
        let known = self.settings.globals.unwrap_or(&self.globals).get(&op.value).copied();
        let name = known.unwrap_or_else(|| {
            let build = |b: &mut Builder<'_>, name| build_global(b, name, ty, op.value, alignment);
            self.b.request_new_symbol(&global_stem(ty), Placement::Front, build)
        });
        self.globals.insert(op.value, name);
        let memref = memref::get_global(self.b, name, ty);
        self.define(op.result, memref);
        self.stale.push(op.id);
    }

    pub(super) fn creation(&mut self, op: Op) -> Result {
        if let Some(empty) = self.b.view::<tensor::Empty>(op) {
            if self.b.is_used(empty.result) {
                self.allocate(empty.result, &empty.sizes);
            }
        } else if let Some(splat) = self.b.view::<tensor::Splat>(op) {
            let memref = self.allocate(splat.result, &splat.sizes);
            self.map(memref, |_| splat.element);
        } else if let Some(generate) = self.b.view::<tensor::Generate>(op) {
            let memref = self.allocate(generate.result, &generate.sizes);
            self.generate(memref, generate.body);
        } else if let Some(listed) = self.b.view(op) {
            self.store_elements(&listed);
        } else if let Some(pad) = self.b.view(op) {
            self.pad(&pad)?;
        } else if let Some(concat) = self.b.view(op) {
            self.concat(&concat)?;
        } else {
            bail!("'{}' op cannot be bufferized", self.b.kind(op));
        }
        Ok(())
    }

    fn map(&mut self, memref: Value, element: impl FnOnce(&mut Builder<'_>) -> Value) {
        let (op, ty) = (linalg::Map::build(self.b, &[], memref, &[]), self.b.ty(memref).element_or_self());
        self.b.fill(op.body, &[ty], |b, _| {
            let value = element(b);
            linalg::yield_(b, &[value]);
        });
    }

    /// Fills `memref` with what `body` yields for each position.
    fn generate(&mut self, memref: Value, body: Region) {
        self.map(memref, |b| {
            let (block, end) = (scf::block(b, body), scf::terminator(b, body));
            let position: Values = (0..b.args(block).len() as i64).map(|dim| linalg::index(b, dim)).collect();
            let point = Point::End(b.block());
            b.inline_block(block, point, &position);
            let element = b.operands(end)[0];
            b.erase_op(end);
            element
        });
    }

    fn store_elements(&mut self, op: &tensor::FromElements) {
        let (memref, shape) = (self.allocate(op.result, &[]), tensor::shape_of(self.b, op.result));
        let longest = if op.elements.is_empty() { 0 } else { shape.iter().copied().max().unwrap_or(0) };
        let numbers: Vec<Value> = (0..longest).map(|number| arith::index(self.b, number)).collect();
        for (flat, &element) in op.elements.iter().enumerate() {
            let (mut position, mut rest) = (Values::new(), flat);
            for &size in shape.iter().rev() {
                position.push(numbers[rest % size as usize]);
                rest /= size as usize;
            }
            position.reverse();
            memref::store(self.b, element, memref, &position);
        }
    }

    /// The size of `tensor` in one dimension, asked of its buffer unless it is static.
    fn size(&mut self, tensor: Value, dim: usize) -> Mixed {
        match tensor::shape_of(self.b, tensor)[dim] {
            DYNAMIC => {
                let memref = self.memref(tensor);
                ask_size(self.b, memref, dim)
            }
            size => size.into(),
        }
    }

    fn sizes(&mut self, tensor: Value) -> MixedList {
        (0..tensor::shape_of(self.b, tensor).len()).map(|dim| self.size(tensor, dim)).collect()
    }

    /// The dimensions in which `tensor` has a `?`.
    fn dynamic_dims(&self, tensor: Value) -> Vec<usize> {
        let shape = tensor::shape_of(self.b, tensor);
        (0..shape.len()).filter(|&dim| shape[dim] == DYNAMIC).collect()
    }

    fn pad(&mut self, op: &tensor::Pad) -> Result {
        let ([low, high], dims) = (op.margins(), self.dynamic_dims(op.result));
        if !self.settings.is_self_contained() {
            for &dim in &dims {
                let source = self.memref(op.source);
                let terms = [ask_size(self.b, source, dim), low[dim], high[dim]].map(|term| term.to_value(self.b));
                affine::apply(self.b, AffineMap::new(0, 3, &[sum(3)]), &terms);
            }
        }
        let padded_size = |&dim: &usize| {
            let terms = [self.size(op.source, dim), low[dim], high[dim]];
            self.sum_of(&terms).to_value(self.b)
        };
        let sizes: Values = dims.iter().map(padded_size).collect();
        let memref = self.allocate(op.result, &sizes);
        self.generate(memref, op.body);
        let window = dense_window(low, self.sizes(op.source));
        self.copy_into(op.source, memref, &window)
    }

    fn sum_of(&mut self, terms: &[Mixed]) -> Mixed {
        affine::composed_expr(self.b, sum(terms.len()), terms)
    }

    fn concat(&mut self, op: &tensor::Concat) -> Result {
        let (along, dims) = (op.dim as usize, self.dynamic_dims(op.result));
        let joined_size = |&dim: &usize| {
            let inputs = if dim == along { &op.inputs[..] } else { &op.inputs[..1] };
            let terms: MixedList = inputs.iter().map(|&input| self.size(input, dim)).collect();
            self.sum_of(&terms).to_value(self.b)
        };
        let sizes: Values = dims.iter().map(joined_size).collect();
        let memref = self.allocate(op.result, &sizes);
        let (whole, mut offset) = (self.sizes(op.result), Mixed::Static(0));
        for &input in &op.inputs {
            let mut window = dense_window(whole.iter().map(|_| 0.into()).collect(), whole.clone());
            let source = self.memref(input);
            let size = match tensor::shape_of(self.b, input)[along] {
                DYNAMIC => ask_size(self.b, source, along),
                size => size.into(),
            };
            (window.offsets[along], window.sizes[along]) = (offset, size);
            let target = memref::SubView::of(self.b, memref, &window);
            memref::copy(self.b, source, target);
            offset = self.sum_of(&[offset, window.sizes[along]]);
        }
        Ok(())
    }
}
