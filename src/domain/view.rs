//! The Snowflake views that sharepulse reads.

use std::fmt;

/// A day is settled once this many days have passed, as the views lag by up to two.
pub const LAG_DAYS: i64 = 3;
/// How far back Snowflake keeps the views.
pub const RETAINED_DAYS: i64 = 365;

macro_rules! views {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $date_column:literal, $subject:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum View {
            $($(#[$doc])* $variant,)*
        }

        impl View {
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub const fn date_column(self) -> &'static str {
                [$($date_column),*][self as usize]
            }

            /// What a reader of the report would call it.
            pub fn subject(self) -> &'static str {
                [$($subject),*][self as usize]
            }
        }
    };
}

// How each is read is described in a file of its own, in `source::views`.
views! {
    Access = "LISTING_ACCESS_HISTORY", "QUERY_DATE", "usage";
    Refresh = "LISTING_AUTO_FULFILLMENT_REFRESH_DAILY", "USAGE_DATE", "cost";
    Events = "LISTING_EVENTS_DAILY", "EVENT_DATE", "installs";
    Consumption = "LISTING_CONSUMPTION_DAILY", "EVENT_DATE", "distinct users";
    Storage = "LISTING_AUTO_FULFILLMENT_DATABASE_STORAGE_DAILY", "USAGE_DATE", "storage";
    /// Snowflake's own estimate, which is in another schema and needs another grant.
    Billing = "LISTING_AUTO_FULFILLMENT_USAGE_HISTORY", "USAGE_DATE", "Snowflake's own figure";
    Plans = "PAID_LISTING_ACCESS_AND_CHANGE_LOG", "EVENT_DATE", "trials and terms";
    Revenue = "MONETIZED_USAGE_DAILY", "USAGE_DATE", "revenue";
    Telemetry = "LISTING_TELEMETRY_DAILY", "EVENT_DATE", "listing views";
    /// The contract's rates, which are in the same schema as `Billing`.
    RateSheet = "RATE_SHEET_DAILY", "DATE", "contract rates";
    Reshares = "RESHARED_LISTING_CONSUMPTION_DAILY", "EVENT_DATE", "reshares";
    /// It has no date of its own. A file may give the day of its export in this column.
    Apps = "APPLICATION_STATE", "SNAPSHOT_DATE", "the state of apps";
}

impl View {
    /// In the order in which they are collected.
    pub const ALL: [Self; 12] = [
        Self::Access,
        Self::Refresh,
        Self::Storage,
        Self::Events,
        Self::Consumption,
        Self::Plans,
        Self::Revenue,
        Self::Telemetry,
        Self::Reshares,
        Self::Apps,
        Self::Billing,
        Self::RateSheet,
    ];

    /// Whether the product works without it. Such a view moves no settled day.
    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Access | Self::Refresh)
    }

    /// Whether it has a row only when something happens, so that months without one are normal.
    pub(crate) fn is_log(self) -> bool {
        matches!(self, Self::Events | Self::Plans | Self::Revenue | Self::Telemetry | Self::Reshares | Self::Apps)
    }

    /// Whether it shows only the present. Each read is stored under its own day.
    pub(crate) fn is_snapshot(self) -> bool {
        self == Self::Apps
    }

    /// Whether only a provider who has paid listings, reshares or apps misses it.
    pub(crate) fn is_for_some_providers(self) -> bool {
        matches!(self, Self::Plans | Self::Revenue | Self::Telemetry | Self::Reshares | Self::Apps)
    }

    /// Whether it is about the whole organization. Those are read only with `cost.check`.
    pub(crate) fn is_of_organization(self) -> bool {
        matches!(self, Self::Billing | Self::RateSheet)
    }

    /// Whether Snowflake may change a day's rows until some time after its month has ended.
    pub(crate) fn changes_until_month_closes(self) -> bool {
        matches!(self, Self::RateSheet | Self::Billing | Self::Revenue)
    }

    pub fn schema(self) -> &'static str {
        if self.is_of_organization() { "SNOWFLAKE.ORGANIZATION_USAGE" } else { "SNOWFLAKE.DATA_SHARING_USAGE" }
    }

    /// The narrowest role that may read it. In an organization account it is an application role, and elsewhere a database role.
    pub fn viewer_role(self) -> &'static str {
        if self.is_of_organization() {
            "SNOWFLAKE.ORGANIZATION_BILLING_VIEWER"
        } else {
            "SNOWFLAKE.SHARING_USAGE_VIEWER"
        }
    }
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
