//! Reads `[contracts]`, and gives each contract to its customer.

use std::collections::{HashMap, HashSet};

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::annual_value::ValueReader;
use super::contract::{Contract, ContractSource, Contracts};
use super::customer::{Customer, Entitlement, LinkedBy, Roster};
use super::headings::Columns;
use super::identity::RosterMemory;
use super::parse::{RosterRow, date_order, plain_id};
use super::read::FromSheet;
use super::sheet::{Row, Sheet, empty};
use super::status::Statuses;
use crate::config::{RosterColumn as Column, RosterSettings};
use crate::domain::{AccountId, DateOrder, Window, WrittenCurrency, yes_or_no};
use crate::support::error::{Context, Error, Result};
use crate::support::{clock, format, spelling};

/// An earlier start is a spreadsheet's zero or a slip.
const FIRST_YEAR: i32 = 1980;
/// A database writes 9999-12-31 for a contract without an end.
const ENDLESS_YEAR: i32 = 2200;

impl FromSheet for Contracts {
    fn parse(sheet: &Sheet, columns: &Columns, statuses: Statuses, settings: &RosterSettings) -> Result<Self> {
        check_columns(sheet, columns, settings)?;
        let order = date_order(sheet, columns, settings)?;
        let mut contracts =
            Self { unsigned: statuses.prospects, headings: statuses.headings(sheet, columns), ..Self::default() };
        let (mut values, mut ended) = (ValueReader::new(sheet, columns, settings), Vec::new());
        for (row, inactive_by) in sheet.rows().zip(statuses.inactive_by) {
            let (id, contract) = contract(row, sheet, columns, order, &mut values).context(|| sheet.place_of(row))?;
            if let Some(index) = inactive_by {
                if !has_earned(row.cell(index).text.trim(), contract.days).context(|| sheet.place_of(row))? {
                    contracts.unsigned += 1;
                    continue;
                }
                ended.push((row.number, id, contract.clone()));
            }
            contracts.names.extend(columns.text(row, Column::Name).map(|name| (id.to_owned(), name.nfc().collect())));
            contracts.by_customer.entry(id.to_owned()).or_default().push(contract);
        }
        let currency = values.currency()?.or_else(|| settings.currency.clone());
        let warnings = statuses.warnings.into_iter().chain(contracts.old_versions(&ended, sheet.unit())).collect();
        Ok(Self { currency, warnings, ..contracts })
    }
}

impl Contracts {
    /// A billing system may keep each version of a contract that was changed. `ended` has the number of each row.
    fn old_versions(&self, ended: &[(u64, &str, Contract)], unit: &str) -> Option<String> {
        let has_twin = |(_, id, one): &&(u64, &str, Contract)| {
            let is_twin = |other: &&Contract| other.days.first == one.days.first && other.covers_alike(one);
            self.by_customer.get(*id).into_iter().flatten().filter(is_twin).count() > 1
        };
        let rows = format::list(ended.iter().filter(has_twin).map(|(number, ..)| format!("{unit} {number}")), 5);
        (!rows.is_empty()).then(|| {
            format!(
                "In the list of contracts, one that has ended starts on the same day as another of its customer, and both \
                 count: {rows}. Remove it if it is an old version, or else give its status the meaning \"active\" under \
                 [contracts.statuses]."
            )
        })
    }
}

fn check_columns(sheet: &Sheet, columns: &Columns, settings: &RosterSettings) -> Result<()> {
    let hint = |column: Column| format!("name your heading for it as `contracts.columns.{}`", column.key());
    if let Some(&column) = [Column::Start, Column::AnnualValue].iter().find(|&&one| columns.index_of(one).is_none()) {
        return Err(Error::new(format!("it has no column {}", column.name())).hint(hint(column)));
    }
    // Contracts whose ends went unread would add up for ever.
    let is_an_end = |heading: &String| {
        let words = heading.to_lowercase();
        let mut words = words.split(|letter: char| !letter.is_alphabetic());
        words.any(|word| ["end", "ends", "until", "renewal"].contains(&word) || word.starts_with("expir"))
    };
    let lacks_ends = columns.index_of(Column::End).is_none() && settings.columns.heading(Column::End).is_none();
    if let Some(heading) = sheet.headings.iter().find(|heading| lacks_ends && is_an_end(heading)) {
        return Err(Error::new(format!("it has no column END_DATE, but one {:?}", format::clipped(heading, 60)))
            .hint(format!("{}, or set that to \"\" if the contracts have no end", hint(Column::End))));
    }
    if sheet.rows().len() == 0 { Err(Error::new("it has no rows")) } else { Ok(()) }
}

fn contract<'a>(
    row: Row<'a>,
    sheet: &Sheet,
    columns: &'a Columns,
    order: DateOrder,
    values: &mut ValueReader<'a>,
) -> Result<(&'a str, Contract)> {
    let cells = RosterRow::new(row, columns);
    cells.check(sheet.headings.len())?;
    let id = cells.id()?;
    let first = cells.date(Column::Start, order)?.ok_or_else(|| empty(Column::Start))?;
    let last = cells.date(Column::End, order)?.filter(|last| last.year() < ENDLESS_YEAR).unwrap_or(NaiveDate::MAX);
    if !(FIRST_YEAR..ENDLESS_YEAR).contains(&first.year()) {
        return Err(Error::new(format!("START_DATE is {first}, which cannot be meant")));
    } else if last < first {
        return Err(Error::new(format!("END_DATE is {last}, which is before the START_DATE {first}")));
    }
    let contract = Contract {
        days: Window::new(first, last),
        annual_cents: values.cents(row)?.ok_or_else(|| empty(Column::AnnualValue))?,
        product: columns.text(row, Column::Product).map(|product| spelling::visible(product).into_owned()),
        other_currency: None,
        source: ContractSource::Contracts,
    };
    Ok((id, contract))
}

/// Whether an inactive contract earns on its days. Its status is as of the export, so `--as-of` does not bear on this.
fn has_earned(status: &str, days: Window) -> Result<bool> {
    let today = clock::today();
    match (days.last <= today, days.first > today) {
        (true, _) => Ok(true),
        // A plain no is also said of a contract that is signed and has not begun.
        (_, true) => Ok(status.is_empty() || yes_or_no(status).is_some()),
        _ => Err(Error::new(format!(
            "its status is {:?}, but its dates have it in force, so its last day is not known",
            format::clipped(status, 60)
        ))
        .hint(
            "give it the END_DATE on which it stopped earning, or remove it; if such contracts earn up to their \
             END_DATE, give that word the meaning \"active\" under [contracts.statuses]",
        )),
    }
}

impl Roster {
    /// `currency` is that of the annual values which name none.
    pub fn with_contracts(mut self, contracts: Contracts, currency: &str) -> Result<Self> {
        let code = |written: Option<&str>, otherwise: &str| {
            let code = written.and_then(WrittenCurrency::parse).and_then(|written| written.code(Some(otherwise)));
            code.unwrap_or(otherwise).to_owned()
        };
        let own = code(self.currency.as_deref(), currency);
        let theirs = code(contracts.currency.as_deref(), &own);
        let ids = contracts.by_customer.keys().map(|id| id_key(id)).collect::<HashSet<_>>();
        let mut valued = self.customers.iter().filter(|(_, customer)| customer.annual_cents.is_some());
        if theirs != own {
            if let Some((id, _)) = valued.find(|(id, _)| !ids.contains(&id_key(id))) {
                let cause = format!("the contracts are in {theirs}, and the roster's value for {id:?} is in {own}");
                return Err(Error::new(cause).hint(
                    "values are added up, so give them all in one currency, or set `roster.currency` if the roster's is wrong",
                ));
            }
            self.currency = Some(theirs);
        }
        Ok(Self { contracts, ..self })
    }

    /// Gives each contract to the customer whom its id means today. A CRM's export often lacks those who have left,
    /// so an id that the roster does not know is a customer too.
    pub(super) fn adopt_contracts(&mut self, memory: &RosterMemory) {
        if self.contracts.by_customer.is_empty() {
            return;
        }
        let alike: HashMap<String, Vec<String>> = self.customers.keys().cloned().into_group_map_by(|id| id_key(id));
        let mut unlisted = HashMap::new();
        for (written, contracts) in std::mem::take(&mut self.contracts.by_customer) {
            let known = match self.customers.contains_key(&written) {
                true => Some(written.clone()),
                false => Some(self.current_id(&written).to_owned()).filter(|id| self.customers.contains_key(id)),
            };
            let respelled = || alike.get(&id_key(&written))?.iter().exactly_one().ok().cloned();
            let id =
                known.or_else(respelled).or_else(|| unlisted.get(&id_key(&written)).cloned()).unwrap_or_else(|| {
                    self.add_unlisted(&written, memory);
                    unlisted.insert(id_key(&written), written.clone());
                    written
                });
            self.contracts.by_customer.entry(id).or_default().extend(contracts);
        }
        self.contracts.by_customer.values_mut().for_each(|own| Contract::end_before_their_renewals(own));
    }

    /// They keep the name and the free accounts that a roster last gave them.
    fn add_unlisted(&mut self, id: &str, memory: &RosterMemory) {
        let (name, accounts) = memory.last_known(id);
        let name = self.contracts.names.get(id).cloned().or(name);
        let itself = Some(AccountId::stored(id)).filter(|account| id.split('.').count() == 3 && !account.is_unknown());
        for account in accounts.iter().cloned().chain(itself) {
            let (customer, linked_by) = (id.to_owned(), LinkedBy::Locator);
            let own = Entitlement { customer, is_active: true, identifier: None, line: None, linked_by };
            self.accounts.entry(account).or_insert(own);
        }
        self.customers.insert(id.to_owned(), Customer { name, is_active: true, ..Customer::default() });
        self.as_listed.insert(id.to_owned(), None);
    }

    /// Each customer's contracts take the place of their annual value and their renewal date.
    #[must_use]
    pub fn on(mut self, today: NaiveDate) -> Self {
        for (id, contracts) in &self.contracts.by_customer {
            let Some(customer) = self.customers.get_mut(id) else { continue };
            self.as_listed.entry(id.clone()).or_insert_with(|| Some(customer.clone()));
            let in_force = contracts.iter().filter(|contract| contract.days.contains(today));
            customer.annual_cents = Some(in_force.map(|contract| contract.annual_cents).sum());
            // One that is signed already needs nobody's work.
            let open = contracts.iter().filter(|one| one.days.last >= today && one.renewed_on(contracts).is_none());
            let last = || contracts.iter().map(|contract| contract.days.last).max()?.succ_opt();
            customer.renewal = open.filter_map(Contract::renewal).min().or_else(last);
            customer.start = customer.start.or(contracts.iter().map(|contract| contract.days.first).min());
        }
        self
    }
}

/// Two exports may write one id in different ways.
pub(super) fn id_key(id: &str) -> String {
    plain_id(id.trim_matches(char::is_control)).to_lowercase()
}
