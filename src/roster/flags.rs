//! Active and internal, as CRMs write them in their languages.

use crate::config::RosterColumn;
use crate::domain::yes_or_no;
use crate::support::spelling;

const ACTIVE: &str = "active enabled current live aktiv aktiviert actif activé activo activa attivo attiva actief ativo \
    ativa aktywny активен 有効";
const INACTIVE: &str = "inactive not_active disabled deactivated churned cancelled canceled terminated expired former \
    former_customer offboarded inaktiv deaktiviert gekündigt inactif désactivé résilié inactivo inactiva inattivo \
    inattiva inactief inativo inativa nieaktywny неактивен 無効";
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

/// Whether a word such as `Active` or `Churned` says that a customer is active.
pub(super) fn status(cell: &str) -> Option<bool> {
    either(&word(cell), ACTIVE, INACTIVE)
}

/// A cell of IS_ACTIVE or INTERNAL.
pub(super) fn flag(cell: &str, column: RosterColumn) -> Option<bool> {
    let (yes, no) = if column == RosterColumn::Active { (ACTIVE, INACTIVE) } else { (INTERNAL, EXTERNAL) };
    yes_or_no(cell).or_else(|| either(&word(cell), yes, no))
}

/// Whether the filled cells of a column are all ticks, so that an empty one is a no. Elsewhere `x` may be a cross.
pub(super) fn are_ticks<'a>(filled: impl Iterator<Item = &'a str>) -> bool {
    let mut filled = filled.peekable();
    filled.peek().is_some() && filled.all(|cell| either(&word(cell), TICKS, "") == Some(true))
}
