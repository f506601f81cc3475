// Three nodes on loopback, with Debian's etcd, NATS, Redis and PostgreSQL, and the simulator.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmod, chown, mkdir, readdir, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";

import { Processes, until } from "./processes.js";
import { ADMIN_KEY, call } from "./system.js";

const IDS = ["a", "b", "c"];
const SHARDS = 12;
const POSTGRES = "/usr/lib/postgresql";
const NOBODY = { uid: 65534, gid: 65534 };
/** Debian keeps some servers off a user's PATH. */
const env = { PATH: `${process.env.PATH}:/usr/sbin` };

export class Cluster {
  #processes = new Processes();
  #passengerKey = randomBytes(32).toString("base64");
  #ports;
  #simUrl;
  /** Of each node, by its id. */
  urls = {};

  async start() {
    await this.#processes.prepare();
    this.#ports = await freePorts(["etcd", "peer", "nats", "redis", "postgres"]);
    await Promise.all([this.#startEtcd(), this.startNats(), this.startRedis()]);
    await this.#createDatabase();
    await this.startDatabase();
    this.#simUrl = await this.#processes.startSimulator();
    for (const id of IDS) await this.startNode(id);
    await this.settled();
  }

  stop = () => this.#processes.stop();
  /** @param name A node's id, `redis`, `nats` or `postgres`. */
  kill = (name) => this.#processes.kill(name);
  admin = (id, method, path, body) => call(method, `${this.urls[id]}/v1/${path}`, body);

  /** Waits until every node works on its share of the shards, and gives the leader. */
  settled() {
    return until("the cluster to settle", async () => {
      const { leader, nodes } = await this.admin(IDS[0], "GET", "admin/cluster");
      const share = SHARDS / IDS.length;
      const sound = nodes.filter((node) => node.healthy && node.ready_shards === share);
      return sound.length === IDS.length && leader;
    });
  }

  /** One that has run before listens where it did, so that open tabs find it again. */
  async startNode(id) {
    const listen = this.urls[id] ? new URL(this.urls[id]).host : "127.0.0.1:0";
    const { etcd, nats, redis, postgres } = this.#ports;
    await writeFile(join(this.#processes.dir, `${id}.toml`), `
      node = { id = "${id}", listen = "${listen}", data_dir = "${id}" }
      auth = { admin_key = "${ADMIN_KEY}", passenger_key = "${this.#passengerKey}" }
      database.url = "postgres://seatwatch@127.0.0.1:${postgres}/postgres"
      cluster.shards = ${SHARDS}
      cluster.etcd = ["http://127.0.0.1:${etcd}"]
      cluster.nats = "nats://127.0.0.1:${nats}"
      cluster.redis = "redis://127.0.0.1:${redis}"
      railway = { url = "${this.#simUrl}", closed = [], grab.rate = 100, query.rate = 100 }
      suppliers = [{ name = "east", url = "${this.#simUrl}/supplier", token = "sim-token" }]
    `);
    this.urls[id] = await this.#processes.startNode(id);
  }

  startRedis() {
    const command = ["redis-server", "--bind", "127.0.0.1", "--port", this.#ports.redis];
    return this.#processes.start("redis", [...command, "--save", ""], /Ready to accept/, { env });
  }

  async startDatabase() {
    const address = ["-h", "127.0.0.1", "-p", this.#ports.postgres, "-k", ""];
    const command = [await postgresTool("postgres"), "-D", "postgres", "-F", ...address];
    // Its children outlive a SIGKILL. On SIGQUIT it takes them with it.
    const options = { fatal: "SIGQUIT", ...databaseOwner() };
    await this.#processes.start("postgres", command, /ready to accept connections/, options);
  }

  async #createDatabase() {
    const [cwd, owner] = [this.#processes.dir, databaseOwner()];
    await mkdir(join(cwd, "postgres"));
    if (owner) {
      await chmod(cwd, 0o711);
      await chown(join(cwd, "postgres"), owner.uid, owner.gid);
    }
    const args = "-D postgres -U seatwatch --auth trust -E UTF8 --no-locale --no-sync".split(" ");
    execFileSync(await postgresTool("initdb"), args, { cwd, env: {}, ...owner });
  }

  #startEtcd() {
    const [client, peer] = ["etcd", "peer"].map((name) => `http://127.0.0.1:${this.#ports[name]}`);
    const command = [
      "etcd",
      ...["--listen-client-urls", client, "--advertise-client-urls", client],
      ...["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer],
      ...["--initial-cluster", `default=${peer}`],
    ];
    return this.#processes.start("etcd", command, /ready to serve client requests/, { env });
  }

  startNats() {
    const command = ["nats-server", "--addr", "127.0.0.1", "--port", this.#ports.nats];
    return this.#processes.start("nats", command, /Server is ready/, { env });
  }
}

/** PostgreSQL refuses to run as root. */
const databaseOwner = () => (process.getuid() === 0 ? NOBODY : undefined);

async function postgresTool(name) {
  const newest = Math.max(...(await readdir(POSTGRES)).map(Number));
  return join(POSTGRES, String(newest), "bin", name);
}

/**
 * From below the range that the system hands to outgoing connections, so that a server which is
 * stopped finds its port still free.
 */
async function freePorts(names) {
  const ports = {};
  let port = 20_000 + Math.floor(Math.random() * 10_000);
  for (const name of names) {
    while (!(await isFree(++port)));
    ports[name] = String(port);
  }
  return ports;
}

async function isFree(port) {
  const server = createServer().listen(port, "127.0.0.1");
  const [outcome] = await Promise.allSettled([once(server, "listening")]);
  await new Promise((closed) => server.close(closed));
  return outcome.status === "fulfilled";
}
