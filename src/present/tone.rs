//! Whether something is good or bad news, which decides its colour.

use serde::{Deserialize, Serialize};

/// It is shown as its CSS class. The outbox stores its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    Warn,
    Bad,
    Plain,
}
