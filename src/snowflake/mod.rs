//! The Snowflake client: signing in, and running a statement so that its result is known to be whole.
//!
//! Reading the views and publishing both use it. It knows nothing of either.

mod connections_file;
mod failure;
mod identity;
mod organization;
mod row;
mod session;
mod sign_in;

pub use identity::{CLOCK, IDENTITY, Identity, clock, identity};
pub use organization::Organization;
pub use row::Row;
pub use session::{CANCEL, LARGE_RESULT, Session, Usage, WAITS};
pub use sign_in::SignIn;
