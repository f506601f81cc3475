//! The lines of an order's history.

messages! {
    offer(train, class, from, to, date) =
        "{train} {class} {from}→{to} on {date}",
        "{date} {train} {from}→{to} {class}";
    plan_parts(first, second) = "{first} + {second}", "{first} + {second}";
    and_more(best, count) = "{best} and {count} more", "{best}，另有 {count} 项";
    places(indexes, numbers) = "passengers [{indexes}]", "第 {numbers} 位乘客";
    accepted() = "watching for seats", "开始监控余票";
    keeps_its_place() = "it keeps its place", "排队位置不变";
    with_reason(what, reason) = "{what} (reason: {reason})", "{what}（原因：{reason}）";
    train_suspended(train, date) =
        "the railway has suspended {train} on {date}",
        "{date} 的 {train} 次列车已停运";

    asked_for_hold(supplier, offer, hold) =
        "asked {supplier} for {offer} as {hold}",
        "向 {supplier} 申请占座 {offer}，编号 {hold}";
    asked_for_part(supplier, offer, who, hold) =
        "asked {supplier} for {offer} ({who}) as {hold}",
        "向 {supplier} 申请占座 {offer}（{who}），编号 {hold}";
    holds(supplier, offer) = "{supplier} holds {offer}", "{supplier} 已占座 {offer}";
    paying() = "paying for the held seats", "正在为已占的席位付款";
    issued(supplier, number) =
        "{supplier} issued ticket {number}",
        "{supplier} 已出票，票号 {number}";
    without_a_number() = "without a number", "（未提供）";
    hold_refused(supplier, offer, why) =
        "{supplier} refused {offer}: {why}",
        "{supplier} 拒绝占座 {offer}：{why}";
    hold_closed(supplier, offer, state) =
        "{supplier}'s hold on {offer} is {state}",
        "{supplier} 对 {offer} 的占座{state}";
    refusal(reason) = "{reason}", "{reason}";
    about_passenger(what, passenger) = "{what} ({passenger})", "{what}（{passenger}）";
    resolved_by_hand(state, reason) = "{state} by hand: {reason}", "人工登记为{state}：{reason}";
    unpayable() = "it can no longer be paid for", "已无法付款";

    held_with_flaw(supplier, flaw) = "{supplier} held {flaw}", "{supplier} 占到的席位不符：{flaw}";
    wrong_seat_count(seats, party) =
        "{seats} seats for a party of {party}",
        "{party} 位乘客却是 {seats} 个席位";
    wrong_class(class, asked) = "class {class}, not {asked}", "席别是{class}，而不是{asked}";
    no_fare_stated(cap) =
        "no fare, so the cap of {cap} cannot be checked",
        "没有报价，无法核对最高票价 {cap}";
    fare_over_cap(fare, cap) =
        "a fare of {fare}, over the cap of {cap}",
        "票价 {fare} 超过了最高票价 {cap}";
    wrong_berth(berth, wish) = "a berth that is {berth}, not {wish}", "铺位是{berth}，而不是{wish}";
    wrong_seat(seat, wish) =
        "a seat that is {seat}, not by the {wish}",
        "座位是{seat}，而不是{wish}";
    place_not_named() = "not named", "（未提供）";
    part_unsuitable() = "a part does not suit", "有一部分不符合要求";
    part_unavailable() = "a part could not be had", "有一部分没能占到";
    part_ends_soon() = "a part has less than a minute left", "有一部分占座只剩不到一分钟";
    legs_over_cap(fare, cap) =
        "the legs cost {fare} together, over the cap of {cap}",
        "两程合计 {fare}，超过了最高票价 {cap}";
    releasing_the_rest(why) = "{why}; releasing the rest", "{why}；正在释放其余占座";

    cancelled() = "cancelled", "已申请取消";
    out_of_time() = "out of time", "已到截止时间";
    not_confirmed() = "not confirmed in time", "未及时确认";
    releasing_hold(why) = "{why}; releasing the open hold", "{why}；正在释放占座";
    releasing_holds(why) = "{why}; releasing the open holds", "{why}；正在释放各个占座";
    cancelled_on_request() = "cancelled on request", "已按要求取消";
    passenger_must_act() =
        "a passenger must act before a ticket is sold",
        "需要乘客本人先行处理才能购票";
    hold_not_confirmed() = "the hold was not confirmed in time", "占座未及时确认";
    deadline_passed() = "the deadline passed", "已过截止时间";
    last_date_passed() = "the last date passed", "已过最后一个乘车日期";
    train_cannot_be_sold() =
        "the train of its tickets cannot be sold to the others",
        "已出票的车次无法再卖给其余乘客";
    others_may_have_tickets() =
        "the others may have tickets on a hold that was being paid for",
        "其余乘客可能已在付款中的占座上出票";
    one_lacks_a_ticket(party) =
        "1 of {party} passengers has no ticket",
        "{party} 位乘客中有 1 位没有车票";
    several_lack_tickets(count, party) =
        "{count} of {party} passengers have no ticket",
        "{party} 位乘客中有 {count} 位没有车票";
    for_first_leg(what) = "{what} for the first leg", "第一程{what}";
    for_second_leg(what) = "{what} for the second leg", "第二程{what}";
    split_by_class() = "classes", "按席别拆分";
    both_legs(first, second) = "{first}, and {second}", "{first}，以及 {second}";
    watching_for_the_rest(missing) = "{missing}; watching for the rest", "{missing}；继续监控";

    ticketed_after_all(supplier, hold) =
        "{supplier} ticketed hold {hold} after all",
        "{supplier} 最终还是为占座 {hold} 出了票";
    giving_back(why, hold) = "{why}; giving back hold {hold}", "{why}；退回占座 {hold}";
    ticket_does_not_fit(issued, hold) =
        "{issued} on hold {hold}, though it does not go with the order as it now is",
        "{issued}（占座 {hold}），但与订单现在的内容不符";
    ticket_too_late(issued, hold, state) =
        "{issued} on hold {hold}, though the order is already {state}",
        "{issued}（占座 {hold}），但订单状态已是“{state}”";

    asked_to_queue(supplier, choices, entry) =
        "asked {supplier} to queue for {choices} as {entry}",
        "通过 {supplier} 候补 {choices}，编号 {entry}";
    queued(supplier) = "{supplier} has queued it", "{supplier} 已提交候补";
    leaving_the_waitlist(why) = "{why}; leaving the waitlist", "{why}；正在退出候补";
    withdrawing(why, entry) = "{why}; withdrawing {entry}", "{why}；正在撤回候补 {entry}";
    has_other_ticket() = "it has another ticket", "已有其他车票";
    seats_are_held() = "seats are held", "已占到席位";
    order_is_ending() = "the order is ending", "订单即将结束";
    entry_unsuited() = "the entry no longer suits", "候补已不符合订单要求";
    passengers_changed() = "its passengers have changed", "乘客已变更";
    entry_won(supplier, entry, offer) =
        "{supplier}'s waitlist entry {entry} has won {offer}",
        "{supplier} 的候补 {entry} 已兑现：{offer}";
    not_needed(what) = "{what}, which is not needed", "{what}，但订单已不需要";
    entry_closed(supplier, entry, state) =
        "{supplier}'s waitlist entry {entry} is {state}",
        "{supplier} 的候补 {entry} {state}";

    asked_for_refund(supplier, who, refund) =
        "asked {supplier} to refund {who} as {refund}",
        "向 {supplier} 申请为{who}退票，编号 {refund}";
    refund_refused(who, hold) = "no refund for {who} of {hold}", "{who}的退票被拒绝（占座 {hold}）";
    refunded(sum, who, hold) =
        "{sum} refunded for {who} of {hold}",
        "已为{who}退款 {sum}（占座 {hold}）";
    refunded_by_hand(sum, who, hold) =
        "{sum} refunded by hand for {who} of {hold}",
        "人工登记：已为{who}退款 {sum}（占座 {hold}）";
    unknown_sum() = "an unknown sum", "（金额未知）";
    refund_found(refund) = "found {refund}", "对账时发现退票 {refund}";
}
