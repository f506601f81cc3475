//! Which column of a sheet means what.

use anyhow::bail;
use itertools::Itertools;

use crate::domain::text;

/// Each field, and its other names in capitals without spaces or underscores.
const FIELDS: [(&str, &[&str]); 22] = [
    (
        "reference",
        &["REF", "ORDER", "ORDERNO", "ORDERNUMBER", "订单号", "订单编号", "单号", "编号", "参考号"],
    ),
    ("from", &["ORIGIN", "FROMSTATION", "出发站", "出发地", "始发站", "发站", "起点", "出发"]),
    ("to", &["DESTINATION", "TOSTATION", "到达站", "目的地", "终点站", "到站", "终点", "到达"]),
    ("dates", &["DATE", "TRAVELDATE", "日期", "乘车日期", "出发日期", "出行日期"]),
    ("classes", &["CLASS", "SEATCLASS", "席别", "座位类型", "座席", "坐席", "席位", "座位等级"]),
    ("trains", &["TRAIN", "车次", "意向车次"]),
    ("exclude_trains", &["排除车次"]),
    ("train_types", &["TRAINTYPE", "车型", "车次类型", "列车类型"]),
    ("same_city", &["同城"]),
    ("depart", &["DEPARTURE", "出发时段", "出发时间", "发车时间"]),
    ("arrive_by", &["最晚到达", "最晚到达时间"]),
    ("max_fare", &["MAXFAREYUAN", "最高票价", "最高价", "最高票价元", "票价上限"]),
    ("max_fare_fen", &["最高票价分"]),
    ("deadline", &["截止时间", "截止日期", "截止"]),
    ("mode", &["模式"]),
    ("seats", &["座位数"]),
    ("priority", &["优先级"]),
    (
        "name",
        &[
            "NAMES",
            "PASSENGER",
            "PASSENGERS",
            "PASSENGERNAME",
            "姓名",
            "乘客",
            "乘客姓名",
            "乘车人",
        ],
    ),
    ("id_number", &["IDNUMBERS", "IDNO", "证件号", "证件号码", "身份证", "身份证号", "身份证号码"]),
    ("id_type", &["证件类型", "证件"]),
    ("ticket", &["TICKETTYPE", "票种", "票型", "乘客类型", "旅客类型"]),
    ("note", &["NOTES", "REMARK", "REMARKS", "备注", "序号"]),
];
pub const REQUIRED: [&str; 5] = ["reference", "from", "to", "dates", "classes"];
/// An unknown column with one of these in its title may limit what is bought.
const LIMITS: [&str; 10] =
    ["车次", "价", "截止", "时段", "最晚", "TRAIN", "FARE", "PRICE", "DEADLINE", "DEPART"];

pub struct Header(Vec<Option<&'static str>>);

fn field(title: &str) -> Option<&'static str> {
    let squeeze = |text: &str| text::code(text).replace(|c: char| !c.is_alphanumeric(), "");
    let title = squeeze(title);
    FIELDS
        .iter()
        .find(|(name, others)| squeeze(name) == title || others.contains(&&*title))
        .map(|(name, _)| *name)
}

impl Header {
    /// A title and empty rows may stand above the header.
    pub const WITHIN_ROWS: usize = 50;

    pub fn known<'a>(titles: impl Iterator<Item = &'a str>) -> usize {
        titles.filter_map(field).count()
    }

    /// `None` if this row is not the header. Also returns the titles that mean nothing here.
    pub fn read(titles: &[String]) -> anyhow::Result<Option<(Self, Vec<&str>)>> {
        let fields: Vec<_> = titles.iter().map(|title| field(title)).collect();
        if fields.iter().flatten().count() < 3 {
            return Ok(None);
        }
        if let Some((name, others)) =
            FIELDS[..REQUIRED.len()].iter().find(|(name, _)| !fields.contains(&Some(name)))
        {
            let chinese = others.iter().find(|other| !other.is_ascii()).unwrap_or(name);
            bail!("the header has no column {name} ({chinese})");
        }
        if let Some(name) =
            fields.iter().flatten().filter(|name| **name != "note").duplicates().next()
        {
            bail!("the header has two columns for {name}");
        }
        let unknown = titles
            .iter()
            .zip(&fields)
            .filter(|(title, field)| field.is_none() && !title.trim().is_empty());
        let unknown: Vec<&str> = unknown.map(|(title, _)| title.as_str()).collect();
        // An export's ticket columns say what was bought, and limit nothing.
        let limits = |title: &&&str| {
            !title.starts_with("ticket_")
                && LIMITS.iter().any(|word| text::code(title).contains(word))
        };
        if let Some(title) = unknown.iter().find(limits) {
            bail!(
                "the column {title:?} looks like a limit, but is not known; rename it (see --help) or remove it"
            );
        }
        Ok(Some((Self(fields), unknown)))
    }

    /// The filled cells, by field.
    pub fn label(&self, cells: &[String]) -> impl Iterator<Item = (&'static str, String)> {
        let labelled =
            self.0.iter().zip(cells).filter_map(|(field, cell)| Some(((*field)?, cell.trim())));
        labelled
            .filter(|(field, cell)| *field != "note" && !cell.is_empty())
            .map(|(field, cell)| (field, cell.into()))
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }
}
