// The texts of what needs an operator's attention, in Chinese.

/** @type {typeof import("../en/concerns.js").concerns} */
export const concerns = {
  "concern.account": "供应商 {name} 拒绝了账户，请检查余额和凭据。",
  "concern.allDraining": "所有节点都在排空，没有节点可以接手分片。请取消一个节点的排空，或启动新节点。",
  "concern.booking": "购票已暂停，已有占座仍会继续处理。",
  "concern.budget": "当前周期需要 {needed}，预算仅 {budget}，轮询已放慢。",
  "concern.busy":
    "供应商 {name} 持续答复繁忙，订单会转给下一家供应商或稍后重试。" +
    "请调低它的 max_in_flight，或请对方扩容。",
  "concern.circuit": "供应商 {name} 无响应，已熔断。",
  "concern.closed": "铁路夜间停售，{time} 之前不会轮询或购票。",
  "concern.database":
    "有节点无法连接数据库，已无法购票，请恢复数据库。" +
    "不要重启节点：重启后它也只能等待数据库恢复。",
  "concern.degraded": "没有主节点，或无法连接 etcd 或数据库，分片暂时不会重新均衡。",
  "concern.draining": "以下节点正在排空，不再接收分片：{names}。",
  "concern.etcdDown": "有节点无法连接 etcd，而分片的重新均衡依赖它。请检查 etcd 和网络。",
  "concern.frozen": "显示的内容已停止更新：节点 {name} 最后一次读到数据库是在 {time}。",
  "concern.grab": "铁路方拒绝了请求，轮询将于 {time} 恢复。",
  "concern.idle":
    "部分分片已超过 20 秒没有节点处理，其中的订单不会匹配到余票。" +
    "请查看各节点日志，并确认集群有主节点。",
  "concern.lost":
    "数据库发生回退，丢失了北京时间 {from} 至 {to} 写入的数据。购票已于 {noticed} 自动暂停，" +
    "待该时段与供应商对账后恢复。",
  "concern.lostUntil":
    "数据库发生回退，丢失了北京时间 {to} 之前一段时间（起点不明）写入的数据。" +
    "购票已于 {noticed} 自动暂停，待该时段与供应商对账后恢复。",
  "concern.missingPart":
    "订单 {name} 部分出票后，另一部分占座失效。已出的车票保留，正在继续监控缺少的部分。",
  "concern.more": "另有 {n} 项",
  "concern.natsDown":
    "有节点无法连接 NATS，备用节点无法接替失联节点，订单到达分片也会变慢。请检查 NATS 和网络。",
  "concern.noLeader": "集群已超过 10 秒没有主节点。请检查 etcd，并查看各节点日志。",
  "concern.noMark":
    "节点 {name} 无法连接 Redis 和 etcd，或无法写入 data_dir。" +
    "它仍在购票，但可能察觉不到数据库回退。",
  "concern.nodeLost": "节点 {name} 已失联。",
  "concern.outage": "数据库故障，暂时无法购票，也无法查看或修改订单。当前显示的内容可能已过时。",
  "concern.outdated": "以下节点仍是旧版本，新功能暂不可用：{names}。",
  "concern.ownBuying": "贵方的购票已被暂停，订单仍保留排队位置。",
  "concern.notWatching": "部分线路没有在轮询，可能错过余票。",
  "concern.noSupplier": "目前没有可用的供应商，订单仍保留排队位置。",
  "concern.paused": "供应商 {name} 已暂停。",
  "concern.polling": "轮询已暂停，订单不会发现新的余票。",
  "concern.proxy":
    "代理 {name} 无响应，如有其他代理，将由它们分担请求。" +
    "请检查该代理和网络，恢复响应后会自动重新启用。",
  "concern.query": "铁路方拒绝了余票查询，将于 {time} 恢复。",
  "concern.quiet": "以下节点没有按时发出心跳：{names}。",
  "concern.recovering": "以下节点正在恢复：{names}。因响应过慢失去分片的节点，稳定后会重新分到。",
  "concern.reconcileFailed": "供应商 {name} 对账失败，请检查后重新对账。",
  "concern.redisDown":
    "有节点无法连接 Redis，订单簿改从数据库加载，速度较慢。请检查 Redis 和网络。",
  "concern.shards": "{all} 个分片中只有 {ready} 个就绪，其余分片的订单暂时等待。",
  "concern.silent": "显示的内容已停止更新：节点 {name} 最后一次响应是在 {time}。若持续如此，请改用其他节点的控制台。",
  "concern.stale": "{n} 条线路已连续三个周期没有成功轮询。",
  "concern.suspended": "{date} 的 {train} 次列车停运，有订单指定了它或已购该车车票。",
  "concern.unexplained": "对账发现了待查差异，例如没有对应订单的车票。",
  "concern.unreadable": "有一条存储记录、消息或答复无法读取。请查看该节点的日志，并修复数据来源。",
  "concern.unreadableOrder":
    "数据库中有订单已损坏，不会为其购票。请修复 orders 表中的对应记录，必要时从备份恢复。",
  "concern.unreadableRailway":
    "铁路方的答复有部分无法读取，可能漏掉余票。" +
    "若持续出现，说明其格式已变更，请查看是否有新版本。",
  "concern.unsettled": "有占座超过两分钟未获供应商答复。",
  "concern.unwanted": "占座 {name} 已出票，但订单已不再需要，请联系供应商退票。",
  "concern.unwritable": "数据库无法写入，已无法购票。请检查它是否只读或空间已满，并恢复写入。",
  "concern.webhooks": "以下分销商的 Webhook 投递失败：{names}。",
  "concern.wentBack": "数据库发生回退并丢失了数据，购票已暂停，待与供应商对账后恢复。",

  "suspension.orders": "相关订单",
  "suspension.dismiss": "解除告警",
  "suspension.dismissTitle": "解除 {date} {train} 次的停运告警？",
  "suspension.dismissAbout": "此操作不会修改订单，也不会退票。请先处理相关订单并通知乘客。",
};
