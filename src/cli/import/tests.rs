//! Files as people save them give the same orders as a clean one.

use std::io::Cursor;

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::*;

const HEADER: &str = "reference,from,to,dates,classes,trains,name,id_number";
const ROW: &str = "A-1,北京南,上海虹桥,2027-02-01,二等座,G1、G3,测试甲,11010519491231002X";

fn entries(open: impl Fn() -> anyhow::Result<Source>) -> Result<Vec<Entry>, String> {
    let mut all = Vec::new();
    let outcome = read(open, &ProgressBar::hidden(), |entry| {
        all.push(entry);
        Ok(())
    });
    outcome.map(|()| all).map_err(|error| error.to_string())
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
        ",,,,,,制表人,".into(),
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
    let mut found = entries(|| Source::open(file.path(), None, Some("订单".into()))).unwrap();
    let Entry { row, order } = found.pop().unwrap();
    assert!(row == 6 && order.unwrap_err().to_string().contains("rounded"));
    assert_eq!(orders(Ok(found)), clean());
}
