//! A compiled function, as Python calls it.

#![expect(unsafe_code, reason = "it calls generated code")]

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::{SmallVec, smallvec};
use terrace_jit::host::{Call, Guard, State, Timing};

use crate::RunError;
use crate::arrays::{Allocation, Port, Words};
use crate::lower::{Signature, Slot};

/// A public function of a module. It takes arrays and numbers, and returns nothing, one of those, or a tuple of them.
#[pyclass(frozen, module = "terrace")]
pub struct Function {
    name: String,
    obstacle: Option<String>,
    arguments: Vec<Port>,
    results: Vec<Port>,
    keeps_addresses: bool,
    prints: bool,
    address: usize,
    guard: Guard,
    /// What keeps the code and the weights in memory.
    _code: Py<PyAny>,
}

#[pymethods]
impl Function {
    /// `code` gives the address of a symbol as its item.
    #[new]
    fn new(signature: Signature, code: Bound<'_, PyAny>) -> PyResult<Function> {
        let Signature { name, symbol, obstacle, arguments, results, keeps_addresses, prints } = signature;
        let ports = |slots: Vec<Slot>, noun: &str| {
            let port = |(index, slot)| Port::new(code.py(), slot, format!("{noun} {index} of '{name}'"));
            slots.into_iter().enumerate().map(port).collect::<PyResult<Vec<Port>>>()
        };
        let (arguments, results) = (ports(arguments, "argument")?, ports(results, "result")?);
        let address = symbol.map_or(Ok(0), |symbol| code.get_item(symbol)?.extract())?;
        // SAFETY: `guest.mlir` defines it with this type.
        let guard = unsafe { std::mem::transmute::<usize, Guard>(code.get_item("terrace.guard")?.extract()?) };
        let _code = code.unbind();
        Ok(Function { name, obstacle, arguments, results, keeps_addresses, prints, address, guard, _code })
    }

    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        self.call(arguments).map(|(result, _)| result)
    }

    /// Calls it, and returns the timing of each kernel. There are none unless it was compiled for that.
    fn _time(&self, arguments: &Bound<'_, PyTuple>) -> PyResult<Vec<Timing>> {
        self.call(arguments).map(|(_, state)| state.timings.into_values().collect())
    }

    fn __repr__(&self) -> String {
        let list = |ports: &[Port]| ports.iter().map(Port::text).collect::<Vec<_>>().join(", ");
        format!("<terrace.Function {}({}) -> ({})>", self.name, list(&self.arguments), list(&self.results))
    }
}

impl Function {
    fn call<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<(Bound<'py, PyAny>, State)> {
        let (py, name, wanted, given) = (arguments.py(), &self.name, self.arguments.len(), arguments.len());
        if let Some(obstacle) = &self.obstacle {
            return Err(PyTypeError::new_err(format!("'{name}' cannot be called from Python: {obstacle}")));
        }
        if given != wanted {
            let noun = if wanted == 1 { "argument" } else { "arguments" };
            return Err(PyTypeError::new_err(format!("'{name}' takes {wanted} {noun}, but got {given}")));
        }
        let (mut inputs, mut borrowed) = (Words::new(), SmallVec::<[_; 8]>::new());
        for (port, value) in self.arguments.iter().zip(arguments) {
            borrowed.push(port.pass(&value, &mut inputs)?);
        }
        let mut outputs: Words = smallvec![0; self.results.iter().map(Port::words).sum()];
        let (call, lists) = (
            Call::new(self.guard, terrace_driver::thread_pool),
            [inputs.as_ptr() as usize, outputs.as_mut_ptr() as usize],
        );
        py.detach(|| {
            // SAFETY: the words describe arrays that fit the signature.
            unsafe { call.run(self.address, lists[0], lists[1]) };
            if self.prints {
                unsafe { libc::fflush(std::ptr::null_mut()) };
            }
        });
        let mut state = call.into_state();
        if self.keeps_addresses {
            state.allocations.clear();
        }
        if let Some(failure) = state.failure {
            state.allocations.into_iter().map(Allocation).for_each(drop);
            return Err(RunError::new_err(failure));
        }

        let (mut results, mut rest) = (SmallVec::<[_; 4]>::new(), &outputs[..]);
        // An owner outlives the loop, since a later result may be a view of its memory.
        let mut owners = SmallVec::<[_; 4]>::new();
        for port in &self.results {
            let words = rest.split_off(..port.words()).expect("each result has its words");
            let own = port.allocation(words).filter(|address| state.allocations.remove(address));
            let owner = own.map(|address| Bound::new(py, Allocation(address))).transpose()?;
            // SAFETY: the memory is an argument's, a global's or an owner's.
            results.push(unsafe { port.receive(py, words, owner.as_ref()) }?);
            owners.push(owner);
        }
        let result = match results.len() {
            0 => py.None().into_bound(py),
            1 => results.remove(0),
            _ => PyTuple::new(py, results)?.into_any(),
        };
        Ok((result, state))
    }
}
