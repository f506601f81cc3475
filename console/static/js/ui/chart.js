// A live line chart. Pointing at it reads out that moment.

import { h, patch, svg } from "../dom.js";
import { clock, number } from "../format.js";
import { t } from "../i18n.js";

/** @typedef {import("../history.js").Sample} Sample */
/** @typedef {{ label: string, colour: string, value: (sample: Sample) => number }} Series */

/** The plot's own units; it is stretched to its card. */
const SIZE = 1000;
const LEAST_SPAN_MS = 30_000;
/** Samples further apart than this are not joined: the node was away, or the tab asleep. */
const GAP_MS = 5000;

/**
 * @param {object} options
 * @param {string} options.title
 * @param {Series[]} options.series The first gives the headline.
 * @param {(value: number) => string} options.format
 * @param {number} options.floor The axis reaches at least this, so that noise looks small.
 */
export function chart({ title, series, format, floor }) {
  const element = h("section", "card chart");
  /** @type {Sample[]} */
  let samples = [];
  /** How far across the plot the pointer is, from 0 to 1. @type {number | undefined} */
  let pointer;

  function draw() {
    const end = samples.at(-1)?.at ?? Date.now();
    const span = Math.max(LEAST_SPAN_MS, end - (samples[0]?.at ?? end));
    const top = ceiling(Math.max(floor, ...series.flatMap(({ value }) => samples.map(value))));
    /** @param {Sample} sample */
    const x = (sample) => Math.round(SIZE * (1 - (end - sample.at) / span));
    const read = samples.find((one) => x(one) >= (pointer ?? 1) * SIZE);
    const pointed = pointer === undefined ? undefined : read;
    const marks = [
      svg("path", { class: "grid", d: `M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}` }),
      ...series.map(({ colour, value }) =>
        trace(colour, samples, x, (sample) => Math.round(SIZE * (1 - value(sample) / top))),
      ),
      pointed && svg("path", { class: "cursor", d: `M${x(pointed)} 0V${SIZE}` }),
    ];
    const box = { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" };
    patch(element,
      h("header", {},
        h("div", {},
          h("h2", {}, title),
          h("strong", {}, read ? format(series[0].value(read)) : "–"),
          h("small", "muted", pointed ? clock(pointed.at) : !read && t("overview.collecting")),
        ),
        h("div", "legend", series.map(({ colour, label }) => h("span", `key ${colour}`, label))),
      ),
      h("div", "plot",
        h("div", "y", [top, top / 2, 0].map((tick) => h("span", {}, number(tick, 1)))),
        svg("svg", { ...box, role: "img", "aria-label": title }, marks),
        h("div", "x", [span, span / 2, 0].map((ago) => h("span", {}, clock(end - ago)))),
      ),
    );
  }

  element.onpointermove = ({ clientX, target }) => {
    const plot = target instanceof Element ? target.closest("svg")?.getBoundingClientRect() : null;
    pointer = plot ? (clientX - plot.left) / plot.width : undefined;
    draw();
  };
  element.onpointerleave = () => {
    pointer = undefined;
    draw();
  };
  /** @param {Sample[]} latest */
  const show = (latest) => {
    samples = latest;
    draw();
  };
  return { element, show };
}

/**
 * @param {string} colour @param {Sample[]} samples
 * @param {(sample: Sample) => number} x @param {(sample: Sample) => number} y
 */
function trace(colour, samples, x, y) {
  let [line, area] = ["", ""];
  samples.forEach((sample, index) => {
    const point = `${x(sample)} ${y(sample)}`;
    const starts = index === 0 || sample.at - samples[index - 1].at > GAP_MS;
    line += starts ? `M${point}` : `L${point}`;
    area += starts ? `${area && `V${SIZE}Z`}M${x(sample)} ${SIZE}L${point}` : `L${point}`;
  });
  return svg("g", { class: colour },
    svg("path", { class: "area", d: area && `${area}V${SIZE}Z` }),
    svg("path", { class: "line", d: line }),
  );
}

/** The next round number whose half is round too. @param {number} value */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
