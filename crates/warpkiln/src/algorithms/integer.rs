use cuda_std::DeviceData;

/// A primitive integer of up to 64 bits, as an index, an offset or a bin.
pub trait Integer: DeviceData + sealed::Sealed {
    /// A negative number gives an index that nothing has.
    #[doc(hidden)]
    fn index(self) -> usize;

    #[doc(hidden)]
    fn forward(self, steps: usize) -> Self;

    #[doc(hidden)]
    fn steps_to(self, end: Self) -> usize;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl sealed::Sealed for $ty {}

        impl Integer for $ty {
            #[inline(always)]
            fn index(self) -> usize {
                self as usize
            }

            #[inline(always)]
            fn forward(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            fn steps_to(self, end: Self) -> usize {
                end.max(self).abs_diff(self) as usize
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
