//! A CRM's words for who is a customer, who was one, and who is not one yet.

use crate::config::{List, RowStatus, RowStatuses};
use crate::support::spelling;

// Each list has its words as `key` spells them.
const ACTIVE: &str = "active enabled current live customer customerdirect customerchannel client paying paid renewed won \
    closedwon onboarding trial trialing intrial nonrenewing pastdue evangelist activated signed executed aktiv aktiviert \
    kunde actif activé activo activa cliente attivo attiva actief ativo ativa aktywny активен 有効";
const INACTIVE: &str = "inactive notactive disabled deactivated churned cancelled canceled terminated expired ended lapsed \
    notrenewed nonrenewed former formercustomer pastcustomer excustomer lostcustomer churnedcustomer customerformer \
    customerchurned priorcustomer previouscustomer offboarded superseded replaced \
    inaktiv deaktiviert gekündigt inactif désactivé résilié inactivo \
    inactiva inattivo inattiva inactief inativo inativa nieaktywny неактивен 無効";
const PROSPECT: &str = "prospect prospecting lead opportunity marketingqualifiedlead salesqualifiedlead noncustomer free \
    prospectivecustomer competitor analyst press closedlost incompleteexpired interessent prospecto";
/// A lost contract may never have been signed.
const INACTIVE_CUSTOMER: &str = "lost";
/// A customer may be in these stages for a renewal.
const UNSIGNED_CONTRACT: &str = "qualification needsanalysis valueproposition perceptionanalysis proposal \
    proposalpricequote negotiation negotiationreview draft inapprovalprocess unsigned void voided";
const NEUTRAL: &str = "healthy atrisk churnrisk green amber yellow red completed";
/// These keep their meaning before a reason, as in `Churned - Competitor`.
const BEFORE_A_REASON: &str = "active closedwon churned lost former formercustomer closedlost";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    /// The config gives its meaning, so it decides against any other column.
    Configured(RowStatus),
    Usual(RowStatus),
    /// It does not say who is a customer, as `Green` and an empty cell do.
    Neutral,
    Unknown,
}

fn key(text: &str) -> String {
    spelling::plain(text).to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}

fn has(words: &str, key: &str) -> bool {
    words.split(' ').any(|word| word == key)
}

impl Word {
    pub fn of(cell: &str, list: List, configured: &RowStatuses) -> Self {
        let of_key = |wanted: &str| match configured.iter().find(|(word, _)| key(word) == wanted) {
            Some((_, status)) => Self::Configured(*status),
            None => Self::usual(wanted, list),
        };
        let (whole, cell) = (of_key(&key(cell)), spelling::plain(cell));
        let parts = cell.split_once(" - ").or_else(|| cell.split_once([':', ',', '/', '(']));
        let Some((first, reason)) =
            parts.filter(|(first, _)| whole == Self::Unknown && has(BEFORE_A_REASON, &key(first)))
        else {
            return whole;
        };
        let (first, reason) = (of_key(&key(first)), of_key(&key(reason)));
        let is_active = |word: Self| word.status().map(|status| status == RowStatus::Active);
        if is_active(reason).is_none_or(|said| is_active(first) == Some(said)) { first } else { Self::Unknown }
    }

    fn usual(key: &str, list: List) -> Self {
        let own = match list {
            List::Roster => (INACTIVE_CUSTOMER, RowStatus::Inactive),
            List::Contracts => (UNSIGNED_CONTRACT, RowStatus::Prospect),
        };
        let lists =
            [(ACTIVE, RowStatus::Active), (INACTIVE, RowStatus::Inactive), (PROSPECT, RowStatus::Prospect), own];
        match lists.into_iter().find(|(words, _)| has(words, key)) {
            Some((_, status)) => Self::Usual(status),
            None if has(NEUTRAL, key) => Self::Neutral,
            None => Self::Unknown,
        }
    }

    pub fn status(self) -> Option<RowStatus> {
        match self {
            Self::Configured(status) | Self::Usual(status) => Some(status),
            Self::Neutral | Self::Unknown => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use RowStatus::{Active, Inactive, Prospect};

    use super::*;

    #[test]
    fn a_status_is_read_by_its_whole_text_or_before_a_reason() {
        let configured = [("On hold".to_owned(), Inactive), ("Free".to_owned(), Active)].into();
        for (cell, expected) in [
            ("Customer - Direct", Some(Active)),
            ("Active (at risk)", Some(Active)),
            ("Closed - Won", Some(Active)),
            ("Churned – Competitor", Some(Inactive)),
            ("Customer (Former)", Some(Inactive)),
            ("Ex-customer", Some(Inactive)),
            ("not_renewed", Some(Inactive)),
            ("Lost: price", Some(Inactive)),
            ("Closed - Lost", Some(Prospect)),
            ("ON-HOLD", Some(Inactive)),
            ("Free", Some(Active)),
            ("Active - Cancelled", None),
            ("Cancelled (effective 2026-12-31)", None),
            ("Churn - Risk", None),
            ("Customer - Left", None),
            ("Lead - Converted", None),
            ("Negotiation", None),
            ("Chruned", None),
        ] {
            assert_eq!(Word::of(cell, List::Roster, &configured).status(), expected, "{cell}");
        }
        let of_contract = |cell| Word::of(cell, List::Contracts, &configured).status();
        assert_eq!(["Negotiation/Review", "Lost"].map(of_contract), [Some(Prospect), None]);
    }
}
