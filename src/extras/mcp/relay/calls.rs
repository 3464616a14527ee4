//! Pairs the client's requests with the server's answers, with or without sessions, and says how each call ended.

use std::{
    collections::{BTreeSet, HashMap},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde_json::Value;

use super::scan::Message;
use crate::{
    extras::mcp::{Cursor, Origin, Page, Traffic, receipt_writer::ReceiptWriter},
    model::{CallOutcome, Receipt},
};

/// How long an answer is awaited after its stream broke.
const TO_RESUME: Duration = Duration::from_secs(3600);

/// The part of a conversation in which an id means one request. Over stdio there is only the default.
#[derive(Default, Clone)]
pub struct Channel {
    /// `Mcp-Session-Id`.
    pub session: Option<String>,
    /// Tells HTTP requests apart: clients without sessions may all use the same ids.
    pub exchange: u64,
    /// It is a GET, which carries answers to other exchanges.
    pub resumes: bool,
}

struct Call {
    tool: String,
    arguments: Option<String>,
    origin: Origin,
    began: Instant,
    /// What it is recorded as if no answer comes.
    fallback: CallOutcome,
}

enum Request {
    Call(Call),
    List(Cursor, Origin),
    /// `tasks/result`, whose answer is the call's own.
    TaskResult(String),
    /// `tasks/get` or `tasks/cancel`, whose answer is the task's state.
    TaskState {
        task: String,
        cancels: bool,
    },
}

struct Pending {
    request: Request,
    exchange: u64,
    /// When its stream ended.
    detached: Option<Instant>,
}

pub struct Tracker {
    receipt_writer: ReceiptWriter,
    client: String,
    /// By session and id, earliest first. The server's own requests never get here, so their ids cannot collide.
    pending: HashMap<(Option<String>, String), Vec<Pending>>,
    /// Calls that the server answered with a task, by session and task.
    tasks: HashMap<(Option<String>, String), Call>,
}

/// `1` and `1.0` are one id, and `"1"` is another.
fn id_at(message: &Message, path: &[&str]) -> Option<String> {
    Some(match message.get(path)? {
        Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
        id => id.to_string(),
    })
}

fn strings_in(value: Value, found: &mut BTreeSet<String>) {
    match value {
        Value::String(text) => found.extend([text]),
        Value::Object(members) => members.into_iter().for_each(|(_, value)| strings_in(value, found)),
        _ => {}
    }
}

impl Tracker {
    pub fn new(receipt_writer: ReceiptWriter) -> Self {
        Self { receipt_writer, client: String::new(), pending: HashMap::new(), tasks: HashMap::new() }
    }

    pub fn client_said(&mut self, channel: &Channel, message: &Message) {
        let task = || message.text(&["params", "taskId"]).unwrap_or_default();
        let request = match message.text(&["method"]).as_deref() {
            Some("tools/call") => Request::Call(Call {
                tool: message.text(&["params", "name"]).unwrap_or_default(),
                arguments: message.digest(&["params", "arguments"]),
                origin: self.origin(message),
                began: Instant::now(),
                fallback: CallOutcome::Unanswered,
            }),
            Some("tools/list") => Request::List(message.text(&["params", "cursor"]), self.origin(message)),
            Some("tasks/result") => Request::TaskResult(task()),
            Some("tasks/get") => Request::TaskState { task: task(), cancels: false },
            Some("tasks/cancel") => Request::TaskState { task: task(), cancels: true },
            Some("notifications/cancelled") => {
                let request = id_at(message, &["params", "requestId"]).and_then(|id| self.take(channel, id, true));
                return self.abandon(request, CallOutcome::Cancelled);
            }
            Some("initialize") => {
                self.client = message.text(&["params", "clientInfo", "name"]).unwrap_or_default();
                return;
            }
            Some(_) => return,
            None => return self.note_roots(message),
        };
        let Some(id) = id_at(message, &["id"]) else { return self.abandon([request], CallOutcome::Unanswered) };
        let pending = Pending { request, exchange: channel.exchange, detached: None };
        self.pending.entry((channel.session.clone(), id)).or_default().push(pending);
    }

    fn origin(&self, message: &Message) -> Origin {
        let (mut meta, mut ids) = (message.get::<Value>(&["params", "_meta"]).unwrap_or_default(), BTreeSet::new());
        let client = meta["io.modelcontextprotocol/clientInfo"]["name"].as_str().unwrap_or(&self.client).to_owned();
        meta.as_object_mut().map(|meta| meta.remove("progressToken"));
        strings_in(meta, &mut ids);
        Origin { at: Timestamp::now(), client, ids }
    }

    fn note_roots(&self, message: &Message) {
        let Some(roots) = message.get::<Vec<Value>>(&["result", "roots"]) else { return };
        let folder = |root: &Value| url::Url::parse(root["uri"].as_str()?).ok()?.to_file_path().ok();
        self.receipt_writer.tell(Traffic::Roots(roots.iter().filter_map(folder).collect()));
    }

    pub fn server_said(&mut self, channel: &Channel, message: &Message) {
        if let Some(method) = message.text(&["method"]) {
            if let Some(task) =
                message.text(&["params", "taskId"]).filter(|_| method.starts_with("notifications/tasks"))
            {
                self.task_stands(channel, task, message, "params");
            }
            return;
        }
        match id_at(message, &["id"]).and_then(|id| self.take(channel, id, channel.resumes)) {
            Some(Request::Call(call)) => self.answered(channel, call, message),
            Some(Request::List(cursor, origin)) => self.listed(message, Some(cursor), origin),
            Some(Request::TaskResult(task)) => {
                if let Some(call) = self.tasks.remove(&(channel.session.clone(), task)) {
                    self.answered(channel, call, message);
                }
            }
            Some(Request::TaskState { task, cancels }) => {
                let accepted = cancels && message.digest(&["result"]).is_some();
                if let Some(call) = self.tasks.get_mut(&(channel.session.clone(), task.clone())).filter(|_| accepted) {
                    call.fallback = CallOutcome::Cancelled;
                }
                self.task_stands(channel, task, message, "result");
            }
            // A lenient client takes an answer that we cannot pair, such as one with the id "1" for 1.
            None => self.listed(message, None, self.origin(message)),
        }
    }

    /// The request with an id. Without a session, another exchange's is taken only if the message `refers_back` and
    /// there is no doubt: it may be another client's.
    fn take(&mut self, channel: &Channel, id: String, refers_back: bool) -> Option<Request> {
        let key = (channel.session.clone(), id);
        let same_id = self.pending.get_mut(&key)?;
        let own = same_id.iter().position(|pending| pending.exchange == channel.exchange);
        let taken =
            same_id.remove(own.or((channel.session.is_some() || (refers_back && same_id.len() == 1)).then_some(0))?);
        if same_id.is_empty() {
            self.pending.remove(&key);
        }
        Some(taken.request)
    }

    fn listed(&self, message: &Message, asked: Option<Cursor>, origin: Origin) {
        let Some(digest) = message.digest(&["result", "tools"]) else { return };
        let tools = message.json(&["result", "tools"]).map_or(digest.into_bytes(), <[u8]>::to_vec);
        let next = message.text(&["result", "nextCursor"]).filter(|cursor| !cursor.is_empty());
        self.receipt_writer.tell(Traffic::Tools(Page { tools, asked, next }, origin));
    }

    fn answered(&mut self, channel: &Channel, call: Call, message: &Message) {
        let kind = message.text(&["result", "resultType"]);
        let task = || message.text(&["result", "taskId"]).filter(|_| kind.as_deref() == Some("task"));
        if let Some(task) = message.text(&["result", "task", "taskId"]).or_else(task) {
            let displaced = self.tasks.insert((channel.session.clone(), task.clone()), call);
            self.abandon(displaced.map(Request::Call), CallOutcome::Unanswered);
            self.task_stands(channel, task, message, "result");
        } else if kind.as_deref() == Some("input_required") {
            self.conclude(call, CallOutcome::InputRequired, message.digest(&["result"]));
        } else {
            let (outcome, digest) = ending(message, &[]).unwrap_or((CallOutcome::Error, None));
            self.conclude(call, outcome, digest);
        }
    }

    /// Takes note of a task's state, which is in the member `within`.
    fn task_stands(&mut self, channel: &Channel, task: String, message: &Message, within: &str) {
        let key = (channel.session.clone(), task);
        let Some(mut call) = self.tasks.remove(&key) else { return };
        match (message.text(&[within, "status"]).as_deref(), ending(message, &[within])) {
            (Some("cancelled"), _) => self.conclude(call, CallOutcome::Cancelled, None),
            (Some("completed" | "failed"), Some((outcome, digest))) => self.conclude(call, outcome, digest),
            // Up to 2025-11-25 the answer itself comes through `tasks/result`.
            (status, _) => {
                if status == Some("failed") {
                    call.fallback = CallOutcome::Error;
                }
                self.tasks.insert(key, call);
            }
        }
    }

    fn conclude(&self, call: Call, outcome: CallOutcome, result_sha256: Option<String>) {
        let receipt = Receipt {
            server: String::new(),
            number: 0,
            tool: call.tool,
            outcome,
            latency_ms: call.began.elapsed().as_micros() as f64 / 1e3,
            arguments_sha256: call.arguments,
            result_sha256,
        };
        self.receipt_writer.tell(Traffic::Call(receipt, call.origin));
    }

    fn abandon(&self, requests: impl IntoIterator<Item = Request>, outcome: CallOutcome) {
        let calls = requests.into_iter().filter_map(|it| if let Request::Call(call) = it { Some(call) } else { None });
        let mut calls: Vec<Call> = calls.collect();
        calls.sort_by_key(|call| call.began);
        for call in calls {
            let outcome = if outcome == CallOutcome::Unanswered { call.fallback } else { outcome };
            self.conclude(call, outcome, None);
        }
    }

    fn remove(&mut self, mut doomed: impl FnMut(&Option<String>, &mut Pending) -> bool) -> Vec<Request> {
        let mut removed = Vec::new();
        self.pending.retain(|(session, _), same_id| {
            removed.extend(same_id.extract_if(.., |pending| doomed(session, pending)).map(|pending| pending.request));
            !same_id.is_empty()
        });
        removed
    }

    /// An HTTP exchange is over, and this is what became of the requests that it did not answer.
    pub fn exchange_ended(&mut self, exchange: u64, unanswered: Unanswered) {
        let removed = self.remove(|_, pending| {
            pending.detached = pending.detached.or((pending.exchange == exchange).then(Instant::now));
            pending.exchange == exchange && unanswered != Unanswered::MayResume
        });
        if let Unanswered::Ended(outcome) = unanswered {
            self.abandon(removed, outcome);
        }
        let overdue = self.remove(|_, pending| pending.detached.is_some_and(|since| since.elapsed() > TO_RESUME));
        self.abandon(overdue, CallOutcome::Unanswered);
    }

    /// No more answers will come in the sessions that `ended` takes.
    pub fn close(&mut self, ended: impl Fn(&Option<String>) -> bool) {
        let mut requests = self.remove(|session, _| ended(session));
        requests.extend(self.tasks.extract_if(|(session, _), _| ended(session)).map(|(_, call)| Request::Call(call)));
        self.abandon(requests, CallOutcome::Unanswered);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unanswered {
    Ended(CallOutcome),
    /// The answer can still come on another stream.
    MayResume,
    /// The client will send the request again, elsewhere.
    Redirected,
}

/// The outcome and digest of the `error` or `result` below a path.
fn ending(message: &Message, within: &[&str]) -> Option<(CallOutcome, Option<String>)> {
    let path = |rest: &[&'static str]| [within, rest].concat();
    if let Some(digest) = message.digest(&path(&["error"])) {
        return Some((CallOutcome::Error, Some(digest)));
    }
    let failed = message.get(&path(&["result", "isError"])) == Some(true);
    Some((if failed { CallOutcome::ToolError } else { CallOutcome::Ok }, Some(message.digest(&path(&["result"]))?)))
}
