//! `config`: reads and edits `config.json`, keeping its comments.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{
    Answer,
    output::{DIM, Output, line},
};
use crate::{
    error::problem,
    service::person::require_person,
    store::{config::Config as Settings, config_file, home::Home},
};

#[derive(clap::Args)]
pub struct Config {
    /// The setting to show or change
    key: Option<String>,
    /// Its new value, as JSON or as a plain word; a list may be words separated by commas
    #[arg(allow_hyphen_values = true)]
    value: Option<String>,
    /// Return the setting to its default
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
}

impl Config {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let (home, key) = (Home::locate()?, self.key.map(|key| key.to_lowercase()));
        if let Some(key) = key.as_deref().filter(|_| self.unset || self.value.is_some()) {
            require_person("config")?;
            let is_list = serde_json::to_value(Settings::default())?[key].is_array();
            config_file::change(&home, [(key, self.value.as_deref().map(|typed| value_of(typed, is_list)))])?;
        }
        let mut settings = config_file::values(&home)?;
        // Whoever has the address can post to the channel.
        if let Some(webhook) = settings.get_mut("notify_webhook").filter(|url| key.is_none() && **url != "") {
            *webhook = "(set)".into();
        }
        match key {
            Some(key) => {
                let value = settings
                    .get(&key)
                    .with_context(|| problem!("`{key}` is not a setting"; "`git foreman config` lists them"))?;
                out.document(&format!("{value}\n"));
            }
            None if out.json => return out.data(&settings),
            None => {
                out.put(line(DIM, format!("# {}", Settings::path(&home).display())));
                settings.iter().for_each(|(key, value)| out.say(format!("{key} = {value}")));
            }
        }
        Ok(Answer::Yes)
    }
}

fn value_of(typed: &str, is_list: bool) -> Value {
    match serde_json::from_str::<Value>(typed) {
        Ok(value) if !is_list || value.is_array() => value,
        _ if is_list => typed.split(',').map(str::trim).filter(|word| !word.is_empty()).collect(),
        _ => typed.into(),
    }
}
