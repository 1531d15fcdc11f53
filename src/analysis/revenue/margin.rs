//! Revenue and cost as entries, and their sums. Every table sums the same entries, so the parts sum to the totals.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use crate::analysis::amount::{Amount, Gap, Gaps};
use crate::analysis::cost::attribution::{CostLine, Line};
use crate::analysis::cost::spend::Spend;
use crate::domain::UNATTRIBUTED;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    Charges,
    AnnualValue,
}

#[derive(Clone, Debug)]
pub struct Revenue {
    pub amount: f64,
    pub currency: String,
    pub basis: Basis,
    /// What Snowflake charged of it.
    pub charged: f64,
    /// Whether a charge of an earlier month may pay for this one too, as nothing says how long it lasts.
    pub is_paid_ahead: bool,
    /// What the same contracts will earn in the rest of a running month.
    pub to_come: f64,
}

#[derive(Clone, Debug)]
pub enum EntryKind {
    Revenue(Revenue),
    /// A consumer who has a cost, and neither charges nor an annual value.
    UnknownRevenue,
    /// A charge whose row has no amount.
    BlankCharge,
    Cost(Spend),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub line: Line,
    pub consumer: String,
    pub name: Option<String>,
    pub product: String,
    pub region: String,
    /// Empty for a cost, which [`Entries::providers`] has by provider.
    pub provider: String,
    pub kind: EntryKind,
}

impl Entry {
    pub fn of_line(line: &CostLine, kind: EntryKind) -> Self {
        let CostLine { line, consumer, name, product, region, .. } = line.clone();
        Self { line, consumer, name, product, region, provider: String::new(), kind }
    }
}

/// What entries are summed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    Consumer,
    Product,
    Region,
    ProductAndRegion,
}

impl Breakdown {
    pub(in crate::analysis) fn key(self, entry: &Entry) -> (&str, &str) {
        match self {
            Self::Consumer => (&entry.consumer, entry.line.name()),
            Self::Product => (&entry.product, ""),
            Self::Region => (&entry.region, ""),
            Self::ProductAndRegion => (&entry.product, &entry.region),
        }
    }
}

/// Cost or revenue that has no entry, because the facts were not read.
#[derive(Clone, Debug)]
pub struct Missing {
    pub scope: Scope,
    pub cost: Spend,
    pub revenue: Gaps,
}

/// The sums that something missing may belong to.
#[derive(Clone, Debug)]
pub enum Scope {
    Everywhere,
    /// The total alone.
    Total,
    Region(String),
    /// The sums of one region, but not those of its known consumers.
    OthersIn(String),
    /// Some products in one region.
    Products(String, BTreeSet<String>),
    /// The consumers of one region, to whom its unattributed cost may belong. The region's own sum has that cost.
    ConsumersOf(String),
}

impl Scope {
    /// Whether it may belong to the sum that an entry is in.
    fn reaches(&self, by: Breakdown, entry: &Entry) -> bool {
        match (self, by) {
            (Self::Everywhere, _) => true,
            (Self::Total, _) => false,
            (Self::Region(region), _) | (Self::Products(region, _), Breakdown::Region) => *region == entry.region,
            (Self::Products(_, products), Breakdown::Product) => products.contains(&entry.product),
            (Self::Products(region, products), Breakdown::ProductAndRegion) => {
                *region == entry.region && products.contains(&entry.product)
            }
            (Self::Products(region, _), Breakdown::Consumer) => *region == entry.region,
            (Self::OthersIn(region), _) => {
                *region == entry.region && (by != Breakdown::Consumer || entry.line != Line::Consumer)
            }
            (Self::ConsumersOf(region), _) => {
                by == Breakdown::Consumer && entry.line == Line::Consumer && *region == entry.region
            }
        }
    }
}

/// The entries end before their last month or period does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Running {
    /// Whether Snowflake may charge anyone for the days to come.
    pub has_charges: bool,
}

/// The entries of some months.
#[derive(Clone, Debug, Default)]
pub struct Entries {
    pub entries: Vec<Entry>,
    pub missing: Vec<Missing>,
    /// Each provider's cost.
    pub providers: BTreeMap<String, Spend>,
    /// That of the cost.
    pub currency: String,
    /// Whether the refresh view was read, so that whoever has no entry of cost has none.
    pub is_cost_read: bool,
    /// The last day that is counted.
    pub last_day: Option<NaiveDate>,
    pub running: Option<Running>,
    /// Whether those days go on after the refresh view's settled day, so that more cost is to come.
    pub is_unsettled: bool,
    /// Whether every day was read in every view, and has settled.
    pub is_complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Margin {
    /// That of the cost and of `revenue`.
    pub currency: String,
    /// Whether every day was read in every view, and has settled.
    pub is_complete: bool,
    /// The last day that is counted.
    pub last_day: Option<NaiveDate>,
    pub revenue: Amount,
    /// What Snowflake charged of it.
    pub charged: f64,
    pub bases: BTreeSet<Basis>,
    /// By currency. It is never added to the rest.
    pub other_revenue: BTreeMap<String, f64>,
    is_paid_ahead: bool,
    to_come: f64,
    running: Option<Running>,
    /// The consumers whose revenue is unknown, and so is not in the sum.
    pub without_revenue: u64,
    /// Up to the settled day.
    pub spend: Spend,
    /// Whether any entry is a cost.
    pub has_cost: bool,
    is_unsettled: bool,
}

impl Entries {
    /// Takes in those of further months.
    pub fn append(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.missing.extend(other.missing);
        self.last_day = self.last_day.max(other.last_day);
        self.is_cost_read |= other.is_cost_read;
        self.is_unsettled |= other.is_unsettled;
        self.is_complete &= other.is_complete;
        for (name, spend) in other.providers {
            let sum = self.providers.entry(name).or_default();
            *sum = *sum + spend;
        }
    }

    /// By name. Revenue whose provider cannot be told is `unattributed`.
    pub fn by_provider(&self) -> Vec<(String, Margin)> {
        let mut groups: BTreeMap<&str, Vec<&Entry>> =
            self.providers.keys().map(|name| (name.as_str(), Vec::new())).collect();
        for entry in self.entries.iter().filter(|entry| !entry.provider.is_empty()) {
            groups.entry(&entry.provider).or_default().push(entry);
        }
        let unplaced = Gap::UnplacedRevenue.when(groups.contains_key(UNATTRIBUTED));
        let of_provider = |(name, entries): (&str, Vec<&Entry>)| {
            let sum = self.sum(&entries, self.missing.iter(), true);
            let (spend, revenue) = match name {
                UNATTRIBUTED => (Spend::nothing(), sum.revenue),
                _ => (self.cost_of_provider(name), sum.revenue.lacking(unplaced)),
            };
            (name.to_owned(), Margin { spend, revenue, has_cost: self.providers.contains_key(name), ..sum })
        };
        groups.into_iter().map(of_provider).collect()
    }

    /// One provider's cost. Another provider's gaps are not this one's.
    pub fn cost_of_provider(&self, name: &str) -> Spend {
        let nothing = if self.is_cost_read { Spend::nothing() } else { Spend::default() };
        let whole_months = self.missing.iter().filter(|missing| matches!(missing.scope, Scope::Everywhere));
        let gaps = whole_months.map(|missing| missing.cost).sum::<Spend>().amount().gaps().without(Gap::UnreadProvider);
        self.providers.get(name).unwrap_or(&nothing).lacking(gaps | Gap::Unsettled.when(self.is_unsettled))
    }

    pub fn total(&self) -> Margin {
        let missing = self.missing.iter().filter(|missing| !matches!(missing.scope, Scope::ConsumersOf(_)));
        self.sum(&self.entries.iter().collect_vec(), missing, true)
    }

    /// Each sum with the first of its entries, in the order of the keys.
    pub fn by(&self, by: Breakdown) -> Vec<(&Entry, Margin)> {
        let mut groups = BTreeMap::<_, Vec<&Entry>>::new();
        for entry in &self.entries {
            groups.entry(by.key(entry)).or_default().push(entry);
        }
        groups.into_values().map(|entries| (entries[0], self.sum_by(by, &entries))).collect()
    }

    /// The sum that an entry of other months would be in, if these months have no entry for it.
    pub fn without_entries(&self, by: Breakdown, other: &Entry) -> Margin {
        self.sum(&[], self.missing.iter().filter(|missing| missing.scope.reaches(by, other)), true)
    }

    /// Whether anyone is known to pay.
    pub fn has_revenue(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.kind, EntryKind::Revenue(_) | EntryKind::BlankCharge))
    }

    fn sum_by(&self, by: Breakdown, entries: &[&Entry]) -> Margin {
        let missing =
            self.missing.iter().filter(|missing| entries.iter().any(|entry| missing.scope.reaches(by, entry)));
        // Nobody pays for what is idle, whatever was read.
        let can_earn = by != Breakdown::Consumer || entries[0].line != Line::Idle;
        self.sum(entries, missing, can_earn)
    }

    fn sum<'a>(&self, entries: &[&Entry], missing: impl Iterator<Item = &'a Missing>, can_earn: bool) -> Margin {
        let mut sum = Margin {
            currency: self.currency.clone(),
            is_complete: self.is_complete,
            last_day: self.last_day,
            running: self.running,
            is_unsettled: self.is_unsettled,
            ..Margin::default()
        };
        let mut unknown = BTreeSet::new();
        for entry in entries {
            match &entry.kind {
                EntryKind::Revenue(revenue) => sum.add_revenue(revenue, &self.currency),
                EntryKind::UnknownRevenue => {
                    unknown.insert(&entry.consumer);
                    sum.revenue = sum.revenue.lacking(Gap::UnknownRevenue);
                }
                EntryKind::BlankCharge => sum.revenue = sum.revenue.lacking(Gap::BlankCharge),
                EntryKind::Cost(spend) => {
                    sum.has_cost = true;
                    sum.spend = sum.spend + *spend;
                }
            }
        }
        sum.without_revenue = unknown.len() as u64;
        sum.revenue = sum.revenue.to_the_cent();
        if !sum.has_cost && self.is_cost_read {
            sum.spend = Spend::nothing();
        }
        for missing in missing {
            sum.spend = sum.spend + missing.cost;
            if can_earn {
                sum.revenue = sum.revenue.lacking(missing.revenue);
            }
        }
        // No entry means no revenue only if all that has settled was read.
        if sum.bases.is_empty() && sum.revenue.gaps().without(Gap::Unsettled).is_empty() {
            sum.revenue = sum.revenue + Amount::ZERO;
        }
        sum
    }
}

impl Margin {
    fn add_revenue(&mut self, revenue: &Revenue, currency: &str) {
        self.bases.insert(revenue.basis);
        self.is_paid_ahead |= revenue.is_paid_ahead;
        if revenue.currency == currency {
            self.revenue = self.revenue + Amount::exact(revenue.amount);
            self.charged += revenue.charged;
            self.to_come += revenue.to_come;
        } else {
            *self.other_revenue.entry(revenue.currency.clone()).or_default() += revenue.amount;
        }
    }

    /// That of all the days that the revenue is for.
    pub fn whole_spend(&self) -> Spend {
        self.spend.lacking(Gap::Unsettled.when(self.is_unsettled))
    }

    /// It is not known if some revenue is in another currency.
    pub fn margin(&self) -> Amount {
        let margin = self.revenue - self.whole_spend().amount();
        if self.other_revenue.is_empty() { margin } else { Amount::missing(margin.gaps() | Gap::OtherCurrency) }
    }

    /// Whether the revenue covers the cost, or why that cannot be told. Refreshes come unevenly, so a running month proves
    /// no gain, and a loss only if the rest of its revenue cannot make that up. A month that may be paid ahead is no loss.
    pub fn pays_for_itself(&self) -> Result<bool, Gaps> {
        let margin = match self.running {
            Some(Running { has_charges }) => (self.margin() + Amount::exact(self.to_come))
                .at_most(Gap::Unsettled)
                .lacking(Gap::Unsettled.when(has_charges)),
            None => self.margin(),
        };
        match (Amount::ZERO - margin).exceeds(0.0).filter(|_| self.margin().value().is_some()) {
            None => Err(margin.gaps() | Gap::PaidAhead.when(self.is_paid_ahead)),
            Some(true) if self.is_paid_ahead => Err(Gap::PaidAhead.into()),
            Some(loses) => Ok(!loses),
        }
    }

    /// The revenue in each currency that has any, that of the cost first. What the sum lacks may be in any of them.
    pub fn revenues(&self) -> Vec<(&str, Amount)> {
        let has_own = self.revenue.value().is_some() || self.other_revenue.is_empty();
        let own = has_own.then_some((self.currency.as_str(), self.revenue));
        let lacking = |amount: f64| Amount::exact(amount).lacking(self.revenue.gaps());
        let others = self.other_revenue.iter().map(|(currency, amount)| (currency.as_str(), lacking(*amount)));
        own.into_iter().chain(others).collect()
    }

    /// Whether anyone in the sum is known to pay.
    pub fn has_revenue(&self) -> bool {
        !self.bases.is_empty()
    }
}
