//! Links accounts, assigns owners and makes customers, from the console or from the shell. Each edit can be undone.

use chrono::NaiveDate;
use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::analysis::Consumer;
use crate::domain::{AccountId, Author, Owner, WrittenCurrency, WrittenNumber};
use crate::roster::{CustomerDetails, Edit, EditKind, EditState, Roster, Stamp};
use crate::store::Store;
use crate::support::error::{Error, Result};
use crate::support::{clock, format, spelling};

/// The most characters of a customer's name, or of their owners.
pub const LONGEST_FIELD: usize = 200;
/// No contract is worth more in a year, in any currency.
const LARGEST_VALUE: f64 = 1e13;

/// Gathers one person's edits, which [`Editor::save`] stores together.
pub struct Editor<'a> {
    roster: &'a Roster,
    stamp: Stamp,
    added: Vec<Edit>,
    undone: Vec<&'a str>,
}

impl<'a> Editor<'a> {
    pub fn new(roster: &'a Roster, author: Author, today: NaiveDate) -> Self {
        Self { roster, stamp: Stamp { author, at: clock::now(), day: today }, added: Vec::new(), undone: Vec::new() }
    }

    /// A consumer whom the roster lacks becomes a customer by this, as two accounts need an id in common.
    pub fn link(&mut self, account: &AccountId, customer: &Consumer) -> Result<()> {
        match (self.roster.consumer_of(account) == customer.id, customer.is_on_roster) {
            (true, true) => return Ok(()),
            (true, false) => {
                return Err(
                    Error::usage("an account cannot be linked to itself").hint("name a customer, or another account")
                );
            }
            (false, true) => {}
            (false, false) => {
                let details = CustomerDetails {
                    name: customer.name.clone(),
                    owner: customer.customer.owner.clone(),
                    ..CustomerDetails::default()
                };
                self.make_customer(customer, details)?;
            }
        }
        self.add(&customer.id, EditKind::Link(account.clone()), self.listed_under(account));
        Ok(())
    }

    pub fn unlink(&mut self, account: &AccountId) {
        if let Some(own) = self.roster.accounts.get(account) {
            self.add(&own.customer, EditKind::Unlink(account.clone()), self.listed_under(account));
        }
    }

    /// Takes back all that people have decided of an account, so that the roster alone says whose it is.
    pub fn clear(&mut self, account: &AccountId) {
        let own = self.roster.edits.iter().filter(|edit| !edit.has_ended() && edit.decides() == Some(account));
        self.undone.extend(own.map(|edit| edit.id.as_str()));
    }

    pub fn reject(&mut self, account: &AccountId, customer: &Consumer) {
        let change = EditKind::Reject(account.clone());
        if !self
            .roster
            .edits
            .iter()
            .any(|edit| !edit.has_ended() && edit.change == change && edit.consumer == customer.id)
        {
            self.add(&customer.id, change, String::new());
        }
    }

    /// `None` leaves them without an owner.
    pub fn assign(&mut self, consumer: &Consumer, owner: Option<&str>) -> Result<()> {
        let owner = owner.map(checked_owner).transpose()?;
        if owner.as_deref() != consumer.owner() {
            let earlier = self.assignments(consumer).find(|edit| edit.state == EditState::InForce);
            let replaced = earlier.map_or(consumer.owner().unwrap_or_default(), |edit| &edit.replaced).to_owned();
            self.add(&consumer.id, EditKind::Assign(owner.unwrap_or_default()), replaced);
        }
        Ok(())
    }

    /// Takes back every assignment, so that the roster alone says who owns them.
    pub fn clear_owner(&mut self, consumer: &Consumer) {
        let own = self.assignments(consumer).map(|edit| edit.id.as_str()).collect_vec();
        self.undone.extend(own);
    }

    /// Makes a customer of a consumer whom the roster lacks, or changes one who was made so.
    pub fn make_customer(&mut self, consumer: &Consumer, details: CustomerDetails) -> Result<()> {
        let earlier = self.roster.made_customer(&consumer.id);
        if consumer.is_on_roster && earlier.is_none() {
            return Err(Error::usage(
                "they are on the roster already, so their name, value and renewal are changed there",
            ));
        }
        let mut details = CustomerDetails {
            name: checked_field(&details.name, "name")?,
            owner: details.owner.as_deref().map(checked_owner).transpose()?,
            ..details
        };
        // An owner who was assigned stays so, and outlasts an undo of this.
        let is_assigned = self.assignments(consumer).any(|edit| edit.state == EditState::InForce);
        if is_assigned {
            self.assign(consumer, details.owner.as_deref())?;
            details.owner = earlier.and_then(|earlier| earlier.owner.clone());
        }
        if earlier != Some(&details) {
            let account = AccountId::stored(&consumer.id);
            let replaced = self.listed_under(&account);
            self.add(&consumer.id, EditKind::Customer(account, details), replaced);
        }
        Ok(())
    }

    pub fn undo(&mut self, id: &str) -> Result<()> {
        let edit = self.roster.edits.iter().find(|edit| edit.id == id.trim());
        let edit = edit.ok_or_else(|| {
            Error::usage(format!("no edit has the id {:?}", format::clipped(id, 40)))
                .hint("`sharepulse export roster-edits` lists them")
        })?;
        if !edit.has_ended() {
            self.undone.push(&edit.id);
        }
        Ok(())
    }

    /// How many edits it added or undid. There are none if all was so already.
    pub fn save(self, store: &Store) -> Result<usize> {
        let count = self.added.len() + self.undone.len();
        if count > 0 {
            let journal = store.journal()?;
            journal.remember(self.roster, self.stamp.day)?;
            journal.change_edits(&self.added, &self.undone, &self.stamp)?;
        }
        Ok(count)
    }

    fn add(&mut self, consumer: &str, change: EditKind, replaced: String) {
        let id = format!(
            "{:016x}",
            xxh3_64(format!("{} {} {}", self.stamp.at, self.added.len(), self.stamp.author.name).as_bytes())
        );
        self.added.push(Edit {
            id,
            consumer: consumer.to_owned(),
            change,
            replaced,
            made: self.stamp.clone(),
            state: EditState::InForce,
        });
    }

    fn assignments(&self, consumer: &Consumer) -> impl Iterator<Item = &'a Edit> {
        let own = self.roster.edits.iter().filter(|edit| edit.consumer == consumer.id && !edit.has_ended());
        own.filter(|edit| matches!(edit.change, EditKind::Assign(_)))
    }

    /// The customer that the roster itself gives an account, or an empty text.
    fn listed_under(&self, account: &AccountId) -> String {
        match self.roster.edits.iter().rfind(|edit| !edit.has_ended() && edit.decides() == Some(account)) {
            Some(edit) => edit.replaced.clone(),
            None => self.roster.accounts.get(account).map(|own| own.customer.clone()).unwrap_or_default(),
        }
    }
}

fn checked_field(text: &str, what: &str) -> Result<String> {
    let text = spelling::trimmed(text);
    match text.chars().count() {
        0 => Err(Error::usage(format!("the {what} is empty"))),
        1..=LONGEST_FIELD if !text.contains(char::is_control) => Ok(text.to_owned()),
        _ => Err(Error::usage(format!("the {what} must be one line of at most {LONGEST_FIELD} characters"))),
    }
}

fn checked_owner(text: &str) -> Result<String> {
    let owner = checked_field(text, "owner")?;
    match Owner::parse_list(&owner).is_some_and(|owners| !owners.is_empty()) {
        true => Ok(owner),
        false => {
            Err(Error::usage(format!("{owner:?} is not a name or a mail address, or several with ; between them")))
        }
    }
}

/// An annual value as a person typed it, in hundredths of the roster's currency.
pub fn annual_cents(text: &str, currency: &str) -> Result<u64> {
    let wrong = |why: &str| Error::usage(format!("the annual value {:?} {why}", format::clipped(text, 40)));
    let number = WrittenNumber::parse(text).ok_or_else(|| wrong("is not an amount such as 120000"))?;
    if number.currency.is_some_and(|written: WrittenCurrency| written.code(Some(currency)) != Some(currency)) {
        return Err(wrong(&format!("is not in {currency}, as the other annual values are")));
    }
    // Money has two decimals at most, so a mark before three digits is one for thousands.
    let value = number.certain_value().or_else(|| number.value(number.mark_if_grouped()?));
    let value =
        value.filter(|value| (0.0..LARGEST_VALUE).contains(value)).ok_or_else(|| wrong("is negative or too large"))?;
    Ok((value * 100.0).round() as u64)
}
