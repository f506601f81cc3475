//! A supplier that refuses costs no more than its refusals.

use harness::{ALERTS, Alone, TWO_SUPPLIERS, wait_until};
use serde_json::json;

#[test]
fn seats_that_one_supplier_calls_sold_out_or_refuses_for_an_unknown_reason_are_asked_of_the_next() {
    for reason in ["sold_out", "other"] {
        let rig = Alone::start(TWO_SUPPLIERS);
        rig.sim.faults("supplier", json!({ "refuse": reason }));
        rig.release(15);
        let order = rig.client.reaches(&rig.place("a", json!({})), "ticketed");
        assert_eq!(order["ticket"]["supplier"], "west", "{reason}");
        assert_eq!(rig.sim.orders_with("refused").len(), 1, "{reason}");
    }
}

#[test]
fn an_order_that_is_always_refused_lets_those_behind_it_go_ahead() {
    let rig = Alone::start("");
    let ids = rig.place_many(2);
    rig.sim.faults("supplier", json!({"refuse": "other", "refuse_order": ids[0]}));
    rig.release(1);
    rig.client.reaches(&ids[1], "ticketed");
    assert!(rig.sim.orders_with("refused").contains(&ids[0]));
}

#[test]
fn a_busy_spell_is_alerted_and_leaves_no_back_off_behind() {
    let rig = Alone::start(ALERTS);
    rig.sim.faults("supplier", json!({"refuse": "busy"}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    rig.sim.alerted("ALERT: supplier east keeps answering busy");
    rig.sim.faults("supplier", json!({}));
    rig.client.reaches(&id, "ticketed");
    // Tries that doubled their distance from 300 ms would be seven by now.
    let refusals = rig.sim.orders_with("refused").len();
    assert!(refusals > 7, "only {refusals} tries in 10 s");
    rig.sim.alerted("RECOVERED: supplier east keeps answering busy");
}

#[test]
fn the_first_supplier_gets_its_turn_again_when_the_last_is_busy() {
    let rig = Alone::start(&format!("{TWO_SUPPLIERS}\npolling.period = '2s'"));
    rig.sim.faults("supplier", json!({"refuse": "sold_out"}));
    rig.sim.faults("supplier-west", json!({"refuse": "busy"}));
    rig.release(1);
    let id = rig.place("a", json!({}));
    wait_until("the refusal", || !rig.sim.orders_with("refused").is_empty());
    rig.sim.faults("supplier", json!({}));
    assert_eq!(rig.client.reaches(&id, "ticketed")["ticket"]["supplier"], "east");
}
