//! `demo`: a throwaway repository in which scripted sessions go through the real hooks and the real gate.

mod stage;
mod story;

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use self::stage::Stage;
use super::{
    Answer, card, list,
    output::{BOLD, DIM, Output, line, note},
    service_at,
    show::Page,
};
use crate::{error::problem, install::is_on_path, repo::Location, store::home::Home, text};

/// Marks the folder as ours, so that nothing else is ever removed.
const MARKER: &str = "made-by-git-foreman-demo";

#[derive(clap::Args)]
pub struct Demo {
    /// Remove the demo's repository
    #[arg(long)]
    clear: bool,
}

impl Demo {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let home = Home::locate()?;
        let dir = home.demo();
        let existed = clear(&dir)?;
        if self.clear {
            note(if existed { format!("Removed {}", dir.display()) } else { "There is no demo to remove.".to_owned() });
            return Ok(Answer::Yes);
        }
        fs::write(home.folder("demo")?.join(MARKER), "")?;
        let stage = Stage::new(&dir, &home)?;
        let refusal = story::play(&stage)?;
        let service = &*service_at(Location::find(&stage.repo).context("the demo's repository is gone")?)?;
        let index = &service.index;
        let rows = index.ranked(|_| true);
        if out.json {
            let cards = card::json_of_rows(service, &rows)?;
            return out.data(&serde_json::json!({"repository": stage.repo, "cards": cards, "push": refusal}));
        }

        let scene = |out: &mut Output, command: &str| {
            out.say("");
            out.put(line(DIM, "$ ").then(BOLD, command));
        };
        out.say(format!(
            "{} of an agent ran in a throwaway repository. Here they are, ranked:",
            text::count(rows.len(), "session")
        ));
        scene(out, "git foreman list");
        list::print(out, service, &rows);
        scene(out, &format!("git foreman show {}", story::INCIDENT));
        let card = service.card(story::INCIDENT)?;
        let page = Page { card: &card, limit: 0 };
        page.heading(out, index.task(index.find(story::INCIDENT)?));
        page.findings(out);
        page.claims(out);
        scene(out, "git push");
        refusal.lines().for_each(|text| out.say(text));
        out.say("");
        out.say("Review them yourself:");
        if let Some(dir) = std::env::current_exe()?.parent().filter(|_| !is_on_path("git-foreman")) {
            out.suggest(format!("export PATH={}:\"$PATH\"", text::shell_word(&dir.to_string_lossy())), "");
        }
        out.suggest(format!("cd {}", text::shell_word(&stage.repo.to_string_lossy())), "");
        out.suggest(format!("git foreman diff {}", story::INCIDENT), "");
        out.suggest(format!("git foreman restore {}", story::INCIDENT), "");
        #[cfg(feature = "inbox")]
        out.suggest("git foreman ui", "or do it in a browser");
        out.suggest("git foreman demo --clear", "when you are done");
        #[cfg(feature = "inbox")]
        if out.has_person()
            && crate::agents::marker_in_environment().is_none()
            && out.ask("Open these cards in the inbox now?")
        {
            return super::extras::inbox::Ui::default().run(out);
        }
        Ok(Answer::Yes)
    }
}

/// Returns whether there was a demo.
fn clear(dir: &Path) -> Result<bool> {
    if !dir.exists() {
        return Ok(false);
    }
    ensure!(
        dir.join(MARKER).exists(),
        problem!("{} is not the demo's, so it was left alone", dir.display(); "move it elsewhere")
    );
    fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
    Ok(true)
}
