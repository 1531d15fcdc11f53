//! Reads the facts that every part of an analysis needs, and works out who is a customer under which contract.

use std::sync::Arc;

use chrono::NaiveDate;

use super::context::charges;
use super::context::data_window::DataWindow;
use super::context::entities::EntityIndex;
use super::context::inputs::Inputs;
use super::contracts::book::ContractBook;
use super::customers::book::BookSources;
use super::customers::dealings::Dealings;
use super::customers::{access, outside_contracts, renewal_use, segments};
use super::dormancy::decline;
use super::signals::replay::Replay;
use super::usage::histories::{Histories, Usage};
use super::usage::population::Population;
use super::usage::{history, installs, reads, reshares};
use crate::domain::{View, Window};
use crate::facts::History;
use crate::support::error::{Error, Result};

impl<'a> Histories<'a> {
    /// With the distinct users that today's statuses need.
    pub(crate) fn for_today(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Self> {
        Self::load(history, inputs, today, |usage| Window::new(decline::windows(usage.settled).1.first, usage.settled))
    }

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

        let mut charges = charges::load(history, &entities, Window::through(today))?;
        let dealings = Dealings::of(&reads, &events, &reshares, &charges, &entities);
        entities.segments.products = access::of_products(&dealings, &entities);
        let first_day = data_window.as_ref().map(|usage| usage.span.first);
        let sources = BookSources { entities: &entities, reads: &reads, events: &events, first_day, today };
        let book = Arc::new(ContractBook::of(&sources, &mut charges));
        entities.segments.consumers = segments::of_consumers(&dealings, &book, &entities);
        let contracts = outside_contracts::outside_the_marketplace(&dealings, &entities);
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
        Ok(Self { history, today, entities, events, reshares, charges, book, usage, object_days: Default::default() })
    }
}

impl<'a> Replay<'a> {
    /// `None` if usage was never read.
    pub fn load(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Option<Self>> {
        let histories = Histories::load(history, inputs, today, |data_window| data_window.span)?;
        let mut renewals = renewal_use::with_use(&histories);
        renewal_use::note_contacts(&mut renewals, &inputs.notes, today);
        Ok(Self::of(histories, renewals))
    }
}
