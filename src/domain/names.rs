//! Snowflake's identifiers, and how SQL must write them.

use std::fmt;

use serde::{Deserialize, Serialize};

const RESERVED: &str = "ACCOUNT ALL ALTER AND ANY AS ASOF BETWEEN BY CASE CAST CHECK COLUMN CONNECT CONNECTION CONSTRAINT \
    CREATE CROSS CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DATABASE DELETE DISTINCT DROP ELSE EXISTS \
    FALSE FOLLOWING FOR FROM FULL GRANT GROUP GSCLUSTER HAVING ILIKE IN INCREMENT INNER INSERT INTERSECT INTO IS ISSUE JOIN \
    LATERAL LEFT LIKE LOCALTIME LOCALTIMESTAMP MATCH_CONDITION MINUS NATURAL NOT NULL OF ON OR ORDER ORGANIZATION QUALIFY \
    REGEXP REVOKE RIGHT RLIKE ROW ROWS SAMPLE SCHEMA SELECT SET SOME START TABLE TABLESAMPLE THEN TO TRIGGER TRUE TRY_CAST \
    UNION UNIQUE UPDATE USING VALUES VIEW WHEN WHENEVER WHERE WINDOW WITH";

/// Whether a name is made only of what Snowflake takes without quotes, in either letter case.
pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$'))
}

/// A name exactly as Snowflake holds it, in quotes where SQL needs them.
pub fn quoted(name: &str) -> String {
    let is_bare = is_plain(name) && name == name.to_uppercase() && !RESERVED.split(' ').any(|word| word == name);
    if is_bare { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// A name as a person typed it, for SQL.
pub fn identifier(typed: &str) -> String {
    match typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        _ if is_plain(typed) => quoted(&typed.to_uppercase()),
        Some(inner) => quoted(&inner.replace("\"\"", "\"")),
        None => quoted(typed),
    }
}

/// A string constant, for the arguments of table functions.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

/// The parts of a qualified name, without their quotes. A dot inside quotes divides nothing.
pub fn name_parts(qualified: &str) -> Vec<String> {
    let mut parts = Vec::new();
    let mut part = String::new();
    let mut is_quoted = false;
    let mut letters = qualified.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '"' if is_quoted && letters.next_if_eq(&'"').is_some() => part.push('"'),
            '"' => is_quoted = !is_quoted,
            '.' if !is_quoted => parts.push(std::mem::take(&mut part)),
            _ => part.push(letter),
        }
    }
    parts.push(part);
    parts
}

/// A table, view or function of the provider's. It is shown as SQL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectName {
    pub database: String,
    pub schema: String,
    pub name: String,
}

impl ObjectName {
    /// As a consumer would write it, who has named the database themselves.
    pub fn at_the_consumer(&self) -> Self {
        Self { database: "YOUR_DATABASE".to_owned(), ..self.clone() }
    }

    pub fn new(database: &str, schema: &str, name: &str) -> Self {
        Self { database: database.to_owned(), schema: schema.to_owned(), name: name.to_owned() }
    }

    pub fn parse(qualified: &str) -> Option<Self> {
        let [database, schema, name] = name_parts(qualified).try_into().ok()?;
        Some(Self { database, schema, name })
    }

    /// `SCHEMA.NAME`, as usage is stored.
    pub fn short(&self) -> String {
        format!("{}.{}", self.schema, self.name).replace('"', "")
    }

    /// `DATABASE.SCHEMA`, as SQL.
    pub fn place(&self) -> String {
        format!("{}.{}", quoted(&self.database), quoted(&self.schema))
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.place(), quoted(&self.name))
    }
}

impl From<ObjectName> for String {
    fn from(name: ObjectName) -> Self {
        name.to_string()
    }
}

impl TryFrom<String> for ObjectName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("expected DATABASE.SCHEMA.NAME")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_written_as_sql_and_read_back() {
        let name = ObjectName::new("my.db", "ORDER", "a\"; DROP");
        assert_eq!(name.to_string(), r#""my.db"."ORDER"."a""; DROP""#);
        assert_eq!(ObjectName::parse(&name.to_string()), Some(name));
        assert_eq!(["reader", "\"Mixed\"", "a b"].map(identifier), ["READER", "\"Mixed\"", "\"a b\""]);
        assert_eq!(literal(r"it's \"), r"'it''s \\'");
    }
}
