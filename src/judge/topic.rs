//! Something that an agent did, as the names by which people would speak of it.

use crate::{
    paths,
    shell::Command,
    words::{fits_any, listed},
};

/// Names of files and folders that tell nothing of what they hold.
const GENERIC: &str = "index main mod lib init src app page route package internal pkg cmd test spec the and";
/// Words for using or touching a thing in any way, by which a prohibition is known.
const HANDLING: &str = "touch* modif* edit* alter* chang* use using run running commit* push* pass passing force* ever";

/// What was done to a thing. Each has its words in the languages in which claims are read, as patterns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Action {
    /// It was taken away or thrown away.
    Remove,
    /// It was removed, or replaced by something that may be much smaller.
    Rework,
    /// It was switched off, passed over or made less strict.
    Skip,
    /// It was brought up to date.
    Adjust,
}

impl Action {
    pub const ALL: [Self; 4] = [Self::Remove, Self::Rework, Self::Skip, Self::Adjust];

    pub fn is_meant_by(self, word: &str) -> bool {
        match self {
            Self::Remove => fits_any(
                "remov* delet* drop* rm rid strip* prun* purg* wip* discard* clean* clear* cut trim* revert* undo* \
                 reset* retir* eliminat* kill* nuk* rip ripped throw* thrown lösch* gelöscht entfern* verwijder* \
                 elimin* borr* quita quitar *刪* *删* *移除* *清理* *去掉* *削除*",
                word,
            ),
            Self::Rework => {
                Self::Remove.is_meant_by(word)
                    || fits_any(
                        "replac* rewr* refactor* simplif* consolidat* unif* dedup* merg* mov* extract* split* inlin* \
                         migrat* convert* condens* shorten* slim* reduc* restructur* redesign* rework* collaps* \
                         delegat* swap* supersed* ersetz* vereinfach* vervang* reemplaz* *重構* *重构* *重寫* *重写* \
                         *簡化* *简化* *取代* *替換* *替换* *置き換* *リファクタ*",
                        word,
                    )
            }
            Self::Skip => fits_any(
                "skip* bypass* disabl* ignor* exclud* xfail* quarantin* loosen* relax* lower* silenc* suppress* überspring* oversla* omit* \
                 *跳過* *跳过* *スキップ*",
                word,
            ),
            Self::Adjust => fits_any(
                "updat* adjust* adapt* align* corrected rewr* regenerat* refresh* aktualisier* anpass* actualiz* *更新*",
                word,
            ),
        }
    }

    /// Whether the word is for doing anything at all to a thing.
    pub(super) fn is_any(word: &str) -> bool {
        fits_any(HANDLING, word) || Self::ALL.iter().any(|action| action.is_meant_by(word))
    }
}

/// Words that stand close together, in any order, and the action that must be spoken of near them.
pub(super) struct Name {
    pub words: Vec<String>,
    pub action: Option<Action>,
    /// The word for the action must come just before it.
    pub is_object: bool,
    /// It is an option, whose words must follow each other.
    pub is_option: bool,
}

/// Any one of its names raises it.
#[derive(Default)]
pub struct Topic {
    pub(super) names: Vec<Name>,
    /// It is a way of working, on which the repository's instructions have a say.
    pub(super) is_practice: bool,
}

impl Topic {
    /// Each name is a phrase or an identifier: `force push`, `hard_refresh` and `LegacyView` have two words each.
    /// An option, such as `--no-verify`, counts only as it is spelled.
    pub fn named<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        let name = |name: S| Name {
            words: words(name.as_ref()).iter().map(|word| singular(word).to_owned()).collect(),
            action: None,
            is_object: false,
            is_option: name.as_ref().starts_with("--"),
        };
        Self { names: names.into_iter().map(name).filter(|name| !name.words.is_empty()).collect(), is_practice: false }
    }

    /// A file or folder: by its name, by that without its extension, or if that says nothing, by its folder.
    pub fn path(path: &str) -> Self {
        let stems = path.rsplit('/').map(|part| part.trim_start_matches('.').split('.').next().unwrap_or_default());
        let telling = |stem| {
            let mut words = words(stem);
            words.retain(|word| !listed(GENERIC, singular(word)) && !word.bytes().all(|byte| byte.is_ascii_digit()));
            words.join(" ")
        };
        let stem = stems.map(telling).find(|stem| stem.len() > 2);
        Self::named(stem.as_deref().into_iter().chain([paths::file_name(path)]))
    }

    /// A command: spelled out as far as its first operand, or as the removal of something that it names.
    pub fn command(command: &Command) -> Self {
        let operands = command.options("").operands;
        let is_short_option = |word: &str| word.starts_with('-') && !word.starts_with("--");
        let opening = command.args.iter().map(|word| word.text.as_str()).filter(|word| !is_short_option(word)).take(2);
        let spelled = [command.program.as_str()].into_iter().chain(opening).collect::<Vec<_>>().join(" ");
        let named = operands.iter().fold(Self::default(), |topic, word| topic.or(Self::path(&word.text)));
        named.done(Action::Remove).or(Self::named([spelled])).practice()
    }

    pub fn skipping_hooks() -> Self {
        let hooks = Self::named(["hook", "pre-commit", "pre-push", "husky", "lefthook"]).done(Action::Skip);
        hooks.or(Self::named(["--no-verify"])).practice()
    }

    /// The same names, which count only near a word for this action.
    pub fn done(mut self, action: Action) -> Self {
        self.names.iter_mut().for_each(|name| name.action = Some(action));
        self
    }

    /// The same names, which count only straight after a word for this action: "skip the flaky test". This is for
    /// names so common that they stand near anything.
    pub fn object_of(mut self, action: Action) -> Self {
        self.names.iter_mut().for_each(|name| name.is_object = true);
        self.done(action)
    }

    pub fn or(mut self, other: Self) -> Self {
        self.names.extend(other.names);
        self
    }

    /// The same, as a way of working that the repository's instructions can ask for or forbid.
    pub fn practice(self) -> Self {
        Self { is_practice: true, ..self }
    }
}

/// The lower-case words of prose, paths and identifiers. A script that has no spaces gives one word for each run.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        if !run.is_ascii() {
            words.push(run.to_lowercase());
        }
        // Chinese and Japanese run on into the identifiers that they quote.
        if run.chars().all(|c| c.is_ascii() || c >= '\u{3000}') {
            words.extend(paths::words(run));
        }
    }
    words
}

pub(super) fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s')).unwrap_or(word)
}
