//! Who runs one shard, given the plan and the fence in SQL.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::placement::{Assignment, Tenure};
use crate::domain::railway::route::ShardId;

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
    let Some(fence) = fence else {
        // A plan that gives the shard away was minted in SQL, so its new owner can reach it.
        let is_given_away = |epoch| planned.is_some_and(|to| to.owner != me && to.epoch > epoch);
        return running.filter(|epoch| !is_given_away(*epoch));
    };
    match planned {
        Some(planned) if planned.owner == me && planned.epoch > fence.epoch => Some(planned.epoch),
        // The old owner works on until the new one has loaded the book and raised the fence.
        _ => (fence.owner == me).then_some(fence.epoch),
    }
}

/// Which of the `able` nodes stands in for the holder of `fence`. `None` if there is none, or if
/// the plan is already moving the shard to one.
///
/// Each node works this out for itself. Where two differ, the fence decides between them.
pub fn successor<'a>(
    shard: ShardId,
    fence: &Tenure,
    plan: &Assignment,
    able: &[&'a str],
) -> Option<&'a str> {
    let others = || able.iter().copied().filter(|node| *node != fence.owner);
    let if_able = |name: &str| others().find(|node| *node == name);
    if let Some(planned) = plan.tenure(shard)
        && let Some(owner) = if_able(&planned.owner)
    {
        // An owner that was displaced, and lives, is the standby.
        return (planned.epoch <= fence.epoch).then_some(owner);
    }
    let by_hash = || others().max_by_key(|node| xxh3_64_with_seed(node.as_bytes(), shard.0.into()));
    plan.standby(shard).and_then(if_able).or_else(by_hash)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn tenure(owner: &str, epoch: i64) -> Tenure {
        Tenure { owner: owner.into(), epoch }
    }

    #[test]
    fn a_node_runs_what_it_holds_and_what_a_newer_plan_gives_it() {
        for (planned, fence, running, expected) in [
            (("a", 2), Some(("b", 1)), None, Some(2)),
            (("a", 1), Some(("b", 2)), Some(1), None),
            (("b", 2), Some(("a", 1)), Some(1), Some(1)),
            (("b", 1), Some(("a", 2)), None, Some(2)),
            (("b", 1), None, Some(2), Some(2)),
            (("b", 3), None, Some(2), None),
            (("a", 1), None, None, None),
        ] {
            let planned = tenure(planned.0, planned.1);
            let fence = fence.map(|(owner, epoch)| tenure(owner, epoch));
            let epoch = epoch_to_run("a", Some(&planned), fence.as_ref(), running);
            assert_eq!(epoch, expected, "{planned:?} {fence:?} {running:?}");
        }
    }

    #[test]
    fn the_displaced_owner_succeeds_first_and_then_the_named_standby() {
        let plan = Assignment { standbys: vec!["b".into()], ..Assignment::alone("a", 1, 5) };
        let after = |fence, able| successor(ShardId(0), &fence, &plan, able);
        assert_eq!(after(tenure("a", 5), &["a", "b", "c"]), Some("b"));
        assert_eq!(after(tenure("a", 5), &["a", "c"]), Some("c"));
        assert_eq!(after(tenure("c", 6), &["a", "b"]), Some("a"));
        assert_eq!(after(tenure("c", 4), &["a", "b"]), None, "the plan gives it to a");
        assert_eq!(after(tenure("a", 5), &["a"]), None);
    }

    #[test]
    fn without_a_plan_shards_spread_over_all_able_nodes() {
        let (plan, fence) = (Assignment::default(), tenure("d", 1));
        let takers = (0..256).map(|id| successor(ShardId(id), &fence, &plan, &["a", "b", "c"]));
        let counts = takers.counts();
        assert!(counts.len() == 3 && counts.values().all(|count| *count > 64), "{counts:?}");
    }
}
