//! Performs the effects of booking and of the releaser.

use std::sync::Arc;

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        booking::{
            self, Booking,
            releaser::{self, Releaser},
        },
        railway::route::ShardId,
        storage::{Change, recorder::Lane},
    },
    load::SUPPLIERS,
    models::sql::Sql,
    world::World,
};

impl Simulated for Booking {
    kept_in!(booking, Booking);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        let load = &world.load;
        let setup = booking::Setup {
            shards: load.shards,
            configured_period: load.period,
            calls_in_flight: vec![load.calls_in_flight; load.suppliers],
        };
        Self::new(setup, (*world.published(node).suppliers).clone(), world.hold_ids())
    }

    fn view(world: &World, node: usize) -> booking::View {
        let published = &world.nodes[node].process.published;
        booking::View {
            stations: world.load.catalogue.stations.clone(),
            frequency: published.frequency.clone(),
            homes: published.homes.clone(),
            accounts: published.accounts.clone(),
        }
    }

    fn perform(world: &mut World, me: Me, effect: booking::Effect) {
        use booking::{Effect, Input};
        match effect {
            Effect::ReadOpenHolds(homes) => {
                world.query::<Self, _>(me, move |sql| sql.open_holds(&homes), Input::OpenHoldsRead);
            }
            Effect::ReadOrder(id) => {
                world.query::<Self, _>(
                    me,
                    move |sql| sql.order(id.order),
                    move |read| Input::OrderRead(id, read),
                );
            }
            Effect::Clear(id, hold) => {
                let loss = world.sql.frequency.value.lost;
                world.clear(me.node, hold.clone(), move |world, clearance| {
                    world.check_clearance(hold, clearance, loss);
                    world.feed::<Self>(me, Input::Cleared(id, clearance));
                });
            }
            Effect::Call(about, call) => {
                let (part, record) = about.unzip();
                world.call_supplier(me.node, call.clone(), record, move |world, result| {
                    world.feed::<Self>(me, Input::Answered(part, call, result.into()));
                });
            }
            Effect::Record(id, event) => {
                world.record(
                    me.node,
                    Lane::Urgent,
                    Change::unfenced(id.order, *event),
                    move |world, outcome| {
                        world.feed::<Self>(me, Input::Recorded(id, outcome.into()));
                    },
                );
            }
            Effect::ReadOverdue { homes, skip } => {
                let now = world.clock(me.node).wall;
                world.query::<Self, _>(
                    me,
                    move |sql| sql.overdue(&homes, now, skip),
                    Input::OverdueRead,
                );
            }
            Effect::Expire(changes) => {
                world.record_all(me.node, Lane::Background, changes, move |world, outcomes| {
                    world.feed::<Self>(me, Input::Expired(outcomes));
                });
            }
            Effect::PublishSuppliers(suppliers) => {
                world.published(me.node).suppliers = suppliers.into()
            }
            Effect::Panicked(order) => {
                world.fail(format!("the purchase for order {order} panicked"))
            }
            Effect::PublishUnsettled { .. } | Effect::FirstSent(_) | Effect::Moved { .. } => {}
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl Simulated for Releaser {
    kept_in!(releaser, Releaser);

    fn create(world: &mut World, _: usize, _: usize) -> Self {
        Self::new(SUPPLIERS[..world.load.suppliers].iter().map(|name| name.to_string()).collect())
    }

    fn view(world: &World, node: usize) -> Arc<Vec<ShardId>> {
        world.nodes[node].process.published.homes.clone()
    }

    fn perform(world: &mut World, me: Me, effect: releaser::Effect) {
        use releaser::{Effect, Input};
        match effect {
            // No order is damaged here, so there is never a settlement.
            Effect::List(homes) => {
                let list = move |sql: &mut Sql| (sql.abandoned_holds(&homes), Vec::new());
                world.query::<Self, _>(me, list, Input::Listed);
            }
            Effect::ForgetSettlement(hold) => world.fail(format!("hold {hold} has no settlement")),
            Effect::Call(call) => {
                world.call_supplier(me.node, call.clone(), None, move |world, result| {
                    world.feed::<Self>(me, Input::Answered(call, result.into()));
                })
            }
            Effect::TellBooking(call, result) => {
                world.send::<Booking>(me.node, 0, booking::Input::Answered(None, call, result));
            }
            Effect::Record(hold, change) => {
                world.record(me.node, Lane::Urgent, *change, move |world, outcome| {
                    let outcome = outcome.into();
                    world.feed::<Self>(
                        me,
                        Input::Recorded { hold, outcome, order_is_damaged: false },
                    );
                })
            }
            Effect::KeepUnwantedTicket(hold, reply) => {
                let id = hold.id.clone();
                let keep = move |sql: &mut Sql| {
                    if let Some(one) = sql.abandoned.iter_mut().find(|one| one.hold.id == hold.id) {
                        one.hold.reply = Some(reply);
                    }
                };
                world.query::<Self, _>(me, keep, |result| Input::Stored(id, result));
            }
            Effect::ForgetAbandoned(hold) => {
                let id = hold.clone();
                let forget = move |sql: &mut Sql| sql.abandoned.retain(|one| one.hold.id != hold);
                world.query::<Self, _>(me, forget, |result| Input::Stored(id, result));
            }
            Effect::PublishUnwanted { first, .. } => {
                world.published(me.node).unwanted_tickets = first
            }
            Effect::Log(line) => world.log(me, line),
        }
    }
}
