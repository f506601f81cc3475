//! What `explain` says.

messages! {
    order_is(state) = "The order is {state}.", "订单状态为“{state}”。";
    order_has_holds(state, holds) =
        "The order is {state}: {holds}.",
        "订单状态为“{state}”：{holds}。";
    has_its_hold(supplier, offer) =
        "{supplier} has its hold on {offer}",
        "{supplier} 正在处理 {offer} 的占座";
    nothing_can_be_bought() =
        "Nothing can be bought: booking is paused, or every supplier is busy or silent.",
        "现在无法购票：购票已暂停，或所有供应商都繁忙或无响应。";
    polling_rests(until) =
        "The railway has refused, and polling rests until {until}.",
        "铁路拒绝了查询，轮询暂停至 {until}。";
    polls_are_failing() = "Polls of the railway are failing.", "向铁路查询余票持续失败。";
    is_watching() =
        "Watching; each wanted train is listed with its reason.",
        "监控中；每趟所需车次的情况见下表。";
    awaits_first_poll() = "Waiting for the first poll.", "正在等待第一次查询。";
    polling_is_paused() = "Polling is paused.", "轮询已暂停。";
    railway_is_closed() = "The railway is closed for the night.", "铁路夜间停止售票。";
    no_date_on_sale() = "No date is on sale.", "所选日期都还没有开售。";
    on_sale_now(plan) = "On sale now: {plan}.", "现在有票：{plan}。";

    paced_as_set() = "The budget allows it the period that is set.", "请求预算足够，按设定的周期查询。";
    paced_by_override() = "An operator has given it this period.", "这是为该线路单独设定的周期。";
    paced_for_opening() =
        "The budget is short. Its sale is opening, so it goes first.",
        "请求预算不足。该线路正在起售，优先查询。";
    paced_short_of_override() =
        "The budget is short even for the routes with a period of their own, which go first.",
        "请求预算不足：单独设定周期的线路虽然优先，也达不到设定值。";
    paced_as_fallback() =
        "The budget is short, and only longer rides and transfers need this route.",
        "请求预算不足，而该线路只用于买长乘短和中转。";
    paced_by_demand(orders) =
        "The budget is short, so routes share it by their waiting orders. This one has {orders}.",
        "请求预算不足，按等待的订单数分配；该线路有 {orders} 个。";
    paced_by_finds(here, average) =
        "The budget is short, and goes where wanted seats come back. That is expected about \
         {here} times an hour here, against {average} on the average route.",
        "请求预算不足，优先查询常有所需余票放出的线路：预计该线路每小时放出约 {here} 次，\
         各线路平均 {average} 次。";

    sentence(clause) = "{clause}.", "{clause}。";
    releases_used_up(plans) =
        "It has given back {plans} plans today over a missing part or a required place, which is \
         the limit (releases_per_day). Until tomorrow it tries no plan of several parts, and no \
         class in which it requires a place.",
        "今天已因缺少一部分或位置不符而退回 {plans} 个方案，达到每日上限。\
         明天之前不再尝试分多笔购买的方案，也不再尝试指定了位置的席别。";
    no_direct_train() = "No direct train runs between its stations.", "两站之间没有直达车。";
    via_needed() =
        "No direct train stops on the way, so there is no station to change at: transfer.via is \
         needed.",
        "没有途中停站的直达车可供推算中转站，请指定中转站。";
    last_refused(supplier, why) =
        "{supplier} last refused it: {why}.",
        "{supplier} 最近一次拒绝的原因：{why}。";
    is_leaving_waitlist(supplier) =
        "It is leaving {supplier}'s waitlist, and waits for proof that the entry won no ticket.",
        "正在退出 {supplier} 的候补，等待确认候补没有兑现。";
    is_in_waitlist(supplier, state, choices) =
        "Its entry in {supplier}'s waitlist is {state}, for {choices}.",
        "通过 {supplier} 提交的候补{state}：{choices}。";
    not_in_waitlist() =
        "It is not in the waitlist. That takes a wanted train that is sold out and open to it, \
         none with seats, and a supplier that may be asked and takes the whole party.",
        "尚未候补。候补的条件是：所需车次已售完且开放候补，没有一趟有余票，\
         并且有可用的供应商能一次处理全部乘客。";
    distributor_paused() = "Buying is paused for its distributor.", "该分销商的购票已暂停。";
    limit_nearly_used(left) =
        "Only {left} is left of its distributor's spending limit for today.",
        "该分销商今天的消费限额只剩 {left}。";
    sale_opens(at) = "The sale opens at {at}.", "起售时间为 {at}。";
    presale_opens(date) =
        "Its first date goes on sale on {date}.",
        "最早的乘车日期将于 {date} 开售。";
    same_city_has_more(count) =
        "Trains between other stations of these cities: {count}. With same_city they would count \
         too.",
        "这两个城市的其他车站之间还有 {count} 趟车；勾选同城车站后也会监控它们。";
    named_train_suspended(train, date) =
        "{train} was seen suspended for {date}.",
        "{date} 的 {train} 次列车曾显示停运。";
    nothing_on_record() =
        "What was seen while it watched is not on record.",
        "监控期间的余票情况没有留下记录。";
    no_seats_were_seen() =
        "No seats are on record for its routes while it watched.",
        "监控期间，其线路上没有出现过余票的记录。";
    seats_did_not_fit() =
        "Seats were seen while it watched, but none of those on record fitted it.",
        "监控期间出现过余票，但有记录的都不符合要求。";
    seats_went_elsewhere() =
        "Seats that fitted it were seen, but went to earlier orders or other buyers, or could \
         not be bought.",
        "出现过符合要求的余票，但被排在前面的订单或其他人买走，或当时无法购买。";

    one_seat(class) = "1 seat ({class})", "{class} 1 张";
    some_seats(count, class) = "{count} seats ({class})", "{class} {count} 张";
    plenty_of_seats(class) = "over 20 seats ({class})", "{class} 20 张以上";
    both_classes(first, second) = "{first} and {second}", "{first}和{second}";
    ticket_to(to) = "to {to}", "买到{to}";
    ticket_from(from) = "from {from}", "从{from}买起";
    ticket_from_to(from, to) = "from {from} to {to}", "从{from}买到{to}";
    longer_ride_has(ticket, train, date, seats, extra) =
        "a ticket {ticket} on {train} on {date} has {seats}, for {extra} more each",
        "{date} {train} {ticket}，有{seats}，每人多付 {extra}";
    train_has(train, from, depart, date, to, seats) =
        "{train} from {from} at {depart} on {date} to {to} has {seats}",
        "{date} {depart} {train} {from}→{to} 有{seats}";
    then(first, second) = "{first}; then {second}", "{first}；再换乘 {second}";
    enough_for(plan, count) =
        "{plan}, enough for {count} of the party",
        "{plan}，够其中 {count} 人";
}
