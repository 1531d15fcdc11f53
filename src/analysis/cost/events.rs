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
use crate::config::CostSettings;
use crate::domain::{Month, Window, shifted};

const RECENT_DAYS: i64 = 91;

#[derive(Clone, Debug)]
pub struct CostEvent {
    pub region: String,
    /// From its first day to its last so far.
    pub days: Window,
    pub used: Used,
    pub evidence: CostEvidence,
}

#[derive(Clone, Debug)]
pub enum CostEvidence {
    NewRegion,
    FirstFill { group: String, cost: Amount },
    Spike(Excess),
}

/// By how much a spike passed the usual.
#[derive(Clone, Debug)]
pub struct Excess {
    /// The fulfillment group that rose most.
    pub group: String,
    pub moved: Vec<Measure>,
    /// What is usual for its days.
    pub usual: Used,
    pub cost: Amount,
    /// What it adds to an average month, if it has lasted for a week or more and still goes on.
    pub new_level: Option<Amount>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CostEventKind {
    NewRegion,
    FirstFill,
    Spike,
}

impl CostEventKind {
    pub const ALL: [Self; 3] = [Self::NewRegion, Self::FirstFill, Self::Spike];

    pub fn name(self) -> &'static str {
        match self {
            Self::NewRegion => "new_region",
            Self::FirstFill => "first_fill",
            Self::Spike => "spike",
        }
    }
}

impl CostEvent {
    pub fn kind(&self) -> CostEventKind {
        match self.evidence {
            CostEvidence::NewRegion => CostEventKind::NewRegion,
            CostEvidence::FirstFill { .. } => CostEventKind::FirstFill,
            CostEvidence::Spike(_) => CostEventKind::Spike,
        }
    }

    pub fn excess(&self) -> Option<&Excess> {
        match &self.evidence {
            CostEvidence::Spike(excess) => Some(excess),
            CostEvidence::NewRegion | CostEvidence::FirstFill { .. } => None,
        }
    }

    pub fn is_new_level(&self) -> bool {
        self.excess().is_some_and(|excess| excess.new_level.is_some())
    }

    /// Whether a spike that starts on `day` is more of one that lasted to `last`.
    pub fn continues(day: NaiveDate, last: NaiveDate) -> bool {
        day <= shifted(last, ONE_SPIKE_DAYS)
    }
}

/// Newest first.
pub(super) fn events(ledger: &Ledger<'_>, data_window: &DataWindow, settings: &CostSettings) -> Vec<CostEvent> {
    let recent = Window::ending(data_window.settled, RECENT_DAYS);
    // A row proves that something began, settled or not.
    let seen = Window::new(recent.first, data_window.span.last);
    let [credits, bytes] = settings.spike_floors();
    let floor = Used { credits, bytes, stored: 0.0 };
    let mut events = Vec::new();
    for region_ledger in ledger.regions() {
        let recurring = recurring::by_group(region_ledger, ledger, data_window);
        let search = EventSearch { region_ledger, recurring };
        events.extend(region_ledger.began_on().filter(|day| seen.contains(*day)).map(|day| search.new_region(day)));
        events.extend(
            region_ledger
                .entries(seen)
                .iter()
                .filter(|entry| entry.is_first_fill())
                .map(|entry| search.first_fill(entry)),
        );
        events.extend(search.spikes(recent, floor));
    }
    events.sort_by_key(|event| (std::cmp::Reverse(event.days.first), event.kind()));
    events
}

/// Those on any day of a month. A month that is no longer recent has those that were known two weeks after it.
pub(super) fn of_month(
    month: Month,
    ledger: &Ledger<'_>,
    data_window: &DataWindow,
    settings: &CostSettings,
) -> Vec<CostEvent> {
    let is_recent = Window::ending(data_window.settled, RECENT_DAYS).first <= month.first_day();
    let then = if is_recent { None } else { data_window.on(shifted(month.window().last, 14)) };
    let mut events = events(ledger, then.as_ref().unwrap_or(data_window), settings);
    events.retain(|event| !month.window().clip(event.days).is_empty());
    events
}

struct EventSearch<'a> {
    region_ledger: RegionLedger<'a>,
    recurring: BTreeMap<(&'a str, usize), RecurringRuns>,
}

impl EventSearch<'_> {
    fn event(&self, days: Window, used: Used, evidence: CostEvidence) -> CostEvent {
        CostEvent { region: self.region_ledger.region.name().to_owned(), days, used, evidence }
    }

    fn new_region(&self, day: NaiveDate) -> CostEvent {
        self.event(Window::new(day, day), self.region_ledger.used_on(day), CostEvidence::NewRegion)
    }

    fn first_fill(&self, entry: &LedgerEntry) -> CostEvent {
        let evidence = CostEvidence::FirstFill {
            group: self.region_ledger.group(entry).to_owned(),
            cost: self.region_ledger.spend_on(entry).refresh_amount(),
        };
        self.event(Window::new(entry.day, entry.day), entry.used, evidence)
    }

    /// The refreshes of a window that are no first fills.
    fn routine(&self, window: Window) -> impl Iterator<Item = &LedgerEntry> {
        self.region_ledger.entries(window).iter().filter(|entry| !entry.is_storage && entry.is_routine())
    }

    fn spikes(&self, recent: Window, floor: Used) -> Vec<CostEvent> {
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

    fn spike(&self, spike: &Spike, settled: NaiveDate) -> CostEvent {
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
        let new_level = window.len() >= NEW_LEVEL_DAYS && CostEvent::continues(shifted(settled, 1), window.last);
        let excess = Excess {
            group: self.group_that_rose(spike).to_owned(),
            moved: spike.moved.clone(),
            usual,
            cost,
            new_level: new_level.then(|| cost.times(MONTH_DAYS / window.len() as f64)),
        };
        self.event(window, used, CostEvidence::Spike(excess))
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
