//! Every customer's contracts and renewal dates.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::customer::CustomerContracts;

#[derive(Clone, Debug, Default)]
pub struct ContractBook {
    pub today: NaiveDate,
    /// That of the annual values.
    pub currency: String,
    /// By id. Only those who have had an annual value or a renewal date.
    pub customers: BTreeMap<String, CustomerContracts>,
    /// The day on which the roster's values were first seen. They stand for the time before.
    pub first_recorded: Option<NaiveDate>,
    /// What contracts give as their product, and no listing is called.
    pub unknown_products: BTreeSet<String>,
    /// Those whom the roster has as paying today, while none of their contracts is in force.
    pub without_a_contract: Vec<String>,
}

impl ContractBook {
    /// Those whom the bridge and the renewals are about.
    pub fn external(&self) -> impl Iterator<Item = &CustomerContracts> + Clone {
        self.customers.values().filter(|customer| !customer.is_internal)
    }

    pub fn has_values(&self) -> bool {
        self.external().any(|customer| !customer.contracts.is_empty())
    }
}
