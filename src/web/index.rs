//! What searching and filtering consumers needs, worked out once for each snapshot.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::analysis::{Consumer, Inputs, Snapshot};
use crate::domain::Owner;
use crate::notify::Routes;

/// The value of the filter `owner` for consumers who have none.
const NO_OWNER: &str = "none";

#[derive(Default)]
pub(super) struct ConsumerIndex {
    /// For each of the snapshot's consumers.
    entries: Vec<IndexEntry>,
    /// Each owner's address or name, with what they are shown as.
    owners: BTreeMap<String, String>,
    pub regions: BTreeSet<String>,
    pub tiers: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct IndexEntry {
    /// The name, the id and the accounts, as `caseless` gives them.
    text: String,
    owners: Vec<Owner>,
}

/// Text as it is searched. Through upper case, `Straße` meets `STRASSE`, and without the dot `İzmir` meets `izmir`.
pub(super) fn caseless(text: &str) -> String {
    text.to_lowercase().replace('\u{307}', "").to_uppercase()
}

impl IndexEntry {
    /// `words` have been through `caseless`.
    pub fn has_words(&self, words: &str) -> bool {
        words.split_whitespace().all(|word| self.text.contains(word))
    }
}

/// Whose consumers are wanted.
pub(super) enum OwnerFilter {
    Everyone,
    Nobody,
    OneOf(Vec<Owner>),
}

impl OwnerFilter {
    pub fn named(wanted: Option<&str>) -> Self {
        match wanted {
            None => Self::Everyone,
            Some(NO_OWNER) => Self::Nobody,
            Some(wanted) => Self::OneOf(Owner::parse_list(wanted).unwrap_or_default()),
        }
    }

    pub fn passes(&self, entry: &IndexEntry) -> bool {
        match self {
            Self::Everyone => true,
            Self::Nobody => entry.owners.is_empty(),
            Self::OneOf(wanted) => {
                wanted.iter().cartesian_product(&entry.owners).any(|(one, other)| one.is_same_as(other))
            }
        }
    }
}

impl ConsumerIndex {
    pub fn of(snapshot: &Snapshot, inputs: &Inputs) -> Self {
        let routes = Routes::new(inputs);
        let mut index = Self::default();
        for consumer in snapshot.consumers.iter() {
            let owners = routes.owners_of(&consumer.id);
            for Owner { name, address } in &owners {
                let Some(value) = address.as_ref().or(name.as_ref()) else { continue };
                // One row may give an owner's name, where the others have only the address.
                let label = index.owners.entry(value.clone()).or_insert_with(|| value.clone());
                name.iter().for_each(|name| name.clone_into(label));
            }
            index.regions.extend(consumer.regions.iter().cloned());
            index.tiers.extend(consumer.customer.tier.clone());
            let accounts = consumer.accounts.iter().flat_map(|own| [&own.account].into_iter().chain(&own.account_name));
            let text = caseless(&[&consumer.name, &consumer.id].into_iter().chain(accounts).join("\n"));
            index.entries.push(IndexEntry { text, owners });
        }
        index
    }

    pub fn with_consumers<'a>(
        &'a self,
        snapshot: &'a Snapshot,
    ) -> impl Iterator<Item = (&'a Consumer, &'a IndexEntry)> {
        snapshot.consumers.iter().zip(&self.entries)
    }

    pub fn entry(&self, snapshot: &Snapshot, consumer: &str) -> Option<&IndexEntry> {
        self.entries.get(snapshot.consumers.index_of(consumer)?)
    }

    /// The value of the filter `owner` for a person, if they own any consumer.
    pub fn owner_called(&self, person: &str) -> Option<&str> {
        let is_person = |text: &str| text.to_lowercase() == person.to_lowercase();
        self.owners.iter().find(|(value, label)| is_person(value) || is_person(label)).map(|(value, _)| value.as_str())
    }

    /// None if the roster has no owners.
    pub fn owner_choices(&self) -> impl Iterator<Item = (String, String)> {
        let named = self.owners.clone().into_iter().sorted_by_key(|(_, label)| label.to_lowercase());
        named.chain((!self.owners.is_empty()).then(|| (NO_OWNER.to_owned(), "No owner".to_owned())))
    }
}

#[cfg(test)]
mod tests {
    use super::caseless;

    #[test]
    fn letter_case_is_ignored_in_any_alphabet() {
        for (name, typed) in [("Straße", "STRASSE"), ("İzmir", "izmir"), ("Bölt", "BÖLT"), ("Οδός", "ΟΔΌΣ")]
        {
            assert_eq!(caseless(name), caseless(typed));
        }
    }
}
