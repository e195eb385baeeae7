//! What every module gets, whether or not it names it.

mod formatting;
mod numbers;
mod panic;
