//! Who is who: every consumer with their accounts and names, before anyone is judged.

use chrono::NaiveDate;

use super::context::data_window::DataWindow;
use super::context::entities::EntityIndex;
use super::context::inputs::Inputs;
use super::context::titles::Titles;
use super::usage::accounts::{AccountUse, Accounts};
use super::usage::installs::{self, Event};
use super::usage::reads::{self, Reads};
use super::usage::reshares::{self, Reshare};
use crate::domain::View;
use crate::facts::History;
use crate::support::error::Result;

pub struct Identities<'a> {
    pub(super) history: &'a dyn History,
    pub(super) today: NaiveDate,
    pub(super) entities: EntityIndex<'a>,
    /// `None` if access history was never read, and then there are no consumers.
    pub(super) data_window: Option<DataWindow>,
    pub(super) reads: Vec<Reads>,
    pub(super) events: Vec<Event>,
    pub(super) reshares: Vec<Reshare>,
}

impl<'a> Identities<'a> {
    pub(super) fn load(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Self> {
        Self::with(EntityIndex::load(history, inputs, today)?, history, today)
    }

    /// For finding someone by name. It leaves out the listings' titles, for which all charges would have to be read.
    pub fn to_search(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Result<Self> {
        Self::with(EntityIndex::new(inputs, Titles::configured(inputs)), history, today)
    }

    fn with(mut entities: EntityIndex<'a>, history: &'a dyn History, today: NaiveDate) -> Result<Self> {
        let mut data_window = DataWindow::of(history, View::Access, today);
        let mut reads = Vec::new();
        if let Some(data_window) = &mut data_window {
            reads = reads::load(history, &mut entities, data_window)?;
            data_window.newest_row = entities.newest_query();
        }
        // An event without a region is placed by the accounts that have queried, so those come first.
        let events = installs::load(history, &mut entities, today)?;
        let reshares = reshares::load(history, &mut entities, today)?;
        Ok(Self { history, today, entities, data_window, reads, events, reshares })
    }

    /// `None` if no consumer has this id.
    pub fn name_of(&self, id: &str) -> Option<&str> {
        self.data_window.as_ref().and(self.entities.consumers.find(id)).map(|key| self.entities.name(key))
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entities.consumers.iter().map(String::as_str)
    }

    pub fn accounts(&self) -> Vec<AccountUse> {
        let Some(accounts) = self.data_window.as_ref().map(|usage| Accounts::new(&self.entities, usage)) else {
            return Vec::new();
        };
        (0..self.entities.consumers.count() as u32).flat_map(|key| accounts.of(key.into())).collect()
    }
}
