//! A store as one tar file: a consistent copy of the manifest, its checksum, and the files that it names.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::Xxh3;

use super::database;
use super::facts::parts::{self, FactFile};
use super::facts::reader::Reader;
use super::folder::{self, Store};
use super::locks::Role;
use crate::support::error::{Context, Error, ErrorKind, Result};
use crate::support::{clock, format};

/// The archive's first member. SQLite would not notice a changed byte.
const CHECKSUM: &str = "sharepulse-backup";
const DAMAGED: &str = "the backup is damaged or cut short";
const GZIP: &[u8] = b"\x1f\x8b";
/// The most bytes of one member. A month of a table is far smaller, and so is a manifest with years of reports.
const LARGEST_MEMBER: u64 = 2 << 30;

impl Store {
    /// Writes a backup, and counts its files. Other commands go on meanwhile. An earlier backup at
    /// that path is replaced only by a whole one, and without `replace` only by one that has all that it has.
    pub fn back_up(&self, path: &Path, replace: bool) -> Result<usize> {
        if path.exists() && !is_backup(path) {
            return Err(Error::usage(format!("{} exists, and is not a backup", path.display())).hint("name a new file"));
        }
        // Held to the end, so that no commit removes a file that the copy names.
        let reading = self.read()?;
        let db = database::open(self)?.filter(|_| !reading.is_empty());
        let db = db.ok_or_else(|| Error::new(format!("{} holds nothing to back up", self.folder.display())))?;

        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let scratch = tempfile::Builder::new().prefix(".sharepulse-").tempdir_in(folder)?;
        if path.exists() && !replace {
            Self::at(scratch.path().join("earlier")).check_is_superseded(path, self)?;
        }
        let copy = Self::at(scratch.path());
        // The copy in memory of an older store is read-only, and SQLite counts this statement as a write.
        db.pragma_update(None, "query_only", false)?;
        db.execute("VACUUM INTO ?1", [std::path::absolute(copy.manifest_file())?.to_string_lossy()])?;
        let copied = copy.read()?;

        // Only its owner may read a temporary file, which suits a list of customers.
        let file = tempfile::NamedTempFile::new_in(scratch.path())?;
        let out = BufWriter::new(file.as_file());
        if is_gzip(path) {
            self.pack(&copy, &copied, GzEncoder::new(out, Compression::default()))?.finish()?.flush()?;
        } else {
            self.pack(&copy, &copied, out)?.flush()?;
        }
        file.as_file().sync_all()?;
        // `forget` cleans the backups that it finds in the state directory, so none may arrive there while it works.
        let is_inside = folder.canonicalize()?.starts_with(self.folder.canonicalize()?);
        let _turn = is_inside.then(|| self.wait_for_lock(Role::Commit, &CancellationToken::new())).transpose()?;
        if self.read()?.forgotten() != copied.forgotten() {
            return Err(Error::new("a consumer was forgotten while the backup was being written").hint("try again"));
        }
        file.persist(path)?;
        File::open(folder)?.sync_all()?;
        Ok(copied.parts().count())
    }

    /// Writes the manifest of `copy`, and this store's files that it names.
    fn pack<W: Write>(&self, copy: &Self, copied: &Reader, out: W) -> Result<W> {
        let (mut archive, manifest) = (tar::Builder::new(out), fs::read(copy.manifest_file())?);
        append(&mut archive, CHECKSUM, parts::checksum(&manifest).as_bytes())?;
        append(&mut archive, folder::MANIFEST_FILE, &manifest)?;
        for part in copied.parts() {
            append(&mut archive, &format!("facts/{}", part.file_name()), &part.verified_bytes(self)?)?;
        }
        Ok(archive.into_inner()?)
    }

    /// Unpacks an earlier backup into this empty folder, and fails if it holds anything that `store` lacks.
    fn check_is_superseded(&self, path: &Path, store: &Self) -> Result<()> {
        let replace_hint = "name another file, or pass --replace";
        // What is left of a damaged backup may still be the only copy of the notes. Without its manifest, nothing is left.
        let extracted = self.extract(path);
        if !self.manifest_file().exists() {
            return extracted
                .map(drop)
                .or_else(|error| if error.kind() == ErrorKind::BadData { Ok(()) } else { Err(error) });
        }
        let lacking = self.beyond(store).context(|| "cannot tell what the backup that is there holds");
        match lacking.map_err(|error| error.hint(replace_hint))? {
            lacking if lacking.is_empty() => Ok(()),
            lacking => Err(Error::new(format!(
                "the backup that is there has {}, which the store lacks",
                format::list(lacking, 8)
            ))
            .hint(replace_hint)),
        }
    }

    /// Unpacks a backup, or copies a state directory, into this empty folder, and verifies all of it.
    pub(super) fn unpack(&self, path: &Path) -> Result<Reader> {
        if !path.is_dir() {
            return self.extract(path);
        }
        let packed = self.folder.join("folder.tar");
        Self::at(path).back_up(&packed, true)?;
        self.extract(&packed)
    }

    fn extract(&self, path: &Path) -> Result<Reader> {
        let file = open(path).context(|| format!("cannot read {}", path.display()))?;
        if !is_backup(path) {
            return Err(Error::new("it is not a file that `sharepulse backup` wrote")
                .hint("if it was unpacked, name that folder"));
        }
        self.create()?;
        let mut archive = tar::Archive::new(file);
        // Raw members, as the library would otherwise read an extended header of any size into memory.
        let mut members = archive.entries()?.raw(true);
        let mut next = |name: &str| match members.next() {
            Some(Ok(member)) if member.path_bytes() == name.as_bytes() => Ok(member),
            _ => Err(damaged(format!("{name} is missing"))),
        };
        let checksum = io::read_to_string(next(CHECKSUM)?.take(64)).map_err(|error| damaged(error.to_string()))?;
        save(next(folder::MANIFEST_FILE)?, b"SQLite format 3", &checksum, &self.manifest_file())?;

        let unpacked = self.read()?;
        let mut awaited: HashMap<String, &FactFile> =
            unpacked.parts().map(|part| (format!("facts/{}", part.file_name()), part)).collect();
        while !awaited.is_empty() {
            let member = members.next().and_then(Result::ok).ok_or_else(|| damaged("it ends before its last file"))?;
            // No name in the archive chooses a folder.
            let part = awaited.remove(String::from_utf8_lossy(&member.path_bytes()).as_ref());
            let part = part.ok_or_else(|| damaged("it has a file that its manifest does not name"))?;
            save(member, b"PAR1", &part.checksum, &self.facts_folder().join(part.file_name()))?;
        }
        Ok(unpacked)
    }
}

fn damaged(cause: impl Into<String>) -> Error {
    Error::new(cause).within(DAMAGED).of_kind(ErrorKind::BadData)
}

/// Copies a member to a file, a piece at a time. The file gets its name only if the member starts and sums as it should.
fn save(member: tar::Entry<'_, impl Read>, start: &[u8], checksum: &str, path: &Path) -> Result<()> {
    let name = path.file_name().unwrap_or_default().display();
    if member.size() > LARGEST_MEMBER {
        let (size, limit) = (member.size() >> 20, LARGEST_MEMBER >> 20);
        return Err(damaged(format!("{name} has {size} MiB, and the limit is {limit}")));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let (mut member, mut sum, mut is_first) = (member, Xxh3::new(), true);
    loop {
        let mut piece = Vec::new();
        member.by_ref().take(1 << 20).read_to_end(&mut piece).map_err(|error| damaged(error.to_string()))?;
        if piece.is_empty() || (std::mem::take(&mut is_first) && !piece.starts_with(start)) {
            break;
        }
        sum.update(&piece);
        file.write_all(&piece)?;
    }
    if parts::written(sum.digest128()) != checksum {
        return Err(damaged(format!("{name} does not match its checksum")));
    }
    file.persist(path)?;
    Ok(())
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(GZIP) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Whether a backup at this path is compressed: as the one that is there is, or as its name says.
fn is_gzip(path: &Path) -> bool {
    let mut start = [0; GZIP.len()];
    (File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == GZIP)
        || path.extension().is_some_and(|extension| extension == "gz" || extension == "tgz")
}

pub(crate) fn is_backup(path: &Path) -> bool {
    let mut start = [0; CHECKSUM.len()];
    path.is_file()
        && open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == CHECKSUM.as_bytes()
}

fn append(archive: &mut tar::Builder<impl Write>, name: &str, bytes: &[u8]) -> Result<()> {
    if bytes.len() as u64 > LARGEST_MEMBER {
        return Err(Error::new(format!(
            "{name} has more than the {} MiB that a backup can hold",
            LARGEST_MEMBER >> 20
        ))
        .hint("stop the daemon, and copy the state directory instead"));
    }
    let mut header = tar::Header::new_ustar();
    header.set_size(bytes.len() as u64);
    header.set_mode(folder::FILE_MODE);
    header.set_mtime(clock::now().timestamp().unsigned_abs());
    Ok(archive.append_data(&mut header, name, bytes)?)
}
