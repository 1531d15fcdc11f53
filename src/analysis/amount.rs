//! A sum that knows what it lacks.
//!
//! Every total, difference and verdict about money is made from [`Amount`]s. So a missing fact travels with the
//! figure to the page, which shows the figure as it is, as a bound, or as not known.

use std::iter::Sum;
use std::ops::{Add, BitOr, BitOrAssign, Sub};

use itertools::Itertools;
use strum::IntoEnumIterator;

/// A fact that an amount or a verdict needs, and does not have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter)]
pub enum Gap {
    Unsettled,
    ComputeRate,
    TransferRate,
    StorageRate,
    UnreadProvider,
    UnreadRefreshes,
    UnreadStorage,
    BlankCredits,
    UnreadUsage,
    UnreadCharges,
    BlankCharge,
    UnknownRevenue,
    UnplacedRevenue,
    UnknownStart,
    OtherCurrency,
    PaidAhead,
    /// A saving that is at most the overhead of the refreshes.
    OnlyOverhead,
}

impl Gap {
    /// This gap if the condition holds, and otherwise none.
    pub fn when(self, condition: bool) -> Gaps {
        if condition { self.into() } else { Gaps::NONE }
    }
}

/// A set of gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaps(u32);

impl Gaps {
    pub const NONE: Self = Self(0);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn contains(self, gap: Gap) -> bool {
        self | gap == self
    }

    #[must_use]
    pub fn without(self, gap: Gap) -> Self {
        Self(self.0 & !Self::from(gap).0)
    }

    pub fn iter(self) -> impl Iterator<Item = Gap> {
        Gap::iter().filter(move |gap| self.contains(*gap))
    }
}

impl From<Gap> for Gaps {
    fn from(gap: Gap) -> Self {
        Self(1 << gap as u32)
    }
}

impl<T: Into<Self>> BitOr<T> for Gaps {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Self>> BitOrAssign<T> for Gaps {
    fn bitor_assign(&mut self, other: T) {
        *self = *self | other;
    }
}

/// How the true figure stands to the one that is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    Exact,
    AtLeast,
    AtMost,
}

/// Money, credits or a count. The default is the sum of no terms, which has no value and lacks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// The sum of the terms that are known. `None` if there is none, which is never taken for 0.
    value: Option<f64>,
    /// Why the true figure may be higher.
    may_be_higher: Gaps,
    /// Why it may be lower.
    may_be_lower: Gaps,
}

/// In hundredths of its currency.
pub fn cents(amount: f64) -> i64 {
    (amount * 100.0).round() as i64
}

impl Amount {
    pub const ZERO: Self = Self::exact(0.0);

    /// A count that was made over days of which some may not have been read.
    pub fn counted(count: u64, is_all_read: bool) -> Self {
        Self::exact(count as f64).lacking(Gap::UnreadUsage.when(!is_all_read))
    }

    pub const fn exact(value: f64) -> Self {
        Self { value: Some(value), may_be_higher: Gaps::NONE, may_be_lower: Gaps::NONE }
    }

    /// A term that is not known. Whatever it is added to becomes a lower bound.
    pub fn missing(gaps: impl Into<Gaps>) -> Self {
        Self::default().lacking(gaps)
    }

    /// The same amount, which leaves out a term for each of these reasons.
    #[must_use]
    pub fn lacking(self, gaps: impl Into<Gaps>) -> Self {
        Self { may_be_higher: self.may_be_higher | gaps, ..self }
    }

    /// The same amount, which may include too much for these reasons.
    #[must_use]
    pub fn at_most(self, gaps: impl Into<Gaps>) -> Self {
        Self { may_be_lower: self.may_be_lower | gaps, ..self }
    }

    /// `share` is not negative.
    #[must_use]
    pub fn times(self, share: f64) -> Self {
        Self { value: self.value.map(|value| value * share), ..self }
    }

    #[must_use]
    pub fn divided_by(self, count: f64) -> Self {
        Self { value: self.value.map(|value| value / count), ..self }
    }

    /// A sum of whole cents has only the error of floating point to lose.
    #[must_use]
    pub fn to_the_cent(self) -> Self {
        Self { value: self.value.map(|value| (value * 100.0).round() / 100.0 + 0.0), ..self }
    }

    pub fn gaps(self) -> Gaps {
        self.may_be_higher | self.may_be_lower
    }

    /// `None` if nothing is known, or if the true figure may lie on either side.
    pub fn bounded(self) -> Option<(Bound, f64)> {
        let bound = match (self.may_be_higher.is_empty(), self.may_be_lower.is_empty()) {
            (true, true) => Bound::Exact,
            (false, true) => Bound::AtLeast,
            (true, false) => Bound::AtMost,
            (false, false) => return None,
        };
        Some((bound, self.value?))
    }

    /// The sum of the known terms, whatever it lacks. It is for sorting, and for columns that have a flag beside them.
    pub fn value(self) -> Option<f64> {
        self.value
    }

    pub fn exact_value(self) -> Option<f64> {
        self.value.filter(|_| self.gaps().is_empty())
    }

    pub fn is_complete(self) -> bool {
        self.exact_value().is_some()
    }

    /// Whether the true figure is above the limit. `None` unless what is known proves it either way.
    pub fn exceeds(self, limit: f64) -> Option<bool> {
        let (bound, value) = self.bounded()?;
        let could_cross = if value > limit { bound == Bound::AtMost } else { bound == Bound::AtLeast };
        (!could_cross).then_some(value > limit)
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            value: self.value.into_iter().chain(other.value).sum1(),
            may_be_higher: self.may_be_higher | other.may_be_higher,
            may_be_lower: self.may_be_lower | other.may_be_lower,
        }
    }
}

/// A difference needs a value on both sides. What the second lacks may make the difference lower.
impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            value: self.value.zip(other.value).map(|(one, other)| one - other),
            may_be_higher: self.may_be_higher | other.may_be_lower,
            may_be_lower: self.may_be_lower | other.may_be_higher,
        }
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Self::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_least(value: f64) -> Amount {
        Amount::exact(value) + Amount::missing(Gap::StorageRate)
    }

    #[test]
    fn a_difference_is_a_bound_if_one_side_lacks_something_and_is_not_known_if_both_do() {
        let (ten, four) = (Amount::exact(10.0), Amount::exact(4.0));
        let differences = [ten - four, at_least(10.0) - four, ten - at_least(4.0), at_least(10.0) - at_least(4.0)];
        let expected = [Some((Bound::Exact, 6.0)), Some((Bound::AtLeast, 6.0)), Some((Bound::AtMost, 6.0)), None];
        assert_eq!(differences.map(Amount::bounded), expected);
        assert_eq!((ten - Amount::missing(Gap::ComputeRate)).value(), None);
    }

    #[test]
    fn a_bound_decides_only_the_side_that_it_proves() {
        let verdicts = |amount: Amount| [4.0, 5.0, 6.0].map(|limit| amount.exceeds(limit));
        assert_eq!(verdicts(Amount::exact(5.0)), [Some(true), Some(false), Some(false)]);
        assert_eq!(verdicts(at_least(5.0)), [Some(true), None, None]);
        assert_eq!(verdicts(Amount::exact(6.0) - at_least(1.0)), [None, Some(false), Some(false)]);
        assert_eq!(verdicts(Amount::missing(Gap::UnreadProvider)), [None; 3]);
    }
}
