//! One `|`-separated row of a reply. Fields 0 to 32 have never moved; later ones may be missing.

use chrono::{NaiveDate, NaiveDateTime};
use memchr::memchr_iter;
use smallvec::SmallVec;
use strum::IntoEnumIterator;

use crate::domain::{
    calendar::{Clock, Day, Time, minutes},
    railway::{
        places::Berth,
        route::Pair,
        seats::{BerthFare, Class, Fen, Row, Run, Seats, TrainStatus},
    },
};

const TRAIN_ID: usize = 2;
const TRAIN: usize = 3;
const FROM: usize = 6;
const TO: usize = 7;
const DEPART: usize = 8;
const ARRIVE: usize = 9;
const DURATION: usize = 10;
const BOOKABLE: usize = 11;
const ORIGIN_DAY: usize = 13;
const FROM_STOP: usize = 16;
const TO_STOP: usize = 17;
const LAST_CELL: usize = 32;
/// Where rows of 2017 to 2023 count 动卧. Later ones leave it empty, and use the usual cell.
const EMU_SLEEPER_CELL: usize = 33;
const CLASS_CODES: usize = 35;
const HAS_WAITLIST: usize = 37;
const FULL_WAITLISTS: usize = 38;
const FARES: usize = 39;
const BERTH_FARES: usize = 53;
const SALE_START: usize = 55;
const MAX_TRAIN_ID: usize = 32;

/// The row around fields 0 and 12, whose tokens differ in every reply.
pub fn without_tokens(line: &[u8]) -> [&[u8]; 2] {
    let mut bars = memchr_iter(b'|', line);
    match (bars.next(), bars.nth(BOOKABLE - 1), bars.next()) {
        (Some(first), Some(before), Some(after)) => [&line[first..before], &line[after..]],
        _ => [line, &[]],
    }
}

pub fn parse(line: &str) -> Option<Row> {
    let fields: SmallVec<[&str; 64]> = line.split('|').take(64).collect();
    if fields.len() <= LAST_CELL || fields[TRAIN_ID].len() > MAX_TRAIN_ID {
        return None;
    }
    let field = |index: usize| fields.get(index).copied().unwrap_or_default();
    let fares: SmallVec<[Fare; 8]> =
        field(FARES).as_bytes().chunks_exact(10).filter_map(fare).collect();
    let listed = |class: &Class| {
        field(CLASS_CODES).as_bytes().contains(&class.code())
            || fares.iter().any(|f| f.code == class.code())
    };

    let cell_of = |class: Class| match class {
        Class::EmuSleeper if listed(&class) && !field(EMU_SLEEPER_CELL).is_empty() => {
            EMU_SLEEPER_CELL
        }
        _ => class.cell(),
    };

    let mut seats = SmallVec::<[Seats; 4]>::new();
    let mut awaiting_sale = false;
    for class in Class::iter() {
        let cell = field(cell_of(class));
        let Some(count) = count(cell) else { continue };
        // Some classes share a cell. The train's class codes say which one it means.
        let mut sharing = Class::iter().filter(|other| other.cell() == class.cell());
        let shared = cell_of(class) == class.cell();
        if shared && sharing.clone().find(listed).or(sharing.next()) != Some(class) {
            continue;
        }
        awaiting_sale |= cell == "*";
        let standing = class == Class::Standing;
        let fare =
            fares.iter().find(|f| f.standing == standing && (standing || f.code == class.code()));
        seats.push(Seats { class, count, fare: fare.map(|fare| fare.amount) });
    }

    let depart: Clock = field(DEPART).parse().ok()?;
    let any_left = seats.iter().any(|seats| seats.count > 0);
    let status = match field(BOOKABLE) {
        _ if field(DURATION) == "99:59" => TrainStatus::Suspended,
        "Y" if any_left => TrainStatus::OnSale,
        "Y" | "N" if !any_left && !awaiting_sale => TrainStatus::SoldOut,
        _ => TrainStatus::NotOnSale,
    };
    let standing_under = fares.iter().find(|fare| fare.standing).map(|fare| fare.code);
    let multiple_unit = field(TRAIN).starts_with(['G', 'D', 'C']);
    // The text `null` means none, and has no class's code in it.
    let has_waitlist = |class: &Class| {
        field(HAS_WAITLIST) == "1"
            && *class != Class::Standing
            && !field(FULL_WAITLISTS).as_bytes().contains(&class.code())
    };
    Some(Row {
        waitlists: seats.iter().map(|seats| seats.class).filter(has_waitlist).collect(),
        train: field(TRAIN).parse().ok()?,
        train_id: field(TRAIN_ID).into(),
        stations: Pair { from: field(FROM).parse().ok()?, to: field(TO).parse().ok()? },
        depart,
        arrive: field(ARRIVE).parse().ok()?,
        duration_min: minutes(field(DURATION))?,
        status,
        sale_start: sale_start(field(SALE_START)),
        base_class: Class::iter()
            .find(|class| Some(class.code()) == standing_under && *class != Class::Standing)
            .unwrap_or(if multiple_unit { Class::Second } else { Class::HardSeat }),
        seats,
        sold_as: None,
        run: run(field(ORIGIN_DAY), field(FROM_STOP), field(TO_STOP)),
        berths: field(BERTH_FARES).as_bytes().chunks_exact(7).filter_map(berth_fare).collect(),
    })
}

/// The day is `YYYYMMDD`.
fn run(origin_day: &str, from_stop: &str, to_stop: &str) -> Option<Run> {
    let digits: u32 = origin_day.parse().ok()?;
    let date = NaiveDate::from_ymd_opt((digits / 10_000) as i32, digits / 100 % 100, digits % 100)?;
    let origin_day = Day(date.to_epoch_days());
    Some(Run { origin_day, from_stop: from_stop.parse().ok()?, to_stop: to_stop.parse().ok()? })
}

/// A class code, a level from 1 for the lower berth, and the fare in tenths of a yuan (5 digits).
fn berth_fare(entry: &[u8]) -> Option<BerthFare> {
    let class = Class::iter().find(|class| class.code() == entry[0])?;
    let berth = *Berth::ALL.get(usize::from(entry[1].checked_sub(b'1')?))?;
    let tenths = str::from_utf8(&entry[2..]).ok()?.parse::<u32>().ok().filter(|n| *n > 0)?;
    Some(BerthFare { class, berth, fare: Fen(tenths * 10) })
}

/// `None` if the class is not offered.
fn count(cell: &str) -> Option<u8> {
    match cell {
        "" | "--" => None,
        "有" => Some(Seats::PLENTY),
        other => Some(other.parse::<u32>().map_or(0, |n| n.min(Seats::PLENTY.into()) as u8)),
    }
}

struct Fare {
    code: u8,
    amount: Fen,
    standing: bool,
}

/// A class code, the fare in tenths of a yuan (5 digits), and a count (4) that is 3000 or more
/// for standing room.
fn fare(entry: &[u8]) -> Option<Fare> {
    let number = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u32>().ok();
    let tenths = number(&entry[1..6]).filter(|&tenths| tenths > 0)?;
    Some(Fare { code: entry[0], amount: Fen(tenths * 10), standing: number(&entry[6..])? >= 3000 })
}

fn sale_start(text: &str) -> Option<Time> {
    use chrono::Timelike;
    let start = NaiveDateTime::parse_from_str(text, "%Y%m%d%H%M").ok()?;
    Some(Day(start.date().to_epoch_days()).at((start.hour() * 60 + start.minute()) as u16))
}
