import pytest
from llm_server import LLMServer


@pytest.fixture
def server():
    with LLMServer() as scripted:
        yield scripted
