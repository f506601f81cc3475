//! Faults of a request that are not about an order's content.

messages! {
    // Ways to put other messages together.
    verbatim(text) = "{text}", "{text}";
    in_field(field, cause) = "{field}: {cause}", "{field}：{cause}";
    because(what, why) = "{what}: {why}", "{what}：{why}";
    and_also(first, second) = "{first}; {second}", "{first}；{second}";
    changed(field, old, new) = "{field}: {old} → {new}", "{field}：{old} → {new}";
    changed_in_secret(field) = "{field} has changed", "{field}已修改";

    no_key() = "send the header as `Bearer KEY`", "请按 `Bearer 密钥` 的格式提供密钥";
    unknown_key() = "the key is not known", "密钥无效";
    distributor_disabled() = "this distributor is disabled", "该分销商已停用";
    operator_disabled() = "this operator is disabled", "该操作员已停用";
    needs_admin() = "this needs the admin key", "此操作需要管理员权限";
    needs_admin_or_distributor() =
        "this needs the admin's or a distributor's key",
        "此操作需要管理员或分销商的密钥";
    needs_role(roles) =
        "this needs the key of one of these: {roles}",
        "此操作需要以下身份之一：{roles}";
    needs_distributor() = "this needs a distributor's key", "此操作需要分销商密钥";
    needs_metrics_key() =
        "this needs the admin key or the metrics key",
        "此操作需要管理员密钥或监控密钥";
    needs_supplier_token() = "this needs this supplier's token", "此操作需要该供应商的令牌";

    no_such_route() = "no such route; /docs lists them", "没有这个接口；全部接口见 /docs";
    wrong_method(allowed) = "use {allowed}", "请使用 {allowed}";
    no_such_order() = "no such order", "没有这个订单";
    no_such_distributor() = "no such distributor", "没有这个分销商";
    no_such_operator() = "no such operator", "没有这个操作员";
    no_such_supplier() = "no such supplier", "没有这个供应商";
    no_such_node() = "no such node", "没有这个节点";
    no_such_open_hold() = "no such open hold", "没有这个未结占座";
    no_such_abandoned_hold() = "no such abandoned hold", "没有这个已放弃的占座";
    no_such_finding() = "nothing unexplained has it", "待查记录中没有这一项";
    no_such_suspension() = "no such train is reported as suspended", "没有这趟列车的停运提醒";

    body_too_large(kib) = "it is over the limit of {kib} KiB", "超过了 {kib} KiB 的上限";
    body_too_slow(seconds) = "it did not arrive within {seconds}s", "未能在 {seconds} 秒内传完";
    body_cut_off() = "it was cut off", "传输中断";
    not_json(cause) = "it is not JSON: {cause}", "不是有效的 JSON（{cause}）";
    not_an_object() = "must be a JSON object", "必须是 JSON 对象";
    wrong_type(expected) = "has the wrong type; expected {expected}", "类型不对，应为 {expected}";
    missing_field(name) = "missing field `{name}`", "缺少{name}";
    unknown_field(name, known) =
        "unknown field `{name}`, {known}",
        "没有 `{name}` 这个字段（{known}）";
    unreadable_value(cause) = "{cause}", "无法识别（{cause}）";

    empty() = "is empty", "不能为空";
    control_character() = "contains a control character", "含有控制字符";
    too_long(limit) = "is longer than {limit} characters", "不能超过 {limit} 个字符";
    not_one_of(typed, known) = "{typed} is not one of {known}", "{typed}无效，可选：{known}";
    too_many(count, limit) =
        "lists {count}; the limit is {limit}",
        "共 {count} 项，最多 {limit} 项";
    needs_one() = "needs at least one", "至少需要一项";
    out_of_range(least, most) = "must be from {least} to {most}", "必须在 {least} 到 {most} 之间";
    not_a_flag() = "must be true or false", "必须是 true 或 false";
    bad_cursor() = "is not a next_cursor of this list", "不是本列表返回的 next_cursor";
    changed_meanwhile() = "someone has changed it since you read it", "在您读取之后已被他人修改";
    not_comparable() = "is no field that can be compared", "不是可比较的字段";

    not_a_time(typed) =
        "{typed} is not a time such as 2027-01-31T20:00:00+08:00",
        "{typed}不是有效的时间，格式如 2027-01-31T20:00:00+08:00";
    not_a_date(typed) =
        "{typed} is not a date such as 2027-02-01, year first",
        "{typed}不是有效的日期，格式如 2027-02-01";
    not_a_clock(typed) =
        "{typed} is not a time of day such as 06:30",
        "{typed}不是有效的时刻，格式如 06:30";
    not_a_window(typed) =
        "{typed} is not a window such as 22:00-06:00",
        "{typed}不是有效的时段，格式如 22:00-06:00";
    is_before(last, first) = "{last} is before {first}", "{last} 早于 {first}";
    too_many_days(limit) = "the limit is {limit} days", "最多 {limit} 天";
    still_to_come(time) = "{time} is still to come", "{time} 还没有到";
    date_is_past(date, today) =
        "{date} is past; today is {today} in Beijing",
        "{date} 已经过去；今天是 {today}";
    date_not_on_sale(date, opens) =
        "{date} is not on sale until {opens}",
        "{date} 的车票到 {opens} 才开售";

    not_a_telecode(typed) =
        "{typed} is not a telecode of three capital letters",
        "{typed}不是三位大写字母的电报码";
    not_a_station(typed) = "{typed} is not a station", "没有{typed}这个车站";
    misspelt_station(typed, near) =
        "{typed} is not a station; did you mean {near}?",
        "没有{typed}这个车站；是不是 {near}？";
    ambiguous_station(typed, candidates) =
        "{typed} is ambiguous: {candidates}",
        "{typed}对应多个车站：{candidates}";
    candidate(name, code) = "{name} ({code})", "{name}（{code}）";
    same_station(name) = "{name} is also from", "{name}同时也是出发站";
    not_a_train(typed) =
        "{typed} is not a train number such as G1 or 1461",
        "{typed}不是有效的车次，格式如 G1 或 1461";
    not_a_train_type(typed) =
        "{typed} is not a letter such as G, or \"other\"",
        "{typed}不是有效的车型，应为 G 等字母或“其他”";
    not_a_class(typed, known, chinese) =
        "{typed} is not a seat class; use {known}",
        "{typed}不是有效的席别，可选：{chinese}";
    not_a_supplier(typed) = "{typed} is not a supplier", "没有{typed}这个供应商";
    not_among_suppliers(typed, known) =
        "{typed} is not one of the suppliers: {known}",
        "没有{typed}这个供应商，可选：{known}";

    database_fails() =
        "the database is not answering, or takes no writes; it is safe to send the same request \
         again",
        "数据库没有响应或无法写入；可以放心地重新提交";
    database_silent() = "the database is not answering", "数据库没有响应";
    database_takes_no_writes() =
        "the database takes no writes; it may be read-only or full",
        "数据库无法写入，可能是只读或空间已满";
    waiting_for_database() = "the node waits for its database", "节点正在等待数据库";
    node_stopping() = "the node is stopping", "节点正在停止";
    no_station_table() =
        "the station table is not yet fetched from the railway",
        "尚未从铁路取得车站表";
    overloaded() =
        "orders are arriving faster than the database takes them; send this again shortly",
        "订单太多，数据库来不及写入；请稍后重新提交";
    order_damaged() =
        "the order exists, but its stored row is damaged; the operator has been alerted",
        "订单存在，但存储的数据已损坏；已通知运营人员";
    over_quota(quota) =
        "the quota of {quota} live orders is used up",
        "进行中订单的配额（{quota} 个）已用完";
    reference_in_use() =
        "it is in use for an order with other content",
        "已被另一个内容不同的订单使用";
    needs_upgrade(what, nodes) =
        "{what}; upgrade or forget {nodes}",
        "{what}；请先升级或移除这些节点：{nodes}";
    older_nodes_disobey() = "older nodes would not obey it", "旧版本节点不会遵守此设置";
    older_nodes_lack_overlaps() = "older nodes know no overlap", "旧版本节点不支持过渡期";
    older_nodes_lack_refunds() = "older nodes cannot keep one", "旧版本节点无法保存退票记录";
    older_nodes_lack_operators() = "older nodes would refuse its key", "旧版本节点不认操作员的密钥";

    railway_refused(cause) = "the railway refused ({cause})", "铁路拒绝了查询（{cause}）";
    railway_rejected(cause) =
        "the railway turned this route away ({cause})",
        "铁路拒绝查询此线路（{cause}）";
    railway_failed(cause) =
        "the railway gave no usable reply ({cause})",
        "铁路没有返回可用的结果（{cause}）";
    railway_too_slow() = "the railway did not answer in time", "铁路没有及时响应";
    lookups_paused(until) =
        "the railway refused look-ups; they resume at {until}",
        "铁路拒绝了余票查询，将于 {until} 恢复";
    lookups_queue_full(limit) =
        "the look-up queue is at its limit of {limit} routes; ask again shortly",
        "余票查询排队已满（{limit} 条线路），请稍后再试";

    only_dots() = "is only dots, which a URL cannot hold", "不能全是句点";
    distributor_name_taken() = "a distributor has it already", "已有同名的分销商";
    operator_name_taken() = "an operator has it already", "已有同名的操作员";
    name_reserved() = "it stands for the admin key", "此名称留给管理员密钥使用";
    too_many_operators(limit) =
        "there are {limit} operators, which is the limit",
        "操作员已达 {limit} 人的上限";
    limit_too_large() = "is too large; null is no limit", "数额太大；不限额请留空";
    not_a_web_url() = "is not an http or https URL", "不是 http 或 https 网址";
    overlap_too_long() = "is more than 30 days", "不能超过 30 天";
    rotate_has_no_overlap() =
        "is for rotate-key and rotate-webhook-secret; rotate has no overlap",
        "只适用于单独更换密钥或签名密钥；全部更换没有过渡期";
    too_many_overlaps(most) =
        "its last {most} rotations still overlap; once the distributor uses the newest, \
         end-overlap makes room",
        "最近 {most} 次更换仍在过渡期；请在分销商改用最新密钥后先结束过渡期";
    node_is_running() = "the node is running; stop it first", "节点仍在运行，请先停止";
    not_a_final_state() =
        "must be ticketed, released, refused or expired",
        "必须是已出票、已释放、被拒绝或已过期";
    ticket_number_needed() = "is needed to settle as ticketed", "登记为已出票时必须填写";
    choice_needed(last) =
        "must say which choice was ticketed, from 0 to {last}",
        "必须指明兑现的是哪个候补选项（0 到 {last}）";
    hold_changed() = "the hold has changed meanwhile", "该占座的状态已经变化";
    supplier_has_not_answered() = "its supplier has not answered yet", "供应商还没有答复";
    no_supplier_lists() = "no supplier has it in the settings", "没有供应商开启对账列表";
    reconciling_busy() =
        "several runs are waiting; try again when they are over",
        "已有多次对账在排队，请等它们结束后再试";
    not_indexes() = "is not a list of indexes such as 0,2", "应为乘客序号的列表，如 0,2";
    index_is_behind() =
        "stored orders are still being indexed, so some could be missing; try again shortly",
        "订单索引尚未建完，结果可能不全；请稍后再试";
    amendment_needed() =
        "is needed with the action amend, and only then",
        "批量修改时必须提供，批量取消时不能提供";
    one_party_for_many() =
        "cannot be set for many orders at once; correct each order on its own",
        "不能批量修改；请逐个订单更正";
    one_version_for_many() = "is of one order, and cannot stand for several", "只适用于单个订单";
}
