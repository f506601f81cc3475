// Whose a new order is: a distributor's own, or the one that an operator chooses.

import { t } from "../i18n.js";
import { isDistributor, me } from "../session.js";
import { field, select } from "../ui/controls.js";

/** Of several, none is the default: the order is charged to the one that is chosen. */
export function ownerField() {
  if (isDistributor()) return { element: null, value: () => me().name };
  const names = me().distributors;
  if (!names.length) throw new Error(t("orders.needDistributor"));
  const offered = names.length > 1 ? ["", ...names] : names;
  const owner = select(offered.map((name) => [name, name]), null, { required: true });
  return { element: field(t("order.distributor"), owner), value: () => owner.value };
}
