//! Delimited text: its records, their cells, and the numbers in them.

mod decimals;
mod layout;
mod records;

pub use layout::{Column, Layout, Parsed};
pub use records::{Record, Records};
