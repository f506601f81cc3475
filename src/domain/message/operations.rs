//! What operators are told: incidents, the findings of reconciling, and the audit trail.

messages! {
    alert(incident) = "ALERT: {incident}", "告警：{incident}";
    recovered(incident) = "RECOVERED: {incident}", "已恢复：{incident}";
    database_unreachable(node) =
        "node {node} cannot reach the database",
        "节点 {node} 连不上数据库";
    database_unwritable(node, cause) =
        "node {node} cannot write to the database: {cause}",
        "节点 {node} 无法写入数据库（{cause}）";
    idle_shards(count) =
        "shards whose orders nobody matches: {count}",
        "有 {count} 个分片的订单无人处理";
    etcd_down(nodes) =
        "etcd is out of reach from {nodes}; shards are not rebalanced",
        "节点 {nodes} 连不上 etcd；分片不会重新分配";
    nats_down(nodes) =
        "NATS is out of reach from {nodes}; standbys cannot cover a lost node, and orders reach \
         their shards later",
        "节点 {nodes} 连不上 NATS；备用节点无法顶替失联节点，新订单开始监控也会变慢";
    redis_down(nodes) =
        "Redis is out of reach from {nodes}; books load from the database, which is slower",
        "节点 {nodes} 连不上 Redis；订单改从数据库加载，速度较慢";
    no_leader() = "the cluster has no leader", "集群没有主节点";
    lost_span(from, to) =
        "the database went back, and lost what was written from {from} to {to}",
        "数据库发生回退，丢失了 {from} 至 {to} 写入的数据";
    lost_until(to) =
        "the database went back, and lost what was written for an unknown time up to {to}",
        "数据库发生回退，丢失了 {to} 之前一段时间写入的数据";
    paused_for_loss(loss) =
        "{loss}; booking is paused until it has been reconciled",
        "{loss}；对账完成前暂停购票";
    node_lost(node) = "node {node} is lost", "节点 {node} 失联";
    no_high_water_mark(node) =
        "node {node} cannot keep its high-water mark; it buys on, and might not notice the \
         database going back",
        "节点 {node} 无法保存高水位标记；仍会购票，但可能察觉不到数据库回退";
    unwanted_ticket(supplier, hold, order) =
        "supplier {supplier} ticketed hold {hold}, which order {order} does not need",
        "供应商 {supplier} 为占座 {hold} 出了票，但订单 {order} 已不需要";
    missing_part(order) =
        "order {order} lost a part after another was issued; it keeps its tickets, and watches \
         for the missing part",
        "订单 {order} 部分出票后丢失了另一部分；已出的票保留，继续监控缺少的部分";
    left_unexplained(count) =
        "reconciling has left {count} unexplained; see `seatwatch reconcile show`",
        "对账后有 {count} 项待查，请查看对账记录";
    reconcile_failed(supplier) =
        "supplier {supplier} could not be reconciled",
        "供应商 {supplier} 对账失败";
    circuit_open(supplier) =
        "supplier {supplier} does not answer; its circuit is open",
        "供应商 {supplier} 无响应，已熔断";
    supplier_busy(supplier) =
        "supplier {supplier} keeps answering busy",
        "供应商 {supplier} 持续繁忙";
    account_refused(supplier) =
        "supplier {supplier} refuses the account",
        "供应商 {supplier} 拒绝了账户（余额或凭证有问题）";
    proxy_down(proxy) =
        "proxy {proxy} does not answer, and is out of use",
        "代理 {proxy} 无响应，已停用";
    unreadable(node, cause) =
        "node {node} cannot read {cause}",
        "节点 {node} 有数据无法读取（{cause}）";
    stale_routes(count) =
        "stale routes, with no good poll for three periods: {count}",
        "有 {count} 条线路连续三个周期没有查询成功";
    resting_until(until) =
        "the railway has refused, and polling rests until {until}",
        "铁路拒绝了查询，轮询暂停至 {until}";
    unsettled_holds(count) =
        "unsettled holds, unanswered for two minutes: {count}",
        "有 {count} 个占座超过两分钟没有答复";
    orders_name_suspended_train(train, date) =
        "{train} is suspended on {date}, and orders name it or have tickets for it",
        "{date} 的 {train} 次列车停运，有订单指定了它或已购该车车票";

    // Reconciling.
    reconciled(since, compared, adopted, released, unexplained) =
        "since {since}: {compared} compared, {adopted} adopted, {released} released, \
         {unexplained} unexplained",
        "自 {since} 起：比对 {compared} 项，认领 {adopted} 项，释放 {released} 项，\
         待查 {unexplained} 项";
    listed_ticket(number, facts) = "ticket {number} ({facts})", "车票 {number}（{facts}）";
    listed_refund(ticket) = "a refund of {ticket}", "占座 {ticket} 的一笔退票";
    listing_unreadable(cause) = "it cannot be read: {cause}", "无法读取（{cause}）";
    order_not_stored() = "the database does not have its order", "数据库里没有对应的订单";
    its_order_is(state) = "its order is {state}", "对应订单的状态为“{state}”";
    its_order_has_a_ticket(state) =
        "its order is {state}, with another ticket",
        "对应订单的状态为“{state}”，且已有另一张票";
    listing_names_no_train() =
        "the listing does not say which train it is for",
        "对账列表没有说明车次";
    clashes_with_tickets() =
        "it does not go with the order's other tickets",
        "与订单的其他车票不匹配";
    refund_states_differ(theirs, ours) =
        "its supplier says {theirs}, and the order {ours}",
        "供应商记录为{theirs}，订单记录为{ours}";
    refund_sums_differ() =
        "its supplier and the order name different sums",
        "供应商与订单记录的金额不一致";
    no_order_has_the_ticket() = "no order has that ticket", "没有订单持有这张票";
    ticket_listed_as_closed() =
        "the order has it as a ticket, and its supplier as closed",
        "订单记录为已出票，供应商却记录为已关闭";
    fares_differ(theirs, ours) =
        "another fare: its supplier says {theirs}, and the order {ours}",
        "票价不一致：供应商记录为 {theirs}，订单记录为 {ours}";
    other_passengers() = "its passengers are not the order's", "乘客与订单不符";
    no_passengers_listed() = "it names no passengers", "没有列出乘客";
    other_stations() = "its stations are not the order's", "车站与订单不符";
    route_not_polled() =
        "it is not direct, and no poll of its route is at hand",
        "不是直达票，且没有该线路的查询结果可供核对";
    own_route_not_polled() =
        "it is not direct, and no poll of the order's route is at hand",
        "不是直达票，且没有订单线路的查询结果可供核对";
    neither_ride_nor_leg() =
        "it is neither a longer ride nor a leg of the order",
        "既不是订单的延长区间，也不是其中一程";
    just_ticketed() = "it has just become a ticket", "刚刚已经出票";
    stray_closed() =
        "it was open, and the database did not know it",
        "在供应商处未结，而数据库里没有记录";
    stray_still_open() =
        "the database does not know it, and it is not closed yet",
        "数据库里没有记录，且尚未关闭";
    order_is_gone() = "its order is gone", "对应的订单已不存在";
    not_recorded() = "the database did not record it", "未能写入数据库";
    listing_failed(cause) = "{cause}", "读取对账列表失败（{cause}）";
    listing_never_ends() = "its listing does not end", "对账列表的翻页没有尽头";
    listing_lacks_ticket(hold) =
        "its listing lacks its ticket {hold}",
        "对账列表缺少已售车票 {hold}";
    database_failed() = "the database failed", "数据库出错";

    // The audit trail. Each follows the name of whoever did it.
    did_place_order(reference, distributor) =
        "placed the order {reference} for {distributor}",
        "为 {distributor} 提交了订单 {reference}";
    did_place_orders(count, distributor) =
        "placed orders for {distributor}: {count}",
        "为 {distributor} 提交了 {count} 个订单";
    did_cancel_order(reference) = "cancelled the order {reference}", "取消了订单 {reference}";
    did_amend_order(reference) = "amended the order {reference}", "修改了订单 {reference}";
    did_confirm_order(reference) =
        "confirmed the order {reference}",
        "确认了订单 {reference} 的付款";
    did_refund_order(reference, what) =
        "refunded the order {reference}: {what}",
        "为订单 {reference} 办理了退票：{what}";
    did_cancel_orders(count, references) =
        "cancelled orders in bulk, {count} in all: {references}",
        "批量取消了 {count} 个订单：{references}";
    did_amend_orders(count, references) =
        "amended orders in bulk, {count} in all: {references}",
        "批量修改了 {count} 个订单：{references}";
    did_export_orders() = "exported orders", "导出了订单";
    did_resolve_hold(hold, order, state, reason) =
        "settled hold {hold} of order {order} as {state}: {reason}",
        "将订单 {order} 的占座 {hold} 登记为{state}：{reason}";
    did_dismiss_ticket(hold, order, reason) =
        "dismissed the unwanted ticket {hold} of order {order}: {reason}",
        "将订单 {order} 多出的车票 {hold} 标为已处理：{reason}";
    did_dismiss_finding(hold, reason) =
        "dismissed the finding about {hold}: {reason}",
        "将待查项 {hold} 标为已处理：{reason}";
    did_dismiss_suspension(train, date, reason) =
        "dealt with the suspension of {train} on {date}: {reason}",
        "将 {date} {train} 次的停运标为已处理：{reason}";
    did_reconcile(summary) = "reconciled with the suppliers, {summary}", "与供应商对账，{summary}";
    did_end_loss(summary) =
        "ended the pause after a loss, having reconciled {summary}",
        "对账完成，解除了因数据库回退造成的暂停，{summary}";
    did_notice_loss(loss) = "noticed that {loss}", "发现{loss}";
    did_tune() = "changed the frequency or the pauses", "修改了轮询频率或暂停设置";
    override_of(from, to, date, period_ms) =
        "{from}→{to} ({date}) every {period_ms} ms",
        "{from}→{to}（{date}）每 {period_ms} 毫秒";
    every_date() = "every date", "所有日期";
    did_lift_pause() = "lifted the railway's pause", "解除了因铁路拒绝造成的暂停";
    did_drain(node) = "drained the node {node}", "排空了节点 {node}";
    did_undrain(node) = "let the node {node} take shards again", "让节点 {node} 重新承担分片";
    did_forget(node) = "forgot the node {node}", "移除了节点 {node}";
    did_create_distributor(name) = "created the distributor {name}", "创建了分销商 {name}";
    did_change_distributor(name) = "changed the distributor {name}", "修改了分销商 {name}";
    did_rotate_both(name) =
        "replaced the key and the webhook secret of {name}",
        "更换了 {name} 的密钥和签名密钥";
    did_rotate_key(name) = "replaced the key of {name}", "更换了 {name} 的密钥";
    did_rotate_secret(name) = "replaced the webhook secret of {name}", "更换了 {name} 的签名密钥";
    overlapping_until(what, until) =
        "{what}, with an overlap until {until}",
        "{what}，过渡期至 {until}";
    did_end_overlap(name) =
        "ended the use of the old keys and secrets of {name}",
        "停用了 {name} 的旧密钥和旧签名密钥";
    did_redeliver(name) =
        "sent the failed webhooks of {name} again",
        "重发了 {name} 失败的 Webhook";
    did_create_operator(name, role) =
        "added the operator {name}, as {role}",
        "添加了操作员 {name}，角色为{role}";
    did_change_operator(name) = "changed the operator {name}", "修改了操作员 {name}";
}
