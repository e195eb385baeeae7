//! What ptxas says a kernel takes.

/// One kernel's needs, with those of the functions that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// For each thread.
    pub registers: u32,
    /// For each block, without dynamic shared memory.
    pub shared_bytes: u32,
    /// For each thread.
    pub stack_bytes: u32,
    /// What is stored to the stack for want of registers.
    pub spill_bytes: u32,
    /// The part of that in the kernel itself.
    pub own_spill_bytes: u32,
}

impl Resources {
    /// Each kernel in the log of `ptxas --verbose`, by name.
    pub fn parse(log: &str) -> Vec<(String, Self)> {
        let of_kernel = |text: &str| {
            let numbers_before = |unit| {
                let starts = text.match_indices(unit).map(|(end, _)| &text[..end]);
                starts.filter_map(|start| start.split_whitespace().next_back()?.parse::<u32>().ok())
            };
            let resources = Self {
                registers: numbers_before(" registers").next()?,
                shared_bytes: numbers_before(" bytes smem").sum(),
                stack_bytes: numbers_before(" bytes stack frame")
                    .take(1)
                    .chain(numbers_before(" bytes cumulative"))
                    .max()?,
                spill_bytes: numbers_before(" bytes spill stores").sum(),
                own_spill_bytes: numbers_before(" bytes spill stores").take(1).sum(),
            };
            Some((text.split('\'').next()?.to_owned(), resources))
        };
        let mut kernels: Vec<_> =
            log.split("Compiling entry function '").skip(1).filter_map(of_kernel).collect();
        kernels.sort_by(|a, b| a.0.cmp(&b.0));
        kernels
    }
}
