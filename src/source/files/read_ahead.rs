//! Reads a large file's next chunks on other cores. Copying them out of the kernel takes as long as parsing them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

const CHUNK_BYTES: u64 = 1 << 19;
const CHUNKS_AHEAD: usize = 6;

pub(super) struct ReadAhead {
    file: Arc<File>,
    /// Where the next chunk that is asked for starts, and the file's length.
    unasked: std::ops::Range<u64>,
    asked: VecDeque<Receiver<io::Result<Vec<u8>>>>,
    current: Cursor<Vec<u8>>,
}

impl ReadAhead {
    /// A pipe or a small file is read as it is.
    pub fn of(file: File) -> io::Result<Box<dyn Read + Send>> {
        let metadata = file.metadata()?;
        if !metadata.is_file() || metadata.len() <= 2 * CHUNK_BYTES {
            return Ok(Box::new(file));
        }
        let mut reader = Self {
            file: Arc::new(file),
            unasked: 0..metadata.len(),
            asked: VecDeque::new(),
            current: Cursor::default(),
        };
        (0..CHUNKS_AHEAD).for_each(|_| reader.ask(Vec::new()));
        Ok(Box::new(reader))
    }

    fn ask(&mut self, mut buffer: Vec<u8>) {
        if self.unasked.is_empty() {
            return;
        }
        let file = self.file.clone();
        let start = self.unasked.start;
        let (done, chunk) = sync_channel(1);
        self.unasked.start = self.unasked.end.min(start + CHUNK_BYTES);
        buffer.resize((self.unasked.start - start) as usize, 0);
        rayon::spawn_fifo(move || drop(done.send(file.read_exact_at(&mut buffer, start).map(|()| buffer))));
        self.asked.push_back(chunk);
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64
            && let Some(next) = self.asked.pop_front()
        {
            let used = std::mem::replace(&mut self.current, Cursor::new(next.recv().map_err(io::Error::other)??));
            self.ask(used.into_inner());
        }
        self.current.read(buffer)
    }
}
