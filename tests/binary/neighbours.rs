//! One distributor's stalled or heavy uploads leave room for another's orders.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
};

use harness::{Alone, wait_until};
use serde_json::{Value, json};

#[test]
fn stalled_uploads_take_no_room_from_another_distributor() {
    let rig = Alone::start("");
    let (greedy, _) = rig.node.admin.distributor(json!({"name": "greedy"}));
    let _uploads = [(); 8].map(|()| greedy.stall_upload(4 << 20));
    for number in 0..20 {
        rig.place(&number.to_string(), json!({}));
    }
}

#[test]
fn single_orders_are_stored_in_the_middle_of_another_distributors_batch() {
    let rig = Alone::start("");
    let (greedy, _) = rig.node.admin.distributor(json!({"name": "greedy"}));
    rig.place("first", json!({}));
    let orders = Value::from_iter((0..300).map(|n| rig.order(&n.to_string(), json!({}))));
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            // A batch that outlasts its deadline is stored in part, and is to be sent again.
            let send = || greedy.call("POST", "/v1/orders/batch", &json!({ "orders": orders }));
            wait_until("the batch", || send().0 != 503);
            done.store(true, SeqCst);
        });
        for number in (0..5000).take_while(|_| !done.load(SeqCst)) {
            rig.place(&number.to_string(), json!({}));
        }
    });
    let mut owners: Vec<Value> = rig
        .node
        .admin
        .all_orders()
        .unwrap()
        .iter()
        .map(|order| order["distributor"].clone())
        .collect();
    assert_eq!(owners.iter().filter(|owner| *owner == "greedy").count(), 300);
    owners.dedup();
    assert!(owners.iter().filter(|owner| *owner == "greedy").count() > 1, "it went in whole");
}
