//! Reads a row's cells into the fields of an order. The node checks the rest.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{
    amount,
    cells::{Cells, SLASHES, is_scientific, says_no_limit, split, unguarded, word, yes_or_no},
    columns::REQUIRED,
    passengers, places, times,
};
use crate::domain::{
    calendar::{Day, Window},
    message::{Arg, Message, msg},
    text::Invalid,
};

const LIMITS: [&str; 19] = [
    "trains",
    "exclude_trains",
    "train_types",
    "depart",
    "arrive_by",
    "max_fare",
    "max_fare_fen",
    "deadline",
    "split",
    "places",
    "suppliers",
    "longer_ride_before",
    "longer_ride_after",
    "max_extra",
    "longer_ride_max_extra_fen",
    "transfer",
    "transfer_via",
    "transfer_min_wait",
    "transfer_max_wait",
];

/// The first row gives the order, and every row gives passengers.
pub fn order(rows: &[Cells], today: Day) -> Result<Value, Invalid> {
    if let Some(field) = REQUIRED.into_iter().find(|field| !rows[0].contains_key(field)) {
        return Err(Invalid::new(field, msg::cell_empty()));
    }
    let mut order = json!({});
    for (&field, cell) in rows[0].iter().filter(|(field, _)| !passengers::FIELDS.contains(field)) {
        if LIMITS.contains(&field) && says_no_limit(cell) {
            continue;
        }
        *slot(&mut order, field) =
            value(field, cell, today).map_err(|cause| Invalid::new(field, cause))?;
    }
    check_options(&mut order, &rows[0])?;
    order["passengers"] = passengers::of_party(rows)?.into();
    places::move_from_classes(&mut order)?;
    Ok(order)
}

/// Where a column goes in an order.
fn slot<'a>(order: &'a mut Value, field: &str) -> &'a mut Value {
    let within = |outer: &'static str| Some((outer, field.strip_prefix(outer)?.strip_prefix('_')?));
    match (field, within("longer_ride").or(within("transfer"))) {
        (_, Some((outer, inner))) => &mut order[outer][inner],
        ("max_extra", _) => &mut order["longer_ride"]["max_extra_fen"],
        ("max_fare", _) => &mut order["max_fare_fen"],
        _ => &mut order[field],
    }
}

/// An option has several columns, and they must agree on whether it is wanted.
fn check_options(order: &mut Value, row: &Cells) -> Result<(), Invalid> {
    let longer = &order["longer_ride"];
    let has_stops =
        ["before", "after"].iter().any(|end| longer[end].as_i64().is_some_and(|n| n != 0));
    if has_stops && longer["max_extra_fen"].is_null() {
        return Err(Invalid::new("max_extra", msg::extra_needed()));
    }
    let is_declined = row.get("transfer").is_some_and(|cell| yes_or_no(cell) == Some(false));
    if is_declined && !order["transfer"]["via"].is_null() {
        return Err(Invalid::new("transfer", msg::transfer_declined()));
    }
    let is_asked = row.get("transfer").is_some() || !order["transfer"]["via"].is_null();
    if !is_asked && !order["transfer"].is_null() {
        return Err(Invalid::new("transfer", msg::transfer_unclear()));
    }
    let has_no_extra = longer["max_extra_fen"].is_null();
    if let Some(fields) = order.as_object_mut() {
        fields.retain(|name, _| {
            !(name == "longer_ride" && has_no_extra || name == "transfer" && is_declined)
        });
    }
    Ok(())
}

fn value(field: &str, cell: &str, today: Day) -> Result<Value, Message> {
    let narrow: String = cell.nfkc().collect();
    let not = |what: fn(Arg) -> Message| what(Arg::typed(cell));
    Ok(match field {
        "reference" if is_scientific(cell) => return Err(msg::rounded()),
        "reference" => unguarded(&cell.chars().map(narrow_digit).collect::<String>()).into(),
        "dates" => json!(times::dates(&narrow, today)?),
        "mode" | "split" | "places" => word(cell).into(),
        "depart" => json!(cell.parse::<Window>()?),
        "arrive_by" | "deadline" => {
            times::time(&narrow, today).ok_or_else(|| not(msg::not_a_sheet_time))?.into()
        }
        "metadata" => serde_json::from_str(cell).map_err(|_| not(msg::not_metadata))?,
        "same_city" | "waitlist" => yes_or_no(cell).ok_or_else(|| not(msg::not_yes_or_no))?.into(),
        // Either a yes, or the stations to change at.
        "transfer" if yes_or_no(cell).is_some() => json!({}),
        "transfer" => json!({"via": split(&narrow, &SLASHES)}),
        "max_fare" | "max_extra" => amount::fen(&narrow)?.into(),
        "transfer_min_wait" | "transfer_max_wait" => {
            let minutes = amount::whole_number(narrow.trim_end_matches("分钟").trim());
            minutes.ok_or_else(|| not(msg::not_minutes))?.into()
        }
        "max_fare_fen"
        | "seats"
        | "priority"
        | "longer_ride_before"
        | "longer_ride_after"
        | "longer_ride_max_extra_fen" => {
            amount::whole_number(&narrow).ok_or_else(|| not(msg::not_a_whole_number))?.into()
        }
        "trains" | "exclude_trains" if is_grouped_number(&narrow) => {
            json!([narrow.replace(',', "")])
        }
        "classes" if !narrow.is_ascii() => json!(split(&narrow, &['/', ' '])),
        "trains" | "exclude_trains" | "train_types" => json!(split(&narrow, &['/', ' '])),
        _ => json!(split(&narrow, &SLASHES)),
    })
}

/// Whether two cells of one column say the same, such as `600` and `600.00`.
pub fn agree(field: &str, one: &str, other: &str, today: Day) -> bool {
    one == other || value(field, one, today).is_ok_and(|one| value(field, other, today) == Ok(one))
}

/// A spreadsheet may show train 1461 as `1,461`. No train has a number of one digit.
fn is_grouped_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1'..=b'9', b',', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
}

fn narrow_digit(c: char) -> char {
    if ('０'..='９').contains(&c) { c.nfkc().next().unwrap_or(c) } else { c }
}
