//! A roster as CSV, or with another delimiter.

use csv::ByteRecord;

use super::headings::{Columns, Header, Likeness, TITLE_ROWS, no_header};
use super::sheet::{Cell, MOST_COLUMNS, Origin, Sheet, too_large};
use crate::config::{RosterColumn, RosterColumns};
use crate::domain::Region;
use crate::support::csv_rows::{Quoting, Rows, first_row, unclosed_quote};
use crate::support::error::{Error, Result};
use crate::support::format;

const DELIMITERS: [u8; 4] = *b",;\t|";
const HEADER_BYTES: usize = 64 << 10;
const ROW_BYTES: usize = 4 << 20;

fn check_row(bytes: usize, cells: usize) -> Result<()> {
    if bytes >= ROW_BYTES {
        let megabytes = ROW_BYTES >> 20;
        return Err(Error::new(format!(
            "the row goes on for more than {megabytes} MB; a quote may have been left open"
        )));
    }
    if cells > MOST_COLUMNS {
        return Err(too_large(&format::counted(MOST_COLUMNS, "column")));
    }
    Ok(())
}

/// Where the header starts, and its delimiter.
fn find_header(text: &str, configured: &RosterColumns) -> Option<(usize, u8)> {
    let header = Header::new(configured);
    let mut best = None::<(Option<Likeness>, usize, u8)>;
    let mut start = 0;
    for line in text.split_inclusive('\n').take(TITLE_ROWS) {
        for delimiter in DELIMITERS.into_iter().filter(|_| line != "\n") {
            let sample = &text.as_bytes()[start..text.len().min(start + HEADER_BYTES)];
            let likeness = header.likeness(first_row(sample, delimiter).iter().map(String::as_str));
            if likeness > best.and_then(|(likeness, ..)| likeness) {
                best = Some((likeness, start, delimiter));
            }
        }
        if best.is_some_and(|(likeness, ..)| Header::is_complete(likeness)) {
            break;
        }
        start += line.len();
    }
    best.map(|(_, start, delimiter)| (start, delimiter))
}

/// `text` has `\n` for its line ends.
pub(super) fn read(text: &str, configured: &RosterColumns) -> Result<Sheet> {
    if text.bytes().take(2).any(|byte| byte == 0) {
        return Err(Error::new("it is not text, or is UTF-16 without a byte order mark").hint(format!(
            "for UTF-16, set `{}.encoding` to \"utf-16le\" or \"utf-16be\"",
            configured.list.section()
        )));
    }
    let (start, delimiter) = find_header(text, configured).ok_or_else(|| no_header(configured.list))?;
    let header_line = 1 + line_feeds(&text.as_bytes()[..start]);
    let mut rows = Rows::new(&text.as_bytes()[start..], Quoting::Quotes, delimiter, header_line, check_row);
    let mut record = ByteRecord::new();
    rows.read(&mut record)?;
    let mut sheet = Sheet::new(texts(&record).into_iter().map(str::to_owned).collect(), Origin::Delimited(delimiter));
    sheet.titles = text[..start].lines().flat_map(|line| first_row(line.as_bytes(), delimiter)).collect();
    let region = Columns::find(&sheet.headings, configured)?.index_of(RosterColumn::Region);
    let headed = sheet.headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);

    let mut last_line = header_line + line_feeds(record.as_slice());
    while let Some(line) = rows.read(&mut record)? {
        let cells = texts(&record);
        if region.is_some_and(|region| cells.iter().any(|cell| holds_a_row(cell, delimiter, region))) {
            return Err(unclosed_quote().within(format!("line {line}")));
        }
        if line > last_line + 1 {
            sheet.note_gap();
        }
        last_line = line + line_feeds(record.as_slice());
        // Excel may save thousands of empty columns.
        let used = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        sheet.push(line, cells.iter().take(used.max(headed)).map(|cell| Cell::of_text(cell)))?;
    }
    Ok(sheet)
}

/// The input is UTF-8 and is split only at ASCII, so each cell is UTF-8 too.
fn texts(record: &ByteRecord) -> Vec<&str> {
    record.iter().map(|cell| str::from_utf8(cell).unwrap_or_default()).collect()
}

fn line_feeds(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// An unclosed quote takes in the rows after it, up to the next quote. A long note has lines and commas
/// too, but no region where the header has its region.
fn holds_a_row(cell: &str, delimiter: u8, region: usize) -> bool {
    let is_row = |line: &str| {
        let region = line.split(char::from(delimiter)).nth(region).filter(|_| line.contains(char::from(delimiter)));
        region.and_then(Region::typed).is_some_and(|region| region.has_cloud())
    };
    cell.lines().skip(1).any(is_row)
}
