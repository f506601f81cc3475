//! Trains that the railway has withdrawn for a day.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{route::Pair, seats::TrainNumber};
use crate::domain::calendar::Day;

/// As a poll showed it. The train may still run between other cities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Suspension {
    pub of: SuspendedTrain,
    pub cities: Pair,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct SuspendedTrain {
    pub date: Day,
    pub train: TrainNumber,
}
