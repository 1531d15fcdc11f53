//! A roster as CSV, or with another delimiter.

use std::io::Read;

use csv::StringRecord;

use super::headings::{Columns, Header, Likeness, TITLE_ROWS, no_header};
use super::sheet::{Cell, MOST_COLUMNS, Origin, Sheet, too_large};
use crate::config::{RosterColumn, RosterColumns};
use crate::domain::Region;
use crate::support::error::{Context, Error, Result};
use crate::support::format;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// A last row that we add. It ends up inside a cell only if a quote was left open.
const END: &str = "\n\u{1a}";
const HEADER_BYTES: u64 = 64 << 10;
/// The parser keeps eight bytes for each cell of a row, so it must not be given a row of any length.
const ROW_BYTES: u64 = 4 << 20;

fn reader<R: Read>(input: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(input)
}

/// Where the header starts, and its delimiter.
fn find_header(text: &str, configured: &RosterColumns) -> Option<(usize, u8)> {
    let (header, mut best, mut start) = (Header::new(configured), None::<(Option<Likeness>, usize, u8)>, 0);
    for line in text.split_inclusive('\n').take(TITLE_ROWS) {
        for delimiter in DELIMITERS.into_iter().filter(|_| line != "\n") {
            let first = reader(text.as_bytes()[start..].take(HEADER_BYTES), delimiter).into_records().next();
            let likeness = header.likeness(first.and_then(Result::ok).unwrap_or_default().iter());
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
pub(super) fn read(mut text: String, configured: &RosterColumns) -> Result<Sheet> {
    if text.bytes().take(2).any(|byte| byte == 0) {
        return Err(Error::new("it is not text, or is UTF-16 without a byte order mark")
            .hint("for UTF-16, set `roster.encoding` to \"utf-16le\" or \"utf-16be\""));
    }
    let (start, delimiter) = find_header(&text, configured).ok_or_else(no_header)?;
    text.push_str(END);
    let (mut records, mut record) = (reader(text.as_bytes()[start..].take(ROW_BYTES), delimiter), StringRecord::new());
    records.read_record(&mut record)?;
    let mut sheet = Sheet::new(record.iter().map(str::to_owned).collect(), Origin::Delimited(delimiter));
    let region = Columns::find(&sheet.headings, configured)?.place(RosterColumn::Region);
    let is_unclosed = |cell: &str| cell.ends_with(END) || region.is_some_and(|at| holds_a_row(cell, delimiter, at));
    let headed = sheet.headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);

    let (mut line, mut counted) = (1, 0);
    loop {
        records.get_mut().set_limit(ROW_BYTES);
        // A record's position is that of the blank lines before it.
        let before = start + records.position().byte() as usize;
        let offset = text.len() - text[before..].trim_start_matches('\n').len();
        line += text[counted..offset].matches('\n').count() as u64;
        counted = offset;
        let is_read = records.read_record(&mut record);
        let on_line = || format!("line {line}");
        if records.get_ref().limit() == 0 {
            let message =
                format!("the row goes on for more than {} MB; a quote may have been left open", ROW_BYTES >> 20);
            return Err(Error::new(message).within(on_line()));
        }
        if !is_read.context(on_line)? || offset + 1 == text.len() {
            return Ok(sheet);
        }
        if record.len() > MOST_COLUMNS {
            return Err(too_large(&format::counted(MOST_COLUMNS, "column")).within(on_line()));
        }
        if record.iter().any(is_unclosed) {
            return Err(Error::new(format!("line {line}: a quote is opened and never closed")));
        }
        if offset > before {
            sheet.note_gap();
        }
        // Excel may save thousands of empty columns.
        let used = (0..record.len()).rposition(|place| !record[place].is_empty()).map_or(0, |last| last + 1);
        sheet.push(line, (0..record.len().min(used.max(headed))).map(|place| Cell::of_text(&record[place])))?;
    }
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
