import logging

_logger = logging.getLogger("agentdrift")
_warned: set[str] = set()


def warn_once(topic: str, message: str) -> None:
    """Logs at most one warning for each topic, so that a lasting fault cannot flood the agent's log."""
    if topic not in _warned:
        _warned.add(topic)
        _logger.warning("[agentdrift] %s", message)


def rearm_warning(topic: str) -> None:
    _warned.discard(topic)
