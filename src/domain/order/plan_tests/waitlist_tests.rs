//! An entry in the railway's waitlist, beside holds, endings and amendments.

use super::*;
use crate::domain::{
    plan::{Criteria, choices},
    railway::seats::{Class::Standing, Offer},
    samples::snapshot,
};

fn withdrawn() -> EntryReply {
    EntryReply::bare(EntryState::Withdrawn)
}

#[test]
fn it_holds_first_withdraws_once_held_and_pays_once_that_is_proven() {
    let mut rig = Rig::queued(json!({}));
    assert!(rig.claim());
    rig.refuses(0, Reason::SoldOut);
    assert_eq!((rig.shows(), rig.tasks()), ("watching".into(), "check".into()));
    assert!(rig.claim());
    assert_eq!(rig.tasks(), "check");
    rig.holds(&[0]);
    rig.apply(Event::Confirm { version: None }).unwrap();
    rig.entry_says(EntryReply::bare(EntryState::Queued));
    assert_eq!((rig.shows(), rig.tasks()), ("held Get".into(), "withdraw".into()));
    rig.entry_says(withdrawn());
    assert_eq!((rig.shows(), rig.tasks()), ("confirming Confirm".into(), String::new()));
}

#[test]
fn an_entry_that_has_won_is_the_ticket_and_the_holds_are_given_back() {
    let mut rig = Rig::queued(json!({}));
    assert!(rig.claim());
    rig.holds(&[0]);
    rig.entry_wins(Some(1));
    let view = rig.view();
    assert_eq!(
        (rig.shows(), &view["waitlisted"]["state"]),
        ("ticketed".into(), &json!("ticketed"))
    );
    assert_eq!(
        (&view["ticket"]["hold_id"], &view["ticket"]["class"]),
        (&json!("entry"), &json!("first"))
    );
    assert_eq!((items_in(&view["tickets"]), items_in(&view["warnings"])), (1, 0));

    let mut vague = Rig::queued(json!({}));
    vague.entry_wins(Some(7));
    assert!(vague.view()["warnings"][0].as_str().unwrap().contains("which choice"));
}

fn items_in(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn every_ending_waits_for_the_entry_and_gives_way_to_its_ticket() {
    let cancel = |rig: &mut Rig| rig.apply(Event::Cancel(None)).unwrap();
    let cancel_a_hold = |rig: &mut Rig| {
        assert!(rig.claim());
        rig.apply(Event::Cancel(None)).unwrap();
        rig.says(0, HoldState::Released);
    };
    let expire = |rig: &mut Rig| {
        rig.now = rig.order.ends();
        rig.apply(Event::Tick).unwrap();
    };
    let fail = |rig: &mut Rig| {
        assert!(rig.claim());
        rig.refuses(0, Reason::Passenger);
    };
    let endings = [
        (cancel as fn(&mut Rig), "cancelled"),
        (cancel_a_hold, "cancelled"),
        (expire, "expired"),
        (fail, "failed"),
    ];
    for ((end, state), has_won) in endings.into_iter().cartesian_product([false, true]) {
        let mut rig = Rig::queued(json!({}));
        end(&mut rig);
        assert_eq!((rig.shows(), rig.tasks()), ("cancelling".into(), "withdraw".into()), "{state}");
        if has_won {
            rig.entry_wins(Some(0))
        } else {
            rig.entry_says(withdrawn())
        }
        let state = if has_won { "ticketed" } else { state };
        assert_eq!((rig.shows(), rig.webhooks.join(" ")), (state.into(), format!("order.{state}")));
    }
}

#[test]
fn a_ticket_that_nobody_asked_for_withdraws_the_entry_and_makes_its_ticket_unwanted() {
    let mut rig = Rig::queued(json!({}));
    assert!(rig.claim());
    rig.says(0, HoldState::Ticketed);
    assert_eq!((rig.shows(), rig.tasks()), ("ticketed".into(), "withdraw".into()));
    let reply = EntryReply::bare(EntryState::Ticketed);
    let event = Event::EntryAnswer { entry: HoldId("entry".into()), reply, by_hand: None };
    let history = rig.order.apply(event, &context_at(NOW)).unwrap();
    assert!(history[0].abandoned.as_ref().unwrap().is_issued());
    assert_eq!((history[0].kind, rig.order.tickets().count()), (Kind::TicketUnwanted, 1));
}

#[test]
fn a_trip_conflict_beside_its_own_entry_drops_no_train() {
    let mut rig = Rig::queued(json!({}));
    assert!(rig.claim());
    rig.refuses(0, Reason::TripConflict);
    assert!(rig.order.progress.memory.dropped.is_empty() && rig.claim());
}

#[test]
fn an_entry_that_is_called_closed_by_hand_is_still_withdrawn_and_its_ticket_is_not_missed() {
    for (last_word, state) in
        [(EntryState::Withdrawn, "watching"), (EntryState::Ticketed, "ticketed")]
    {
        let mut rig = Rig::queued(json!({}));
        let answer = |state, by_hand| Event::EntryAnswer {
            entry: HoldId("entry".into()),
            reply: EntryReply::bare(state),
            by_hand,
        };
        rig.apply(answer(EntryState::Withdrawn, Some("by phone".into()))).unwrap();
        assert_eq!((rig.order.open_entry(), rig.tasks()), (None, "abandon".into()));
        rig.apply(answer(last_word, None)).unwrap();
        assert_eq!((rig.shows(), rig.tasks()), (state.into(), String::new()));
    }
}

#[test]
fn a_sleepers_entry_allows_for_a_lower_berth_and_does_not_outlive_a_lower_cap() {
    let (route, row) = g1(&[(Class::SoftSleeper, 0)]);
    let choices = vec![Offer::new(route.date, &row, row.seats[0])];
    let caps = [None, Some(Fen(35_000)), Some(Fen(50_000))];
    assert_eq!(
        caps.map(|cap| choices::most_for_one(&choices, cap).unwrap().0),
        [40_000, 35_000, 40_000]
    );

    let mut rig = Rig::new(json!({"waitlist": true, "classes": ["soft_sleeper"]}), Vec::new());
    rig.apply(Event::Join { choices, attempt: attempt("entry") }).unwrap();
    rig.amend(json!({"max_fare_fen": 30_000})).unwrap();
    assert_eq!(rig.tasks(), "withdraw");
}

#[test]
fn an_amendment_withdraws_it_only_if_a_choice_or_a_passenger_no_longer_suits() {
    let mut with_wish = party(1);
    with_wish[0]["seat"] = "window".into();
    let mut other = party(1);
    other[0]["name"] = "测试乙".into();
    for (amendment, task) in [
        (json!({"classes": ["first", "second", "business"], "trains": ["G3", "G1"]}), "check"),
        (json!({"max_fare_fen": 30_000, "metadata": {"a": "b"}, "suppliers": ["east"]}), "check"),
        (json!({"passengers": with_wish}), "check"),
        (json!({"passengers": other}), "withdraw"),
        (json!({"classes": ["second"]}), "withdraw"),
        (json!({"trains": ["G3"]}), "withdraw"),
        (json!({"dates": ["2027-02-02"]}), "withdraw"),
        (json!({"max_fare_fen": 29_999}), "withdraw"),
        (json!({"waitlist": null}), "withdraw"),
    ] {
        let mut rig = Rig::queued(json!({}));
        rig.amend(amendment.clone()).unwrap();
        assert_eq!((rig.shows(), rig.tasks()), ("watching".into(), task.into()), "{amendment}");
    }
}

#[test]
fn it_has_one_entry_at_a_time_and_waits_longer_after_each_refusal() {
    let mut rig = Rig::queued(json!({}));
    assert!(rig.join("second").is_err());
    let refused =
        EntryReply { reason: Some(Reason::Full), ..EntryReply::bare(EntryState::Refused) };
    for (turn, seconds) in [(1, 5), (2, 10), (3, 20)] {
        rig.entry_says(refused.clone());
        let from = NOW + Duration::from_secs(seconds);
        assert_eq!(rig.order.joining(), Some(want::Joining { from, turn }));
        rig.join(&turn.to_string()).unwrap();
    }
    rig.entry_says(EntryReply { reason: Some(Reason::Passenger), ..refused });
    assert_eq!(rig.shows(), "failed");
}

#[test]
fn what_cannot_go_with_the_waitlist_is_refused_by_name() {
    let table = stations();
    for (changes, field) in [
        (json!({"mode": "hold"}), "waitlist"),
        (json!({"mode": "notify"}), "waitlist"),
        (json!({"places": "required"}), "waitlist"),
        (json!({"suppliers": ["west"]}), "waitlist"),
        (json!({"suppliers": ["north"]}), "suppliers[0]"),
        (json!({"split": "one_by_one"}), "split"),
        (json!({"metadata": {"": "a"}}), "metadata"),
        (json!({"metadata": {"a": "长".repeat(501)}}), "metadata.a"),
    ] {
        let mut asked = request(changes);
        asked.waitlist = Some(true);
        assert_eq!(asked.check(&intake(&table)).unwrap_err().field, field);
    }
}

#[test]
fn choices_are_sold_out_and_open_best_first_on_three_dates_at_most() {
    let dates = ["2027-02-01", "2027-02-02", "2027-02-03", "2027-02-04"];
    let changes = json!({
        "dates": dates, "trains": ["G3", "G1"], "classes": ["first", "second", "standing"],
        "passengers": party(2),
    });
    let (want, table) = (order(1, changes).want(), stations());
    let best = |first_class_on_g1: u8, most: u8| {
        let poll = |date: &str| {
            let row = |train, first| {
                let seats = [(Second, 0), (First, first), (Standing, 0)];
                let (route, row) = stretch(train, &format!("{date}T08:00"), [1, 4], &seats);
                let open = if train == "G3" { [Second, Standing] } else { [Second, First] };
                (route, Row { waitlists: open.into_iter().collect(), ..row })
            };
            let [(route, g1), (_, g3), (_, g5)] =
                [row("G1", first_class_on_g1), row("G3", 0), row("G5", 0)];
            (route, snapshot(vec![g1, g3, g5]).into())
        };
        let all = choices::best(&Criteria::of(&want, &table, NOW), &dates.map(poll), most);
        all.iter()
            .map(|one| {
                format!("{} {} {}", one.key.train, one.key.class, &one.key.date.to_string()[9..])
            })
            .join(", ")
    };
    assert_eq!(best(0, 5), "G3 second 1, G3 second 2, G3 second 3, G1 first 1, G1 first 2");
    assert_eq!(best(1, 4), "G3 second 1, G3 second 2, G3 second 3, G1 second 1");
    assert_eq!(best(2, 4), "", "the party can be held at once");
}

#[test]
fn a_refusal_names_the_orders_own_passenger_and_hides_what_is_personal() {
    let mut rig = Rig::split(json!({}));
    let message = Some("测试甲\n E00000002 is not verified".into());
    let remark = Remark { passenger: Some(0), message };
    rig.reply(
        1,
        Reply { reason: Some(Reason::Passenger), remark, ..Reply::bare(HoldState::Refused) },
    );
    let expected = json!({
        "supplier": "east", "reason": "passenger", "passenger": 2,
        "message": "*** ******002 is not verified",
    });
    assert_eq!(rig.view()["refusal"], expected);

    let older = json!({"state": "refused", "passenger": "测试甲", "message": {"code": 7}});
    assert_eq!(serde_json::from_value::<Reply>(older).unwrap(), Reply::bare(HoldState::Refused));
}
