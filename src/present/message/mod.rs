//! What each kind of message says, apart from who gets it and from the channel that carries it.

mod cost;
mod delivery;
mod digest;
mod entry;
mod incident;
mod item;
mod notification;
mod vocabulary;

pub use cost::cost;
pub use delivery::delivery;
pub use digest::{DIGEST_ENTRIES, digest};
pub use entry::EntryWriter;
pub use incident::incident;
pub use item::{DigestItem, items};
pub use notification::{Entry, Figure, Notification};
pub use vocabulary::{Change, EntryField, NotificationKind};
