// Turns the nodes' running totals into rates over time.

/**
 * @typedef {object} Sample
 * @property {number} at
 * @property {number} polls A second, like `failures` and `requests`.
 * @property {number} failures
 * @property {number} requests
 * @property {number} lateness The mean over the polls, in milliseconds.
 * @property {number} tickets Since the history began.
 */
/** @typedef {Api.Totals & { at: number }} Reading */

export const KEPT_MS = 300_000;
/** Rates are means over this long, so that the default period draws a line and not a comb. */
const WINDOW_MS = 5000;

/**
 * The saved minutes of the latest span.
 * @param {Api.Minute[]} minutes @param {number} spanMs @returns {Sample[]}
 */
export function minuteSamples(minutes, spanMs) {
  const start = Date.parse(minutes.at(-1)?.at ?? "") - spanMs;
  let tickets = 0;
  return minutes.filter(({ at }) => Date.parse(at) >= start).map((minute) => ({
    at: Date.parse(minute.at),
    polls: minute.polls,
    failures: minute.failed_polls,
    requests: minute.requests,
    lateness: minute.lateness_ms,
    tickets: (tickets += minute.tickets),
  }));
}

export class History {
  /** @type {Sample[]} */
  samples = [];
  /** @type {Map<string, Reading[]>} */
  #readings = new Map();
  #tickets = 0;

  /** @param {Api.Node[]} nodes @param {number} at */
  add(nodes, at) {
    const working = nodes.filter((node) => node.healthy);
    this.#readings = new Map(working.map((node) => [node.id, this.#advance(node)]));
    const windows = [...this.#readings.values()].filter((readings) => readings.length > 1);
    if (!windows.length && !this.samples.length) return;

    /** @param {keyof Api.Totals} total */
    const perSecond = (total) =>
      windows.reduce((sum, readings) => {
        const [first, last] = [readings[0], readings[readings.length - 1]];
        return sum + ((last[total] - first[total]) * 1000) / (last.at - first.at);
      }, 0);
    const polls = perSecond("polls");
    this.samples = this.samples.filter((sample) => at - sample.at <= KEPT_MS);
    this.samples.push({
      at,
      polls,
      failures: perSecond("failed_polls"),
      requests: perSecond("grab_requests"),
      lateness: polls ? perSecond("lateness_ms") / polls : 0,
      tickets: this.#tickets,
    });
  }

  /** A node's readings within the window, timed by its own clock. @param {Api.Node} node */
  #advance({ id, totals, heartbeat_at }) {
    const next = { ...totals, at: Date.parse(heartbeat_at) };
    const readings = this.#readings.get(id) ?? [];
    const last = readings.at(-1);
    const counts = /** @type {(keyof Api.Totals)[]} */ (Object.keys(totals));
    const restarted = last && counts.some((count) => next[count] < last[count]);
    if (!last || restarted) return [next];
    if (next.at <= last.at) return readings;
    this.#tickets += next.tickets - last.tickets;
    return [...readings.filter((one) => one === last || next.at - one.at <= WINDOW_MS), next];
  }
}
