//! What glibc's allocator does with freed memory. Elsewhere these do nothing.

#![allow(unsafe_code, reason = "the standard library has no way to ask for these")]

/// Call it before any other thread starts. A command keeps freed memory for the next month's frames, since faulting it
/// in again costs a tenth of the run. A daemon keeps little, as each of its threads would otherwise keep its own.
pub fn configure(is_daemon: bool) {
    let (_mapped_from, _trimmed_from) = if is_daemon { (2 << 20, 2 << 20) } else { (32 << 20, 128 << 20) };
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, _mapped_from);
        libc::mallopt(libc::M_TRIM_THRESHOLD, _trimmed_from);
    }
}

/// glibc keeps what was freed, scattered over its arenas, until it is asked not to.
pub fn release() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` takes no pointer, and is safe to call from any thread.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Calls [`release`] when it is dropped.
pub struct ReleaseOnDrop;

impl Drop for ReleaseOnDrop {
    fn drop(&mut self) {
        release();
    }
}
