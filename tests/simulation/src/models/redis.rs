//! Redis: copies of books, and high-water marks.

use std::collections::BTreeMap;

use crate::domain::{
    order::want::{OrderId, Standing},
    storage::high_water::MarksByProcess,
};

#[derive(Default)]
pub struct Redis {
    /// By the nonce of their manifests.
    pub copies: BTreeMap<u32, Vec<(OrderId, Standing)>>,
    pub marks: MarksByProcess,
}
