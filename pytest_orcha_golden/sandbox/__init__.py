"""A stand-in for Orcha: real PostgreSQL, S3 and SQS from moto, and a small rule-based worker."""

from typing import TYPE_CHECKING

# The supervisor imports this package too, and should start at once.
if TYPE_CHECKING:
    from pytest_orcha_golden.pipeline.protocols import Pipeline, PipelineContext
    from pytest_orcha_golden.suite.spec import SandboxSettings


def open_pipeline(settings: "SandboxSettings", context: "PipelineContext") -> "Pipeline":
    from pytest_orcha_golden.sandbox.opening import open_sandbox

    return open_sandbox(settings, context)
