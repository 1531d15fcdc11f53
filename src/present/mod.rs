//! Sentences, amounts, tiles and export rows. Each is worded once, here, from the typed results of the analysis.
//!
//! The outputs above only lay them out.

pub mod amounts;
pub mod cost;
pub mod margin;
pub mod tables;
mod tone;

pub use tone::Tone;
