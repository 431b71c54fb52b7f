"""Records an AI agent's runs for Agent Drift, and enforces a policy on its tools."""

from ._client import configure, flush, shutdown, stats
from ._clients import wrap_anthropic, wrap_openai
from ._exporter import Exporter, Refusal
from ._guard import guard
from ._policy import ApprovalRequest, GuardrailBlocked, Policy, Rule
from ._queue import Stats
from ._tracing import (
    Run,
    Span,
    current_run_id,
    in_current_run,
    llm,
    observe,
    record_usage,
    run,
    score,
    set_ids,
    set_metadata,
    span,
    tool,
)

__all__ = [
    "ApprovalRequest",
    "Exporter",
    "GuardrailBlocked",
    "Policy",
    "Refusal",
    "Rule",
    "Run",
    "Span",
    "Stats",
    "configure",
    "current_run_id",
    "flush",
    "guard",
    "in_current_run",
    "llm",
    "observe",
    "record_usage",
    "run",
    "score",
    "set_ids",
    "set_metadata",
    "shutdown",
    "span",
    "stats",
    "tool",
    "wrap_anthropic",
    "wrap_openai",
]
