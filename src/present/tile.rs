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
    /// Where the console has what is behind the figure, from its root.
    pub path: Option<String>,
    /// The same from the page that shows the tile, if that can link to the console.
    pub address: Option<String>,
}

impl Tile {
    pub fn new(label: impl Into<String>, value: String, detail: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            value,
            change: None,
            detail: detail.into(),
            history: Vec::new(),
            path: None,
            address: None,
        }
    }

    #[must_use]
    pub fn leading_to(self, path: String) -> Self {
        Self { path: Some(path), ..self }
    }

    /// `root` is the console's address, if it has one.
    pub fn under(tiles: Vec<Self>, root: Option<&str>) -> Vec<Self> {
        let address = |tile: &Self| root.zip(tile.path.as_ref()).map(|(root, path)| format!("{root}{path}"));
        tiles.into_iter().map(|tile| Self { address: address(&tile), ..tile }).collect()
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
