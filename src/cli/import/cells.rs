//! Cells as people fill them in, read into the fields of an order. The node checks the rest.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{amount, columns::REQUIRED, passengers, times};
use crate::domain::{
    calendar::{Day, Window},
    text::{self, Invalid},
};

/// A row's filled cells, by field.
pub type Cells = BTreeMap<&'static str, String>;

const SEPARATORS: [char; 6] = ['、', '，', ',', '；', ';', '\n'];
pub const SLASHES: [char; 2] = ['/', '／'];
pub const ROUNDED: &str =
    "a spreadsheet has rounded this number; format the column as text and type it again";

/// What a limit's cell says when there is no limit.
pub const NO_LIMIT: [&str; 12] =
    ["", "-", "/", "无", "否", "不限", "均可", "任意", "ANY", "NONE", "NO", "N"];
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

/// The API's words, after the Chinese ones that mean the same.
const WORDS: [(&[&str], &str); 13] = [
    (&["身份证", "居民身份证", "二代身份证", "中国居民身份证"], "resident_id"),
    (&["护照", "中国护照", "外国护照", "普通护照", "外国人护照"], "passport"),
    (&["港澳通行证", "回乡证", "港澳居民来往内地通行证"], "hk_macau_permit"),
    (&["台胞证", "台湾通行证", "台湾居民来往大陆通行证"], "taiwan_permit"),
    (&["永居证", "外国人永久居留身份证", "外国人永久居留证"], "foreign_residence"),
    (
        &["居住证", "港澳台居住证", "港澳台居民居住证", "港澳居民居住证", "台湾居民居住证"],
        "residence_permit",
    ),
    (&["成人", "成人票"], "adult"),
    (&["儿童", "儿童票"], "child"),
    (&["学生", "学生票"], "student"),
    (&["残军", "残军票"], "veteran"),
    (&["出票", "抢票"], "ticket"),
    (&["占座"], "hold"),
    (&["通知", "提醒"], "notify"),
];

/// A cell as it looks: without the invisible characters that pasting brings, and with plain spaces.
pub fn visible(cell: &str) -> String {
    let invisible = |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}');
    let plain = |c: char| {
        if matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}') { ' ' } else { c }
    };
    cell.chars().filter(|c| !invisible(c)).map(plain).collect::<String>().trim().into()
}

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

pub fn split<'a>(cell: &'a str, also: &[char]) -> Vec<&'a str> {
    let parts = cell.split(|c| SEPARATORS.contains(&c) || also.contains(&c));
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

pub fn word(cell: &str) -> String {
    let short = cell.trim_start_matches("中华人民共和国");
    let known = WORDS.iter().find(|(chinese, _)| chinese.contains(&short));
    known.map_or_else(
        || text::code(cell).to_lowercase().replace([' ', '-'], "_"),
        |(_, word)| (*word).into(),
    )
}

/// Without the marks that keep a spreadsheet from reading text as a number or a formula.
pub fn unguarded(cell: &str) -> &str {
    let quoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    quoted.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

pub fn is_scientific(text: &str) -> bool {
    text.to_uppercase().contains("E+") && text.replace(',', ".").parse::<f64>().is_ok()
}
