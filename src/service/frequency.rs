//! Tuning how often routes are polled, and pausing.

use std::{ops::RangeInclusive, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::ToSchema;

use super::{Error, Expected, Result, access::Staff, require_upgraded};
use crate::{
    actors::supervisor::Address,
    adapters::{clock, documents::Documents, store::Store},
    domain::{
        calendar::{Day, SalesRules, millis},
        cluster::{heartbeat::Heartbeat, region},
        message::{Arg, msg},
        polling::{
            budget::{Demand, Rank},
            frequency::{Frequency, Override, PERIODS, Paused},
            outlook::Outlook,
            pacing::Pacing,
        },
        text::{self, Invalid},
    },
};

/// Each route looks through them once a second.
const MAX_OVERRIDES: usize = 200;
/// Requests a second. Less would stop the watching without saying so: a pause is for that.
const BUDGETS: RangeInclusive<f64> = 0.01..=100_000.0;
/// A node of format 1 obeys a pause only once it has read it, which it does each second.
const OLDER_NODES_READ_WITHIN: Duration = Duration::from_millis(2500);

/// A field that is left out stays as it is. The answer's other fields may be sent back, and are
/// ignored.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tuning {
    #[schema(minimum = 100, maximum = 600_000)]
    period_ms: Option<u64>,
    /// Replaces the whole list.
    overrides: Option<Vec<OverrideRequest>>,
    paused: Option<PauseRequest>,
    /// Requests a second for monitoring, in place of `railway.grab.rate`. `null` goes back to that.
    #[serde(default, with = "double_option")]
    #[schema(value_type = Option<f64>, minimum = 0.01, maximum = 100_000)]
    budget: Option<Option<f64>>,
    #[serde(default)]
    expected: Expected,
    #[serde(rename = "effective_period_ms")]
    _effective: Option<i64>,
    #[serde(rename = "slowest_period_ms")]
    _slowest: Option<i64>,
    #[serde(rename = "required_rate")]
    _required: Option<f64>,
    #[serde(rename = "rate")]
    _rate: Option<f64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct OverrideRequest {
    /// Any station of the city.
    from: String,
    to: String,
    date: Option<String>,
    #[schema(minimum = 100, maximum = 600_000)]
    period_ms: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PauseRequest {
    polling: Option<bool>,
    booking: Option<bool>,
    suppliers: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Frequency)]
pub struct FrequencyView {
    period_ms: u64,
    overrides: Vec<Override>,
    paused: Paused,
    /// What the budget allows the routes that are set to `period_ms`, on average.
    effective_period_ms: u64,
    /// What it allows the least wanted of them.
    slowest_period_ms: u64,
    /// Requests a second that the set periods need.
    required_rate: f64,
    /// The budget in force.
    rate: f64,
    /// Absent while `railway.grab.rate` holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<f64>,
}

pub struct FrequencyService {
    pub node: String,
    pub rules: SalesRules,
    pub configured_period: Duration,
    /// `railway.grab.rate`.
    pub configured_budget: f64,
    /// `polling.learning`.
    pub learns: bool,
    pub supplier_names: Vec<String>,
    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub region: Address<region::Input>,
}

impl FrequencyService {
    pub async fn frequency(&self) -> Result<FrequencyView> {
        let outlook = self.outlook().await?;
        let (stored, rate, rules) =
            (outlook.frequency.value.clone(), outlook.budget, outlook.rules());
        let period = stored.default_period(self.configured_period);
        let on_sale = outlook.routes.iter().filter(|one| outlook.is_on_sale(one));
        let pacings: Vec<Pacing> = on_sale.map(|one| rules.pacing(one)).collect();
        let ordinary = pacings.iter().filter(|one| one.rank == Rank::Ordinary);
        let rates: Vec<f64> = ordinary.map(|one| one.pace.allowed.as_secs_f64().recip()).collect();
        let required_rate = pacings.iter().map(|one| one.demand).sum::<Demand>().rate;
        let period_ms = millis(period) as u64;
        let as_period =
            |rate: f64| if rates.is_empty() { period_ms } else { (1000.0 / rate).round() as u64 };
        Ok(FrequencyView {
            period_ms,
            overrides: stored.overrides,
            paused: stored.paused,
            effective_period_ms: as_period(rates.iter().sum::<f64>() / rates.len() as f64),
            slowest_period_ms: as_period(rates.iter().copied().fold(f64::MAX, f64::min)),
            required_rate: (required_rate * 1000.0).round() / 1000.0,
            rate,
            budget: stored.budget,
        })
    }

    pub(super) async fn outlook(&self) -> Result<Outlook> {
        self.documents.refresh().await?;
        let frequency = self.documents.frequency().get();
        Ok(Outlook {
            routes: self.store.checkpointed_routes().await?,
            budget: frequency.value.budget.unwrap_or(self.configured_budget),
            frequency,
            configured_period: self.configured_period,
            learns: self.learns,
            sales: self.rules.clone(),
            now: clock::now(),
        })
    }

    pub async fn tune(&self, by: &Staff, tuning: Tuning) -> Result<FrequencyView> {
        let period_ms = tuning.period_ms.map(|ms| period("period_ms", ms)).transpose()?;
        let overrides = tuning.overrides.map(|all| self.overrides(&all)).transpose()?;
        let named = tuning.paused.iter().flat_map(|paused| paused.suppliers.iter().flatten());
        if let Some(name) = named.into_iter().find(|name| !self.supplier_names.contains(name)) {
            return Err(Error::invalid("paused.suppliers", msg::not_a_supplier(Arg::typed(name))));
        }
        if let Some(budget) = tuning.budget.flatten() {
            if !BUDGETS.contains(&budget) {
                let cause = msg::out_of_range(*BUDGETS.start(), *BUDGETS.end());
                return Err(Error::invalid("budget", cause));
            }
            let outdated = self.documents.cluster().get().outdated_nodes(&self.node);
            require_upgraded(&outdated, "budget", msg::older_nodes_disobey())?;
        }
        let pauses = tuning.paused.is_some();
        let tune =
            self.store.try_tune(by.did("frequency.changed", "", msg::did_tune()), |stored| {
                tuning.expected.check(&serde_json::json!({
                    "period_ms": millis(stored.default_period(self.configured_period)),
                    "overrides": stored.overrides,
                    "paused": stored.paused,
                    "budget": stored.budget,
                }))?;
                let before = self.in_force(stored);
                stored.budget = tuning.budget.unwrap_or(stored.budget);
                stored.period_ms = period_ms.or(stored.period_ms);
                if let Some(overrides) = overrides {
                    stored.overrides = overrides;
                }
                if let Some(PauseRequest { polling, booking, suppliers }) = tuning.paused {
                    stored.paused.polling = polling.unwrap_or(stored.paused.polling);
                    if let Some(is_paused) = booking {
                        stored.set_booking_paused(is_paused);
                    }
                    if let Some(suppliers) = suppliers {
                        stored.paused.suppliers = suppliers;
                    }
                }
                Ok::<_, Error>(self.in_force(stored).changes_from(&before))
            });
        tune.await??;
        self.region.send(region::Input::Wake);
        if pauses && self.documents.cluster().get().working().any(Heartbeat::is_outdated) {
            tokio::time::sleep(OLDER_NODES_READ_WITHIN).await;
        }
        self.frequency().await
    }

    pub async fn lift_railway_pause(&self, by: &Staff) -> Result<()> {
        let audit = by.did("railway.pause_lifted", "grab and query", msg::did_lift_pause());
        let now = audit.at;
        let lift = |stored: &mut Frequency| {
            // Later than the last one, whatever the clock says.
            let after_last = stored.pause_lifted_at.map(|at| at + Duration::from_millis(1));
            stored.pause_lifted_at = after_last.max(Some(now));
        };
        self.store.tune(audit, lift).await?;
        self.region.send(region::Input::Wake);
        Ok(())
    }

    /// With the settings' values where none is stored.
    fn in_force(&self, stored: &Frequency) -> Frequency {
        Frequency {
            period_ms: Some(millis(stored.default_period(self.configured_period)) as u64),
            budget: stored.budget.or(Some(self.configured_budget)),
            ..stored.clone()
        }
    }

    /// Of two for the same cities and date, the later holds.
    fn overrides(&self, typed: &[OverrideRequest]) -> Result<Vec<Override>> {
        text::at_most("overrides", typed.len(), MAX_OVERRIDES)?;
        let mut all: Vec<Override> = Vec::new();
        for (index, one) in typed.iter().enumerate() {
            let table = super::fetched(&self.documents.stations())?;
            let read = || {
                let pair = table.cities(table.trip(&one.from, &one.to)?);
                let date =
                    one.date.as_ref().map(|date| Day::typed(date, clock::now().day())).transpose();
                let date = date.map_err(|why| Invalid::new("date", why))?;
                Ok(Override {
                    from: pair.from,
                    to: pair.to,
                    date,
                    period_ms: period("period_ms", one.period_ms)?,
                })
            };
            let new = read()
                .map_err(|invalid: Invalid| invalid.within(&format!("overrides[{index}]")))?;
            all.retain(|old| (old.from, old.to, old.date) != (new.from, new.to, new.date));
            all.push(new);
        }
        Ok(all)
    }
}

fn period(field: &str, ms: u64) -> std::result::Result<u64, Invalid> {
    let allowed = PERIODS.contains(&Duration::from_millis(ms));
    allowed.then_some(ms).ok_or_else(|| Invalid::new(field, msg::out_of_range(100, 600_000)))
}
