//! The dormancy rule with all that it has learnt from one provider's history.
//!
//! It is learnt once and then asked about any day, so nothing that it answers may rest on a later day.

use chrono::NaiveDate;
use rayon::prelude::*;

use super::assessment::DormancyAssessment;
use super::calendar::Calendar;
use super::evidence::{GONE_DAYS, Outcome, SilenceEvidence};
use super::limit::{LimitPolicy, LimitedSilence};
use super::regions::{ConsumerDays, RegionCalendar, RegionCalendars};
use super::rhythm::SHORTEST_LIMIT;
use super::silence::Silence;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::keys::ConsumerKey;
use crate::config::DormancySettings;
use crate::domain::{Window, shifted};

pub(crate) struct DormancyRule {
    pub(super) calendars: RegionCalendars,
    pub(super) evidence: SilenceEvidence,
}

impl DormancyRule {
    pub fn learn(consumers: &[ConsumerDays<'_>], entities: &EntityIndex<'_>, data_window: &DataWindow) -> Self {
        let calendars = RegionCalendars::learn(consumers, entities, data_window);
        // No later one has an outcome yet.
        let through = shifted(data_window.span.last, -i64::from(GONE_DAYS));
        let silences = consumers
            .par_iter()
            .flat_map_iter(|&consumer| silences_of(consumer, SHORTEST_LIMIT, through, &calendars, entities));
        // A silence that began with an outage was the provider's doing, and says nothing about consumers.
        let outcomes = silences
            .filter(|past| !past.region.had_outage(past.first_days()))
            .filter_map(|past| Outcome::of(&past.silence, past.next, &past.region.calendar));
        let evidence = SilenceEvidence::of(outcomes.collect());
        Self { calendars, evidence }
    }

    /// Judges some ascending days of one consumer's queries.
    pub fn assessor<'a>(
        &'a self,
        days: &'a [NaiveDate],
        consumer: ConsumerKey,
        entities: &'a EntityIndex<'_>,
    ) -> Assessor<'a> {
        let threshold = own_threshold(consumer, entities).unwrap_or(threshold_of(&entities.inputs.config.dormancy));
        Assessor { rule: self, entities, consumer, days, threshold, last: None }
    }
}

/// Asked about one day after another, it learns the rhythm again only after a new query.
pub(crate) struct Assessor<'a> {
    rule: &'a DormancyRule,
    entities: &'a EntityIndex<'a>,
    consumer: ConsumerKey,
    days: &'a [NaiveDate],
    threshold: LimitPolicy,
    last: Option<(LimitedSilence, &'a Calendar)>,
}

impl Assessor<'_> {
    /// Rows after `visible` are taken as not having arrived. Nothing without any before.
    pub fn on(&mut self, settled: NaiveDate, visible: NaiveDate) -> Option<DormancyAssessment> {
        let (days, rule) = (&self.days[..self.days.partition_point(|day| *day <= visible)], self.rule);
        let last_seen = *days.last()?;
        self.last.take_if(|(last, _)| last.silence.last_seen != last_seen);
        let (silence, calendar) = self.last.get_or_insert_with(|| {
            let calendar = &rule.calendars.of(self.consumer, last_seen, self.entities).calendar;
            (LimitedSilence::of(Silence::after(days, calendar), self.threshold, &rule.evidence), calendar)
        });
        Some(DormancyAssessment::of(days, silence, &rule.evidence, calendar, settled))
    }
}

pub(super) fn threshold_of(settings: &DormancySettings) -> LimitPolicy {
    settings.fixed_days.map_or(LimitPolicy::Learnt(settings.patience), LimitPolicy::Fixed)
}

/// The roster's, which goes before any setting.
pub(super) fn own_threshold(consumer: ConsumerKey, entities: &EntityIndex<'_>) -> Option<LimitPolicy> {
    entities.customer(consumer)?.threshold.map(LimitPolicy::Fixed)
}

pub(super) struct PastSilence<'a> {
    pub silence: Silence,
    /// The query that ended it.
    pub next: Option<NaiveDate>,
    pub region: &'a RegionCalendar,
}

impl PastSilence<'_> {
    fn first_days(&self) -> Window {
        Window::ending(shifted(self.silence.last_seen, SHORTEST_LIMIT.into()), SHORTEST_LIMIT.into())
    }
}

/// A consumer's silences of at least so many days, and their present one, that follow a query up to a day.
pub(super) fn silences_of<'a>(
    (consumer, days): ConsumerDays<'a>,
    shortest: u32,
    through: NaiveDate,
    calendars: &'a RegionCalendars,
    entities: &'a EntityIndex<'_>,
) -> impl Iterator<Item = PastSilence<'a>> {
    let is_long =
        move |index: &usize| days.get(index + 1).is_none_or(|next| *next > shifted(days[*index], shortest.into()));
    // A prospect who never came back is not among the consumers, so the silences of those who did would mislead.
    let first = days.partition_point(|day| Some(*day) < entities.segments.of(consumer).customer_from);
    (first..days.partition_point(|day| *day <= through)).filter(is_long).map(move |index| {
        let region = calendars.of(consumer, days[index], entities);
        PastSilence {
            silence: Silence::after(&days[..=index], &region.calendar),
            next: days.get(index + 1).copied(),
            region,
        }
    })
}
