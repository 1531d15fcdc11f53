//! Ticks, and the words for internal in the languages of CRMs.

use crate::domain::yes_or_no;
use crate::support::spelling;

const INTERNAL: &str = "internal intern interne interno";
const EXTERNAL: &str = "external extern externe externo esterno";
const TICKS: &str = "x ✓ ✔ ☑ ✅";

/// The cell as the lists above spell it.
fn word(cell: &str) -> String {
    spelling::plain(cell).to_lowercase().replace(' ', "_")
}

fn either(word: &str, yes: &str, no: &str) -> Option<bool> {
    let has = |list: &str| list.split(' ').any(|listed| listed == word);
    if has(yes) { Some(true) } else { has(no).then_some(false) }
}

/// A cell of INTERNAL.
pub(super) fn is_internal(cell: &str) -> Option<bool> {
    yes_or_no(cell).or_else(|| either(&word(cell), INTERNAL, EXTERNAL))
}

/// Whether the filled cells of a column are all ticks, so that an empty one is a no. Elsewhere `x` may be a cross.
pub(super) fn are_ticks<'a>(filled: impl Iterator<Item = &'a str>) -> bool {
    let mut filled = filled.peekable();
    filled.peek().is_some() && filled.all(|cell| either(&word(cell), TICKS, "") == Some(true))
}
