//! Everything that one store calls the consumers who are to be forgotten.
//!
//! Accounts say who they are. An id is theirs only by its accounts, as another roster may have given it to another company.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::app::directory::{Directory, SeenAccount};
use crate::domain::{AccountId, View};
use crate::facts::{FactTable, Forgotten, Identifier};
use crate::roster::RosterEntry;

#[derive(Default)]
pub(super) struct Subject {
    pub ids: BTreeSet<String>,
    /// Ids that they have had, and that stand for other customers in this store.
    pub reused_ids: BTreeSet<String>,
    pub accounts: BTreeSet<String>,
    /// Each is `ORGANIZATION.ACCOUNT`.
    pub account_names: BTreeSet<String>,
    pub names: BTreeSet<String>,
    /// The names of other customers, under which one of their accounts was once listed.
    names_of_others: BTreeSet<String>,
}

impl Subject {
    pub fn find(directory: &Directory, forgotten: &Forgotten) -> Self {
        let mut subject = Self::default();
        let latest = directory.entries().filter(|entry| entry.is_latest);
        let names: BTreeMap<&str, &str> = latest.map(|entry| (entry.consumer.as_str(), entry.name.as_str())).collect();
        let accounts = directory.latest_accounts();
        for (&id, own) in &accounts {
            if forgotten.has_customer(id, names[id], own.iter().copied()) {
                subject.ids.insert(id.to_owned());
            } else if forgotten.has(Identifier::Consumer, id) {
                subject.reused_ids.insert(id.to_owned());
            }
        }
        let unplaced = directory.recorded.iter().filter(|id| !accounts.contains_key(id.as_str()));
        subject.ids.extend(unplaced.filter(|id| forgotten.has_consumer(id)).cloned());

        let known =
            directory.entries().map(|entry| &entry.account).chain(directory.seen.keys().map(|seen| &seen.account));
        subject.accounts = known.filter(|account| forgotten.has(Identifier::Account, account)).cloned().collect();
        let once_listed_as: BTreeSet<&str> =
            directory.entries().filter(|entry| subject.has_entry(entry)).map(|entry| entry.name.as_str()).collect();
        let others = names.iter().filter(|(id, name)| !subject.ids.contains(**id) && once_listed_as.contains(**name));
        subject.names_of_others = others.map(|(_, name)| (*name).to_owned()).collect();
        subject.names =
            directory.entries().filter(|entry| subject.has_entry(entry)).map(|entry| entry.name.clone()).collect();
        for seen in directory.seen.keys().filter(|seen| subject.accounts.contains(&seen.account)) {
            subject.names.insert(seen.name.clone());
            subject.account_names.insert(seen.account_name.clone());
        }
        let identifiers = directory.identifiers.iter().filter(|(account, _)| subject.accounts.contains(account));
        subject.account_names.extend(identifiers.map(|(_, name)| name.clone()));
        subject.names.remove("");
        subject.account_names.remove("");
        subject
    }

    /// An entry of their id with another's account is from a time when the id was another's. One of their account
    /// under another id was a mistake, or that id has been given away since: its name is theirs unless another has it.
    fn has_entry(&self, entry: &RosterEntry) -> bool {
        match self.ids.contains(&entry.consumer) {
            true => entry.is_latest || entry.account.is_empty() || self.accounts.contains(&entry.account),
            false => {
                !entry.is_latest
                    && self.accounts.contains(&entry.account)
                    && !self.names_of_others.contains(&entry.name)
            }
        }
    }

    fn locators(&self) -> impl Iterator<Item = String> {
        self.accounts.iter().map(|account| AccountId::stored(account).locator().to_owned())
    }

    /// All that names them in a text.
    pub fn words(&self) -> BTreeSet<String> {
        [&self.ids, &self.accounts, &self.account_names, &self.names]
            .into_iter()
            .flatten()
            .cloned()
            .chain(self.locators())
            .collect()
    }

    /// The ids, accounts and names of everyone else, which may hold one of theirs and must stay as they are.
    pub fn others<'a>(&'a self, directory: &'a Directory) -> impl Iterator<Item = &'a str> {
        let entries = directory.entries().filter(|entry| !self.has_entry(entry)).flat_map(|entry| {
            let id = Some(&entry.consumer).filter(|id| !self.ids.contains(*id));
            let account = Some(&entry.account).filter(|account| !self.accounts.contains(*account));
            // An account that they had for a time may have been listed under their name.
            let name = Some(&entry.name).filter(|name| id.is_some() || !self.names.contains(*name));
            [id, account, name].into_iter().flatten()
        });
        // A charge of theirs may lack its region, and so have an account that is not among theirs.
        let is_another = |seen: &&SeenAccount| {
            !self.accounts.contains(&seen.account) && !self.account_names.contains(&seen.account_name)
        };
        let seen =
            directory.seen.keys().filter(is_another).flat_map(|seen| [&seen.account, &seen.name, &seen.account_name]);
        entries.chain(seen).chain(&directory.other_names).map(String::as_str)
    }

    /// Adds all that was found, so that rows which name them only in part are known for theirs too.
    pub fn add_to(&self, forgotten: &mut Forgotten, directory: &Directory) {
        self.ids.iter().for_each(|id| forgotten.add(Identifier::Consumer, id));
        self.accounts.iter().for_each(|account| forgotten.add_account(account));
        self.account_names.iter().for_each(|name| forgotten.add(Identifier::AccountName, &name.to_uppercase()));
        self.names.iter().for_each(|name| forgotten.add(Identifier::Name, &name.to_lowercase()));
        // Only a name then shows which of two accounts a row without a region of theirs belongs to.
        let own: HashSet<String> = self.locators().collect();
        let queried = directory.seen.keys().filter(|seen| seen.view == View::Access).map(|seen| &seen.account);
        for other in queried.chain(directory.listed.iter().map(|entry| &entry.account)) {
            let other_id = AccountId::stored(other);
            if own.contains(other_id.locator()) && !self.accounts.contains(other) {
                forgotten.add(Identifier::SharedLocator, other_id.locator());
            }
        }
    }
}

/// How many rows of each view are theirs.
pub(super) fn stored_rows(directory: &Directory, forgotten: &Forgotten) -> BTreeMap<View, u64> {
    let mut rows = BTreeMap::new();
    for (seen, count) in &directory.seen {
        if forgotten.has_row(FactTable::of(seen.view)[0], &seen.account, &seen.account_name) {
            *rows.entry(seen.view).or_default() += count;
        }
    }
    rows
}
