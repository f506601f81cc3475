// The texts of the routes page, in Chinese.

/** @type {typeof import("../en/routes.js").routes} */
export const routes = {
  "routes.about": "需求集中在哪里。一条线路指某一天的一个城市对。",
  "routes.busiest": "最热门的线路",
  "routes.busiestAbout":
    "按等待中的订单数排列，最多 50 条。余票每小时放出的次数是预测值：很少或从未出现余票的线路，参照其他线路估算。",
  "routes.none": "没有等待中的订单。",
  "routes.route": "线路",
  "routes.waiting": "等待中的订单",
  "routes.seatsNow": "当前余票",
  "routes.notPolled": "未轮询",
  "routes.seatsSeen": "出现过的余票",
  "routes.lastSeen": "最近出现",
  "routes.tickets": "已抢到的票",
  "routes.period": "轮询周期及原因",
  "routes.openings": "即将开售",
  "routes.openingsAbout": "有订单等待的最近 20 次开售，时间均为北京时间。",
  "routes.noOpenings": "没有订单在等待开售。",
  "routes.opens": "起售时间",
};
