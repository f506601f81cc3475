//! Redis: copies of books, last polls, and high-water marks.

use std::collections::BTreeMap;

use crate::domain::{
    order::want::{OrderId, Standing},
    polling::observation::Observation,
    railway::route::Route,
    storage::high_water::MarksByProcess,
};

#[derive(Default)]
pub struct Redis {
    /// By the nonce of their manifests.
    pub copies: BTreeMap<u32, Vec<(OrderId, Standing)>>,
    pub last_polls: BTreeMap<Route, Observation>,
    pub marks: MarksByProcess,
}
