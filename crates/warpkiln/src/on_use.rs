//! Launching the kernels that are compiled where they are launched. Their modules are loaded when first needed.

use crate::{
    arguments::Arguments,
    device::Device,
    error::{Error, Result, require},
    instances,
    launch::Launch,
    launcher::{Launcher, Loaded, Prepared},
    runtime::lock,
};
use cuda_std::{
    Constant, DeviceData,
    launcher::{Host, Kernel, Launches, Signature, Statics, Symbol},
};
use std::{
    any::type_name,
    collections::BTreeMap,
    ptr,
    sync::{Arc, Mutex},
};
use warpkiln_abi::manifest::{self, Manifest};

/// What a device's streams, or a [`Module`](crate::Module)'s clones, have loaded.
#[derive(Default)]
pub struct OnUse {
    /// By the address of their manifest. On the CPU there is one for all, at 0.
    modules: Mutex<BTreeMap<usize, Arc<Loaded>>>,
    /// By the address of their anchor's symbol.
    kernels: Mutex<BTreeMap<usize, Arc<Prepared>>>,
}

impl OnUse {
    /// On the CPU, its kernels see the constants and the statics of that module.
    pub fn beside(module: &Arc<Loaded>) -> Self {
        Self { modules: Mutex::new([(0, module.clone())].into()), ..Self::default() }
    }

    #[inline]
    pub fn prepare<K: Kernel>(&self, device: &Device) -> Result<Arc<Prepared>> {
        // Ours have no statics, and those of this crate are the host's.
        let statics =
            if K::PACKAGE.starts_with("warpkiln@") { Statics::Listed(&[]) } else { K::STATICS };
        self.prepare_any(
            device,
            K::anchor(),
            (K::NAME, type_name::<K>()),
            K::BOUNDS.layout,
            statics,
        )
    }

    fn prepare_any(
        &self,
        device: &Device,
        anchor: Symbol,
        (name, type_name): (&'static str, &str),
        layout: u64,
        statics: Statics,
    ) -> Result<Arc<Prepared>> {
        if let Some(prepared) = lock(&self.kernels).get(&anchor.address()) {
            return Ok(prepared.clone());
        }
        let prepared = Arc::new(match instances::find(anchor.text()) {
            Some((manifest, instance)) => {
                let item = manifest.kernels.iter().find(|item| item.name == instance.name);
                require!(
                    item.is_some_and(|item| item.layout == layout),
                    "the kernel `{name}` has other parameters or bounds on the GPU than on the host\nhelp: look for a `cfg` that only one side has"
                );
                let module = self.load(device, Some(manifest))?;
                Prepared::new(
                    module,
                    instance.name,
                    Statics::Listed(manifest.statics),
                    instance.closures,
                )?
            }
            // What would fail on a GPU fails on the CPU too, unless the program has no GPU code at all.
            None if device.is_cpu() && instances::modules().is_empty() => {
                Prepared::new(self.load(device, None)?, name, statics, &[])?
            }
            None => return Err(not_compiled(type_name)),
        });
        // Under Miri there are no symbols.
        if !anchor.text().is_empty() {
            lock(&self.kernels).insert(anchor.address(), prepared.clone());
        }
        Ok(prepared)
    }

    fn load(&self, device: &Device, manifest: Option<&'static Manifest>) -> Result<Arc<Loaded>> {
        let manifest = manifest.filter(|_| !device.is_cpu());
        let (mut modules, key) =
            (lock(&self.modules), manifest.map_or(0, |own| ptr::from_ref(own).addr()));
        if let Some(loaded) = modules.get(&key) {
            return Ok(loaded.clone());
        }
        let device = device.outside_capture()?.unwrap_or(device.clone());
        let program = device.backend().clone().load(manifest.map(|own| Manifest { ..*own }))?;
        Ok(modules.entry(key).or_insert(Loaded::new(&device, program)).clone())
    }

    /// Sets it in each module that has it. Returns whether any has.
    pub fn set_constant<T: DeviceData>(
        &self,
        device: &Device,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<bool> {
        let mut modules = instances::modules();
        if modules.is_empty() && device.is_cpu() {
            return self
                .load(device, None)?
                .set_constant(device, None, constant, value)
                .map(|()| true);
        }
        modules.retain(|own| manifest::find(own.constants, Constant::key(constant)).is_some());
        for &manifest in &modules {
            self.load(device, Some(manifest))?.set_constant(
                device,
                Some(manifest),
                constant,
                value,
            )?;
        }
        Ok(!modules.is_empty())
    }
}

#[cold]
fn not_compiled(kernel: &str) -> Error {
    Error::Misuse(format!(
        "there is no code for a GPU of `{kernel}`\n\
         help: write `warpkiln::compile_kernels!();` in the crate that launches it, be that a program, a library or a \
         test, and take the launch out of any `#[cfg(not(target_os = \"cuda\"))]`"
    ))
}

/// A [`Device`] with a launch's shape. Each kernel is a method of it.
#[derive(Clone, Copy)]
pub struct Shaping<'a>(&'a Device, Launch);

impl Device {
    /// For a kernel that needs to be told its launch: `device.with(count).histogram(…)`.
    pub fn with(&self, launch: impl Into<Launch>) -> Shaping<'_> {
        Shaping(self, launch.into())
    }

    /// The launcher of a kernel that [`compile_kernels!`](crate::compile_kernels) compiles:
    /// `device.kernel::<AddOneKernel>()` for `add_one`.
    pub fn kernel<K: Kernel>(&self) -> Result<Launcher<K>> {
        Ok(Launcher::new(self.1.prepare::<K>(self)?, self))
    }

    /// Sets a `#[constant]` static, for the closures and the kernels that are launched on this device's streams from now on.
    pub fn set_constant<T: DeviceData>(
        &self,
        constant: &'static Constant<T>,
        value: T,
    ) -> Result<()> {
        require!(
            self.1.set_constant(self, constant, value)?,
            "no crate with `warpkiln::compile_kernels!();` has the constant `{}`\nhelp: add that line, and give the static the attribute `#[constant]`",
            Constant::key(constant)
        );
        Ok(())
    }
}

impl Host for Device {
    type Result = Result<()>;
}

impl Host for Shaping<'_> {
    type Result = Result<()>;
}

impl<K: Signature<F>, F: Copy, P, A: Arguments<F, P>> Launches<K, F, P, A> for Shaping<'_> {
    #[inline]
    unsafe fn start(&self, arguments: A) -> Result<()> {
        let Self(device, launch) = *self;
        // SAFETY: as the caller promises.
        unsafe { device.1.prepare::<K>(device)?.launch::<K, F, P, A>(device, launch, arguments) }
    }
}

impl<K: Signature<F>, F: Copy, P, A: Arguments<F, P>> Launches<K, F, P, A> for Device {
    #[inline]
    unsafe fn start(&self, arguments: A) -> Result<()> {
        // SAFETY: as the caller promises.
        unsafe { Launches::<K, F, P, A>::start(&self.with(Launch::auto()), arguments) }
    }
}
