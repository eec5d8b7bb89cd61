//! `dialint.toml`.

use crate::support::{Folder, SHOES, example};

#[test]
fn settings_are_found_upward_and_flags_win() {
    let folder = Folder::new()
        .with("dialint.toml", "\u{feff}# levels\r\nAllow = 'no-concession'\r\n")
        .with("deep/er/a.lc", SHOES);
    folder.shell("cd deep/er && dialint a.lc").says(0, &[]);
    folder.shell("cd deep/er && dialint --deny no-concession a.lc").says(1, &[]);
    folder.run(&["--no-config", "."]).says(1, &[]);
}

#[test]
fn an_override_holds_for_its_paths_and_files_are_beside_the_settings() {
    let settings = r#"
        knowledge = ["parts.pl"]
        games = ["loan.game"]
        buyer = "ann"
        [[overrides]]
        paths = ["runs"]
        from = "csv"
        map = '{act: "propose", speaker: .who, content: .ask}'
        warn = ["overshoot"]
        [[overrides]]
        paths = "*.loan.lc"
        game = "loan"
    "#;
    let folder = Folder::new()
        .with("p/own.toml", settings)
        .with("p/parts.pl", example("parts.pl"))
        .with("p/loan.game", example("games/loan.game"))
        .with("p/soles.lc", example("soles-bad.lc"))
        .with("p/x/a.loan.lc", "return(a, b, book(c))")
        .with("p/runs/1.csv", "Week 1\nwho,ask\nbob,4\nann,5\n");
    let checked = folder.json(&["--config", "p/own.toml", "p"]);
    assert_eq!(
        (checked.says(1, &["\"overshoot\""]).faults(), checked.of_type("session").len()),
        (vec!["1:not-borrowed".into()], 3)
    );
}

#[test]
fn a_mistake_is_shown_at_its_place() {
    let mistakes = [
        ("\nbuyers = 'a'", "dialint.toml:2:1", "the nearest is `buyer`"),
        ("deny = ['unfinshed']", "dialint.toml:1:9", "`unfinished`"),
        ("all = 'yes'", "dialint.toml:1:7", "true or false"),
        ("game = negotiation", "dialint.toml:1:8", "not valid TOML"),
        ("knowledge = 'gone.pl'", "dialint.toml:1:13", "gone.pl: cannot open"),
        ("[[overrides]]\ngame = 'exchange'", "dialint.toml:1:1", "no `paths`"),
        ("[[overrides]]\npaths = 'none'\nfrom = 'cvs'", "dialint.toml:3:8", "`csv`"),
    ];
    for (settings, place, words) in mistakes {
        Folder::new().with("dialint.toml", settings).with("a.lc", SHOES).run(&["a.lc"]).says(2, &[place, words]);
    }
}
