//! The state machine under random events, and the checks on a request.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::domain::{
    calendar::Time,
    plan::Plan,
    railway::seats::{Class, Fen, Offer},
    samples::{self, NOW, context_at, intake, order, party, request, route, row, seeded, stations},
};

#[derive(Debug, Clone)]
enum Step {
    Claim,
    /// About the hold this many before the newest.
    Answer(usize, HoldState, Reason, bool),
    Confirm,
    Cancel,
    /// Minutes pass.
    Tick(i64),
}

fn any_step() -> impl Strategy<Value = Step> {
    use HoldState::*;
    use Reason::*;
    let states =
        [Pending, Held, Held, Held, Confirming, Ticketed, Refused, Refused, Released, Expired];
    let reasons = [SoldOut, NotOnSale, Busy, Account, TripConflict, Passenger, Unknown];
    let answer = (
        0..5usize,
        prop::sample::select(states.to_vec()),
        prop::sample::select(reasons.to_vec()),
        any::<bool>(),
    );
    prop_oneof![
        6 => Just(Step::Claim),
        10 => answer.prop_map(|(age, state, reason, suits)| Step::Answer(age / 4, state, reason, suits)),
        2 => Just(Step::Confirm),
        1 => Just(Step::Cancel),
        4 => (0..20i64).prop_map(Step::Tick),
    ]
}

fn attempt(number: usize) -> Attempt {
    samples::attempt(&number.to_string())
}

fn event(step: &Step, holds: usize, now: Time) -> Event {
    let train = row("G1", &[(Class::Second, 2)]);
    match *step {
        Step::Claim => Event::Claim {
            plan: Plan::direct(Offer::new(route().date, &train, train.seats[0]), 1),
            attempt: attempt(holds + 1),
        },
        Step::Answer(age, state, reason, suits) => {
            let class = if suits { "second" } else { "standing" }.into();
            let reply = Reply {
                seats: Some(vec![Seat {
                    class,
                    coach: None,
                    seat: None,
                    berth: None,
                    ticket_number: None,
                    fare_fen: Some(Fen(100)),
                }]),
                expires_at: Some(Time(now.0 + 600_000)),
                reason: Some(reason),
                ..Reply::bare(state)
            };
            Event::Answer {
                hold: attempt(holds.saturating_sub(age)).id,
                reply,
                next: Some(attempt(holds + 1)),
            }
        }
        Step::Confirm => Event::Confirm { version: None },
        Step::Cancel => Event::Cancel(None),
        Step::Tick(_) => Event::Tick,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]
    #[test]
    fn a_hold_is_left_only_on_proof_and_only_suitable_seats_are_paid_for(
        mode in prop::sample::select(&["ticket", "hold"]),
        steps in prop::collection::vec(any_step(), 1..40),
    ) {
        let mut order = order(1, json!({"mode": mode, "deadline": "2027-01-25T13:00:00+08:00"}));
        let (mut now, mut holds, mut suitable, mut cancelled) = (NOW, 0, false, false);
        for step in steps {
            now.0 += if let Step::Tick(minutes) = step { minutes * 60_000 } else { 0 };
            let before = order.clone();
            let outcome = order.apply(event(&step, holds, now), &context_at(now));
            prop_assert_eq!(order.version, before.version + i32::from(order != before));
            prop_assert!(order == before || outcome.is_ok() && before.state.is_live());
            let open = |order: &Order| order.open_holds().next().map(|hold| hold.id.clone());
            if open(&before).is_some() && open(&order) != open(&before) {
                use HoldState::*;
                prop_assert!(matches!(step, Step::Answer(0, Ticketed | Refused | Released | Expired, ..)));
            }
            if open(&order).is_some() && open(&order) != open(&before) {
                prop_assert!(!cancelled && now < order.ends());
                (holds, suitable) = (holds + 1, false);
            }
            prop_assert_eq!(open(&order).is_some(), order.state.is_live() && order.state != State::Watching);
            suitable |= matches!(step, Step::Answer(0, HoldState::Held, _, true));
            cancelled |= matches!(step, Step::Cancel) && outcome.is_ok();
            let pays = order.open_holds().next().is_some_and(|hold| hold.next_call(None) == Call::Confirm);
            prop_assert!(!pays || suitable && !cancelled);
            if before.state == State::Confirming && !matches!(step, Step::Answer(..)) {
                prop_assert_eq!(order.state, State::Confirming);
            }
        }
    }
}

fn refusal(changes: Value) -> String {
    let (stations, mut request) = (stations(), request(changes));
    request.normalise(&stations);
    request.check(&intake(&stations)).unwrap_err().to_string()
}

#[test]
fn a_bad_request_names_its_field_and_cause() {
    let person = |id_type, id_number, ticket| json!([{"name": "测试甲", "id_type": id_type, "id_number": id_number, "ticket": ticket}]);
    let february: Vec<_> = (1..=16).map(|day| format!("2027-02-{day:02}")).collect();
    let trains: Vec<_> = (1..=61).map(|number| format!("G{number}")).collect();
    for (changes, expected) in [
        (json!({"reference": "a\u{7}"}), "reference: "),
        (json!({"mode": "buy"}), "mode: \"buy\" is not one of ticket, hold, notify"),
        (json!({"from": "suzhou"}), "from[0]: \"suzhou\" is ambiguous"),
        (json!({"to": "VNP"}), "to: 北京南 is also in from"),
        (json!({"dates": ["2027-01-24"]}), "dates: all are past"),
        (json!({"dates": ["2028-01-26"]}), "dates: 2028-01-26 is over 365 days ahead"),
        (json!({"dates": february}), "dates: lists 16; the limit is 15"),
        (json!({"trains": trains}), "trains: lists 61; the limit is 60"),
        (json!({"classes": []}), "classes: needs at least one"),
        (json!({"classes": ["second", "头等"]}), "classes[1]: \"头等\" is not a seat class"),
        (json!({"depart": "25:00-26:00"}), "depart: "),
        (json!({"deadline": "2027-01-01T00:00:00Z"}), "deadline: "),
        (json!({"priority": 6}), "priority: 6 is above"),
        (
            json!({"passengers": person("passport", "******001", "adult")}),
            "passengers[0].id_number: it is masked",
        ),
        (json!({"passengers": party(10)}), "passengers: lists 10; the limit is 9"),
        (json!({"passengers": person("passport", "E1", "child")}), "passengers: children"),
        (
            json!({"passengers": person("resident_id", "110105194912310021", "adult")}),
            "passengers[0].id_number: the resident id's checksum",
        ),
        (
            json!({"from": ["VNP", "SZH"], "to": ["AOH", "OXH", "BXP"], "dates": february[..15]}),
            "dates: with from and to they make 90 routes",
        ),
    ] {
        let refusal = refusal(changes);
        assert!(refusal.starts_with(expected), "{refusal}");
    }
}

#[test]
fn a_valid_resident_id_is_accepted_in_either_case_and_a_past_date_is_only_a_warning() {
    let passengers =
        json!([{"name": "测试甲", "id_type": "resident_id", "id_number": "11010519491231002x"}]);
    let spec =
        order(1, json!({"passengers": passengers, "dates": ["2027-01-24", "2027/2/1"]})).spec;
    assert_eq!(spec.asked.dates, [route().date]);
    assert_eq!(spec.warnings, ["dates: 2027-01-24 is past, and was dropped"]);
}

#[test]
fn limits_that_nothing_can_meet_are_warned_of() {
    let limits = json!({"trains": ["G9"], "train_types": ["D"], "arrive_by": "2027-01-31T00:00:00Z", "max_fare_fen": 0});
    let warnings = order(1, limits).spec.warnings;
    let fields: Vec<_> = warnings.iter().flat_map(|warning| warning.split(':').next()).collect();
    assert_eq!(fields, ["trains", "arrive_by", "max_fare_fen"]);
}

#[test]
fn a_hold_that_breaks_the_order_is_released() {
    let train = row("G1", &[(Class::Second, 2)]);
    let seat = |class: &str, fare| Seat {
        class: class.into(),
        coach: None,
        seat: None,
        berth: None,
        ticket_number: None,
        fare_fen: fare,
    };
    let at_cap = || seat("二等座", Some(Fen(70_000)));
    for (seats, call) in [
        (vec![at_cap(), at_cap()], Call::Get),
        (vec![at_cap()], Call::Release),
        (vec![at_cap(), seat("standing", Some(Fen(100)))], Call::Release),
        (vec![at_cap(), seat("second", Some(Fen(70_001)))], Call::Release),
        (vec![at_cap(), seat("second", None)], Call::Release),
    ] {
        let mut order = order(1, json!({"max_fare_fen": 70_000, "passengers": party(2)}));
        let around = &context_at(NOW);
        let offer = Offer::new(route().date, &train, train.seats[0]);
        order
            .apply(Event::Claim { plan: Plan::direct(offer, 2), attempt: attempt(1) }, around)
            .unwrap();
        let reply = Reply { seats: Some(seats), ..Reply::bare(HoldState::Held) };
        order.apply(Event::Answer { hold: attempt(1).id, reply, next: None }, around).unwrap();
        assert_eq!(order.open_holds().next().unwrap().next_call(None), call, "{order:?}");
    }
}

/// Takes an order through steps, under the hold ids 1, 2 and so on. Returns the last one's entries.
fn walk(order: &mut Order, holds: &mut usize, steps: &[Step]) -> Vec<HistoryEntry> {
    let mut entries = Vec::new();
    for step in steps {
        entries = order.apply(event(step, *holds, NOW), &context_at(NOW)).unwrap();
        *holds += usize::from(matches!(step, Step::Claim));
    }
    entries
}

fn answer(state: HoldState) -> Step {
    Step::Answer(0, state, Reason::Unknown, true)
}

#[test]
fn a_version_confirms_only_the_hold_that_was_seen_and_may_be_repeated() {
    let (mut order, mut holds) = (order(1, json!({"mode": "hold"})), 0);
    walk(&mut order, &mut holds, &[Step::Claim, answer(HoldState::Held)]);
    let first = order.version;
    walk(&mut order, &mut holds, &[answer(HoldState::Released)]);
    order.progress.memory.shunned.clear();
    walk(&mut order, &mut holds, &[Step::Claim, answer(HoldState::Held)]);
    let second = order.version;
    let confirms = |order: &mut Order, version: i32| {
        order.apply(Event::Confirm { version: Some(version) }, &context_at(NOW)).is_ok()
    };
    assert_eq!((confirms(&mut order, first), order.state), (false, State::Held));
    assert_eq!([second, second, first].map(|seen| confirms(&mut order, seen)), [true, true, false]);
    walk(&mut order, &mut holds, &[answer(HoldState::Ticketed)]);
    assert!(confirms(&mut order, second));
}

#[test]
fn a_pause_stops_a_claim_and_the_move_to_the_next_supplier() {
    let busy = Step::Answer(0, HoldState::Refused, Reason::Busy, true);
    for paused in [json!({"booking": true}), json!({"suppliers": ["east"]})] {
        let around = Context { paused: serde_json::from_value(paused).unwrap(), ..context_at(NOW) };
        let mut order = order(1, json!({}));
        assert!(order.apply(event(&Step::Claim, 0, NOW), &around).is_err());
        walk(&mut order, &mut 0, &[Step::Claim]);
        order.apply(event(&busy, 1, NOW), &around).unwrap();
        assert_eq!(order.state, State::Watching);
    }
}

#[test]
fn a_late_ticket_is_adopted_while_the_order_lives_and_is_unwanted_once_it_has_ended() {
    let cases: [(&[Step], &[Kind], Option<&str>); 4] = [
        (&[], &[Kind::HoldAdopted, Kind::Ticketed], None),
        (&[Step::Claim], &[Kind::HoldAdopted, Kind::Ticketed], Some("2")),
        (&[Step::Claim, answer(HoldState::Ticketed)], &[Kind::TicketUnwanted], None),
        (&[Step::Cancel], &[Kind::TicketUnwanted], None),
    ];
    for (meanwhile, kinds, given_back) in cases {
        let (mut order, mut holds) = (order(1, json!({})), 0);
        walk(&mut order, &mut holds, &[Step::Claim]);
        let (hold, reply) = (attempt(1).id, Reply::bare(HoldState::Released));
        let by_hand = Event::Resolve { hold, reply, reason: "by phone".into() };
        let abandoned =
            order.apply(by_hand, &context_at(NOW)).unwrap().remove(0).abandoned.unwrap();
        order.progress.memory.shunned.clear();
        walk(&mut order, &mut holds, meanwhile);

        let reply = Reply::bare(HoldState::Ticketed);
        let late = Event::LateTicket { hold: abandoned.into(), reply };
        let entries = order.apply(late, &context_at(NOW)).unwrap();
        assert_eq!(entries.iter().map(|entry| entry.kind).collect::<Vec<_>>(), kinds);
        assert_eq!(entries[0].abandoned.as_ref().map(|hold| &*hold.id.0), given_back);
        assert_eq!(order.has_ticket_from(&attempt(1).id), kinds.len() == 2);
    }
}

#[test]
fn a_document_is_listed_once_but_for_children_on_an_adults() {
    let accepts = |party: &[(&str, &str, &str)]| {
        let person = |(name, number, ticket): &(&str, &str, &str)| json!({"name": name, "id_type": "passport", "id_number": number, "ticket": ticket});
        let mut request =
            request(json!({"passengers": Value::from_iter(party.iter().map(person))}));
        request.normalise(&stations());
        request.check(&intake(&stations())).is_ok()
    };
    let adult = ("甲", "E1", "adult");
    assert!(accepts(&[("甲", "E1", "child"), adult, ("甲", "E1", "child")]));
    assert!(accepts(&[adult, ("乙", "E2", "child")]));
    assert!(!accepts(&[adult, ("甲", "E1", "student")]));
    assert!(!accepts(&[adult, ("乙", " e1", "adult")]));
    assert!(!accepts(&[adult, ("乙", "E2", "child"), ("丙", "E2", "child")]));
}

#[test]
fn warnings_about_students_and_one_city_outlast_an_amendment() {
    let student =
        json!([{"name": "甲", "id_type": "passport", "id_number": "E1", "ticket": "student"}]);
    let changes = json!({"to": "BXP", "same_city": true, "passengers": student, "max_fare_fen": 0});
    let mut order = order(1, changes);
    let amendment = json!({"dates": ["2027-02-02"], "max_fare_fen": null});
    let amend = Event::Amend(serde_json::from_value::<Amendment>(amendment).unwrap().into());
    order.apply(amend, &context_at(NOW)).unwrap();
    let fields = order.spec.warnings.iter().flat_map(|warning| warning.split(':').next());
    assert_eq!(fields.collect::<Vec<_>>(), ["same_city", "passengers"]);
}

#[test]
fn an_order_stored_with_one_city_widened_at_both_ends_keeps_its_direction() {
    let mut order = order(1, json!({"to": "BXP", "same_city": true}));
    let city = stations().city_of(&order.spec.asked.to[0]).to_vec();
    order.spec.widened = Some((city.clone(), city));
    let serves = |from, to| {
        order.want().terms.serves(crate::domain::samples::pair(from, to), None, &stations())
    };
    assert_eq!([serves("VNP", "BXP"), serves("BXP", "VNP")], [true, false]);
}

#[test]
fn sold_out_slows_every_order_an_unknown_reason_only_this_one_and_busy_none() {
    let backs_off = |reason| {
        let mut order = order(1, json!({}));
        walk(&mut order, &mut 0, &[Step::Claim]);
        let reply = Reply { reason: Some(reason), ..Reply::bare(HoldState::Refused) };
        order
            .apply(Event::Answer { hold: attempt(1).id, reply, next: None }, &context_at(NOW))
            .unwrap();
        (order.progress.refused.is_some(), !order.progress.memory.shunned.is_empty())
    };
    let reasons = [Reason::SoldOut, Reason::Unknown, Reason::Busy, Reason::Account];
    assert_eq!(
        reasons.map(backs_off),
        [(true, false), (false, true), (false, false), (false, false)]
    );
}

#[test]
fn purchases_leave_by_priority_and_age_and_ahead_of_every_question_and_repeat() {
    let calls = [
        (Call::Confirm, 9, 5, false),
        (Call::Put, 2, 0, false),
        (Call::Put, 3, 0, false),
        (Call::Get, 1, 9, false),
        (Call::Put, 1, 0, true),
    ];
    let ranks = calls.map(|(call, id, priority, repeat)| call.rank(OrderId(id), priority, repeat));
    assert!(ranks.is_sorted(), "{ranks:?}");
}

#[test]
fn a_claim_for_an_order_whose_time_has_run_out_ends_it() {
    let mut order = order(1, json!({}));
    let late = order.ends();
    order.apply(event(&Step::Claim, 0, late), &context_at(late)).unwrap();
    assert_eq!((order.state, order.open_holds().next()), (State::Expired, None));
}
