import asyncio
import pickle

import pytest

import agentdrift
from agentdrift import GuardrailBlocked, Policy, Rule, guard, tool

POLICY = {"tools": {"send_email": "block", "refund": "approval"}}


async def approve_small(request):
    return request.arguments["amount"] < 100


def test_a_guard_holds_with_telemetry_off():
    agentdrift.configure(policy=POLICY, enabled=False)
    mails = []
    with pytest.raises(GuardrailBlocked) as raised:
        guard("send_email")(mails.append)("hello")
    assert mails == []
    assert pickle.loads(pickle.dumps(raised.value)).tool == "send_email"


def test_a_guard_inside_tool_goes_by_the_name_of_the_tool_and_leaves_no_tool_span(sent):
    @tool(name="send_email")
    @guard(policy=POLICY)
    def send(): ...

    with pytest.raises(GuardrailBlocked), agentdrift.run("agent"):
        send()
    assert [(each["type"], each["name"]) for each in sent()[0]["spans"]] == [("guardrail", "send_email")]


def test_an_async_handler_decides_before_the_tool_runs():
    agentdrift.configure(policy=POLICY, approval_handler=approve_small)
    refunded = []

    @guard
    async def refund(amount):
        refunded.append(amount)

    @guard("refund")
    async def lines(amount):
        yield refunded.append(amount)

    async def main():
        calls = refund(5), refund(500), refund("bad"), anext(lines(6)), anext(lines(600))
        return await asyncio.gather(*calls, return_exceptions=True)

    reasons = [error and error.reason for error in asyncio.run(main())]
    assert reasons == [None, "approval was refused", "the approval handler failed", None, "approval was refused"]
    assert refunded == [5, 6]


def test_an_async_handler_cannot_approve_a_synchronous_tool():
    with pytest.raises(GuardrailBlocked, match="cannot wait"):
        guard("refund", policy=POLICY, approval_handler=approve_small)(lambda amount: None)(5)


@pytest.mark.parametrize("function", [lambda: None, tool(lambda: None)])
def test_a_guard_must_know_its_name(function):
    with pytest.raises(TypeError, match="needs the name"):
        guard(function)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", '\ufeff{"default": "Block", "tools": {"off": {"action": "allow", "reason": "fine"}}}'),
        ("p.YML", "\ufeffdefault: block\r\ntools:\r\n  off:\r\n    action: allow\r\n    reason: fine\r\n"),
    ],
)
def test_a_policy_file_is_read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    policy = Policy.from_file(tmp_path / name)
    assert (policy.rule_for("off"), policy.rule_for("other")) == (Rule("allow", "fine"), Rule("block"))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("defualt: block", 'unknown key "defualt"'),
        ("tools: {a: deny}", "tools.a must be allow, block or approval"),
        ("tools: [a]", "tools must be a mapping"),
        ("tools: {a: block, a: allow}", "unique"),
        ("default:", "default must be"),
        ("", "the policy must be a mapping"),
    ],
)
def test_a_mistake_in_a_policy_file_is_refused(tmp_path, text, problem):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ValueError, match=problem):
        Policy.from_file(tmp_path / "p.yaml")
