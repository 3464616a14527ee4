//! All the records of one session, checked and sorted by whether they count.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{
    model::{Assessment, Finding, Oid, Review, Rule, Verdict},
    store::{
        keys::{KeyHolder, Trust},
        records::{self, Record, Statement},
    },
    text,
};

pub struct SessionRecords {
    /// What its note is attached to.
    pub key: Oid,
    /// The latest assessment by a trusted key.
    pub assessment: Option<Assessment>,
    /// The latest by any other. It is shown, and decides nothing.
    pub untrusted: Option<Assessment>,
    /// The holders of the trusted keys that recorded the session.
    pub recorders: Vec<KeyHolder>,
    /// The trusted reviews that are not void, by id.
    pub reviews: BTreeMap<String, Review>,
    /// Whose key signed each of them.
    pub reviewers: BTreeMap<String, KeyHolder>,
    /// The ids of its owner's approvals, where the policy requires someone else's.
    pub own_approvals: Vec<String>,
    /// It has a flag by any key, standing or not.
    pub ever_flagged: bool,
    /// A finding for each record that cannot be read or was altered: it might have been a flag.
    pub damage: Vec<Finding>,
    /// The name to show if no assessment can be read because a later version wrote it.
    later_name: Option<String>,
}

impl SessionRecords {
    /// `belongs` says whether a session's records are kept in this note.
    pub fn read(key: Oid, note: &[u8], trust: &Trust, belongs: impl Fn(Option<&str>) -> bool) -> Self {
        let mut records = Self {
            key,
            assessment: None,
            untrusted: None,
            recorders: Vec::new(),
            reviews: BTreeMap::new(),
            reviewers: BTreeMap::new(),
            own_approvals: Vec::new(),
            ever_flagged: false,
            damage: Vec::new(),
            later_name: None,
        };
        let (mut void, mut former, mut undone) = (HashSet::new(), Vec::new(), HashSet::new());
        for line in records::lines(note).collect::<BTreeSet<_>>() {
            match Record::parse(line) {
                Ok(Record { statement: Statement::Later { session, why }, id, .. }) => {
                    let detail = format!("a record of this session {why}");
                    records.damage.push(Rule::RecordingGap.finding(detail, &[&id]));
                    let session = session.filter(|session| belongs(Some(session)));
                    records.later_name = session.or_else(|| Some(format!("{}{key}", records::NAMELESS_LATER)));
                }
                Ok(record) if !belongs(record.statement.session()) => {}
                Ok(record) if trust.is_former(&record.signer) && record.holder(trust).is_none() => former.push(record),
                Ok(record) => {
                    if let Statement::Void { reviews, .. } = &record.statement {
                        undone.extend(reviews.clone());
                    }
                    records.add(record, trust, &mut void);
                }
                Err(cause) => {
                    let detail = format!("a record of this session is damaged: {cause}");
                    records.damage.push(Rule::RecordingGap.finding(detail, &[&text::digest(line)]));
                }
            }
        }
        // Whoever undid the withdrawal of such a flag may have lost their key too, so any key can.
        former.retain(|record| record.statement.is_flag() || !undone.contains(&record.id));
        records.add_former_flags(&former);
        // A recorder key is within an agent's reach, so it cannot cancel a flag.
        records.reviews.retain(|id, review| review.verdict == Verdict::Flag || !void.contains(id));
        records.drop_undone_flags();
        if records.recorders.len() > 1 {
            let detail = "several people recorded a session with this id, so one account hides another";
            records.damage.push(Finding::gap(detail.to_owned()));
        }
        if trust.second_reviewer {
            records.set_aside_owner();
        }
        records
    }

    /// Stands in for the assessment on a card that has only `damage` to show.
    pub fn placeholder(&self) -> Assessment {
        let session = self.later_name.clone().unwrap_or_else(|| format!("{}{}", records::NAMELESS, self.key));
        Assessment { session, agent: "unknown".to_owned(), ..Assessment::default() }
    }

    fn add(&mut self, record: Record, trust: &Trust, void: &mut HashSet<String>) {
        self.ever_flagged |= record.statement.is_flag();
        match (record.holder(trust), record.statement) {
            (holder, Statement::Session(mut assessment)) => {
                let latest = if holder.is_some() { &mut self.assessment } else { &mut self.untrusted };
                // Whoever flags a branch signs for its unrecorded commits, but does not own them.
                if let Some(holder) = holder.filter(|_| !assessment.is_stand_in()) {
                    name_the_signer(&mut assessment.owner, &holder);
                    self.recorders.extend((!self.recorders.contains(&holder)).then_some(holder));
                }
                if latest.as_ref().is_none_or(|latest| latest.age() < assessment.age()) {
                    *latest = Some(assessment);
                }
            }
            (Some(holder), Statement::Review(mut review)) => {
                name_the_signer(&mut review.reviewer, &holder);
                self.reviewers.insert(record.id.clone(), holder);
                self.reviews.insert(record.id, review);
            }
            (Some(_), Statement::Void { reviews, .. }) => void.extend(reviews),
            (None, _) | (_, Statement::Later { .. }) => {}
        }
    }

    /// Adds the flags by [former](Trust::is_former) keys. Such a key can take back only its own.
    fn add_former_flags(&mut self, records: &[Record]) {
        let reviews = records.iter().filter_map(|record| match &record.statement {
            Statement::Review(review) => Some((record, review)),
            _ => None,
        });
        for (flag, review) in reviews.clone().filter(|(_, review)| review.verdict == Verdict::Flag) {
            self.ever_flagged = true;
            if !reviews.clone().any(|(later, its)| later.signer == flag.signer && its.supersedes.contains(&flag.id)) {
                self.reviewers.insert(flag.id.clone(), KeyHolder { member: None, is_user: false });
                self.reviews.insert(flag.id.clone(), Review { supersedes: Vec::new(), ..review.clone() });
            }
        }
    }

    /// Drops each flag that its author has undone, with the review that says so.
    fn drop_undone_flags(&mut self) {
        let pairs = self.reviews.iter().filter_map(|(id, review)| Some([id.clone(), review.undoes.clone()?]));
        let own = pairs.filter(|[undo, flag]| self.reviewers.get(undo) == self.reviewers.get(flag));
        let dropped: HashSet<String> = own.flatten().collect();
        self.reviews.retain(|id, _| !dropped.contains(id));
    }

    /// Leaves the session's owner able only to flag it, and to take back their own verdicts.
    fn set_aside_owner(&mut self) {
        let named =
            self.assessment.as_ref().or(self.untrusted.as_ref()).map(|assessment| text::address(&assessment.owner));
        let is_owner = |id: &String| {
            let holder = self.reviewers.get(id);
            holder.is_some_and(|holder| self.recorders.contains(holder) || (named.is_some() && holder.member == named))
        };
        for (id, review) in self
            .reviews
            .iter_mut()
            .filter(|(id, review)| review.verdict != Verdict::Flag && review.remark.is_none() && is_owner(id))
        {
            self.own_approvals.extend((review.verdict == Verdict::Approve).then(|| id.clone()));
            review.verdict = Verdict::Unflag;
            review.supersedes.retain(is_owner);
        }
    }

    /// The verdicts that no other supersedes. There are several where several people approved, or reviewers did not
    /// see each other's.
    pub fn verdicts(&self) -> impl Iterator<Item = (&String, &Review)> + Clone {
        let superseded: HashSet<&String> = self.reviews.values().flat_map(|review| &review.supersedes).collect();
        self.reviews.iter().filter(move |(id, review)| review.verdict != Verdict::Dismiss && !superseded.contains(id))
    }

    pub fn flags(&self) -> impl Iterator<Item = (&String, &Review)> {
        self.verdicts().filter(|(_, review)| review.verdict == Verdict::Flag)
    }

    pub fn approvals(&self) -> impl Iterator<Item = &Review> + Clone {
        self.verdicts().map(|(_, review)| review).filter(|review| review.approves_session())
    }

    pub fn dismissal(&self, finding: &Finding) -> Option<&Review> {
        self.reviews.values().find(|review| dismisses(review, finding))
    }

    /// The ids of the user's dismissals of a finding.
    pub fn own_dismissals(&self, finding: &Finding) -> Vec<&String> {
        let own = self.reviews.iter().filter(|(id, review)| dismisses(review, finding) && self.reviewers[*id].is_user);
        own.map(|(id, _)| id).collect()
    }
}

fn dismisses(review: &Review, finding: &Finding) -> bool {
    review.verdict == Verdict::Dismiss && review.findings.iter().any(|key| finding.is_covered_by(key))
}

/// Replaces the name in a record with that of the member who signed it, if they differ: a record may name anyone.
fn name_the_signer(name: &mut String, holder: &KeyHolder) {
    if let Some(member) = holder.member.as_ref().filter(|member| text::address(name) != **member) {
        name.clone_from(member);
    }
}
