//! All of a period's figures, and what a reader must know before trusting them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::since_sent::{self, SinceSent};
use super::usage::PeriodUsage;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::contracts::bridge::{Bridge, Split, ValueChange};
use crate::analysis::cost::spend::Spend;
use crate::analysis::notices::Warning;
use crate::analysis::revenue::margin::{Breakdown, Entries, Entry, Margin};
use crate::analysis::revenue::months::MarginMonths;
use crate::analysis::revenue::summary::{MarginSum, MarginSummary};
use crate::analysis::usage::histories::Histories;
use crate::domain::{CalendarPeriod, SentReport, Window};
use crate::support::error::{Error, Result};

/// What a period's cost is split by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostSplit {
    Region,
    Product,
    Provider,
}

/// The cost of one region, product or provider.
#[derive(Clone, Debug)]
pub struct PeriodCost {
    pub by: CostSplit,
    pub name: String,
    pub spend: Spend,
    pub previous: Spend,
}

#[derive(Clone, Debug)]
pub struct Review {
    pub period: CalendarPeriod,
    pub today: NaiveDate,
    pub company: Option<String>,
    pub warnings: Vec<Warning>,
    /// Whether every day that is compared was read, so that a difference is a change.
    pub is_usage_comparable: bool,
    /// The change in cost, with the parts that it is of. `None` unless both periods have all of those parts.
    pub cost_change: Option<(f64, Vec<&'static str>)>,
    /// Whether usage has settled through the period's end.
    pub is_over: bool,
    /// Nothing if usage was read on no settled day of the period.
    pub usage: Option<PeriodUsage>,
    pub total: Margin,
    pub previous_total: Margin,
    /// Each kind has the dearest first.
    pub costs: Vec<PeriodCost>,
    pub margin: Option<MarginSummary>,
    /// Empty if nobody is known to pay.
    pub consumer_margins: Vec<MarginSum>,
    /// `None` if nobody had an annual value by its end.
    pub bridge: Option<Bridge>,
    /// The same for each product, tier and owner that has a value in it.
    pub bridges_by_group: Vec<Bridge>,
    /// That of the annual values.
    pub value_currency: String,
    /// The steps of the bridge.
    pub value_changes: Vec<ValueChange>,
    /// What is kept of it when it is sent.
    pub figures: SentReport,
    pub since_sent: Option<SinceSent>,
}

impl Review {
    /// An error if nothing of the period is stored, as a page of zeros would be wrong.
    pub fn of(period: CalendarPeriod, histories: &Histories<'_>, sent: Option<&SentReport>) -> Result<Self> {
        let months = MarginMonths::load(histories)?;
        let stored = months.days.filter(|days| !days.is_empty());
        if stored.is_none_or(|days| days.clip(period.window()).is_empty()) {
            let hint = stored.map_or("run `sharepulse collect` or `sharepulse import` first".to_owned(), |days| {
                format!("the settled days are {days}")
            });
            return Err(Error::new(format!("no settled day of {} is stored", period.in_words())).hint(hint));
        }
        let [days, days_before] = period.same_days(months.last_day().unwrap_or_default());
        // The entries of a large provider take much memory, so only one period's are held at a time.
        let previous = PeriodSums::of(months.during(days_before)?);
        let entries = months.during(period.window())?;
        let has_providers = histories.history.providers().len() > 1;
        let consumer_margins = entries.consumer_margins();
        let margin = consumer_margins.as_ref().map(|consumers| MarginSummary::of(&entries, consumers, has_providers));
        let consumer_margins = consumer_margins.unwrap_or_default();
        let money = PeriodSums::of(entries);
        let costs = costs([&money, &previous], has_providers);
        let (total, previous_total) = (money.total, previous.total);

        let usage = histories.data_window();
        let is_whole = |view: &DataWindow| period.same_days(view.settled).iter().all(|days| view.unread(*days) == 0);

        let figures = since_sent::figures(&total, &consumer_margins, days.last, histories.today);
        let Histories { entities, book, .. } = histories;
        let name = |id: &str| {
            let known = entities.consumers.find(id).map(|consumer| entities.name(consumer));
            book.customers.get(id).map(|customer| customer.name.as_str()).or(known).unwrap_or(id).to_owned()
        };
        Ok(Self {
            period,
            today: histories.today,
            company: histories.entities.inputs.config.report.company.clone(),
            warnings: warnings(period, usage, &months),
            is_usage_comparable: usage.is_some_and(is_whole),
            cost_change: total.whole_spend().change_since(&previous_total.whole_spend()),
            is_over: usage.is_some_and(|usage| period.window().last <= usage.settled),
            usage: PeriodUsage::of(period, histories)?,
            total,
            previous_total,
            costs,
            margin,
            consumer_margins,
            bridge: (!book.days().clip(period.window()).is_empty()).then(|| book.bridge(period.window(), None)),
            bridges_by_group: Split::ALL.into_iter().flat_map(|by| book.bridges_by(by, period.window())).collect(),
            value_currency: book.currency.clone(),
            value_changes: book.changes(period.window(), None),
            since_sent: sent.and_then(|sent| SinceSent::of(sent, &figures, entities.inputs, name)),
            figures,
        })
    }
}

/// Those that cost something, each with one of its entries.
type CostsByName = BTreeMap<String, (Entry, Spend)>;

/// What is kept of a period's entries.
struct PeriodSums {
    total: Margin,
    regions: CostsByName,
    products: CostsByName,
    /// All but the entries themselves.
    rest: Entries,
}

impl PeriodSums {
    fn of(entries: Entries) -> Self {
        let [regions, products] = [Breakdown::Region, Breakdown::Product].map(|by| {
            let sums = entries.by(by).into_iter().map(|(entry, sum)| (entry.clone(), sum.whole_spend()));
            let with_cost = sums.filter(|(_, spend)| spend.used.credits > 0.0 || spend.cost() > Some(0.0));
            with_cost.map(|(entry, spend)| (by.key(&entry).0.to_owned(), (entry, spend))).collect()
        });
        Self { total: entries.total(), regions, products, rest: Entries { entries: Vec::new(), ..entries } }
    }
}

/// The costs of a period and of the one before. What cost something only in the one before is there too.
fn costs(periods: [&PeriodSums; 2], has_providers: bool) -> Vec<PeriodCost> {
    let compared = |by, costs_of: fn(&PeriodSums) -> &CostsByName| {
        let in_both = |(name, (entry, _)): (&String, &(Entry, Spend))| {
            let in_period = |period: &PeriodSums| match costs_of(period).get(name) {
                Some((_, spend)) => *spend,
                None => period.rest.without_entries(by, entry).whole_spend(),
            };
            (name.clone(), periods.map(in_period))
        };
        periods.into_iter().flat_map(costs_of).unique_by(|(name, _)| *name).map(in_both).collect_vec()
    };
    let regions = compared(Breakdown::Region, |period| &period.regions);
    let products = compared(Breakdown::Product, |period| &period.products);
    let providers = periods.iter().flat_map(|period| period.rest.providers.keys()).unique().filter(|_| has_providers);
    let providers = providers.map(|name| (name.clone(), periods.map(|period| period.rest.cost_of_provider(name))));
    let splits =
        [(CostSplit::Region, regions), (CostSplit::Product, products), (CostSplit::Provider, providers.collect())];
    let mut costs = Vec::new();
    for (by, mut sums) in splits {
        sums.sort_by(|(_, [one, _]), (_, [other, _])| other.by_size(one));
        costs.extend(sums.into_iter().map(|(name, [spend, previous])| PeriodCost { by, name, spend, previous }));
    }
    costs
}

fn warnings(period: CalendarPeriod, usage: Option<&DataWindow>, months: &MarginMonths<'_>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let views = usage.into_iter().chain(months.showback.cost_window()).collect_vec();
    let unsettled =
        views.iter().filter(|view| view.settled < period.window().last).map(|view| (view.settled, view.view));
    for (settled, views) in unsettled.into_group_map().into_iter().sorted_by_key(|(settled, _)| *settled) {
        warnings.push(Warning::UnsettledPeriod { period, views, settled });
    }
    for (view, is_earlier) in views.iter().cartesian_product([false, true]) {
        let days = period.same_days(view.settled.max(period.window().first))[usize::from(is_earlier)];
        let (days, period) =
            (days.clip(Window::through(view.settled)), if is_earlier { period.previous() } else { period });
        if view.unread(days) > 0 {
            let providers = view.provider_gaps(days).into_iter().map(|gap| gap.provider).collect();
            warnings.push(Warning::UnreadInPeriod { period, view: view.view, days: view.unread(days), providers });
        }
    }
    if months.days.is_some_and(|days| months.lacks_charges(days.clip(period.window()))) {
        warnings.push(Warning::UnreadCharges(period));
    }
    if usage.is_none() {
        warnings.push(Warning::NoUsage);
    }
    warnings
}
