import pytest


@pytest.fixture(scope="session")
def weather():
    """The small example's trained model. Tests must leave it as it is."""
    torch = pytest.importorskip("torch")
    from examples import weather_station

    torch.manual_seed(0)
    return weather_station.train()
