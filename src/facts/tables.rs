//! The tables of facts: their names, keys and columns. A new table is one entry here.

use polars::prelude::{DataFrame, DataType, Field, Schema};

use super::column::*;
use crate::domain::{AccountId, View};

macro_rules! tables {
    ($($(#[$doc:meta])* $variant:ident = $name:literal of $view:ident, key $key:expr, values $values:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum FactTable {
            $($(#[$doc])* $variant,)*
        }

        const TABLES: &[FactTable] = &[$(FactTable::$variant),*];
        const DESCRIPTIONS: &[TableDescription] =
            &[$(TableDescription { name: $name, view: View::$view, key: &$key, values: &$values }),*];
    };
}

struct TableDescription {
    name: &'static str,
    view: View,
    key: &'static [&'static str],
    values: &'static [&'static str],
}

// The tables of one view stand together. The first has a row for every day on which the view has one.
tables! {
    /// Queries by day, account and set of listings, with the account's names on that day.
    Usage = "usage" of Access, key [ACCOUNT, LISTINGS, DATE], values [QUERIES, NAME, ACCOUNT_NAME];
    /// The same, for each object.
    Objects = "objects" of Access, key [ACCOUNT, LISTINGS, OBJECT, DATE], values [QUERIES];
    /// The same, for each column of each object. [`History::stored_rows`](super::History::stored_rows) gives fewer rows.
    Columns = "columns" of Access, key [ACCOUNT, LISTINGS, OBJECT, COLUMN, DATE], values [QUERIES];
    /// The same, for each query type.
    Types = "types" of Access, key [ACCOUNT, LISTINGS, QUERY_TYPE, DATE], values [QUERIES];
    /// Credits and bytes by day, region and fulfillment group.
    Refresh = "refresh" of Refresh, key [REGION, GROUP, DATE], values [LISTINGS, BYTES, CREDITS];
    /// The last time of each kind of event, by day, account and listing.
    Events = "events" of Events, key [ACCOUNT, LISTINGS, EVENT, DATE], values [AT, NAME, ACCOUNT_NAME];
    /// The names that events give each listing, by day.
    EventTitles = "event_titles" of Events, key [LISTINGS, DATE], values [TITLE, SQL_NAME];
    /// Distinct users by day, account and listing.
    Users = "users" of Consumption, key [ACCOUNT, LISTINGS, DATE], values [USERS_1D, USERS_7D, USERS_28D];
    /// The names that consumption gives each listing, by day.
    UserTitles = "user_titles" of Consumption, key [LISTINGS, DATE], values [TITLE, SQL_NAME];
    /// Average bytes by day, region and database.
    Storage = "storage" of Storage, key [REGION, GROUP, DATE], values [LISTINGS, BYTES, FAILSAFE_BYTES];
    /// Snowflake's own estimate by day, region and service.
    Billed = "billed" of Billing, key [REGION, GROUP, DATE], values [CURRENCY, USAGE, AMOUNT];
    /// The last time of each state of a paid listing, with its trial and its term, by day, account and listing.
    Plans = "plans" of Plans, key [ACCOUNT, LISTINGS, EVENT, DATE], values [AT, TRIAL_END, NAME, ACCOUNT_NAME, TERM_START, TERM_END, AUTO_RENEWS];
    /// Gross charges by day, account, listing and type of charge.
    Charges = "charges" of Revenue, key [ACCOUNT, LISTINGS, EVENT, DATE], values [ACCOUNT_NAME, TITLE, CURRENCY, UNITS, AMOUNT];
    /// Views, clicks and requests by day, region and listing, with the accounts that they came from.
    Telemetry = "telemetry" of Telemetry, key [REGION, LISTINGS, EVENT, EXCHANGE, DATE], values [TITLE, EVENTS, VISITORS];
    /// The contract's rates by day, region and service.
    Rates = "rates" of RateSheet, key [REGION, GROUP, DATE], values [CURRENCY, LOWEST, HIGHEST];
    /// Live reshares by day, account and listing.
    Reshares = "reshares" of Reshares, key [ACCOUNT, LISTINGS, DATE], values [RESHARES, NAME, ACCOUNT_NAME];
    /// Each installed app on each day of a read. Its listing has its SQL name, and its event is the hash of its own name.
    Apps = "apps" of Apps, key [ACCOUNT, LISTINGS, EVENT, DATE], values [ACCOUNT_NAME, TITLE, VERSION, PATCH, UPGRADE_STATE, UPGRADE_FAILURE, DISABLEMENT, HEALTH];
}

impl FactTable {
    pub fn all() -> impl Iterator<Item = Self> {
        View::ALL.into_iter().flat_map(Self::of).copied()
    }

    /// The tables that a view fills. The first has a row for every day on which the view has one.
    pub fn of(view: View) -> &'static [Self] {
        let view_of = |table: &Self| table.description().view;
        TABLES
            .chunk_by(|one, next| view_of(one) == view_of(next))
            .find(|tables| view_of(&tables[0]) == view)
            .unwrap_or_default()
    }

    fn description(self) -> &'static TableDescription {
        &DESCRIPTIONS[self as usize]
    }

    pub(crate) fn view(self) -> View {
        self.description().view
    }

    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// The columns that tell one row from another, in the order by which rows are stored.
    pub fn key(self) -> &'static [&'static str] {
        self.description().key
    }

    /// Whether a row's account may be that of another region. Some views give none, or that of a billing address.
    pub(crate) fn may_misplace(self, account: &AccountId) -> bool {
        matches!(self, Self::Plans | Self::Charges | Self::Apps)
            || (self == Self::Events && account.region().is_unknown())
    }

    pub fn schema(self) -> Schema {
        let field = |&name: &&str| {
            let kind = match name {
                DATE => DataType::Date,
                QUERIES | BYTES | FAILSAFE_BYTES | AT | TRIAL_END | USERS_1D | USERS_7D | USERS_28D | EVENTS
                | VISITORS | TERM_START | TERM_END | AUTO_RENEWS | RESHARES | PATCH => DataType::Int64,
                CREDITS | USAGE | AMOUNT | UNITS | LOWEST | HIGHEST => DataType::Float64,
                _ => DataType::String,
            };
            Field::new(name.into(), kind)
        };
        self.key().iter().chain(self.description().values).map(field).collect()
    }

    pub fn empty(self) -> DataFrame {
        DataFrame::empty_with_schema(&self.schema())
    }
}
