//! Who and what the facts name, and every consumer's days. It is loaded once, and every other part reads it.

use chrono::NaiveDate;

use super::history;
use super::installs::{self, Event};
use super::population::Population;
use super::reads;
use super::reshares::{self, Reshare};
use crate::analysis::context::data_window::DataWindow;
use crate::analysis::context::entities::EntityIndex;
use crate::analysis::context::inputs::Inputs;
use crate::analysis::customers::dealings::Dealings;
use crate::analysis::customers::{access, contracts, segments};
use crate::analysis::revenue::charges;
use crate::domain::{View, Window};
use crate::facts::History;
use crate::support::error::Error;
use crate::support::error::Result;

pub struct Histories<'a> {
    pub(crate) history: &'a dyn History,
    pub(crate) today: NaiveDate,
    pub(crate) entities: EntityIndex<'a>,
    /// Installs, trials and purchases, in order.
    pub(crate) events: Vec<Event>,
    pub(crate) reshares: Vec<Reshare>,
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
        let mut data_window = DataWindow::of(history, View::Access, today);
        let mut reads = Vec::new();
        if let Some(data_window) = &mut data_window {
            reads = reads::load(history, &mut entities, data_window)?;
            data_window.newest_row = entities.newest_query();
        }
        // An event without a region is placed by the accounts that have queried, so those come first.
        let mut events = installs::load(history, &mut entities, today)?;
        let reshares = reshares::load(history, &mut entities, today)?;

        let charges = charges::load(history, &entities, Window::through(today))?;
        let dealings = Dealings::of(&reads, &events, &reshares, &charges, &entities);
        entities.segments.products = access::of_products(&dealings, &entities);
        entities.segments.consumers = segments::of_consumers(&dealings, &entities);
        let contracts = contracts::outside_the_marketplace(&dealings, &entities);
        events.extend(contracts);
        events.sort_unstable();

        let histories = history::all(&reads, &events, &reshares, &entities);
        drop(reads);
        let usage = |data_window: DataWindow| {
            let population =
                Population::load(histories, history, &mut entities, &data_window, user_days(&data_window))?;
            Ok::<_, Error>(Usage { data_window, population })
        };
        let usage = data_window.map(usage).transpose()?;
        Ok(Self { history, today, entities, events, reshares, usage })
    }

    /// That of access history.
    pub(crate) fn data_window(&self) -> Option<&DataWindow> {
        self.usage.as_ref().map(|usage| &usage.data_window)
    }
}
