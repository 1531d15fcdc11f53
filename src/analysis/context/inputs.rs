//! All that an analysis depends on, besides the facts and the date.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::NaiveDate;

use super::warnings::Warnings;
use crate::config::Config;
use crate::domain::{Note, Snooze, SnoozeEnd, WrittenCurrency};
use crate::facts::inventory::Inventory;
use crate::roster::{Customer, Roster, ValueRecord};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub config: Config,
    /// With its accounts linked. It is empty if there is none, and nobody has entered anything.
    pub roster: Arc<Roster>,
    /// The last survey of what stands behind the listings, unless that was after today.
    pub inventory: Option<Inventory>,
    /// The same by provider, in its place where there are several.
    pub inventories: BTreeMap<String, Inventory>,
    /// The provider's own account, once a collection has shown it.
    pub provider: Option<String>,
    /// Each consumer's last snooze, whether or not it has ended.
    pub snoozes: BTreeMap<String, Snooze>,
    pub ended_snoozes: BTreeMap<String, SnoozeEnd>,
    /// Those in force, oldest first.
    pub notes: Arc<Vec<Note>>,
    pub withdrawn_notes: Vec<Note>,
    /// Whether `--as-of` names a day before the last that was read. Only then are later notes left out.
    pub looks_back: bool,
    /// The roster's history, oldest first.
    pub values: Arc<Vec<ValueRecord>>,
    /// The risks that `notify` has told.
    pub warnings: Arc<Warnings>,
    /// The consumers whose alerts are held for an incident, each with the day on which the hold ends.
    pub held: BTreeMap<String, NaiveDate>,
}

impl Inputs {
    /// With those that were withdrawn, oldest first.
    pub fn all_notes(&self) -> impl Iterator<Item = &Note> {
        itertools::merge_join_by(self.notes.iter(), &self.withdrawn_notes, |one, other| one.at <= other.at)
            .map(itertools::Either::into_inner)
    }

    pub(crate) fn all_inventories(&self) -> impl Iterator<Item = &Inventory> + Clone {
        self.inventory.iter().chain(self.inventories.values())
    }

    /// The currency of the roster's annual values.
    pub(crate) fn value_currency(&self) -> &str {
        self.currency_written_as(self.roster.currency.as_deref())
    }

    /// That of annual values which a roster marked in this way, or did not mark.
    pub(crate) fn currency_written_as<'a>(&'a self, mark: Option<&str>) -> &'a str {
        let written = mark.and_then(WrittenCurrency::parse);
        let configured = self.config.roster.currency.as_deref().unwrap_or(self.config.pricing.currency());
        written.and_then(|written| written.code(Some(configured))).unwrap_or(configured)
    }

    pub fn customer(&self, consumer: &str) -> Option<&Customer> {
        self.roster.customers.get(consumer)
    }
}
