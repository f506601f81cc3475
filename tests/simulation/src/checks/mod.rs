//! What must hold at every step, and what must come true once the faults have healed.

pub mod money;
pub mod plans;
pub mod progress;
pub mod safety;
pub mod standbys;
