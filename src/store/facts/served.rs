//! The facts that a daemon's pages may still read.
//!
//! A reader that stayed open would keep every later commit from removing its old files. So while a daemon serves, commits
//! leave those to the daemon, which knows the ones that it needs.

use std::sync::{Arc, Weak};

use super::parts::{self, READERS, SERVED};
use super::reader::Reader;
use crate::store::folder::Store;
use crate::store::locks::{Lock, Role};
use crate::support::error::Result;

pub(crate) struct ServedFacts {
    store: Store,
    readers: Vec<Weak<Reader>>,
    _shared: Lock,
}

impl ServedFacts {
    pub fn of(store: &Store) -> Result<Self> {
        let file = store.lock_file(SERVED)?;
        file.lock_shared()?;
        Ok(Self { store: store.clone(), readers: Vec::new(), _shared: Lock { _file: file } })
    }

    /// Its files stay for as long as it does.
    pub fn read(&mut self) -> Result<Arc<Reader>> {
        let mut reader = self.store.read()?;
        reader._shared = None;
        let reader = Arc::new(reader);
        self.readers.retain(|earlier| earlier.strong_count() > 0);
        self.readers.push(Arc::downgrade(&reader));
        Ok(reader)
    }

    /// Removes the files that neither the store nor a page needs. It does nothing while the store is in use.
    pub fn sweep(&self) -> Result<()> {
        let Some(_only_writer) = self.store.try_lock(Role::Commit.into())? else { return Ok(()) };
        let mut current = self.store.read()?;
        current._shared = None;
        let Some(_no_readers) = self.store.try_lock(READERS)? else { return Ok(()) };
        let served: Vec<_> = self.readers.iter().filter_map(Weak::upgrade).collect();
        parts::remove_others(&self.store, served.iter().flat_map(|reader| reader.parts()).chain(current.parts()))
    }
}
