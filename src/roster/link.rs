//! Works out which accounts are whose: by the roster's locators, names and organizations, and then by people's edits.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::customer::{Customer, Entitlement, LinkedBy, Roster};
use super::edit::{CustomerDetails, Edit, EditKind, EditState};
use super::identity::RosterMemory;
use crate::domain::{AccountId, organization_of};

/// Every `ORGANIZATION.ACCOUNT` that each account has had, in upper case and the newest first.
pub type AccountNames = BTreeMap<AccountId, Vec<String>>;

impl Roster {
    /// Whether [`Self::linked`] has any use for the accounts' names.
    pub fn needs_account_names(&self) -> bool {
        !self.names.is_empty() || !self.organizations.is_empty()
    }

    /// `edits` are oldest first.
    #[must_use]
    pub fn linked(mut self, seen: &AccountNames, memory: &RosterMemory, mut edits: Vec<Edit>) -> Self {
        self.link_by_names(seen);
        for edit in edits.iter_mut().filter(|edit| !edit.has_ended()) {
            edit.state = EditState::Inactive;
        }
        // A link may be to a customer whom a person made, or whose id has changed since.
        self.add_made_customers(&mut edits);
        self.find_new_ids(memory);
        self.adopt_contracts(memory);
        self.apply_links(&mut edits);
        self.follow_accounts(memory);
        self.apply_owners(&mut edits, memory);
        for edit in &mut edits {
            edit.consumer = self.current_id(&edit.consumer).to_owned();
            if matches!(edit.change, EditKind::Reject(_)) && !edit.has_ended() {
                edit.state = EditState::InForce;
            }
        }
        self.note_accounts();
        Self { edits, ..self }
    }

    /// A name that an account once had still links it, so that a link outlives a rename.
    fn link_by_names(&mut self, seen: &AccountNames) {
        let mut matched: HashSet<String> = self.accounts.values().filter_map(|own| own.identifier.clone()).collect();
        for (account, names) in seen {
            matched.extend(names.iter().filter(|name| self.names.contains_key(*name)).cloned());
            let by_name = names.iter().find_map(|name| self.names.get(name));
            let by_organization = || names.iter().find_map(|name| self.organizations.get(organization_of(name)?));
            if let Some(own) = by_name.or_else(by_organization).and_then(|claims| Entitlement::sole(claims)) {
                let identifier = own.identifier.clone().filter(|name| names.first() == Some(name));
                self.accounts.entry(account.clone()).or_insert(Entitlement { identifier, ..own.clone() });
            }
        }
        self.names.retain(|name, _| !matched.contains(name));
    }

    fn add_made_customers(&mut self, edits: &mut [Edit]) {
        let mut decided = BTreeSet::new();
        for edit in edits.iter_mut().rev().filter(|edit| !edit.has_ended()) {
            let is_last = edit.decides().is_some_and(|account| decided.insert(account.clone()));
            let EditKind::Customer(account, CustomerDetails { name, owner, annual_cents, renewal }) =
                edit.change.clone()
            else {
                continue;
            };
            if self.is_overruled(edit, &account) {
                edit.state = EditState::Overruled;
            } else if is_last {
                let owner_email = self.address_of(owner.as_deref());
                let customer = Customer {
                    name: Some(name),
                    owner,
                    owner_email,
                    annual_cents,
                    renewal,
                    is_active: true,
                    ..Customer::default()
                };
                self.customers.insert(account.to_string(), customer);
                self.link_by_person(&account, account.to_string());
                edit.state = EditState::InForce;
            }
        }
    }

    /// Whether the roster has given the account to someone since a person decided on it. An organization says too
    /// little for that, except of an account that was made a customer because the roster lacked it.
    fn is_overruled(&self, edit: &Edit, account: &AccountId) -> bool {
        self.accounts.get(account).is_some_and(|own| match (own.linked_by, &edit.change) {
            (LinkedBy::Person, _) => false,
            (_, EditKind::Customer(..)) => edit.replaced.is_empty(),
            (LinkedBy::Organization, _) => false,
            (_, EditKind::Link(_)) if own.customer == self.current_id(&edit.consumer) => false,
            _ => own.customer != self.current_id(&edit.replaced),
        })
    }

    fn apply_links(&mut self, edits: &mut [Edit]) {
        let mut last = BTreeMap::new();
        for (index, edit) in edits.iter_mut().enumerate().filter(|(_, edit)| !edit.has_ended()) {
            let Some(account) = edit.decides().cloned() else { continue };
            match self.is_overruled(edit, &account) {
                true => edit.state = EditState::Overruled,
                false => drop(last.insert(account, index)),
            }
        }
        // An account that was made a customer may have been linked to another since, and takes its own links along.
        let is_to_an_account = |index: &usize| !self.customers.contains_key(self.current_id(&edits[*index].consumer));
        let (later, first): (Vec<usize>, Vec<usize>) = last.into_values().partition(is_to_an_account);
        for edit in first.into_iter().chain(later) {
            let edit = &mut edits[edit];
            let customer = self.current_id(&edit.consumer).to_owned();
            match &edit.change {
                EditKind::Link(account) if self.customers.contains_key(&customer) => {
                    self.link_by_person(account, customer)
                }
                EditKind::Unlink(account) => drop(self.accounts.remove(account)),
                // While its customer is off the roster, the account is still nobody else's.
                EditKind::Link(account) => {
                    self.accounts.remove(account);
                    continue;
                }
                EditKind::Reject(_) | EditKind::Assign(_) | EditKind::Customer(..) => continue,
            }
            edit.state = EditState::InForce;
        }
    }

    fn link_by_person(&mut self, account: &AccountId, customer: String) {
        let listed = self.accounts.remove(account);
        let is_active = match listed.as_ref().filter(|listed| listed.customer == customer) {
            Some(listed) => listed.is_active,
            None => self.customers[&customer].is_active,
        };
        let identifier = listed.and_then(|listed| listed.identifier);
        self.accounts.insert(
            account.clone(),
            Entitlement { customer, is_active, identifier, line: None, linked_by: LinkedBy::Person },
        );
    }

    fn apply_owners(&mut self, edits: &mut [Edit], memory: &RosterMemory) {
        let mut last = BTreeMap::new();
        for (index, edit) in edits.iter_mut().enumerate().filter(|(_, edit)| !edit.has_ended()) {
            let EditKind::Assign(owner) = &edit.change else { continue };
            let id = self.current_id(&edit.consumer);
            let listed = self.customers.get(id).and_then(|customer| customer.owner.as_deref());
            if id != edit.consumer && listed.is_some() && !self.is_same_company(&edit.consumer, id, memory) {
                continue;
            }
            // A file that has lost its owners has not chosen another.
            if listed.is_none_or(|listed| listed.to_lowercase() == edit.replaced.to_lowercase()) {
                last.insert(id.to_owned(), (index, Some(owner.clone()).filter(|owner| !owner.is_empty())));
            } else if id == edit.consumer {
                edit.state = EditState::Overruled;
            }
        }
        let addresses: Vec<_> = last.values().map(|(_, owner)| self.address_of(owner.as_deref())).collect();
        for ((id, (index, owner)), owner_email) in last.into_iter().zip(addresses) {
            let customer = match self.customers.get_mut(&id) {
                Some(customer) => customer,
                None => self.others.entry(id).or_default(),
            };
            customer.owner = owner;
            customer.owner_email = owner_email;
            edits[index].state = EditState::InForce;
        }
    }

    /// Whether a customer only has a new id, and has not taken in the one who had the former.
    fn is_same_company(&self, former: &str, id: &str, memory: &RosterMemory) -> bool {
        let (name, known) = memory.last_known(former);
        let mut accounts = self.accounts.iter().filter(|(_, own)| own.customer == id).map(|(account, _)| account);
        name.is_some() && self.customers.get(id).is_some_and(|customer| customer.name == name)
            || accounts.all(|account| known.contains(account) || account.as_str() == former)
    }

    /// An owner whom a person gave by name has the address that the roster gives that name.
    fn address_of(&self, owner: Option<&str>) -> Option<String> {
        let owner = owner?;
        let mut namesakes = self
            .customers
            .values()
            .filter(|other| other.owner.as_ref().is_some_and(|other| other.eq_ignore_ascii_case(owner)));
        namesakes.find_map(|other| other.owner_email.clone())
    }
}
