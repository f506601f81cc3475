// The texts of the service desk: seats, searching, and acting on many orders, in Chinese.

/** @type {typeof import("../en/desk.js").desk} */
export const desk = {
  "seats.about": "监控中的线路直接返回最近一次轮询结果，不消耗预算。",
  "seats.prompt": "请选择出发站、到达站和日期。",
  "seats.stationHint": "站名、拼音或简拼",
  "seats.swap": "交换出发站和到达站",
  "seats.found": "{date}，共 {n} 趟列车",
  "seats.observed": "更新于 {time}",
  "seats.stale": "数据已过时：当前无法查询铁路方，以下是 {time} 的结果。",
  "seats.none": "当天这两站之间没有列车。",
  "seats.train": "车次",
  "seats.duration": "历时",
};
