// The texts of reconciling, and of a loss in the database, in Chinese.

/** @type {typeof import("../en/reconciling.js").reconciling} */
export const reconciling = {
  "reconciling.about": "将各供应商的占座、候补和退票记录与本系统逐笔核对。",
  "reconciling.run": "立即对账",
  "reconciling.runAbout":
    "补录系统中缺少的车票和退票，并释放系统中没有记录的占座和候补。可能需要几分钟。",
  "reconciling.since": "起始时间（北京时间）",
  "reconciling.runVerb": "开始对账",
  "reconciling.clean": "对账完成，本次没有差异。",
  "reconciling.unclean": "本次对账存在差异，或有供应商未能完成对账。",
  "reconciling.unexplained": "待查差异",
  "reconciling.unexplainedNote": "含历次对账",
  "reconciling.last": "最近一次对账",
  "reconciling.never": "暂无",
  "reconciling.nightly": "最近一次夜间对账",
  "reconciling.nightlyNote": "每天北京时间 03:00 自动执行",
  "reconciling.suppliers": "可对账的供应商",
  "reconciling.noListing": "没有供应商启用对账列表（listing），无法对账。",
  "reconciling.withoutListing": "以下供应商未启用对账列表（listing），需人工核对：{names}。",
  "reconciling.began": "开始时间",
  "reconciling.covers": "对账起点",
  "reconciling.everything": "全部记录",
  "reconciling.compared": "核对笔数",
  "reconciling.adopted": "已补录",
  "reconciling.released": "已释放",
  "reconciling.omitted": "另有未列出的记录",
  "reconciling.failed": "对账失败",
  "reconciling.failedFor": "最近一次与 {name} 对账失败：{cause}。",
  "reconciling.skipped": "已跳过",
  "reconciling.adoptedAbout": "已补录到订单",
  "reconciling.releasedAbout": "已释放或撤销",

  "findings.about": "差异会一直保留，直到后续对账核平或人工核销。",
  "findings.none": "没有待查差异。",
  "findings.record": "供应商记录",
  "findings.detail": "详情",
  "findings.dismiss": "核销",
  "findings.dismissTitle": "核销这笔差异？",
  "findings.dismissAbout":
    "核销不会退票或释放占座，请先与 {name} 处理完毕。后续对账将跳过这笔记录；" +
    "若购票正因数据丢失而暂停，可能随之自动恢复。",

  "loss.title": "数据丢失",
  "loss.pastTitle": "上一次数据丢失",
  "loss.past": "发现于 {time}，现已不再因此暂停购票。",
  "loss.automatic": "所有供应商对账完成且没有差异后，购票将自动恢复。",
  "loss.waitsForFindings": "最近一次对账还有 {n} 笔差异，请在下方逐笔处理并核销。",
  "loss.waitsForSuppliers": "以下供应商尚未完成对账，正在重试：{names}。",
  "loss.manual": "购票不会自动恢复，需人工恢复。",
  "loss.turnedOff": "配置项 booking.resume_after_loss 已关闭。",
  "loss.withoutListing": "以下供应商未启用对账列表（listing），请人工核对该时段的记录：{names}。",
  "loss.alsoPaused": "购票还因其他原因被暂停，例如人工暂停。",
  "loss.keepPaused": "保持暂停",
  "loss.keepPausedTitle": "保持暂停购票？",
  "loss.keepPausedAbout": "对账照常进行，但在人工恢复之前不会购票。",
  "loss.resumeNow": "立即恢复",
  "loss.tell": "给分销商的通知",
  "loss.words":
    "我方票务系统丢失了北京时间 {from} 至 {to} 的记录，" +
    "贵方在此期间提交的下单、取消和修改均已丢失。请核对订单，并立即重新提交取消和修改。" +
    "丢失的订单请先向我方确认是否已出票，再重新下单。",
  "loss.wordsUntil":
    "我方票务系统丢失了北京时间 {to} 之前一段时间（起点不明）的记录，" +
    "贵方在此期间提交的下单、取消和修改均已丢失。请核对订单，并立即重新提交取消和修改。" +
    "丢失的订单请先向我方确认是否已出票，再重新下单。",
  "loss.webhook": "已订阅 database.went_back 的分销商还会通过事件收到该时段。",
};
