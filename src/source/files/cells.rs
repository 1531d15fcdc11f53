//! Finds where the rows and cells of CSV end, 64 bytes at a time.
//!
//! Exports of access history are mostly JSON inside quotes, with a quote or a line end every few bytes, and a parser
//! that takes a byte at a time spends its time there. `docs/benchmarks.md` compares this with the CSV crates. It reads only
//! regular CSV, as programs write it, and leaves any other to [`Rows`](crate::support::csv_rows::Rows).

use wide::u8x16;

use crate::support::csv_rows::{Quoting, ends_with_escape};

/// The cells of some whole rows.
#[derive(Debug, Default)]
pub(super) struct CellEnds {
    /// The index of the delimiter or line feed after each cell.
    pub ends: Vec<u32>,
    /// All line feeds, also those inside cells.
    pub lines: u64,
}

/// One bit for each of 64 bytes.
struct Chunk([u8x16; 4]);

impl Chunk {
    fn of(bytes: &[u8; 64]) -> Self {
        let (quarters, _) = bytes.as_chunks();
        Self([0, 1, 2, 3].map(|quarter| u8x16::from_array(quarters[quarter])))
    }

    fn mask_of(&self, byte: u8) -> u64 {
        let mask =
            |quarter: usize| u64::from(self.0[quarter].simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * quarter);
        mask(0) | mask(1) | mask(2) | mask(3)
    }
}

/// Shifts a bit mask left by one, carrying into the next chunk.
#[derive(Default)]
struct Following(u64);

impl Following {
    fn of(&mut self, mask: u64) -> u64 {
        let carry = self.0;
        self.0 = mask >> 63;
        mask << 1 | carry
    }
}

/// The length of the whole rows in a text that starts with a row, if it has one.
pub(super) fn whole_rows(text: &[u8], quoting: Quoting) -> Option<usize> {
    let quotes_in = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    let mut line_feeds = memchr::memrchr_iter(b'\n', text);
    let end = match quoting {
        Quoting::Backslashes => line_feeds.find(|&index| !ends_with_escape(&text[..index])),
        Quoting::Quotes => {
            let mut quotes = quotes_in(text);
            let mut counted_to = text.len();
            line_feeds.find(|&index| {
                quotes -= quotes_in(&text[index..counted_to]);
                counted_to = index;
                quotes % 2 == 0
            })
        }
    };
    end.map(|end| end + 1)
}

/// Splits [whole rows](whole_rows). `None` if they are not regular, such as with a quote inside a bare cell.
pub(super) fn cell_ends(text: &[u8], quoting: Quoting, delimiter: u8) -> Option<CellEnds> {
    match quoting {
        Quoting::Quotes => quoted_cell_ends(text, delimiter),
        Quoting::Backslashes => escaped_cell_ends(text, delimiter),
    }
}

/// `ends_in` is given each chunk, the index of its first byte, and its line feeds.
fn scan(text: &[u8], mut ends_in: impl FnMut(&Chunk, usize, u64) -> u64) -> CellEnds {
    let (chunks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut found = CellEnds::default();
    for (index, bytes) in chunks.iter().chain([&last]).enumerate() {
        let chunk = Chunk::of(bytes);
        let line_feeds = chunk.mask_of(b'\n');
        found.lines += u64::from(line_feeds.count_ones());
        found.ends.extend(set_bits(ends_in(&chunk, index * 64, line_feeds)).map(|bit| index as u32 * 64 + bit));
    }
    found
}

fn set_bits(mut mask: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros());
        mask &= mask.wrapping_sub(1);
        bit
    })
}

fn quoted_cell_ends(text: &[u8], delimiter: u8) -> Option<CellEnds> {
    let [mut after_bare, mut after_closing, mut after_return] = <[Following; 3]>::default();
    let mut is_inside = false;
    let mut irregular = 0;
    let found = scan(text, |chunk, _, line_feeds| {
        let quotes = chunk.mask_of(b'"');
        // From each opening quote up to its closing one. A doubled quote closes and opens again.
        let odd = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, shift| odd ^ odd << shift);
        let inside = if is_inside { !odd } else { odd };
        is_inside = inside >> 63 == 1;
        let ends = (chunk.mask_of(delimiter) | line_feeds) & !inside;
        let returns = chunk.mask_of(b'\r') & !inside;
        let bare = !(inside | quotes | ends | returns);
        irregular |= quotes & after_bare.of(bare)
            | bare & after_closing.of(quotes & !inside)
            | !line_feeds & after_return.of(returns);
        ends
    });
    (irregular == 0 && !is_inside).then_some(found)
}

fn escaped_cell_ends(text: &[u8], delimiter: u8) -> Option<CellEnds> {
    let [mut after_one, mut after_two] = <[Following; 2]>::default();
    let mut irregular = 0;
    let found = scan(text, |chunk, start, line_feeds| {
        let marks = chunk.mask_of(delimiter) | line_feeds;
        let backslashes = chunk.mask_of(b'\\');
        let escaped = after_one.of(backslashes);
        irregular |= escaped & chunk.mask_of(b'\r');
        // A backslash may itself be escaped.
        let unsure = set_bits(marks & after_two.of(escaped & backslashes));
        let ends = unsure.filter(|&bit| !ends_with_escape(&text[..start + bit as usize]));
        ends.fold(marks & !escaped, |ends, bit| ends | 1 << bit)
    });
    (irregular == 0).then_some(found)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;
    use rand_chacha::ChaCha8Rng;

    use super::super::blocks::Block;
    use super::*;

    /// Each text is a run of these, so that every pair of marks meets at every index in a chunk.
    fn texts(pieces: &'static [&'static str]) -> impl Iterator<Item = Vec<u8>> {
        let mut random = ChaCha8Rng::seed_from_u64(15);
        (0..3000).map(move |round| (0..round % 90).flat_map(|_| pieces.choose(&mut random).unwrap().bytes()).collect())
    }

    fn rows_found(text: &[u8], quoting: Quoting) -> Option<Vec<csv::ByteRecord>> {
        let whole = &text[..whole_rows(text, quoting)?];
        let block = Block::split(whole.to_vec(), quoting, b',').ok()?;
        Some((0..block.row_count()).map(|row| block.record(row).unwrap()).collect())
    }

    fn without_blank_rows(rows: impl IntoIterator<Item = csv::ByteRecord>) -> Vec<csv::ByteRecord> {
        rows.into_iter().filter(|row| row.len() > 1 || !row.as_slice().is_empty()).collect()
    }

    #[test]
    fn quoted_rows_are_those_of_the_csv_crate_or_are_left_to_it() {
        const REGULAR: &[&str] = &["a,", ",", "bc\n", "\r\n", "\"x,\ny\r\",", "\"\"\"q\"\"\"\r\n", "\"\",", "\\\n"];
        const ANY: &[&str] = &["a,", "a,", "bcd\n", "bcd\n", "\"x,\ny\",", "\"x,\ny\",", "\"", "\r", "z", "a,", "a,"];
        for (pieces, is_regular) in [(REGULAR, true), (ANY, false)] {
            for text in texts(pieces) {
                let Some(found) = rows_found(&text, Quoting::Quotes) else {
                    assert!(!is_regular || whole_rows(&text, Quoting::Quotes).is_none(), "{text:?}");
                    continue;
                };
                let whole = &text[..whole_rows(&text, Quoting::Quotes).unwrap()];
                let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(whole);
                assert_eq!(
                    without_blank_rows(found),
                    without_blank_rows(reader.into_byte_records().map(Result::unwrap))
                );
            }
        }
    }

    #[test]
    fn escaped_rows_are_those_that_are_read_a_byte_at_a_time() {
        let mut compared = 0;
        for text in texts(&["a", "bc", ",", "\n", "\\", "\\\\", "\\,", "x\r\n", "\"\"", "\\N"]) {
            let Some(found) = rows_found(&text, Quoting::Backslashes) else { continue };
            let whole = &text[..whole_rows(&text, Quoting::Backslashes).unwrap()];
            let expected = crate::support::csv_rows::sample(whole, Quoting::Backslashes, b',');
            assert_eq!(without_blank_rows(found), without_blank_rows(expected));
            compared += 1;
        }
        assert!(compared > 2500);
    }
}
