//! One import's read: takes each file by its format, and parts of access history side by side.

use std::collections::{BTreeMap, VecDeque};
use std::path::Path;
use std::sync::Mutex;
use std::thread::{self, ScopedJoinHandle};

use super::access::AccessRollup;
use super::budget::MemoryBudget;
use super::days::DateReader;
use super::delimited::Dialect;
use super::layout::{FileRow, Layout};
use super::open::{self, FoundFile, Opened, Text};
use super::options::ImportOptions;
use super::rows::{FileRows, Rollups, RowSink, ViewTotals};
use super::spill::NewScratchFile;
use super::{json, parquet};
use crate::domain::{DateOrder, DateOrderEvidence, DecimalMark, View, Window};
use crate::facts::Facts;
use crate::source::views::{self, Grain};
use crate::support::error::{Context, Result};
use crate::support::progress::Progress;
use crate::support::threads::locked;

/// Unpacking one gzip file takes one thread. Each file holds about 10 MB while it is read.
const MOST_FILES_AT_ONCE: usize = 16;

pub(crate) struct FilesRead<'a> {
    options: &'a ImportOptions,
    rollups: Mutex<Rollups>,
}

enum FileContents {
    Empty,
    Parquet,
    Json(Text),
    Delimited(Text, Box<Dialect>),
}

impl FileContents {
    fn of(opened: Opened, options: &ImportOptions) -> Result<Self> {
        Ok(match opened {
            Opened::Empty => Self::Empty,
            Opened::Parquet => Self::Parquet,
            Opened::Text(text) if json::looks_like_json(&text.head) => Self::Json(text),
            Opened::Text(text) => {
                let dialect = Dialect::sniff(&text.head, &options.columns)?;
                Self::Delimited(text, Box::new(dialect))
            }
        })
    }
}

/// What reading a file showed of its format.
struct FileFormat {
    layouts: Vec<Layout>,
    /// What its rows are numbered by.
    unit: &'static str,
    usual_mark: Option<DecimalMark>,
}

impl<'a> FilesRead<'a> {
    pub fn new(new_file: NewScratchFile, options: &'a ImportOptions) -> Self {
        let rollups = Rollups {
            seen: BTreeMap::new(),
            access: AccessRollup::new(new_file),
            regions: BTreeMap::new(),
            listings: BTreeMap::new(),
            budget: MemoryBudget::default(),
            is_abandoned: false,
        };
        Self { options, rollups: Mutex::new(rollups) }
    }

    pub fn seen(&self) -> BTreeMap<View, ViewTotals> {
        locked(&self.rollups).seen.clone()
    }

    pub fn facts(&mut self, view: View, days: Window) -> Result<Facts> {
        let mut rollups = locked(&self.rollups);
        match views::spec(view).grain {
            Grain::Query => rollups.access.take(days),
            Grain::Region { .. } => rollups.regions.entry(view).or_default().facts(view, days),
            Grain::Listing { .. } => rollups.listings.entry(view).or_default().facts(view, days),
        }
    }

    /// Reads the files, and gives those that are empty. Of several that fail, it names the first.
    ///
    /// The counts of access history do not depend on the order of its rows, so its CSV files are read side by side.
    pub fn files<'f>(&self, files: &'f [FoundFile], progress: &Progress) -> Result<Vec<&'f Path>> {
        let at_once = rayon::current_num_threads().min(MOST_FILES_AT_ONCE);
        thread::scope(|scope| {
            let mut reading = VecDeque::new();
            let mut empty = Vec::new();
            for FoundFile { path, .. } in files {
                let cannot_import = || format!("cannot import {}", path.display());
                let contents = open::open(path, self.options.encoding, progress)
                    .and_then(|opened| FileContents::of(opened, self.options));
                if matches!(&contents, Ok(FileContents::Delimited(_, dialect)) if dialect.layout.spec.view == View::Access)
                {
                    self.wait_for(&mut reading, at_once - 1)?;
                    reading.push_back(scope.spawn(move || self.file(path, contents?, progress).context(cannot_import)));
                    continue;
                }
                self.wait_for(&mut reading, 0)?;
                if !contents.and_then(|contents| self.file(path, contents, progress)).context(cannot_import)? {
                    empty.push(path.as_path());
                }
            }
            self.wait_for(&mut reading, 0).map(|()| empty)
        })
    }

    /// Waits until no more than `left` files are being read.
    fn wait_for(&self, reading: &mut VecDeque<ScopedJoinHandle<'_, Result<bool>>>, left: usize) -> Result<()> {
        for file in reading.drain(..reading.len().saturating_sub(left)) {
            let read = file.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            read.inspect_err(|_| locked(&self.rollups).is_abandoned = true)?;
        }
        Ok(())
    }

    /// False if the file is empty.
    fn file(&self, path: &Path, contents: FileContents, progress: &Progress) -> Result<bool> {
        let options = self.options;
        let find_order = || order_in_file(path, options);
        let mut file =
            FileRows::new(options, &self.rollups, DateReader::new(options, path.is_file().then_some(&find_order)));
        let Some(format) = each_row(path, contents, options, progress, &mut file)? else { return Ok(false) };
        file.days.check_not_shifted()?;
        if let Some(number) = file.pending.first_without("GROSS_CHARGE") {
            let path = path.display();
            let unit = format.unit;
            tracing::warn!("{path}: rows without a GROSS_CHARGE add nothing to revenue. The first is {unit} {number}");
        }
        let mut rollups = locked(&self.rollups);
        file.pending.finish(&mut rollups.regions, format.usual_mark, format.unit, options)?;

        for (view, span) in file.spans {
            rollups.seen.entry(view).or_default().file_spans.push(span);
        }
        for layout in format.layouts {
            rollups.seen.entry(layout.spec.view).or_default();
            let lacks = |column| layout.spec.position(column).is_some() && !layout.has(column);
            if lacks("SHARE_OBJECTS_ACCESSED") && lacks("APPLICATION_OBJECTS_ACCESSED") {
                tracing::warn!(
                    "{} has no SHARE_OBJECTS_ACCESSED: its queries count, but name no objects",
                    path.display()
                );
            }
            if lacks("LISTINGS") {
                tracing::warn!("{} has no LISTINGS: its cost belongs to no product", path.display());
            }
        }
        Ok(true)
    }
}

fn each_row(
    path: &Path,
    contents: FileContents,
    options: &ImportOptions,
    progress: &Progress,
    rows: &mut impl RowSink,
) -> Result<Option<FileFormat>> {
    let point = Some(DecimalMark::Point);
    Ok(Some(match contents {
        FileContents::Empty => return Ok(None),
        FileContents::Parquet => FileFormat {
            layouts: vec![parquet::read(path, &options.columns, progress, rows)?],
            unit: "row",
            usual_mark: point,
        },
        FileContents::Json(text) => match json::read(text, &mut |row| rows.row(row))? {
            layouts if layouts.is_empty() => return Ok(None),
            layouts => FileFormat { layouts, unit: "line", usual_mark: point },
        },
        FileContents::Delimited(text, dialect) => {
            dialect.check_not_truncated(dialect.read(text, rows)?, options)?;
            // Semicolons come from the locales that write decimal commas.
            FileFormat {
                usual_mark: point.filter(|_| dialect.delimiter != b';'),
                layouts: vec![dialect.layout],
                unit: "line",
            }
        }
    }))
}

/// Reads the file once more, for a date that shows whether the day or the month comes first.
fn order_in_file(path: &Path, options: &ImportOptions) -> Result<DateOrder> {
    let mut evidence = DateOrderEvidence::default();
    let mut previous = Vec::new();
    let progress = Progress::hidden();
    let opened = open::open(path, options.encoding, &Progress::hidden())?;
    each_row(path, FileContents::of(opened, options)?, options, &progress, &mut |row: &FileRow<'_>| {
        if previous != row.date_cell() {
            evidence.note(&String::from_utf8_lossy(row.date_cell()));
            row.date_cell().clone_into(&mut previous);
        }
        Ok(())
    })?;
    evidence.order()
}
