//! What is said of an imported file, and of its rows.

messages! {
    file_unreadable(cause) = "{cause}", "文件无法读取（{cause}）";
    old_workbook() =
        "this is an old or encrypted workbook; save it as plain xlsx or CSV",
        "这是旧版或加密的工作簿，请另存为普通的 xlsx 或 CSV";
    not_a_workbook(cause) = "not an xlsx workbook: {cause}", "不是有效的 xlsx 工作簿（{cause}）";
    no_such_sheet(names) =
        "--sheet: the workbook has only [{names}]",
        "工作簿里只有这些工作表：{names}";
    no_visible_sheet() = "the workbook has no visible sheet", "工作簿里没有可见的工作表";
    not_an_encoding() = "not a known encoding", "不是已知的编码";
    not_utf8(row) =
        "row {row} is not UTF-8 text; if Excel saved it in Chinese, add --encoding gbk",
        "第 {row} 行不是 UTF-8 文本；如果是中文版 Excel 保存的，请把编码选为 GBK";
    no_header() =
        "no header row was found; it needs the columns reference, from, to, dates and classes \
         (订单号, 出发站, 到达站, 日期, 席别). In a workbook, --sheet picks the sheet",
        "没有找到表头；需要订单号、出发站、到达站、日期、席别这几列。如果是工作簿，可以指定工作表";
    column_missing(name, chinese) =
        "the header has no column {name} ({chinese})",
        "表头缺少“{chinese}”列";
    column_twice(name) = "the header has two columns for {name}", "表头有两列都是{name}";
    unknown_limit(title) =
        "the column {title} looks like a limit, but is not known; rename it (see --help) or \
         remove it",
        "{title}列像是限制条件，但无法识别；请改用标准列名或删除该列";
    sheet_too_large(row, mib) =
        "by row {row} it is over the limit of {mib} MiB",
        "到第 {row} 行已超过 {mib} MiB 的上限";
    too_many_long_rows(row, rows, bytes) =
        "by row {row} it is over the limit of {rows} rows above {bytes} bytes",
        "到第 {row} 行，超过 {bytes} 字节的行已多于 {rows} 行";
    row_too_large(row, mib) =
        "row {row} is over the limit of {mib} MiB",
        "第 {row} 行超过了 {mib} MiB 的上限";
    row_too_wide(row, columns) =
        "row {row} is over the limit of {columns} columns",
        "第 {row} 行超过了 {columns} 列的上限";
    open_quote(what) =
        "{what}; look for a quote that is never closed",
        "{what}；请检查是否有未闭合的引号";
    over_bytes(bytes) = "over {bytes} bytes", "超过 {bytes} 字节";
    part_too_large(part, mib) =
        "its part {part} unpacks to over the limit of {mib} MiB",
        "其中的 {part} 解压后超过了 {mib} MiB 的上限";
    in_part(part, cause) = "in its part {part}: {cause}", "其中的 {part}：{cause}";
    cell_too_large(kib) =
        "a cell is over the limit of {kib} KiB",
        "有单元格超过了 {kib} KiB 的上限";
    too_many_items(limit, what) =
        "it is over the limit of {limit} {what}",
        "{what}超过了 {limit} 个的上限";
    too_many_orders(limit) =
        "it has over {limit} orders; split it, or use `seatwatch orders import`",
        "订单超过 {limit} 个；请拆分文件，或使用命令 seatwatch orders import";
    reading_another_file() =
        "another file is being read; try again shortly",
        "正在读取另一个文件，请稍后再试";

    reading_one_sheet(sheet, names) =
        "Reading only {sheet} of the sheets [{names}]; --sheet picks another.",
        "工作簿有{names}几个工作表，只读取了{sheet}；可以指定其他工作表。";
    ignoring_column(title) = "Ignoring the column {title}.", "已忽略{title}列。";
    skipping_totals(row) = "Skipping row {row}, which holds totals.", "第 {row} 行是合计，已跳过。";

    cell_empty() = "the cell is empty", "单元格为空";
    rows_apart(first, other) =
        "rows {first} and {other} share it; put a party's rows together",
        "第 {first} 行和第 {other} 行的订单号相同；请把同一订单的行放在一起";
    rows_differ(row) =
        "row {row} has the same reference and another value",
        "第 {row} 行订单号相同，此项却不同";
    row_may_belong(row) =
        "the passenger in row {row} may belong to this order; fill it in",
        "第 {row} 行的乘客可能属于此订单，请补填订单号";
    too_many_rows(limit) = "over {limit} rows share it", "使用此订单号的行超过 {limit} 行";
    formula_unsaved() =
        "its formula has no saved value; open the file in a spreadsheet, and save it",
        "公式没有保存计算结果；请用表格软件打开后再保存一次";
    cell_shows_error(error) = "the spreadsheet shows the error {error}", "表格里显示错误 {error}";
    character_lost() =
        "a character is lost (\u{fffd}); check --encoding, or type the cell again",
        "有字符丢失（\u{fffd}）；请检查编码，或重新输入该单元格";
    cells_spill() =
        "there are more than the header has; look for a comma that needs quotes",
        "列数比表头多；请检查是否有未加引号的逗号";
    unmet_wish(cell) =
        "{cell} is a wish that an order cannot carry from this column; move it to its own (see \
         --help), or empty the cell to buy without it",
        "{cell}是一项要求，但写在这一列不会生效；请移到对应的列，或清空后再导入";
    rounded() =
        "a spreadsheet has rounded this number; format the column as text and type it again",
        "号码已被表格软件四舍五入；请把该列设为文本后重新输入";
    maybe_rounded(rounded) =
        "{rounded} (if it truly ends in 000, put ' before it)",
        "{rounded}（如果确实以 000 结尾，请在前面加 '）";
    not_an_amount(typed) =
        "{typed} is not an amount in yuan, such as 661.5",
        "{typed}不是以元为单位的金额，格式如 661.5";
    ambiguous_amount(typed) =
        "{typed} could mean thousands or a fraction; write it like 1200 or 661.5",
        "{typed}分不清是千位还是小数；请写成 1200 或 661.5 的样子";
    not_a_sheet_time(typed) =
        "{typed} is not a time such as 2027-01-31 20:00",
        "{typed}不是有效的时间，格式如 2027-01-31 20:00";
    not_metadata(typed) =
        "{typed} is not JSON such as {\"desk\":\"A\"}",
        "{typed}不是 JSON，格式如 {\"desk\":\"A\"}";
    not_yes_or_no(typed) = "{typed} is not yes or no", "{typed}无效，应填“是”或“否”";
    not_minutes(typed) = "{typed} is not a whole number of minutes", "{typed}不是整数分钟";
    not_a_whole_number(typed) = "{typed} is not a whole number", "{typed}不是整数";
    not_a_range(typed, days) =
        "{typed} is not a range of up to {days} days",
        "{typed}不是 {days} 天以内的日期范围";
    extra_needed() =
        "a longer ride needs the most that each passenger may pay extra (最高加价)",
        "延长区间必须填写每人的最高加价";
    transfer_declined() =
        "it says no, and transfer_via names a station",
        "填了“否”，却又指定了中转站";
    transfer_unclear() =
        "a wait is given, so say yes, no or a station (中转)",
        "填了换乘时间，请同时填写“是”“否”或中转站";
    count_differs(listed) =
        "it does not fit the {listed} passengers listed",
        "与列出的 {listed} 位乘客不符";
    children_unclear() =
        "an adult's row and a child's are both repeated, so the number of children is unclear; \
         remove the copies",
        "成人和儿童的行都有重复，无法确定儿童人数；请删除重复的行";
    number_missing() =
        "it is empty beside a kind of ticket; a child may use an adult's",
        "填了票种却没有证件号码；儿童可以使用同行成人的证件";
    wish_without_passenger() =
        "it is filled in on a row with no passenger",
        "这一行没有乘客，却填写了此项";
    names_differ(names, numbers) =
        "{names} names for {numbers} id numbers",
        "有 {names} 个姓名，却有 {numbers} 个证件号码";
    values_differ(values, passengers) =
        "{values} values for {passengers} passengers",
        "有 {passengers} 位乘客，却填了 {values} 项";
    wishes_differ(values, passengers) =
        "{values} values for {passengers} passengers; 不限 says no wish",
        "有 {passengers} 位乘客，却填了 {values} 项；没有要求请填“不限”";
    name_damaged() =
        "it holds a ? or the like, as after a save that lost a rare character; type it again, \
         and save as xlsx or UTF-8",
        "含有问号等符号，可能是保存时丢失了生僻字；请重新输入，并存为 xlsx 或 UTF-8";
    name_has_remark() =
        "it holds a remark in brackets; give the name alone, as on the document",
        "含有括号备注；请只填证件上的姓名";
    two_names() =
        "it could be two names; separate them with 、, or leave out the space",
        "可能是两个人的姓名；请用顿号分隔，或去掉空格";
    number_has_space() =
        "it holds a space; separate a party's numbers with 、",
        "含有空格；多个号码请用顿号分隔";
    number_damaged() =
        "it holds a ?, as after a save that lost a character; type it again",
        "含有问号，可能是保存时丢失了字符；请重新输入";
    not_a_wish(typed, known) =
        "{typed} is not one of {known}; to insist on it, say required (必须) in a column places \
         (位置要求)",
        "{typed}无效，可选：{known}；如果必须满足，请在“位置要求”列填“必须”";
    one_wish_for_all(field) =
        "a passenger has one {field} for all the classes that have such places; list the classes \
         alone, and give each passenger's in a column {field}",
        "每位乘客的{field}对所有席别都一样；请只填席别，再在{field}列里逐人填写";
    wish_needs_passenger() =
        "only a passenger can wish for a place, and the row lists none",
        "位置要求必须对应乘客，但这一行没有乘客";
    wishes_clash(wish, field) =
        "it says {wish}, and a passenger's {field} says otherwise",
        "这里写的是{wish}，与乘客的{field}不一致";
}
