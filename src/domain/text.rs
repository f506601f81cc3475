//! Text as people type it, and the error that names a bad field.

use unicode_normalization::UnicodeNormalization;

use super::message::{Arg, Message, msg};

/// What is wrong with some input, and the field at fault.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Invalid {
    pub field: String,
    pub cause: Message,
}

impl Invalid {
    pub fn new(field: impl Into<String>, cause: Message) -> Self {
        Self { field: field.into(), cause }
    }

    /// The same fault, in a field of `outer`.
    pub fn within(self, outer: &str) -> Self {
        Self { field: format!("{outer}.{}", self.field), ..self }
    }
}

impl From<Invalid> for Message {
    fn from(Invalid { field, cause }: Invalid) -> Self {
        msg::in_field(Arg::field(&field), cause)
    }
}

/// A name or code without outer spaces, full-width forms or lower case.
pub fn code(typed: &str) -> String {
    if typed.is_ascii() {
        return typed.trim().to_ascii_uppercase();
    }
    typed.nfkc().collect::<String>().trim().to_uppercase()
}

/// A keyword without outer spaces or capitals.
pub fn word(typed: &str) -> String {
    typed.trim().to_lowercase()
}

/// Checks free text that is stored and shown again: 1 to `limit` characters, none a control.
pub fn check(field: &str, text: &str, limit: usize) -> Result<(), Invalid> {
    if text.is_empty() {
        return Err(Invalid::new(field, msg::empty()));
    }
    if text.chars().any(char::is_control) {
        return Err(Invalid::new(field, msg::control_character()));
    }
    if text.chars().count() > limit {
        return Err(Invalid::new(field, msg::too_long(limit)));
    }
    Ok(())
}

/// Gives a type a readable form in JSON (its `Display` and `FromStr`) and its bare field in the
/// binary formats, where millions are stored.
macro_rules! text_or_compact {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                if out.is_human_readable() { out.collect_str(self) } else { self.0.serialize(out) }
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                if from.is_human_readable() {
                    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
                } else {
                    serde::Deserialize::deserialize(from).map(Self)
                }
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, out)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                String::schema()
            }
        }

        impl utoipa::ToSchema for $name {}
    };
}
pub(crate) use text_or_compact;

/// Reads one of the names of an enum.
pub fn one_of<T: std::str::FromStr + strum::VariantNames>(
    field: &str,
    typed: &str,
) -> Result<T, Invalid> {
    let known = || Arg::list(T::VARIANTS.iter().map(Arg::word));
    typed.parse().map_err(|_| Invalid::new(field, msg::not_one_of(Arg::typed(typed), known())))
}

/// Reads a list, keeping the first of any repeats.
pub fn list<T: PartialEq>(
    field: &str,
    typed: &[String],
    most: usize,
    parse: impl Fn(&str) -> Result<T, Message>,
) -> Result<Vec<T>, Invalid> {
    at_most(field, typed.len(), most)?;
    let mut values = Vec::with_capacity(typed.len());
    for (index, text) in typed.iter().enumerate() {
        let value =
            parse(text).map_err(|cause| Invalid::new(format!("{field}[{index}]"), cause))?;
        if !values.contains(&value) {
            values.push(value);
        }
    }
    Ok(values)
}

pub fn at_most(field: &str, count: usize, most: usize) -> Result<(), Invalid> {
    if count > most { Err(Invalid::new(field, msg::too_many(count, most))) } else { Ok(()) }
}

pub fn required<T, L: AsRef<[T]>>(field: &str, values: L) -> Result<L, Invalid> {
    if values.as_ref().is_empty() { Err(Invalid::new(field, msg::needs_one())) } else { Ok(values) }
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
pub fn inert(text: String) -> String {
    let runs = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if runs && text.parse::<i64>().is_err() { format!("'{text}") } else { text }
}
