use super::is_usually;

/// Evenly spaced positions in a box. The first axis changes fastest.
pub struct Lattice<const N: usize> {
    next: [usize; N],
    first: [usize; N],
    step: [usize; N],
    end: [usize; N],
    has_ended: bool,
    is_single: bool,
}

impl<const N: usize> Lattice<N> {
    /// Along each axis, `first` is less than `step`.
    #[inline(always)]
    pub fn new(first: [usize; N], step: [usize; N], end: [usize; N]) -> Self {
        let has_ended = any_axis::<N>(|axis| first[axis] >= end[axis]);
        Self { next: first, first, step, end, has_ended, is_single: false }
    }

    /// Whether the steps are so long that there is one position at most, wherever the first is.
    #[inline(always)]
    pub fn covers(&self) -> bool {
        !any_axis::<N>(|axis| self.step[axis] < self.end[axis])
    }

    /// Lets a kernel's fast path do without the loop.
    #[inline(always)]
    pub fn usually_once(self) -> Self {
        Self { is_single: is_usually(self.covers()), ..self }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Option<[usize; N]> {
        if self.has_ended {
            return None;
        }
        let (position, mut carries) = (self.next, true);
        for_each_axis::<N>(|axis| {
            // SAFETY: a position that is in the box stays so, since an axis that leaves it starts again.
            unsafe { core::hint::assert_unchecked(position[axis] < self.end[axis]) };
            if carries {
                let further = position[axis] + self.step[axis];
                carries = further >= self.end[axis];
                self.next[axis] = if carries { self.first[axis] } else { further };
            }
        });
        self.has_ended = carries | self.is_single;
        Some(position)
    }
}

/// With no loop, so that the arrays are in registers by the time of the uniformity analysis.
#[inline(always)]
fn for_each_axis<const N: usize>(mut visit: impl FnMut(usize)) {
    macro_rules! axes {
        ($($axis:literal)*) => {$(if $axis < N { visit($axis) })*};
    }
    const { assert!(N <= 4) };
    axes!(0 1 2 3);
}

#[inline(always)]
fn any_axis<const N: usize>(holds: impl Fn(usize) -> bool) -> bool {
    let mut found = false;
    for_each_axis::<N>(|axis| found |= holds(axis));
    found
}
