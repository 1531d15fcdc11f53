//! All of a period's figures, and what a reader must know before trusting them.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::objects::{self, PeriodObject};
use super::usage::{ComparedDays, PeriodUsage};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::cost::spend::Spend;
use crate::analysis::revenue::margin::{Breakdown, Entries, Entry, Margin};
use crate::analysis::revenue::months::MarginMonths;
use crate::analysis::revenue::summary::{MarginSum, MarginSummary};
use crate::analysis::usage::daily::Daily;
use crate::analysis::usage::sales::{self, SalesRow};
use crate::analysis::usage::{history, installs};
use crate::domain::{CalendarPeriod, View, Window};
use crate::support::error::{Error, Result};
use crate::support::format::{self, capitalised, counted, date};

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
    pub total: Margin,
    pub previous_total: Margin,
    /// Each kind has the dearest first.
    pub costs: Vec<PeriodCost>,
    pub margin: Option<MarginSummary>,
    /// Empty if nobody is known to pay.
    pub consumer_margins: Vec<MarginSum>,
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
        let (money, previous) = (months.months(period.window())?, months.months(period.previous().window())?);
        let (usage, cost) = (months.showback.usage.clone(), months.showback.cost_window().cloned());
        let is_whole = |view: &DataWindow| {
            period.window().last <= view.settled
                && view.unread(Window::new(period.previous().window().first, period.window().last)) == 0
        };
        let (total, previous_total) = (money.total(), previous.total());
        let has_revenue = money.has_revenue();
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
            total,
            previous_total,
            costs: costs([&money, &previous], history.providers().len() > 1),
            margin: MarginSummary::of(&money),
            consumer_margins: if has_revenue { money.ranked(Breakdown::Consumer) } else { Vec::new() },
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

/// The costs of a period and of the one before. What cost something only in the one before is there too.
fn costs(periods: [&Entries; 2], has_providers: bool) -> Vec<PeriodCost> {
    let split = |by: Breakdown, name: fn(&Entry) -> &String| {
        let sums = periods.map(|entries| {
            let sums = entries.by(by).into_iter().map(|(entry, sum)| (name(entry), (entry, sum.whole_spend())));
            let with_cost = sums.filter(|(_, (_, spend))| spend.used.credits > 0.0 || spend.cost() > Some(0.0));
            with_cost.collect::<BTreeMap<_, _>>()
        });
        let in_both = |(name, (entry, _)): (&&String, &(&Entry, Spend))| {
            let in_period = |index: usize| match sums[index].get(name) {
                Some((_, spend)) => *spend,
                None => periods[index].without_entries(by, entry).whole_spend(),
            };
            ((*name).clone(), [0, 1].map(in_period))
        };
        sums.iter().flatten().unique_by(|(name, _)| **name).map(in_both).collect_vec()
    };
    let providers = periods.iter().flat_map(|entries| entries.providers.keys()).unique().filter(|_| has_providers);
    let providers = providers.map(|name| (name.clone(), periods.map(|entries| entries.cost_of_provider(name))));
    let splits = [
        (CostSplit::Region, split(Breakdown::Region, |entry| &entry.region)),
        (CostSplit::Product, split(Breakdown::Product, |entry| &entry.product)),
        (CostSplit::Provider, providers.collect()),
    ];
    let mut costs = Vec::new();
    for (by, mut sums) in splits {
        sums.sort_by(|(_, [one, _]), (_, [other, _])| other.by_size(one));
        costs.extend(sums.into_iter().map(|(name, [spend, previous])| PeriodCost { by, name, spend, previous }));
    }
    costs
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
