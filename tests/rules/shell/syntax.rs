//! Compares what is understood with what `bash -n` accepts, on generated compound commands. Nothing is run.
#![cfg(unix)]

use std::process::{Command, Stdio};

use fastrand::Rng;

use super::parse;

/// Each `@` stands for another command.
const SHAPES: [&str; 14] = [
    "( @ )",
    "{ @ ; }",
    "@ && @",
    "@ \n @",
    "if @ ; then @ ; fi",
    "if ( @ ) then @ \n elif @ ; then { @ ; } else @ & fi",
    "while @ ; do @ ; done > /dev/null",
    "until @ \n do \n @ \n done | true",
    "for x in a b ; do @ ; done",
    "for x do @ ; done",
    "case x in a | b ) @ ;; ( c ) ;; * ) @ \n esac",
    "case x \n in \n a ) @ \n ;; \n esac",
    "f () { @ ; }",
    "function f \n { @ ; } 2> /dev/null",
];

fn command(random: &mut Rng, depth: usize) -> Vec<&'static str> {
    if depth == 0 {
        return vec!["true"];
    }
    let shape = random.choice(SHAPES).unwrap().split(' ');
    shape.flat_map(|word| if word == "@" { command(random, depth - 1) } else { vec![word] }).collect()
}

fn bash_accepts(line: &str) -> bool {
    let mut bash = Command::new("bash");
    bash.args(["--norc", "-n", "-c", line]).env_clear().env("PATH", "/usr/bin:/bin");
    bash.stdin(Stdio::null()).stderr(Stdio::null()).status().expect("bash is installed").success()
}

#[test]
fn valid_compound_commands_are_understood_and_broken_ones_are_not() {
    let mut random = Rng::with_seed(5);
    let (mut rejected, mut misread) = (0, Vec::new());
    for round in 0..super::robustness::rounds() / 5 {
        let mut words = command(&mut random, 1 + round % 3);
        assert!(parse(&words.join(" ")).understood, "{}", words.join(" "));
        let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
        match random.usize(..3) {
            0 => drop(words.remove(at)),
            1 => words.insert(at, words[other]),
            _ => words.swap(at, other),
        }
        let line = words.join(" ");
        if !parse(&line).understood {
            rejected += 1;
        } else if !bash_accepts(&line) {
            misread.push(line);
        }
    }
    assert!(rejected > 0 && misread.is_empty(), "{misread:#?}");
}
