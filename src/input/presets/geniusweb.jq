# The trace of one GeniusWeb session of alternating offers. Offers are judged by the utilities that it carries.
# To adapt it: dialint explain --mapping geniusweb > my.jq; dialint --from json --map-file my.jq LOG

def acts: {Offer: "propose", Accept: "accept", EndNegotiation: "withdraw"};

(.SAOPState // .)
| (.connections // []) as $parties
| (.actions // empty)[]
| keys_unsorted[0] as $kind
| .[$kind]
| (if .bid then {bid: [.bid.issuevalues]} | term else null end) as $bid
| {
    game: "negotiation",
    given: [.utilities // {} | to_entries[] | select($bid) | "utility(\(.key | term), \($bid), \(.value | term))"],
    act: (acts[$kind] // $kind),
    speaker: .actor,
    addressees: (if $parties | all(type == "string") then $parties - [.actor] else [] end),
    content: $bid
  }
