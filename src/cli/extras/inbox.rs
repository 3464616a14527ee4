//! `ui`.

use anyhow::Result;

use crate::{
    cli::{
        Answer,
        output::{Output, complain, note},
    },
    extras::inbox::server::Server,
    service::person::require_person,
};

#[derive(Default, clap::Args)]
pub struct Ui {
    /// The port on 127.0.0.1, or 0 for any [default: 4517, or a free one if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Print the address, and start no browser
    #[arg(long)]
    no_open: bool,
}

impl Ui {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        require_person("ui")?;
        let server = Server::start(self.port, complain)?;
        if out.json {
            out.data(&serde_json::json!({"url": server.address()}))?;
        } else {
            out.say(server.address());
        }
        out.finish();
        note("That address lets anyone on this machine review as you, until you stop the inbox with Ctrl+C.");
        if !self.no_open {
            server.open_in_browser().unwrap_or_else(|error| note(format!("{error}, so open it yourself.")));
        }
        server.serve().map(|()| Answer::Yes)
    }
}
