// The texts of the waitlist, an order's suppliers and metadata, and refunds, in Chinese.

/** @type {typeof import("../en/buying.js").buying} */
export const buying = {
  "buying.joinWaitlist": "同时提交铁路候补",
  "buying.waitlistHint":
    "候补需预付票款，兑现后自动出票。不能与“必须满足”席位或“逐人购票”同时使用。",
  "buying.joins": "无票时提交候补",
  "buying.prepaid": "候补需预付票款，随时可能兑现出票。",
  "buying.suppliers": "限定供应商",
  "buying.suppliersHint": "不选表示不限。",
  "buying.metadata": "自定义字段",
  "buying.metadataHint": "分销商自己的备注信息，会随 Webhook 和结算单返回，不加密保存。",
  "buying.addMetadata": "添加字段",
  "buying.key": "字段名",
  "buying.value": "内容",
  "buying.keyTwice": "自定义字段“{key}”重复了。",

  "waitlist.title": "候补",
  "waitlist.entry": "候补单号",
  "waitlist.until": "截止兑现",
  "waitlist.choices": "候补车次（按优先顺序）",
  "waitlist.leaving":
    "在 {name} 确认撤单之前，这笔候补仍可能兑现出票。若迟迟没有答复，可在“供应商”页面人工处理。",
  "waitlist.held": "须先确认候补已撤销且未兑现，才会付款出票。",
  "waitlist.cancelling": "确认候补已撤销且未兑现后，订单才会结束。",
  "waitlist.cancelAbout": "系统会先撤销候补。若候补恰好已兑现，订单将以“已出票”结束。",
  "waitlist.amendAbout":
    "若修改后候补的车次、席别或乘客不再符合要求，候补将被撤销，并失去在铁路方的排队位置。",

  "refund.title": "退票记录",
  "refund.some": "部分退票",
  "refund.all": "全部退票",
  "refund.byHand": "线下退票",
  "refund.back": "退款金额",
  "refund.fee": "退票费",
  "refund.ask": "退票",
  "refund.askTitle": "为订单 {name} 退票？",
  "refund.askVerb": "确认退票",
  "refund.askAbout": "退票后座位将重新发售，此操作无法撤销。",
  "refund.choose": "选择乘客后显示预计退款。",
  "refund.expected": "预计退款",
  "refund.estimateAbout": "按铁路退票费标准估算，以供应商实际退款为准。",
  "refund.noEstimate": "票价未知，无法估算退款。",
  "refund.notOffered":
    "该车票的供应商不支持在线退票，本次操作未退票。请通过其他渠道退票后，再“登记线下退票”。",
  "refund.needPassenger": "请至少选择一位乘客。",
  "refund.nobodyLeft": "所有车票均已退票或正在退票。",
  "refund.changed":
    "打开此窗口后，所选乘客的车票或退票状态已有变化，本次操作未退票。上方是目前仍可退票的乘客。",
  "refund.newEstimate": "预计退款已更新，本次操作未退票。请核对上方金额后再次确认。",
  "refund.record": "登记线下退票",
  "refund.recordTitle": "为订单 {name} 登记线下退票",
  "refund.recordVerb": "确认登记",
  "refund.recordAbout":
    "仅用于已在车站等处办完的退票，不会向供应商发起退票。登记后计入结算单，且无法撤销。",
  "refund.ticket": "车票",
  "refund.backYuan": "退款金额（元）",
  "refund.backHint": "所选乘客的合计。",
  "refund.feeYuan": "退票费（元）",
  "refund.feeHint": "留空则按票款减退款计。",
  "refund.reasonHint": "将记入订单时间线，分销商可见。",
};
