//! The one place that sees all of a node's parts. It hands each actor and service those it uses.

mod services;
mod suppliers;

use std::{collections::BTreeMap, sync::Arc};

use actix::Arbiter;
use anyhow::Context as _;
use tokio::sync::{Notify, Semaphore};

use crate::{
    actors::{
        alerter::AlerterActor,
        booking::BookingActor,
        coordinator::CoordinatorActor,
        driver::InputOf,
        follow_ups::FollowUpsActor,
        loss_guard::GuardActor,
        maintenance::MaintenanceActor,
        membership::MembershipActor,
        notifier::NotifierActor,
        reconciler::ReconcilerActor,
        recorder::{RecorderActor, Recorders},
        region::{RegionActor, Shards},
        releaser::ReleaserActor,
        shard::ShardParts,
        standby::StandbyActor,
        supervisor::{Address, Mailbox},
        suspensions::SuspensionTeller,
    },
    adapters::{
        alerts::Channel,
        beacons::Beacons,
        book_loader::BookLoader,
        bus::Bus,
        cache::{Copies, Redis, SeatCache},
        documents::Documents,
        etcd::EtcdLink,
        latest::{Latest, Publisher},
        maintenance::Maintainer,
        mark_file::MarkFile,
        mark_places::MarkPlaces,
        node_health::NodeHealth,
        railway::{Pools, Railway, read_stations},
        store::Store,
        webhooks::WebhookClient,
    },
    config::Settings,
    domain::{
        booking::suppliers::Suppliers,
        cluster::{
            budget_shares::Budgets, heartbeat::Heartbeat, placement::Assignment, region,
            registry::MembershipStatus, standby::Covers,
        },
        polling::budget::Allowances,
        railway::route::ShardId,
        shard,
        storage::{
            RoutesByShard,
            loss_guard::{self, GuardStatus},
            maintenance,
            recorder::{self, Lane},
        },
    },
};

/// For an actor that mostly gets wake-ups, of which one is enough.
const SMALL_MAILBOX: usize = 64;
/// Booking is told of each change to a hold, and finds in SQL what it was not told.
const BOOKING_MAILBOX: usize = 16_384;

/// They are made first, so that actors can have each other's addresses.
pub struct Mailboxes {
    pub cluster: ClusterMailboxes,
    pub guard: Mailbox<GuardActor>,
    pub work: WorkMailboxes,
}

pub struct ClusterMailboxes {
    membership: Mailbox<MembershipActor>,
    coordinator: Mailbox<CoordinatorActor>,
}

pub struct WorkMailboxes {
    region: Mailbox<RegionActor>,
    standby: Mailbox<StandbyActor>,
    urgent: Mailbox<RecorderActor>,
    background: Mailbox<RecorderActor>,
    booking: Mailbox<BookingActor>,
    releaser: Mailbox<ReleaserActor>,
    notifier: Mailbox<NotifierActor>,
    follow_ups: Mailbox<FollowUpsActor>,
    reconciler: Mailbox<ReconcilerActor>,
}

impl Default for Mailboxes {
    fn default() -> Self {
        Self {
            cluster: ClusterMailboxes {
                membership: Mailbox::new(SMALL_MAILBOX),
                coordinator: Mailbox::new(SMALL_MAILBOX),
            },
            guard: Mailbox::new(loss_guard::BACKLOG),
            work: WorkMailboxes {
                region: Mailbox::new(SMALL_MAILBOX),
                standby: Mailbox::new(SMALL_MAILBOX),
                urgent: Mailbox::new(recorder::BACKLOG),
                background: Mailbox::new(recorder::BACKLOG),
                booking: Mailbox::new(BOOKING_MAILBOX),
                releaser: Mailbox::new(SMALL_MAILBOX),
                notifier: Mailbox::new(SMALL_MAILBOX),
                follow_ups: Mailbox::new(SMALL_MAILBOX),
                reconciler: Mailbox::new(SMALL_MAILBOX),
            },
        }
    }
}

type AddressOf<P> = Address<InputOf<P>>;

pub struct Wiring {
    pub node: String,
    pub settings: Settings,

    pub store: Arc<Store>,
    pub documents: Arc<Documents>,
    pub bus: Arc<Bus>,
    seats: Arc<SeatCache>,
    copies: Option<Arc<Copies>>,
    mark_places: Arc<MarkPlaces>,
    etcd: EtcdLink,
    pools: Pools,
    /// Through the `query` pool.
    lookups: Arc<Railway>,

    pub assignment: Publisher<Assignment>,
    pub membership_status: Publisher<MembershipStatus>,
    pub guard_status: Publisher<GuardStatus>,
    pub homes: Publisher<Vec<ShardId>>,
    pub is_leaving: Publisher<bool>,
    pub marks_are_left: Arc<Notify>,
    suppliers: Publisher<Suppliers>,
    covers: Publisher<Covers>,
    standby_routes: Publisher<RoutesByShard>,

    pub region: AddressOf<RegionActor>,
    pub standby: AddressOf<StandbyActor>,
    pub membership: AddressOf<MembershipActor>,
    pub guard: AddressOf<GuardActor>,
    coordinator: AddressOf<CoordinatorActor>,
    booking: AddressOf<BookingActor>,
    releaser: AddressOf<ReleaserActor>,
    notifier: AddressOf<NotifierActor>,
    follow_ups: AddressOf<FollowUpsActor>,
    reconciler: AddressOf<ReconcilerActor>,
    recorders: Recorders,
}

impl Wiring {
    pub async fn connect(
        node: String,
        settings: Settings,
        store: Store,
        mailboxes: &Mailboxes,
    ) -> anyhow::Result<Self> {
        let stations = settings.railway.stations_file.as_deref().map(read_stations).transpose()?;
        let store = Arc::new(store);
        let mark_file = MarkFile::new(&settings.node.data_dir, store.id());
        let (redis, bus) = match &settings.cluster {
            Some(cluster) => (
                Some(Redis::new(cluster, store.id()).context("cluster.redis")?),
                Bus::connect(cluster).await.context("cluster.nats")?,
            ),
            None => {
                store.expected_marks().inherit(mark_file.read()?);
                (None, Bus::default())
            }
        };
        let copies = redis.clone().map(|redis| Arc::new(Copies::new(redis)));
        let etcd = EtcdLink::default();
        let pools = Pools::new(&settings.railway);
        let assignment = Publisher::default();
        let documents = Documents::new(
            store.clone(),
            copies.clone(),
            node.clone(),
            stations,
            assignment.clone(),
        );
        let work = &mailboxes.work;
        Ok(Self {
            documents: documents.into(),
            bus: bus.into(),
            seats: SeatCache::new(redis.clone(), store.shards()).into(),
            copies,
            mark_places: MarkPlaces::new(store.clone(), mark_file, redis, etcd.clone()).into(),
            etcd,
            lookups: Railway::new(pools.query.clone())?.into(),
            pools,
            store,
            assignment,
            membership_status: Publisher::default(),
            guard_status: Publisher::default(),
            homes: Publisher::default(),
            is_leaving: Publisher::default(),
            marks_are_left: Arc::default(),
            suppliers: Publisher::new(Suppliers::new(&settings.abilities())),
            covers: Publisher::default(),
            standby_routes: Publisher::default(),
            region: work.region.address(),
            standby: work.standby.address(),
            membership: mailboxes.cluster.membership.address(),
            guard: mailboxes.guard.address(),
            coordinator: mailboxes.cluster.coordinator.address(),
            booking: work.booking.address(),
            releaser: work.releaser.address(),
            notifier: work.notifier.address(),
            follow_ups: work.follow_ups.address(),
            reconciler: work.reconciler.address(),
            recorders: Recorders {
                urgent: work.urgent.address(),
                background: work.background.address(),
            },
            node,
            settings,
        })
    }

    /// Starts membership and the coordinator. False for a node alone, which has neither.
    pub fn start_membership(&self, mailboxes: ClusterMailboxes) -> bool {
        let Some(settings) = self.settings.cluster.clone() else { return false };
        let Some(copies) = self.copies.clone() else { return false };
        mailboxes.coordinator.supervise(CoordinatorActor {
            node: self.node.clone(),
            store: self.store.clone(),
            copies,
            etcd: self.etcd.clone(),
            cluster: self.documents.cluster(),
            membership: self.membership_status.latest(),
            assignment: self.assignment.clone(),
            region: self.region.clone(),
        });
        let membership = MembershipActor {
            node: self.node.clone(),
            settings: settings.into(),
            etcd: self.etcd.clone(),
            cluster: self.documents.cluster(),
            is_leaving: self.is_leaving.latest(),
            assignment: self.assignment.clone(),
            status: self.membership_status.clone(),
            region: self.region.clone(),
            coordinator: self.coordinator.clone(),
        };
        Arbiter::new().spawn_fn(move || mailboxes.membership.supervise(membership));
        true
    }

    pub fn start_guard(&self, mailbox: Mailbox<GuardActor>) {
        mailbox.supervise(GuardActor {
            node: self.node.clone(),
            is_alone: self.is_alone(),
            store: self.store.clone(),
            places: self.mark_places.clone(),
            membership: self.membership_status.latest(),
            status: self.guard_status.clone(),
            region: self.region.clone(),
            has_left: self.marks_are_left.clone(),
        });
    }

    /// Starts every other actor. Call it after the first survey.
    pub fn start_work(&self, mailboxes: WorkMailboxes) -> anyhow::Result<()> {
        let clients = self.supplier_clients()?;
        let (follow_ups, reconciler) = self.after_sales_actors()?;
        let booking = self.booking_actor(clients.clone());
        let releaser = self.releaser_actor(clients);
        let health = NodeHealth {
            pools: self.pools.clone(),
            suppliers: self.suppliers.latest(),
            guard: self.guard_status.latest(),
            unsettled_holds: booking.unsettled_holds.latest(),
            follow_ups: follow_ups.status.latest(),
            reconciling: reconciler.status.latest(),
            unwanted_tickets: releaser.unwanted_tickets.latest(),
        };
        let maintenance = self.maintenance_actor();
        mailboxes.region.supervise(self.region_actor(health)?);
        self.start_standby(mailboxes.standby);
        mailboxes.booking.supervise(booking);
        mailboxes.releaser.supervise(releaser);
        mailboxes.urgent.supervise(self.recorder_actor(Lane::Urgent));

        // What can wait has a thread of its own, so that no purchase waits for it.
        let background = self.recorder_actor(Lane::Background);
        let notifier = NotifierActor {
            store: self.store.clone(),
            client: WebhookClient::new()?,
            homes: self.homes.latest(),
            distributors: self.documents.distributors(),
        };
        Arbiter::new().spawn_fn(move || {
            mailboxes.background.supervise(background);
            mailboxes.notifier.supervise(notifier);
            mailboxes.follow_ups.supervise(follow_ups);
            mailboxes.reconciler.supervise(reconciler);
            Mailbox::new(SMALL_MAILBOX).supervise(maintenance);
        });
        if !self.settings.alerts.is_empty() {
            Mailbox::new(SMALL_MAILBOX).supervise(AlerterActor {
                node: self.node.clone(),
                store: self.store.clone(),
                channels: Channel::all(&self.settings.alerts)?,
                language: self.settings.messages.language(),
                documents: self.documents.clone(),
                membership: self.membership_status.latest(),
            });
        }
        Ok(())
    }

    /// It has a thread of its own, so that no other work makes this node seem silent.
    fn start_standby(&self, mailbox: Mailbox<StandbyActor>) {
        let Some(settings) = self.settings.cluster.clone() else { return };
        let actor = {
            let node = self.node.clone();
            let store = self.store.clone();
            let cluster = self.documents.cluster();
            let assignment = self.assignment.latest();
            let covers = self.covers.clone();
            let routes = self.standby_routes.clone();
            let region = self.region.clone();
            |beacons| StandbyActor {
                node,
                store,
                beacons,
                cluster,
                assignment,
                covers,
                routes,
                region,
            }
        };
        Arbiter::new().spawn(async move {
            match Beacons::connect(&settings).await {
                Ok(beacons) => mailbox.supervise(actor(beacons)),
                Err(why) => tracing::error!("cluster.nats: this node is no standby: {why:#}"),
            }
        });
    }

    fn recorder_actor(&self, lane: Lane) -> RecorderActor {
        RecorderActor {
            lane,
            releases_per_day: self.settings.booking.releases_per_day,
            configured_period: self.settings.polling.period,
            store: self.store.clone(),
            bus: self.bus.clone(),
            seats: self.seats.clone(),
            stations: self.documents.stations(),
            frequency: self.documents.frequency(),
            booking: self.booking.clone(),
            notifier: self.notifier.clone(),
            releaser: self.releaser.clone(),
            follow_ups: self.follow_ups.clone(),
        }
    }

    /// Call it before this node's first heartbeat, which replaces that of its last life.
    fn maintenance_actor(&self) -> MaintenanceActor {
        let cluster = self.documents.cluster().get();
        let last_life = cluster.heartbeat(&self.node);
        MaintenanceActor {
            setup: maintenance::Setup {
                node: self.node.clone(),
                retention: self.settings.database.retention,
                has_stations_file: self.settings.railway.stations_file.is_some(),
                was_outdated: last_life.is_some_and(Heartbeat::is_outdated),
            },
            documents: self.documents.clone(),
            maintainer: Arc::new(Maintainer {
                store: self.store.clone(),
                documents: self.documents.clone(),
                bus: self.bus.clone(),
                railway: self.lookups.clone(),
            }),
            membership: self.membership_status.latest(),
        }
    }

    fn region_actor(&self, health: NodeHealth) -> anyhow::Result<RegionActor> {
        let railway = &self.settings.railway;
        let allowances = Publisher::default();
        Ok(RegionActor {
            setup: region::Setup {
                node: self.node.clone(),
                zone: self.settings.node.zone.clone(),
                shards: self.store.shards(),
                is_alone: self.is_alone(),
                lookups_only: self.settings.node.lookups_only,
                budgets: Budgets { grab: railway.grab.rate, query: railway.query.rate },
                learns: self.settings.polling.learning,
            },
            store: self.store.clone(),
            documents: self.documents.clone(),
            bus: self.bus.clone(),
            seats: self.seats.clone(),
            pools: self.pools.clone(),
            shards: self.shard_threads(&allowances.latest())?,
            coordinator: Some(self.coordinator.clone()).filter(|_| !self.is_alone()),
            membership: self.membership_status.latest(),
            assignment: self.assignment.latest(),
            covers: self.covers.latest(),
            is_leaving: self.is_leaving.latest(),
            health,
            homes: self.homes.clone(),
            allowances,
        })
    }

    /// Shards run on half of the cores, and their books load on up to four.
    fn shard_threads(&self, allowances: &Latest<Allowances>) -> anyhow::Result<Shards> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let loader =
            Arc::new(BookLoader::start(self.store.clone(), self.copies.clone(), cores.min(4)));
        let suspensions = Arc::new(SuspensionTeller {
            store: self.store.clone(),
            recorders: self.recorders.clone(),
            stations: self.documents.stations(),
            turn: Default::default(),
        });
        let thread = |_| {
            let parts = ShardParts {
                store: self.store.clone(),
                bus: self.bus.clone(),
                seats: self.seats.clone(),
                railway: Railway::new(self.pools.grab.clone())?.into(),
                loader: loader.clone(),
                suspensions: suspensions.clone(),
                recorders: self.recorders.clone(),
                stations: self.documents.stations(),
                frequency: self.documents.frequency(),
                allowances: allowances.clone(),
                suppliers: self.suppliers.latest(),
                accounts: self.documents.accounts(),
                cluster: self.documents.cluster(),
                standby_routes: self.standby_routes.latest(),
            };
            anyhow::Ok((Arbiter::new().handle(), parts))
        };
        Ok(Shards {
            setup: shard::Setup {
                node: self.node.clone(),
                id: ShardId(0),
                is_alone: self.is_alone(),
                configured_period: self.settings.polling.period,
                retention: self.settings.database.retention,
                rules: self.settings.railway.rules(),
            },
            threads: (0..cores.div_ceil(2)).map(thread).collect::<Result<_, _>>()?,
            copies: self.copies.clone(),
            copy_turns: Semaphore::new(1).into(),
            running: BTreeMap::new(),
        })
    }

    fn is_alone(&self) -> bool {
        self.settings.cluster.is_none()
    }
}

fn supplier_names(settings: &Settings) -> Vec<String> {
    settings.suppliers.iter().map(|one| one.name.clone()).collect()
}
