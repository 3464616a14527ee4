//! One wake: a check, its verdict, and when the next is due.

use std::{fs::File, io::Read, path::Path, time::Duration};

use anyhow::Result;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::{Pause, Runner, Update, code_between};
use crate::{
    capture,
    extras::wait::{
        Probe, Verdict, Wait, Wake,
        condition::Value,
        entry::Event,
        pace::SLOW,
        process::{Finished, MAX_OUTPUT, excerpt},
    },
    model::Attachment,
};

impl Runner<'_> {
    /// Returns whether it was completed and journaled.
    pub(super) fn wake(&mut self) -> Result<bool> {
        let time = Timestamp::now();
        let Some(finished) = self.read() else {
            self.wait = self.slot.wait()?;
            return Ok(false);
        };
        let mut wake = self.weigh(time, &finished);
        if matches!(wake.verdict, Verdict::Good | Verdict::Bad) {
            self.gather_evidence(&mut wake, &finished);
        }
        let (changed, mut after) = (self.wait.is_change(&wake), self.wait.clone());
        after.apply(Event::Wake(wake.clone()));
        let goes_on = after.ending(time).is_none() && (!after.due || self.contract.keep_going);
        let now = Timestamp::now();
        self.pause = goes_on.then(|| self.pause_after(&after, &wake, now));
        wake.next = self.pause.as_ref().map(|pause| now.checked_add(pause.delay)).transpose()?;
        self.record(Event::Wake(wake.clone()))?;
        if self.wait.done.is_none() {
            (self.options.tell)(Update::Woke { wait: &self.wait, wake: &wake, changed, pause: self.pause.as_ref() });
        }
        Ok(self.wait.done.is_none())
    }

    fn read(&mut self) -> Option<Finished> {
        let Probe::Check(line) = &self.contract.probe else {
            let stdout = self.options.value.take()?;
            return Some(Finished { exit: Ok(0), stdout, stderr: String::new(), overflowed: false });
        };
        let check = || self.shell().run(line, Some(self.contract.check_timeout), self.watcher());
        let first = check()?;
        if self.error_in(&first).is_some() { check() } else { Some(first) }
    }

    /// Why a check says nothing about what it watches.
    fn error_in(&self, finished: &Finished) -> Option<String> {
        let why = match finished.exit {
            Err(ref why) => why.clone(),
            Ok(code) if matches!(code, 126 | 127) || (code != 0 && self.contract.needs_success()) => {
                format!("exit {code}")
            }
            Ok(_) if finished.overflowed && self.contract.reads_output() => {
                format!("it printed more than {} MiB", MAX_OUTPUT >> 20)
            }
            Ok(_) => return None,
        };
        let said = excerpt(&finished.stderr);
        Some(if said.is_empty() { why } else { format!("{why}: {said}") })
    }

    fn weigh(&self, time: Timestamp, finished: &Finished) -> Wake {
        let (text, exit, error) = (finished.stdout.trim(), finished.exit.clone().ok(), self.error_in(finished));
        let value = exit.filter(|_| error.is_none()).map(|exit| Value { text, exit });
        let (contract, baseline) = (&self.contract, self.wait.baseline.as_deref());
        let verdict = match &value {
            None => Verdict::Error,
            Some(value) if !contract.until.holds(value, baseline) => Verdict::NotYet,
            Some(_) if !self.wait.armed => Verdict::Handled,
            Some(value) if contract.expect.as_ref().is_none_or(|good| good.holds(value, baseline)) => Verdict::Good,
            Some(_) => Verdict::Bad,
        };
        Wake {
            time,
            value: excerpt(text),
            exit,
            digest: value.map(|value| value.digest()),
            verdict,
            error,
            next: None,
            stepped: self.options.step,
            output: None,
            changed: Vec::new(),
            attachment: None,
        }
    }

    fn gather_evidence(&self, wake: &mut Wake, finished: &Finished) {
        let changed = self.slot.store.repo(self.location.clone()).and_then(|repo| {
            let tree = repo.scan(false)?.tree;
            Ok(code_between(&repo, self.wait.start.tree, tree))
        });
        wake.changed = changed.unwrap_or_else(|_| vec!["the work tree".to_owned()]);
        if matches!(&self.contract.probe, Probe::Check(line) if self.vet().may_check(line)) {
            let (output, cut) = capture::kept_output(&[finished.stdout.as_str(), &finished.stderr].concat());
            wake.output = Some((output, cut || finished.overflowed));
        }
        let file = self.options.attach.clone().or_else(|| Some(self.dir.join(self.contract.attach.as_ref()?)));
        wake.attachment = file.map(|file| Attachment {
            file: file.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            sha256: hash(&file),
        });
    }

    fn pause_after(&self, after: &Wait, wake: &Wake, now: Timestamp) -> Pause {
        let until = |end: Timestamp, from| Duration::try_from(end.duration_since(from)).unwrap_or_default();
        let fitting = after.start.deadline.map(|end| until(end, after.started).as_secs() / SLOW.duration().as_secs());
        let planned = self.contract.max_wakes.map(u64::from).or(fitting).unwrap_or(u64::MAX);
        let stepping = self.options.step || self.contract.probe.is_manual();
        let (length, reason) = self.contract.pace.interval(stepping, 2 * u64::from(after.quiet) >= planned);
        let (delay, reason) = match wake.verdict {
            Verdict::Error => (2 * length.duration(), format!("{reason}; doubled after the check's error")),
            _ => (length.duration(), reason.to_owned()),
        };
        match after.start.deadline.map(|end| until(end, now)) {
            Some(left) if left <= delay => Pause { delay: left, reason: "a last check at the deadline".to_owned() },
            _ => Pause { delay, reason },
        }
    }
}

/// `None` unless it is a regular file that can be read.
fn hash(file: &Path) -> Option<String> {
    let mut file = file.is_file().then(|| File::open(file))?.ok()?;
    let (mut digest, mut chunk) = (Sha256::new(), [0; 1 << 16]);
    while let read @ 1.. = file.read(&mut chunk).ok()? {
        digest.update(&chunk[..read]);
    }
    Some(hex::encode(digest.finalize()))
}
