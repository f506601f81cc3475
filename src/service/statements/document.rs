//! A statement as JSON or as CSV: its lines first, and then their totals.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    adapters::{documents::Documents, store::StoredSale},
    domain::{
        calendar::{Day, Days},
        order::Seat,
        railway::stations::Stations,
        statement::{OrderCounts, OrderGroup, Sale, Totals},
        text::inert,
    },
};

/// A row of totals fills in only `kind`, a name, the sums, and the counts in the last line.
#[rustfmt::skip]
const COLUMNS: [&str; 30] = [
    "kind", "beijing_time", "distributor", "supplier", "reference", "order_id", "date", "train",
    "depart", "from", "to", "class", "passengers", "seats", "ticket_number", "hold_id", "refund_id",
    "sales_fen", "refund_fen", "fee_fen", "net_fen", "estimated", "metadata",
    "tickets", "refunds", "orders_placed", "orders_ticketed", "orders_lost", "win_rate", "mean_ms_to_ticket",
];

#[derive(Clone, Copy, PartialEq, ToSchema, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
#[schema(as = StatementFormat, rename_all = "snake_case")]
pub enum Format {
    Json,
    Csv,
}

/// Only for the API's description: the lines are never all in memory.
#[derive(Serialize, ToSchema)]
pub struct Statement {
    /// Oldest first.
    lines: Vec<Line>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, ToSchema)]
#[schema(as = StatementLine)]
struct Line {
    #[serde(flatten)]
    sale: Sale,
    distributor: String,
    from_name: String,
    to_name: String,
    /// Empty once the order has been purged.
    metadata: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = StatementSummary)]
struct Summary {
    from: Day,
    to: Day,
    /// False while tickets that an older release sold are still being added, after an upgrade.
    complete: bool,
    totals: Totals,
    /// Null for one supplier's statement.
    #[schema(required)]
    orders: Option<OrderCounts>,
    by_distributor: Vec<Subtotal>,
    by_supplier: Vec<Subtotal>,
}

#[derive(Default, Serialize, ToSchema)]
struct Subtotal {
    name: String,
    totals: Totals,
    /// Of a distributor.
    #[serde(skip_serializing_if = "Option::is_none")]
    orders: Option<OrderCounts>,
}

pub(super) struct Writer {
    pub is_complete: bool,
    format: Format,
    days: Days,
    lines_left: u64,
    has_begun: bool,
    has_lines: bool,
    stations: Arc<Stations>,
    names: BTreeMap<i32, String>,
    all: Subtotal,
    by_distributor: BTreeMap<String, Subtotal>,
    by_supplier: BTreeMap<String, Subtotal>,
}

impl Writer {
    pub fn new(format: Format, days: Days, max_lines: Option<u32>, documents: &Documents) -> Self {
        let distributors = documents.distributors().get();
        Self {
            is_complete: true,
            format,
            days,
            lines_left: max_lines.map_or(u64::MAX, u64::from),
            has_begun: false,
            has_lines: false,
            stations: documents.stations().get(),
            names: distributors.value.iter().map(|one| (one.id, one.name.clone())).collect(),
            all: Subtotal::default(),
            by_distributor: BTreeMap::new(),
            by_supplier: BTreeMap::new(),
        }
    }

    fn name(&self, distributor: i32) -> String {
        self.names.get(&distributor).cloned().unwrap_or_else(|| format!("#{distributor}"))
    }

    pub fn count_orders(&mut self, groups: Vec<OrderGroup>) {
        self.all.orders = Some(OrderCounts::default());
        for group in groups {
            let name = self.name(group.distributor);
            for subtotal in [&mut self.all, self.by_distributor.entry(name).or_default()] {
                subtotal.orders.get_or_insert_default().add(group);
            }
        }
    }

    /// What must stand before the next piece.
    fn begin(&mut self) -> Vec<u8> {
        match self.format {
            _ if std::mem::replace(&mut self.has_begun, true) => Vec::new(),
            Format::Json => br#"{"lines":["#.into(),
            // Without this mark, Excel reads Chinese text in the local code page.
            Format::Csv => format!("\u{feff}{}\n", COLUMNS.join(",")).into(),
        }
    }

    pub fn page(&mut self, sales: Vec<StoredSale>) -> Bytes {
        let mut out = self.begin();
        let mut lines = Vec::new();
        for StoredSale { sale, distributor, metadata } in sales {
            let distributor = self.name(distributor);
            self.all.totals.add(&sale);
            self.by_distributor.entry(distributor.clone()).or_default().totals.add(&sale);
            self.by_supplier.entry(sale.supplier.clone()).or_default().totals.add(&sale);
            if self.lines_left > 0 {
                self.lines_left -= 1;
                let [from_name, to_name] =
                    [sale.offer.from, sale.offer.to].map(|one| self.stations.name(one));
                lines.push(Line { sale, distributor, from_name, to_name, metadata });
            }
        }
        if self.format == Format::Csv {
            return write_csv(out, lines.iter().map(Line::cells));
        }
        for line in &lines {
            out.extend(std::mem::replace(&mut self.has_lines, true).then_some(b','));
            serde_json::to_writer(&mut out, line).expect("it has only text keys");
        }
        out.into()
    }

    pub fn end(mut self) -> Bytes {
        let mut out = self.begin();
        let named = |all: BTreeMap<String, Subtotal>| {
            all.into_iter().map(|(name, one)| Subtotal { name, ..one }).collect_vec()
        };
        let summary = Summary {
            from: self.days.first,
            to: self.days.last,
            complete: self.is_complete,
            totals: self.all.totals,
            orders: self.all.orders,
            by_distributor: named(self.by_distributor),
            by_supplier: named(self.by_supplier),
        };
        if self.format == Format::Csv {
            return write_csv(out, summary.rows());
        }
        // Its fields follow the lines, in the same object.
        out.extend(b"],");
        out.extend(&serde_json::to_vec(&summary).expect("it has only text keys")[1..]);
        out.into()
    }
}

/// Cells by their column's name. The others are empty.
type Cells = Vec<(&'static str, String)>;

fn write_csv(out: Vec<u8>, rows: impl Iterator<Item = Cells>) -> Bytes {
    let mut csv = csv::Writer::from_writer(out);
    for mut cells in rows {
        let cell = |column: &str| {
            let found = cells.iter_mut().find(|(name, _)| *name == column);
            found.map(|(_, text)| inert(std::mem::take(text))).unwrap_or_default()
        };
        csv.write_record(COLUMNS.map(cell)).expect("it is written to memory");
    }
    csv.into_inner().expect("it is written to memory").into()
}

fn sums(kind: &str, totals: &Totals) -> Cells {
    let Totals { sales_fen, refund_fen, fee_fen, net_fen, .. } = totals;
    vec![
        ("kind", kind.into()),
        ("sales_fen", sales_fen.to_string()),
        ("refund_fen", refund_fen.to_string()),
        ("fee_fen", fee_fen.to_string()),
        ("net_fen", net_fen.to_string()),
    ]
}

fn total_row(kind: &str, totals: &Totals, orders: Option<&OrderCounts>) -> Cells {
    let mut cells = sums(kind, totals);
    cells
        .extend([("tickets", totals.tickets.to_string()), ("refunds", totals.refunds.to_string())]);
    if let Some(orders) = orders {
        cells.extend([
            ("orders_placed", orders.placed.to_string()),
            ("orders_ticketed", orders.ticketed.to_string()),
            ("orders_lost", orders.lost.to_string()),
        ]);
        cells.extend(orders.win_rate.map(|rate| ("win_rate", format!("{rate:.4}"))));
        cells.extend(orders.mean_ms_to_ticket.map(|ms| ("mean_ms_to_ticket", ms.to_string())));
    }
    cells
}

impl Line {
    fn cells(&self) -> Cells {
        let Self { sale, distributor, from_name, to_name, metadata } = self;
        let mut alone = Totals::default();
        alone.add(sale);
        let seat = |Seat { coach, seat, berth, ticket_number, .. }: &Seat| {
            [coach, seat, berth, ticket_number].into_iter().flatten().join(" ")
        };
        let mut cells = sums(&sale.kind.to_string(), &alone);
        cells.extend([
            ("beijing_time", sale.at.in_beijing()),
            ("distributor", distributor.clone()),
            ("supplier", sale.supplier.clone()),
            ("reference", sale.reference.clone()),
            ("order_id", sale.order_id.to_string()),
            ("date", sale.offer.date.to_string()),
            ("train", sale.offer.train.to_string()),
            ("depart", sale.depart.to_string()),
            ("from", from_name.clone()),
            ("to", to_name.clone()),
            ("class", sale.offer.class.to_string()),
            ("passengers", sale.passengers.to_string()),
            ("seats", sale.seats.iter().map(seat).join("、")),
            ("ticket_number", sale.ticket_number.clone().unwrap_or_default()),
            ("hold_id", sale.hold_id.to_string()),
        ]);
        cells.extend((sale.id != sale.hold_id).then(|| ("refund_id", sale.id.to_string())));
        cells.extend(sale.estimated.then(|| ("estimated", "true".into())));
        cells.extend(
            (!metadata.is_empty()).then(|| ("metadata", serde_json::json!(metadata).to_string())),
        );
        cells
    }
}

impl Summary {
    /// The last row is the total, so a file that was cut short shows it.
    fn rows(&self) -> impl Iterator<Item = Cells> {
        let row = |kind: &str, column: &'static str, one: &Subtotal| {
            [total_row(kind, &one.totals, one.orders.as_ref()), vec![(column, one.name.clone())]]
                .concat()
        };
        let distributors =
            self.by_distributor.iter().map(move |one| row("distributor_total", "distributor", one));
        let suppliers =
            self.by_supplier.iter().map(move |one| row("supplier_total", "supplier", one));
        let kind = if self.complete { "total" } else { "incomplete_total" };
        distributors.chain(suppliers).chain([total_row(kind, &self.totals, self.orders.as_ref())])
    }
}
