"""Starting values for the endpoints that people use most. Providers retire models, so these go into config.toml."""

from typing import NamedTuple


class Preset(NamedTuple):
    """Each field is the `llm` setting of that name."""

    base_url: str
    model: str
    fallback_model: str = ""
    api_key_env: str = ""


PRESETS = {
    "groq": Preset("https://api.groq.com/openai/v1", "openai/gpt-oss-120b", "openai/gpt-oss-20b", "GROQ_API_KEY"),
    "openai": Preset("https://api.openai.com/v1", "gpt-4.1-mini", api_key_env="OPENAI_API_KEY"),
    "ollama": Preset("http://localhost:11434/v1", "llama3.2"),
    # Its default port differs between releases, and it serves its one model under any name.
    "llama.cpp": Preset("", "default"),
}
PRESET_NAMES = ", ".join(PRESETS)
