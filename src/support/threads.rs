//! Threads that analyse, and the locks between them.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::Builder;

/// Polars needs more stack than a thread gets by default.
pub fn with_large_stack() -> Builder {
    Builder::new().stack_size(8 << 20)
}

/// A panic is reported where it happens, and must not fail everyone who comes after it.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
