use super::*;
use crate::domain::{
    cluster::{heartbeat::ShardLoad, placement::Tenure},
    railway::route::ShardId,
    samples::{after_ms, heartbeat},
};

/// Node `a` leads. It and `b` each run two shards, and those of `a` have nearly all the orders.
fn view(at: i64, routes: usize) -> View {
    let fence = |owner: &str| Tenure { owner: owner.into(), epoch: 1 };
    let shards = ["a", "a", "b", "b"].map(fence).to_vec();
    let rows = shards.iter().map(|fence| ShardRow { version: 0, fence: fence.clone() }).collect();
    let standbys = ["b", "b", "a", "a"].map(String::from).to_vec();
    let assignment = Assignment { generation: 1, shards, standbys };
    let beat = |(node, first, orders): (&str, u16, usize)| {
        let mut beat = heartbeat(node, at);
        let load = |id| ShardLoad { shard: ShardId(id), polls: 1.0, orders };
        beat.report.shard_loads = [first, first + 1].map(load).to_vec();
        beat.report.load.routes = routes / 2;
        beat
    };
    let beats = [("a", 0, 900), ("b", 2, 100)].map(beat).to_vec();
    let registry = Registry {
        members: ["a".into(), "b".into()].into(),
        leader: Some(("a".into(), Lease(1))),
        assignment: assignment.clone(),
        ..Registry::default()
    };
    let now = after_ms(at);
    let membership = MembershipStatus {
        registry: registry.into(),
        read_at: now.wall,
        lease: Some(Lease(1)),
        lease_ttl: Duration::from_secs(3),
        ..MembershipStatus::default()
    };
    View {
        cluster: ClusterStatus::default().followed_by(now, rows, beats, now).into(),
        membership: membership.into(),
        assignment: assignment.into(),
        last_heartbeat_failed: false,
    }
}

/// The first second of ten minutes in which it plans anything, and that plan.
fn first_plan(view_at: impl Fn(i64) -> View) -> Option<(i64, Assignment)> {
    let mut coordinator = Coordinator::new("a".into());
    (0..600).find_map(|second| {
        coordinator.see(view_at(second * 1000));
        coordinator.step(after_ms(second * 1000), Input::Wake, &mut Vec::new());
        Some((second, coordinator.plan(after_ms(second * 1000))?.plan))
    })
}

#[test]
fn shards_are_swapped_only_above_a_thousand_routes_and_after_five_unbroken_minutes() {
    let (second, plan) = first_plan(|at| view(at, 1002)).unwrap();
    assert_eq!((second, plan.moves(), plan.count("a")), (300, 2, 2));
    assert_eq!(first_plan(|at| view(at, 1000)), None);
    let broken = first_plan(|at| view(at, if at == 99_000 { 0 } else { 1002 }));
    assert_eq!(broken.unwrap().0, 400);
}

#[test]
fn after_regaining_etcd_a_leader_removes_no_owner_for_two_lease_lives_but_still_drains() {
    let when_b_is_removed = |is_draining: bool| {
        let (second, plan) = first_plan(|at| {
            let mut view = view(at, 0);
            let membership = Arc::make_mut(&mut view.membership);
            membership.regained = after_ms(0).wall;
            Arc::make_mut(&mut membership.registry).members.remove("b");
            Arc::get_mut(&mut view.cluster).unwrap().heartbeats[1].draining = is_draining;
            view
        })
        .unwrap();
        assert_eq!(plan.count("b"), 0);
        second
    };
    assert_eq!([false, true].map(when_b_is_removed), [6, 0]);
}

#[test]
fn no_standby_is_named_while_a_node_of_format_1_is_known() {
    let with_old_node = |at| {
        let mut view = view(at, 0);
        Arc::get_mut(&mut view.cluster).unwrap().heartbeats[1].report.format = None;
        view
    };
    let (_, plan) = first_plan(with_old_node).unwrap();
    assert_eq!((plan.moves(), plan.standbys.len()), (0, 0));
}

#[test]
fn a_leader_that_writes_first_after_a_read_only_spell_waits_for_the_others() {
    let (second, _) = first_plan(|at| {
        let mut view = View { last_heartbeat_failed: at <= 10_000, ..view(at, 0) };
        Arc::get_mut(&mut view.cluster).unwrap().heartbeats[1].at = after_ms(0).wall;
        view
    })
    .unwrap();
    assert_eq!(second, 16);
}
