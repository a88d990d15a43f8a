//! A map together with the values that it is applied to.

use terrace_ir::{AffineExpr, AffineMap, Body, Op, Value, Values};

use super::roles::{Role, Roles};
use crate::mixed::Mixed;

#[derive(Clone, PartialEq, Eq)]
pub struct Application {
    pub map: AffineMap,
    /// The dimensions, and then the symbols.
    pub operands: Values,
}

/// The inputs of a map that is being put together.
#[derive(Default)]
pub(super) struct Inputs {
    pub dims: Values,
    pub symbols: Values,
}

impl Inputs {
    /// Adds a dimension or a symbol, and returns the expression for it.
    pub fn push(&mut self, value: Value, is_symbol: bool) -> AffineExpr {
        let list = if is_symbol { &mut self.symbols } else { &mut self.dims };
        list.push(value);
        input(list.len() - 1, is_symbol)
    }

    /// As [`Inputs::push`], unless the value is there already.
    fn insert(&mut self, value: Value, is_symbol: bool) -> AffineExpr {
        let known = if is_symbol { &self.symbols } else { &self.dims }.iter().position(|&known| known == value);
        known.map_or_else(|| self.push(value, is_symbol), |position| input(position, is_symbol))
    }

    /// Adds the operands of `other`, and returns its results in terms of them.
    pub fn append(&mut self, other: &Application) -> Vec<AffineExpr> {
        let results = other.map.results().iter().map(|result| result.shifted(self.dims.len(), self.symbols.len()));
        let results = results.collect();
        self.dims.extend_from_slice(other.dims());
        self.symbols.extend_from_slice(other.symbols());
        results
    }

    pub fn with_results(self, results: &[AffineExpr]) -> Application {
        let map = AffineMap::new(self.dims.len(), self.symbols.len(), results);
        Application { map, operands: self.dims.into_iter().chain(self.symbols).collect() }
    }
}

pub(super) fn input(position: usize, is_symbol: bool) -> AffineExpr {
    if is_symbol { AffineExpr::symbol(position) } else { AffineExpr::dim(position) }
}

impl Application {
    pub fn new(map: AffineMap, operands: &[Value]) -> Application {
        Application { map, operands: operands.into() }
    }

    /// With each static operand written into the map.
    pub fn with_mixed(map: AffineMap, operands: &[Mixed]) -> Application {
        Application::rebind(map, |inputs, position| match operands[position] {
            Mixed::Static(number) => number.into(),
            Mixed::Dynamic(value) => inputs.push(value, position >= map.dims()),
        })
    }

    /// That of a verified op which has the property `map`, and ends with the map's operands.
    pub fn of(ir: &Body, op: Op) -> Application {
        let map = ir.attr(op, "map").and_then(|map| map.as_affine_map()).expect("the op has a map");
        Application::new(map, &ir.operands(op)[ir.operands(op).len() - map.inputs()..])
    }

    pub fn dims(&self) -> &[Value] {
        &self.operands[..self.map.dims()]
    }

    pub fn symbols(&self) -> &[Value] {
        &self.operands[self.map.dims()..]
    }

    /// The value of an expression that is just a dimension or a symbol.
    pub fn operand(&self, expr: AffineExpr) -> Option<Value> {
        Some(self.operands[self.map.input_position(expr)?])
    }

    /// The numbers for the operands that are constants.
    pub(super) fn constants(&self, ir: &Body) -> Vec<Option<i64>> {
        self.operands.iter().map(|&operand| ir.constant_i64(operand)).collect()
    }

    /// The map, with a constant for each result that needs only constant operands.
    pub(super) fn evaluated(&self, ir: &Body) -> AffineMap {
        let constants = self.constants(ir);
        let (dims, symbols) = constants.split_at(self.map.dims());
        self.map.map_results(|result| result.evaluate(dims, symbols).map_or(result, AffineExpr::constant))
    }

    /// The numbers that all results come to, if they do.
    pub(super) fn numbers(&self, ir: &Body) -> Option<Vec<i64>> {
        self.evaluated(ir).results().iter().map(|result| result.as_constant()).collect()
    }

    /// Gives `map` new inputs. `bind` returns the expression for the old input at a position.
    pub(super) fn rebind(map: AffineMap, bind: impl FnMut(&mut Inputs, usize) -> AffineExpr) -> Application {
        Application::rebind_in_order(map, 0..map.inputs(), bind)
    }

    fn rebind_in_order(
        map: AffineMap,
        order: impl Iterator<Item = usize>,
        mut bind: impl FnMut(&mut Inputs, usize) -> AffineExpr,
    ) -> Application {
        let (mut inputs, mut exprs) = (Inputs::default(), vec![AffineExpr::constant(0); map.inputs()]);
        order.for_each(|position| exprs[position] = bind(&mut inputs, position));
        let map = map.substitute(&exprs, inputs.dims.len(), inputs.symbols.len());
        inputs.with_results(map.results())
    }

    /// With each operand a symbol or a dimension as its role says, constants written into the map,
    /// and no operand unused or repeated.
    #[must_use]
    pub fn canonical(self, ir: &Body) -> Application {
        let mut roles = Roles::default();
        let Application { map, operands } =
            self.moving(false, |dim| roles.estimate(ir, dim) == Role::Symbol).without_varying_symbols(ir);
        let used = map.used_inputs();
        Application::rebind(map, |inputs, position| match ir.constant_i64(operands[position]) {
            _ if !used[position] => 0.into(),
            Some(number) => number.into(),
            None => inputs.insert(operands[position], position >= map.dims()),
        })
    }

    /// With a dimension for each symbol that varies with an affine loop.
    #[must_use]
    pub fn without_varying_symbols(self, ir: &Body) -> Application {
        let mut roles = Roles::default();
        self.moving(true, |symbol| roles.estimate(ir, symbol) == Role::Dim)
    }

    /// Makes each dimension that `moves` one of the last symbols, or the reverse if `from_symbols`.
    fn moving(self, from_symbols: bool, mut moves: impl FnMut(Value) -> bool) -> Application {
        let Application { map, operands } = &self;
        let is_symbol = |position| position >= map.dims();
        let moved: Vec<bool> =
            (0..map.inputs()).map(|at| is_symbol(at) == from_symbols && moves(operands[at])).collect();
        if !moved.contains(&true) {
            return self;
        }
        let order = (0..map.inputs()).filter(|&at| !moved[at]).chain((0..map.inputs()).filter(|&at| moved[at]));
        Application::rebind_in_order(*map, order, |inputs, at| inputs.push(operands[at], is_symbol(at) != moved[at]))
    }
}
