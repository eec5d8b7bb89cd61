//! Input that is built to exhaust the checker. Each ends in a verdict or a short error that names its limit.

use crate::support::{Folder, gzip, run};

#[track_caller]
fn ends(arguments: &[&str], input: impl AsRef<[u8]>, status: i32, words: &str) {
    let checked = run(&[arguments, &["--budget", "200000"]].concat(), input);
    assert!(checked.says(status, &[words]).out.len() + checked.err.len() < 5000);
}

fn told(content: &str) -> String {
    format!("question(a, b, p0)\ninform(b, a, {content})\n")
}

#[test]
fn deep_nesting_is_refused() {
    ends(&[], told(&"(".repeat(1_000_000)), 2, "limit of 200");
    ends(&[], told(&("not ".repeat(200_000) + "p")), 2, "limit of 200");
    ends(&["--from", "acl"], "(".repeat(1_000_000), 2, "limit of 200");
    ends(&["--map", "."], "[".repeat(1_000_000), 2, "limit of 200");
    ends(&["--from", "jsonl"], "{\"a\":".repeat(100_000), 2, "limit of 200");
    ends(&["--from", "json"], "{\"a\":".repeat(100_000), 2, "limit of 200");
    ends(
        &["--from", "jsonl"],
        format!("{{\"content\": {}{}}}", "[".repeat(100_000), "]".repeat(100_000)),
        2,
        "limit of 200",
    );
}

#[test]
fn the_deepest_formula_allowed_is_judged() {
    ends(&[], told(&format!("{}p0{}", "q <-> (".repeat(98), ")".repeat(98))), 0, "1 coherent");
    ends(&[], told(&format!("p0 and {}a{}", "f(".repeat(198), ")".repeat(198))), 0, "1 coherent");
}

#[test]
fn a_huge_statement_or_number_is_refused() {
    let huge = told(&"x".repeat(3 << 20));
    for format in ["lc", "jsonl", "csv"] {
        ends(&["--from", format], &huge[19..], 2, "limit of 1 MiB");
    }
    Folder::new().with("a.lc.gz", gzip(huge)).run(&["a.lc.gz"]).says(2, &["limit of 1 MiB"]);
    ends(&[], "propose(s, b, 1e999999)", 2, "limit of 28 digits");
}

#[test]
fn a_wide_conjunction_is_judged() {
    let parts: Vec<String> = (0..20_000).map(|n| format!("p{n}")).collect();
    run(&[], told(&parts.join(" and "))).says(0, &["1 coherent"]);
}

#[test]
fn what_cannot_be_worked_out_is_undecided() {
    ends(&[], format!("given p0 :- n(X), 1 / X > 2\n{}", told("n(0)")), 3, "divides by zero");
    ends(&[], format!("given p0, n(s(X)) :- n(X)\n{}", told("n(z)")), 3, "ever larger terms");
    ends(&[], format!("given n(f(X, X)) :- n(X)\n{}", told("n(z)")), 3, "ever larger terms");
    ends(&[], format!("given n(X + 1) :- n(X)\n{}", told("n(0)")), 3, "budget of 200000 steps");
}

#[test]
fn a_pigeonhole_formula_meets_the_budget() {
    let pigeons = |holes: usize| {
        let housed = (0..=holes).map(|pigeon| {
            format!("({})", (0..holes).map(|hole| format!("in({hole}, {pigeon})")).collect::<Vec<_>>().join(" or "))
        });
        format!("given functional in/2\n{}", told(&housed.collect::<Vec<_>>().join(" and ")))
    };
    ends(&[], pigeons(3), 1, "contradiction");
    ends(&[], pigeons(14), 3, "budget");
}

#[test]
fn bytes_that_are_no_text_are_refused_in_every_format() {
    let noise: Vec<u8> = (1..100_000_u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
    ends(&[], b"p({\xff\xfe;", 2, "not UTF-8");
    for format in ["lc", "jsonl", "json", "csv", "acl"] {
        ends(&["--from", format], &noise, 2, "error");
    }
}
