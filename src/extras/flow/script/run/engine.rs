//! Runs a script in QuickJS on a thread of its own. A script's only effect is the messages that it sends, so ignoring
//! those stops it for certain, even inside a built-in function that cannot be interrupted.

use std::{
    io,
    mem::ManuallyDrop,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, Sender, SyncSender},
    },
    thread,
    time::Duration,
};

use rquickjs::{CatchResultExt, CaughtError, Context, Ctx, Function, Module, Runtime, object::Filter};
use serde::Deserialize;
use serde_json::Value;

use super::heap::Heap;
use crate::extras::flow::script::{API_MODULES, MAX_JSON_DEPTH, is_global, program::Compiled};

const API: &str = "<api>";
const SCRIPT_STACK: usize = 8 << 20;
/// QuickJS checks its depth only now and then, and our callbacks run on top of it.
const THREAD_STACK: usize = 4 * SCRIPT_STACK;

#[derive(Deserialize)]
pub struct Message {
    #[serde(flatten)]
    pub event: Event,
    pub stack: String,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    Agent {
        prompt: String,
        options: Value,
    },
    Phase {
        title: String,
    },
    Log {
        text: String,
    },
    Breach {
        message: String,
    },
    Returned {
        value: Value,
    },
    Threw {
        message: String,
    },
    /// The script can go no further until a node settles.
    #[serde(skip)]
    Idle,
    #[serde(skip)]
    OutOfMemory,
    /// The engine has ended, on an error that a script cannot catch.
    #[serde(skip)]
    Died {
        message: String,
    },
}

impl From<Event> for Message {
    fn from(event: Event) -> Self {
        Self { event, stack: String::new() }
    }
}

type Settled = (String, Result<Value, String>);

/// Dropping it interrupts the script.
pub struct Engine {
    messages: Receiver<Message>,
    settled: Sender<Settled>,
    interrupted: Arc<AtomicBool>,
}

impl Engine {
    pub fn start(code: &str, args: &Value) -> io::Result<Self> {
        // Without a buffer, a script cannot run ahead of the host and pile messages up.
        let ((outbox, messages), (settled, inbox)) = (mpsc::sync_channel(0), mpsc::channel());
        let interrupted = Arc::new(AtomicBool::new(false));
        let script =
            Script { code: code.to_owned(), args: args.to_string(), outbox, inbox, interrupted: interrupted.clone() };
        thread::Builder::new().stack_size(THREAD_STACK).spawn(move || script.live())?;
        Ok(Self { messages, settled, interrupted })
    }

    /// The script's next message, or `None` if it sends none in that time.
    pub fn listen(&self, patience: Duration) -> Option<Message> {
        self.messages.recv_timeout(patience).ok()
    }

    pub fn settle(&self, node: Settled) {
        self.settled.send(node).ok();
    }

    /// Interrupts the script, and returns its stack if it has one to give at once.
    pub fn interrupt(&self) -> String {
        self.interrupted.store(true, Ordering::Relaxed);
        self.listen(Duration::from_secs(1)).map(|message| message.stack).unwrap_or_default()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }
}

/// The thread's side of an [`Engine`].
struct Script {
    code: String,
    args: String,
    outbox: SyncSender<Message>,
    inbox: Receiver<Settled>,
    interrupted: Arc<AtomicBool>,
}

impl Script {
    fn live(self) {
        let last = match self.context() {
            // QuickJS aborts the process if it finds a leaked object while it is freed, as it can after an interrupt.
            Ok(context) => ManuallyDrop::new(context).with(|ctx| self.pump(&ctx).catch(&ctx).err().map(last_words)),
            Err(error) => Some(Event::Died { message: error.to_string() }.into()),
        };
        last.and_then(|message| self.outbox.send(message).ok());
    }

    fn context(&self) -> rquickjs::Result<Context> {
        let (outbox, interrupted) = (self.outbox.clone(), self.interrupted.clone());
        let runtime = Runtime::new_with_alloc(Heap::new(move || {
            interrupted.store(true, Ordering::Relaxed);
            outbox.send(Event::OutOfMemory.into()).ok();
        }))?;
        runtime.set_max_stack_size(SCRIPT_STACK);
        let interrupted = self.interrupted.clone();
        runtime.set_interrupt_handler(Some(Box::new(move || interrupted.load(Ordering::Relaxed))));
        Context::full(&runtime)
    }

    /// Runs the script until it is idle, and again after each node that settles, until the [`Engine`] is dropped.
    fn pump(&self, ctx: &Ctx) -> rquickjs::Result<()> {
        let (api, run) = self.load(ctx)?;
        let outbox = self.outbox.clone();
        let tell = Function::new(ctx.clone(), move |json: String| {
            let garbled = |error| Event::Breach { message: format!("the script broke its own API: {error}") }.into();
            outbox.send(serde_json::from_str(&json).unwrap_or_else(garbled)).ok();
        })?;
        api.get::<_, Function>("start")?.call::<_, ()>((run, self.args.as_str(), tell, MAX_JSON_DEPTH))?;
        let settle: Function = api.get("settle")?;
        loop {
            if let Err(job) = ctx.drain_jobs() {
                return Err(ctx.throw(job.into_value(ctx)?));
            }
            self.outbox.send(Event::Idle.into()).ok();
            let Ok((id, outcome)) = self.inbox.recv() else { return Ok(()) };
            settle.call::<_, ()>((id, outcome.is_ok(), outcome.map_or_else(|why| why, |result| result.to_string())))?;
        }
    }

    /// The API's exports, and the module's `run`. There is no loader, so nothing else can be imported.
    fn load<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<(rquickjs::Object<'js>, Function<'js>)> {
        let globals = ctx.globals();
        let names: Vec<String> = globals.own_keys(Filter::new().string()).collect::<rquickjs::Result<_>>()?;
        names.iter().filter(|name| !is_global(name)).try_for_each(|name| globals.remove(name.as_str()))?;

        let evaluate = |name: &str, code: &str| {
            let (module, done) = Module::declare(ctx.clone(), name, code)?.eval()?;
            done.finish::<()>().and_then(|()| module.namespace())
        };
        let api = evaluate(API, include_str!("api.js"))?;
        for name in API_MODULES {
            evaluate(name, &format!("export {{ agent, log, parallel, phase, pipeline }} from {API:?};"))?;
        }
        Ok((api, evaluate(Compiled::NAME, &self.code)?.get("default")?))
    }
}

fn last_words(error: CaughtError) -> Message {
    let (message, stack) = match error {
        CaughtError::Exception(exception) => (exception.message(), exception.stack()),
        other => (Some(other.to_string()), None),
    };
    let event = match message.unwrap_or_default() {
        // Joined strings share their parts, so one can outgrow the heap without having been allocated.
        message if message == "string too long" => Event::OutOfMemory,
        message => Event::Died { message },
    };
    Message { event, stack: stack.unwrap_or_default() }
}
