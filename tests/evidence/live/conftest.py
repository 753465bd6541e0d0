import pytest
import tomli_w


@pytest.fixture
def configure(cli):
    """Writes a config with these sources."""

    def write(prometheus=None, **sources):
        table = {"sources": sources} | ({"prometheus": prometheus} if prometheus else {})
        cli.write("home/config.toml", tomli_w.dumps(table))

    return write
