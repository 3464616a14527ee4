//! `ui` and `tray`.

use std::path::PathBuf;

use anyhow::Result;

use super::{
    Answer,
    output::{Output, complain, note},
};
use crate::{
    extras::inbox::{Inbox, server::Server, tray},
    review::actions::require_person,
    store::home::Home,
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

#[derive(clap::Args)]
pub struct Tray {
    /// Write a plugin for xbar or SwiftBar into this folder [default on macOS: xbar's]
    #[arg(long, value_name = "DIR")]
    plugin: Option<PathBuf>,
    /// Print the counts once, as that plugin does
    #[arg(long, conflicts_with = "plugin")]
    xbar: bool,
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

impl Tray {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        if out.json && self.plugin.is_none() {
            return out.data(&Inbox::open()?.counts());
        }
        if self.xbar {
            out.document(&tray::menu(Inbox::open()?.counts())?);
            return Ok(Answer::Yes);
        }
        require_person("tray")?;
        #[cfg(not(target_os = "macos"))]
        if self.plugin.is_none() {
            return tray::run(Server::start(None, complain)?, complain).map(|()| Answer::Yes);
        }
        let xbar = || std::env::home_dir().unwrap_or_default().join("Library/Application Support/xbar/plugins");
        let file = tray::install_plugin(&self.plugin.unwrap_or_else(xbar), &Home::locate()?)?;
        if out.json {
            return out.data(&serde_json::json!({"plugin": file}));
        }
        out.say(format!("Wrote {}. Refresh the menu bar's plugins to see it.", file.display()));
        Ok(Answer::Yes)
    }
}
