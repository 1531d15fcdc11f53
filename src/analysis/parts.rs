//! The parts of an analysis. Each is worked out when it is first asked for, and only once.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use chrono::NaiveDate;
use once_cell::sync::OnceCell;

use super::consumers::build::ConsumerSources;
use super::consumers::list::Consumers;
use super::consumers::worklist::Progress;
use super::context::charges;
use super::context::inputs::Inputs;
use super::context::warnings::Warnings;
use super::contracts::book::ContractBook;
use super::contracts::renewals::{Renewal, RenewalResult};
use super::cost::summary::{self as cost, Costs};
use super::customers::renewal_use;
use super::customers::suggestions::{Suggestion, suggestions};
use super::delivery::summary::{self as delivery, DeliveryChecks};
use super::identities::Identities;
use super::notices::{self, Notice, Warning};
use super::signals::alert_input::AlertInput;
use super::signals::detector::Detector;
use super::signals::replay::Replay;
use super::usage::apps::{self, AppInstall};
use super::usage::cohorts::{self, Retention};
use super::usage::comparison::{Activity, Totals};
use super::usage::daily::Daily;
use super::usage::funnel::{self, Funnel};
use super::usage::histories::{Histories, Usage};
use super::usage::objects::{self, KnownObject, ObjectUse, QueryType};
use super::usage::population::Statuses;
use super::usage::products::{self, Product};
use super::usage::sales;
use super::usage::weeks::{self, Week};
use super::usage::year::Year;
use crate::domain::{Period, Segment, UNATTRIBUTED, Window, shifted};
use crate::facts::{FactTable, History};
use crate::support::error::Result;
use crate::support::threads::locked;

pub struct Analysis<'a> {
    pub history: &'a dyn History,
    pub inputs: &'a Inputs,
    pub today: NaiveDate,
    /// Those of a [`ResidentAnalysis`](super::ResidentAnalysis), which need not be loaded.
    resident: Option<&'a Histories<'a>>,
    histories: OnceCell<Histories<'a>>,
    statuses: OnceCell<Statuses>,
    results: Arc<Results>,
}

/// The parts that have been worked out. They borrow nothing, and those who ask for one at once share the work.
#[derive(Default)]
pub(super) struct Results {
    alert_input: Part<AlertInput>,
    standings: Part<Standings>,
    costs: Part<Costs>,
    periods: Part<[Activity; 4]>,
    segments: Part<BTreeMap<Segment, [Totals; 4]>>,
    suggestions: Part<Vec<Suggestion>>,
    apps: Part<Vec<AppInstall>>,
    products: Part<Vec<Product>>,
    funnels: Part<Vec<Funnel>>,
    weeks: Part<Vec<Week>>,
    cohorts: Part<Vec<Retention>>,
    recent_objects: Part<Vec<ObjectUse>>,
    recent_columns: Part<Vec<ObjectUse>>,
    query_types: Part<Vec<QueryType>>,
    objects: Part<Vec<KnownObject>>,
    columns: Part<Vec<KnownObject>>,
    year: Part<Year>,
    book: Part<ContractBook>,
    /// Those for the warnings that were last asked with.
    warned: Mutex<Arc<WarnedRenewals>>,
    /// The open ones, without their warnings.
    listed_renewals: Part<Vec<Renewal>>,
}

/// The only parts that an alert can change.
#[derive(Default)]
struct WarnedRenewals {
    warnings: Arc<Warnings>,
    passed: OnceCell<Vec<Renewal>>,
    open: OnceCell<Vec<Renewal>>,
}

type Part<T> = OnceCell<Arc<T>>;

/// These two depend on each other: a check names the consumers whom it affects, and they carry its fault.
struct Standings {
    consumers: Arc<Consumers>,
    delivery: Arc<DeliveryChecks>,
}

impl<'a> Analysis<'a> {
    pub fn new(history: &'a dyn History, inputs: &'a Inputs, today: NaiveDate) -> Self {
        Self {
            history,
            inputs,
            today,
            resident: None,
            histories: OnceCell::new(),
            statuses: OnceCell::new(),
            results: Arc::default(),
        }
    }

    /// `inputs` are those of `histories`, or differ from them only in notes, snoozes and what alerts have done.
    pub(super) fn resume(histories: &'a Histories<'a>, results: Arc<Results>, inputs: &'a Inputs) -> Self {
        Self { resident: Some(histories), results, ..Self::new(histories.history, inputs, histories.today) }
    }

    /// What the team has done.
    pub fn progress(&self) -> Progress {
        Progress::of(self.inputs, self.today)
    }

    /// The tables that have a row for each day.
    pub fn daily(&self) -> Daily<'a> {
        Daily { history: self.history, inputs: self.inputs, today: self.today, within: Window::through(self.today) }
    }

    pub fn histories(&self) -> Result<&Histories<'a>> {
        match self.resident {
            Some(histories) => Ok(histories),
            None => self
                .histories
                .get_or_try_init(|| Histories::of(Identities::load(self.history, self.inputs, self.today)?)),
        }
    }

    pub fn consumers(&self) -> Result<&Arc<Consumers>> {
        Ok(&self.standings()?.consumers)
    }

    /// The same, if they have been worked out.
    pub fn consumers_if_judged(&self) -> Option<&Consumers> {
        self.results.standings.get().map(|standings| &*standings.consumers)
    }

    /// What alerts are decided on.
    pub fn alert_input(&self) -> Result<&Arc<AlertInput>> {
        self.of_usage(&self.results.alert_input, |histories, usage| {
            let (Usage { population, data_window }, entities) = (usage, &histories.entities);
            let (statuses, detector) =
                (self.statuses(histories, usage), Detector::new(population, entities, data_window));
            Ok(AlertInput::of(population, statuses, entities, &detector, data_window, self.today, self.today))
        })
    }

    /// The checks on whether shares reach their consumers.
    pub fn delivery(&self) -> Result<&Arc<DeliveryChecks>> {
        Ok(&self.standings()?.delivery)
    }

    pub fn costs(&self) -> Result<&Arc<Costs>> {
        self.results.costs.get_or_try_init(|| cost::costs(self.histories()?).map(Arc::new))
    }

    pub fn book(&self) -> Result<&Arc<ContractBook>> {
        self.results.book.get_or_try_init(|| Ok(self.histories()?.book.clone()))
    }

    /// By date. The risks from before the first alert come from a replay, so this may take seconds.
    pub fn renewals(&self) -> Result<Vec<Renewal>> {
        let warned = self.warned();
        self.renewals_with(
            &warned,
            warned.open.get_or_try_init(|| self.with_warnings(|one| one.result == RenewalResult::Open))?,
        )
    }

    /// The same, but only those that have passed have their warnings. That needs no replay until one has.
    pub fn renewals_to_list(&self) -> Result<Vec<Renewal>> {
        let open = self
            .results
            .listed_renewals
            .get_or_try_init(|| self.renewals_that(|one| one.result == RenewalResult::Open).map(Arc::new))?;
        self.renewals_with(&self.warned(), open)
    }

    /// The same without any warning, for a caller who replays every day anyway.
    pub fn renewals_without_warnings(&self) -> Result<Vec<Renewal>> {
        let mut all = self.renewals_that(|_| true)?;
        renewal_use::note_contacts(&mut all, &self.inputs.notes, self.today);
        Ok(all)
    }

    fn renewals_with(&self, warned: &WarnedRenewals, open: &[Renewal]) -> Result<Vec<Renewal>> {
        let passed = warned.passed.get_or_try_init(|| self.with_warnings(|one| one.result != RenewalResult::Open))?;
        let mut all = [&passed[..], open].concat();
        all.sort_by(Renewal::by_date);
        renewal_use::note_contacts(&mut all, &self.inputs.notes, self.today);
        Ok(all)
    }

    fn renewals_that(&self, is_wanted: fn(&Renewal) -> bool) -> Result<Vec<Renewal>> {
        let mut all = renewal_use::with_use(self.histories()?);
        all.retain(is_wanted);
        all.shrink_to_fit();
        Ok(all)
    }

    fn warned(&self) -> Arc<WarnedRenewals> {
        let mut warned = locked(&self.results.warned);
        if warned.warnings != self.inputs.warnings {
            *warned = Arc::new(WarnedRenewals { warnings: Arc::clone(&self.inputs.warnings), ..Default::default() });
        }
        Arc::clone(&warned)
    }

    fn with_warnings(&self, is_wanted: fn(&Renewal) -> bool) -> Result<Vec<Renewal>> {
        let mut all = self.renewals_that(is_wanted)?;
        let mut warnings = Warnings::clone(&self.inputs.warnings);
        let untold = Window::through(warnings.first_told.map_or(self.today, |day| shifted(day, -1)));
        let watched = all
            .iter()
            .filter(|one| one.year.is_some())
            .map(|one| (one.consumer.as_str(), one.warning_days().clip(untold)));
        let watched: Vec<_> = watched.filter(|(_, days)| !days.is_empty()).collect();
        let histories = self.histories()?;
        let consumers: HashSet<_> =
            watched.iter().filter_map(|(id, _)| histories.entities.consumers.find(*id)).collect();
        if !watched.is_empty()
            && let Some(replay) = Replay::of(histories, |consumer| consumers.contains(&consumer))?
        {
            replay.note_risks_of(&watched, &mut warnings);
        }
        all.iter_mut().for_each(|renewal| renewal.note_warning(&warnings, self.today));
        Ok(all)
    }

    /// `None` if usage was never read.
    pub fn replay(&self) -> Result<Option<Replay<'_>>> {
        Replay::of(self.histories()?, |_| true)
    }

    /// Whose each unlinked account may be, the best first.
    pub fn suggestions(&self) -> Result<&Arc<Vec<Suggestion>>> {
        self.results.suggestions.get_or_try_init(|| Ok(Arc::new(suggestions(self.consumers()?, &self.inputs.roster))))
    }

    pub fn apps(&self) -> Result<&Arc<Vec<AppInstall>>> {
        self.results
            .apps
            .get_or_try_init(|| apps::load(self.history, &self.histories()?.entities, self.today).map(Arc::new))
    }

    /// Each segment's use in each of [`Period::ALL`].
    pub fn segments(&self) -> Result<&Arc<BTreeMap<Segment, [Totals; 4]>>> {
        self.of_usage(&self.results.segments, |histories, usage| {
            Ok(weeks::segments(&usage.population.consumers, &histories.entities, &usage.data_window))
        })
    }

    /// The use of all but the free users, in each of [`Period::ALL`].
    pub fn periods(&self) -> Result<&Arc<[Activity; 4]>> {
        self.of_usage(&self.results.periods, |_, usage| {
            Ok(weeks::periods(&usage.population.consumers, &usage.data_window))
        })
    }

    /// Most used first. Those that are refreshed or installed as apps, and that nobody ever queried, come last.
    pub fn products(&self) -> Result<&Arc<Vec<Product>>> {
        self.results.products.get_or_try_init(|| {
            let histories = self.histories()?;
            let mut all = match &histories.usage {
                Some(usage) => products::products(
                    &usage.population,
                    self.statuses(histories, usage),
                    &histories.entities,
                    &usage.data_window,
                ),
                None => Vec::new(),
            };
            let refreshed =
                self.costs()?.products.iter().map(|share| &share.product).filter(|name| *name != UNATTRIBUTED);
            for name in refreshed.chain(self.apps()?.iter().map(|app| &app.product)) {
                if all.iter().all(|product| product.name != *name) {
                    all.push(Product::called(name, &histories.entities));
                }
            }
            Ok(Arc::new(all))
        })
    }

    pub fn funnels(&self) -> Result<&Arc<Vec<Funnel>>> {
        self.of_usage(&self.results.funnels, |histories, usage| {
            let sales = sales::by_product(histories, Window::through(usage.data_window.settled))?;
            Ok(funnel::funnels(
                &usage.population,
                self.statuses(histories, usage),
                sales,
                &histories.entities,
                &usage.data_window,
            ))
        })
    }

    /// Every week of history, oldest first.
    pub fn weeks(&self) -> Result<&Arc<Vec<Week>>> {
        self.of_usage(&self.results.weeks, |_, usage| {
            let uninstalls: Vec<NaiveDate> =
                self.consumers()?.counted().filter_map(|consumer| consumer.overall.uninstalled_on()).collect();
            Ok(weeks::weeks(&usage.population.consumers, &uninstalls, &usage.data_window))
        })
    }

    /// The oldest first, each month by month.
    pub fn cohorts(&self) -> Result<&Arc<Vec<Retention>>> {
        self.of_usage(&self.results.cohorts, |histories, usage| {
            Ok(cohorts::monthly(&usage.population.consumers, &histories.entities, &usage.data_window))
        })
    }

    /// Those read in the 28 days. Those that reach most consumers come first.
    pub fn recent_objects(&self) -> Result<&Arc<Vec<ObjectUse>>> {
        self.of_four_weeks(&self.results.recent_objects, objects::objects)
    }

    pub fn recent_columns(&self) -> Result<&Arc<Vec<ObjectUse>>> {
        self.of_four_weeks(&self.results.recent_columns, objects::columns)
    }

    pub fn query_types(&self) -> Result<&Arc<Vec<QueryType>>> {
        self.of_four_weeks(&self.results.query_types, objects::query_types)
    }

    /// The recent objects, and then all others that were ever read. It takes all of history.
    pub fn objects(&self) -> Result<&Arc<Vec<KnownObject>>> {
        self.of_usage(&self.results.objects, |histories, usage| {
            objects::with_last_reads(
                self.recent_objects()?.to_vec(),
                FactTable::Objects,
                histories,
                usage.data_window.span.last,
            )
        })
    }

    pub fn columns(&self) -> Result<&Arc<Vec<KnownObject>>> {
        self.of_usage(&self.results.columns, |histories, usage| {
            objects::with_last_reads(
                self.recent_columns()?.to_vec(),
                FactTable::Columns,
                histories,
                usage.data_window.span.last,
            )
        })
    }

    /// The shared objects that no stored query names, each with its product. Only the delivery checks see those.
    pub fn never_read(&self) -> Result<Vec<(String, String)>> {
        Ok(objects::never_read(self.objects()?, &self.histories()?.entities))
    }

    /// Each column's reads in as many days as a quarterly reader may wait.
    pub fn columns_lately(&self) -> Result<Vec<ObjectUse>> {
        let histories = self.histories()?;
        histories.data_window().map_or(Ok(Vec::new()), |usage| objects::columns(histories, usage.recent_days()))
    }

    pub fn year(&self) -> Result<&Arc<Year>> {
        self.of_usage(&self.results.year, |histories, usage| {
            Year::of(&usage.population, self.history, &histories.entities, &usage.data_window)
        })
    }

    /// What a reader must know of the parts that have been worked out, warnings first.
    pub fn notices(&self) -> Vec<Notice> {
        let Some(histories) = self.resident.or(self.histories.get()) else { return Vec::new() };
        let outages = self.results.alert_input.get().map_or(&[][..], |alert_input| &alert_input.outages);
        let mut all = notices::of_usage(histories, outages);
        match self.results.costs.get() {
            Some(costs) => {
                all.extend(notices::of_cost(costs, histories.usage.is_some(), &self.inputs.config, self.today))
            }
            None if histories.usage.is_none() => all.push(Notice::Warning(Warning::NoUsageUpTo(self.today))),
            None => {}
        }
        all.sort_by_key(|notice| !notice.is_warning());
        all
    }

    fn standings(&self) -> Result<&Arc<Standings>> {
        self.results.standings.get_or_try_init(|| {
            let histories = self.histories()?;
            let mut consumers =
                histories.usage.as_ref().map(|usage| self.judge(histories, usage)).transpose()?.unwrap_or_default();
            let delivery = delivery::check(self.history, &histories.entities, &consumers, self.today)?;
            delivery.mark_affected(&mut consumers);
            Ok(Arc::new(Standings { consumers: consumers.into(), delivery: delivery.into() }))
        })
    }

    fn judge(&self, histories: &Histories<'_>, usage: &Usage) -> Result<Consumers> {
        let Histories { history, today, ref entities, .. } = *histories;
        let Usage { population, data_window } = usage;
        let statuses = self.statuses(histories, usage);
        let alert_input = self.alert_input()?;
        let charges = &charges::yearly(&histories.charges, history, entities, today)?;
        let sources = ConsumerSources {
            population,
            statuses,
            alert_input,
            entities,
            data_window,
            charges,
            apps: self.apps()?,
            book: &histories.book,
            today,
        };
        Ok(sources.consumers())
    }

    fn statuses(&self, histories: &Histories<'_>, usage: &Usage) -> &Statuses {
        self.statuses.get_or_init(|| usage.population.judge(&histories.entities, &usage.data_window, self.today))
    }

    /// A part that is empty if access history was never read.
    fn of_usage<'s, T: Default>(
        &'s self,
        part: &'s Part<T>,
        work_out: impl FnOnce(&Histories<'_>, &Usage) -> Result<T>,
    ) -> Result<&'s Arc<T>> {
        part.get_or_try_init(|| {
            let histories = self.histories()?;
            Ok(Arc::new(
                histories.usage.as_ref().map(|usage| work_out(histories, usage)).transpose()?.unwrap_or_default(),
            ))
        })
    }

    fn of_four_weeks<'s, T: Default>(
        &'s self,
        part: &'s Part<T>,
        work_out: fn(&Histories<'_>, Window) -> Result<T>,
    ) -> Result<&'s Arc<T>> {
        self.of_usage(part, |histories, usage| work_out(histories, usage.data_window.window(Period::FourWeeks)))
    }
}
