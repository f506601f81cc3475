//! Amounts of money as people and spreadsheets write them.

use itertools::Itertools;

use crate::domain::message::{Arg, Message, msg};

/// No fare comes near it, so `66,500` is likelier to be ¥66.50 than a cap.
const MAX_GROUPED_YUAN: f64 = 10_000.0;
/// A spreadsheet turns `1.200` into 1.2, so a smaller cap with a fraction is likely not meant.
const MIN_FRACTIONAL_YUAN: f64 = 10.0;
const MAX_YUAN: f64 = 1e7;

/// Reads yuan, such as `661.5`, `661,5` or `¥1,200.00`. `text` has no full-width forms.
pub fn fen(text: &str) -> Result<u32, Message> {
    let upper = text.to_uppercase();
    let bare = upper.replace("RMB", "").replace("CNY", "");
    let bare = bare.trim_matches(['¥', '元', ' ']);
    let not_an_amount = || msg::not_an_amount(Arg::typed(text));
    let plain = without_exponent(bare);
    let bare = plain.as_deref().unwrap_or(bare);
    let (whole, fraction) = match bare.rsplit_once(['.', ',']) {
        Some((_, fraction)) if fraction.len() > 3 && !bare.contains('.') => {
            return Err(ambiguous(text));
        }
        Some((whole, fraction)) if fraction.len() != 3 => (whole, fraction),
        Some(_) if bare.contains('.') => return Err(ambiguous(text)),
        _ => (bare, ""),
    };
    let whole = ungrouped(whole).filter(|_| is_digits(fraction)).ok_or_else(not_an_amount)?;
    let yuan: f64 = format!("{whole}.{fraction}").parse().map_err(|_| not_an_amount())?;
    let too_large = fraction.is_empty() && bare.contains(',') && yuan > MAX_GROUPED_YUAN;
    if too_large || yuan < MIN_FRACTIONAL_YUAN && yuan.fract() > 0.0 {
        return Err(ambiguous(text));
    }
    (yuan < MAX_YUAN).then(|| (yuan * 100.0).round() as u32).ok_or_else(not_an_amount)
}

/// Reads `1.2005E+03`, but not `1.2E+03`, which may have been rounded.
fn without_exponent(text: &str) -> Option<String> {
    let (digits, exponent) = text.split_once("E+")?;
    let shows_every_yuan = digits.split_once('.')?.1.len() >= exponent.parse::<usize>().ok()?;
    text.parse::<f64>().ok().filter(|_| shows_every_yuan).map(|yuan| format!("{yuan:.2}"))
}

/// Reads `70000`, `70,000` or `70000.00`.
pub fn whole_number(text: &str) -> Option<i32> {
    let text = [".0", ".00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    text.parse().ok().or_else(|| ungrouped(text).filter(|_| !text.contains('.'))?.parse().ok())
}

fn ambiguous(text: &str) -> Message {
    msg::ambiguous_amount(Arg::typed(text))
}

/// The digits of a whole number, which may stand in groups of three.
fn ungrouped(text: &str) -> Option<String> {
    let groups = text.split([',', '.', ' ', '\'', '’']).collect_vec();
    let in_threes = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|g| g.len() == 3);
    Some(groups.concat()).filter(|digits| is_digits(digits) && (groups.len() == 1 || in_threes))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
