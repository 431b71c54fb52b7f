"""The agent of src/sdk/workload.ts, on the Python SDK. Each line of input asks for that many runs and a flush."""

import sys

import agentdrift

QUESTION = "Why was my card charged twice for the order that I placed on Tuesday, and when will I get a refund?"
ANSWER = "The second charge is a hold, not a payment. Your bank releases it within five working days. " * 2


@agentdrift.llm(model="gpt-4.1")
def ask(prompt: str) -> str:
    agentdrift.record_usage(input_tokens=812, output_tokens=64)
    return ANSWER


@agentdrift.tool
def look_up(order: str, fields: list[str]) -> dict[str, object]:
    return {"order": order, "status": "shipped", "total": 48.5}


@agentdrift.observe(agent=sys.argv[1])
def agent(question: str) -> str:
    for turn in range(3):
        ask(question)
        look_up(f"A-{turn}", ["status", "total"])
    return ask(question)


for line in sys.stdin:
    for _ in range(int(line)):
        agent(QUESTION)
    agentdrift.flush()
    sys.stdout.write("flushed\n")
    sys.stdout.flush()
