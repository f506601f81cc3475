//! What an amendment has changed, for the order's history.

use serde::Serialize;

use super::{Passenger, Spec, Split, masked_number, spec::Asked};
use crate::domain::message::{Arg, Message, change, msg};

impl Spec {
    /// A history is not encrypted, so it gets no name, and id numbers only masked.
    pub fn changes_from(&self, before: &Self) -> Vec<Message> {
        let criteria = criteria(&before.asked).into_iter().zip(criteria(&self.asked));
        let mut all: Vec<Message> =
            criteria.filter_map(|((field, old), (_, new))| change(field, old, new)).collect();
        if before.asked.metadata != self.asked.metadata {
            all.push(msg::changed_in_secret(Arg::field("metadata")));
        }
        for (place, (old, new)) in before.passengers.iter().zip(self.passengers.iter()).enumerate()
        {
            all.extend(passenger_changes(place, old, new).into_iter().flatten());
        }
        all
    }
}

fn criteria(asked: &Asked) -> [(&'static str, Arg); 22] {
    let Asked { longer_ride: longer, transfer, .. } = asked;
    let transfer = transfer.as_ref();
    [
        ("from", Arg::list(asked.from.clone())),
        ("to", Arg::list(asked.to.clone())),
        ("same_city", asked.same_city.into()),
        ("dates", Arg::list(asked.dates.clone())),
        ("trains", Arg::list(asked.trains.clone())),
        ("exclude_trains", Arg::list(asked.exclude_trains.clone())),
        ("train_types", Arg::list(asked.train_types.clone())),
        ("classes", Arg::list(asked.classes.clone())),
        ("depart", asked.depart.into()),
        ("arrive_by", asked.arrive_by.into()),
        ("max_fare_fen", asked.max_fare_fen.into()),
        ("deadline", asked.deadline.into()),
        ("split", split(asked.split.unwrap_or_default())),
        ("places", word(asked.places.unwrap_or_default())),
        ("longer_ride.before", longer.map(|one| one.before).into()),
        ("longer_ride.after", longer.map(|one| one.after).into()),
        ("longer_ride.max_extra_fen", longer.map(|one| one.max_extra_fen).into()),
        ("transfer.via", Arg::list(transfer.into_iter().flat_map(|one| one.via.clone()))),
        ("transfer.min_wait", transfer.map(|one| one.min_wait).into()),
        ("transfer.max_wait", transfer.map(|one| one.max_wait).into()),
        ("waitlist", asked.waitlist.into()),
        ("suppliers", Arg::list(&asked.suppliers)),
    ]
}

fn passenger_changes(place: usize, old: &Passenger, new: &Passenger) -> [Option<Message>; 6] {
    let field = |name: &str| format!("passengers[{place}].{name}");
    let [old_number, new_number] = [old, new].map(|one| masked_number(&one.id_number));
    [
        (old.name != new.name).then(|| msg::changed_in_secret(Arg::field(&field("name")))),
        change(&field("id_type"), word(old.id_type), word(new.id_type)),
        (old.id_number != new.id_number)
            .then(|| msg::changed(Arg::field(&field("id_number")), old_number, new_number)),
        change(&field("ticket"), word(old.ticket), word(new.ticket)),
        change(&field("berth"), word(old.berth), word(new.berth)),
        change(&field("seat"), word(old.seat), word(new.seat)),
    ]
}

/// The keyword `classes` is also the name of a field, which is another word in Chinese.
fn split(split: Split) -> Arg {
    if split == Split::Classes { msg::split_by_class().into() } else { word(split) }
}

/// A keyword as the API spells it.
fn word(value: impl Serialize) -> Arg {
    serde_json::json!(value).as_str().map(Arg::word).into()
}
