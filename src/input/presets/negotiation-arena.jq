# The game_state.json of NegotiationArena's buy-and-sell game. Player 0 sells, and the price is the amount of ZUP.
# To adapt it: dialint explain --mapping negotiation-arena > my.jq; dialint --from json --map-file my.jq LOG

def parties: ["seller", "buyer"];

(.game_state // error("a NegotiationArena log has a game_state"))[]
| select(.player_public_info_dict)
| .turn as $turn
| .player_public_info_dict
| {game: "negotiation", speaker: parties[$turn], addressees: parties[1 - $turn]} + (
    # A rejection ends this game, so it is a withdrawal.
    {ACCEPT: {act: "accept"}, REJECT: {act: "withdraw"}}[.["player answer"] // "" | ascii_upcase | gsub("\\s"; "")]
    // {act: "propose", content: ([.["newly proposed trade"] | .. | .ZUP? // empty] | first)}
  )
