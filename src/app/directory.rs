//! Every id, account and name that a store knows, for `forget` and `merge`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use chrono::NaiveDate;
use itertools::{Itertools, izip};

use super::find::Known;
use crate::domain::{AccountId, View, Window};
use crate::facts::column::{ACCOUNT, ACCOUNT_NAME, NAME, TITLE};
use crate::facts::frames::{mapped, texts};
use crate::facts::{FactTable, Forgotten, History, Identifier};
use crate::roster::{Roster, RosterEntry};
use crate::store::Store;
use crate::support::error::Result;

#[derive(Default)]
pub(super) struct Directory {
    /// What today's roster has.
    pub listed: Vec<RosterEntry>,
    /// What earlier rosters had besides.
    pub former: Vec<RosterEntry>,
    /// Former ids that had no account, each with the id that took its place.
    pub renamed: Vec<(String, String)>,
    /// With the number of rows of each.
    pub seen: BTreeMap<SeenAccount, u64>,
    /// Each account's `ORGANIZATION.ACCOUNT`, as the roster gives it.
    pub identifiers: Vec<(String, String)>,
    /// The ids under which a note, a snooze or an event is stored.
    pub recorded: Vec<String>,
    /// The names of products and owners, which may hold a consumer's.
    pub other_names: BTreeSet<String>,
}

/// An account as the rows of one view name it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SeenAccount {
    pub view: View,
    pub account: String,
    pub name: String,
    pub account_name: String,
}

impl Directory {
    /// `roster` is today's, or an empty one if this store does not go by it. A damaged file of facts is passed over.
    pub fn of(store: &Store, roster: &Roster) -> Result<Self> {
        let mut directory = Self::default();
        directory.add_facts(&store.read()?)?;
        directory.listed = roster.as_entries();
        let identifiers =
            roster.accounts.iter().filter_map(|(id, own)| Some((id.to_string(), own.identifier.clone()?)));
        directory.identifiers = identifiers.collect();
        directory.other_names.extend(roster.entries().filter_map(|(_, customer)| customer.owner.clone()));
        if let Some(journal) = store.existing_journal()? {
            directory.recorded = journal.recorded_consumers()?;
            directory.add_former(journal.roster_entries()?);
            directory.add_renamed(roster);
        }
        Ok(directory)
    }

    fn add_facts(&mut self, history: &dyn History) -> Result<()> {
        for table in FactTable::all() {
            let has_accounts = table.key().contains(&ACCOUNT) && table == FactTable::of(table.view())[0];
            let has_titles = table.schema().contains(TITLE);
            let months = history.months(table, Window::through(NaiveDate::MAX));
            for month in months.into_iter().filter(|_| has_accounts || has_titles) {
                let Ok(rows) = history.rows(table, month.window()) else { continue };
                if has_titles {
                    mapped(&rows, TITLE, |title| self.other_names.insert(title.to_owned()))?;
                }
                if has_accounts {
                    let column = |name| texts(&rows, name).into_iter().flatten().chain(std::iter::repeat(""));
                    let named = izip!(texts(&rows, ACCOUNT)?, column(NAME), column(ACCOUNT_NAME));
                    for (count, (account, name, account_name)) in named.dedup_with_count() {
                        let [account, name, account_name] = [account, name, account_name].map(str::to_owned);
                        *self
                            .seen
                            .entry(SeenAccount { view: table.view(), account, name, account_name })
                            .or_default() += count as u64;
                    }
                }
            }
        }
        Ok(())
    }

    fn add_former(&mut self, mut entries: Vec<RosterEntry>) {
        let ids: HashSet<&str> = self.listed.iter().map(|entry| entry.consumer.as_str()).collect();
        let listed: HashSet<_> =
            self.listed.iter().map(|entry| (&entry.consumer, &entry.account, &entry.name)).collect();
        entries.retain(|entry| !listed.contains(&(&entry.consumer, &entry.account, &entry.name)));
        entries.iter_mut().for_each(|entry| entry.is_latest &= !ids.contains(entry.consumer.as_str()));
        self.former = entries;
    }

    fn add_renamed(&mut self, roster: &Roster) {
        let accounts = self.latest_accounts();
        let without_accounts =
            roster.successors.iter().filter(|(former, _)| accounts.get(former.as_str()).is_some_and(Vec::is_empty));
        self.renamed = without_accounts.map(|(former, new)| (former.clone(), new.clone())).collect();
    }

    pub fn entries(&self) -> impl Iterator<Item = &RosterEntry> {
        self.listed.iter().chain(&self.former)
    }

    /// The accounts that each id had in the last roster that had it.
    pub fn latest_accounts(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut accounts = BTreeMap::<&str, Vec<&str>>::new();
        for entry in self.entries().filter(|entry| entry.is_latest) {
            let own = accounts.entry(&entry.consumer).or_default();
            own.extend(Some(entry.account.as_str()).filter(|account| !account.is_empty()));
        }
        accounts
    }

    /// The customer of each account that today's roster lists.
    pub fn customers_by_account(&self) -> HashMap<&str, &RosterEntry> {
        self.listed.iter().map(|entry| (entry.account.as_str(), entry)).collect()
    }

    /// Today's consumers, once for each way in which they are named.
    pub fn consumers(&self) -> impl Iterator<Item = Known<'_>> {
        let customers = self.customers_by_account();
        let seen = self.seen.keys().filter(|seen| !AccountId::stored(&seen.account).is_unknown()).map(move |seen| {
            let customer = customers.get(seen.account.as_str());
            let id = customer.map_or(&seen.account, |customer| &customer.consumer);
            let names = customer.map(|customer| &customer.name).into_iter().chain([&seen.name, &seen.account_name]);
            let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or(id);
            Known { id, name, account: &seen.account, account_name: &seen.account_name }
        });
        self.listed.iter().map(Known::from).chain(seen)
    }

    /// The digests of all that it knows, as if everyone were forgotten.
    pub fn digests(&self) -> Forgotten {
        let mut all = Forgotten::default();
        self.recorded.iter().for_each(|id| all.add(Identifier::Consumer, id));
        self.identifiers.iter().for_each(|(_, name)| all.add(Identifier::AccountName, name));
        for known in self.consumers().chain(self.former.iter().map(Known::from)) {
            all.add(Identifier::Consumer, known.id);
            all.add(Identifier::Name, &known.name.to_lowercase());
            all.add(Identifier::AccountName, &known.account_name.to_uppercase());
            all.add_account(known.account);
        }
        all
    }
}

impl<'a> From<&'a RosterEntry> for Known<'a> {
    fn from(entry: &'a RosterEntry) -> Self {
        let name = if entry.name.is_empty() { &entry.consumer } else { &entry.name };
        Self { id: &entry.consumer, name, account: &entry.account, account_name: "" }
    }
}
