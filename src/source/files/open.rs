//! Finds the files of an import, and opens each by what its first bytes say it is.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;

use super::read_ahead::ReadAhead;
use crate::support::error::{Context, Error, Result};
use crate::support::progress::Progress;
use crate::support::{format, text};

/// The encoding, the header and the way in which cells are quoted must show within this many bytes.
const HEAD_BYTES: u64 = 1 << 20;
/// The most that one row may take. An unclosed quote would otherwise swallow the whole file.
pub(super) const ROW_BYTES: usize = 32 << 20;
/// Twice the columns of a sheet in Excel, which may save them all.
const ROW_CELLS: usize = 1 << 15;

pub(crate) struct FoundFile {
    pub path: PathBuf,
    pub size: u64,
}

/// The files that were named, and those in the folders that were, without hidden and marker files.
pub(crate) fn files_under(paths: &[PathBuf]) -> Result<Vec<FoundFile>> {
    let mut files = Vec::new();
    for root in paths {
        let cannot_read = || format!("cannot read {}", root.display());
        let metadata = root.metadata().context(cannot_read)?;
        if !metadata.is_dir() {
            files.push(FoundFile { path: root.clone(), size: metadata.len() });
            continue;
        }
        let before = files.len();
        let is_data = |name: &str| {
            !name.starts_with(['.', '_']) && !name.starts_with("~$") && !["Thumbs.db", "desktop.ini"].contains(&name)
        };
        let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || is_data(&entry.file_name().to_string_lossy())) {
            let entry = entry.context(cannot_read)?;
            if entry.file_type().is_file() {
                files.push(FoundFile { size: entry.metadata()?.len(), path: entry.into_path() });
            }
        }
        if files.len() == before {
            return Err(Error::new(format!("there is nothing to import: {} has no files", root.display())));
        }
    }
    Ok(files)
}

pub(super) enum Opened {
    Empty,
    Parquet,
    Text(Text),
}

/// A text file's bytes, unpacked, and in UTF-8.
pub(super) struct Text {
    pub head: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

pub(super) fn open(path: &Path, encoding: Option<&'static Encoding>, progress: &Progress) -> Result<Opened> {
    let mut text = Text::of(Counted { file: ReadAhead::of(File::open(path)?)?, progress: progress.clone() })?;
    if text.head.starts_with(b"PAR1") {
        return Ok(Opened::Parquet);
    }
    if text.head.starts_with(b"\x1f\x8b") {
        text = Text::of(MultiGzDecoder::new(text.skipping(0))).context(|| "its gzip data is damaged")?;
    }
    let unreadable: [(&[u8], &str); 5] = [
        (b"PK\x03\x04", "a zip archive or an Excel workbook"),
        (b"\xd0\xcf\x11\xe0", "an Excel workbook"),
        (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
        (b"BZh9", "compressed with bzip2"),
        (b"PAR1", "a Parquet file inside gzip"),
    ];
    if let Some((_, what)) = unreadable.iter().find(|(magic, _)| text.head.starts_with(magic)) {
        return Err(Error::new(format!("it is {what}")).hint("unpack it, or save it as CSV"));
    }
    let encoding = text::encoding_of(path, &text.head, (text.head.len() as u64) < HEAD_BYTES, encoding);
    let text = Text::of(text::decoded(text.skipping(0), encoding, "name the file's encoding with --encoding"))?;
    Ok(if text.head.trim_ascii().is_empty() { Opened::Empty } else { Opened::Text(text) })
}

impl Text {
    fn of(mut reader: impl Read + Send + 'static) -> io::Result<Self> {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self { head, rest: Box::new(reader) })
    }

    /// All of the text after its first `bytes`.
    pub fn skipping(self, bytes: usize) -> impl Read + Send + 'static {
        let mut head = Cursor::new(self.head);
        head.set_position(bytes as u64);
        head.chain(self.rest)
    }
}

struct Counted {
    file: Box<dyn Read + Send>,
    progress: Progress,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|&bytes| self.progress.advance(bytes as u64))
    }
}

/// Refuses a row that goes on past [`ROW_BYTES`].
pub(super) fn check_row_size(bytes: usize) -> io::Result<()> {
    if bytes <= ROW_BYTES {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "a row goes on for more than {} MB; a quote may have been left open",
        ROW_BYTES >> 20
    )))
}

/// Refuses a row of CSV past [`ROW_BYTES`] or [`ROW_CELLS`]. Each cell takes memory, though it may be empty.
pub(super) fn check_csv_row(bytes: usize, cells: usize) -> Result<()> {
    check_row_size(bytes)?;
    if cells > ROW_CELLS {
        return Err(Error::new(format!("a row has more than {} cells", format::count(ROW_CELLS))));
    }
    Ok(())
}

/// What SnowSQL prints around a result.
pub(super) fn is_banner(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    ["* SnowSQL *", "Type SQL statements", "Goodbye!"].iter().any(|start| line.trim().starts_with(start))
        || line.contains("Row(s) produced")
}
