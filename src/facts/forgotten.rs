//! The consumers who were forgotten, kept as digests so that later reads can leave them out without naming them.

use std::collections::BTreeSet;

use itertools::{Itertools, repeat_n};
use polars::prelude::*;
use sha2::{Digest, Sha256};

use super::column::{ACCOUNT, ACCOUNT_NAME, NAME, QUERIES};
use super::frames::{mapped, texts};
use super::history::Facts;
use super::inventory::Inventory;
use super::tables::FactTable;
use crate::domain::{AccountId, UNKNOWN};
use crate::support::error::Result;

/// It starts a digest that came with a merge.
const MERGED: &str = "merged:";

/// What a digest was made from.
#[derive(Clone, Copy, strum::IntoStaticStr)]
pub(crate) enum Identifier {
    Consumer,
    Account,
    Locator,
    /// A locator of theirs that another consumer has too, in another region.
    SharedLocator,
    /// `ORGANIZATION.ACCOUNT`, in upper case.
    AccountName,
    /// What people call them, in lower case. It lets `forget` be run again under that name.
    Name,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Forgotten {
    pub digests: BTreeSet<String>,
}

fn digest(kind: Identifier, text: &str) -> String {
    let bytes = Sha256::new().chain_update(<&str>::from(kind)).chain_update(":").chain_update(text).finalize();
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

impl Forgotten {
    pub fn is_empty(&self) -> bool {
        self.digests.is_empty()
    }

    pub fn add(&mut self, kind: Identifier, text: &str) {
        self.digests.insert(digest(kind, text));
    }

    /// With its locator, by which rows without a region are known.
    pub fn add_account(&mut self, account: &str) {
        self.add(Identifier::Account, account);
        self.add(Identifier::Locator, AccountId::stored(account).locator());
    }

    pub fn has(&self, kind: Identifier, text: &str) -> bool {
        if self.is_empty() {
            return false;
        }
        let digest = digest(kind, text);
        let is_of_a_roster = matches!(kind, Identifier::Consumer | Identifier::Name);
        self.digests.contains(&digest) || (!is_of_a_roster && self.digests.contains(&[MERGED, &digest].concat()))
    }

    /// These digests as another store takes them in, without those of whom it `knows`. There they stand only for
    /// accounts, as its roster may give the same ids and names to other companies.
    pub fn for_another_store(&self, knows: &Self) -> Self {
        let plain = self.digests.iter().map(|digest| digest.trim_start_matches(MERGED));
        Self {
            digests: plain
                .filter(|digest| !knows.digests.contains(*digest))
                .map(|digest| format!("{MERGED}{digest}"))
                .collect(),
        }
    }

    /// Whether what is recorded under this id is theirs. An account is a consumer until the roster lists it.
    pub fn has_consumer(&self, id: &str) -> bool {
        self.has(Identifier::Consumer, id) || self.has(Identifier::Account, id)
    }

    /// Whether a customer of a roster is one of them. A roster may give their id to another customer, or list their
    /// accounts under a new one. An empty account stands for none.
    pub fn has_customer<'a>(&self, id: &str, name: &str, accounts: impl Iterator<Item = &'a str>) -> bool {
        if self.is_empty() {
            return false;
        }
        let forgotten: Vec<bool> = accounts
            .filter(|account| !account.is_empty())
            .map(|account| self.has(Identifier::Account, account))
            .collect();
        if !forgotten.is_empty() && !forgotten.contains(&false) {
            return true;
        }
        self.has(Identifier::Consumer, id)
            && (forgotten.is_empty() || forgotten.contains(&true) || self.has(Identifier::Name, &name.to_lowercase()))
    }

    /// Whether a row of a table is theirs. `account_name` is empty if the row has none.
    pub fn has_row(&self, table: FactTable, account: &str, account_name: &str) -> bool {
        if self.has(Identifier::Account, account) {
            return true;
        }
        // Only another name shows that a misplaced row with their locator is another company's.
        let account = AccountId::stored(account);
        table.may_misplace(&account)
            && self.has(Identifier::Locator, account.locator())
            && match account_name {
                "" => !self.has(Identifier::SharedLocator, account.locator()),
                name => self.has(Identifier::AccountName, &name.to_uppercase()),
            }
    }

    /// For each row of a table, whether it is theirs.
    pub fn marks(&self, table: FactTable, rows: &DataFrame) -> Result<Vec<bool>> {
        if self.is_empty() || !table.key().contains(&ACCOUNT) {
            return Ok(vec![false; rows.height()]);
        }
        if !matches!(table, FactTable::Events | FactTable::Plans | FactTable::Charges | FactTable::Apps) {
            return mapped(rows, ACCOUNT, |account| self.has(Identifier::Account, account));
        }
        let runs = texts(rows, ACCOUNT)?.zip(texts(rows, ACCOUNT_NAME)?).dedup_with_count();
        Ok(runs.flat_map(|(count, (account, name))| repeat_n(self.has_row(table, account, name), count)).collect())
    }

    /// A table without their rows. Usage keeps that somebody in the region read the listing on that day, or else a
    /// region that they still use would be called idle.
    pub fn without_rows(&self, table: FactTable, rows: &DataFrame) -> Result<DataFrame> {
        let marks = self.marks(table, rows)?;
        if !marks.contains(&true) {
            return Ok(rows.clone());
        }
        let is_theirs = BooleanChunked::from_slice("".into(), &marks);
        let kept = rows.filter(&!&is_theirs)?;
        if table != FactTable::Usage {
            return Ok(kept);
        }
        let mut unnamed = rows.filter(&is_theirs)?;
        let accounts = texts(&unnamed, ACCOUNT)?
            .map(|account| AccountId::new(&AccountId::stored(account).region(), UNKNOWN).to_string());
        unnamed.with_column(Column::new(ACCOUNT.into(), accounts.collect::<Vec<_>>()))?;
        let nameless = [NAME, ACCOUNT_NAME].map(|name| lit(NULL).cast(DataType::String).alias(name));
        let unnamed =
            unnamed.lazy().with_columns(nameless).with_column(lit(1).cast(DataType::Int64).alias(QUERIES)).collect()?;
        let key: Vec<Expr> = table.key().iter().map(|&name| col(name)).collect();
        let rows = kept
            .vstack(&unnamed)?
            .lazy()
            .group_by_stable(&key)
            .agg([QUERIES, NAME, ACCOUNT_NAME].map(|name| col(name).first()));
        Ok(rows.sort_by_exprs(&key, SortMultipleOptions::default()).collect()?)
    }

    pub fn leave_out(&self, facts: Facts) -> Result<Facts> {
        let frames =
            facts.stored_tables().map(|(table, rows)| self.without_rows(table, rows)).collect::<Result<_>>()?;
        Ok(Facts::new(facts.view(), frames))
    }

    /// An inventory whose listings do not name them as targets.
    pub fn untargeted(&self, mut inventory: Inventory) -> Inventory {
        for terms in inventory.listings.iter_mut().flatten().flat_map(|listing| &mut listing.terms) {
            terms.targets.retain(|target| !self.has(Identifier::AccountName, target));
        }
        inventory
    }
}
