//! Finds every consumer's signals on one day: the one that their status is, and those of the other rules.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::evidence::Evidence;
use super::moves::{self, Newcomers};
use super::outages::Scopes;
use super::signal::{Detected, JudgedDay, ProductUse, Signal, Subject};
use super::volume::{Series, Shift};
use super::{products, purchases};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{ConsumerKey, ProviderSet};
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::population::StatusDetail;
use crate::analysis::usage::population::{Population, Statuses};
use crate::domain::{Coverage, Status, Window};

/// What can be worked out once, however many days are judged.
pub(crate) struct Detector {
    /// For each of the population's consumers.
    shifts: Vec<Vec<Shift>>,
    /// For each day from the first that was read to the settled day, whether its queries show a level.
    is_usable: Vec<bool>,
    /// The days that were read, for each set of providers that has fewer than the whole.
    lacking: BTreeMap<ProviderSet, Coverage>,
    days: Window,
    newcomers: Newcomers,
    pub(super) scopes: Scopes,
}

impl Detector {
    pub fn new(population: &Population, entities: &EntityIndex<'_>, data_window: &DataWindow) -> Self {
        let (days, quiet) =
            (Window::new(data_window.span.first, data_window.settled), &entities.inputs.config.dormancy.quiet_periods);
        let is_usable = |day| data_window.coverage.contains(day) && !quiet.iter().any(|period| period.contains(day));
        let windows = ConsumerWindows::new(entities, data_window);
        let lacking = windows.distinct().filter(|(_, own)| own.coverage != data_window.coverage);
        let lacking = lacking.map(|(set, own)| (set, own.coverage.clone())).collect();
        let detector = Self {
            newcomers: Newcomers::of(entities),
            scopes: Scopes::of(population, entities),
            lacking,
            shifts: Vec::new(),
            is_usable: days.days().map(is_usable).collect(),
            days,
        };
        let shifts = |history: &UsageHistory| {
            let history = judged_part(history);
            let days = history
                .days
                .first()
                .map(|&first| Window::new(first, windows.of(history.consumer).settled))
                .filter(|days| !days.is_empty());
            days.map(|days| detector.series(history, days, entities).shifts()).unwrap_or_default()
        };
        Self { shifts: population.consumers.par_iter().map(shifts).collect(), ..detector }
    }

    fn series(&self, history: &UsageHistory, days: Window, entities: &EntityIndex<'_>) -> Series {
        let is_usable = self.is_usable.iter().skip((days.first - self.days.first).num_days() as usize);
        let mut queries = is_usable.take(days.len() as usize).map(|is_usable| is_usable.then_some(0)).collect_vec();
        for (day, count) in history.within(days) {
            queries[(day - days.first).num_days() as usize].iter_mut().for_each(|queries| *queries = count);
        }
        for gap in self
            .lacking
            .get(&entities.providers_of(history.consumer))
            .iter()
            .flat_map(|own| own.gaps_in(days).runs().to_vec())
        {
            queries[(gap.first - days.first).num_days() as usize..][..gap.len() as usize].fill(None);
        }
        let regions = entities.accounts_of(history.consumer).map(|(_, account)| account.id.region()).collect_vec();
        let scoped = entities.inputs.config.dormancy.scoped_quiet_periods.iter();
        for scoped in scoped.filter(|scoped| regions.iter().any(|region| scoped.applies_in(Some(region)))) {
            days.days()
                .zip(&mut queries)
                .filter(|(day, _)| scoped.period.contains(*day))
                .for_each(|(_, queries)| *queries = None);
        }
        Series { first: days.first, queries }
    }

    /// The signals of each of the population's consumers.
    pub(super) fn on(
        &self,
        day: JudgedDay<'_>,
        windows: &ConsumerWindows<'_>,
        population: &Population,
        statuses: &Statuses,
        entities: &EntityIndex<'_>,
    ) -> Vec<Vec<Detected>> {
        let uses = population.products.iter().zip(&statuses.products);
        let uses = uses.map(|(history, status_detail)| ProductUse::new(history, status_detail, entities)).collect_vec();
        let uses_of = |consumer: ConsumerKey| {
            let place = population
                .consumers
                .binary_search_by_key(&&entities.consumers[consumer], |history| &entities.consumers[history.consumer]);
            place.map_or(&[][..], |place| &uses[population.products_of[place].clone()])
        };
        let settings = &entities.inputs.config.signals;
        let trial_days = settings.trial_days.map(u16::from);

        let of_consumer = |place: usize| {
            let (history, status_detail) = (&population.consumers[place], &statuses.consumers[place]);
            let (used, own) = (&uses[population.products_of[place].clone()], windows.of(history.consumer));
            let day = JudgedDay { coverage: &own.coverage, settled: own.settled, ..day };
            let mut signals = Vec::new();
            for product in used {
                signals.extend(purchases::cancellation(product, day));
                signals.extend(purchases::trial(product, used, trial_days, day));
            }
            match (status_detail.status, status_detail.assessment) {
                (Status::Offboarded, _) => signals.clear(),
                (Status::Active | Status::Declining, _) => {
                    for product in
                        used.iter().filter(|product| used.len() > 1 && !purchases::was_only_tried(product, day))
                    {
                        signals.extend(products::dropped(product, used, day));
                        signals.extend(products::taken_up(product, used, day));
                    }
                    signals.retain(|signal| settings.is_on(signal.kind()));
                    if let Some(volume) = self.volume(history, &self.shifts[place], day, entities) {
                        add_unless_explained(volume, &mut signals);
                    }
                }
                (Status::Dormant | Status::Uninstalled, Some(assessment)) => {
                    let carries_on = |other| moves::carries_on(used, uses_of(other), assessment.last_seen, day);
                    signals.extend(self.newcomers.moved(
                        entities,
                        history.consumer,
                        assessment.last_seen,
                        day,
                        carries_on,
                    ));
                }
                (Status::Dormant | Status::Uninstalled, None) | (Status::Onboarding | Status::NeverActivated, _) => {}
            }
            signals.retain(|signal| settings.is_on(signal.kind()));
            signals.extend(status_signal(history, status_detail, entities).map(Detected::Open));
            signals
        };
        (0..population.consumers.len()).into_par_iter().map(of_consumer).collect()
    }

    fn volume(
        &self,
        history: &UsageHistory,
        shifts: &[Shift],
        day: JudgedDay<'_>,
        entities: &EntityIndex<'_>,
    ) -> Option<Detected> {
        let shift = shifts.iter().rfind(|shift| shift.opened_on <= day.settled)?;
        shift.signal(whole(history, entities), day.settled, |days| self.series(judged_part(history), days, entities))
    }
}

/// Queries through a provider that is no longer listed end without a fall.
fn judged_part(history: &UsageHistory) -> &UsageHistory {
    history.listed.as_ref().map_or(history, |listed| &listed.history)
}

fn whole(history: &UsageHistory, entities: &EntityIndex<'_>) -> Subject {
    Subject { consumer: entities.consumers[history.consumer].clone(), product: None }
}

/// It is there even if its kind is turned off, so that alerts can follow its episode and say why they wait.
fn status_signal(history: &UsageHistory, detail: &StatusDetail, entities: &EntityIndex<'_>) -> Option<Signal> {
    let evidence = Evidence::of_status(detail)?;
    let since = match &evidence {
        Evidence::Dormant(assessment) => assessment.dormant_since(),
        _ => detail.since,
    };
    Some(Signal::new(whole(history, entities), since, evidence))
}

/// A fall that began as a product was dropped is that same event, and becomes part of its evidence.
fn add_unless_explained(volume: Detected, found: &mut Vec<Detected>) {
    if let Detected::Open(Signal { evidence: Evidence::VolumeDrop(fall), .. }) = &volume {
        for other in found.iter_mut() {
            let Detected::Open(Signal { evidence: Evidence::ProductDropped(dropped), .. }) = other else { continue };
            let stopped = dropped.silence.map_or(dropped.on, |silence| silence.last_seen);
            if (stopped - fall.since).num_days().abs() <= 7 {
                dropped.volume = Some(fall.clone());
                return;
            }
        }
    }
    found.push(volume);
}
