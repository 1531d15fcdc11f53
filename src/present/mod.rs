//! Sentences, amounts, tiles and export rows. Each is worded once, here, from the typed results of `analysis` and `alerts`.
//!
//! The outputs above only lay them out.

pub mod access;
pub mod amounts;
pub mod apps;
pub mod brief;
pub mod consumer;
pub mod contracts;
pub mod cost;
pub mod customer;
pub mod decisions;
pub mod delivery;
pub mod headline;
pub mod links;
pub mod margin;
pub mod measure;
pub mod message;
pub mod notes;
mod notices;
pub mod peers;
pub mod period;
pub mod reasons;
pub mod renewals;
pub mod risk;
mod sentence;
pub mod signals;
pub mod since_sent;
pub mod status;
pub mod tables;
pub mod text;
mod tile;
pub mod timeline;
mod tone;

pub use sentence::{Sentence, SentenceHtml};
pub use tile::Tile;
pub use tone::Tone;
