//! Wishes for a berth or a seat: in a column of their own, or after a class, as in 硬卧下铺.

use itertools::Itertools;
use serde_json::Value;

use super::cells::says_no_limit;
use crate::domain::{
    message::{Arg, msg},
    railway::seats::Class,
    text::{self, Invalid},
};

/// The API's field and word, and the ways in which a sheet says it, the longest first.
const WISHES: [(&str, &str, &[&str]); 5] = [
    ("berth", "lower", &["LOWER BERTH", "LOWER", "下铺", "下"]),
    ("berth", "middle", &["MIDDLE BERTH", "MIDDLE", "中铺", "中"]),
    ("berth", "upper", &["UPPER BERTH", "UPPER", "上铺", "上"]),
    ("seat", "window", &["WINDOW SEAT", "WINDOW", "靠窗", "窗"]),
    ("seat", "aisle", &["AISLE SEAT", "AISLE", "靠过道", "过道"]),
];

/// One passenger's `berth` or `seat`. `None` for no wish.
pub fn wish(field: &str, cell: &str) -> Result<Option<&'static str>, Invalid> {
    if says_no_limit(cell) {
        return Ok(None);
    }
    let typed = text::code(cell);
    let known = WISHES.iter().filter(|(its_field, ..)| *its_field == field);
    let found = known.clone().find(|(.., ways)| ways.contains(&typed.as_str()));
    found.map(|(_, word, _)| Some(*word)).ok_or_else(|| {
        let known = known.map(|(_, word, ways)| format!("{word} ({})", ways[2]));
        Invalid::new(field, msg::not_a_wish(Arg::typed(cell), Arg::list(known)))
    })
}

/// Takes the wishes off an order's classes, and gives them to the passengers who have none.
pub fn move_from_classes(order: &mut Value) -> Result<(), Invalid> {
    // Each class, with the wishes that follow it.
    let mut classes: Vec<(String, Vec<(&str, &str)>)> = Vec::new();
    for typed in order["classes"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        match (without_wish(typed), classes.last_mut()) {
            (Some((class, wish)), Some((_, wishes))) if class.is_empty() => wishes.push(wish),
            (Some((class, wish)), _) if class.parse::<Class>().is_ok() => {
                classes.push((class, vec![wish]));
            }
            _ => classes.push((typed.into(), Vec::new())),
        }
    }
    for field in ["berth", "seat"] {
        let applies = |class: &str| match class.parse::<Class>() {
            Ok(class) if field == "berth" => !class.berths().is_empty(),
            class => class.is_ok_and(|class| field == "seat" && class.has_lettered_seats()),
        };
        let of = |wishes: &[(&str, &'static str)]| {
            wishes.iter().filter(|wish| wish.0 == field).map(|wish| wish.1).collect_vec()
        };
        let words = classes.iter().flat_map(|(_, wishes)| of(wishes)).unique().collect_vec();
        let is_alike = |(class, wishes): &(String, Vec<_>)| applies(class) != of(wishes).is_empty();
        match words[..] {
            [] => {}
            [word] if classes.iter().all(is_alike) => give(order, field, word)?,
            _ => {
                let cause = msg::one_wish_for_all(Arg::field(field));
                return Err(Invalid::new("classes", cause));
            }
        }
    }
    order["classes"] = classes.into_iter().map(|(class, _)| class).collect();
    Ok(())
}

/// What stands before a wish, and that wish.
fn without_wish(typed: &str) -> Option<(String, (&'static str, &'static str))> {
    let plain = text::code(typed).replace(['(', ')', '-', '_'], " ");
    WISHES.iter().find_map(|(field, word, ways)| {
        let class = ways.iter().find_map(|way| plain.trim_end().strip_suffix(way))?;
        Some((class.trim().to_lowercase(), (*field, *word)))
    })
}

fn give(order: &mut Value, field: &str, word: &str) -> Result<(), Invalid> {
    let party = order["passengers"].as_array_mut().filter(|party| !party.is_empty());
    for passenger in party.ok_or_else(|| Invalid::new("classes", msg::wish_needs_passenger()))? {
        if passenger.get(field).is_some_and(|own| own != word) {
            let cause = msg::wishes_clash(Arg::word(word), Arg::field(field));
            return Err(Invalid::new("classes", cause));
        }
        passenger[field] = word.into();
    }
    Ok(())
}
