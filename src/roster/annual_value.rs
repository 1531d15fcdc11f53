//! ANNUAL_VALUE: amounts of money, as a CRM or a spreadsheet writes them, and their one currency.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use itertools::Itertools;

use super::headings::Columns;
use super::sheet::{CellKind, Origin, Row, Sheet, uncomputed};
use crate::config::{RosterColumn as Column, RosterSettings};
use crate::domain::{DecimalMark, WrittenCurrency, WrittenNumber};
use crate::support::error::{Context, Error, Result};
use crate::support::format::clipped;

/// More than this is a misplaced id or date, and no contract.
const LARGEST: f64 = 1e13;

/// The decimal mark that the values show, unless they show none or both.
pub(super) fn shown_mark(sheet: &Sheet, columns: &Columns) -> Option<DecimalMark> {
    let numbers = sheet.rows().filter_map(|row| columns.cell(row, Column::AnnualValue).number());
    numbers.filter_map(|number| number.shown_mark()).all_equal_value().ok()
}

/// A row of the roster, with what is already known of it.
#[derive(Clone, Copy)]
pub(super) struct CustomerRow<'a> {
    /// Its index in the sheet.
    pub index: usize,
    pub id: &'a str,
    pub is_active: bool,
}

#[derive(Default)]
pub(super) struct AnnualValues<'a> {
    /// Each customer's value in hundredths, with the row that gave it.
    by_customer: HashMap<&'a str, (u64, &'a CustomerRow<'a>)>,
    /// A code such as `EUR`, or a sign such as `$` that several currencies share.
    pub currency: Option<String>,
}

impl<'a> AnnualValues<'a> {
    /// The active rows come first.
    pub fn read(
        sheet: &Sheet,
        columns: &Columns,
        rows: &'a [CustomerRow<'a>],
        settings: &RosterSettings,
    ) -> Result<Self> {
        let mut reader = ValueReader::new(sheet, columns, settings);
        let mut by_customer = HashMap::<&str, (u64, &CustomerRow<'_>)>::new();
        for customer in rows {
            let row = sheet.row(customer.index);
            let Some(cents) = reader.cents(row).context(|| sheet.place_of(row))? else { continue };
            match by_customer.entry(customer.id) {
                Entry::Vacant(slot) => drop(slot.insert((cents, customer))),
                // A development account's row has 0 beside the customer's whole value.
                Entry::Occupied(held) if held.get().0 == cents || cents == 0 || !customer.is_active => {}
                Entry::Occupied(mut held) if held.get().0 == 0 => drop(held.insert((cents, customer))),
                Entry::Occupied(held) => {
                    let first = sheet.row(held.get().1.index);
                    let place = sheet.place_of(first);
                    let text = reader.text(first);
                    return Err(reader
                        .wrong(row, &format!("and {place} has {text:?} for the same customer"))
                        .within(sheet.place_of(row))
                        .hint("give the customer's whole value, on one of their rows or the same on each"));
                }
            }
        }
        Ok(Self { by_customer, currency: reader.currency()? })
    }

    pub fn cents_of(&self, customer: &str) -> Option<u64> {
        self.by_customer.get(customer).map(|(cents, _)| *cents)
    }
}

pub(super) struct ValueReader<'a> {
    sheet: &'a Sheet,
    columns: &'a Columns,
    settings: &'a RosterSettings,
    mark: Option<DecimalMark>,
    /// What all rows so far could be in, with the row that showed it.
    currency: Option<(WrittenCurrency, Row<'a>)>,
}

impl<'a> ValueReader<'a> {
    pub fn new(sheet: &'a Sheet, columns: &'a Columns, settings: &'a RosterSettings) -> Self {
        let mark = settings.decimal_mark.or_else(|| shown_mark(sheet, columns));
        Self { sheet, columns, settings, mark, currency: None }
    }

    fn text(&self, row: Row<'_>) -> String {
        clipped(self.columns.cell(row, Column::AnnualValue).text.trim(), 60)
    }

    fn wrong(&self, row: Row<'_>, why: &str) -> Error {
        Error::new(format!("ANNUAL_VALUE is {:?}, {why}", self.text(row)))
    }

    pub fn cents(&mut self, row: Row<'a>) -> Result<Option<u64>> {
        let cell = self.columns.cell(row, Column::AnnualValue);
        if cell.filled(false).is_none() || cell.is_placeholder() {
            return Ok(None);
        } else if cell.kind == CellKind::Uncomputed {
            return Err(uncomputed(Column::AnnualValue));
        }
        let no_amount = || self.wrong(row, "which is not an amount such as 120000 or $120,000.00");
        let number = cell.number().ok_or_else(no_amount)?;
        let currency = self.currency_of(row, &number)?;
        let value = match number.certain_value() {
            Some(value) => value,
            None => self.mark_for(&number, currency).and_then(|mark| number.value(mark)).ok_or_else(|| {
                self.wrong(row, "whose mark could be for decimals or for thousands")
                    .hint(format!("set `{}.decimal_mark` to \"point\" or \"comma\"", self.columns.list.section()))
            })?,
        };
        let value = value * f64::from(cell.multiple(self.columns.value_heading.multiple));
        if value < 0.0 {
            return Err(self.wrong(row, "which is negative"));
        } else if value >= LARGEST {
            return Err(no_amount());
        }
        if let Some(currency) = currency {
            self.note_currency(row, currency)?;
        }
        Ok(Some((value * 100.0).round() as u64))
    }

    /// The decimal mark for a number such as `1,200` or `1.200`.
    fn mark_for(&self, number: &WrittenNumber, currency: Option<WrittenCurrency>) -> Option<DecimalMark> {
        // Semicolons come from the countries that write decimal commas.
        let has_semicolons = self.sheet.origin == Origin::Delimited(b';');
        let usual = if has_semicolons { DecimalMark::Comma } else { DecimalMark::Point };
        let may_have_three_decimals =
            currency.is_some_and(WrittenCurrency::has_three_decimals) || self.columns.value_heading.multiple > 1;
        // A database may print money with three decimals, but not with a sign, nor with another country's mark.
        let is_grouped = |&mark: &DecimalMark| !may_have_three_decimals && (number.currency.is_some() || mark == usual);
        self.mark.or(number.mark_if_grouped().filter(is_grouped))
    }

    /// The currency that a row's heading, cell and column agree on, if any of them names one.
    fn currency_of(&self, row: Row<'_>, number: &WrittenNumber) -> Result<Option<WrittenCurrency>> {
        let beside = self.columns.text(row, Column::Currency).map(|cell| {
            WrittenCurrency::of_cell(cell).ok_or_else(|| {
                let heading = self.currency_heading().unwrap_or_default();
                let cell = clipped(cell, 60);
                Error::new(format!("{heading} is {cell:?}, which is not a currency such as USD or US Dollar"))
            })
        });
        let mut named =
            [self.columns.value_heading.currency, number.currency, beside.transpose()?].into_iter().flatten();
        named.try_fold(None, |agreed: Option<WrittenCurrency>, currency| {
            let agreed = agreed.unwrap_or(currency);
            let conflict =
                || self.with_hint(self.wrong(row, &format!("which is given both in {agreed} and in {currency}")));
            agreed.and(currency).map(Some).ok_or_else(conflict)
        })
    }

    fn note_currency(&mut self, row: Row<'a>, currency: WrittenCurrency) -> Result<()> {
        let (earlier, first) = self.currency.unwrap_or((currency, row));
        let Some(both) = earlier.and(currency) else {
            let why = format!("in {currency}, and {} is in {earlier}", self.sheet.place_of(first));
            return Err(self.with_hint(self.wrong(row, &why)));
        };
        self.currency = Some((both, if both == earlier { first } else { row }));
        Ok(())
    }

    fn currency_heading(&self) -> Option<&str> {
        self.columns.index_of(Column::Currency).map(|index| self.sheet.headings[index].trim())
    }

    fn with_hint(&self, error: Error) -> Error {
        let section = self.columns.list.section();
        let hint = "values are added up and ranked, so export them all in one currency";
        match self.currency_heading().filter(|_| !self.columns.is_currency_meant) {
            Some(heading) => error.hint(format!(
                "{hint}. If the column {heading:?} belongs to another amount, set `{section}.columns.annual_value_currency = \"\"`"
            )),
            None => error.hint(hint),
        }
    }

    pub fn currency(&self) -> Result<Option<String>> {
        let section = self.columns.list.section();
        let Some((written, _)) = self.currency else { return Ok(None) };
        let configured = self.settings.currency.as_deref();
        let code = written.code(configured).ok_or_else(|| {
            Error::new(format!("its values are in {written}, which several currencies are called"))
                .hint(format!("set `{section}.currency` to the code of yours"))
        })?;
        match (configured, self.currency_heading()) {
            (Some(configured), Some(heading)) if configured != code && !self.columns.is_currency_meant => Err(
                Error::new(format!("the column {heading:?} says {code}, and `{section}.currency` says {configured}"))
                    .hint(format!(
                        "set `{section}.columns.annual_value_currency` to {heading:?} if that is the currency of the \
                         annual values, or to \"\" if it belongs to another amount"
                    )),
            ),
            (Some(_), _) => Ok(Some(code.to_owned())),
            (None, _) => Ok(Some(written.to_string())),
        }
    }
}
