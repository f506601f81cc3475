//! Placement and ownership together, in memory, under seeded faults that end in healing.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::{
    ownership::{epoch_to_run, may_take_over},
    placement::{Assignment, Candidate, Tenure, eligible},
    route::ShardId,
    samples::seeded,
};

const SHARDS: u16 = 7;
const NAMES: [&str; 4] = ["a", "b", "c", "d"];

#[derive(Default)]
struct Node {
    plan: Assignment,
    running: BTreeMap<ShardId, i64>,
    no_etcd: bool,
    no_sql: bool,
    draining: bool,
}

#[derive(Default)]
struct World {
    nodes: [Node; 4],
    etcd: Assignment,
    fences: Vec<Tenure>,
    generation: i64,
}

#[derive(Debug, Clone)]
enum Step {
    Lead {
        lenient: bool,
    },
    Survey(usize),
    /// A shard has loaded, and raises its fence under the epoch that it was last told.
    Raise(usize, u16),
    Crash(usize),
    Trouble {
        node: usize,
        no_etcd: bool,
        no_sql: bool,
        draining: bool,
    },
    /// etcd comes back from an empty backup.
    Forget,
}

impl World {
    fn step(&mut self, step: Step) {
        match step {
            Step::Lead { lenient } => self.lead(lenient),
            Step::Survey(index) => self.survey(index),
            Step::Raise(index, shard) => {
                let (node, fence) = (&self.nodes[index], &mut self.fences[usize::from(shard)]);
                let Some(&epoch) = node.running.get(&ShardId(shard)) else { return };
                let claim = Tenure { owner: NAMES[index].into(), epoch };
                if !node.no_sql && may_take_over(&claim, fence) {
                    *fence = claim;
                }
            }
            Step::Crash(index) => self.nodes[index] = Node::default(),
            Step::Trouble { node, no_etcd, no_sql, draining } => {
                let node = &mut self.nodes[node];
                (node.no_etcd, node.no_sql, node.draining) = (no_etcd, no_sql, draining);
            }
            Step::Forget => self.etcd = Assignment::default(),
        }
    }

    fn lead(&mut self, lenient: bool) {
        let candidates = NAMES.iter().zip(&self.nodes).map(|(id, node)| Candidate {
            id,
            has_lease: !node.no_etcd,
            fresh_heartbeat: !node.no_sql,
            willing: !node.draining,
        });
        let moves = self.etcd.plan(&eligible(candidates, &self.etcd, lenient), &self.fences);
        if !moves.is_empty() {
            self.generation += 1;
            self.etcd = self.etcd.moved(moves, SHARDS, self.generation);
        }
    }

    fn survey(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        if !node.no_etcd && self.etcd.generation > node.plan.generation {
            node.plan = self.etcd.clone();
        }
        for (id, fence) in (0..).map(ShardId).zip(&self.fences) {
            let (fence, before) = ((!node.no_sql).then_some(fence), node.running.remove(&id));
            let epoch = epoch_to_run(NAMES[index], node.plan.tenure(id), fence, before);
            let holds = fence.is_some_and(|fence| fence.owner == NAMES[index]);
            assert!(!(holds && before.is_some()) || epoch.is_some(), "the owner left too soon");
            node.running.extend(epoch.map(|epoch| (id, epoch)));
        }
    }

    /// The nodes whose claims on a shard would pass its fence.
    fn claimants(&self, shard: u16) -> Vec<&str> {
        let fence = &self.fences[usize::from(shard)];
        let passes = |(id, node): &(&&str, &Node)| {
            fence.owner == **id && node.running.get(&ShardId(shard)) == Some(&fence.epoch)
        };
        NAMES.iter().zip(&self.nodes).filter(passes).map(|(id, _)| *id).collect()
    }
}

fn any_step() -> impl Strategy<Value = Step> {
    let rarely = || prop::bool::weighted(0.3);
    let trouble =
        |(node, no_etcd, no_sql, draining)| Step::Trouble { node, no_etcd, no_sql, draining };
    prop_oneof![
        10 => rarely().prop_map(|lenient| Step::Lead { lenient }),
        20 => (0..4usize).prop_map(Step::Survey),
        40 => (0..4usize, 0..SHARDS).prop_map(|(node, shard)| Step::Raise(node, shard)),
        3 => (0..4usize).prop_map(Step::Crash),
        8 => (0..4usize, rarely(), rarely(), rarely()).prop_map(trouble),
        1 => Just(Step::Forget),
    ]
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn an_epoch_never_has_two_owners_and_the_cluster_converges_once_healed(
        steps in prop::collection::vec(any_step(), 0..400),
    ) {
        let mut world = World { fences: vec![Tenure::default(); SHARDS.into()], ..World::default() };
        for step in steps {
            let before = world.fences.clone();
            world.step(step);
            prop_assert!(before.iter().zip(&world.fences).all(|(old, new)| old == new || old.epoch < new.epoch));
        }
        for node in 0..4 {
            world.step(Step::Trouble { node, no_etcd: false, no_sql: false, draining: false });
        }
        for _ in 0..3 {
            world.lead(false);
            for node in 0..4 {
                world.survey(node);
                (0..SHARDS).for_each(|shard| world.step(Step::Raise(node, shard)));
            }
        }
        for shard in 0..SHARDS {
            prop_assert_eq!(world.claimants(shard), [&world.etcd.shards[usize::from(shard)].owner]);
        }
        let counts: BTreeSet<usize> = world.nodes.iter().map(|node| node.running.len()).collect();
        prop_assert_eq!(counts, BTreeSet::from([1, 2]));
        prop_assert_eq!(world.nodes.iter().map(|node| node.running.len()).sum::<usize>(), 7);
    }
}
