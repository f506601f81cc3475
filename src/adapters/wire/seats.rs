//! The later fields of snapshots and observations.

use std::sync::Arc;

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use serde::{Deserialize, Serialize};

use super::{ByPlace, Nothing, Wire};
use crate::{
    adapters::unreadable,
    domain::{
        polling::observation::{Observation, Seen},
        railway::{
            route::Pair,
            seats::{Ask, BerthFare, ClassSet, Row, Run, Snapshot},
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
}

impl Wire for Snapshot {
    type Later = LaterSnapshot;

    fn later(&self) -> LaterSnapshot {
        let runs: Vec<_> = self.rows.iter().map(|row| (row.run, &row.berths)).collect();
        let mut later = LaterSnapshot { rows: self.rows.later(), ..LaterSnapshot::default() };
        if runs.iter().any(|(run, berths)| run.is_some() || !berths.is_empty()) {
            let bytes = postcard::to_extend(&runs, Vec::new()).expect("plain data has a length");
            later.runs = STANDARD_NO_PAD.encode(bytes);
        }
        if self.rows.iter().any(|row| row.waitlists != ClassSet::default()) {
            later.waitlists = self.rows.iter().map(|row| row.waitlists).collect();
        }
        later
    }

    fn set_later(&mut self, later: LaterSnapshot) {
        self.rows.set_later(later.rows);
        self.rows.iter_mut().zip(later.waitlists).for_each(|(row, open)| row.waitlists = open);
        if later.runs.is_empty() {
            return;
        }
        let runs = unreadable::or_report("message", "a snapshot's runs", read_runs(&later.runs));
        for (row, (run, berths)) in self.rows.iter_mut().zip(runs.unwrap_or_default()) {
            row.run = run;
            row.berths = berths;
        }
    }
}

type RunAndBerths = (Option<Run>, Box<[BerthFare]>);

fn read_runs(text: &str) -> anyhow::Result<Vec<RunAndBerths>> {
    Ok(postcard::from_bytes(&STANDARD_NO_PAD.decode(text)?)?)
}

impl Wire for Seen {
    type Later = Nothing;
}

impl Wire for Observation {
    type Later = LaterSnapshot;

    fn later(&self) -> LaterSnapshot {
        LaterSnapshot { spoken_for: self.spoken_for.clone(), ..self.snapshot.later() }
    }

    fn set_later(&mut self, mut later: LaterSnapshot) {
        self.spoken_for = std::mem::take(&mut later.spoken_for);
        Arc::make_mut(&mut self.snapshot).set_later(later);
    }
}
