//! Limits how many finished exports wait for their clients, and for how long.
//!
//! An export is written whole before any of it is sent, so each takes disk or memory until its client has read it.
//! Every table has places of its own, so that clients who stop reading one table never hold up another.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use tokio::io::{AsyncRead, BufReader};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tokio_util::io::ReaderStream;

use crate::support::threads::locked;

/// For each table, and as many again for its filtered requests, which are Grafana's.
const PLACES: usize = 4;
/// Daily tables are computed from the store, which takes memory.
const COMPUTED_AT_ONCE: usize = 3;
const CHUNK_BYTES: usize = 1 << 16;

pub(super) struct Downloads {
    places: Mutex<HashMap<String, Arc<Semaphore>>>,
    computing: Arc<Semaphore>,
    /// How long a request waits for a place.
    wait: Duration,
    /// How long a client may take in all. One that stops reading loses its connection sooner.
    deadline: Duration,
}

impl Default for Downloads {
    fn default() -> Self {
        Self {
            places: Mutex::default(),
            computing: Arc::new(Semaphore::new(COMPUTED_AT_ONCE)),
            wait: Duration::from_secs(30),

            deadline: Duration::from_mins(15),
        }
    }
}

impl Downloads {
    /// Nothing if none became free in time. `queue` must come from a fixed set of names.
    pub async fn place(&self, queue: String) -> Option<OwnedSemaphorePermit> {
        let new = || Arc::new(Semaphore::new(PLACES));
        let places = locked(&self.places).entry(queue).or_insert_with(new).clone();
        timeout(self.wait, places.acquire_owned()).await.ok()?.ok()
    }

    pub async fn turn_to_compute(&self) -> Option<OwnedSemaphorePermit> {
        self.computing.clone().acquire_owned().await.ok()
    }

    /// The export and its place are given up once it is sent, or once the client is too slow. The body then ends
    /// short of its `Content-Length`, which a client takes for an error.
    pub fn send(&self, export: impl AsyncRead + Unpin + Send + 'static, place: OwnedSemaphorePermit) -> Body {
        let (mut to_client, body) = tokio::io::duplex(CHUNK_BYTES);
        tokio::spawn(timeout(self.deadline, async move {
            let _place = place;
            tokio::io::copy_buf(&mut BufReader::with_capacity(CHUNK_BYTES, export), &mut to_client).await
        }));
        Body::from_stream(ReaderStream::with_capacity(body, CHUNK_BYTES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LARGE: usize = 10 * CHUNK_BYTES;

    async fn unread(downloads: &Downloads, queue: &str) -> Body {
        downloads.send(std::io::Cursor::new(vec![7; LARGE]), downloads.place(queue.to_owned()).await.unwrap())
    }

    async fn length(body: Body) -> usize {
        axum::body::to_bytes(body, usize::MAX).await.unwrap().len()
    }

    #[tokio::test]
    async fn clients_that_do_not_read_fill_the_places_of_their_own_table_only() {
        let (downloads, mut held) = (Downloads { wait: Duration::from_millis(20), ..Downloads::default() }, Vec::new());
        for _ in 0..4 {
            held.push(unread(&downloads, "large").await);
        }
        assert!(downloads.place("large".to_owned()).await.is_none());
        assert_eq!(length(unread(&downloads, "other").await).await, LARGE);
        assert_eq!(length(held.remove(0)).await, LARGE);
        assert!(downloads.place("large".to_owned()).await.is_some());
    }

    #[tokio::test]
    async fn an_export_that_is_not_read_in_time_is_cut_short_and_frees_its_place() {
        let downloads = Downloads { deadline: Duration::from_millis(20), ..Downloads::default() };
        let (mut held, mut places) = (Vec::new(), Vec::new());
        for _ in 0..4 {
            held.push(unread(&downloads, "large").await);
        }
        for _ in 0..4 {
            places.push(downloads.place("large".to_owned()).await.unwrap());
        }
        assert!(length(held.remove(0)).await < LARGE);
    }
}
