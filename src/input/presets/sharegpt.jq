# A row of a data set in ShareGPT's format. Calls are turns of their own, as LLaMA-Factory has them, or stand between
# tags in the model's text, as Hermes has them. A turn has `from` and `value`, or `role` and `content`.
def tagged($tag): [match("<\($tag)>(.*?)</\($tag)>"; "gs").captures[0].string];

def with_calls($texts):
  (try [$texts[] | fromjson | if isarray then .[] end | {name, arguments: (.arguments // .parameters // {})}]
   catch null) as $calls
  | if $calls then . + {tool_calls: $calls} else {role: "unreadable", content: "this call is not valid JSON"} end;

# Hermes wraps a result in an object that names its tool.
def response: (fromjson? | objects | select(.name and has("content")) | {name, content, is_for_one: true}) // {content: .};

def turn:
  if has("from") then . else .from = .role | .value = .content end
  | (.value | if isstring then tagged("tool_call") else [] end) as $tagged
  | if .tool_calls or .tool_call_id then
      {role: (.from | if . == "gpt" then "assistant" end), content: .value, tool_calls, tool_call_id}
    elif .from == "function_call" then
      .value as $value
      | {role: "assistant"}
      | with_calls(if $tagged != [] then $tagged elif $value | isstring then [$value | if startswith("<think>") then split("</think>")[-1] end]
                   else [$value | tojson] end)
    elif .from | IN("gpt", "assistant", "chatgpt", "model") then
      if $tagged == [] then {role: "assistant", content: .value}
      else {role: "assistant", content: (.value | gsub("<tool_call>.*?</tool_call>"; ""; "s"))}
        | with_calls($tagged)
      end
    elif .from | IN("observation", "tool", "function_response") then
      {role: "tool"} + (.value | (strings | tagged("tool_response")[] | response) // {content: .})
    else {role: .from, content: .value}
    end;

.messages = (.conversations // .messages) | del(.conversations)
| convert_messages([.[] | turn] | share_results | del(.is_for_one))
