//! Writes a core's lines to the node's log.

use crate::domain::protocol::Log;

pub fn log(line: Log) {
    match line {
        Log::Debug(text) => tracing::debug!("{text}"),
        Log::Info(text) => tracing::info!("{text}"),
        Log::Warn(text) => tracing::warn!("{text}"),
        Log::Error(text) => tracing::error!("{text}"),
    }
}
