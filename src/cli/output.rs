//! Results on stdout: lines and tables that line up with Chinese text.

use comfy_table::{Table, presets};
use itertools::Itertools;
use serde_json::Value;

pub use crate::adapters::json::{field, items, plain};
use crate::domain::{
    message::{Arg, Language, Message},
    polling::query::Failure,
    text::Invalid,
};

/// `println!` that returns an error from the caller, rather than panicking, on a closed pipe.
macro_rules! say {
    ($($format:tt)*) => {
        std::io::Write::write_fmt(&mut std::io::stdout(), format_args!("{}\n", format_args!($($format)*)))?
    };
}
pub(super) use say;

pub fn table<H: ToString>(
    header: impl IntoIterator<Item = H>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> Table {
    let mut table = Table::new();
    table
        .load_style(presets::UTF8_FULL_CONDENSED)
        .set_header(header.into_iter().map(|name| name.to_string()).collect_vec());
    table.add_rows(rows);
    table
}

/// A table of JSON objects. Each column is a JSON pointer without its leading slash.
pub fn listing(objects: &Value, columns: &[&str]) -> Table {
    let row = |object: &Value| columns.iter().map(|column| field(object, column)).collect();
    table(
        columns.iter().map(|column| column.rsplit('/').next().unwrap_or(column).replace('_', " ")),
        items(objects).iter().map(row),
    )
}

/// A sum in fen, for a person to read. Empty if it is not a number.
pub fn yuan(fen: &Value) -> String {
    let shown = |fen: i64| {
        let sign = if fen < 0 { "-" } else { "" };
        format!("{sign}¥{}.{:02}", fen.abs() / 100, fen.abs() % 100)
    };
    fen.as_i64().map(shown).unwrap_or_default()
}

pub fn words<const N: usize>(english: [&str; N], language: Language) -> [String; N] {
    english.map(|word| Arg::word(word).text(language))
}

/// The error in the user's language, if it is one of those that have a message.
pub fn translated(error: anyhow::Error, language: Language) -> anyhow::Error {
    let invalid = error.downcast_ref::<Invalid>().cloned().map(Message::from);
    let failure = error.downcast_ref::<Failure>().map(Failure::message);
    let message = invalid.or(failure).or_else(|| error.downcast_ref::<Message>().cloned());
    match message.filter(|_| language != Language::En) {
        Some(message) => anyhow::Error::msg(message.text(language)),
        None => error,
    }
}
