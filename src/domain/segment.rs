//! What a consumer is to the provider, and on what terms a product is had.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

/// The names are exported, and sent to webhooks.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Segment {
    #[default]
    Customer,
    Prospect,
    Former,
    Internal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Access {
    #[default]
    Paid,
    Trial,
    Free,
}

impl Segment {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Access {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
