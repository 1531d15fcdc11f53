//! What happened to cost lately: spikes, first fills and new regions.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;

use super::ledger::{Ledger, LedgerEntry, RegionLedger};
use super::recurring::{self, MONTH_DAYS, RecurringRuns};
use super::spend::{Spend, Used};
use super::spikes::{self, Measure, NEW_LEVEL_DAYS, ONE_SPIKE_DAYS, RefreshDay, Spike};
use crate::analysis::amount::Amount;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::record::{record, value};
use crate::config::CostSettings;
use crate::domain::{Window, shifted};
use crate::support::format::{self, date};

const RECENT_DAYS: i64 = 91;

record! {
    pub struct CostEventRow {
        /// Its first day.
        pub date: NaiveDate,
        /// Its last day so far.
        pub last_date: NaiveDate,
        /// The region.
        pub region: String,
        /// `spike`, `first_fill` or `new_region`.
        pub event: CostEvent,
        /// The fulfillment group that was filled, or that rose most.
        pub group: Option<String>,
        /// For a spike: `credits`, `bytes` or `credits and bytes`.
        pub moved: Option<String>,
        /// Credits on its days.
        pub credits: f64,
        /// Bytes transferred on its days.
        pub bytes: f64,
        /// The estimated cost of a fill, or of a spike's excess.
        pub cost: Option<f64>,
        /// What happened, in words.
        pub description: String,
        /// Whether a spike has lasted for a week or more, and still goes on.
        pub new_level: bool,
        /// What a new level adds to an average month, if it stays.
        pub monthly_cost: Option<f64>,
        /// Whether both compute and transfer are priced in `cost`. Null without a cost.
        pub cost_complete: Option<bool>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CostEvent {
    NewRegion,
    FirstFill,
    Spike,
}

impl CostEvent {
    pub const ALL: [Self; 3] = [Self::NewRegion, Self::FirstFill, Self::Spike];

    pub fn name(self) -> &'static str {
        match self {
            Self::NewRegion => "new_region",
            Self::FirstFill => "first_fill",
            Self::Spike => "spike",
        }
    }
}

value!(CostEvent, Text, |event| event.name());

impl CostEventRow {
    /// Whether a spike that starts on `day` is more of one that lasted to `last`.
    pub fn continues(day: NaiveDate, last: NaiveDate) -> bool {
        day <= shifted(last, ONE_SPIKE_DAYS)
    }
}

/// Newest first.
pub(super) fn events(ledger: &Ledger<'_>, data_window: &DataWindow, settings: &CostSettings) -> Vec<CostEventRow> {
    let recent = Window::ending(data_window.settled, RECENT_DAYS);
    // A row proves that something began, settled or not.
    let seen = Window::new(recent.first, data_window.span.last);
    let [credits, bytes] = settings.spike_floors();
    let floor = Used { credits, bytes, stored: 0.0 };
    let mut events = Vec::new();
    for region_ledger in ledger.regions() {
        let recurring = recurring::by_group(region_ledger, ledger, data_window);
        let writer = EventWriter { region_ledger, recurring, currency: ledger.currency() };
        events.extend(region_ledger.began_on().filter(|day| seen.contains(*day)).map(|day| writer.new_region(day)));
        events.extend(
            region_ledger
                .entries(seen)
                .iter()
                .filter(|entry| entry.is_first_fill())
                .map(|entry| writer.first_fill(entry)),
        );
        events.extend(writer.spikes(recent, floor));
    }
    events.sort_by_key(|event| (std::cmp::Reverse(event.date), event.event));
    events
}

struct EventWriter<'a> {
    region_ledger: RegionLedger<'a>,
    recurring: BTreeMap<(&'a str, usize), RecurringRuns>,
    currency: &'a str,
}

impl EventWriter<'_> {
    fn row(&self, event: CostEvent, days: Window, used: Used, description: String) -> CostEventRow {
        let region = self.region_ledger.region.name().to_owned();
        CostEventRow {
            date: days.first,
            last_date: days.last,
            region,
            event,
            group: None,
            moved: None,
            credits: used.credits,
            bytes: used.bytes,
            cost: None,
            description,
            new_level: false,
            monthly_cost: None,
            cost_complete: None,
        }
    }

    fn about(&self, cost: Amount, what: &str) -> String {
        cost.in_words(self.currency).map(|cost| format!(", {cost}{what}")).unwrap_or_default()
    }

    fn new_region(&self, day: NaiveDate) -> CostEventRow {
        let text =
            format!("{} is a new region: its first cost was on {}.", self.region_ledger.region.name(), date(day));
        self.row(CostEvent::NewRegion, Window::new(day, day), self.region_ledger.used_on(day), text)
    }

    fn first_fill(&self, entry: &LedgerEntry) -> CostEventRow {
        let (group, cost) = (self.region_ledger.group(entry), self.region_ledger.spend_on(entry).refresh_amount());
        let text = format!(
            "{} got its first fill of {group} on {}: {} credits and {}{}. It happens once.",
            self.region_ledger.region.name(),
            date(entry.day),
            format::amount(entry.used.credits),
            format::bytes(entry.used.bytes),
            self.about(cost, ""),
        );
        CostEventRow {
            group: Some(group.to_owned()),
            cost: cost.value(),
            cost_complete: cost.value().map(|_| cost.is_complete()),
            ..self.row(CostEvent::FirstFill, Window::new(entry.day, entry.day), entry.used, text)
        }
    }

    /// The refreshes of a window that are no first fills.
    fn routine(&self, window: Window) -> impl Iterator<Item = &LedgerEntry> {
        self.region_ledger.entries(window).iter().filter(|entry| !entry.is_storage && entry.is_routine())
    }

    fn spikes(&self, recent: Window, floor: Used) -> Vec<CostEventRow> {
        let days = self.refresh_days(Window::new(shifted(recent.first, -RECENT_DAYS), recent.last));
        let spikes = spikes::find(days, floor);
        spikes
            .iter()
            .filter(|spike| recent.contains(spike.window().last))
            .map(|spike| self.spike(spike, recent.last))
            .collect()
    }

    /// A group that was added is left out until it has a baseline of its own.
    fn refresh_days(&self, history: Window) -> Vec<RefreshDay> {
        let (mut days, mut known_groups, mut added) = (Vec::new(), BTreeSet::new(), Used::default());
        let comparable = self.region_ledger.comparable_refreshes();
        for (date, entries) in &self
            .routine(history)
            .filter(|entry| entry.has_a_baseline() && comparable.contains(entry.day))
            .chunk_by(|entry| entry.day)
        {
            let entries = entries.collect_vec();
            let ordinary = entries.iter().filter(|entry| self.scheduled(entry).is_none());
            for entry in ordinary.filter(|entry| known_groups.insert(self.region_ledger.group_key(entry))) {
                added = added + self.usual_before(entry, history);
            }
            let groups = entries.iter().unique_by(|entry| self.region_ledger.group_key(entry));
            let scheduled = groups.filter_map(|entry| self.scheduled(entry)).sum();
            days.push(RefreshDay { date, used: entries.iter().map(|entry| entry.used).sum(), added, scheduled });
        }
        days
    }

    /// What a scheduled run was expected to add to the entry's group on its day, if it had one.
    fn scheduled(&self, entry: &LedgerEntry) -> Option<Used> {
        self.recurring.get(&self.region_ledger.group_key(entry))?.past().get(&entry.day).copied()
    }

    /// What the entry's group has used on an average day so far.
    fn usual_before(&self, entry: &LedgerEntry, history: Window) -> Used {
        let before = self.routine(Window::new(history.first, shifted(entry.day, -1)));
        let own = before.filter(|other| self.region_ledger.group_key(other) == self.region_ledger.group_key(entry));
        Used::mean(own.filter(|other| self.scheduled(other).is_none()).map(|other| other.used)).unwrap_or(entry.used)
    }

    fn spike(&self, spike: &Spike, settled: NaiveDate) -> CostEventRow {
        let window = spike.window();
        let (used, usual): (Used, Used) =
            (spike.days.iter().map(|day| day.used).sum(), spike.days.iter().map(|day| day.usual).sum());
        // A measure that fell over these days saves nothing that the spike should be credited with.
        let rose = |measure: Measure| f64::from(measure.of(used) > measure.of(usual));
        let excess = spike.days.iter().map(|day| {
            let part = |measure: Measure| rose(measure) * (measure.of(day.used) - measure.of(day.usual));
            self.region_ledger
                .priced(Used { credits: part(Measure::Credits), bytes: part(Measure::Bytes), stored: 0.0 }, day.date)
        });
        let cost = excess.sum::<Spend>().refresh_amount();
        let new_level = window.len() >= NEW_LEVEL_DAYS && CostEventRow::continues(shifted(settled, 1), window.last);
        let monthly_cost = cost.times(MONTH_DAYS / window.len() as f64);

        let figures = spike.moved.iter().map(|measure| match measure {
            Measure::Credits => {
                format!("{} credits against a usual {}", format::amount(used.credits), format::amount(usual.credits))
            }
            Measure::Bytes => {
                format!("{} transferred against a usual {}", format::bytes(used.bytes), format::bytes(usual.bytes))
            }
        });
        let (region, figures, group) =
            (self.region_ledger.region.name(), format::list(figures, 2), self.group_that_rose(spike));
        let description = match window.len() {
            days if new_level => format!(
                "{region} has run at a new level since {}{}. In {days} days: {figures}{}. {group} rose most.",
                date(window.first),
                self.about(monthly_cost, " more a month"),
                self.about(cost, " extra"),
            ),
            1 => format!(
                "{region} spiked on {}: {figures}{}. {group} rose most.",
                date(window.first),
                self.about(cost, " extra")
            ),
            _ => format!(
                "{region} spiked from {} to {}: {figures}{}. {group} rose most.",
                format::short_date(window.first),
                date(window.last),
                self.about(cost, " extra"),
            ),
        };
        let names = spike.moved.iter().map(|measure| measure.name());
        CostEventRow {
            group: Some(group.to_owned()),
            moved: Some(format::list(names, 2)),
            cost: cost.value(),
            new_level,
            monthly_cost: monthly_cost.value().filter(|_| new_level),
            cost_complete: cost.value().map(|_| cost.is_complete()),
            ..self.row(CostEvent::Spike, window, used, description)
        }
    }

    /// The group whose daily figure rose most over its own four weeks before, apart from its scheduled runs.
    fn group_that_rose(&self, spike: &Spike) -> &str {
        let daily = |window: Window| {
            let used = self.routine(window).map(|entry| (entry, spike.moved[0].of(entry.used)));
            let runs = self.routine(window).unique_by(|entry| (self.region_ledger.group_key(entry), entry.day));
            let runs = runs.filter_map(|entry| Some((entry, -spike.moved[0].of(self.scheduled(entry)?))));
            let shares =
                used.chain(runs).map(|(entry, figure)| (self.region_ledger.group(entry), figure / window.len() as f64));
            shares.into_grouping_map().sum()
        };
        let before = daily(Window::ending(shifted(spike.window().first, -1), 28));
        let rises = daily(spike.window())
            .into_iter()
            .map(|(group, figure)| (figure - before.get(group).unwrap_or(&0.0), group));
        rises.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1))).map(|(_, group)| group).unwrap_or_default()
    }
}
