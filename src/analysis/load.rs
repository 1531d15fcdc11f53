//! Reads the facts that every part of an analysis needs, and works out who is a customer under which contract.

use std::sync::Arc;

use super::context::charges;
use super::context::data_window::DataWindow;
use super::contracts::book::ContractBook;
use super::customers::book::BookSources;
use super::customers::dealings::Dealings;
use super::customers::{access, outside_contracts, segments};
use super::identities::Identities;
use super::usage::histories::{Histories, Usage};
use super::usage::history;
use super::usage::population::Population;
use crate::domain::Window;
use crate::support::error::{Error, Result};

impl<'a> Histories<'a> {
    pub(super) fn of(identities: Identities<'a>) -> Result<Self> {
        let Identities { history, today, mut entities, data_window, reads, mut events, reshares } = identities;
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
            let population = Population::load(histories, history, &mut entities, &data_window)?;
            Ok::<_, Error>(Usage { data_window, population })
        };
        let usage = data_window.map(usage).transpose()?;
        Ok(Self { history, today, entities, events, reshares, charges, book, usage, object_days: Default::default() })
    }
}
