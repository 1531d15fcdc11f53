//! `restate`.

use std::io::Write;

use super::act::author;
use super::args::RestateArgs;
use crate::app::context::App;
use crate::app::find;
use crate::app::restate::Restatement;
use crate::present::contracts::{difference, money, restated_months};
use crate::present::text::short_name;
use crate::support::error::Result;
use crate::support::stdout::stdout;

pub fn run(app: &App, args: RestateArgs) -> Result<()> {
    let sources = app.sources()?;
    let analysis = sources.analysis();
    let book = analysis.book()?;
    let consumer = match &args.consumer {
        // One who has left the roster may have no account, and so be no consumer.
        Some(id) if book.customers.contains_key(id) => Some(id.as_str()),
        Some(wanted) => Some(find::consumer(analysis.consumers()?, &sources.inputs.roster, wanted)?.id.as_str()),
        None => None,
    };
    let restatement = Restatement::of(&analysis, args.from, consumer, &author(args.author))?;
    let (mut out, currency) = (stdout(), &book.currency);
    if restatement.changes.is_empty() {
        tracing::info!("to move an inactive customer's end, give them a RENEWAL_DATE that has passed");
        return Ok(writeln!(out, "Today's roster changes nothing from {} on.", args.from)?);
    }
    for change in &restatement.changes {
        let [before, after] = [change.before, change.after].map(|cents| money(cents, currency));
        writeln!(out, "{}, {}: {before} a month becomes {after}", short_name(&change.name), restated_months(change))?;
    }
    writeln!(out, "In all, revenue from annual values changes by {}.", difference(restatement.total(), currency))?;
    if args.yes {
        restatement.save(&app.store, &sources.inputs, sources.today)?;
        tracing::info!("the roster is restated from {} on", args.from);
    } else {
        tracing::info!("nothing was changed; add --yes to restate");
    }
    Ok(())
}
