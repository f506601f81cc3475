// The texts of the service desk: seats, searching, and acting on many orders, in Chinese.

import { bulk } from "./bulk.js";

/** @type {typeof import("../en/desk.js").desk} */
export const desk = {
  "seats.about": "监控中的线路直接返回最近一次轮询结果，不消耗预算。",
  "seats.prompt": "请选择出发站、到达站和日期，然后点击“查询”。",
  "seats.stationHint": "站名、拼音或简拼",
  "seats.swap": "交换出发站和到达站",
  "seats.found": "{date}，共 {n} 趟列车",
  "seats.observed": "更新于 {time}",
  "seats.stale": "数据已过时：当前无法查询铁路方，以下是 {time} 的结果。",
  "seats.none": "当天这两站之间没有列车。",
  "seats.train": "车次",
  "seats.duration": "历时",
  "seats.matches": "匹配的车站",
  "seats.opensAt": "{time} 起售",
  "seats.firstOpens": "尚未开售的车次最早于北京时间 {time} 起售。",
  "seats.others": "这两个城市的其他车站之间还有 {n} 趟列车。",
  "seats.widen": "包含这些车次",

  "search.name": "乘客全名",
  "search.document": "乘客证件号",
  "search.distributor": "分销商",
  "search.more": "更多筛选",
  "search.train": "车次",
  "search.date": "乘车日期",
  "search.from": "出发地",
  "search.to": "目的地",
  "search.cityHint": "填“北京”表示全市各站。",
  "search.since": "下单起始日",
  "search.until": "下单截止日",
  "search.clear": "清空",
  "search.edited": "下方仍是上一次的结果，请点击“查询”。",
  "search.noneYet": "暂未找到符合条件的订单，请点击“下一页”继续查找更早的订单。",
  "search.incomplete": "历史订单仍在建立索引，结果可能不全。",
  "search.forgotten": "姓名、证件号和票号在刷新页面后不会保留，当前结果已不含这些条件。",

  "ownWebhooks.about": "未能送达贵方系统的通知。",
  "ownWebhooks.url": "您的 Webhook 地址",
  "ownWebhooks.urlAbout": "只有管理员可以修改。",
  "ownWebhooks.noUrl": "尚未设置，因此不会发送 Webhook。请联系管理员设置。",
  "ownWebhooks.failedAbout": "显示最近 100 条。重试满一天或收到 410 后，不再自动重试。",

  ...bulk,
};
