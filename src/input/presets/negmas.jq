# A NegMAS trace of alternating offers, as CSV (NegMAS 0.16), one row at a time.
# To adapt it: dialint explain --mapping negmas > my.jq; dialint --from csv --map-file my.jq LOG

def fixed: ["", "time", "relative_time", "step", "negotiator", "offer", "responses", "state", "text", "data"];
def has_role: ascii_downcase | startswith("buyer") or startswith("seller");

# Utilities are floats, whose last digits are noise.
def worth: (sub(","; ".") | tonumber) * 1e12 | round / 1e12 | term;

# Any other column holds the utility of the party that it is named after.
with_entries(select(.key | startswith("Unnamed: ") | not) | if .key | ascii_downcase | IN(fixed[]) then .key |= ascii_downcase end)
| . as $row
| (keys_unsorted - fixed) as $parties
| if has("negotiator") and has("offer") | not then error("a NegMAS trace has the columns negotiator and offer") end
| {game: "negotiation", speaker: .negotiator, addressees: ($parties - [.negotiator])} as $act
| if .offer == "" or .offer == "None" then $act + {act: "withdraw"} else
    (.offer | sub("^[(\\[]\\s*"; "") | sub(",?\\s*[)\\]]$"; "") | gsub("\\b(?<word>None|True|False)\\b"; .word | ascii_downcase)) as $values
    | ($values | test("^[0-9.eE+-]+$") and ($parties + [$row.negotiator] | all(has_role))) as $is_price
    | (if $is_price then $values else "offer(\($values))" end) as $offer
    | [$parties[] | select(($is_price | not) and $row[.] != "") | "utility(\(term), \($offer), \($row[.] | worth))"] as $utilities
    | $act + {act: "propose", given: $utilities, content: $offer},
      (select(.state == "agreement")
       | {act: "accept", speaker: (.responses | capture("['\"](?<name>[^'\"]+)['\"]").name // $act.addressees[0]), addressees: .negotiator})
  end
