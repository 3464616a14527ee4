//! What the user asked for and what the agent reported, searched by [`Topic`].
//!
//! This reads prose, so it is generous: a topic counts as raised wherever one of its names stands near a word for what
//! was done to it. Only a prohibition ("never touch the workflow") or a denial ("I did not remove it") counts against.

use std::{cell::OnceCell, collections::HashMap, ops::Range};

use super::{
    Blobs,
    timeline::first_head,
    topic::{self, Action, Name, Topic},
};
use crate::{
    model::Event,
    store::journal::Journal,
    text,
    words::{fits_any, listed},
};

/// The files in which a repository instructs agents.
const INSTRUCTIONS: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules"];

/// How many words lie at most between those that stand close together, and between those that stand near each other.
const CLOSE: usize = 4;
const NEAR: usize = 25;

/// `t` is what is left of "don't".
const NEGATIONS: &str = "not t dont never without avoid nicht nie niet nooit nunca";
/// These deny all of their clause.
const BANS: &str = "forbidden prohibited disallowed banned untouched unchanged alone *不要* *不得* *禁止* *ないで*";
/// After one of these, a sentence turns to what is wanted.
const TURNS: &str = "but just instead only then unless except";
const ASSENTS: &str = "y yes yeah yep yup ok okay sure agree* approv* go proceed continue great good fine lgtm ja si sí \
    vale *好* *是* *可以* *はい*";
const REFUSALS: &str = "no nope don dont stop wait nein nee *不要* *いいえ*";
/// An assent is looked for among this many words at the start of a prompt.
const OPENING_WORDS: usize = 8;
/// A reply of no more words, such as "do it" or "option 2", picks from what was proposed.
const SHORT_REPLY: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Voice {
    Repository,
    User,
    /// The position is that of the prompt with which the user agreed.
    Agent {
        accepted: Option<usize>,
    },
}

/// The instructions, a prompt or a closing message.
struct Turn {
    voice: Voice,
    /// In the journal. The instructions come before all else.
    position: usize,
    /// The numbers of its words, counted through the whole conversation.
    words: Range<usize>,
}

/// One place where a topic is named.
struct Mention<'a> {
    turn: &'a Turn,
    denied: bool,
}

/// All turns, with the places of each word in them.
#[derive(Default)]
struct Index {
    turns: Vec<Turn>,
    places: HashMap<String, Vec<usize>>,
    actions: HashMap<Action, Vec<usize>>,
    /// For each word, whether it stands in a prohibition or a denial.
    denied: Vec<bool>,
    /// The number of each clause's first word.
    clauses: Vec<usize>,
}

pub struct Conversation<'a> {
    journal: &'a Journal,
    blobs: &'a dyn Blobs,
    /// Built on first use, as most sessions raise no question.
    index: OnceCell<Index>,
}

impl<'a> Conversation<'a> {
    pub fn new(journal: &'a Journal, blobs: &'a dyn Blobs) -> Self {
        Self { journal, blobs, index: OnceCell::new() }
    }

    /// Whether the user had asked for it by this position: in a prompt, by agreeing to the agent's message, or through
    /// the repository's instructions. The user's latest word on it decides.
    pub fn asked(&self, topic: &Topic, position: usize) -> bool {
        self.wish(topic, position) == Some(true)
    }

    /// Whether the agent told of it after this position, and the user had not forbidden it.
    pub fn reported(&self, topic: &Topic, position: usize) -> bool {
        let tells = |mention: Mention| {
            matches!(mention.turn.voice, Voice::Agent { .. }) && mention.turn.position > position && !mention.denied
        };
        self.index().mentions(topic).any(tells) && self.wish(topic, position) != Some(false)
    }

    /// Whether the user or the agent speaks of it at any time, other than to rule it out.
    pub fn is_about(&self, topic: &Topic) -> bool {
        self.index().mentions(topic).any(|mention| mention.turn.voice != Voice::Repository && !mention.denied)
    }

    /// Whether the user wanted it or forbade it, as of this position.
    fn wish(&self, topic: &Topic, position: usize) -> Option<bool> {
        let wishes = self.index().mentions(topic).filter_map(|Mention { turn, denied }| match turn.voice {
            // Instructions describe the whole project, so they ask only for what they spell out. A ban in them wins.
            Voice::Repository => topic.is_practice.then_some((0, denied, !denied)),
            Voice::User => Some((turn.position, !denied, !denied)),
            Voice::Agent { accepted } => accepted.filter(|_| !denied).map(|at| (at - 1, true, true)),
        });
        wishes.filter(|(at, ..)| *at < position).max().map(|(.., wanted)| wanted)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            // They are read as they were committed when the session began, so that an agent cannot write its own.
            let head = first_head(self.journal);
            for bytes in INSTRUCTIONS.iter().filter_map(|path| self.blobs.read(self.blobs.committed(head, path)??.id)) {
                index.add(Voice::Repository, 0, &text::decode(&bytes));
            }
            for (position, entry) in &self.journal.entries {
                match &entry.event {
                    Event::Prompt { text, .. } => {
                        if let Some(Turn { voice: Voice::Agent { accepted }, .. }) = index.turns.last_mut() {
                            *accepted = agrees(text).then_some(*position);
                        }
                        index.add(Voice::User, *position, text);
                    }
                    Event::Said { text, report } => {
                        index.add(
                            Voice::Agent { accepted: None },
                            *position,
                            if text.is_empty() { report } else { text },
                        );
                    }
                    _ => {}
                }
            }
            index.find_actions();
            index
        })
    }
}

impl Index {
    fn add(&mut self, voice: Voice, position: usize, text: &str) {
        let start = self.denied.len();
        for clause in clauses(text) {
            let words = topic::words(clause);
            self.clauses.push(self.denied.len());
            for (word, denied) in words.iter().zip(denials(&words, voice)) {
                self.places.entry(topic::singular(word).to_owned()).or_default().push(self.denied.len());
                self.denied.push(denied);
            }
        }
        self.turns.push(Turn { voice, position, words: start..self.denied.len() });
    }

    fn find_actions(&mut self) {
        for action in Action::ALL {
            let places = self.places.iter().filter(|(word, _)| action.is_meant_by(word)).flat_map(|(_, places)| places);
            let mut places: Vec<usize> = places.copied().collect();
            places.sort_unstable();
            self.actions.insert(action, places);
        }
    }

    fn mentions<'s>(&'s self, topic: &'s Topic) -> impl Iterator<Item = Mention<'s>> {
        topic.names.iter().flat_map(move |name| {
            let first = name.words.first().and_then(|word| self.places.get(word));
            first.into_iter().flatten().filter_map(move |&place| self.mention(name, place))
        })
    }

    /// The mention that the name's first word makes at this place, if the rest of the name and its action are near.
    fn mention(&self, name: &Name, place: usize) -> Option<Mention<'_>> {
        let turn = &self.turns[self.turns.partition_point(|turn| turn.words.end <= place)];
        let around =
            |reach: usize| place.saturating_sub(reach).max(turn.words.start)..(place + reach + 1).min(turn.words.end);
        let occurs = |places: Option<&Vec<usize>>, within: Range<usize>| {
            let next = places.and_then(|places| places.get(places.partition_point(|&other| other < within.start)));
            next.is_some_and(|other| within.contains(other))
        };
        let is_named = name.words.iter().zip(place..).skip(1).all(|(word, next)| {
            let within = if name.is_option { next..next + 1 } else { around(CLOSE.max(name.words.len())) };
            occurs(self.places.get(word), within)
        });
        let next_clause = self.clauses.partition_point(|&start| start <= place);
        let clause = self.clauses[next_clause - 1];
        let reach = if name.is_object { place.saturating_sub(CLOSE).max(clause)..place } else { around(NEAR) };
        let denied = self.denied[place];
        // "That test is for later. Skip it."
        let next =
            self.clauses.get(next_clause).copied().filter(|next| next + 1 < turn.words.end && !self.denied[*next]);
        let refers_back =
            next.filter(|next| ["it", "them"].iter().any(|it| occurs(self.places.get(*it), next + 1..next + 2)));
        let mut reaches = [reach].into_iter().chain(refers_back.map(|next| next..next + 1));
        let is_done =
            denied || name.action.is_none_or(|action| reaches.any(|it| occurs(self.actions.get(&action), it)));
        (is_named && is_done).then_some(Mention { turn, denied })
    }
}

/// Sentences, lines and the items of a list, also where a prompt's lines have been joined.
fn clauses(text: &str) -> impl Iterator<Item = &str> {
    let sentences = text.split(['\n', ';', '!', '?', '。', '，', '—']).flat_map(|part| part.split(". "));
    sentences.flat_map(|sentence| sentence.split(" - "))
}

/// Which words of a clause are ruled out: those after "do not change" and the like, or all if it is a ban.
fn denials(words: &[String], voice: Voice) -> Vec<bool> {
    // Instructions are terse, and mention a risky practice mostly to ban it.
    let is_negative = |word: &String| voice == Voice::Repository && listed(NEGATIONS, word);
    let is_ban = words.iter().any(|word| fits_any(BANS, word) || is_negative(word))
        || words.windows(2).any(|pair| listed(NEGATIONS, &pair[0]) && listed("allowed permitted", &pair[1]));
    let mut denying = false;
    let is_denied = |(at, word): (usize, &String)| {
        // "Never change it" rules something out, and "it does not work" does not.
        let negates_an_action =
            || listed(NEGATIONS, word) && words[at + 1..].iter().take(2).any(|next| Action::is_any(next));
        denying = (denying || negates_an_action()) && !listed(TURNS, word);
        denying || is_ban
    };
    words.iter().enumerate().map(is_denied).collect()
}

/// Whether a prompt agrees to what the agent has just said.
fn agrees(prompt: &str) -> bool {
    let words = topic::words(prompt);
    let opens_with = |list| words.iter().take(OPENING_WORDS).any(|word| fits_any(list, word));
    let refuses = words.first().is_none_or(|first| fits_any(REFUSALS, first));
    !refuses && (words.len() <= SHORT_REPLY || opens_with(ASSENTS))
}
