//! The result of an analysis.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::consumers::list::Consumers;
use super::context::data_window::DataWindow;
use super::cost::summary::Costs;
use super::delivery::summary::DeliveryChecks;
use super::notices::Notice;
use super::signals::input::AlertInput;
use super::usage::cohorts::CohortRow;
use super::usage::funnel::FunnelRow;
use super::usage::movement::WeekRow;
use super::usage::objects::{ColumnRow, ObjectRow, QueryTypeRow};
use super::usage::products::Product;
use super::usage::totals::Totals;
use super::usage::year::Year;
use crate::domain::NoteOutcome;
use crate::support::error::{Error, Result};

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

    pub consumers: Consumers,
    /// For each of [`Period::ALL`].
    pub totals: [Totals; 4],
    /// What alerts are decided on.
    pub alert_input: AlertInput,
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
    pub year: Year,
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

    /// The week before this one, if both were read in full.
    pub fn comparable_week(&self) -> Option<&WeekRow> {
        self.whole_weeks().last_chunk().map(|[before, _]| before)
    }

    /// The latest weeks, back to the last one that has an unread day.
    pub fn whole_weeks(&self) -> &[WeekRow] {
        self.weeks.rsplit(|week| week.unread_days > 0).next().unwrap_or_default()
    }

    pub(crate) fn data_windows(&self) -> impl Iterator<Item = &DataWindow> {
        self.usage.iter().chain(&self.cost)
    }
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
