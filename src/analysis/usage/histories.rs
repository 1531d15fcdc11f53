//! Who and what the facts name, and every consumer's days. It is loaded once, and every other part reads it.

use chrono::NaiveDate;

use super::history;
use super::installs::{self, Event};
use super::population::Population;
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::inputs::Inputs;
use crate::domain::{View, Window};
use crate::facts::History;
use crate::support::error::Result;

pub struct Histories<'a> {
    pub(crate) history: &'a dyn History,
    pub(crate) today: NaiveDate,
    pub(crate) entities: EntityIndex<'a>,
    /// Installs, trials and purchases, in order.
    pub(crate) events: Vec<Event>,
    /// `None` if access history was never read.
    pub(crate) usage: Option<Usage>,
}

pub(crate) struct Usage {
    pub data_window: DataWindow,
    pub population: Population,
}

impl<'a> Histories<'a> {
    /// Distinct users are loaded only for the days that `user_days` chooses.
    pub(crate) fn load(
        history: &'a dyn History,
        inputs: &'a Inputs,
        today: NaiveDate,
        user_days: fn(&DataWindow) -> Window,
    ) -> Result<Self> {
        let mut entities = EntityIndex::load(history, inputs, today)?;
        let Some(mut data_window) = DataWindow::of(history, View::Access, today) else {
            let events = installs::load(history, &mut entities, today)?;
            return Ok(Self { history, today, entities, events, usage: None });
        };
        let queries = history::load(history, &mut entities, &data_window)?;
        data_window.newest_row = entities.newest_query();
        // An event without a region is placed by the accounts that have queried, so those come first.
        let events = installs::load(history, &mut entities, today)?;
        let population =
            Population::load(queries, &events, history, &mut entities, &data_window, user_days(&data_window))?;
        Ok(Self { history, today, entities, events, usage: Some(Usage { data_window, population }) })
    }

    /// That of access history.
    pub(crate) fn data_window(&self) -> Option<&DataWindow> {
        self.usage.as_ref().map(|usage| &usage.data_window)
    }
}
