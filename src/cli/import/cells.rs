//! Cells as people fill them in, read into the fields of an order. The node checks the rest.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::columns::REQUIRED;
use crate::domain::{
    calendar::{self, Clock, Day, Window},
    text::{self, Invalid},
};

/// A row's filled cells, by field.
pub type Cells = BTreeMap<&'static str, String>;

pub const PASSENGER: [&str; 4] = ["name", "id_type", "id_number", "ticket"];
const SEPARATORS: [char; 6] = ['、', '，', ',', '；', ';', '\n'];
const SLASHES: [char; 2] = ['/', '／'];
const ROUNDED: &str =
    "a spreadsheet has rounded this number; format the column as text and type it again";

/// The API's words, after the Chinese ones that mean the same.
const WORDS: [(&[&str], &str); 12] = [
    (&["身份证", "居民身份证", "二代身份证", "中国居民身份证"], "resident_id"),
    (&["护照"], "passport"),
    (&["港澳通行证", "回乡证", "港澳居民来往内地通行证"], "hk_macau_permit"),
    (&["台胞证", "台湾通行证", "台湾居民来往大陆通行证"], "taiwan_permit"),
    (&["永居证", "外国人永久居留身份证"], "foreign_residence"),
    (&["成人", "成人票"], "adult"),
    (&["儿童", "儿童票"], "child"),
    (&["学生", "学生票"], "student"),
    (&["残军", "残军票"], "veteran"),
    (&["出票", "抢票"], "ticket"),
    (&["占座"], "hold"),
    (&["通知", "提醒"], "notify"),
];

/// The first row gives the order, and every row gives passengers.
pub fn order(rows: &[Cells]) -> Result<Value, Invalid> {
    if let Some(field) = REQUIRED.into_iter().find(|field| !rows[0].contains_key(field)) {
        return Err(Invalid::new(field, "the cell is empty"));
    }
    let mut order = json!({});
    for (&field, cell) in rows[0].iter().filter(|(field, _)| !PASSENGER.contains(field)) {
        let name = if field == "max_fare" { "max_fare_fen" } else { field };
        order[name] = value(field, cell).map_err(|cause| Invalid::new(field, cause))?;
    }
    let passengers: Vec<Value> = rows.iter().map(passengers).flatten_ok().try_collect()?;
    order["passengers"] = passengers.into();
    Ok(order)
}

fn value(field: &str, cell: &str) -> Result<Value, String> {
    let narrow: String = cell.nfkc().collect();
    let not = |what: &str| format!("{cell:?} is not {what}");
    Ok(match field {
        "reference" if is_scientific(cell) => return Err(ROUNDED.into()),
        "reference" => unguarded(&cell.chars().map(narrow_digit).collect::<String>()).into(),
        "dates" => json!(
            split(&narrow, &[])
                .into_iter()
                .map(dates)
                .flatten_ok()
                .collect::<Result<Vec<Day>, _>>()?
        ),
        "mode" => word(cell).into(),
        "depart" => json!(cell.parse::<Window>()?),
        "arrive_by" | "deadline" => {
            time(&narrow).ok_or_else(|| not("a time such as 2027-01-31 20:00"))?.into()
        }
        "same_city" => match text::code(cell).as_str() {
            "TRUE" | "YES" | "Y" | "1" | "是" => true.into(),
            "FALSE" | "NO" | "N" | "0" | "否" => false.into(),
            _ => return Err(not("yes or no")),
        },
        "max_fare" => {
            let yuan = narrow
                .trim_matches(['¥', '元', ' '])
                .parse::<f64>()
                .ok()
                .filter(|yuan| (0.0..1e7).contains(yuan));
            ((yuan.ok_or_else(|| not("an amount in yuan, such as 661.5"))? * 100.0).round() as u32)
                .into()
        }
        "max_fare_fen" | "seats" | "priority" => {
            narrow.trim_end_matches(".0").parse::<i32>().map_err(|_| not("a whole number"))?.into()
        }
        "trains" | "train_types" if cell == "不限" => json!([]),
        "trains" | "exclude_trains" | "train_types" => json!(split(&narrow, &['/', ' '])),
        _ => json!(split(&narrow, &SLASHES)),
    })
}

fn narrow_digit(c: char) -> char {
    if ('０'..='９').contains(&c) { c.nfkc().next().unwrap_or(c) } else { c }
}

fn split<'a>(cell: &'a str, also: &[char]) -> Vec<&'a str> {
    let parts = cell.split(|c| SEPARATORS.contains(&c) || also.contains(&c));
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}

/// A slash may stand within a date, between dates, or both.
fn dates(text: &str) -> Result<Vec<Day>, String> {
    let day =
        |text: &str| text.trim_end_matches(" 00:00:00").trim_end_matches(" 0:00").parse::<Day>();
    let parts = split(text, &SLASHES);
    let in_groups = |size: usize| {
        parts.chunks(size).map(|group| day(&group.join("/"))).collect::<Result<Vec<_>, _>>()
    };
    day(text)
        .map(|one| vec![one])
        .or_else(|error| in_groups(1).or_else(|_| in_groups(3)).map_err(|_| error))
}

/// Beijing time unless it names a zone. A date alone means its end.
fn time(text: &str) -> Option<String> {
    if calendar::rfc3339(text).is_ok() {
        return Some(text.into());
    }
    let (day, clock) = text.split_once([' ', 'T']).unwrap_or((text, "23:59"));
    let clock: Clock = clock.split(':').take(2).join(":").parse().ok()?;
    Some(format!("{}T{clock}:00+08:00", day.parse::<Day>().ok()?))
}

fn word(cell: &str) -> String {
    let known = WORDS.iter().find(|(chinese, _)| chinese.contains(&cell));
    known.map_or_else(
        || text::code(cell).to_lowercase().replace([' ', '-'], "_"),
        |(_, word)| (*word).into(),
    )
}

/// Without the marks that keep a spreadsheet from reading text as a number or a formula.
fn unguarded(cell: &str) -> &str {
    let quoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    quoted.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

fn is_scientific(text: &str) -> bool {
    text.to_uppercase().contains("E+") && text.replace(',', ".").parse::<f64>().is_ok()
}

fn passengers(row: &Cells) -> Result<Vec<Value>, Invalid> {
    let cell = |field: &str| row.get(field).map_or("", String::as_str);
    if is_scientific(cell("id_number")) {
        return Err(Invalid::new("id_number", ROUNDED));
    }
    let numbers = split(cell("id_number"), &SLASHES);
    // A passport spells one name as ZHANG/SAN or ZHANG, SAN.
    let whole = Vec::from_iter(row.get("name").map(String::as_str));
    let readings = [whole, split(cell("name"), &[]), split(cell("name"), &SLASHES)];
    let one_of_several = numbers.len() == 1 && cell("name").contains(['、', '，']);
    let Some(names) = readings.iter().find(|names| names.len() == numbers.len() && !one_of_several)
    else {
        return Err(Invalid::new(
            "name",
            format!("{} names for {} id numbers", readings[1].len(), numbers.len()),
        ));
    };
    let each = |field: &str, default: &str| match split(cell(field), &SLASHES)
        .into_iter()
        .map(word)
        .collect_vec()
    {
        words if words.len() == numbers.len() => Ok(words),
        words if words.len() <= 1 => {
            Ok(vec![words.first().map_or(default, String::as_str).into(); numbers.len()])
        }
        words => Err(Invalid::new(
            field,
            format!("{} values for {} passengers", words.len(), numbers.len()),
        )),
    };
    let all = itertools::izip!(
        names,
        &numbers,
        each("id_type", "resident_id")?,
        each("ticket", "adult")?
    );
    all.map(|(name, number, id_type, ticket)| {
        let number = id_number(number).map_err(|cause| Invalid::new("id_number", cause))?;
        Ok(json!({"name": unguarded(name), "id_type": id_type, "id_number": number, "ticket": ticket}))
    })
    .collect()
}

fn id_number(cell: &str) -> Result<String, String> {
    let number = text::code(unguarded(cell));
    let digits = number.len() == 18 && number.bytes().all(|byte| byte.is_ascii_digit());
    if digits && number.ends_with("000") && unguarded(cell) == cell {
        // One rounded id in eleven still has a right checksum, so that cannot decide.
        Err(format!("{ROUNDED} (if it truly ends in 000, put ' before it)"))
    } else if number.contains(' ') {
        Err("it holds a space; separate a party's numbers with 、".into())
    } else {
        Ok(number)
    }
}
