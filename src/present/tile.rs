//! One headline figure, on a page or in a mail.

use super::tone::Tone;

/// The tones of a rise and of a fall.
pub(super) const MORE_IS_GOOD: [Tone; 2] = [Tone::Good, Tone::Bad];
pub(super) const MORE_IS_BAD: [Tone; 2] = [Tone::Bad, Tone::Good];

pub struct Tile {
    pub label: String,
    pub value: String,
    pub change: Option<(String, Tone)>,
    pub detail: String,
    /// The figure in each recent week, oldest first. It may be empty.
    pub history: Vec<f64>,
}

impl Tile {
    pub fn new(label: impl Into<String>, value: String, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value, change: None, detail: detail.into(), history: Vec::new() }
    }
}

/// `tones` are those of a rise and of a fall.
pub(super) fn change(difference: f64, written: impl Fn(f64) -> String, tones: [Tone; 2]) -> (String, Tone) {
    match difference {
        0.005.. => (format!("▲ {}", written(difference)), tones[0]),
        ..-0.005 => (format!("▼ {}", written(-difference)), tones[1]),
        _ => ("no change".to_owned(), Tone::Plain),
    }
}
