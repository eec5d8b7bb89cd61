# A chat history of Semantic Kernel for .NET. Its keys are in PascalCase, or in camelCase with the web's defaults.
def is_call: .["$type"] == "FunctionCallContent";
def is_result: .["$type"] == "FunctionResultContent";
def name: [.PluginName // .pluginName, .FunctionName // .functionName | values] | join("-");

def content:
  [.[] | select(is_call or .["$type"] == "ReasoningContent" | not)
   | if .["$type"] == "TextContent" then {text: (.Text // .text // empty)} end];

# The kernel turns each argument into text. The metadata may still have them as the model wrote them.
def call($metadata):
  (.Id // .id) as $id
  | (first($metadata["ChatResponseMessage.FunctionToolCalls"][]? | select((.Id // .id) == $id)
      | .Arguments // .arguments | strings) // .Arguments // .arguments // {}) as $arguments
  | {$id, name: name, $arguments};

def result:
  {role: "tool", tool_call_id: (.CallId // .callId), content: (if has("Result") then .Result else .result end)};

convert_messages(
  .[]
  | (.Role // .role | if isobject then .Label // .label end) as $role
  | (.Metadata // .metadata) as $metadata
  | (.Items // .items) as $items
  | if $items == null then .
    elif $role != "tool" then
      $items | split_before(is_result)
      | (.[] | select(is_result) | result),
        (map(select(is_result | not)) | select(. != [])
         | {role: $role, content: content, tool_calls: [.[] | select(is_call) | call($metadata)]})
    # The text beside a result is a copy of it.
    elif any($items[]; is_result) then $items[] | select(is_result) | result
    else {role: "tool", tool_call_id: $metadata["ChatCompletionsToolCall.Id"], content: ($items | content)}
    end
)
