//! A count of one consumer's use.

/// One consumer's use in one window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub queries: u64,
    /// Days with a query.
    pub days: u64,
    /// Days that were never read for one of their providers. Above 0, the other two are lower bounds.
    pub unread_days: u64,
}
