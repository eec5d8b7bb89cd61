//! The formats that CI services read.

use serde_json::Value;

use crate::support::{Folder, SHOES, json, run};

const ODD_NAME: &str = "a b,c:%.lc";

fn odd() -> Folder {
    let transcript = "session '<&\"\\n::error::\\u{1b}[2J'\nquestion(ann, bob, p('{0}'))\ninform(bob, ann, p(['100%']))\nsession ok: propose(s, b, 4)\n";
    Folder::new().with(ODD_NAME, transcript).with("bad.lc", "propose(")
}

fn document(folder: &Folder, format: &str) -> Value {
    serde_json::from_str(&folder.run(&["--format", format, "."]).out).unwrap()
}

#[test]
fn json_has_the_promised_fields() {
    let expected = r#"{"type":"finding","level":"error","rule":"no-concession","file":"<stdin>","line":1,"column":85,"session":null,"game":"negotiation","act":4,"agent":"b","message":"buyer b lowered its offer from 30 to 20","help":"b may offer more than 30, up to 35, or accept 35","related":[{"act":2,"file":"<stdin>","line":1,"column":37,"message":"b's standing offer"}]}
{"type":"session","file":"<stdin>","session":null,"game":"negotiation","acts":4,"verdict":"incoherent","end":"open"}
"#;
    assert_eq!(json(&[], SHOES).out, expected);
}

#[test]
fn a_terminal_gets_no_escape_code_from_a_transcript() {
    let hostile = "given buyer('\x1b[2J')\npropose(s, '\x1b[2J', 4); propose('\x1b[2J', s, 5) % \x07\n";
    for arguments in
        [&["--statistics"][..], &["--format", "short"], &[], &["trace"], &["next"], &["mediate"], &["--ban-after", "1"]]
    {
        let shown = run(arguments, hostile);
        assert!(shown.out.contains("[2J") && !(shown.out + &shown.err).contains(['\x1b', '\x07']), "{arguments:?}");
    }
}

#[test]
fn a_github_annotation_is_one_escaped_line() {
    let out = odd().run(&["--format", "github", "."]).out;
    let lines: Vec<&str> = out.lines().collect();
    assert!(lines[0].starts_with("::error file=a b%2Cc%3A%25.lc,line=3,endLine=3,col=18,endColumn=28,title=dialint (irrelevant)::bob says p(['100%25'])"), "{out}");
    assert!(lines[0].contains("%0Ahelp: ") && lines[1].starts_with("::error file=bad.lc,line=1") && lines.len() == 2);
}

#[test]
fn sarif_has_rule_help_related_locations_and_escaped_text() {
    let run = &document(&odd(), "sarif")["runs"][0];
    let result = &run["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b%2Cc%3A%25.lc");
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 2);
    assert!(
        result["message"]["text"]
            .as_str()
            .unwrap()
            .starts_with("bob says p(\\['100%'\\]), which does not answer p('{{0}}')")
    );
    assert!(run["tool"]["driver"]["rules"][0]["help"]["text"].as_str().unwrap().contains("This breaks it"));
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(
        document(&Folder::new().with("a.lc", "propose(s, b, 4)"), "sarif")["runs"][0]["results"],
        Value::Array(Vec::new())
    );
}

#[test]
fn junit_is_well_formed_with_a_case_for_each_session() {
    let script = "dialint --format junit . | python3 -c 'import sys, xml.etree.ElementTree as x; r = x.parse(sys.stdin).getroot(); \
        print(r.attrib, [(c.get(\"name\")[:3], [e.tag for e in c]) for c in r.iter(\"testcase\")])'";
    let expected = "{'name': 'dialint', 'tests': '3', 'failures': '1', 'errors': '1'} [('<&\"', ['failure']), ('ok', []), ('inp', ['error'])]\n";
    assert_eq!(odd().shell(script).out, expected);
}

#[test]
fn a_gitlab_fingerprint_survives_a_moved_line_and_tells_twins_apart() {
    let fingerprints = |text: String| {
        let issues = document(&Folder::new().with("a.lc", text), "gitlab");
        issues
            .as_array()
            .unwrap()
            .iter()
            .map(|issue| issue["fingerprint"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let twins = fingerprints(format!("{SHOES}end\n{SHOES}"));
    assert_ne!(twins[0], twins[1]);
    assert_eq!(twins, fingerprints(format!("% a title\n\n{SHOES}end\n\n{SHOES}")));
    assert_eq!(fingerprints("propose(s, b, 4)".into()), [""; 0]);
}

#[test]
fn statistics_count_by_rule_agent_and_ending() {
    let counted =
        json(&["--statistics", "shoes-bad.lc", "shoes-bad.lc", "chores.lc"], "").of_type("statistics").remove(0);
    assert_eq!(
        [&counted["rules"]["no-concession"]["errors"], &counted["agents"]["b"]["errors"], &counted["endings"]["open"]],
        [2, 2, 2]
    );
    assert_eq!(counted["verdicts"]["coherent"], 1);
}
