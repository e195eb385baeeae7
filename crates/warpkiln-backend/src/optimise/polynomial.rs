//! Polynomials with integer coefficients, in variables that are numbered from 0.

use std::{
    collections::BTreeMap,
    ops::{Add, Mul, Sub},
};

/// Each term is the sorted variables that it multiplies, and a coefficient other than 0.
#[derive(Clone, Default, PartialEq)]
pub struct Polynomial(BTreeMap<Vec<usize>, i128>);

impl Polynomial {
    pub fn constant(number: i128) -> Self {
        Self::from_iter([(Vec::new(), number)])
    }

    pub fn variable(number: usize) -> Self {
        Self::from_iter([(vec![number], 1)])
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[usize], i128)> {
        self.0.iter().map(|(variables, &factor)| (&variables[..], factor))
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.0.keys().flatten().copied()
    }

    /// Whether it is short and low enough for a product of two to be quick, and not to overflow.
    pub fn is_simple(&self) -> bool {
        self.0.len() <= 8
            && self
                .terms()
                .all(|(variables, factor)| variables.len() <= 3 && factor.abs() <= 1 << 40)
    }

    /// The terms above zero and those below, so that it is the first less the second.
    pub fn sides(&self) -> [Self; 2] {
        [1, -1].map(|sign| {
            let terms = self.terms().map(|(variables, factor)| (variables.into(), factor * sign));
            terms.filter(|&(_, factor)| factor > 0).collect()
        })
    }

    /// It is at least this, where each variable is within the `bounds`, which are not negative.
    pub fn lower_bound(&self, bounds: impl Fn(usize) -> (i128, i128)) -> Option<i128> {
        // With each variable counted from its least, `n * n - n` has no negative term if `n` is at least 1.
        let mut shifted = Self::default();
        for (variables, factor) in self.terms() {
            let mut term = Self::constant(factor);
            for &each in variables {
                let least = Some(bounds(each).0).filter(|&least| least < 1 << 24)?;
                term = &term * &(&Self::variable(each) + &Self::constant(least));
            }
            shifted = &shifted + &term;
        }
        let mut lowering =
            shifted.terms().filter(|(variables, factor)| *factor < 0 || variables.is_empty());
        lowering.try_fold(0, |sum: i128, (variables, factor)| {
            let mut widths = variables.iter().map(|&each| bounds(each).1 - bounds(each).0);
            sum.checked_add(widths.try_fold(factor, i128::checked_mul)?)
        })
    }
}

impl FromIterator<(Vec<usize>, i128)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Vec<usize>, i128)>>(terms: I) -> Self {
        let mut sum = BTreeMap::new();
        for (mut variables, factor) in terms {
            variables.sort_unstable();
            *sum.entry(variables).or_default() += factor;
        }
        sum.retain(|_, factor| *factor != 0);
        Self(sum)
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        let negated = other.terms().map(|(variables, factor)| (variables.into(), -factor));
        self.0.clone().into_iter().chain(negated).collect()
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let times = |(a, first): (&[usize], i128)| {
            Vec::from_iter(other.terms().map(|(b, second)| ([a, b].concat(), first * second)))
        };
        self.terms().flat_map(times).collect()
    }
}

#[test]
fn a_lower_bound_uses_both_ends_of_each_variable() {
    let (n, hundred) = (Polynomial::variable(0), Polynomial::constant(100));
    let square_less_itself = &(&n * &n) - &n;
    assert_eq!(square_less_itself.lower_bound(|_| (1, 9)), Some(0));
    assert_eq!(square_less_itself.lower_bound(|_| (0, 9)), Some(-9));
    assert_eq!((&hundred - &(&n * &n)).lower_bound(|_| (2, 9)), Some(19));
}
