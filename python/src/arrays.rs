//! Between Python's values and the words that a guest's caller takes and gives.

#![expect(unsafe_code, reason = "NumPy's C interface, and memory that generated code made")]

use std::ffi::c_void;
use std::ptr;

use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE, NpyTypes, get_type_object};
use numpy::prelude::*;
use numpy::{PY_ARRAY_API, PyArrayDescr, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyFloat;
use smallvec::SmallVec;

use crate::lower::Slot;

pub type Words = SmallVec<[u64; 32]>;
type Array<'py> = Bound<'py, PyUntypedArray>;

/// Memory from `malloc` that an array owns.
#[pyclass(frozen, module = "terrace._native")]
pub struct Allocation(pub usize);

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: nothing else frees it.
        unsafe { libc::free(self.0 as *mut c_void) }
    }
}

/// An argument or a result, ready for calls.
pub struct Port {
    slot: Slot,
    /// Such as "argument 1 of 'main'".
    title: String,
    dtypes: Vec<Py<PyArrayDescr>>,
    element_bytes: isize,
    /// Two for a complex number, and otherwise one.
    parts: usize,
}

impl Port {
    pub fn new(py: Python<'_>, slot: Slot, title: String) -> PyResult<Port> {
        let dtypes = slot.dtypes.iter().map(|name| PyArrayDescr::new(py, name)).collect::<PyResult<Vec<_>>>()?;
        let (element_bytes, parts) = (dtypes[0].itemsize() as isize, if dtypes[0].kind() == b'c' { 2 } else { 1 });
        Ok(Port { slot, title, dtypes: dtypes.into_iter().map(Bound::unbind).collect(), element_bytes, parts })
    }

    pub fn text(&self) -> &str {
        &self.slot.text
    }

    pub fn words(&self) -> usize {
        if self.slot.is_array { 3 + 2 * self.slot.shape.len() } else { self.parts }
    }

    fn complaint(&self, rest: impl std::fmt::Display) -> String {
        format!("{} is a '{}', but {rest}", self.title, self.slot.text)
    }

    /// `value` as an array of the right type and sizes.
    fn checked<'py>(&self, value: &Bound<'py, PyAny>) -> PyResult<Array<'py>> {
        let py = value.py();
        let array = match value.cast_exact::<PyUntypedArray>() {
            Ok(array) => array.clone(),
            Err(_) => {
                let arguments = (value, &self.dtypes[0], self.slot.shape.len(), self.complaint(""));
                py.import("terrace._arrays")?.call_method1("as_array", arguments)?.cast_into()?
            }
        };
        let dtype = array.dtype();
        if !self.dtypes.iter().any(|own| dtype.is_equiv_to(own.bind(py))) {
            return Err(PyTypeError::new_err(self.complaint(format_args!("the array's dtype is {dtype}"))));
        }
        let agrees = |(&size, own): (&usize, &Option<i64>)| own.is_none_or(|own| own == size as i64);
        if array.ndim() != self.slot.shape.len() || !array.shape().iter().zip(&self.slot.shape).all(agrees) {
            let shape = array.getattr("shape")?;
            return Err(PyValueError::new_err(self.complaint(format_args!("the array's shape is {shape}"))));
        }
        Ok(array)
    }

    /// The strides in elements, if the function can take `array` where it is.
    fn strides(&self, array: &Array<'_>) -> Option<SmallVec<[i64; 6]>> {
        let (mut strides, mut row) = (SmallVec::new(), 1);
        for (dim, (&size, &bytes)) in array.shape().iter().zip(array.strides()).enumerate().rev() {
            let wanted = self.slot.strides.get(dim).copied().unwrap_or(Some(row));
            // NumPy's stride means nothing where no step is taken.
            let is_free = size == 1 || array.is_empty();
            let stride = if is_free { wanted.unwrap_or(row) } else { (bytes / self.element_bytes) as i64 };
            if !is_free && bytes % self.element_bytes != 0 || wanted.is_some_and(|wanted| wanted != stride) {
                return None;
            }
            strides.insert(0, stride);
            row *= size as i64;
        }
        array.is_aligned().then_some(strides)
    }

    /// Adds the words for `value`. Returns what must live until the call has ended.
    pub fn pass<'py>(&self, value: &Bound<'py, PyAny>, words: &mut Words) -> PyResult<Option<Array<'py>>> {
        if let (Ok(number), "f64") = (value.cast_exact::<PyFloat>(), self.text()) {
            words.push(number.value().to_bits());
            return Ok(None);
        }
        let mut array = self.checked(value)?;
        // SAFETY: it is an array.
        let header = |array: &Array<'_>| unsafe {
            let fields = _PyArray_GET_ITEM_DATA(array.as_array_ptr());
            ((*fields).data, (*fields).flags)
        };
        if !self.slot.is_array {
            let bytes = self.element_bytes as usize / self.parts;
            for part in 0..self.parts {
                let mut word = 0_u64;
                // SAFETY: the array has one element, of which no part is larger than a word.
                unsafe { header(&array).0.add(part * bytes).copy_to((&raw mut word).cast(), bytes) };
                words.push(word);
            }
            return Ok(None);
        }
        if self.slot.is_written && header(&array).1 & NPY_ARRAY_WRITEABLE == 0 {
            return Err(PyValueError::new_err(self.complaint("the array is read-only, and the function may write it")));
        }
        let mut strides = self.strides(&array);
        if strides.is_none() && !self.slot.is_written {
            array = array.call_method0("copy")?.cast_into()?;
            strides = self.strides(&array);
        }
        let Some(strides) = strides else {
            let strides = array.getattr("strides")?;
            let cause = if array.is_aligned() { format!("has the strides {strides}") } else { "is not aligned".into() };
            return Err(PyValueError::new_err(self.complaint(format_args!("the array {cause}"))));
        };
        let base = header(&array).0.wrapping_offset(-self.slot.offset as isize * self.element_bytes) as u64;
        words.extend([base, base, self.slot.offset as u64]);
        words.extend(array.shape().iter().map(|&size| size as u64).chain(strides.iter().map(|&it| it as u64)));
        Ok(Some(array))
    }

    /// The allocation that the result in `words` says it is in.
    pub fn allocation(&self, words: &[u64]) -> Option<usize> {
        self.slot.is_array.then(|| words[0] as usize)
    }

    /// The result in `words`. It is copied unless it has an `owner`.
    ///
    /// # Safety
    ///
    /// `words` must be what the function gave for this result, and its memory must still be there.
    pub unsafe fn receive<'py>(
        &self,
        py: Python<'py>,
        words: &[u64],
        owner: Option<&Bound<'py, Allocation>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if self.text() == "f64" {
            return Ok(PyFloat::new(py, f64::from_bits(words[0])).into_any());
        }
        let (rank, mut number) = (self.slot.shape.len(), [0_u64; 2]);
        let mut layout: SmallVec<[isize; 12]> = words.iter().skip(3).map(|&word| word as isize).collect();
        let (sizes, strides) = layout.split_at_mut(rank);
        strides.iter_mut().for_each(|stride| *stride *= self.element_bytes);
        let mut data = number.as_mut_ptr().cast::<u8>();
        if !self.slot.is_array {
            let bytes = self.element_bytes as usize / self.parts;
            for (part, word) in words.iter().enumerate() {
                // LLVM defines only the lowest bit of an `i1`.
                let word = if self.text() == "i1" { word & 1 } else { *word };
                unsafe { data.add(part * bytes).copy_from((&raw const word).cast(), bytes) };
            }
        } else if !sizes.contains(&0) {
            data = (words[1] as *mut u8).wrapping_offset(words[2] as isize * self.element_bytes);
        }
        let (kind, dtype) = (unsafe { get_type_object(py, NpyTypes::PyArray_Type) }, self.dtypes[0].bind(py).clone());
        let (sizes, strides, flags) = (sizes.as_mut_ptr(), strides.as_mut_ptr(), NPY_ARRAY_WRITEABLE);
        let (dtype, rank, data, none) = (dtype.into_dtype_ptr(), rank as i32, data.cast(), ptr::null_mut());
        let view =
            unsafe { PY_ARRAY_API.PyArray_NewFromDescr(py, kind, dtype, rank, sizes, strides, data, flags, none) };
        let view = unsafe { Bound::from_owned_ptr_or_err(py, view) }?;
        match owner.filter(|_| data != number.as_mut_ptr().cast()) {
            Some(owner) => {
                unsafe { PY_ARRAY_API.PyArray_SetBaseObject(py, view.as_ptr().cast(), owner.clone().into_ptr()) };
                Ok(view)
            }
            None => view.call_method0(if self.slot.is_array { "copy" } else { "item" }),
        }
    }
}
