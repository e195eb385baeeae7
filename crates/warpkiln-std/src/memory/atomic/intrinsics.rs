//! Like [`mid`](super::mid), with the ordering in each name too.
//!
//! `volatile` is the ordering `Relaxed`, as it is in PTX. `inc` and `dec` add and subtract one, wrapping.

use super::{Atomic, Block, Device, Ordering::*, System, fence, mid::on_failure, on_pointer};

macro_rules! in_scopes {
    ($($scope:ident)*) => {$(
        in_scopes!(@fences $scope: membar SeqCst, fence_sc SeqCst, fence_acqrel AcqRel);
        in_scopes!(@accesses $scope: relaxed Relaxed relaxed Relaxed, acquire Acquire release Release, volatile Relaxed volatile Relaxed);
        in_scopes!(@orderings $scope: relaxed Relaxed, acquire Acquire, release Release, acqrel AcqRel, volatile Relaxed);
    )*};
    (@fences $scope:ident: $($name:ident $ordering:ident),*) => {pastey::paste! {$(
        #[doc = concat!("A [`fence`] of ordering `", stringify!($ordering), "` with [`", stringify!($scope), "`] scope.")]
        ///
        /// # Safety
        /// There are no conditions.
        #[inline(always)]
        pub unsafe fn [<$name _ $scope:lower>]() {
            fence::<$scope>($ordering)
        }
    )*}};
    (@accesses $scope:ident: $($load:ident $loads:ident $store:ident $stores:ident),*) => {
        $(in_scopes!(@bits $scope $load $loads $store $stores: 32 64);)*
    };
    (@bits $scope:ident $load:ident $loads:ident $store:ident $stores:ident: $($bits:tt)*) => {pastey::paste! {$(
        on_pointer!([<atomic_load_ $load _ $bits _ $scope:lower>](*const [<u $bits>]) -> [<u $bits>] = $scope::load($loads));
        on_pointer!([<atomic_store_ $store _ $bits _ $scope:lower>](*mut [<u $bits>], value: [<u $bits>]) -> () = $scope::store(value, $stores));
    )*}};
    (@orderings $scope:ident: $($name:ident $ordering:ident),*) => {$(
        in_scopes!(@numbers $scope $name $ordering: u32 i32 u64 i64 f32 f64);
        in_scopes!(@integers $scope $name $ordering: u32 i32 u64 i64);
    )*};
    (@numbers $scope:ident $name:ident $ordering:ident: $($ty:ident)*) => {pastey::paste! {$(
        in_scopes!(@fetch $scope $name $ordering $ty: and fetch_and, or fetch_or, xor fetch_xor, add fetch_add, sub fetch_sub, exch swap);
        on_pointer!(
            [<atomic_fetch_cas_ $name _ $ty _ $scope:lower>](*mut $ty, current: $ty, new: $ty) -> $ty
                = $scope::compare_exchange(current, new, $ordering, on_failure($ordering)).unwrap_or_else(|seen| seen)
        );
    )*}};
    (@integers $scope:ident $name:ident $ordering:ident: $($ty:ident)*) => {pastey::paste! {$(
        in_scopes!(@fetch $scope $name $ordering $ty: min fetch_min, max fetch_max);
        on_pointer!([<atomic_fetch_inc_ $name _ $ty _ $scope:lower>](*mut $ty) -> $ty = $scope::fetch_add(1, $ordering));
        on_pointer!([<atomic_fetch_dec_ $name _ $ty _ $scope:lower>](*mut $ty) -> $ty = $scope::fetch_sub(1, $ordering));
    )*}};
    (@fetch $scope:ident $name:ident $ordering:ident $ty:ident: $($operation:ident $method:ident),*) => {pastey::paste! {$(
        on_pointer!([<atomic_fetch_ $operation _ $name _ $ty _ $scope:lower>](*mut $ty, value: $ty) -> $ty = $scope::$method(value, $ordering));
    )*}};
}
in_scopes!(Block Device System);
