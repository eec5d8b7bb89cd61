# Slot questions and answers, from a corpus laid out like Schema-Guided Dialogue.
.[] | .dialogue_id as $id
| .turns[] | .speaker as $speaker
| .frames[] | .service as $service
| .actions[] | "slot(\($service | term), \(.slot | term)" as $slot
| {session: $id, game: "exchange", speaker: $speaker}
  + if .act == "REQUEST" then {act: "question", content: "\($slot), Value)"}
    elif .act == "INFORM" then {act: "inform", content: "\($slot), \(.canonical_values[0] | term))"}
    else empty end
