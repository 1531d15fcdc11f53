//! All of a period's figures, and what a reader must know before trusting them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::objects::{self, PeriodObject};
use super::usage::{ComparedDays, PeriodUsage};
use crate::analysis::amount::{Amount, Gap};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::cost::spend::Spend;
use crate::analysis::record::record;
use crate::analysis::revenue::margin::{Breakdown, Entries, Entry, Missing, Scope};
use crate::analysis::revenue::months::MarginMonths;
use crate::analysis::revenue::tables::{ConsumerMarginKey, MarginFigures, MarginRow, MarginSummary};
use crate::analysis::usage::daily::Daily;
use crate::analysis::usage::sales::{self, SalesRow};
use crate::analysis::usage::{history, installs};
use crate::domain::{CalendarPeriod, View, Window};
use crate::support::error::{Error, Result};
use crate::support::format::{self, capitalised, counted, date};

record! {
    pub struct PeriodCost {
        /// `region`, `product` or `provider`. The rows of each sum to the total.
        pub by: String,
        /// Which one.
        pub name: String,
        /// Credits in the period.
        pub credits: Amount,
        /// The estimated cost. Null without a rate.
        pub cost: Amount,
        /// The same for the period before. Null if that was not read.
        pub previous_cost: Amount,
        /// Whether all three parts are priced, and every day was read and has settled. If not, the cost is a lower bound.
        pub cost_complete: bool,
        /// The currency of every cost.
        pub currency: String,
        /// The same as `cost_complete`, for the period before.
        pub previous_cost_complete: bool,
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Review {
    pub period: CalendarPeriod,
    pub today: NaiveDate,
    pub company: Option<String>,
    pub warnings: Vec<String>,
    /// Whether every day of both periods was read and has settled, so that a difference is a change.
    pub is_usage_comparable: bool,
    /// Whether usage was not read on some days of the period, and of the one before. Its counts are then lower bounds.
    pub lacks_usage: [bool; 2],
    /// The change in cost, with the parts that it is of. `None` unless both periods have all of those parts.
    pub cost_change: Option<(f64, Vec<&'static str>)>,
    /// Whether usage has settled through the period's end.
    pub is_over: bool,
    /// Nothing if usage was read on no settled day of the period.
    pub usage: Option<PeriodUsage>,
    pub objects: Vec<PeriodObject>,
    pub sales: Vec<SalesRow>,
    pub total: MarginFigures,
    pub previous_total: MarginFigures,
    /// Each kind has the dearest first.
    pub costs: Vec<PeriodCost>,
    pub margin: Option<MarginSummary>,
    /// Empty if nobody is known to pay.
    pub consumer_margins: Vec<MarginRow<ConsumerMarginKey>>,
}

/// A period's entries of revenue and cost, and each provider's cost.
struct Money {
    entries: Entries,
    providers: BTreeMap<String, Spend>,
}

impl Review {
    /// An error if nothing of the period is stored, as a page of zeros would be wrong.
    pub fn of(period: CalendarPeriod, daily: Daily<'_>) -> Result<Self> {
        let Daily { history, inputs, today, .. } = daily;
        let mut months = MarginMonths::load(daily)?;
        let stored = months.days.filter(|days| !days.is_empty());
        if stored.is_none_or(|days| days.clip(period.window()).is_empty()) {
            let hint = stored.map_or("run `sharepulse collect` or `sharepulse import` first".to_owned(), |days| {
                format!("the settled days are {days}")
            });
            return Err(Error::new(format!("no settled day of {} is stored", period.in_words())).hint(hint));
        }
        let (money, previous) = (Money::of(period, &mut months)?, Money::of(period.previous(), &mut months)?);
        let (usage, cost) = (months.showback.usage.clone(), months.showback.cost_window().cloned());
        let is_whole = |view: &DataWindow| {
            period.window().last <= view.settled
                && view.unread(Window::new(period.previous().window().first, period.window().last)) == 0
        };
        let (total, previous_total) = (money.entries.total(), previous.entries.total());
        let has_revenue = money.entries.has_revenue();
        let mut review = Self {
            period,
            today,
            company: inputs.config.report.company.clone(),
            warnings: warnings(period, usage.as_ref(), cost.as_ref(), &months),
            is_usage_comparable: usage.as_ref().is_some_and(is_whole),
            lacks_usage: [period, period.previous()].map(|period| {
                usage
                    .as_ref()
                    .is_some_and(|usage| usage.unread(period.window().clip(Window::through(usage.settled))) > 0)
            }),
            cost_change: total.whole_spend().change_since(&previous_total.whole_spend()),
            is_over: usage.as_ref().is_some_and(|usage| period.window().last <= usage.settled),
            usage: None,
            objects: Vec::new(),
            sales: Vec::new(),
            total: money.entries.figures(&total),
            previous_total: previous.entries.figures(&previous_total),
            costs: money.costs(&previous, history.providers().len() > 1),
            margin: MarginSummary::of(&money.entries),
            consumer_margins: if has_revenue { money.entries.by_consumer() } else { Vec::new() },
        };
        drop((months, money, previous));
        if let Some((usage, days)) = usage.as_ref().and_then(|usage| Some((usage, ComparedDays::of(period, usage)?))) {
            let mut entities = EntityIndex::load(history, inputs, today)?;
            let (histories, events) =
                (history::load(history, &mut entities, usage)?, installs::load(history, &mut entities, today)?);
            entities.note_providers(history, usage.span)?;
            review.usage = Some(PeriodUsage::of(period, days, &histories, &entities, usage));
            review.sales = sales::by_product(history, &entities, events.iter(), days.current)?;
            review.objects = objects::objects(history, &mut entities, days)?;
        }
        Ok(review)
    }
}

impl Money {
    fn of(period: CalendarPeriod, months: &mut MarginMonths<'_>) -> Result<Self> {
        let currency = months.showback.entities.inputs.config.pricing.currency().to_owned();
        let days = months.days.map(|days| days.clip(period.window()));
        let entries = Entries { currency, is_complete: days == Some(period.window()), ..Entries::default() };
        let mut money = Self { entries, providers: BTreeMap::new() };
        for month in period.window().months() {
            if days.is_some_and(|days| !days.clip(month.window()).is_empty()) {
                let (entries, lines) = months.month(month)?;
                money.entries.entries.extend(entries.entries);
                money.entries.missing.extend(entries.missing);
                money.entries.is_cost_read |= entries.is_cost_read;
                money.entries.is_unsettled |= entries.is_unsettled;
                money.entries.is_complete &= entries.is_complete;
                for (name, spend) in lines.providers {
                    let sum = money.providers.entry(name).or_default();
                    *sum = *sum + spend;
                }
            } else {
                let is_to_come = months.days.is_some_and(|days| days.last < month.first_day());
                let (cost, revenue) = if is_to_come {
                    (Gap::Unsettled, Gap::Unsettled)
                } else {
                    (Gap::UnreadRefreshes, Gap::UnreadUsage)
                };
                let cost = Spend::default().lacking(cost.into());
                money.entries.missing.push(Missing { scope: Scope::Everywhere, cost, revenue: revenue.into() });
            }
        }
        Ok(money)
    }

    /// The cost of each region or product that has any, with one of its entries.
    fn costs_by(&self, by: Breakdown, name: fn(&Entry) -> &String) -> BTreeMap<&String, (&Entry, Spend)> {
        let sums = self.entries.by(by).into_iter().map(|(entry, sum)| (entry, sum.whole_spend()));
        let with_cost = sums.filter(|(_, spend)| spend.used.credits > 0.0 || spend.cost() > Some(0.0));
        with_cost.map(|(entry, spend)| (name(entry), (entry, spend))).collect()
    }

    fn cost_of_provider(&self, name: &str) -> Spend {
        let nothing = if self.entries.is_cost_read { Spend::nothing() } else { Spend::default() };
        let whole_months = self.entries.missing.iter().filter(|missing| matches!(missing.scope, Scope::Everywhere));
        // Another provider's gaps are not this one's.
        let gaps = whole_months.map(|missing| missing.cost).sum::<Spend>().amount().gaps().without(Gap::UnreadProvider);
        self.providers.get(name).unwrap_or(&nothing).lacking(gaps | Gap::Unsettled.when(self.entries.is_unsettled))
    }

    /// What cost something only in the period before has a row too.
    fn costs(&self, previous: &Self, has_providers: bool) -> Vec<PeriodCost> {
        let split = |by: Breakdown, name: fn(&Entry) -> &String| {
            let sums = [self, previous].map(|money| (money, money.costs_by(by, name)));
            let subjects = sums.iter().flat_map(|(_, sums)| sums).unique_by(|(name, _)| **name);
            let both_periods = |(name, (entry, _)): (&&String, &(&Entry, Spend))| {
                let spends = sums.each_ref().map(|(money, sums)| match sums.get(name) {
                    Some((_, spend)) => *spend,
                    None => money.entries.without_entries(by, entry).whole_spend(),
                });
                ((*name).clone(), spends)
            };
            subjects.map(both_periods).collect_vec()
        };
        let providers = self.providers.keys().chain(previous.providers.keys()).unique().filter(|_| has_providers);
        let providers =
            providers.map(|name| (name.clone(), [self, previous].map(|money| money.cost_of_provider(name))));
        let kinds = [
            ("region", split(Breakdown::Region, |entry| &entry.region)),
            ("product", split(Breakdown::Product, |entry| &entry.product)),
            ("provider", providers.collect()),
        ];
        let mut rows = Vec::new();
        for (by, mut sums) in kinds {
            sums.sort_by(|(_, [one, _]), (_, [other, _])| other.by_size(one));
            rows.extend(sums.into_iter().map(|(name, [now, before])| PeriodCost {
                by: by.to_owned(),
                name,
                credits: now.credits(),
                cost: now.amount(),
                previous_cost: before.amount(),
                cost_complete: now.is_complete(),
                currency: self.entries.currency.clone(),
                previous_cost_complete: before.is_complete(),
            }));
        }
        rows
    }
}

fn warnings(
    period: CalendarPeriod,
    usage: Option<&DataWindow>,
    cost: Option<&DataWindow>,
    months: &MarginMonths<'_>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    let views = usage.into_iter().chain(cost).collect_vec();
    let unsettled =
        views.iter().filter(|view| view.settled < period.window().last).into_group_map_by(|view| view.settled);
    for (settled, views) in unsettled.into_iter().sorted_by_key(|(settled, _)| *settled) {
        warnings.push(format!(
            "{} has not settled: {} figures stop on {}, and are set against the whole of {}.",
            period.in_words(),
            format::list(views.iter().map(|view| view.view.subject()), 2),
            date(settled),
            period.previous().in_words(),
        ));
    }
    for (view, period) in views.iter().cartesian_product([period, period.previous()]) {
        let days = period.window().clip(Window::through(view.settled));
        let lacking =
            view.providers.iter().filter(|provider| provider.gaps_in(days).and(&view.coverage).first().is_some());
        let whose = Some(format::list(lacking.map(|provider| &provider.name), 5)).filter(|names| !names.is_empty());
        warnings.extend((view.unread(days) > 0).then(|| {
            format!(
                "{} was not read on {} of {}{}. Those days are unknown, so that {}’s totals are lower bounds.",
                capitalised(view.view.subject()),
                counted(view.unread(days), "day"),
                period.in_words(),
                whose.map(|names| format!(", for provider {names}")).unwrap_or_default(),
                period.unit(),
            )
        }));
    }
    if months.days.is_some_and(|days| months.lacks_charges(days.clip(period.window()))) {
        warnings.push(format!(
            "{} was not read on every day of {}, so charges may be missing.",
            View::Revenue,
            period.in_words()
        ));
    }
    warnings.extend(usage.is_none().then(|| format!("{} has not been read, so usage is unknown.", View::Access)));
    warnings
}
