//! The built-in commands that change the shell itself.

use std::mem::take;
use std::rc::Rc;

use super::Walker;
use super::conditions::status_of;
use super::expand::Certainty;
use super::flow::Status;
use super::scope::Trap;
use crate::shell::syntax::{RawWord, is_name};
use crate::shell::{Args, Command, Dialect, Word};
use crate::words::listed;

/// The hidden variable that holds the status from before a trap.
pub(super) const BEFORE_TRAP: &str = "before trap";
/// The most traps, locals or pushed directories that one shell keeps.
const MAX_KEPT: usize = 64;

impl Walker<'_> {
    /// Ends the paths that `exit`, `return`, `break` or `continue` ends. Returns false for any other command.
    pub(super) fn jump(&mut self, index: usize, raw: &[RawWord]) -> bool {
        let program = self.commands[index].program.clone();
        if !listed("exit return break continue", &program) {
            return false;
        }
        let status = match raw {
            [] if listed("break continue", &program) => Status::Known(true),
            [] if self.scope.in_trap && program == "exit" => Status::Saved(BEFORE_TRAP.to_owned()),
            [] if self.scope.dialect == Dialect::Posix && !self.scope.in_trap => Status::Last,
            [code] => status_of(code),
            _ => Status::Unknown,
        };
        self.flow.set(&status);
        self.flow.record(index);
        let target = match (program.as_str(), &mut self.jumps.in_loop) {
            ("exit", _) => Some(&mut self.jumps.exits),
            ("return", _) => self.jumps.returns.as_mut(),
            ("break", Some((breaks, _))) if raw.is_empty() => Some(breaks),
            ("continue", Some((_, continues))) if raw.is_empty() => Some(continues),
            _ => None,
        };
        match target {
            Some(target) => target.join(take(&mut self.flow)),
            None => {
                // Where it lands is not modelled, so it may do anything from going on to ending the shell.
                self.flow.lose_track();
                self.flow.set(&Status::Unknown);
                self.jumps.exits.join(self.flow.clone());
            }
        }
        true
    }

    pub(super) fn builtin(&mut self, command: &Command) {
        let operands = |valued| Args::parse(&command.args, valued).operands;
        match command.program.as_str() {
            "cd" | "chdir" | "set-location" => self.cd(command),
            "pushd" | "push-location" if self.scope.pushed.len() < MAX_KEPT => {
                self.scope.pushed.push(self.scope.cwd.clone());
                self.cd(command);
            }
            "pushd" | "push-location" => self.scope.cwd = None,
            "popd" | "pop-location" => self.scope.cwd = self.scope.pushed.pop().flatten(),
            "set" => self.set(&command.args),
            "shopt" | "setopt" | "unsetopt"
                if command.args.iter().any(|word| listed("errexit pipefail lastpipe expand_aliases", &word.text)) =>
            {
                self.flow.lose_track();
            }
            "shift" => self.shift(command.args.first().map_or(Some(1), |count| count.text.parse().ok())),
            "trap" => self.trap(&command.args),
            "unset" => {
                for name in operands("") {
                    Rc::make_mut(&mut self.scope.functions).remove(&name.text);
                    self.assign(&name.text, None, &Status::Unknown);
                    self.export(&name.text);
                }
            }
            "read" | "mapfile" | "readarray" | "getopts" => {
                let valued = if command.program == "read" { "-d -n -N -p -t -u" } else { "-d -n -s" };
                let source = command.piped_from().or_else(|| command.input.as_ref()?.fed_by);
                operands(valued)
                    .iter()
                    .filter(|name| is_name(&name.text))
                    .for_each(|name| self.assign_unknown(&name.text, source));
            }
            "printf" => {
                Args::leading(&command.args, "-v").0.values("-v").for_each(|name| self.assign_unknown(name, None))
            }
            "let" | "source" | "." | "eval" => self.flow.forget_saved(),
            _ => {}
        }
    }

    fn cd(&mut self, command: &Command) {
        let switch = |word: &Word| command.dialect == Dialect::Cmd && word.text.eq_ignore_ascii_case("/d");
        match Args::parse(&command.args, "").operands.into_iter().find(|word| !switch(word)) {
            Some(to) if to.text == "-" => std::mem::swap(&mut self.scope.cwd, &mut self.scope.previous_cwd),
            Some(to) => self.change_dir(to),
            None if command.dialect == Dialect::Cmd => {}
            None => self.change_dir(&Word::literal(self.home())),
        }
    }

    /// Applies the options of `set`, or of a shell being started.
    pub(super) fn set(&mut self, args: &[Word]) {
        let mut words = args.iter();
        while let Some(word) = words.next() {
            let on = word.text.starts_with('-');
            let Some(letters) = word.text.strip_prefix(['-', '+']).filter(|letters| *letters != "-" && word.known)
            else {
                self.scope.positional = None;
                if !word.known {
                    self.flow.lose_track();
                }
                return;
            };
            let long = if letters.contains('o') { words.next().map_or("", |name| &name.text) } else { "" };
            if letters.contains('e') || long == "errexit" {
                self.flow.configure(|shell| shell.errexit = on);
            }
            if long == "pipefail" {
                self.flow.configure(|shell| shell.pipefail = on);
            }
            if on && (letters.contains(['n', 't']) || listed("noexec onecmd", long)) {
                self.flow.lose_track();
            }
        }
    }

    fn shift(&mut self, count: Option<usize>) {
        let mark = self.next_mark();
        let certain =
            !self.scope.unsure && self.scope.shifted.replace(mark).is_none_or(|mark| self.flow.has_mark(mark));
        self.flow.mark(mark);
        let shifted = |words: Rc<[Word]>| Some([words.get(..1)?, words.get(count?.checked_add(1)?..)?].concat().into());
        let affordable = self.spend(self.scope.positional.as_ref().map_or(0, |words| words.len()));
        self.scope.positional = self.scope.positional.take().filter(|_| certain && affordable).and_then(shifted);
    }

    fn trap(&mut self, args: &[Word]) {
        let (_, words) = Args::leading(args, "");
        let Some((code, signals)) = words.split_first().filter(|(code, _)| code.text != "-") else { return };
        if self.scope.traps.len() >= MAX_KEPT {
            self.understood = false;
            return;
        }
        // A signal from outside is no part of what the line does, but its handler is still listed.
        let named = |names| signals.iter().any(|signal| listed(names, &signal.text.to_ascii_uppercase()));
        self.understood &= code.known || !code.text.starts_with('$');
        if named("DEBUG RETURN") {
            self.flow.lose_track();
        }
        let (code, first) = (code.text.clone(), self.commands.len());
        let on_exit = named("EXIT 0") && !named("ERR");
        self.scope.traps.push(Rc::new(Trap { code, on_exit, first, flow: self.flow.clone() }));
    }

    pub(super) fn make_local(&mut self, name: &str) {
        if self.scope.locals.len() < MAX_KEPT {
            self.scope.locals.push((name.to_owned(), self.scope.variables.get(name).cloned()));
        } else {
            self.understood = false;
        }
    }

    /// Handles `export`, `local` and their kind, and returns the command's words.
    pub(super) fn declare(&mut self, program: &str, raw: &[RawWord]) -> Vec<Word> {
        let mut words = vec![Word::literal(program)];
        let mut exports = program == "export";
        for raw in raw {
            let assignment = crate::shell::syntax::assignment(raw);
            self.certainty = Certainty::Sure;
            let mut word = if assignment.is_some() { Word::default() } else { self.string(raw) };
            let quoted =
                word.text.split_once('=').map(|(name, value)| (name, Word { text: value.into(), ..word.clone() }));
            let name = match (&assignment, &quoted) {
                (Some(assignment), _) => assignment.name.clone(),
                (_, Some((name, _))) => (*name).to_owned(),
                _ => word.text.clone(),
            };
            let is_local = program != "export" && program != "readonly" && self.jumps.returns.is_some();
            if is_local && is_name(&name) {
                self.make_local(&name);
            }
            if let Some(assignment) = assignment {
                let value = self.assignment(&assignment);
                word = Word { text: format!("{name}={}", value.text), ..value };
            } else if let Some((_, value)) = quoted.filter(|_| is_name(&name)) {
                self.assign(&name, Some(vec![value]), &Status::Unknown);
            } else if is_local && is_name(&name) {
                self.assign(&name, None, &Status::Unknown);
            }
            exports |= name.starts_with('-') && name.contains('x');
            if exports {
                self.export(&name);
            }
            words.push(word);
        }
        words
    }
}
