//! The envelope of a seat query's reply.

use std::{borrow::Cow, collections::BTreeMap};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::row;
use crate::{
    adapters::{unreadable, web},
    domain::railway::{
        route::{Pair, Telecode},
        seats::{Row, Snapshot},
        stations::Stations,
    },
};

/// Real replies reach about 120 rows. This keeps a snapshot within one 64 KiB cache value.
const MAX_ROWS: usize = 400;

#[derive(Debug, PartialEq)]
pub enum Reply {
    Trains(Snapshot),
    /// The rows have the digest that the caller knows, and were not parsed.
    Unchanged,
    /// The query now lives at this path.
    Moved(String),
    /// An error page, an empty body or a message, by which the railway may be refusing.
    TurnedAway(String),
}

#[derive(Deserialize)]
struct Envelope<'a> {
    status: Option<bool>,
    #[serde(borrow)]
    data: Option<Data<'a>>,
    c_url: Option<String>,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(borrow)]
    result: Vec<Line<'a>>,
    /// Station names by telecode. It is read only when the rows have changed.
    map: Option<&'a RawValue>,
}

/// Borrowed, unless the railway escaped its Chinese. Most rows are only hashed, so they stay bytes.
#[derive(Deserialize)]
struct Line<'a>(#[serde(borrow)] Cow<'a, [u8]>);

/// An error is a failed poll. It is never a sold-out train.
pub fn parse(body: &[u8], known: Option<u64>, table: &Stations) -> Result<Reply, String> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii_start();
    match body.first() {
        None => return Ok(Reply::TurnedAway("an empty body".into())),
        Some(b'<') => return Ok(Reply::TurnedAway("its error page".into())),
        Some(_) => {}
    }
    let envelope: Envelope = match serde_json::from_slice(body) {
        Ok(envelope) => envelope,
        Err(error) => {
            return said(body).map(Reply::TurnedAway).ok_or_else(|| {
                format!("unexpected JSON at line {} column {}", error.line(), error.column())
            });
        }
    };
    let Data { result: lines, map } = match envelope {
        Envelope { status: Some(true), data: Some(data), .. } => data,
        Envelope { c_url: Some(path), .. } if is_query_path(&path) => {
            return Ok(Reply::Moved(path));
        }
        Envelope { c_url: Some(_), .. } => return Err("a new path that is not a seat query".into()),
        _ => return Ok(Reply::TurnedAway(said(body).unwrap_or_else(|| "no data".into()))),
    };
    if lines.len() > MAX_ROWS {
        return Err(format!("{} rows; the limit is {MAX_ROWS}", lines.len()));
    }
    let lasting = lines.iter().flat_map(|line| row::without_tokens(&line.0));
    // Under another station table the same rows can mean something else.
    let digest = lasting.fold(table.digest(), |digest, part| xxh3_64_with_seed(part, digest));
    if known == Some(digest) {
        return Ok(Reply::Unchanged);
    }
    let mut rows = Vec::with_capacity(lines.len());
    for (place, Line(line)) in lines.iter().enumerate() {
        match str::from_utf8(line).ok().and_then(row::parse) {
            Some(row) => rows.push(row),
            None => {
                // Its fields from the train's id on, without the long booking token.
                let fields = String::from_utf8_lossy(row::without_tokens(line)[0]);
                unreadable::report("railway_row", format!("row {place} of a reply"), fields);
            }
        }
    }
    if rows.is_empty() && !lines.is_empty() {
        return Err("no readable row".into());
    }
    // The rows stand without their names, whatever shape the railway gives those.
    let names = map.and_then(|map| serde_json::from_str(map.get()).ok()).unwrap_or_default();
    rows.iter_mut().for_each(|row| replace_twins(row, &names, table));
    Ok(Reply::Trains(Snapshot { digest, rows }))
}

/// The railway's own words in a reply without trains, such as 非法请求.
fn said(body: &[u8]) -> Option<String> {
    let words = match serde_json::from_slice::<Value>(body) {
        Ok(reply) => match &reply["messages"] {
            Value::Array(all) => all.iter().filter_map(Value::as_str).join("; "),
            other => other.as_str().or(reply["message"].as_str())?.into(),
        },
        Err(_) if matches!(body.first(), Some(b'{' | b'[')) => return None,
        Err(_) => String::from_utf8_lossy(body).into_owned(),
    };
    Some(web::excerpt(&words)).filter(|words| !words.is_empty())
}

/// Gives a row its stations' usual telecodes, and keeps the railway's own for the supplier.
fn replace_twins(row: &mut Row, names: &BTreeMap<String, String>, table: &Stations) {
    let usual = |code: Telecode| {
        table.behind_twin(code, names.get(code.as_str()).map(String::as_str)).unwrap_or(code)
    };
    let stations = Pair { from: usual(row.stations.from), to: usual(row.stations.to) };
    if stations != row.stations {
        row.sold_as = Some(std::mem::replace(&mut row.stations, stations));
    }
}

/// Finds the path in a script line such as `var CLeftTicketUrl = 'leftTicket/queryG';`.
pub(super) fn path_in_page(page: &str) -> Option<&str> {
    let after_name = page.split("CLeftTicketUrl").skip(1);
    after_name.filter_map(|rest| rest.split(['\'', '"']).nth(1)).find(|path| is_query_path(path))
}

/// The query's new path, if a redirect from `asked` leads to one. Its host is never followed.
pub(super) fn path_in_location(asked: &Url, location: &str) -> Option<String> {
    let target = asked.join(location).ok().filter(|target| target.path() != asked.path())?;
    let path = &target.path()[target.path().rfind("leftTicket/")?..];
    is_query_path(path).then(|| path.into())
}

fn is_query_path(path: &str) -> bool {
    let suffix = path.strip_prefix("leftTicket/query").map(str::as_bytes);
    matches!(suffix, Some([] | [b'A'..=b'Z' | b'a'..=b'z']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{railway::seats::Class, samples::stations};

    fn parse(body: &[u8], known: Option<u64>) -> Result<Reply, String> {
        super::parse(body, known, &stations())
    }

    fn line(token: &str, second: &str) -> String {
        format!(
            "{token}|预订|24000000G100|G1|VNP|AOH|VNP|AOH|06:30|11:24|04:54|Y|{token}|20270201|3|P2\
             |01|07|1|0|||||||||||{second}|无|无||O0M090|OM9"
        )
    }

    fn reply(lines: &[String]) -> Vec<u8> {
        serde_json::json!({"status": true, "data": {"result": lines}}).to_string().into()
    }

    fn trains(body: &[u8]) -> Snapshot {
        match parse(body, None) {
            Ok(Reply::Trains(snapshot)) => snapshot,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_failed_poll_is_never_a_sold_out_train() {
        let garbled = reply(&["|||".into()]);
        let huge = reply(&vec![line("t", "1"); 401]);
        for body in [&b"{\"status\":true,\"data\":{}}"[..], b"[", &garbled, &huge] {
            assert!(parse(body, None).is_err(), "{}", String::from_utf8_lossy(body));
        }
        for (body, how) in [
            ("\u{feff}\r\n<!DOCTYPE html>", "its error page"),
            ("", "an empty body"),
            (r#"{"status":true,"messages":""}"#, "no data"),
            (r#"{"status":false,"messages":["非法请求"]}"#, "非法请求"),
            (r#"{"status":true,"data":"","messages":"系统忙"}"#, "系统忙"),
            ("非法请求\n", "非法请求"),
        ] {
            assert_eq!(parse(body.as_bytes(), None), Ok(Reply::TurnedAway(how.into())));
        }
    }

    #[test]
    fn a_class_has_a_waitlist_if_its_row_is_open_to_one_and_its_own_is_not_full() {
        let open = |cells: &str| {
            let snapshot = trains(&reply(&[format!("{}|0|{cells}", line("t", "无"))]));
            [Class::Second, Class::First].map(|class| snapshot.rows[0].waitlists.contains(class))
        };
        assert_eq!(
            ["1|", "1|null", "1|9O", "0|", "|"].map(open),
            [[true; 2], [true; 2], [false, true], [false; 2], [false; 2]]
        );
    }

    #[test]
    fn emu_sleepers_are_read_from_cell_33_unless_it_is_empty() {
        use Class::{EmuSleeper, FirstSleeper, SoftSleeper};
        for (cell_23, cell_33, codes, expected) in [
            ("", "5", "FO", &[(EmuSleeper, 5)][..]),
            ("3", "", "FO", &[(EmuSleeper, 3)]),
            ("3", "5", "FO", &[(EmuSleeper, 5)]),
            ("3", "5", "F4", &[(SoftSleeper, 3), (EmuSleeper, 5)]),
            ("3", "", "FI", &[(FirstSleeper, 3)]),
            ("3", "5", "4O", &[(SoftSleeper, 3)]),
        ] {
            let line = line("t", "");
            let mut fields: Vec<&str> = line.split('|').collect();
            (fields[23], fields[31], fields[32], fields[33]) = (cell_23, "", "", cell_33);
            fields[35] = codes;
            let row = row::parse(&fields.join("|")).unwrap();
            let found: Vec<_> = row.seats.iter().map(|seats| (seats.class, seats.count)).collect();
            assert_eq!(found, expected, "{cell_23:?} {cell_33:?} {codes}");
        }
    }

    #[test]
    fn only_a_query_path_is_followed() {
        let moved =
            |path| parse(format!(r#"{{"status":false,"c_url":"{path}"}}"#).as_bytes(), None);
        assert_eq!(moved("leftTicket/queryZ"), Ok(Reply::Moved("leftTicket/queryZ".into())));
        for path in ["leftTicket/queryZZ", "login/init", "//elsewhere/leftTicket/query"] {
            assert!(moved(path).is_err(), "{path}");
        }
        assert_eq!(
            path_in_page("var CLeftTicketUrl = 'leftTicket/queryG';"),
            Some("leftTicket/queryG")
        );
        let asked = "http://railway/otn/leftTicket/queryG?a=1".parse().unwrap();
        for (location, path) in [
            ("queryZ?a=1", Some("leftTicket/queryZ")),
            ("https://elsewhere/otn/leftTicket/queryA", Some("leftTicket/queryA")),
            ("/otn/leftTicket/init", None),
            ("/mormhweb/logFiles/error.html", None),
        ] {
            assert_eq!(path_in_location(&asked, location).as_deref(), path);
        }
    }

    #[test]
    fn new_tokens_are_no_change_but_a_new_count_is() {
        let known = Some(trains(&reply(&[line("a", "1")])).digest);
        assert_eq!(parse(&reply(&[line("bb", "1")]), known), Ok(Reply::Unchanged));
        assert!(matches!(parse(&reply(&[line("a", "2")]), known), Ok(Reply::Trains(_))));
    }

    #[test]
    fn a_broken_row_or_a_bom_harms_no_other_row() {
        let body =
            reply(&["short|row".into(), line("a", "3"), line("a", "3").replace("06:30", "6点")]);
        assert_eq!(trains(&["\u{feff}".as_bytes(), &body].concat()).rows.len(), 1);

        let mut body = reply(&[line("~", "3"), line("a", "3")]);
        body.iter_mut().filter(|byte| **byte == b'~').for_each(|byte| *byte = 0xff);
        assert_eq!(trains(&body).rows.len(), 1);
    }
}
