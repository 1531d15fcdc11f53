//! What would change if today's roster were applied to earlier days.

use chrono::NaiveDate;
use itertools::Itertools;

use super::book::ContractBook;
use super::customer::earned;
use crate::domain::{Month, Window};
use crate::roster::Contract;

/// Some months in a row in which one customer's annual value would earn another amount.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restated {
    pub consumer: String,
    pub name: String,
    pub months: [Month; 2],
    /// For each of the months, in hundredths of the currency.
    pub before: i64,
    pub after: i64,
}

impl Restated {
    pub fn difference(&self) -> i64 {
        (self.after - self.before) * i64::from(self.months[1].number() - self.months[0].number() + 1)
    }
}

impl ContractBook {
    /// By customer and month, up to the end of this one.
    pub fn restated_as(&self, other: &Self, from: NaiveDate) -> Vec<Restated> {
        let days =
            Window::new(from.max(self.days().first.min(other.days().first)), Month::of(self.today).window().last);
        let mut all: Vec<Restated> = Vec::new();
        for (id, customer) in &other.customers {
            let [old, new] =
                [self.customers.get(id), Some(customer)].map(|one| one.into_iter().flat_map(|one| one.agreed()));
            for month in days.months() {
                let [before, after] = [&old, &new].map(|contracts| earned(contracts.clone(), month.window()));
                let currencies = |contracts: Vec<&Contract>| {
                    let in_force = contracts.into_iter().filter(|one| !one.days.clip(month.window()).is_empty());
                    in_force.map(|one| one.other_currency.clone()).dedup().collect_vec()
                };
                if before == after
                    && (before == 0 || currencies(old.clone().collect()) == currencies(new.clone().collect()))
                {
                    continue;
                }
                let goes_on = |last: &&mut Restated| {
                    (&last.consumer, last.months[1].plus(1), last.before, last.after) == (id, month, before, after)
                };
                match all.last_mut().filter(goes_on) {
                    Some(last) => last.months[1] = month,
                    None => {
                        let (consumer, name) = (id.clone(), customer.name.clone());
                        all.push(Restated { consumer, name, months: [month; 2], before, after });
                    }
                }
            }
        }
        all
    }
}
