"""A small support agent. With the SDK installed: python examples/sdk-python/main.py"""

import sys
from pathlib import Path

import agentdrift
from agentdrift import GuardrailBlocked, Policy, guard, llm, observe, tool

TOTALS = {"A-1": 24, "A-2": 480}

agentdrift.configure(
    policy=Policy.from_file(Path(__file__).with_name("policy.json")),
    approval_handler=lambda request: bool(request.arguments["amount"] <= 100),
)


@guard
@tool(type="retrieval")
def find_order(order_id: str) -> int:
    return TOTALS[order_id]


@guard
@tool
def refund(order_id: str, amount: int) -> str:
    return f"refunded {amount} for {order_id}"


@llm(model="gpt-4.1-mini")
def write_reply(outcome: str) -> str:
    """Stands in for a model. With a real one, `agentdrift.wrap_openai(OpenAI())` records all of this by itself."""
    agentdrift.record_usage(input_tokens=310, output_tokens=24)
    return f"Thanks for your patience. We have {outcome}."


@observe(agent="support-agent-python", prompt_version="1")
def handle_return(order_id: str) -> str:
    agentdrift.set_metadata(channel="email")
    try:
        outcome = refund(order_id, find_order(order_id))
    except GuardrailBlocked:
        outcome = "passed your request to a colleague"
    return write_reply(outcome)


for order in TOTALS:
    print(handle_return(order))
sys.exit(0 if agentdrift.flush() else 1)
