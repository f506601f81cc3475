//! Reads a row's cells into the fields of an order. The node checks the rest.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{
    amount,
    cells::{Cells, NO_LIMIT, ROUNDED, SLASHES, is_scientific, split, unguarded, word},
    columns::REQUIRED,
    passengers, times,
};
use crate::domain::{
    calendar::{Day, Window},
    text::{self, Invalid},
};

const LIMITS: [&str; 8] = [
    "trains",
    "exclude_trains",
    "train_types",
    "depart",
    "arrive_by",
    "max_fare",
    "max_fare_fen",
    "deadline",
];

/// The first row gives the order, and every row gives passengers.
pub fn order(rows: &[Cells], today: Day) -> Result<Value, Invalid> {
    if let Some(field) = REQUIRED.into_iter().find(|field| !rows[0].contains_key(field)) {
        return Err(Invalid::new(field, "the cell is empty"));
    }
    let mut order = json!({});
    for (&field, cell) in rows[0].iter().filter(|(field, _)| !passengers::FIELDS.contains(field)) {
        if LIMITS.contains(&field) && NO_LIMIT.contains(&text::code(cell).as_str()) {
            continue;
        }
        let name = if field == "max_fare" { "max_fare_fen" } else { field };
        order[name] = value(field, cell, today).map_err(|cause| Invalid::new(field, cause))?;
    }
    order["passengers"] = passengers::of_party(rows)?.into();
    Ok(order)
}

fn value(field: &str, cell: &str, today: Day) -> Result<Value, String> {
    let narrow: String = cell.nfkc().collect();
    let not = |what: &str| format!("{cell:?} is not {what}");
    Ok(match field {
        "reference" if is_scientific(cell) => return Err(ROUNDED.into()),
        "reference" => unguarded(&cell.chars().map(narrow_digit).collect::<String>()).into(),
        "dates" => json!(times::dates(&narrow, today)?),
        "mode" => word(cell).into(),
        "depart" => json!(cell.parse::<Window>()?),
        "arrive_by" | "deadline" => times::time(&narrow, today)
            .ok_or_else(|| not("a time such as 2027-01-31 20:00"))?
            .into(),
        "same_city" => match text::code(cell).as_str() {
            "TRUE" | "YES" | "Y" | "1" | "是" => true.into(),
            "FALSE" | "NO" | "N" | "0" | "否" => false.into(),
            _ => return Err(not("yes or no")),
        },
        "max_fare" => amount::fen(&narrow)?.into(),
        "max_fare_fen" | "seats" | "priority" => {
            amount::whole_number(&narrow).ok_or_else(|| not("a whole number"))?.into()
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
