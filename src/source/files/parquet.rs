//! Parquet exports, a slice at a time. Other threads decode the next slices meanwhile.

use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::sync_channel;
use std::thread;

use polars::prelude::*;
use polars_io::SerReader;
use polars_io::parquet::read::{ParallelStrategy, ParquetReader};
use polars_parquet::read::{FileMetadata, RowGroupMetadata};

use super::layout::{Layout, no_header};
use super::pages;
use super::rows::RowSink;
use super::slice::Slice;
use crate::source::views::known_column;
use crate::support::error::{Context, Error, Result};
use crate::support::progress::Progress;

/// A slice is about this large before compression, within these numbers of rows.
const SLICE_BYTES: usize = 64 << 20;
const FEWEST_SLICE_ROWS: usize = 1 << 4;
const MOST_SLICE_ROWS: usize = 1 << 18;
/// Each holds a slice, and more would only wait for the thread that takes them.
const MOST_THREADS: usize = 4;

/// Some rows of one group.
struct RowRange<'a> {
    group: &'a RowGroupMetadata,
    start: usize,
    count: usize,
    /// The rows before them in the file.
    offset: usize,
}

pub(super) fn read(path: &Path, columns: &[String], progress: &Progress, rows: &mut impl RowSink) -> Result<Layout> {
    let (mut metadata, schema) = guarded(|| {
        let mut reader = ParquetReader::new(File::open(path)?);
        let mut metadata = FileMetadata::clone(reader.get_metadata()?);
        let schema = reader.schema()?;
        // Without Arrow's own schema, a type such as its JSON is read as the text that it is.
        metadata
            .key_value_metadata
            .take_if(|_| schema.iter_values().any(|field| matches!(field.dtype, ArrowDataType::Extension(_))));
        Ok((metadata, schema))
    })?;
    let mut names: Vec<String> = schema.iter_names().map(ToString::to_string).collect();
    let in_file = names.len();
    let partitions = partitions(path, &names);
    names.extend(partitions.iter().map(|(name, _)| name.clone()));
    let layout = layout_of(&names, columns)?;
    let wanted: Vec<String> =
        layout.positions.iter().flatten().filter_map(|&position| names[..in_file].get(position).cloned()).collect();

    let groups = std::mem::take(&mut metadata.row_groups);
    let ranges = ranges(&groups);
    let decode = |&RowRange { group, start, count, offset }: &RowRange<'_>| {
        if start == 0 {
            let file = File::open(path)?;
            let chunks = wanted.iter().filter_map(|name| group.columns_under_root_iter(name));
            chunks.flatten().try_for_each(|chunk| guarded(|| Ok(pages::check(&file, chunk)))?)?;
        }
        // Told of every row group, the reader would unpack the dictionaries of all before this one.
        let metadata = FileMetadata { num_rows: group.num_rows(), row_groups: vec![group.clone()], ..metadata.clone() };
        let mut frame = guarded(|| {
            // A reader maps the file, so a fresh one for each slice gives the pages back.
            let mut reader = ParquetReader::new(File::open(path)?).read_parallel(ParallelStrategy::None);
            reader.set_metadata(Arc::new(metadata));
            reader.with_columns(Some(wanted.clone())).with_slice(Some((start, count))).finish()
        })?;
        if frame.height() != count {
            return Err(Error::new("the Parquet file is damaged: it has fewer rows than it says"));
        }
        for (name, value) in &partitions {
            frame.with_column(Column::new(name.into(), [value.as_deref()]).new_from_index(0, count))?;
        }
        Slice::of(&frame, &names, &layout, offset)
    };

    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    thread::scope(|scope| {
        let start = |first: usize| {
            let (done, decoded) = sync_channel(0);
            let own = ranges.iter().skip(first).step_by(threads);
            scope.spawn(move || own.map(decode).try_for_each(|slice| done.send(slice).ok()));
            decoded
        };
        let decoded: Vec<_> = (0..threads).map(start).collect();
        ranges.iter().zip(decoded.iter().cycle()).try_for_each(|(RowRange { group, count, .. }, decoded)| {
            progress.advance((group.compressed_size() * count / group.num_rows()) as u64);
            rows.slice(&decoded.recv()??)
        })
    })?;
    Ok(layout)
}

/// By the file's own column names, or by those of `--columns` if it has none that we know.
fn layout_of(names: &[String], columns: &[String]) -> Result<Layout> {
    match names.iter().any(|name| known_column(name).is_some()) {
        true => Layout::of(names),
        false if columns.is_empty() => Err(no_header()),
        false if columns.len() == names.len() => Layout::of(columns).context(|| "--columns cannot be used"),
        false => Err(Error::new(format!("it has {} columns, and --columns names {}", names.len(), columns.len()))),
    }
}

/// The rows of each slice, in the order of the file.
fn ranges(groups: &[RowGroupMetadata]) -> Vec<RowRange<'_>> {
    let mut ranges = Vec::new();
    let mut offset = 0;
    for group in groups {
        let rows = group.num_rows();
        let row_bytes = (group.total_byte_size() / group.num_rows().max(1)).max(1);
        let step = (SLICE_BYTES / row_bytes).clamp(FEWEST_SLICE_ROWS, MOST_SLICE_ROWS);
        let range = |start: usize| RowRange { group, start, count: step.min(rows - start), offset: offset + start };
        ranges.extend((0..rows).step_by(step).map(range));
        offset += rows;
    }
    ranges
}

/// The columns that Spark, DuckDB and pyarrow move out of the files into folder names, such as `QUERY_DATE=2026-05-19`.
fn partitions(path: &Path, in_file: &[String]) -> Vec<(String, Option<String>)> {
    let known: Vec<_> = in_file.iter().filter_map(|name| known_column(name)).collect();
    let is_missing = |name: &str| !known.is_empty() && known_column(name).is_some_and(|name| !known.contains(&name));
    let folders = path.ancestors().skip(1).filter_map(|folder| folder.file_name()?.to_str()?.split_once('='));
    let column = |(name, value): (&str, &str)| {
        let value = percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
        (name.to_owned(), Some(value).filter(|value| value != "__HIVE_DEFAULT_PARTITION__" && value != "NULL"))
    };
    folders.filter(|(name, _)| is_missing(name)).map(column).collect()
}

/// Polars panics on some damaged files, where an error is due. Such a panic is not printed.
fn guarded<T>(read: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    // Not for each thread, as Polars may decode on threads of its own.
    static READING: AtomicUsize = AtomicUsize::new(0);
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if READING.load(Ordering::Relaxed) == 0 {
                print(panic);
            }
        }));
    });
    READING.fetch_add(1, Ordering::Relaxed);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    READING.fetch_sub(1, Ordering::Relaxed);
    let result = result.unwrap_or_else(|_| Err(polars_err!(ComputeError: "its data cannot be decoded")));
    result.map_err(|error| Error::from(error).within(pages::DAMAGED))
}
