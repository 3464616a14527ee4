//! MCP attestation: a proxy that signs a receipt for each tool call, and notices when a server's tools change.
//!
//! The `relay` passes bytes on and reports each call and tool listing as [`Traffic`]. The `receipt_writer` does all that
//! touches a key or the disk, on a thread of its own, so that a slow or broken store cannot hold up a call.
//!
//! Receipts and baselines can be read in every build, so that `verify` never skips any.

#[cfg(feature = "mcp")]
mod caller;
pub mod drift;
#[cfg(feature = "mcp")]
pub mod receipt_writer;
pub mod receipts;
#[cfg(feature = "mcp")]
pub mod relay;
#[cfg(feature = "mcp")]
pub mod wire;

use std::{collections::BTreeSet, path::PathBuf, sync::mpsc::Sender};

use jiff::Timestamp;

use crate::model::Receipt;

pub enum Traffic {
    /// The receipt is still without its server and number.
    Call(Receipt, Origin),
    Tools(Page, Origin),
    /// The folders in which the client says that it works.
    Roots(Vec<PathBuf>),
    /// No more follows. The sender is dropped once all before it is stored.
    End(Sender<()>),
}

/// What a request shows of who made it.
#[derive(Clone)]
pub struct Origin {
    pub at: Timestamp,
    /// The name that the client gives itself.
    pub client: String,
    /// The ids in the request's `_meta`. Some agents put their session's or their tool call's there.
    pub ids: BTreeSet<String>,
}

/// One answer to `tools/list`.
pub struct Page {
    /// The JSON of its tools, or its digest if it was too large to keep.
    pub tools: Vec<u8>,
    /// What it was asked with. `None` if no request for it was seen.
    pub asked: Option<Cursor>,
    pub next: Cursor,
}

/// `None` before the first page, and after the last.
pub type Cursor = Option<String>;

/// The stems of the files with an extension in one of our folders.
fn names_in(dir: &std::path::Path, extension: &str) -> BTreeSet<String> {
    let files = std::fs::read_dir(dir).into_iter().flatten().flatten();
    files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(extension)?.to_owned())).collect()
}
