//! The fixed sets of values in a notification. The outbox stores their serde names, and JSON webhooks are
//! sent them, so those never change, whatever a person is shown.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NotificationKind {
    Baseline,
    Digest,
    Incident,
    Delivery,
    Cost,
    Report,
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Alert,
    Reminder,
    Recovery,
    /// Announced before, and repeated by a baseline.
    Standing,
    /// The day that a note named has come.
    #[serde(rename = "follow_up")]
    FollowUp,
}

/// What a line of evidence in an entry is about. It is shown as its label, and the aliases are what format 1 stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum EntryField {
    #[serde(alias = "Delivery")]
    Delivery,
    #[serde(alias = "Last use")]
    #[strum(to_string = "Last use")]
    LastUse,
    #[serde(alias = "Usual rhythm")]
    #[strum(to_string = "Usual rhythm")]
    UsualRhythm,
    #[serde(alias = "Used")]
    Used,
    #[serde(alias = "Region")]
    Region,
    #[serde(rename = "mind", alias = "Mind")]
    Caution,
    #[serde(alias = "Account")]
    Account,
    #[serde(alias = "Owner")]
    Owner,
    #[strum(to_string = "Previous owner")]
    PreviousOwner,
    #[strum(to_string = "Annual value")]
    AnnualValue,
    #[strum(to_string = "Snowflake")]
    SnowflakeAccount,
    Snooze,
    #[strum(to_string = "Last note")]
    LastNote,
    #[strum(to_string = "Also open")]
    AlsoOpen,
    #[serde(alias = "Product")]
    Product,
    #[serde(alias = "Affected")]
    Affected,
    #[serde(alias = "SQL")]
    #[strum(to_string = "SQL")]
    Sql,
    #[serde(alias = "Tell them")]
    #[strum(to_string = "Tell them")]
    TellThem,
}
