//! A period's tables as one Excel workbook. Dates and numbers are real ones, and text is never a formula.

use itertools::Itertools;
use rust_xlsxwriter::{Format, Workbook, Worksheet};

use super::sink::Sink;
use super::tables::listed;
use crate::analysis::{Amount, Bound, Margin, Movement, Review};
use crate::present::tables::record::{Cell, Heading, Record};
use crate::present::tables::{ByConsumer, ByProduct, ByProvider, ByRegion, PeriodCohort, priced};
use crate::present::{amounts, margin, since_sent};
use crate::support::error::Result;
use crate::support::format;

/// Excel's own limit for a cell is 32,767.
const LONGEST_TEXT: usize = 16_000;

pub(crate) const WORKBOOK_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

pub(crate) fn workbook(review: &Review) -> Result<Vec<u8>> {
    let mut book = Book { workbook: Workbook::new(), meanings: Vec::new() };
    summary(book.workbook.add_worksheet().set_name("Summary")?, review)?;
    if let Some(usage) = &review.usage {
        book.add("Products", [&usage.overall].into_iter().chain(&usage.products))?;
        book.add("Consumers", &usage.consumers)?;
        book.add("Cohorts", usage.cohorts.iter().map(PeriodCohort))?;
        book.add("Objects", &usage.objects)?;
        book.add("Funnel", &usage.sales)?;
    }
    book.add("Cost", priced(&review.costs, &review.total.currency))?;
    if let Some(margin) = &review.margin {
        book.add("Margin by consumer", review.consumer_margins.iter().map(|sum| (ByConsumer::of(sum), &sum.margin)))?;
        book.add("Margin by product", margin.products.iter().map(|sum| (ByProduct::of(sum), &sum.margin)))?;
        book.add("Margin by region", margin.regions.iter().map(|sum| (ByRegion::of(sum), &sum.margin)))?;
        book.add("Margin by provider", margin.providers.iter().map(|(name, sum)| (ByProvider(name.clone()), sum)))?;
    }
    book.add("Revenue bridge", &review.bridge)?;
    book.add("Bridge by group", review.bridges_by_group.iter().filter_map(|one| Some((one.group.as_ref()?, one))))?;
    book.add("Revenue changes", &review.value_changes)?;
    let columns = book.workbook.add_worksheet().set_name("Columns")?;
    columns.write_row_with_format(0, 0, ["sheet", "column", "meaning"], &Format::new().set_bold())?;
    columns.write_row_matrix(1, 0, book.meanings)?.autofit();
    Ok(book.workbook.save_to_buffer()?)
}

struct Book {
    workbook: Workbook,
    /// Each column's sheet, name and meaning.
    meanings: Vec<[&'static str; 3]>,
}

impl Book {
    /// A table without rows gets no sheet.
    fn add<R: Record>(&mut self, name: &'static str, rows: impl IntoIterator<Item = R>) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return Ok(());
        }
        self.meanings.extend(R::headings().iter().map(|heading| [name, heading.name, heading.meaning]));
        let mut sheet = Sheet { sheet: self.workbook.add_worksheet().set_name(name)?, names: Vec::new(), rows: 0 };
        listed(&mut sheet, rows)?;
        sheet.finish()
    }
}

fn summary(sheet: &mut Worksheet, review: &Review) -> Result<()> {
    let (bold, periods) = (Format::new().set_bold(), [review.period, review.period.previous()]);
    sheet.write_row_with_format(0, 0, [String::new(), periods[0].in_words(), periods[1].in_words()], &bold)?;
    let count = |count: Option<u64>| count.map_or(Cell::Unknown, Cell::Count);
    let mut rows = vec![
        ("First day", periods.map(|period| Cell::Date(period.window().first))),
        ("Last day", review.period.same_days(review.figures.last_day).map(|days| Cell::Date(days.last))),
    ];
    rows.extend(review.usage.iter().map(|usage| usage.overall.totals).flat_map(|all| {
        [
            (
                "Active consumers",
                [Cell::Count(all.now.consumers), count(all.previous().map(|before| before.consumers))],
            ),
            ("Arrived", [count(all.arrived()), Cell::Unknown]),
            ("Left", [count(all.moved(Movement::Lapsed)), Cell::Unknown]),
            ("Queries", [Cell::Count(all.now.queries), count(all.previous().map(|before| before.queries))]),
        ]
    }));
    let mut rows = rows.into_iter().map(|(label, cells)| (label.to_owned(), cells)).collect_vec();
    let totals = [&review.total, &review.previous_total];
    let figure = |amount: Amount| amount.bounded().map_or(Cell::Unknown, |(_, value)| Cell::Amount(value));
    let amounts = money_rows(totals, review.margin.is_some());
    rows.extend(amounts.iter().map(|(label, both)| (label.clone(), both.map(figure))));
    rows.push(("Currency".to_owned(), totals.map(|total| Cell::Text(total.currency.as_str().into()))));
    let is_priced = totals.map(|total| Cell::Flag(total.spend.is_complete()));
    rows.push(("Every part of the cost is priced and read".to_owned(), is_priced));
    for (row, (label, cells)) in (1..).zip(&rows) {
        sheet.write_string(row, 0, label)?;
        (1..).zip(cells).try_for_each(|(column, cell)| write(sheet, (row, column), label, cell))?;
        // A bound stays a number, and its format shows the sign.
        let of_row = amounts.iter().filter(|(name, _)| name == label).flat_map(|(_, both)| (1..).zip(both));
        for (column, (bound, _)) in of_row.filter_map(|(column, amount)| Some((column, amount.bounded()?))) {
            let sign = amounts::sign(bound);
            if !sign.is_empty() {
                let pattern = format!("\"{sign}\"#,##0.00;\"{sign}\"-#,##0.00");
                sheet.set_cell_format(row, column, &Format::new().set_num_format(pattern))?;
            }
        }
    }
    sheet.set_column_width(0, 40)?.set_column_range_width(1, 2, 18)?;
    let notes = review.warnings.iter().map(|warning| format!("Warning: {warning}"));
    let notes = notes.chain(amounts.iter().flat_map(|(label, both)| {
        periods.iter().zip(both).filter_map(move |(period, amount)| {
            let state = match amount.bounded() {
                Some((Bound::AtLeast, _)) => "a lower bound",
                Some((Bound::AtMost, _)) => "an upper bound",
                _ => "not known",
            };
            Some(format!("{label} of {} is {state}, as {}.", period.in_words(), amounts::causes(amount.gaps())?))
        })
    }));
    let notes =
        notes.chain(review.since_sent.iter().flat_map(|since| since_sent::sentences(since, &review.total.currency)));
    let notes = notes.chain(review.margin.iter().map(|_| margin::BASIS.to_owned()));
    sheet.write_column(
        rows.len() as u32 + 2,
        0,
        notes.chain([format!("Made by sharepulse on {}.", format::date(review.today))]),
    )?;
    Ok(())
}

/// The summary's rows of money, each with its amount in both periods.
fn money_rows(totals: [&Margin; 2], has_revenue: bool) -> Vec<(String, [Amount; 2])> {
    let mut rows = vec![("Estimated cost".to_owned(), totals.map(|total| total.whole_spend().amount()))];
    if !has_revenue {
        return rows;
    }
    let earned = |total: &Margin, amount| if total.has_revenue() { amount } else { Amount::default() };
    let currencies =
        totals.iter().flat_map(|total| total.revenues()).map(|(currency, _)| currency).unique().collect_vec();
    for &currency in &currencies {
        let revenue = |total: &Margin| {
            let found = total.revenues().into_iter().find(|(other, _)| *other == currency);
            earned(total, found.map_or(Amount::ZERO.lacking(total.revenue.gaps()), |(_, amount)| amount))
        };
        let is_plain = currencies == [&totals[0].currency];
        rows.push((
            if is_plain { "Revenue".to_owned() } else { format!("Revenue in {currency}") },
            totals.map(revenue),
        ));
    }
    rows.push(("Margin".to_owned(), totals.map(|total| earned(total, total.margin()))));
    rows
}

fn write(sheet: &mut Worksheet, (row, column): (u32, u16), name: &str, cell: &Cell<'_>) -> Result<()> {
    let shown_as = |pattern: &str| Format::new().set_num_format(pattern);
    let is_share = ["retention", "trial_conversion"].contains(&name);
    match *cell {
        Cell::Unknown => sheet,
        // The text format keeps an id such as 007 as it is when someone edits the cell.
        Cell::Text(ref text) => {
            sheet.write_string_with_format(row, column, format::clipped(text, LONGEST_TEXT), &shown_as("@"))?
        }
        Cell::Count(count) => sheet.write_number_with_format(row, column, count as f64, &shown_as("#,##0"))?,
        Cell::Amount(amount) => {
            sheet.write_number_with_format(row, column, amount, &shown_as(if is_share { "0%" } else { "#,##0.00" }))?
        }
        Cell::Date(day) => sheet.write_datetime_with_format(row, column, day, &shown_as("yyyy-mm-dd"))?,
        Cell::Flag(flag) => sheet.write_boolean(row, column, flag)?,
    };
    Ok(())
}

struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    names: Vec<&'static str>,
    rows: u32,
}

impl Sink for Sheet<'_> {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        self.names = headings.iter().map(|heading| heading.name).collect();
        self.sheet
            .write_row_with_format(0, 0, self.names.iter().copied(), &Format::new().set_bold())?
            .set_freeze_panes(1, 0)?;
        Ok(())
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        self.rows += 1;
        (0..)
            .zip(cells)
            .zip(&self.names)
            .try_for_each(|((column, cell), name)| write(self.sheet, (self.rows, column), name, cell))
    }

    fn finish(&mut self) -> Result<()> {
        self.sheet.autofilter(0, 0, self.rows, self.names.len() as u16 - 1)?.autofit();
        Ok(())
    }
}
