//! Looks through a Parquet file's pages before they are decoded, for what the decoder does not check.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

use polars_parquet::read::ColumnChunkMetadata;
use polars_parquet_format::PageHeader;
use polars_parquet_format::thrift::protocol::TCompactInputProtocol;

use super::open::ROW_BYTES;
use crate::support::error::{Context, Error, Result};

/// A page is unpacked whole. Writers keep theirs to 1 MB, or to about 100 MB.
const PAGE_BYTES: i32 = 256 << 20;
pub(super) const DAMAGED: &str = "the Parquet file is damaged or cut short";

pub(super) fn row_too_large() -> Error {
    Error::new(format!("a row takes more than {} MB", ROW_BYTES >> 20))
}

/// Refuses a page that does not match its checksum, if it has one, that is too large, or whose rows are on average.
pub(super) fn check(file: &File, chunk: &ColumnChunkMetadata) -> Result<()> {
    let bytes = chunk.byte_range();
    let mut input = BufReader::new(file);
    let mut offset = input.seek(SeekFrom::Start(bytes.start))?;
    let mut values_left = chunk.num_values();
    while values_left > 0 && offset < bytes.end {
        // A header may hold the page's least and greatest value.
        let header = PageHeader::read_from_in_protocol(&mut TCompactInputProtocol::new(&mut input, 4 * ROW_BYTES));
        let header = header.context(|| DAMAGED)?;
        let data_values = header.data_page_header.map(|page| page.num_values);
        let data_values = data_values.or(header.data_page_header_v2.map(|page| page.num_values));
        values_left -= i64::from(data_values.unwrap_or(0));
        let values = data_values.or(header.dictionary_page_header.map(|page| page.num_values));
        if values.is_some_and(|values| i64::from(header.uncompressed_page_size / values.max(1)) > ROW_BYTES as i64) {
            return Err(row_too_large());
        }
        if header.uncompressed_page_size > PAGE_BYTES {
            return Err(Error::new(format!("a page of the Parquet file takes more than {} MB", PAGE_BYTES >> 20))
                .hint("write the file with smaller pages or row groups"));
        }
        let size = u32::try_from(header.compressed_page_size).context(|| DAMAGED)?;
        match header.crc {
            Some(expected) if checksum(input.by_ref().take(size.into()))? != expected.cast_unsigned() => {
                return Err(Error::new("a page does not match its checksum").within(DAMAGED));
            }
            Some(_) => {}
            None => input.seek_relative(size.into())?,
        }
        offset = input.stream_position()?;
    }
    Ok(())
}

fn checksum(page: impl Read) -> io::Result<u32> {
    let mut page = flate2::CrcReader::new(page);
    io::copy(&mut page, &mut io::sink())?;
    Ok(page.crc().sum())
}
