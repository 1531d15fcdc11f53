//! `restore`: a backup comes back, and those who were forgotten since stay out.

use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::context::App;
use super::forget;
use crate::store::{Restored, Undo};
use crate::support::error::Result;

pub fn restore(app: &App, path: &Path, undo: Undo, stop: &CancellationToken) -> Result<Restored> {
    app.store.restore(path, undo, &|backup| forget::erase_from(backup, app, stop), stop)
}
