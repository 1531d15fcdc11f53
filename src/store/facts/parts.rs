//! The Parquet files. Each is named for its contents, so it is written once and never changed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Cursor;

use polars::prelude::*;
use polars_io::SerReader;
use polars_io::parquet::read::ParquetReader;

use super::encode;
use crate::domain::Month;
use crate::facts::{FactTable, single_columns};
use crate::store::folder::Store;
use crate::support::error::{Context, Error, Result};
use crate::support::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::store) struct FactFile {
    pub table: FactTable,
    pub month: Month,
    pub checksum: String,
    /// Whether it has a row for each column, as in store format 1, and not for each [set](crate::facts::column_sets).
    pub has_single_columns: bool,
}

/// The lock that readers share, and the one that a daemon holds for the files that it serves.
pub(super) const READERS: &str = "readers";
pub(super) const SERVED: &str = "served";
/// What the manifest and the files' names call the table of columns, where it holds sets.
const COLUMN_SETS: &str = "column_sets";
/// A file with a row for each column is read in slices of this many.
const SLICE_ROWS: usize = 1 << 19;

impl FactFile {
    /// Nothing if no table has that name.
    pub fn named(table_name: &str, month: Month, checksum: String) -> Option<Self> {
        let named = FactTable::all().find(|table| table.name() == table_name);
        let table = named.or((table_name == COLUMN_SETS).then_some(FactTable::Columns))?;
        Some(Self { table, month, checksum, has_single_columns: named == Some(FactTable::Columns) })
    }

    pub fn table_name(&self) -> &'static str {
        if self.table == FactTable::Columns && !self.has_single_columns { COLUMN_SETS } else { self.table.name() }
    }

    pub fn write(store: &Store, table: FactTable, month: Month, frame: &DataFrame) -> Result<Self> {
        let bytes = encode::encoded(frame)?;
        let part = Self { table, month, checksum: checksum(&bytes), has_single_columns: false };
        files::write_whole(&store.facts_folder().join(part.file_name()), &bytes)?;
        Ok(part)
    }

    pub fn read(&self, store: &Store) -> Result<DataFrame> {
        let bytes = self.verified_bytes(store)?;
        let reader = || ParquetReader::new(Cursor::new(&bytes));
        if !self.has_single_columns {
            // A file of an earlier release lacks the columns that were added since, which come last.
            let mut rows = reader().finish()?;
            for (name, kind) in self.table.schema().iter().skip(rows.width()) {
                rows.with_column(Column::full_null(name.clone(), rows.height(), kind))?;
            }
            return Ok(rows);
        }
        let slice = |start| Ok(reader().with_slice(Some((start, SLICE_ROWS))).finish()?);
        single_columns::grouped((0..reader().num_rows()?).step_by(SLICE_ROWS).map(slice))
    }

    /// Only for columns that every release has written.
    pub fn read_columns(&self, store: &Store, names: &[&str]) -> Result<DataFrame> {
        let names = names.iter().map(|&name| name.to_owned()).collect();
        Ok(ParquetReader::new(Cursor::new(self.verified_bytes(store)?)).with_columns(Some(names)).finish()?)
    }

    pub fn verified_bytes(&self, store: &Store) -> Result<Vec<u8>> {
        let path = store.facts_folder().join(self.file_name());
        let bytes = fs::read(&path).context(|| format!("cannot read {}", path.display())).and_then(|bytes| {
            let damaged = || Error::new(format!("{} is damaged: it does not match its checksum", path.display()));
            if checksum(&bytes) == self.checksum { Ok(bytes) } else { Err(damaged()) }
        });
        bytes.map_err(|error| {
            if !path.exists() && store.read().is_ok_and(|now| now.parts().all(|part| part != self)) {
                return Error::new("`sharepulse forget` changed the store while it was being read").hint("try again");
            }

            error.hint(format!(
                "`sharepulse restore FILE` puts it back from a backup; or read all of {} again with `collect --replace --since {}` or `import --replace`",
                self.month,
                self.month.first_day(),
            ))
        })
    }

    pub fn file_name(&self) -> String {
        format!("{}-{}-{}.parquet", self.table_name(), self.month, self.checksum)
    }
}

pub(crate) fn checksum(bytes: &[u8]) -> String {
    written(xxhash_rust::xxh3::xxh3_128(bytes))
}

pub(in crate::store) fn written(checksum: u128) -> String {
    format!("{checksum:032x}")
}

/// Makes the new files' names durable, before the manifest refers to them.
pub(in crate::store) fn sync_folder(store: &Store) -> Result<()> {
    if cfg!(unix) {
        File::open(store.facts_folder())?.sync_all()?;
    }
    Ok(())
}

/// Removes the files that the manifest does not name, unless a reader may still want them. A daemon does that itself.
pub(super) fn sweep<'a>(store: &Store, kept: impl Iterator<Item = &'a FactFile>) -> Result<()> {
    match store.try_lock(SERVED)?.zip(store.try_lock(READERS)?) {
        Some(_exclusive) => remove_others(store, kept),
        None => Ok(()),
    }
}

/// The caller keeps other writers out.
pub(in crate::store) fn remove_others<'a>(store: &Store, kept: impl Iterator<Item = &'a FactFile>) -> Result<()> {
    let current: HashSet<String> = kept.map(FactFile::file_name).collect();
    for entry in fs::read_dir(store.facts_folder())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_part = name.ends_with(".parquet")
            && FactTable::all()
                .map(FactTable::name)
                .chain([COLUMN_SETS])
                .any(|table| name.starts_with(&format!("{table}-")));
        if (is_part || name.starts_with(".sharepulse-")) && !current.contains(&name) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
