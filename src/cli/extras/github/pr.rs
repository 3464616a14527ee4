//! `pr`: the verdict and the evidence, as a comment and a check on the pull request.

use anyhow::Result;
use serde_json::json;

use crate::{
    cli::{
        Answer, here,
        output::{self, Output},
    },
    extras::github::{
        api::{Api, Failure},
        comment,
        outcome::{Judgement, Outcome},
        post::{self, Check},
        project::Project,
        pull::Pull,
        reviews,
        scan::default_base,
    },
    gate::range::Range,
    service::Service,
};

#[derive(clap::Args)]
pub struct Pr {
    /// The pull request [default: that of the current branch]
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// Show only this session's card; the verdict still covers all
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print the Markdown for the current branch, and post nothing
    #[arg(long)]
    print: bool,
}

impl Pr {
    pub fn run(self, out: &mut Output) -> Result<Answer> {
        let service = &*here()?;
        if self.print { self.print(service, out) } else { self.post(service, out) }
    }

    fn print(&self, service: &Service, out: &mut Output) -> Result<Answer> {
        let repo = &service.workspace.repo;
        let head = repo.reference("HEAD")?;
        let range = head.map(|_| Range::named(repo, &format!("{}..HEAD", default_base(repo)?))).transpose()?;
        let mut outcome = self.judge(service, range.as_ref(), repo.location.branch().as_ref())?;
        self.narrow(service, &mut outcome)?;
        let markdown = comment::body(&outcome, head);
        if out.json {
            let mut json = outcome.json();
            json["markdown"] = markdown.into();
            return out.data(&json);
        }
        out.document(&markdown);
        Ok(Answer::Yes)
    }

    fn post(&self, service: &Service, out: &mut Output) -> Result<Answer> {
        let repo = &service.workspace.repo;
        let mut api = Api::new(Project::find(repo)?)?;
        let pull = Pull::find(&api, repo, self.pr)?;
        let range = pull.range(repo, &api.project)?;
        api.project = pull.home(&api.project);
        // A merged pull request has no commits left in its range, so its sessions are found by branch.
        let mut outcome = self.judge(service, Some(&range), range.commits.is_empty().then_some(&pull.head.branch))?;
        if reviews::are_counted(repo, &range, false)? {
            reviews::apply(&api, repo, &pull, &range, &mut outcome);
        }
        outcome.fork_pull = pull.number_if_from_a_fork();
        self.narrow(service, &mut outcome)?;
        let markdown = comment::body(&outcome, Some(range.tip));

        let posted = post::comment(&api, pull.number, &markdown)?;
        let check = match post::check(&api, range.tip, &outcome, &markdown, posted.url.as_deref()) {
            // A contributor from a fork may comment, but may not create checks.
            Err(error) if Failure::Denied.caused(&error) => {
                output::note("The token may not create a check run or set a commit status.");
                None
            }
            check => Some(check?),
        };
        if out.json {
            let mut json = outcome.json();
            (json["pr"], json["comment"], json["check"]) = (json!(pull.number), json!(posted), json!(check));
            return out.data(&json);
        }
        let comment = if posted.created { "Commented on" } else { "Updated the comment on" };
        let check = check.map_or("", |check| match check {
            Check::CheckRun => ", and created a check run",
            Check::CommitStatus => ", and set a commit status",
        });
        out.say(format!("{}.", outcome.verdict()));
        out.say(format!("{comment} #{}{check}.", pull.number));
        posted.url.iter().for_each(|url| out.say(url));
        Ok(Answer::Yes)
    }

    /// With a `branch`, the sessions that went on to it last count even if their work is not in the range.
    fn judge(&self, service: &Service, range: Option<&Range>, branch: Option<&String>) -> Result<Outcome> {
        let only = self.session.as_ref().map(|id| service.index.find(id)).transpose()?;
        let on_branch =
            service.index.rows().filter(|row| row.trusted && branch.is_some_and(|on| row.branches.last() == Some(on)));
        let also = on_branch.chain(only).map(|row| row.session.as_str()).collect();
        Outcome::gated(&service.gate(None)?.as_in_ci(), range, &also)
    }

    fn narrow(&self, service: &Service, outcome: &mut Outcome) -> Result<()> {
        if let (Judgement::Gated { cards, branch, .. }, Some(id)) = (&mut outcome.judgement, &self.session) {
            let only = service.index.find(id)?;
            cards.retain(|card| card.assessment.session == only.session);
            *branch = None;
        }
        Ok(())
    }
}
