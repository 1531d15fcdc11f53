//! Typed rows that know their own columns, so that exports and their docs come from one definition.

use std::borrow::Cow;
use std::fmt::Display;

use chrono::NaiveDate;
use itertools::Itertools;

use crate::domain::{Month, Status};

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

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Unknown,
    Text(Cow<'a, str>),
    Count(u64),
    Amount(f64),
    Date(NaiveDate),
    Flag(bool),
}

impl Cell<'_> {
    /// The same cell, which borrows nothing.
    pub fn into_owned(self) -> Cell<'static> {
        match self {
            Self::Unknown => Cell::Unknown,
            Self::Text(text) => Cell::Text(text.into_owned().into()),
            Self::Count(count) => Cell::Count(count),
            Self::Amount(amount) => Cell::Amount(amount),
            Self::Date(date) => Cell::Date(date),
            Self::Flag(flag) => Cell::Flag(flag),
        }
    }

    /// `None` for the unknown. An amount keeps every digit.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Unknown => None,
            Self::Text(text) => Some(text.to_string()),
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

impl<R: Record> Record for &R {
    fn headings() -> Vec<Heading> {
        R::headings()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        R::cells(self)
    }
}

/// The columns of one record, and then those of another.
impl<A: Record, B: Record> Record for (A, B) {
    fn headings() -> Vec<Heading> {
        [A::headings(), B::headings()].concat()
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        [self.0.cells(), self.1.cells()].concat()
    }
}

/// What can stand in a cell.
pub trait Value<'a> {
    const KIND: ColumnType;

    fn cell(self) -> Cell<'a>;
}

macro_rules! value {
    ($type:ty, $kind:ident, |$value:ident| $cell:expr) => {
        impl<'a> $crate::present::tables::record::Value<'a> for $type {
            const KIND: $crate::present::tables::record::ColumnType =
                $crate::present::tables::record::ColumnType::$kind;

            fn cell(self) -> $crate::present::tables::record::Cell<'a> {
                let $value = self;
                $crate::present::tables::record::Cell::$kind($cell.into())
            }
        }
    };
}
pub(crate) use value;

value!(&'a str, Text, |text| text);
value!(&'a String, Text, |text| text);
value!(String, Text, |text| text);
value!(Month, Text, |month| month.to_string());
value!(Status, Text, |status| status.name());
value!(u64, Count, |count| count);
value!(f64, Amount, |amount| amount);
value!(NaiveDate, Date, |date| date);
value!(bool, Flag, |flag| flag);

impl<'a, T: Value<'a>> Value<'a> for Option<T> {
    const KIND: ColumnType = T::KIND;

    fn cell(self) -> Cell<'a> {
        self.map_or(Cell::Unknown, T::cell)
    }
}

/// The type of a column, from the function that gives its value.
pub fn column_type<'a, R: 'a, V: Value<'a>>(_: fn(&'a R) -> V) -> ColumnType {
    V::KIND
}

/// Makes a type a [`Record`]. Each column has its meaning as a one-line doc, its name, and its value in a row.
macro_rules! columns {
    ($type:ty, |$row:ident| { $(#[doc = $meaning:literal] $name:ident: $value:expr,)* }) => {
        impl $crate::present::tables::record::Record for $type {
            fn headings() -> Vec<$crate::present::tables::record::Heading> {
                vec![$($crate::present::tables::record::Heading {
                    name: stringify!($name),
                    kind: $crate::present::tables::record::column_type::<Self, _>(|$row| $value),
                    meaning: $meaning.trim_ascii(),
                },)*]
            }

            fn cells(&self) -> Vec<$crate::present::tables::record::Cell<'_>> {
                let $row = self;
                vec![$($crate::present::tables::record::Value::cell($value),)*]
            }
        }
    };
}
pub(crate) use columns;

/// Several values in one cell, which is null without any.
pub fn listed(values: impl IntoIterator<Item = impl Display>) -> Option<String> {
    Some(values.into_iter().join(", ")).filter(|text| !text.is_empty())
}
