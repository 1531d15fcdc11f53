//! Finds whom a person means, says what would go, and erases it.

use std::collections::BTreeMap;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::redact::NameRedactor;
use super::subject::Subject;
use crate::analysis::Depth;
use crate::app::context::App;
use crate::app::find;
use crate::domain::{AccountId, View};
use crate::facts::{Forgotten, Identifier};
use crate::roster::Roster;
use crate::store::{Store, TraceKind};
use crate::support::error::Result;

/// What forgetting one consumer comes to.
pub(crate) struct Erasure {
    /// Their id and name. Nothing if they were forgotten before, and only what was left behind is cleaned.
    pub consumer: Option<(String, String)>,
    pub accounts: Vec<String>,
    pub rows: BTreeMap<View, u64>,
    pub traces: BTreeMap<TraceKind, usize>,
    /// Names of theirs that another consumer has too, and which therefore stay.
    pub shared_names: Vec<String>,
    forgotten: Forgotten,
    redactor: NameRedactor,
}

impl Erasure {
    pub fn plan(app: &App, wanted: &str) -> Result<Self> {
        let analysis = app.analyse_to(Depth::Consumers)?;
        let (history, mut forgotten) = (&analysis.history, analysis.history.forgotten().clone());
        let roster = app.roster(history)?;
        let former = former_customers(app, roster.as_ref())?;
        let consumer = match find::consumer(&analysis.snapshot, wanted) {
            Ok(row) => Some((row.consumer.clone(), row.name.clone())),
            Err(_) if was_forgotten(&forgotten, wanted) => None,
            Err(_) if former.contains_key(wanted) => Some((wanted.to_owned(), wanted.to_owned())),
            Err(error) => {
                let id = recorded_id(app, wanted, &Subject::find(history, roster.as_ref(), &Forgotten::default())?)?
                    .ok_or(error)?;
                Some((id.clone(), id))
            }
        };
        let mut ids: Vec<String> = consumer.iter().map(|(id, _)| id.clone()).collect();
        let was_them = former.into_iter().find(|(id, accounts)| accounts.iter().chain([id]).any(|id| ids.contains(id)));
        ids.extend(was_them.into_iter().flat_map(|(id, accounts)| accounts.into_iter().chain([id])));
        let mut own = Forgotten::default();
        for id in &ids {
            own.add(Identifier::Consumer, id);
            own.add(Identifier::Account, id);
        }
        // Each round finds more: the roster's accounts, then their names, then the rows that have only those.
        let mut subject = Subject::default();
        for round in 0..4 {
            subject = Subject::find(history, roster.as_ref(), if consumer.is_some() { &own } else { &forgotten })?;
            subject.add_to(&mut own);
            // The first round knows the roster's accounts for theirs, and only the second their rows.
            if round > 0 {
                subject.shared_locators().for_each(|locator| own.add(Identifier::SharedLocator, &locator));
            }
        }
        subject.ids.extend(ids);
        forgotten.digests.extend(own.digests);
        let redactor = NameRedactor::new(&subject, &forgotten)?;
        let traces =
            app.store.traces(&forgotten, &redactor)?.iter().map(|trace| trace.kind).counts().into_iter().collect();
        let shared_names = subject.names.intersection(&subject.others).cloned().collect();
        Ok(Self {
            consumer,
            accounts: subject.accounts.into_iter().collect(),
            rows: subject.rows,
            traces,
            shared_names,
            forgotten,
            redactor,
        })
    }

    pub fn carry_out(&self, app: &App, stop: &CancellationToken) -> Result<()> {
        app.store.erase(&self.forgotten, &self.redactor, stop)
    }
}

/// The customers whom the roster has lost lately, each with those of their accounts that it does not list any more.
fn former_customers(app: &App, roster: Option<&Roster>) -> Result<BTreeMap<String, Vec<String>>> {
    let mut customers = app.alert_state()?.accounts_of_customers();
    if let Some(roster) = roster {
        customers.retain(|id, _| !roster.customers.contains_key(id));
        for accounts in customers.values_mut() {
            accounts.retain(|account| !roster.accounts.contains_key(&AccountId::stored(account)));
        }
    }
    Ok(customers)
}

fn was_forgotten(forgotten: &Forgotten, wanted: &str) -> bool {
    let (upper, lower) = (wanted.trim().to_uppercase(), wanted.trim().to_lowercase());
    forgotten.has(Identifier::Consumer, wanted)
        || forgotten.has(Identifier::Name, &lower)
        || [Identifier::Account, Identifier::Locator, Identifier::AccountName]
            .into_iter()
            .any(|kind| forgotten.has(kind, &upper))
}

/// One who is no consumer today may still be stored: with only charges, with only notes, or after `--as-of`.
fn recorded_id(app: &App, wanted: &str, everyone: &Subject) -> Result<Option<String>> {
    let notes = app.store.existing_journal()?.map(|journal| journal.notes()).transpose()?;
    let noted = notes.into_iter().flatten().map(|note| note.consumer).find(|id| id == wanted);
    let ending = format!(".{}", wanted.trim().to_uppercase());
    let accounts = everyone
        .others
        .iter()
        .filter(|known| known.matches('.').count() == 2 && format!(".{known}").ends_with(&ending));
    Ok(noted.or(accounts.exactly_one().ok().cloned()))
}

/// Erases those who were forgotten from another store, such as an unpacked backup, or from this one again.
pub(crate) fn apply_to(app: &App, store: &Store, forgotten: &Forgotten, stop: &CancellationToken) -> Result<()> {
    if forgotten.is_empty() {
        return Ok(());
    }
    let history = store.read()?;
    let subject = Subject::find(&history, app.roster(&history).ok().flatten().as_ref(), forgotten)?;
    drop(history);
    store.erase(forgotten, &NameRedactor::new(&subject, forgotten)?, stop)
}
