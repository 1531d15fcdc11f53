//! The lines with which a CRM's report ends: its name, its date, or a notice of copyright.

use std::collections::HashSet;

use super::headings::Columns;
use super::sheet::{Row, Sheet};
use super::totals::has_account;
use crate::config::RosterColumn as Column;

/// Removes the notes after the last row that is surely a customer's. Another customer may stand there too, and stays.
pub(super) fn remove(sheet: &mut Sheet, columns: &Columns) {
    let is_full = |row: Row<'_>| columns.text(row, Column::Customer).is_some() && row.filled().count() > 2;
    let last_sure = sheet.rows().rposition(|row| has_account(row, columns)).or_else(|| sheet.rows().rposition(is_full));
    let last_sure = last_sure.unwrap_or(0);
    let id_shape = |row: Row<'_>| columns.text(row, Column::Customer).map(shape);
    let id_shapes: HashSet<_> = sheet.rows().take(last_sure + 1).filter_map(id_shape).collect();
    let gap = (last_sure + 1..sheet.rows().len()).find(|&index| sheet.row(index).follows_gap);

    let is_note = |&index: &usize| is_note(sheet.row(index), gap.is_some_and(|gap| gap <= index), columns, &id_shapes);
    let first_note = (last_sure + 1..sheet.rows().len()).rev().take_while(is_note).last();
    if let Some(first) = first_note {
        let (noun, place) = (columns.list.noun(), sheet.place_of(sheet.row(first)));
        tracing::info!("the {noun} ends with a footer from {place}, which is skipped");
        sheet.remove_rows(|index| index >= first);
    }
}

/// Whether a text has digits, has spaces, and starts with a capital. The ids of one roster mostly agree in these.
fn shape(text: &str) -> [bool; 3] {
    [text.contains(char::is_numeric), text.contains(' '), text.starts_with(char::is_uppercase)]
}

/// `is_set_off` says whether an empty row stands between this row and the last sure customer.
fn is_note(row: Row<'_>, is_set_off: bool, columns: &Columns, id_shapes: &HashSet<[bool; 3]>) -> bool {
    let filled = row.filled().count();
    let Some(id) = columns.text(row, Column::Customer) else {
        return filled <= 1 || (is_set_off && filled == 2 && columns.cell(row, Column::AnnualValue).number().is_none());
    };
    let is_short = Column::all().any(|column| columns.is_cut_off(row, column));
    let is_unlike_ids = !id_shapes.contains(&shape(id));
    let is_sentence = id.contains('©') || id.contains(": ") || id.ends_with(':') || id.split(' ').count() > 3;
    match filled {
        1 if is_set_off => is_short || is_unlike_ids || is_sentence,
        1 => (is_sentence && is_unlike_ids) || (is_short && id.contains(' ')),
        // Such as `Exported by,Pat Doe`. A customer would have a region beside a locator.
        2 if is_set_off => {
            let is_misplaced = [Column::Account, Column::Region].iter().any(|&at| columns.text(row, at).is_some());
            id.ends_with(':') || (is_unlike_ids && (is_short || is_misplaced))
        }
        _ => false,
    }
}
