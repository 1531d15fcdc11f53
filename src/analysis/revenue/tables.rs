//! `margin`, `product-margin` and `region-margin`: three sums of the same entries.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::margin::{Breakdown, Entries, Entry, Margin};
use super::months::MarginMonths;
use crate::analysis::amount::{Amount, Bound};
use crate::analysis::cost::attribution::Line;
use crate::analysis::record::{Cell, Heading, Record, record, value};
use crate::analysis::usage::daily::{Batches, Daily};
use crate::domain::{Month, Window};
use crate::support::error::Result;
use crate::support::format;

record! {
    pub struct MarginFigures {
        /// Gross charges where there are any, else a twelfth of the annual value. Null if neither is known in `currency`.
        pub revenue: Amount,
        /// The estimated cost of fulfillment. Null without a rate, or if cost was not read.
        pub cost: Amount,
        /// `revenue - cost`, which is no accounting margin. Null if either is, or if there is `other_revenue`.
        pub margin: Amount,
        /// What the revenue is: `charges`, `annual_value`, or in a sum both.
        pub revenue_basis: Option<String>,
        /// Whether the revenue covers the cost. Null unless what is known proves it either way.
        pub pays_for_itself: Option<bool>,
        /// Consumers with a cost and no known revenue. Above 0, the revenue is a lower bound.
        pub consumers_without_revenue: u64,
        /// Revenue in another currency, such as `1200.00 USD`. It is never added to the rest.
        pub other_revenue: Option<OtherRevenue>,
        /// The currency of revenue, cost and margin.
        pub currency: String,
        /// Credits used.
        pub credits: Amount,
        /// Whether all three parts of the cost are priced, and were read, on every settled day.
        pub cost_complete: bool,
        /// Whether every day was read, in usage, cost and charges, and has settled.
        pub complete: bool,
        /// Whether the revenue lacks nothing. If not, it is a lower bound.
        pub revenue_complete: bool,
        /// Whether the true margin is `exact`, `at_least` or `at_most` that much. Null if it is not known, as when both sides lack something.
        pub margin_bound: Option<Bound>,
        /// Why `pays_for_itself` is null, in words.
        pub not_known_because: Option<String>,
    }
}

/// Revenue in other currencies than that of the cost.
#[derive(Clone, Debug, PartialEq)]
pub struct OtherRevenue {
    pub by_currency: BTreeMap<String, f64>,
    /// As a table has it.
    text: String,
}

value!(OtherRevenue, Text, |other| &other.text);

impl OtherRevenue {
    fn of(by_currency: &BTreeMap<String, f64>) -> Option<Self> {
        let amounts = by_currency.iter().map(|(currency, amount)| format!("{amount:.2} {currency}"));
        let text = format::list(amounts, usize::MAX);
        (!by_currency.is_empty()).then(|| Self { by_currency: by_currency.clone(), text })
    }
}

impl MarginFigures {
    /// The revenue in each currency that has any, that of the cost first. What the sum lacks may be in any of them.
    pub fn revenues(&self) -> Vec<(&str, Amount)> {
        let own =
            (self.revenue.value().is_some() || self.other_revenue.is_none()).then_some((&*self.currency, self.revenue));
        let others = self.other_revenue.iter().flat_map(|other| &other.by_currency);
        let others =
            others.map(|(currency, amount)| (&**currency, Amount::exact(*amount).lacking(self.revenue.gaps())));
        own.into_iter().chain(others).collect()
    }
}

record! {
    pub struct ConsumerMarginKey {
        /// The consumer's id. On the other lines, `idle` or `unattributed`.
        pub consumer: String,
        /// The consumer's name.
        pub name: Option<String>,
        /// `consumer`, `idle` or `unattributed`, as in `consumer-cost`.
        pub line: Line,
    }
}

record! {
    pub struct ProductMarginKey {
        /// As in `product-cost`. A twelfth of an annual value is split by active days, and is `unattributed` without any.
        pub product: String,
        /// The consumer's region.
        pub region: String,
    }
}

record! {
    pub struct RegionMarginKey {
        /// The region that holds the copy, and whose consumers pay.
        pub region: String,
    }
}

record! {
    pub struct MonthKey {
        /// `YYYY-MM`, up to the settled day.
        pub month: String,
    }
}

/// The columns of one record, and then those of another.
#[derive(Clone, Debug)]
pub(crate) struct Joined<A, B>(pub A, pub B);

impl<A: Record, B: Record> Record for Joined<A, B> {
    fn headings() -> Vec<Heading> {
        [A::headings(), B::headings()].concat()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        [self.0.cells(), self.1.cells()].concat()
    }
}

pub(crate) type MarginRow<Key> = Joined<Key, MarginFigures>;

impl Entries {
    pub fn figures(&self, sum: &Margin) -> MarginFigures {
        let (spend, margin, verdict) = (sum.whole_spend(), sum.margin(), sum.pays_for_itself());
        MarginFigures {
            revenue: sum.revenue,
            cost: spend.amount(),
            margin,
            revenue_basis: sum.basis(),
            pays_for_itself: verdict.ok(),
            consumers_without_revenue: sum.without_revenue,
            other_revenue: OtherRevenue::of(&sum.other_revenue),
            currency: self.currency.clone(),
            credits: spend.credits(),
            cost_complete: sum.spend.is_complete(),
            complete: self.is_complete,
            revenue_complete: sum.revenue.gaps().is_empty(),
            margin_bound: margin.bounded().map(|(bound, _)| bound),
            not_known_because: verdict.err().and_then(|gaps| gaps.causes()),
        }
    }

    /// The lowest margin first. One that is unknown stands by its cost.
    fn rows<Key>(&self, by: Breakdown, key: impl Fn(&Entry) -> Key) -> Vec<MarginRow<Key>> {
        let rows = self.by(by).into_iter().map(|(entry, sum)| Joined(key(entry), self.figures(&sum)));
        let rank = |Joined(_, figures): &MarginRow<Key>| match figures.margin.value() {
            Some(margin) => (false, margin),
            None => (true, -figures.cost.value().unwrap_or(0.0)),
        };
        rows.sorted_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal)).collect()
    }

    pub fn by_consumer(&self) -> Vec<MarginRow<ConsumerMarginKey>> {
        self.rows(Breakdown::Consumer, |entry| ConsumerMarginKey {
            consumer: entry.consumer.clone(),
            name: entry.name.clone(),
            line: entry.line,
        })
    }

    pub fn by_product(&self) -> Vec<MarginRow<ProductMarginKey>> {
        self.rows(Breakdown::ProductAndRegion, |entry| ProductMarginKey {
            product: entry.product.clone(),
            region: entry.region.clone(),
        })
    }

    pub fn by_region(&self) -> Vec<MarginRow<RegionMarginKey>> {
        self.rows(Breakdown::Region, |entry| RegionMarginKey { region: entry.region.clone() })
    }
}

/// What a page shows of some months' margin.
#[derive(Clone, Debug)]
pub(crate) struct MarginSummary {
    pub total: MarginFigures,
    pub regions: Vec<MarginRow<RegionMarginKey>>,
    pub products: Vec<MarginRow<ProductMarginKey>>,
    /// The customers who cost more than they pay, the worst first.
    pub losses: Vec<MarginRow<ConsumerMarginKey>>,
    /// How many other paying customers may do so too, as it cannot be told.
    pub undecided: usize,
}

impl MarginSummary {
    /// Nothing if nobody is known to pay.
    pub fn of(entries: &Entries) -> Option<Self> {
        if !entries.has_revenue() {
            return None;
        }
        let mut customers = entries.by_consumer();
        customers.retain(|Joined(key, figures)| key.line == Line::Consumer && figures.revenue_basis.is_some());
        let undecided = customers.iter().filter(|Joined(_, figures)| figures.pays_for_itself.is_none()).count();
        customers.retain(|Joined(_, figures)| figures.pays_for_itself == Some(false));
        Some(Self {
            total: entries.figures(&entries.total()),
            regions: entries.by_region(),
            products: entries.by_product(),
            losses: customers,
            undecided,
        })
    }
}

impl Daily<'_> {
    /// One of the three tables, month by month.
    pub(crate) fn margin<Key>(
        &self,
        table: fn(&Entries) -> Vec<MarginRow<Key>>,
        emit: Batches<'_, Joined<MonthKey, MarginRow<Key>>>,
    ) -> Result<()> {
        let mut months = MarginMonths::load(*self)?;
        let is_touched = |month: &Month| !month.window().clip(self.within).is_empty();
        for month in months.days.into_iter().flat_map(Window::months).filter(is_touched) {
            let rows = table(&months.month(month)?.0).into_iter();
            emit(&rows.map(|row| Joined(MonthKey { month: month.to_string() }, row)).collect_vec())?;
        }
        Ok(())
    }
}
