//! A roster or a list of contracts, from a query's result or from a file, however a spreadsheet or a CRM saved that.

use std::path::Path;

use super::headings::{Columns, Header};
use super::sheet::{MOST_BYTES, Origin, Sheet};
use super::status::Statuses;
use super::{delimited, footer, totals, workbook};
use crate::config::{List, RosterColumn, RosterColumns, RosterSettings};
use crate::support::error::{Context, Error, Result};
use crate::support::files;

/// What is read from a sheet: the roster, or the contracts.
pub(crate) trait FromSheet: Default {
    fn parse(sheet: &Sheet, columns: &Columns, statuses: Statuses, settings: &RosterSettings) -> Result<Self>;

    /// From a sheet that has only rows of customers and of prospects.
    fn of_rows(mut sheet: Sheet, columns: Columns, settings: &RosterSettings) -> Result<Self> {
        let columns = columns.checked_against(&sheet)?;
        let statuses = Statuses::sort_out(&mut sheet, &columns, settings);
        Self::parse(&sheet, &columns, statuses, settings)
    }

    fn read(path: &Path, settings: &RosterSettings) -> Result<Self> {
        let bytes = files::read_at_most(path, MOST_BYTES as u64)
            .context(|| format!("cannot read {}", path.display()))
            .context(|| format!("cannot use `{}.file`", settings.list().section()))?;
        let read = sheet_of(path, bytes, settings).and_then(|sheet| Self::of_report(sheet, settings));
        read.context(|| format!("cannot use the {} {}", settings.list().noun(), path.display()))
    }

    /// From a sheet that may have more than customers in it: repeated headers, totals and a footer.
    fn of_report(mut sheet: Sheet, settings: &RosterSettings) -> Result<Self> {
        let columns = Columns::find(&sheet.headings, &settings.columns)?;
        remove_repeated_headers(&mut sheet, &columns, settings)?;
        totals::remove(&mut sheet, &columns)?;
        footer::remove(&mut sheet, &columns);
        Self::of_rows(sheet, columns, settings)
    }

    /// Checks a query's result, and gives the sheet to store. That has our names for its columns, and no other
    /// columns, since `SELECT *` may bring some that we have no business keeping.
    fn of_result(headings: Vec<String>, mut sheet: Sheet, settings: &RosterSettings) -> Result<(Sheet, Self)> {
        sheet.headings = headings;
        let columns = Columns::find(&sheet.headings, &settings.columns)?.checked_against(&sheet)?;
        let statuses = Statuses::sort_out(&mut sheet, &columns, settings);
        let of_statuses = statuses.indexes.iter().map(|&index| (sheet.headings[index].clone(), index));
        let (names, indexes): (Vec<String>, Vec<usize>) = columns.under_our_names().chain(of_statuses).unzip();
        let parsed = Self::parse(&sheet, &columns, statuses, settings)?;
        let mut stored = Sheet::new(names, Origin::Query);
        for row in sheet.rows() {
            stored.push(row.number, indexes.iter().map(|&index| row.cell(index)))?;
        }
        Ok((stored, parsed))
    }

    fn of_stored(sheet: Sheet, settings: &RosterSettings) -> Result<Self> {
        // `forget` may have taken its last row.
        if sheet.rows().len() == 0 {
            return Ok(Self::default());
        }
        let settings = RosterSettings { columns: RosterColumns::usual(settings.list()), ..settings.clone() };
        let columns = Columns::find(&sheet.headings, &settings.columns)?;
        Self::of_rows(sheet, columns, &settings)
    }
}

fn sheet_of(path: &Path, bytes: Vec<u8>, settings: &RosterSettings) -> Result<Sheet> {
    if bytes.starts_with(b"PK\x03\x04") {
        return workbook::read(&bytes, settings);
    }
    let unreadable: [(&[u8], &str); 3] = [
        (b"\xd0\xcf\x11\xe0", "an .xls workbook, or a workbook with a password"),
        (b"\x1f\x8b", "compressed with gzip"),
        (b"PAR1", "a Parquet file"),
    ];
    if let Some((_, what)) = unreadable.iter().find(|(magic, _)| bytes.starts_with(magic)) {
        return Err(Error::new(format!("it is {what}")).hint(workbook::SAVE_AS));
    }
    let hint = match settings.list() {
        List::Roster => "name the file's encoding as `roster.encoding`",
        List::Contracts => "name the file's encoding as `contracts.encoding`",
    };
    let text = files::text_of(path, &bytes, settings.encoding, hint)?;
    drop(bytes);
    delimited::read(&text, &settings.columns)
}

/// Exports that were pasted below each other repeat the header. One with other columns would be misread.
fn remove_repeated_headers(sheet: &mut Sheet, columns: &Columns, settings: &RosterSettings) -> Result<()> {
    let header = Header::new(&settings.columns);
    let mut repeats = Vec::new();
    for (index, row) in sheet.rows().enumerate() {
        // This spares nearly all rows the search, as a locator has digits and a heading seldom does.
        let account = columns.cell(row, RosterColumn::Account).text;
        let has_locator = account.contains(|letter: char| letter.is_ascii_digit())
            && !sheet.headings.iter().any(|heading| heading == account);
        if has_locator || !header.is_repeated_in(row.filled().map(|(_, text)| text).collect::<Vec<_>>().into_iter()) {
            continue;
        }
        let headings: Vec<String> = row.cells().map(|cell| cell.text.to_owned()).collect();
        if !Columns::find(&headings, &settings.columns).is_ok_and(|again| again == *columns) {
            return Err(Error::new("a second header has other columns than the first")
                .within(sheet.place_of(row))
                .hint("put the rows under one header"));
        }
        repeats.push(index);
    }
    sheet.remove_rows(|index| repeats.binary_search(&index).is_ok());
    Ok(())
}
