//! Finds a roster's columns among its headings.

use std::collections::HashMap;

use itertools::Itertools;

use super::accounts;
use super::sheet::{Cell, Row, Sheet};
use super::unit::ValueHeading;
use crate::config::{List, RosterColumn as Column, RosterColumns};
use crate::domain::WrittenCurrency;
use crate::support::error::{Error, Result};
use crate::support::format;
use crate::support::spelling::{self, heading_key};

/// A title above the header is at most this many rows.
pub(super) const TITLE_ROWS: usize = 200;
/// A longer cell is no heading of ours.
const HEADING_BYTES: usize = 400;

pub(super) fn no_header(list: List) -> Error {
    Error::new("it has no header with a column CUSTOMER_ID").hint(needed(list))
}

fn needed(list: List) -> String {
    let (noun, section) = (list.noun(), list.section());
    format!(
        "a {noun} needs a column CUSTOMER_ID; [{section}.columns] says what yours calls it, as in customer_id = \"Account ID\""
    )
}

/// A heading without the marks that only decorate it, as in `Active?` or `Owner ↑`. `ARR %` is not `ARR`.
pub(super) fn loose_key(heading: &str) -> String {
    let is_currency = |letter: char| WrittenCurrency::parse(letter.encode_utf8(&mut [0; 4])).is_some();
    let counts = |&letter: &char| letter.is_alphanumeric() || "%‰+±∆<>".contains(letter) || is_currency(letter);
    heading_key(heading).chars().filter(counts).collect()
}

/// The names by which a column is found, the best first.
fn names_of(column: Column, configured: &RosterColumns) -> Vec<&str> {
    match configured.heading(column) {
        Some("") => Vec::new(),
        Some(heading) => vec![heading],
        None => column.names().to_vec(),
    }
}

/// How many of the identifying columns a row names, how many columns in all, and how many cells it has.
pub(super) type Likeness = (usize, usize, usize);

/// Tells a header from a title or a row of data.
pub(super) struct Header(HashMap<String, Column>);

impl Header {
    pub fn new(configured: &RosterColumns) -> Self {
        let usual =
            Column::all().flat_map(|column| names_of(column, configured).into_iter().map(move |name| (column, name)));
        // The configured headings come last, so that they win.
        let names = usual.chain(configured.iter().filter(|(_, heading)| !heading.is_empty()));
        Self(names.map(|(column, name)| (loose_key(name), column)).collect())
    }

    /// `None` for a row that names fewer than two columns, unless it names `CUSTOMER_ID`.
    pub fn likeness<'a>(&self, cells: impl Iterator<Item = &'a str>) -> Option<Likeness> {
        let cells = cells.filter(|cell| !cell.is_empty() && cell.len() <= HEADING_BYTES).collect_vec();
        let columns = cells.iter().filter_map(|cell| self.0.get(&loose_key(cell))).sorted().dedup().collect_vec();
        let identifying = columns.iter().filter(|column| Column::IDENTIFYING.contains(column)).count();
        (columns.len() >= 2 || columns.contains(&&Column::Customer)).then_some((
            identifying,
            columns.len(),
            cells.len(),
        ))
    }

    /// Whether no later row could be more like a header.
    pub fn is_complete(likeness: Option<Likeness>) -> bool {
        likeness.is_some_and(|(identifying, ..)| identifying == Column::IDENTIFYING.len())
    }

    /// Whether a row has the heading of `CUSTOMER_ID`, or those of two identifying columns.
    pub fn is_repeated_in<'a>(&self, cells: impl Iterator<Item = &'a str> + Clone) -> bool {
        let is_id = |cell: &str| cell.len() <= HEADING_BYTES && self.0.get(&loose_key(cell)) == Some(&Column::Customer);
        cells.clone().any(is_id) || self.likeness(cells).is_some_and(|(identifying, ..)| identifying >= 2)
    }
}

/// Where a sheet has each column.
#[derive(Debug, PartialEq)]
pub(crate) struct Columns {
    pub list: List,
    /// For each column, the indexes of the headings that fit it best. It is read from the first.
    indexes: [Vec<usize>; Column::NAMES.len()],
    pub(super) value_heading: ValueHeading,
    /// False for a column ARR, which a CRM's export may have without anyone meaning it for us.
    pub is_value_meant: bool,
    /// False for a column such as `Currency`, which may belong to another amount than the annual value.
    pub is_currency_meant: bool,
    /// False unless the config names the column ORGANIZATION, which in some CRMs has the company's name.
    pub is_organization_meant: bool,
}

impl Columns {
    pub fn find(headings: &[String], configured: &RosterColumns) -> Result<Self> {
        let mut indexes = Column::NAMES.map(|_| Vec::new());
        let (mut taken, list, section) = (Vec::new(), configured.list, configured.list.section());
        for (column, heading) in configured.iter().filter(|(_, heading)| !heading.is_empty()) {
            indexes[column as usize] = best_indexes(column, &[heading], headings, &[]);
            if indexes[column as usize].is_empty() {
                let key = column.key();
                let found = format::one_line(&format::list(headings, 30), 600);
                return Err(Error::new(format!("it has no column {heading:?}, which `{section}.columns.{key}` names"))
                    .hint(format!("its headings are {found}")));
            }
            taken.extend(&indexes[column as usize]);
        }
        let is_open = |column| configured.heading(column).is_none();
        for column in Column::all().filter(|&column| is_open(column)) {
            indexes[column as usize] = best_indexes(column, column.names(), headings, &taken);
        }
        if indexes[Column::Customer as usize].is_empty() {
            return Err(Error::new("it has no column CUSTOMER_ID").hint(needed(list)));
        }
        let missing = Column::all().filter(|&column| is_open(column) && indexes[column as usize].is_empty());
        refuse_misspellings(missing, headings)?;

        let written = indexes[Column::AnnualValue as usize].first().map_or("", |&index| &headings[index]);
        let value_heading = ValueHeading::parse(written);
        let is_value_meant = list == List::Contracts
            || !is_open(Column::AnnualValue)
            || loose_key(&value_heading.name) == loose_key(Column::AnnualValue.name());
        let mut is_currency_meant = !is_open(Column::Currency);
        if !is_currency_meant {
            // Salesforce puts the currency of an amount beside it, under the amount's heading and one more word.
            let own = [written, &value_heading.name, Column::AnnualValue.name()].map(|name| format!("{name} currency"));
            let own = best_indexes(Column::Currency, &own.each_ref().map(String::as_str), headings, &taken);
            is_currency_meant = !own.is_empty();
            if is_currency_meant {
                indexes[Column::Currency as usize] = own;
            } else if value_heading.is_converted || matches!(value_heading.currency, Some(WrittenCurrency::Known(_))) {
                indexes[Column::Currency as usize].clear();
            } else if indexes[Column::Currency as usize].is_empty() {
                indexes[Column::Currency as usize].extend(other_currency_heading(headings));
            }
        }
        if written.is_empty() {
            indexes[Column::Currency as usize].clear();
        }

        let is_organization_meant = !is_open(Column::Organization);
        Ok(Self { list, indexes, value_heading, is_value_meant, is_currency_meant, is_organization_meant })
    }

    /// Settles what only the rows can: whether columns of one name agree, and what the titles and the organizations mean.
    pub fn checked_against(mut self, sheet: &Sheet) -> Result<Self> {
        for (column, indexes) in Column::all().zip(&self.indexes).filter(|(_, indexes)| indexes.len() > 1) {
            let differs = |row: &Row<'_>| !indexes.iter().map(|&index| row.cell(index).filled(true)).all_equal();
            if let Some(row) = sheet.rows().find(differs) {
                let headings = format::list(indexes.iter().map(|&index| format!("{:?}", sheet.headings[index])), 5);
                let message = format!("the columns {headings} could each be {}, and they disagree", column.name());
                let (section, key) = (self.list.section(), column.key());
                let hint = format!("remove or rename all but one, or name one as `{section}.columns.{key}`");
                return Err(Error::new(message).within(sheet.place_of(row)).hint(hint));
            }
        }
        if !self.is_organization_meant && self.has_companies_for_organizations(sheet) {
            tracing::warn!("the roster's column ORGANIZATION has companies' names, so it links no account");
            self.indexes[Column::Organization as usize].clear();
        }
        if let Some(title) = sheet.titles.iter().find_map(|title| ValueHeading::of_title(title)) {
            let own = &mut self.value_heading;
            own.currency = own.currency.or(title.currency.filter(|_| !own.is_converted));
            own.multiple = if own.unit.is_empty() { title.multiple } else { own.multiple };
        }
        Ok(self)
    }

    /// A few bad cells are only mistakes.
    fn has_companies_for_organizations(&self, sheet: &Sheet) -> bool {
        let cells = sheet.rows().map(|row| self.cell(row, Column::Organization));
        let cells = cells.filter(|cell| !cell.is_placeholder()).filter_map(|cell| cell.filled(false));
        let (good, bad): (Vec<_>, Vec<_>) =
            cells.partition(|cell| accounts::items(cell).iter().all(|item| accounts::organization(item).is_some()));
        4 * bad.len() > good.len()
    }

    pub fn index_of(&self, column: Column) -> Option<usize> {
        self.indexes[column as usize].first().copied()
    }

    /// Whether a row ends before a column that it must have. It may end before its annual value, as it may before a
    /// column that is not read.
    pub(super) fn is_cut_off(&self, row: Row<'_>, column: Column) -> bool {
        ![Column::AnnualValue, Column::Currency, Column::Organization].contains(&column)
            && self.index_of(column) >= Some(row.cells().len())
    }

    /// Empty if the sheet lacks the column.
    pub(super) fn cell<'a>(&self, row: Row<'a>, column: Column) -> Cell<'a> {
        self.index_of(column).map(|index| row.cell(index)).unwrap_or_default()
    }

    /// A row's trimmed text in a column, if it has any.
    pub(super) fn text<'a>(&self, row: Row<'a>, column: Column) -> Option<&'a str> {
        self.cell(row, column).filled(column == Column::Customer)
    }

    /// The column that is read from the cells at an index.
    pub fn read_from(&self, index: usize) -> Option<Column> {
        Column::all().find(|&column| self.index_of(column) == Some(index))
    }

    /// The indexes that are read, under headings that give the same columns without any config.
    pub fn under_our_names(&self) -> impl Iterator<Item = (String, usize)> {
        Column::all().filter_map(|column| {
            let name = match column {
                Column::AnnualValue if !self.is_value_meant => "ARR",
                _ => column.name(),
            };
            let heading = match self.value_heading.unit.as_str() {
                unit if column == Column::AnnualValue && !unit.is_empty() => format!("{name} ({unit})"),
                _ => name.to_owned(),
            };
            Some((heading, self.index_of(column)?))
        })
    }
}

/// The indexes of the headings that fit a column best. An earlier name beats a later one, and an exact fit a loose one.
fn best_indexes(column: Column, names: &[&str], headings: &[String], taken: &[usize]) -> Vec<usize> {
    let names = names.iter().map(|name| (heading_key(name), loose_key(name))).collect_vec();
    let rank = |heading: &str| {
        let exact = heading_key(heading);
        let loose = loose_key(heading);
        let without_unit = (column == Column::AnnualValue).then(|| loose_key(&ValueHeading::parse(heading).name));
        names.iter().enumerate().find_map(|(preference, (exact_name, loose_name))| {
            let fits = [exact == *exact_name, loose == *loose_name, without_unit.as_ref() == Some(loose_name)];
            Some((preference, fits.iter().position(|&fits| fits)?))
        })
    };
    let is_free = |&(index, heading): &(usize, &String)| {
        !taken.contains(&index) && !heading.is_empty() && heading.len() <= HEADING_BYTES
    };
    let ranked =
        headings.iter().enumerate().filter(is_free).filter_map(|(index, heading)| Some((rank(heading)?, index)));
    ranked.min_set_by_key(|(rank, _)| *rank).into_iter().map(|(_, index)| index).collect()
}

/// The only heading such as `Billing Currency` or `Currency (ISO)` that is not the currency of another column.
fn other_currency_heading(headings: &[String]) -> Option<usize> {
    let keys = headings
        .iter()
        .map(|heading| if heading.len() <= HEADING_BYTES { loose_key(heading) } else { String::new() })
        .collect_vec();
    let is_currency = |key: &String| {
        let parts = key.split_once("currency");
        parts.is_some_and(|(before, after)| {
            ["", "iso", "code", "isocode", "name"].contains(&after)
                && (before.is_empty() || keys.iter().all(|other| other != before))
        })
    };
    keys.iter().positions(is_currency).exactly_one().ok()
}

/// A misspelt IS_ACTIVE would make everyone active without a word. So would one with a Cyrillic А in it.
fn refuse_misspellings(missing: impl Iterator<Item = Column>, headings: &[String]) -> Result<()> {
    // A column ORGANISATION is a company's name, and no slip.
    for name in missing.filter(|column| *column != Column::Organization).map(Column::name).filter(|name| name.len() > 5)
    {
        let is_near = |heading: &&String| {
            heading.len() <= HEADING_BYTES
                && strsim::damerau_levenshtein(&spelling::plain(heading).to_uppercase().replace(' ', "_"), name) == 1
        };
        if let Some(heading) = headings.iter().find(is_near) {
            return Err(Error::new(format!("it has a column {heading:?}"))
                .hint(format!("did you mean {name}? If not, give it another name")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_from(config: &str, headings: &[&str]) -> Vec<Option<Column>> {
        let headings = headings.iter().map(|&heading| heading.to_owned()).collect_vec();
        let columns = Columns::find(
            &headings,
            &toml::from_str::<crate::config::RosterSettings>(&format!("[columns]\n{config}")).unwrap().columns,
        )
        .unwrap();
        (0..headings.len()).map(|index| columns.read_from(index)).collect()
    }

    #[test]
    fn a_configured_heading_takes_the_place_of_the_usual_ones() {
        use Column::*;
        let config = "customer_id = 'Account'\nconsumer_region = 'Snowflake Cloud'\nowner = 'Inhaber'\ntier = ''";
        let headings =
            ["ACCOUNT", "CUSTOMER_ID", "Region", "snowflake cloud", "Locator", "Owner Email", "Inhaber", "Tier"];
        assert_eq!(
            read_from(config, &headings),
            [Some(Customer), None, None, Some(Region), Some(Account), Some(OwnerEmail), Some(Owner), None]
        );
    }

    #[test]
    fn a_heading_gives_its_currency_and_its_multiple() {
        for (heading, expected) in [
            ("ARR (€)", "arr|EUR|1"),
            ("ARR_USD", "arr|USD|1"),
            ("£ ARR", "arr|GBP|1"),
            ("ARR in US$", "arr|USD|1"),
            ("Annual value (Japanese Yen)", "annual value|JPY|1"),
            ("ARR ($k)", "arr|$|1000"),
            ("ARR (€'000)", "arr|EUR|1000"),
            ("Umsatz in TEUR", "umsatz|EUR|1000"),
            ("ARR (USD, millions)", "arr|USD|1000000"),
            ("ARR %", "arr %||1"),
            ("ARR won", "arr won||1"),
            ("ARR / M", "arr / m||1"),
        ] {
            let ValueHeading { name, currency, multiple, .. } = ValueHeading::parse(heading);
            let currency = currency.map(|currency| currency.to_string()).unwrap_or_default();
            assert_eq!(format!("{name}|{currency}|{multiple}"), expected, "{heading}");
        }
    }
}
