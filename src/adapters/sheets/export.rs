//! Orders as a CSV file that a spreadsheet opens as it is.

use itertools::Itertools;
use serde_json::Value;

use super::journey::{self, StationNames};
use crate::{
    adapters::json::{field, items},
    domain::{calendar::Time, text::inert},
};

/// JSON pointers into an order; `*` stands for each passenger.
pub const COLUMNS: [&str; 41] = [
    "id",
    "reference",
    "state",
    "created_at",
    "mode",
    "from",
    "to",
    "same_city",
    "dates",
    "trains",
    "exclude_trains",
    "train_types",
    "classes",
    "depart",
    "arrive_by",
    "max_fare_fen",
    "deadline",
    "priority",
    "seats",
    "*name",
    "*id_type",
    "*id_number",
    "*ticket",
    "ticket/date",
    "ticket/train",
    "ticket/from",
    "ticket/to",
    "ticket/class",
    "ticket/total_fen",
    "ticket/supplier",
    "ticket/ticket_number",
    "split",
    "longer_ride/before",
    "longer_ride/after",
    "longer_ride/max_extra_fen",
    "transfer/via",
    "transfer/min_wait",
    "transfer/max_wait",
    "places",
    "*berth",
    "*seat",
];
/// These follow, and speak of all the parts of an order's plan. `ticket` has only the first.
const PLAN_COLUMNS: [&str; 4] =
    ["ticket_all_numbers", "ticket_all_total_fen", "ticket_all_extra_fen", "ticket_plan"];
/// New columns go last, so that a sheet which reads the others by their places keeps working.
pub const LATER_COLUMNS: [&str; 4] = ["waitlist", "suppliers", "metadata", "distributor"];
/// What a statement has.
const SALE_COLUMNS: [&str; 8] = [
    "ticket_from_name",
    "ticket_to_name",
    "ticket_issued_at",
    "ticket_hold_id",
    "ticket_seats",
    "ticket_all_suppliers",
    "ticket_refund_fen",
    "ticket_fee_fen",
];

/// The start of a file.
pub fn header() -> Vec<u8> {
    let title = |column: &str| column.replace("/ticket", "").replace('/', "_").replace('*', "");
    let columns = COLUMNS.into_iter().chain(PLAN_COLUMNS).chain(LATER_COLUMNS).chain(SALE_COLUMNS);
    // Without this mark, Excel reads Chinese text in the local code page.
    format!("\u{feff}{}\n", columns.map(title).join(",")).into_bytes()
}

/// A row for each order, which is as the API shows it.
pub fn rows(orders: &[Value], names: &StationNames) -> Vec<u8> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for order in orders {
        let cells = COLUMNS.map(|column| cell(order, column));
        let cells = cells.into_iter().chain(plan_cells(order, names));
        let cells = cells.chain(LATER_COLUMNS.map(|column| cell(order, column)));
        let row = cells.chain(sale_cells(order, names)).map(inert);
        csv.write_record(row).expect("rows of one length are written to memory");
    }
    csv.into_inner().expect("it is written to memory")
}

fn cell(order: &Value, column: &str) -> String {
    let Some(name) = column.strip_prefix('*') else { return field(order, column) };
    let each = items(&order["passengers"]).iter().map(|one| field(one, name));
    if each.clone().all(|text| text.is_empty()) {
        return String::new();
    }
    each.map(|text| if text.is_empty() { "any".into() } else { text }).join("、")
}

fn plan_cells(order: &Value, names: &StationNames) -> [String; 4] {
    let parts = items(&order["tickets"]);
    let sum = |name: &str| {
        let sum: Option<u64> = parts.iter().map(|part| part[name].as_u64()).sum();
        sum.filter(|_| !parts.is_empty()).map(|sum| sum.to_string()).unwrap_or_default()
    };
    let numbers = parts.iter().map(|part| field(part, "ticket_number"));
    [
        numbers.filter(|number| !number.is_empty()).join("、"),
        sum("total_fen"),
        sum("extra_fen"),
        journey::lines(order, names).join(" | "),
    ]
}

fn sale_cells(order: &Value, names: &StationNames) -> [String; 8] {
    let issued = items(&order["tickets"]).iter().filter(|part| part["issued"] == true);
    let each = |cell: &dyn Fn(&Value) -> String| issued.clone().map(cell).join("、");
    let seat = |seat: &Value| {
        let words = ["coach", "seat", "berth", "ticket_number"].map(|name| field(seat, name));
        words.iter().filter(|word| !word.is_empty()).join(" ")
    };
    let refunded = |name: &str| {
        let sums = items(&order["refunds"]).iter().filter_map(|refund| refund[name].as_u64());
        sums.sum1::<u64>().map(|sum| sum.to_string()).unwrap_or_default()
    };
    [
        each(&|part| names.of(part, "from")),
        each(&|part| names.of(part, "to")),
        each(&|part| field(part, "issued_at").parse().map(Time::in_beijing).unwrap_or_default()),
        each(&|part| field(part, "hold_id")),
        each(&|part| items(&part["seats"]).iter().map(seat).join("、")),
        each(&|part| field(part, "supplier")),
        refunded("refund_fen"),
        refunded("fee_fen"),
    ]
}
