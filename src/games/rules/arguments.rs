//! Rules about arguments.

rule! {
    REPEATED_ARGUMENT = "repeated-argument", Deny, skips;
    catches: "An argument that either party has made before, even if it was retracted.",
    why: "It cannot change who wins, and lets a dispute go round for ever.",
    bad: "given attacks(b, a)\nclaim(pro, con, a)\nargue(con, pro, b)\nargue(pro, con, a)",
    good: "given attacks(b, a), attacks(c, b)\nclaim(pro, con, a)\nargue(con, pro, b)\nargue(pro, con, c)",
}

rule! {
    SELF_ATTACK = "self-attack", Deny;
    catches: "An argument that conflicts with itself, or with the speaker's other arguments on the table.",
    why: "A position that defeats itself cannot be won. The speaker should retract the older argument first.",
    bad: "given :- new, old\nclaim(pro, con, safe because new)\nargue(con, pro, not safe because fast)\nargue(pro, con, not fast because old)",
    good: "given :- new, old\nclaim(pro, con, safe because new)\nargue(con, pro, not safe because fast)\nargue(pro, con, not fast because heavy)",
}

rule! {
    NO_ATTACK = "no-attack", Deny;
    catches: "An argument that attacks none of the other party's, or only those already defeated.",
    why: "It is beside the point: whether or not it is true, the claim stands as it did.",
    bad: "claim(pro, con, safe because airbag)\nargue(con, pro, ugly because green)",
    good: "claim(pro, con, safe because airbag)\nargue(con, pro, not airbag because old)",
}
