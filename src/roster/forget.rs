//! A roster without the customers who were forgotten. Its source is the user's, and may still list them.

use std::collections::BTreeMap;

use super::customer::Roster;
use super::sheet::Sheet;
use crate::facts::{Forgotten, Identifier};

impl Roster {
    #[must_use]
    pub(crate) fn without(mut self, forgotten: &Forgotten) -> Self {
        // A row that was added since may list their accounts under a new id.
        let mut has_others = BTreeMap::<String, bool>::new();
        for (account, entitlement) in self.accounts.iter().filter(|_| !forgotten.is_empty()) {
            *has_others.entry(entitlement.customer.clone()).or_default() |=
                !forgotten.has(Identifier::Account, account.as_str());
        }
        self.customers.retain(|id, _| !forgotten.has(Identifier::Consumer, id) && has_others.get(id) != Some(&false));
        self.accounts.retain(|account, entitlement| {
            self.customers.contains_key(&entitlement.customer) && !forgotten.has(Identifier::Account, account.as_str())
        });
        self
    }
}

impl Sheet {
    pub(crate) fn without(&self, forgotten: &Forgotten) -> Self {
        self.without_customers(|id| forgotten.has(Identifier::Consumer, id))
    }
}
