//! The published tables, and the statements that write them.
//!
//! Their columns are listed here and not taken from the exports, which may grow: a new column makes
//! Observe track a table again, and that deletes its dataset.

use itertools::Itertools;

use crate::config::SchemaName;
use crate::domain;

const TEXT: &str = "VARCHAR";
const COUNT: &str = "NUMBER(38, 0)";
const AMOUNT: &str = "FLOAT";
const DATE: &str = "DATE";
const FLAG: &str = "BOOLEAN";
/// In UTC, which is how Observe reads a timestamp without a zone.
const TIME: &str = "TIMESTAMP_NTZ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dataset {
    /// Restated.
    Table,
    /// Only ever inserted into, in the order of its first column.
    Event,
    /// Our own record, which is not shared.
    None,
}

pub(super) struct PublishedTable {
    pub name: &'static str,
    pub label: &'static str,
    pub dataset: Dataset,
    pub columns: &'static [(&'static str, &'static str)],
}

pub(super) const DAILY_USAGE: PublishedTable = PublishedTable {
    name: "DAILY_USAGE",
    label: "Daily usage",
    dataset: Dataset::Table,
    columns: &[("DATE", DATE), ("CONSUMER", TEXT), ("QUERIES", COUNT), ("PROVISIONAL", FLAG)],
};

#[rustfmt::skip]
pub(super) const DAILY_COST: PublishedTable = PublishedTable {
    name: "DAILY_COST",
    label: "Daily cost",
    dataset: Dataset::Table,
    columns: &[
        ("DATE", DATE), ("REGION", TEXT), ("CREDITS", AMOUNT), ("BYTES", COUNT), ("COST", AMOUNT),
        ("COMPUTE_COST", AMOUNT), ("TRANSFER_COST", AMOUNT), ("STORAGE_COST", AMOUNT), ("STORED_BYTES", COUNT),
        ("COST_COMPLETE", FLAG), ("RATES", TEXT), ("CURRENCY", TEXT), ("FIRST_FILL", FLAG), ("PROVISIONAL", FLAG),
    ],
};

#[rustfmt::skip]
pub(super) const CONSUMER_STATUS: PublishedTable = PublishedTable {
    name: "CONSUMER_STATUS",
    label: "Consumer status",
    dataset: Dataset::Table,
    columns: &[
        ("SETTLED_DAY", DATE), ("CONSUMER", TEXT), ("NAME", TEXT), ("OWNER", TEXT), ("STATUS", TEXT), ("REASON", TEXT),
        ("FIRST_SEEN", DATE), ("LAST_SEEN", DATE), ("SILENT_DAYS", COUNT), ("QUERIES_7D", COUNT), ("QUERIES_28D", COUNT),
        ("ACTIVE_DAYS_28D", COUNT), ("UNREAD_DAYS_28D", COUNT), ("USERS_28D", COUNT), ("TREND", TEXT), ("REGION", TEXT),
        ("ACCOUNT_NAME", TEXT), ("TIER", TEXT), ("RENEWAL_DATE", DATE), ("INTERNAL", FLAG), ("DELIVERY_FAULT", TEXT),
    ],
};

#[rustfmt::skip]
pub(super) const SIGNALS: PublishedTable = PublishedTable {
    name: "SIGNALS",
    label: "Open signals",
    dataset: Dataset::Table,
    columns: &[
        ("SETTLED_DAY", DATE), ("PRIORITY", COUNT), ("CONSUMER", TEXT), ("NAME", TEXT), ("OWNER", TEXT), ("KIND", TEXT),
        ("PRODUCT", TEXT), ("SINCE", DATE), ("REASON", TEXT), ("ANNUAL_VALUE", AMOUNT), ("RENEWAL_DATE", DATE),
        ("IS_RISK", FLAG), ("CHANCE_GONE", AMOUNT), ("ACCOUNT_NAME", TEXT), ("DELIVERY_FAULT", TEXT),
    ],
};

#[rustfmt::skip]
pub(super) const REVENUE_BRIDGE: PublishedTable = PublishedTable {
    name: "REVENUE_BRIDGE",
    label: "Revenue bridge",
    dataset: Dataset::Table,
    columns: &[
        ("SETTLED_DAY", DATE), ("MONTH", TEXT), ("LAST_DAY", DATE), ("OPENING", AMOUNT), ("NEW", AMOUNT),
        ("EXPANSION", AMOUNT), ("CONTRACTION", AMOUNT), ("CHURN", AMOUNT), ("CLOSING", AMOUNT), ("CUSTOMERS", COUNT),
        ("CUSTOMERS_LOST", COUNT), ("NET_RETENTION_12M", AMOUNT), ("GROSS_RETENTION_12M", AMOUNT),
        ("RETENTION_ASSUMED", FLAG), ("CURRENCY", TEXT),
    ],
};

#[rustfmt::skip]
pub(super) const RENEWALS: PublishedTable = PublishedTable {
    name: "RENEWALS",
    label: "Renewals",
    dataset: Dataset::Table,
    columns: &[
        ("SETTLED_DAY", DATE), ("CONSUMER", TEXT), ("NAME", TEXT), ("OWNER", TEXT), ("RENEWAL_DATE", DATE),
        ("VALUE_BEFORE", AMOUNT), ("VALUE_AFTER", AMOUNT), ("RESULT", TEXT), ("WARNED_DAYS", COUNT), ("WATCHED", FLAG),
        ("CONTACTED", FLAG),
    ],
};

#[rustfmt::skip]
pub(super) const STATUS_CHANGES: PublishedTable = PublishedTable {
    name: "STATUS_CHANGES",
    label: "Status changes",
    dataset: Dataset::Event,
    columns: &[
        ("EVENT_TIME", TIME), ("SETTLED_DAY", DATE), ("CONSUMER", TEXT), ("NAME", TEXT), ("PREVIOUS_STATUS", TEXT),
        ("STATUS", TEXT), ("REASON", TEXT),
    ],
};

#[rustfmt::skip]
pub(super) const COLLECTION_RUNS: PublishedTable = PublishedTable {
    name: "COLLECTION_RUNS",
    label: "Collection runs",
    dataset: Dataset::Event,
    columns: &[
        ("EVENT_TIME", TIME), ("RUN_ID", TEXT), ("STARTED_AT", TIME), ("FINISHED_AT", TIME), ("AS_OF", DATE),
        ("OUTCOME", TEXT), ("STATEMENTS", COUNT), ("ROWS_READ", COUNT), ("ERROR", TEXT),
    ],
};

/// A checksum for each day of each restated table, and one row for the last publish itself.
pub(super) const STATE: PublishedTable = PublishedTable {
    name: "PUBLISH_STATE",
    label: "What sharepulse has published",
    dataset: Dataset::None,
    columns: &[("TABLE_NAME", TEXT), ("DATE", DATE), ("CHECKSUM", TEXT)],
};

pub(super) const ALL: [&PublishedTable; 9] = [
    &DAILY_USAGE,
    &DAILY_COST,
    &CONSUMER_STATUS,
    &SIGNALS,
    &REVENUE_BRIDGE,
    &RENEWALS,
    &STATUS_CHANGES,
    &COLLECTION_RUNS,
    &STATE,
];

/// Those that have a column CONSUMER.
pub(super) const OF_CONSUMERS: [&PublishedTable; 5] =
    [&DAILY_USAGE, &CONSUMER_STATUS, &SIGNALS, &RENEWALS, &STATUS_CHANGES];

/// The statements that are not built from a table's columns, by name.
pub(super) fn sql(name: &str, schema: &SchemaName) -> String {
    let mut blocks = include_str!("statements.sql").split("\n\n");
    let block = blocks.find(|block| block.starts_with(&format!("-- {name}:"))).unwrap_or_default();
    block.trim_end().replace("{database}", &domain::quoted(&schema.database)).replace("{schema}", &schema.to_string())
}

impl PublishedTable {
    /// Whether it holds one settled day, which takes the place of any other.
    pub fn holds_one_day(&self) -> bool {
        self.columns[0].0 == "SETTLED_DAY"
    }

    pub fn create(&self, schema: &SchemaName) -> String {
        let columns = self.columns.iter().map(|(name, kind)| format!("    {name} {kind}")).join(",\n");
        format!(
            "CREATE TABLE IF NOT EXISTS {schema}.{} (\n{columns}\n) CHANGE_TRACKING = TRUE DATA_RETENTION_TIME_IN_DAYS = 1",
            self.name
        )
    }

    /// Takes in its staged rows, each of which is an array of texts and nulls.
    pub fn insert(&self, schema: &SchemaName) -> String {
        let names = self.columns.iter().map(|(name, _)| name).join(", ");
        let cells = self
            .columns
            .iter()
            .enumerate()
            .map(|(index, (_, kind))| match *kind {
                DATE => format!("TO_DATE(r.cells[{index}]::VARCHAR, 'YYYY-MM-DD')"),
                TIME => format!("TO_TIMESTAMP_NTZ(r.cells[{index}]::VARCHAR, 'YYYY-MM-DD HH24:MI:SS.FF3')"),
                _ => format!("CAST(r.cells[{index}]::VARCHAR AS {kind})"),
            })
            .join(", ");
        let order = if self.dataset == Dataset::Event { "\nORDER BY 1" } else { "" };
        format!(
            "INSERT INTO {schema}.{0} ({names})\nSELECT {cells}\nFROM {schema}.PUBLISH_STAGE AS r\nWHERE r.table_name = '{0}'{order}",
            self.name
        )
    }
}

/// Every statement that `publish` may run.
pub fn statements(schema: &SchemaName) -> Vec<String> {
    let named = include_str!("statements.sql")
        .split("\n\n")
        .filter_map(|block| Some(block.strip_prefix("-- ")?.split_once(':')?.0));
    let for_each_table = |name: &str| {
        let tables = match name {
            _ if name.ends_with("consumers") => &OF_CONSUMERS[..],
            _ if name.ends_with("settled day") => &[&CONSUMER_STATUS, &SIGNALS, &REVENUE_BRIDGE, &RENEWALS],
            _ => &[&DAILY_USAGE, &DAILY_COST],
        };
        tables.iter().map(|table| sql(name, schema).replace("{table}", table.name)).collect_vec()
    };
    let named = named.flat_map(for_each_table).dedup();
    let built = ALL.into_iter().flat_map(|table| [table.create(schema), table.insert(schema)]);
    named.chain(built).chain(["BEGIN", "COMMIT", "ROLLBACK"].map(str::to_owned)).collect()
}
