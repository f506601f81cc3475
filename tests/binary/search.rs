//! Finding orders, in the index and beyond it, on each database.

use harness::{Alone, Api, day, items, servers, text, wait_until};
use serde_json::{Value, json};

/// More than a search reads of the orders that are not indexed yet.
const CROWD: usize = 600;

/// The references of all that it finds, by pages of `limit`. `None` while the index is behind.
fn find(api: &Api, mut search: Value, limit: usize) -> Option<Vec<String>> {
    let mut references = Vec::new();
    search["limit"] = limit.into();
    loop {
        let mut page = api.ok("POST", "/v1/orders/search", &search);
        if page["complete"] == false {
            return None;
        }
        references.extend(items(&page["orders"]).iter().map(|one| text(&one["reference"]).into()));
        search["cursor"] = page["next_cursor"].take();
        if search["cursor"].is_null() {
            return Some(references);
        }
    }
}

fn passenger(name: &str, number: &str) -> Value {
    json!([{"name": name, "id_type": "passport", "id_number": number}])
}

fn orders_are_found(settings: &str) {
    let rig = Alone::start(settings);
    let admin = &rig.node.admin;
    let check = |search: Value, expected: &[&str]| {
        assert_eq!(find(admin, search.clone(), 1).unwrap(), expected, "{search}");
    };
    rig.sim.release(&rig.date, "G3", "second", 1);
    let sold = json!({"trains": ["G3"], "passengers": passenger("Li Lei", "P7654321")});
    let sold = rig.client.reaches(&rig.place("Trip-1", sold), "ticketed");
    let waiting = json!({
        "from": "北京西", "to": "西安北", "dates": [day(5)], "trains": [],
        "passengers": passenger("韩梅梅", "P1111111"),
    });
    let waiting = rig.place("tRIP_2", waiting);
    let ticket_number = &sold["ticket"]["ticket_number"];
    let check_all = || {
        check(json!({"name": "ＬＩ  lei"}), &["Trip-1"]);
        check(json!({"name": "Li"}), &[]);
        check(json!({"id_number": " p7654321"}), &["Trip-1"]);
        check(json!({"ticket_number": ticket_number}), &["Trip-1"]);
        check(json!({"train": "g3", "date": rig.date, "supplier": "east"}), &["Trip-1"]);
        check(json!({"supplier": "east"}), &["Trip-1"]);
        check(json!({"supplier": "east", "state": "watching"}), &[]);
        check(json!({"train": "G3", "state": "watching"}), &[]);
        check(json!({"from": "北京", "to": "xian"}), &["tRIP_2"]);
        check(json!({"from": "北京西", "name": "Li Lei"}), &[]);
        check(json!({"date": day(5), "since": day(-1), "until": day(1)}), &["tRIP_2"]);
        check(json!({"date": day(5), "until": day(-2)}), &[]);
        check(json!({"reference_prefix": "TRIP"}), &["Trip-1", "tRIP_2"]);
        check(json!({"reference_prefix": "trip", "newest_first": true}), &["tRIP_2", "Trip-1"]);
        check(json!({"reference_prefix": "trip_"}), &["tRIP_2"]);
        check(json!({"reference_prefix": "%"}), &[]);
        check(json!({"reference": "trip-1"}), &[]);
    };
    check_all();

    // Once the crowd is found whole, the two before it are in the index.
    rig.place_many(CROWD);
    wait_until("the index", || find(admin, json!({"name": "测试甲"}), 1000).is_some());
    let mut crowd: Vec<String> = (0..CROWD).map(|number| number.to_string()).collect();
    assert_eq!(find(admin, json!({"name": "测试甲", "train": "G1"}), 250).unwrap(), crowd);
    crowd.reverse();
    assert_eq!(find(admin, json!({"train": "G1", "newest_first": true}), 250).unwrap(), crowd);
    check_all();

    let corrected = json!({"passengers": passenger("韩美美", "P2222222"), "to": "郑州东"});
    rig.client.ok("PATCH", &format!("/v1/orders/{waiting}"), &corrected);
    check(json!({"name": "韩梅梅"}), &[]);
    check(json!({"name": "韩美美", "id_number": "P2222222", "to": "郑州"}), &["tRIP_2"]);
    rig.sim.release(&rig.date, "G3", "second", 1);
    let later = json!({"trains": ["G3"], "passengers": passenger("Han Mei", "P3333333")});
    rig.client.reaches(&rig.place("later", later), "ticketed");
    check(json!({"supplier": "east"}), &["Trip-1", "later"]);
    check(json!({"supplier": "east", "newest_first": true}), &["later", "Trip-1"]);

    let (status, problem) = admin.call("POST", "/v1/orders/search", &json!({"from": "北平"}));
    assert_eq!((status, text(&problem["field"])), (422, "from"));
}

#[test]
fn on_sqlite_orders_are_found_by_all_that_a_customer_can_tell() {
    orders_are_found("");
}

#[test]
#[ignore = "needs PostgreSQL; scripts/test installs it"]
fn on_postgres_orders_are_found_and_the_index_holds_no_passenger() {
    let sql = servers::postgres("");
    orders_are_found(&format!("database.url = '{}'", servers::postgres_url(sql.port)));
    let types = "SELECT string_agg(DISTINCT data_type, ',') FROM information_schema.columns \
                 WHERE table_name = 'search_terms'";
    assert_eq!(servers::ask_postgres(&sql, types).trim(), "bigint");
}

#[test]
#[ignore = "needs MariaDB; scripts/test installs it"]
fn on_mariadb_orders_are_found() {
    let sql = servers::mariadb();
    orders_are_found(&format!("database.url = '{}'", servers::mariadb_url(sql.port)));
}
