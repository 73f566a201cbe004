"""The adapter that drives Orcha through its database, bucket and queues."""

from pytest_orcha_golden.errors import needs_extra
from pytest_orcha_golden.pipeline.protocols import Pipeline, PipelineContext
from pytest_orcha_golden.suite.spec import OrchaSettings


def open_pipeline(settings: OrchaSettings, context: PipelineContext) -> Pipeline:
    with needs_extra("orcha", "A pipeline of kind orcha"):
        from pytest_orcha_golden.orcha.backend import Backend
        from pytest_orcha_golden.orcha.pipeline import OrchaPipeline

    return OrchaPipeline(Backend(settings, context))
