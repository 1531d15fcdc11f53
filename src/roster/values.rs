//! The roster's history: what it said of each customer's value and renewal, each time that this changed.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use chrono::{DateTime, NaiveDate, Utc};

use super::customer::{Customer, Roster};

/// What a roster says of a customer, apart from their accounts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ListedValue {
    pub annual_cents: Option<u64>,
    /// As the roster marked its values, if it did.
    pub currency: Option<String>,
    pub start: Option<NaiveDate>,
    pub renewal: Option<NaiveDate>,
    pub is_active: bool,
    pub is_internal: bool,
    /// Whether contracts stood in place of the value.
    pub has_contracts: bool,
    pub name: Option<String>,
    pub tier: Option<String>,
    pub owner: Option<String>,
}

/// It is never changed once it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueRecord {
    /// Their id at the time.
    pub consumer: String,
    pub at: DateTime<Utc>,
    /// The day on which it was seen.
    pub day: NaiveDate,
    /// `None` once they are off the roster.
    pub value: Option<ListedValue>,
    /// Whether it is of the first roster that had any annual value, which stands for the time before.
    pub is_first: bool,
    /// The day from which a person had it apply, with their name.
    pub restated: Option<(NaiveDate, String)>,
}

impl Roster {
    /// The customers as the roster and people's edits give them, whatever their contracts say.
    fn listed(&self) -> impl Iterator<Item = (&str, ListedValue)> {
        self.customers.iter().filter_map(|(id, customer)| {
            let Customer { annual_cents, start, renewal, is_active, is_internal, .. } =
                *self.as_listed.get(id).map_or(Some(customer), Option::as_ref)?;
            let currency = self.currency.clone().filter(|_| annual_cents.is_some());
            let (name, tier, owner) = (customer.name.clone(), customer.tier.clone(), customer.owner.clone());
            let has_contracts = self.contracts.by_customer.contains_key(id);
            let value = ListedValue {
                annual_cents,
                currency,
                start,
                renewal,
                is_active,
                is_internal,
                has_contracts,
                name,
                tier,
                owner,
            };
            Some((id.as_str(), value))
        })
    }

    /// The hash changes whenever [`Self::unrecorded`] may have something new.
    pub fn hash_values(&self, hasher: &mut impl Hasher) {
        self.listed().filter(|(_, value)| value.is_worth_keeping()).for_each(|listed| listed.hash(hasher));
    }

    /// Today's roster as records: one for each customer who has or has had a value or a renewal date.
    pub fn as_records(&self, recorded: &[ValueRecord], today: NaiveDate, at: DateTime<Utc>) -> Vec<ValueRecord> {
        // A look back with `--as-of` must not date a change before those that are known.
        let day = recorded.iter().map(|record| record.day).filter(|day| *day <= at.date_naive()).fold(today, Ord::max);
        let has_value = |value: &Option<ListedValue>| value.as_ref().is_some_and(|value| value.annual_cents.is_some());
        let is_first = !recorded.iter().any(|record| has_value(&record.value));
        // Without its file or its query, a roster does not say that anyone has left.
        let known = recorded.iter().map(|record| record.consumer.as_str());
        let mut values: BTreeMap<&str, Option<ListedValue>> =
            known.filter(|id| self.is_given() || self.customers.contains_key(*id)).map(|id| (id, None)).collect();
        for (id, value) in self.listed() {
            if value.is_worth_keeping() || values.contains_key(id) {
                values.insert(id, Some(value));
            }
        }
        let record = |(id, value): (&str, Option<ListedValue>)| {
            let is_first = is_first && has_value(&value);
            ValueRecord { consumer: id.to_owned(), at, day, value, is_first, restated: None }
        };
        values.into_iter().map(record).collect()
    }

    /// Those of them that differ from the last that was recorded. `recorded` is oldest first.
    pub fn unrecorded(&self, recorded: &[ValueRecord], today: NaiveDate, at: DateTime<Utc>) -> Vec<ValueRecord> {
        let last: BTreeMap<_, _> = recorded.iter().map(|record| (&record.consumer, &record.value)).collect();
        let mut records = self.as_records(recorded, today, at);
        records.retain(|record| last.get(&record.consumer) != Some(&&record.value));
        records
    }
}

impl ListedValue {
    fn is_worth_keeping(&self) -> bool {
        self.annual_cents.is_some() || self.renewal.is_some() || self.has_contracts
    }
}
