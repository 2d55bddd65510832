"""Settings of the model."""

from laintas.core.config.setting import Setting

URL = Setting("model.url", "", "The base URL of an OpenAI-compatible endpoint, ending /v1.")
NAME = Setting("model.name", "", "The model to ask for.")
KEY_VARIABLE = Setting("model.key_variable", "", "The environment variable with the key for model.url.")
