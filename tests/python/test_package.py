"""`check`, `fix` and `Guard`, as the installed wheel has them."""

import copy
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import anthropic.types
import dialint
import openai.types.chat
import pytest
from dialint._command import binary
from google.genai import types as gemini

USER = {"role": "user", "content": "Cancel order B2."}
GET_ORDER = {"name": "get_order", "parameters": {"type": "object", "required": ["order_id"]}}
BUDGET = """act call(_, refund, {amount: N})
  deny over when sum(A, earlier(call(_, refund, {amount: A}))) + N > 100: "too much"
"""


def calls(*made):
    tool_calls = [
        {"id": call_id, "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        for call_id, tool, arguments in made
    ]
    return {"role": "assistant", "tool_calls": tool_calls}


def result(call_id, value):
    return {"role": "tool", "tool_call_id": call_id, "content": json.dumps(value)}


def rules(answer):
    return [finding.rule for finding in answer.findings]


def test_the_package_is_typed_and_finds_its_own_command():
    assert Path(binary()).parent == Path(sys.executable).parent
    assert Path(dialint.__file__).with_name("py.typed").exists()


def test_a_report_has_each_finding_with_its_place():
    good = [USER, calls(("c1", "get_order", {"order_id": "B2"})), result("c1", "here")]
    assert dialint.check(good, tools=[GET_ORDER]) == dialint.Report("coherent", ())
    report = dialint.check([USER, calls(("c1", "get_order", {})), USER], tools=[GET_ORDER])
    assert not report and not report.ok and report.verdict == "incoherent"
    assert rules(report) == ["bad-arguments", "unanswered-call"]
    assert report.findings[0].pointer.startswith("/1/tool_calls/0") and report.findings[1].fixable
    assert "error[bad-arguments]: " in str(report) and "help: " in str(report)


def test_levels_policies_and_requests_are_passed_on(orders):
    messages = [USER, calls(("c1", "cancel_order", {"order_id": "B2"})), result("c1", "done")]
    assert dialint.check(messages, tools=[]).ok
    assert rules(dialint.check(iter(messages), policies=orders)) == ["look-first"]
    assert not dialint.check({"model": "m", "messages": messages}, policies=[str(orders)]).ok
    warned = dialint.check(messages, policies=[orders], warn="look-first")
    assert warned.ok and [finding.level for finding in warned.findings] == ["warning"]


def test_undecided_is_not_ok(policy):
    report = dialint.check([USER, calls(("c1", "refund", {"amount": "all"})), result("c1", 1)], policies=policy(BUDGET))
    assert (report.ok, report.verdict) == (False, "undecided")
    with dialint.Guard(policies=policy(BUDGET)) as guard:
        verdict = guard.check("refund", {"amount": "all"})
    assert not verdict.ok and verdict.findings[0].undecided and "over" in verdict.reason


def test_what_cannot_be_judged_raises(policy):
    broken = policy("act call(")
    with pytest.raises(dialint.Error, match=r"test\.policy"):
        dialint.check([USER], policies=[broken])
    with pytest.raises(dialint.Error, match=r"test\.policy"):
        dialint.Guard(policies=[broken])
    with pytest.raises(dialint.Error):
        dialint.check([{"neither": "message nor act"}])
    with pytest.raises(TypeError):
        dialint.check("messages.json")
    with pytest.raises(TypeError):
        dialint.check([object()])


SDK_CALLS = [
    openai.types.chat.ChatCompletionMessage.model_validate(calls(("c1", "cancel_order", {"order_id": "B2"}))),
    anthropic.types.Message(
        id="m1",
        type="message",
        role="assistant",
        model="scripted",
        content=[anthropic.types.ToolUseBlock(type="tool_use", id="c1", name="cancel_order", input={"order_id": "B2"})],
        usage=anthropic.types.Usage(input_tokens=1, output_tokens=1),
    ),
    gemini.Content(
        role="model",
        parts=[
            gemini.Part(function_call={"name": "cancel_order", "args": {"order_id": "B2"}}, thought_signature=b"\xff")
        ],
    ),
]


@pytest.mark.parametrize("message", SDK_CALLS, ids=["openai", "anthropic", "gemini"])
def test_the_message_objects_of_sdks_are_read(message, orders):
    assert "look-first" in rules(dialint.check([USER, message], policies=[orders]))
    with dialint.Guard(policies=[orders]) as guard:
        assert guard.add(USER).ok
        assert rules(guard.add(message)) == ["look-first"]


def test_fix_keeps_the_messages_that_it_does_not_change():
    broken = [USER, SDK_CALLS[0], {"role": "user", "content": "Größe? \u2028"}]
    before = copy.deepcopy(broken)
    fixed = dialint.fix(broken)
    assert broken == before and dialint.check(fixed).ok
    assert [fixed[0], fixed[1], fixed[3]] == broken and fixed[1] is broken[1]
    assert fixed[2]["tool_call_id"] == "c1"
    request = dialint.fix({"model": "m", "messages": broken})
    assert request["model"] == "m" and len(request["messages"]) == 4


def test_fix_warns_of_what_it_leaves():
    cut_off = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "f", "arguments": '{"a": '}}]}
    messages = [USER, cut_off, result("c1", "?")]
    with pytest.warns(UserWarning, match="bad-arguments"):
        assert dialint.fix(messages) == messages


def test_a_guard_looks_back(orders):
    with dialint.Guard(policies=[orders]) as guard:
        assert rules(guard.check("cancel_order", {"order_id": "B2"})) == ["look-first"]
        guard.add(USER)
        for order, status in ("A1", "pending"), ("B2", "shipped"):
            assert guard.add(calls((order, "get_order", {"order_id": order}))).ok
            assert guard.add(result(order, {"order_id": order, "status": status})).ok
        assert guard.check("cancel_order", {"order_id": "A1"}) == dialint.Verdict(True, ())
        verdict = guard.check("cancel_order", '{"order_id": "B2"}')
        assert not verdict and verdict.reason == "order B2 is shipped [not-pending]\nhelp: offer a return instead"


def test_only_calls_that_are_added_and_pass_count(policy):
    with dialint.Guard(policies=policy(BUDGET)) as guard:
        assert all(guard.check("refund", {"amount": 60}) for _ in range(3))
        assert not guard.add(calls(("c1", "refund", {"amount": 60}), ("c2", "refund", {"amount": 60})))
        assert guard.add(result("c1", "stopped")) and guard.add(result("c2", "stopped"))
        assert guard.add_call("refund", {"amount": 60}, "c3")
        assert not guard.add_call("refund", {"amount": 60}, "c4")
        assert guard.add_call("refund", {"amount": 40}, "c5")
        assert guard.add_result("c5", {"done": True}) and guard.add_result("c3", "no", is_error=True)


def test_a_guard_stamps_the_time(policy):
    rule = 'act call(_, send)\n deny too-soon when time(Now), latest(call(_, send), time(Then)), Now - Then < 600: "no"'
    with dialint.Guard(policies=policy(rule)) as guard:
        assert guard.add(calls(("c1", "send", {})))
        assert rules(guard.check("send")) == ["too-soon"]


def test_threads_share_one_budget(policy):
    with dialint.Guard(policies=policy(BUDGET)) as guard, ThreadPoolExecutor(8) as pool:
        verdicts = pool.map(lambda number: guard.add_call("refund", {"amount": 10}, f"c{number}"), range(100))
        assert sum(verdict.ok for verdict in verdicts) == 10


def test_large_messages_and_many_errors_do_not_hang_a_guard(policy):
    with dialint.Guard(policies=policy(BUDGET)) as guard:
        assert guard.add({"role": "user", "content": "long\n" * 500_000})
        too_deep = json.loads("[" * 300 + "]" * 300)
        for _ in range(500):
            with pytest.raises(dialint.Error):
                guard.check("refund", {"amount": too_deep})
        assert rules(guard.check("refund", {"amount": 101})) == ["over"]


def test_a_guard_that_has_died_or_is_closed_raises():
    with dialint.Guard() as guard:
        assert guard.check("anything")
        guard._process.kill()
        with pytest.raises(dialint.Error, match="died"):
            guard.check("anything")
    with pytest.raises(dialint.Error, match="closed"):
        guard.add(USER)


def test_a_guard_refuses_a_policy_for_another_game(tmp_path):
    path = tmp_path / "other.policy"
    path.write_text('policy other for mcp\nact call(_, drop)\n  deny no-drop: "no"\n')
    with pytest.raises(dialint.Error, match="checked nothing"):
        dialint.Guard(policies=[path])


def test_only_a_named_settings_file_can_switch_off_a_guards_rule(policy, tmp_path, monkeypatch):
    (tmp_path / "dialint.toml").write_text(f'policies = ["{policy(BUDGET)}"]\nallow = ["over"]\n')
    monkeypatch.chdir(tmp_path)
    with dialint.Guard() as found, dialint.Guard(config="dialint.toml") as named:
        assert rules(found.check("refund", {"amount": 101})) == ["over"]
        assert named.check("refund", {"amount": 101}).ok


def test_a_decimal_is_a_number(policy):
    with dialint.Guard(policies=[policy(BUDGET)]) as guard:
        assert guard.check("refund", {"amount": Decimal("10.50")}).ok
        assert not guard.check("refund", {"amount": Decimal("1000.50")}).ok
