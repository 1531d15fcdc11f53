//! What costs are compared in: money where there is a rate, and credits where there is none.

use crate::analysis::{Amount, Gap, Snapshot, Spend};
use crate::domain::Period;
use crate::support::format;

/// What regions are compared in: money if every one has a credit rate, else credits.
pub struct CostMeasure<'a>(Option<&'a str>);

impl<'a> CostMeasure<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let lacks_rate = |spend: Spend| spend.compute.cost.gaps().contains(Gap::ComputeRate);
        let is_priced =
            !snapshot.costs.regions.iter().any(|region| lacks_rate(region.periods[Period::FourWeeks as usize]));
        Self(is_priced.then_some(&snapshot.currency))
    }

    pub fn is_money(&self) -> bool {
        self.0.is_some()
    }

    pub fn amount(&self, spend: &Spend) -> Amount {
        if self.is_money() { spend.amount() } else { spend.credits() }
    }

    pub fn value(&self, spend: &Spend) -> f64 {
        self.amount(spend).value().unwrap_or(0.0)
    }

    pub fn written(&self, value: f64) -> String {
        self.0.map_or_else(|| format::amount(value), |currency| format::money(value, currency))
    }

    /// The change from one figure to a later one. `None` unless both rest on the same whole parts.
    pub fn change(&self, earlier: &Spend, later: &Spend) -> Option<f64> {
        match self.is_money() {
            true => later.change_since(earlier).map(|(change, _)| change),
            false => (later.credits() - earlier.credits()).exact_value(),
        }
    }
}
