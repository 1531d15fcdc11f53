//! Where a consumer stands.

/// In order of precedence: the first that applies is the status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Offboarded,
    Uninstalled,
    Onboarding,
    NeverActivated,
    Dormant,
    Declining,
    Active,
}

impl Status {
    pub const ALL: [Self; 7] = [
        Self::Offboarded,
        Self::Uninstalled,
        Self::Onboarding,
        Self::NeverActivated,
        Self::Dormant,
        Self::Declining,
        Self::Active,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Offboarded => "offboarded",
            Self::Uninstalled => "uninstalled",
            Self::Onboarding => "onboarding",
            Self::NeverActivated => "never_activated",
            Self::Dormant => "dormant",
            Self::Declining => "declining",
            Self::Active => "active",
        }
    }
}
