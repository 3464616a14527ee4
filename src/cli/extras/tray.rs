//! `tray`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    cli::{Answer, output::Output},
    extras::inbox::{Inbox, tray},
    service::person::require_person,
    store::home::Home,
};

#[derive(clap::Args)]
pub struct Tray {
    /// Write a plugin for xbar or SwiftBar into this folder [default on macOS: xbar's]
    #[arg(long, value_name = "DIR")]
    plugin: Option<PathBuf>,
    /// Print the counts once, as that plugin does
    #[arg(long, conflicts_with = "plugin")]
    xbar: bool,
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
            use crate::{cli::output::complain, extras::inbox::server::Server};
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
