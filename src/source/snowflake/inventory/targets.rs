//! Whom a V2 manifest's `external_targets` offer a listing to.

use serde::Deserialize;
use serde_json::Value;

/// What the entries of `external_targets` come to.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ExternalTargets {
    /// `ORGANIZATION.ACCOUNT`, `ORGANIZATION.*`, or an account's name alone.
    pub accounts: Vec<String>,
    pub is_public: bool,
    pub has_external_readers: bool,
    pub has_unknown_form: bool,
}

/// Any other key may narrow or widen the entry, so it makes the form an unknown one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Access {
    all_organizations: Option<bool>,
    organization: Option<String>,
    account: Option<String>,
    accounts: Option<Vec<String>>,
    external_consumers: Option<Vec<Value>>,
    /// They limit who in an account may read, and not which account may.
    #[serde(rename = "roles")]
    _roles: Option<Value>,
}

impl ExternalTargets {
    pub fn parse(section: &Value) -> Self {
        let mut targets = Self::default();
        let Some(keys) = section.as_object() else { return Self { has_unknown_form: true, ..targets } };
        for (key, value) in keys {
            match (key.as_str(), value) {
                ("access", Value::Array(entries)) => entries.iter().for_each(|entry| targets.add(entry)),
                (_, Value::Null) => {}
                _ => targets.has_unknown_form = true,
            }
        }
        targets
    }

    fn add(&mut self, entry: &Value) {
        let Ok(access) = Access::deserialize(entry) else {
            self.has_unknown_form = true;
            return;
        };
        let accounts: Vec<String> = access.accounts.into_iter().flatten().chain(access.account).collect();
        self.is_public |= access.all_organizations == Some(true);
        self.has_external_readers |= access.external_consumers.as_ref().is_some_and(|readers| !readers.is_empty());
        match access.organization {
            Some(organization) if accounts.is_empty() => self.accounts.push(format!("{organization}.*")),
            None if accounts.is_empty() => {
                self.has_unknown_form |= access.all_organizations.is_none() && access.external_consumers.is_none();
            }
            organization => self.accounts.extend(accounts.into_iter().map(|account| match &organization {
                Some(organization) if !account.contains('.') => format!("{organization}.{account}"),
                _ => account,
            })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ExternalTargets;

    fn parsed(entry: &str) -> ExternalTargets {
        ExternalTargets::parse(&serde_saphyr::from_str(&format!("access: [{entry}]")).unwrap())
    }

    #[test]
    fn each_private_form_names_its_accounts_and_is_not_public() {
        for (entry, expected) in [
            ("{organization: O, accounts: [A, P.B]}", &["O.A", "P.B"][..]),
            ("{organization: O}", &["O.*"]),
            ("{organization: O, account: A}", &["O.A"]),
            ("{account: O.A, roles: [R]}", &["O.A"]),
            ("{account: A, roles: [R]}", &["A"]),
            ("{all_organizations: false}", &[]),
        ] {
            let accounts = expected.iter().map(|&account| account.to_owned()).collect();
            assert_eq!(parsed(entry), ExternalTargets { accounts, ..Default::default() }, "{entry}");
        }
    }

    #[test]
    fn only_all_organizations_is_public() {
        assert_eq!(parsed("{all_organizations: true}"), ExternalTargets { is_public: true, ..Default::default() });
        assert_eq!(
            parsed("{external_consumers: [N]}"),
            ExternalTargets { has_external_readers: true, ..Default::default() }
        );
        for entry in ["{}", "O.A", "{roles: [R]}", "{groups: [G]}", "{organization: O, except: [A]}", "{accounts: A}"] {
            assert_eq!(parsed(entry), ExternalTargets { has_unknown_form: true, ..Default::default() }, "{entry}");
        }
    }
}
