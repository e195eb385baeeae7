//! Every named atomic function, by one thread: what it returns, and what it leaves.

use super::{Input, RowBits, Rows};
use cuda_std::atomic::{Ordering::*, intrinsics::*, mid::*};

/// Runs `$each!` for each scope, type and operation, with what the operation makes of `x` and `y`.
macro_rules! for_operations {
    ($each:ident, $input:ident) => {
        for_operations!(@scopes $each $input block device system)
    };
    (@scopes $each:ident $input:ident $($scope:ident)*) => {$(
        for_operations!(@integers $each $input $scope u32 i32 u64 i64);
        for_operations!(@floats $each $input $scope f32 f64);
    )*};
    (@integers $each:ident $input:ident $scope:ident $($ty:ident)*) => {$({
        let (x, y) = ($input[0] as $ty, $input[1] as $ty);
        $each!($scope $ty x y:
            add x.wrapping_add(y), sub x.wrapping_sub(y), exch y, and x & y, or x | y, xor x ^ y, min x.min(y), max x.max(y));
    })*};
    (@floats $each:ident $input:ident $scope:ident $($ty:ident)*) => {$({
        let (x, y) = ($input[0] as i64 as $ty, $input[1] as i64 as $ty);
        let (p, q, float) = (x.to_bits(), y.to_bits(), $ty::from_bits);
        $each!($scope $ty x y: add x + y, sub x - y, exch y, and float(p & q), or float(p | q), xor float(p ^ q));
    })*};
}

/// A row of a function that gets a pointer to `$start`.
macro_rules! on_cell {
    ($rows:ident, $name:ident($($argument:expr),*), $start:expr => $result:expr, $left:expr) => {
        row!($rows, stringify!($name), {
            let cell = $rows.scratch();
            *cell = $start;
            ($name(cell $(, $argument)*), *cell)
        }, ($result, $left))
    };
}

impl RowBits for () {
    fn row_bits(self) -> u64 {
        0
    }
}

#[inline(always)]
pub fn mid(input: Input, rows: &mut Rows) {
    macro_rules! each {
        ($scope:ident $ty:ident $x:ident $y:ident: $($operation:ident $left:expr),*) => {pastey::paste! {
            $(on_cell!(rows, [<atomic_fetch_ $operation _ $ty _ $scope>](AcqRel, $y), $x => $x, $left);)*
            on_cell!(rows, [<atomic_compare_and_swap_ $ty _ $scope>]($x, $y, Release), $x => $x, $y);
            on_cell!(rows, [<atomic_compare_and_swap_ $ty _ $scope>]($y, $y, SeqCst), $x => $x, $x);
        }};
    }
    for_operations!(each, input);

    macro_rules! accesses {
        ($($scope:ident $bits:tt),*) => {pastey::paste! {$({
            let (x, y) = (input[0] as [<u $bits>], input[1] as [<u $bits>]);
            [<$scope _thread_fence>](SeqCst);
            on_cell!(rows, [<atomic_load_ $bits _ $scope>](Acquire), x => x, x);
            on_cell!(rows, [<atomic_store_ $bits _ $scope>](Release, y), x => (), y);
        })*}};
    }
    accesses!(block 32, block 64, device 32, device 64, system 32, system 64);
}

#[inline(always)]
pub fn intrinsics(input: Input, rows: &mut Rows) {
    macro_rules! each {
        ($($arguments:tt)*) => {
            in_order!(relaxed $($arguments)*);
            in_order!(acquire $($arguments)*);
            in_order!(release $($arguments)*);
            in_order!(acqrel $($arguments)*);
            in_order!(volatile $($arguments)*);
        };
    }
    macro_rules! in_order {
        ($order:ident $scope:ident $ty:ident $x:ident $y:ident: $($operation:ident $left:expr),*) => {pastey::paste! {
            $(on_cell!(rows, [<atomic_fetch_ $operation _ $order _ $ty _ $scope>]($y), $x => $x, $left);)*
            on_cell!(rows, [<atomic_fetch_cas_ $order _ $ty _ $scope>]($x, $y), $x => $x, $y);
        }};
    }
    for_operations!(each, input);

    macro_rules! others {
        ($($scope:ident)*) => {pastey::paste! {$(
            others!(@steps $scope relaxed acquire release acqrel volatile);
            others!(@accesses $scope relaxed relaxed, acquire release, volatile volatile);
        )*}};
        (@steps $scope:ident $($order:ident)*) => { $(others!(@step $scope $order u32 i32 u64 i64);)* };
        (@step $scope:ident $order:ident $($ty:ident)*) => {pastey::paste! {$({
            let x = input[0] as $ty;
            on_cell!(rows, [<atomic_fetch_inc_ $order _ $ty _ $scope>](), x => x, x.wrapping_add(1));
            on_cell!(rows, [<atomic_fetch_dec_ $order _ $ty _ $scope>](), x => x, x.wrapping_sub(1));
        })*}};
        (@accesses $scope:ident $($load:ident $store:ident),*) => {pastey::paste! {$({
            let [x, y, _] = input;
            on_cell!(rows, [<atomic_load_ $load _32_ $scope>](), x as u32 => x as u32, x as u32);
            on_cell!(rows, [<atomic_load_ $load _64_ $scope>](), x => x, x);
            on_cell!(rows, [<atomic_store_ $store _32_ $scope>](y as u32), x as u32 => (), y as u32);
            on_cell!(rows, [<atomic_store_ $store _64_ $scope>](y), x => (), y);
        })*}};
    }
    others!(block device system);
}
