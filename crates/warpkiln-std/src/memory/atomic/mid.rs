//! [`Atomic`]'s operations on raw pointers, with the type and the scope in each name.
//!
//! Those that change a number return the one that was there before.

use super::{Atomic, Block, Device, Ordering, System, fence, on_pointer};

macro_rules! in_scopes {
    ($($scope:ident)*) => {pastey::paste! {$(
        #[doc = concat!("A [`fence`] with [`", stringify!($scope), "`] scope.")]
        #[inline(always)]
        pub fn [<$scope:lower _thread_fence>](ordering: Ordering) {
            fence::<$scope>(ordering)
        }

        in_scopes!(@bits $scope 32 64);
        in_scopes!(@numbers $scope u32 i32 u64 i64 f32 f64);
        in_scopes!(@integers $scope u32 i32 u64 i64);
    )*}};
    (@bits $scope:ident $($bits:tt)*) => {pastey::paste! {$(
        on_pointer!([<atomic_load_ $bits _ $scope:lower>](*mut [<u $bits>], ordering: Ordering) -> [<u $bits>] = $scope::load(ordering));
        on_pointer!([<atomic_store_ $bits _ $scope:lower>](*mut [<u $bits>], ordering: Ordering, value: [<u $bits>]) -> () = $scope::store(value, ordering));
    )*}};
    (@numbers $scope:ident $($ty:ident)*) => {pastey::paste! {$(
        in_scopes!(@fetch $scope $ty: and fetch_and, or fetch_or, xor fetch_xor, add fetch_add, sub fetch_sub, exch swap);
        on_pointer!(
            [<atomic_compare_and_swap_ $ty _ $scope:lower>](*mut $ty, current: $ty, new: $ty, ordering: Ordering) -> $ty
                = $scope::compare_exchange(current, new, ordering, on_failure(ordering)).unwrap_or_else(|seen| seen)
        );
    )*}};
    (@integers $scope:ident $($ty:ident)*) => {
        $(in_scopes!(@fetch $scope $ty: min fetch_min, max fetch_max);)*
    };
    (@fetch $scope:ident $ty:ident: $($operation:ident $method:ident),*) => {pastey::paste! {$(
        on_pointer!([<atomic_fetch_ $operation _ $ty _ $scope:lower>](*mut $ty, ordering: Ordering, value: $ty) -> $ty = $scope::$method(value, ordering));
    )*}};
}
in_scopes!(Block Device System);

/// A failed exchange writes nothing, so it has nothing to release.
#[inline(always)]
pub(super) const fn on_failure(ordering: Ordering) -> Ordering {
    match ordering {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcqRel => Ordering::Acquire,
        other => other,
    }
}
