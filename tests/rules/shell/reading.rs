//! Words, places, streams and dialects.

use git_foreman::shell::{Context, Dialect, Input, Output, Place};

use super::{check, outline, parse, shown};

fn understood(line: &str) -> String {
    let script = parse(line);
    if script.understood { outline(&script) } else { format!("not understood: {}", outline(&script)) }
}

#[test]
fn words_are_unquoted_and_expanded() {
    let rows = [
        (r#"r"m" -r\f 'a b' "c"d $'e\x41'"#, "rm -rf 'a b' cd eA"),
        ("ls\n\\rm x # rm y", "ls ; rm x"),
        ("r\\\nm a\\\n b", "rm a b"),
        ("X='a b'; ls $X \"$X\"", "ls a b 'a b'"),
        ("ls $X ${Y:-d} ${Z:?}", "ls $X d ${Z:?}"),
        ("X=; ls $X \"$X\" ${X:-d} ${X-e}", "ls '' d"),
        ("f=a/b.tar.gz; ls ${f%.*} ${f%%.*} ${f##*/}", "ls a/b.tar a/b b.tar.gz"),
        ("ls a{b,c{1..2}} {} '{x,y}'", "ls ab ac1 ac2 '{}' '{x,y}'"),
        ("d=(a 'b c'); ls \"${d[@]}\"", "ls a 'b c'"),
        ("X=a; b && X=c; ls $X", "b ; ls $X"),
        ("(X=a); X=b | c; ls $X", "c ; ls $X"),
        ("for d in a b; do ls $d; done", "ls a ; ls b"),
        ("f() { ls \"$1\"; }; f a; f b", "ls a ; ls b"),
        ("f() { local x=b; }; x=a; f; ls $x", "local x=b ; ls a"),
        ("ls \"$(a `b`)\" <(c)", "b ; a \"$(b)\" ; c ; ls \"$(a `b`)\" \"<(c)\""),
        ("ls ${X:-$(a)} $((1 + $(b)))", "a ; b ; ls \"$(a)\" \"$((1 + $(b)))\""),
        ("git commit -m \"$(cat <<'E'\ndon't (rm x\nE\n)\"", "cat ; git commit -m 'don'\\''t (rm x'"),
        ("cat <<A <<'B'; c\n$(a)\nA\n$(b)\nB\nd", "a ; cat ; c ; d"),
        ("cat <<E | while read x; do a; done\nrm x\nE", "cat ; read x ; a"),
        ("case $x in a|b) c;; *) d;; esac", "c ; d"),
        ("x=$(case $y in a) b;; esac)", "b"),
        ("for ((i=0; i<3; i++)); do a; done; time (b)", "a ; b"),
        ("[[ -f a && b < c ]] && d", "[[ -f a '&&' b '<' c ']]' ; d"),
        ("trap 'rm x' EXIT; a", "trap 'rm x' EXIT ; a ; rm x"),
        ("for x do a; done; for x\nin b c\ndo d $x; done", "a ; d b ; d c"),
        ("for x in a; { b $x; }; select x in a; do c $x; done", "b a ; c $x"),
        ("if a; then cat <<E; b\nfi\nE\nelif c; then d; else e; fi", "a ; cat ; b ; c ; d ; e"),
        ("if [[ -f a ]] then { b; } fi; until ((i)) do c; done", "[[ -f a ']]' ; b ; (( \"((i))\" ; c"),
        ("! { a; }; !  (b); time if c; then d; fi", "a ; b ; c ; d"),
        ("case b in\n (a | b) c\n ;;\n d) ;; *) e\nesac; case a in esac", "c"),
        ("function f { a; }; function g ( )\n(b); function h (c); f; g; h", "a ; b ; c"),
        ("echo fi done } esac; x=1 done", "echo fi done '}' esac ; done"),
        ("f() { a; rm x", "not understood: a ; rm x"),
        ("case a in b) c; rm x", "not understood: c ; rm x"),
        ("for d in a b; do rm $d; done; fi", "not understood: rm a ; rm b"),
        ("if a; then fi; rm x", "not understood: a ; rm x"),
        ("a;; rm x", "not understood: a ; rm x"),
        ("if a; then rm x", "not understood: a ; rm x"),
        ("echo 'a; rm x", "not understood: echo a ; rm x"),
        ("a && ) rm x", "not understood: a ; rm x"),
        ("a |", "not understood: a"),
    ];
    check(&rows, understood);
}

#[test]
fn process_substitutions_past_the_nesting_limit_end() {
    let script = parse(&format!("{}ls{}; rm x", "cat <(".repeat(40), ")".repeat(40)));
    assert!(!script.understood && outline(&script).ends_with("rm x"));
}

#[test]
fn paths_become_places() {
    let rows = [
        ("rm ./src/../a", "repo:a"),
        ("cd src && rm a", "repo:src/a"),
        ("(cd src); rm a", "repo:a"),
        ("pushd src; popd; rm a", "repo:a"),
        ("cd src; cd -; rm a", "repo:a"),
        ("cd src || exit 1; rm a", "repo:src/a"),
        ("cd a || cd b; rm c", "?"),
        ("cd \"$X\"; rm a", "?"),
        ("cd; rm a", "~/a"),
        ("rm ..", "~"),
        ("rm ~/app/a", "repo:a"),
        ("rm $HOME/.ssh", "~/.ssh"),
        ("rm \"$PWD/a\"", "repo:a"),
        ("cd src; rm $(pwd)/a", "repo:src/a"),
        ("cd src; rm \"$(git rev-parse --show-toplevel)/a\"", "repo:a"),
        ("rm ${TMPDIR:-/var}/a", "temp:a"),
        ("rm /tmp/../etc", "/etc"),
        ("rm /private/var/folders/a/b/T/c", "temp:c"),
        ("d=$(mktemp -d); cd \"$d\" && rm a", "temp:mktemp.0/a"),
        ("rm /tmp/a.$$", "temp:a.$$"),
        ("rm $X/a", "?"),
        ("rm ./$X", "?"),
        ("for f in src/*.py; do rm \"$f\"; done", "repo:src/*.py"),
        ("git -C src rm a", "repo:src/a"),
        ("env -C /tmp rm a", "temp:a"),
        ("ssh h 'cd /home/dev/app && rm a'", "/home/dev/app/a"),
        ("ssh h rm a", "?"),
        ("docker run --rm i rm /etc", "temp:etc"),
        ("docker run -v \"$PWD\":/w -w /w i rm src", "repo:src"),
        ("docker run -v data:/d i rm /d/a", "/var/lib/docker/volumes/data/a"),
        ("Remove-Item .\\src\\a", "repo:src/a"),
        ("Remove-Item \"$env:TEMP\\a\"", "temp:a"),
        ("Remove-Item (Join-Path $env:TEMP 'a')", "temp:a"),
        ("rmdir /S /Q %TEMP%\\a", "temp:a"),
        ("del C:\\data\\a", "C:/data/a"),
    ];
    check(&rows, |line| shown(&parse(line).commands.last().unwrap().args.last().unwrap().place));
}

#[test]
fn the_work_tree_wins_over_the_directories_around_it() {
    let at = |root, path| shown(&Context { root, cwd: root, home: None, read: &|_| None }.place(path));
    assert_eq!(at("/tmp/a/app", "src"), "repo:src");
    assert_eq!(at("/tmp/a/app", ".."), "/tmp/a");
    assert_eq!(at("/tmp/a/app", "/tmp/b"), "temp:b");
    assert_eq!(at("C:/app", "c:\\APP\\src"), "repo:src");
    assert_eq!(at("C:/app", "/c/app/src"), "repo:src");
    assert_eq!(at("C:/app", "C:\\Users\\a\\AppData\\Local\\Temp\\b"), "temp:b");
    assert_eq!(Place::Repo("a".into()).join("../b"), Place::Repo("b".into()));
    assert_eq!(Place::Repo("a".into()).join("../.."), Place::Unknown);
}

#[test]
fn redirections_apply_in_order() {
    let output = |output: &Output| match output {
        Output::File { target, append } => format!("{}{}", if *append { ">>" } else { ">" }, target.text),
        other => format!("{other:?}"),
    };
    let rows = [
        ("a >f 2>&1", ">f >f"),
        ("a 2>&1 >f", ">f Shown"),
        ("a &>>f", ">>f >>f"),
        ("a 2>&1 | b", "Pipe(1) Pipe(1)"),
        ("a |& b $(c)", "Pipe(2) Pipe(2)"),
        ("a 2>/dev/null >&2", "Hidden Hidden"),
        ("a && b >f", "Shown Shown"),
        ("{ a; b; } >f", ">f Shown"),
        ("exec 2>f; a", "Shown >f"),
        ("x=$(a)", "Hidden Shown"),
        ("bash -c a | b", "Pipe(2) Shown"),
        ("a *> $null; Get-Date", "Hidden Hidden"),
    ];
    check(&rows, |line| {
        let command = parse(line).commands.into_iter().find(|command| command.program == "a").unwrap();
        format!("{} {}", output(&command.stdout), output(&command.stderr))
    });
}

#[test]
fn words_and_input_name_their_source() {
    for line in [
        "rm $(ls)",
        "ls | xargs rm",
        "ls | while read f; do rm \"$f\"; done",
        "while read f; do rm $f; done < <(ls)",
        "for f in $(ls); do rm $f; done",
        "ls | xargs -I% sh -c 'rm %'",
        "Get-Date | % { Remove-Item $_.FullName }",
    ] {
        assert_eq!(parse(line).commands.last().unwrap().args[0].fed_by, Some(0), "{line}");
    }
    assert_eq!(parse("T=a; psql <<E\nDROP $T\nE").commands[0].stdin, Input::Text("DROP a\n".into()));
    assert_eq!(parse("a | b").commands[1].stdin, Input::Pipe(0));
}

#[test]
fn variables_reach_the_commands_they_are_exported_to() {
    let rows = [
        ("A=1 b", "1"),
        ("A=1; b", "-"),
        ("export A=1; b", "1"),
        ("A=1 c; b", "-"),
        ("env A=1 sh -c b", "1"),
        ("export A=1; env -u A b", "-"),
        ("export A=1; ssh h b", "-"),
        ("$env:A = '1'; b", "1"),
    ];
    check(&rows, |line| {
        parse(line).commands.last().unwrap().variable("A").map_or("-".into(), |word| word.text.clone())
    });
}

#[test]
fn windows_lines_are_recognised_and_read() {
    let rows = [
        ("rm -Recurse -Force a,b", "remove-item -Recurse -Force a b"),
        (
            "gci -Recurse | ? { $_.Length -gt 0 } | ri",
            "get-childitem -Recurse ; where-object ; write-output $_ -gt 0 ; remove-item",
        ),
        (
            "if (Test-Path a) { Remove-Item a } else { Write-Host 'it''s gone' }",
            "test-path a ; remove-item a ; write-host 'it'\\''s gone'",
        ),
        ("$d = 'a','b'; Remove-Item $d", "remove-item a b"),
        ("foreach ($d in @('a','b')) { Remove-Item $d }", "write-output a b ; write-output a b ; remove-item a b"),
        ("Set-Location a; & 'C:\\bin\\Tool.exe' x", "set-location a ; tool x"),
        ("[System.IO.Directory]::Delete('a', $true)", "remove-item -Recurse a"),
        ("if exist a rd /s /q a", "rd /s /q a"),
        ("set D=a& del /s %D% & dir", "export D=a ; del /s a ; dir"),
        ("for /d %d in (a b) do rd /s %d", "rd /s a b"),
    ];
    check(&rows, understood);
    for line in [
        "echo 'Remove-Item a'",
        "grep -r Remove-Item .",
        "update-grub",
        r"echo 'it'\''s; del a'",
        "rmdir /tmp/a",
        "cat <<E\ndel /s a\nE",
    ] {
        assert_eq!(parse(line).commands[0].dialect, Dialect::Posix, "{line}");
    }
}
