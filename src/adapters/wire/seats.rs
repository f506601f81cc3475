//! The later fields of snapshots and observations.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{ByPlace, Nothing, Wire};
use crate::{
    adapters::unreadable,
    domain::{
        calendar::{Clock, Time},
        polling::observation::{Glimpse, Observation, Seen},
        railway::{
            route::Pair,
            seats::{Ask, BerthFare, ClassSet, Fen, Offer, OfferKey, Row, Run, Snapshot},
        },
    },
};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterRow {
    sold_as: Option<Pair>,
}

impl Wire for Row {
    type Later = LaterRow;

    fn later(&self) -> LaterRow {
        LaterRow { sold_as: self.sold_as }
    }

    fn set_later(&mut self, later: LaterRow) {
        self.sold_as = later.sold_as;
    }
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaterSnapshot {
    rows: ByPlace<Row>,
    /// Every row's run and berths, in postcard and base64. As JSON they would treble the value.
    runs: String,
    /// One for each row, unless none has a waitlist.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waitlists: Vec<ClassSet>,
    /// Of an observation.
    spoken_for: Vec<Ask>,
    /// Of an observation: its glimpses, packed like `runs`.
    #[serde(skip_serializing_if = "String::is_empty")]
    gone: String,
}

impl Wire for Snapshot {
    type Later = LaterSnapshot;

    fn later(&self) -> LaterSnapshot {
        let runs: Vec<_> = self.rows.iter().map(|row| (row.run, &row.berths)).collect();
        let mut later = LaterSnapshot { rows: self.rows.later(), ..LaterSnapshot::default() };
        if runs.iter().any(|(run, berths)| run.is_some() || !berths.is_empty()) {
            later.runs = pack(&runs);
        }
        if self.rows.iter().any(|row| row.waitlists != ClassSet::default()) {
            later.waitlists = self.rows.iter().map(|row| row.waitlists).collect();
        }
        later
    }

    fn set_later(&mut self, later: LaterSnapshot) {
        self.rows.set_later(later.rows);
        self.rows.iter_mut().zip(later.waitlists).for_each(|(row, open)| row.waitlists = open);
        let runs: Option<Vec<RunAndBerths>> = unpack(&later.runs, "a snapshot's runs");
        for (row, (run, berths)) in self.rows.iter_mut().zip(runs.unwrap_or_default()) {
            row.run = run;
            row.berths = berths;
        }
    }
}

type RunAndBerths = (Option<Run>, Box<[BerthFare]>);

/// An offer's fields but for its train's id, and when it was seen.
type PackedGlimpse = (OfferKey, Clock, Time, char, u8, Option<Fen>, Option<Pair>, Time);

fn pack(value: &impl Serialize) -> String {
    STANDARD_NO_PAD.encode(postcard::to_extend(value, Vec::new()).expect("plain data has a length"))
}

/// `None` if there is nothing, or nothing readable.
fn unpack<T: DeserializeOwned>(text: &str, what: &str) -> Option<T> {
    let read = || anyhow::Ok(postcard::from_bytes(&STANDARD_NO_PAD.decode(text)?)?);
    if text.is_empty() { None } else { unreadable::or_report("message", what, read()) }
}

impl Wire for Seen {
    type Later = Nothing;
}

impl Wire for Observation {
    type Later = LaterSnapshot;

    fn later(&self) -> LaterSnapshot {
        let packed = |Glimpse { offer, at }: &Glimpse| -> PackedGlimpse {
            let Offer { key, depart, arrives, class_code, count, fare, sold_as, .. } = *offer;
            (key, depart, arrives, class_code, count, fare, sold_as, *at)
        };
        let gone = self.gone.as_ref().map(|all| pack(&all.iter().map(packed).collect::<Vec<_>>()));
        LaterSnapshot {
            spoken_for: self.spoken_for.clone(),
            gone: gone.unwrap_or_default(),
            ..self.snapshot.later()
        }
    }

    fn set_later(&mut self, mut later: LaterSnapshot) {
        self.spoken_for = std::mem::take(&mut later.spoken_for);
        let glimpse = |(key, depart, arrives, class_code, count, fare, sold_as, at)| Glimpse {
            offer: Offer {
                key,
                train_id: "".into(),
                depart,
                arrives,
                class_code,
                count,
                fare,
                sold_as,
            },
            at,
        };
        let gone: Option<Vec<PackedGlimpse>> = unpack(&later.gone, "the seats that a route had");
        self.gone = gone.map(|all| all.into_iter().map(glimpse).collect());
        Arc::make_mut(&mut self.snapshot).set_later(later);
    }
}
