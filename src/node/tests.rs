//! What a panic costs a running node.

use harness::{ADMIN_KEY, Api, day, order, wait_until};
use serde_json::json;
use tokio::sync::mpsc;

use super::*;
use crate::{
    actors::{driver::Performer, supervisor::Mailbox},
    adapters::tasks::Tasks,
    domain::{
        protocol::{Core, Now, Uptime},
        samples::{STATIONS, pair},
    },
};

#[test]
fn a_shard_that_panics_reloads_alone_and_polls_on() {
    let (dir, railway) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (stations, address) = (dir.path().join("stations.js"), railway.local_addr().unwrap());
    fs::write(&stations, STATIONS).unwrap();
    std::thread::spawn(move || railway.incoming().for_each(drop));
    crate::adapters::web::set_up_tls();
    let settings = Settings::over(&format!(
        "node = {{ listen = '127.0.0.1:0', data_dir = {:?} }}
         auth.admin_key = '{ADMIN_KEY}'
         railway = {{ url = 'http://{address}', closed = [], stations_file = {stations:?} }}
         polling.period = '1s'",
        dir.path()
    ));
    actix::System::new().block_on(async {
        let node = Node::start(settings.unwrap(), false).await.unwrap();
        let bus = node.wiring.bus.clone();
        let admin = Api::new(node.address.port(), ADMIN_KEY);
        let trial = tokio::task::spawn_blocking(move || {
            let (client, _) = admin.distributor(json!({"name": "one"}));
            let id = client.place(&order("a", &day(3), json!({"mode": "notify"})));
            // Only a shard that has its book, reads its mail and polls can say this.
            let polls = || {
                client.get(&format!("/v1/orders/{id}/explain"))["routes"][0]["status"] == "failing"
            };
            wait_until("every shard", || admin.metric("ready_shards") == 256.0);
            wait_until("a poll", polls);
            bus.plant_panic(pair("BJP", "SHH").shard(256));
            wait_until("the restart", || admin.metric("actor_restarts_total{actor=\"shard") == 1.0);
            wait_until("a poll after it", polls);
            assert_eq!(admin.metric("cache_reads_total{cache=\"book"), 257.0);
        });
        trial.await.unwrap();
    });
}

/// Adds up its inputs, and panics at a `None`.
struct Tally(u32);

impl Core for Tally {
    type View = ();
    type Input = Option<u32>;
    type Effect = u32;
    type Phase = &'static str;

    const TICK: Option<u32> = Some(0);

    fn see(&mut self, (): ()) {}

    fn step(&mut self, _: Now, amount: Option<u32>, totals: &mut Vec<u32>) {
        self.0 += amount.expect("a planted panic");
        totals.push(self.0);
    }

    fn next_wake(&self) -> Option<Uptime> {
        None
    }

    fn phase(&self) -> &'static str {
        "adding"
    }
}

struct Totals(mpsc::UnboundedSender<u32>);

impl Performer for Totals {
    type Core = Tally;
    const NAME: &'static str = "tally";

    fn start(&mut self, _: &mut Tasks<Tally>) -> Tally {
        Tally(0)
    }

    fn view(&self) {}

    fn perform(&mut self, total: u32, _: &mut Tasks<Tally>) {
        self.0.send(total).unwrap();
    }
}

#[test]
fn a_panic_restarts_that_actor_alone_on_the_same_mailbox() {
    actix::System::new().block_on(async {
        let totals_after = |inputs: [Option<u32>; 3]| {
            let (sender, totals) = mpsc::unbounded_channel();
            let mailbox = Mailbox::new(8);
            inputs.into_iter().for_each(|input| mailbox.address().send(input));
            mailbox.supervise(Totals(sender));
            totals
        };
        let mut hurt = totals_after([Some(10), None, Some(1)]);
        let mut other = totals_after([Some(10), Some(1), Some(1)]);
        assert_eq!([hurt.recv().await, hurt.recv().await], [Some(10), Some(1)]);
        assert_eq!([other.recv().await, other.recv().await], [Some(10), Some(11)]);
        assert_eq!(METRICS.restarts.with_label_values(&["tally"]).get(), 1);
    });
}
