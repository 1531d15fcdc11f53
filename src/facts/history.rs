//! Some days of one view, and the trait through which analysis reads stored ones.

use polars::prelude::{DataFrame, IntoLazy};

use super::frames;
use super::tables::FactTable;
use crate::domain::{Coverage, DEFAULT_PROVIDER, Month, View, Window};
use crate::support::error::Result;

/// Some days of one view: a frame for each of its tables, in the order of [`FactTable::of`].
#[derive(Clone, Debug)]
pub struct Facts {
    view: View,
    /// As they are stored.
    frames: Vec<DataFrame>,
}

impl Facts {
    pub(super) fn new(view: View, frames: Vec<DataFrame>) -> Self {
        Self { view, frames }
    }

    pub(crate) fn stored(history: &dyn History, view: View, days: Window) -> Result<Self> {
        Ok(Self::new(
            view,
            FactTable::of(view).iter().map(|&table| history.stored_rows(table, days)).collect::<Result<_>>()?,
        ))
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// Each table with its rows as they are stored, with [sets of columns](super::column_sets).
    pub(crate) fn stored_tables(&self) -> impl Iterator<Item = (FactTable, &DataFrame)> {
        FactTable::of(self.view).iter().copied().zip(&self.frames)
    }

    /// The frame of the view's first table.
    pub fn leading(&self) -> &DataFrame {
        &self.frames[0]
    }

    /// The rows of some of its days.
    pub fn during(&self, window: Window) -> Result<Self> {
        let frames = self.frames.iter().map(|frame| frame.clone().lazy().filter(frames::during(window)).collect());
        Ok(Self::new(self.view, frames.collect::<Result<_, _>>()?))
    }

    pub fn is_empty(&self) -> bool {
        self.leading().height() == 0
    }
}

/// Stored facts, as analysis asks for them. It lets analysis take a month at a time, and know of no files.
pub trait History: Sync {
    /// The days of a view that were read, for any provider.
    fn coverage(&self, view: View) -> Coverage;

    /// The months that touch the window and have rows, in order.
    fn months(&self, table: FactTable, window: Window) -> Vec<Month>;

    /// A table's rows in the window, month after month, each month in the order of [`FactTable::key`].
    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame>;

    /// The same, except that a row of [`FactTable::Columns`] may name several columns, joined by U+001F. Its count
    /// holds for each of them. For wide tables, that takes far less memory.
    fn stored_rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        self.rows(table, window)
    }

    /// The same as [`Self::rows`], but only some columns, which is quicker for one whole month.
    fn columns(&self, table: FactTable, window: Window, names: &[&str]) -> Result<DataFrame> {
        Ok(self.rows(table, window)?.select(names.iter().copied())?)
    }

    /// Each provider's own part, if the config names providers or the store holds any by name.
    fn providers(&self) -> Vec<ProviderHistory<'_>> {
        Vec::new()
    }
}

pub struct ProviderHistory<'a> {
    pub name: &'a str,
    /// Its account, once a collection has shown it.
    pub account: Option<&'a str>,
    /// Whether the config has stopped listing it, so that nobody waits for its days.
    pub is_retired: bool,
    pub history: &'a dyn History,
}

impl<'a> ProviderHistory<'a> {
    /// At least one: a history without named providers is that of `default`.
    pub(crate) fn all(history: &'a dyn History) -> Vec<Self> {
        let whole = || vec![Self { name: DEFAULT_PROVIDER, account: None, is_retired: false, history }];
        Some(history.providers()).filter(|providers| !providers.is_empty()).unwrap_or_else(whole)
    }
}
