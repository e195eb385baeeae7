//! Reads an array through DLPack: by its C interface where the array's type has that, as PyTorch's has from 2.10, and
//! else by `__dlpack__`, which takes some microseconds.

use crate::array::{Array, DType, Place};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    ffi, intern,
    prelude::*,
    types::{PyDict, PyType},
};
use std::{
    ffi::{CStr, c_int, c_void},
    mem::MaybeUninit,
    slice,
    sync::OnceLock,
};

const CPU: i32 = 1;
const CUDA: i32 = 2;
const CUDA_HOST: i32 = 3;
const CUDA_MANAGED: i32 = 13;
const READ_ONLY: u64 = 1;

/// `DLTensor`.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device: [i32; 2],
    axes: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// `DLManagedTensorVersioned`.
#[repr(C)]
struct Versioned {
    version: [u32; 2],
    _owner: [*mut c_void; 2],
    flags: u64,
    tensor: Tensor,
}

/// `DLPackExchangeAPI`.
#[repr(C)]
struct Exchange {
    version: [u32; 2],
    _unused: [usize; 4],
    describe: Option<unsafe extern "C" fn(*mut ffi::PyObject, *mut Tensor) -> c_int>,
    current_stream: unsafe extern "C" fn(i32, i32, *mut usize) -> c_int,
}

/// Its pointer, if it is a capsule of that name.
fn open<T>(capsule: &Bound<PyAny>, name: &CStr) -> Option<*const T> {
    // SAFETY: the object is live, and the second call is made only for such a capsule.
    unsafe {
        (ffi::PyCapsule_IsValid(capsule.as_ptr(), name.as_ptr()) != 0)
            .then(|| ffi::PyCapsule_GetPointer(capsule.as_ptr(), name.as_ptr()).cast_const().cast())
    }
}

fn exchange(array: &Bound<PyAny>) -> Option<&'static Exchange> {
    /// The first type that had one, which saves looking it up for most arrays.
    static USUAL: OnceLock<(Py<PyType>, &Exchange)> = OnceLock::new();
    if let Some(&(_, table)) =
        USUAL.get().filter(|usual| usual.0.as_ptr() == array.get_type_ptr().cast())
    {
        return Some(table);
    }
    let capsule =
        array.get_type().getattr_opt(intern!(array.py(), "__dlpack_c_exchange_api__")).ok()??;
    // SAFETY: DLPack has the table last as long as the process, and start with its version.
    let table = unsafe {
        open::<Exchange>(&capsule, c"dlpack_exchange_api")
            .filter(|&table| (*table).version[0] == 1)?
            .as_ref()?
    };
    _ = USUAL.set((array.get_type().unbind(), table));
    Some(table)
}

/// The stream that the array's framework now uses on that GPU, if the C interface can tell.
pub fn current_stream(array: &Bound<PyAny>, ordinal: u32) -> PyResult<Option<usize>> {
    let (Some(exchange), mut stream) = (exchange(array), 0) else { return Ok(None) };
    // SAFETY: the out-pointer is to a local.
    match unsafe { (exchange.current_stream)(CUDA, ordinal as i32, &mut stream) } {
        0 => Ok(Some(stream)),
        _ => Err(PyErr::fetch(array.py())),
    }
}

/// With a `stream`, the array's framework makes that wait for its own. What is returned beside the array keeps it alive.
pub fn read<'py>(
    array: &Bound<'py, PyAny>,
    name: &str,
    stream: Option<usize>,
) -> PyResult<(Array, Option<Bound<'py, PyAny>>)> {
    let py = array.py();
    let refused = |error: PyErr| {
        PyValueError::new_err(format!("`{name}` cannot be passed to a kernel: {}", error.value(py)))
    };
    if let Some(describe) =
        exchange(array).and_then(|exchange| exchange.describe).filter(|_| stream.is_none())
    {
        let mut tensor = MaybeUninit::uninit();
        // SAFETY: the object is of the type that has this table, and success fills the tensor.
        return match unsafe { describe(array.as_ptr(), tensor.as_mut_ptr()) } {
            // SAFETY: likewise.
            0 => Ok((unsafe { convert(tensor.assume_init_ref(), true, name) }?, None)),
            _ => Err(refused(PyErr::fetch(py))),
        };
    }
    let Some(export) = array.getattr_opt(intern!(py, "__dlpack__"))? else {
        return Err(PyTypeError::new_err(format!(
            "`{name}` must be an array, and is a {}",
            array.get_type().name()?
        )));
    };
    let options = PyDict::new(py);
    let (kind, _): (i32, i32) =
        array.call_method0(intern!(py, "__dlpack_device__")).map_err(refused)?.extract()?;
    if let Some(stream) = stream.filter(|_| matches!(kind, CUDA | CUDA_MANAGED)) {
        // DLPack calls the default stream 1.
        options.set_item(intern!(py, "stream"), stream.max(1))?;
    }
    options.set_item(intern!(py, "max_version"), (1, 0))?;
    let capsule = export.call((), Some(&options)).or_else(|error| {
        match error.is_instance_of::<PyTypeError>(py) {
            true => options.del_item("max_version").and_then(|()| export.call((), Some(&options))),
            false => Err(error),
        }
    });
    // It is never renamed, so it frees its tensor itself.
    let capsule = capsule.map_err(refused)?;
    // SAFETY: each name says what the capsule holds. The older struct starts with the tensor.
    let found = unsafe {
        match (
            open::<Versioned>(&capsule, c"dltensor_versioned"),
            open::<Tensor>(&capsule, c"dltensor"),
        ) {
            (Some(own), _) if (*own).version[0] == 1 => {
                convert(&(*own).tensor, (*own).flags & READ_ONLY == 0, name)
            }
            (_, Some(tensor)) => convert(&*tensor, true, name),
            _ => Err(PyTypeError::new_err(format!(
                "`{name}` has a version of DLPack that this package does not know"
            ))),
        }
    };
    Ok((found?, Some(capsule)))
}

/// # Safety
/// Its shape and its strides are as DLPack says.
unsafe fn convert(tensor: &Tensor, is_writable: bool, name: &str) -> PyResult<Array> {
    let place = match tensor.device {
        [CPU | CUDA_HOST, _] => Place::Cpu,
        [CUDA | CUDA_MANAGED, ordinal] => Place::Gpu(ordinal as u32),
        _ => {
            return Err(PyValueError::new_err(format!(
                "`{name}` is on neither the CPU nor a CUDA GPU"
            )));
        }
    };
    let list = |start: *const i64| {
        if start.is_null() {
            &[][..]
        } else {
            // SAFETY: as the caller promises.
            unsafe { slice::from_raw_parts(start, tensor.axes as usize) }
        }
    };
    let (address, dtype) = (
        tensor.data.expose_provenance() as u64 + tensor.byte_offset,
        DType(if tensor.lanes == 1 { tensor.code } else { u8::MAX }, tensor.bits.into()),
    );
    let shape = list(tensor.shape).iter().map(|&side| side as usize).collect();
    Ok(Array::new(address, dtype, place, is_writable, shape, list(tensor.strides)))
}
