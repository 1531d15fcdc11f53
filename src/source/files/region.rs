//! A file's rows of the views that hold amounts. They wait until its end, as any row may show what the decimal mark is.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::budget::MemoryBudget;
use super::layout::NamedCells;
use super::options::ImportOptions;
use crate::domain::{self, DecimalMark, Region, View, WrittenCurrency, WrittenNumber};
use crate::facts::{RegionFactRow, RegionFacts, RowDetail};
use crate::source::views::{self, Cells};
use crate::support::error::{Context, Error, Result};
use crate::support::format;
use crate::support::interner::Interner;

/// Rows are held in blocks of this many, so that each block's memory is free again once it has been read.
const BLOCK: usize = 1 << 12;

#[derive(Default)]
pub(super) struct PendingRows {
    blocks: Vec<Vec<PendingRow>>,
    keys: Interner<(Region, String)>,
    texts: Interner<String>,
    figures: Interner<FigureCell>,
    /// Whether a date is written as 04.03.2026. The countries that do so mostly write decimal commas.
    has_dotted_dates: bool,
    /// The number of the first charge without a currency, which is taken for dollars.
    first_without_currency: Option<u64>,
}

/// A row with ids in place of its texts.
struct PendingRow {
    view: View,
    day: NaiveDate,
    key: u32,
    text: u32,
    figures: [u32; 2],
    detail: RowDetail,
    number: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct FigureCell {
    column: &'static str,
    text: String,
    /// Whether the file holds it as a number, to which no rule for text applies.
    is_number: bool,
}

impl PendingRows {
    pub fn push(
        &mut self,
        row: RegionFactRow,
        [first, second]: [&'static str; 2],
        cells: &NamedCells<'_>,
        budget: &mut MemoryBudget,
    ) -> Result<()> {
        let figure = |column| -> Result<_> {
            Ok(FigureCell { column, text: cells.text(column)?, is_number: cells.is_number(column)? })
        };
        let spec = cells.row.spec;
        let figures = [figure(first)?, figure(second)?];
        self.has_dotted_dates |= cells.row.date_cell().iter().take(3).any(|&byte| byte == b'.');
        if spec.view == View::Revenue && cells.text("CURRENCY")?.is_empty() {
            self.first_without_currency.get_or_insert(cells.row.number);
        }
        let detail = spec.detail_of(row.day, cells)?;
        let RegionFactRow { day, region, group, text, .. } = row;
        let key_bytes = region.id().len() + group.len();
        let [first, second] = figures.map(|cell| {
            let bytes = cell.text.len();
            budget.id_of(&mut self.figures, cell, bytes)
        });
        let text_bytes = text.len();
        let row = PendingRow {
            view: spec.view,
            key: budget.id_of(&mut self.keys, (region, group), key_bytes)?,
            text: budget.id_of(&mut self.texts, text, text_bytes)?,
            figures: [first?, second?],
            number: cells.row.number,
            day,
            detail,
        };
        match self.blocks.last_mut().filter(|block| block.len() < BLOCK) {
            Some(block) => block.push(row),
            None => self.blocks.push(vec![row]),
        }
        budget.spend_on_amounts()
    }

    /// The number of the first row whose figure in this column is NULL.
    pub fn first_without(&self, column: &str) -> Option<u64> {
        let is_null = |id: u32| self.figures[id].column == column && self.figures[id].text.is_empty();
        self.blocks.iter().flatten().find(|row| row.figures.into_iter().any(is_null)).map(|row| row.number)
    }

    /// `usual` is the mark that the file's format implies, if any, and `unit` is what its rows are numbered by.
    pub fn finish(
        self,
        facts: &mut BTreeMap<View, RegionFacts>,
        usual: Option<DecimalMark>,
        unit: &str,
        options: &ImportOptions,
    ) -> Result<()> {
        let texts = self.figures.iter().filter(|cell| !cell.is_number);
        let usual = usual.filter(|_| !self.has_dotted_dates);
        let mark = match options.decimal_mark {
            Some(mark) => mark,
            None => DecimalMark::of(texts.map(|cell| cell.text.as_str()), usual)?,
        };
        let is_other = |pending: &&PendingRow| {
            pending.view == View::Revenue && currency_code(&self.texts[pending.text]).is_ok_and(|code| code != "USD")
        };
        if let Some((number, other)) =
            self.first_without_currency.and_then(|number| Some((number, self.blocks.iter().flatten().find(is_other)?)))
        {
            let message = format!(
                "CURRENCY is empty, and {unit} {} is in {}",
                other.number,
                format::clipped(&self.texts[other.text], 40)
            );
            return Err(Error::new(message).within(format!("{unit} {number}")).hint("give each row its currency"));
        }
        let mut of_file: BTreeMap<View, RegionFacts> = BTreeMap::new();
        for PendingRow { view, day, key, text, figures, detail, number } in self.blocks.into_iter().flatten() {
            let (region, group) = self.keys[key].clone();
            let mut row = RegionFactRow { day, region, group, text: self.texts[text].clone(), figures: [None; 2] };
            let add = || {
                let has_currency = views::spec(view).position("CURRENCY").is_some();
                if has_currency {
                    row.text = currency_code(&row.text).context(|| "CURRENCY")?;
                }
                let currency = Some(row.text.as_str()).filter(|_| has_currency);
                for (slot, cell) in row.figures.iter_mut().zip(figures.map(|id| &self.figures[id])) {
                    *slot = cell.value(mark, currency, options).context(|| cell.column)?;
                }
                of_file.entry(view).or_default().add(view, row, detail)
            };
            add().context(|| format!("{unit} {number}"))?;
        }
        of_file.into_iter().try_for_each(|(view, rows)| facts.entry(view).or_default().merge(view, rows))
    }
}

/// Snowflake writes a code, in place of which a spreadsheet may have a name or a sign.
fn currency_code(cell: &str) -> Result<String> {
    match WrittenCurrency::of_cell(cell).and_then(|currency| currency.code(None)) {
        Some(code) => Ok(code.to_owned()),
        None if cell.is_empty() || (cell.len() == 3 && cell.is_ascii()) => Ok(cell.to_owned()),
        None => Err(Error::new(format!("{:?} is not a currency such as USD", format::clipped(cell, 40)))),
    }
}

impl FigureCell {
    /// `currency` is the row's, if its view has one.
    fn value(&self, mark: DecimalMark, currency: Option<&str>, options: &ImportOptions) -> Result<Option<f64>> {
        let Self { column, text, is_number } = self;
        if text.is_empty() {
            return Ok(None);
        }
        // An average is a float, which programs print in this form when its last digits are zeros.
        let is_rounded = domain::is_rounded(text) && (text.contains("E+") || !column.starts_with("AVERAGE"));
        if is_rounded && !is_number && !options.accept_rounded {
            return Err(domain::rounded(text));
        }
        let wrong = |why: &str| Error::new(format!("{:?} {why}", format::clipped(text, 40)));
        let number = if *is_number { WrittenNumber::typed(text) } else { WrittenNumber::parse(text) };
        let number = number.ok_or_else(|| wrong("is not a number"))?;
        match (number.currency, currency) {
            (Some(_), None) => return Err(wrong("is an amount of money, which this column does not hold")),
            (Some(written), Some(code)) if written.code(currency) != currency => {
                return Err(wrong(&format!("is in {written}, and its row is in {code}"))
                    .hint("give each row's currency in a column CURRENCY"));
            }
            _ => {}
        }
        match number.value(mark) {
            None => Err(wrong("is not a number with the decimal mark that the other rows or --decimal-mark give")),
            Some(value) if ["BYTES_TRANSFERRED", "EVENT_COUNT"].contains(column) && value.fract() != 0.0 => {
                Err(wrong("is not a whole number")
                    .hint("if its mark is for thousands, pass the other one as --decimal-mark"))
            }
            value => Ok(value),
        }
    }
}
