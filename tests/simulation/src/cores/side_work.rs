//! Performs the effects of the notifier, of the alerter and of maintenance.

use std::time::Duration;

use super::{Me, Simulated, kept_in};
use crate::{
    domain::{
        alerts::{
            alerter::{self, Alerter},
            incident::Situation,
            messages::{ChannelLimits, Sent},
        },
        message::Language,
        order::Distributor,
        storage::{
            Versioned,
            maintenance::{self, Extent, Maintenance, Task},
        },
        webhooks::{
            delivery::Setback,
            notifier::{self, Notifier},
        },
    },
    load::START,
    models::sql::Sql,
    network::Service,
    world::World,
};

/// A history has one distributor.
const DISTRIBUTOR: i32 = 1;

impl Simulated for Notifier {
    kept_in!(notifier, Notifier);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        Self::new(world.clock(node).wall)
    }

    fn view(world: &World, node: usize) -> notifier::View {
        let webhook_url = Some(String::new());
        let only = Distributor { id: DISTRIBUTOR, webhook_url, ..Distributor::default() };
        notifier::View {
            homes: world.nodes[node].process.published.homes.clone(),
            distributors: Versioned { version: 1, value: vec![only.into()] }.into(),
        }
    }

    fn perform(world: &mut World, me: Me, effect: notifier::Effect) {
        use notifier::{Effect, Input};
        let now = world.clock(me.node).wall;
        match effect {
            Effect::Hasten { homes, by } => {
                world.query::<Self, _>(
                    me,
                    move |sql| sql.hasten_webhooks(&homes, by, now),
                    Input::Hastened,
                );
            }
            Effect::ReadOwed(homes) => {
                let owed = move |sql: &mut Sql| {
                    Vec::from_iter(sql.due_webhooks(&homes, now).first().map(|_| DISTRIBUTOR))
                };
                world.query::<Self, _>(me, owed, Input::OwedRead);
            }
            Effect::ReadDue(id, homes) => {
                let due = move |sql: &mut Sql| sql.due_webhooks(&homes, now);
                world.query::<Self, _>(me, due, move |due| Input::DueRead(id, due));
            }
            Effect::Post(to, hook) => {
                let order = hook.order;
                let receive = move |world: &mut World| world.check_webhook(&hook);
                world.call(me.node, Service::Receiver, receive, move |world, result| {
                    let result = result.map_err(|why| (Setback::Other, why.to_string()));
                    world.feed::<Self>(me, Input::Posted(to.id, order, result));
                });
            }
            Effect::Record(id, deliveries) => {
                let record = move |sql: &mut Sql| sql.record_deliveries(&deliveries);
                world.query::<Self, _>(me, record, move |result| Input::Recorded(id, result));
            }
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl Simulated for Alerter {
    kept_in!(alerter, Alerter);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        let spacing = Duration::from_secs(1);
        let channel = ChannelLimits { name: "chat".into(), spacing, longest_text: 2000 };
        Self::new(world.nodes[node].name.into(), Language::En, vec![channel])
    }

    fn view(world: &World, node: usize) -> alerter::View {
        let published = &world.nodes[node].process.published;
        alerter::View {
            situation: Situation {
                cluster: published.cluster.clone(),
                lost: published.frequency.value.lost,
                writes: world.nodes[node].writability(),
                ..Situation::default()
            },
            membership: published.membership.clone(),
        }
    }

    fn perform(world: &mut World, me: Me, effect: alerter::Effect) {
        use alerter::{Effect, Input};
        match effect {
            Effect::ReadTold => world.query::<Self, _>(me, |sql| sql.told.clone(), Input::ToldRead),
            Effect::Send(channel, text) => {
                let receive = move |world: &mut World| {
                    world.tell(format_args!("the operator reads: {}", text.replace('\n', "; ")));
                };
                world.call(me.node, Service::Receiver, receive, move |world, result| {
                    let sent = if result.is_ok() { Sent::Delivered } else { Sent::TryLater };
                    world.feed::<Self>(me, Input::Sent(channel, sent));
                });
            }
            Effect::SaveTold(told) => {
                let save = move |sql: &mut Sql| {
                    if told.version > sql.told.version {
                        sql.told = told;
                    }
                };
                world.query::<Self, _>(me, save, Input::ToldSaved);
            }
            Effect::Log(line) => world.log(me, line),
        }
    }
}

impl Simulated for Maintenance {
    kept_in!(maintenance, Maintenance);

    fn create(world: &mut World, node: usize, _: usize) -> Self {
        Self::new(maintenance::Setup {
            node: world.nodes[node].name.into(),
            retention: Duration::from_secs(24 * 3600),
            has_stations_file: false,
            was_outdated: world.dice.percent(50),
        })
    }

    fn view(world: &World, node: usize) -> maintenance::View {
        let published = &world.nodes[node].process.published;
        maintenance::View {
            stations_fetched_at: published.stations_fetched_at,
            cluster: published.cluster.clone(),
            membership: published.membership.clone(),
        }
    }

    /// A history is too short for anything to be purged, so a task only takes time, and may fail.
    fn perform(world: &mut World, me: Me, effect: maintenance::Effect) {
        match effect {
            maintenance::Effect::Do(task) => {
                let extent = if world.dice.percent(30) { Extent::Page } else { Extent::All };
                world.call_sql(
                    me.node,
                    move |_| Ok(extent),
                    move |world, result| {
                        if task == Task::FetchStations && result.is_ok() {
                            world.published(me.node).stations_fetched_at = START;
                        }
                        let result = result.map_err(|why| why.to_string());
                        world.feed::<Self>(me, maintenance::Input::Done(result));
                    },
                );
            }
            maintenance::Effect::Log(line) => world.log(me, line),
        }
    }
}
