//! Credits and bytes, and their price where there is a rate.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::Add;

use chrono::NaiveDate;

use crate::analysis::amount::{Amount, Gap, Gaps};
use crate::config::{Rate, Rates};
use crate::domain::Month;

const BYTES_IN_TB: f64 = (1u64 << 40) as f64;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Used {
    pub credits: f64,
    /// Transferred.
    pub bytes: f64,
    /// A day's average of database and fail-safe bytes. Summed over days, it is byte-days.
    pub stored: f64,
}

/// The money for compute, transfer or storage.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    pub cost: Amount,
    pub rates: RateSources,
}

/// Where the rates behind a sum come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RateSources {
    pub configured: bool,
    pub rate_sheet: bool,
    pub list: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spend {
    pub used: Used,
    pub compute: Part,
    pub transfer: Part,
    pub storage: Part,
}

impl Spend {
    /// What is known to have used nothing, and so needs no rate.
    pub(crate) fn nothing() -> Self {
        let part = Part { cost: Amount::ZERO, ..Part::default() };
        Self { used: Used::default(), compute: part, transfer: part, storage: part }
    }

    /// One day's use at that day's rates.
    pub(super) fn priced(used: Used, day: NaiveDate, [credit, transfer, storage]: Rates) -> Self {
        let part = |quantity: f64, rate: Option<Rate>, without_rate: Gap| Part {
            cost: rate.map_or(Amount::missing(without_rate), |rate| Amount::exact(quantity * rate.value)),
            rates: RateSources {
                configured: rate.is_some_and(|rate| !rate.is_list_price && !rate.is_from_rate_sheet),
                rate_sheet: rate.is_some_and(|rate| rate.is_from_rate_sheet),
                list: rate.is_some_and(|rate| rate.is_list_price),
            },
        };
        let months = used.stored / BYTES_IN_TB / Month::of(day).window().len() as f64;
        Self {
            used,
            compute: part(used.credits, credit, Gap::ComputeRate),
            transfer: part(used.bytes / BYTES_IN_TB, transfer, Gap::TransferRate),
            storage: part(months, storage, Gap::StorageRate),
        }
    }

    /// Refreshes and storage that are not known, for these reasons. Whatever it is added to becomes a lower bound.
    pub(crate) fn missing(refreshes: Gaps, storage: Gaps) -> Self {
        let refresh = Part::missing(refreshes);
        Self { used: Used::default(), compute: refresh, transfer: refresh, storage: Part::missing(storage) }
    }

    /// The same spend, of which every part leaves something out for these reasons.
    #[must_use]
    pub(crate) fn lacking(self, gaps: Gaps) -> Self {
        self + Self::missing(gaps, gaps)
    }

    pub fn parts(&self) -> [(&'static str, Part); 3] {
        [("compute", self.compute), ("transfer", self.transfer), ("storage", self.storage)]
    }

    pub fn amount(&self) -> Amount {
        self.refresh_amount() + self.storage.cost
    }

    /// Compute and transfer alone.
    pub fn refresh_amount(&self) -> Amount {
        self.compute.cost + self.transfer.cost
    }

    /// The sum of the priced parts, if there is one.
    pub fn cost(&self) -> Option<f64> {
        self.amount().value()
    }

    pub fn is_complete(&self) -> bool {
        self.amount().is_complete()
    }

    /// Credits need no rate, so they lack only what was not read.
    pub fn credits(&self) -> Amount {
        Amount::exact(self.used.credits).lacking(self.compute.cost.gaps().without(Gap::ComputeRate))
    }

    pub fn bytes(&self) -> Amount {
        Amount::exact(self.used.bytes).lacking(self.transfer.cost.gaps().without(Gap::TransferRate))
    }

    /// The change in cost since an earlier spend, with the parts that it is of. A part that neither has at all is left
    /// out. `None` if either has only some of a part, as the difference would then be no change in cost.
    pub fn change_since(&self, earlier: &Self) -> Option<(f64, Vec<&'static str>)> {
        let (mut change, mut names) = (0.0, Vec::new());
        for ((name, now), (_, before)) in self.parts().into_iter().zip(earlier.parts()) {
            if now.cost.value().is_some() || before.cost.value().is_some() {
                change += (now.cost - before.cost).exact_value()?;
                names.push(name);
            }
        }
        (!names.is_empty()).then_some((change, names))
    }

    /// Orders by money, and then by credits.
    pub(crate) fn by_size(&self, other: &Self) -> Ordering {
        let money = |spend: &Self| spend.cost().unwrap_or(0.0);
        money(self).total_cmp(&money(other)).then(self.used.credits.total_cmp(&other.used.credits))
    }

    /// Which rates the money rests on.
    pub fn rates(&self) -> RateSources {
        (self.compute + self.transfer + self.storage).rates
    }

    #[must_use]
    pub(super) fn times(self, share: f64) -> Self {
        let part = |part: Part| Part { cost: part.cost.times(share), ..part };
        Self {
            used: self.used.times(share),
            compute: part(self.compute),
            transfer: part(self.transfer),
            storage: part(self.storage),
        }
    }
}

impl Part {
    pub(super) fn missing(gaps: impl Into<Gaps>) -> Self {
        Self { cost: Amount::missing(gaps), ..Self::default() }
    }
}

impl Used {
    pub(super) fn mean(uses: impl IntoIterator<Item = Self>) -> Option<Self> {
        let (sum, count) = uses.into_iter().fold((Self::default(), 0), |(sum, count), used| (sum + used, count + 1));
        (count > 0).then(|| sum.times(1.0 / f64::from(count)))
    }

    #[must_use]
    pub(super) fn times(self, share: f64) -> Self {
        Self { credits: self.credits * share, bytes: self.bytes * share, stored: self.stored * share }
    }
}

impl Add for Used {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            credits: self.credits + other.credits,
            bytes: self.bytes + other.bytes,
            stored: self.stored + other.stored,
        }
    }
}

impl Add for Part {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            cost: self.cost + other.cost,
            rates: RateSources {
                configured: self.rates.configured || other.rates.configured,
                rate_sheet: self.rates.rate_sheet || other.rates.rate_sheet,
                list: self.rates.list || other.rates.list,
            },
        }
    }
}

impl Add for Spend {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            used: self.used + other.used,
            compute: self.compute + other.compute,
            transfer: self.transfer + other.transfer,
            storage: self.storage + other.storage,
        }
    }
}

impl Sum for Used {
    fn sum<I: Iterator<Item = Self>>(uses: I) -> Self {
        uses.fold(Self::default(), Self::add)
    }
}

impl Sum for Spend {
    fn sum<I: Iterator<Item = Self>>(spends: I) -> Self {
        spends.fold(Self::default(), Self::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::test_history::{TB, day};

    const USED: Used = Used { credits: 2.0, bytes: TB / 2.0, stored: 31.0 * TB };

    fn own(value: f64) -> Option<Rate> {
        Some(Rate { value, is_list_price: false, is_from_rate_sheet: false })
    }

    #[test]
    fn a_day_of_storage_is_its_share_of_that_month() {
        let rates = [own(3.0), own(20.0), own(28.0)];
        let march = Spend::priced(USED, day("2026-03-10"), rates);
        assert_eq!(march.parts().map(|(_, part)| part.cost.value()), [Some(6.0), Some(10.0), Some(28.0)]);
        assert_eq!((march.cost(), march.is_complete()), (Some(44.0), true));
        let february = Spend::priced(Used { stored: 14.0 * TB, ..USED }, day("2026-02-10"), rates);
        assert_eq!(february.storage.cost.value(), Some(14.0));
    }

    #[test]
    fn a_part_without_a_rate_is_null_and_never_zero() {
        let spend = Spend::priced(USED, day("2026-03-10"), [own(3.0), None, None]);
        assert_eq!(spend.parts().map(|(_, part)| part.cost.value()), [Some(6.0), None, None]);
        assert_eq!((spend.cost(), spend.is_complete()), (Some(6.0), false));
        assert_eq!(Spend::priced(USED, day("2026-03-10"), [None; 3]).cost(), None);
    }

    #[test]
    fn a_sum_keeps_the_gaps_and_the_rates_of_its_days() {
        let listed = Some(Rate { value: 4.0, is_list_price: true, is_from_rate_sheet: false });
        let days = [own(3.0), listed, None].map(|credit| Spend::priced(USED, day("2026-03-10"), [credit, None, None]));
        let half = days.into_iter().sum::<Spend>().times(0.5);
        assert_eq!((half.used.credits, half.compute.cost), (3.0, Amount::exact(7.0).lacking(Gap::ComputeRate)));
        assert_eq!(half.rates(), RateSources { configured: true, rate_sheet: false, list: true });
    }
}
