// The pages, and who may open each.

import { auditPage } from "./pages/audit.js";
import { clusterPage } from "./pages/cluster.js";
import { distributorsPage } from "./pages/distributors.js";
import { frequencyPage } from "./pages/frequency.js";
import { operatorsPage } from "./pages/operators.js";
import { orderPage } from "./pages/order.js";
import { ordersPage } from "./pages/orders.js";
import { overviewPage } from "./pages/overview.js";
import { reconcilingPage } from "./pages/reconciling.js";
import { routesPage } from "./pages/routes.js";
import { seatsPage } from "./pages/seats.js";
import { statementsPage } from "./pages/statements.js";
import { suppliersPage } from "./pages/suppliers.js";
import { webhooksPage } from "./pages/webhooks.js";
import { isDistributor, may } from "./session.js";

/**
 * @typedef {object} Page
 * @property {string} name
 * @property {(visit: import("./main.js").Visit) => import("./dom.js").Child} show
 * @property {() => boolean} isAllowed
 */

const everyone = () => true;
const operations = () => may("view_operations");

/** In the menu's order. A role starts on the first that it may open. @type {Page[]} */
export const PAGES = [
  { name: "overview", show: overviewPage, isAllowed: operations },
  { name: "cluster", show: clusterPage, isAllowed: operations },
  { name: "frequency", show: frequencyPage, isAllowed: operations },
  {
    name: "orders",
    show: (visit) => (visit.id ? orderPage(visit) : ordersPage(visit)),
    isAllowed: everyone,
  },
  { name: "routes", show: routesPage, isAllowed: operations },
  { name: "seats", show: seatsPage, isAllowed: everyone },
  { name: "suppliers", show: suppliersPage, isAllowed: operations },
  { name: "distributors", show: distributorsPage, isAllowed: operations },
  { name: "statements", show: statementsPage, isAllowed: () => may("statements") },
  { name: "webhooks", show: webhooksPage, isAllowed: isDistributor },
  { name: "reconciling", show: reconcilingPage, isAllowed: operations },
  { name: "operators", show: operatorsPage, isAllowed: () => may("administer") },
  { name: "audit", show: auditPage, isAllowed: operations },
];
