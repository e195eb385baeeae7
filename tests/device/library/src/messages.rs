//! Panics and printing. The host runs the same functions for the text that it expects.

use core::{fmt, hint::black_box};
use cuda_std::{block, grid, misc, prelude::*, shared, warp};

#[derive(Debug, PartialEq)]
enum Fault {
    Empty,
    At { index: usize, weight: Option<u8> },
}

struct Celsius(i32);

impl fmt::Display for Celsius {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:+} °C", self.0)
    }
}

macro_rules! panics {
    ($($name:ident($values:pat, $four:pat) $body:block)*) => {pastey::paste! {
        /// Each panics when given `[10, 11, 12, 13]` and 4.
        pub const PANICS: &[(&str, Panicking)] = &[$((concat!("panic_in_", stringify!($name)), $name)),*];

        $(
            #[inline(always)]
            fn $name($values: &[u32], $four: usize) $body

            #[kernel]
            pub fn [<panic_in_ $name>](values: &[u32], four: usize, culprit: u64) {
                if culprit == grid::thread_rank() || culprit == EVERY_THREAD {
                    $name(values, four);
                }
            }
        )*
    }};
}

pub type Panicking = fn(&[u32], usize);

pub const EVERY_THREAD: u64 = u64::MAX;

panics! {
    index(values, four) { black_box(values[four]); }
    range(values, four) { black_box(&values[four..2]); }
    none(values, four) { values.get(four).unwrap(); }
    expect(values, four) { values.get(four).expect("a fifth value, 100%s %n"); }
    error(values, four) { (if values[0] == 0 { Ok(()) } else { Err(Fault::At { index: four, weight: Some(3) }) }).unwrap(); }
    plain_error(values, _) { (if values[0] == 0 { Ok(()) } else { Err(Fault::Empty) }).unwrap(); }
    assertion(values, four) { assert!(values.len() > four); }
    numbers(values, four) { assert!(four < 4, "{four:>5} {:#06x} {:?} {} {:w$}|", values[1], -(four as i64), four > 1, 'é', w = four); }
    floats(values, four) { assert!(four < 4, "{} {:.3}", values[0] as f32 / 3.0, f64::from(values[1]) / 7.0); }
    equality(values, four) { assert_eq!(values[0], four as u32, "the first is {}", Celsius(four as i32)); }
    inequality(values, four) { assert_ne!(Some(values.len()), Some(four)); }
    division(values, four) { black_box(values[0] / (four as u32 - 4)); }
    text(_, four) { black_box(&"café"[..four]); }
}

#[kernel]
pub fn panic_at_length(four: usize) {
    assert!(four < 4, "{:-<2000}", "long");
}

#[kernel]
pub fn panic_through_pointer(four: usize) {
    let value = Celsius(four as i32);
    let unknown = black_box::<&dyn fmt::Display>(&value);
    assert!(four < 4, "before {unknown} after");
}

#[kernel]
pub fn panic_while_panicking(four: usize) {
    struct Faulty(usize);
    #[inline(never)]
    fn look_up(index: usize) -> u8 {
        black_box([1, 2, 3])[index]
    }
    impl fmt::Display for Faulty {
        fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
            look_up(self.0).fmt(f)
        }
    }
    assert!(four < 4, "outer {}", Faulty(four));
}

/// Formatting it panics, with a message that formats what it holds.
struct Nested<T>(T, usize);

impl<T: fmt::Display> fmt::Display for Nested<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        #[inline(never)]
        fn checked(inner: &impl fmt::Display, four: usize) -> usize {
            assert!(four < 4, "inner {inner}");
            four
        }
        checked(&self.0, self.1).fmt(f)
    }
}

#[kernel]
pub fn panic_nested_twice(four: usize) {
    assert!(four < 4, "outer {}", Nested(Nested(four, four), four));
}

#[kernel]
pub fn panic_nested_too_deeply(four: usize) {
    let thrice = Nested(Nested(Nested(four, four), four), four);
    assert!(four < 4, "outer {}", Nested(Nested(thrice, four), four));
}

/// Each misuses the library in its own way.
#[kernel]
pub unsafe fn misuse(which: usize) {
    let lane = warp::lane_id();
    match which {
        0 if lane < 20 => _ = black_box(block::reduce(lane, u32::max)),
        1 if lane < 20 => _ = black_box(warp::reduce(lane, u32::max)),
        2 => _ = black_box(warp::broadcast(lane, 32)),
        3 => _ = black_box(unsafe { warp::warp_shuffle_up(u32::MAX, lane, 1, which as u32) }),
        4 => grid::sync(),
        5 => shared![u32; 5].set(which, 0),
        6 => _ = black_box(shared::dynamic::<u32>().split_at(which)),
        7 => misc::profiler_counter(which as u32 + 1),
        8 => misc::breakpoint(),
        _ => {}
    }
}

macro_rules! lines {
    ($n:ident; $(($($arguments:tt)*))*) => {
        #[kernel]
        pub fn print_lines($n: u32) {
            $(println!($($arguments)*);)*
            print!("no newline");
            println!();
        }

        #[cfg(not(target_os = "cuda"))]
        pub fn expected_lines($n: u32) -> std::string::String {
            [$(std::format!($($arguments)*),)* "no newline\n".into()].join("\n")
        }
    };
}

lines! { n;
    ("100%s")
    ("{} %d %n {{}}", "%s")
    ("{n} {:?} {:#x} {:08b} {:<4}| {}", -(n as i8), n << 20, n, n, u128::from(n) << 100)
    ("{} {:?} {:8.2} {:e} {}", n as f32 / 3.0, f64::from(n), f64::from(n) / 7.0, n as f32 * 1e9, n as f32 * f32::NAN)
    ("{:^w$.p$}|{1} {1}", f64::from(n).recip(), n > 3, w = n as usize * 2, p = n as usize)
    ("{:?} {:?} {}", 'é', "a\n\"b\"", char::from(n as u8 + 60))
    ("{:?} {:?} {}", [n, n + 1], Fault::At { index: n as usize, weight: None }, Celsius(n as i32))
    ("{:*>700}", n)
}

#[kernel]
pub fn print_from_every_thread() {
    println!("thread {} of {}", grid::thread_rank(), grid::size());
}
