//! What a node does about one shard, given the plan and the fence in SQL.

use super::placement::Tenure;

/// The epoch under which `me` should run the shard, or `None` to leave it alone.
///
/// `running` is the epoch under which it runs now. `fence` is `None` after SQL has been out of
/// reach for some time.
pub fn epoch_to_run(
    me: &str,
    planned: Option<&Tenure>,
    fence: Option<&Tenure>,
    running: Option<i64>,
) -> Option<i64> {
    let mine = planned.filter(|planned| planned.owner == me);
    let Some(fence) = fence else {
        // A plan that gives the shard away was minted in SQL, so its new owner can reach it.
        return running.filter(|_| mine.is_some());
    };
    match mine {
        Some(planned) if may_take_over(planned, fence) => Some(planned.epoch),
        // The old owner works on until the new one has loaded the book and raised the fence.
        _ if fence.owner == me => running.map(|_| fence.epoch),
        _ => None,
    }
}

/// Take-over succeeds only over a lower epoch, or over the node's own.
pub fn may_take_over(claim: &Tenure, fence: &Tenure) -> bool {
    fence.epoch < claim.epoch || fence == claim
}
