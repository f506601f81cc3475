//! Files as people save them give the same orders as a clean one.

use std::io::{Cursor, Read, Write};

use encoding_rs::Encoding;
use indicatif::ProgressBar;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use super::*;

const HEADER: &str = "reference,from,to,dates,classes,trains,name,id_number";
const ROW: &str = "A-1,北京南,上海虹桥,2027-02-01,二等座,G1、G3,测试甲,11010519491231002X";

fn entries(open: impl Fn() -> anyhow::Result<Source>) -> Result<Vec<Entry>, String> {
    let mut all = Vec::new();
    let outcome = read(open, &ProgressBar::hidden(), drop, |entry| {
        all.push(entry);
        Ok(())
    });
    outcome.map(|()| all).map_err(|error| format!("{error:#}"))
}

fn reading(sheet: Option<&str>) -> Reading {
    Reading { encoding: None, sheet: sheet.map(String::from), max_unpacked: u64::MAX }
}

fn csv(
    bytes: impl Into<Vec<u8>>,
    encoding: Option<&'static Encoding>,
) -> Result<Vec<Entry>, String> {
    let bytes = bytes.into();
    entries(|| Ok(Source::Csv(Box::new(Cursor::new(bytes.clone())), 0, encoding)))
}

fn orders(entries: Result<Vec<Entry>, String>) -> Vec<Value> {
    entries.unwrap().into_iter().map(|entry| entry.order.unwrap()).collect()
}

fn clean() -> [Value; 1] {
    let passenger = json!({"name": "测试甲", "id_type": "resident_id", "id_number": "11010519491231002X", "ticket": "adult"});
    [json!({
        "reference": "A-1", "from": ["北京南"], "to": ["上海虹桥"], "dates": ["2027-02-01"],
        "classes": ["二等座"], "trains": ["G1", "G3"], "passengers": [passenger],
    })]
}

#[test]
fn each_saved_form_of_csv_gives_the_clean_order() {
    let file = format!("{HEADER}\n{ROW}\n");
    for saved in [
        file.clone(),
        format!("订单号,出发站,到达站,日期,席别,车次,姓名,证件号码\n{ROW}"),
        format!("Reference, FROM ,To,Date,Class,TRAINS,Name,ID Number\n{ROW}"),
        format!("春运订单, 二月\n\n{file}"),
        format!("{HEADER}\n\n,,,,,,,\n{ROW}\n\n"),
        format!("\u{feff}{}", file.replace('\n', "\r\n")),
        file.replace('\n', "\r"),
        file.replace(',', ";"),
        file.replace(',', "\t"),
        file.replace("2027-02-01", "2027/2/1"),
        file.replace("2027-02-01", "2027年2月1日"),
        file.replace('、', "，"),
        file.replace('、', "/"),
        file.replace('、', " "),
        file.replace("G1、G3", "\"G1,G3\""),
        file.replace("测试甲", "\u{200b}测\u{a0}试\u{3000}甲\u{a0}"),
        format!("{file}{ROW}\n"),
        format!("{file}{HEADER}\n"),
        format!("{file}合 计,,,,,,1,\n"),
        format!("{file},,,,,,共1人,\n"),
        format!("{file}Total:,,,,,,,1\n"),
        format!("{file}制表人：王芳\n"),
        format!("{file}{}", ROW.replace("2027-02-01", "2027/2/1")),
        format!("{HEADER},店铺,座机,最高票价,人数,铺位\n{ROW},一号店,1,不限,1人,否"),
        file.replace('1', "１").replace('2', "２"),
    ] {
        assert_eq!(orders(csv(saved.clone(), None)), clean(), "{saved}");
    }
}

#[test]
fn text_that_is_not_utf8_names_the_option_that_reads_it() {
    let file = format!("{HEADER}\n{ROW}");
    let gbk = encoding_rs::GBK.encode(&file).0;
    assert!(csv(gbk.clone(), None).unwrap_err().contains("--encoding gbk"));
    assert_eq!(orders(csv(gbk, Some(encoding_rs::GBK))), clean());
}

#[test]
fn an_unknown_column_is_ignored_unless_it_looks_like_a_limit() {
    assert_eq!(orders(csv(format!("{HEADER},手机号\n{ROW},1"), None)), clean());
    assert!(csv(format!("{HEADER},心理价位\n{ROW},600"), None).unwrap_err().contains("心理价位"));
}

#[test]
fn a_party_is_listed_in_one_row_or_in_rows_that_follow() {
    let start =
        "reference,from,to,dates,classes,name,id_number\nA,北京,上海,2027/2/1/2027/2/2,second";
    let one_row = orders(csv(format!("{start},甲、乙,E1、E2"), None));
    assert_eq!(one_row[0]["dates"], json!(["2027-02-01", "2027-02-02"]));
    assert_eq!(one_row[0]["passengers"][1]["id_number"], "E2");
    assert_eq!(orders(csv(format!("{start},甲,E1\n,,,,,乙,E2"), None)), one_row);
}

#[test]
fn bad_rows_are_reported_by_number_and_the_rest_are_kept() {
    let row = |reference, from, to| ROW.replace("A-1", reference).replace(from, to);
    let rows = [
        row("B", "11010519491231002X", "1.10105E+17"),
        row("C", "11010519491231002X", "110105194912310000"),
        String::new(),
        row("D", "2027-02-01", "1/2/27"),
        row("E", "、", ","),
        row("F", "甲", "乙"),
        ROW.into(),
        row("F", "甲", "丙"),
        row("G", "二等座", ""),
        String::new(),
        ",,,,,,王芳,".into(),
    ];
    let found = csv(format!("{HEADER}\n{}", rows.join("\n")), None).unwrap();
    let expected = [
        (2, "rounded"),
        (3, "rounded"),
        (5, "year first"),
        (6, "comma"),
        (7, "rows 7 and 9"),
        (8, "ok"),
        (9, "rows 7 and 9"),
        (10, "classes: the cell is empty"),
        (12, "reference: the cell is empty"),
    ];
    assert_eq!(found.len(), expected.len());
    for (Entry { row, order }, (number, cause)) in found.into_iter().zip(expected) {
        let said = order.map_or_else(|invalid| invalid.to_string(), |_| "ok".into());
        assert!(row == number && said.contains(cause), "row {row}: {said}");
    }
}

#[test]
fn a_workbook_with_a_title_and_date_cells_gives_the_clean_order() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet();
    let sheet = workbook.add_worksheet().set_name("订单").unwrap();
    sheet.write(0, 1, "春运订单").unwrap();
    for (row, line) in [(2, HEADER), (4, ROW), (5, &ROW.replace("A-1", "A-2"))] {
        sheet.write_row(row, 1, line.split(',')).unwrap();
    }
    let (date, format) =
        (ExcelDateTime::from_ymd(2027, 2, 1).unwrap(), Format::new().set_num_format("m/d/yy"));
    sheet.write_datetime_with_format(4, 4, date, &format).unwrap();
    sheet.write(5, 8, 110_105_194_912_310_021_f64).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    workbook.save(&file).unwrap();
    let mut found = entries(|| Source::open(file.path(), &reading(Some("订单")))).unwrap();
    let Entry { row, order } = found.pop().unwrap();
    assert!(row == 6 && order.unwrap_err().to_string().contains("rounded"));
    assert_eq!(orders(Ok(found)), clean());
}

/// What comes of one more column: the order, or why its row is refused.
fn with_column(title: &str, cell: &str) -> Result<Value, String> {
    let mut found = csv(format!("{HEADER},{title}\n{ROW},\"{cell}\""), None).unwrap();
    found.remove(0).order.map_err(|invalid| invalid.to_string())
}

#[test]
fn a_fare_is_read_unless_it_could_mean_two_amounts() {
    for (typed, fen) in [
        ("661.5", 66_150),
        ("661,5", 66_150),
        ("661.4999999", 66_150),
        ("1200元", 120_000),
        ("1,200", 120_000),
        ("¥1,200.00", 120_000),
        ("￥ 1 200,00", 120_000),
        ("CNY 1.200,00", 120_000),
        ("1.2005E+03", 120_050),
    ] {
        assert_eq!(with_column("最高票价", typed).unwrap()["max_fare_fen"], fen, "{typed}");
    }
    for typed in ["1.200", "1.2", "1,2000", "¥661.500", "661,500"] {
        assert!(with_column("最高票价", typed).unwrap_err().contains("could mean"), "{typed}");
    }
    for typed in ["1,20,0", "12,00.5", "-5", "¥", "600-700", "1.3E+03"] {
        assert!(with_column("最高票价", typed).unwrap_err().contains("not an amount"), "{typed}");
    }
}

#[test]
fn a_row_that_states_a_wish_is_refused() {
    for (title, wish) in [
        ("车厢", "5"),
        ("靠窗", "是"),
        ("Coach", "5"),
        ("备注", "只要下铺"),
        ("类型", "儿童"),
        ("返程日期", "2月9日"),
    ] {
        assert!(with_column(title, wish).unwrap_err().starts_with(title));
        assert_eq!([with_column(title, "").unwrap()], clean());
        assert_eq!([with_column(title, "不限").unwrap()], clean());
    }
}

#[test]
fn documents_are_known_by_their_usual_names() {
    for (typed, id_type) in [
        ("中国护照", "passport"),
        ("外国护照", "passport"),
        ("居住证", "residence_permit"),
        ("港澳台居民居住证", "residence_permit"),
        ("中华人民共和国台湾居民居住证", "residence_permit"),
    ] {
        assert_eq!(with_column("证件类型", typed).unwrap()["passengers"][0]["id_type"], id_type);
    }
}

#[test]
fn a_name_is_cleaned_of_odd_spaces_and_refused_if_a_character_was_lost() {
    let name = |typed: &str| {
        let order = csv(format!("{HEADER}\n{}", ROW.replace("测试甲", typed)), None)
            .unwrap()
            .remove(0)
            .order;
        order.map(|order| order["passengers"][0]["name"].clone())
    };
    assert_eq!(name("SAN\u{a0} ZHANG").unwrap(), "SAN ZHANG");
    for typed in ["测?甲", "测试？", "测\u{fffd}", "测□", "测&#133;"] {
        assert!(name(typed).unwrap_err().cause.to_string().contains("lost"), "{typed}");
    }
    for typed in ["张伟 李娜", "\"张伟\n李娜\"", "张伟(儿童)", "#N/A"] {
        assert_eq!(name(typed).unwrap_err().field, "name", "{typed}");
    }
}

#[test]
fn a_date_may_leave_out_its_year() {
    let day = crate::adapters::clock::now().day().plus(3).to_string();
    let typed = format!("{}月{}日", &day[5..7], &day[8..]);
    let found = orders(csv(format!("{HEADER}\n{}", ROW.replace("2027-02-01", &typed)), None));
    assert_eq!(found[0]["dates"], json!([day]));
}

#[test]
fn dates_are_read_unless_they_could_mean_two_days() {
    let today = "2027-01-01".parse().unwrap();
    let days = |typed| times::dates(typed, today).map(|days| json!(days));
    for typed in
        ["15/01/2027", "1/15/2027", "15 Jan 2027", "46402", "2027年1月15日 星期五", "1月15日(周五)"]
    {
        assert_eq!(days(typed), Ok(json!(["2027-01-15"])), "{typed}");
    }
    for typed in ["1月5日、6日,7日", "1月5日-1月7日", "1月5日-7日", "2027-01-05至2027-01-07"]
    {
        assert_eq!(days(typed), Ok(json!(["2027-01-05", "2027-01-06", "2027-01-07"])), "{typed}");
    }
    for typed in ["05/01/2027", "15/1/27", "6日", "1月31日、1日", "1月7日-1月5日"] {
        assert!(days(typed).is_err(), "{typed}");
    }
}

#[test]
fn a_time_is_read_whole_or_refused() {
    let time = |typed| times::time(typed, "2027-01-01".parse().unwrap());
    for (typed, meant) in [
        ("2027/1/4 18:30", "2027-01-04T18:30:00+08:00"),
        ("2027/1/4 6:30:00 pm", "2027-01-04T18:30:00+08:00"),
        ("2027/1/4 下午6:30", "2027-01-04T18:30:00+08:00"),
        ("1月4日18时30分", "2027-01-04T18:30:00+08:00"),
        ("2027/1/4 12:30:00 AM", "2027-01-04T00:30:00+08:00"),
        ("2027-01-04 18:30:00 UTC", "2027-01-04T18:30:00+00:00"),
        ("2027-01-04T18:30-0500", "2027-01-04T18:30:00-05:00"),
        ("2027-01-04 24:00", "2027-01-05T00:00:00+08:00"),
        ("2027-01-04", "2027-01-04T23:59:00+08:00"),
    ] {
        assert_eq!(time(typed).as_deref(), Some(meant), "{typed}");
    }
    for typed in ["2027-01-04 18:30:00 EST", "2027-01-04 18:30 AM", "2027-01-04 25:00", "20:00"] {
        assert_eq!(time(typed), None, "{typed}");
    }
}

#[test]
fn a_party_that_may_be_incomplete_is_refused_whole() {
    for (rows, field) in [
        (format!("{ROW},成人\n,,,,,,,,儿童"), "id_number"),
        (format!("{ROW},成人\n\n,,,,,,测试乙,E2,成人"), "reference"),
        (format!("{ROW},成人,2"), "count"),
    ] {
        let found = csv(format!("{HEADER},票种,人数\n{rows}"), None).unwrap();
        let refused: Vec<_> = found.into_iter().map(|one| one.order.unwrap_err().field).collect();
        assert_eq!(refused, [field]);
    }
}

#[test]
fn a_workbook_is_read_as_it_is_shown() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, format!("{HEADER},最高票价,截止时间").split(',')).unwrap();
    for row in 1..=3 {
        let line = ROW.replace("A-1", &row.to_string()).replace("G1、G3", "1461");
        sheet.write_row(row, 0, line.split(',')).unwrap();
    }
    sheet.write(1, 5, "1,461").unwrap();
    sheet.merge_range(1, 8, 2, 8, "600", &Format::new()).unwrap();
    for (row, shown) in [(1, "yyyy-mm-dd"), (2, "yyyy-mm-dd hh:mm")] {
        let (date, format) = (ExcelDateTime::from_ymd(2027, 1, 30).unwrap(), Format::new());
        sheet.write_datetime_with_format(row, 9, date, &format.set_num_format(shown)).unwrap();
    }
    sheet.write_formula(3, 8, "=500+50").unwrap();
    // As openpyxl writes a formula.
    let file = rewritten(&mut workbook, "</f><v>0</v>", "</f><v></v>");

    let mut found = entries(|| Source::open(file.path(), &reading(None))).unwrap();
    assert!(found.pop().unwrap().order.unwrap_err().cause.to_string().contains("formula"));
    let limits = |order: Value| json!([order["trains"], order["max_fare_fen"], order["deadline"]]);
    assert_eq!(
        Value::from_iter(orders(Ok(found)).into_iter().map(limits)),
        json!([
            [["1461"], 60_000, "2027-01-30T23:59:00+08:00"],
            [["1461"], 60_000, "2027-01-30T00:00:00+08:00"],
        ])
    );
}

#[test]
fn children_on_one_document_each_get_a_seat_and_a_pasted_party_counts_once() {
    let seats = |kinds: &str| {
        let row = |kind: char| format!("{ROW},{}\n", if kind == 'a' { "成人" } else { "儿童" });
        let rows: String = kinds.chars().map(row).collect();
        let order = csv(format!("{HEADER},票种\n{rows}"), None).unwrap().remove(0).order;
        order.ok().map(|order| order["passengers"].as_array().unwrap().len())
    };
    assert_eq!(["acc", "accacc", "acac", "aac"].map(seats), [3, 3, 2, 2].map(Some));
    assert_eq!(seats("aacc"), None);
}

#[test]
fn the_first_visible_sheet_that_holds_orders_is_read() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "填写说明").unwrap();
    let template = workbook.add_worksheet().write_row(0, 0, HEADER.split(',')).unwrap();
    template.write(1, 0, "合计").unwrap();
    for (reference, hidden) in [("old", true), ("A-1", false), ("later", false)] {
        let sheet = workbook.add_worksheet().set_hidden(hidden);
        sheet.write_row(0, 0, HEADER.split(',')).unwrap();
        sheet.write_row(1, 0, ROW.replace("A-1", reference).split(',')).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    workbook.save(&file).unwrap();
    assert_eq!(orders(entries(|| Source::open(file.path(), &reading(None)))), clean());
}

/// Saves a workbook, with `from` replaced by `to` in each of its parts.
fn rewritten(workbook: &mut Workbook, from: &str, to: &str) -> tempfile::NamedTempFile {
    let mut plain = zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer().unwrap())).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut changed = zip::ZipWriter::new(file.as_file());
    for index in 0..plain.len() {
        let (mut part, mut xml) = (plain.by_index(index).unwrap(), String::new());
        part.read_to_string(&mut xml).unwrap();
        changed.start_file(part.name().unwrap(), zip::write::SimpleFileOptions::default()).unwrap();
        changed.write_all(xml.replacen(from, to, 1).as_bytes()).unwrap();
    }
    changed.finish().unwrap();
    file
}

/// Why a workbook is refused whose first row uses one shared string in 256 cells.
fn refusal_of_workbook(from: &str, to: &str) -> String {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_row(0, 0, ["shared"; 256]).unwrap();
    let file = rewritten(&mut workbook, from, to);
    entries(|| Source::open(file.path(), &reading(None))).unwrap_err()
}

#[test]
fn a_file_past_a_limit_is_refused_by_that_limit() {
    let text = |bytes: usize| format!("<t>{}</t>", "x".repeat(bytes));
    let inline = format!("<c r=\"A1\" t=\"inlineStr\"><is>{}</is></c>", text(1 << 20));
    let runs = format!("<r>{}</r>", text(1000)).repeat(1000);
    for (from, to, limit) in [
        ("<t>shared</t>", text(1 << 20), "256 KiB"),
        ("<t>shared</t>", runs, "256 KiB"),
        ("<c r=\"A1\" t=\"s\"><v>0</v></c>", inline, "256 KiB"),
        ("<t>shared</t>", text(30_000), "row 1 is over the limit of 1 MiB"),
        ("</styleSheet>", " ".repeat(33 << 20), "32 MiB"),
    ] {
        let refusal = refusal_of_workbook(from, &to);
        assert!(refusal.contains(limit), "{refusal}");
    }

    let long_rows = format!("{ROW}{}\n", "x".repeat(9000)).repeat(101);
    assert!(csv(format!("{HEADER}\n{long_rows}"), None).unwrap_err().contains("100 rows"));
    let endless = || Cursor::new(format!("{HEADER}\n")).chain(std::io::repeat(b','));
    let refusal = entries(|| Ok(Source::Csv(Box::new(endless()), 0, None))).unwrap_err();
    assert!(refusal.starts_with("row 2 is over the limit of 1 MiB"), "{refusal}");
    assert!(
        csv(format!("{HEADER}\n{}", ",".repeat(20_000)), None).unwrap_err().contains("columns")
    );
}

#[test]
fn a_place_is_read_from_its_column_or_from_a_class() {
    let read = |classes: &str, title: &str, cell: &str| {
        let file = format!("{HEADER},{title}\n{},{cell}", ROW.replace("二等座", classes));
        let order = csv(file, None).unwrap().remove(0).order.map_err(|why| why.to_string())?;
        let passenger = &order["passengers"][0];
        Ok::<_, String>(json!([order["classes"], passenger["berth"], passenger["seat"]]))
    };
    for classes in ["硬卧下铺", "硬卧 下铺", "硬卧（下铺）", "硬卧下", "硬卧-下铺"]
    {
        assert_eq!(read(classes, "备注", ""), Ok(json!([["硬卧"], "lower", null])), "{classes}");
    }
    assert_eq!(read("硬卧", "铺位", "中铺"), Ok(json!([["硬卧"], "middle", null])));
    assert_eq!(read("硬卧", "Berth", "不限"), Ok(json!([["硬卧"], null, null])));
    assert_eq!(
        read("hard sleeper upper", "座位偏好", "靠窗"),
        Ok(json!([["hard sleeper"], "upper", "window"]))
    );
    let both = json!([["二等座", "硬卧", "硬座"], "lower", "aisle"]);
    assert_eq!(read("二等座靠过道、硬卧下铺、硬座", "备注", ""), Ok(both));
    for (classes, cell, field) in [
        ("硬卧下铺、硬卧中铺", "", "classes"),
        ("硬卧下铺、软卧", "", "classes"),
        ("二等座下铺", "", "classes"),
        ("硬卧下铺", "上铺", "classes"),
        ("硬卧", "下铺或中铺", "berth"),
        ("硬卧", "下铺、上铺", "berth"),
    ] {
        assert!(read(classes, "铺位", cell).unwrap_err().starts_with(field), "{classes} {cell}");
    }
    let header = "单号,出发站,到达站,日期,席别,姓名,证件类型,证件号,铺位";
    let two = "r,北京,上海,2027-02-01,硬卧,测试甲、测试乙,护照,E00000001、E00000002";
    let refusal = |cell: &str| {
        let order = csv(format!("{header}\n{two},{cell}"), None).unwrap().remove(0).order;
        order.err().map(|why| why.field)
    };
    assert_eq!(["下铺", "不限、下铺", "、下铺"].map(refusal), [None, None, Some("berth".into())]);
}

#[test]
fn the_options_have_columns_and_a_half_filled_one_is_refused() {
    let read = |cells: &str| {
        let file =
            format!("{HEADER},拆分,位置要求,后延站数,最高加价,中转,换乘站,最短换乘\n{ROW},{cells}");
        let order = csv(file, None).unwrap().remove(0).order.map_err(|why| why.field)?;
        Ok::<_, String>(json!(
            ["split", "places", "longer_ride", "transfer"].map(|one| &order[one])
        ))
    };
    let longer = json!({"after": 2, "max_extra_fen": 8050});
    let all = json!(["classes", "required", longer, {"via": ["南京南"], "min_wait": 45}]);
    assert_eq!(read("按席别,必须,2,¥80.5,是,南京南,45分钟"), Ok(all));
    assert_eq!(
        read("逐个,,,,南京南,,"),
        Ok(json!(["one_by_one", null, null, {"via": ["南京南"]}]))
    );
    assert_eq!(read("否,,0,,否,,30"), Ok(json!([null, null, null, null])));
    assert_eq!(
        [read(",,2,,,,"), read(",,,,否,南京南,"), read(",,,,,,40")],
        [Err("max_extra".into()), Err("transfer".into()), Err("transfer".into())]
    );
}

#[test]
fn cells_that_share_one_long_string_count_each_time() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, HEADER.split(',')).unwrap();
    for row in 1..200 {
        sheet.write_row(row, 0, [row.to_string(), "x".repeat(8000)]).unwrap();
    }
    let file = rewritten(&mut workbook, "<c ", "<c ");
    let how = Reading { max_unpacked: 4 << 20, ..reading(None) };
    let refusal = entries(|| Source::open(file.path(), &how)).err().unwrap();
    assert!(refusal.contains("over the limit of 1 MiB"), "{refusal}");
}
