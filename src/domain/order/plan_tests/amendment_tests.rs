//! How the options are checked and changed, and what a change does to plans.

use super::*;

#[test]
fn an_amendment_changes_or_removes_each_option_until_a_ticket_is_issued() {
    let mut rig = Rig::new(json!({"transfer": {"via": ["苏州"]}}), vec![]);
    rig.apply(Event::Survey(vec![g1(&[]).0])).unwrap();
    assert_eq!(rig.order.version, 1, "a survey is no change that a caller could see");
    let mut passengers = rig.view()["passengers"].take();
    passengers[0]["berth"] = "lower".into();
    let longer = json!({"before": 0, "after": 2, "max_extra_fen": 1});
    rig.amend(json!({"transfer": null, "split": "one_by_one", "longer_ride": longer, "places": "required", "passengers": passengers})).unwrap();
    let view = rig.view();
    assert_eq!(
        (view.get("transfer"), &view["longer_ride"], &view["passengers"]),
        (None, &longer, &passengers)
    );
    assert_eq!(
        (&*rig.order.spec.passengers[0].id_number, rig.order.progress.fallbacks.len()),
        ("E00000000", 0)
    );
    assert!(
        rig.amend(json!({"transfer": {}})).is_err()
            && rig.amend(json!({"passengers": party(2)})).is_err()
    );

    let mut rig = with_a_lost_part(Rig::split(json!({})));
    rig.amend(json!({"classes": ["first"], "max_fare_fen": 1, "deadline": "2027-01-30T00:00:00Z"}))
        .unwrap();
    for change in
        [json!({"split": null}), json!({"trains": ["G1"]}), json!({"dates": ["2027-02-02"]})]
    {
        assert_eq!(rig.amend(change), Err(Refusal::HasTickets));
    }
}

#[test]
fn a_bad_option_names_its_field_and_cause() {
    let mut berth = party(1);
    berth[0]["berth"] = "top".into();
    for (changes, expected) in [
        (json!({"split": "yes"}), "split: \"yes\" is not one of never, classes, one_by_one"),
        (
            json!({"split": "one_by_one", "transfer": {}}),
            "split: one_by_one cannot go with transfer",
        ),
        (json!({"split": "one_by_one", "mode": "hold"}), "split: one_by_one pays as"),
        (json!({"split": "classes", "mode": "notify"}), "split: a notify order"),
        (
            json!({"longer_ride": {"after": 6, "max_extra_fen": 1}}),
            "longer_ride.after: must be from 0 to 5",
        ),
        (json!({"longer_ride": {"before": -1, "max_extra_fen": 1}}), "longer_ride.before: "),
        (json!({"transfer": {"min_wait": 14}}), "transfer.min_wait: must be from 15 to 1440"),
        (json!({"transfer": {"max_wait": 1441}}), "transfer.max_wait: "),
        (json!({"transfer": {"min_wait": 241}}), "transfer.min_wait: 241 minutes is above"),
        (json!({"transfer": {"via": vec!["苏州"; 6]}}), "transfer.via: lists 6; the limit is 5"),
        (json!({"transfer": {"via": ["suzhou"]}}), "transfer.via[0]: \"suzhou\" is ambiguous"),
        (json!({"transfer": {"via": ["VNP"]}}), "transfer.via: 北京南 is also an end"),
        (json!({"passengers": berth}), "passengers[0].berth: \"top\" is not one of lower"),
    ] {
        let (stations, mut request) = (stations(), request(changes));
        request.normalise(&stations);
        let refusal = request.check(&intake(&stations)).unwrap_err().to_string();
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn a_default_that_is_spelled_out_is_the_same_request() {
    let spelled = |changes| {
        let mut request = request(changes);
        request.normalise(&stations());
        json!(request)
    };
    assert_eq!(spelled(json!({"split": "Never", "places": "preferred"})), spelled(json!({})));
    let long = json!({"transfer": {"via": ["SZH"], "min_wait": 30, "max_wait": 240}});
    assert_eq!(spelled(json!({"transfer": {"via": ["苏州"]}})), spelled(long));
}

#[test]
fn the_rest_of_an_unsplit_party_takes_another_class_once_its_own_is_no_longer_listed() {
    let changes = json!({"passengers": party(2), "classes": ["second", "first"]});
    let mut rig = Rig::new(changes, vec![g1(&[(Second, 2)])]);
    rig.limit.passengers = 1;
    assert!(rig.claim());
    let mut rig = with_a_lost_part(rig);
    rig.rows = vec![g1(&[(First, 2)])];
    assert!(!rig.claim());
    rig.amend(json!({"classes": ["first"]})).unwrap();
    assert!(rig.claim());
}

#[test]
fn a_late_ticket_is_not_adopted_for_other_passengers_or_for_a_transfer_that_was_taken_away() {
    let other = json!([{"name": "测试丁", "id_type": "passport", "id_number": "E00000099"}]);
    for (amendment, is_adopted) in [
        (json!({"max_fare_fen": 99_000}), true),
        (json!({"passengers": other}), false),
        (json!({"transfer": null}), false),
    ] {
        let mut rig = Rig::transfer(json!({}));
        let hold = rig.hold(0);
        [0, 1].into_iter().for_each(|leg| rig.says(leg, HoldState::Released));
        rig.amend(amendment).unwrap();
        let reply = Reply::bare(HoldState::Ticketed);
        rig.apply(Event::LateTicket { hold: hold.into(), reply }).unwrap();
        assert_eq!(rig.order.has_tickets(), is_adopted);
    }
}
