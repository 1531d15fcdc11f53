//! Finds every consumer's signals on one day: the one that their status is, and those of the other rules.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::accounts::{self, JudgedAccount};
use super::evidence::Evidence;
use super::leads::{self, ProspectQueries};
use super::moves::{self, Newcomers};
use super::outages::Scopes;
use super::signal::{Detected, JudgedDay, ProductUse, Signal, Subject};
use super::volume::{Series, Shift};
use super::{products, purchases, renewals};
use crate::analysis::context::consumer_windows::ConsumerWindows;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::{ConsumerKey, ProviderSet};
use crate::analysis::dormancy::assessment::DormancyAssessment;
use crate::analysis::usage::history::UsageHistory;
use crate::analysis::usage::installs::EventKind;
use crate::analysis::usage::population::{Population, StatusDetail, Statuses};
use crate::domain::{Coverage, Segment, Status, Window, shifted};

/// A prospect who installed longer ago than this, and never queried, has lost interest.
const RECENT_INSTALL_DAYS: i64 = 90;

/// What can be worked out once, however many days are judged.
pub(crate) struct Detector {
    /// For each of the population's consumers.
    shifts: Vec<Vec<Shift>>,
    /// For each day from the first that was read to the settled day, whether its queries show a level.
    is_usable: Vec<bool>,
    /// The days that were read, for each set of providers that has fewer than the whole.
    lacking: BTreeMap<ProviderSet, Coverage>,
    days: Window,
    /// The indexes of the providers that the config no longer lists.
    retired: Vec<usize>,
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
            retired: data_window.providers.iter().positions(|provider| provider.is_retired).collect(),
            lacking,
            shifts: Vec::new(),
            is_usable: days.days().map(is_usable).collect(),
            days,
        };
        let shifts = |history: &UsageHistory| {
            let history = judged_part(history.judged());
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
        let is_prospect =
            |history: &&UsageHistory| entities.segments.on(history.consumer, day.visible) == Segment::Prospect;
        let prospects = ProspectQueries::of(population.consumers.iter().filter(is_prospect), day);
        let search = Search { detector: self, population, statuses, entities, windows, uses, prospects };
        (0..population.consumers.len()).into_par_iter().map(|index| search.of_consumer(index, day)).collect()
    }
}

/// The search for signals on one day. Its methods take a consumer by their index in the population.
struct Search<'a> {
    detector: &'a Detector,
    population: &'a Population,
    statuses: &'a Statuses,
    entities: &'a EntityIndex<'a>,
    windows: &'a ConsumerWindows<'a>,
    /// For each of the population's products.
    uses: Vec<ProductUse<'a>>,
    prospects: ProspectQueries,
}

impl Search<'_> {
    fn used(&self, index: usize) -> &[ProductUse<'_>] {
        &self.uses[self.population.products_of[index].clone()]
    }

    fn of_consumer(&self, index: usize, day: JudgedDay<'_>) -> Vec<Detected> {
        let (history, status_detail) = self.population.judged(index, self.statuses);
        let segment = self.entities.segments.on(history.consumer, day.visible);
        if status_detail.status == Status::Offboarded || segment == Segment::Former {
            return Vec::new();
        }
        let own = self.windows.of(history.consumer);
        let day = JudgedDay {
            coverage: &own.coverage,
            settled: own.settled,
            customer: self.entities.customer(history.consumer),
            ..day
        };
        let is_prospect = segment == Segment::Prospect;
        let settings = &self.entities.inputs.config.signals;
        let (used, subject) = (self.used(index), || whole(history, self.entities));

        let mut signals = Vec::new();
        for product in used.iter().filter(|product| !product.history.events.is_empty()) {
            signals.extend(purchases::cancellation(product, day));
            signals.extend(renewals::not_renewing(product, day));
            signals.extend(purchases::trial(product, used, settings.trial_days.map(u16::from), day));
            signals.extend(leads::request(product, used, is_prospect, day));
        }
        if is_prospect {
            signals.extend(self.prospects.lead(subject, &self.population.consumers[index], used, day));
        } else {
            self.add_changes_in_use(index, day, &mut signals);
            signals.extend(renewals::due(subject, &history.events, day));
        }
        signals.retain(|signal| settings.is_on(signal.kind()));

        let has_status_signal = match is_prospect {
            true => is_recent_install(status_detail, used, day),
            false => day.customer.is_none_or(|customer| customer.has_account),
        };
        signals.extend(
            status_signal(history, status_detail, self.entities).filter(|_| has_status_signal).map(Detected::Open),
        );
        for signal in &mut signals {
            if let Detected::Open(signal) = signal {
                signal.is_of_prospect = is_prospect;
            }
        }
        signals
    }

    /// What a customer's queries show, besides their status. Only paid products count, if they have any.
    fn add_changes_in_use(&self, index: usize, day: JudgedDay<'_>, signals: &mut Vec<Detected>) {
        let (history, status_detail) = self.population.judged(index, self.statuses);
        let is_paid_only = self.statuses.paid[index].is_some();
        let judged =
            self.used(index).iter().filter(|product| !is_paid_only || product.is_paid()).copied().collect_vec();
        match (status_detail.status, status_detail.assessment) {
            (Status::Active | Status::Declining, Some(_)) if status_detail.reshares.is_none() => {
                for product in
                    judged.iter().filter(|product| judged.len() > 1 && !purchases::was_only_tried(product, day))
                {
                    signals.extend(products::dropped(product, &judged, day));
                    signals.extend(products::taken_up(product, &judged, day));
                }
                signals.extend(self.stopped_account(index, day));
                signals.retain(|signal| self.entities.inputs.config.signals.is_on(signal.kind()));
                // The shifts are those of paid use, which may not have begun on this day.
                if let Some(volume) = self.volume(index, day).filter(|_| history.paid.is_none()) {
                    add_unless_explained(volume, signals);
                }
            }
            (Status::Dormant | Status::Uninstalled, Some(DormancyAssessment { last_seen, .. })) => {
                let carries_on = |other| {
                    self.index_of(other)
                        .is_some_and(|other| moves::carries_on(&judged, self.used(other), last_seen, day))
                };
                signals.extend(self.detector.newcomers.moved(
                    self.entities,
                    history.consumer,
                    last_seen,
                    day,
                    carries_on,
                ));
            }
            _ => {}
        }
    }

    fn index_of(&self, consumer: ConsumerKey) -> Option<usize> {
        let id = |consumer| &self.entities.consumers[consumer];
        self.population.consumers.binary_search_by_key(&id(consumer), |history| id(history.consumer)).ok()
    }

    fn volume(&self, index: usize, day: JudgedDay<'_>) -> Option<Detected> {
        let history = self.population.consumers[index].judged();
        let shift = self.detector.shifts[index].iter().rfind(|shift| shift.opened_on <= day.settled)?;
        shift.signal(whole(history, self.entities), day, |days| {
            self.detector.series(judged_part(history), days, self.entities)
        })
    }

    fn stopped_account(&self, index: usize, day: JudgedDay<'_>) -> Option<Detected> {
        let Self { population, entities, .. } = *self;
        let overall = Some(&population.consumers[index]).filter(|overall| !overall.accounts.is_empty())?;
        let accounts = overall.accounts.iter().filter_map(|(key, history)| {
            let account = &entities.accounts[*key];
            // A replay judges a former customer on the days before they left, when their accounts were entitled.
            let has_left = entities.segments.of(overall.consumer).segment == Segment::Former;
            let is_entitled =
                has_left || entities.inputs.roster.accounts.get(&account.id).is_none_or(|own| own.is_active);
            let mut retired = self.detector.retired.iter();
            Some(JudgedAccount {
                assessment: population.assessment(
                    &history.days,
                    overall.consumer,
                    entities,
                    day.settled,
                    day.visible,
                )?,
                is_watched: is_entitled && !retired.any(|&provider| account.providers.has_seen(provider)),
                account,
                history,
            })
        });
        accounts::stopped(|| whole(overall, entities), &accounts.collect_vec(), day)
    }
}

/// Whether a prospect has lately installed a paid product, and has not queried it.
fn is_recent_install(status_detail: &StatusDetail, used: &[ProductUse<'_>], day: JudgedDay<'_>) -> bool {
    let has_got =
        |product: &ProductUse<'_>| purchases::arrived(product, day).iter().any(|event| event.kind == EventKind::Get);
    status_detail.status == Status::NeverActivated
        && status_detail.since >= Some(shifted(day.today, -RECENT_INSTALL_DAYS))
        && used.iter().any(|product| product.is_paid() && has_got(product))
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

/// A fall that began as a product was dropped, or as an account stopped, is that same event, and becomes part of its evidence.
fn add_unless_explained(volume: Detected, found: &mut Vec<Detected>) {
    if let Detected::Open(Signal { evidence: Evidence::VolumeDrop(fall), .. }) = &volume {
        for other in found.iter_mut() {
            let Detected::Open(signal) = other else { continue };
            let (stopped, volume) = match &mut signal.evidence {
                Evidence::ProductDropped(dropped) => {
                    (dropped.silence.map_or(dropped.on, |silence| silence.last_seen), &mut dropped.volume)
                }
                Evidence::AccountStopped(stopped) => (stopped.accounts[0].silence.last_seen, &mut stopped.volume),
                _ => continue,
            };
            if (stopped - fall.since).num_days().abs() <= 7 {
                *volume = Some(fall.clone());
                return;
            }
        }
    }
    found.push(volume);
}
