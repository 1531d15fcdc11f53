//! Finds the object that a person means by a name, which may be short or in another letter case.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::domain::{ObjectName, name_parts};
use crate::support::error::{Error, Result};
use crate::support::format;

pub(super) struct NamedObject {
    pub database: Option<String>,
    /// `SCHEMA.NAME`, as it is known.
    pub object: String,
    pub column: Option<String>,
}

impl NamedObject {
    /// Without a database, it means its namesakes in every one.
    pub fn means(&self, name: &ObjectName) -> bool {
        name.short() == self.object
            && self.database.as_ref().is_none_or(|database| name.database.eq_ignore_ascii_case(database))
    }
}

/// `known` holds each `SCHEMA.NAME` that was seen.
pub(super) fn resolve(wanted: &str, may_end_in_a_column: bool, known: &BTreeSet<String>) -> Result<NamedObject> {
    let parts = name_parts(wanted.trim());
    let without_column = parts.split_last().filter(|(_, rest)| may_end_in_a_column && !rest.is_empty());
    let readings =
        [(&parts[..], None)].into_iter().chain(without_column.map(|(column, rest)| (rest, Some(column.clone()))));
    for (parts, column) in readings.filter(|(parts, _)| parts.len() <= 3) {
        let (database, short) = parts.split_at(parts.len().saturating_sub(2));
        let (short, upper) = (short.join("."), format!(".{}", short.join(".").to_uppercase()));
        let found = match known.get(&short) {
            Some(exact) => vec![exact],
            None => known.iter().filter(|name| format!(".{}", name.to_uppercase()).ends_with(&upper)).collect(),
        };
        match found[..] {
            [] => {}
            [one] => return Ok(NamedObject { database: database.first().cloned(), object: one.clone(), column }),
            _ => {
                return Err(
                    Error::usage(format!("{wanted:?} could be {}", format::list(found, 5))).hint("name its schema too")
                );
            }
        }
    }
    let likeness = |name: &String| strsim::jaro_winkler(&name.to_uppercase(), &wanted.to_uppercase());
    let nearest = known.iter().sorted_by(|a, b| likeness(b).total_cmp(&likeness(a))).take(5);
    let hint = if known.is_empty() {
        "no stored query names an object".to_owned()
    } else {
        format!("the nearest are {}", format::list(nearest, 5))
    };
    Err(Error::usage(format!("no object called {wanted:?} was seen in a query or a share")).hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(wanted: &str) -> String {
        match resolve(wanted, true, &["PUB.EVENTS", "RAW.EVENTS", "PUB.USERS"].map(str::to_owned).into()) {
            Ok(named) => {
                [named.database, Some(named.object), named.column].map(|part| part.unwrap_or("-".into())).join(" ")
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn a_name_may_lack_its_schema_or_have_a_database_and_a_column() {
        assert_eq!(resolved("users"), "- PUB.USERS -");
        assert_eq!(resolved("PUB.USERS.ID"), "- PUB.USERS ID");
        assert_eq!(resolved("DB.raw.events.ID"), "DB RAW.EVENTS ID");
    }

    #[test]
    fn a_name_that_means_two_objects_or_none_is_an_error() {
        assert_eq!(resolved("events"), r#""events" could be PUB.EVENTS and RAW.EVENTS"#);
        assert!(resolved("SERS").starts_with("no object called"));
    }
}
