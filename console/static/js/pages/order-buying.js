// The fields for how an order is bought, and for its distributor's own texts.

import { faultIn } from "../api.js";
import { h } from "../dom.js";
import { t } from "../i18n.js";
import { rest } from "../presses.js";
import { button, checkbox, field, input } from "../ui/controls.js";
import { supplierChoice } from "../ui/supplier-choice.js";

const METADATA = { pairs: 20, keyLength: 64, valueLength: 500 };

/** @param {Api.Buying} asked @param {string[]} supplierNames */
export function buyingFields(asked, supplierNames) {
  const queues = input({ type: "checkbox", name: "waitlist", checked: !!asked.waitlist });
  const waitlist = h("div", "wide",
    checkbox(t("buying.joinWaitlist"), queues),
    h("small", "muted", t("buying.waitlistHint")),
  );
  const suppliers = supplierChoice(supplierNames, asked.suppliers ?? []);
  const supplierSlot = h("div", {}, suppliers.element);
  const metadata = metadataFields(asked.metadata ?? {});
  return {
    waitlist,
    /** Those that few orders need. */
    more: h("div", "stack options", supplierSlot, metadata.element),
    /** @param {string} mode */
    followMode(mode) {
      waitlist.hidden = mode !== "ticket";
      supplierSlot.hidden = mode === "notify";
    },
    /** Null for each that is not asked for. @returns {Api.Buying} */
    values: () => ({
      waitlist: (!waitlist.hidden && queues.checked) || null,
      suppliers: supplierSlot.hidden ? null : suppliers.value(),
      metadata: metadata.value(),
    }),
  };
}

/** @param {Record<string, string>} initial */
function metadataFields(initial) {
  /** @type {Set<() => [key: string, value: string]>} */
  const readers = new Set();
  const rows = h("div", "stack tight");
  const add = button(t("buying.addMetadata"), () => addRow("", "").focus());

  /** @param {string} initialKey @param {string} initialValue */
  function addRow(initialKey, initialValue) {
    const key = input({ required: true, maxlength: METADATA.keyLength, value: initialKey });
    const value = input({ maxlength: METADATA.valueLength, value: initialValue });
    /** @type {() => [string, string]} */
    const read = () => [key.value, value.value];
    const remove = () => {
      readers.delete(read);
      row.remove();
      // The next row's button has moved under the pointer.
      rows.querySelectorAll("button").forEach(rest);
      add.hidden = false;
    };
    const row = h("div", "bar passenger",
      field(t("buying.key"), key),
      field(t("buying.value"), value),
      button(t("app.remove"), remove),
    );
    readers.add(read);
    rows.append(row);
    add.hidden = readers.size >= METADATA.pairs;
    return key;
  }

  for (const [key, value] of Object.entries(initial)) addRow(key, value);
  return {
    element: h("fieldset", { class: "party", name: "metadata" },
      h("legend", {}, t("buying.metadata")),
      h("small", "muted", t("buying.metadataHint")),
      rows,
      h("div", "bar", add),
    ),
    value() {
      const pairs = [...readers].map((read) => read());
      const keys = pairs.map(([key]) => key);
      const key = keys.find((one, index) => keys.indexOf(one) < index);
      if (key !== undefined) throw faultIn("metadata", t("buying.keyTwice", { key }));
      return pairs.length ? Object.fromEntries(pairs) : null;
    },
  };
}
