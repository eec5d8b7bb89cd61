# The chat messages of Microsoft.Extensions.AI, which Agent Framework for .NET uses. The keys are in camelCase, or in
# PascalCase with the serialiser's own defaults. One message may hold a call, its result and the text that follows.
def kind: .["$type"] // "";
def is_call: kind | . == "functionCall" or endswith("ToolCall");
def is_result: kind | . == "functionResult" or endswith("ToolResult");
# A call that waits for approval is written again once it has been approved or rejected.
def is_hidden: kind | IN("reasoning", "usage") or contains("Approval");
def is_shown: kind | IN("text", "data", "uri", "error", "hostedFile", "hostedVectorStore");

def content: [.[] | select(is_shown) | if kind == "text" then {text: (.text // .Text // empty)} end];

def call:
  {id: (.callId // .CallId), name: (.name // .Name // kind), arguments: (.arguments // .Arguments // {}),
   provider: (kind != "functionCall")};

def result:
  ([.result, .Result, (.outputs // .Outputs | arrays | content) | values][0]) as $content
  | {role: "tool", tool_call_id: (.callId // .CallId), $content}
  + if any((.outputs // .Outputs)[]?; kind == "error") then {is_error: true}
    elif $content | isstring and startswith("Tool call invocation rejected.") then {status: "cancelled"}
    else {} end;

convert_messages(
  .[]
  | (.role // .Role | if . == "tool" then "system" end) as $role
  | (.createdAt // .CreatedAt) as $timestamp
  | if (.contents // .Contents) == null then . else
      .contents // .Contents | split_before(is_result)
      | (.[] | select(is_result) | result + {$timestamp}),
        (.[] | select(is_call or is_result or is_hidden or is_shown | not)
         | {role: "unreadable", content: "a part of the type `\(kind)` is not read, and may be a call"}),
        (map(select(is_call or is_shown)) | select(. != [])
         | {role: $role, content: content, tool_calls: [.[] | select(is_call) | call], $timestamp})
    end
)
