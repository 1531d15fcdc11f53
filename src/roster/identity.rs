//! Follows a customer through a new id, a merger or a spell off the roster.
//!
//! Notes, snoozes, edits and alerts are stored under the id of their time. Accounts say who has that id's place today.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::customer::Roster;
use crate::domain::AccountId;
use crate::support::spelling;

/// One account of one customer, as a roster had it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RosterEntry {
    pub consumer: String,
    /// Empty for a customer without an account.
    pub account: String,
    /// Empty if the roster gave none.
    pub name: String,
    /// Whether it is of the last roster that had this id.
    pub is_latest: bool,
}

/// What the store remembers of earlier rosters.
#[derive(Default)]
pub struct RosterMemory {
    /// Each id, as the last roster that had it described it.
    customers: BTreeMap<String, KnownCustomer>,
    /// Each former id, with the id that took its place.
    new_ids: BTreeMap<String, String>,
}

#[derive(Default)]
struct KnownCustomer {
    /// As [`name_key`] gives it.
    name: String,
    written_name: String,
    accounts: Vec<AccountId>,
}

fn name_key(name: &str) -> String {
    spelling::plain(name).to_lowercase()
}

impl RosterMemory {
    pub fn new(entries: Vec<RosterEntry>, new_ids: BTreeMap<String, String>) -> Self {
        let mut customers = BTreeMap::<_, KnownCustomer>::new();
        for RosterEntry { consumer, account, name, .. } in entries.into_iter().filter(|entry| entry.is_latest) {
            let known = customers.entry(consumer).or_default();
            (known.name, known.written_name) = (name_key(&name), name);
            if !account.is_empty() {
                known.accounts.push(AccountId::stored(&account));
            }
        }
        Self { customers, new_ids }
    }

    /// The name and the accounts that an id last had.
    pub(super) fn last_known(&self, id: &str) -> (Option<String>, &[AccountId]) {
        let known = self.customers.get(id);
        let name = known.map(|known| known.written_name.clone()).filter(|name| !name.is_empty());
        (name, known.map_or(&[], |known| &known.accounts))
    }
}

impl Roster {
    /// In the order of the ids.
    pub fn as_entries(&self) -> Vec<RosterEntry> {
        let accounts = self.accounts.iter().map(|(id, own)| (own.customer.as_str(), id.as_str())).into_group_map();
        let mut entries = Vec::new();
        for (id, customer) in &self.customers {
            for account in accounts.get(id.as_str()).map_or(&[""][..], Vec::as_slice) {
                let name = customer.name.clone().unwrap_or_default();
                entries.push(RosterEntry {
                    consumer: id.clone(),
                    account: (*account).to_owned(),
                    name,
                    is_latest: true,
                });
            }
        }
        entries
    }

    /// The consumer whom a record that is stored under this id is about today.
    pub fn current_id<'a>(&'a self, stored: &'a str) -> &'a str {
        match self.reused.get(stored) {
            Some(new) => new,
            None if self.customers.contains_key(stored) => stored,
            None => {
                let linked = || Some(&self.accounts.get(&AccountId::stored(stored))?.customer);
                linked().or(self.successors.get(stored)).map_or(stored, String::as_str)
            }
        }
    }

    /// The other ids under which records about a consumer may be stored.
    pub fn former_ids<'a>(&'a self, consumer: &'a str) -> impl Iterator<Item = &'a str> {
        let accounts = self.accounts.iter().filter(move |(_, own)| own.customer == consumer).map(|(id, _)| id.as_str());
        let former = self.successors.iter().filter(move |(_, new)| *new == consumer).map(|(id, _)| id.as_str());
        accounts.chain(former).filter(|id| !self.customers.contains_key(*id)).filter(move |id| *id != consumer).unique()
    }

    /// The customer who has most of these accounts.
    fn holder_of(&self, accounts: &[AccountId]) -> Option<&String> {
        let counts = accounts.iter().filter_map(|account| Some(&self.accounts.get(account)?.customer)).counts();
        counts
            .into_iter()
            .min_by_key(|&(customer, count)| (std::cmp::Reverse(count), customer))
            .map(|(customer, _)| customer)
    }

    /// Finds the new id of each customer by what the roster itself says. Without locators that is their name, if
    /// exactly one customer has come to have it.
    pub(super) fn find_new_ids(&mut self, memory: &RosterMemory) {
        let names = self.customers.iter().filter_map(|(id, customer)| Some((name_key(customer.name.as_ref()?), id)));
        let is_new = |(name, id): &(String, &String)| memory.customers.get(*id).is_none_or(|known| known.name != *name);
        let newly_named: HashMap<_, _> = names.filter(is_new).into_group_map();
        let by_name = |known: &KnownCustomer| newly_named.get(&known.name)?.iter().copied().exactly_one().ok();

        let (mut successors, mut reused) = (BTreeMap::new(), BTreeMap::new());
        for (id, known) in &memory.customers {
            let holder = self.holder_of(&known.accounts);
            match self.customers.get(id) {
                None => successors.extend(holder.or_else(|| by_name(known)).map(|new| (id.clone(), new.clone()))),
                Some(customer) if customer.name.as_deref().is_some_and(|name| name_key(name) != known.name) => {
                    let new = by_name(known).filter(|new| holder.is_none_or(|holder| holder == *new));
                    reused.extend(new.map(|new| (id.clone(), new.clone())));
                }
                Some(_) => {}
            }
        }
        self.successors.extend(successors);
        self.reused = reused;
        for id in memory.new_ids.keys().filter(|id| !self.customers.contains_key(*id)) {
            let chain = std::iter::successors(Some(id), |id| memory.new_ids.get(*id)).take(memory.new_ids.len() + 1);
            let new = chain.map(|id| self.current_id(id)).find(|id| self.customers.contains_key(*id));
            if let Some(new) = new.map(str::to_owned) {
                self.successors.insert(id.clone(), new);
            }
        }
    }

    /// Whoever has no new id goes with their accounts: to the customer that a person linked those to, or else to the
    /// first account, which is now a consumer by itself.
    pub(super) fn follow_accounts(&mut self, memory: &RosterMemory) {
        for (id, known) in &memory.customers {
            let is_account = known.accounts.iter().any(|account| account.as_str() == id);
            if self.customers.contains_key(id) || self.successors.contains_key(id) || is_account {
                continue;
            }
            let holder = self.holder_of(&known.accounts).cloned();
            self.successors
                .extend(holder.or(known.accounts.first().map(AccountId::to_string)).map(|new| (id.clone(), new)));
        }
    }
}
