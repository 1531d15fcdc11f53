//! CSV and its relatives, from Snowflake's tools or from a spreadsheet.

use std::cmp::Ordering;
use std::io::{BufReader, Read};

use csv::ByteRecord;

use super::blocks::{self, Block};
use super::layout::{FileRow, Layout, OnRow, no_header};
use super::open::{Text, check_csv_row, is_banner};
use super::options::ImportOptions;
use super::rows::RowSink;
use crate::domain::View;
use crate::source::views::{MOST_COLUMNS, known_column};
use crate::support::csv_rows::{self, Quoting, Rows, first_row};
use crate::support::error::{Context, Error, Result};
use crate::support::format;
use crate::support::format::is_null;

const DELIMITERS: [u8; 4] = *b",\t;|";
/// A title or a banner above the header is at most this many lines.
const PREAMBLE_LINES: usize = 200;
const EXCEL_ROWS: u64 = 1 << 20;

pub(super) struct Dialect {
    pub layout: Layout,
    pub delimiter: u8,
    /// Where the rows begin: the byte, and the number of lines before it.
    start: (usize, u64),
}

struct ReadSoFar {
    /// Those before the text that is being read.
    lines: u64,
    rows: u64,
    /// Since the header, or since the line on which SnowSQL last gave its own count.
    rows_of_result: u64,
}

impl ReadSoFar {
    fn add_rows(&mut self, rows: usize) {
        self.rows += rows as u64;
        self.rows_of_result += rows as u64;
    }
}

impl Dialect {
    /// Finds the header. A file without one takes `columns`.
    pub fn sniff(head: &[u8], columns: &[String]) -> Result<Self> {
        let mut offset = 0;
        for line in head.split_inclusive(|byte| b"\r\n".contains(byte)).take(2 * PREAMBLE_LINES) {
            offset += line.len();
            let known =
                |(_, names): &(u8, Vec<String>)| names.iter().filter(|name| known_column(name).is_some()).count();
            let best =
                DELIMITERS.into_iter().map(|delimiter| (delimiter, first_row(line, delimiter))).max_by_key(known);
            if let Some((delimiter, names)) = best.filter(|best| known(best) >= 2) {
                // The line end stays unread, as a CRLF is split here.
                let end = offset - usize::from(line.last().is_some_and(|byte| b"\r\n".contains(byte)));
                let lines = head[..end].iter().filter(|&&byte| byte == b'\n').count() as u64;
                return Ok(Self { layout: Layout::of(&names)?, delimiter, start: (end, lines) });
            }
        }
        if head.get(..11).is_some_and(|start| start.eq_ignore_ascii_case(b"CUSTOMER_ID")) {
            return Err(Error::new("it is a roster, and no export of a view")
                .hint("name it as `roster.file` in the config, and keep it out of the import"));
        }
        if head.iter().take(2).any(|&byte| byte == 0) {
            return Err(Error::new("it is not text, or is UTF-16 without a byte order mark")
                .hint("for UTF-16, pass --encoding utf-16le or --encoding utf-16be"));
        }
        if columns.is_empty() {
            return Err(no_header());
        }
        let layout = Layout::of(columns).context(|| "--columns cannot be used")?;
        let first_line = head.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let frequency = |delimiter: &u8| first_line.iter().filter(|byte| *byte == delimiter).count();
        let fits = DELIMITERS.into_iter().find(|&delimiter| first_row(head, delimiter).len() == columns.len());
        let delimiter = fits.or_else(|| DELIMITERS.into_iter().rev().max_by_key(frequency)).unwrap_or(b',');
        Ok(Self { layout, delimiter, start: (0, 0) })
    }

    /// It gives the number of rows.
    pub fn read(&self, text: Text, sink: &mut impl RowSink) -> Result<u64> {
        let (start, lines) = self.start;
        let quoting = if self.is_escaped(&text.head[start..]) { Quoting::Backslashes } else { Quoting::Quotes };
        let input = text.skipping(start);
        let mut read = ReadSoFar { lines, rows: 0, rows_of_result: 0 };
        if self.layout.spec.view == View::Access {
            let on_block = |block: &Block| self.read_block(block, quoting, &mut read, sink);
            let rest = blocks::read(input, quoting, self.delimiter, &self.layout, on_block)?;
            self.read_rows(rest, quoting, &mut read, &mut |row| sink.row(row))?;
        } else {
            self.read_rows(input, quoting, &mut read, &mut |row| sink.row(row))?;
        }
        Ok(read.rows)
    }

    fn read_block(&self, block: &Block, quoting: Quoting, read: &mut ReadSoFar, sink: &mut impl RowSink) -> Result<()> {
        let mut line = read.lines + 1;
        let mut row_on_line = 0;
        let mut first_uncounted = 0;
        sink.block(&block.hashes, &mut |row, on_row| {
            read.add_rows(row - first_uncounted);
            first_uncounted = row + 1;
            line += block.lines_in(row_on_line..row);
            row_on_line = row;
            let record = block.record(row).context(|| format!("line {line}"))?;
            self.hand_over(&record, quoting, line, read, on_row).context(|| format!("line {line}"))
        })?;
        read.add_rows(block.row_count() - first_uncounted);
        read.lines += block.line_count();
        Ok(())
    }

    fn read_rows(
        &self,
        input: impl Read,
        quoting: Quoting,
        read: &mut ReadSoFar,
        on_row: &mut OnRow<'_>,
    ) -> Result<()> {
        let input = BufReader::with_capacity(1 << 18, input);
        let mut rows = Rows::new(input, quoting, self.delimiter, read.lines + 1, check_csv_row);
        let mut record = ByteRecord::new();
        while let Some(line) = rows.read(&mut record)? {
            self.hand_over(&record, quoting, line, read, on_row).context(|| format!("line {line}"))?;
        }
        Ok(())
    }

    /// Excel opens the first 1,048,576 lines of a longer file, and saves only those.
    pub fn check_not_truncated(&self, rows: u64, options: &ImportOptions) -> Result<()> {
        if options.accept_truncated || ![rows + 1, rows + 1 + self.start.1].contains(&EXCEL_ROWS) {
            return Ok(());
        }
        Err(Error::new(format!(
            "it has exactly {}, as many as fit in a sheet, so Excel has probably cut it",
            format::counted(rows, "row")
        ))
        .hint("import the file as Snowflake wrote it, or pass --accept-truncated if it is complete"))
    }

    /// Either form may hold the other's marks as text, so the one that gives fewer misshapen rows wins.
    fn is_escaped(&self, sample: &[u8]) -> bool {
        if !has_escapes(sample, self.delimiter) {
            return false;
        }
        let rows = |quoting| csv_rows::sample(sample, quoting, self.delimiter);
        let misshapen = |quoting| rows(quoting).filter(|row| row.len() > 1 && row.len() != self.layout.width).count();
        let has_quotes = |row: ByteRecord| row.iter().any(|cell| cell.starts_with(b"\"") && cell.ends_with(b"\""));
        match misshapen(Quoting::Backslashes).cmp(&misshapen(Quoting::Quotes)) {
            Ordering::Less => true,
            Ordering::Equal => !rows(Quoting::Backslashes).any(has_quotes),
            Ordering::Greater => false,
        }
    }

    /// An unclosed quote takes in the rows after it, up to the next quote.
    fn holds_a_row(&self, cell: &[u8]) -> bool {
        let is_json = cell.starts_with(b"[") || cell.starts_with(b"{");
        !is_json
            && cell.contains(&b'\n')
            && cell.iter().filter(|&&byte| byte == self.delimiter).count() + 1 >= self.layout.width
    }

    fn hand_over(
        &self,
        record: &ByteRecord,
        quoting: Quoting,
        number: u64,
        read: &mut ReadSoFar,
        on_row: &mut OnRow<'_>,
    ) -> Result<()> {
        if quoting == Quoting::Quotes && record.iter().any(|cell| self.holds_a_row(cell)) {
            return Err(csv_rows::unclosed_quote());
        }
        let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
        let Layout { spec, positions, width } = &self.layout;
        let is_filler = || record.iter().all(|cell| is_blank(cell) || cell == b"\x1a" || is_banner(cell));
        let mut cells = [&[][..]; MOST_COLUMNS];
        for ((slot, column), position) in cells.iter_mut().zip(spec.columns).zip(positions) {
            let cell = position.and_then(|position| record.get(position)).unwrap_or_default().trim_ascii();
            if !is_null(cell, column.has_short_names) {
                *slot = cell;
            }
        }
        let row = FileRow { spec, cells, is_number: [false; MOST_COLUMNS], day: None, number };
        let date = row.date_cell();
        if !date.first().is_some_and(u8::is_ascii_digit) || record.len() != *width {
            if let Some(produced) = record.get(0).and_then(rows_produced) {
                let found = std::mem::take(&mut read.rows_of_result);
                if found < produced {
                    return Err(Error::new(format!(
                        "SnowSQL produced {}, and the file has {}",
                        format::counted(produced, "row"),
                        format::count(found)
                    ))
                    .hint(
                        "rows have been lost or filtered out; export it again, or remove this line if that was meant",
                    ));
                }
            }
            if is_filler() {
                return Ok(());
            }
            // Parts that were joined with `cat` repeat the header.
            let names: Vec<_> = record.iter().map(String::from_utf8_lossy).collect();
            match Layout::of(&names) {
                Ok(again) if again.positions == *positions => return Ok(()),
                Ok(_) => {
                    return Err(Error::new("a second header has other columns than the first")
                        .hint("import the parts as separate files"));
                }
                Err(_) => {}
            }
        }
        if record.len() < *width || !record.iter().skip(*width).all(is_blank) {
            let message = format!("the row has {}, and the header has {width}", format::counted(record.len(), "cell"));
            return Err(Error::new(message).hint("the file may be cut short, or a quote may be missing"));
        }
        read.add_rows(1);
        on_row(&row)
    }
}

fn rows_produced(cell: &[u8]) -> Option<u64> {
    str::from_utf8(cell).ok()?.split_once(" Row(s) produced")?.0.trim().parse().ok()
}

/// Whether the sample has a backslash where COPY INTO would put one.
fn has_escapes(sample: &[u8], delimiter: u8) -> bool {
    let ends_cell = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
    sample
        .windows(3)
        .any(|three| three[1] == b'\\' && (ends_cell(three[2]) || (ends_cell(three[0]) && three[2] == b'N')))
}
