"""Opening a pipeline by its kind, through the entry-point group."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_orcha_golden.errors import OrchaGoldenError, PipelineUnavailableError
from pytest_orcha_golden.pipeline.protocols import Pipeline, PipelineContext
from pytest_orcha_golden.suite.pipelines import installed_kinds
from pytest_orcha_golden.suite.spec import PipelineSettings

DEFAULT_CONCURRENCY = 8


def new_run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"


def open_pipeline(settings: PipelineSettings, context: PipelineContext) -> Pipeline:
    try:
        pipeline: Pipeline = installed_kinds()[settings.kind].load()(settings, context)
    except PipelineUnavailableError:
        raise
    except OrchaGoldenError as error:
        raise PipelineUnavailableError(str(error)) from error
    except Exception as error:
        raise PipelineUnavailableError(
            f"Pipeline {context.name!r} did not start: {type(error).__name__}: {error}"
        ) from error
    return pipeline


def close_pipeline(pipeline: object) -> None:
    if close := getattr(pipeline, "close", None):
        close()


@contextmanager
def opened(settings: PipelineSettings, context: PipelineContext) -> Iterator[Pipeline]:
    pipeline = open_pipeline(settings, context)
    try:
        yield pipeline
    finally:
        close_pipeline(pipeline)


def concurrency_of(pipeline: object, settings: PipelineSettings) -> int:
    return settings.concurrency or getattr(pipeline, "default_concurrency", DEFAULT_CONCURRENCY)
