//! Which column of a sheet means what.

use anyhow::bail;
use itertools::Itertools;

use super::cells::{Cells, NO_LIMIT, visible};
use crate::domain::{
    message::{Arg, msg},
    text::{self, Invalid},
};

/// Each field, and its other names in capitals without spaces or underscores.
const FIELDS: [(&str, &[&str]); 38] = [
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
    ("depart", &["DEPARTURE", "出发时段", "出发时间", "发车时间", "乘车时间"]),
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
    ("ticket", &["TICKETTYPE", "票种", "票型", "票类", "车票类型", "乘客类型", "旅客类型"]),
    ("berth", &["BERTHS", "BUNK", "铺位", "铺别", "铺位要求", "铺位偏好", "意向铺位"]),
    ("seat", &["SEATPREFERENCE", "选座", "座位偏好", "座位要求", "座位位置"]),
    ("places", &["位置要求", "是否必须"]),
    ("split", &["拆分", "拆分方式", "分开出票"]),
    ("longer_ride_before", &["STOPSBEFORE", "前延站数", "往前多买"]),
    ("longer_ride_after", &["STOPSAFTER", "后延站数", "往后多买"]),
    ("max_extra", &["MAXEXTRAYUAN", "最高加价", "最高加价元"]),
    ("longer_ride_max_extra_fen", &["MAXEXTRAFEN", "最高加价分"]),
    ("transfer", &["中转", "换乘", "接受中转", "接受换乘"]),
    ("transfer_via", &["VIA", "中转站", "换乘站"]),
    ("transfer_min_wait", &["MINWAIT", "最短换乘", "最短换乘分钟"]),
    ("transfer_max_wait", &["MAXWAIT", "最长换乘", "最长换乘分钟"]),
    ("waitlist", &["候补", "是否候补", "接受候补"]),
    ("suppliers", &["限定供应商"]),
    ("metadata", &[]),
    ("count", &["人数", "张数", "票数"]),
    ("note", &["NOTES", "REMARK", "REMARKS", "备注", "序号"]),
];
pub const REQUIRED: [&str; 5] = ["reference", "from", "to", "dates", "classes"];
/// An unknown column with one of these in its title may limit what is bought.
#[rustfmt::skip]
const LIMITS: [&str; 14] = [
    "车次", "价", "预算", "限额", "截止", "时段", "最早", "最晚", "TRAIN", "FARE", "PRICE", "BUDGET",
    "DEADLINE", "DEPART",
];

/// An unknown column with one of these in its title states a wish that an order cannot carry.
#[rustfmt::skip]
const WISHES: [&str; 31] = [
    "铺", "座", "窗", "过道", "车厢", "候补", "换乘", "中转", "上车", "下车", "到达时", "要求", "需求",
    "偏好", "意向", "BERTH", "BUNK", "SEAT", "WINDOW", "AISLE", "COACH", "WAITLIST", "TRANSFER",
    "ARRIV", "PREFER", "WISH", "备选", "返程", "儿童", "学生", "CHILD",
];
/// These only look like one of the above.
const ORDINARY: [&str; 4] = ["店铺", "商铺", "座机", "窗口"];
/// A cell that says one of these states a wish, whatever its column is called.
const WISHFUL_CELLS: [&str; 4] = ["下铺", "中铺", "上铺", "靠窗"];
/// So does a cell that says just this, if no column gives the kind of ticket.
const TICKETS: [&str; 6] = ["儿童", "儿童票", "小孩", "学生", "学生票", "残军"];

pub struct Header {
    titles: Vec<String>,
    fields: Vec<Option<&'static str>>,
    /// The places of the columns that state a wish.
    wishes: Vec<usize>,
}

/// An export's ticket columns say what was bought, and ask for nothing.
fn mentions(title: &str, words: &[&str]) -> bool {
    let rest = ORDINARY.iter().fold(text::code(title), |title, word| title.replace(word, " "));
    !title.starts_with("ticket_") && words.iter().any(|word| rest.contains(word))
}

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
    /// A row with this many known titles is the header.
    pub const LEAST_KNOWN: usize = 3;

    pub fn known<'a>(titles: impl Iterator<Item = &'a str>) -> usize {
        titles.filter_map(field).count()
    }

    /// The place of a column that every order fills in.
    pub fn origin_place(titles: &[String]) -> Option<usize> {
        titles.iter().position(|title| field(title) == Some("from"))
    }

    /// `None` if this row is not the header.
    pub fn read(titles: &[String]) -> anyhow::Result<Option<Self>> {
        let fields: Vec<_> = titles.iter().map(|title| field(title)).collect();
        if fields.iter().flatten().count() < Self::LEAST_KNOWN {
            return Ok(None);
        }
        if let Some((name, others)) =
            FIELDS[..REQUIRED.len()].iter().find(|(name, _)| !fields.contains(&Some(name)))
        {
            let chinese = others.iter().find(|other| !other.is_ascii()).unwrap_or(name);
            bail!(msg::column_missing(*name, *chinese));
        }
        if let Some(name) =
            fields.iter().flatten().filter(|name| **name != "note").duplicates().next()
        {
            bail!(msg::column_twice(Arg::field(name)));
        }
        let unknown = || (0..titles.len()).filter(|&place| fields[place].is_none());
        if let Some(place) = unknown().find(|&place| mentions(&titles[place], &LIMITS)) {
            bail!(msg::unknown_limit(Arg::typed(&titles[place])));
        }
        let wishes = unknown().filter(|&place| mentions(&titles[place], &WISHES)).collect();
        Ok(Some(Self { titles: titles.into(), fields, wishes }))
    }

    /// The titles that mean nothing here.
    pub fn ignored(&self) -> impl Iterator<Item = &str> {
        let unknown = |place: &usize| self.fields[*place].is_none() && !self.wishes.contains(place);
        let titles = (0..self.width()).filter(unknown).map(|place| self.titles[place].trim());
        titles.filter(|title| !title.is_empty())
    }

    /// Files that were joined, or printed in pages, have their header more than once.
    pub fn is_repeated_by(&self, cells: &[String]) -> bool {
        cells.len() == self.width()
            && cells.iter().zip(&self.titles).all(|(a, b)| a == b || visible(a) == visible(b))
    }

    /// The filled cells, by field.
    pub fn label(&self, cells: &[String]) -> Cells {
        let labelled = self.fields.iter().zip(cells);
        let labelled = labelled.filter_map(|(field, cell)| Some(((*field)?, visible(cell))));
        labelled.filter(|(field, cell)| *field != "note" && !cell.is_empty()).collect()
    }

    /// Ignoring a wish could buy a ticket that the traveller does not want.
    pub fn unmet_wish(&self, cells: &[String]) -> Option<Invalid> {
        let has_tickets = self.fields.contains(&Some("ticket"));
        let states_a_wish = |&(place, cell): &(usize, &String)| {
            if self.fields[place].is_some_and(|field| field != "note") {
                return false;
            }
            let cell = text::code(&visible(cell));
            self.wishes.contains(&place) && !NO_LIMIT.contains(&cell.as_str())
                || WISHFUL_CELLS.iter().any(|word| cell.contains(word))
                || !has_tickets && TICKETS.contains(&cell.as_str())
        };
        let (place, _) = cells.iter().enumerate().take(self.width()).find(states_a_wish)?;
        let cause = msg::unmet_wish(Arg::typed(cells[place].trim()));
        Some(Invalid::new(self.titles[place].trim(), cause))
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }
}
