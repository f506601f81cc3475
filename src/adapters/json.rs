//! Reading JSON by path, and rewriting it without losing the fields that a newer release put there.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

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

/// The JSON of `after`, with whatever `stored` holds beyond `before`, which was read from it.
pub fn rewrite<T: Serialize + PartialEq>(stored: &str, before: &T, after: &T) -> String {
    match serde_json::from_str(stored) {
        Ok(Value::Object(_)) if before == after => stored.into(),
        Ok(stored) => merge(&stored, &json!(before), json!(after)).to_string(),
        // Nothing was stored yet, or nothing that any release could read.
        Err(_) => json!(after).to_string(),
    }
}

fn merge(stored: &Value, before: &Value, after: Value) -> Value {
    match (stored, before, after) {
        // An object with another id is another thing, such as the order's next hold.
        (Value::Object(stored), Value::Object(before), Value::Object(mut after))
            if before.get("id") == after.get("id") =>
        {
            for (name, value) in stored {
                match (before.get(name), after.get_mut(name)) {
                    (Some(before), Some(after)) => *after = merge(value, before, after.take()),
                    (None, None) => drop(after.insert(name.clone(), value.clone())),
                    _ => {}
                }
            }
            after.into()
        }
        (Value::Array(stored), Value::Array(before), Value::Array(after)) => {
            let kept = |(place, item): (usize, Value)| {
                let same_place = (before.get(place) == Some(&item)).then_some(place);
                let was_at = same_place.or_else(|| before.iter().position(|old| *old == item));
                was_at.and_then(|place| stored.get(place).cloned()).unwrap_or(item)
            };
            after.into_iter().enumerate().map(kept).collect()
        }
        (_, _, after) => after,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_fields_stay_with_the_things_that_they_belong_to() {
        let stored = json!({
            "new": 1, "gone": 1, "list": [{"a": 1, "new": 2}, {"a": 2, "new": 3}],
            "same": {"id": 1, "a": 1, "new": 4}, "other": {"id": 1, "new": 5},
        });
        let before = json!({
            "gone": 1, "list": [{"a": 1}, {"a": 2}], "same": {"id": 1, "a": 1}, "other": {"id": 1},
        });
        let after =
            json!({"list": [{"a": 2}, {"a": 3}], "same": {"id": 1, "a": 2}, "other": {"id": 2}});
        let expected = json!({
            "new": 1, "list": [{"a": 2, "new": 3}, {"a": 3}],
            "same": {"id": 1, "a": 2, "new": 4}, "other": {"id": 2},
        });
        assert_eq!(rewrite(&stored.to_string(), &before, &after), expected.to_string());
    }
}
