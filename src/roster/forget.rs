//! A roster without the customers who were forgotten. Its source is the user's, and may still list them.

use std::collections::HashSet;

use itertools::Itertools;

use super::contracts::id_key;
use super::customer::Roster;
use super::headings::Columns;
use super::parse::accounts_in;
use super::sheet::Sheet;
use crate::config::{RosterColumn, RosterColumns};
use crate::domain::AccountId;
use crate::facts::{Forgotten, Identifier};
use crate::support::spelling;

impl Roster {
    #[must_use]
    pub(crate) fn without(mut self, forgotten: &Forgotten) -> Self {
        if forgotten.is_empty() {
            return self;
        }
        let accounts = self.accounts.iter().map(|(id, own)| (own.customer.as_str(), id.as_str())).into_group_map();
        let is_theirs = |name: &String| forgotten.has(Identifier::AccountName, name);
        let named =
            self.names.iter().flat_map(|(name, claims)| claims.iter().map(move |own| (own.customer.as_str(), name)));
        let named = named.into_group_map();
        let mut removed = HashSet::new();
        self.customers.retain(|id, customer| {
            let own = accounts.get(id.as_str());
            let has_only_their_names =
                own.is_none() && named.get(id.as_str()).is_some_and(|names| names.iter().copied().all(is_theirs));
            let name = customer.name.as_deref().unwrap_or_default();
            let is_forgotten =
                has_only_their_names || forgotten.has_customer(id, name, own.into_iter().flatten().copied());
            removed.extend(is_forgotten.then(|| id_key(id)));
            !is_forgotten
        });
        // Until it is linked, a contract may spell its id in another way, or be of someone whom the roster lacks.
        let stays = |id: &String| {
            self.customers.contains_key(id) || !(removed.contains(&id_key(id)) || forgotten.has_consumer(id))
        };
        self.contracts.by_customer.retain(|id, _| stays(id));
        self.contracts.names.retain(|id, _| stays(id));
        self.names.retain(|name, _| !is_theirs(name));
        for claims in [&mut self.names, &mut self.organizations] {
            claims.values_mut().for_each(|claims| claims.retain(|own| self.customers.contains_key(&own.customer)));
            claims.retain(|_, claims| !claims.is_empty());
        }
        self.accounts.retain(|account, entitlement| {
            self.customers.contains_key(&entitlement.customer) && !forgotten.has(Identifier::Account, account.as_str())
        });
        self
    }
}

impl Sheet {
    /// The stored result of `roster.query` or `contracts.query`, without the rows of those customers.
    pub(crate) fn without(&self, forgotten: &Forgotten) -> Self {
        let mut sheet = self.clone();
        let Ok(columns) = Columns::find(&self.headings, &RosterColumns::default()) else { return sheet };
        let id_of = |row| spelling::plain(columns.cell(row, RosterColumn::Customer).text);
        let mut customers = self.rows().into_group_map_by(|&row| id_of(row));
        customers.retain(|_, rows| {
            let accounts = rows.iter().flat_map(|&row| accounts_in(row, &columns)).collect_vec();
            rows.iter().any(|&row| {
                let [id, name] = [RosterColumn::Customer, RosterColumn::Name].map(|column| columns.cell(row, column));
                forgotten.has_customer(id.text.trim(), name.text.trim(), accounts.iter().map(AccountId::as_str))
            })
        });
        sheet.remove_rows(|index| customers.contains_key(&id_of(self.row(index))));
        sheet
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_roster_loses_them_under_a_new_id_and_keeps_another_who_got_their_old_one() {
        let json = r#"{"columns":["CUSTOMER_ID","ACCOUNT","REGION"],
            "rows":[[1,["1","BB2","AWS_US_EAST_1"]],[2,["7","AA1","AWS_US_EAST_1"]],[3,["7","",""]]]}"#;
        let mut forgotten = Forgotten::default();
        forgotten.add(Identifier::Consumer, "1");
        forgotten.add_account("PUBLIC.AWS_US_EAST_1.AA1");
        let kept = serde_json::from_str::<Sheet>(json).unwrap().without(&forgotten);
        assert_eq!(kept.rows().map(|row| row.number).collect_vec(), [1]);
    }
}
