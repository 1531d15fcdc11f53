//! Facts that two providers hold.
//!
//! A listing's global name belongs to one account, so a commit refuses a listing that another provider has. Rows can
//! still be stored twice: an export of the organization's charges has every account's, and earlier releases refused
//! nothing. A reader counts those once.

use std::collections::BTreeSet;

use polars::prelude::*;

use super::manifest::ProviderManifest;
use crate::domain::{ListingSet, Month, UNKNOWN, View};
use crate::facts::column::{AMOUNT, BYTES, CREDITS, FAILSAFE_BYTES, LISTINGS};
use crate::facts::{FactTable, frames};
use crate::store::folder::Store;
use crate::support::error::Result;

/// How a view's rows show whose they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::store) enum OverlapTest {
    /// They name the provider's own listings, by their global names.
    OwnListings,
    /// They name listings, which may be those of the whole organization.
    AnyListings,
    /// They are measured amounts, which two accounts do not have alike day after day.
    Amounts,
    /// They are the same for every account of an organization, or name listings by names that two accounts may share.
    None,
}

impl OverlapTest {
    pub fn of(view: View) -> Self {
        match view {
            View::Access | View::Events | View::Consumption | View::Plans | View::Telemetry | View::Reshares => {
                Self::OwnListings
            }
            View::Revenue => Self::AnyListings,
            View::Refresh | View::Storage | View::Billing => Self::Amounts,
            View::RateSheet | View::Apps => Self::None,
        }
    }
}

/// The listings that some rows name.
pub(in crate::store) fn listings_in(rows: &DataFrame) -> Result<BTreeSet<String>> {
    let mut listings = BTreeSet::new();
    if rows.schema().contains(LISTINGS) {
        frames::mapped(rows, LISTINGS, |set| listings.extend(ListingSet::members(set).map(str::to_uppercase)))?;
    }
    listings.remove(UNKNOWN);
    Ok(listings)
}

impl ProviderManifest {
    /// The listings that its rows of a view name. A damaged file has none, as it may be about to be replaced.
    pub(in crate::store) fn listings_of(&self, store: &Store, view: View) -> Result<BTreeSet<String>> {
        let mut listings = BTreeSet::new();
        for part in self.parts.values().filter(|part| part.table == FactTable::of(view)[0]) {
            listings.extend(part.read(store).ok().as_ref().map(listings_in).transpose()?.into_iter().flatten());
        }
        Ok(listings)
    }

    /// The global names of the listings that are this provider's.
    pub(in crate::store) fn listings(&self, store: &Store) -> Result<BTreeSet<String>> {
        let mut listings = BTreeSet::new();
        for view in View::ALL.into_iter().filter(|view| OverlapTest::of(*view) == OverlapTest::OwnListings) {
            listings.extend(self.listings_of(store, view)?);
        }
        Ok(listings)
    }

    /// A month of a view's first table.
    pub(super) fn leading_rows(&self, store: &Store, view: View, month: Month) -> Result<Option<DataFrame>> {
        self.parts.get(&(FactTable::of(view)[0], month)).map(|part| part.read(store)).transpose()
    }
}

/// Whether some of `rows` are the same facts as `others`. `others` is of the view's first table.
pub(super) fn repeats(view: View, rows: &DataFrame, others: &DataFrame) -> Result<bool> {
    match OverlapTest::of(view) {
        OverlapTest::OwnListings | OverlapTest::AnyListings => {
            Ok(!listings_in(rows)?.is_disjoint(&listings_in(others)?))
        }
        OverlapTest::Amounts => has_the_same_amounts(FactTable::of(view)[0], rows, others),
        OverlapTest::None => Ok(false),
    }
}

/// Whether a row of a table of amounts has any that is not zero.
pub(in crate::store) fn has_amount(table: FactTable) -> Expr {
    let schema = table.schema();
    let amounts = [BYTES, CREDITS, FAILSAFE_BYTES, AMOUNT].into_iter().filter(|name| schema.contains(name));
    amounts.map(|name| col(name).neq(lit(0)).fill_null(lit(false))).fold(lit(false), Expr::or)
}

/// Most of the rows that have one key in both must be equal. Snowflake may have restated the rest.
fn has_the_same_amounts(table: FactTable, rows: &DataFrame, others: &DataFrame) -> Result<bool> {
    let matching = |columns: Vec<Expr>| -> Result<usize> {
        let how = JoinArgs { nulls_equal: true, ..JoinArgs::new(JoinType::Semi) };
        let with_amount = rows.clone().lazy().filter(has_amount(table));
        Ok(with_amount.join(others.clone().lazy(), &columns, &columns, how).collect()?.height())
    };
    let equal = matching(table.schema().iter_names().cloned().map(col).collect())?;
    Ok(2 * equal > matching(table.key().iter().copied().map(col).collect())?)
}

/// A table's rows, without those that `others` has too. `others` is of the first table of the same view.
pub(super) fn without(table: FactTable, rows: DataFrame, others: &DataFrame) -> Result<DataFrame> {
    let shared = FactTable::of(table.view())[0].key().iter().filter(|name| table.key().contains(name));
    let key: Vec<Expr> = shared.copied().map(col).collect();
    let how = JoinArgs { maintain_order: MaintainOrderJoin::Left, ..JoinArgs::new(JoinType::Anti) };
    Ok(rows.lazy().join(others.clone().lazy(), &key, &key, how).collect()?)
}
