//! The calls that reconciling makes.

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Supplier, failure};
use crate::domain::{
    booking::suppliers::CallFailure,
    calendar::Time,
    order::{Call, EntryState, HoldId, HoldState},
    railway::seats::Fen,
    reconciling::{
        listing::{Listed, ListedKind, Page, SentOffer, Traveller, What},
        reconciler::{StrayCall, StrayState},
    },
    text,
};

const MAX_PAGE: usize = 16 << 20;
/// What the database can index.
const MAX_ID: usize = 128;

/// The answer to `GET /holds`, of at most 16 MiB.
#[derive(Deserialize, ToSchema)]
pub struct Listing {
    #[schema(value_type = Vec<ListedItem>)]
    holds: Vec<Value>,
    /// Null on the last page.
    next_cursor: Option<String>,
}

/// A hold, a waitlist entry or a refund. It also has the fields of its request and of its state.
#[derive(Deserialize, ToSchema)]
pub struct ListedItem {
    /// Its own id, whatever its kind.
    hold_id: HoldId,
    /// `hold` if absent.
    kind: Option<ListedKind>,
    /// Of a refund: the `hold_id` of its request.
    ticket_hold_id: Option<HoldId>,
}

/// The fields of the three kinds of request that are compared.
#[derive(Deserialize)]
struct Request {
    order_id: Option<String>,
    passengers: Option<Vec<Traveller>>,
    choices: Option<Vec<SentOffer>>,
    max_fare_fen: Option<Fen>,
}

impl Supplier {
    pub async fn list(&self, since: Time, cursor: Option<&str>) -> Result<Page, CallFailure> {
        let query = [("since", &*since.to_string()), ("cursor", cursor.unwrap_or_default())];
        let request = self.client.get(self.url(&["holds"])).query(&query);
        let Listing { holds, next_cursor } = self.ask(request, MAX_PAGE).await?;
        let items = holds.iter().map(listed).collect::<Result<_, _>>()?;
        Ok(Page { items, next_cursor: next_cursor.filter(|cursor| !cursor.is_empty()) })
    }

    /// One that the supplier lists and then does not know counts as open.
    pub async fn stray(&self, call: &StrayCall) -> Result<StrayState, CallFailure> {
        let id = &call.id;
        if call.kind == ListedKind::Waitlist {
            let reply =
                if call.closes { Some(self.withdraw(id).await?) } else { self.entry(id).await? };
            return Ok(match reply.map(|reply| reply.state) {
                Some(EntryState::Ticketed) => StrayState::Ticketed,
                Some(state) if !state.is_open() => StrayState::Closed,
                _ => StrayState::Open,
            });
        }
        let reply =
            self.call(if call.closes { Call::Release } else { Call::Get }, id, None).await?;
        Ok(match reply.map(|reply| reply.state) {
            Some(HoldState::Ticketed) => StrayState::Ticketed,
            Some(state) if state.is_closed() => StrayState::Closed,
            _ => StrayState::Open,
        })
    }
}

/// One item that cannot be read is unexplained, and hides no other. One without an id fails the page.
fn listed(item: &Value) -> Result<Listed, CallFailure> {
    let id = item["hold_id"].as_str().unwrap_or_default();
    text::check("hold_id", id, MAX_ID).map_err(|why| failure(format!("in its listing, {why}")))?;
    let id = HoldId(id.into());
    Ok(read(item).unwrap_or_else(|field| Listed {
        id,
        order: None,
        passengers: Vec::new(),
        what: What::Unreadable(format!("its {field} breaks the protocol")),
    }))
}

/// An error names only the field, since the parser's own message could quote a passenger's details.
fn read(item: &Value) -> Result<Listed, String> {
    fn part<'a, T: Deserialize<'a>>(item: &'a Value, name: &str) -> Result<T, String> {
        serde_path_to_error::deserialize(item).map_err(|error| match error.path().to_string() {
            path if path == "." => name.into(),
            path => path,
        })
    }
    let ListedItem { hold_id, kind, ticket_hold_id } = part(item, "kind")?;
    let Request { order_id, passengers, choices, max_fare_fen } = part(item, "request")?;
    let what = match kind.unwrap_or(ListedKind::Hold) {
        ListedKind::Hold => {
            let offer = item.get("train").map(|_| part(item, "offer")).transpose()?;
            What::Hold { offer, max_fare: max_fare_fen, reply: part(item, "state")? }
        }
        ListedKind::Waitlist => {
            What::Entry { choices: choices.unwrap_or_default(), reply: part(item, "state")? }
        }
        ListedKind::Refund => {
            let is_sound = |id: &HoldId| text::check("", &id.0, MAX_ID).is_ok();
            let ticket = ticket_hold_id.filter(is_sound).ok_or("ticket_hold_id")?;
            What::Refund { ticket, reply: part(item, "state")? }
        }
    };
    // Another system's order has an id of another form.
    let order = order_id.and_then(|id| id.parse().ok());
    Ok(Listed { id: hold_id, order, passengers: passengers.unwrap_or_default(), what })
}
