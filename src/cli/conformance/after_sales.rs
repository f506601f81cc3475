//! The rules for the waitlist, refunds and the listing.

use std::time::Duration;

use anyhow::{Context, ensure};
use tokio::time::{Instant, sleep};

use super::{Exam, PATIENCE};
use crate::{
    adapters::{
        clock,
        supplier::{EntryRequest, RefundBody, unused_hold_id},
    },
    domain::{
        calendar::Time,
        order::{Call, EntryState, HoldId, HoldState, RefundReply, RefundState},
        railway::places::{Berth, SeatSide},
        reconciling::listing::{Listed, ListedKind, SentOffer, What},
    },
};

/// How far the endpoint's clock may be from ours.
const SKEW: Duration = Duration::from_secs(300);
const MAX_PAGES: usize = 1000;

/// What the listing must have.
pub(super) type Made = (HoldId, ListedKind);

/// Asks until the answer has left `pending`.
async fn settled<T>(
    ask: impl AsyncFn() -> anyhow::Result<T>,
    is_pending: impl Fn(&T) -> bool,
) -> anyhow::Result<T> {
    let until = Instant::now() + PATIENCE;
    loop {
        let answer = ask().await?;
        if !is_pending(&answer) {
            return Ok(answer);
        }
        ensure!(Instant::now() < until, "it is still pending after a minute");
        sleep(Duration::from_millis(500)).await;
    }
}

impl Exam<'_> {
    fn entry_request(&self) -> EntryRequest {
        let hold = self.request.clone();
        let choice = SentOffer {
            key: hold.offer,
            train_id: hold.train_id,
            depart: hold.depart,
            class_code: hold.class_code,
        };
        EntryRequest {
            order_id: hold.order_id,
            passengers: hold.passengers,
            choices: vec![choice],
            until: clock::now() + Duration::from_secs(3600),
            max_fare_fen: None,
            callback_url: None,
        }
    }

    async fn join(
        &self,
        id: &HoldId,
        request: &EntryRequest,
        expected: EntryState,
    ) -> anyhow::Result<()> {
        let ask = async || self.supplier.join(id, request).await.context("PUT");
        let reply = settled(ask, |reply| reply.state == EntryState::Pending).await?;
        let why = reply.reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
        ensure!(reply.state == expected, "PUT left the entry {}{why}, not {expected}", reply.state);
        Ok(())
    }

    async fn withdraw(&self, id: &HoldId) -> anyhow::Result<()> {
        let ask = async || self.supplier.withdraw(id).await.context("withdraw");
        let state = settled(ask, |reply| reply.state.is_open()).await?.state;
        ensure!(state == EntryState::Withdrawn, "withdrawing left the entry {state}");
        Ok(())
    }

    pub(super) async fn late_entry(&self) -> anyhow::Result<()> {
        let id = unused_hold_id();
        ensure!(self.supplier.entry(&id).await?.is_none(), "an unknown entry must be a 404");
        self.withdraw(&id).await?;
        self.join(&id, &self.entry_request(), EntryState::Withdrawn).await
    }

    pub(super) async fn entry(&self) -> anyhow::Result<Made> {
        let (id, request) = (unused_hold_id(), self.entry_request());
        self.join(&id, &request, EntryState::Queued).await?;
        let again = self.join(&id, &request, EntryState::Queued).await;
        self.withdraw(&id).await?;
        again?;
        self.withdraw(&id).await?;
        self.join(&id, &request, EntryState::Withdrawn).await?;
        let state = self.supplier.entry(&id).await?.context("a known entry got a 404")?.state;
        ensure!(state == EntryState::Withdrawn, "GET says {state} after a withdrawal");
        Ok((id, ListedKind::Waitlist))
    }

    async fn refund_as(&self, id: &HoldId, body: &RefundBody) -> anyhow::Result<RefundReply> {
        let ask = async || Ok(self.supplier.refund(id, body).await?);
        settled(ask, |reply| reply.state == RefundState::Pending).await
    }

    pub(super) async fn refund(&self) -> anyhow::Result<Made> {
        // Another passenger, since one document gets only one ticket for a train.
        let mut party = Exam { supplier: self.supplier, request: self.request.clone() };
        party.request.passengers[0].id_number = "E00000002".into();
        let (hold_id, id) = (unused_hold_id(), unused_hold_id());
        let total = party.expect(Call::Put, &hold_id, HoldState::Held).await?.total_fen;
        let ticket_number =
            party.expect(Call::Confirm, &hold_id, HoldState::Ticketed).await?.ticket_number;
        let body = RefundBody { hold_id, ticket_number, passengers: party.request.passengers };
        let first = self.refund_as(&id, &body).await?;
        let why = first.reason.clone().unwrap_or_default();
        ensure!(first.state == RefundState::Refunded, "it was refused: {why:?}");
        let sums =
            first.refund_fen.zip(first.fee_fen).context("`refund_fen` or `fee_fen` is missing")?;
        ensure!(Some(sums.0) <= total, "more came back than the ticket cost");
        ensure!(self.refund_as(&id, &body).await? == first, "the second PUT gave another answer");
        let other = self.refund_as(&unused_hold_id(), &body).await?.state;
        ensure!(other == RefundState::Refused, "under another id, the same seat was {other} again");
        Ok((id, ListedKind::Refund))
    }

    async fn all_listed(&self, since: Time) -> anyhow::Result<Vec<Listed>> {
        let (mut items, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.supplier.list(since, cursor.as_deref()).await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(items);
            }
        }
        anyhow::bail!("it has not ended after {MAX_PAGES} pages")
    }

    pub(super) async fn listing(&self, began: Time, mut made: Vec<Made>) -> anyhow::Result<()> {
        let party = self.for_party(&[(Berth::Upper, SeatSide::Aisle)]);
        let id = unused_hold_id();
        party.expect(Call::Put, &id, HoldState::Held).await?;
        let items = self.all_listed(began.before(SKEW)).await;
        party.expect(Call::Release, &id, HoldState::Released).await?;
        let items = items?;
        made.push((id, ListedKind::Hold));
        for (id, kind) in made {
            let found = items.iter().find(|item| item.id == id);
            let item = found.with_context(|| format!("{id}, of the kind {kind:?}, is missing"))?;
            let has_request = match &item.what {
                What::Unreadable(cause) => anyhow::bail!("{id}: {cause}"),
                What::Hold { offer, .. } => offer.is_some(),
                What::Entry { choices, .. } => !choices.is_empty(),
                What::Refund { .. } => true,
            };
            ensure!(item.kind() == kind, "{id} has the wrong `kind`");
            ensure!(
                has_request && !item.passengers.is_empty(),
                "{id} lacks the fields of its request"
            );
        }
        let later = self.all_listed(clock::now() + SKEW).await?;
        ensure!(later.is_empty(), "it lists things that changed before `since`");
        Ok(())
    }
}
