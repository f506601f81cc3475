use proptest::prelude::*;

use super::*;
use crate::domain::samples::seeded;

/// One steady node for each letter. Capitals are in one zone, and the rest in another.
fn nodes(names: &str) -> Vec<Candidate> {
    let node = |name: char| Candidate {
        id: name.into(),
        zone: name.is_uppercase().to_string(),
        fitness: Fitness::Steady,
    };
    names.chars().sorted().dedup().map(node).collect()
}

/// The next plan, and how many shards it moves.
fn replan(before: &Assignment, nodes: &[Candidate], fences: &[Tenure]) -> (Assignment, usize) {
    let mut next = before.following(fences.iter());
    next.even_out(nodes);
    next.name_standbys(nodes);
    let moves = next.moves();
    (next.under(before.generation + 10), moves)
}

fn first_plan(names: &str) -> Assignment {
    replan(&Assignment::default(), &nodes(names), &vec![Tenure::default(); 256]).0
}

/// The fences after `dead`'s standbys have taken its shards.
fn taken_from(dead: &str, plan: &Assignment) -> Vec<Tenure> {
    let mut fences = plan.shards.clone();
    for (fence, standby) in fences.iter_mut().zip(&plan.standbys) {
        if fence.owner == dead {
            *fence = Tenure { owner: standby.clone(), epoch: plan.generation + 1 };
        }
    }
    fences
}

#[test]
fn a_new_node_gets_only_its_even_share() {
    for (before, after, moved) in [("abc", "abcd", 64), ("abcdefghij", "abcdefghijk", 23)] {
        let plan = first_plan(before);
        assert_eq!(replan(&plan, &nodes(after), &plan.shards).1, moved);
    }
}

#[test]
fn a_nodes_standbys_are_all_the_others_or_those_in_other_zones() {
    let standbys_of_a = |names| {
        let plan = first_plan(names);
        let owned = plan.shards.iter().zip(&plan.standbys).filter(|(owner, _)| owner.owner == "a");
        owned.map(|(_, standby)| standby).sorted().dedup().join("")
    };
    assert_eq!(["abcd", "abCD", "abcD", "a"].map(standbys_of_a), ["bcd", "CD", "D", ""]);
}

#[test]
fn what_standbys_have_taken_stays_where_it_is() {
    for names in ["abc", "abcde", "abcdefghij"] {
        let plan = first_plan(names);
        for dead in names.chars().map(String::from) {
            let living = nodes(&names.replace(&dead, ""));
            let taken = taken_from(&dead, &plan);
            assert_eq!(replan(&plan, &living, &taken).0.shards, taken, "{dead} of {names}");
        }
    }
}

#[test]
fn a_displaced_owner_is_the_standby_and_gets_nothing_back_until_it_is_steady() {
    let plan = first_plan("abc");
    let taken = taken_from("a", &plan);
    for (fitness, moved) in
        [(Fitness::Uninformed, 0), (Fitness::Recovering, 0), (Fitness::Steady, 85)]
    {
        let mut nodes = nodes("abc");
        nodes[0].fitness = fitness;
        let (next, moves) = replan(&plan, &nodes, &taken);
        let mut displaced = plan.shards.iter().positions(|tenure| tenure.owner == "a");
        assert_eq!(moves, moved);
        assert_eq!(displaced.all(|index| next.standbys[index] == "a"), moved == 0);
    }
}

#[test]
fn a_slower_standby_keeps_its_part_while_another_has_already_taken_over() {
    let plan = first_plan("abc");
    let mut fences = taken_from("a", &plan);
    let left_to_c =
        |index: &usize| plan.shards[*index].owner == "a" && plan.standbys[*index] == "c";
    (0..256).filter(left_to_c).for_each(|index| fences[index] = plan.shards[index].clone());
    let mut nodes = nodes("abc");
    nodes[0].fitness = Fitness::Uninformed;
    let (next, _) = replan(&plan, &nodes, &fences);
    assert!((0..256).filter(left_to_c).all(|index| next.standbys[index] == "c"));
}

#[test]
fn a_recovering_node_gets_shards_if_it_is_the_last() {
    let plan = first_plan("ab");
    let last = [Candidate { fitness: Fitness::Recovering, ..nodes("a").remove(0) }];
    assert_eq!(replan(&plan, &last, &plan.shards).0.count("a"), 256);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn plans_are_even_minimal_and_stable(
        steps in prop::collection::vec("[a-dE-G]{1,7}", 1..8),
        shards in 1usize..70,
    ) {
        let mut current = Assignment::default();
        let unraised = vec![Tenure::default(); shards];
        for names in steps {
            let nodes = nodes(&names);
            let counts = |plan: &Assignment| nodes.iter().map(|node| plan.count(&node.id)).collect_vec();
            let (next, moved) = replan(&current, &nodes, &unraised);
            let has = counts(&next);
            prop_assert_eq!(has.iter().sum::<usize>(), shards);
            prop_assert!(has.iter().max().unwrap() - has.iter().min().unwrap() <= 1);

            let (least, odd) = (shards / nodes.len(), shards % nodes.len());
            let had = counts(&current);
            let can_stay = had.iter().map(|&n| n.min(least)).sum::<usize>()
                + had.iter().filter(|&&n| n > least).count().min(odd);
            prop_assert_eq!(moved, shards - can_stay);

            for (tenure, standby) in next.shards.iter().zip(&next.standbys) {
                prop_assert!(*standby != tenure.owner && names.contains(standby.as_str()));
            }
            prop_assert_eq!(next.standbys.len(), if nodes.len() > 1 { shards } else { 0 });
            let (again, _) = replan(&next, &nodes, &unraised);
            prop_assert_eq!((&again.shards, &again.standbys), (&next.shards, &next.standbys));
            current = next;
        }
    }
}
