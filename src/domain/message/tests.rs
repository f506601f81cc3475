use serde_json::json;

use super::*;

fn has_chinese(text: &str) -> bool {
    text.chars().any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
}

fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| !name.contains('"'))
}

/// Why a text would not do, if it would not.
fn flaw(Text { args, en, zh, .. }: &Text) -> Option<&'static str> {
    let own_words =
        args.iter().fold(en.to_string(), |en, arg| en.replace(&format!("{{{arg}}}"), ""));
    let used: Vec<&str> = placeholders(en).chain(placeholders(zh)).collect();
    if own_words.contains(char::is_alphabetic) && !has_chinese(zh) && !zh.contains('→') {
        Some("it has no Chinese")
    } else if used.iter().any(|name| !args.contains(name)) {
        Some("it names an argument that it lacks")
    } else {
        args.iter().any(|name| !used.contains(name)).then_some("an argument is never shown")
    }
}

#[test]
fn every_message_has_a_code_of_its_own_and_a_chinese_text() {
    let sample = |zh| flaw(&Text { code: "", args: &["a"], en: "over {a}", zh });
    assert_eq!(sample("over {a}"), Some("it has no Chinese"));
    assert_eq!(sample("超过 {b}"), Some("it names an argument that it lacks"));

    let texts = TOPICS.into_iter().flatten();
    assert_eq!(texts.clone().count(), CATALOGUE.len());
    let flawed: Vec<_> = texts.filter_map(|text| Some((text.code, flaw(text)?))).collect();
    assert_eq!(flawed, []);
    assert_eq!(WORDS.iter().map(|(english, _)| *english).duplicates().collect_vec(), [""; 0]);
    assert!(WORDS.iter().all(|(_, chinese)| has_chinese(chinese)));
}

#[test]
fn each_kind_of_argument_reads_in_both_languages_after_being_stored() {
    let time = DateTime::parse_from_rfc3339("2027-01-31T16:30:00Z").unwrap();
    let all = [Arg::typed("{cause}"), Arg::word("held"), time.into(), Arg::Money { fen: 66105 }];
    let message = msg::in_field(Arg::field("passengers[1].id_number"), Arg::list(all));
    let stored: Message = serde_json::from_value(json!(message)).unwrap();
    assert_eq!(stored, message);
    assert_eq!(
        stored.to_string(),
        r#"passengers[1].id_number: "{cause}", held, 2027-01-31T16:30:00+00:00, ¥661.05"#
    );
    assert_eq!(
        stored.text(Language::Zh),
        "乘客 2 · 证件号码：“{cause}”、已占座、2027-02-01 00:30:00、¥661.05"
    );
}

#[test]
fn a_text_that_an_older_release_rewrote_loses_its_message() {
    let stored = [msg::too_long(9)];
    assert_eq!(Message::behind("is longer than 9 characters", &stored), stored[0]);
    assert_eq!(Message::behind("is empty", &stored), msg::verbatim("is empty"));
}
