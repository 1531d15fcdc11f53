//! Small files that people write by hand, and files that we write for them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use encoding_rs::Encoding;

use super::error::{Context, Error, Result};
use super::{clock, text};

/// No config, key or secret is anywhere near as large.
const SMALL_FILE_BYTES: u64 = 16 << 20;

/// A whole text file, with `\n` for its line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let read = || text_of(path, &read_at_most(path, SMALL_FILE_BYTES)?, None, "save the file as UTF-8");
    read().context(|| format!("cannot read {}", path.display()))
}

/// All of a file, or an error if it is larger than `limit`.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    // A pipe or a device does not say how long it is.
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(Error::new(format!("it is larger than {} MB", limit >> 20)));
    }
    Ok(bytes)
}

/// The text of a file's bytes, with `\n` for its line ends. `named` is the encoding that the user gave, if any,
/// and `remedy` says what to do about bytes that do not decode.
pub fn text_of(path: &Path, bytes: &[u8], named: Option<&'static Encoding>, remedy: &'static str) -> Result<String> {
    let text = io::read_to_string(text::decoded(bytes, text::encoding_of(path, bytes, true, named), remedy))?;
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// Gives a program that is writing the file time to finish: until it has not changed for `rest`, or for 30 times that.
pub fn wait_until_unchanged(path: &Path, rest: Duration) {
    let age =
        || (clock::now() - chrono::DateTime::<chrono::Utc>::from(path.metadata().ok()?.modified().ok()?)).to_std().ok();
    for _ in 0..30 {
        match age().and_then(|age| rest.checked_sub(age)) {
            Some(wait) => std::thread::sleep(wait),
            None => return,
        }
    }
}

/// Writes a file so that a reader, or a crash, finds the old one or the new one and never a part.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        // A device, a pipe or a link is to be written through, not replaced.
        if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
            return Ok(fs::write(path, contents)?);
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().prefix(".sharepulse-").make_in(folder, |at| fs::File::create_new(at))?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().context(|| format!("cannot write {}", path.display()))
}
