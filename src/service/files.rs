//! Reading an uploaded sheet into orders, for the caller to check and place as a batch.

use std::{io::Cursor, sync::Arc};

use anyhow::ensure;
use bytes::Bytes;
use encoding_rs::Encoding;
use indicatif::ProgressBar;
use serde::Deserialize;
use tokio::sync::Semaphore;
use utoipa::IntoParams;

use super::{Error, Result};
use crate::{
    adapters::sheets::{self, Entry, Reading, Source},
    domain::message::{Message, msg},
};

const MAX_ORDERS: usize = 10_000;
/// A node also watches seats, so it takes less than `orders import` does.
const MAX_UNPACKED: u64 = 64 << 20;
const AT_ONCE: usize = 2;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FileOptions {
    /// Of a CSV file that is not UTF-8, such as `gbk`.
    encoding: Option<String>,
    /// Of a workbook. Without it, the first that holds orders.
    sheet: Option<String>,
}

#[derive(Default)]
pub struct Sheet {
    pub entries: Vec<Entry>,
    pub notices: Vec<Message>,
}

pub struct Files {
    turns: Arc<Semaphore>,
}

impl Default for Files {
    fn default() -> Self {
        Self { turns: Semaphore::new(AT_ONCE).into() }
    }
}

impl Files {
    pub async fn read(&self, file: Bytes, options: FileOptions) -> Result<Sheet> {
        let known = |name: String| {
            Encoding::for_label(name.as_bytes())
                .ok_or_else(|| Error::invalid("encoding", msg::not_an_encoding()))
        };
        let encoding = options.encoding.map(known).transpose()?;
        let how = Reading { encoding, sheet: options.sheet, max_unpacked: MAX_UNPACKED };
        let turn = self.turns.clone().try_acquire_owned();
        let turn = turn.map_err(|_| Error::unavailable(msg::reading_another_file()))?;
        let reader = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            read(&file, &how)
        });
        let outcome = reader.await.unwrap_or_else(|why| Err(msg::file_unreadable(why.to_string())));
        outcome.map_err(|cause| Error::invalid("file", cause))
    }
}

fn read(file: &Bytes, how: &Reading) -> std::result::Result<Sheet, Message> {
    let mut sheet = Sheet::default();
    sheets::read(
        || Source::new(Box::new(Cursor::new(file.clone())), file.len() as u64, how),
        &ProgressBar::hidden(),
        |notice| sheet.notices.push(notice),
        |entry| {
            ensure!(sheet.entries.len() < MAX_ORDERS, msg::too_many_orders(MAX_ORDERS));
            sheet.entries.push(entry);
            Ok(())
        },
    )?;
    Ok(sheet)
}
