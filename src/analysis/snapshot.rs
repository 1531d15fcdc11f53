//! The result of an analysis.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use itertools::Itertools;

use super::context::data_window::DataWindow;
use super::cost::summary::Costs;
use super::delivery::finding::Finding;
use super::delivery::summary::DeliveryChecks;
use super::signals::input::AlertInput;
use super::signals::ranking::Signals;
use super::usage::accounts::{AccountReconciliation, AccountRow};
use super::usage::adoption::{AdoptionRow, ConsumerRow, Movement};
use super::usage::cohorts::CohortRow;
use super::usage::funnel::FunnelRow;
use super::usage::history::RECENT_WEEKS;
use super::usage::movement::WeekRow;
use super::usage::objects::{ColumnRow, ObjectRow, QueryTypeRow};
use super::usage::products::Product;
use super::usage::totals::Totals;
use super::usage::use_detail::{UseDetail, WeeklyQueries};
use crate::domain::{NoteOutcome, Period, Status};
use crate::support::error::{Error, Result};
use crate::support::format::{self, counted};

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub today: NaiveDate,
    /// How much of it was worked out. A part beyond that is empty, and is not known to be.
    pub depth: Depth,
    pub company: Option<String>,
    /// `server.public_url`, with a slash at its end.
    pub console_url: Option<String>,
    pub currency: String,
    /// Nothing if access history was never read.
    pub usage: Option<DataWindow>,
    /// Nothing if the refresh view was never read.
    pub cost: Option<DataWindow>,
    pub notices: Vec<Notice>,

    /// In the order of their ids.
    pub consumers: Vec<ConsumerRow>,
    /// For each of `consumers`, its active days in each recent week, oldest first.
    pub recent_weeks: Vec<[u8; RECENT_WEEKS]>,
    /// For each of [`Period::ALL`].
    pub totals: [Totals; 4],
    /// What alerts are decided on. Its cases are in the order of `consumers`.
    pub alert_input: AlertInput,
    /// Every open signal by priority, the four statuses included.
    pub signals: Signals,
    pub adoption: Vec<AdoptionRow>,
    pub accounts: Vec<AccountRow>,
    /// Nothing without a roster.
    pub reconciliation: Option<AccountReconciliation>,
    pub funnel: Vec<FunnelRow>,
    /// Most used first.
    pub products: Vec<Product>,
    /// Oldest first.
    pub weeks: Vec<WeekRow>,
    pub cohorts: Vec<CohortRow>,
    /// Those that reach most consumers first.
    pub objects: Vec<ObjectRow>,
    pub columns: Vec<ColumnRow>,
    pub query_types: Vec<QueryTypeRow>,

    /// Empty below [`Depth::Detail`].
    pub detail: UseDetail,
    /// How many signals came to each outcome, by the notes of the last 90 days.
    pub outcomes: BTreeMap<NoteOutcome, u64>,

    pub costs: Costs,
    /// The checks on whether shares reach their consumers. They have nothing to do with mail.
    pub delivery: DeliveryChecks,
}

impl Snapshot {
    /// An error if less was worked out than an output needs, which would otherwise show empty tables.
    pub(crate) fn require(&self, depth: Depth) -> Result<()> {
        if self.depth < depth {
            return Err(Error::new(format!(
                "this needs an analysis to the depth {depth:?}, and got one to {:?}",
                self.depth
            )));
        }
        Ok(())
    }

    pub(crate) fn data_windows(&self) -> impl Iterator<Item = &DataWindow> {
        self.usage.iter().chain(&self.cost)
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &ConsumerRow> {
        self.consumers.iter().filter(move |consumer| consumer.status == status)
    }

    pub fn with_movement(&self, movement: Movement) -> impl Iterator<Item = &ConsumerRow> {
        self.consumers.iter().filter(move |consumer| consumer.movement == Some(movement))
    }

    /// Those that became dormant in this week, and still are.
    pub fn went_quiet(&self) -> impl Iterator<Item = &ConsumerRow> {
        let week = self.usage.as_ref().map(|usage| usage.window(Period::Week));
        self.consumers
            .iter()
            .filter(move |consumer| week.zip(consumer.dormant_since).is_some_and(|(week, day)| week.contains(day)))
    }

    /// Those that uninstalled in this week, and have not come back.
    pub(crate) fn uninstalled(&self) -> impl Iterator<Item = &ConsumerRow> {
        let week = self.usage.as_ref().map(|usage| usage.window(Period::Week));
        self.consumers
            .iter()
            .filter(move |row| week.zip(row.uninstalled_on).is_some_and(|(week, day)| week.contains(day)))
    }

    pub fn consumer(&self, id: &str) -> Option<&ConsumerRow> {
        self.place_of(id).map(|place| &self.consumers[place])
    }

    /// Where a consumer is among `consumers`.
    pub(crate) fn place_of(&self, id: &str) -> Option<usize> {
        self.consumers.binary_search_by(|row| row.consumer.as_str().cmp(id)).ok()
    }

    /// One consumer's products, each with its queries by week. There are none below [`Depth::Detail`].
    pub(crate) fn weeks_of(&self, consumer: &str) -> impl Iterator<Item = (&AdoptionRow, &WeeklyQueries)> {
        let first = self.adoption.partition_point(|row| row.standing.consumer.as_str() < consumer);
        self.adoption_of(consumer).iter().zip(self.detail.weeks.iter().skip(first))
    }

    /// One consumer's rows of `adoption`.
    pub fn adoption_of(&self, consumer: &str) -> &[AdoptionRow] {
        let rows = &self.adoption[self.adoption.partition_point(|row| row.standing.consumer.as_str() < consumer)..];
        &rows[..rows.partition_point(|row| row.standing.consumer == consumer)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The figures may mislead.
    Warning,
    Note,
}

/// What a reader must know before trusting the figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

/// How much of a snapshot is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Who the consumers are, and where each stands.
    Consumers,
    /// And cost.
    Costs,
    /// And weeks, cohorts, objects, columns and query types.
    #[default]
    Full,
    /// And what takes all of history: the objects and columns that nobody reads now, and each consumer's year.
    Detail,
}

impl Snapshot {
    /// How many consumers a failed check affects, with up to `shown` of their names.
    pub(crate) fn affected_by(&self, finding: &Finding, shown: usize) -> Option<String> {
        let names =
            finding.affected.iter().map(|id| format::one_line(self.consumer(id).map_or(id, |row| &row.name), 120));
        let names = format::list(names.sorted(), shown);
        (!finding.affected.is_empty()).then(|| format!("{}: {names}", counted(finding.affected.len(), "consumer")))
    }
}
