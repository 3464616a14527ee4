//! `wrap`: over stdio, standard output is the server's alone.

use std::ffi::OsString;

use anyhow::{Result, ensure};

use crate::{
    cli::{
        Answer,
        observe::exit_like,
        output::{Output, note},
    },
    error::problem,
    extras::mcp::{
        receipt_writer::{Launch, ReceiptWriter},
        relay::{http, stdio},
    },
    store::journal,
};

#[derive(clap::Args)]
pub struct Wrap {
    /// The server's name, under which its receipts and trusted tools are kept
    #[arg(long, value_name = "SRV", allow_hyphen_values = true)]
    name: String,
    /// Relay to this Streamable HTTP server, and print the URL to give the client
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    http: Option<String>,
    /// The relay's port on 127.0.0.1 [default: any free one]
    #[arg(long, alias = "listen", conflicts_with = "command")]
    port: Option<u16>,
    /// The server's command
    #[arg(required_unless_present = "http", trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Wrap {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        ensure!(
            journal::is_valid_id(&self.name),
            problem!(
                "the name is empty, too long or holds control characters";
                "give the server's name, as in --name github"
            )
        );
        let Some(url) = &self.http else {
            let receipt_writer = ReceiptWriter::start(&self.name, Launch::by_client);
            let status = stdio::relay(&self.command, &receipt_writer);
            receipt_writer.finish();
            exit_like(status, &self.command[0])
        };
        let (server, receipt_writer) = (http::address(url)?, ReceiptWriter::start(&self.name, Launch::by_person));
        let relayed = http::relay(server, self.port.unwrap_or(0), &receipt_writer, |url| {
            if out.json {
                out.document(&format!("{}\n", serde_json::json!({"url": url})));
            } else {
                out.say(url);
            }
            out.finish();
            note(format!("Relaying {} until Ctrl+C. Point the client at {url}", self.name));
        });
        receipt_writer.finish();
        relayed.map(|()| Answer::Yes)
    }
}
