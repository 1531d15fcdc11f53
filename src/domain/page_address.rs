//! Where the console has each page, for its own links and for those in reports and messages. Each is from its root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::days::Window;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// A proxy such as nginx decodes `%2F` in a path, so these are written in another way. The tilde itself comes first.
const ESCAPES: [(&str, &str); 3] = [("~", "~7E"), ("/", "~2F"), ("\\", "~5C")];

/// Text as a value in a query.
pub(crate) fn url_encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A name as one part of a path.
fn segment(name: &str) -> String {
    match name {
        // A browser would take these for steps along the path.
        "." | ".." => name.replace('.', "~2E"),
        _ => url_encoded(&ESCAPES.iter().fold(name.to_owned(), |name, (plain, escaped)| name.replace(plain, escaped))),
    }
}

/// A name that was one part of a path.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct PathName(pub String);

impl From<String> for PathName {
    fn from(segment: String) -> Self {
        let name = segment.replace("~2E", ".");
        Self(ESCAPES.iter().rfold(name, |name, (plain, escaped)| name.replace(escaped, plain)))
    }
}

pub(crate) fn consumer_path(consumer: &str) -> String {
    format!("consumers/{}", segment(consumer))
}

pub(crate) fn product_path(product: &str) -> String {
    format!("products/{}", segment(product))
}

pub(crate) fn object_path(product: &str, object: &str) -> String {
    format!("{}/objects/{}", product_path(product), segment(object))
}

pub(crate) fn column_path(product: &str, object: &str, column: &str) -> String {
    format!("{}/columns/{}", object_path(product, object), segment(column))
}

pub(crate) fn region_path(region: &str) -> String {
    format!("cost/regions/{}", segment(region))
}

/// What each region cost on some days.
pub(crate) fn cost_path(days: Window) -> String {
    format!("cost/days?from={}&to={}", days.first, days.last)
}

/// One of the totals of the list of consumers. The names are the ids that its page gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Total {
    Consumers,
    ActiveDays,
    Queries,
    AnnualValue,
    AtRisk,
    Signals,
}

/// The list of consumers under some filters.
pub(crate) fn list_address(filters: &[(&str, &str)]) -> String {
    format!("consumers?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish())
}

/// The same, at the total that a figure stands for.
pub(crate) fn list_path(filters: &[(&str, &str)], total: Total) -> String {
    format!("{}#total-{}", list_address(filters), <&str>::from(total))
}
