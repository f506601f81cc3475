// Reads the cluster every second, for the roles that may see it.

import { get } from "./api.js";
import { History } from "./history.js";
import { may } from "./session.js";

/** @typedef {import("./scope.js").Scope} Scope */
/**
 * @typedef {object} Beat
 * @property {number} at When it was read, by this computer's clock.
 * @property {Api.Overview} overview
 * @property {Api.Cluster} cluster
 * @property {import("./history.js").Sample[]} samples
 * @property {boolean} isSilent The node has not answered since.
 */

/** As often as nodes write their heartbeats. */
const EVERY_MS = 1000;
/** A call that hangs takes longer than this to fail. */
const SILENT_AFTER_MS = 7000;

export class Pulse {
  #beats = new EventTarget();
  #history = new History();
  #watchdog = 0;
  /** @type {Beat | undefined} */
  latest;
  refresh = async () => {};

  /** @param {Scope} scope */
  constructor(scope) {
    if (!may("view_operations")) return;
    const load = () =>
      Promise.all([get("admin/overview"), get("admin/cluster")]).catch((error) => {
        this.#fallSilent();
        throw error;
      });
    this.refresh = scope.every(EVERY_MS, load, (answers) => this.#take(...answers));
  }

  /** @param {Scope} scope @param {(beat: Beat) => void} show */
  follow({ signal }, show) {
    const showLatest = () => this.latest && show(this.latest);
    this.#beats.addEventListener("beat", showLatest, { signal });
    showLatest();
  }

  /** @param {Api.Overview} overview @param {Api.Cluster} cluster */
  #take(overview, cluster) {
    // A node of an older release leaves these out, which does not mean that they have ended.
    if (overview.lost === undefined && overview.paused.booking) {
      overview.lost = this.latest?.overview.lost;
    }
    cluster.outdated_nodes ??= this.latest?.cluster.outdated_nodes;
    const at = Date.now();
    if (!overview.stale) this.#history.add(cluster.nodes, at);
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#fallSilent(), SILENT_AFTER_MS);
    this.#publish({ at, overview, cluster, samples: this.#history.samples, isSilent: false });
  }

  #fallSilent() {
    if (this.latest) this.#publish({ ...this.latest, isSilent: true });
  }

  /** @param {Beat} beat */
  #publish(beat) {
    this.latest = beat;
    this.#beats.dispatchEvent(new Event("beat"));
  }
}
