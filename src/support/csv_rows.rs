//! The reader of CSV, a row at a time, for exports and for rosters. It knows the line on which each row starts, and
//! asks its caller about a row's size while the row grows, so that no input can take all memory.

use std::io::{BufRead, Read};

use csv::ByteRecord;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::error::{Context, Error, Result};

/// How a cell holds a delimiter or a line end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quoting {
    /// Inside double quotes, where a quote is written twice.
    Quotes,
    /// After a backslash, as COPY INTO writes it. csv-core honours an escape only inside quotes, so it cannot read this.
    Backslashes,
}

/// Refuses a row that already has this many bytes, or this many cells.
pub type SizeCheck = fn(bytes: usize, cells: usize) -> Result<()>;

pub struct Rows<R> {
    input: R,
    quoting: Quoting,
    delimiter: u8,
    check_size: SizeCheck,
    parser: Reader,
    /// Room for a quoted cell, or the text of a row with backslashes.
    buffer: Vec<u8>,
    /// The line that `input` has reached.
    line: u64,
}

impl<R: BufRead> Rows<R> {
    /// `input` starts on `line` of its file.
    pub fn new(input: R, quoting: Quoting, delimiter: u8, line: u64, check_size: SizeCheck) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { input, quoting, delimiter, check_size, parser, buffer: vec![0; 1 << 12], line }
    }

    /// Reads the next row that is not an empty line, and gives the line on which it starts. An error names that line.
    pub fn read(&mut self, record: &mut ByteRecord) -> Result<Option<u64>> {
        record.clear();
        self.skip_line_ends().context(|| format!("line {}", self.line))?;
        let line = self.line;
        let has_row = match self.quoting {
            Quoting::Quotes => self.read_quoted(record),
            Quoting::Backslashes => self.read_escaped(record),
        };
        Ok(has_row.context(|| format!("line {line}"))?.then_some(line))
    }

    fn skip_line_ends(&mut self) -> Result<()> {
        while let Some(&end @ (b'\r' | b'\n')) = self.input.fill_buf()?.first() {
            self.line += u64::from(end == b'\n');
            self.input.consume(1);
        }
        Ok(())
    }

    fn read_quoted(&mut self, record: &mut ByteRecord) -> Result<bool> {
        let mut row_bytes = 0;
        let mut filled = 0;
        self.parser.set_line(self.line);
        loop {
            let input = self.input.fill_buf()?;
            // Given no input, the parser would close an open quote in silence. A line feed ends any other row.
            let has_ended = input.is_empty();
            let input = if has_ended { b"\n" } else { input };
            let (result, read, written) = self.parser.read_field(input, &mut self.buffer[filled..]);
            if !has_ended {
                self.input.consume(read);
                self.line = self.parser.line();
                row_bytes += read;
                filled += written;
            }
            (self.check_size)(row_bytes, record.len())?;
            match result {
                ReadFieldResult::InputEmpty if !has_ended => {}
                ReadFieldResult::InputEmpty if written > 0 => {
                    record.push_field(&self.buffer[..filled]);
                    self.parser.reset();
                    return Err(unclosed_quote());
                }
                ReadFieldResult::InputEmpty | ReadFieldResult::End => return Ok(false),
                ReadFieldResult::OutputFull => self.buffer.resize(2 * self.buffer.len(), 0),
                ReadFieldResult::Field { record_end } => {
                    record.push_field(&self.buffer[..filled]);
                    filled = 0;
                    if record_end {
                        (self.check_size)(row_bytes, record.len())?;
                        return Ok(true);
                    }
                }
            }
        }
    }

    fn read_escaped(&mut self, record: &mut ByteRecord) -> Result<bool> {
        let text = &mut self.buffer;
        text.clear();
        while self.input.by_ref().take(1 << 20).read_until(b'\n', text)? > 0 {
            (self.check_size)(text.len(), 0)?;
            if let Some(line) = text.strip_suffix(b"\n") {
                self.line += 1;
                if !ends_with_escape(line.strip_suffix(b"\r").unwrap_or(line)) {
                    break;
                }
            }
        }
        split_escaped(text.strip_suffix(b"\n").unwrap_or(text), self.delimiter, self.check_size, record)?;
        Ok(!text.is_empty())
    }
}

/// The rows in the first bytes of a file, from which its header and its form are guessed. The last may be cut short.
pub fn sample(text: &[u8], quoting: Quoting, delimiter: u8) -> impl Iterator<Item = ByteRecord> {
    let mut rows = Rows::new(text, quoting, delimiter, 1, |_, _| Ok(()));
    std::iter::from_fn(move || {
        let mut record = ByteRecord::new();
        match rows.read(&mut record) {
            Ok(None) => None,
            // The one possible error is a cut inside quotes, after which the record holds the cells so far.
            Ok(Some(_)) | Err(_) => Some(record),
        }
    })
}

/// The cells of a sample's first row, which may be a header.
pub fn first_row(text: &[u8], delimiter: u8) -> Vec<String> {
    let record = sample(text, Quoting::Quotes, delimiter).next().unwrap_or_default();
    record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

pub fn unclosed_quote() -> Error {
    Error::new("a quote is opened and never closed")
}

/// Whether the byte after this text is escaped. A backslash may itself be.
pub fn ends_with_escape(text: &[u8]) -> bool {
    text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
}

/// Adds the cells of one row with [backslashes](Quoting::Backslashes) to a record.
pub fn split_escaped(text: &[u8], delimiter: u8, check_size: SizeCheck, record: &mut ByteRecord) -> Result<()> {
    let mut bytes = text.iter().copied().peekable();
    let mut cell = Vec::with_capacity(text.len());
    loop {
        match bytes.next() {
            Some(b'\\') => {
                let escaped = bytes.next_if(|&next| next == delimiter || b"\\\r\n".contains(&next));
                cell.push(escaped.unwrap_or(b'\\'));
            }
            Some(byte) if byte != delimiter => cell.push(byte),
            end => {
                // An empty text is the one thing that COPY INTO quotes.
                record.push_field(if cell == b"\"\"" { b"" } else { &cell });
                cell.clear();
                check_size(text.len(), record.len())?;
                if end.is_none() {
                    return Ok(());
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use itertools::Itertools;

    use super::*;

    /// Each row as `line:cell|cell`, and then any error. The result must not depend on how the input is buffered.
    fn rows(text: &str, quoting: Quoting) -> Vec<String> {
        let check: SizeCheck =
            |bytes, cells| if bytes > 10_000 || cells > 3 { Err(Error::new("too large")) } else { Ok(()) };
        let with_buffer = |capacity| {
            let mut rows = Rows::new(BufReader::with_capacity(capacity, text.as_bytes()), quoting, b',', 1, check);
            let mut record = ByteRecord::new();
            let mut found = Vec::new();
            loop {
                match rows.read(&mut record) {
                    Ok(Some(line)) => {
                        found.push(format!("{line}:{}", record.iter().map(String::from_utf8_lossy).join("|")));
                    }
                    Ok(None) => return found,
                    Err(error) => return [found, vec![error.to_string()]].concat(),
                }
            }
        };
        assert_eq!(with_buffer(1), with_buffer(1 << 16));
        with_buffer(1)
    }

    #[test]
    fn a_row_has_the_line_on_which_it_starts() {
        let expected = ["2:a|b\nc", "5:d|", "6:e"];
        assert_eq!(rows("\na,\"b\nc\"\r\n\r\nd,\n\"e\"", Quoting::Quotes), expected);
        assert_eq!(rows("\na,b\\\nc\n\nd,\"\"\ne", Quoting::Backslashes), expected);
    }

    #[test]
    fn an_open_quote_at_the_end_is_an_error_except_in_a_sample() {
        for cell in ["", "b\n", "b\"\"", &"b".repeat(1 << 12)] {
            let text = format!("a\nx,\"{cell}");
            assert_eq!(rows(&text, Quoting::Quotes), ["1:a", "line 2: a quote is opened and never closed"]);
            assert_eq!(sample(text.as_bytes(), Quoting::Quotes, b',').map(|row| row.len()).collect_vec(), [1, 2]);
        }
    }

    #[test]
    fn a_row_past_a_limit_is_refused() {
        for quoting in [Quoting::Quotes, Quoting::Backslashes] {
            for row in [",,,", ",,,\n", &"x".repeat(10_001)] {
                assert_eq!(rows(&format!(",,\n{row}"), quoting), ["1:||", "line 2: too large"]);
            }
        }
    }
}
