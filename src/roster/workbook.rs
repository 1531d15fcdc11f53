//! A roster as an .xlsx workbook. Its cells are read one by one, as a sheet may say that it is far larger than it is.

use std::collections::BTreeSet;
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use chrono::NaiveTime;
use itertools::Itertools;

use super::headings::{Columns, Header, Likeness, TITLE_ROWS, no_header};
use super::number_format::NumberFormat;
use super::sheet::{Cell, CellKind, MOST_BYTES, MOST_COLUMNS, Origin, Sheet, too_large};
use crate::config::{RosterColumn, RosterSettings};
use crate::support::error::{Context, Error, Result};
use crate::support::format;

pub(super) const SAVE_AS: &str = "a roster is a CSV file, or an .xlsx workbook without a password";
const DAMAGED: &str = "the workbook is damaged or cut short";

/// The limit on a whole workbook once it is unpacked.
const UNPACKED_BYTES: u64 = 256 << 20;
/// These parts are held in memory whole, where they take many times the room of their XML.
const PART_BYTES: [(&str, u64); 4] =
    [("sharedstrings.xml", 64 << 20), ("styles.xml", 8 << 20), ("workbook.xml", 8 << 20), (".rels", 8 << 20)];

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;
type OwnedCell = (String, CellKind);

pub(super) fn read(bytes: &[u8], settings: &RosterSettings) -> Result<Sheet> {
    check_archive(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).context(|| DAMAGED)?;
    let (name, header_row) = find_header(&mut workbook, settings)?;
    read_sheet(&mut workbook, &name, header_row, settings).context(|| format!("sheet {name:?}"))
}

fn check_archive(bytes: &[u8]) -> Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).context(|| DAMAGED)?;
    let mut left = UNPACKED_BYTES;
    let mut is_workbook = false;
    for index in 0..archive.len() {
        let part = archive.by_index(index).context(|| DAMAGED)?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        is_workbook |= name.ends_with("workbook.xml");
        let own_limit = PART_BYTES.into_iter().find(|(end, limit)| name.ends_with(end) && *limit < left);
        let limit = own_limit.map_or(left, |(_, limit)| limit);
        // The size that a part states need not be true.
        let size = match part.size() {
            stated if stated > limit => stated,
            _ => io::copy(&mut part.take(limit + 1), &mut io::sink()).context(|| DAMAGED)?,
        };
        if size > limit {
            return Err(too_large(&match own_limit {
                Some(_) => format!("{} MB in its part {}", limit >> 20, format::one_line(&name, 60)),
                None => format!("{} MB when it is unpacked", UNPACKED_BYTES >> 20),
            }));
        }
        left -= size;
    }
    if is_workbook { Ok(()) } else { Err(Error::new("it is a zip archive, and no .xlsx workbook").hint(SAVE_AS)) }
}

/// The sheet that holds the roster, and the number of its header's row.
fn find_header(workbook: &mut Workbook<'_>, settings: &RosterSettings) -> Result<(String, u32)> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let is_wanted = |sheet: &&calamine::Sheet| match &settings.sheet {
        Some(wanted) => sheet.name.to_lowercase() == wanted.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    };
    let (noun, section) = (settings.list().noun(), settings.list().section());
    let names = sheets.clone().filter(is_wanted).map(|sheet| sheet.name.clone()).collect_vec();
    if let Some(wanted) = settings.sheet.as_ref().filter(|_| names.is_empty()) {
        return Err(Error::new(format!("it has no sheet {wanted:?}, which `{section}.sheet` names"))
            .hint(format!("its sheets are {}", format::list(sheets.map(|sheet| format!("{:?}", sheet.name)), 20))));
    }

    let header = Header::new(&settings.columns);
    let mut found = Vec::<(Option<Likeness>, String, u32)>::new();
    for name in names {
        let mut best = (None, 0);
        let mut rows = 0;
        each_row(workbook, &name, &BTreeSet::new(), |number, cells| {
            let likeness = header.likeness(cells.iter().map(|(text, _)| text.as_str()));
            if likeness > best.0 {
                best = (likeness, number);
            }
            rows += 1;
            Ok(rows < TITLE_ROWS && !Header::is_complete(likeness))
        })?;
        found.push((best.0, name, best.1));
    }
    let rank = |(likeness, ..): &(Option<Likeness>, String, u32)| likeness.map(|(identifying, ..)| identifying);
    let complete =
        found.iter().filter(|sheet| rank(sheet) > Some(0) && Some(rank(sheet)) == found.iter().map(rank).max());
    if complete.clone().count() > 1 {
        let names = format::list(complete.map(|(_, name, _)| format!("{name:?}")), 10);
        return Err(Error::new(format!("the sheets {names} each have a {noun}'s columns"))
            .hint(format!("name one of them as `{section}.sheet`, or put the customers on one sheet")));
    }
    let best = found.into_iter().filter(|(likeness, ..)| likeness.is_some()).max();
    best.map(|(_, name, number)| (name, number)).ok_or_else(|| no_header(settings.list()))
}

fn read_sheet(workbook: &mut Workbook<'_>, name: &str, header_row: u32, settings: &RosterSettings) -> Result<Sheet> {
    let uncomputed = uncomputed_formulas(workbook, name)?;
    let mut sheet = Sheet::new(Vec::new(), Origin::Workbook);
    let mut previous = header_row;
    each_row(workbook, name, &uncomputed, |number, cells| {
        if number < header_row {
            sheet.titles.extend(cells.iter().map(|(text, _)| text.clone()).filter(|text| !text.is_empty()));
        } else if number == header_row {
            sheet.headings = cells.iter().map(|(text, _)| text.clone()).collect();
        } else {
            if number > previous + 1 {
                sheet.note_gap();
            }
            previous = number;
            // What stands to the right of the table is no part of it.
            let cell = |column_index: usize| {
                cells.get(column_index).map_or_else(Cell::default, |(text, kind)| Cell { text, kind: *kind })
            };
            sheet.push(number.into(), (0..sheet.headings.len()).map(cell))?;
        }
        Ok(true)
    })?;

    // A merged cell holds its value only in its first row. An annual value that spans rows still counts once.
    let value = Columns::find(&sheet.headings, &settings.columns)?.index_of(RosterColumn::AnnualValue);
    let merged = workbook.merge_cells_by_sheet_name(name).context(|| DAMAGED)?;
    let mut filled_to = vec![header_row; sheet.headings.len()];
    for area in merged.into_iter().sorted_by_key(|area| area.start) {
        let column_index = area.start.1 as usize;
        let first = area.start.0.saturating_add(1);
        let last = area.end.0.saturating_add(1);
        let rows = sheet.indexes_of(first..last.saturating_add(1));
        if let Some(filled_to) =
            filled_to.get_mut(column_index).filter(|to| **to < first && Some(column_index) != value)
            && rows.len() > 1
            && sheet.row(rows.start).number == u64::from(first)
        {
            *filled_to = last;
            sheet.fill_down(rows, column_index);
        }
    }
    Ok(sheet)
}

/// The row and column of each formula that has no result. Programs write such formulas, and Excel never does.
fn uncomputed_formulas(workbook: &mut Workbook<'_>, name: &str) -> Result<BTreeSet<(u32, u32)>> {
    let mut cells = workbook.worksheet_cells_reader(name).context(|| DAMAGED)?;
    let mut indexes = BTreeSet::new();
    while let Some(cell) = cells.next_cell_with_formula_metadata().context(|| DAMAGED)? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            indexes.insert(cell.pos);
        }
    }
    Ok(indexes)
}

/// Hands over each row that has a value, with its number, until `on_row` gives false.
fn each_row(
    workbook: &mut Workbook<'_>,
    name: &str,
    uncomputed: &BTreeSet<(u32, u32)>,
    mut on_row: impl FnMut(u32, &[OwnedCell]) -> Result<bool>,
) -> Result<()> {
    let mut cells = workbook.worksheet_cells_reader(name).context(|| DAMAGED)?;
    let formats = cells.styles().iter().map(NumberFormat::of).collect_vec();
    let mut row = Vec::<OwnedCell>::new();
    let mut number = 0;
    let mut row_bytes = 0;
    while let Some((cell, style)) = cells.next_cell_with_style_id().context(|| DAMAGED)? {
        let (row_index, column_index) = cell.get_position();
        let content = match cell.get_value() {
            DataRef::Empty if uncomputed.contains(&(row_index, column_index)) => ("=".to_owned(), CellKind::Uncomputed),
            DataRef::Empty => continue,
            value => content(value, formats.get(style).copied().unwrap_or_default()),
        };
        if row_index.saturating_add(1) != number {
            if !row.is_empty() && !on_row(number, &row)? {
                return Ok(());
            }
            row.clear();
            (number, row_bytes) = (row_index.saturating_add(1), 0);
        }
        row_bytes += content.0.len();
        if column_index as usize >= MOST_COLUMNS {
            return Err(too_large(&format::counted(MOST_COLUMNS, "column")));
        } else if row_bytes > MOST_BYTES {
            return Err(too_large(&format!("{} MB of text", MOST_BYTES >> 20)));
        }
        row.resize(row.len().max(column_index as usize + 1), OwnedCell::default());
        row[column_index as usize] = content;
    }
    if row.is_empty() { Ok(()) } else { on_row(number, &row).map(drop) }
}

fn content(value: &DataRef<'_>, format: NumberFormat) -> OwnedCell {
    let text = match value {
        DataRef::Int(number) => return format.cell(*number as f64),
        DataRef::Float(number) => return format.cell(*number),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::DateTime(serial) => match serial.as_datetime() {
            Some(at) if at.time() == NaiveTime::MIN => at.date().to_string(),
            Some(at) => at.to_string(),
            None => "#VALUE!".to_owned(),
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    };
    (text, CellKind::Text)
}
