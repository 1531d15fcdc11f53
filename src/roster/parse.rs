//! Checks a roster's cells, and rolls its rows up to customers.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::accounts::{self, RowAccounts, WrittenAccount};
use super::annual_value::{AnnualValues, CustomerRow};
use super::contract::RENEWAL_SLACK_DAYS;
use super::customer::{Customer, Entitlement, LinkedBy, Roster};
use super::flags;
use super::headings::Columns;
use super::read::FromSheet;
use super::sheet::{CellKind, Row, Sheet, empty, uncomputed};
use super::status::Statuses;
use crate::config::{RosterColumn as Column, RosterSettings};
use crate::domain::{self, AccountId, DateOrder, DecimalMark, Owner, Region, is_rounded};
use crate::support::error::{Context, Error, Result};
use crate::support::{format, spelling};

/// What a spreadsheet shows for a formula that failed. `#N/A` is an empty cell.
const FORMULA_ERRORS: [&str; 10] =
    ["#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!", "#BEZUG!", "#WERT!"];

const LONGEST_DAYS: f64 = 3660.0;

/// One row's cells, by column.
#[derive(Clone, Copy)]
pub(super) struct RosterRow<'a> {
    row: Row<'a>,
    columns: &'a Columns,
    /// Whether a tick in INTERNAL is a yes, and an empty cell a no.
    has_ticks: bool,
}

impl FromSheet for Roster {
    fn parse(sheet: &Sheet, columns: &Columns, statuses: Statuses, settings: &RosterSettings) -> Result<Self> {
        if sheet.rows().len() == 0 {
            return Err(Error::new("it has no rows"));
        }
        let has_ticks = flags::are_ticks(sheet.rows().filter_map(|row| columns.text(row, Column::Internal)));
        let cells_of = |row| RosterRow { row, columns, has_ticks };
        let respelled = respelled_ids(sheet, columns);

        let mut rows = Vec::with_capacity(sheet.rows().len());
        for (index, row) in sheet.rows().enumerate() {
            let cells = cells_of(row);
            let id = cells.check(sheet.headings.len()).and_then(|()| cells.id()).context(|| sheet.place_of(row))?;
            if let Some((_, error)) = statuses.bad_flag.as_ref().filter(|(number, _)| *number == row.number) {
                return Err(error.clone().within(sheet.place_of(row)));
            }
            let is_active = statuses.inactive_by[index].is_none();
            rows.push(CustomerRow { index, id: respelled.get(id).map_or(id, String::as_str), is_active });
        }
        // What an active row says of a customer comes before what an inactive one does.
        rows.sort_by_key(|row| !row.is_active);
        let order = date_order(sheet, columns, settings)?;
        let (values, value_warning) = annual_values(sheet, columns, &rows, settings)?;
        let mut headings = statuses.headings(sheet, columns);
        for (_, column) in headings.iter_mut().filter(|_| value_warning.is_some()) {
            column.take_if(|name| [Column::AnnualValue, Column::Currency].map(Column::name).contains(name));
        }

        let mut roster = Self::default();
        for &CustomerRow { index, id, is_active } in &rows {
            let cells = cells_of(sheet.row(index));
            let customer = cells.customer(order, is_active, values.cents_of(id));
            let added = customer.and_then(|customer| roster.add(id, cells, customer, sheet.unit()));
            added.context(|| sheet.place_of(cells.row))?;
        }
        roster.warn_of_shared_organizations();
        roster.note_accounts();
        Ok(Self {
            headings,
            prospects: statuses.prospects,
            warnings: statuses.warnings.into_iter().chain(value_warning).collect(),
            currency: values.currency.clone(),
            successors: respelled.clone(),
            ..roster
        })
    }
}

impl Roster {
    fn add_accounts(&mut self, cells: RosterRow<'_>, own: &Entitlement, unit: &str) -> Result<()> {
        let RowAccounts { located, named } = cells.accounts()?;
        let by_name = |name: &String| Entitlement {
            identifier: Some(name.clone()),
            linked_by: LinkedBy::AccountName,
            ..own.clone()
        };
        for (account, identifier) in located {
            if let Some(name) = &identifier {
                self.names.entry(name.clone()).or_default().push(by_name(name));
            }
            own.check_beside(self.accounts.get(&account), account.as_str(), unit)?;
            self.accounts.entry(account).or_insert(Entitlement { identifier, ..own.clone() });
        }
        for name in named {
            let claims = self.names.entry(name.clone()).or_default();
            own.check_beside(claims.first(), &name, unit)?;
            claims.push(by_name(&name));
        }
        let wanted = "the name of a Snowflake organization, such as ACME";
        let organizations = match cells.values(Column::Organization, wanted, accounts::organization) {
            Err(error) if !cells.columns.is_organization_meant => {
                tracing::warn!(
                    "{unit} {} of the roster links no account by its organization: {error}",
                    cells.row.number
                );
                Vec::new()
            }
            organizations => organizations?,
        };
        for organization in organizations {
            let claim = Entitlement { linked_by: LinkedBy::Organization, ..own.clone() };
            self.organizations.entry(organization).or_default().push(claim);
        }
        Ok(())
    }

    fn warn_of_shared_organizations(&self) {
        let shared = self.organizations.iter().filter(|(_, claims)| Entitlement::sole(claims).is_none());
        let shared = format::list(shared.map(|(name, _)| name), 5);
        if !shared.is_empty() {
            tracing::warn!(
                "the roster gives several customers the organization {shared}, so that links no account; the page Links suggests them"
            );
        }
    }

    fn add(&mut self, id: &str, cells: RosterRow<'_>, row: Customer, unit: &str) -> Result<()> {
        let own = Entitlement {
            customer: id.to_owned(),
            is_active: row.is_active,
            identifier: None,
            line: Some(cells.row.number),
            linked_by: LinkedBy::Locator,
        };
        self.add_accounts(cells, &own, unit)?;
        let customer = self.customers.entry(id.to_owned()).or_default();
        let later_term =
            row.renewal.filter(|&new| row.is_active && customer.renewal.is_some_and(|old| is_renewed(old, new)));
        *customer = Customer {
            name: customer.name.take().or(row.name),
            owner_email: if customer.owner.is_some() { customer.owner_email.take() } else { row.owner_email },
            owner: customer.owner.take().or(row.owner),
            tier: customer.tier.take().or(row.tier),
            start: customer.start.into_iter().chain(row.start).min(),
            renewal: later_term.or(customer.renewal).or(row.renewal),
            is_internal: customer.is_internal || row.is_internal,
            threshold: customer.threshold.or(row.threshold),
            is_active: customer.is_active || row.is_active,
            annual_cents: row.annual_cents,
            has_account: false,
        };
        Ok(())
    }
}

#[cfg(test)]
impl Roster {
    /// From lines of comma-separated cells, the first of which names the columns.
    pub(crate) fn of_lines(lines: &[&str]) -> Result<Self> {
        let settings = RosterSettings::default();
        Self::of_report(super::delimited::read(&lines.join("\n"), &settings.columns)?, &settings)
    }
}

impl Entitlement {
    /// An account may have moved from a former customer to a current one, but cannot be two current ones'.
    fn check_beside(&self, held: Option<&Self>, account: &str, unit: &str) -> Result<()> {
        match held.filter(|held| held.customer != self.customer && (!held.is_active || self.is_active)) {
            Some(Self { customer, line, .. }) => Err(Error::new(format!(
                "account {account} belongs to {:?} here, and to {customer:?} on {unit} {}",
                self.customer,
                line.unwrap_or_default()
            ))),
            None => Ok(()),
        }
    }
}

/// Whether one renewal date is about one, two or three years after another, and so is that of the next term.
fn is_renewed(old: NaiveDate, new: NaiveDate) -> bool {
    (1..=3).any(|years| ((new - old).num_days() - 365 * years).abs() <= RENEWAL_SLACK_DAYS)
}

/// The accounts of a row that was checked before.
pub(super) fn accounts_in(row: Row<'_>, columns: &Columns) -> Vec<AccountId> {
    let accounts = RosterRow::new(row, columns).accounts().unwrap_or_default();
    accounts.located.into_iter().map(|(account, _)| account).collect()
}

/// Ids that look alike are one id. This maps each other spelling to the one that is used, which is always one that the
/// roster has, since notes are stored under it. The plainest is preferred.
fn respelled_ids(sheet: &Sheet, columns: &Columns) -> BTreeMap<String, String> {
    let ids = || sheet.rows().map(|row| columns.cell(row, Column::Customer).text.trim());
    let mut spellings = BTreeMap::<String, BTreeSet<&str>>::new();
    for id in ids().filter(|id| plain_id(id) != *id) {
        spellings.entry(plain_id(id).into_owned()).or_default().insert(id);
    }
    for id in ids() {
        if let Some(written) = spellings.get_mut(id) {
            written.insert(id);
        }
    }
    let mut respelled = BTreeMap::new();
    for (plain, written) in spellings {
        let Some(&used) = written.iter().min_by_key(|&&id| (id != plain, id != spelling::visible(id))) else {
            continue;
        };
        let others = written.iter().map(|&id| id.to_owned()).chain([spelling::visible(used).into_owned(), plain]);
        respelled.extend(others.filter(|id| id != used).map(|id| (id, used.to_owned())));
    }
    respelled
}

/// pandas writes 17 as `17.0` in a column that has an empty cell.
pub(super) fn plain_id(id: &str) -> Cow<'_, str> {
    match id.strip_suffix(".0") {
        Some(number) if number.parse::<u64>().is_ok() => number.into(),
        _ => spelling::plain(id),
    }
}

/// A CRM's export may have a column ARR that nobody meant for us, so a fault in that one stops no roster, and is
/// a warning.
fn annual_values<'a>(
    sheet: &Sheet,
    columns: &Columns,
    rows: &'a [CustomerRow<'a>],
    settings: &RosterSettings,
) -> Result<(AnnualValues<'a>, Option<String>)> {
    let is_meant = columns.is_value_meant || settings.currency.is_some() || settings.decimal_mark.is_some();
    match AnnualValues::read(sheet, columns, rows, settings) {
        Err(error) if !is_meant => {
            let hint = error.advice().map(|hint| format!("; {hint}")).unwrap_or_default();
            let warning = format!("The roster's column ARR is not used, so no annual value is known: {error}{hint}.");
            Ok((AnnualValues::default(), Some(warning)))
        }
        result => Ok((result?, None)),
    }
}

pub(super) fn date_order(sheet: &Sheet, columns: &Columns, settings: &RosterSettings) -> Result<DateOrder> {
    if let Some(order) = settings.date_order {
        return Ok(order);
    }
    let mut evidence = domain::DateOrderEvidence::default();
    let cells = sheet
        .rows()
        .flat_map(|row| [Column::Start, Column::Renewal, Column::End].map(|column| columns.text(row, column)));
    cells.flatten().unique().for_each(|cell| evidence.note(cell));
    evidence.order().map_err(|error| {
        Error::new(error.to_string()).hint(format!(
            "set `{}.date_order` to \"dmy\" or \"mdy\", or write dates as YYYY-MM-DD",
            columns.list.section()
        ))
    })
}

impl<'a> RosterRow<'a> {
    /// Of a sheet without ticks.
    pub fn new(row: Row<'a>, columns: &'a Columns) -> Self {
        Self { row, columns, has_ticks: false }
    }

    /// Refuses a row that does not fit a header of `width` cells, or that holds a formula which gave nothing.
    pub fn check(self, width: usize) -> Result<()> {
        let needed = Column::all().filter(|column| ![Column::AnnualValue, Column::Currency].contains(column));
        let cells = self.row.cells().len();
        let is_short = Column::all().any(|column| self.columns.is_cut_off(self.row, column));
        if is_short || self.row.cells().skip(width).any(|cell| !spelling::trimmed(cell.text).is_empty()) {
            return Err(Error::new(format!(
                "the row has {}, and the header has {width}",
                format::counted(cells, "cell")
            )));
        }
        for (column, cell) in needed.map(|column| (column, self.columns.cell(self.row, column))) {
            if cell.kind == CellKind::Uncomputed {
                return Err(uncomputed(column));
            } else if FORMULA_ERRORS.contains(&cell.text) {
                return Err(Error::new(format!("{} is {}, so a formula has failed", column.name(), cell.text)));
            }
        }
        Ok(())
    }

    /// A cell that is not empty, read by `parse`. `wanted` says what it should have been.
    fn value<T>(self, column: Column, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let wrong = |cell: &str| {
            Error::new(format!("{} is {:?}, which is not {wanted}", column.name(), format::clipped(cell, 60)))
        };
        let read = |cell| parse(&spelling::visible(cell)).ok_or_else(|| wrong(cell));
        self.columns.text(self.row, column).map(read).transpose()
    }

    /// The id as it is written, with any invisible characters in it.
    pub fn id(self) -> Result<&'a str> {
        self.value(Column::Customer, "an id, as a spreadsheet has rounded it", |id| (!is_rounded(id)).then_some(()))?
            .ok_or_else(|| empty(Column::Customer))?;
        let cell = self.columns.cell(self.row, Column::Customer);
        if cell.is_placeholder() {
            return Err(Error::new(format!(
                "CUSTOMER_ID is {:?}, which would make one customer of all such rows",
                cell.text.trim()
            )));
        }
        Ok(cell.text.trim())
    }

    fn is_internal(self) -> Result<bool> {
        if self.has_ticks {
            return Ok(self.columns.text(self.row, Column::Internal).is_some());
        }
        Ok(self.value(Column::Internal, "true or false", flags::is_internal)?.unwrap_or(false))
    }

    pub fn date(self, column: Column, order: DateOrder) -> Result<Option<NaiveDate>> {
        self.value(column, "a date", |cell| domain::WrittenDate::parse(cell).ok()?.day(order, chrono_tz::UTC))
    }

    fn customer(self, order: DateOrder, is_active: bool, annual_cents: Option<u64>) -> Result<Customer> {
        let owners = |column| {
            self.value(column, "a name or a mail address, or several with ; between them", |cell| {
                let cell = cell
                    .lines()
                    .map(|line| line.trim().trim_end_matches(';'))
                    .filter(|line| !line.is_empty())
                    .join("; ");
                (!cell.contains(char::is_control) && Owner::parse_list(&cell).is_some()).then_some(cell)
            })
        };
        let owner = owners(Column::Owner)?;
        let owner_email = owners(Column::OwnerEmail)?;
        let needs_address = owner.as_ref().is_some_and(|owner| !owner.contains('@'));
        Ok(Customer {
            // Some scripts need invisible joiners inside a name.
            name: self.columns.text(self.row, Column::Name).map(|name| name.nfc().collect()),
            owner_email: owner_email.clone().filter(|cell| needs_address && cell.contains('@')),
            owner: owner.or(owner_email),
            tier: self.columns.text(self.row, Column::Tier).map(|tier| spelling::visible(tier).into_owned()),
            start: self.date(Column::Start, order)?,
            renewal: self.date(Column::Renewal, order)?,
            is_internal: self.is_internal()?,
            threshold: self.value(Column::Threshold, "a number of days, 1 or more", |_| {
                let days = self.columns.cell(self.row, Column::Threshold).number()?;
                // Of the two readings of 30.000, only one is a number of days that anyone waits.
                let readings = [DecimalMark::Point, DecimalMark::Comma].map(|mark| days.value(mark));
                let possible =
                    readings.into_iter().flatten().filter(|days| days.fract() == 0.0 && *days <= LONGEST_DAYS);
                days.certain_value().or(possible.exactly_one().ok())?.to_string().parse().ok()
            })?,
            is_active,
            annual_cents,
            has_account: false,
        })
    }

    /// A cell of one value or several, each read by `parse`. One such as `TBD` has none.
    fn values<T>(self, column: Column, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
        if self.columns.cell(self.row, column).is_placeholder() {
            return Ok(Vec::new());
        }
        let all = |cell: &str| accounts::items(cell).iter().map(|item| parse(item)).collect();
        Ok(self.value(column, wanted, all)?.unwrap_or_default())
    }

    fn accounts(self) -> Result<RowAccounts> {
        let wanted = "an account locator such as XY12345 or an ORGANIZATION.ACCOUNT, or several with ; between them";
        let identifier = |item: &str| {
            WrittenAccount::parse(item).filter(|account| !matches!(account, WrittenAccount::Locator(_, None)))
        };
        RowAccounts::of(
            self.values(Column::Account, wanted, WrittenAccount::parse)?,
            self.values(Column::Identifier, "ORGANIZATION.ACCOUNT", identifier)?,
            || self.values(Column::Region, "a region such as AWS_US_EAST_1", Region::typed),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roster(lines: &[&str]) -> Result<Roster> {
        Roster::of_lines(lines)
    }

    #[test]
    fn an_active_row_speaks_for_its_customer_before_an_inactive_one() {
        let lines = [
            "CUSTOMER_ID,ACCOUNT,REGION,ACTIVE,OWNER,START,ARR",
            "c,OLD,AWS_US_EAST_1,no,Kim,2024-01-01,5",
            "c,NEW,AWS_US_EAST_1,yes,Pat,2025-01-01,9",
        ];
        let roster = roster(&lines).unwrap();
        let customer = &roster.customers["c"];
        assert_eq!(
            (customer.owner.as_deref(), customer.is_active, customer.annual_value()),
            (Some("Pat"), true, Some(9.0))
        );
        assert_eq!((customer.start, roster.accounts.len()), ("2024-01-01".parse().ok(), 2));
    }

    #[test]
    fn an_account_may_pass_to_another_customer_but_not_belong_to_two() {
        let with = |active: &str| {
            roster(&[
                "CUSTOMER_ID,ACCOUNT,REGION,ACTIVE",
                &format!("old,A,AWS_US_EAST_1,{active}"),
                "new,A,AWS_US_EAST_1,yes",
            ])
        };
        assert_eq!(with("no").unwrap().accounts.into_values().next().unwrap().customer, "new");
        assert!(with("yes").unwrap_err().to_string().ends_with("belongs to \"new\" here, and to \"old\" on line 2"));
    }

    #[test]
    fn a_bad_value_is_an_error_only_under_our_own_heading() {
        let under = |heading: &str| {
            roster(&[&format!("CUSTOMER_ID,ACCOUNT,REGION,{heading}"), "a,A,AWS_US_EAST_1,5", "b,B,AWS_US_EAST_1,lots"])
        };
        assert!(under("ANNUAL_VALUE").unwrap_err().to_string().starts_with("line 3: ANNUAL_VALUE is \"lots\""));
        assert!(under("ARR").unwrap().customers.values().all(|customer| customer.annual_cents.is_none()));
    }
}
