//! The cells that name a customer's accounts: by locator and region, by name, or by organization.

use itertools::Itertools;

use crate::domain::{AccountId, Region, is_plain};
use crate::support::error::{Error, Result};
use crate::support::spelling;

/// One value of `CONSUMER_ACCOUNT`.
pub(super) enum WrittenAccount {
    /// With its region, if that is written after it as in `xy12345.us-east-1`.
    Locator(String, Option<Region>),
    Name(String),
}

/// All that one row says of accounts.
#[derive(Default)]
pub(super) struct RowAccounts {
    /// Each with its `ORGANIZATION.ACCOUNT`, if the row gives that too.
    pub located: Vec<(AccountId, Option<String>)>,
    /// Those that have only an `ORGANIZATION.ACCOUNT`.
    pub named: Vec<String>,
}

/// The values of a cell that may have several.
pub(super) fn items(cell: &str) -> Vec<String> {
    let cell = spelling::plain(cell);
    cell.split([';', ',', '|', '\n']).map(str::trim).filter(|item| !item.is_empty()).map_into().collect()
}

/// In upper case. An organization's name has only letters and digits, and starts with a letter.
pub(super) fn organization(text: &str) -> Option<String> {
    let starts_well = text.starts_with(|letter: char| letter.is_ascii_alphabetic());
    (starts_well && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_'))
        .then(|| text.to_uppercase())
}

/// The text in upper case, or the part of an account's URL that names it.
fn without_host(text: &str) -> String {
    let text = text.to_uppercase();
    let text = text.trim_start_matches("HTTPS://").trim_end_matches('/');
    text.trim_end_matches(".SNOWFLAKECOMPUTING.COM").trim_end_matches(".PRIVATELINK").to_owned()
}

/// `ORGANIZATION.ACCOUNT` in upper case, from that or from `organization-account`.
pub(super) fn account_name(text: &str) -> Option<String> {
    let text = without_host(text);
    let (organization, account) = text.split_once(['.', '-'])?;
    let account = account.replace('-', "_");
    (is_plain(organization) && is_plain(&account)).then(|| format!("{organization}.{account}"))
}

impl WrittenAccount {
    pub fn parse(text: &str) -> Option<Self> {
        let is_locator = |text: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        let host = without_host(text);
        // An account may be named after its region, as ACME.AWS_US_EAST_1 is. A locator has digits, and a host hyphens.
        let in_a_host = host.split_once('.').filter(|(locator, region)| {
            is_locator(locator)
                && locator.ends_with(|letter: char| letter.is_ascii_digit())
                && region.contains(['-', '.'])
        });
        match in_a_host.and_then(|(locator, region)| Some((locator, Region::typed(region).filter(Region::has_cloud)?)))
        {
            Some((locator, region)) => Some(Self::Locator(locator.to_owned(), Some(region))),
            None if is_locator(&host) => Some(Self::Locator(host, None)),
            None => account_name(text).map(Self::Name),
        }
    }
}

impl RowAccounts {
    /// `regions` is read only for a bare locator, as a CRM's `Region` may be one of sales.
    pub fn of(
        accounts: Vec<WrittenAccount>,
        identifiers: Vec<WrittenAccount>,
        regions: impl FnOnce() -> Result<Vec<Region>>,
    ) -> Result<Self> {
        let mut row = Self::default();
        let mut locators = Vec::new();
        let mut names = Vec::new();
        for (account, is_identifier) in
            accounts.into_iter().map(|one| (one, false)).chain(identifiers.into_iter().map(|one| (one, true)))
        {
            match account {
                WrittenAccount::Locator(locator, Some(region)) => {
                    row.located.push((AccountId::new(&region, &locator), None))
                }
                WrittenAccount::Locator(locator, None) => locators.push(locator),
                WrittenAccount::Name(name) if is_identifier => names.push(name),
                WrittenAccount::Name(name) => row.named.push(name),
            }
        }
        let regions = if locators.is_empty() { Vec::new() } else { regions()? };
        if regions.is_empty() {
            if names.len() < locators.len() {
                return Err(Error::new("CONSUMER_REGION is empty, and a locator is unique only within its region").hint(
                    "give its region or its ACCOUNT_IDENTIFIER; if the column has no locators, set `consumer_account = \"\"` under [roster.columns]",
                ));
            }
            row.named.extend(names);
            return Ok(row);
        }
        if ![1, locators.len()].contains(&regions.len()) || ![0, locators.len()].contains(&names.len()) {
            return Err(Error::new("the row's locators cannot be paired with its regions or its identifiers")
                .hint("give each account a row of its own, with the same CUSTOMER_ID"));
        }
        let ids = locators.iter().zip(regions.iter().cycle()).map(|(locator, region)| AccountId::new(region, locator));
        row.located.extend(ids.zip(names.into_iter().map(Some).chain(std::iter::repeat(None))));
        Ok(row)
    }
}
