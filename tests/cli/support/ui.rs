//! A running inbox, and requests as its page makes them.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use reqwest::{Client, Method, header::HeaderMap, redirect::Policy};
use serde_json::Value;

use super::{BINARY, Ran, Repo, until};

pub struct Ui {
    pub process: Child,
    /// The address that it printed.
    pub launch: String,
    pub origin: String,
    /// The start of its pages' addresses.
    pub base: String,
    pub cookie: String,
}

/// The status, with the body as `out`, and the headers.
pub fn http(method: Method, url: &str, headers: &[(&str, &str)], body: Option<&Value>) -> (Ran, HeaderMap) {
    git_foreman::extras::tls::prepare();
    let client = Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([]).build().unwrap();
    let mut request =
        headers.iter().fold(client.request(method, url), |request, (name, value)| request.header(*name, *value));
    if let Some(body) = body {
        request = request.json(body);
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let answer = request.send().await.unwrap();
        let (code, headers) = (answer.status().as_u16().into(), answer.headers().clone());
        (Ran { code, out: answer.text().await.unwrap(), err: String::new() }, headers)
    })
}

impl Ui {
    pub fn start(repo: &Repo) -> Self {
        let mut command = repo.command(BINARY);
        // No notification may reach the desktop of whoever runs the tests.
        if repo.env.iter().all(|(name, _)| name != "DBUS_SESSION_BUS_ADDRESS") {
            command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", repo.beside("no-bus").display()));
        }
        let log = std::fs::File::create(repo.beside("ui.log")).unwrap();
        let mut process =
            command.args(["ui", "--no-open", "--port", "0"]).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let launch = BufReader::new(process.stdout.take().unwrap()).lines().next().expect("it starts").unwrap();
        let origin = launch.split_once("/?").unwrap().0.to_owned();
        let headers = http(Method::GET, &launch, &[], None).1;
        let header = |name: &str| headers[name].to_str().unwrap();
        let base = format!("{origin}{}", header("location").trim_end_matches("inbox"));
        Self { cookie: header("set-cookie").split(';').next().unwrap().to_owned(), process, launch, origin, base }
    }

    pub fn get(&self, address: &str) -> Ran {
        http(Method::GET, &format!("{}{address}", self.base), &[("cookie", &self.cookie)], None).0
    }

    pub fn post(&self, route: &str, body: Value) -> Ran {
        let headers = [("cookie", &*self.cookie), ("origin", &self.origin)];
        http(Method::POST, &format!("{}{route}", self.base), &headers, Some(&body)).0
    }

    /// A page, once it holds `text`.
    #[track_caller]
    pub fn shows(&self, address: &str, text: &str) -> Ran {
        until(|| self.get(address).out.contains(text));
        self.get(address).exits(200)
    }

    /// The sessions that the queue lists, in order, each with its card's query.
    pub fn queue(&self, query: &str) -> Vec<(String, String)> {
        let rows = attributes(&self.get(&format!("inbox?{query}")).exits(200).out, "data-key");
        let row = |key: String| (key.rsplit_once("session=").unwrap().1.to_owned(), key.replace("inbox?", ""));
        rows.into_iter().map(row).collect()
    }

    /// The query of a session's card, once the queue has it.
    #[track_caller]
    fn find(&self, session: &str) -> String {
        let find = || self.queue("tab=all").into_iter().find(|row| row.0 == session);
        until(|| find().is_some());
        find().unwrap().1
    }

    #[track_caller]
    pub fn card(&self, session: &str) -> Ran {
        self.get(&format!("card?{}", self.find(session))).exits(200)
    }

    /// What the page would send back with a verdict on the card as it is now.
    #[track_caller]
    pub fn seen(&self, session: &str) -> Value {
        self.seen_at(&self.find(session))
    }

    pub fn seen_at(&self, query: &str) -> Value {
        serde_json::from_str(&attributes(&self.get(&format!("card?{query}")).out, "data-seen")[0]).unwrap()
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// The values of an attribute throughout some HTML.
pub fn attributes(html: &str, name: &str) -> Vec<String> {
    let decode = |value: &str| value.replace("&#34;", "\"").replace("&#38;", "&");
    html.split(&format!(" {name}=\"")).skip(1).map(|rest| decode(rest.split('"').next().unwrap())).collect()
}
