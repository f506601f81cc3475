// Reads the cluster every second while someone is signed in, so charts outlive a change of page.

import { get } from "./api.js";
import { History } from "./history.js";
import { may, me } from "./session.js";

/** @typedef {import("./scope.js").Scope} Scope */
/**
 * @typedef {object} Beat
 * @property {number} at When it was read, by this computer's clock.
 * @property {Api.Overview} overview
 * @property {Api.Cluster} cluster
 * @property {import("./history.js").Sample[]} samples
 */

/** As often as nodes write their heartbeats. */
const EVERY_MS = 1000;

export class Pulse {
  #beats = new EventTarget();
  #history = new History();
  /** @type {Beat | undefined} */
  latest;
  refresh = async () => {};

  /** @param {Scope} scope */
  constructor(scope) {
    if (!may("view_operations")) return;
    const load = () => Promise.all([get("admin/overview"), get("admin/cluster")]);
    this.refresh = scope.every(EVERY_MS, load, ([overview, cluster]) => {
      // A node of an older release leaves these out, which does not mean that they have ended.
      if (overview.lost === undefined && overview.paused.booking) {
        overview.lost = this.latest?.overview.lost;
      }
      cluster.outdated_nodes ??= this.latest?.cluster.outdated_nodes;
      const at = Date.now();
      this.#history.add(cluster.nodes, at);
      this.latest = { at, overview, cluster, samples: this.#history.samples };
      this.#beats.dispatchEvent(new Event("beat"));
    });
  }

  /** In the order of the settings. */
  async supplierNames() {
    return me().suppliers;
  }

  /** @param {Scope} scope @param {(beat: Beat) => void} show */
  follow({ signal }, show) {
    const showLatest = () => this.latest && show(this.latest);
    this.#beats.addEventListener("beat", showLatest, { signal });
    showLatest();
  }
}
