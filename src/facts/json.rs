//! The views' ARRAY columns, read from their JSON text.

use std::borrow::Cow;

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
    match serde_json::from_str(&without_undefined(text)) {
        Ok(Value::Array(elements)) => Ok(elements),
        Ok(Value::Null) => Ok(Vec::new()),
        // Exporting TO_JSON(column) as JSON encodes the array twice.
        Ok(Value::String(inner)) if inner.trim_start().starts_with('[') => array(&inner),
        Ok(_) => Err(Error::new("it is JSON, but not an array")),
        Err(error) if error.is_eof() => Err(Error::new("its JSON array is cut short")
            .hint("a spreadsheet cuts a cell at 32,767 characters; import the file as Snowflake wrote it")),
        Err(error) => python_list(text).ok_or_else(|| {
            Error::new(format!("it is not a JSON array ({error} of the cell)"))
                .hint("if a program wrote this file, have it write the column as JSON, or select it as TO_JSON(column)")
        }),
    }
}

/// A list as Python prints it, such as `['L1', None]`. Without escapes, that is YAML too.
fn python_list(text: &str) -> Option<Vec<Value>> {
    let is_python = text.starts_with('[') && text.contains('\'') && !text.contains('\\');
    let elements: Vec<Value> = is_python.then(|| serde_saphyr::from_str(text).ok())??;
    Some(elements.into_iter().filter(|element| element != "None").collect())
}

/// Snowflake prints a SQL NULL element as a bare `undefined`, which is not JSON.
fn without_undefined(text: &str) -> Cow<'_, str> {
    static TOKENS: std::sync::LazyLock<Option<regex::Regex>> =
        std::sync::LazyLock::new(|| regex::Regex::new(r#""(?:[^"\\]|\\.)*"|undefined"#).ok());
    match TOKENS.as_ref().filter(|_| text.contains("undefined")) {
        Some(tokens) => tokens.replace_all(text, |token: &regex::Captures| match &token[0] {
            "undefined" => "null".to_owned(),
            quoted => quoted.to_owned(),
        }),
        None => Cow::Borrowed(text),
    }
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
    fn a_listing_element_is_its_global_name_then_name_then_title_then_own_text() {
        let text = r#"[{"title": "T", "global_name": "G1"}, {"title": "T", "name": "N"}, {"title": "Title"}, {"id": 7}, "g1", null]"#;
        let set = refreshed_listings(text).unwrap();
        assert_eq!(ListingSet::members(set.as_str()).collect::<Vec<_>>(), ["G1", "N", "Title", "g1", r#"{"id":7}"#]);
    }
}
