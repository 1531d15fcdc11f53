//! Where the console has each page, for its own links and for those in reports and messages. Each is from its root.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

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

/// The list of consumers under some filters, at the total that a figure stands for.
pub(crate) fn list_path(filters: &[(&str, &str)], total: Total) -> String {
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish();
    format!("consumers?{query}#total-{}", <&str>::from(total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_survives_a_proxy_that_decodes_its_path() {
        for name in ["ZEN/EU", "a~2Fb", "~", "..", "a\\b", "~2E", "50% ö?#"] {
            let decoded = percent_encoding::percent_decode_str(&segment(name)).decode_utf8().unwrap().into_owned();
            assert!(!decoded.contains(['/', '\\']) && decoded != "..", "{name}");
            assert_eq!(PathName::from(decoded).0, name);
        }
    }
}
