// The API's fields as the forms call them, in Chinese. The server's catalogue names the rest.
// `a[]` is one item of a list, and `a.b` is `b` within `a`.

/** @type {typeof import("../en/fields.js").fields} */
export const fields = {
  "passengers[]": "乘客",
  "passengers.name": "姓名",
  "passengers.ticket": "票种",
  "dates[]": "乘车日期",
  "trains[]": "车次",
  "classes[]": "席别",
  "orders[]": "订单",
  "overrides[]": "单独设置",
  id_type: "证件类型",
  id_number: "证件号码",
  exclude_trains: "排除车次",
  depart: "出发时段",
  max_fare_fen: "票价上限",
  max_extra_fen: "最高加价",
  total_fen: "总价",
  refund_fen: "退款金额",
  fee_fen: "手续费",
  reference_prefix: "订单号开头",
  q: "关键词",
  webhook_url: "Webhook 地址",
  max_priority: "最高优先级",
  max_live_orders: "进行中订单配额",
  daily_limit_fen: "每日限额",
  period_ms: "周期（毫秒）",
  overlap_ms: "过渡期（毫秒）",
  budget: "请求预算",
  overrides: "单独设置",
  polling: "轮询",
};
