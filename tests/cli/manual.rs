//! The manual and the examples say what the binary does.

use std::fs;

use crate::support::{Folder, project, run, shell};

/// The example blocks of a page, as plain text.
fn blocks(page: &str) -> Vec<String> {
    let plain = |block: &str| {
        block
            .replace("\\&", "")
            .replace("\\-", "-")
            .replace("\\(aq", "'")
            .replace("\\(ha", "^")
            .replace("\\(ga", "`")
            .replace("\\e", "\\")
    };
    let roff = page.split("\n.EX\n").skip(1).filter_map(|rest| rest.split_once(".EE\n")).map(|(block, _)| plain(block));
    roff.chain(
        page.split("```console\n").skip(1).filter_map(|rest| rest.split_once("```")).map(|(block, _)| block.to_owned()),
    )
    .collect()
}

#[test]
fn each_command_in_the_manual_prints_what_is_shown() {
    let pages = fs::read_dir(project("man")).unwrap().map(|entry| entry.unwrap().path()).chain([project("README.md")]);
    let mut commands = 0;
    for block in pages
        .filter_map(|page| fs::read_to_string(page).ok())
        .flat_map(|page| blocks(&page))
        .filter(|block| block.starts_with("$ "))
    {
        for (command, shown) in
            format!("\n{block}").split("\n$ ").skip(1).map(|entry| entry.split_once('\n').unwrap_or((entry, "")))
        {
            assert_eq!(
                shell(&project(""), &format!("({command}) 2>&1")).out.trim_end(),
                shown.trim_end(),
                "$ {command}"
            );
            commands += 1;
        }
    }
    assert!(commands >= 10);
}

#[test]
fn an_example_is_incoherent_just_when_its_name_says_so() {
    let checked = run(&["--format", "json", "."], "");
    let sessions = checked.of_type("session");
    let transcripts: Vec<_> =
        sessions.iter().filter(|session| session["file"].as_str().unwrap().matches('/').count() == 1).collect();
    assert!(transcripts.len() >= 12);
    for session in transcripts {
        assert_eq!(
            session["verdict"] == "incoherent",
            session["file"].as_str().unwrap().ends_with("-bad.lc"),
            "{session}"
        );
    }
    run(&["soles-bad.lc", "--knowledge", "parts.pl"], "").says(0, &[]);
}

/// These files are the examples that `explain` prints; a unit test keeps them so.
#[test]
fn each_rule_fires_on_its_bad_example_and_not_on_the_repair() {
    let files: Vec<_> = fs::read_dir(project("examples/rules")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() >= 50);
    for file in files {
        let (name, text) = (file.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&file).unwrap());
        let options: Vec<&str> =
            text.lines().find_map(|line| line.strip_prefix("% dialint ")).unwrap().split(' ').collect();
        match name.strip_suffix("-bad") {
            Some(rule) => run(&options, &text).says(1, &[&format!("error[{rule}]")]),
            None => run(&options, &text).says(0, &[]),
        };
    }
}

#[test]
fn the_example_of_each_game_is_coherent() {
    for game in ["negotiation", "exchange", "contract-net", "dispute", "commitment"] {
        let explained = run(&["explain", game], "").out;
        run(&["--game", game, "--deny", "unfinished"], explained.split_once("\nExample\n").unwrap().1)
            .says(0, &["ended in success"]);
    }
}

#[test]
fn the_binary_holds_the_manual() {
    run(&["man", "notation"], "").says(0, &[".TH DIALINT\\-NOTATION 5"]);
    let folder = Folder::new();
    folder.run(&["man", "--install", "man"]).says(0, &[]);
    assert_eq!(
        fs::read(folder.0.path().join("man/man7/dialint-games.7")).unwrap(),
        fs::read(project("man/dialint-games.7")).unwrap()
    );
}

#[test]
#[ignore = "needs man"]
fn the_pages_are_clean_roff() {
    let checked = shell(
        &project("man"),
        "for page in *.[157]; do LC_ALL=C.UTF-8 MANWIDTH=100 man --warnings -l $page | head -1; done",
    );
    assert_eq!((checked.out.matches("DIALINT").count() >= 8, &*checked.err), (true, ""));
}
