//! Taking back reviews that were just made, so that each card stands as it did before.

use anyhow::Result;

use super::Service;
use crate::{
    model::{Review, Verdict},
    store::{
        keys::Role,
        records::{self, Record, Statement},
    },
};

impl Service {
    /// `made` is what [`super::Reviewed`] gave. A voided review no longer hides those that it superseded.
    pub fn undo(&mut self, made: &[Record]) -> Result<()> {
        self.require_no_tampering()?;
        let (mut voids, mut reviews) = (Vec::new(), Vec::new());
        let recorder = self.workspace.signer(Role::Recorder)?;
        for record in made {
            match &record.statement {
                Statement::Review(flag) if flag.verdict == Verdict::Flag => {
                    reviews.extend(self.before_flag(&record.id, flag)?)
                }
                other => {
                    let void = Statement::Void {
                        session: other.session().map(str::to_owned),
                        reviews: vec![record.id.clone()],
                    };
                    voids.push(Record::sign(void, &recorder)?);
                }
            }
        }
        records::append(&self.workspace.repo, &voids, "Undo reviews")?;
        self.submit(reviews).map(drop)
    }

    /// A flag cannot be voided, so it is withdrawn and what it replaced is said again. Only its author can renew an
    /// approval.
    fn before_flag(&self, id: &str, flag: &Review) -> Result<Vec<Review>> {
        let (records, fresh) =
            (self.workspace.records(flag.session.as_deref())?, self.blank_review(Verdict::Unflag, None)?);
        let replaced = flag.supersedes.iter().filter_map(|old| {
            let review = records.reviews.get(old)?;
            (review.verdict == Verdict::Flag || records.reviewers[old].is_user).then(|| review.clone())
        });
        let withdrawal = Review { verdict: Verdict::Unflag, note: None, ..flag.clone() };
        let renew = |review| Review {
            reviewer: fresh.reviewer.clone(),
            at: fresh.at,
            supersedes: vec![id.to_owned()],
            ..review
        };
        Ok(replaced.chain([withdrawal]).map(renew).collect())
    }
}
