import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.ship import diagnosis


def test_a_diagnosis_compares_a_files_images_with_the_devices(app, devices):
    assert "The spir64 images of app have a device" in diagnosis.diagnose(app)
    devices[:] = ["cuda:gpu"]
    with pytest.raises(SyclToolError, match=r"no image for the devices here \(cuda:gpu\)"):
        diagnosis.diagnose(app)
    devices.clear()
    with pytest.raises(SyclToolError, match="It has no CPU device"):
        diagnosis.diagnose(app)
