//! The views' ARRAY columns, read from their JSON text.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::domain::ListingSet;
use crate::support::error::{Error, Result};
use crate::support::format;

/// Each value of a cell's JSON takes about 100 bytes while it is read, though its text may take two.
const MOST_VALUES: usize = 2_000_000;

/// One element of `SHARE_OBJECTS_ACCESSED`. Filter values are never taken from it.
#[derive(Debug, PartialEq, Eq)]
pub struct AccessedObject {
    /// `SCHEMA.NAME`.
    pub name: String,
    pub columns: Vec<String>,
}

/// Reads what `access.sql` reads inside Snowflake; the two must agree.
pub fn accessed_objects(text: &str) -> Result<Vec<AccessedObject>> {
    let object = |element: &Value| {
        let name = object_name(member(element, "objectName")?.as_str()?);
        let columns = member(element, "columns").and_then(Value::as_array).into_iter().flatten();
        let columns = columns.filter_map(|column| member(column, "columnName")?.as_str());
        let columns = columns.filter(|column| !column.is_empty()).map(str::to_owned).collect();
        (!name.is_empty()).then_some(AccessedObject { name, columns })
    };
    Ok(array(text)?.iter().filter_map(object).collect())
}

/// The elements of `LISTINGS`, whose form Snowflake does not document: texts or objects.
pub fn refreshed_listings(text: &str) -> Result<ListingSet> {
    const NAMES: [&str; 7] =
        ["globalName", "listingGlobalName", "name", "listingName", "title", "displayName", "listingDisplayName"];
    let name = |element: &Value| match element {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        _ => Some(match NAMES.iter().find_map(|key| member(element, key)?.as_str()) {
            Some(name) => name.to_owned(),
            None => {
                let mut element = element.clone();
                element.sort_all_objects();
                element.to_string()
            }
        }),
    };
    let names: Vec<String> = array(text)?.iter().filter_map(name).collect();
    Ok(ListingSet::of_refresh(names.iter().map(String::as_str)))
}

fn array(text: &str) -> Result<Vec<Value>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    if memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count() > MOST_VALUES {
        return Err(Error::new(format!("its JSON has more than {} values", format::count(MOST_VALUES))));
    }
    match serde_json::from_str(text).or_else(|_| serde_json::from_str(&respelled_as_json(text))) {
        Ok(Value::Array(elements)) => Ok(elements),
        Ok(Value::Null) => Ok(Vec::new()),
        // Exporting TO_JSON(column) as JSON encodes the array twice.
        Ok(Value::String(inner)) if inner.trim_start().starts_with('[') => array(&inner),
        Ok(_) => Err(Error::new("it is JSON, but not an array")),
        Err(error) if error.is_eof() => Err(Error::new("its JSON array is cut short")
            .hint("a spreadsheet cuts a cell at 32,767 characters; import the file as Snowflake wrote it")),
        Err(error) => Err(Error::new(format!("it is not a JSON array ({error} of the cell)"))
            .hint("if a program wrote this file, have it write the column as JSON, or select it as TO_JSON(column)")),
    }
}

/// Rewrites the tokens in which two other notations differ from JSON. Snowflake prints a SQL NULL element as a bare
/// `undefined`, and pandas writes a list as Python prints it, such as `['L1', None]`.
///
/// The parsers for Python's literals have no limit on nesting, which serde_json has. A single-quoted string with an
/// escape is left as it is, and so is refused.
fn respelled_as_json(text: &str) -> Cow<'_, str> {
    static TOKENS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|'[^'\\]*'|undefined|None|nan|True|False"#).ok());
    let Some(tokens) = TOKENS.as_ref() else { return Cow::Borrowed(text) };
    tokens.replace_all(text, |token: &Captures| match &token[0] {
        "undefined" | "None" | "nan" => "null".to_owned(),
        "True" => "true".to_owned(),
        "False" => "false".to_owned(),
        quoted if quoted.starts_with('\'') => Value::from(quoted.trim_matches('\'')).to_string(),
        quoted => quoted.to_owned(),
    })
}

/// A member by its key in any letter case, with or without underscores.
fn member<'a>(element: &'a Value, key: &str) -> Option<&'a Value> {
    let letters =
        |key: &'_ str| -> Vec<u8> { key.bytes().filter(|&b| b != b'_').map(|b| b.to_ascii_lowercase()).collect() };
    let members = element.as_object()?;
    members
        .get(key)
        .or_else(|| members.iter().find(|(found, _)| letters(found) == letters(key)).map(|(_, value)| value))
}

/// The last two parts of a qualified name, without quotes. A dot inside quotes divides nothing.
fn object_name(qualified: &str) -> String {
    let mut quoted = false;
    let is_divider = |&(_, letter): &(usize, char)| {
        quoted ^= letter == '"';
        letter == '.' && !quoted
    };
    let start = qualified.char_indices().rev().filter(is_divider).nth(1).map_or(0, |(dot, _)| dot + 1);
    qualified[start..].replace('"', "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_is_its_schema_and_name() {
        assert_eq!(object_name("DB_EAST.PUBLISH.V_EVENTS"), "PUBLISH.V_EVENTS");
        assert_eq!(object_name(r#""my.db"."my.schema"."v.1""#), "my.schema.v.1");
        assert_eq!(object_name("V_EVENTS"), "V_EVENTS");
    }

    #[test]
    fn reads_keys_in_any_case_and_skips_undefined_elements() {
        let text = r#"[undefined, {"OBJECTNAME": "D.S.undefined", "Columns": [{"columnName": "ID"}, undefined],
            "filterObjects": [{"columnName": "DAY", "columnValue": "2026-01-01"}]}]"#;
        let expected = AccessedObject { name: "S.undefined".into(), columns: vec!["ID".into()] };
        assert_eq!(accessed_objects(text).unwrap(), [expected]);
    }

    #[test]
    fn reads_a_list_as_python_prints_it() {
        let text = r#"['None', None, nan, "Bob's", 'a "b"', {'name': None, 'open': True}]"#;
        let expected = serde_json::json!(["None", null, null, "Bob's", "a \"b\"", {"name": null, "open": true}]);
        assert_eq!(Value::from(array(text).unwrap()), expected);
        for wrong in [r"['a\'b']", "['L1', L2]", "['L1' 'L2']", &format!("{}'L1'{}", "[".repeat(200), "]".repeat(200))]
        {
            assert!(array(wrong).is_err(), "{wrong}");
        }
    }

    #[test]
    fn a_listing_element_is_its_global_name_then_name_then_title_then_own_text() {
        let text = r#"[{"title": "T", "global_name": "G1"}, {"title": "T", "name": "N"}, {"title": "Title"}, {"id": 7}, "g1", null]"#;
        let set = refreshed_listings(text).unwrap();
        assert_eq!(ListingSet::members(set.as_str()).collect::<Vec<_>>(), ["G1", "N", "Title", "g1", r#"{"id":7}"#]);
    }
}
