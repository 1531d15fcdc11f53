//! A change that a person made to the roster within sharepulse. It is kept apart from the file, and applied on top of it.

use chrono::{DateTime, NaiveDate, Utc};

use crate::domain::{AccountId, Author};

/// It is never changed once it is stored, but it may end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub id: String,
    /// The customer that it is about, or the account if that has none.
    pub consumer: String,
    pub change: EditKind,
    /// What the roster said of the same thing at the time: the account's customer, or the owner. It may be empty.
    /// If the roster comes to say something else, that is the later change, and it wins.
    pub replaced: String,
    pub made: Stamp,
    pub state: EditState,
}

/// The names are stored and exported.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum EditKind {
    Link(AccountId),
    /// The account is nobody's, whatever the roster says.
    Unlink(AccountId),
    /// The account is not to be suggested for the customer.
    Reject(AccountId),
    /// The owner, as a cell of the roster would give them. It is empty for nobody.
    Assign(String),
    /// The account becomes a customer, and its id is theirs.
    Customer(AccountId, CustomerDetails),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CustomerDetails {
    pub name: String,
    pub owner: Option<String>,
    pub annual_cents: Option<u64>,
    pub renewal: Option<NaiveDate>,
}

/// Who did something, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub author: Author,
    pub at: DateTime<Utc>,
    /// The date that sharepulse went by, which `--as-of` may have set.
    pub day: NaiveDate,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditState {
    InForce,
    /// A later edit has taken its place, or its customer is off the roster. It holds again if that changes.
    Inactive,
    Undone(Stamp),
    /// The roster has changed since.
    Overruled,
}

impl EditKind {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

impl Edit {
    pub fn account(&self) -> Option<&AccountId> {
        match &self.change {
            EditKind::Link(account)
            | EditKind::Unlink(account)
            | EditKind::Reject(account)
            | EditKind::Customer(account, _) => Some(account),
            EditKind::Assign(_) => None,
        }
    }

    /// The account, if it says whose that is.
    pub fn decides(&self) -> Option<&AccountId> {
        self.account().filter(|_| !matches!(self.change, EditKind::Reject(_)))
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, EditState::Undone(_) | EditState::Overruled)
    }
}
