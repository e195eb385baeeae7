//! The extension module, which the package's generated Python calls.

use crate::{
    array::{Array, DType, Place},
    call::{self, Call, Fault, Function, Kind, Parameter, Value},
    devices, dlpack,
};
use pyo3::{
    exceptions::{PyRuntimeError, PyTypeError, PyValueError},
    prelude::*,
    types::PyTuple,
};
use warpkiln::Device;

/// Gives the module a tuple `functions`.
pub fn add_to(module: &Bound<PyModule>, functions: &'static [Function]) -> PyResult<()> {
    module.add("functions", PyTuple::new(module.py(), functions.iter().map(Native))?)
}

impl From<Fault> for PyErr {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Type(message) => PyTypeError::new_err(message),
            Fault::Value(message) => PyValueError::new_err(message),
            Fault::Runtime(error) => PyRuntimeError::new_err(error.to_string()),
        }
    }
}

#[pyclass(frozen)]
struct Native(&'static Function);

#[pymethods]
impl Native {
    /// With no `stream`, the first array's framework is asked for its own.
    fn launch<'py>(&self, arguments: &Bound<'py, PyTuple>, stream: Option<usize>) -> PyResult<()> {
        let (mut owners, mut leader) = (Vec::new(), None);
        let values = self.read(arguments, |argument, name| {
            let (array, owner) = dlpack::read(argument, name, stream)?;
            owners.extend(owner);
            leader.get_or_insert_with(|| argument.clone());
            Ok(array)
        })?;
        let place = call::check_together(self.0.parameters, &values)?;
        let run = |stream| self.run(&devices::on(place, stream)?, &values, false);
        Ok(match (place, leader) {
            (Place::Gpu(ordinal), Some(leader)) => {
                let stream = stream.map_or_else(
                    || dlpack::current_stream(&leader, ordinal),
                    |given| Ok(Some(given)),
                )?;
                let stream = stream.ok_or_else(|| {
                    PyTypeError::new_err("arrays on a GPU must be PyTorch's, CuPy's or JAX's")
                })?;
                Device::keeping_current_context(|| run(stream))
            }
            _ => arguments.py().detach(|| run(0)),
        }?)
    }

    /// Makes the checks that need no memory. Each array is its dtype's name and its shape.
    fn check(&self, arguments: &Bound<PyTuple>) -> PyResult<()> {
        let values = self.read(arguments, |argument, _| {
            let (dtype, shape): (String, _) = argument.extract()?;
            Ok(Array::new(256, DType::named(&dtype), Place::Cpu, true, shape, &[]))
        })?;
        Ok(self.run(&devices::on(Place::Cpu, 0).map_err(Fault::from)?, &values, true)?)
    }
}

impl Native {
    fn read<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        mut array: impl FnMut(&Bound<'py, PyAny>, &str) -> PyResult<Array>,
    ) -> PyResult<Vec<Value>> {
        let mut values = Vec::with_capacity(self.0.parameters.len());
        for (index, Parameter { name, kind }) in self.0.parameters.iter().enumerate() {
            let argument = arguments.get_item(index)?;
            let (value, wanted) = match kind {
                Kind::Input | Kind::Output => (Ok(Value::Array(array(&argument, name)?)), ""),
                Kind::Float => (argument.extract().map(Value::Float), "a float"),
                Kind::Integer => (argument.extract().map(Value::Integer), "an int"),
                Kind::Bool => {
                    (argument.extract::<bool>().map(|flag| Value::Integer(flag.into())), "a bool")
                }
            };
            values.push(value.map_err(|_: PyErr| {
                PyTypeError::new_err(format!("`{name}` must be {wanted}, and is {argument:?}"))
            })?);
        }
        Ok(values)
    }

    fn run(&self, device: &Device, values: &[Value], is_trial: bool) -> Result<(), Fault> {
        (self.0.run)(&Call { device, is_trial, parameters: self.0.parameters, values })
    }
}
