// A line chart. Pointing at it reads out that moment.

import { h, patch, svg } from "../dom.js";
import { clock, dayAndTime, number } from "../format.js";
import { t } from "../i18n.js";

/** @typedef {import("../history.js").Sample} Sample */
/** @typedef {{ label: string, colour: string, value: (sample: Sample) => number }} Series */

/** The plot's own units; it is stretched to its card. */
const SIZE = 1000;
/** In steps between samples. */
const LEAST_SPAN = 30;
/** Samples further apart than this are not joined: no node ran, or the tab was asleep. */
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
  let stepMs = 1000;
  /** How far across the plot the pointer is, from 0 to 1. @type {number | undefined} */
  let pointer;

  function draw() {
    const end = samples.at(-1)?.at ?? Date.now();
    const span = Math.max(LEAST_SPAN * stepMs, end - (samples[0]?.at ?? end));
    const top = ceiling(Math.max(floor, ...series.flatMap(({ value }) => samples.map(value))));
    /** @param {Sample} sample */
    const x = (sample) => Math.round(SIZE * (1 - (end - sample.at) / span));
    const read = samples.find((one) => x(one) >= (pointer ?? 1) * SIZE);
    const pointed = pointer === undefined ? undefined : read;
    const isByMinute = stepMs >= 60_000;
    /** @param {number} at */
    const tick = (at) => clock(at).slice(0, isByMinute ? 5 : 8);
    const when = isByMinute ? dayAndTime : clock;
    /** @param {Sample} sample @param {number} index */
    const follows = (sample, index) =>
      index > 0 && sample.at - samples[index - 1].at <= Math.max(GAP_MS, stepMs);
    const marks = [
      svg("path", { class: "grid", d: `M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}` }),
      ...series.map(({ colour, value }) =>
        trace(colour, samples.map((sample, index) => ({
          x: x(sample),
          y: Math.round(SIZE * (1 - value(sample) / top)),
          isJoined: follows(sample, index),
        }))),
      ),
      pointed && svg("path", { class: "cursor", d: `M${x(pointed)} 0V${SIZE}` }),
    ];
    const box = { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" };
    patch(element,
      h("header", {},
        h("div", {},
          h("h2", {}, title),
          h("strong", {}, read ? format(series[0].value(read)) : "–"),
          h("small", "muted", read ? when(read.at) : t("overview.collecting")),
        ),
        h("div", "legend", series.map(({ colour, label }) => h("span", `key ${colour}`, label))),
      ),
      h("div", "plot",
        h("div", "y", [top, top / 2, 0].map((level) => h("span", {}, number(level, 1)))),
        svg("svg", { ...box, role: "img", "aria-label": title }, marks),
        h("div", "x", [span, span / 2, 0].map((ago) => h("span", {}, tick(end - ago)))),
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
  /** @param {Sample[]} latest @param {number} everyMs */
  const show = (latest, everyMs) => {
    [samples, stepMs] = [latest, everyMs];
    draw();
  };
  return { element, show };
}

/** @param {string} colour @param {{ x: number, y: number, isJoined: boolean }[]} points */
function trace(colour, points) {
  let [line, area] = ["", ""];
  for (const { x, y, isJoined } of points) {
    // A stroke of no length shows a lone sample as a dot.
    line += isJoined ? `L${x} ${y}` : `M${x} ${y}h0`;
    area += isJoined ? `L${x} ${y}` : `${area && `V${SIZE}Z`}M${x} ${SIZE}V${y}`;
  }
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
