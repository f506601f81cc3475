//! The passengers of a party's rows.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    amount,
    cells::{Cells, SLASHES, is_scientific, says_no_limit, split, unguarded, word},
    places,
};
use crate::domain::{
    message::{Message, msg},
    text::{self, Invalid},
};

pub const FIELDS: [&str; 7] = ["name", "id_type", "id_number", "ticket", "berth", "seat", "count"];

pub fn of_party(rows: &[Cells]) -> Result<Vec<Value>, Invalid> {
    let party = without_copies(rows)?;
    // The size may be given once, or on each row for that row.
    let number =
        |cell: &String| amount::whole_number(text::code(cell).trim_end_matches(['人', '张']));
    let counts = rows.iter().filter_map(|row| row.get("count")).map(number).collect_vec();
    let size = Some(party.len() as i32);
    if counts.iter().all(|count| *count == size) || counts.into_iter().sum::<Option<i32>>() == size
    {
        return Ok(party);
    }
    Err(Invalid::new("count", msg::count_differs(party.len())))
}

/// Rows that were pasted twice count once. But two children on one adult's document have equal
/// rows too, so those count twice unless the whole party is repeated.
fn without_copies(rows: &[Cells]) -> Result<Vec<Value>, Invalid> {
    let mut rows: Vec<Vec<Value>> = rows.iter().map(of_row).try_collect()?;
    let repeats_every = |size: &usize| rows.chunks(*size).all_equal();
    rows.truncate((1..rows.len()).find(repeats_every).unwrap_or(rows.len()));

    let only_children = |row: &[Value]| row.iter().all(|one| one["ticket"] == "child");
    let (mut kept, mut twin_children, mut pasted) = (Vec::<Vec<Value>>::new(), false, false);
    for row in rows.into_iter().filter(|row| !row.is_empty()) {
        let seen = kept.contains(&row);
        if seen && !only_children(&row) {
            pasted = true;
            continue;
        }
        twin_children |= seen;
        kept.push(row);
    }
    if pasted && twin_children {
        return Err(Invalid::new("name", msg::children_unclear()));
    }
    Ok(kept.concat())
}

fn of_row(row: &Cells) -> Result<Vec<Value>, Invalid> {
    let cell = |field: &str| row.get(field).map_or("", String::as_str);
    if is_scientific(cell("id_number")) {
        return Err(Invalid::new("id_number", msg::rounded()));
    }
    let numbers = split(cell("id_number"), &SLASHES);
    // A template may have 成人 filled in on every row.
    if numbers.is_empty() && !["", "adult"].contains(&word(cell("ticket")).as_str()) {
        return Err(Invalid::new("id_number", msg::number_missing()));
    }
    if let Some(field) = ["berth", "seat"].into_iter().find(|one| !says_no_limit(cell(one)))
        && numbers.is_empty()
    {
        return Err(Invalid::new(field, msg::wish_without_passenger()));
    }
    // A passport spells one name as ZHANG/SAN or ZHANG, SAN.
    let whole = Vec::from_iter(row.get("name").map(String::as_str));
    let readings = [whole, split(cell("name"), &[]), split(cell("name"), &SLASHES)];
    let one_of_several = numbers.len() == 1 && cell("name").contains(['、', '，', '\n']);
    let Some(names) = readings.iter().find(|names| names.len() == numbers.len() && !one_of_several)
    else {
        let cause = msg::names_differ(readings[1].len(), numbers.len());
        return Err(Invalid::new("name", cause));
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
        words => {
            let cause = msg::values_differ(words.len(), numbers.len());
            Err(Invalid::new(field, cause))
        }
    };
    let (id_types, tickets) = (each("id_type", "resident_id")?, each("ticket", "adult")?);
    let passenger = |(typed, number, id_type, ticket): (&&str, &&str, String, String)| {
        let name = name(typed).map_err(|cause| Invalid::new("name", cause))?;
        let number = id_number(number).map_err(|cause| Invalid::new("id_number", cause))?;
        Ok(json!({"name": name, "id_type": id_type, "id_number": number, "ticket": ticket}))
    };
    let mut party: Vec<Value> =
        itertools::izip!(names, &numbers, id_types, tickets).map(passenger).try_collect()?;
    for field in ["berth", "seat"] {
        let typed = split(cell(field), &[]);
        // One wish is everybody's, unless it has blanks beside it, as in 、下铺、.
        let is_a_list = typed.len() > 1 || cell(field).contains(['、', '，', ',']);
        if is_a_list && typed.len() != party.len() {
            return Err(Invalid::new(field, msg::wishes_differ(typed.len(), party.len())));
        }
        for (passenger, typed) in party.iter_mut().zip(typed.iter().cycle()) {
            if let Some(wish) = places::wish(field, unguarded(typed))? {
                passenger[field] = wish.into();
            }
        }
    }
    Ok(party)
}

/// As on the document: one space between words, and none where a Chinese name was padded.
fn name(cell: &str) -> Result<String, Message> {
    if cell.contains(['?', '？', '□', '■']) || cell.contains("&#") {
        return Err(msg::name_damaged());
    }
    if cell.contains(['(', '（']) {
        return Err(msg::name_has_remark());
    }
    let words = unguarded(cell).split_whitespace().collect_vec();
    let is_han = |c: char| matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}');
    let padded = words.iter().all(|word| word.chars().all(is_han));
    if padded && words.iter().filter(|word| word.chars().count() > 1).count() > 1 {
        return Err(msg::two_names());
    }
    Ok(words.join(if padded { "" } else { " " }))
}

fn id_number(cell: &str) -> Result<String, Message> {
    let number = text::code(unguarded(cell));
    let digits = number.len() == 18 && number.bytes().all(|byte| byte.is_ascii_digit());
    if digits && number.ends_with("000") && unguarded(cell) == cell {
        // One rounded id in eleven still has a right checksum, so that cannot decide.
        Err(msg::maybe_rounded(msg::rounded()))
    } else if number.contains(' ') {
        Err(msg::number_has_space())
    } else if number.contains('?') {
        Err(msg::number_damaged())
    } else {
        Ok(number)
    }
}
