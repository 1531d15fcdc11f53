//! Rows of accounts that Snowflake names, written as CSV. All are in AWS_US_EAST_1.

use super::{AS_OF, Sandbox, csv_of, days};

/// A locator, an `ORGANIZATION.ACCOUNT`, and a company's name.
pub type NamedAccount = (&'static str, &'static str, &'static str);

pub const ACME_PROD: NamedAccount = ("AA1", "ACME.PROD", "Acme, Inc.");
pub const ACME_DEV: NamedAccount = ("AA2", "ACME.DEV", "Acme, Inc.");
pub const BOLT: NamedAccount = ("BB1", "BOLTWORKS.MAIN", "Bolt Works");
pub const START: &str = "2025-11-01";

/// So many queries on each day of `first..last`. Without `last`, it goes on to the day of the sandbox's import.
pub fn using(
    (locator, account, company): (&str, &str, &str),
    listing: &str,
    span: &str,
    per_day: usize,
) -> Vec<Vec<String>> {
    let (first, last) = span.split_once("..").unwrap_or((span, span));
    let (organization, account) = account.split_once('.').unwrap();
    let row = |(day, number): (String, usize)| {
        let token = format!("{locator}-{listing}-{day}-{number}");
        [&token, &day, "AWS_US_EAST_1", listing, locator, organization, account, company].map(str::to_owned).to_vec()
    };
    let days = days(if first.is_empty() { START } else { first }, if last.is_empty() { AS_OF } else { last });
    days.flat_map(|day| (0..per_day).map(move |number| (day.to_string(), number))).map(row).collect()
}

pub fn named_access_csv(rows: &[Vec<Vec<String>>]) -> String {
    let header = "QUERY_TOKEN,QUERY_DATE,SNOWFLAKE_REGION,LISTING_GLOBAL_NAME,CONSUMER_ACCOUNT_LOCATOR,\
        CONSUMER_ACCOUNT_ORGANIZATION,CONSUMER_ACCOUNT_NAME,CONSUMER_NAME";
    csv_of(header, rows.concat())
}

/// Each row is its date, type, locator, listing and title, divided by commas.
pub fn listing_events_csv(rows: &[&str]) -> String {
    let header =
        "EVENT_DATE,EVENT_TYPE,CONSUMER_ACCOUNT_LOCATOR,LISTING_GLOBAL_NAME,LISTING_DISPLAY_NAME,SNOWFLAKE_REGION";
    rows.iter().fold(header.to_owned(), |file, row| format!("{file}\n{row},AWS_US_EAST_1")) + "\n"
}

impl Sandbox {
    /// With a roster file and a port for the daemon, besides `config`.
    pub fn with_roster(config: &str, roster: &str, files: &[&str]) -> Self {
        let sandbox = Self::new(&format!("[roster]\nfile = 'roster.csv'\n[server]\nlisten = '127.0.0.1:0'\n{config}"));
        sandbox.write("roster.csv", roster);
        sandbox.import(files).ok();
        sandbox
    }

    /// As `columns`, with each account's id cut to its locator.
    pub fn short(&self, table: &str, columns: &[&str]) -> Vec<String> {
        self.columns(table, columns).iter().map(|row| row.replace("PUBLIC.AWS_US_EAST_1.", "")).collect()
    }
}
