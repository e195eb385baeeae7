// Through an iterator's `Option`, libnvvm would move these values byte by byte.
use cuda_std::{glam::Vec4, kernel};

#[kernel]
pub unsafe fn pairs(from: &[Vec4; 8], to: *mut Vec4) {
    for (i, value) in [from[1], from[5]].into_iter().enumerate() {
        unsafe { to.add(3 * i).write(value) }
    }
}
//@ 2 of: ld\.global\.nc\.v(2\.[ub]64|4\.[ubf]32)
//@ 2 of: st\.global\.v(2\.[ub]64|4\.[ubf]32)
//@ lacks: \.local|\.[ub]8\s+%
