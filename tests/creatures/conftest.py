import pytest


@pytest.fixture(params=["pybullet", "mujoco"])
def engine(request):
    pytest.importorskip(request.param)
    return request.param
