//! What searching and filtering consumers needs, worked out once for each snapshot.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::analysis::{Consumer, Inputs, Snapshot};
use crate::domain::Owner;
use crate::notify::Routes;
use crate::support::spelling;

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
    /// As [`sort_key`] gives their name.
    pub sort_key: String,
}

/// Text as it is searched and sorted: in upper case, and without accents or apostrophes. So `Straße` meets `STRASSE`,
/// `Société` meets `societe`, and `L’Oréal` meets `l'oreal`.
pub(super) fn caseless(text: &str) -> String {
    if text.is_ascii() {
        return text.replace(['\'', '`'], "").to_ascii_uppercase();
    }
    let mut plain = String::new();
    for letter in text.to_lowercase().nfkd() {
        match spelling::unaccented(letter) {
            Some(letters) => plain += letters,
            None => plain.push(letter),
        }
    }
    plain.to_uppercase()
}

/// Orders names as people do: `Émile` is among the Es, and `Team 2` comes before `Team 10`.
pub(super) fn sort_key(name: &str) -> String {
    let runs = caseless(name)
        .chars()
        .chunk_by(char::is_ascii_digit)
        .into_iter()
        .map(|(is_number, run)| (is_number, run.collect::<String>()))
        .collect_vec();
    runs.into_iter().map(|(is_number, run)| if is_number { format!("{run:0>20}") } else { run }).collect()
}

impl IndexEntry {
    /// Their owners, each as the filter shows them.
    pub fn owner_names(&self) -> String {
        self.owners.iter().filter_map(|owner| owner.name.as_ref().or(owner.address.as_ref())).join("; ")
    }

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
            index.regions.extend(consumer.regions.iter().cloned());
            index.tiers.extend(consumer.customer.tier.clone());
            let accounts = consumer.accounts.iter().flat_map(|own| [&own.account].into_iter().chain(&own.account_name));
            let text = caseless(&[&consumer.name, &consumer.id].into_iter().chain(accounts).join("\n"));
            index.entries.push(IndexEntry { text, owners, sort_key: sort_key(&consumer.name) });
        }
        index.tiers = std::mem::take(&mut index.tiers).into_iter().unique_by(|tier| tier.to_lowercase()).collect();
        index.unite_owners();
        index
    }

    /// One row may give an owner's name, another their address, and a third both. Each becomes the same owner.
    fn unite_owners(&mut self) {
        let key = |name: &str| caseless(name).split([' ', ',']).filter(|word| !word.is_empty()).sorted().join(" ");
        let all = self.entries.iter().flat_map(|entry| &entry.owners).unique().cloned();
        let (mut by_name, mut by_address) = (HashMap::<String, Vec<Owner>>::new(), HashMap::<String, Owner>::new());
        for owner in all.sorted_by_key(|owner| (owner.address.is_none(), owner.name.is_none())) {
            let first = owner
                .address
                .as_ref()
                .map_or(&owner, |address| by_address.entry(address.clone()).or_insert_with(|| owner.clone()));
            owner.name.iter().for_each(|name| by_name.entry(key(name)).or_default().push(first.clone()));
        }
        for owner in self.entries.iter_mut().flat_map(|entry| &mut entry.owners) {
            let namesakes = owner.name.as_ref().and_then(|name| by_name.get(&key(name)));
            // A name that two addresses have is neither's.
            let named = namesakes
                .filter(|all| all.iter().filter_map(|one| one.address.as_ref()).all_equal())
                .and_then(|all| all.first());
            if let Some(known) = owner.address.as_ref().map_or(named, |address| by_address.get(address)) {
                owner.clone_from(known);
            }
            if let Some(value) = owner.address.as_ref().or(owner.name.as_ref()) {
                self.owners.insert(value.clone(), owner.name.clone().unwrap_or_else(|| value.clone()));
            }
        }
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
        let named = self.owners.clone().into_iter().sorted_by_key(|(_, label)| sort_key(label));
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
