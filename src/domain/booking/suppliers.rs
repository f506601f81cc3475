//! How each supplier has been answering, and so who gets the next hold.

use super::circuit::{BusySpell, Circuit};
use crate::domain::{
    calendar::Time,
    cluster::heartbeat::Report,
    order::{Abilities, Call, HoldId, HoldState, Reason, Reply},
    plan::HoldLimit,
    polling::frequency::Paused,
    protocol::Log,
};

/// In the order of the settings.
#[derive(Debug, Clone, Default)]
pub struct Suppliers(Vec<SupplierHealth>);

#[derive(Debug, Clone, PartialEq)]
pub struct SupplierHealth {
    pub abilities: Abilities,
    circuit: Circuit,
    busy: BusySpell,
    /// From an `account` refusal until the next hold that it grants.
    account_refused: bool,
}

/// `Ok(None)` is a 404 to a GET. An error leaves the outcome unknown.
pub type CallResult = Result<Option<Reply>, CallFailure>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct CallFailure {
    pub cause: String,
    /// No connection was made, which leaves no doubt that the supplier is away.
    pub is_unreachable: bool,
}

/// One call of the supplier protocol.
#[derive(Debug, Clone)]
pub struct SupplierCall {
    /// Its place in the settings.
    pub supplier: usize,
    pub call: Call,
    pub hold: HoldId,
}

impl Suppliers {
    pub fn new(all: &[Abilities]) -> Self {
        let healthy = |abilities: &Abilities| SupplierHealth {
            abilities: abilities.clone(),
            circuit: Circuit::default(),
            busy: BusySpell::default(),
            account_refused: false,
        };
        Self(all.iter().map(healthy).collect())
    }

    pub fn all(&self) -> &[SupplierHealth] {
        &self.0
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|one| one.name() == name)
    }

    /// Those that may get a new hold, as listed.
    pub fn available(
        &self,
        paused: &Paused,
        now: Time,
    ) -> impl Iterator<Item = &SupplierHealth> + Clone {
        self.0.iter().filter(move |one| one.may_be_asked(paused, now))
    }

    /// Who may get a hold that `refuser` has declined: the next on the list, going round. Those listed
    /// earlier are passed over if they too have been busy, or the hold could go round for ever.
    pub fn after(
        &self,
        refuser: usize,
        paused: &Paused,
        now: Time,
    ) -> impl Iterator<Item = &SupplierHealth> {
        let earlier = self.0[..refuser].iter().filter(move |one| !one.busy.is_on(now));
        let in_turn = self.0[refuser + 1..].iter().chain(earlier);
        in_turn.filter(move |one| one.may_be_asked(paused, now))
    }

    /// Adds the suppliers that are in trouble to a heartbeat's report.
    pub fn add_to(&self, report: Report, now: Time) -> Report {
        let names = |test: &dyn Fn(&SupplierHealth) -> bool| {
            self.0.iter().filter(|one| test(one)).map(|one| one.name().into()).collect()
        };
        Report {
            busy_suppliers: names(&|one| one.busy.is_long(now) && !one.account_refused),
            open_circuits: names(&SupplierHealth::circuit_is_open),
            refused_accounts: names(&|one| one.account_refused),
            ..report
        }
    }

    /// The places of those whose open circuits should be probed now.
    pub fn take_probes(&mut self, now: Time) -> Vec<usize> {
        (0..self.0.len()).filter(|&place| self.0[place].circuit.take_probe(now)).collect()
    }

    /// Learns from one call. Returns whether that changed anything.
    pub fn learn(
        &mut self,
        call: &SupplierCall,
        result: &CallResult,
        now: Time,
        mut log: impl FnMut(Log),
    ) -> bool {
        let health = &mut self.0[call.supplier];
        let before = health.clone();
        health.learn(call.call, result, now);
        let name = health.name();
        match result {
            _ if health.circuit_is_open() == before.circuit_is_open() => {}
            Ok(_) => log(Log::Info(format!("supplier {name} answers again"))),
            Err(why) => log(Log::Warn(format!("supplier {name} gets no new holds for now: {why}"))),
        }
        if health.account_refused && !before.account_refused {
            let advice = "check its balance and token";
            log(Log::Error(format!("supplier {name} refuses the account: {advice}")));
        }
        *health != before
    }
}

impl SupplierHealth {
    pub fn name(&self) -> &str {
        &self.abilities.name
    }

    pub fn hold_limit(&self) -> HoldLimit {
        HoldLimit { passengers: self.abilities.max_passengers, ..HoldLimit::NONE }
    }

    pub fn circuit_is_open(&self) -> bool {
        self.circuit.is_open()
    }

    fn may_be_asked(&self, paused: &Paused, now: Time) -> bool {
        paused.allows_holds_with(self.name())
            && !self.circuit.is_open()
            && !self.busy.is_resting(now)
    }

    fn learn(&mut self, call: Call, result: &CallResult, now: Time) {
        match result {
            Ok(_) => self.circuit.succeed(),
            Err(failure) => self.circuit.fail(failure.is_unreachable, now),
        }
        let Ok(Some(reply)) = result else { return };
        match reply.reason {
            Some(Reason::Busy | Reason::Account) => self.busy.extend(now),
            // The other answers can be about holds that it took before it became busy.
            _ if call == Call::Put => self.busy.end(),
            _ => {}
        }
        if reply.reason == Some(Reason::Account) {
            self.account_refused = true;
        } else if reply.state == HoldState::Held {
            self.account_refused = false;
        }
    }
}
