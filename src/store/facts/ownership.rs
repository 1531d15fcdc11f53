//! Checks that a read is of the provider that it is written to, and of no other.

use std::collections::{BTreeMap, BTreeSet};

use polars::prelude::DataFrame;

use super::manifest::Manifest;
use super::naming::shown;
use super::overlap::{self, OverlapTest, listings_in};
use crate::domain::Month;
use crate::facts::Facts;
use crate::store::folder::Store;
use crate::support::error::{Error, Result};

/// Each provider's listings, which are read only when a read names one that its month did not have.
#[derive(Default)]
pub(super) struct Ownership(BTreeMap<String, BTreeSet<String>>);

/// One month of a read, and where it is going.
pub(super) struct Arrival<'a> {
    pub store: &'a Store,
    pub manifest: &'a Manifest,
    pub provider: &'a str,
    pub month: Month,
    pub facts: &'a Facts,
}

impl Ownership {
    /// Whether the read shows that the history without a name is this provider's. It is an error if another
    /// provider holds the read's facts.
    pub fn check(&mut self, arrival: &Arrival<'_>) -> Result<bool> {
        let Arrival { store, manifest, provider, facts, .. } = *arrival;
        let mut others = manifest.providers.keys().filter(|name| *name != provider).peekable();
        if facts.is_empty() || others.peek().is_none() {
            return Ok(false);
        }
        let mut takes_unnamed = false;
        for other in others {
            match self.held_by(other, arrival)? {
                Some(_) if other.is_empty() => takes_unnamed = true,
                Some(what) => return Err(stored_elsewhere(&what, provider, other, store)),
                None => {}
            }
        }
        if takes_unnamed || manifest.presumed_owner(&store.listed) != Some(provider) {
            return Ok(takes_unnamed);
        }
        let (stored, new) = (manifest.providers[""].listings_of(store, facts.view())?, listings_in(facts.leading())?);
        Ok(stored.is_empty() || new.is_empty() || !stored.is_disjoint(&new))
    }

    /// What of the read another provider has and this one does not, in words.
    fn held_by(&mut self, other: &str, arrival: &Arrival<'_>) -> Result<Option<String>> {
        let (view, rows) = (arrival.facts.view(), arrival.facts.leading());
        // An export of these has the rows of the whole organization.
        if view.is_of_organization() || matches!(OverlapTest::of(view), OverlapTest::AnyListings | OverlapTest::None) {
            return Ok(None);
        }
        let own_rows = arrival.stored_under(arrival.provider);
        let in_this_month = own_rows.as_ref().map(listings_in).transpose()?.unwrap_or_default();
        for listing in listings_in(rows)?.difference(&in_this_month) {
            if self.has(other, listing, arrival)? && !self.has(arrival.provider, listing, arrival)? {
                return Ok(Some(format!("listing {listing}")));
            }
        }
        let Some(others_rows) = arrival.stored_under(other).filter(|_| OverlapTest::of(view) == OverlapTest::Amounts)
        else {
            return Ok(None);
        };
        let was_repeated = own_rows.map(|own| overlap::repeats(view, &own, &others_rows)).transpose()?;
        let is_new_repeat = was_repeated != Some(true) && overlap::repeats(view, rows, &others_rows)?;
        Ok(is_new_repeat.then(|| format!("the same {} for {}", view.subject(), arrival.month)))
    }

    fn has(&mut self, provider: &str, listing: &str, arrival: &Arrival<'_>) -> Result<bool> {
        if !self.0.contains_key(provider) {
            let listings = arrival.manifest.providers.get(provider).map(|stored| stored.listings(arrival.store));
            self.0.insert(provider.to_owned(), listings.transpose()?.unwrap_or_default());
        }
        Ok(self.0[provider].contains(listing))
    }
}

impl Arrival<'_> {
    /// A damaged file counts as none, as it may be about to be replaced.
    fn stored_under(&self, provider: &str) -> Option<DataFrame> {
        self.manifest.providers.get(provider)?.leading_rows(self.store, self.facts.view(), self.month).ok()?
    }
}

fn stored_elsewhere(what: &str, provider: &str, other: &str, store: &Store) -> Error {
    let provider = shown(provider);
    let hint = if store.listed.iter().any(|listed| listed.name == other) {
        format!(
            "if these are {other}'s, read them as provider {other}. If {other} has them by mistake, run \
             `sharepulse provider rename {other} {provider}` or `sharepulse provider drop {other}`"
        )
    } else {
        format!("if {other} is now called {provider}, run `sharepulse provider rename {other} {provider}`")
    };
    Error::new(format!("provider {other} already has {what}, which would count twice under {provider}")).hint(hint)
}
