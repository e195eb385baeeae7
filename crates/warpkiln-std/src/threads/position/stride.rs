/// Evenly spaced indices, from [`grid::stride`](crate::grid::stride) or [`block::stride`](crate::block::stride).
#[derive(Clone)]
pub struct Stride {
    /// The index given last. Keeping the next one would take a loop's body two more registers.
    last: usize,
    step: usize,
    /// Small enough that one step past it does not wrap.
    end: usize,
    /// The end for all but the first index.
    later_end: usize,
}

impl Stride {
    #[inline(always)]
    pub(crate) fn new(first: usize, step: usize, end: usize) -> Self {
        let end = end.min(isize::MAX as usize);
        Self { last: first.wrapping_sub(step), step, end, later_end: end }
    }

    /// For a stride that in the usual launch has at most one index. It has if `covers`.
    #[inline(always)]
    pub(crate) fn usually_once(self, covers: bool) -> Self {
        Self { later_end: crate::ptx::usually(self.end as u64, 0, covers) as usize, ..self }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.last = Some(self.last.wrapping_add(self.step)).filter(|&index| index < self.end)?;
        self.end = self.later_end;
        Some(self.last)
    }
}
