//! Text as people type it, and the error that names a bad field.

use std::fmt::Display;

use unicode_normalization::UnicodeNormalization;

/// Input that cannot be accepted, with the field at fault.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{field}: {cause}")]
pub struct Invalid {
    pub field: String,
    pub cause: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, cause: impl Display) -> Self {
        Self { field: field.into(), cause: cause.to_string() }
    }

    /// The same fault, in a field of `outer`.
    pub fn within(self, outer: &str) -> Self {
        Self { field: format!("{outer}.{}", self.field), ..self }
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
        return Err(Invalid::new(field, "is empty"));
    }
    if text.chars().any(char::is_control) {
        return Err(Invalid::new(field, "contains a control character"));
    }
    if text.chars().count() > limit {
        return Err(Invalid::new(field, format!("is longer than {limit} characters")));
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
    let known = || T::VARIANTS.join(", ");
    typed.parse().map_err(|_| Invalid::new(field, format!("{typed:?} is not one of {}", known())))
}

/// Reads a list, keeping the first of any repeats.
pub fn list<T: PartialEq>(
    field: &str,
    typed: &[String],
    most: usize,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, Invalid> {
    if typed.len() > most {
        return Err(Invalid::new(field, format!("lists {}; the limit is {most}", typed.len())));
    }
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

pub fn required<T, L: AsRef<[T]>>(field: &str, values: L) -> Result<L, Invalid> {
    if values.as_ref().is_empty() {
        Err(Invalid::new(field, "needs at least one"))
    } else {
        Ok(values)
    }
}

/// A leading apostrophe keeps a spreadsheet from running text as a formula.
pub fn inert(text: String) -> String {
    let runs = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if runs && text.parse::<i64>().is_err() { format!("'{text}") } else { text }
}
