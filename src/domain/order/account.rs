//! The limits on what is bought for a distributor, and how much of them it has used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::abilities::is_among;
use crate::domain::{calendar::Day, railway::seats::Fen};

/// Stored as JSON.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BuyingRules {
    /// No new holds or waitlist entries. Open ones are still settled.
    pub paused: bool,
    /// For the tickets of one Beijing day. A refund gives none of it back.
    pub daily_limit_fen: Option<u64>,
    /// Empty for all.
    pub suppliers: Vec<String>,
}

/// Money is counted only while there is a limit.
#[derive(Debug, Clone, PartialEq)]
pub struct Account {
    pub rules: BuyingRules,
    /// By open holds and entries. Any of them may become a ticket today, whenever it was opened.
    pub reserved: u64,
    pub day: Day,
    /// On that day's tickets.
    pub spent: u64,
}

/// By distributor. One that never had a rule has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Accounts(pub BTreeMap<i32, Account>);

/// Whose money an order spends.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Buyer {
    /// 0 in a book entry that format 1 wrote.
    pub distributor: i32,
    /// The order's own share of `Account::reserved`, which its next plan may use again.
    pub reserved: Fen,
}

impl Account {
    pub fn new(rules: BuyingRules) -> Self {
        Self { rules, reserved: 0, day: Day(0), spent: 0 }
    }

    pub fn has_limit(&self) -> bool {
        self.rules.daily_limit_fen.is_some()
    }

    pub fn spent_on(&self, day: Day) -> u64 {
        if day == self.day { self.spent } else { 0 }
    }
}

impl Accounts {
    pub fn allows(&self, distributor: i32, supplier: &str) -> bool {
        let rules = self.0.get(&distributor).map(|account| &account.rules);
        rules.is_none_or(|rules| !rules.paused && is_among(&rules.suppliers, supplier))
    }

    /// The most that one order's open plan or entry may cost. `None` without a limit.
    pub fn room(&self, buyer: Buyer, today: Day) -> Option<u64> {
        let account = self.0.get(&buyer.distributor)?;
        let by_others = account.reserved.saturating_sub(buyer.reserved.0.into());
        Some(account.rules.daily_limit_fen?.saturating_sub(account.spent_on(today) + by_others))
    }

    pub fn has_limits(&self) -> bool {
        self.0.values().any(Account::has_limit)
    }
}
