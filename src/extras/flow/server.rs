//! The private MCP server that an agent starts for one turn: JSON-RPC, one message a line.

use std::io::{BufRead, Read, Write};

use anyhow::Result;
use serde_json::{Value, json};

use super::driver::SERVER;
use crate::error;

/// A result is handed to the script, whose heap is small.
const MAX_MESSAGE: u64 = 8 << 20;
/// The latest first. Tools work the same in all of them.
const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const PARSE_ERROR: i32 = -32700;
const NO_SUCH_METHOD: i32 = -32601;

pub trait Tools {
    /// As `tools/list` gives them.
    fn list(&mut self) -> Result<Value>;

    /// An error goes back to the model, which can try again.
    fn call(&mut self, name: &str, arguments: Value) -> Result<String>;
}

/// Answers until the input ends.
pub fn serve(tools: &mut dyn Tools, mut input: impl BufRead, mut output: impl Write) -> Result<()> {
    loop {
        let mut line = Vec::new();
        let reply = match input.by_ref().take(MAX_MESSAGE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            MAX_MESSAGE if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Some(failure(
                    &Value::Null,
                    PARSE_ERROR,
                    &format!("a message can have at most {} MiB", MAX_MESSAGE >> 20),
                ))
            }
            _ if line.trim_ascii().is_empty() => None,
            _ => match serde_json::from_slice(&line) {
                Ok(message) => respond(tools, &message)?,
                Err(error) => Some(failure(&Value::Null, PARSE_ERROR, &error.to_string())),
            },
        };
        if let Some(reply) = reply {
            writeln!(output, "{reply}")?;
            output.flush()?;
        }
    }
}

/// `None` for a notification.
fn respond(tools: &mut dyn Tools, message: &Value) -> Result<Option<Value>> {
    let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) else { return Ok(None) };
    let params = &message["params"];
    let result = match method {
        "initialize" => json!({
            "protocolVersion": PROTOCOLS.into_iter().find(|known| params["protocolVersion"] == *known).unwrap_or(PROTOCOLS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools.list()?}),
        "tools/call" => {
            let arguments = params.get("arguments").filter(|given| !given.is_null()).cloned().unwrap_or(json!({}));
            let outcome = tools.call(params["name"].as_str().unwrap_or_default(), arguments);
            let failed = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| error::describe(&error));
            json!({"content": [{"type": "text", "text": text}], "isError": failed})
        }
        _ => return Ok(Some(failure(id, NO_SUCH_METHOD, &format!("there is no method {method}")))),
    };
    Ok(Some(json!({"jsonrpc": "2.0", "id": id, "result": result})))
}

fn failure(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
