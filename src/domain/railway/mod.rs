//! What the railway sells, and what a poll shows of it.

pub mod places;
pub mod route;
pub mod seats;
pub mod stations;
pub mod stops;
pub mod suspension;
pub mod timetable;
