//! Typed rows that know their own columns, so that exports and their docs come from one definition.

use chrono::NaiveDate;

use crate::domain::Status;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Text,
    Count,
    Amount,
    Date,
    Flag,
}

#[derive(Clone, Copy, Debug)]
pub struct Heading {
    pub name: &'static str,
    pub kind: ColumnType,
    pub meaning: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Unknown,
    Text(&'a str),
    Count(u64),
    Amount(f64),
    Date(NaiveDate),
    Flag(bool),
}

impl Cell<'_> {
    /// Nothing for the unknown. An amount keeps every digit.
    pub fn text(self) -> Option<String> {
        match self {
            Self::Unknown => None,
            Self::Text(text) => Some(text.to_owned()),
            Self::Count(count) => Some(count.to_string()),
            Self::Amount(amount) => Some(amount.to_string()),
            Self::Date(date) => Some(date.to_string()),
            Self::Flag(flag) => Some(flag.to_string()),
        }
    }
}

pub trait Record {
    fn headings() -> Vec<Heading>;

    /// One cell for each heading.
    fn cells(&self) -> Vec<Cell<'_>>;
}

pub trait Value {
    const KIND: ColumnType;

    fn cell(&self) -> Cell<'_>;
}

macro_rules! value {
    ($type:ty, $kind:ident, |$value:ident| $cell:expr) => {
        impl $crate::analysis::record::Value for $type {
            const KIND: $crate::analysis::record::ColumnType = $crate::analysis::record::ColumnType::$kind;

            fn cell(&self) -> $crate::analysis::record::Cell<'_> {
                let $value = self;
                $crate::analysis::record::Cell::$kind($cell)
            }
        }
    };
}
pub(super) use value;

value!(String, Text, |text| text);
value!(Status, Text, |status| status.name());
value!(u64, Count, |count| *count);
value!(f64, Amount, |amount| *amount);
value!(NaiveDate, Date, |date| *date);
value!(bool, Flag, |flag| *flag);

impl<T: Value> Value for Option<T> {
    const KIND: ColumnType = T::KIND;

    fn cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Unknown, T::cell)
    }
}

/// A struct whose fields are a table's columns. Each field's one-line doc is the column's meaning.
/// A field that is followed by `where method` is null unless that method of the row returns true.
macro_rules! record {
    ($(#[$attribute:meta])* pub struct $name:ident { $(#[doc = $meaning:literal] pub $field:ident: $type:ty $(where $is_known:ident)?,)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq)]
        pub struct $name {
            $(#[doc = $meaning] pub $field: $type,)*
        }

        impl $crate::analysis::record::Record for $name {
            fn headings() -> Vec<$crate::analysis::record::Heading> {
                vec![$($crate::analysis::record::Heading {
                    name: stringify!($field),
                    kind: <$type as $crate::analysis::record::Value>::KIND,
                    meaning: $meaning.trim_ascii(),
                },)*]
            }

            fn cells(&self) -> Vec<$crate::analysis::record::Cell<'_>> {
                vec![$(match true $(&& self.$is_known())? {
                    true => $crate::analysis::record::Value::cell(&self.$field),
                    false => $crate::analysis::record::Cell::Unknown,
                },)*]
            }
        }
    };
}
pub(super) use record;
