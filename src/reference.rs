//! The reference pages are made from the code. `UPDATE_DOCS=1` writes them again.

use std::fmt::Write;

use clap::ValueEnum;

use crate::analysis::{Analysis, Inputs};
use crate::domain::Window;
use crate::export::{ExportTable, Sink};
use crate::present::tables::record::{Cell, Heading};
use crate::store::Store;
use crate::support::error::Result;

const MARK: &str = "<!-- The rest is made from the code: UPDATE_DOCS=1 tests/run reference -->\n";

#[track_caller]
fn assert_current(page: &str, made: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let text = std::fs::read_to_string(&path).unwrap();
    let (written, current) = text.split_once(MARK).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, format!("{written}{MARK}{made}")).unwrap();
    } else {
        assert_eq!(current, made, "{page} is out of date");
    }
}

#[derive(Default)]
struct Headings(Vec<Heading>);

impl Sink for Headings {
    fn start(&mut self, headings: &[Heading]) -> Result<()> {
        self.0 = headings.to_vec();
        Ok(())
    }

    fn row(&mut self, _: &[Cell<'_>]) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

#[test]
fn the_tables_page_lists_every_column() {
    let history = Store::at("").unread();
    let inputs = Inputs::default();
    let analysis = Analysis::new(&history, &inputs, Default::default());
    let mut page = String::new();
    for &table in ExportTable::value_variants() {
        let mut headings = Headings::default();
        table.write(&analysis, Window::through(analysis.today), &mut headings).unwrap();
        write!(page, "\n## `{}`\n\n{}.", table.name(), table.summary()).unwrap();
        if table == ExportTable::Adoption {
            page += " It has the columns of `consumers`, and one more.";
            headings.0.retain(|heading| heading.name == "product");
        }
        page += "\n\n| Column | Meaning |\n|---|---|\n";
        headings.0.iter().for_each(|heading| writeln!(page, "| `{}` | {} |", heading.name, heading.meaning).unwrap());
    }
    assert_current("docs/tables.md", &page);
}

#[test]
fn the_metrics_page_lists_every_metric() {
    let mut page = "\n| Metric | Labels | Meaning |\n|---|---|---|\n".to_owned();
    for metric in crate::metrics::ALL {
        let labels: Vec<String> = metric.labels.iter().map(|label| format!("`{label}`")).collect();
        writeln!(page, "| `{}` | {} | {} |", metric.name, labels.join(", "), metric.help).unwrap();
    }
    assert_current("docs/metrics.md", &page);
}

#[test]
fn every_kind_of_signal_is_in_the_manual_and_has_a_label_on_the_dashboard() {
    for kind in crate::domain::SignalKind::ALL.iter().map(|kind| kind.name()) {
        assert!(include_str!("../docs/signals.md").contains(&format!("| `{kind}`")), "{kind}");
        assert!(include_str!("../dashboards/adoption.json").contains(&format!("\"{kind}\"")), "{kind}");
    }
}
