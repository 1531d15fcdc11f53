//! A sum that knows what it lacks, and the one way to write it.
//!
//! Every total, difference and verdict about money is made from [`Amount`]s. So a missing fact travels with the
//! figure to the page, which shows the figure as it is, as a bound, or as not known.

use std::iter::Sum;
use std::ops::{Add, BitOr, BitOrAssign, Sub};

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::record::{Cell, ColumnType, Value, value};
use crate::support::format;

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
    OtherCurrency,
    PaidAhead,
}

impl Gap {
    fn cause(self) -> &'static str {
        match self {
            Self::Unsettled => "some days have not settled",
            Self::ComputeRate => "compute has no rate",
            Self::TransferRate => "transfer has no rate",
            Self::StorageRate => "storage has no rate",
            Self::UnreadProvider => "a provider was never read",
            Self::UnreadRefreshes => "refreshes were not read on every day",
            Self::UnreadStorage => "storage was not read on every day",
            Self::BlankCredits => "a refresh has no figure for credits",
            Self::UnreadUsage => "usage was not read on every day",
            Self::UnreadCharges => "charges were not read on every day",
            Self::BlankCharge => "a charge has no amount",
            Self::UnknownRevenue => "a consumer’s revenue is unknown",
            Self::OtherCurrency => "some revenue is in another currency",
            Self::PaidAhead => "a charge pays for several months",
        }
    }

    /// This gap if the condition holds, and otherwise none.
    pub fn when(self, condition: bool) -> Gaps {
        if condition { self.into() } else { Gaps::NONE }
    }
}

/// A set of gaps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaps(u16);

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

    /// Such as `compute has no rate and some days have not settled`. `None` if the set is empty.
    pub fn causes(self) -> Option<String> {
        let causes = Gap::iter().filter(|gap| self.contains(*gap)).map(Gap::cause).collect_vec();
        (!causes.is_empty()).then(|| format::list(causes, usize::MAX))
    }
}

impl From<Gap> for Gaps {
    fn from(gap: Gap) -> Self {
        Self(1 << gap as u16)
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

impl Bound {
    pub fn at_least_if(is_partial: bool) -> Self {
        if is_partial { Self::AtLeast } else { Self::Exact }
    }

    /// A written figure with its sign: `$12`, `≥ $12` or `≤ $12`.
    pub fn marked(self, figure: &str) -> String {
        match self {
            Self::Exact => figure.to_owned(),
            Self::AtLeast => format!("≥ {figure}"),
            Self::AtMost => format!("≤ {figure}"),
        }
    }
}

value!(Bound, Text, |bound| match bound {
    Bound::Exact => "exact",
    Bound::AtLeast => "at_least",
    Bound::AtMost => "at_most",
});

/// Money or credits. The default is the sum of no terms, which has no value and lacks nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    /// The sum of the terms that are known. `None` if there is none, which is never taken for 0.
    value: Option<f64>,
    /// Why the true figure may be higher.
    may_be_higher: Gaps,
    /// Why it may be lower.
    may_be_lower: Gaps,
}

impl Amount {
    pub const ZERO: Self = Self::exact(0.0);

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

    /// `share` is not negative.
    #[must_use]
    pub fn times(self, share: f64) -> Self {
        Self { value: self.value.map(|value| value * share), ..self }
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

    /// The figure as `number` writes it, with its sign if it is a bound. Without a figure, it says why there is none.
    pub fn written(self, number: impl Fn(f64) -> String) -> String {
        let gaps = self.gaps();
        let has_any = |kinds: &[Gap]| self.value.is_none() && kinds.iter().any(|gap| gaps.contains(*gap));
        match self.bounded() {
            // "At least nothing" would look like a figure, and say nothing.
            Some((Bound::AtLeast, 0.0)) => "not known".to_owned(),
            Some((bound, value)) => bound.marked(&number(value)),
            None if has_any(&[Gap::ComputeRate, Gap::TransferRate, Gap::StorageRate]) => "unpriced".to_owned(),
            None if has_any(&[Gap::UnreadProvider, Gap::UnreadRefreshes, Gap::UnreadStorage]) => "not read".to_owned(),
            None => "not known".to_owned(),
        }
    }

    /// With the precision that its size deserves, for a headline.
    pub fn money(self, currency: &str) -> String {
        self.written(|value| format::money(value, currency))
    }

    /// To the cent, for a column that must add up.
    pub fn money_in_full(self, currency: &str) -> String {
        self.written(|value| format::with_currency(&format::exact(value), currency))
    }

    /// An estimate within a sentence: `about $12`, `at least $12` or `at most $12`.
    pub fn in_words(self, currency: &str) -> Option<String> {
        let (bound, value) = self.bounded()?;
        let word = match bound {
            Bound::Exact => "about",
            Bound::AtLeast => "at least",
            Bound::AtMost => "at most",
        };
        Some(format!("{word} {}", format::money(value, currency)))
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

impl Value for Amount {
    const KIND: ColumnType = ColumnType::Amount;

    fn cell(&self) -> Cell<'_> {
        self.value().map_or(Cell::Unknown, Cell::Amount)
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
        assert_eq!(differences.map(|amount| amount.money("USD")), ["$6.00", "≥ $6.00", "≤ $6.00", "not known"]);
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

    #[test]
    fn an_amount_without_a_figure_says_why() {
        let amounts = [Amount::missing(Gap::ComputeRate), Amount::missing(Gap::UnreadStorage), at_least(0.0)];
        assert_eq!(amounts.map(|amount| amount.money("EUR")), ["unpriced", "not read", "not known"]);
        let causes = amounts.into_iter().sum::<Amount>().gaps().causes().unwrap();
        assert_eq!(causes, "compute has no rate, storage has no rate and storage was not read on every day");
    }
}
