"""Guards an agent's loop, through the stream of `dialint mediate`."""

import json
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from ._command import Error, Names, StrPath, Tools, binary, error_text, judging_flags, run, to_json
from ._finding import Finding

_COMMAND = ["mediate", "--lines", "--format=json", "--distrust-config"]
# A result that is missing or out of place is no reason to stop a later call. `check` reports those.
_ALLOWED = ["--allow=unanswered-call", "--allow=misplaced-result"]


@dataclass(frozen=True)
class Verdict:
    """What a guard says of a message or a call. It is true if it is `ok`."""

    ok: bool
    """Whether it was judged, and no denied rule fired."""
    findings: tuple[Finding, ...]
    """The errors and the warnings. For a message, they are those of its worst part."""

    @property
    def reason(self) -> str:
        """Why it is stopped, in words for the model. It is empty if the verdict is `ok`."""
        lines = []
        for finding in self.findings:
            if finding.level == "error" or finding.undecided:
                lines.append(f"{finding.message} [{finding.rule}]")
                if finding.help:
                    lines.append(f"help: {finding.help}")
        return "\n".join(lines)

    def __bool__(self) -> bool:
        return self.ok


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    # Closing the pipes fails if a line could not be sent.
    with suppress(BrokenPipeError), process:
        pass
    process.wait()


def _call_message(tool: str, arguments: object, call_id: str | None) -> dict[str, object]:
    call = {"id": call_id, "name": tool, "arguments": {} if arguments is None else arguments}
    return {"role": "assistant", "tool_calls": [call]}


class Guard:
    """Follows one conversation, and says whether each call may run. Threads may share it.

    The options are those of `check`. Each method raises `Error` if it cannot read its message, or if the guard has
    died or is closed.
    """

    def __init__(
        self,
        *,
        tools: Tools = None,
        policies: Names = (),
        allow: Names = (),
        warn: Names = (),
        deny: Names = (),
        provider: str | None = None,
        config: StrPath | None = None,
    ) -> None:
        self._lock = threading.Lock()
        with ExitStack() as stack:
            options = stack.enter_context(judging_flags(tools, policies, allow, warn, deny, provider, config))
            self._arguments = [*_COMMAND, *_ALLOWED, *options]
            # It is None until a line has been sent.
            self._has_only_tried: bool | None = None
            self._try_policies([option.removeprefix("--policy=") for option in options])
            # A pipe that nobody reads would fill, and the command would then hang.
            self._errors = stack.enter_context(tempfile.TemporaryFile())
            self._processes = stack.enter_context(ExitStack())
            self._process = self._start()
            self._close = weakref.finalize(self, stack.pop_all().close)

    def add(self, message: object) -> Verdict:
        """Judges a message, and adds it to the conversation if it is `ok`.

        A message passes or is stopped whole. If it is stopped, run none of its calls, and answer each with the reason.
        """
        plain = message if isinstance(message, Mapping) else json.loads(to_json(message))
        if not isinstance(plain, Mapping):
            raise TypeError(f"expected one message, not a {type(message).__name__}")
        return self._verdict(self._exchange(plain))

    def check(self, tool: str, arguments: object = None) -> Verdict:
        """Says whether a call may be made next, and changes nothing. The arguments are a dict, or JSON text."""
        return self._call_verdict({**_call_message(tool, arguments, "dialint-try"), "dialint": "try"})

    def add_call(self, tool: str, arguments: object, call_id: str) -> Verdict:
        """Judges one call, and adds it to the conversation if it is `ok`. Use it in place of `add` for that call."""
        return self._call_verdict(_call_message(tool, arguments, call_id))

    def add_result(self, call_id: str, value: object, *, is_error: bool | None = None) -> Verdict:
        """Adds the result of a call. Unless `is_error` says, a text that starts with "error" is a failure."""
        try:
            content = value if isinstance(value, str) else to_json(value)
        except TypeError:
            # A tool may return any object, and frameworks then show the model its text.
            content = str(value)
        return self.add({"role": "tool", "tool_call_id": call_id, "content": content, "is_error": is_error})

    def close(self) -> None:
        """Ends the command."""
        self._close()

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [binary(), *self._arguments, "--color=never"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            # A program that catches Ctrl-C keeps its guard. The command ends with its input in any case.
            start_new_session=True,
        )
        self._processes.callback(_end, process)
        return process

    def _try_policies(self, named: list[str]) -> None:
        """Finds a policy that is broken, or is for another game, now and not at the first call."""
        trial = run(self._arguments, '{"role": "user", "content": "Hello."}\n')
        for line in trial.stderr.splitlines():
            if line.endswith(" checked nothing") and any(line.startswith(f"{name}:") for name in named):
                raise Error(f"{line}\nhelp: a guard needs a policy for the game tool-use")

    def _call_verdict(self, message: Mapping[str, object]) -> Verdict:
        reply = self._exchange(message)
        if reply["type"] == "noted":
            raise Error("the call was not judged; see whether the settings give a mapping that leaves it out")
        return self._verdict(reply)

    @staticmethod
    def _verdict(reply: Mapping[str, Any]) -> Verdict:
        match reply["type"]:
            case "verdict":
                return Verdict(reply["verdict"] == "coherent", tuple(map(Finding._from_json, reply["findings"])))
            case "finding":
                return Verdict(False, (Finding._from_json(reply),))
            case "noted":
                return Verdict(True, ())
            case _:
                raise Error(error_text(reply))

    def _exchange(self, message: Mapping[str, object]) -> dict[str, Any]:
        """Sends one line, and gives its one reply."""
        if "role" in message or "type" in message:
            # Rules about time need a stamp.
            message = {"timestamp": datetime.now(timezone.utc), **message}
        line = to_json(message).encode() + b"\n"
        with self._lock:
            if not self._close.alive:
                raise Error("the guard is closed")
            is_trial = message.get("dialint") == "try"
            if self._has_only_tried and not is_trial and self._process.poll() is None:
                # The first line of a stream decides its format, and a trial must not.
                self._processes.close()
                self._process = self._start()
            self._has_only_tried = is_trial and self._has_only_tried is not False
            assert self._process.stdin and self._process.stdout
            try:
                with suppress(BrokenPipeError):
                    self._process.stdin.write(line)
                    self._process.stdin.flush()
                reply = self._process.stdout.readline()
                if not reply.endswith(b"\n"):
                    status = self._process.wait()
                    self._errors.seek(0)
                    last_words = self._errors.read()[-2000:].decode(errors="replace")
                    raise Error(f"the guard has died with status {status}\n{last_words}".strip())
            except BaseException:
                # After an interrupt, the next reply would be taken for that of another line.
                self.close()
                raise
        parsed: dict[str, Any] = json.loads(reply)
        return parsed
