//! The revenue bridge: how the annual value in force got from one month's end to the next, and how much of it was kept.

use chrono::{Months, NaiveDate};
use itertools::Itertools;

use super::book::ContractBook;
use super::customer::CustomerContracts;
use crate::domain::{Month, Window, shifted};
use crate::roster::{Contract, ContractSource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Step {
    New,
    Expansion,
    Contraction,
    Churn,
}

impl Step {
    pub const ALL: [Self; 4] = [Self::New, Self::Expansion, Self::Contraction, Self::Churn];

    pub fn name(self) -> &'static str {
        self.into()
    }

    fn between(before: u64, after: u64) -> Option<Self> {
        match (before, after) {
            _ if before == after => None,
            (0, _) => Some(Self::New),
            (_, 0) => Some(Self::Churn),
            _ => Some(if after > before { Self::Expansion } else { Self::Contraction }),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Split {
    Product,
    Tier,
    Owner,
}

impl Split {
    pub const ALL: [Self; 3] = [Self::Product, Self::Tier, Self::Owner];

    pub fn name(self) -> &'static str {
        self.into()
    }

    fn key<'a>(self, customer: &'a CustomerContracts, contract: &'a Contract) -> Option<&'a str> {
        match self {
            Self::Product => contract.product.as_deref(),
            Self::Tier => customer.tier.as_deref(),
            Self::Owner => customer.owner.as_deref(),
        }
    }
}

/// The contracts of one product, or of the customers of one tier or one owner.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group {
    pub by: Split,
    /// `None` for the contracts that cover all paid products, or the customers who have no tier or no owner.
    pub name: Option<String>,
}

/// One customer's step in one month. Amounts here are in hundredths of the currency.
#[derive(Clone, Debug)]
pub struct ValueChange {
    pub month: Month,
    pub consumer: String,
    pub name: String,
    pub owner: Option<String>,
    pub step: Step,
    pub before: u64,
    pub after: u64,
}

impl ValueChange {
    pub fn amount(&self) -> u64 {
        self.before.abs_diff(self.after)
    }
}

/// Of one month or several. Amounts are in hundredths of the currency.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// They end today at the latest.
    pub days: Window,
    /// `None` for all customers.
    pub group: Option<Group>,
    pub currency: String,
    pub opening: u64,
    /// For each of [`Step::ALL`], the sum of the months.
    pub steps: [u64; 4],
    pub closing: u64,
    /// Those who have a value at its close.
    pub customers: u64,
    pub customers_lost: u64,
    /// The value twelve months before its close, what those customers are worth at it, and the same without their growth.
    retained: [u64; 3],
    /// Whether some of that earlier value is the first roster's, from before that was seen.
    pub is_retention_assumed: bool,
}

impl Bridge {
    pub fn step(&self, step: Step) -> u64 {
        self.steps[step as usize]
    }

    pub fn net_retention(&self) -> Option<f64> {
        (self.retained[0] > 0).then(|| self.retained[1] as f64 / self.retained[0] as f64)
    }

    pub fn gross_retention(&self) -> Option<f64> {
        (self.retained[0] > 0).then(|| self.retained[2] as f64 / self.retained[0] as f64)
    }
}

/// The end of a month stands for the end of that month, also after a leap year.
fn a_year_before(day: NaiveDate) -> NaiveDate {
    let earlier = day.checked_sub_months(Months::new(12)).unwrap_or(day);
    if day == Month::of(day).window().last { Month::of(earlier).window().last } else { earlier }
}

fn value(customer: &CustomerContracts, day: NaiveDate, group: Option<&Group>) -> u64 {
    let is_in =
        |contract: &&Contract| group.is_none_or(|group| group.by.key(customer, contract) == group.name.as_deref());
    customer.in_force(day).filter(is_in).map(|contract| contract.annual_cents).sum()
}

impl ContractBook {
    /// From the month of the first contract up to today. If the roster has changed its currency, they begin after that.
    pub fn days(&self) -> Window {
        let contracts = self.external().flat_map(|customer| &customer.contracts);
        let first = contracts.clone().map(|contract| Month::of(contract.days.first)).min();
        let others = contracts.filter(|contract| contract.other_currency.is_some());
        let changed = others.map(|contract| Month::of(shifted(contract.days.last.min(self.today), 1)).plus(1)).max();
        Window::new(first.max(changed).map_or(NaiveDate::MAX, Month::first_day), self.today)
    }

    /// One for each month, oldest first.
    pub fn bridges(&self, group: Option<&Group>) -> impl Iterator<Item = Bridge> {
        self.days().months().map(move |month| self.bridge(month.window(), group))
    }

    pub fn groups(&self, by: Split) -> Vec<Group> {
        let keys = self.external().flat_map(|customer| customer.contracts.iter().map(move |one| by.key(customer, one)));
        let keys = keys.unique().sorted_by_key(|name| (name.is_none(), *name));
        keys.map(|name| Group { by, name: name.map(str::to_owned) }).collect()
    }

    /// Of some whole months, the largest first. A group without a value or a step in them is left out.
    pub fn bridges_by(&self, by: Split, months: Window) -> Vec<Bridge> {
        let bridges = self.groups(by).into_iter().map(|group| self.bridge(months, Some(&group)));
        let bridges = bridges.filter(|bridge| bridge.closing > 0 || bridge.steps != [0; 4]);
        bridges.sorted_by_key(|bridge| std::cmp::Reverse(bridge.closing)).collect()
    }

    fn members(&self, group: Option<&Group>) -> impl Iterator<Item = &CustomerContracts> {
        self.external().filter(move |customer| {
            group.is_none_or(|Group { by, name }| {
                customer.contracts.iter().any(|one| by.key(customer, one) == name.as_deref())
            })
        })
    }

    /// The steps in some whole months, the latest month first and the largest first within it.
    pub fn changes(&self, months: Window, group: Option<&Group>) -> Vec<ValueChange> {
        let (mut changes, months) = (Vec::new(), months.clip(self.days()).months().collect_vec());
        for (customer, &month) in self.members(group).cartesian_product(&months) {
            let [before, after] = [shifted(month.first_day(), -1), month.window().last.min(self.today)]
                .map(|day| value(customer, day, group));
            changes.extend(Step::between(before, after).map(|step| {
                let (consumer, name, owner) = (customer.id.clone(), customer.name.clone(), customer.owner.clone());
                ValueChange { month, consumer, name, owner, step, before, after }
            }));
        }
        changes.sort_by_key(|change| std::cmp::Reverse((change.month, change.amount())));
        changes
    }

    /// Of some whole months.
    pub fn bridge(&self, months: Window, group: Option<&Group>) -> Bridge {
        let days = months.clip(Window::through(self.today));
        let (opens, then) = (shifted(days.first.max(self.days().first.min(days.last)), -1), a_year_before(days.last));
        let changes = self.changes(months, group);
        let of_step = |step: Step| changes.iter().filter(move |change| change.step == step);
        let mut bridge = Bridge {
            days,
            group: group.cloned(),
            currency: self.currency.clone(),
            opening: 0,
            steps: Step::ALL.map(|step| of_step(step).map(ValueChange::amount).sum()),
            closing: 0,
            customers: 0,
            customers_lost: of_step(Step::Churn).unique_by(|change| &change.consumer).count() as u64,
            retained: [0; 3],
            is_retention_assumed: false,
        };
        for customer in self.members(group) {
            let [opening, closing, earlier] = [opens, days.last, then].map(|day| value(customer, day, group));
            bridge.opening += opening;
            bridge.closing += closing;
            bridge.customers += u64::from(closing > 0);
            if earlier > 0 {
                let [base, net, gross] = bridge.retained;
                bridge.retained = [base + earlier, net + closing, gross + closing.min(earlier)];
                bridge.is_retention_assumed |= Some(then) < self.first_recorded
                    && customer.in_force(then).any(|contract| contract.source == ContractSource::Roster);
            }
        }
        bridge
    }

    /// The running month and the eleven before it.
    pub fn last_twelve_months(&self) -> Window {
        let month = Month::of(self.today);
        Window::new(Month::numbered(month.number() - 11).first_day(), month.window().last)
    }
}
