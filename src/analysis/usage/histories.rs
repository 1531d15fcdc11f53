//! Who and what the facts name, and every consumer's days. It is loaded once, and every other part reads it.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;
use once_cell::sync::OnceCell;

use super::installs::Event;
use super::population::Population;
use super::reshares::Reshare;
use crate::analysis::context::charges::Charge;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::contracts::book::ContractBook;
use crate::facts::History;

/// By product and object, every day with a read, ascending.
pub(crate) type ObjectDays = BTreeMap<[String; 2], Vec<NaiveDate>>;

pub struct Histories<'a> {
    pub(crate) history: &'a dyn History,
    pub(crate) today: NaiveDate,
    pub(crate) entities: EntityIndex<'a>,
    /// Installs, trials and purchases, in order.
    pub(crate) events: Vec<Event>,
    pub(crate) reshares: Vec<Reshare>,
    /// In the order of their months.
    pub(crate) charges: Vec<Charge>,
    pub(crate) book: Arc<ContractBook>,
    /// `None` if access history was never read.
    pub(crate) usage: Option<Usage>,
    /// It takes all of history, so it is read once, when it is first needed.
    pub(crate) object_days: OnceCell<ObjectDays>,
}

pub(crate) struct Usage {
    pub data_window: DataWindow,
    pub population: Population,
}

impl Histories<'_> {
    /// That of access history.
    pub(crate) fn data_window(&self) -> Option<&DataWindow> {
        self.usage.as_ref().map(|usage| &usage.data_window)
    }
}
