// A distributor's own failed webhooks.

import { word } from "../i18n.js";
import { heading } from "../ui/panels.js";

export function webhooksPage() {
  return heading(word("page", "webhooks"), "");
}
