//! `seatwatch supplier check`: tells a supplier whether its test endpoint keeps the protocol.

mod after_sales;

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use serde_json::json;
use tokio::time::{Instant, sleep};
use url::Url;

use super::{output::say, query::day};
use crate::{
    adapters::{
        clock,
        supplier::{HoldRequest, Supplier, unused_hold_id},
    },
    config,
    domain::{
        calendar::Day,
        order::{Call, HoldId, HoldState, Passenger, Reply},
        railway::{
            places::{Berth, SeatSide},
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
    /// Also check what plans of several parts and required places need; that takes 3 seats at once
    #[arg(long)]
    plans: bool,
    /// Also check the waitlist; it joins and withdraws, so the offer must be open to it
    #[arg(long)]
    waitlist: bool,
    /// Also check refunds; it issues and refunds one more ticket
    #[arg(long)]
    refunds: bool,
    /// Also check the listing that reconciling reads
    #[arg(long)]
    listing: bool,
}

struct Exam<'a> {
    supplier: &'a Supplier,
    request: HoldRequest,
}

pub async fn run(Command::Check(options): Command) -> anyhow::Result<()> {
    let Options { url, token, train, from, to, date, class, plans, waitlist, refunds, listing } =
        options;
    let supplier = |token: &str| {
        let settings = json!({"name": "under-test", "url": url, "token": token});
        Supplier::new(&serde_json::from_value(settings)?, None)
    };
    let request = serde_json::from_value(json!({
        "order_id": config::random_token("conformance-"),
        "date": date, "train": train, "train_id": format!("24{:0>8}00", train.to_string()),
        "from": from, "to": to, "depart": "06:30", "class": class, "class_code": char::from(class.code()),
        "passengers": [{"name": "测试甲", "id_type": "passport", "id_number": "E00000001", "ticket": "adult"}],
    }))?;
    let stranger = supplier("not-the-token")?;
    let exam = Exam { supplier: &supplier(&token)?, request };
    exam.supplier
        .probe()
        .await
        .map_err(anyhow::Error::msg)
        .with_context(|| format!("cannot ask {url} about a hold"))?;
    let (mut rules, mut failures) = (0, 0);
    let mut report = |rule: &str, outcome: anyhow::Result<()>| {
        rules += 1;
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
    if plans {
        say!("{}", report("two holds of one order stand apart", exam.parts().await));
        say!("{}", report("each seat says where it is", exam.places().await));
    } else {
        say!("skipped the rules for split parties, transfers and places; --plans checks them");
    }
    let began = clock::now();
    let mut made = Vec::new();
    if waitlist {
        say!("{}", report("a withdrawal before its PUT queues nothing", exam.late_entry().await));
        let outcome = exam.entry().await.map(|one| made.push(one));
        say!("{}", report("a repeated PUT stays queued, and a withdrawal is final", outcome));
    }
    if refunds {
        let outcome = exam.refund().await.map(|one| made.push(one));
        say!("{}", report("a repeated refund refunds nothing more, and nor does another", outcome));
    }
    if listing {
        say!(
            "{}",
            report(
                "the listing has what has changed, and no more",
                exam.listing(began, made).await
            )
        );
    }
    let skipped = [("--waitlist", waitlist), ("--refunds", refunds), ("--listing", listing)];
    let skipped =
        skipped.iter().filter(|(_, is_checked)| !is_checked).map(|(flag, _)| flag).join(", ");
    if !skipped.is_empty() {
        say!("skipped what a supplier need not have; to check it, give {skipped}");
    }
    ensure!(failures == 0, "the endpoint breaks {failures} of {rules} rules");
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

impl Exam<'_> {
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

    /// The same order and offer for other passengers. Each wishes for a place.
    fn for_party(&self, wishes: &[(Berth, SeatSide)]) -> Self {
        let passenger = |(place, &(berth, side)): (usize, &(Berth, SeatSide))| Passenger {
            name: ["测试乙", "测试丙"][place].into(),
            id_number: format!("E0000001{place}"),
            berth: Some(berth),
            seat: Some(side),
            ..self.request.passengers[0].clone()
        };
        let passengers = wishes.iter().enumerate().map(passenger).collect();
        Self {
            supplier: self.supplier,
            request: HoldRequest { passengers, ..self.request.clone() },
        }
    }

    async fn parts(&self) -> anyhow::Result<()> {
        let others = self.for_party(&[(Berth::Lower, SeatSide::Window); 2]);
        let (first, second) = (unused_hold_id(), unused_hold_id());
        let held = async {
            self.expect(Call::Put, &first, HoldState::Held).await?;
            let seats = others.expect(Call::Put, &second, HoldState::Held).await?.seats;
            ensure!(
                seats.is_some_and(|seats| seats.len() == 2),
                "a hold for two must list two seats"
            );
            others.expect(Call::Release, &second, HoldState::Released).await?;
            self.expect(Call::Get, &first, HoldState::Held).await
        };
        let held = held.await;
        for id in [&first, &second] {
            self.expect(Call::Release, id, HoldState::Released).await?;
        }
        held.map(drop)
    }

    /// A wish need not be granted. But an order that requires a place releases a silent hold.
    async fn places(&self) -> anyhow::Result<()> {
        let party =
            self.for_party(&[(Berth::Lower, SeatSide::Window), (Berth::Upper, SeatSide::Aisle)]);
        let id = unused_hold_id();
        let held = party.expect(Call::Put, &id, HoldState::Held).await;
        party.expect(Call::Release, &id, HoldState::Released).await?;
        let class = self.request.offer.class;
        for seat in held?.seats.context("`seats` is missing")? {
            let has_berth = seat.berth.as_deref().and_then(Berth::named).is_some();
            let has_letter = seat.seat.is_some_and(|seat| seat.ends_with(char::is_alphabetic));
            ensure!(
                has_berth || class.berths().is_empty(),
                "`berth` must be lower, middle or upper"
            );
            ensure!(
                has_letter || !class.has_lettered_seats(),
                "`seat` must end in its letter, as 12A does"
            );
        }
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
