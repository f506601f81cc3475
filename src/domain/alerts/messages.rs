//! Keeps one alert channel told of what is true now, in messages that it takes.

use std::time::Duration;

use super::incident::Texts;
use crate::domain::message::{Language, msg};

/// A message that the channel rejects this often is given up, so that it blocks no other.
const MAX_REJECTIONS: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Style {
    /// Says `ALERT` when something starts, and `RECOVERED` when it ends.
    Incidents(Language),
    /// Says each thing once while it lasts, and nothing of its end.
    News,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sent {
    Delivered,
    /// The channel was out of reach, or asked for patience.
    TryLater,
    /// The channel will not take it: a wrong secret, say, or a missing keyword.
    Rejected,
}

/// What one channel takes.
#[derive(Debug, Clone)]
pub struct ChannelLimits {
    pub name: String,
    /// The least time between two messages.
    pub spacing: Duration,
    /// In bytes.
    pub longest_text: usize,
}

#[derive(Debug, Default, PartialEq)]
pub struct Message {
    pub text: String,
    started: Texts,
    ended: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Listener {
    pub told: Texts,
    failures: u32,
    rejections: u32,
    /// A message was given up.
    pub has_missed_any: bool,
}

impl Listener {
    /// As many whole lines as fit in `limit` bytes. The rest wait for the next message.
    pub fn next_message(&mut self, open: &Texts, style: Style, limit: usize) -> Option<Message> {
        if style == Style::News {
            self.told.retain(|key, _| open.contains_key(key));
        }
        let started = open.iter().filter(|(key, _)| !self.told.contains_key(*key));
        let ended = self.told.iter().filter(|(key, _)| !open.contains_key(*key));
        let mut message = Message::default();
        for (key, text) in started.chain(ended) {
            let is_open = open.contains_key(key);
            let line = match style {
                Style::News => text.clone(),
                Style::Incidents(language) if is_open => msg::alert(text).text(language),
                Style::Incidents(language) => msg::recovered(text).text(language),
            };
            if message.text.is_empty() {
                message.text = shortened(line, limit);
            } else if message.text.len() + 1 + line.len() <= limit {
                message.text += &format!("\n{line}");
            } else {
                break;
            }
            if is_open {
                message.started.insert(key.clone(), text.clone());
            } else {
                message.ended.push(key.clone());
            }
        }
        (message != Message::default()).then_some(message)
    }

    /// Returns how long to wait before the next message, and whether this one is given up.
    pub fn record(&mut self, message: Message, sent: Sent, spacing: Duration) -> (Duration, bool) {
        self.failures = if sent == Sent::Delivered { 0 } else { self.failures + 1 };
        self.rejections += u32::from(sent == Sent::Rejected);
        let given_up = self.rejections >= MAX_REJECTIONS;
        self.has_missed_any |= given_up;
        if sent == Sent::Delivered || given_up {
            self.told.retain(|key, _| !message.ended.contains(key));
            self.told.extend(message.started);
            (self.failures, self.rejections) = (0, 0);
        }
        let doublings = self.failures.saturating_sub(1).min(8);
        ((spacing * (1 << doublings)).min(LONGEST_WAIT), given_up)
    }
}

fn shortened(mut line: String, limit: usize) -> String {
    if line.len() > limit {
        line.truncate(line.floor_char_boundary(limit.saturating_sub('…'.len_utf8())));
        line.push('…');
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPACING: Duration = Duration::from_secs(4);

    fn open(texts: &[&str]) -> Texts {
        texts.iter().map(|text| (text.to_string(), text.to_string())).collect()
    }

    fn deliver_all(listener: &mut Listener, open: &Texts, style: Style) -> Vec<String> {
        let mut next = || {
            let message = listener.next_message(open, style, 20)?;
            let text = message.text.clone();
            listener.record(message, Sent::Delivered, SPACING);
            Some(text)
        };
        std::iter::from_fn(&mut next).collect()
    }

    #[test]
    fn lines_that_do_not_fit_follow_whole_in_the_next_message() {
        let listener = &mut Listener::default();
        let said = deliver_all(
            listener,
            &open(&["a", "b", "c", "北京南北京南"]),
            Style::Incidents(Language::En),
        );
        assert_eq!(said, ["ALERT: a\nALERT: b", "ALERT: c", "ALERT: 北京南…"]);
        let said = deliver_all(
            listener,
            &open(&["a", "b", "北京南北京南"]),
            Style::Incidents(Language::En),
        );
        assert_eq!(said, ["RECOVERED: c"]);
    }

    #[test]
    fn news_is_told_again_when_it_comes_back() {
        let listener = &mut Listener::default();
        let said = [&["a"][..], &["a"], &[], &["a"]]
            .map(|now| deliver_all(listener, &open(now), Style::News).len());
        assert_eq!(said, [1, 0, 0, 1]);
    }

    #[test]
    fn a_rejected_message_is_given_up_and_an_undelivered_one_is_tried_while_it_is_true() {
        let waits = |sent: Sent| {
            let mut listener = Listener::default();
            let try_once = |_| {
                let message = listener.next_message(&open(&["a"]), Style::News, 20)?;
                Some(listener.record(message, sent, SPACING).0.as_secs())
            };
            (0..7).map_while(try_once).collect::<Vec<_>>()
        };
        assert_eq!(waits(Sent::Rejected), [4, 8, 4]);
        assert_eq!(waits(Sent::TryLater), [4, 8, 16, 32, 60, 60, 60]);
    }
}
