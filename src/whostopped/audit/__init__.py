"""Making a run folder from other tools' logs, or from a table. No model is called."""

from whostopped.audit.folder import audit

__all__ = ["audit"]
