//! Which other shards' seat updates a node listens to.
//!
//! Every node hears each route's whole snapshot now and then, and so knows its trains and their
//! sale times. Changes between go only to the nodes that have lately read a route of that shard.

use std::{collections::BTreeMap, time::Duration};

use crate::domain::{
    calendar::{Time, millis},
    protocol::Uptime,
    railway::route::{Route, ShardId},
};

/// A shard is followed for this long after one of its routes was last read.
const FOLLOW_FOR: Duration = Duration::from_secs(120);
/// That also makes an unchanged snapshot outlive expiry, or a flush of Redis.
const TELL_ALL_EVERY: Duration = Duration::from_secs(600);

/// Who is told of a snapshot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Audience {
    Followers,
    Everyone,
}

impl Audience {
    /// For a snapshot of `now`, when the last was shared at `shared_at`. Routes take turns.
    pub fn of(route: Route, shared_at: Time, now: Time) -> Self {
        let every = millis(TELL_ALL_EVERY);
        let turn = |at: Time| (at.0 + (route.phase() * every as f64) as i64).div_euclid(every);
        if turn(shared_at) == turn(now) { Self::Followers } else { Self::Everyone }
    }
}

#[derive(Default)]
pub struct Following(BTreeMap<ShardId, Followed>);

struct Followed {
    since: Uptime,
    read_at: Uptime,
}

impl Following {
    /// Returns since when it has been followed. An older copy of its routes may have missed changes.
    pub fn add(&mut self, shard: ShardId, now: Uptime) -> Uptime {
        let followed = self.0.entry(shard).or_insert(Followed { since: now, read_at: now });
        followed.read_at = now;
        followed.since
    }

    /// Drops those that nothing has read for a while, and lists the rest.
    pub fn review(&mut self, now: Uptime) -> Vec<ShardId> {
        self.0.retain(|_, followed| now.since(followed.read_at) < FOLLOW_FOR);
        self.0.keys().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{NOW, route};

    #[test]
    fn a_shard_is_followed_until_two_minutes_after_its_last_reading() {
        let mut following = Following::default();
        let readings = [(1, 0), (2, 0), (2, 60_000)];
        let since = readings.map(|(shard, at)| following.add(ShardId(shard), Uptime(at)));
        assert_eq!(since, [Uptime(0); 3]);
        assert_eq!(following.review(Uptime(120_000)), [ShardId(2)]);
        assert_eq!(following.add(ShardId(1), Uptime(130_000)), Uptime(130_000));
    }

    #[test]
    fn everyone_hears_a_routes_first_snapshot_and_then_one_in_ten_minutes() {
        assert_eq!(Audience::of(route(), Time(0), NOW), Audience::Everyone);
        let at = |poll: i64| Time(NOW.0 + poll * 5000);
        let audiences = (0..720).map(|poll| Audience::of(route(), at(poll), at(poll + 1)));
        assert_eq!(audiences.filter(|one| *one == Audience::Everyone).count(), 6);
    }
}
