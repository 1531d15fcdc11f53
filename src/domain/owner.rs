//! The people who look after a customer, read from a cell in any form that a CRM or a mail client writes.

use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub name: Option<String>,
    /// In lower case.
    pub address: Option<String>,
}

#[expect(clippy::expect_used, reason = "the pattern is a constant, and the tests compile it")]
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i:mailto:)?[^\s<>()\[\],;:"@]+@[^\s<>()\[\],;:"'@]+"#).expect("a valid pattern"));

impl Owner {
    /// Reads a cell such as `Doe, Pat <pat@example.com>; sam@example.com`. A comma divides addresses, but
    /// not names, as many are written with the family name first. `None` if an address is not valid.
    pub(crate) fn parse_list(cell: &str) -> Option<Vec<Self>> {
        let mut owners = Vec::with_capacity(1);
        for item in cell.split([';', '\n']) {
            let mut rest = item;
            let first = owners.len();
            while let Some(found) = ADDRESS.find(rest) {
                let address = found.as_str().split_once(':').map_or(found.as_str(), |(_, address)| address);
                let address = address.trim_start_matches('\'').to_lowercase();
                address.parse::<lettre::Address>().ok()?;
                let owner = Self { name: name_in(&rest[..found.start()]), address: Some(address) };
                // A line such as `Bcc: pat@example.com` is a piece of a mail, and names no owner.
                if owner.name.as_ref().is_some_and(|name| name.ends_with(':')) {
                    return None;
                }
                // Outlook writes an unknown sender as `pat@example.com <pat@example.com>`.
                if owners.last().is_none_or(|last: &Self| last.address != owner.address) {
                    owners.push(owner);
                }
                rest = &rest[found.end()..];
            }
            match (&mut owners[first..], name_in(rest)) {
                _ if rest.contains('@') => return None,
                ([.., Self { name: name @ None, .. }], Some(after)) if rest.trim_start().starts_with('(') => {
                    *name = Some(after.trim_end_matches(')').to_owned());
                }
                (_, name @ Some(_)) => owners.push(Self { name, address: None }),
                (_, None) => {}
            }
        }
        Some(owners)
    }

    /// Whether the two share an address or a name.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let lower = |name: &Option<String>| name.as_deref().map(str::to_lowercase);
        (self.address.is_some() && self.address == other.address)
            || (self.name.is_some() && lower(&self.name) == lower(&other.name))
    }
}

/// The text beside an address, without the marks that set the address off.
fn name_in(text: &str) -> Option<String> {
    let is_mark = |letter: char| letter.is_whitespace() || "<>[](,\"'|/".contains(letter);
    let name = text.trim_start_matches(|letter| is_mark(letter) || letter == ')').trim_end_matches(is_mark);
    (!name.is_empty()).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> Vec<String> {
        let shown = |owner: Owner| format!("{}|{}", owner.name.unwrap_or_default(), owner.address.unwrap_or_default());
        Owner::parse_list(cell).unwrap().into_iter().map(shown).collect()
    }

    #[test]
    fn every_form_of_one_person_gives_their_name_and_address() {
        for cell in [
            "Pat Doe <pat@example.com>",
            "\"Pat Doe\" <Pat@Example.com>",
            "Pat Doe (pat@example.com)",
            "Pat Doe [mailto:pat@example.com]",
            "pat@example.com (Pat Doe)",
            "'Pat Doe' <pat@example.com>;",
        ] {
            assert_eq!(read(cell), ["Pat Doe|pat@example.com"], "{cell}");
        }
        assert_eq!(read("pat@example.com <pat@example.com>"), ["|pat@example.com"]);
        assert_eq!(read("Pat O'Hara <o'hara@example.com>"), ["Pat O'Hara|o'hara@example.com"]);
    }

    #[test]
    fn a_comma_divides_addresses_and_not_names() {
        assert_eq!(read("a@example.com, b@example.com"), ["|a@example.com", "|b@example.com"]);
        assert_eq!(
            read("Doe, Pat <p@example.com>, Roe, Sam <s@example.com>"),
            ["Doe, Pat|p@example.com", "Roe, Sam|s@example.com"]
        );
        assert_eq!(read("Doe, Pat; Sam Roe (Deactivated User)"), ["Doe, Pat|", "Sam Roe (Deactivated User)|"]);
    }

    #[test]
    fn a_broken_address_is_refused() {
        for cell in ["pat@", "@example.com", "pat@@example.com", "pat@example..com"] {
            assert_eq!(Owner::parse_list(cell), None, "{cell}");
        }
    }
}
