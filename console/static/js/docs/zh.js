// The API page in Chinese. The reference's sentences are in spec-zh.json.

/** @type {typeof import("./en.js").en} */
export const zh = {
  guide: "接入指南",
  about: "从拿到密钥到出票：下单、跟踪订单、验证 Webhook。",
  contents: "目录",
  valuesOf: "`{field}` 的取值",
  noMatch: "没有匹配的接口。",
  tags: {
    orders: "订单",
    seats: "余票与车站",
    suppliers: "供应商",
    admin: "管理",
    status: "状态",
    holds: "占座、候补与退票",
  },
  roles: {
    admin: "管理员",
    agent: "客服",
    viewer: "只读用户",
    distributor: "分销商",
    metrics: "监控指标",
    supplier: "供应商",
    token: "供应商令牌",
  },
  examples: {
    me: "检查密钥",
    place: "下单",
    read: "查看订单及未出票原因",
    confirm: "确认付款",
    feed: "读取事件流",
    problem: "错误示例",
    webhook: "Webhook 示例（有删节）",
    python: "receiver.py（Python 3.9 及以上）",
    javascript: "receiver.mjs（Node.js 18 及以上）",
  },
  keys: {
    title: "密钥与角色",
    about:
      "管理员会为你创建分销商、设置 Webhook 地址，并交给你一个密钥（`swd_…`）和一个 Webhook 签名密钥" +
      "（`whsec_…`）。每个请求都要带上密钥。本指南以分销商密钥为例；" +
      "各接口允许哪些角色调用，见[接口参考](#api)。",
    roles: {
      "`distributor`": "分销商：可以下单，只能查看和操作自己的订单、退票、结算单和 Webhook。",
      "`agent`": "客服：处理所有分销商的订单和退票，可查余票，也可代分销商下单。",
      "`viewer`": "只读用户：可以查看、搜索和导出，不能做任何修改。",
      "`admin`": "管理员：拥有全部权限，包括管理操作员、分销商和集群。",
    },
    units:
      "请求体和响应均为 UTF-8 编码的 JSON。金额是以分为单位的整数，编号是字符串，" +
      "时间戳采用 RFC 3339 格式。日期和时刻均为北京时间。",
  },
  placing: {
    title: "下单",
    warning:
      "下面的订单在你确认之前不会付款，但会真的向供应商占座。" +
      "如不想连接真实供应商，请用 `seatwatch demo` 试验。",
    answer:
      "成功时返回 201 和已保存的订单。请记下 `id`，并留意 `warnings` 中的提醒。" +
      "此时订单状态为 `watching`，一有合适的余票，seatwatch 就会购票。",
    fields: {
      "`reference`": "必填。你方的订单号，有了它，重复提交也不会重复下单。",
      "`mode`":
        "默认为 `ticket`，占座后立即付款；`hold` 占座后等你确认；`notify` 只通知余票，不购票。",
      "`from`, `to`":
        "必填。一个车站或车站列表，可写站名、拼音或电报码。“北京”仅指北京站；" +
        "加上 `\"same_city\": true` 才包括同城各站。",
      "`dates`": "必填。乘车日期。尚未开售的日期会等到开售。",
      "`trains`": "车次，按优先顺序排列。不填表示不限。",
      "`classes`": "必填。席别，按优先顺序排列，也可以写“二等座”等中文名称。",
      "`max_fare_fen`": "每位乘客可接受的最高票价。",
      "`passengers`": "1 至 9 位乘客。除 `notify` 模式外必填。",
    },
    more:
      "`POST /v1/orders` 的其他字段，以及一次最多提交 1,000 个订单的 " +
      "`POST /v1/orders/batch`，见[接口参考](#api)。",
  },
  following: {
    title: "跟踪订单",
    about: "把 `ID` 设为订单的 `id`。接收 [Webhook](#webhooks) 后就不必反复查询。",
    confirm:
      "`hold` 模式的订单变为 `held` 后，请在 `ticket.expires_at` 之前确认，或用 " +
      "`POST /v1/orders/{id}/cancel` 放弃。若只愿为你看到的那次占座付款，" +
      "请在请求体中带上订单的 `version`，如 `{\"version\": 3}`。",
    states: {
      "`watching`": "监控中，等待余票。占座落空的订单也会回到此状态。",
      "`holding`": "已请供应商占座。",
      "`held`": "座位已保留，详见 `tickets`。",
      "`confirming`": "正在付款出票，不能再取消。",
      "`cancelling`": "正在释放座位。仍有可能以 `ticketed` 结束，请等到终态再向客户退款。",
      "`ticketed`": "终态。`tickets` 中的每一项都有票号 `ticket_number`。",
      "`partial`": "终态，只买到部分车票。",
      "`cancelled`, `expired`, `failed`": "终态，未出票：分别是已取消、已过期、乘客信息被拒。",
    },
  },
  errors: {
    title: "重复提交与错误",
    repeats:
      "遇到超时或 503，原样重发即可。用过的 `reference` 不会再次下单：内容相同时返回 200 " +
      "和原订单的现状（它可能已经结束），内容不同时返回 409。取消、确认和退票同样可以放心重发。",
    about: "错误响应的类型是 `application/problem+json`。",
    codes:
      "请依据稳定不变的 `status` 和 `code` 处理错误，不要解析英文的 `detail`。" +
      "`field` 是出错字段的路径，如 `passengers[1].id_number`，下标从 0 起。" +
      "[/messages.json](messages.json) 无需密钥，提供每个错误码的中英文文案，" +
      "其中的 `{name}` 用 `args` 里的同名参数替换。遇到其中没有的错误码，请显示 `detail`。",
    args:
      "参数可以是数字、字符串、列表、嵌套的 `{code, args}`，或只有一个键的对象，键名表示显示方式：" +
      "`typed`（加引号）、`word`（按该文件的 `words` 翻译）、`field`（字段路径）、" +
      "`station`（电报码）、`time`（时间）或 `fen`（金额）。",
    statuses: {
      400: "请求体不是 JSON。",
      401: "密钥缺失、错误、已更换或已停用。",
      403: "该密钥的角色无权执行此操作。",
      404: "你名下没有这个订单。",
      409: "订单号已被占用，或订单的状态、`version` 不允许此操作。",
      413: "请求体过大，请分批提交。",
      422: "有字段错误、缺失或无法识别。",
      429: "进行中的订单已达配额，请等部分订单结束后再提交。",
      500: "数据库中的订单已损坏，运营方已收到告警。",
      503: "节点繁忙，或所需服务不可用。请等待 `Retry-After` 秒后重发。",
    },
  },
  webhooks: {
    title: "Webhook",
    about:
      "seatwatch 把每个事件 POST 到你的 Webhook 地址。`data.order` 是事件发生时的订单。" +
      "不认识的事件类型和字段请直接忽略。",
    types: {
      "`order.held`": "已占座。",
      "`order.hold_lost`": "已占的座位被释放。",
      "`order.part_ticketed`": "部分车票已出，订单继续监控其余车票。",
      "`order.ticketed`": "全部车票已出。",
      "`order.partial`, `order.cancelled`, `order.expired`, `order.failed`":
        "订单以相应状态结束。取消时填写的原因在订单的 `reason` 中。",
      "`order.refunded`, `order.refund_refused`": "订单 `refunds` 中的一笔退票已成功或被拒。",
      "`seats.found`": "`notify` 订单等到了余票，详见 `data.offers`。",
      "`order.amended`": "需管理员为你开通。订单已被修改。",
      "`train.suspended`":
        "需开通。订单指定或已购票的列车停运，详见订单的 `suspended_trains`。",
      "`database.went_back`":
        "需开通，不含订单。你在 `data.from` 至 `data.to` 之间的操作已丢失，请重做；" +
        "但已出票的订单不要重发，否则会重复购票。",
    },
  },
  verifying: {
    title: "验证签名",
    headers: {
      "`webhook-id`": "事件编号，每次重试都相同。",
      "`webhook-timestamp`": "本次发送的时间，为 Unix 秒数。",
      "`webhook-signature`":
        "`v1,` 加上 base64 编码的签名。更换签名密钥的过渡期内会有多个，以空格分隔。",
    },
    steps: [
      "去掉签名密钥的 `whsec_` 前缀，对其余部分做 base64 解码，得到 HMAC 密钥。",
      "用英文句点依次连接事件编号、时间戳和请求体。请求体必须是收到的原始字节，不能先解析。",
      "计算它的 HMAC-SHA256，再做 base64 编码。",
      "用恒定时间比较：只要有一个签名与之相同，且时间戳与本机时钟相差不超过五分钟，即验证通过。",
    ],
    receivers:
      "这就是 Standard Webhooks 规范，也可以直接使用它的各语言库。下面两个接收程序都没有依赖，" +
      "会打印每个通过验证的事件的编号和类型。运行方法：" +
      "`WEBHOOK_SECRET=whsec_… PORT=8000 python3 receiver.py`，或以同样的变量运行 " +
      "`node receiver.mjs`。程序只监听本机地址，对外服务时请在前面加反向代理。",
  },
  retries: {
    title: "重试",
    about:
      "请先保存事件，并在 10 秒内返回 2xx。同一事件可能送达多次，请按 `webhook-id` 去重。" +
      "同一订单的事件按顺序送达。",
    otherwise:
      "收到其他响应或没有响应时，会持续重试一天，间隔从半秒逐渐增至 10 分钟，" +
      "其间该订单的后续事件排队等待。不会跟随重定向。",
    answers: {
      "`Retry-After`": "至少等待这么久再重试，最长一小时。",
      "410 Gone": "不再重试该事件。",
    },
    failed:
      "`GET /v1/webhooks/failed` 列出最近失败的 Webhook 及原因，" +
      "`POST /v1/webhooks/redeliver` 立即重发失败的 Webhook。",
  },
  feed: {
    title: "事件流",
    about:
      "事件流的内容与 Webhook 相同，从旧到新排列，不会遗漏，每个事件的 `id` 就是它的 `webhook-id`。" +
      "可以用来补漏，也可以完全代替 Webhook：它不需要 Webhook 地址。",
    cursor:
      "第一次调用时 `CURSOR` 留空。之后保存响应中的 `next_cursor`（即使本页为空），下次带上。" +
      "事件随订单一起删除，默认在订单结束 90 天后。",
  },
};
