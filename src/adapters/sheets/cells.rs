//! The text of a cell, as people fill it in.

use std::collections::BTreeMap;

use crate::domain::text;

/// A row's filled cells, by field.
pub type Cells = BTreeMap<&'static str, String>;

const SEPARATORS: [char; 6] = ['、', '，', ',', '；', ';', '\n'];
pub const SLASHES: [char; 2] = ['/', '／'];

/// What a limit's cell says when there is no limit.
pub const NO_LIMIT: [&str; 12] =
    ["", "-", "/", "无", "否", "不限", "均可", "任意", "ANY", "NONE", "NO", "N"];

/// The API's words, after the Chinese ones that mean the same.
const WORDS: [(&[&str], &str); 18] = [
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
    (&["不拆分", "不拆"], "never"),
    (&["按席别", "混合席别", "不同席别"], "classes"),
    (&["逐个", "逐人", "有一张买一张"], "one_by_one"),
    (&["必须", "必须满足"], "required"),
    (&["优先", "尽量"], "preferred"),
];

/// A cell as it looks: without the invisible characters that pasting brings, and with plain spaces.
pub fn visible(cell: &str) -> String {
    let invisible = |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}');
    let plain = |c: char| {
        if matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}') { ' ' } else { c }
    };
    cell.chars().filter(|c| !invisible(c)).map(plain).collect::<String>().trim().into()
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

pub fn says_no_limit(cell: &str) -> bool {
    NO_LIMIT.contains(&text::code(cell).as_str())
}

pub fn yes_or_no(cell: &str) -> Option<bool> {
    match text::code(cell).as_str() {
        "TRUE" | "YES" | "Y" | "1" | "是" => Some(true),
        "FALSE" | "NO" | "N" | "0" | "否" => Some(false),
        _ => None,
    }
}

/// Without the marks that keep a spreadsheet from reading text as a number or a formula.
pub fn unguarded(cell: &str) -> &str {
    let quoted = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    quoted.or(cell.strip_prefix('\'')).unwrap_or(cell)
}

pub fn is_scientific(text: &str) -> bool {
    text.to_uppercase().contains("E+") && text.replace(',', ".").parse::<f64>().is_ok()
}
