//! Results on stdout: lines and tables that line up with Chinese text.

use comfy_table::{Table, presets};
use itertools::Itertools;
use serde_json::Value;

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

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn field(object: &Value, path: &str) -> String {
    object.pointer(&format!("/{path}")).map(plain).unwrap_or_default()
}

/// Without control characters, which a terminal would obey.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace(char::is_control, " "),
        Value::Array(all) => all.iter().map(plain).join(", "),
        other => other.to_string(),
    }
}

/// A sum in fen, for a person to read. Empty if it is not a number.
pub fn yuan(fen: &Value) -> String {
    let shown = |fen: i64| {
        let sign = if fen < 0 { "-" } else { "" };
        format!("{sign}¥{}.{:02}", fen.abs() / 100, fen.abs() % 100)
    };
    fen.as_i64().map(shown).unwrap_or_default()
}
