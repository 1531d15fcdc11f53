//! One customer's contracts and renewal dates, from whichever source.

use chrono::NaiveDate;
use itertools::Itertools;

use crate::domain::Window;
use crate::roster::{Contract, ContractSource};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CustomerContracts {
    pub id: String,
    pub name: String,
    /// Today's, or the last that a roster gave them.
    pub tier: Option<String>,
    pub owner: Option<String>,
    pub is_internal: bool,
    pub contracts: Vec<Contract>,
    pub(in crate::analysis) renewals: Vec<RenewalDate>,
    /// Whether nothing says when they began to pay, so that their first query stands for that.
    pub is_start_assumed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::analysis) struct RenewalDate {
    /// The first day after a term.
    pub date: NaiveDate,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::analysis) enum Outcome {
    Pending,
    /// The next term holds from this day.
    Continued(NaiveDate),
    /// They no longer pay on this day.
    Ended(NaiveDate),
}

impl Outcome {
    pub fn day(self) -> Option<NaiveDate> {
        match self {
            Self::Pending => None,
            Self::Continued(day) | Self::Ended(day) => Some(day),
        }
    }
}

impl CustomerContracts {
    /// In hundredths of today's currency. `None` if no contract is in force.
    pub fn value_on(&self, day: NaiveDate) -> Option<u64> {
        self.in_force(day).map(|contract| contract.annual_cents).sum1()
    }

    /// Those in today's currency.
    pub fn in_force(&self, day: NaiveDate) -> impl Iterator<Item = &Contract> {
        self.contracts.iter().filter(move |contract| contract.days.contains(day) && contract.other_currency.is_none())
    }

    /// Those that earn by the day. A Marketplace term earns what Snowflake charges.
    pub(crate) fn agreed(&self) -> impl Iterator<Item = &Contract> + Clone {
        self.contracts.iter().filter(|contract| contract.source != ContractSource::Marketplace)
    }

    /// The day after their last one as a customer, if that is known and none is to follow.
    pub(crate) fn ended_on(&self) -> Option<NaiveDate> {
        let ends = self.renewals.iter().filter(|renewal| matches!(renewal.outcome, Outcome::Ended(_)));
        match self.agreed().map(|contract| contract.days.last).max() {
            Some(last) => last.succ_opt(),
            None => ends.filter_map(|renewal| renewal.outcome.day()).max(),
        }
    }
}

/// What some contracts earn on some days of one month, in hundredths: a twelfth of the annual value for the whole month.
pub(crate) fn earned<'a>(contracts: impl IntoIterator<Item = &'a Contract>, days: Window) -> i64 {
    let earned = |contract: &Contract| contract.annual_cents as f64 / 12.0 * contract.days.clip(days).len_in_months();
    contracts.into_iter().map(earned).sum::<f64>().round() as i64
}
