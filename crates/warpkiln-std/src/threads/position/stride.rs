/// Evenly spaced indices, from [`grid::stride`](crate::grid::stride) or [`block::stride`](crate::block::stride).
#[derive(Clone)]
pub struct Stride {
    /// The index given last. Keeping the next one would take a loop's body two more registers.
    last: usize,
    step: usize,
    /// Small enough that one step past it does not wrap.
    end: usize,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Self {
        Self { last: first.wrapping_sub(step), step, end: end.min(isize::MAX as usize) }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.last = Some(self.last.wrapping_add(self.step)).filter(|&index| index < self.end)?;
        Some(self.last)
    }
}
