//! `seatwatch supplier check`: tells a supplier whether its test endpoint keeps the protocol.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde_json::json;
use tokio::time::{Instant, sleep};
use url::Url;

use super::{output::say, query::day};
use crate::{
    adapters::supplier::{HoldRequest, Supplier, unused_hold_id},
    config,
    domain::{
        calendar::Day,
        order::{Call, HoldId, HoldState, Reply},
        railway::{
            route::Telecode,
            seats::{Class, TrainNumber},
        },
    },
};

/// `pending` may last a minute.
const PATIENCE: Duration = Duration::from_secs(70);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a TEST endpoint against the supplier protocol; it holds seats and issues one ticket
    #[command(
        after_help = "Example:\n  seatwatch supplier check http://127.0.0.1:9000/supplier --token sim-token"
    )]
    Check(Options),
}

#[derive(clap::Args)]
pub struct Options {
    url: Url,
    /// The bearer token that it expects
    #[arg(
        long,
        env = "SEATWATCH_SUPPLIER_TOKEN",
        hide_env_values = true,
        default_value = "sim-token"
    )]
    token: String,
    /// With --from, --to, --date and --class, an offer that it has seats for
    #[arg(long, default_value = "G1")]
    train: TrainNumber,
    #[arg(long, default_value = "VNP")]
    from: Telecode,
    #[arg(long, default_value = "AOH")]
    to: Telecode,
    #[arg(long, default_value = "tomorrow", value_parser = day)]
    date: Day,
    #[arg(long, default_value = "second")]
    class: Class,
}

struct Exam {
    supplier: Supplier,
    request: HoldRequest,
}

pub async fn run(Command::Check(options): Command) -> anyhow::Result<()> {
    let Options { url, token, train, from, to, date, class } = options;
    let supplier = |token: &str| {
        let timeout = Duration::from_secs(5);
        Supplier::new(
            &config::Supplier {
                name: "under-test".into(),
                url: url.clone(),
                token: token.into(),
                timeout,
                max_in_flight: config::Supplier::usual_in_flight(),
            },
            None,
        )
    };
    let request = serde_json::from_value(json!({
        "order_id": config::random_token("conformance-"),
        "date": date, "train": train, "train_id": format!("24{:0>8}00", train.to_string()),
        "from": from, "to": to, "depart": "06:30", "class": class, "class_code": char::from(class.code()),
        "passengers": [{"name": "测试甲", "id_type": "passport", "id_number": "E00000001", "ticket": "adult"}],
    }))?;
    let (exam, stranger) =
        (Exam { supplier: supplier(&token)?, request }, supplier("not-the-token")?);
    exam.supplier
        .probe()
        .await
        .map_err(anyhow::Error::msg)
        .with_context(|| format!("cannot ask {url} about a hold"))?;
    let mut failures = 0;
    let mut report = |rule: &str, outcome: anyhow::Result<()>| {
        failures += usize::from(outcome.is_err());
        outcome
            .map_or_else(|why| format!("FAILED  {rule}: {why:#}"), |()| format!("ok      {rule}"))
    };
    say!("{}", report("a wrong token is refused", refuses(&stranger).await));
    say!("{}", report("an unknown hold is a 404", exam.unknown().await));
    say!("{}", report("a release before its PUT holds nothing", exam.late_put().await));
    say!(
        "{}",
        report("a repeated PUT holds the same seats, and a release is final", exam.release().await)
    );
    say!(
        "{}",
        report("a repeated confirm issues one ticket, and a ticket is final", exam.ticket().await)
    );
    ensure!(failures == 0, "the endpoint breaks {failures} of 5 rules");
    say!("The endpoint conforms.");
    Ok(())
}

async fn refuses(stranger: &Supplier) -> anyhow::Result<()> {
    let answer = stranger.probe().await;
    ensure!(
        answer.is_err_and(|why| why.cause == "HTTP 401" || why.cause == "HTTP 403"),
        "expected HTTP 401 or 403"
    );
    Ok(())
}

impl Exam {
    /// Makes a call, waits out `pending` and `confirming`, and requires the state that follows.
    async fn expect(&self, mut call: Call, id: &HoldId, state: HoldState) -> anyhow::Result<Reply> {
        let (first, until) = (call, Instant::now() + PATIENCE);
        loop {
            let answer =
                self.supplier.call(call, id, Some(&self.request)).await.map_err(anyhow::Error::msg);
            let reply =
                answer.with_context(|| format!("{call:?}"))?.context("a known hold got a 404")?;
            match (reply.state, reply.reason) {
                (found, _) if found == state => return Ok(reply),
                (HoldState::Pending | HoldState::Confirming, _) if Instant::now() < until => {
                    call = Call::Get
                }
                (_, Some(reason)) => {
                    bail!("{first:?} was refused as {reason}; name an offer that has seats")
                }
                (found, None) => bail!("{first:?} left the hold {found}, not {state}"),
            }
            sleep(Duration::from_millis(500)).await;
        }
    }

    async fn unknown(&self) -> anyhow::Result<()> {
        let answer = self.supplier.call(Call::Get, &unused_hold_id(), None).await;
        ensure!(matches!(answer, Ok(None)), "got {answer:?}");
        Ok(())
    }

    async fn late_put(&self) -> anyhow::Result<()> {
        let id = unused_hold_id();
        self.expect(Call::Release, &id, HoldState::Released).await?;
        self.expect(Call::Put, &id, HoldState::Released).await.map(drop)
    }

    async fn release(&self) -> anyhow::Result<()> {
        let id = unused_hold_id();
        let held = self.expect(Call::Put, &id, HoldState::Held).await?;
        let again = self.expect(Call::Put, &id, HoldState::Held).await;
        for call in [Call::Release, Call::Release, Call::Confirm, Call::Get] {
            self.expect(call, &id, HoldState::Released).await?;
        }
        ensure!(again?.seats == held.seats, "the second PUT named other seats");
        let class = self.request.offer.class;
        let one_seat =
            matches!(held.seats.as_deref(), Some([seat]) if seat.class.parse() == Ok(class));
        ensure!(one_seat, "`seats` must list one seat of class {class}");
        ensure!(
            held.total_fen.is_some() && held.expires_at.is_some(),
            "`total_fen` or `expires_at` is missing"
        );
        Ok(())
    }

    async fn ticket(&self) -> anyhow::Result<()> {
        let id = unused_hold_id();
        self.expect(Call::Put, &id, HoldState::Held).await?;
        let number = self.expect(Call::Confirm, &id, HoldState::Ticketed).await?.ticket_number;
        ensure!(number.is_some(), "`ticket_number` is missing");
        for call in [Call::Confirm, Call::Release, Call::Put, Call::Get] {
            let again = self.expect(call, &id, HoldState::Ticketed).await?.ticket_number;
            ensure!(again == number, "{call:?} gave another ticket number");
        }
        Ok(())
    }
}
