//! One import for a whole program, with its kernels: `use warpkiln::prelude::*;`.

pub use crate::algorithms::{Ranges, Sequence, Sort};
pub use crate::{AtomicView, Buffer, Device, Launch, ScatterView, View, ViewMut};
pub use cuda_std::{self, all::*};
