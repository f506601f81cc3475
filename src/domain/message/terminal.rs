//! What `query`, `watch` and `stops` print.

messages! {
    route_title(from, to, date) = "{from} → {to} on {date}", "{from} → {to}  {date}";
    no_train_runs(from, to, date) =
        "No train runs from {from} to {to} on {date}.",
        "{date} 没有从{from}到{to}的列车。";
    no_train_fits() = "No train fits.", "没有符合条件的列车。";
    opens_at(time) = "opens {time}", "{time} 起售";
    no_other_way() = "No other way has seats.", "其他走法也没有票。";
    other_ways() = "Other ways:", "其他走法：";
    other_ways_on(routes) =
        "Other ways, on {routes} more routes",
        "其他走法（另外监控 {routes} 条线路）";
    looking_at(route) = "Looking at {route}.", "正在查询 {route}。";
    seats_left_out(why) = "Its seats are left out: {why}.", "已略过该线路：{why}。";
    reading_stops(trains) =
        "Reading the stops of {trains} trains, one a second.",
        "正在读取 {trains} 趟车的经停站，每秒一趟。";
    stops_not_read(why) =
        "A train's stops were not read, so a ride may be missed: {why}.",
        "有一趟车的经停站没有读到，可能漏掉一些走法：{why}。";
    board_at(station, clock) = "board at {station} at {clock}", "{clock} 在{station}上车";
    stay_aboard() = "stay aboard and change seats", "同车换座";
    time_to_change(minutes) = "{minutes} min to change", "换乘时间 {minutes} 分钟";
    whole_way(plan, how, station, clock, date) =
        "{plan}; {how}, get off at {station} at {clock} on {date}",
        "{plan}；{how}，{date} {clock} 在{station}下车";

    date_has_passed() = "This date has passed.", "该日期已经过去。";
    waiting_for_presale(date) =
        "Waiting for presale, which opens on {date}.",
        "尚未开售，将于 {date} 开售。";
    waiting_for_opening(clock) =
        "Waiting for closed hours to end at {clock} Beijing time.",
        "铁路夜间停止售票，北京时间 {clock} 恢复。";
    checked_at(clock) =
        "Checked at {clock} Beijing time. Ctrl-C stops.",
        "北京时间 {clock} 查询。按 Ctrl-C 退出。";
    trying_again(why) = "Trying again soon: {why}.", "稍后重试：{why}。";
    waiting_after_refusal(clock) =
        "The railway has refused. Waiting until {clock} Beijing time.",
        "铁路拒绝了查询，等待至北京时间 {clock}。";
    seats_found(what) = "SEATS FOUND: {what}", "有票了：{what}";
    seats_found_title() = "seatwatch: seats found", "seatwatch：有票了";
    not_being_watched(why) = "Seats are NOT being watched: {why}", "余票监控已中断：{why}";
    train_does_not_run(train) =
        "{train} does not run between these stations on this date.",
        "{train} 当天不在这两站之间运行。";
    train_lacks_class(train) = "{train} has no such class.", "{train} 没有所选的席别。";
    train_is_suspended(train) = "{train} is suspended.", "{train} 已停运。";
    all_dates_passed() = "the last date has passed", "所有日期都已过去";
    alerts_not_sent() = "some alerts could not be sent", "有通知没能发出";
    no_seats_now() = "no seats were found", "没有找到余票";
    not_looked_at() =
        "some routes could not be looked at, and no seats were found on the others",
        "有线路没能查询，其余线路没有余票";
    test_alert() =
        "This is a test. Seats will be announced here.",
        "这是一条测试消息。有票时会在这里通知您。";
    test_delivered(channel) = "{channel}: delivered", "{channel}：已送达";
    test_failed(channel) = "{channel}: NOT delivered", "{channel}：未送达";
    channels_failed() = "some channels did not take the test", "有通知渠道没有收到测试消息";
    no_channels() =
        "no alert channel is set; give --alert, or [[alerts]] in --config",
        "没有设置通知渠道；请使用 --alert，或在配置文件里加上 [[alerts]]";

    run_title(train, date) = "{train}, leaving its origin on {date}", "{train}，{date} 始发";
}
