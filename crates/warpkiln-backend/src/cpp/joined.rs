//! For a debugger, joins the two languages' PTX as text. NVIDIA's tools cannot keep variables through LTO: nvcc refuses to
//! try, and nvJitLink crashes.

use super::survey::link_alone;
use crate::{
    job::{Error, Job},
    llvm::Module,
    nvptx::{foreign::Foreign, symbol::DRIVER_FUNCTIONS},
};
use warpkiln_ptx::{Ptx, prototypes, without_heading};

/// Each side has its own copy of what it needs of libdevice, under names that start so.
const PRIVATE_NAMES: [&str; 2] = ["__internal_", "__cudart_"];

pub fn with_cpp(job: &Job, module: &Module, rust: &str) -> Result<String, Error> {
    let foreign =
        module.functions().into_iter().filter(|&function| Foreign::of(function).is_some());
    let mut wanted = Vec::from_iter(foreign.map(|function| function.name()));
    wanted.sort();
    let cpp = link_alone(job, &wanted, true)?;

    // Rust's declarations become forward ones, and the C++ needs none of the Rust that comes before it.
    let (mut head, mut tail) = (rust.to_owned(), without_heading(&cpp));
    for (_, prototype) in prototypes(rust).filter(|(name, _)| wanted.iter().any(|own| own == name))
    {
        head = head.replacen(prototype, &prototype.replacen(".extern", ".visible", 1), 1);
    }
    let defined = Ptx::parse(rust).functions;
    let is_rusts = |name: &str| {
        !DRIVER_FUNCTIONS.contains(&name) && defined.iter().any(|own| own.name == name)
    };
    for (_, prototype) in prototypes(&cpp).filter(|(name, _)| is_rusts(name)) {
        tail = tail.replacen(prototype, "", 1);
    }
    Ok(head
        + &PRIVATE_NAMES
            .iter()
            .fold(tail, |text, start| text.replace(start, &format!("__cpp{start}"))))
}
