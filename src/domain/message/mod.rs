//! What the server says to people: a stable code and arguments, from which either language is made.
//!
//! The other files list the texts by topic. Each entry there becomes a function in `msg`, so a
//! message cannot exist without both of its texts. A released code never changes its meaning.

/// Declares messages as `code(arguments) = "English", "中文";`.
macro_rules! messages {
    ($($code:ident($($name:ident),*) = $en:literal, $zh:literal;)*) => {
        $(pub fn $code($($name: impl Into<super::Arg>),*) -> super::Message {
            let args = [$((stringify!($name).into(), $name.into())),*].into();
            super::Message { code: stringify!($code).into(), args }
        })*

        pub(super) const TEXTS: &[super::Text] = &[$(super::Text {
            code: stringify!($code),
            args: &[$(stringify!($name)),*],
            en: $en,
            zh: $zh,
        }),*];
    };
}

mod advice;
mod history;
mod operations;
mod orders;
mod requests;
mod sheets;
mod terminal;
#[cfg(test)]
mod tests;
mod words;

use std::{borrow::Cow, collections::BTreeMap, fmt, sync::LazyLock};

use chrono::{DateTime, FixedOffset};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::words::WORDS;

/// One function for each message.
pub mod msg {
    pub use super::{
        advice::*, history::*, operations::*, orders::*, requests::*, sheets::*, terminal::*,
    };
}

/// `/messages.json` has the text for each code, in English and Chinese.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Message {
    #[schema(value_type = String, example = "too_long")]
    pub code: Cow<'static, str>,
    /// One for each `{name}` in its text.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub args: BTreeMap<Cow<'static, str>, Arg>,
}

/// The variants with a name are those that each language, or the console, shows in its own way.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Arg {
    Number(i64),
    Text(String),
    List(Vec<Arg>),
    Message(Message),
    Typed { typed: String },
    Word { word: String },
    Field { field: String },
    Station { station: String },
    Time { time: String },
    Money { fen: u64 },
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(ascii_case_insensitive)]
pub enum Language {
    En,
    Zh,
}

#[derive(Serialize)]
pub struct Text {
    #[serde(skip)]
    code: &'static str,
    args: &'static [&'static str],
    en: &'static str,
    zh: &'static str,
}

const TOPICS: [&[Text]; 7] = [
    advice::TEXTS,
    history::TEXTS,
    operations::TEXTS,
    orders::TEXTS,
    requests::TEXTS,
    sheets::TEXTS,
    terminal::TEXTS,
];

pub static CATALOGUE: LazyLock<BTreeMap<&str, &Text>> =
    LazyLock::new(|| TOPICS.into_iter().flatten().map(|text| (text.code, text)).collect());

impl Message {
    /// One of a newer release is shown by its code.
    pub fn text(&self, language: Language) -> String {
        let Some(text) = CATALOGUE.get(&*self.code) else { return self.code.to_string() };
        let mut rest = if language == Language::Zh { text.zh } else { text.en };
        let mut shown = String::with_capacity(rest.len() * 2);
        while let Some((before, after)) = rest.split_once('{') {
            shown += before;
            let named = after.split_once('}');
            match named.and_then(|(name, after)| Some((self.args.get(name)?, after))) {
                Some((arg, after)) => {
                    shown += &arg.text(language);
                    rest = after;
                }
                None => {
                    shown.push('{');
                    rest = after;
                }
            }
        }
        shown + rest
    }

    /// For an English text that was stored beside its message. An older release stores none, and
    /// may have rewritten the text.
    pub fn behind<'a>(english: &str, stored: impl IntoIterator<Item = &'a Self>) -> Self {
        let found = stored.into_iter().find(|message| message.to_string() == english);
        found.cloned().unwrap_or_else(|| msg::verbatim(english))
    }
}

impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text(Language::En))
    }
}

impl std::error::Error for Message {}

impl Arg {
    /// What a user has typed, which is shown in quotes.
    pub fn typed(text: &str) -> Self {
        Self::Typed { typed: text.into() }
    }

    /// One of the API's values, such as a state. `WORDS` must have it.
    pub fn word(value: impl fmt::Display) -> Self {
        Self::Word { word: value.to_string() }
    }

    /// A path such as `passengers[1].id_number`.
    pub fn field(path: &str) -> Self {
        Self::Field { field: path.into() }
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    pub fn text(&self, language: Language) -> String {
        let is_chinese = language == Language::Zh;
        match self {
            Self::Number(number) => number.to_string(),
            Self::Message(message) => message.text(language),
            Self::Money { fen } => format!("¥{}.{:02}", fen / 100, fen % 100),
            Self::List(items) => {
                let separator = if is_chinese { "、" } else { ", " };
                items.iter().map(|item| item.text(language)).join(separator)
            }
            Self::Typed { typed } if is_chinese => format!("“{}”", typed.escape_debug()),
            Self::Typed { typed } => format!("{typed:?}"),
            Self::Word { word } if is_chinese => chinese_word(word).into(),
            Self::Field { field } if is_chinese => chinese_field(field),
            Self::Time { time } if is_chinese => in_beijing(time).unwrap_or_else(|| time.clone()),
            Self::Text(text)
            | Self::Word { word: text }
            | Self::Field { field: text }
            | Self::Station { station: text }
            | Self::Time { time: text } => text.clone(),
        }
    }
}

fn chinese_word(word: &str) -> &str {
    WORDS.iter().find(|(english, _)| *english == word).map_or(word, |(_, chinese)| chinese)
}

/// People count from 1, so `passengers[1].name` reads 乘客 2 · 姓名.
fn chinese_field(path: &str) -> String {
    let step = |step: &str| {
        let (name, index) = step.trim_end_matches(']').split_once('[').unwrap_or((step, ""));
        match index.parse::<u32>() {
            Ok(index) => format!("{} {}", chinese_word(name), u64::from(index) + 1),
            Err(_) => chinese_word(step).into(),
        }
    };
    path.split('.').map(step).join(" · ")
}

fn in_beijing(rfc3339: &str) -> Option<String> {
    let time = DateTime::parse_from_rfc3339(rfc3339).ok()?;
    let there = time.with_timezone(&FixedOffset::east_opt(8 * 3600)?);
    Some(there.format("%Y-%m-%d %H:%M:%S").to_string())
}

impl From<Message> for Arg {
    fn from(message: Message) -> Self {
        Self::Message(message)
    }
}

impl From<DateTime<FixedOffset>> for Arg {
    fn from(time: DateTime<FixedOffset>) -> Self {
        Self::Time { time: time.to_rfc3339() }
    }
}

impl<T: Into<Self>> From<Option<T>> for Arg {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self::word("none"), Into::into)
    }
}

impl From<bool> for Arg {
    fn from(is_set: bool) -> Self {
        Self::word(if is_set { "yes" } else { "no" })
    }
}

/// Lets values of these types be arguments: `as_arg!(Text: Day)`, or `as_arg!(word: State)`.
macro_rules! as_arg {
    ($way:ident: $($kind:ty),+) => {$(
        impl From<$kind> for $crate::domain::message::Arg {
            fn from(value: $kind) -> Self {
                Self::$way(value.to_string())
            }
        }
    )+};
}
pub(crate) use as_arg;

as_arg!(Text: &str, String, &String, f64);

macro_rules! numbers {
    ($($kind:ty),+) => {$(
        impl From<$kind> for Arg {
            fn from(number: $kind) -> Self {
                Self::Number((number as i128).min(i64::MAX.into()) as i64)
            }
        }
    )+};
}

numbers!(u8, u16, u32, u64, usize, i32, i64);

/// An `old → new` message, if they differ.
pub fn change<T: PartialEq + Into<Arg>>(field: &str, old: T, new: T) -> Option<Message> {
    let shown = |value: T| match value.into() {
        Arg::List(items) if items.is_empty() => Arg::word("none"),
        other => other,
    };
    (old != new).then(|| msg::changed(Arg::field(field), shown(old), shown(new)))
}
