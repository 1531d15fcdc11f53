//! Sums of revenue and cost by any key, and what a page shows of them.

use std::cmp::Ordering;

use itertools::Itertools;

use super::margin::{Breakdown, Entries, Entry, Margin};
use super::months::MarginMonths;
use crate::analysis::cost::attribution::Line;
use crate::analysis::usage::daily::Batches;
use crate::analysis::usage::histories::Histories;
use crate::domain::{Month, Window};
use crate::support::error::Result;

/// One sum of a [`Breakdown`]. Only the fields that it was broken down by say what it is of.
#[derive(Clone, Debug)]
pub struct MarginSum {
    pub line: Line,
    pub consumer: String,
    pub name: Option<String>,
    pub product: String,
    pub region: String,
    pub margin: Margin,
}

impl Entries {
    /// As they are ranked. `None` if nobody is known to pay.
    pub fn consumer_margins(&self) -> Option<Vec<MarginSum>> {
        self.has_revenue().then(|| self.ranked(Breakdown::Consumer))
    }

    /// The lowest margin first. One that is not known stands by its cost.
    pub fn ranked(&self, by: Breakdown) -> Vec<MarginSum> {
        let sums = self.by(by).into_iter().map(|(entry, margin)| {
            let Entry { line, consumer, name, product, region, .. } = entry.clone();
            MarginSum { line, consumer, name, product, region, margin }
        });
        let rank = |sum: &MarginSum| match sum.margin.margin().value() {
            Some(margin) => (false, margin),
            None => (true, -sum.margin.spend.cost().unwrap_or(0.0)),
        };
        sums.sorted_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal)).collect()
    }
}

/// What a page shows of some months' margin.
#[derive(Clone, Debug)]
pub struct MarginSummary {
    pub total: Margin,
    pub regions: Vec<MarginSum>,
    pub products: Vec<MarginSum>,
    /// Empty for one provider.
    pub providers: Vec<(String, Margin)>,
    /// The customers who cost more than they pay, the worst first.
    pub losses: Vec<MarginSum>,
    /// How many other paying customers may do so too, as it cannot be told.
    pub undecided: usize,
}

impl MarginSummary {
    /// `consumers` are those of [`Entries::consumer_margins`].
    pub fn of(entries: &Entries, consumers: &[MarginSum], has_providers: bool) -> Self {
        let customers = consumers.iter().filter(|sum| sum.line == Line::Consumer && sum.margin.has_revenue());
        Self {
            total: entries.total(),
            regions: entries.ranked(Breakdown::Region),
            products: entries.ranked(Breakdown::ProductAndRegion),
            providers: if has_providers { entries.by_provider() } else { Vec::new() },
            losses: customers.clone().filter(|sum| sum.margin.pays_for_itself() == Ok(false)).cloned().collect(),
            undecided: customers.filter(|sum| sum.margin.pays_for_itself().is_err()).count(),
        }
    }
}

impl Histories<'_> {
    /// What `sums` makes of each stored month that some days touch.
    pub fn margins<T>(
        &self,
        within: Window,
        sums: impl Fn(&Entries) -> Vec<T>,
        emit: Batches<'_, (Month, T)>,
    ) -> Result<()> {
        let months = MarginMonths::load(self)?;
        let is_touched = |month: &Month| !month.window().clip(within).is_empty();
        for month in months.days.into_iter().flat_map(Window::months).filter(is_touched) {
            emit(&sums(&months.month(month)?).into_iter().map(|sum| (month, sum)).collect_vec())?;
        }
        Ok(())
    }
}
