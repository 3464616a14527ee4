//! The alert that an agent asks for a review.

use std::fs::{self, File};

use super::Alert;
use crate::{repo::Location, review::CardSummary, text};

impl Alert {
    /// Marks the card's open request as alerted and returns its alert. `None` if any process has marked it before.
    pub fn claim_request(location: &Location, row: &CardSummary) -> Option<Self> {
        let (dir, asked) = (location.private_dir().join("alerted"), row.asked?.to_string());
        fs::create_dir(&dir).ok();
        File::create_new(dir.join(format!("request.{}", text::short_digest([&row.session, &asked])))).ok()?;
        let line = |text: &str| text::printable(&text::clip(text, 60)).into_owned();
        let size = text::count(row.paths.len(), "file");
        Some(Self {
            session: row.session.clone(),
            level: row.level,
            score: row.score,
            root: location.root.clone(),
            title: format!("An agent asks for a review in {}", line(&location.name())),
            body: format!("{size}, {} ({}, session {})", row.level, line(&row.agent), line(&row.session)),
        })
    }
}
