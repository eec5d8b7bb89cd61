//! Holds the files that are made from the code to what the code now says. `UPDATE=1 cargo test --lib` rewrites them.

use std::path::Path;

use clap::CommandFactory;

use super::arguments::Cli;
use super::document::{Block, roff};
use super::explain;
use crate::games::rules::GENERAL;
use crate::games::{Catalog, Rule};

const SEE_ALSO: &str = "`dialint`(1), `dialint-notation`(5), `dialint-formats`(5), `dialint-game-files`(5), `dialint-games`(7), \
    `dialint-logic`(7), `dialint-live`(7), `dialint-performance`(7), `dialint-architecture`(7). `dialint man PAGE` shows any of them.";

fn hold(file: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).is_ok_and(|stored| stored == text),
        "{file} is stale: run `UPDATE=1 cargo test --lib`"
    );
}

fn page(name: &str, section: u8, summary: &str, body: &str) -> String {
    let (name, see_also) =
        (name.replace('-', "\\-"), roff(&[Block::Title("See also".into()), Block::Paragraph(SEE_ALSO.into())]));
    format!(
        ".TH {} {section} \"\" dialint\n.nh\n.ad l\n.SH NAME\n{name} \\- {summary}\n{body}{see_also}",
        name.to_uppercase()
    )
}

/// A command's options, without those that `main` has in the same words.
fn options(command: &clap::Command, main: Option<&clap::Command>) -> String {
    let is_shared = |argument: &&clap::Arg| {
        main.is_some_and(|main| {
            main.get_arguments()
                .any(|other| other.get_id() == argument.get_id() && other.get_help() == argument.get_help())
        })
    };
    let own = clap::Command::new("dialint")
        .disable_help_flag(true)
        .args(command.get_arguments().filter(|argument| !is_shared(argument)).cloned());
    let mut text = Vec::new();
    clap_mangen::Man::new(own).render_options_section(&mut text).unwrap();
    let lines =
        str::from_utf8(&text).unwrap().lines().filter(|line| !line.contains(".ds Aq") && *line != ".SH OPTIONS");
    lines.map(|line| format!("{}\n", line.replace("\\*(Aq", "'").replace(".SH", ".SS"))).collect()
}

#[test]
fn the_page_on_the_command_is_current() {
    let paragraph = |text: &str| Block::Paragraph(text.into());
    let mut main = Cli::command().disable_help_flag(true).disable_help_subcommand(true).disable_version_flag(true);
    main.build();
    let mut body = roff(&[
        Block::Title("Synopsis".into()),
        paragraph("`dialint` [OPTIONS] [PATH]..."),
        paragraph("`dialint` COMMAND [OPTIONS] [ARGUMENTS]"),
        Block::Title("Description".into()),
        paragraph(
            "Replays each session of a transcript through its dialogue game, and explains the first incoherent act. A folder is \
             searched for `.lc` files, in sorted order, and a `.gz` file is unpacked as it is read. Findings go to standard \
             output. Input errors and one summary line go to standard error. An input error ends that input, but no other.",
        ),
        Block::Title("Options".into()),
    ]);
    body += &(options(&main, None)
        + &roff(&[
            Block::Title("Commands".into()),
            paragraph("Each command that reads a transcript also takes the options for judging and input."),
        ]));
    for command in main.get_subcommands() {
        let about = command.get_long_about().or(command.get_about()).unwrap().to_string().replace("\n\n", ". ");
        body += &roff(&[
            Block::Heading(format!("dialint {}", command.get_name())),
            paragraph(&format!("{}.", about.trim_end_matches('.'))),
        ]);
        body += &options(command, Some(&main));
    }
    let statuses = [
        ("2", "Bad usage, an input error, or output that could not be written."),
        ("1", "A denied rule fired."),
        ("3", "A session is undecided."),
        ("0", "Coherent."),
        ("130, 143", "Interrupted or terminated. The findings so far are complete, and a report's document is closed."),
        ("141", "The reader of the output went away before all the input was checked, and nothing had been found."),
    ];
    let ending = [Block::Title("Exit status".into()), paragraph("Of the first four, the first that applies.")];
    body += &roff(
        &ending
            .into_iter()
            .chain(statuses.map(|(status, meaning)| Block::Item(status.into(), meaning.into())))
            .collect::<Vec<_>>(),
    );
    hold("man/dialint.1", &page("dialint", 1, "check what agents say to each other", &body));
}

#[test]
fn the_page_on_the_games_is_current() {
    let catalog = Catalog::default();
    let judging = [
        "A session's game is the one that `--game` names, else that of its `game` statement, else the one that its first act opens. Acts are \
         numbered from 1 in each session, whether or not they stand.",
        "Each check is a rule with a level: `deny`, `warn` or `allow`. The flags of those names change it, and a comment `dialint: allow RULE` \
         allows a rule for the next act alone. Rules are tried in the order listed. The first denied rule that fires makes the act incoherent, \
         and the act changes nothing. After any other the act goes on, unless it cannot take effect; then it is skipped.",
        "After its first incoherent act a session is read but not judged, unless `--all` is given. It ends in success, in failure or still \
         open, by the state that it reached. These rules belong to every game:",
    ];
    let mut blocks = vec![Block::Title("Judging".into())];
    blocks.extend(judging.map(|text| Block::Paragraph(text.into())).into_iter().chain(GENERAL.map(explain::rule_row)));
    blocks.extend(catalog.games().flat_map(|game| explain::game(game.book())));
    blocks.push(Block::Title("Rules".into()));
    blocks.extend(
        explain::distinct_rules(&catalog)
            .filter(|rule| !rule.bad.is_empty())
            .flat_map(|rule| explain::rule(rule, &catalog)),
    );
    hold("man/dialint-games.7", &page("dialint-games", 7, "the dialogue games and their rules", &roff(&blocks)));
}

#[test]
fn each_built_in_rule_has_its_two_examples() {
    let catalog = Catalog::default();
    for Rule { name, catches, why, bad, good, .. } in
        GENERAL.into_iter().chain(catalog.built_in().iter().flat_map(|game| &game.book().rules))
    {
        assert!([&**catches, why, bad, good].iter().all(|text| !text.is_empty()), "{name} is not documented");
        let command = format!("% dialint --deny {name}{}", if name == "banned" { " --all --ban-after 1" } else { "" });
        hold(&format!("examples/rules/{name}-bad.lc"), &format!("% {catches}\n{command}\n{bad}\n"));
        hold(&format!("examples/rules/{name}.lc"), &format!("% The repair of {name}-bad.lc.\n{command}\n{good}\n"));
    }
}
