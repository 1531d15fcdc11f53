//! All that the weekly report and the metrics show, worked out and kept apart from the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;

use super::consumers::list::Consumers;
use super::consumers::worklist::Progress;
use super::context::data_window::DataWindow;
use super::contracts::book::ContractBook;
use super::cost::summary::Costs;
use super::delivery::summary::DeliveryChecks;
use super::notices::Notice;
use super::parts::Analysis;
use super::signals::alert_input::AlertInput;
use super::usage::apps::AppInstall;
use super::usage::cohorts::Retention;
use super::usage::comparison::{Activity, Totals};
use super::usage::funnel::Funnel;
use super::usage::objects::{ObjectUse, QueryType};
use super::usage::products::Product;
use super::usage::weeks::Week;
use crate::domain::Segment;
use crate::support::error::Result;

/// Each part is described by the method of [`Analysis`] that has its name.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub today: NaiveDate,
    pub company: Option<String>,
    /// `server.public_url`, with a slash at its end.
    pub console_url: Option<String>,
    pub currency: String,
    /// `None` if access history was never read.
    pub usage: Option<DataWindow>,
    /// `None` if the refresh view was never read.
    pub cost: Option<DataWindow>,
    pub consumers: Arc<Consumers>,
    /// What the team had done when it was made.
    pub progress: Arc<Progress>,
    pub book: Arc<ContractBook>,
    pub alert_input: Arc<AlertInput>,
    pub delivery: Arc<DeliveryChecks>,
    pub costs: Arc<Costs>,
    pub periods: Arc<[Activity; 4]>,
    pub segments: Arc<BTreeMap<Segment, [Totals; 4]>>,
    pub apps: Arc<Vec<AppInstall>>,
    pub products: Arc<Vec<Product>>,
    pub funnels: Arc<Vec<Funnel>>,
    pub weeks: Arc<Vec<Week>>,
    pub cohorts: Arc<Vec<Retention>>,
    pub recent_objects: Arc<Vec<ObjectUse>>,
    pub recent_columns: Arc<Vec<ObjectUse>>,
    pub query_types: Arc<Vec<QueryType>>,
    pub notices: Vec<Notice>,
}

impl Snapshot {
    pub fn of(analysis: &Analysis<'_>) -> Result<Self> {
        let Analysis { inputs, today, .. } = *analysis;
        Ok(Self {
            today,
            company: inputs.config.report.company.clone(),
            console_url: inputs.config.server.public_url().map(ToString::to_string),
            currency: inputs.config.pricing.currency().to_owned(),
            usage: analysis.consumers()?.data_window.clone(),
            cost: analysis.costs()?.data_window.clone(),
            consumers: analysis.consumers()?.clone(),
            progress: analysis.progress().into(),
            book: analysis.book()?.clone(),
            alert_input: analysis.alert_input()?.clone(),
            delivery: analysis.delivery()?.clone(),
            costs: analysis.costs()?.clone(),
            periods: analysis.periods()?.clone(),
            segments: analysis.segments()?.clone(),
            apps: analysis.apps()?.clone(),
            products: analysis.products()?.clone(),
            funnels: analysis.funnels()?.clone(),
            weeks: analysis.weeks()?.clone(),
            cohorts: analysis.cohorts()?.clone(),
            recent_objects: analysis.recent_objects()?.clone(),
            recent_columns: analysis.recent_columns()?.clone(),
            query_types: analysis.query_types()?.clone(),
            notices: analysis.notices(),
        })
    }

    /// The week before this one, if both were read in full.
    pub fn comparable_week(&self) -> Option<&Week> {
        self.whole_weeks().last_chunk().map(|[before, _]| before)
    }

    /// The latest weeks, back to the last one that has an unread day.
    pub fn whole_weeks(&self) -> &[Week] {
        self.weeks.rsplit(|week| !week.is_whole()).next().unwrap_or_default()
    }

    pub fn data_windows(&self) -> impl Iterator<Item = &DataWindow> {
        self.usage.iter().chain(&self.cost)
    }
}
