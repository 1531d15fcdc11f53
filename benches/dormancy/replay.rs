//! Holds active days as access history, and replays it a day at a time.

use chrono::NaiveDate;
use polars::prelude::DataFrame;
use sharepulse::bench::{
    AccessFacts, AccountId, Analysis, Coverage, DormancyAssessment, Error, FactTable, Facts, History, Inputs,
    ListingSet, Month, QuerySubject, Region, Result, View, Window,
};

/// A silence of so many days is a departure.
pub const GONE_DAYS: i64 = 120;

struct InMemory {
    span: Window,
    facts: Facts,
}

impl History for InMemory {
    fn coverage(&self, view: View) -> Coverage {
        (view == View::Access).then_some(self.span).into_iter().collect()
    }

    fn months(&self, table: FactTable, window: Window) -> Vec<Month> {
        window.clip(self.span).months().filter(|_| table == FactTable::Usage).collect()
    }

    fn rows(&self, table: FactTable, window: Window) -> Result<DataFrame> {
        if table == FactTable::Usage { Ok(self.facts.during(window)?.leading().clone()) } else { Ok(table.empty()) }
    }
}

/// One consumer on one day, with rows that arrive two days late.
pub struct Judged {
    /// Their place among the consumers.
    pub consumer: usize,
    pub today: NaiveDate,
    pub assessment: DormancyAssessment,
}

/// `consumers` are each one's active days within `span`, ascending. Each becomes one account.
pub fn each_day(consumers: &[&[NaiveDate]], span: Window, days: Window, mut visit: impl FnMut(Judged)) -> Result<()> {
    let mut facts = AccessFacts::default();
    let (listing, query) = (facts.listings.id(ListingSet::of_query(["L1"])), facts.subjects.id(QuerySubject::Query));
    for (number, days) in consumers.iter().enumerate() {
        let account = facts.accounts.id(AccountId::new(&Region::parse("AWS_US_EAST_1"), &number.to_string()));
        days.iter().for_each(|&day| facts.add(day, account, [(listing, query, 1)]));
    }
    let (history, inputs) = (InMemory { span, facts: facts.take()? }, Inputs::default());
    let analysis = Analysis::new(&history, &inputs, span.last);
    let replay = analysis.replay()?.ok_or_else(|| Error::new("there is nothing to replay"))?;
    for input in days.days().filter_map(|day| replay.on(day)) {
        for case in &input.consumers {
            let consumer = AccountId::stored(&case.consumer).locator().parse()?;
            case.assessment
                .into_iter()
                .for_each(|assessment| visit(Judged { consumer, today: input.today, assessment }));
        }
    }
    Ok(())
}
