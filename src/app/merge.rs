//! `merge`: takes in a second store, whose customers are matched with this one's by their accounts.
//!
//! Each store had a roster of its own, so one id may mean two companies. Nobody is erased here: whom the other store
//! forgot is only named.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::context::App;
use super::directory::Directory;
use super::forget;
use crate::domain::{AccountId, consumer_path};
use crate::facts::Identifier;
use crate::notify::Envelope;
use crate::roster::Roster;
use crate::store::{MergeSteps, Merged};
use crate::support::error::Result;

pub(crate) struct MergeOutcome {
    pub merged: Merged,
    /// The ids under which the records are kept of customers whose accounts the other store does not know.
    pub unmatched: Vec<String>,
    /// The id and the name of each consumer here of whom the other store had forgotten an account.
    pub to_forget: BTreeMap<String, String>,
}

pub fn merge(app: &App, path: &Path, provider: Option<&str>, stop: &CancellationToken) -> Result<MergeOutcome> {
    let store = app.store_of(provider)?;
    let other = store.unpack_to_merge(path, stop)?;
    let forgotten_there = other.store.journal()?.forgotten()?;
    forget::erase_from(&other.store, app, stop)?;

    // Records must have moved to their customers' new ids before others join them.
    app.remember_roster();
    let history = app.store.read()?;
    let roster = app.roster(&history)?.without(history.forgotten());
    drop(history);
    let ours = Directory::of(&app.store, &roster)?;
    let ids = Ids::matched(&Directory::of(&other.store, &Roster::default())?, &roster, provider.unwrap_or("merged"));

    let steps = MergeSteps {
        rename: &|id| ids.here(id),
        message: &|json| readdressed(json, &ids, app),
        forgotten: forgotten_there.for_another_store(&ours.digests()),
    };
    let merged = store.merge(&other, &steps, stop)?;
    let noted: BTreeSet<String> = other.store.journal()?.notes()?.into_iter().map(|note| note.consumer).collect();
    let known = ours.consumers().filter(|known| forgotten_there.has(Identifier::Account, known.account));
    Ok(MergeOutcome {
        merged,
        unmatched: noted.iter().filter(|id| !ids.matched.contains_key(*id)).map(|id| ids.here(id)).collect(),
        to_forget: known.map(|known| (known.id.to_owned(), known.name.to_owned())).collect(),
    })
}

/// The id that each of the other store's consumers has here.
struct Ids<'a> {
    matched: BTreeMap<String, String>,
    /// It goes before any other id, which keeps that apart from this store's.
    prefix: &'a str,
}

impl<'a> Ids<'a> {
    fn matched(theirs: &Directory, roster: &Roster, prefix: &'a str) -> Self {
        let customer_of = |account: &str| Some(roster.accounts.get(&AccountId::stored(account))?.customer.as_str());
        let seen: BTreeSet<&str> = theirs.seen.keys().map(|seen| seen.account.as_str()).collect();
        let listed = theirs.latest_accounts();
        let mut matched: BTreeMap<&str, &str> = seen.iter().map(|&account| (account, account)).collect();
        let names: BTreeMap<&str, &str> = theirs
            .entries()
            .filter(|entry| entry.is_latest)
            .map(|entry| (entry.consumer.as_str(), entry.name.as_str()))
            .collect();
        let named = roster
            .customers
            .iter()
            .filter_map(|(id, customer)| Some((customer.name.as_deref()?, id.as_str())))
            .into_group_map();
        for (&id, accounts) in &listed {
            let customers = accounts.iter().filter_map(|account| customer_of(account)).collect_vec();
            // Links that people made there come with the merge, so a roster without locators has only names to go by.
            let namesakes = named.get(names[id]).map_or(&[][..], Vec::as_slice);
            let is_unlinked = |namesake: &&&str| !roster.customers[**namesake].has_account;
            let namesake = namesakes.iter().find(|other| **other == id).or(namesakes
                .iter()
                .exactly_one()
                .ok()
                .filter(is_unlinked));
            // An account that this roster does not list keeps the records until it does.
            let account = accounts.iter().find(|account| **account == id).or(accounts.first());
            let best =
                customers.iter().find(|customer| **customer == id).or(customers.first()).or(namesake).or(account);
            matched.extend(best.map(|best| (id, *best)));
        }
        // A store from before format 5 may not know its customers' accounts. Its ids are taken for this roster's only
        // if nothing speaks against it: each that both use must have an account that the other store has seen.
        let seen_here: BTreeSet<&str> = seen.iter().filter_map(|account| customer_of(account)).collect();
        let is_customer = |id: &&str| roster.customers.contains_key(*id);
        let shared = theirs.recorded.iter().map(String::as_str).filter(is_customer).collect_vec();
        let agrees = |id: &&str| matched.get(id).map_or(seen_here.contains(id), |here| here == id);
        if shared.iter().all(agrees) {
            matched.extend(shared.into_iter().map(|id| (id, id)));
        }
        Self { matched: matched.into_iter().map(|(there, here)| (there.to_owned(), here.to_owned())).collect(), prefix }
    }

    fn here(&self, id: &str) -> String {
        self.matched.get(id).cloned().unwrap_or_else(|| format!("{}:{id}", self.prefix))
    }
}

/// A message that cannot be read is the outbox's to report.
fn readdressed(json: &str, ids: &Ids<'_>, app: &App) -> Result<String> {
    let Ok(mut envelope) = serde_json::from_str::<Envelope>(json) else { return Ok(json.to_owned()) };
    for entry in &mut envelope.notification.entries {
        entry.consumer = ids.here(&entry.consumer);
        entry.url = app.config.server.public_url().map(|root| format!("{root}{}", consumer_path(&entry.consumer)));
    }
    Ok(serde_json::to_string(&envelope)?)
}
