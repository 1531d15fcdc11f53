//! What Helio's invented team did in the last weeks: the alerts that it got, its notes and a snooze.

use chrono::NaiveDate;

use crate::app::context::App;
use crate::app::note::{self, NewNote, Seen};
use crate::app::{find, notify, snooze};
use crate::domain::NoteOutcome::{self, Contacted, ExpectedPause, Lost};
use crate::domain::shifted;
use crate::support::error::Result;

/// Days ago, the consumer, the text, the outcome, and the days from today to the follow-up.
type InventedNote = (i64, &'static str, &'static str, Option<NoteOutcome>, Option<i64>);

const NOTES: [InventedNote; 5] = [
    (21, "C009", "They moved the team to another vendor in the summer, and will not renew.", Some(Lost), None),
    (21, "C025", "Left a message with their data lead. No answer yet.", Some(Contacted), Some(-1)),
    (14, "C032", "Their analyst is on leave until the new year.", Some(ExpectedPause), None),
    (7, "C008", "Quarterly review went well. They mentioned a cost review of all their Snowflake jobs.", None, None),
    (7, "C103", "They cannot see the listing. Asked our platform team to look.", None, None),
];

/// Goes through the last weeks with the real use cases. Nothing is sent, as the demo has no channel.
pub fn act_out(app: &App, today: NaiveDate) -> Result<()> {
    let author = note::self_declared(Some("Invented CSM"));
    for ago in [21, 14, 7, 0] {
        let mut then = App { as_of: Some(shifted(today, -ago)), ..app.clone() };
        then.config.delivery.check &= ago == 0;
        let sources = then.sources()?;
        let analysis = sources.analysis();
        notify::record_without_sending(&then, &analysis)?;
        let roster = &analysis.inputs.roster;
        let consumers = analysis.consumers()?;
        for (_, consumer, text, outcome, follow_up) in NOTES.into_iter().filter(|note| note.0 == ago) {
            let (text, follow_up) = (format!("Invented: {text}"), follow_up.map(|days| shifted(today, days)));
            let new = NewNote { author: author.clone(), text, outcome, follow_up, seen: Seen::InAlerts };
            note::add(&app.store, roster, then.today(), find::consumer(consumers, roster, consumer)?.into(), new)?;
        }
        if ago == 0 {
            let reason = "Invented: the pipeline is being rebuilt.";
            snooze::set(
                &app.store,
                roster,
                today,
                &find::consumer(consumers, roster, "C012")?.id,
                shifted(today, 20),
                reason,
                &author,
            )?;
        }
    }
    Ok(())
}
