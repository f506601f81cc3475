//! Orders in spreadsheets: reading a CSV or xlsx file as people save it, and writing one.

mod amount;
mod cells;
mod columns;
pub mod export;
mod fields;
pub mod journey;
mod limits;
mod passengers;
mod places;
mod rows;
mod sheet;
#[cfg(test)]
mod tests;
mod times;
mod workbook;
mod worksheet;

pub use self::{
    amount::fen,
    rows::{Entry, read},
    sheet::{Reading, Source},
    times::time,
};
