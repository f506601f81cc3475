//! The command line, as a user types it.

use std::{fs, process::Command};

use harness::{
    Alone, Api, Process, Signal, Sim, day, free_port, items, seatwatch, servers::run, wait_for,
    wait_until,
};
use serde_json::{Value, json};

pub fn typed(line: &str) -> Command {
    let mut command = seatwatch();
    command.args(line.split(' ')).env("SEATWATCH_RAILWAY__QUERY__RATE", "99");
    command
}

pub fn client(api: &Api, line: &str) -> Command {
    let mut command = typed(line);
    command.env("SEATWATCH_URL", &api.url).env("SEATWATCH_KEY", &api.key);
    command
}

/// Standard output and then standard error, of a command that must fail.
pub fn failure(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success());
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn the_demo_makes_tickets_prints_an_order_that_works_and_stops_cleanly() {
    let (port, mut command) = (free_port(), typed("demo"));
    command.env("SEATWATCH_NODE__LISTEN", format!("127.0.0.1:{port}"));
    let mut demo = Process::start("demo", command, Signal::SIGKILL);
    for kind in ["split", "one-by-one", "longer", "transfer", "berth"] {
        wait_until(kind, || demo.output().contains(&format!("{kind:<10} ticketed ")));
    }
    let output = demo.output();
    let quoted: Vec<&str> =
        output.lines().find(|line| line.contains("curl")).unwrap().split('\'').collect();
    let api = Api::new(port, quoted[1].trim_start_matches("Authorization: Bearer "));
    api.reaches(&api.place(&serde_json::from_str(quoted[5]).unwrap()), "ticketed");
    assert!(demo.terminate().success());
}

#[test]
fn query_lines_up_chinese_text_and_suggests_a_station() {
    let sim = Sim::start(&[]);
    let query = |trip: &str| typed(&format!("query {trip} --railway {}", sim.url("")));
    let table =
        run(&mut query(&format!("北京 shanghai {}", day(3).replace("-0", "-").replace('-', "/"))));
    let width =
        |text: &str| text.chars().map(|c| if c > '\u{2e80}' { 2 } else { 1 }).sum::<usize>();
    let columns: Vec<usize> =
        table.lines().filter_map(|line| Some(width(line.split_once("sold out")?.0))).collect();
    assert_eq!(columns, [columns[0]; 14], "{table}");
    assert!(failure(&mut query("北京 上海红桥 tomorrow")).contains("did you mean 上海虹桥"));
    assert!(failure(&mut query(&format!("北京 上海 {}", day(30)))).contains("not on sale until"));
}

/// Watches G1, and alerts the inbox `me`.
fn watch(sim: &Sim, dates: &str) -> Process {
    let mut command = typed(&format!(
        "watch 北京 上海 {dates} --train G1 --class 二等座 --period 200ms --railway {} --alert webhook={}",
        sim.url(""),
        sim.url("/sim/inbox/me"),
    ));
    command.env("SEATWATCH_RAILWAY__CLOSED", "[]");
    Process::start("watch", command, Signal::SIGKILL)
}

#[test]
fn watch_tells_of_seats_however_long_its_channel_is_down() {
    let (sim, date) = (Sim::start(&[]), day(3));
    sim.answer("me", 503, "");
    sim.release(&date, "G1", "second", 1);
    let _watch = watch(&sim, &date);
    wait_until("five tries", || sim.inbox("me").len() >= 5);
    sim.answer("me", 200, "");
    let told = wait_for("a sixth", || sim.inbox("me").pop().filter(|last| last["status"] == 200));
    assert!(told.to_string().contains("SEATS FOUND"), "{told}");
}

#[test]
fn watch_says_when_the_railway_has_refused_it_for_long() {
    let sim = Sim::start(&[]);
    sim.faults("railway", json!({"status": 429, "retry_after": 300}));
    let _watch = watch(&sim, &day(3));
    let alert = wait_for("an alert", || sim.inbox("me").pop()).to_string();
    assert!(alert.contains("Seats are NOT being watched"), "{alert}");
}

#[test]
fn watch_alerts_once_while_seats_stay_and_says_what_waits_for_presale() {
    let (sim, date) = (Sim::start(&[]), day(3));
    let mut watch = watch(&sim, &format!("{date} {}", day(30)));
    wait_until("the first table", || watch.output().contains("Waiting for presale"));
    sim.release(&date, "G3", "second", 1);
    sim.release(&date, "G1", "second", 2);
    let alert = wait_for("an alert", || sim.inbox("me").pop())["body"].to_string();
    assert!(
        alert.contains("G1 北京南 → 上海虹桥 06:30 二等座 × 2") && !alert.contains("G3"),
        "{alert}"
    );
    sim.polls(10);
    assert_eq!(sim.inbox("me").len(), 1);
    assert!(watch.terminate().success());
}

#[test]
fn importing_twice_adds_nothing_and_an_export_runs_no_formula() {
    let rig = Alone::start("");
    let rows = [("A-1", "上海虹桥"), ("A-2", "巴黎"), ("=1+1", "上海")].map(|(reference, to)| {
        format!("{reference},北京南,{to},{},二等座,@测试甲,护照,E1\n", rig.date)
    });
    let file = rig.node.path("orders.csv");
    fs::write(
        &file,
        format!("订单号,出发站,到达站,日期,席别,姓名,证件类型,证件号\n{}", rows.concat()),
    )
    .unwrap();
    let orders = |line: &str| client(&rig.client, &format!("orders {line}"));
    for (option, tally) in
        [(" --dry-run", "2 would be imported, 0"), ("", "2 imported, 0"), ("", "0 imported, 2")]
    {
        let said = failure(&mut orders(&format!("import {}{option}", file.display())));
        assert!(said.starts_with(tally) && said.contains("row 3: to[0]: \"巴黎\""), "{said}");
    }
    let export = run(&mut orders("export"));
    assert!(export.contains(",'=1+1,") && export.contains(",'@测试甲,"), "{export}");
    assert!(run(&mut orders("cancel A-1")).contains("is cancelled"));
    assert!(run(&mut orders("show A-1")).contains("order.cancelled"));
    let listed: Value =
        serde_json::from_str(&run(&mut orders("list --state watching --json"))).unwrap();
    assert_eq!(items(&listed["orders"]).len(), 1);
}

#[test]
fn an_operator_works_from_the_command_line() {
    let rig = Alone::start("");
    let admin = |line: &str| run(&mut client(&rig.node.admin, line));
    let document = |line: &str| serde_json::from_str::<Value>(&admin(line)).unwrap();
    admin("frequency set 2s");
    let frequency = document("frequency --json");
    assert_eq!(frequency["period_ms"], 2000);
    assert_eq!(document("cluster --json")["leader"], "a");
    assert!(admin("distributors create 新旅行社").contains("whsec_"));
    assert_eq!(document("distributors --json")["distributors"][1]["name"], "新旅行社");
    assert!(failure(&mut client(&rig.client, "cluster")).contains("admin key"));
}

#[test]
fn check_names_what_is_wrong() {
    let rig = Alone::start("");
    let check = || {
        let mut command = typed("check --config settings.toml");
        command.current_dir(&rig.node.dir);
        command
    };
    assert!(run(&mut check()).contains("ok      supplier east"));
    assert!(
        failure(check().env("SEATWATCH_SUPPLIERS__0__TOKEN", "wrong"))
            .contains("FAILED  supplier east: HTTP 401")
    );
    let closed = format!("127.0.0.1:{}", harness::free_port());
    let said =
        failure(check().env("SEATWATCH_RAILWAY__GRAB__PROXIES", format!("['http://{closed}']")));
    assert!(said.contains(&format!("FAILED  grab proxies: {closed} does not answer")), "{said}");
    assert!(failure(check().env("SEATWATCH_POLLING__PERIOD", "1ms")).contains("polling.period"));
}

#[test]
fn supplier_check_passes_the_simulator_and_fails_one_that_holds_another_class() {
    let sim = Sim::start(&[]);
    let check = || typed(&format!("supplier check {} --token sim-token", sim.url("/supplier")));
    run(&mut check());
    sim.faults("supplier", json!({"class": "standing"}));
    assert!(failure(&mut check()).contains("FAILED"));
}
