"""The one client for language models: any server that speaks the OpenAI protocol."""

from pytest_orcha_golden.llm.endpoint import ModelUnavailableError
from pytest_orcha_golden.llm.model import Answer, Model, ModelSettings, open_model

__all__ = ["Answer", "Model", "ModelSettings", "ModelUnavailableError", "open_model"]
