//! Feeds the parser that `FUZZ_TARGET` names, and what stands behind it. `scripts/fuzz` runs it.

#![no_main]

use std::{env, io::Cursor, sync::LazyLock, time::Duration};

use indicatif::ProgressBar;
use seatwatch::internals::{
    Day, Reply, Route, Source, Stations, Time, Window, parse, read, script, verdicts, want,
};
use serde_json::json;

const NOW: Time = Time(1_800_849_600_000);
static STATIONS: LazyLock<Stations> = LazyLock::new(|| Stations::parse(&script(0)).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match env::var("FUZZ_TARGET").as_deref() {
        Ok("reply") => {
            reply(bytes);
            reply(json!({"status": true, "data": {"result": [text]}}).to_string().as_bytes());
        }
        Ok("stations") => stations(&text),
        Ok("dates") => dates(&text),
        Ok("import") => import(bytes),
        other => panic!("FUZZ_TARGET is {other:?}"),
    }
});

fn reply(body: &[u8]) {
    let Ok(Reply::Trains(snapshot)) = parse(body, None, &STATIONS) else { return };
    assert_eq!(parse(body, Some(snapshot.digest), &STATIONS), Ok(Reply::Unchanged));
    let order = json!({
        "reference": "a", "mode": "notify", "from": "北京", "to": "上海", "same_city": true,
        "dates": ["2027-02-01"], "classes": ["second", "standing"],
    });
    let want = want(order, &STATIONS, NOW).unwrap();
    let route: Route = want.itinerary.routes().next().unwrap();
    serde_json::to_string(&(
        verdicts(&want, route, &snapshot, &STATIONS, Duration::ZERO, NOW),
        &snapshot,
    ))
    .unwrap();
}

fn stations(script: &str) {
    let Ok(table) = Stations::parse(script) else { return };
    for station in table.all() {
        assert!(table.city_of(&station.code).contains(&station.code));
        assert!(table.resolve(&station.name).is_ok());
        table.resolve(&station.city).ok();
    }
}

fn dates(text: &str) {
    if let Ok(day) = Day::typed(text, NOW.day()) {
        assert_eq!(day.to_string().parse(), Ok(day));
        assert_eq!(day.at(0).day(), day);
    }
    if let Ok(window) = text.parse::<Window>() {
        assert_eq!(window.to_string().parse(), Ok(window));
    }
    if let Ok(time) = text.parse::<Time>() {
        assert_eq!(time.to_string().parse(), Ok(time));
    }
}

fn import(file: &[u8]) {
    let source = || Ok(Source::Csv(Box::new(Cursor::new(file.to_vec())), 0, None));
    let outcome = read(source, &ProgressBar::hidden(), drop, |entry| {
        entry.order.map(|order| want(order, &STATIONS, NOW)).ok();
        Ok(())
    });
    outcome.ok();
}
