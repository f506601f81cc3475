//! Dates and times as people and spreadsheets write them. `text` has no full-width forms.

use std::sync::LazyLock;

use chrono::NaiveDate;
use itertools::Itertools;
use regex_lite::Regex;

use super::cells::{SLASHES, split};
use crate::domain::{
    calendar::{self, Clock, Day},
    message::{Arg, Message, msg},
};

/// How programs write a date that has no time.
const MIDNIGHTS: [&str; 5] = [" 00:00:00", "T00:00:00", " 0:00:00", " 00:00", " 0:00"];
/// Such a date is read only if every form that fits it gives the same day.
const YEAR_LAST: [&str; 7] =
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %B %Y", "%d-%B-%Y"];
/// A date cell that has lost its format shows the days since 1899-12-30. These are 2009 to 2064.
const SERIALS: std::ops::Range<i32> = 40_000..60_000;
const SERIAL_OF_1970: i32 = 25_569;
const LONGEST_RANGE_DAYS: i32 = 31;

static WEEKDAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" *\(?(星期|周)[一二三四五六日天]\)? *$"));
static RANGE: LazyLock<Regex> = LazyLock::new(|| pattern("^(.+[日号])-(.+)$|^(.+)[至到~](.+)$"));
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?<day> .+? [日号)\ T] ) \ * (?<before> 上午|下午 )? \ *
          (?<hour> \d\d? ) (?: :(?<minute> \d\d ) | [时点] (?: (?<fen> \d\d? ) 分? )? )
          (?: :\d\d (?: \.\d+ )? | \d\d? 秒 )? \ * (?<after> AM|PM|上午|下午 )? \ *
          (?: (?<utc> Z|UTC|GMT ) | (?<offset> [+-]\d\d ) :? (?<offset_minutes> \d\d ) )? $",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// A list of dates and ranges. `6日` takes the month of the date before it.
pub fn dates(text: &str, today: Day) -> Result<Vec<Day>, Message> {
    let mut days: Vec<Day> = Vec::new();
    for part in split(text, &[]) {
        let following = |text: &str, last: Option<&Day>| {
            last.and_then(|last| later_in_month(text, *last)).map_or_else(|| day(text, today), Ok)
        };
        let Some(ends) = RANGE.captures(part) else {
            let one = following(part, days.last()).map(|one| vec![one]);
            days.extend(one.or_else(|error| between_slashes(part, today).ok_or(error))?);
            continue;
        };
        let (_, [first, last]) = ends.extract();
        let first = following(first, days.last())?;
        let last = following(last, Some(&first))?;
        if !(first..first.plus(LONGEST_RANGE_DAYS)).contains(&last) {
            return Err(msg::not_a_range(Arg::typed(part), LONGEST_RANGE_DAYS));
        }
        days.extend((first.0..=last.0).map(Day));
    }
    Ok(days)
}

fn later_in_month(text: &str, earlier: Day) -> Option<Day> {
    let number: u8 = text.trim().strip_suffix(['日', '号'])?.parse().ok()?;
    let month = earlier.to_string().rsplit_once('-')?.0.to_owned();
    format!("{month}-{number}").parse().ok().filter(|day| *day > earlier)
}

/// A slash may stand within a date, between dates, or both.
fn between_slashes(text: &str, today: Day) -> Option<Vec<Day>> {
    let parts = split(text, &SLASHES);
    let in_groups =
        |size: usize| parts.chunks(size).map(|group| day(&group.join("/"), today).ok()).collect();
    [1, 3].into_iter().find_map(in_groups)
}

fn day(text: &str, today: Day) -> Result<Day, Message> {
    let text = text.trim();
    let text = MIDNIGHTS.iter().find_map(|midnight| text.strip_suffix(midnight)).unwrap_or(text);
    let text = WEEKDAY.replace(text, "");
    if let Some(serial) = text.parse().ok().filter(|number| SERIALS.contains(number)) {
        return Ok(Day(serial - SERIAL_OF_1970));
    }
    let readings = YEAR_LAST.iter().filter_map(|form| NaiveDate::parse_from_str(&text, form).ok());
    // A year of two digits would be read as one in the first century.
    let readings = readings.map(|date| Day(date.to_epoch_days())).filter(|day| day.0 > 0);
    Day::written(&text, today).or_else(|error| readings.dedup().exactly_one().map_err(|_| error))
}

/// As RFC 3339. It is Beijing time unless it names a zone, and a date alone means its end.
pub fn time(text: &str, today: Day) -> Option<String> {
    if calendar::rfc3339(text).is_ok() {
        return Some(text.into());
    }
    let text = text.to_uppercase();
    let Some(found) = TIME.captures(&text) else {
        return Some(format!("{}T23:59:00+08:00", day(&text, today).ok()?));
    };
    let part = |name: &str| found.name(name).map(|part| part.as_str());
    let hour = match (part("before").or(part("after")), found["hour"].parse().ok()?) {
        (Some("AM" | "上午"), 12) => 0,
        (Some("AM" | "上午"), 13..) => return None,
        (Some("PM" | "下午"), hour @ ..12_u8) => hour + 12,
        (_, hour) => hour,
    };
    let minute = part("minute").or(part("fen")).unwrap_or("0");
    let Clock(minutes) = format!("{hour}:{minute}").parse().ok()?;
    // 24:00 is the start of the next day.
    let day = day(found["day"].trim_end_matches('T'), today).ok()?.plus((minutes / 1440).into());
    let zone = match part("offset").zip(part("offset_minutes")) {
        Some((hours, minutes)) => format!("{hours}:{minutes}"),
        None if part("utc").is_some() => "+00:00".into(),
        None => "+08:00".into(),
    };
    Some(format!("{day}T{}:00{zone}", Clock(minutes % 1440)))
}
