//! What our plugins in `hooks/` send and are told. Those for Pi and Cline send payloads in the standard shape.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Activity, Adapter, Ended, Reply,
    adapter::Read,
    payload::{Lossy, part},
    standard::{self, Payload},
};
use crate::model::Ending;

const IMPORT: &str = "import { send } from \"./send.js\";";

/// A plugin as one file, which is how it is installed.
pub fn bundled(plugin: &str) -> String {
    plugin.replacen(IMPORT, include_str!("../../hooks/send.js").replacen("export ", "", 1).trim_end(), 1)
}

pub const fn adapter(name: &'static str, read: Read, is_readable: fn(&str) -> bool) -> Adapter {
    Adapter { write, ..standard::adapter(name, read, is_readable) }
}

pub fn ended(payload: &Payload) -> Ended {
    #[derive(Default, Deserialize)]
    struct Response {
        exit: Option<i32>,
        output: Lossy,
        cut: bool,
    }
    let Response { exit, output, cut } = part(payload.tool_response).unwrap_or_default();
    Ended { ending: exit.map_or(Ending::Cancelled, Ending::Exit), output: output.0, cut }
}

pub fn write(_: &Activity, reply: Reply) -> Value {
    match reply {
        Reply::Context(context) => json!({"context": context}),
        Reply::Deny(reason) => json!({"deny": reason}),
        Reply::Continue(reason) => json!({"followUp": reason}),
    }
}
