// A simulator and one node, on free loopback ports, for a test file to use and stop.

import assert from "node:assert/strict";
import { cp, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

import { Processes, until } from "./processes.js";

export { until };

export const ADMIN_KEY = "an-admin-key-for-console-tests";

/** A supplier's settings for all that follows a sale. */
export const FULL_SERVICE = { waitlist: true, waitlist_check: "1s", refunds: true, listing: true };

const SUPPLIER_TOKEN = "sim-token";
const HOUR_MS = 3_600_000;
const STARTED = Date.now();

/** A Beijing date that stays the same, and on sale, even if midnight passes during a test. */
export const travelDate = (days = 3) =>
  new Date(STARTED + (8 + 24 * days) * HOUR_MS).toISOString().slice(0, 10);

/** An order for one second-class seat on G1, unless `fields` say otherwise. */
export const orderFields = (fields) => ({
  from: "北京南",
  to: "上海虹桥",
  trains: ["G1"],
  classes: ["second"],
  passengers: [{ name: "测试甲", id_type: "passport", id_number: "E00000001" }],
  ...fields,
});

export class System {
  #processes = new Processes();
  #simUrl;
  #suppliers;
  #closed;
  url;

  /**
   * @param suppliers Each one's further settings, by its name.
   * @param closed The railway's closed hours.
   */
  constructor(suppliers = { east: {} }, closed = []) {
    this.#suppliers = suppliers;
    this.#closed = closed;
  }

  async start() {
    await this.#processes.prepare();
    this.#simUrl = await this.#processes.startSimulator();
    await this.#serve();
  }

  /** Runs `work`, then puts the database back as it was before. The node gets a new `url`. */
  async rollBackAfter(work) {
    const [data, backup] = ["data", "backup"].map((name) => join(this.#processes.dir, name));
    await this.#restartAfter(() => copyDatabase(data, backup));
    await work();
    await this.#restartAfter(() => copyDatabase(backup, data));
  }

  /** Kills the node, runs `work`, and starts it again where open tabs will find it. */
  whileDown(work) {
    return this.#restartAfter(work, new URL(this.url).host);
  }

  stop = () => this.#processes.stop();
  admin = (method, path, body) => call(method, `${this.url}/v1/${path}`, body);
  sim = (method, path, body) => call(method, `${this.#simUrl}/sim/${path}`, body);
  inbox = (name) => `${this.#simUrl}/sim/inbox/${name}`;

  /** Adds an operator, and gives its key. */
  async operator(name, role) {
    return (await this.admin("POST", "admin/operators", { name, role })).key;
  }

  /** Adds a distributor, and gives its key. */
  async distributor(name, fields) {
    return (await this.admin("POST", "admin/distributors", { name, ...fields })).key;
  }

  order(distributor, fields) {
    return this.admin("POST", `admin/distributors/${distributor}/orders`, orderFields(fields));
  }

  /** The order, once it is as `isReady` wants it. */
  orderWhen(id, isReady) {
    return until(`order ${id} to satisfy ${isReady}`, async () => {
      const order = await this.admin("GET", `orders/${id}`);
      return isReady(order) && order;
    });
  }

  openHold(orderId) {
    return until(`a hold for order ${orderId}`, async () => {
      const { holds } = await this.admin("GET", "admin/holds");
      return holds.find((hold) => hold.order_id === orderId);
    });
  }

  releaseSeat(date) {
    const offer = { date, train: "G1", from: "VNP", to: "AOH", class: "second" };
    return this.sim("POST", "seats", [{ ...offer, seats: 1 }]);
  }

  /** Each stretch is a train, two telecodes, a class and a number of seats. */
  putOnSale(date, ...stretches) {
    const sale = ([train, from, to, name, seats]) =>
      ({ date, train, from, to, class: name, seats });
    return this.sim("POST", "seats", stretches.map(sale));
  }

  /** Has the supplier ticket a hold, behind the node's back. */
  issueTicket(holdId) {
    return call("POST", `${this.#simUrl}/supplier/holds/${holdId}/confirm`, {}, SUPPLIER_TOKEN);
  }

  /** Buys from the first supplier a ticket that no order has asked for. */
  async issueStrayTicket(holdId, date) {
    await this.releaseSeat(date);
    await call("PUT", `${this.#simUrl}/supplier/holds/${holdId}`, {
      order_id: "1",
      date,
      train: "G1",
      train_id: "G1",
      from: "VNP",
      to: "AOH",
      depart: "07:00",
      class: "second",
      class_code: "O",
      passengers: [{ name: "测试丁", id_type: "passport", id_number: "E99999999", ticket: "adult" }],
    }, SUPPLIER_TOKEN);
    return this.issueTicket(holdId);
  }

  #settings(listen) {
    const suppliers = Object.entries(this.#suppliers).map(([name, further], index) => {
      const url = `${this.#simUrl}/supplier${index || ""}`;
      const all = Object.entries({ name, url, token: SUPPLIER_TOKEN, ...further });
      return `{ ${all.map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join(", ")} }`;
    });
    const closed = JSON.stringify(this.#closed);
    return `
      node = { id = "a", listen = "${listen}", data_dir = "data" }
      auth.admin_key = "${ADMIN_KEY}"
      railway = { url = "${this.#simUrl}", closed = ${closed}, grab.rate = 100, query.rate = 100 }
      polling.period = "500ms"
      suppliers = [${suppliers.join(", ")}]
    `;
  }

  async #serve(listen = "127.0.0.1:0") {
    await writeFile(join(this.#processes.dir, "a.toml"), this.#settings(listen));
    this.url = await this.#processes.startNode("a");
  }

  async #restartAfter(whileStopped, listen) {
    await this.#processes.kill("a");
    try {
      await whileStopped();
    } finally {
      await this.#serve(listen);
    }
  }
}

async function copyDatabase(from, to) {
  // The file, and its write-ahead log.
  const files = async (dir) => (await readdir(dir)).filter((one) => one.startsWith("seatwatch.db"));
  await mkdir(to, { recursive: true });
  for (const name of await files(to)) await rm(join(to, name));
  for (const name of await files(from)) await cp(join(from, name), join(to, name));
}

export async function call(method, url, body, key = ADMIN_KEY) {
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${url} answered ${response.status}: ${text}`);
  return text ? JSON.parse(text) : null;
}
