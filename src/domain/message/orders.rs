//! What is wrong with an order, what it is warned of, and why it refuses a change.

messages! {
    no_supplier_set_up() =
        "no supplier is set up, so only notify is accepted",
        "尚未配置供应商，只能提交余票提醒";
    priority_too_high(priority, most) =
        "{priority} is above this distributor's max_priority of {most}",
        "{priority} 高于该分销商的最高优先级 {most}";
    also_in_from(name) = "{name} is also in from", "{name}同时也是出发站";
    seats_only_for_notify() = "is only for the mode notify", "只适用于余票提醒";
    has_passed(time) = "{time} has passed", "{time} 已经过去";
    too_many_routes(routes, limit) =
        "with from and to they make {routes} routes; the limit is {limit}",
        "与出发站、到达站组合后共 {routes} 条线路，最多 {limit} 条";
    too_far_ahead(date, days) = "{date} is over {days} days ahead", "{date} 距今超过 {days} 天";
    all_dates_past(today) =
        "all are past; today is {today} in Beijing",
        "全部已经过去；今天是 {today}";
    no_waitlist_supplier() =
        "no supplier that this order may use has one",
        "此订单可用的供应商都不支持候补";
    too_many_keys(count, limit) =
        "has {count} keys; the limit is {limit}",
        "共 {count} 个键，最多 {limit} 个";
    bad_key(cause) = "a key {cause}", "键名{cause}";
    party_size_is_fixed(count, size) =
        "lists {count}, and their number must stay {size}",
        "填写了 {count} 人，但人数必须保持 {size} 人";
    passengers_needed() =
        "at least one is needed unless the mode is notify",
        "除余票提醒外，至少需要一位乘客";
    children_alone() = "children cannot travel alone", "儿童不能单独乘车";
    id_is_masked() =
        "it is masked, as in an answer or an export; give the whole number",
        "号码已打码，请填写完整号码";
    id_length() =
        "a resident id has 18 characters; for another document, give its id_type",
        "身份证号应为 18 位；如是其他证件，请选择对应的证件类型";
    id_digits() = "a resident id starts with 17 digits", "身份证号的前 17 位应为数字";
    id_checksum() =
        "the resident id's checksum is wrong; look for a mistyped digit",
        "身份证号校验不通过，请检查是否输错";
    id_birth_date() = "the resident id holds no real birth date", "身份证号中的出生日期无效";
    same_document(other) =
        "{other} has the same document, so the same person is listed twice; only a child may use \
         an adult's",
        "与{other} 的证件相同，同一人不能重复；只有儿童可以使用同行成人的证件";
    stops_out_of_range(most) = "must be from 0 to {most} stops", "必须在 0 到 {most} 站之间";
    wait_out_of_range(least, most) =
        "must be from {least} to {most} minutes",
        "必须在 {least} 到 {most} 分钟之间";
    waits_crossed(least, most) =
        "{least} minutes is above the max_wait of {most}",
        "{least} 分钟超过了最长换乘时间 {most} 分钟";
    via_is_an_end(name) = "{name} is also an end of the trip", "{name}同时也是行程的起点或终点";
    notify_cannot_split() =
        "a notify order buys nothing, so it has no party to split",
        "余票提醒不购票，无需拆分";
    notify_sees_no_places() =
        "the railway does not say which places are free, so notify cannot tell",
        "铁路不公布具体哪些位置有票，余票提醒无法判断";
    one_by_one_with_transfer() =
        "one_by_one cannot go with transfer: it could buy half a journey",
        "逐个购票不能与中转同用，否则可能只买到半程";
    one_by_one_with_hold() =
        "one_by_one pays as seats appear, so it cannot go with the mode hold",
        "逐个购票见票即付，不能与仅占座同用";
    one_by_one_with_waitlist() =
        "one_by_one cannot go with waitlist, which is for the whole party",
        "候补面向全部乘客，不能与逐个购票同用";
    waitlist_needs_ticket_mode() =
        "it is prepaid and issues the ticket by itself, so the mode must be ticket",
        "候补需预付并自动出票，模式必须是出票";
    waitlist_takes_any_place() =
        "it issues whatever place is free, so places cannot be required",
        "候补有什么位置就出什么，不能指定必须满足的位置";
    needs_format_2(what, nodes) =
        "{what} needs stored format 2, which these nodes do not read: {nodes}; an operator must \
         upgrade or forget them",
        "{what}需要存储格式 2，而这些节点不支持：{nodes}；请运营人员先升级或移除它们";
    refund_passengers(last) =
        "must list some of 0 to {last}; leave it out for all",
        "应为 0 到 {last} 之间的序号；不填表示全部";
    refund_needs_one_ticket() =
        "must name one ticket of these passengers",
        "必须指明这些乘客的某一张车票";
    refund_above_price(paid) =
        "with the fee, it is more than the {paid} that these seats cost",
        "加上手续费后超过了这些席位的票价 {paid}";

    // Warnings.
    student_stock() =
        "only the adult stock is watched. The student stock can differ, so a seat may be missed, \
         or be refused to a student",
        "只监控成人票的余票。学生票的余票可能不同，因此可能漏票或无法按学生票购买";
    date_dropped(date) = "{date} is past, and was dropped", "{date} 已经过去，已忽略";
    city_at_both_ends(name) =
        "the city of {name} is at both ends, so only its named stations match",
        "{name}所在城市同时是起点和终点，因此只匹配指定的车站";
    train_ruled_out(train) =
        "exclude_trains or train_types rules {train} out",
        "{train} 被排除车次或车型排除在外";
    arrival_before_dates() =
        "it is before every date, so no train can match",
        "早于所有乘车日期，不会有车次符合";
    fare_cap_is_zero() = "no seat is free; leave it out for no cap", "没有免费的车票；不限价请留空";
    longer_ride_adds_nothing() =
        "before and after are both 0, so it adds nothing",
        "前后延长都是 0 站，不起作用";
    no_place_is_named() = "no passenger names a berth or a seat", "没有乘客指定铺位或座位";
    class_lacks_berth(class, berth) =
        "{class} has no {berth} berth, so that class cannot match",
        "{class}没有{berth}，该席别不会符合";
    has_another_order(from, to, date, reference) =
        "already has a live order for {from}→{to} on {date}, under the reference {reference}",
        "已有 {date} {from}→{to} 的进行中订单，订单号{reference}";
    has_another_ticket(from, to, date, reference) =
        "already has a ticket for {from}→{to} on {date}, under the reference {reference}",
        "已有 {date} {from}→{to} 的车票，订单号{reference}";
    no_direct_train_seen() =
        "no direct train runs between these stations on the dates that have been looked at; it \
         takes same_city, or a transfer with via",
        "已查询的日期里两站之间没有直达车；请改用同城车站，或指定中转站";
    deadline_before_sale(opens) =
        "it passes before the sale opens, at {opens}, so nothing can be bought",
        "早于起售时间 {opens}，将买不到票";
    choice_unknown() =
        "its supplier did not say which choice it is for; ask it",
        "供应商没有说明兑现的是哪个候补选项，请向其核实";
    ticket_predates_change() =
        "the waitlist issued it for the passengers and stations as they were before the last \
         change",
        "候补按最近一次修改之前的乘客和车站出了票";
    refunded_too_much(sum, paid) =
        "{sum} came back for seats that cost {paid}",
        "票价为 {paid}，却退回了 {sum}";

    // Refusals.
    wrong_state(state, consequence) =
        "the order is {state}, so {consequence}",
        "订单状态为“{state}”，{consequence}";
    version_changed(seen, current) =
        "the order has changed since version {seen}, and is at {current}; read it again",
        "订单已从版本 {seen} 变为版本 {current}，请重新读取";
    offer_unwanted(state) =
        "the order is {state}, and does not want this offer",
        "订单状态为“{state}”，不需要这个席位";
    fixed_by_tickets() =
        "once one is issued, only deadline, classes and max_fare_fen may change",
        "出票后只能修改截止时间、席别和最高票价";
    needs_no_routes() = "it needs no other routes", "不需要其他线路";
    past_deadline() = "past its deadline it cannot be confirmed", "已过截止时间，无法确认";
    too_late_to_pay() =
        "with under a minute left on a part it cannot be confirmed",
        "有一部分占座只剩不到一分钟，无法确认";
    nothing_to_confirm() = "it has no hold to confirm", "没有可确认的占座";
    too_late_to_cancel() = "it is too late to cancel", "已无法取消";
    cannot_be_amended() =
        "it cannot be changed; only a watching one can",
        "无法修改；只有监控中的订单可以修改";
    reports_no_seats() = "it reports no seats", "不再提醒余票";
    hold_not_open() = "that hold is not open", "该占座已经结束";
    booking_is_paused() = "it waits while booking is paused", "购票暂停期间只能等待";
    entry_unwanted() = "it does not want this entry", "不需要这个候补";
    entry_held_back() = "a pause or a spending limit holds it back", "因暂停或消费限额而暂不候补";
    entry_not_open() = "that waitlist entry is not open", "该候补已经结束";
    nothing_to_refund() = "it has no ticket to refund", "没有可退的车票";
    would_buy_on() =
        "it would go on buying the rest of this journey; cancel it first",
        "退票后仍会继续购买剩余行程；请先取消订单";
    refund_not_pending() = "that refund is not pending", "该退票不在处理中";
    fare_unknown() = "its fare is not known", "票价未知";
    passenger_has_none(passenger) = "{passenger} has none", "{passenger} 没有车票";
    supplier_makes_no_refunds(supplier) =
        "its supplier {supplier} makes no refunds through seatwatch; an operator can record one \
         that was made outside",
        "供应商 {supplier} 不支持在线退票；线下退票后可由操作员登记";
    too_many_refunds(limit) =
        "{limit} refunds have been asked for",
        "退票申请已达 {limit} 次的上限";
    already_refunded(passengers, state) =
        "passengers {passengers} already have a refund ({state})",
        "这些乘客已有退票记录（{state}）";
    another_refund() = "these passengers already have another refund", "这些乘客已有另一笔退票";
    limit_needs_a_fare() =
        "no fare is stated, so the spending limit cannot be checked",
        "没有报价，无法核对消费限额";
    over_daily_limit(cost) =
        "{cost} is more than is left of the day's spending limit",
        "{cost} 超过了当日剩余的消费限额";
}
