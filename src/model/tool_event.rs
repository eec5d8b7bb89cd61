//! What happens between a model and its tools. A chat log, an MCP log, a trace and a hook's event all become these
//! events, and no rule knows which it was.

use crate::logic::{Name, Term};
use crate::source::Data;

#[derive(Clone, Debug, PartialEq)]
pub enum ToolEvent {
    /// One tool's declaration, in any provider's form.
    Declare {
        tool: Data,
        namespace: Option<Name>,
    },
    /// All the text of one message. The system's text is anything that the model is shown and that takes nobody's turn.
    Text {
        author: Author,
        text: Data,
    },
    Call(ToolCall),
    Result(ToolResult),
    /// A call or a result that could not be read. It leaves the session undecided.
    Unreadable {
        message: String,
        help: String,
    },
    /// A fact about the form of the log. It is no act: it is not counted or shown, and policies do not see it.
    Detail(LogDetail),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    System,
    User,
    Model,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    /// Text or a number, compared exactly.
    pub id: Option<Term>,
    pub tool: Name,
    /// It tells apart two declared tools that have one name.
    pub namespace: Option<Name>,
    /// `None` if the log does not record them.
    pub arguments: Option<Data>,
    pub kind: CallKind,
}

/// Who runs a call, and whether the dialogue has to wait for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallKind {
    /// Its result must come before the user speaks or the model's next message starts.
    #[default]
    Blocking,
    /// The dialogue may go on without its result, and it may be answered more than once.
    Background,
    /// The provider runs it within the model's own message, so the client neither declares nor answers it.
    Provider,
    /// A simulated user makes it, with tools of its own. The model is never shown it, so only policies judge it.
    User,
    /// A sub-agent makes it. The model is never shown it either.
    SubAgent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The id of the call that it answers.
    pub id: Option<Term>,
    /// Most logs leave this out. It is then the tool of the matching call.
    pub tool: Option<Name>,
    pub status: Status,
    /// As the log has it, or `None` if the log does not record it. `input::tool_result::value` unwraps it.
    pub content: Option<Data>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// The tool is still at work, and a later result will say how it ended.
    Running,
    /// The call was rejected or cancelled before the tool started. Policies see this as an error.
    NeverRan,
}

/// What providers care about in a history, and the dialogue itself does not.
#[derive(Clone, Debug, PartialEq)]
pub enum LogDetail {
    /// An entry names a parent that is not in the file, so a resumed session loses everything before it.
    LostParent,
    /// A text block in a list of parts, with no character at all.
    EmptyText,
    /// A message whose content is null, the empty text or the empty list, and which has no calls.
    EmptyMessage,
    /// A tool is declared under a name that an earlier one of the same list has.
    RepeatedTool(Name),
    /// An image or another file that is held inline, and so gives no `Text`.
    Attachment,
    /// The model's private reasoning.
    Reasoning { has_id: bool, is_signed: bool },
    /// The call that follows holds its arguments in a string, where its API wants an object.
    ArgumentsAsText,
    /// The call that follows is in Gemini's shape, and has no `thoughtSignature`.
    UnsignedCall,
}

impl LogDetail {
    /// Whether it takes a place among the messages, and so can stand between a call and its result.
    pub fn is_content(&self) -> bool {
        matches!(self, LogDetail::Attachment | LogDetail::EmptyMessage)
    }
}

/// The shape of a provider's messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    ChatCompletions,
    Responses,
    Anthropic,
    Bedrock,
    Gemini,
}

/// The message of a provider's history that holds an event. One message may hold several authors' events, as when
/// Anthropic has a result in the user's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SentMessage {
    /// The sequence number of the message, or of the item of the Responses API.
    pub index: u32,
    pub role: MessageRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageRole {
    System,
    User,
    Model,
    Tool,
}

/// An event, and where it stands in its log.
#[derive(Clone, Debug, PartialEq)]
pub struct LoggedEvent {
    pub event: ToolEvent,
    /// The name of the model's message that holds it, where the log tells one message from the next.
    pub message: Option<Term>,
    /// It is not in the history that the model would be sent next: it was rewound, taken back or compacted away.
    /// It did happen, so policies see it, but no rule on pairing or on providers applies.
    pub is_abandoned: bool,
    /// `None` where the log does not hold the messages as a provider gets them.
    pub sent_in: Option<SentMessage>,
}

impl From<ToolEvent> for LoggedEvent {
    fn from(event: ToolEvent) -> LoggedEvent {
        LoggedEvent { event, message: None, is_abandoned: false, sent_in: None }
    }
}

/// What a reader knows of a whole session before its first event.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogInfo {
    /// It goes on from a history that it does not hold, so a result before its first call is no orphan.
    pub starts_late: bool,
    /// The model was shown more than the log holds, so no id can be called made up.
    pub lacks_context: bool,
    /// It records calls and results, but nothing that the user or the model says.
    pub lacks_text: bool,
    /// The shape in which the messages are sent to a provider, if the log holds them in that shape.
    pub api: Option<Api>,
    /// The model that the log names.
    pub model: Option<Name>,
    /// It is the body of a request: its messages stand beside a `model` or `tools`, and with nothing that a run adds.
    pub is_request: bool,
    /// It is a coding agent's own file, which the agent tidies before it sends the messages.
    pub is_session_file: bool,
    /// `dialint fix` can rewrite a log of this format.
    pub is_repairable: bool,
}

/// How the notation spells what has no act of its own there.
pub mod spelling {
    /// The speaker of a result that does not name its tool.
    pub const ANY_TOOL: &str = "tool";
    /// These follow `in`, in place of the name of a message.
    pub const BACKGROUND: &str = "background";
    pub const PROVIDER: &str = "provider";
    pub const ABANDONED: &str = "abandoned";
    pub const NEVER_RAN: &str = "skipped";
    pub const STOPPED: &str = "stopped";
    /// These follow `given`. A partial log both starts late and lacks context, and one of calls only is partial.
    pub const CALLS_ONLY: &str = "calls_only";
    pub const PARTIAL_LOG: &str = "partial_log";
    pub const PARTIAL_CONTEXT: &str = "partial_context";
    pub const ALL_TOOLS_DECLARED: &str = "all_tools_declared";
}
