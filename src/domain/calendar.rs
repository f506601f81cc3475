//! Instants, days and times of day. Days are Beijing's, whatever the host's zone.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, SecondsFormat};
use serde::{Deserialize, Serialize};

use super::{
    message::{Arg, Message, as_arg, msg},
    text::{self, Invalid, text_or_compact},
};

const MINUTE_MS: i64 = 60_000;
const DAY_MINUTES: i64 = 24 * 60;
/// China has one zone and no summer time.
const BEIJING_MINUTES: i64 = 8 * 60;

/// An instant, in milliseconds since 1970.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);
text_or_compact!(Time);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    /// How long after `earlier` this is; zero if it is not after.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    pub fn before(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(millis(span)))
    }

    pub fn day(self) -> Day {
        Day(self.beijing_minutes().div_euclid(DAY_MINUTES) as i32)
    }

    pub fn clock(self) -> Clock {
        Clock(self.beijing_minutes().rem_euclid(DAY_MINUTES) as u16)
    }

    /// To the second, as a spreadsheet reads it.
    pub fn in_beijing(self) -> String {
        format!("{} {}:{:02}", self.day(), self.clock(), self.0.div_euclid(1000).rem_euclid(60))
    }

    fn beijing_minutes(self) -> i64 {
        self.0.div_euclid(MINUTE_MS) + BEIJING_MINUTES
    }
}

pub fn millis(span: Duration) -> i64 {
    span.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(millis(span)))
    }
}

impl From<DateTime<FixedOffset>> for Time {
    fn from(time: DateTime<FixedOffset>) -> Self {
        Self(time.timestamp_millis())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = DateTime::from_timestamp_millis(self.0).unwrap_or_default();
        out.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl From<Time> for Arg {
    fn from(time: Time) -> Self {
        Self::Time { time: time.to_string() }
    }
}

as_arg!(Text: Day, Clock, Window);

impl FromStr for Time {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        rfc3339(typed).map(Self::from)
    }
}

pub fn rfc3339(typed: &str) -> Result<DateTime<FixedOffset>, Message> {
    DateTime::parse_from_rfc3339(typed.trim()).map_err(|_| msg::not_a_time(Arg::typed(typed)))
}

/// A calendar day in Beijing, counted from 1970-01-01.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Day(pub i32);
text_or_compact!(Day);

impl Day {
    pub fn plus(self, days: i32) -> Self {
        Self(self.0 + days)
    }

    /// The instant `minutes` after this day's midnight, which may fall on a later day.
    pub fn at(self, minutes: u16) -> Time {
        let start = i64::from(self.0) * DAY_MINUTES - BEIJING_MINUTES;
        Time((start + i64::from(minutes)) * MINUTE_MS)
    }

    /// Like `parse`, and also reads `today`, `tomorrow`, their Chinese forms and `2月1日`.
    pub fn typed(typed: &str, today: Self) -> Result<Self, Message> {
        match text::code(typed).as_str() {
            "TODAY" | "今天" => Ok(today),
            "TOMORROW" | "明天" => Ok(today.plus(1)),
            "后天" => Ok(today.plus(2)),
            // With no year, the next such day.
            _ => today.namesakes(typed).find(|day| *day >= today).map_or_else(|| typed.parse(), Ok),
        }
    }

    /// Like `parse`, and reads `2月1日` as the nearest such day. A file may be read days after it
    /// was written, and a date in it that has just passed must not become next year's.
    pub fn written(typed: &str, today: Self) -> Result<Self, Message> {
        let nearest = today.namesakes(typed).min_by_key(|day| day.0.abs_diff(today.0));
        nearest.map_or_else(|| typed.parse(), Ok)
    }

    /// Like `written`, for looking back.
    fn recent(typed: &str, today: Self) -> Result<Self, Message> {
        match text::code(typed).as_str() {
            "TODAY" | "今天" => Ok(today),
            "YESTERDAY" | "昨天" => Ok(today.plus(-1)),
            _ => Self::written(typed, today),
        }
    }

    /// What `2月1日` means in the year before this day's, in that year, and in the year after.
    fn namesakes(self, month_and_day: &str) -> impl Iterator<Item = Self> {
        let year = NaiveDate::from_epoch_days(self.0).unwrap_or_default().year();
        let day = month_and_day.trim();
        (year - 1..=year + 1).filter_map(move |year| format!("{year}年{day}").parse().ok())
    }
}

impl FromStr for Day {
    type Err = Message;

    /// Only forms that start with a four-digit year: `1/2/27` could be three different days.
    fn from_str(typed: &str) -> Result<Self, Message> {
        const FORMS: [&str; 6] =
            ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%Y年%m月%d号", "%Y%m%d"];
        let clean = text::code(typed);
        let year_first = clean.bytes().take_while(u8::is_ascii_digit).count();
        FORMS
            .iter()
            .find_map(|form| NaiveDate::parse_from_str(&clean, form).ok())
            .filter(|_| matches!(year_first, 4 | 8))
            .map(|date| Self(date.to_epoch_days()))
            .ok_or_else(|| msg::not_a_date(Arg::typed(typed)))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        NaiveDate::from_epoch_days(self.0).unwrap_or_default().fmt(out)
    }
}

/// Whole days, both ends included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Days {
    pub first: Day,
    pub last: Day,
}

impl Days {
    const MOST: i32 = 366;

    /// Today, unless an end is given. One end alone reaches to today, or else means that day.
    pub fn typed(from: Option<&str>, to: Option<&str>, today: Day) -> Result<Self, Invalid> {
        let read = |field: &str, typed: Option<&str>| {
            let day = |typed| Day::recent(typed, today).map_err(|why| Invalid::new(field, why));
            typed.map(day).transpose()
        };
        let (from, to) = (read("from", from)?, read("to", to)?);
        let first = from.or(to).unwrap_or(today);
        let last = to.unwrap_or(today.max(first));
        match last.0 - first.0 {
            ..0 => Err(Invalid::new("to", msg::is_before(last, first))),
            Self::MOST.. => Err(Invalid::new("to", msg::too_many_days(Self::MOST))),
            _ => Ok(Self { first, last }),
        }
    }

    pub fn start(self) -> Time {
        self.first.at(0)
    }

    /// The first instant after them.
    pub fn end(self) -> Time {
        self.last.plus(1).at(0)
    }
}

/// From one instant to another, both included.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    pub since: Option<Time>,
    pub until: Option<Time>,
}

impl Span {
    /// Each end is a time, or a day that counts whole.
    pub fn typed(since: Option<&str>, until: Option<&str>, today: Day) -> Result<Self, Invalid> {
        let read = |field: &str, typed: Option<&str>, of_day: fn(Day) -> Time| {
            let time = |typed: &str| match Day::recent(typed, today) {
                Ok(day) => Ok(of_day(day)),
                Err(_) => typed.parse().map_err(|why| Invalid::new(field, why)),
            };
            typed.map(time).transpose()
        };
        let since = read("since", since, |day| day.at(0))?;
        let until = read("until", until, |day| Time(day.plus(1).at(0).0 - 1))?;
        match since.zip(until).filter(|(since, until)| until < since) {
            Some((since, until)) => Err(Invalid::new("until", msg::is_before(until, since))),
            None => Ok(Self { since, until }),
        }
    }
}

/// A time of day, in minutes after midnight. `24:00` is allowed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock(pub u16);
text_or_compact!(Clock);

/// Reads `HH:MM` as minutes, with no limit on the hours: a journey can last `29:24`.
pub fn minutes(text: &str) -> Option<u16> {
    let (hours, minutes) = text.trim().split_once(':')?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    (minutes < 60).then_some(u16::from(hours) * 60 + u16::from(minutes))
}

impl FromStr for Clock {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        minutes(typed)
            .filter(|&minutes| i64::from(minutes) <= DAY_MINUTES)
            .map(Self)
            .ok_or_else(|| msg::not_a_clock(Arg::typed(typed)))
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

/// A part of every day, which may wrap midnight.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window((Clock, Clock));
text_or_compact!(Window);

impl Window {
    /// Both ends count.
    pub fn contains(self, clock: Clock) -> bool {
        let (start, end) = self.0;
        if start <= end { (start..=end).contains(&clock) } else { clock >= start || clock <= end }
    }
}

impl FromStr for Window {
    type Err = Message;

    fn from_str(typed: &str) -> Result<Self, Message> {
        text::code(typed)
            .split_once(['-', '~', '–', '—', '至'])
            .and_then(|(start, end)| Some(Self((start.parse().ok()?, end.parse().ok()?))))
            .ok_or_else(|| msg::not_a_window(Arg::typed(typed)))
    }
}

impl fmt::Display for Window {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}-{}", self.0.0, self.0.1)
    }
}

/// When the railway sells.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SalesRules {
    /// Counting today.
    pub presale_days: u16,
    /// Sales end this long before departure.
    pub stop_sale: Duration,
    pub closed: Vec<Window>,
}

impl SalesRules {
    /// The midnight from which `date` may be asked about.
    pub fn presale_opens(&self, date: Day) -> Time {
        date.plus(1 - i32::from(self.presale_days)).at(0)
    }

    /// The railway answers a date outside presale with its refusal page, so none is asked about.
    pub fn check_on_sale(&self, date: Day, now: Time) -> Result<(), Message> {
        let opens = self.presale_opens(date);
        if date < now.day() {
            Err(msg::date_is_past(date, now.day()))
        } else if now < opens {
            Err(msg::date_not_on_sale(date, opens.day()))
        } else {
            Ok(())
        }
    }

    /// When the closed hours that `now` falls in end. Their last minute is already open.
    pub fn closed_until(&self, now: Time) -> Option<Time> {
        let clock = now.clock();
        let window = self.closed.iter().find(|w| w.contains(clock) && clock != w.0.1)?;
        let end = window.0.1;
        Some(now.day().plus(i32::from(end < clock)).at(end.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::{rules, value};

    #[test]
    fn dates_are_read_as_people_type_them() {
        let today: Day = value("2027-01-31");
        for typed in [
            "2027-02-01",
            " 2027/2/1 ",
            "2027.2.1",
            "2027年2月1日",
            "20270201",
            "２０２７／２／１",
            "Tomorrow",
            "2月1日",
            "明天",
        ] {
            assert_eq!(Day::typed(typed, today).unwrap().to_string(), "2027-02-01", "{typed}");
        }
        for typed in ["1/2/2027", "27/2/1", "2027-02-30", "2027111", "", "+2027-2-1"] {
            assert!(Day::typed(typed, today).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_written_date_without_a_year_is_the_nearest() {
        for (today, typed, meant) in [
            ("2026-12-26", "12月29日", "2026-12-29"),
            ("2026-12-26", "2月1号", "2027-02-01"),
            ("2027-01-02", "12月29日", "2026-12-29"),
        ] {
            assert_eq!(Day::written(typed, value(today)), Ok(value(meant)));
        }
    }

    #[test]
    fn today_and_closed_hours_follow_beijing() {
        let rules = SalesRules { closed: vec![value("23:30-05:00")], ..rules() };
        let until = |now| rules.closed_until(value(now));
        assert_eq!(value::<Time>("2027-01-31T16:00:00Z").day(), value("2027-02-01"));
        assert_eq!(value::<Time>("2027-01-31T15:59:59Z").day(), value("2027-01-31"));
        assert_eq!(until("2027-01-31T15:29:59Z"), None);
        assert_eq!(until("2027-01-31T15:30:00Z"), Some(value("2027-01-31T21:00:00Z")));
        assert_eq!(until("2027-01-31T20:59:59Z"), Some(value("2027-01-31T21:00:00Z")));
        assert_eq!(until("2027-01-31T21:00:00Z"), None);
    }

    #[test]
    fn presale_counts_today() {
        let opens = rules().presale_opens(value("2027-02-15"));
        assert_eq!(opens, value("2027-02-01T00:00:00+08:00"));
    }
}
